"""Upgrade only the changes that a person has accepted."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.editing.edits import Edit, flatten, splice
from migrate.engine.comments import mark, waiver
from migrate.engine.files.documents import open_document
from migrate.engine.model import FileResult, Finding, Hunk, Result, Rewrite, SourceFile
from migrate.engine.plan import Job
from migrate.engine.run import summarise
from migrate.engine.worker import Worker
from migrate.source.ignores import HOLD, without_holds

Decision = Literal["accept", "skip", "waive", "unseen"]


class Change(NamedTuple):
    """What is made as a whole or not at all."""

    file: SourceFile
    findings: tuple[Finding, ...]
    hunks: tuple[Hunk, ...]


def changes_of(result: Result) -> list[Change]:
    """Needs a run with `Options.with_edits` and `with_statements`."""
    changes = []
    for item in filter(lambda item: item.rewrite, result.files):
        for findings in _together([finding for finding in item.findings if finding.fixable]):
            hunks = dict.fromkeys(hunk for finding in findings for hunk in finding.hunks)
            changes.append(Change(item.file, tuple(findings), tuple(hunks)))
    return changes


def _together(findings: list[Finding]) -> list[list[Finding]]:
    """Sites that share a fix, and one rule's sites in one statement, which no comment can tell apart."""
    sharing: dict[object, list[int]] = defaultdict(list)
    for index, finding in enumerate(findings):
        for key in _ties(finding):
            sharing[key].append(index)
    groups, taken = [], set[int]()
    for first in range(len(findings)):
        members = [] if first in taken else [first]
        taken.add(first)
        for member in members:
            linked = {other for key in _ties(findings[member]) for other in sharing.pop(key, ())}
            members += linked - taken
            taken |= linked
        groups.append([findings[index] for index in sorted(members)])
    return list(filter(None, groups))


def _ties(finding: Finding) -> list[object]:
    # Outside Python, a rule is switched off for the whole file.
    return [(finding.rule, finding.cell, finding.statement), *filter(None, [finding.hunks])]


def reviewed(job: Job, decisions: Mapping[Change, Decision]) -> Result:
    """The others are held by comments, which stay with their sites through the passes, and then go."""
    held: dict[SourceFile, list[tuple[Finding, Decision]]] = defaultdict(list)
    for change, decision in decisions.items():
        if decision != "accept":
            held[change.file] += [(finding, decision) for finding in change.findings]
    originals: dict[Path, bytes] = {}
    prepared: dict[Path, SourceFile] = {}
    worker = Worker(job.options, job.files, job.tree)
    for file, findings in held.items():
        if file.holds_python:
            originals[file.path] = open_document(file).data
            prepared[file.path] = file._replace(data=_commented(worker, file, findings))
        else:
            prepared[file.path] = file._replace(
                ignored=file.ignored | {finding.rule for finding, _ in findings}
            )
    result = job.with_files(lambda file: prepared.get(file.path, file)).run()
    files = [
        _restored(item, originals[item.file.path]) if item.file.path in originals else item
        for item in result.files
    ]
    return summarise(result.options, files, result.problems)


def _commented(worker: Worker, file: SourceFile, findings: list[tuple[Finding, Decision]]) -> bytes:
    for program in range(open_document(file).programs):
        document = open_document(file, program)
        module = worker.project_of(file).open(file.path, document.text)
        starts = {document.locate(number): start for number, start in enumerate(module.lines.starts, 1)}
        edits: dict[Edit, None] = {}
        waived: dict[int, dict[str, None]] = defaultdict(dict)
        for finding, decision in findings:
            if (start := starts.get((finding.cell, finding.line))) is not None:
                edits[mark(module, start, HOLD.get(decision, HOLD["unseen"]), finding.rule)] = None
                waived[start].update({finding.rule: None} if decision == "waive" else {})
        edits |= {waiver(module, start, ", ".join(rules)): None for start, rules in waived.items() if rules}
        file = file._replace(data=document.encode(splice(document.text, flatten(document.text, edits))))
    assert file.data is not None
    return file.data


def _restored(item: FileResult, original: bytes) -> FileResult:
    file = item.file._replace(data=item.rewrite.new if item.rewrite else item.file.data)
    for program in range(open_document(file).programs):
        document = open_document(file, program)
        file = file._replace(data=document.encode(without_holds(document.text)))
    assert file.data is not None
    return replace(item, rewrite=Rewrite(item.file, original, file.data) if file.data != original else None)
