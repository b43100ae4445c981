"""Behind a test of the release, keep the proposals of the branch that the target runs."""

from collections.abc import Iterable, Iterator

from migrate.api.releases import label
from migrate.rules.model import Proposal
from migrate.rules.scan import Scan
from migrate.semantics.guards import is_fallback, is_guarded
from migrate.semantics.values import NOT, UNKNOWN
from migrate.semantics.versions.outcomes import runs_on

UNREAD_TEST = "it is behind a test of the release that cannot be worked out"


def on_target(scan: Scan, proposals: Iterable[Proposal]) -> Iterator[Proposal]:
    for proposal in proposals:
        if not is_guarded(scan.module, proposal.node):
            yield proposal
        elif kept := _guarded(scan, proposal):
            yield kept


def _guarded(scan: Scan, proposal: Proposal) -> Proposal | None:
    node, source = proposal.node, scan.source
    runs = scan.runs(node)
    if runs is NOT or proposal.kind == "modernise":
        return None
    if not proposal.certain:
        # A branch for the releases since a change is written with the new meaning.
        earlier = (release for release in scan.finals if release < proposal.release)
        if is_fallback(scan.module, node) or all(scan.runs(node, release) is NOT for release in earlier):
            return None
        if source is not None and runs_on(scan.module, node, scan.as_written(source)) is NOT:
            return proposal.refused(
                f"it does not run on {label(source)}, so the release that it was written for is not known"
            )
    if runs is UNKNOWN:
        return proposal.refused(UNREAD_TEST)
    return proposal
