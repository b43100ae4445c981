"""Find the statements that both versions have, but that no longer run at the same point."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher

from migrate.semantics.effects import has_effects
from migrate.source.module import FUNCTIONS, Module
from migrate.verify.pairing.alignment import Alignment, blocks, stores, word
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES

_SIMPLE = (ast.Assign, ast.AnnAssign, ast.Expr)
_ACTIVE = ("ops.dropout", "ops.rand", "ops.send", "ops.receive", "ops.custom")


def moved_statements(alignment: Alignment, accounted: set[ast.AST]) -> Iterator[ast.stmt]:
    """Those of the old file. A definition may stand anywhere in its block."""
    partners, pending = alignment.partners, list[ast.AST]([alignment.old.tree])
    for holder in pending:
        other = partners[holder]
        if isinstance(holder, FUNCTIONS) and alignment.is_verbatim(holder, other):
            continue
        new_blocks = blocks(other)
        for place, block in blocks(holder).items():
            paired = [item for item in block if item in partners]
            pending += paired
            running = [item for item in paired if not isinstance(item, (*FUNCTIONS, ast.ClassDef))]
            positions: dict[ast.AST, int] = {
                item: index for index, item in enumerate(new_blocks.get(place, ()))
            }
            staying = [item for item in running if partners[item] in positions]
            left = (item for item in paired if partners[item] not in positions)
            yield from (item for item in left if not _is_extracted(alignment, item, accounted))
            order = sorted(staying, key=lambda item: positions[partners[item]])
            yield from _reordered(alignment.old, staying, order) if order != staying else ()


def _is_extracted(alignment: Alignment, statement: ast.stmt, accounted: set[ast.AST]) -> bool:
    """Whether it went into new code, which a site has been checked through."""
    new = alignment.partners[statement]
    return alignment.new.parents[new] not in alignment.partners and getattr(new, "value", None) in accounted


def _reordered(module: Module, old: list[ast.stmt], new: list[ast.stmt]) -> Iterator[ast.stmt]:
    runs = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    kept = {item for start, _, length in runs for item in old[start : start + length]}
    for index, statement in enumerate(old):
        crossed = () if statement in kept else {*old[:index]} ^ {*new[: new.index(statement)]}
        if not all(_commute(module, statement, other) for other in crossed):
            yield statement


def _commute(module: Module, first: ast.stmt, second: ast.stmt) -> bool:
    """Whether each only computes, and neither sets what the other mentions."""
    for one, other in ((first, second), (second, first)):
        targets = getattr(one, "targets", [getattr(one, "target", None)])
        if not isinstance(one, _SIMPLE) or any(isinstance(target, ast.Subscript) for target in targets):
            return False
        is_shared = not {*map(word, stores(one))}.isdisjoint(map(word, ast.walk(other)))
        if is_shared or has_effects(module, one, _is_pure):
            return False
    return True


def _is_pure(name: str) -> bool:
    """An operator whose reference only computes. A layer draws its first weights."""
    short = short_name(name)
    return short.startswith("ops.") and short in REFERENCES and not short.lower().startswith(_ACTIVE)
