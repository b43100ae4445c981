"""Write `todo` and `ignore` comments, and find those that no longer apply."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate.api.releases import Release
from migrate.editing.edits import Edit, Fix
from migrate.editing.logical_lines import logical_line
from migrate.engine.silence import (
    is_line_silenced,
    is_silenced,
    mark_lines_of,
    marked_lines,
    marks_of,
    silenced_lines,
    silencing_lines,
)
from migrate.rules.derived.catalogue import STALE_COMMENT
from migrate.rules.model import Proposal
from migrate.source.ignores import HOLD, MARK, with_ignore
from migrate.source.module import Module, Reason, start_of


class StaleComment(NamedTuple):
    line: int
    word: str
    """`todo` or `ignore`."""
    rules: list[str]
    """Those that it names in vain. None of them, for a bare `ignore`."""
    fix: Fix | None


def mark(module: Module, offset: int, word: str, rule_id: str) -> Edit:
    """A line of its own above the statement, where it makes no line too long and displaces no `noqa`."""
    line = logical_line(module, offset)
    assert line is not None
    comment = f"{module.lines.indent(line.start)}# msmigrate: {word}[{rule_id}]{module.lines.newline}"
    return Edit(module.path, line.start, line.start, (comment,))


def todos(module: Module, leftovers: Iterable[Proposal]) -> list[Fix]:
    """Mark findings, so that `check` goes on failing there without `--from`."""
    edits: dict[object, Edit | None] = {}
    for item in leftovers:
        edit = mark(module, module.lines.offset(*start_of(item.node)), "todo", item.rule.id)
        # After a quit, the upgrade is to be run again, and that will see to the rest.
        is_marked = not marks_of(module, item.node, item.rule.id).isdisjoint(("todo", HOLD["unseen"]))
        # A rule that speaks once for a project needs one reminder in a file.
        key = item.rule.id if item.rule.once else edit
        edits[key] = None if is_marked else edits.get(key, edit)
    return [(edit,) for edit in edits.values() if edit]


def waiver(module: Module, offset: int, rules: str) -> Edit:
    """An ignore comment on the site's first line or, where none can stand there, on its statement's last."""
    line, statement = module.lines.around(offset), logical_line(module, offset)
    assert statement is not None
    if module.text[line.start : line.end].endswith("\\") or _ends_in_text(module, line.end):
        line = module.lines.around(statement.end)
    has_comment = module.lines.position(line.start)[0] in silenced_lines(module)
    return Edit(module.path, *line, (with_ignore(module.text[line.start : line.end], rules, has_comment),))


def _ends_in_text(module: Module, offset: int) -> bool:
    line = module.lines.position(offset)[0]
    texts = (node for node in ast.walk(module.tree) if isinstance(node, (ast.Constant, ast.JoinedStr)))
    return any(node.lineno <= line < (node.end_lineno or 0) for node in texts)


def stale_comments(
    module: Module, proposals: list[Proposal], is_judged: Callable[[str | None], bool]
) -> Iterator[StaleComment]:
    """`is_judged` says whether this run would have seen a rule's sites. None stands for every rule."""
    silencing = {(line, item.rule.id) for item in proposals for line in _ignore_lines(module, item)}
    marking = {(line, item.rule.id) for item in proposals for line in mark_lines_of(module, item.node)}
    used = {line for line, rule in silencing if is_line_silenced(module, line, rule)}
    for line, ignore in silenced_lines(module).items():
        if line not in used and all(map(is_judged, [None] if ignore.rules is None else ignore.rules)):
            yield StaleComment(line, "ignore", sorted(ignore.rules or ()), None)
    for line, found in marked_lines(module).items():
        if idle := sorted(rule for rule in found.rules if is_judged(rule) and (line, rule) not in marking):
            yield StaleComment(
                line, found.word, idle, _removal(module, line) if len(idle) == len(found.rules) else None
            )


def stale_proposal(module: Module, stale: StaleComment, target: Release) -> Proposal:
    line, word, rules, fix = stale
    text = module.lines.line(line)
    start, end = len(text[: text.rindex("#", 0, text.rindex("msmigrate"))].encode()), len(text.encode())
    comment = ast.Pass(lineno=line, end_lineno=line, col_offset=start, end_col_offset=end)
    message = f"This `{word}` comment has no finding{' of ' * bool(rules)}{', '.join(rules)} to speak of."
    reason = None if fix else Reason("it is the user's to remove")
    rule = STALE_COMMENT
    return Proposal(rule, comment, rule.kind, target, message, rule.remedy, True, fix, reason)


def commented(module: Module, proposals: list[Proposal], known: list[Proposal]) -> list[Proposal]:
    """Those that are new and have a comment. None is certain, or brings an edit."""
    seen = {(item.rule.id, item.node) for item in known}
    return [
        replace(item, certain=False, fix=None, needs=frozenset(), serves=frozenset(), via=None)
        for item in proposals
        if (item.rule.id, item.node) not in seen
        and (marks_of(module, item.node, item.rule.id) or is_silenced(module, item.node, item.rule.id))
    ]


def _ignore_lines(module: Module, proposal: Proposal) -> set[int]:
    """A comment also counts where the edit of another site would reach."""
    edits = (edit for edit in proposal.fix or () if edit.path == module.path)
    return silencing_lines(module, proposal.node) | {module.lines.position(edit.start)[0] for edit in edits}


def _removal(module: Module, line: int) -> Fix | None:
    """Only of a comment that has its line to itself, and no words of the user's."""
    lines = module.lines
    if line == len(lines.starts) or not MARK.fullmatch(lines.line(line).strip()):
        return None
    return (Edit(module.path, lines.starts[line - 1], lines.starts[line], ()),)
