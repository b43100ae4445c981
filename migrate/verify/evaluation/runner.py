"""Run a reference or an operator, on written arguments or on drawn ones."""

import ast
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from migrate.api.releases import Release, label
from migrate.signature import BindError
from migrate.source.module import Place
from migrate.verify.evaluation import expressions
from migrate.verify.evaluation.arguments import (
    Argument,
    Call,
    Computed,
    Given,
    bind_roles,
    overload,
)
from migrate.verify.evaluation.expressions import opaque_part
from migrate.verify.evaluation.interpreter import Interpreter
from migrate.verify.evaluation.state import Trial
from migrate.verify.reference.registry import REFERENCES, Behaviour, Parameters, references_for
from migrate.verify.reference.samplers import ANY, COUNT, Draw, Sampler
from migrate.verify.reference.values import Raises, Record, Token, Unchecked, is_sequence, require

_CUTS = Sampler(lambda draw: draw.sizes(2), COUNT)
_FIRST_CUT = Sampler(lambda draw: 2 if draw.unusual() else 1)
AS_DRAWN = Sampler(None, tokens=True)
"""For the arguments of new code: the old side has drawn all that they may depend on."""


@dataclass(eq=False)
class Operator:
    """Its settings are evaluated with its inputs, so that the two can be drawn to fit."""

    name: str
    settings: Call
    strategy: Argument | None = None


@dataclass(eq=False)
class Bound:
    """A method of a Model that is handed to new code, with what `partial` has added."""

    name: str
    given: Call


class Runner(Interpreter):
    def __init__(self, trial: Trial, release: Release, is_old: bool, focus: frozenset[ast.AST]) -> None:
        super().__init__(trial, release, is_old, focus)
        self.shards: list[Record] = []

    def _operate(self, operator: Operator, call: Call) -> Any:
        found, settings = overload(operator.name, self.release, operator.settings)
        assert found.inputs is not None
        try:
            inputs = bind_roles(found.inputs, call)
        except BindError as error:
            raise Raises(f"for `{operator.name}` of {label(self.release)}, the call {error}") from error
        values: dict[str, Any] = {}
        result = self._run(found, {**settings, **inputs}, values)
        self._shard(operator, {role: values[role] for role in found.inputs.roles.values() if role in inputs})
        return result

    def _probe_old(self, operator: Operator, source: object) -> Any:
        found, settings = overload(operator.name, self.release, operator.settings)
        assert found.inputs is not None
        roles, required = found.inputs.roles, required_roles(found.inputs)
        self.drawn("inputs", "", Sampler(lambda draw: required))
        optional = [item.name for item in found.inputs.signature if item.default and item.kind == "either"]
        named = [name for name in optional if self.trial.draw.random.random() < 0.5]
        probed, values = [*required, *(roles[name] for name in named)], dict[str, Any]()
        result = self._run(found, settings, values, probed)
        self._shard(operator, {role: values[role] for role in probed})
        self.trial.probes[source] = [values[r] for r in required], {n: values[roles[n]] for n in named}
        return result

    def probe_class(self, name: str) -> Any:
        """Make a layer or run an operator of the old code's, with drawn values for all that it requires."""
        found = next(iter(references_for(name, self.release)), None)
        if found is None:
            raise Unchecked(f"there is no reference for `{name}`")
        settings, inputs, values = (
            required_roles(found.parameters),
            required_roles(found.inputs),
            dict[str, Any](),
        )
        try:
            return self._run(found, {}, values, [*settings, *inputs])
        finally:
            # A validator's refusal is a result too.
            self.trial.probes["settings"] = [values.get(role) for role in settings], {}
            self.trial.probes["inputs"] = [values.get(role) for role in inputs], {}

    def _shard(self, operator: Operator, inputs: dict[str, Any]) -> None:
        """Note how each input is cut. A strategy has one entry for each input that is a tensor."""
        if operator.strategy is None:
            return
        tensors = {role: value for role, value in inputs.items() if isinstance(value, (np.ndarray, Token))}
        is_experts = operator.name.endswith("FFN")

        def sample(draw: Draw) -> tuple[tuple[int, ...], ...]:
            cuts = [draw.sizes(getattr(value, "ndim", 1)) for value in tensors.values()]
            return ((1,) * len(cuts[0]), *cuts[1:]) if is_experts else tuple(cuts)

        first = Sampler(lambda draw: (1, 1), _FIRST_CUT) if is_experts else None
        entries = self._argument(operator.strategy, Sampler(sample, _CUTS, first))
        if entries is None:
            return
        if opaque_part(entries):
            raise Unchecked("the shard strategy is not known")
        fits = is_sequence(entries) and len(entries) == len(tensors) and all(map(is_sequence, entries))
        require(fits, "the shard strategy does not have one entry for each input")
        require(
            operator.name != "inner.FFN" or set(entries[0]) <= {1}, "`FFN` rejects a strategy that splits x"
        )
        self.shards.append(Record("the shard strategy", **dict(sorted(zip(tensors, entries, strict=True)))))

    def _run(
        self,
        found: Behaviour,
        given: Given,
        values: dict[str, Any] | None = None,
        probed: list[str] | None = None,
    ) -> Any:
        values = {} if values is None else values
        defaults, waiting = found.defaults, [*given, *(probed or ())]
        values.update({role: value for role, value in defaults.items() if role not in waiting}, **found.fixed)
        if "owner" in found.fixed:
            values["owner"] = self.owner
        draw = self.trial.draw
        if "in_training" in found.fixed:
            values["in_training"] = draw.trial % 4 != 1
        outer = draw.known

        def turn(role: str) -> tuple[int, int]:
            is_literal = isinstance(getattr(given.get(role), "node", None), ast.Constant)
            return -1 if is_literal else found.kind(role).stage, found.order.get(role, 0)

        try:
            for role in sorted(waiting, key=turn):
                draw.known, kind = values, found.kind(role)
                value = self._argument(given[role], kind) if role in given else self.drawn(role, role, kind)
                if not kind.tokens and (token := opaque_part(value)):
                    raise Unchecked(f"the value of `{token.label}` is not known")
                require(
                    not kind.is_tensor or value is None or type(value) is np.ndarray,
                    f"`{role}` has to be a tensor",
                )
                if not found.covers(role) and not (role in defaults and value is defaults[role]):
                    raise Unchecked(f"the reference for `{found.name}` does not cover `{role}`")
                values[role] = value
        finally:
            draw.known = outer
        try:
            result = found.compute(**{role: value for role, value in values.items() if found.covers(role)})
        except expressions.PYTHON_ERRORS as error:
            raise Raises(f"`{found.name}` cannot take these arguments ({error})") from error
        if isinstance(result, Record):
            result.maker = found.name
        return result

    def _argument(self, given: Argument | list[Argument], kind: Sampler) -> Any:
        if isinstance(given, Computed):
            return given.value
        if isinstance(given, Place):
            assert isinstance(given.node, ast.expr)
            return self.evaluate(given.module, given.node, kind)
        if kind is ANY:
            # `*inputs` is passed on as it is.
            return tuple(self._argument(item, ANY) for item in given)
        # One argument may be the whole sequence, as in `x.reshape(shape)`.
        kind = replace(kind, item=kind) if len(given) == 1 and kind.item is COUNT else kind
        return tuple(value for item in given for value in self._spread(item, kind))

    def _spread(self, argument: Argument, kind: Sampler) -> list[Any]:
        if isinstance(argument, Computed):
            return [argument.value]
        assert isinstance(argument.node, ast.expr)
        match argument.node:
            case ast.Attribute(receiver, word) if f"Model.{word}" in REFERENCES and kind is AS_DRAWN:
                return [Bound(f"Model.{word}", Call([Place(argument.module, receiver)], {}))]
        return self.sequence(argument.module, [argument.node], kind)

    def _values(self, call: Call, kind: Sampler = AS_DRAWN) -> tuple[list[Any], dict[str, Any]]:
        positional = [value for item in call.positional for value in self._spread(item, kind)]
        return positional, {name: self._argument(item, kind) for name, item in call.keywords.items()}


def required_roles(inputs: Parameters | None) -> list[str]:
    return [role for role in inputs.roles.values() if role not in inputs.defaults] if inputs else []
