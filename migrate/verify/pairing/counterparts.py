"""Find what an old expression became, inside the statement that its own became."""

import ast
from collections.abc import Collection

from migrate.source.module import Module
from migrate.verify.pairing.alignment import Alignment, best_pairs, children, parts, similarity, word

Pair = tuple[ast.expr, ast.expr]
_LEAST_SIMILARITY = 0.25


def extent(module: Module, node: ast.expr) -> ast.expr:
    """An expression with the indexing that picks from its result."""
    while isinstance(parent := module.parents[node], ast.Subscript) and parent.value is node:
        node = parent
    return node


def counterparts(alignment: Alignment, target: ast.expr, rearranged: Collection[ast.AST]) -> list[Pair]:
    """The expression with its counterpart, and then the pairs of expressions around them.

    Where the expression itself has none, the list starts further out. The arguments of the calls in
    `rearranged` may have changed places.
    """
    statement = alignment.old.statement(target)
    new = alignment.partners.get(statement)
    if new is None:
        return []
    path: list[ast.AST] = [target]
    while path[-1] is not statement:
        path.append(alignment.old.parents[path[-1]])
    pairs: list[Pair] = []
    old = path.pop()
    for child in reversed(path):
        if isinstance(child, ast.keyword):
            continue
        may_move = old in rearranged and alignment.spelling(old) != alignment.spelling(new)
        # The call that moved its arguments answers for their order.
        if may_move and (twin := _twin(alignment, old, new, target)):
            return [(target, twin), *pairs[::-1]]
        found = _among_parts(alignment, old, new, child, may_move)
        if found is None and isinstance(child, ast.Attribute) and alignment.old.call_of(child):
            # A method may have become a function, which takes the receiver as an argument.
            continue
        found = found or _most_alike(alignment, child, new)
        if found is None:
            break
        old, new = child, found
        if isinstance(old, ast.expr) and isinstance(new, ast.expr):
            pairs.append((old, new))
    return pairs[::-1]


def _twin(alignment: Alignment, old: ast.AST, new: ast.AST, target: ast.expr) -> ast.expr | None:
    """The one part of `new` that reads like `target`, if that is the only such part of `old`."""
    wanted = alignment.spelling(target)
    before, after = (
        [part for part in parts(side) if alignment.spelling(part) == wanted] for side in (old, new)
    )
    return after[0] if len(before) == len(after) == 1 and isinstance(after[0], ast.expr) else None


def _slots(node: ast.AST) -> dict[object, ast.AST]:
    if isinstance(node, ast.Call):
        named = [(keyword.arg or -index, keyword.value) for index, keyword in enumerate(node.keywords, 1)]
        return dict([*enumerate((node.func, *node.args)), *named])
    return dict(enumerate(children(node)))


def _among_parts(
    alignment: Alignment, old: ast.AST, new: ast.AST, child: ast.AST, may_move: bool
) -> ast.AST | None:
    if isinstance(old, ast.stmt) and child is getattr(old, "value", None):
        is_expanded = isinstance(old, ast.AugAssign) and not isinstance(new, ast.AugAssign)
        return None if is_expanded else getattr(new, "value", None)
    if type(old) is not type(new) or word(old) != word(new):
        return None
    if isinstance(old, ast.Call) and isinstance(new, ast.Call) and word(old.func) != word(new.func):
        return None
    left, right = _slots(old), _slots(new)
    if left.keys() == right.keys() and not may_move:
        return next((right[slot] for slot, item in left.items() if item is child), None)
    pairs = best_pairs([*left.values()], [*right.values()], lambda a, b: _likeness(alignment, a, b))
    return dict(pairs).get(child)


def _likeness(alignment: Alignment, old: ast.AST, new: ast.AST) -> float:
    return similarity(alignment.words(old), alignment.words(new))


def _most_alike(alignment: Alignment, old: ast.AST, new: ast.AST) -> ast.AST | None:
    kinds = (ast.Call, ast.Subscript) if isinstance(old, (ast.Call, ast.Subscript)) else type(old)
    scores = {
        item: _likeness(alignment, old, item)
        for item in parts(new)
        if isinstance(item, kinds) and not isinstance(getattr(item, "ctx", None), ast.Store)
    }
    best = max(scores.values(), default=0)
    if best < _LEAST_SIMILARITY:
        return None
    found = next(item for item, score in scores.items() if score == best)
    is_whole = isinstance(old, ast.expr) and extent(alignment.old, old) is old
    return extent(alignment.new, found) if is_whole and isinstance(found, ast.expr) else found
