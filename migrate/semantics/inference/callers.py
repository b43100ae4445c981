"""Who calls a function, and whether the compiler does."""

import ast
from collections.abc import Iterator

from migrate.semantics.branches import function_of
from migrate.semantics.classes import definer, derives_from, has_unseen_base, heirs, library_bases, relatives
from migrate.semantics.inference.members import super_of
from migrate.semantics.inference.parameters import has_decorator
from migrate.semantics.inference.questions import (
    LOCAL,
    Caller,
    Passed,
    Questions,
    Read,
    from_outside,
    unknown,
)
from migrate.semantics.names.origins import origins, qualified, receivers, self_class
from migrate.semantics.names.scopes import mentions_within
from migrate.semantics.values import CELL, LIBRARY, Class, Object, Term, Unknown, Why
from migrate.source.module import Module, Place, is_inside

IN_GRAPH_MODE, ALWAYS, MAYBE = "in graph mode", "always", "maybe"
_GRAPH_REGISTRY = f"{LIBRARY}.ops.MultitypeFuncGraph"


def owner_of(function: Place) -> Class | None:
    """The class of a method."""
    holder = function.module.parents[function.node]
    return Class(function.module, holder) if isinstance(holder, ast.ClassDef) else None


def callers(ask: Questions, function: Place) -> Iterator[Caller | Unknown]:
    module, node = function
    cls = owner_of(function)
    if isinstance(node, ast.Lambda) or cls is None:
        yield from _calling(ask, function, is_bound=False)
    else:
        assert isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        yield from _of_method(ask, function, cls, node.name)
    for decorator in getattr(node, "decorator_list", ()):
        if not ask.library.lists("transparent", _decorator_name(module, decorator)):
            yield from_outside(Why.DECORATED, function)


def is_recursive(function: Place, caller: Caller | Unknown) -> bool:
    call = caller.calls[-1] if isinstance(caller, Caller) else None
    return call is not None and call.module is function.module and is_inside(function.node, call.node)


def _decorator_name(module: Module, decorator: ast.expr) -> str:
    return qualified(module, decorator.func if isinstance(decorator, ast.Call) else decorator) or ""


def _calling(ask: Questions, subject: Place, is_bound: bool) -> Iterator[Caller | Unknown]:
    for step in ask.flow(subject, (), False):
        match step:
            case Read(module, node, nesting, partials) if call := module.call_of(node):
                if nesting:
                    yield unknown(Why.LIBRARY_CALLS, Place(module, call))
                else:
                    yield Caller((*partials, Place(module, call)), is_bound)
            case Passed(call, callee) if not ask.library.lists("compiles", callee):
                yield Unknown(Why.PASSED_ON, call, ask.library.lists("hands_arrays", callee))
            case Unknown():
                yield step


def _of_method(ask: Questions, method: Place, cls: Class, name: str) -> Iterator[Caller | Unknown]:
    if name == "__init__":
        yield from _constructions(ask, cls)
        yield from _explicit_constructions(cls)
        return
    is_static = has_decorator(*method, "builtins.staticmethod")
    for found in _calling(ask, method, not is_static):
        is_unbound = isinstance(found, Caller) and _is_called_on_class(ask, found)
        yield (
            found._replace(is_bound=False)
            if isinstance(found, Caller) and is_unbound and not has_decorator(*method, "builtins.classmethod")
            else found
        )
    if name in ("construct", "__call__"):
        yield from _calls_of_instances(ask, cls)
    elif name.startswith("__") and name.endswith("__"):
        yield from_outside(Why.LIBRARY_CALLS, method)
    elif name == "bprop" or any(
        ask.library.has_member(base, name)
        for other in relatives(cls).classes
        for base in library_bases(other)
    ):
        yield unknown(Why.LIBRARY_CALLS, method)


def _is_called_on_class(ask: Questions, caller: Caller) -> bool:
    """As in `Base.method(self, x)`."""
    module, call = caller.calls[-1]
    assert isinstance(call, ast.Call)
    return isinstance(call.func, ast.Attribute) and any(
        isinstance(origin, Place) and isinstance(origin.node, ast.ClassDef)
        for origin in origins(module, call.func.value)
    )


def _constructions(ask: Questions, cls: Class, *, of_every_heir: bool = False) -> Iterator[Caller | Unknown]:
    """The calls of a class, and of the subclasses that have no `__init__` of their own."""
    below, unseen = heirs(cls)
    yield from filter(None, [unseen])
    for made in (cls, *(heir for heir in below if of_every_heir or definer(heir, "__init__") == cls)):
        place = Place(*made)
        yield from _calling(ask, place, is_bound=True)
        if made.node.decorator_list or any(_makes_own_class(method) for method in _methods(made)):
            yield from_outside(Why.PASSED_ON, place)


def _methods(cls: Class) -> list[Place]:
    return [Place(cls.module, node) for node in cls.node.body if isinstance(node, ast.FunctionDef)]


def _makes_own_class(method: Place) -> bool:
    return has_decorator(*method, "builtins.classmethod")


def _explicit_constructions(cls: Class) -> Iterator[Caller]:
    """`super().__init__(...)` and `Base.__init__(self, ...)`."""
    for heir in heirs(cls).classes:
        module = heir.module
        for node in module.attributes.get("__init__", ()):
            if (call := module.call_of(node)) is None or module.enclosing(
                node, ast.ClassDef
            ) is not heir.node:
                continue
            if super_of(module, node.value):
                classes = (heir, *heirs(heir).classes)
                if any(definer(actual, "__init__", after=heir) == cls for actual in classes):
                    yield Caller((Place(module, call),), True)
            elif Place(*cls) in origins(module, node.value):
                yield Caller((Place(module, call),), False)


def _calls_of_instances(ask: Questions, cls: Class) -> Iterator[Caller | Unknown]:
    for made in _constructions(ask, cls, of_every_heir=True):
        if isinstance(made, Unknown):
            yield made
        else:
            yield from _calling(ask, made.calls[-1], is_bound=True)
    for relative in relatives(cls).classes:
        for use in _bare_selves(relative):
            yield from _calling(ask, use, is_bound=True)


def _bare_selves(cls: Class) -> Iterator[Place]:
    """Where a class's methods call `self`, or hand it on."""
    module = cls.module
    for name in receivers(module):
        for use in mentions_within(module, name, cls.node):
            parent = module.parents[use]
            if (
                not isinstance(parent, ast.Attribute)
                and not super_of(module, parent)
                and self_class(module, use)
            ):
                yield Place(module, use)


def marked(ask: Questions, function: Place) -> set[str] | None:
    """When a function is compiled by its name or its decorators; None if they do not say."""
    module, node = function
    if not isinstance(node, ast.FunctionDef):
        return None
    for decorator in node.decorator_list:
        name = _decorator_name(module, decorator)
        if ask.library.lists("compiles", name):
            return {ALWAYS}
        if ask.library.lists("runs_at_compile_time", name):
            return set()
    return None


def compilers(ask: Questions, function: Place) -> Iterator[str]:
    """When the compiler runs a function: for its own sake, or for that of one that uses it."""
    module, node = function
    if (marks := marked(ask, function)) is not None:
        yield from marks
        return
    if outer := function_of(module, node):
        yield from ask.compilers(Place(module, outer))
    if isinstance(node, ast.FunctionDef):
        if (cls := owner_of(function)) and node.name in ("construct", "bprop", "__init__"):
            # A cell is made before it is compiled.
            yield from _as_cell(ask, cls) if node.name != "__init__" else ()
            return
        if any(_registers_graph(ask, module, decorator) for decorator in node.decorator_list):
            yield IN_GRAPH_MODE
    for step in ask.flow(function, (), False):
        match step:
            case Read(user, use) if outer := function_of(user, use):
                yield from ask.compilers(Place(user, outer))
            case Passed(callee=callee) if ask.library.lists("compiles", callee):
                yield ALWAYS
            case Unknown(is_foreign=False):
                yield MAYBE


def _as_cell(ask: Questions, cls: Class) -> Iterator[str]:
    if (
        derives_from(ask.library, cls, CELL)
        or has_unseen_base(cls)
        or any(derives_from(ask.library, heir, CELL) for heir in heirs(cls).classes)
    ):
        yield IN_GRAPH_MODE


def _registers_graph(ask: Questions, module: Module, decorator: ast.expr) -> bool:
    match decorator:
        case ast.Call(func=ast.Attribute(value=graph, attr="register")):
            atoms = ask.value(Term(module, graph, LOCAL))
            return any(
                isinstance(atom, Object) and ask.library.is_subclass(atom.cls, _GRAPH_REGISTRY)
                for atom in atoms
            )
    return False
