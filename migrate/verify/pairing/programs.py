"""The old and the new version of a project, and which variable of the one is which of the other."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Mapping
from pathlib import Path

from migrate.semantics.names.origins import assigned_value, import_name, member_bindings, origins, self_class
from migrate.semantics.names.project import Project
from migrate.semantics.names.scopes import reaching, scope_of
from migrate.source.module import FUNCTIONS, Module, Place, start_of
from migrate.source.query import linked_query
from migrate.verify.callees import own_definition
from migrate.verify.pairing.alignment import Alignment, children, stores, word
from migrate.verify.pairing.routes import transform_name
from migrate.verify.reference.names import short_name

_NUMPY_ALIASES = {f"numpy.{name}": f"builtins.{name}" for name in ("bool", "float", "int", "object", "str")}


class Programs:
    def __init__(self, old: Project, new: Project, moved: Mapping[Path, Path] | None = None) -> None:
        """`moved` gives the old file for each new one that is not at the same place below the root."""
        self.old, self.new = old, new
        new.texts.copies = old.texts.copies
        self._old_paths = dict(moved or {})
        self._new_paths = {old_path: new_path for new_path, old_path in self._old_paths.items()}
        self._alignments: dict[Module, Alignment | None] = {}
        self._partners: dict[ast.AST, ast.AST | None] = {}
        self._keys: dict[ast.AST, Hashable] = {}
        self._numbers: dict[Hashable, int] = {}
        self.rewritten: dict[ast.AST, Place] = {}
        """The old expression for each new one that is checked as a site of its own."""
        self.accounted: set[ast.AST] = set()
        """The expressions, of either version, that have gone into some verdict."""
        self.followed: set[ast.AST] = set()
        """The old calls whose results were followed into their variables."""
        self.sides: dict[Place, set[bool]] = defaultdict(set)
        """How each test in a new definition has come out in the trials."""

    def align(self, old: Module, new: Module) -> Alignment:
        known = self._alignments.get(old)
        if known is None or known.new is not new:
            known = self._alignments[old] = self._alignments[new] = Alignment(old, new)
        return known

    def alignment(self, module: Module) -> Alignment | None:
        if module not in self._alignments:
            self._alignments[module] = None
            is_old = module.project is self.old
            there, paths = (self.new, self._new_paths) if is_old else (self.old, self._old_paths)
            path = paths.get(module.path)
            if path is None and module.path.is_relative_to(module.project.root):
                path = there.root / module.path.relative_to(module.project.root)
            if other := path and there.load(path):
                self.align(*((module, other) if is_old else (other, module)))
        return self._alignments[module]

    def tidy(self) -> None:
        """Call this between files. It keeps the memory from growing with the project."""
        self._partners.clear()
        self._keys.clear()
        self._numbers.clear()
        self.rewritten.clear()
        self.accounted.clear()
        self.followed.clear()
        self.sides.clear()
        self._alignments.clear()
        self.old.restore()
        self.new.restore()

    def close(self) -> None:
        self.old.close()
        self.new.close()

    def partner(self, binder: Place) -> ast.AST | None:
        """The node that binds the same variable in the other version."""
        if binder.node not in self._partners:
            self._partners[binder.node] = self._partner(binder)
        return self._partners[binder.node]

    def _partner(self, binder: Place) -> ast.AST | None:
        module, node = binder
        alignment = self.alignment(module)
        if alignment is None:
            return None
        if isinstance(node, ast.arg) and isinstance(function := scope_of(module, node), FUNCTIONS):
            other = alignment.partners.get(function)
            return _same_parameter(node, function, other) if isinstance(other, FUNCTIONS) else None
        statement = alignment.partners.get(module.statement(node))
        if statement is None or isinstance(node, ast.stmt):
            return statement
        rivals = [item for item in stores(module.statement(node)) if word(item) == word(node)]
        found = [item for item in stores(statement) if word(item) == word(node)]
        return dict(zip(rivals, found, strict=False)).get(node)  # type: ignore[call-overload,no-any-return]

    def old_line(self, place: Place) -> int:
        """Where a node's statement is in the old file; 0 for one that only one version has."""
        alignment, statement = self.alignment(place.module), place.module.statement(place.node)
        if alignment is None or (other := alignment.partners.get(statement)) is None:
            return 0
        return start_of(statement if place.module is alignment.old else other)[0]

    def binder_key(self, binder: Place) -> Hashable:
        module, node = binder
        partner, alignment = self.partner(binder), self.alignment(module)
        if partner is not None and alignment is not None:
            return "variable", start_of(node if module is alignment.old else partner), alignment.old.path
        if isinstance(node, (ast.Name, ast.Attribute)):
            if (value := assigned_value(module, node)) is not None:
                return self.key(module, value)
            holder = module.parents[node]
            if isinstance(holder, ast.Tuple) and (value := assigned_value(module, holder)) is not None:
                return "item", self.key(module, value), holder.elts.index(node)
        if isinstance(node, ast.arg) and isinstance(scope_of(module, node), FUNCTIONS):
            return "unpaired parameter", node
        if isinstance(node, ast.alias):
            # The package may be spelled as an absolute or a relative one.
            return "import", *import_name(module, node).split(".")[-2:]
        return "unpaired", word(node)

    def key(self, module: Module, node: ast.AST) -> Hashable:
        """Equal for two expressions, of either version, that are taken to have the same value."""
        if node not in self._keys:
            # A variable that depends on itself ends here.
            self._keys[node] = word(node)
            self._keys[node] = self._key(module, node)
        return self._keys[node]

    def _hands_on(self, module: Module, call: ast.Call) -> bool:
        """A copy does, and so does an adapter of a transform, which is checked at that transform's site."""
        if library_name(module, call.func) == "copy.deepcopy":
            return True
        if (
            len(call.args) != 1
            or module.project is self.old
            or not transform_name(Place(module, call.args[0]))
        ):
            return False
        definition = own_definition(module, call.func)
        return definition is not None and self.partner(definition) is None

    def _key(self, module: Module, node: ast.AST) -> Hashable:
        if old := self.rewritten.get(node):
            return self.key(*old)
        found: Hashable
        if name := library_name(module, node):
            found = _NUMPY_ALIASES.get(name) or short_name(name)
        elif isinstance(node, ast.Call) and node.args and self._hands_on(module, node):
            return self.key(module, node.args[0])
        elif sources := binders(module, node):
            keys = frozenset(map(self.binder_key, sources))
            if len(keys) == 1:
                return next(iter(keys))
            found = keys
        else:
            found = word(node), *(self.key(module, child) for child in children(node))
        # A number stands for the nested tuples, whose hashing would take exponential time.
        return self._numbers.setdefault(found, len(self._numbers))


def _same_parameter(
    parameter: ast.arg,
    function: ast.FunctionDef | ast.AsyncFunctionDef,
    other: ast.FunctionDef | ast.AsyncFunctionDef,
) -> ast.arg | None:
    """The one of the same name, or else the renamed one in the same position."""
    own, others = (
        [item for item in children(f.args) if isinstance(item, ast.arg)] for f in (function, other)
    )
    named = next((item for item in others if item.arg == parameter.arg), None)
    placed = dict(zip(own, others, strict=False)).get(parameter)
    return named or (placed if placed and all(placed.arg != item.arg for item in own) else None)


@linked_query()
def library_name(module: Module, node: ast.AST) -> str | None:
    """The dotted name of a library's object, if the expression can be nothing else."""
    found = origins(module, node) if isinstance(node, (ast.Name, ast.Attribute)) else ()
    return found[0] if len(found) == 1 and isinstance(found[0], str) else None


@linked_query()
def binders(module: Module, node: ast.AST) -> list[Place]:
    """Where a variable or a `self.` attribute may have got its value, in the order of the source."""
    found: list[Place] = []
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        found = [Place(module, binder) for binder in reaching(module, node.id, node)]
    elif isinstance(node, ast.Attribute) and (definition := self_class(module, node.value)):
        found = member_bindings(module, definition, node.attr)
    return sorted(found, key=lambda place: (place.module is module, start_of(place.node)))
