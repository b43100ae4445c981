"""Run the rules over many files, and put the results together."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from migrate.engine.files.tree import FileTree
from migrate.engine.model import FileResult, Finding, Location, Options, Problem, Result, SourceFile
from migrate.engine.parallel import handle_all, latest_worker
from migrate.engine.worker import Worker, catalogue_for


def run(
    files: Sequence[SourceFile],
    options: Options,
    problems: Sequence[Problem] = (),
    advance: Callable[[int], None] = lambda count: None,
    worker: type[Worker] = Worker,
    tree: FileTree | None = None,
    only: Collection[Path] | None = None,
) -> Result:
    """Nothing is written: every file is judged against the others as they are on disk.

    With `only`, just those files are handled, and just as they would be among all.
    """
    results = {}
    make_worker = partial(worker, options, files, tree or FileTree())
    wanted = [file for file in files if only is None or file.path in only]
    for result in handle_all(wanted, make_worker, options.jobs):
        results[result.file.path] = result if result.file.editable else _unedited(result)
        advance(1)
    if waiting := [path for path, result in results.items() if result.partners and not result.rewrite]:
        _rewrite_groups(results, waiting, latest_worker())
    return summarise(options, [results[file.path] for file in files if file.path in results], problems)


def summarise(options: Options, files: list[FileResult], problems: Sequence[Problem]) -> Result:
    once = {rule.id for rule in catalogue_for(options).rules.values() if rule.once}
    return Result(
        options,
        files,
        problems=sorted({*problems, *(result.problem for result in files if result.problem)}),
        findings=_grouped(((result.file, result.findings) for result in files), once),
        undecided=_grouped(((result.file, result.undecided) for result in files), once),
        remaining=_grouped(((result.file, result.remaining) for result in files), once),
    )


def _unedited(result: FileResult) -> FileResult:
    reason = "it is a link, and its target is not among the files of this run"
    findings = [
        replace(finding, fixable=False, reason=reason, edits=()) if finding.fixable else finding
        for finding in result.findings
    ]
    return replace(result, findings=findings, remaining=findings, rewrite=None)


def _rewrite_groups(results: dict[Path, FileResult], waiting: list[Path], worker: Worker) -> None:
    """Redo together the files that one change spans."""
    groups: dict[Path, frozenset[Path]] = {}
    for path in sorted(waiting):
        group = frozenset[Path]()
        while not (needed := {path, *results[path].partners}) <= groups.get(path, group):
            group = group.union(needed, *(groups.get(member, ()) for member in needed))
            for result in worker.handle([worker.run[member] for member in sorted(group)]):
                result.partners |= group
                results[result.file.path], groups[result.file.path] = result, group


def _grouped(by_file: Iterable[tuple[SourceFile, list[Finding]]], once: set[str]) -> list[Finding]:
    """Fold the findings of a rule that speaks once for a project into the first of them."""
    found: list[Finding] = []
    others: dict[tuple[Path | None, str], tuple[int, list[Location]]] = {}
    for file, findings in by_file:
        for finding in findings:
            key = file.root, finding.rule
            if finding.rule in once and not finding.fixable:
                if key in others:
                    others[key][1].append(Location(finding.path, finding.line, finding.column, finding.cell))
                    continue
                others[key] = len(found), []
            found.append(finding)
    for index, related in others.values():
        found[index] = replace(found[index], related=tuple(related))
    return sorted(found, key=lambda finding: finding.never_worked)
