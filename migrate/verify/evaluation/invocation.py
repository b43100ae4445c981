"""Evaluate calls: bind the arguments as a release would, and hand them to its reference."""

import ast
import weakref
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from migrate.api.releases import Release, label
from migrate.semantics.branches import conditions
from migrate.semantics.model import Code
from migrate.semantics.names.origins import assigned_value
from migrate.signature import BindError
from migrate.source.module import Module, Place, start_of
from migrate.verify.callees import (
    called_method,
    enum_member,
    function_names,
    is_operator,
    makers,
    own_definition,
    strategies,
)
from migrate.verify.evaluation import expressions
from migrate.verify.evaluation.additions import AddedObject, Stepper
from migrate.verify.evaluation.arguments import (
    Argument,
    Call,
    Computed,
    Given,
    bind_roles,
    overload,
    written_call,
    written_overload,
)
from migrate.verify.evaluation.expressions import apply, opaque_part
from migrate.verify.evaluation.interpreter import Interpreter, label_of
from migrate.verify.evaluation.state import Trial
from migrate.verify.pairing.programs import binders, library_name
from migrate.verify.reference.constants import constant
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES, Behaviour, Parameters, references_for
from migrate.verify.reference.samplers import ANY, AXIS, COUNT, NUMBER, TENSOR, Draw, Sampler
from migrate.verify.reference.values import PlainArray, Raises, Record, Token, Unchecked, is_sequence, require

_CUTS = Sampler(lambda draw: draw.sizes(2), COUNT)
_FIRST_CUT = Sampler(lambda draw: 2 if draw.unusual() else 1)
_AS_DRAWN = Sampler(None, tokens=True)
"""For the arguments of new code: the old side has drawn all that they may depend on."""
_MAX_ALIASES = 8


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


class CallInterpreter(Interpreter):
    def __init__(self, trial: Trial, release: Release, is_old: bool, focus: frozenset[ast.AST]) -> None:
        super().__init__(trial, release, is_old, focus)
        self.evaluated: set[ast.AST] = set()
        """The calls that reached a reference."""
        self.shards: list[Record] = []
        # A circle would keep each trial's arrays until the collector runs.
        self._stepper = Stepper(weakref.proxy(self))

    def call(self, module: Module, node: ast.Call, kind: Sampler) -> Any:
        if made := self._operator(module, node, is_bare=True):
            return made
        if isinstance(node.func, ast.Call) and self.addition(module, node.func.func):
            called = self._added_call(module, node.func, _AS_DRAWN)
            if isinstance(called, Bound):
                own = written_call(module, node)
                whole = Call(called.given.positional + own.positional, called.given.keywords | own.keywords)
                return self._run(*overload(called.name, self.release, whole))
            if not isinstance(called, (Operator, AddedObject)):
                raise Unchecked(f"there is no reference for `{label_of(node.func)}`")
            return self._invoke(called, module, node)
        if called := self._operator(module, node.func):
            self.evaluated.add(node)
            return self._invoke(called, module, node)
        names = function_names(module, node)
        self.require_defined(module, node.func.func if isinstance(node.func, ast.Call) else node.func)
        names = self._chosen(module, node.func) or names if len(names) > 1 else names
        if len(names) == 1 and names[0] in expressions.FUNCTIONS and not node.keywords:
            of = _operand_sampler(names[0], kind)
            return apply(expressions.FUNCTIONS[names[0]], *(self.evaluate(module, a, of) for a in node.args))
        match names, node.args:
            case ["copy.deepcopy"], [original]:
                return self.evaluate(module, original, kind)
            case ["builtins.map"], [function, rows] if library_name(module, function) == "copy.deepcopy":
                return self.evaluate(module, rows, kind)
        name = short_name(names[0]) if len(names) == 1 else called_method(module, node)
        if names and is_operator(names[0]):
            raise Unchecked("the instances that it makes cannot be followed")
        if isinstance(node.func, ast.Attribute) and self._is_plain_array(module, node.func.value):
            self.evaluated.add(node)
            receiver = self.evaluate(module, node.func.value, TENSOR)
            return self.call_member(receiver, node.func.attr, *self._values(written_call(module, node), AXIS))
        if name in REFERENCES:
            self.evaluated.add(node)
            return self._run(*written_overload(module, node, name, self.release, not names))
        return self._added_call(module, node, kind)

    def _is_plain_array(self, module: Module, node: ast.expr) -> bool:
        return self.trial.arrays is not None and self.programs.key(module, node) == self.trial.arrays

    def _chosen(self, module: Module, callee: ast.expr) -> list[str]:
        """Which of several library names a variable holds on this trial's branches."""
        for _ in range(_MAX_ALIASES):
            if name := library_name(module, callee):
                return [name]
            if isinstance(callee, ast.IfExp):
                callee = callee.body if self.decide(module, callee.test) else callee.orelse
            elif sources := binders(module, callee):
                module, target = self.choose(sources)
                callee = assigned_value(module, target) or callee
        return []

    def _is_reached(self, place: Place) -> bool:
        return all(self.decide(place.module, test) == taken for test, taken, _ in conditions(*place))

    def _operator(
        self, module: Module, node: ast.expr, *, is_bare: bool = False
    ) -> Operator | AddedObject | None:
        """The operator that an expression holds on this trial, or the new object that stands in for one.

        With `is_bare`, only one that the expression itself makes.
        """
        places = [
            place
            for place in makers(module, node, is_bare)
            if self._makes_operator(place) and (not is_bare or _starts_with(node, place.node))
        ]
        if not places:
            return None
        if len(places) > 1:
            places = [place for place in places if self._is_reached(place)]
            require(places, "the variable is not set on these branches")
            self.trial.has_choice |= len(places) > 1
        owner, constructor = place = places[self.trial.draw.trial % len(places)]
        assert isinstance(constructor, ast.Call)
        self.evaluated.add(constructor)
        self.programs.accounted.add(constructor)
        settings = written_call(owner, constructor)
        made: Operator | AddedObject
        if definition := self.addition(owner, constructor.func):
            made = self._stepper.call(definition, *self._values(settings))
        else:
            made = Operator(short_name(function_names(owner, constructor)[0]), settings)
        taken = [found for found in strategies(place, module) if self._is_reached(found)]
        if strategy := max(taken, key=lambda found: start_of(found.node), default=None):
            self.programs.accounted.add(strategy.module.parents[strategy.node])
            if isinstance(made, Operator):
                made.strategy = strategy
            else:
                self._stepper.call_member(made, "shard", *self._values(Call([strategy], {})))
        return made

    def _makes_operator(self, place: Place) -> bool:
        module, node = place
        if not isinstance(node, ast.Call):
            return False
        names = function_names(module, node)
        if len(names) == 1 and is_operator(names[0]):
            return True
        definition = self.addition(module, node.func)
        return definition is not None and isinstance(definition.node, ast.ClassDef)

    def _invoke(self, called: Operator | AddedObject, module: Module, node: ast.Call) -> Any:
        call = written_call(module, node)
        if call.has_star and len(call.positional) == 1 and not call.keywords:
            # Whatever `*inputs` holds, both sides get the same.
            return self.probe(called, self.programs.key(module, node.args[0]))
        if isinstance(called, Operator):
            return self._operate(called, call)
        return self._stepper.call_member(called, "__call__", *self._values(call))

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

    def probe(self, operator: Operator | AddedObject, source: object = None) -> Any:
        """Call an operator with drawn inputs, which come from `source` or from calls that cannot be seen."""
        if self.is_old and isinstance(operator, Operator):
            return self._probe_old(operator, source)
        if source not in self.trial.probes:
            raise Unchecked("its inputs cannot be seen")
        positional, keywords = self.trial.probes[source]
        if isinstance(operator, AddedObject):
            return self._stepper.call_member(operator, "__call__", positional, keywords)
        found, _ = overload(operator.name, self.release, operator.settings)
        if source is None and _required(found.inputs) != self.trial.variables["inputs"].value:
            raise Unchecked("its calls have to change too, and they cannot be seen")
        return self._operate(operator, _computed(positional, keywords))

    def _probe_old(self, operator: Operator, source: object) -> Any:
        found, settings = overload(operator.name, self.release, operator.settings)
        assert found.inputs is not None
        roles, required = found.inputs.roles, _required(found.inputs)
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
        settings, inputs, values = _required(found.parameters), _required(found.inputs), dict[str, Any]()
        try:
            return self._run(found, {}, values, [*settings, *inputs])
        finally:
            # A validator's refusal is a result too.
            self.trial.probes["settings"] = [values.get(role) for role in settings], {}
            self.trial.probes["inputs"] = [values.get(role) for role in inputs], {}

    def probe_stand_in(self, module: Module, node: ast.expr) -> Any:
        """Do the same with what stands for that class in the new code: another, a `partial`, or its own."""
        settings, _ = self.trial.probes["settings"]
        if definition := self.addition(module, node):
            made = self._stepper.call(definition, settings, {})
            return self.probe(made, "inputs") if isinstance(made, AddedObject) else made
        call, named = Call([*map(Computed, settings)], {}), node
        match node:
            case ast.Call(callee, [cls]) if library_name(module, callee) == "functools.partial":
                call, named = call._replace(keywords=written_call(module, node).keywords), cls
        name = short_name(library_name(module, named) or "")
        if name not in REFERENCES:
            raise Unchecked(f"there is no reference for `{label_of(node)}`")
        if is_operator(name):
            return self.probe(Operator(name, call), "inputs")
        return self._run(*overload(name, self.release, call))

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
            case ast.Attribute(receiver, word) if f"Model.{word}" in REFERENCES and kind is _AS_DRAWN:
                return [Bound(f"Model.{word}", Call([Place(argument.module, receiver)], {}))]
        return self.sequence(argument.module, [argument.node], kind)

    def _values(self, call: Call, kind: Sampler = _AS_DRAWN) -> tuple[list[Any], dict[str, Any]]:
        positional = [value for item in call.positional for value in self._spread(item, kind)]
        return positional, {name: self._argument(item, kind) for name, item in call.keywords.items()}

    def addition(self, module: Module, callee: ast.expr) -> Place | None:
        """The function or class that a call runs, if only the new code has it."""
        definition = None if self.is_old else own_definition(module, callee)
        if definition is None or self.programs.partner(definition):
            return None
        return definition

    def free(self, module: Module, node: ast.expr, kind: Sampler) -> Any:
        """A constant may also be named by a string, or be a member of a new enum of integers."""
        if isinstance(node, ast.Call) and (name := Code(module).value(node, local=True).name):
            with suppress(KeyError):
                return constant(name, self.release)
        match node:
            case ast.Attribute(holder, word) | ast.Call(
                ast.Name("getattr"), [holder, ast.Constant(str(word))]
            ):
                definition = self.addition(module, holder)
                if definition and (number := enum_member(definition, word)):
                    return self.evaluate(definition.module, number, kind)
        return super().free(module, node, kind)

    def _added_call(self, module: Module, node: ast.Call, kind: Sampler) -> Any:
        definition = self.addition(module, node.func)
        if definition is None:
            return self.free(module, node, kind)
        positional, keywords = self._values(written_call(module, node))
        return self._stepper.call(definition, positional, keywords, is_bound=_is_method(definition))

    def outside(self, module: Module, node: ast.expr) -> Any:
        return self.evaluate(module, node, _AS_DRAWN)

    def call_library(self, name: str, positional: list[Any], keywords: dict[str, Any]) -> Any:
        call = _computed(positional, keywords)
        match name, positional:
            case "builtins.getattr", [Bound(method), "__func__", *_]:
                return constant(f"mindspore.{method}", self.release)
            case "functools.partial", [Bound(method, given)]:
                return Bound(method, given._replace(keywords=given.keywords | call.keywords))
            case "functools.partial", [Token(label="TensorOperation.__call__"), Record() as compose]:
                compose.attributes["__call__"] = "TensorOperation.__call__"
                return compose
        if is_operator(name):
            return Operator(short_name(name), call)
        if short_name(name) not in REFERENCES:
            raise Unchecked(f"there is no reference for `{short_name(name)}`")
        return self._run(*overload(short_name(name), self.release, call))

    def call_member(self, holder: Any, word: str, positional: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(holder, PlainArray):
            return expressions.array_method(holder, word, positional, keywords)
        if isinstance(holder, np.ndarray):
            return self.call_library(f"Tensor.{word}", [holder, *positional], keywords)
        if isinstance(holder, Operator) and word == "__call__":
            return self._operate(holder, _computed(positional, keywords))
        if isinstance(holder, Operator) and word == "shard":
            holder.strategy = Computed(positional[0] if positional else keywords.get("in_strategy"))
            return holder
        if holder is None or isinstance(holder, (int, float, str, tuple, list)):
            require(hasattr(holder, word), f"`{type(holder).__name__}` has no `{word}`")
        raise Unchecked(f"there is no reference for `{getattr(holder, 'label', '')}.{word}`")


def _computed(positional: list[Any], keywords: dict[str, Any]) -> Call:
    return Call([*map(Computed, positional)], {name: Computed(value) for name, value in keywords.items()})


def _required(inputs: Parameters | None) -> list[str]:
    return [role for role in inputs.roles.values() if role not in inputs.defaults] if inputs else []


def _is_method(definition: Place) -> bool:
    module, function = definition
    return isinstance(module.parents[function], ast.ClassDef) and not getattr(function, "decorator_list", ())


def _starts_with(node: ast.AST, constructor: ast.AST) -> bool:
    """Whether an expression is the constructor, or a chain of method calls on it."""
    while node is not constructor and isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        node = node.func.value
    return node is constructor


def _operand_sampler(function: str, result: Sampler) -> Sampler:
    if function == "builtins.len":
        return Sampler(lambda draw: draw.sizes(2), COUNT)
    return NUMBER if function.startswith(("math.", "builtins.int", "builtins.float", "numpy.")) else result
