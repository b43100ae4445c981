"""Which names `from x import *` binds."""

import ast
from collections.abc import Callable, Collection
from pathlib import Path

from migrate.semantics.names.scopes import binds_global
from migrate.source.module import Module
from migrate.source.query import query


class Stars:
    def __init__(self, load: Callable[[Path], Module | None]) -> None:
        self._load = load
        self._exported: dict[tuple[Path, str], bool] = {}

    def candidates(self, module: Module, star: ast.alias) -> Collection[str]:
        """The names that it may bind: exactly those, if it imports from a library."""
        return _offers(module)[star][1]

    def binding(self, module: Module, name: str) -> list[ast.alias]:
        """Those of a file that bind a name."""
        return [
            star
            for star, (source, words) in _offers(module).items()
            if name in words and self._provides(source, name)
        ]

    def used(self, module: Module, star: ast.alias) -> list[str]:
        """The names of a file that one of them binds."""
        source, words = _offers(module)[star]
        return [name for name in module.names if name in words and self._provides(source, name)]

    def _provides(self, source: Path | str, name: str) -> bool:
        if isinstance(source, str):
            return True
        if (source, name) not in self._exported:
            # Two files may import all of each other.
            self._exported[source, name] = False
            if module := self._load(source):
                listed = listed_names(module)
                is_public = not name.startswith("_") if listed is None else name in listed
                self._exported[source, name] = is_public and binds_global(module, name)
        return self._exported[source, name]


@query
def _offers(module: Module) -> dict[ast.alias, tuple[Path | str, frozenset[str]]]:
    """For each star, the project's module or the library's from which it imports, and what that may hold."""
    found, project = {}, module.project
    for star in (alias for alias in module.import_aliases if alias.name == "*"):
        statement = module.parents[star]
        assert isinstance(statement, ast.ImportFrom)
        name = statement.module or ""
        source = project.locate(module.path, name, statement.level) or "." * statement.level + name
        found[star] = source, project.outlines.star_words(source)
    return found


@query
def listed_names(module: Module) -> set[str] | None:
    """The strings that a module puts in `__all__`; None when it has none, or takes names from elsewhere."""
    statements = {module.statement(node) for node in module.names.get("__all__", ())}
    nodes = [node for statement in statements for node in ast.walk(statement)]
    if not statements or any(isinstance(node, ast.Attribute) and node.attr == "__all__" for node in nodes):
        return None
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
