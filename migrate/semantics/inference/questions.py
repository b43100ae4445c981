"""The questions that the parts of the evaluator ask one another, and the limits on how far they go."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from migrate.semantics.library.table import Library
from migrate.semantics.names.references import library_imports
from migrate.semantics.values import (
    DECLARED,
    LIBRARY,
    Atom,
    Atoms,
    Class,
    Frame,
    Function,
    Hint,
    Instance,
    Object,
    Term,
    Unknown,
    Value,
    Why,
)
from migrate.source.module import Module, Place
from migrate.source.query import query

# Each limit is part of the question, so an answer does not depend on what was asked before.
MAX_DEPTH = 3
MAX_HOPS = 3
ROOTS = tuple(Frame(None, (), 0, hops) for hops in range(MAX_HOPS + 1))
"""Any run of a function, after so many steps from a parameter to its callers."""
LOCAL = ROOTS[-1]
"""No parameter is followed any further."""

Index = int | str | None
"""A position or a key; None for any."""
Nesting = tuple[Index, ...]
"""How to get from a container to the object inside it."""


class Read(NamedTuple):
    """An expression that may hold an object."""

    module: Module
    node: ast.AST
    nesting: Nesting
    partials: tuple[Place, ...]
    """The calls of `partial` that have wrapped it."""

    def at(self, node: ast.AST, nesting: Nesting | None = None) -> "Read":
        """The next expression that holds it, by default nested as before."""
        return tuple.__new__(Read, (self[0], node, self[2] if nesting is None else nesting, self[3]))


class Held(NamedTuple):
    """A variable or an attribute in which the object is stored."""

    target: Place


class Passed(NamedTuple):
    """A library gets the object."""

    call: Place
    callee: str


Step = Read | Held | Passed | Unknown


class Caller(NamedTuple):
    calls: tuple[Place, ...]
    """The call, after the calls of `partial` that gave it arguments."""
    is_bound: bool
    """The call does not pass the first parameter."""


class Questions(Protocol):
    library: Library

    def value(self, term: Term) -> Atoms: ...

    def binding(self, binder: Term, name: str) -> Atoms:
        """What a binding gives to its name or attribute."""

    def result(self, frame: Frame) -> Atoms: ...

    def run(self, callee: Atom, terms: tuple[Term, ...]) -> Atoms:
        """What calling a value gives."""

    def item(self, container: Object, index: Index) -> Atoms: ...

    def field(self, owner: Instance | Class, name: str, hops: int) -> Atoms: ...

    def flow(self, start: Place, nesting: Nesting, is_thorough: bool) -> frozenset[Step]:
        """Where the value of an expression or a definition goes."""

    def callers(self, function: Place) -> frozenset[Caller | Unknown]: ...

    def dtype(self, value: Object) -> frozenset[str]: ...

    def dtype_of_items(self, container: Object) -> frozenset[str]: ...

    def memory(self, value: Object) -> frozenset[Place | Unknown]: ...

    def compilers(self, function: Place) -> frozenset[str]: ...

    def enter(self, callee: Function, terms: tuple[Term, ...]) -> Frame | None:
        """The frame of a call; None when it lies too deep."""


def each(atoms: Iterable[Atom], step: Callable[[Value], Iterable[Atom]]) -> Iterator[Atom]:
    """Take a step from every value. What follows from a hint is a hint, and from the unknown unknown."""
    for atom in atoms:
        if type(atom) is Unknown:
            yield atom._replace(is_not=frozenset()) if atom.is_not else atom
        elif atom is DECLARED:
            yield atom
        elif type(atom) is Hint:
            yield from hinted(step(atom.value))
        else:
            yield from step(atom)  # type: ignore[arg-type]


def hinted(atoms: Iterable[Atom]) -> Iterator[Atom]:
    return (atom if isinstance(atom, Hint) else Hint(atom) for atom in atoms if not isinstance(atom, Unknown))


def unknown(why: Why, term: Term | Place) -> Unknown:
    return Unknown(why, Place(term.module, term.node))


def from_outside(why: Why, term: Term | Place) -> Unknown:
    """A value that unseen code hands to a file. If the file cannot reach MindSpore, it expects none of it."""
    return Unknown(why, Place(term.module, term.node), not reaches_library(term.module))


@query
def reaches_library(module: Module) -> bool:
    return bool(library_imports(module, LIBRARY)) or module.project.graph.reaches(module.path, LIBRARY)
