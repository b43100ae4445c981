"""Put a function or class of ours into a file: once, after the imports, and in the file's style."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from textwrap import dedent

from migrate.editing.edits import DefinitionEdit, Edit
from migrate.editing.logical_lines import first_line
from migrate.editing.reflow import layout_of
from migrate.editing.style import Style
from migrate.editing.wrapping import Layout, wrapped
from migrate.source.module import FUNCTIONS, Module, Unprovable, end_of
from migrate.source.query import query
from migrate.source.text import LINE_END

_SCOPES = (*FUNCTIONS, ast.ClassDef)
_BLANK_LINES = 2


def top_level(module: Module, node: ast.AST) -> ast.stmt:
    """The statement of the file's own body that holds a node."""
    while module.parents[node] is not module.tree:
        node = module.parents[node]
    return module.statement(node)


def definition_for(module: Module, text: str, needed_by: ast.AST) -> DefinitionEdit | None:
    """None if the file has it already."""
    text = dedent(text).strip("\n") + "\n"
    [new] = ast.parse(text).body
    assert isinstance(new, _SCOPES)
    earlier = module.tree.body[: module.tree.body.index(top_level(module, needed_by))]
    match _bindings(module, new.name):
        case []:
            return DefinitionEdit(module.path, _place(module, new, earlier), new.name, text)
        case [old] if old in earlier and ast.dump(old) == ast.dump(new):
            return None
        case _:
            raise Unprovable(f"the name `{new.name}` is already in use")


@query
def _bindings(module: Module, name: str) -> list[ast.AST]:
    return [
        *(node for node in module.names.get(name, ()) if not isinstance(node.ctx, ast.Load)),
        *(node for node in module.nodes(ast.arg) if node.arg == name),
        *(node for node in module.import_aliases if (node.asname or node.name) == name),
        *(node for kind in _SCOPES for node in module.nodes(kind) if getattr(node, "name", None) == name),
    ]


def _place(module: Module, new: ast.stmt, earlier: Sequence[ast.stmt]) -> int:
    """The start of the line below the last statement that imports, or binds a name that it reads."""
    read = {node.id for node in ast.walk(new) if isinstance(node, ast.Name)}
    read -= {node.arg for node in ast.walk(new) if isinstance(node, ast.arg)}
    read -= {node.id for node in ast.walk(new) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
    needs = [*module.import_aliases, *(node for name in read for node in _bindings(module, name))]
    anchors = {top_level(module, node) for node in needs if not module.enclosing(node, _SCOPES)}
    body = module.tree.body
    last = max((index for index, statement in enumerate(earlier) if statement in anchors), default=None)
    if last is None:
        first = body[ast.get_docstring(module.tree, clean=False) is not None]
        start = module.lines.starts[first_line(first) - 1]
        if first is not body[0] and end_of(body[0])[0] == first.lineno:
            raise Unprovable("the statement shares its line with another")
        return start
    for statement, following in pairwise(body[last : len(earlier) + 1]):
        if (line := end_of(statement)[0]) < first_line(following):
            return module.lines.starts[line]
    raise Unprovable("the statement shares its line with an import")


def definition_edits(
    module: Module, definitions: Iterable[DefinitionEdit], others: Sequence[Edit], style: Style
) -> list[Edit]:
    """Each goes to the earliest place that was asked for, below what `others` insert there."""
    import libcst

    first: dict[str, DefinitionEdit] = {}
    for definition in sorted(definitions, key=lambda item: item.start):
        first.setdefault(definition.name, definition)
    newline, by_place = module.lines.newline, defaultdict(list)
    layout = layout_of(module, style)
    for definition in first.values():
        tree = libcst.parse_module(definition.text)
        code = tree.with_changes(default_indent=layout.indent, default_newline=newline).code
        by_place[definition.start].append(_within_limit(code, layout))
    edits = []
    for start, texts in by_place.items():
        is_below_insertion = any(edit.start == edit.end == start for edit in others)
        line = module.lines.position(start)[0]
        above = _BLANK_LINES if is_below_insertion else _missing_lines(module, range(line - 1, 0, -1))
        below = _missing_lines(module, range(line, len(module.lines.starts) + 1))
        text = newline * above + (newline * _BLANK_LINES).join(texts) + newline * below
        edits.append(Edit(module.path, start, start, (text,)))
    return edits


def _within_limit(code: str, layout: Layout) -> str:
    """One long line at a time, so that one which cannot be broken holds up no other."""
    long = [row.strip() for row in LINE_END.split(code) if layout.style.is_long(row)]
    for row in long:
        exempt = {other.strip() for other in LINE_END.split(code)} & (set(long) - {row})
        code = wrapped(code, layout._replace(hangs=True), exempt=exempt)
    return code


def _missing_lines(module: Module, outwards: range) -> int:
    """How many blank lines must be added on one side. The edge of a file or of a cell needs none."""
    from migrate.source.notebook.magics import is_masked_comment

    for count, number in enumerate(outwards):
        if line := module.lines.line(number).strip():
            is_edge = module.path.suffix == ".ipynb" and is_masked_comment(line)
            return 0 if is_edge else max(_BLANK_LINES - count, 0)
    return 0
