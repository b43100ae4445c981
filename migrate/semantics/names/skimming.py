"""What a file may hold, going by its text. This only ever chooses which files are worth parsing."""

import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# Each pattern starts with a literal, which lets the search skip ahead.
_WORD = rb"[\w\x80-\xff]+"
_IMPORT = re.compile(rb"import(?<!\wimport)([ \t]*\((?:[^)#]+|#.*)*\)|[ \t\\*](?:[^\\\r\n#;]+|\\\r?\n)*)")
_BEFORE_IMPORT = re.compile(rb"(?:[^#]*[:;])?[ \t\f]*(?:from[ \t]*([\w.\x80-\xff]+)[ \t\\\r\n]*)?")
_ALIAS = re.compile(rb"(\*|[\w.\x80-\xff]+)(?:[\s\\]+as[\s\\]+(%b))?" % _WORD)
_COMMENT = re.compile(rb"#.*")
_BODY = re.compile(rb"\n(?:async +)?(?:def|class) +(%b).*(?:\n[ \t#)\]].*|\n\r?(?=\n))*" % _WORD)
_STRING_OR_COMMENT = re.compile(rb'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"[^"\n]*"|'[^'\n]*'|#.*''')
_GLOBALS = re.compile(rb"global[ \t]([\w ,\x80-\xff]+)")
_QUOTED = re.compile(rb"""["'](%b)["']""" % _WORD)
_FROM = re.compile(rb"from [\w.]+")
_WORDS = re.compile(_WORD)
_NAMED = rb"""[^,\n]+,\s*["'](%b)""" % _WORD
_BY_STRING = re.compile(rb"etattr\(" + _NAMED)
_SET_BY_STRING = re.compile(rb"setattr\(" + _NAMED)
_OUTSIDE = rb"\.(?<![^\w.]self\.)(%b)" % _WORD
_ATTRIBUTE = re.compile(_OUTSIDE)
_ASSIGNED = rb" *(?:[-+*/]?=[^=]|(?:, *[\w.]+)+ +=[^=])"
_STORED = re.compile(rb"%b(?=%b)" % (_OUTSIDE, _ASSIGNED))
_ANNOTATED = re.compile(rb"(?:.*[(,] *|\s*)(?!else|try|finally|except)[\w.]+: *[\w.]+")


class ImportText(NamedTuple):
    level: int
    module: str
    names: tuple[tuple[str, str], ...] | None
    """Each name with the one that it gets here; None for `import module`."""
    local: str = ""
    """The name that `import module` binds."""


class Outline(NamedTuple):
    """The top level of a file."""

    defined: frozenset[str]
    """Its functions and classes."""
    words: frozenset[str]
    """The other words outside their bodies and its imports, and so every name that it may assign."""
    imports: tuple[ImportText, ...]
    listed: frozenset[str] | None
    """If it writes out an `__all__`, the words in its strings."""


def imports(data: bytes) -> Iterator[tuple[ImportText, bool]]:
    """Each import, and whether it seems to stand in a string."""
    quotes = position = 0
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for match in _IMPORT.finditer(data):
        start = match.start()
        line = data.rfind(b"\n", 0, start) + 1
        if data[line - 2 : line] == b"\\\n":
            line = data.rfind(b"\n", 0, line - 1) + 1
        if found := _statement(data[line:start], match[1]):
            quotes += data.count(b'"""', position, start) + data.count(b"'''", position, start)
            position = start
            for text in found:
                yield text, quotes % 2 == 1


@lru_cache(maxsize=4096)
def _statement(before: bytes, clause: bytes) -> tuple[ImportText, ...]:
    head = _BEFORE_IMPORT.fullmatch(before.removeprefix(b"\xef\xbb\xbf"))
    if head is None:
        return ()
    aliases = _ALIAS.findall(_COMMENT.sub(b"", clause))
    names = tuple((os.fsdecode(name), os.fsdecode(local or name)) for name, local in aliases)
    if head[1] is None:
        return tuple(ImportText(0, name, None, local.partition(".")[0]) for name, local in names)
    source = os.fsdecode(head[1])
    module = source.lstrip(".")
    return (ImportText(len(source) - len(module), module, names),)


def outline(data: bytes) -> Outline:
    parts = _BODY.split(b"\n" + data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    rest = b"\n".join(parts[::2])
    found = tuple(text for text, _ in imports(rest))
    listed = None
    # A string that begins in a body and ends outside it would turn code into text.
    if not any(part.count(b'"""') % 2 or part.count(b"'''") % 2 for part in parts[::2]):
        code = _IMPORT.sub(b" ", _STRING_OR_COMMENT.sub(b" ", rest))
        if b"\n__all__" in code and b".__all__" not in code:
            listed = _decoded(_QUOTED.findall(rest))
        rest = _FROM.sub(b" ", code)
    words = _WORDS.findall(b" ".join([rest, *_GLOBALS.findall(data)]))
    return Outline(_decoded(parts[1::2]), _decoded(words), found, listed)


def _decoded(words: list[bytes]) -> frozenset[str]:
    return frozenset(map(sys.intern, map(os.fsdecode, set(words))))


def may_call(data: bytes, word: str) -> bool:
    """Whether a word is called, is an attribute or gets another name, unlike one in a sentence."""
    name = re.escape(word.encode())
    pattern = rb"%b(?:(?<=[.=]%b)\b|(?<== %b)\b|(?<!\w%b)(?:\(| +as\b))" % (name, name, name, name)
    return re.search(pattern, data) is not None


def outside_attributes(data: bytes) -> set[bytes]:
    """The attributes that are used on anything but a plain `self`."""
    return {*_ATTRIBUTE.findall(data), *_BY_STRING.findall(data)}


def stored_attributes(data: bytes) -> set[bytes]:
    """Those of them that may be set."""
    stores = (match for match in _STORED.finditer(data) if not _is_annotation(data, match.start()))
    return {*(match[1] for match in stores), *_SET_BY_STRING.findall(data)}


def _is_annotation(data: bytes, dot: int) -> bool:
    """As in `mask: mindspore.Tensor = None`."""
    before = data[data.rfind(b"\n", 0, dot) + 1 : dot]
    return b":" in before and _ANNOTATED.fullmatch(before) is not None


def may_assign(data: bytes, word: str) -> bool:
    """Whether a word is a target, has an annotation, or is a string that `setattr` could get."""
    name = re.escape(word.encode())
    return re.search(rb"""%b(?<!\w%b)(?:%b| *:|["'])""" % (name, name, _ASSIGNED), data) is not None
