"""Put each question to the module that answers it, through the solver."""

import ast
from collections.abc import Hashable
from functools import cache

from migrate.api.history import bundled
from migrate.semantics.branches import function_of
from migrate.semantics.inference import (
    callers,
    calls,
    containers,
    expressions,
    flow,
    members,
    tensors,
    variables,
)
from migrate.semantics.inference.questions import LOCAL, MAX_DEPTH, Caller, Index, Nesting, Step, from_outside
from migrate.semantics.inference.solver import Solver, Widening
from migrate.semantics.inference.widening import cut_short, widened
from migrate.semantics.library.table import Library
from migrate.semantics.names.origins import spelled_name
from migrate.semantics.names.project import Project
from migrate.semantics.values import (
    DECLARED,
    Atom,
    Atoms,
    Class,
    Const,
    Frame,
    Function,
    Hint,
    Instance,
    Name,
    Object,
    Package,
    Term,
    Unknown,
    Why,
)
from migrate.source.module import Place, is_inside
from migrate.source.query import linked_query

_WIDENINGS: dict[Hashable, Widening] = dict.fromkeys(
    (expressions.value, expressions.item, variables.binding, calls.result, calls.run), widened
) | {flow.flow: cut_short}


@cache
def shared_library() -> Library:
    return Library(bundled())


@linked_query()
def evaluator_of(project: Project) -> "Evaluator":
    library = shared_library()
    return Evaluator(library, Evaluator(library, None))


def _in_frame(atoms: Atoms, term: Term) -> Atoms:
    """The dtype of a tensor that this run of a function makes may still depend on its arguments."""
    if not any(type(atom) is Object and atom.made for atom in atoms):
        return atoms
    function = function_of(term.module, term.node)

    def framed(atom: Atom) -> Atom:
        if type(atom) is not Object or not (made := atom.made) or made.module is not term.module:
            return atom
        is_own = function is not None and is_inside(function, made.node)
        return Object(atom.cls, term.at(made.node), atom.recipe) if is_own else atom

    return frozenset(map(framed, atoms))


class Evaluator(Solver):
    """Works in two layers. The lower knows each function by itself, whoever calls it, and finds all uses.

    The upper follows parameters, and only where the lower's answer depends on one. It gets only finished
    answers from the lower, and so may also conclude that a function has no caller.
    """

    def __init__(self, library: Library, lower: "Evaluator | None") -> None:
        super().__init__(_WIDENINGS)
        self.library, self._lower = library, lower
        self._frames: dict[tuple[Function, tuple[Term, ...]], Frame] = {}

    def value(self, term: Term) -> Atoms:
        module, node, frame = term
        kind = type(node)
        if kind is ast.Constant:
            return frozenset([expressions.constant(node.value)])  # type: ignore[attr-defined]
        if (kind is ast.Name or kind is ast.Attribute) and (name := spelled_name(module, node)):
            return frozenset([Name(name)])
        if self._lower is not None:
            general = self._lower._own_value(term if frame is LOCAL else term.within(LOCAL))
            if frame is LOCAL:
                return general
            if all(map(self._is_general, general)):
                return _in_frame(general, term)
        return self._own_value(term)

    def _own_value(self, term: Term) -> Atoms:
        # A variable is no question of its own: its bindings are, and they close every circle.
        if type(term.node) is ast.Name:
            return variables.variable(self, term)
        return self.ask((expressions.value, term))

    @property
    def local(self) -> "Evaluator":
        return self._lower or self

    def _is_general(self, atom: Atom) -> bool:
        """Whether knowing the callers would add nothing."""
        value = atom.value if type(atom) is Hint and atom is not DECLARED else atom
        if type(value) is Object:
            return value.made is None or self.library.is_opaque(value.cls)
        if type(value) is Unknown:
            return value.why is not Why.PARAMETER
        return type(value) in (Const, Name, Class, Package)

    def binding(self, binder: Term, name: str) -> Atoms:
        statement = binder.module.parents[binder.node]
        if type(statement) is ast.Assign and type(statement.value) is not ast.Name:
            return self.value(binder.at(statement.value))
        return self.ask((variables.binding, binder, name))

    def receiver(self, attribute: Term) -> Atoms:
        return self.ask((members.receiver, attribute))

    def result(self, frame: Frame) -> Atoms:
        assert frame.callee is not None
        return self.ask(
            (calls.result, frame.callee.module, frame.callee.node, frame if self._lower else LOCAL)
        )

    def run(self, callee: Atom, terms: tuple[Term, ...]) -> Atoms:
        return self.ask((calls.run, callee, terms))

    def item(self, container: Object, index: Index) -> Atoms:
        return self.ask((expressions.item, container, index))

    def field(self, owner: Instance | Class, name: str, hops: int) -> Atoms:
        if self._lower is None and isinstance(owner, Instance) and owner.made:
            owner = Instance(owner.cls, Term(*owner.cls, LOCAL))
        return self.ask((members.field, owner, name, hops))

    def flow(self, start: Place, nesting: Nesting, is_thorough: bool) -> frozenset[Step]:
        solver = self if is_thorough else self._lower or self
        return solver.ask((flow.flow, start, nesting, is_thorough))

    def callers(self, function: Place) -> frozenset[Caller | Unknown]:
        if self._lower is None:
            return self.ask((callers.callers, function))
        found = self._lower.callers(function)
        if all(callers.is_recursive(function, caller) for caller in found):
            return found | {from_outside(Why.NO_CALLER, function)}
        return found

    def compilers(self, function: Place) -> frozenset[str]:
        return (self._lower or self).ask((callers.compilers, function))

    def length(self, container: Object) -> int | None:
        return containers.length(self, container)

    def dtype(self, value: Object) -> frozenset[str]:
        return self.ask((tensors.dtype, value))

    def dtype_of_items(self, container: Object) -> frozenset[str]:
        return self.ask((tensors.dtype_of_items, container))

    def memory(self, value: Object) -> frozenset[Place | Unknown]:
        return self.ask((tensors.memory, value))

    def enter(self, callee: Function, terms: tuple[Term, ...]) -> Frame | None:
        """One object for each frame, so that comparing two terms never walks a chain of calls."""
        if self._lower is None:
            callee, terms = callee._replace(closure=LOCAL, receiver=None), ()
        if (callee, terms) not in self._frames:
            made = callee.receiver.made if isinstance(callee.receiver, Instance) else None
            outer = [callee.closure, *(term.frame for term in (*terms, made) if term)]
            depth = 1 + max(frame.depth for frame in outer)
            if depth > MAX_DEPTH:
                return None
            self._frames[callee, terms] = Frame(callee, terms, depth, max(frame.hops for frame in outer))
        return self._frames[callee, terms]
