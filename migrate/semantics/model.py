"""All that a rule may ask about the user's code."""

import ast
from collections.abc import Iterator

from migrate.semantics import programs
from migrate.semantics.answers import Callers, Keywords, Owner, Uses, Values, first_reason, in_order
from migrate.semantics.branches import function_of
from migrate.semantics.classes import definer, derives_from, has_unseen_base, heirs, library_bases
from migrate.semantics.datasets import Lineage, lineage_of
from migrate.semantics.inference.callers import ALWAYS, MAYBE, marked
from migrate.semantics.inference.calls import MAX_PARTIALS, call_method
from migrate.semantics.inference.evaluator import Evaluator, evaluator_of, shared_library
from migrate.semantics.inference.members import super_of
from migrate.semantics.inference.narrowing import is_defined_too
from migrate.semantics.inference.questions import LOCAL, ROOTS, Caller, Nesting, reaches_library
from migrate.semantics.keywords import keywords_of
from migrate.semantics.names.references import library_imports
from migrate.semantics.pipelines import Placement, placements_of
from migrate.semantics.programs import Mode
from migrate.semantics.uses import uses_of
from migrate.semantics.values import (
    LIBRARY,
    NOT,
    SURE,
    UNKNOWN,
    Atom,
    Certainty,
    Class,
    Hint,
    Instance,
    Partial,
    Term,
    Unknown,
)
from migrate.semantics.writes import Writes, writes_of
from migrate.source.module import Module, Place

_COMPILERS = (f"{LIBRARY}.jit", f"{LIBRARY}.ms_function")
Subject = ast.AST | Place
"""A node of this file, or a place in any."""


class Code:
    """One file, seen as a part of its project."""

    def __init__(self, module: Module) -> None:
        self.module, self.project, self.library = module, module.project, shared_library()

    @property
    def _ask(self) -> Evaluator:
        return evaluator_of(self.project)

    def _asking(self, local: bool) -> Evaluator:
        return self._ask.local if local else self._ask

    def _place(self, subject: Subject) -> Place:
        return subject if isinstance(subject, Place) else Place(self.module, subject)

    def _term(self, subject: Subject, local: bool = False) -> Term:
        frame = LOCAL if local else ROOTS[0]
        return Term(*subject, frame) if isinstance(subject, Place) else Term(self.module, subject, frame)

    def value(self, expression: Subject, *, local: bool = False) -> Values:
        """With `local`, what holds whoever calls the function, which is also far quicker to find."""
        term, ask = self._term(expression, local), self._asking(local)
        return Values(ask, ask.value(term), term)

    def stored(self, target: Subject, *, local: bool = False) -> Values:
        """What an assignment, a loop or a call puts into a target or a parameter."""
        term, ask = self._term(target, local), self._asking(local)
        return Values(ask, ask.binding(term, ""), term)

    def constant(self, expression: Subject) -> object:
        """NOT_LITERAL unless it has one value for any caller. An edit must not tie a function to today's."""
        return self.value(expression, local=True).constant

    def receiver(self, attribute: Subject, *, local: bool = False) -> Values:
        """What `x` is in `x.name`, given that it has such an attribute."""
        term, ask = self._term(attribute, local), self._asking(local)
        assert isinstance(term.node, ast.Attribute)
        if cls := super_of(term.module, term.node.value):
            return Values(self._ask, [Instance(cls, None)], term)
        return Values(ask, ask.receiver(term), term)

    def callee(self, call: Subject, *, local: bool = False) -> Values:
        """What a call runs, through aliases and `partial`. An instance of the project's gives its method."""
        term = self._term(call, local)
        assert isinstance(term.node, ast.Call)
        return Values(self._ask, self._unwrapped(term.at(term.node.func), MAX_PARTIALS), term)

    def _unwrapped(self, callee: Term, partials: int) -> Iterator[Atom]:
        for atom in self._ask.value(callee):
            if isinstance(atom, Partial) and isinstance(atom.made.node, ast.Call) and partials:
                yield from self._unwrapped(atom.made.at(atom.made.node.args[0]), partials - 1)
            elif isinstance(atom, Instance) and definer(atom.cls, call_method(atom.cls)):
                yield from self._ask.field(atom, call_method(atom.cls), callee.frame.hops)
            else:
                yield atom

    def runs(self, call: Subject, *names: str) -> bool:
        """Whether a node is a call that surely runs one of these functions, methods or operators."""
        return (
            isinstance(self._place(call).node, ast.Call)
            and self.callee(call, local=True).runs(*names) is SURE
        )

    def keywords(self, call: Subject) -> Keywords:
        return keywords_of(self._ask, self._term(call))

    def uses(self, expression: Subject, *, inside: Nesting = (), thorough: bool = True) -> Uses:
        """Where a value goes, or with `inside` an item of it. An edit of its calls has to be thorough."""
        return uses_of(self._ask, self._place(expression), inside, thorough)

    def derived(self, uses: Uses) -> list[Place]:
        """What is computed straight from a value: by an operator, a method, arithmetic or an index."""
        found = [call for call, _ in uses.passed]
        for module, node in uses.reads:
            parent = module.parents[node]
            if isinstance(parent, ast.Attribute):
                found.append(Place(module, module.call_of(parent) or parent))
            elif isinstance(parent, (ast.BinOp, ast.UnaryOp)) or (
                isinstance(parent, ast.Subscript) and parent.value is node
            ):
                found.append(Place(module, parent))
        return in_order(found)

    def writes(self, expression: Subject, *, inside: Nesting = ()) -> Writes:
        """Where an array or a tensor is written into, or with `inside` one that a value holds."""
        return writes_of(self._ask, self._place(expression), inside)

    def lineage(self, dataset: Subject) -> Lineage:
        return lineage_of(self._ask, self._term(dataset))

    def pipelines(self, transform: Subject) -> list[Placement]:
        """Where the transform that a call makes is run, and after which steps."""
        return placements_of(self._ask, self._place(transform))

    def callers(self, function: Subject) -> Callers:
        found = self._ask.callers(self._place(function))
        calls = in_order(caller.calls[-1] for caller in found if isinstance(caller, Caller))
        return Callers(calls, first_reason(caller for caller in found if isinstance(caller, Unknown)))

    def owner(self, attribute: Subject) -> Owner:
        """Whether `x.name` is a member that the project defines, in any class that `x` may have."""
        module, node = self._place(attribute)
        assert isinstance(node, ast.Attribute)
        after, owners = super_of(module, node.value), set[Owner | None]()
        for atom in self.receiver(attribute).atoms:
            if isinstance(atom, (Instance, Class)):
                cls = atom.cls if isinstance(atom, Instance) else atom
                below = heirs(cls).classes if isinstance(atom, Instance) and atom.made is None else ()
                owners.update(self._owner(actual, node.attr, after) for actual in (cls, *below))
            elif not isinstance(atom, Hint):
                owners.add(Owner.UNKNOWN if isinstance(atom, Unknown) else Owner.LIBRARY)
        owners.discard(None)
        if Owner.PROJECT in owners:
            return Owner.PROJECT if len(owners) == 1 else Owner.EITHER
        return Owner.LIBRARY if owners == {Owner.LIBRARY} else Owner.UNKNOWN

    def _owner(self, cls: Class, name: str, after: Class | None) -> Owner | None:
        if definer(cls, name, after):
            return Owner.PROJECT
        if has_unseen_base(cls):
            return Owner.UNKNOWN
        return Owner.LIBRARY if library_bases(cls) else None

    def defines_method(self, name: str) -> bool:
        """Whether any class in the files that may run with this one does."""
        return is_defined_too(self.module, name)

    def sets_attribute(self, name: str, *, on_self: bool = False) -> bool:
        """Whether any of those files sets one on another object; with `on_self`, in its own classes too."""
        return programs.sets_attribute(self.project, self.module.family, name, on_self)

    def derives_from(self, cls: Class | ast.ClassDef, base: str) -> bool:
        """Whether a class of the project derives from one of the library's, however indirectly."""
        return derives_from(self.library, cls if isinstance(cls, Class) else Class(self.module, cls), base)

    def _compilers(self, subject: Subject) -> frozenset[str]:
        module, node = self._place(subject)
        function = function_of(module, node)
        return self._ask.compilers(Place(module, function)) if function else frozenset()

    def compiled(self, node: Subject) -> Certainty:
        """Whether a node is compiled, in graph mode at least: `construct`, `jit` and all that they use."""
        found = self._compilers(node)
        return SURE if found - {MAYBE} else UNKNOWN if found else NOT

    def is_jitted(self, node: Subject) -> bool:
        """Whether it is compiled in any mode."""
        return ALWAYS in self._compilers(node)

    def is_only_compiled(self, node: Subject, graph: set[Mode]) -> bool:
        """Whether Python itself is never seen to run a node, given the modes that compile a cell."""
        queue = [self._place(node)]
        for module, inner in queue:
            function = function_of(module, inner)
            if function is None:
                return False
            place = Place(module, function)
            if marked(self._ask, place):
                continue
            if self.compiled(Place(module, inner)) is not SURE:
                return False
            if isinstance(function, ast.FunctionDef) and function.name in ("construct", "bprop"):
                if not self.modes(place) <= graph:
                    return False
                continue
            reads = [read for read in self.uses(place, thorough=False).reads if read != place]
            wrappers = [Place(at, at.parents[read]) for at, read in reads if self._compiles(Place(at, read))]
            wrapped = {read for call in wrappers for read in self.uses(call, thorough=False).reads}
            plain = (read for read in reads if read not in wrapped and not self._compiles(read))
            queue += [read for read in plain if read not in queue]
        return True

    def _compiles(self, read: Place) -> bool:
        """Whether a function is only named to be handed to `jit`."""
        return self.runs(Place(read.module, read.module.parents[read.node]), *_COMPILERS)

    def modes(self, node: Subject | None = None) -> frozenset[Mode]:
        """The modes of the entry scripts that import a node's file."""
        module = self.module if node is None else self._place(node).module
        return programs.modes_of(self.project, module.path)

    @property
    def is_script(self) -> bool:
        return programs.is_script(self.project, self.module.path)

    @property
    def reaches_library(self) -> bool:
        """Whether this file imports MindSpore, itself or through others."""
        return reaches_library(self.module)

    @property
    def own_modes(self) -> frozenset[Mode]:
        """Those of this file when it is the entry script."""
        return programs.own_modes(self.module)

    @property
    def may_meet_library(self) -> bool:
        """False for a file whose programs have nothing to do with MindSpore."""
        module = self.module
        return bool(library_imports(module, LIBRARY)) or self.project.graph.runs_with(module.path, LIBRARY)

    def program_calls(self, function: str) -> bool:
        """Whether a file that may run with this one calls one of the library's functions."""
        family = self.module.family
        return bool(programs.calls_of(self.module, function)) or programs.is_called(
            self.project, family, function
        )

    def program_may_name(self, *classes: str) -> bool:
        """Whether this file, or one that it imports, may name one of the library's classes or a subclass."""
        return programs.may_name(self.module, classes)

    def is_replaced(self, name: str) -> bool:
        """Whether the project sets one of the library's names, as in `Tensor.repeat = tile`."""
        return programs.replaces(self.module, name) or programs.is_replaced(self.project, name)
