"""Which values a program changes after they are assigned, so that the trials must not take them as fixed."""

import ast

from migrate.semantics.branches import function_of
from migrate.semantics.model import Code
from migrate.semantics.names.origins import self_class
from migrate.semantics.names.scopes import reads
from migrate.source.module import Module
from migrate.source.query import linked_query, query
from migrate.verify.pairing.alignment import parts
from migrate.verify.pairing.programs import binders

_CHANGING_METHODS = ("append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear", "update")


@linked_query()
def is_settled(module: Module, node: ast.AST) -> bool:
    """Whether the assignments that reach a variable or a field show what it holds there."""
    # Nothing says which of two functions ran last.
    if len({function_of(*source) for source in binders(module, node)}) > 1:
        return False
    is_set_outside = isinstance(node, ast.Attribute) and Code(module).sets_attribute(node.attr)
    return not is_set_outside and not _is_changed_in_place(module, node)


@linked_query()
def may_differ_in_time(module: Module, node: ast.AST) -> bool:
    """Whether an expression may give another value in another statement, with the same assignments."""
    inner = parts(node)
    is_reset = any(isinstance(part, ast.Attribute) and _is_reset(module, part.attr) for part in inner)
    return is_reset or any(_is_changed_in_place(module, part) for part in inner)


def _is_changed_in_place(module: Module, node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return any(_is_variable_changed(module, node.id, source.node) for source in binders(module, node))
    return isinstance(node, ast.Attribute) and _is_attribute_changed(module, node.attr)


@query
def _is_variable_changed(module: Module, name: str, binder: ast.AST) -> bool:
    return any(_changes(module, use) for use in reads(module, name, binder))


@query
def _is_attribute_changed(module: Module, name: str) -> bool:
    return any(_changes(module, use) for use in module.attributes[name])


def _changes(module: Module, use: ast.AST) -> bool:
    """Whether an item of it is set, or it is changed as a list or a dict."""
    parent = module.parents[use]
    if isinstance(parent, ast.Subscript):
        return parent.value is use and not isinstance(parent.ctx, ast.Load)
    return isinstance(parent, ast.Attribute) and parent.attr in _CHANGING_METHODS


@query
def _is_reset(module: Module, attribute: str) -> bool:
    """Whether a file sets it, other than as a constructor sets up its own fields."""
    stores = (node for node in module.attributes[attribute] if isinstance(node.ctx, ast.Store))
    return not all(
        self_class(module, store.value) and getattr(function_of(module, store), "name", "") == "__init__"
        for store in stores
    )
