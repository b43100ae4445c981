"""Keep edited statements in the file's layout: within the line limit, and aligned if they were."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator

from migrate.editing.brackets import fragment_of, realigned
from migrate.editing.edits import Replacement, narrowed, splice
from migrate.editing.logical_lines import above_directives, logical_line
from migrate.editing.style import Style
from migrate.editing.wrapping import Layout, wrapped
from migrate.source.module import Module, end_of
from migrate.source.query import query
from migrate.source.text import LINE_END, Span

_MAX_STATEMENT = 20_000
"""Characters. A longer one is a table that no person laid out."""


@query
def layout_of(module: Module, style: Style) -> Layout:
    """The file's own calls outvote the configuration, which may exclude it from formatting."""
    hanging = aligned = 0
    for call in module.nodes(ast.Call):
        if call.lineno != call.end_lineno and (rows := [item.lineno for item in call.args + call.keywords]):
            bracket = end_of(call.func)[0]
            hanging += min(rows) > bracket and end_of(call)[0] > max(rows)
            aligned += min(rows) == bracket < max(rows)
    indent = _indent_unit(module)
    hangs = "\t" in indent or hanging + style.has_formatter > aligned
    return Layout(style, module.lines.newline, indent, hangs)


def _indent_unit(module: Module) -> str:
    """The indentation of the file's first block."""
    for statement in module.tree.body:
        for inner in getattr(statement, "body", [])[:1]:
            margin = module.lines.before(module.span(inner).start)
            if not margin.strip():
                return margin.lstrip("\f")
    return "    "


def reflowed(
    module: Module, replacements: list[Replacement], style: Style, finished: Collection[Replacement]
) -> list[Replacement]:
    """`finished` are those that have been laid out already."""
    found: list[Replacement] = []
    by_line: dict[Span, list[Replacement]] = defaultdict(list)
    line: Span | None = None
    for item in replacements:
        start, end, _ = moved = _above_directives(module, item)
        if item in finished or moved != item:
            found.append(moved)
            continue
        if not (line and line.start <= start <= line.end):
            line = logical_line(module, start)
        (by_line[line] if line and line.start <= start and end <= line.end else found).append(item)
    others = [(start, end) for start, end, _ in found if start != end]
    for line, inside in by_line.items():
        is_shared = any(start < line.end and line.start < end for start, end in others)
        found += inside if is_shared else _reflowed(module, line, inside, style)
    order = {item: index for index, item in enumerate(replacements)}
    return sorted(found, key=lambda item: (item[0], item[0] != item[1], order.get(item, len(order))))


def _above_directives(module: Module, item: Replacement) -> Replacement:
    """New lines must not come between a statement and a comment that is about it."""
    start, end, text = item
    margin = module.lines.before(start)
    if start != end or margin.strip() or not text.endswith(module.lines.newline + margin):
        return item
    above = above_directives(module, start)
    return item if above == start - len(margin) else (above, above, margin + text.removesuffix(margin))


def _reflowed(module: Module, line: Span, inside: list[Replacement], style: Style) -> Iterator[Replacement]:
    old, plain = module.text[line.start : line.end], splice(module.text, inside, line)
    new = plain
    needs_look = LINE_END.search(old) or any(map(style.is_long, LINE_END.split(plain)))
    if needs_look and len(plain) < _MAX_STATEMENT and not _is_fixed(module, plain):
        realigns = fragment_of(old).is_aligned
        new = realigned(plain) if realigns else plain
        long = {row.strip() for row in LINE_END.split(old) if style.is_long(row)}
        # An edit in a line that was too long already breaks no check.
        if long <= {row.strip() for row in LINE_END.split(new)}:
            new = wrapped(new, layout_of(module, style), exempt=long, realigns=realigns)
    yield from inside if new == plain else [narrowed(module.text, *line, new)]


def _is_fixed(module: Module, text: str) -> bool:
    """The code behind a line magic has to stay in its line."""
    from migrate.source.notebook.magics import has_mask

    return (module.path.suffix.lower() == ".ipynb" and has_mask(text)) or fragment_of(text).has_long_string
