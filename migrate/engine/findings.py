"""Run the rules on one version of a file, and put what is decided into plain findings."""

import ast
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from migrate.api.releases import Release, label, parse_release
from migrate.editing.edits import Fix
from migrate.editing.logical_lines import logical_line
from migrate.editing.rendering import replacements
from migrate.engine.comments import commented, stale_comments, stale_proposal
from migrate.engine.config.linters import style_of
from migrate.engine.files.documents import Document, open_document
from migrate.engine.hunks import hunks_of, line_changes
from migrate.engine.model import MAX_CODE, Excerpt, Finding, Hunk, Options, SourceFile, TextEdit
from migrate.engine.resolve import Resolver
from migrate.engine.silence import marked_lines, silenced_lines
from migrate.rules.agreement import SharedWork
from migrate.rules.catalogue import Catalogue
from migrate.rules.derived.catalogue import STALE_COMMENT, UNKNOWN_NAME
from migrate.rules.matching.dispatch import find_proposals
from migrate.rules.matching.spelling import Speller
from migrate.rules.model import Proposal
from migrate.rules.scan import Scan
from migrate.semantics.model import Code
from migrate.source.module import Line, Module, Place, Reason, end_of, start_of
from migrate.source.notebook.magics import has_mask
from migrate.source.query import query

# On each side of the change of the default mode, and then some that had names which came and went.
_OLD_SOURCES = tuple(map(parse_release, ("1.10", "2.0", "2.3", "2.5", "2.7")))


class Check:
    def __init__(
        self,
        module: Module,
        catalogue: Catalogue,
        options: Options,
        run: Mapping[Path, SourceFile],
        work: SharedWork | None = None,
    ) -> None:
        self.module, self.options, self.run = module, options, run
        self._catalogue = catalogue
        proposals = self._proposals(options.source, work)
        if silenced_lines(module) or marked_lines(module):
            proposals = self._with_comments(proposals)
        self.resolution = Resolver(module, options, run).resolve(proposals)
        self._edits: dict[int, tuple[tuple[TextEdit, ...], tuple[Hunk, ...]]] = {}

    def _with_comments(self, proposals: list[Proposal]) -> list[Proposal]:
        module, target = self.module, self._catalogue.target
        # Some sites show only to a run that knows the code to be old, as the one that left a comment did.
        for source in _OLD_SOURCES if self.options.source is None else ():
            if source < target and next(stale_comments(module, proposals, self._is_judged), None):
                proposals = proposals + commented(module, self._proposals(source), proposals)
        return proposals + [
            stale_proposal(module, comment, target)
            for comment in stale_comments(module, proposals, self._is_judged)
            if not has_mask(module.lines.line(comment.line))  # msmigrate's own, on a magic
        ]

    def _proposals(self, source: Release | None, work: SharedWork | None = None) -> list[Proposal]:
        module, catalogue = self.module, self._catalogue
        scan = Scan(
            module, Code(module), catalogue, source, self.run, Speller(catalogue), self.options.asked, work
        )
        return find_proposals(scan)

    @cached_property
    def unreminded(self) -> list[Proposal]:
        """The findings that a run without a source release would not make."""
        findings = self.resolution.findings
        if self.options.source is None or not findings:
            return []
        anyway = {(item.rule.id, item.node) for item in self._proposals(None) if item.certain}
        return [
            item
            for item in findings
            if item.rule is not STALE_COMMENT and (item.rule.id, item.node) not in anyway
        ]

    def _is_judged(self, rule_id: str | None) -> bool:
        """A comment for a rule that this run does not apply may serve another run."""
        options, rule = self.options, self._catalogue.rules.get(rule_id or "")
        if rule_id and not (rule and options.chosen.allows(rule.id, rule.kind)):
            return False
        if rule and rule.release:
            return rule.release <= options.target and (
                options.source is None or options.source < rule.release
            )
        return options.target == self._catalogue.history.releases[-1] and options.source != options.target

    def findings(self, proposals: list[Proposal], document: Document) -> list[Finding]:
        found = (document.present(self._finding(proposal, document)) for proposal in proposals)
        return list({(item.cell, item.line, item.column, item.rule): item for item in found}.values())

    def _finding(self, proposal: Proposal, document: Document) -> Finding:
        lines, node = self.module.lines, proposal.node
        line, column = lines.position(lines.offset(*start_of(node)))
        end_line, end_column = lines.position(lines.offset(*end_of(node)))
        # A report holds each site once for every group of releases.
        code = sys.intern(lines.line(line))
        if isinstance(node, ast.stmt) and hasattr(node, "body"):
            end_line, end_column = line, len(code) + 1
        cell, cell_line = document.locate(line)
        with_edits = self.options.with_edits
        edits, hunks = self._edits_of(proposal.fix, document) if proposal.fix and with_edits else ((), ())
        return Finding(
            path=self.run[self.module.path].shown,
            line=cell_line,
            column=column,
            end_line=cell_line + end_line - line,
            end_column=end_column,
            rule=proposal.rule.id,
            kind=proposal.kind,
            release=sys.intern(label(proposal.release)),
            message=sys.intern(proposal.message),
            remedy=proposal.remedy,
            fixable=proposal.fix is not None,
            reason="".join(self._words(part, document) for part in proposal.reason or Reason()),
            code=code[:MAX_CODE],
            cell=cell,
            never_worked=proposal.never_worked or proposal.rule is UNKNOWN_NAME,
            edits=edits,
            hunks=hunks,
            statement=self._statement(line, document) if self.options.with_statements else None,
        )

    def _statement(self, line: int, document: Document) -> Excerpt:
        lines = self.module.lines
        numbers = _statement_lines(self.module, line)
        shown = (sys.intern(document.shown(lines.line(number))) for number in numbers)
        return Excerpt(document.locate(numbers[0])[1], tuple(shown))

    def _words(self, part: str | Place | Line | Path, document: Document) -> str:
        if isinstance(part, (str, Path)):
            return part if isinstance(part, str) else part.name
        number = part.number if isinstance(part, Line) else getattr(part.node, "lineno", 1)
        path = part.module.path
        if path != self.module.path:
            # The lines of a notebook's Python are not those of its file.
            return f"a line of {path.name}" if _is_notebook(path) else f"line {number} of {path.name}"
        cell, line = document.locate(number)
        return f"line {line}" if cell is None else f"line {line} of cell {cell}"

    def _edits_of(self, fix: Fix, own: Document) -> tuple[tuple[TextEdit, ...], tuple[Hunk, ...]]:
        if id(fix) not in self._edits:
            paths, edits, hunks = dict.fromkeys(change.path for change in fix), [], list[Hunk]()
            for path in paths:
                module = self.module if path == self.module.path else self.module.project.load(path)
                assert module is not None
                file, position = self.run[path], module.lines.position
                found = replacements(module, [c for c in fix if c.path == path], style_of(module))
                edits += [
                    TextEdit(file.shown, *position(start), *position(end), text) for start, end, text in found
                ]
                document = own if module is self.module else open_document(file)
                hunks += hunks_of(
                    line_changes(module.lines, module.text, found), file.shown, module.lines, document
                )
            # A notebook's file is not its Python.
            is_plain = not any(self.run[path].language == "notebook" for path in paths)
            self._edits[id(fix)] = tuple(edits) if is_plain else (), tuple(hunks)
        return self._edits[id(fix)]


@query
def _statement_lines(module: Module, line: int) -> range:
    lines = module.lines
    span = logical_line(module, lines.starts[line - 1])
    first, last = (lines.position(offset)[0] for offset in span) if span else (line, line)
    return range(first, last + 1) if first <= line else range(line, line + 1)


def _is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"
