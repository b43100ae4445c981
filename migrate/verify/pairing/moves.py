"""Find the statements that both versions have, but that no longer run at the same point."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, islice

from migrate.semantics.effects import has_effects
from migrate.semantics.names.scopes import binders, local_name
from migrate.source.module import FUNCTIONS, Module
from migrate.verify.pairing.alignment import Alignment, blocks, holds_statements, parts, stores, word
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES

_SIMPLE = (ast.Assign, ast.AnnAssign, ast.Expr)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_ACTIVE = ("ops.dropout", "ops.rand", "ops.send", "ops.receive", "ops.custom")


def moved_statements(alignment: Alignment, accounted: set[ast.AST]) -> Iterator[ast.stmt]:
    """Those of the old file."""
    partners, pending = alignment.partners, list[ast.AST]([alignment.old.tree])
    for holder in pending:
        other = partners[holder]
        if isinstance(holder, _DEFINITIONS) and alignment.is_verbatim(holder, other):
            continue
        new_blocks = blocks(other)
        for place, block in blocks(holder).items():
            paired = [item for item in block if item in partners]
            pending += filter(holds_statements, paired)
            running = [item for item in paired if not isinstance(item, _DEFINITIONS)]
            positions: dict[ast.AST, int] = {
                item: index for index, item in enumerate(new_blocks.get(place, ()))
            }
            staying = [item for item in running if partners[item] in positions]
            left = (item for item in paired if partners[item] not in positions)
            yield from (item for item in left if not _is_extracted(alignment, item, accounted))
            order = sorted(staying, key=lambda item: positions[partners[item]])
            yield from _reordered(alignment.old, staying, order) if order != staying else ()
            yield from _run_too_early(alignment, block, new_blocks.get(place, []))


def _run_too_early(alignment: Alignment, old: list[ast.stmt], new: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that may need an import or a definition which now comes after them."""
    positions: dict[ast.AST | None, int] = {item: index for index, item in enumerate(old)}
    were_at = [positions.get(alignment.partners.get(item), -1) for item in new]
    furthest = [*accumulate(were_at, max, initial=-1)]
    before, after = _first_bindings(old), _first_bindings(new)
    for name, index in after.items():
        if name in before and furthest[index] > before[name]:
            crossed = (old[position] for position in were_at[:index] if position > before[name])
            yield from islice((item for item in crossed if _may_read(alignment.old, item, name)), 1)


def _first_bindings(block: list[ast.stmt]) -> dict[str, int]:
    """Where in a block each name is first imported or defined."""
    found: dict[str, int] = {}
    for index, statement in enumerate(block):
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            for alias in statement.names:
                found.setdefault(local_name(alias), index)
        elif isinstance(statement, _DEFINITIONS):
            found.setdefault(statement.name, index)
    return found


def _may_read(module: Module, statement: ast.stmt, name: str) -> bool:
    """As it runs, by itself or through the file's functions. A method's body runs later."""
    if isinstance(statement, _DEFINITIONS):
        members = statement.body if isinstance(statement, ast.ClassDef) else ()
        is_named = any(isinstance(part, ast.Name) and part.id == name for part in parts(statement))
        return is_named or any(_may_read(module, member, name) for member in members)
    words = {part.id for part in ast.walk(statement) if isinstance(part, ast.Name)}
    sources = (node for used in words for node in binders(module, used))
    return name in words or any(isinstance(node, _DEFINITIONS) for node in sources)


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
