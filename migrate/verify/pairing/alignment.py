"""Pair the statements of a file with those of its older version, also where they were edited or moved."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import takewhile
from typing import TypeVar

from migrate.source.module import FUNCTIONS, Module
from migrate.verify.pairing.rebinding import rebound_names

Item = TypeVar("Item", bound=ast.AST)
Words = Counter[str]
_BODIES = ("body", "orelse", "finalbody")
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NO_PARTS = ("ctx", "op", "id", "attr", "kind", "type_comment")
_LEAST_SCORE = 0.3
# Two branches may differ in one word, so keeping its block, and its place there, counts for a statement.
_IN_PLACE = 0.1
# Each statement is compared with this many on either side, so a long file takes linear time.
_WINDOW = 60


def children(node: ast.AST) -> list[ast.AST]:
    """The parts of a node, without the statements in its blocks."""
    found = []
    for field in _part_fields(node._fields):
        value = getattr(node, field)
        if isinstance(value, ast.AST):
            found.append(value)
        elif type(value) is list and field not in _BODIES:
            found += [item for item in value if isinstance(item, ast.AST)]
    return found


@cache
def _part_fields(fields: tuple[str, ...]) -> list[str]:
    return [field for field in fields if field not in _NO_PARTS]


def parts(node: ast.AST) -> list[ast.AST]:
    found = [node]
    for item in found:
        found += children(item)
    return found


def word(node: ast.AST) -> str:
    """What a node says apart from its parts."""
    if type(node) is ast.Name:
        return node.id
    if isinstance(node, ast.Constant):
        return repr(node.value)
    for field in ("attr", "arg", "name"):
        if text := getattr(node, field, None):
            return str(text)
    return f"<{type(getattr(node, 'op', node)).__name__}{_arrangement(node) or ''}>"


def _arrangement(node: ast.AST) -> object:
    """What its parts do not show: the places that they stand in, and its own signs and names."""
    match node:
        case ast.Slice(lower, upper, step):
            return [item is None for item in (lower, upper, step)]
        case ast.Dict(keys):
            return [index for index, key in enumerate(keys) if key is None]
        case ast.Compare(ops=signs):
            return [type(sign).__name__ for sign in signs]
        case ast.arguments():
            counts = len(node.posonlyargs), len(node.args), len(node.defaults)
            return counts, [item is None for item in (node.vararg, node.kwarg, *node.kw_defaults)]
        case ast.Global(names) | ast.Nonlocal(names) | ast.MatchClass(kwd_attrs=names):
            return names
        case ast.FormattedValue(conversion=value) | ast.MatchSingleton(value):
            return repr(value)
    return None


def spelling(node: ast.AST) -> tuple[tuple[str, int], ...]:
    """Equal for nodes that read the same."""
    found, queue = [], [node]
    for item in queue:
        inner = children(item)
        found.append((word(item), len(inner)))
        queue += inner
    return tuple(found)


def words(node: ast.AST) -> Words:
    """Keywords are left out, since an upgrade renames them and a caller may or may not write them."""
    return Counter(word(item).lower() for item in parts(node) if not isinstance(item, ast.keyword))


def similarity(left: Words, right: Words) -> float:
    shared = (left & right).total()
    return shared / (left.total() + right.total() - shared) if shared else 0.0


def stores(statement: ast.AST) -> list[ast.expr]:
    """The variables and attributes that a statement sets."""
    found = (item for item in parts(statement) if isinstance(item, (ast.Name, ast.Attribute)))
    return [item for item in found if isinstance(item.ctx, ast.Store)]


def targets_of(statement: ast.stmt) -> list[ast.expr]:
    """What an assignment stores into, with a tuple or a list taken apart once."""
    wholes = statement.targets if isinstance(statement, ast.Assign) else []
    return [item for whole in wholes for item in getattr(whole, "elts", [whole])]


def blocks(holder: ast.AST) -> dict[object, list[ast.stmt]]:
    """The lists of statements right inside one, by their place in it."""
    clauses = [holder, *getattr(holder, "handlers", ()), *getattr(holder, "cases", ())]
    return {
        (index, field): getattr(clause, field, [])
        for index, clause in enumerate(clauses)
        for field in _BODIES
    }


def _places(holder: ast.AST) -> dict[ast.stmt, tuple[object, int]]:
    return {
        item: (place, index) for place, block in blocks(holder).items() for index, item in enumerate(block)
    }


def _scopes(module: Module) -> dict[tuple[str, ...], tuple[ast.AST, list[ast.stmt]]]:
    """The statements of the module, of each class and of each function, in order, under their dotted path."""
    found: dict[tuple[str, ...], tuple[ast.AST, list[ast.stmt]]] = {(): (module.tree, [])}
    pending: list[tuple[ast.AST, tuple[str, ...]]] = [(module.tree, ())]
    repeats: Counter[tuple[str, ...]] = Counter()
    while pending:
        node, path = pending.pop()
        if isinstance(node, ast.stmt):
            found[path][1].append(node)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            repeats[(*path, node.name)] += 1
            path = (*path, f"{node.name} {repeats[(*path, node.name)]}")
            found[path] = node, []
        if holds_statements(node):
            inner = [item for field in _BLOCKS for item in getattr(node, field, ())]
            pending += [(item, path) for item in reversed(inner)]
    return found


def holds_statements(node: ast.AST) -> bool:
    return hasattr(node, "body") or hasattr(node, "cases")


def _simple_text(module: Module, statement: ast.stmt) -> str:
    """Nothing for one that holds others."""
    return "" if holds_statements(statement) else module.source(statement)


def best_pairs(
    old: Sequence[Item], new: Sequence[Item], score: Callable[[Item, Item], float]
) -> Iterator[tuple[Item, Item]]:
    """The most alike first; among equals, in order."""
    scored = []
    for index, left in enumerate(old):
        middle = index * len(new) // len(old)
        for other in range(max(middle - _WINDOW, 0), min(middle + _WINDOW, len(new))):
            scored.append((-score(left, new[other]), index, other))
    taken: set[ast.AST] = set()
    for negated, index, other in sorted(scored):
        if -negated >= _LEAST_SCORE and taken.isdisjoint(pair := (old[index], new[other])):
            taken.update(pair)
            yield pair


class Alignment:
    def __init__(self, old: Module, new: Module) -> None:
        self.old, self.new = old, new
        self.partners: dict[ast.AST, ast.AST] = {old.tree: new.tree, new.tree: old.tree}
        """For statements, in both directions."""
        self.edited: set[ast.AST] = set()
        self.spelling = cache(spelling)
        self.words = cache(words)
        self.parts = cache(parts)
        self._places = cache(_places)
        self._targets = cache(lambda node: {ast.unparse(item) for item in stores(node)} - {"_"})
        self._align()

    @cached_property
    def rebound(self) -> set[ast.AST]:
        """The old names whose import or definition has changed, and what holds them in their statements."""
        found: set[ast.AST] = set()
        for name in rebound_names(self.old, self.new):
            around = takewhile(lambda node: not isinstance(node, ast.stmt), self.old.ancestors(name))
            found.update([name, self.old.statement(name)], around)
        return found

    def _align(self) -> None:
        old, new = _scopes(self.old), _scopes(self.new)
        bodies = dict([*old.values(), *new.values()])
        scopes = [(old[path][0], new[path][0]) for path in old if path in new]
        content = cache(lambda node: Counter(w for item in bodies[node] for w in self.words(item).elements()))
        renamed = [
            [scope for path, (scope, _) in one.items() if path not in other]
            for one, other in ((old, new), (new, old))
        ]
        scopes += best_pairs(
            renamed[0], renamed[1], lambda a, b: (type(a) is type(b)) * similarity(content(a), content(b))
        )
        for left, right in scopes:
            self.partners[left], self.partners[right] = right, left
        for left, right in scopes:
            if self.is_verbatim(left, right):
                for pair in zip(self._unpaired(bodies[left]), self._unpaired(bodies[right]), strict=True):
                    self._pair(*pair)
            else:
                self._align_block(bodies[left], bodies[right])
        # What is left may have moved to another function.
        statements = [[item for _, body in side.values() for item in body] for side in (old, new)]
        self._pair_alike(*statements)
        self.changed = [
            [item for item in side if item in self.edited] + self._unpaired(side) for side in statements
        ]
        """The old and the new statements that are edited or unpaired, but for imports and definitions."""

    def is_verbatim(self, old: ast.AST, new: ast.AST) -> bool:
        """Whether two statements, or the two files, have the same text. Decorators do not count."""
        if old is self.old.tree:
            return self.old.text == self.new.text
        return self.old.source(old) == self.new.source(new)

    def _align_block(self, old: list[ast.stmt], new: list[ast.stmt]) -> None:
        old, new = self._unpaired(old), self._unpaired(new)
        left, right = self._readings(old, new)
        if left == right:
            runs = [(0, 0, len(old))]
        else:
            runs = [*SequenceMatcher(None, left, right).get_matching_blocks()]
        for start, other, length in runs:
            for offset in range(length):
                self._pair(old[start + offset], new[other + offset])
        self._pair_alike(old, new)

    def _readings(self, old: list[ast.stmt], new: list[ast.stmt]) -> list[list[Hashable]]:
        """Most statements keep their text, which is far quicker to compare than their trees."""
        texts = {item: _simple_text(self.old, item) for item in old}
        texts |= {item: _simple_text(self.new, item) for item in new}
        kept = {texts[item] for item in old} & {texts[item] for item in new} - {""}
        return [
            [texts[item] if texts[item] in kept else self.spelling(item) for item in side]
            for side in (old, new)
        ]

    def _pair_alike(self, old: list[ast.stmt], new: list[ast.stmt]) -> None:
        same: dict[object, list[ast.stmt]] = defaultdict(list)
        for statement in reversed(self._unpaired(new)):
            same[self.spelling(statement)].append(statement)
        for statement in self._unpaired(old):
            if twins := same.get(self.spelling(statement)):
                self._pair(statement, twins.pop())
        for left, right in best_pairs(self._unpaired(old), self._unpaired(new), self._score):
            self._pair(left, right)
            self.edited.update((left, right))

    def _unpaired(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        skipped = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom)
        return [item for item in statements if item not in self.partners and not isinstance(item, skipped)]

    def _score(self, old: ast.stmt, new: ast.stmt) -> float:
        same_role = self._targets(old) & self._targets(new) or type(old) is type(new) is ast.Return
        score = similarity(self.words(old), self.words(new)) + (1.0 if same_role else 0.0)
        before, after = self.old.parents[old], self.new.parents[new]
        if self.partners.get(before) is not after:
            return score
        (block, index), (new_block, new_index) = self._places(before)[old], self._places(after)[new]
        return score * (1 + _IN_PLACE * (block == new_block) * (1 + (index == new_index)))

    def _pair(self, old: ast.AST, new: ast.AST) -> None:
        self.partners[old], self.partners[new] = new, old
