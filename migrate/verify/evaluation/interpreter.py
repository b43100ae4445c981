"""Evaluate one expression of the user's with the references. None of the user's code is run.

Whatever the source does not show is a free variable. The old side draws its value, and the new side finds
it again under the same key.
"""

import ast
import operator
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import numpy as np

from migrate.api.releases import Release, parse_release
from migrate.semantics.branches import conditions
from migrate.semantics.model import Code
from migrate.semantics.names.origins import assigned_value, origins
from migrate.semantics.values import BOOL, INT, LIST, NOT, SURE, TUPLE
from migrate.source.module import Module, Place, start_of
from migrate.source.query import linked_query
from migrate.verify.callees import function_names
from migrate.verify.evaluation import expressions
from migrate.verify.evaluation.bindings import (
    assigned_source,
    is_plain,
    is_plain_step,
    undefined_name,
)
from migrate.verify.evaluation.changes import is_settled, may_differ_in_time
from migrate.verify.evaluation.expressions import OPERATORS, apply, bounded
from migrate.verify.evaluation.state import Drawn, Trial
from migrate.verify.pairing.alignment import parts
from migrate.verify.pairing.programs import binders, library_name
from migrate.verify.reference.constants import constant
from migrate.verify.reference.names import V2
from migrate.verify.reference.samplers import ANY, COUNT, FLAG, SHAPE, TENSOR, Draw, Sampler
from migrate.verify.reference.values import PlainArray, Raises, Record, Token, Unchecked, is_int, require

_MAX_STEPS = 20_000
_MAX_DEPTH = 60
# Before this, graph mode divided two ints to an int.
_TRUE_DIVISION = parse_release(V2)
_LABEL_WIDTH = 60


class Undrawn(Exception):
    """The value depends on a free variable that has none yet."""


@lru_cache(maxsize=256)
def label_of(node: ast.AST) -> str:
    text = ast.unparse(node)
    return text if len(text) <= _LABEL_WIDTH else f"{text[:_LABEL_WIDTH]}..."


def _is_uniform(value: Any) -> bool:
    """A tensor of ones stands for real data, and would hide most mistakes."""
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 1 and not np.ptp(value)


@linked_query()
def _parts_and_binders(module: Module, node: ast.AST) -> set[ast.AST]:
    inner = parts(node)
    return {*inner, *(binder.node for item in inner for binder in binders(module, item))}


@linked_query()
def _is_sequence(module: Module, node: ast.AST) -> bool:
    return Code(module).value(node, local=True).is_surely(LIST, TUPLE)


class Interpreter:
    """Variables, branches and Python's operators. A subclass evaluates calls."""

    def __init__(self, trial: Trial, release: Release, is_old: bool, focus: frozenset[ast.AST]) -> None:
        self.trial, self.programs, self.release, self.is_old = trial, trial.programs, release, is_old
        self.focus = focus
        """The nodes whose values are being checked, which must never be drawn."""
        self.owner = 0
        """The old line of the assignment that is being evaluated."""
        self.read: set[Hashable] = set()
        self._frozen = False
        self._active: list[ast.AST] = []
        self._steps = 0

    def call(self, module: Module, node: ast.Call, kind: Sampler) -> Any:
        raise NotImplementedError

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS or len(self._active) > _MAX_DEPTH:
            raise Unchecked("its value goes through too many steps")

    def evaluate(self, module: Module, node: ast.expr, kind: Sampler) -> Any:
        if isinstance(node, ast.Constant):
            return bounded(node.value)
        self.step()
        self.programs.accounted.add(node)
        if node in self._active:
            # In a loop, a variable is computed from its earlier value.
            if self._frozen:
                raise Undrawn
            return self.drawn(("earlier", self.programs.key(module, node)), label_of(node), kind)
        exposes = self.exposes(module, node)
        if not exposes:
            self.read.add(key := self.programs.key(module, node))
            if may_differ_in_time(module, node):
                self._note_time(Place(module, node), key)
            if known := self.trial.variables.get(key):
                return known.value
        self._active.append(node)
        try:
            is_part = isinstance(node, (ast.Name, ast.Tuple, ast.List, ast.Dict)) or binders(module, node)
            if exposes or is_part:
                return self._evaluate(module, node, kind)
            if kind is ANY and isinstance(node, ast.Call):
                return self.free(module, node, kind)
            is_whole = self.is_old and {"mixed": kind.whole, "parts": False, "wholes": True}[self.trial.grain]
            if kind is ANY or is_whole:
                with self._if_known():
                    return self._evaluate(module, node, kind)
                if is_whole:
                    inner = (self.programs.key(module, item) for item in parts(node) if binders(module, item))
                    self.trial.wholes[self.programs.key(module, node)] = set(inner)
                return self.free(module, node, kind)
            return self._evaluate(module, node, kind)
        finally:
            self._active.pop()

    def _note_time(self, place: Place, key: Hashable) -> None:
        """The new side has to read a value that changes in a statement where the old one did."""
        line, lines = self.programs.old_line(place), self.trial.times.setdefault(key, set())
        if self.is_old:
            lines.add(line)
        elif line and lines and line not in lines:
            self.trial.shifted.append(place.node)

    @contextmanager
    def _if_known(self) -> Iterator[None]:
        """Leave the block as soon as it needs a new free variable or fails."""
        was_frozen, self._frozen = self._frozen, True
        try:
            yield
        except (Undrawn, Unchecked, Raises):
            if was_frozen:
                raise Undrawn from None
        finally:
            self._frozen = was_frozen

    def exposes(self, module: Module, node: ast.AST) -> bool:
        """Whether an expression holds the code under check, or reads a variable that it sets."""
        return not self.focus.isdisjoint(_parts_and_binders(module, node))

    def free(self, module: Module, node: ast.expr, kind: Sampler) -> Any:
        if self._frozen:
            raise Undrawn
        if self.exposes(module, node):
            raise Unchecked(f"there is no reference for `{label_of(getattr(node, 'func', node))}`")
        key = self.programs.key(module, node)
        if not self.is_old and key not in self.trial.variables:
            # A token equals no other by chance, and a call may be an old one from another module.
            if kind.sample or not isinstance(node, ast.Call):
                self.trial.unshared.append(node)
            sources = binders(module, node)
            is_input = kind.is_tensor or all(isinstance(source.node, ast.arg) for source in sources)
            if not (sources and is_input and all(map(self.programs.partner, sources))):
                self.trial.strangers.append(node)
        if self.is_old and library_name(module, node) and kind.sample:
            self.trial.constants[key] = label_of(node)
        if kind.is_tensor and _is_sequence(module, node):
            raise Raises(f"`{label_of(node)}` is no tensor")
        makers = function_names(module, node) if isinstance(node, ast.Call) else []
        if (
            kind.as_float
            and key not in self.trial.variables
            and Code(module).value(node).is_a(INT, BOOL) is NOT
        ):
            kind = kind.as_float
        return self.drawn(key, label_of(node), kind, makers[0] if makers else "")

    def drawn(self, key: Hashable, label: str, kind: Sampler, maker: str = "") -> Any:
        if key not in self.trial.variables:
            try:
                value = kind.sample(self.trial.draw) if kind.sample else Token(key, label, maker)
            except expressions.PYTHON_ERRORS as error:
                raise Unchecked(f"no value for `{label}` fits the other arguments") from error
            if key == self.trial.arrays and isinstance(value, np.ndarray):
                value = value.view(PlainArray)
            self.trial.variables[key] = Drawn(label, value)
        return self.trial.variables[key].value

    def pinned(self, module: Module, node: ast.expr, kind: Sampler) -> Any:
        """Draw an expression as a whole, which the new side then finds under its key."""
        key = self.programs.key(module, node)
        inner = (self.programs.key(module, item) for item in parts(node)[1:] if binders(module, item))
        self.trial.wholes[key] = set(inner)
        self.read.add(key)
        return self.drawn(key, label_of(node), kind)

    def _evaluate(self, module: Module, node: ast.expr, kind: Sampler) -> Any:
        match node:
            case ast.Name() | ast.Attribute():
                return self._named(module, node, kind)
            case ast.Call():
                return self.call(module, node, kind)
            case ast.Tuple(items) | ast.List(items):
                values = self.sequence(module, items, kind)
                return bounded(tuple(values) if isinstance(node, ast.Tuple) else values)
            case ast.Dict(keys, items) if all(isinstance(key, ast.Constant) for key in keys):
                pairs = zip(keys, items, strict=True)
                return bounded({getattr(k, "value", k): self.evaluate(module, v, ANY) for k, v in pairs})
            case ast.BinOp(op=op) if type(op) in OPERATORS:
                return self._arithmetic(module, node, kind)
            case ast.UnaryOp(op, inner) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], self.evaluate(module, inner, kind.item or kind))
            case ast.Compare(left, [comparison], [right]) if type(comparison) in OPERATORS:
                with self._if_known():
                    values = [self.evaluate(module, side, COUNT) for side in (left, right)]
                    return apply(OPERATORS[type(comparison)], *values)
            case ast.IfExp(test, body, otherwise):
                return self.evaluate(module, body if self.decide(module, test) else otherwise, kind)
            case ast.Slice(lower, upper, step):
                return slice(*(item and self.evaluate(module, item, COUNT) for item in (lower, upper, step)))
            case ast.Subscript(base, index):
                return self._item(module, node, base, index, kind)
        return self.free(module, node, kind)

    def _arithmetic(self, module: Module, node: ast.BinOp, kind: Sampler) -> Any:
        sides, operand = (node.left, node.right), kind.item or kind
        other = operand
        if any(isinstance(side, (ast.Tuple, ast.List)) for side in sides):
            # A sequence is joined with another, or repeated.
            other = kind if isinstance(node.op, ast.Add) else COUNT
        values = [
            self.evaluate(module, side, kind if isinstance(side, (ast.Tuple, ast.List)) else other)
            for side in sides
        ]
        is_size = operand is COUNT and isinstance(node.op, ast.Div) and all(map(is_int, values))
        if is_size and self.release < _TRUE_DIVISION and Code(module).compiled(node) is SURE:
            return apply(operator.floordiv, *values)
        return apply(OPERATORS[type(node.op)], *values)

    def sequence(self, module: Module, items: list[ast.expr], kind: Sampler) -> list[Any]:
        values: list[Any] = []
        for index, item in enumerate(items):
            if isinstance(item, ast.Starred):
                values += apply(tuple, self.evaluate(module, item.value, kind))
            else:
                values.append(self.evaluate(module, item, kind.element(index)))
        return values

    def _item(self, module: Module, node: ast.expr, base: ast.expr, index: ast.expr, kind: Sampler) -> Any:
        is_cut = kind.is_tensor and (not self.is_old or self.trial.grain == "parts")
        is_shape = self._is_shape(module, base)
        if is_cut or is_shape or self.exposes(module, base):
            container = self.evaluate(module, base, SHAPE if is_shape else TENSOR)
            if isinstance(container, Record):
                return Record("an item", of=container, at=self.evaluate(module, index, ANY))
            return apply(operator.getitem, container, self.evaluate(module, index, COUNT))
        with self._if_known():
            container = self.evaluate(module, base, Sampler(kind.sample, kind))
            return apply(operator.getitem, container, self.evaluate(module, index, COUNT))
        if not self.is_old and isinstance(base, ast.Call):
            return apply(
                operator.getitem, self.evaluate(module, base, kind), self.evaluate(module, index, COUNT)
            )
        return self.free(module, node, kind)

    def _is_shape(self, module: Module, node: ast.expr) -> bool:
        found = origins(module, node)[0]
        if not isinstance(found, Place):
            return False
        return getattr(found.node, "attr", "") == "shape" or (
            isinstance(found.node, ast.Call) and is_plain_step(*found)
        )

    def _named(self, module: Module, node: ast.Name | ast.Attribute, kind: Sampler) -> Any:
        if name := library_name(module, node):
            self.require_defined(module, node)
            with suppress(KeyError):
                return constant(name, self.release)
        elif sources := binders(module, node):
            return self._variable(module, node, sources, kind)
        elif isinstance(node, ast.Attribute) and node.attr in ("shape", "ndim", "dtype"):
            value = self.evaluate(module, node.value, TENSOR)
            if not isinstance(value, np.ndarray):
                raise Unchecked(f"`{label_of(node.value)}` is not known to be a tensor")
            return getattr(value, node.attr)
        elif (found := origins(module, node)[0]) != Place(module, node):
            with self._if_known():
                return (
                    self._imported(module, node, kind)
                    if isinstance(found, Place)
                    else self.free(module, node, kind)
                )
        return self.free(module, node, kind)

    def require_defined(self, module: Module, node: ast.expr) -> None:
        """An edit may use a name whose import was forgotten, or removed."""
        alignment = self.programs.alignment(module)
        if (name := undefined_name(module, node)) and alignment and not self.is_old:
            was_too = any(undefined_name(alignment.old, use) for use in alignment.old.names.get(name, ()))
            require(was_too, f"`{name}` is not defined")

    def _imported(self, module: Module, node: ast.expr, kind: Sampler) -> Any:
        """A constant of another file of the project."""
        found, *others = origins(module, node)
        if (
            others
            or not isinstance(found, Place)
            or not isinstance(found.node, (ast.Constant, ast.Tuple, ast.List))
        ):
            raise Undrawn
        return self.evaluate(found.module, found.node, kind)

    def _variable(self, module: Module, node: ast.expr, sources: list[Place], kind: Sampler) -> Any:
        forced = [source for source in sources if source.node in self.focus]
        if forced:
            # The new code may go on with the result in statements of its own.
            added = [item for item in sources if not (self.is_old or self.programs.partner(item))]
            later = [item for item in added if start_of(item.node) > start_of(forced[0].node)]
            return self.bound(self.choose([forced[0], *later]), kind)
        if not is_settled(module, node) and self._is_as_it_was(sources):
            return self.free(module, node, kind)
        if all(map(self._is_transparent, sources)) and not (
            self.trial.grain == "wholes" and self.is_old and self._is_shared(sources)
        ):
            return self.bound(self.choose(sources), kind)
        if len(sources) == 1 and not (kind.is_tensor and self.trial.grain == "wholes"):
            with self._if_known():
                is_import = isinstance(sources[0].node, ast.alias)
                value = self._imported(module, node, kind) if is_import else self.bound(sources[0], kind)
                if not (kind.is_tensor and _is_uniform(value)):
                    return value
                like = Sampler(lambda draw: draw.tensor(*value.shape).astype(value.dtype))
                return self.drawn(self.programs.key(module, node), label_of(node), like)
        return self.free(module, node, kind)

    def _is_shared(self, sources: list[Place]) -> bool:
        return all(map(self.programs.partner, sources))

    def _is_as_it_was(self, sources: list[Place]) -> bool:
        """An assignment that was edited has to be looked at."""
        alignments = ((self.programs.alignment(module), module.statement(node)) for module, node in sources)
        is_edited = any(alignment and statement in alignment.edited for alignment, statement in alignments)
        return self._is_shared(sources) and not is_edited

    def _is_transparent(self, binder: Place) -> bool:
        """Whether to look at what is assigned. The results of calls are left as the variables they are."""
        module, node = binder
        value = assigned_source(binder)
        if value is None or (isinstance(value, (ast.List, ast.Dict)) and len(parts(value)) == 1):
            return False
        alignment = self.programs.alignment(module)
        if alignment is None or self.programs.partner(binder) is None:
            return True
        statement = module.statement(node)
        if statement in alignment.edited:
            new = statement if module is alignment.new else alignment.partners[statement]
            # A rewritten call has a verdict of its own, and `a += b` may have been written out.
            is_site = not self.programs.rewritten.keys().isdisjoint(alignment.parts(new))
            return not is_site and not isinstance(alignment.partners[statement], ast.AugAssign)
        return is_plain(module, value)

    def bound(self, binder: Place, kind: Sampler) -> Any:
        """The value that an assignment or a call gives to a variable."""
        module, node = binder
        value = assigned_source(binder)
        if value is None:
            raise (
                Undrawn
                if self._frozen
                else Unchecked("its result is stored in a way that cannot be followed")
            )
        if value is assigned_value(module, node):
            outer, self.owner = self.owner, self.programs.old_line(binder) or self.owner
            try:
                return self.evaluate(module, value, kind)
            finally:
                self.owner = outer
        holder = module.parents[node]
        assert isinstance(holder, (ast.Tuple, ast.List))

        def items(draw: Draw) -> tuple[Any, ...]:
            return tuple(
                kind.sample(draw) if kind.sample else Token(object(), label_of(item)) for item in holder.elts
            )

        values = apply(tuple, self.evaluate(module, value, Sampler(items, kind, tokens=kind.tokens)))
        require(
            len(values) == len(holder.elts),
            f"{len(values)} values cannot be unpacked into {len(holder.elts)}",
        )
        return values[holder.elts.index(node)]  # type: ignore[arg-type]

    def choose(self, sources: list[Place]) -> Place:
        """The last assignment on the branches that this trial takes."""
        for source in reversed(sources):
            if len(sources) == 1 or all(
                self.decide(source.module, test) == taken for test, taken, _ in conditions(*source)
            ):
                return source
        raise Raises("the variable is not set on these branches")

    def decide(self, module: Module, test: ast.expr) -> bool:
        key = self.programs.key(module, test)
        if key not in self.trial.branches:
            if self._frozen:
                raise Undrawn
            self.trial.branches[key] = self.trial.draw.random.random() < 0.5
            with self._if_known():
                self.trial.branches[key] = apply(bool, self.evaluate(module, test, FLAG))
        return self.trial.branches[key]
