"""A few whole lines of code as tokens that know their brackets, and the indentation that those imply."""

import keyword
import re
import tokenize
from dataclasses import dataclass
from functools import lru_cache

from migrate.editing.tokens import FragmentToken, tokens
from migrate.source.text import LINE_END, Lines


@dataclass(eq=False)
class Word:
    """A token of code. An f-string is one, on every Python."""

    text: str
    start: int
    inside: "Word | None"
    """The bracket around it. A closing bracket lies outside its own pair."""
    before: "Word | None"
    after: "Word | None" = None
    """The neighbours within its logical line."""
    partner: "Word | None" = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def opens(self) -> bool:
        return self.text in ("(", "[", "{")

    @property
    def closes(self) -> bool:
        return self.text in (")", "]", "}")

    @property
    def depth(self) -> int:
        return self.inside.depth + 1 if self.inside else 0

    @property
    def follows_value(self) -> bool:
        """So a bracket is that of a call or an index, and a sign has two operands."""
        if self.before is None or keyword.iskeyword(self.before.text):
            return False
        return self.before.closes or re.search(r"[\w'\"]$", self.before.text) is not None


class Fragment:
    def __init__(self, text: str) -> None:
        self.text, self.lines = text, Lines(text)
        self.words: list[Word] = []
        last: Word | None = None
        inside: Word | None = None
        for token in _whole_tokens(text):
            if token.type == tokenize.NEWLINE:
                last = None
            elif token.type not in (tokenize.COMMENT, tokenize.NL):
                word = Word(token.text, token.start, inside, last)
                if last:
                    last.after = word
                if word.opens:
                    inside = word
                elif word.closes and inside:
                    word.partner, inside.partner = inside, word
                    word.inside = inside = inside.inside
                self.words.append(last := word)

    @property
    def has_long_string(self) -> bool:
        """Its lines are no lines of code, so neither their length nor their margin may change."""
        return any(LINE_END.search(word.text) for word in self.words)

    def begins_line(self, word: Word) -> bool:
        return not self.lines.before(word.start).strip()

    def hangs(self, bracket: Word) -> bool:
        """Whether its contents start on the next line."""
        return bracket.after is not None and self.begins_line(bracket.after)

    def margin(self, bracket: Word) -> str:
        """The indentation of a further line inside a bracket."""
        return re.sub(r"[^\t]", " ", self.lines.before((bracket.after or bracket).start))

    def continuations(self) -> list[tuple[Word, Word]]:
        """The first word of each line inside brackets, and its bracket."""
        pairs = ((word, word.partner if word.closes else word.inside) for word in self.words)
        return [(word, bracket) for word, bracket in pairs if bracket and self.begins_line(word)]

    @property
    def is_aligned(self) -> bool:
        """Whether lines stand under the first item of their bracket, and none departs from that."""
        margins = [
            self.lines.before(word.start) == self.margin(bracket)
            for word, bracket in self.continuations()
            if not self.hangs(bracket)
        ]
        return bool(margins) and all(margins) and "\t" not in self.text


@lru_cache(maxsize=16)
def fragment_of(text: str) -> Fragment:
    """Laying out one statement asks several questions about the same text."""
    return Fragment(text)


def realigned(text: str) -> str:
    """Put each line back under its bracket. A hanging line moves with the line that opens it."""
    fragment = fragment_of(text)
    lines = fragment.lines
    shifts: dict[int, int] = {}
    pieces, position = [], 0
    for word, bracket in fragment.continuations():
        line, column = lines.position(word.start)
        shift = shifts.get(lines.position(bracket.start)[0], 0)
        width = max((column - 1 if fragment.hangs(bracket) else len(fragment.margin(bracket))) + shift, 0)
        shifts[line] = width - (column - 1)
        pieces += [text[position : lines.starts[line - 1]], " " * width]
        position = word.start
    return "".join([*pieces, text[position:]])


def _whole_tokens(text: str) -> list[FragmentToken]:
    """From Python 3.12, an f-string comes in parts."""
    found: list[FragmentToken] = []
    open_strings: list[int] = []
    for token in tokens(text, 0, len(text)):
        name = tokenize.tok_name[token.type]
        if name.endswith("STRING_START"):
            open_strings.append(token.start)
        elif name.endswith("STRING_END"):
            start = open_strings.pop()
            token = FragmentToken(tokenize.STRING, text[start : token.start + len(token.text)], start)
        if not open_strings:
            found.append(token)
    return found
