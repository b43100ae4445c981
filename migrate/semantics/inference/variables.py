"""What a variable holds: each binding that reaches it, narrowed by the tests on the way."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from pathlib import Path

from migrate.semantics.branches import function_of
from migrate.semantics.inference.arithmetic import operate
from migrate.semantics.inference.containers import elements, unpacked
from migrate.semantics.inference.narrowing import narrowed, shown_by_uses, tests_at
from migrate.semantics.inference.parameters import parameter
from migrate.semantics.inference.questions import ROOTS, Questions, each, from_outside, unknown
from migrate.semantics.inference.widening import widened
from migrate.semantics.library.table import form_of
from migrate.semantics.names.origins import Origin, bound_origins, qualified, receivers
from migrate.semantics.names.scopes import reaching
from migrate.semantics.values import (
    FOREIGN,
    FOREIGN_VALUE,
    LIST,
    NOTHING,
    TENSOR,
    Atom,
    Atoms,
    Class,
    Function,
    Hint,
    Name,
    Object,
    Package,
    Recipe,
    Term,
    Unknown,
    Value,
    Why,
)

PROVED = Recipe(form_of("proved"), "hidden")
"""The value of the binding that made it, whose class another use proves."""


def variable(ask: Questions, term: Term) -> Atoms:
    module, use, _ = term
    assert type(use) is ast.Name
    binders = reaching(module, use.id, use)
    if not binders:
        return frozenset([_unbound(ask, term, use.id)])
    found = []
    for binder in binders:
        atoms = _arriving(
            ask, use, term.at(binder) if term.frame.callee is None else _in_own_frame(term, binder)
        )
        for test in tests_at(module, use, binder):
            atoms = widened(frozenset(narrowed(ask.library, atoms, test)))
        found.append(atoms)
    return found[0] if len(found) == 1 else widened(NOTHING.union(*found))


def _unbound(ask: Questions, term: Term, name: str) -> Atom:
    if hasattr(builtins, name):
        return Name(f"builtins.{name}")
    # A port leaves names such as `torch` behind without their import. But a star import may bind anything.
    if ask.library.is_foreign(name) and all(alias.name != "*" for alias in term.module.import_aliases):
        return Name(name)
    return from_outside(Why.UNRESOLVED, term)


def _in_own_frame(use: Term, binder: ast.AST) -> Term:
    """A binding of an enclosing function belongs to the run of that."""
    frame, owner = use.frame, function_of(use.module, binder)
    while frame.callee is not None and frame.callee.node is not owner:
        frame = frame.callee.closure
    return Term(use.module, binder, frame)


def _arriving(ask: Questions, use: ast.Name, binder: Term) -> Atoms:
    module, node, frame = binder
    # A parameter's callers are costly to find, and a proof spares the search.
    is_costly = (
        type(node) is ast.arg and frame.callee is None and node not in receivers(module).get(use.id, ())
    )
    if is_costly and shown_by_uses(ask.library, module, use, node) == (TENSOR, True):
        return frozenset([Object(TENSOR, binder, PROVED)])
    atoms = ask.binding(binder, use.id)
    if Unknown not in map(type, atoms) or (shown := shown_by_uses(ask.library, module, use, node)) is None:
        return atoms
    cls, is_proof = shown
    if not is_proof:
        return widened(atoms | {Hint(Object(cls))})
    seen = (atom for atom in atoms if not isinstance(atom, (Unknown, Hint)))
    return widened(frozenset([Object(cls, binder, PROVED), *seen]))


def binding(ask: Questions, binder: Term, name: str) -> Iterable[Atom]:
    module, node, frame = binder
    match node:
        case ast.arg():
            return parameter(ask, binder)
        case ast.alias():
            found = bound_origins(module, name, node)
            return [atom for origin in found for atom in of_origin(ask, origin, name, frame.hops)]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [Function(module, node, frame, None), *_replaced(ask, binder, node.decorator_list)]
        case ast.ClassDef():
            return [Class(module, node)]
        case ast.ExceptHandler():
            return [FOREIGN_VALUE]
        case ast.Name() | ast.Attribute() | ast.Subscript():
            return assigned(ask, binder)
    return [unknown(Why.COMPUTED, binder)]


def of_origin(ask: Questions, origin: Origin, name: str, hops: int) -> Iterable[Atom]:
    if isinstance(origin, str):
        return [Name(origin)]
    if isinstance(origin, Path):
        return [Package(origin)]
    term = Term(*origin, ROOTS[hops])
    match origin.node:
        case ast.alias():
            return [from_outside(Why.UNRESOLVED, origin)]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Name(ctx=ast.Store()):
            return ask.binding(term, name)
    return ask.value(term)


def _replaced(ask: Questions, function: Term, decorators: list[ast.expr]) -> Iterator[Unknown]:
    for decorator in decorators:
        name = qualified(function.module, decorator.func if isinstance(decorator, ast.Call) else decorator)
        if not (name and ask.library.lists("transparent", name)):
            yield unknown(Why.DECORATED, function)


def assigned(ask: Questions, target: Term) -> Iterable[Atom]:
    """What a statement stores in one of its targets."""
    module, node, _ = target
    match parent := module.parents[node]:
        case ast.Assign(value=value) | ast.NamedExpr(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return ask.value(target.at(value))
        case ast.AnnAssign():
            return [from_outside(Why.UNSET, target)]
        case ast.AugAssign(op=operator, value=value):
            return operate(ask, target.at(parent), operator, target, target.at(value))
        case ast.For(iter=source) | ast.comprehension(iter=source):
            return elements(ask, ask.value(target.at(source)), target)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            stars = [index for index, item in enumerate(items) if isinstance(item, ast.Starred)]
            index = items.index(node)  # type: ignore[arg-type]
            position = index - len(items) if stars and index > stars[0] else index
            return unpacked(ask, assigned(ask, target.at(parent)), position, target)
        case ast.Starred():
            return [Object(LIST)]
        case ast.withitem(context_expr=manager):
            return each(ask.value(target.at(manager)), lambda value: _entered(value, target))
    return [unknown(Why.COMPUTED, target)]


def _entered(manager: Value, target: Term) -> list[Atom]:
    is_foreign = isinstance(manager, Object) and manager.cls == FOREIGN
    return [
        manager
        if is_foreign or (isinstance(manager, Object) and manager.made)
        else unknown(Why.COMPUTED, target)
    ]
