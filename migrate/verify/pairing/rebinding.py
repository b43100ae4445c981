"""The names whose import or definition differs between two versions of a file."""

import ast

from migrate.semantics.names.origins import import_name
from migrate.semantics.names.scopes import binders
from migrate.source.module import FUNCTIONS, Module


def rebound_names(old: Module, new: Module) -> set[ast.Name]:
    """Their uses in the old file."""
    if old.text == new.text:
        return set()
    rebound = (name for name in old.names if _declarations(old, name) != _declarations(new, name))
    return {node for name in rebound for node in old.names[name] if isinstance(node.ctx, ast.Load)}


def _declarations(module: Module, name: str) -> list[str]:
    return [
        import_name(module, node) if isinstance(node, ast.alias) else ""
        for node in binders(module, name)
        if isinstance(node, (ast.alias, ast.ClassDef, *FUNCTIONS))
    ]
