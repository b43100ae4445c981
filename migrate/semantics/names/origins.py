"""Where the value of an expression comes from, through imports, aliases and `self.` attributes."""

import ast
from collections.abc import Iterable
from pathlib import Path

from migrate.semantics.names.scopes import binders, final_bindings, local_name, reaching
from migrate.source.module import FUNCTIONS, Module, Place
from migrate.source.query import linked_query, query

Origin = str | Path | Place
"""A library's dotted name, a module of the project, or a node that cannot be followed further.

Such a node is a call, a literal, a definition, a parameter, or a name bound by a loop or by unpacking.
"""
Origins = tuple[Origin, ...]
_FUNCTION_LIKE = (*FUNCTIONS, ast.Lambda)
_FOLLOWED = (ast.Name, ast.Attribute, ast.IfExp, ast.NamedExpr)


def origins(module: Module, node: ast.AST) -> Origins:
    """Everything that an expression may be another name for. A builtin is named as in `builtins.len`."""
    return (isinstance(node, _FOLLOWED) and _origins(module, node)) or (Place(module, node),)


@linked_query(in_a_circle=())
def _origins(module: Module, node: ast.expr) -> Origins:
    return _distinct(_follow(module, node))


@query
def imported_names(module: Module) -> dict[str, str]:
    """The names that stand for one library's object all over a file, as most imports do."""
    found = {}
    for alias in module.import_aliases:
        name, statement = local_name(alias), module.parents[alias]
        if (
            name in module.names
            and module.parents[statement] is module.tree
            and binders(module, name) == [alias]
        ):
            level = statement.level if isinstance(statement, ast.ImportFrom) else 0
            dotted = import_name(module, alias)
            if not level and not module.project.locate(module.path, dotted.partition(".")[0]):
                found[name] = dotted if alias.asname or isinstance(statement, ast.ImportFrom) else name
    return found


def spelled_name(module: Module, node: ast.AST) -> str | None:
    """The dotted name of a chain of attributes that starts with one of those."""
    rest = ""
    while type(node) is ast.Attribute:
        rest = f".{node.attr}{rest}"
        node = node.value
    start = imported_names(module).get(node.id) if type(node) is ast.Name else None
    return start and start + rest


def qualified(module: Module, node: ast.AST) -> str | None:
    """The dotted name of a library object, if the expression can be nothing else but None."""
    if name := spelled_name(module, node):
        return name
    found = [origin for origin in origins(module, node) if not is_none(origin)]
    return found[0] if len(found) == 1 and isinstance(found[0], str) else None


def is_none(origin: Origin) -> bool:
    return isinstance(origin, Place) and isinstance(origin.node, ast.Constant) and origin.node.value is None


def bound_origins(module: Module, name: str, binder: ast.AST) -> Origins:
    """What one binding gives to a name."""
    if isinstance(binder, ast.alias):
        return _imported(module, name, binder) or (Place(module, binder),)
    if (value := assigned_value(module, binder)) is not None:
        return origins(module, value)
    return (Place(module, binder),)


def assigned_value(module: Module, target: ast.AST) -> ast.expr | None:
    """The expression that an assignment stores in one of its targets, `a, b = x, y` included."""
    parent = module.parents[target]
    if isinstance(parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
        return parent.value
    if isinstance(parent, (ast.Tuple, ast.List)):
        values = assigned_value(module, parent)
        if isinstance(values, (ast.Tuple, ast.List)) and _line_up(parent, values):
            return next(value for item, value in zip(parent.elts, values.elts, strict=True) if item is target)
    return None


def assignment_targets(module: Module, value: ast.AST) -> list[ast.expr]:
    """The reverse of `assigned_value`: the targets in which an expression is stored."""
    parent = module.parents[value]
    if isinstance(parent, ast.Assign) and value is parent.value:
        return parent.targets
    if isinstance(parent, (ast.AnnAssign, ast.NamedExpr)) and value is parent.value:
        return [parent.target]
    if isinstance(parent, (ast.Tuple, ast.List)):
        outer = assignment_targets(module, parent)
        if len(outer) == 1 and isinstance(outer[0], (ast.Tuple, ast.List)) and _line_up(outer[0], parent):
            return [item for item, source in zip(outer[0].elts, parent.elts, strict=True) if source is value]
    return []


def import_name(module: Module, alias: ast.alias) -> str:
    """The dotted name that an import asks for, with leading dots if it is relative."""
    statement = module.parents[alias]
    if not isinstance(statement, ast.ImportFrom):
        return alias.name
    source = "." * statement.level + (statement.module or "")
    return (
        source if alias.name == "*" else f"{source}.{alias.name}" if statement.module else source + alias.name
    )


def self_class(module: Module, node: ast.AST) -> ast.ClassDef | None:
    """The class whose instance a name is, if it is the first parameter of a method."""
    if not isinstance(node, ast.Name) or not (parameters := receivers(module).get(node.id)):
        return None
    function = module.enclosing(node, _FUNCTION_LIKE)
    if isinstance(function, FUNCTIONS) and module.parents[node] is not function:
        for first in (function.args.posonlyargs or function.args.args)[:1]:
            if first in parameters and node.id not in module.stores:
                return parameters[first]
    sources = reaching(module, node.id, node)
    return parameters.get(sources[0]) if len(sources) == 1 else None


@query
def receivers(module: Module) -> dict[str, dict[ast.AST | None, ast.ClassDef]]:
    """The first parameters of methods, by their name, each with its class."""
    found: dict[str, dict[ast.AST | None, ast.ClassDef]] = {}
    for owner in module.nodes(ast.ClassDef):
        for method in (item for item in owner.body if isinstance(item, FUNCTIONS)):
            if not any(getattr(name, "id", "") == "staticmethod" for name in method.decorator_list):
                for parameter in (method.args.posonlyargs or method.args.args)[:1]:
                    found.setdefault(parameter.arg, {})[parameter] = owner
    return found


@linked_query(in_a_circle=())
def lineage(module: Module, definition: ast.ClassDef) -> Origins:
    """A class and then its bases, in the order in which Python searches them, up to the libraries'."""
    found: list[Origin] = [Place(module, definition)]
    for expression in definition.bases:
        generic = expression.value if isinstance(expression, ast.Subscript) else expression
        for base in origins(module, generic):
            if isinstance(base, Place) and isinstance(base.node, ast.ClassDef):
                found += lineage(base.module, base.node)
            else:
                found.append(base)
    # A base that several others share comes after the last of them.
    return _distinct(reversed(found))[::-1]


@query
def by_class(module: Module, attribute: str) -> dict[ast.ClassDef | None, list[ast.Attribute]]:
    """Each `self.attribute` under its class. Those on other receivers are under None."""
    found: dict[ast.ClassDef | None, list[ast.Attribute]] = {}
    for node in module.attributes.get(attribute, ()):
        found.setdefault(self_class(module, node.value), []).append(node)
    return found


@query
def own_member_bindings(module: Module, definition: ast.ClassDef, attribute: str) -> list[ast.AST]:
    """Where one class sets an attribute: on `self`, or in its body."""
    nodes = by_class(module, attribute).get(definition, ()) if attribute in module.attributes else ()
    stores = (node for node in nodes if isinstance(node.ctx, ast.Store))
    return [*stores, *final_bindings(module, definition, attribute)]


def member_bindings(module: Module, definition: ast.ClassDef, attribute: str) -> list[Place]:
    """Where a class, its bases, or its subclasses in the same file set an attribute."""
    return [
        Place(relative.module, node)
        for relative in (*lineage(module, definition), *subclasses(module).get(Place(module, definition), ()))
        if isinstance(relative, Place) and isinstance(relative.node, ast.ClassDef)
        for node in own_member_bindings(relative.module, relative.node, attribute)
    ]


@linked_query(in_a_circle={})
def subclasses(module: Module) -> dict[Origin, list[Place]]:
    """The classes of one file, under each class from which they derive, however indirectly."""
    found: dict[Origin, list[Place]] = {}
    for candidate in module.nodes(ast.ClassDef):
        for base in lineage(module, candidate)[1:]:
            found.setdefault(base, []).append(Place(module, candidate))
    return found


def _follow(module: Module, node: ast.expr) -> Iterable[Origin]:
    if isinstance(node, ast.Name):
        sources = reaching(module, node.id, node)
        if not sources:
            yield f"builtins.{node.id}"
        for binder in sources:
            yield from bound_origins(module, node.id, binder)
    elif isinstance(node, ast.IfExp):
        yield from origins(module, node.body)
        yield from origins(module, node.orelse)
    elif isinstance(node, ast.NamedExpr):
        yield from origins(module, node.value)
    elif isinstance(node, ast.Attribute):
        if definition := self_class(module, node.value):
            for owner, binder in member_bindings(module, definition, node.attr):
                yield from bound_origins(owner, node.attr, binder)
            return
        for base in origins(module, node.value):
            if isinstance(base, str):
                yield f"{base}.{node.attr}"
            elif isinstance(base, Path):
                yield from module_member(module, base, node.attr) or (Place(module, node),)
            elif not is_none(base):
                yield Place(module, node)


@linked_query(in_a_circle=())
def _imported(module: Module, name: str, alias: ast.alias) -> Origins:
    statement, project = module.parents[alias], module.project
    if not isinstance(statement, ast.ImportFrom):
        wanted = alias.name if alias.asname else local_name(alias)
        found = project.locate(module.path, alias.name)
        if found is not None and not alias.asname:
            found = [found, *found.parents][alias.name.count(".")]
        return (found or wanted,)
    member = name if alias.name == "*" else alias.name
    if path := project.locate(module.path, statement.module or "", statement.level):
        # In `__init__.py`, `from . import ops` loads the submodule unless the name is bound already.
        if project.load(path) is module and not reaching(module, member, statement):
            return tuple(filter(None, [project.submodule(path, member)]))
        return module_member(module, path, member)
    return () if statement.level else (f"{statement.module}.{member}",)


def module_member(asker: Module, path: Path, name: str) -> Origins:
    found: list[Origin] = []
    if source := asker.project.load(path):
        for binder in final_bindings(source, source.tree, name):
            found += bound_origins(source, name, binder)
    if not found and (submodule := asker.project.submodule(path, name)):
        found.append(submodule)
    return _distinct(found)


def _line_up(targets: ast.Tuple | ast.List, values: ast.Tuple | ast.List) -> bool:
    starred = any(isinstance(item, ast.Starred) for item in (*targets.elts, *values.elts))
    return len(targets.elts) == len(values.elts) and not starred


def _distinct(found: Iterable[Origin]) -> Origins:
    return tuple(dict.fromkeys(found))
