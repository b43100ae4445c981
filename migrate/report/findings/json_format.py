"""Findings as JSON."""

import json
from collections import Counter
from collections.abc import Sequence

from migrate.api.releases import label
from migrate.engine.model import Finding, Result
from migrate.engine.suggestion import Suggestion

_KEYS = (
    *("path", "line", "column", "end_line", "end_column", "rule", "kind", "release"),
    *("message", "remedy", "fixable", "reason", "code", "never_worked"),
)


def finding_record(finding: Finding) -> dict[str, object]:
    record = {key: getattr(finding, key) for key in _KEYS}
    if finding.cell is not None:
        record["cell"] = finding.cell
    if finding.related:
        record["related"] = [location._asdict() for location in finding.related]
    return record


def findings_json(
    result: Result, findings: Sequence[Finding], suggestion: Suggestion | None, **more: object
) -> str:
    options = result.options
    document = {
        "from": options.source and label(options.source),
        "to": label(options.target),
        "files": len(result.files),
        "findings": [finding_record(finding) for finding in findings],
        "undecided": [finding_record(finding) for finding in result.undecided],
        "undecided_by_rule": dict(sorted(Counter(finding.rule for finding in result.undecided).items())),
        "suggested_from": suggestion and label(suggestion.release),
        "errors": [problem._asdict() for problem in result.problems],
        "passed_over": [problem._asdict() for problem in result.passed_over],
    }
    return json.dumps(document | more, indent=2)
