"""Record today's findings, so that later runs report only new ones.

A finding is known by its file, its rule and the text of its line: never by a position or a message.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import tomli

from migrate.engine.files.tree import FileTree
from migrate.engine.model import FileResult, Finding, Options, Result, SourceFile
from migrate.engine.run import summarise
from migrate.engine.worker import Worker, catalogue_for
from migrate.errors import InputError
from migrate.rules.derived.catalogue import DERIVED_RULES
from migrate.semantics.names.project import Project
from migrate.source.text import SourceError, read_limited

FORMAT = 1
MAX_BYTES = 100 * 2**20
_CODE_KEPT = 200
_HEADER = "# Findings that `msmigrate check --baseline` accepts. `--write-baseline` records them."


class Entry(NamedTuple):
    rule: str
    code: str


class Baseline(NamedTuple):
    folder: Path
    """The one that holds the baseline's file. Paths start from it."""
    files: dict[str, Counter[Entry]]

    def name_of(self, file: SourceFile) -> str:
        if file.path.anchor != self.folder.anchor:
            raise InputError(f"{file.shown} is on another drive than the baseline")
        return _storable(Path(os.path.relpath(file.path, self.folder)).as_posix())


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise InputError(f"the baseline {path} does not exist. `--write-baseline` records one.")
    try:
        document = tomli.loads(read_limited(path, MAX_BYTES).decode("utf-8-sig"))
    except SourceError as error:
        raise InputError(f"the baseline {path} {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline: it is not TOML in UTF-8 ({error})") from error
    version, files = document.get("format"), document.get("findings")
    if type(version) is int and version > FORMAT:
        raise InputError(f"the baseline {path} has format {version}, which needs a later msmigrate")
    if version != FORMAT or not isinstance(files, dict):
        raise InputError(f"{path} is not a baseline: it needs `format = {FORMAT}` and a [findings] table")
    for name, entries in files.items():
        if not isinstance(entries, list) or not all(map(_is_entry, entries)):
            raise InputError(f"the baseline {path} is damaged: {name!r} must be a list of [rule, code] pairs")
    counted = {name: Counter(Entry(*entry) for entry in entries) for name, entries in files.items()}
    return Baseline(path.resolve().parent, counted)


def _is_entry(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(isinstance(item, str) for item in value)


def baseline_to_update(path: Path) -> Baseline:
    """A file that holds anything else is refused, not overwritten."""
    return (
        read_baseline(path) if path.exists() and path.stat().st_size else Baseline(path.resolve().parent, {})
    )


def without_known(result: Result, baseline: Baseline) -> Result:
    files = [
        replace(item, findings=_new(item.findings, baseline.files.get(baseline.name_of(item.file)), result))
        for item in result.files
    ]
    return summarise(result.options, files, result.problems)


def _new(findings: list[Finding], recorded: Counter[Entry] | None, result: Result) -> list[Finding]:
    if not (recorded and findings):
        return findings
    unused = recorded.copy()
    unmatched = [finding for finding in findings if not _take(unused, entry_of(finding))]
    # A later msmigrate may have written a rule for what it once derived, or renamed one.
    rules, options = catalogue_for(result.options).rules, result.options
    handed_on = Counter(
        Entry("", entry.code)
        for entry in unused.elements()
        if entry.rule not in rules or (entry.rule in DERIVED_RULES and _was_run(entry.rule, options))
    )
    return [finding for finding in unmatched if not _take(handed_on, entry_of(finding)._replace(rule=""))]


def _take(unused: Counter[Entry], entry: Entry) -> bool:
    if not unused[entry]:
        return False
    unused[entry] -= 1
    return True


def updated(baseline: Baseline, result: Result, options_of: Mapping[Path, Options]) -> Baseline:
    """What the run did not look at keeps its entries: other files, unreadable ones, and rules that are off.

    The run has to be made by a `Recorder`.
    """
    files = {
        name: entries for name, entries in baseline.files.items() if os.path.lexists(baseline.folder / name)
    }
    for item in result.files:
        name, options = baseline.name_of(item.file), options_of.get(item.file.path, result.options)
        old = files.get(name, Counter[Entry]()).elements()
        kept = Counter(entry for entry in old if item.problem or not _was_run(entry.rule, options))
        alone = item.alone if isinstance(item, RecordedFile) else []
        files[name] = kept | Counter(map(entry_of, item.findings)) | Counter(map(entry_of, alone))
    return baseline._replace(files={name: entries for name, entries in files.items() if entries})


@dataclass
class RecordedFile(FileResult):
    alone: list[Finding] = field(default_factory=list)


class _WatchedRun(dict[Path, SourceFile]):
    """Notes which files a check has asked about."""

    def __init__(self, files: Mapping[Path, SourceFile]) -> None:
        super().__init__(files)
        self.asked: set[object] = set()

    def __contains__(self, path: object) -> bool:
        self.asked.add(path)
        return super().__contains__(path)


class Recorder(Worker):
    """Also checks each file as a run of that file alone would, as a hook may make it.

    A lost name is reported where it is imported from MindSpore; in a run without that file, at its uses.
    """

    def __init__(self, options: Options, files: Sequence[SourceFile], tree: FileTree | None = None) -> None:
        super().__init__(options, files, tree)
        self.run = self._watched = _WatchedRun(self.run)

    def _handle(self, project: Project, files: Sequence[SourceFile]) -> list[FileResult]:
        self._watched.asked.clear()
        results = super()._handle(project, files)
        if self._watched.asked <= {file.path for file in files}:
            return results
        alone = Worker(self.options, files, self.tree)._handle(project, files)
        pairs = zip(results, alone, strict=True)
        return [RecordedFile(**vars(result), alone=single.findings) for result, single in pairs]


def _was_run(rule_id: str, options: Options) -> bool:
    rule = catalogue_for(options).rules.get(rule_id)
    return rule is None or options.chosen.allows(rule.id, rule.kind)


def entry_of(finding: Finding) -> Entry:
    return Entry(finding.rule, _storable(" ".join(finding.code.split())[:_CODE_KEPT]))


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def write_baseline(path: Path, baseline: Baseline) -> None:
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_bytes("".join(f"{line}\n" for line in _lines(baseline)).encode())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"the baseline {path} cannot be written: {error.strerror}") from error


def _lines(baseline: Baseline) -> Iterator[str]:
    """One line for each finding, so that a diff shows just those that came or went."""
    yield from (_HEADER, f"format = {FORMAT}", "", "[findings]")
    for name, entries in sorted(baseline.files.items()):
        yield f"{_quoted(name)} = ["
        yield from (f"    [{_quoted(rule)}, {_quoted(code)}]," for rule, code in sorted(entries.elements()))
        yield "]"


def _quoted(text: str) -> str:
    """JSON's strings are TOML's, except that TOML also wants DEL escaped."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
