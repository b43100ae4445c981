"""Break the lines that an edit has made too long.

Only line breaks inside brackets are added, a trailing comma, or brackets round a whole value.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from migrate.editing.brackets import Fragment, Word, fragment_of, realigned
from migrate.editing.edits import Replacement, splice
from migrate.editing.style import Style
from migrate.source.text import LINE_END, Span

_Change = list[Replacement]
_MAX_BREAKS = 6
_DEEPEST = 20
_MAX_TRIES = 200
_OPERATORS = (
    ("for",),
    ("if", "else"),
    ("or", "and"),
    ("==", "!=", "<", ">", "<=", ">="),
    ("|", "^", "&"),
    ("+", "-"),
    ("*", "/", "//", "%", "@"),
)
"""The loosest first."""
_ASSIGNS = re.compile(r"(?:[-+*/%@&|^]|//|\*\*|<<|>>)?=")
_PRAGMA = re.compile(r"#\s*(?:noqa|nosec|(?:type|pylint|pyright|ty|pragma|fmt|isort)\s*:)|coding[:=]", re.I)


class Layout(NamedTuple):
    """How one file breaks its lines."""

    style: Style
    newline: str
    indent: str
    hangs: bool
    """Arguments go below their bracket, as black puts them, and not under the first of them."""


def wrapped(text: str, layout: Layout, *, exempt: Collection[str] = (), realigns: bool = False) -> str:
    """Whole lines of code, none too long; or as they are, if that cannot be done.

    The lines in `exempt`, without their indentation, may stay long.
    """
    tries = iter(range(_MAX_TRIES))

    def fitted(text: str, breaks: int) -> str | None:
        rows = enumerate(LINE_END.split(text), start=1)
        long = (number for number, row in rows if layout.style.is_long(row) and row.strip() not in exempt)
        if (number := next(long, None)) is None:
            return text
        options = _LongLine(fragment_of(text), number, layout).options() if breaks else ()
        for change, _ in zip(options, tries, strict=False):
            option = splice(text, sorted(change))
            if done := fitted(realigned(option) if realigns else option, breaks - 1):
                return done
        return None

    # Black's choice of bracket does not depend on how many lines it leads to. A person's does.
    allowances = [_MAX_BREAKS] if layout.hangs else range(1, _MAX_BREAKS + 1)
    return next(filter(None, (fitted(text, breaks) for breaks in allowances)), text)


class _LongLine:
    def __init__(self, fragment: Fragment, number: int, layout: Layout) -> None:
        self.fragment, self.layout = fragment, layout
        self.span = start, end = fragment.lines.around(fragment.lines.starts[number - 1])
        self.indent = fragment.lines.indent(start)
        self.words = [word for word in fragment.words if start <= word.start < end]
        self.comment = Span(self.words[-1].end if self.words else start, end)

    def options(self) -> Iterator[_Change]:
        """The ways of breaking it once, the best first."""
        comment = self.fragment.text[self.comment.start : self.comment.end]
        # An ignore comment speaks of whichever sites share its line.
        if "msmigrate" in comment:
            return
        is_pragma = _PRAGMA.search(comment) is not None
        if not self.words:
            yield from [] if is_pragma else [[(*self.span, self._filled(comment))]]
            return
        if comment.strip() and not is_pragma and self._fits(self.comment.start) and self._may_have_comment:
            start = self.span.start
            yield [(start, start, self.indent + comment.strip() + self.layout.newline), (*self.comment, "")]
        for change in filter(None, self._hanging() if self.layout.hangs else self._aligned()):
            if is_pragma:  # Linters look for it where the statement starts.
                (start, end, text), *rest = sorted(change)
                text = text.replace(self.layout.newline, comment + self.layout.newline, 1)
                change = [(start, end, text), *rest, (*self.comment, "")]
            yield change

    @property
    def _may_have_comment(self) -> bool:
        """Above it, which a line after a backslash may not."""
        return not self.fragment.text[: self.span.start].rstrip("\r\n").endswith("\\")

    def _filled(self, comment: str) -> str:
        margin = f"{self.indent}# "
        width = max(self.layout.style.line_limit - len(margin), 1)
        rows = textwrap.wrap(comment.strip().removeprefix("#").strip(), width, break_long_words=False)
        return self.layout.newline.join(margin + row for row in rows)

    def _fits(self, end: int) -> bool:
        return not self.layout.style.is_long(self.fragment.text[self.span.start : end])

    def _break(self, word: Word, margin: str, lead: str = "") -> Replacement:
        """Start a line with a word."""
        assert word.before is not None
        return word.before.end, word.start, lead + self.layout.newline + margin

    def _aligned(self) -> Iterator[_Change]:
        depth = self.words[0].depth
        yield from self._after_commas(range(depth + 2))
        for bracket in self._brackets():
            assert bracket.after is not None
            yield [self._break(bracket.after, self.indent + self.layout.indent * (1 + self._is_header))]
        yield from self._after_commas(range(depth + 2, _DEEPEST))
        yield self._at_operators(self.words[0].inside)
        yield self._in_new_brackets()

    def _hanging(self) -> Iterator[_Change]:
        outer = self.words[0].inside
        yield self._one_per_line(outer) or self._at_operators(outer)
        value = self._value()
        operators = _loosest([word for word in value if word.inside is None])
        if operators[1:] or (operators and not value[-1].closes):
            yield self._in_new_brackets()
        yield from map(self._opened, self._brackets())
        yield self._in_new_brackets()
        yield from self._after_commas(range(_DEEPEST))

    def _after_commas(self, depths: range) -> Iterator[_Change]:
        """In each bracket, the outermost first, after the last comma that fits."""
        last: dict[Word, Word] = {}
        in_lambda: set[Word | None] = set()
        for word in self.words[:-1]:
            bracket, following = word.inside, word.after
            if word.text == "lambda" or bracket in in_lambda:
                (in_lambda.discard if word.text == ":" else in_lambda.add)(bracket)
                continue
            if word.text == "," and bracket and following and not following.closes and self._fits(word.end):
                last[bracket] = following
        for bracket in sorted(last, key=lambda bracket: (bracket.depth, -bracket.start)):
            if bracket.depth in depths and not (bracket.text == "[" and bracket.follows_value):
                yield [self._break(last[bracket], self.fragment.margin(bracket))]

    def _brackets(self) -> list[Word]:
        """The pairs that lie wholly in this line and hold something, the outermost and last first."""
        found = [
            word
            for word in self.words
            if word.opens and word.partner in self.words and word.after is not word.partner
        ]
        outermost = [word for word in found if word.inside not in found and self._fits(word.end)]
        return outermost[::-1]

    def _opened(self, bracket: Word) -> _Change:
        assert bracket.after is not None and bracket.partner is not None
        margin = self.indent + self.layout.indent
        # Black gives each item of a list, a tuple or a dict its own line.
        items = [] if bracket.follows_value else self._items(bracket)
        lead = "," if items and bracket.partner.before and bracket.partner.before.text != "," else ""
        breaks = [self._break(word, margin) for word in (bracket.after, *items)]
        return [*breaks, self._break(bracket.partner, self.indent, lead)]

    def _items(self, bracket: Word | None) -> list[Word]:
        """The words of this line that start a further item of a bracket."""
        level = [word for word in self.fragment.words if bracket and word.inside is bracket]
        # These two have commas of their own.
        if any(word.text in ("for", "lambda") for word in level):
            return []
        return [
            w for w in self.words[1:] if w.inside is bracket and level and w.before and w.before.text == ","
        ]

    def _one_per_line(self, bracket: Word | None) -> _Change:
        items, last = self._items(bracket), self.words[-1]
        if not (items and bracket and self.fragment.hangs(bracket)):
            return []
        needs_comma = last.after is bracket.partner and last.text != ","
        return [
            *(self._break(word, self.indent) for word in items),
            *[(last.end, last.end, ",")] * needs_comma,
        ]

    def _at_operators(self, bracket: Word | None) -> _Change:
        if bracket is None:
            return []
        operators = _loosest([word for word in self.words[1:] if word.inside is bracket])
        return [self._break(word, self.indent) for word in operators]

    @property
    def _is_header(self) -> bool:
        last = self.words[-1]
        while last.after:
            last = last.after
        return last.text == ":"

    def _value(self) -> list[Word]:
        """What a statement of one line assigns, returns or tests."""
        words = self.words[: len(self.words) - self._is_header]
        level = [word for word in words if word.inside is None]
        if self.words[0].before or self.words[-1].after or any(word.text in (";", ":") for word in level):
            return []
        if words[0].text in ("return", "if", "elif", "while"):
            return words[1:]
        signs = [word for word in level if _ASSIGNS.fullmatch(word.text)]
        return words[words.index(signs[-1]) + 1 :] if signs else []

    def _in_new_brackets(self) -> _Change:
        value, newline = self._value(), self.layout.newline
        if not value or value[0].partner is value[-1]:
            return []
        start, _, opening = self._break(value[0], self.indent + self.layout.indent, " (")
        return [(start, value[0].start, opening), (value[-1].end, value[-1].end, f"{newline}{self.indent})")]


def _loosest(words: Sequence[Word]) -> list[Word]:
    """The operators that a line would be broken before."""
    for signs in _OPERATORS:
        if found := [word for word in words if word.text in signs and word.follows_value]:
            return found
    return []
