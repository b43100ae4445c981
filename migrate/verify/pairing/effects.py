"""Whether an edit repeats or reorders calls, which the trials take to give one value each."""

import ast
from itertools import zip_longest

from migrate.semantics.effects import has_effects
from migrate.source.module import Module, end_of
from migrate.verify.pairing.alignment import Alignment

_COMPUTING = ("mindspore.", "numpy.", "math.", "builtins.tuple", "builtins.list", "builtins.isinstance")
_DRAWING = ("rand", "normal", "uniform", "dropout")


def disturbed_call(alignment: Alignment, old: ast.AST, new: ast.AST) -> ast.Call | None:
    """A call that may have side effects, and that both forms make, but not as often or not in one order."""
    before, after = _active_calls(alignment, alignment.old, old), _active_calls(alignment, alignment.new, new)
    calls = {alignment.spelling(call): call for call in before}
    shared = calls.keys() & map(alignment.spelling, after)
    orders = ([text for text in map(alignment.spelling, side) if text in shared] for side in (before, after))
    return next((calls[one or other] for one, other in zip_longest(*orders) if one != other), None)


def _active_calls(alignment: Alignment, module: Module, node: ast.AST) -> list[ast.Call]:
    """In the order in which they run."""
    calls = (part for part in alignment.parts(node) if isinstance(part, ast.Call))
    return sorted((call for call in calls if has_effects(module, call, _only_computes)), key=end_of)


def _only_computes(name: str) -> bool:
    return name.startswith(_COMPUTING) and not any(word in name.lower() for word in _DRAWING)
