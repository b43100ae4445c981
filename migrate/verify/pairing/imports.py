"""Find the changes of a file's imports that its own code does not show."""

import ast
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from migrate.semantics.names.exports import reads_elsewhere, users
from migrate.semantics.names.origins import import_name
from migrate.semantics.names.scopes import binders, local_name, scope_of
from migrate.semantics.programs import acts_on_import
from migrate.source.module import Module
from migrate.verify.reference.names import short_name


class Change(Enum):
    MISSING = "the file that it imports is gone"
    DROPPED = "the file that it imported runs code as it is imported"
    ADDED = "the file that it imports runs code as it is imported"
    REBOUND = "other files take a name from here that now means something else"


class ChangedImport(NamedTuple):
    old: ast.AST | None
    new: ast.AST | None
    change: Change


def changed_imports(old: Module, new: Module) -> Iterator[ChangedImport]:
    before, after = _imported_files(old), _imported_files(new)
    kept = {import_name(new, alias): alias for alias in new.import_aliases}
    found = set(after.values())
    for path, alias in before.items():
        if path in after:
            continue
        if (same := kept.get(import_name(old, alias))) and same not in found:
            yield ChangedImport(old.parents[alias], new.parents[same], Change.MISSING)
        elif acts_on_import(old.project, old.project.root / path):
            yield ChangedImport(old.parents[alias], None, Change.DROPPED)
    for path, alias in after.items():
        if path not in before and acts_on_import(new.project, new.project.root / path):
            yield ChangedImport(None, new.parents[alias], Change.ADDED)
    for alias in old.import_aliases if old.text != new.text else ():
        if _is_rebound_for_others(old, new, alias):
            yield ChangedImport(old.parents[alias], None, Change.REBOUND)


def _imported_files(module: Module) -> dict[Path, ast.alias]:
    """The project's modules, from its root, each with an import that runs it."""
    project, found = module.project, {}
    for alias in module.import_aliases:
        match module.parents[alias]:
            case ast.ImportFrom(module=name, level=level):
                source = project.locate(module.path, name or "", level)
                path = source and (project.submodule(source, alias.name) or source)
            case _:
                path = project.locate(module.path, alias.name)
        if path and path.is_relative_to(project.root):
            found[path.relative_to(project.root)] = alias
    return found


def _is_rebound_for_others(old: Module, new: Module, alias: ast.alias) -> bool:
    name = local_name(alias)
    if name == "*" or scope_of(old, alias) is not old.tree or _meanings(old, name) == _meanings(new, name):
        return False
    return any(reads_elsewhere(old, name, users(old, name)))


def _meanings(module: Module, name: str) -> set[str]:
    aliases = (node for node in binders(module, name) if isinstance(node, ast.alias))
    return {short_name(import_name(module, alias)) for alias in aliases}
