"""Find every place where a file names something of a library."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from migrate.semantics.names.origins import (
    Origins,
    assignment_targets,
    bound_origins,
    import_name,
    is_none,
    lineage,
    origins,
    qualified,
    self_class,
)
from migrate.semantics.names.scopes import binders, final_bindings, local_name, reaching, scope_of
from migrate.source.module import FUNCTIONS, Module, Place, start_of
from migrate.source.query import linked_query, query

_INHERITED = "a subclass's constructor"


@dataclass(eq=False, slots=True)
class Reference:
    node: ast.expr
    """The whole chain of attributes, such as `ops.operations.Add`."""
    name: str
    root: ast.expr
    """The start of the chain: the shortest part of it that is already the library's."""
    prefix: str
    """The name that `root` stands for."""
    call: ast.Call | None = None
    alternatives: Origins = ()
    """What else the root may be."""
    indirect: str | None = None
    """How it is reached, when the name is not spelled out here and so cannot be replaced."""
    skipped: int = 0
    """Leading arguments that are not the callee's own: the `self` of `Base.__init__(self, ...)`."""

    @property
    def is_getattr(self) -> bool:
        """Whether it is `getattr(module, "name")`, which another name can replace as a whole."""
        return isinstance(self.node, ast.Call) and len(self.node.args) == 2


def within(name: str, prefix: str) -> bool:
    return name.startswith(prefix) and name[len(prefix) : len(prefix) + 1] in ("", ".")


def library_imports(module: Module, library: str) -> list[tuple[ast.alias, str]]:
    return _imports_by_package(module).get(library, [])


@query
def _imports_by_package(module: Module) -> dict[str, list[tuple[ast.alias, str]]]:
    found: dict[str, list[tuple[ast.alias, str]]] = {}
    for alias in module.import_aliases:
        name = import_name(module, alias)
        found.setdefault(name.partition(".")[0], []).append((alias, name))
    return found


@linked_query()
def references(module: Module, library: str) -> list[Reference]:
    """In the order of the source. Import statements are not included."""
    found = _spelled(module, library)
    if found or module.nodes(ast.ClassDef):
        found += _inherited_constructors(module, library)
    return sorted([*found, *_by_string(module, library)], key=lambda item: start_of(item.node))


def imports_behind(module: Module, reference: Reference) -> list[ast.alias]:
    """The imports of this file that bind the root of a reference."""
    root = reference.root
    while isinstance(root, ast.Attribute):
        root = root.value
    sources = reaching(module, root.id, root) if isinstance(root, ast.Name) else []
    return [source for source in sources if isinstance(source, ast.alias)]


def alias_targets(module: Module, node: ast.AST) -> list[ast.expr]:
    """The variables and `self.` attributes that an expression is assigned to."""
    while isinstance(parent := module.parents[node], ast.IfExp) and node is not parent.test:
        node = parent
    if type(parent) is ast.Call or type(parent) is ast.keyword:
        return []
    return [
        target
        for target in assignment_targets(module, node)
        if isinstance(target, ast.Name)
        or (isinstance(target, ast.Attribute) and self_class(module, target.value))
    ]


def _spelled(module: Module, library: str) -> list[Reference]:
    identifiers = set(_leading_to(module, library))
    found: list[Reference] = []
    roots: list[ast.Name | ast.Attribute] = []
    for name in identifiers:
        sources = binders(module, name)
        meaning = bound_origins(module, name, sources[0]) if len(sources) == 1 else ()
        if len(meaning) == 1 and isinstance(meaning[0], str) and scope_of(module, sources[0]) is module.tree:
            # Nearly always a name is bound once, by an import at the top.
            found += [_chain(module, root, meaning[0], ()) for root in module.names[name]]
        else:
            roots += module.names[name]
    members = _inherited_aliases(module, library)
    roots += [node for name in members for node in module.attributes[name] if self_class(module, node.value)]
    followed = 0
    while roots or followed < len(found):
        found += [
            item for root in roots if type(root.ctx) is ast.Load for item in _chains(module, root, library)
        ]
        values = [reference.node for reference in found[followed:] if reference.call is None]
        roots, followed = [], len(found)
        for target in (target for value in values for target in alias_targets(module, value)):
            if isinstance(target, ast.Name) and target.id not in identifiers:
                identifiers.add(target.id)
                roots += module.names[target.id]
            # A name in a class body is read as an attribute.
            member = target.id if isinstance(target, ast.Name) else getattr(target, "attr", "")
            if member not in members:
                members.add(member)
                roots += [
                    node for node in module.attributes.get(member, ()) if self_class(module, node.value)
                ]
    return found


def _leading_to(module: Module, library: str) -> Iterator[str]:
    """The imported names that the file uses and that may lead into the library."""
    project, used = module.project, module.names
    for alias in module.import_aliases:
        if alias.name == "*":
            names = project.stars.used(module, alias)
        elif (name := local_name(alias)) in used:
            names = [name]
        else:
            continue
        statement = module.parents[alias]
        if isinstance(statement, ast.ImportFrom):
            path, level, member = statement.module or "", statement.level, alias.name
        else:
            path, level, member = alias.name, 0, None
        if not level and within(path, library):
            yield from names
        elif (source := project.locate(module.path, path, level)) and not (
            member and project.outlines.makes_itself(source, member)
        ):
            for name in names:
                for origin in bound_origins(module, name, alias):
                    if isinstance(origin, Path) or (isinstance(origin, str) and within(origin, library)):
                        yield name


def _inherited_aliases(module: Module, library: str) -> set[str]:
    """Attributes such as `self.split = ops.split` that a base class in another file sets."""
    bases = {
        base.module
        for definition in module.nodes(ast.ClassDef)
        for base in lineage(module, definition)
        if isinstance(base, Place) and base.module is not module
    }
    return {
        name for base in bases for name in _aliased_attributes(base, library) if name in module.attributes
    }


@query
def _aliased_attributes(module: Module, library: str) -> set[str]:
    stores = (node for nodes in module.attributes.values() for node in nodes if type(node.ctx) is ast.Store)
    return {
        node.attr
        for node in stores
        if any(isinstance(o, str) and within(o, library) for o in bound_origins(module, node.attr, node))
    }


def _chains(module: Module, root: ast.expr, library: str) -> Iterator[Reference]:
    found = origins(module, root)
    while isinstance(found[0], Path) and isinstance(parent := module.parents[root], ast.Attribute):
        if len(found) == 1 and module.project.outlines.makes_itself(found[0], parent.attr):
            return
        root, found = parent, origins(module, parent)
    for prefix in found:
        if isinstance(prefix, str) and within(prefix, library):
            yield _chain(module, root, prefix, tuple(o for o in found if o != prefix and not is_none(o)))


def _chain(module: Module, root: ast.expr, prefix: str, alternatives: Origins) -> Reference:
    parents, node, name = module.parents, root, prefix
    while type(parent := parents[node]) is ast.Attribute and type(parent.ctx) is ast.Load:
        node, name = parent, f"{name}.{parent.attr}"
    if type(parent) is not ast.Call or parent.func is not node:
        return Reference(node, name, root, prefix, None, alternatives)
    if type(node) is ast.Attribute and node.attr == "__init__":
        return Reference(
            node.value, name.rpartition(".")[0], root, prefix, parent, alternatives, _INHERITED, 1
        )
    return Reference(node, name, root, prefix, parent, alternatives)


def _inherited_constructors(module: Module, library: str) -> Iterator[Reference]:
    """Calls of `super().__init__` that reach a library's class."""
    for node in module.attributes.get("__init__", ()):
        receiver, call = node.value, module.call_of(node)
        if not (call and isinstance(receiver, ast.Call) and getattr(receiver.func, "id", "") == "super"):
            continue
        definition = module.enclosing(node, ast.ClassDef)
        if definition is None or not isinstance(module.enclosing(node, FUNCTIONS), FUNCTIONS):
            continue
        if receiver.args and getattr(receiver.args[0], "id", "") != definition.name:
            continue
        base = inherited_constructor(lineage(module, definition)[1:])
        if base and within(base, library):
            yield Reference(node, base, node, base, call, indirect=_INHERITED)


def inherited_constructor(classes: Origins) -> str | None:
    """The library class whose `__init__` a lineage runs, unless a class of the project has its own."""
    for base in classes:
        if isinstance(base, str):
            if base != "builtins.object":
                return base
            continue
        is_class = isinstance(base, Place) and isinstance(base.node, ast.ClassDef)
        if not is_class or (isinstance(base, Place) and final_bindings(*base, "__init__")):
            return None
    return None


def _by_string(module: Module, library: str) -> Iterator[Reference]:
    """`getattr(ops, "name")` and `import_module("name")`."""
    callees: list[ast.expr] = [*module.attributes.get("import_module", ())]
    for word in ("getattr", "import_module", "__import__"):
        callees += module.names.get(word, ())
    for callee in callees:
        call = module.call_of(callee)
        last = call.args[-1] if call and call.args else None
        if call is None or not (isinstance(last, ast.Constant) and isinstance(last.value, str)):
            continue
        function = qualified(module, callee)
        if function == "builtins.getattr" and len(call.args) == 2:
            name = f"{qualified(module, call.args[0])}.{last.value}"
        elif function in ("importlib.import_module", "builtins.__import__") and len(call.args) == 1:
            name = last.value
        else:
            continue
        if within(name, library) and all(part.isidentifier() for part in name.split(".")):
            how = f"`{function.rpartition('.')[2]}` and a string"
            yield Reference(call, name, call, name, module.call_of(call), indirect=how)
