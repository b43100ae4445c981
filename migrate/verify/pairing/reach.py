"""Which calls of a file an edit may have given another meaning."""

import ast
from typing import NamedTuple

from migrate.semantics.model import Code
from migrate.semantics.names.references import Reference, references
from migrate.source.module import Module
from migrate.verify.callees import LIBRARY, is_operator
from migrate.verify.pairing.alignment import Alignment, parts

_STRATEGIES = ("shard", "add_prim_attr")


class Reach(NamedTuple):
    calls: set[ast.Call]
    """Those of the old statements that were edited, or that use a name whose import or definition was."""
    goes_further: bool
    """Such a statement makes or names something that may be called elsewhere."""


def reach_of(alignment: Alignment) -> Reach:
    old, new = alignment.old, alignment.new
    users = {node for node in alignment.rebound if isinstance(node, ast.stmt)}
    statements = {*alignment.changed[0], *users}, set(alignment.changed[1])
    calls = {part for statement in statements[0] for part in parts(statement) if isinstance(part, ast.Call)}
    before, after = map(_named_in, (old, new), statements)
    is_renamed = bool(users) or not _called(before) <= _called(after)
    return Reach(calls, is_renamed or any(map(_hands_on, (old, new), statements, (before, after))))


def _named_in(module: Module, statements: set[ast.stmt]) -> list[Reference]:
    named = references(module, LIBRARY) if statements else []
    return [item for item in named if module.statement(item.node) in statements]


def _called(named: list[Reference]) -> set[str]:
    return {item.name for item in named if item.call}


def _hands_on(module: Module, statements: set[ast.stmt], named: list[Reference]) -> bool:
    """Whether one of them makes an operator or shards one, or takes a class or a function as a value."""
    kind = Code(module).library.kind
    strategies = (node for word in _STRATEGIES for node in module.attributes.get(word, ()))
    return any(module.statement(node) in statements for node in strategies) or any(
        is_operator(item.name) if item.call else kind(item.name) != "constant" for item in named
    )
