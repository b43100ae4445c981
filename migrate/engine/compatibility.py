"""Check code against every known release, from one parse of each file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from migrate.api.releases import Release
from migrate.engine.files.documents import Document, open_document
from migrate.engine.files.tree import FileTree
from migrate.engine.findings import Check
from migrate.engine.model import FileResult, Finding, Options, Result, SourceFile
from migrate.engine.worker import Worker, catalogue_for
from migrate.rules.agreement import Agreement, ReleaseBits, SharedWork, positions
from migrate.rules.catalogue import Catalogue
from migrate.rules.derived.catalogue import STALE_COMMENT, TOO_NEW
from migrate.semantics.names.project import Project
from migrate.source.module import Module

Effect = Literal["too_new", "breaks", "silent", "undecided", "deprecated"]
EFFECTS: dict[str, Effect] = {"required": "breaks", "preserve": "silent", "modernise": "deprecated"}
_TEXT_WIDTH = 80


class Tally(NamedTuple):
    rule: str
    effect: Effect
    fixable: bool


class Need(NamedTuple):
    """A name or a call that is too new for the releases before this one."""

    release: Release
    text: str
    sites: int
    first: Finding


@dataclass
class Row:
    """The findings of `check --to RELEASE`, counted by their effect."""

    release: Release
    too_new: int = 0
    breaks: int = 0
    silent: int = 0
    undecided: int = 0
    deprecated: int = 0
    automatic: int = 0
    manual: int = 0
    """These two divide the sites that break, change silently or are deprecated."""
    by_rule: dict[str, int] = field(default_factory=dict)
    """The same sites."""

    @property
    def rejected(self) -> int:
        return self.too_new + self.breaks


class Compatibility(NamedTuple):
    rows: list[Row]
    needs: list[Need]
    """The newest first."""
    files: int
    """How many were counted. Without any, no release is known to fit."""

    @property
    def supported(self) -> list[Row]:
        return [row for row in self.rows if self.files and not row.rejected]


@dataclass
class SurveyedFile(FileResult):
    tallies: Counter[tuple[Tally, ReleaseBits]] = field(default_factory=Counter)
    """The findings themselves would take far more memory."""
    needs: list[Need] = field(default_factory=list)
    sites: dict[tuple[Finding, Effect], ReleaseBits] = field(default_factory=dict)
    """With `Options.with_statements`, each finding once, with a bit for each release that has it."""


class _Found(NamedTuple):
    releases: ReleaseBits
    findings: list[Finding]
    undecided: list[Finding]


class Surveyor(Worker):
    """Gives each file's result for the target, with what it finds for every release."""

    def __init__(self, options: Options, files: Sequence[SourceFile], tree: FileTree | None = None) -> None:
        super().__init__(options, files, tree)
        rules, history = self.catalogue.rules, self.catalogue.history
        self._releases = history.releases
        self._others = [Worker(_aimed_at(release, options), (), self.tree) for release in self._releases]
        self._agreement = Agreement()
        self._agreement.catalogues += (
            Catalogue(rules, history, release, options.chosen, self._agreement) for release in self._releases
        )

        self._work: dict[Module, SharedWork] = defaultdict(dict)

    def close(self) -> None:
        self._others[-1].close()

    def project_of(self, file: SourceFile) -> Project:
        # The newest release's worker knows every name that a star import can bring.
        return self._others[-1].project_of(file)

    def _handle(self, project: Project, files: Sequence[SourceFile]) -> list[FileResult]:
        try:
            surveys = {file.path: self._count(list(self._survey(project, file))) for file in files}
            results = super()._handle(project, files)
        finally:
            self._work.clear()
        return [SurveyedFile(**vars(result), **surveys[result.file.path]) for result in results]

    def _first_check(self, module: Module, run: Mapping[Path, SourceFile]) -> Check:
        if self.options.asked:  # The survey knows no patch release that the history lacks.
            return super()._first_check(module, run)

        def check(index: int) -> Check:
            return Check(module, self._agreement.catalogues[index], self.options, run, self._work[module])

        return self._agreement.for_one(self._releases.index(self.options.target), check)[1]

    def _survey(self, project: Project, file: SourceFile) -> Iterator[_Found]:
        if file.language == "dependencies":
            return
        if not file.holds_python:
            for index, worker in enumerate(self._others):
                [result] = worker._handle(project, [file])
                yield _Found(1 << index, list(filter(_counts, result.findings)), result.undecided)
            return
        first = open_document(file)
        for document in (first, *(open_document(file, program) for program in range(1, first.programs))):
            yield from self._survey_program(project.open(file.path, document.text), document, file)

    def _survey_program(self, module: Module, document: Document, file: SourceFile) -> Iterator[_Found]:
        def check(index: int) -> Check:
            catalogue, options = self._agreement.catalogues[index], self._others[index].options
            return Check(module, catalogue, options, self.run_of(file), self._work[module])

        for releases, found in self._agreement.for_all(check):
            findings, undecided = (found.findings(proposals, document) for proposals in found.resolution)
            yield _Found(releases, list(filter(_counts, findings)), undecided)

    def _count(self, results: list[_Found]) -> dict[str, Any]:
        """The fields that a SurveyedFile adds."""
        rejections: dict[object, dict[int, Finding]] = defaultdict(dict)
        for releases, findings, _ in results:
            for finding in findings:
                if finding.kind == "required":
                    rejections[_site(finding)].update(dict.fromkeys(positions(releases), finding))
        arrivals = {site: _arrival(found, len(self._releases)) for site, found in rejections.items()}
        tallies = Counter[tuple[Tally, ReleaseBits]]()
        sites: dict[tuple[Finding, Effect], ReleaseBits] = defaultdict(int)
        for result in results:
            for finding, effect, releases in _effects(result, arrivals):
                tallies[Tally(finding.rule, effect, finding.fixable), releases] += 1
                if self.options.with_statements:
                    sites[finding, effect] |= releases
        last = ((arrival, rejections[site][arrival - 1]) for site, arrival in arrivals.items() if arrival)
        needs = [Need(self._releases[arrival], _spelling(finding), 1, finding) for arrival, finding in last]
        needs.sort(key=lambda need: (need.first.cell or 0, need.first.line, need.first.column))
        return {"tallies": tallies, "needs": needs, "sites": dict(sites)}


def _effects(found: _Found, arrivals: dict[object, int]) -> Iterator[tuple[Finding, Effect, ReleaseBits]]:
    yield from ((finding, "undecided", found.releases) for finding in found.undecided)
    for finding in found.findings:
        early = (1 << arrivals[_site(finding)]) - 1 if finding.kind == "required" else 0
        if found.releases & early:
            yield finding, "too_new", found.releases & early
        if found.releases & ~early:
            yield finding, EFFECTS[finding.kind], found.releases & ~early


def _counts(finding: Finding) -> bool:
    return not finding.never_worked and finding.rule != STALE_COMMENT.id


def _aimed_at(release: Release, options: Options) -> Options:
    source = options.source and min(options.source, release)
    return replace(options, target=release, asked=None, source=source, rewrite=False, with_edits=False)


def _site(finding: Finding) -> object:
    return finding.cell, finding.line, finding.column, finding.end_line, finding.end_column


def _arrival(rejections: dict[int, Finding], releases: int) -> int:
    """The position of the first release that accepts a site; if none does, of the first that has its name."""
    accepting = (index for index in range(releases) if index not in rejections)
    naming = (index + 1 for index in sorted(rejections, reverse=True) if rejections[index].rule == TOO_NEW.id)
    return next(accepting, next(naming, 0))


def _spelling(finding: Finding) -> str:
    end = finding.end_column - 1 if finding.end_line == finding.line else None
    text = (finding.code[finding.column - 1 : end] or finding.code).strip()
    # A method is the same one whatever call made its receiver.
    text = re.sub(r"^.*[)\]](?=\.\w+$)", "", text)[:_TEXT_WIDTH]
    is_called = end is not None and finding.code[end:].startswith("(")
    return f"{text}(...)" if is_called and finding.rule != TOO_NEW.id else text


def compatibility(result: Result) -> Compatibility:
    """Put together a run that `Surveyor` made."""
    catalogue = catalogue_for(result.options)
    rows = [Row(release) for release in catalogue.history.releases]
    spoken: set[tuple[Path | None, str, bool, int]] = set()
    needs: dict[tuple[Release, str], Need] = {}
    files = [item for item in result.files if isinstance(item, SurveyedFile)]
    for item in files:
        for (tally, releases), number in item.tallies.items():
            is_once = catalogue.rules[tally.rule].once and not tally.fixable
            for release in positions(releases):
                key = item.file.root, tally.rule, tally.effect == "undecided", release
                if not (is_once and key in spoken):
                    spoken.add(key)
                    _add(rows[release], tally, 1 if is_once else number)
        for need in item.needs:
            known = needs.get((need.release, need.text))
            needs[need.release, need.text] = known._replace(sites=known.sites + 1) if known else need
    newest_first = sorted(needs.values(), key=lambda need: (need.release, need.sites), reverse=True)
    unread = sum(
        not isinstance(item, SurveyedFile) and bool(item.problem or item.passed_over) for item in result.files
    )
    return Compatibility(rows, newest_first, len(result.files) - unread)


def sites_by_release(result: Result) -> Iterator[tuple[Finding, Effect, int]]:
    """The sites that the rows count, each with a bit for every row that does."""
    rules = catalogue_for(result.options).rules
    spoken: dict[object, int] = defaultdict(int)
    for item in result.files:
        for (finding, effect), releases in item.sites.items() if isinstance(item, SurveyedFile) else ():
            if rules[finding.rule].once and not finding.fixable:
                key = item.file.root, finding.rule, effect == "undecided"
                releases, spoken[key] = releases & ~spoken[key], releases | spoken[key]
            if releases:
                yield finding, effect, releases


def _add(row: Row, tally: Tally, number: int) -> None:
    setattr(row, tally.effect, getattr(row, tally.effect) + number)
    if tally.effect not in ("too_new", "undecided"):
        row.by_rule[tally.rule] = row.by_rule.get(tally.rule, 0) + number
        if tally.fixable:
            row.automatic += number
        else:
            row.manual += number
