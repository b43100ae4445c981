"""Evaluate calls: find what each runs, be it a reference, an operator or a definition of the new code."""

import ast
import weakref
from contextlib import suppress
from typing import Any

import numpy as np

from migrate.api.releases import Release
from migrate.semantics.branches import conditions
from migrate.semantics.model import Code
from migrate.semantics.names.origins import assigned_value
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
    Call,
    Computed,
    overload,
    written_call,
    written_overload,
)
from migrate.verify.evaluation.expressions import apply
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.evaluation.runner import AS_DRAWN, Bound, Operator, Runner, required_roles
from migrate.verify.evaluation.state import Trial
from migrate.verify.pairing.programs import binders, library_name
from migrate.verify.reference.constants import constant
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES
from migrate.verify.reference.samplers import AXIS, COUNT, NUMBER, TENSOR, Sampler
from migrate.verify.reference.values import PlainArray, Record, Token, Unchecked, require

_MAX_ALIASES = 8


class CallInterpreter(Runner):
    def __init__(self, trial: Trial, release: Release, is_old: bool, focus: frozenset[ast.AST]) -> None:
        super().__init__(trial, release, is_old, focus)
        self.evaluated: set[ast.AST] = set()
        """The calls that reached a reference."""
        # A circle would keep each trial's arrays until the collector runs.
        self._stepper = Stepper(weakref.proxy(self))

    def call(self, module: Module, node: ast.Call, kind: Sampler) -> Any:
        if made := self._operator(module, node, is_bare=True):
            return made
        if isinstance(node.func, ast.Call) and self.addition(module, node.func.func):
            called = self._added_call(module, node.func, AS_DRAWN)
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
        if source is None and required_roles(found.inputs) != self.trial.variables["inputs"].value:
            raise Unchecked("its calls have to change too, and they cannot be seen")
        return self._operate(operator, _computed(positional, keywords))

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
        return self.evaluate(module, node, AS_DRAWN)

    def branched(self, test: Place, holds: bool) -> None:
        self.programs.sides[test].add(holds)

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
