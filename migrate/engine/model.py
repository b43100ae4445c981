"""What a run is asked to do, and what it finds. Plain data, which crosses between processes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.api.releases import Release
from migrate.rules.matching.evidence import Evidence
from migrate.rules.model import Kind
from migrate.rules.selection import RuleFilter

Language = Literal["python", "notebook", "c++", "dependencies"]
MAX_CODE = 400
"""How many characters of the user's code a result quotes."""


@dataclass(frozen=True)
class Options:
    target: Release
    source: Release | None = None
    chosen: RuleFilter = field(default_factory=RuleFilter)
    rule_files: tuple[Path, ...] = ()
    rewrite: bool = False
    """Work out each file's new contents. Writing them is the caller's step."""
    with_edits: bool = False
    """Give each fixable finding its own edits, and each rewritten file its hunks."""
    with_statements: bool = False
    marks_leftovers: bool = False
    """A rewrite also puts a `todo` comment at each finding that is left and that only `source` shows."""
    jobs: int | None = None
    asked: Release | None = None
    """The release that the user named as the target, where the history has only a near one."""


class SourceFile(NamedTuple):
    path: Path
    """Absolute, with links resolved; but a link that is not `editable` keeps its own name."""
    shown: str
    """As it appears in results: relative to the working folder where possible, with forward slashes."""
    root: Path | None
    """The folder of its project. None for code that stands alone."""
    data: bytes | None = None
    """The contents, when they do not come from the path."""
    ignored: frozenset[str] = frozenset()
    """Rules and kinds that are off for this file."""
    language: Language = "python"
    """A setup.py is Python when it is part of the run, and dependencies when it only lies above it."""
    editable: bool = True
    """False for a link whose target is not among the files that were asked for. It is only checked."""

    @property
    def holds_python(self) -> bool:
        return self.language in ("python", "notebook")


class TextEdit(NamedTuple):
    """Lines and columns count characters from 1. The end is not included."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Hunk(NamedTuple):
    """Whole lines that an edit replaces. Without old ones, the new ones go before `line`."""

    path: str
    cell: int | None
    line: int
    old: tuple[str, ...]
    new: tuple[str, ...]


class Excerpt(NamedTuple):
    line: int
    lines: tuple[str, ...]


class Location(NamedTuple):
    path: str
    line: int
    column: int
    cell: int | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    kind: Kind
    release: str
    message: str
    remedy: str
    fixable: bool
    reason: str
    """Why it is not fixable."""
    code: str
    """The line that it is on."""
    cell: int | None = None
    """In a notebook, counting cells of every type from 1. The lines are then those of the cell."""
    edits: tuple[TextEdit, ...] = ()
    hunks: tuple[Hunk, ...] = ()
    """What its fix alone does in the first pass."""
    statement: Excerpt | None = None
    related: tuple[Location, ...] = ()
    """The other sites of a finding that is made once for a project."""
    never_worked: bool = False
    """No known release accepts it, so it is no cost of the upgrade."""


class Problem(NamedTuple):
    """A file that could not be handled."""

    path: str
    message: str


class Rewrite(NamedTuple):
    file: SourceFile
    old: bytes
    new: bytes


@dataclass
class FileResult:
    file: SourceFile
    findings: list[Finding] = field(default_factory=list)
    """In the file as it was read."""
    undecided: list[Finding] = field(default_factory=list)
    """Sites whose meaning depends on a source release that is not known."""
    remaining: list[Finding] = field(default_factory=list)
    """The findings in the rewritten file."""
    rewrite: Rewrite | None = None
    hunks: list[Hunk] = field(default_factory=list)
    """All that `rewrite` does, in Python."""
    partners: frozenset[Path] = frozenset()
    """The files that have to be rewritten together with this one."""
    evidence: Evidence | None = None
    problem: Problem | None = None
    passed_over: Problem | None = None
    """Why a file that has nothing to do with MindSpore was not read. That fails no run."""


@dataclass
class Result:
    """A whole run, in the order of the paths. Code that never worked comes last."""

    options: Options
    files: list[FileResult]
    problems: list[Problem]
    findings: list[Finding]
    undecided: list[Finding]
    remaining: list[Finding]

    @property
    def passed_over(self) -> list[Problem]:
        return [result.passed_over for result in self.files if result.passed_over]

    @property
    def rewrites(self) -> list[Rewrite]:
        return [result.rewrite for result in self.files if result.rewrite]
