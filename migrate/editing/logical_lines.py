"""Find the logical line at a place: a simple statement, a decorator or a header, with its continuations."""

import ast
import tokenize
from bisect import bisect_left
from operator import attrgetter

from migrate.editing.tokens import tokens
from migrate.source.ignores import is_about_next_line
from migrate.source.module import Module
from migrate.source.query import query
from migrate.source.text import Span

_NOT_CODE = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE)
_end_line = attrgetter("end_lineno")


def logical_line(module: Module, offset: int) -> Span | None:
    """The one that holds an offset, else the next. With indentation and comment, without line end."""
    start = _known_start(module, module.lines.position(offset)[0])
    while (line := _next_line(module, start)) and line.end < offset:
        start = line.end
    return line


@query
def _next_line(module: Module, offset: int) -> Span | None:
    lines, start = module.lines, None
    for token in tokens(module.text, offset, len(module.text)):
        if token.type == tokenize.NEWLINE and start is not None:
            return Span(start, lines.around(token.start).end)
        if start is None and token.type not in _NOT_CODE:
            start = lines.around(token.start).start
    return None


def _known_start(module: Module, line: int) -> int:
    """The start of a logical line that is not far above a line. Tokenizing a whole file is slow."""
    lines, start = module.lines, 0
    block = module.tree.body
    while block:
        index = min(bisect_left(block, line, key=_end_line), len(block) - 1)
        if index and first_line(block[index]) > line:
            index -= 1
        statement = block[index]
        first = first_line(statement)
        is_continuation = first > 1 and lines.line(first - 1).endswith("\\")
        if first > line or is_continuation or lines.before(module.span(statement).start).strip():
            break
        start = lines.starts[first - 1]
        block = [child for child in ast.iter_child_nodes(statement) if isinstance(child, ast.stmt)]
    return start


def first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return (decorators[0] if decorators else statement).lineno


def above_directives(module: Module, offset: int) -> int:
    """The start of a line, or of the comments above it that tell a tool about that line."""
    lines = module.lines
    line = lines.position(offset)[0]
    while line > 1 and is_about_next_line(lines.line(line - 1)):
        line -= 1
    return lines.starts[line - 1]
