"""What tests and other uses of a variable show about its value at one place."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.semantics.branches import conditions, dominates, function_of, is_followed_by, leaves
from migrate.semantics.classes import derives_from, has_unseen_base, heirs, own_bases
from migrate.semantics.library.table import Library
from migrate.semantics.names.origins import origins, qualified
from migrate.semantics.names.project import Project
from migrate.semantics.names.references import within
from migrate.semantics.names.scopes import mentions_within, reaching, visible_in
from migrate.semantics.values import (
    FOREIGN,
    LIBRARY,
    NONE,
    TENSOR,
    Atom,
    Class,
    Const,
    Hint,
    Instance,
    Object,
    Unknown,
)
from migrate.source.module import Module, Place, end_of, is_inside, start_of
from migrate.source.query import linked_query, query

_MAX_SHOWING = 12


class Test(NamedTuple):
    """That a variable is an instance of one of some classes, or of none of them."""

    classes: tuple[str | Class, ...]
    holds: bool


def tests_at(module: Module, use: ast.Name, binder: ast.AST) -> list[Test]:
    """The tests that a binding's value has passed when it gets to a use."""
    by_function = _tested(module).get(use.id)
    if by_function is None or (guards := by_function.get(function_of(module, use))) is None:
        return []
    found: list[Test] = []
    for test, holds, branch in conditions(module, use):
        if not is_inside(branch, binder):
            found += _tests(module, test, holds, use.id)
    for guard in guards:
        if end_of(guard) > start_of(use) or not dominates(module, guard, use):
            continue
        if start_of(guard) <= start_of(binder) < end_of(module.block(guard)[-1]):
            continue
        if isinstance(guard, ast.Assert) or _ends_value(guard.orelse, use.id):
            found += _tests(module, guard.test, True, use.id)
        elif _ends_value(guard.body, use.id):
            found += _tests(module, guard.test, False, use.id)
    return found


def _ends_value(block: list[ast.stmt], name: str) -> bool:
    """Whether a variable's value does not get past a block."""
    targets = (target for item in block if isinstance(item, ast.Assign) for target in item.targets)
    return leaves(block) or any(isinstance(target, ast.Name) and target.id == name for target in targets)


@query
def _tested(module: Module) -> dict[str, dict[ast.AST | None, list[ast.If | ast.Assert]]]:
    """The variables whose class is tested, and in each function the statements that do it."""
    calls = filter(None, map(module.call_of, module.names.get("isinstance", ())))
    subjects = [call.args[0] for call in calls if call.args]
    subjects += [node.left for node in module.nodes(ast.Compare) if type(node.ops[0]) in (ast.Is, ast.IsNot)]
    found: dict[str, dict[ast.AST | None, list[ast.If | ast.Assert]]] = {}
    for subject in subjects:
        if isinstance(subject, ast.Name):
            by_function = found.setdefault(subject.id, {})
            by_function.setdefault(function_of(module, subject), [])
            if isinstance(statement := module.statement(subject), (ast.If, ast.Assert)):
                by_function.setdefault(function_of(module, statement), []).append(statement)
    return found


@linked_query(in_a_circle=[])
def _tests(module: Module, test: ast.expr, holds: bool, name: str) -> list[Test]:
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _tests(module, operand, not holds, name)
        case ast.BoolOp(op=operator, values=values):
            parts = [_tests(module, value, holds, name) for value in values]
            if isinstance(operator, ast.And) == holds:
                return [found for part in parts for found in part]
            if all(len(part) == 1 and part[0].holds for part in parts):
                return [Test(tuple(cls for part in parts for cls in part[0].classes), True)]
        case ast.Compare(ast.Name(subject), [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
            return [Test((NONE,), isinstance(operator, ast.Is) == holds)] if subject == name else []
        case ast.Call(ast.Name("isinstance"), [ast.Name(subject), classes]) if subject == name:
            found = list(_classes(module, classes))
            known = tuple(cls for cls in found if cls is not None)
            return [Test(known, holds)] if len(known) == len(found) or not holds else []
    return []


def _classes(module: Module, node: ast.AST) -> Iterator[str | Class | None]:
    source, *others = origins(module, node)
    match source:
        case str() if not others:
            yield source
        case Place(owner, ast.ClassDef() as definition) if not others:
            yield Class(owner, definition)
        case Place(owner, ast.Tuple(elts=items)) if not others and source.node is node:
            for item in items:
                yield from _classes(owner, item)
        case _:
            yield None


def narrowed(library: Library, atoms: Iterable[Atom], test: Test) -> Iterator[Atom]:
    for atom in atoms:
        if isinstance(atom, Hint):
            yield from (atom for _ in narrowed(library, [atom.value], test) if not test.holds)
            continue
        verdicts = {cls: is_instance(library, atom, cls) for cls in test.classes}
        if True in verdicts.values():
            yield from [atom] if test.holds else []
        elif test.holds:
            yield from (_any_instance(atom, cls) for cls, verdict in verdicts.items() if verdict is None)
        elif isinstance(atom, Unknown):
            yield atom._replace(is_not=atom.is_not.union(cls for cls in verdicts if isinstance(cls, str)))
        else:
            yield atom


def _any_instance(atom: Atom, cls: str | Class) -> Atom:
    if isinstance(cls, Class):
        return Instance(cls, None)
    if cls == NONE:
        return Const(None, NONE)
    if not cls.startswith((LIBRARY, "builtins.", "numpy.", "PIL.", "torch.")):
        # An abstract class, such as Iterable, says little.
        return atom
    return atom._replace(cls=cls) if isinstance(atom, Object) and atom.cls != FOREIGN else Object(cls)


def is_instance(library: Library, atom: Atom, cls: str | Class) -> bool | None:
    """None when it may be."""
    is_ours = isinstance(cls, Class) or cls.startswith(LIBRARY)
    match atom:
        case Unknown():
            is_excluded = isinstance(cls, str) and any(
                library.is_subclass(cls, other) for other in atom.is_not
            )
            return False if is_excluded or (atom.is_foreign and is_ours and isinstance(cls, str)) else None
        case Instance():
            return _is_own_instance(library, atom, cls)
        case Object(cls=own) if own == FOREIGN:
            return False if is_ours else None
        case Object(cls=own) | Const(cls=own):
            if isinstance(cls, Class):
                return None if _may_be_subclass(atom) and derives_from(library, cls, own) else False
            if library.is_subclass(own, cls):
                return True
            if _may_be_subclass(atom) and library.is_subclass(cls, own):
                return None
            is_exact = is_ours or cls.startswith(("builtins.", "numpy.ndarray", "PIL.", "torch."))
            return False if is_exact and (own, cls) != ("builtins.bool", "builtins.int") else None
    return False if is_ours or cls in (NONE, "builtins.list", "builtins.tuple") else None


def _may_be_subclass(atom: Object | Const) -> bool:
    return isinstance(atom, Object) and (atom.made is None or atom.recipe is not None)


def _is_own_instance(library: Library, instance: Instance, cls: str | Class) -> bool | None:
    def fits(candidate: Class) -> bool:
        return (
            cls in own_bases(candidate) if isinstance(cls, Class) else derives_from(library, candidate, cls)
        )

    if fits(instance.cls):
        return True
    if cls == NONE:
        return False
    is_abstract = isinstance(cls, str) and cls.startswith(("collections.", "typing.", "numbers."))
    if has_unseen_base(instance.cls) or is_abstract:
        return None
    return None if instance.made is None and any(map(fits, heirs(instance.cls).classes)) else False


def class_shown_by(library: Library, module: Module, attribute: ast.Attribute) -> tuple[str, bool] | None:
    """The class that a receiver must have for its attribute to work, and whether that is proof."""
    cls = library.entry("shown_by", attribute.attr)
    if cls is None and (call := module.call_of(attribute)) and (call.args or call.keywords):
        # No other array takes one of MindSpore's dtypes.
        if (
            attribute.attr in ("astype", "to")
            and call.args
            and within(qualified(module, call.args[0]) or "", LIBRARY)
        ):
            return TENSOR, True
        words = (f"{attribute.attr}({keyword.arg}" for keyword in call.keywords)
        cls = next(filter(None, (library.entry("shown_by", word) for word in words)), None)
    return None if cls is None else (cls, not is_defined_too(module, attribute.attr))


def is_defined_too(module: Module, method: str) -> bool:
    project = module.project
    files = project.texts.mentioning(module.family, f"def {method}(")
    return any(_defines(project, path, method) for path in files)


@query
def _defines(project: Project, path: Path, method: str) -> bool:
    module = project.load(path)
    if module is None:
        return True
    functions = module.nodes(ast.FunctionDef)
    return any(node.name == method and isinstance(module.parents[node], ast.ClassDef) for node in functions)


def shown_by_uses(
    library: Library, module: Module, use: ast.Name, binder: ast.AST
) -> tuple[str, bool] | None:
    """The class that a binding's other uses need. It is proof if one lies on every path through this use."""
    showing = _showing_uses(module, library, use.id, binder)
    for other, cls, is_proof in showing:
        is_passed = dominates(module, other, use) or is_followed_by(module, use, other)
        if is_proof and is_passed and _hold_same_value(module, other, use):
            return cls, True
    return (showing[0][1], False) if showing else None


def _hold_same_value(module: Module, first: ast.Name, second: ast.Name) -> bool:
    """Whether nothing rebinds a variable between two reads."""
    start, end = sorted((start_of(module.statement(first)), start_of(module.statement(second))))
    binders = {*reaching(module, first.id, first), *reaching(module, second.id, second)}
    return function_of(module, first) is function_of(module, second) and not any(
        start <= start_of(binder) < end for binder in binders
    )


@linked_query()
def _showing_uses(
    module: Module, library: Library, name: str, binder: ast.AST
) -> list[tuple[ast.Name, str, bool]]:
    found = []
    for use, cls, is_proof in _showing_within(module, library, name, visible_in(module, name, binder)):
        if binder in reaching(module, name, use):
            found.append((use, cls, is_proof))
        if len(found) == _MAX_SHOWING:
            break
    return found


@linked_query()
def _showing_within(
    module: Module, library: Library, name: str, scope: ast.AST
) -> list[tuple[ast.Name, str, bool]]:
    found = []
    for use in mentions_within(module, name, scope):
        parent = module.parents[use]
        if type(parent) is ast.Attribute and (shown := class_shown_by(library, module, parent)):
            found.append((use, *shown))
        elif (
            type(parent) is ast.Call
            and parent.args[:1] == [use]
            and _needs_tensor(module, library, parent.func)
        ):
            found.append((use, TENSOR, True))
    return found


def _needs_tensor(module: Module, library: Library, callee: ast.expr) -> bool:
    """By names alone: a proof must not rest on an answer that is still growing."""
    for origin in origins(module, callee):
        match origin:
            case str() if library.kind(origin) != "class":
                name = origin
            case Place(owner, ast.Call(func=maker)):
                name = qualified(owner, maker) or ""
            case _:
                return False
        if not library.lists("needs_tensor", name):
            return False
    return True
