"""What the rules know while they look at one file: its code, the target and the source release."""

import ast
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from migrate.api.releases import Release
from migrate.rules.agreement import SharedWork
from migrate.rules.catalogue import Catalogue
from migrate.rules.matching.spelling import Speller
from migrate.rules.model import Proposal
from migrate.semantics.model import Code
from migrate.semantics.values import Certainty
from migrate.semantics.versions.installed import Installed
from migrate.semantics.versions.outcomes import runs_on
from migrate.source.module import Module

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Scan:
    """One file, for one target."""

    module: Module
    code: Code
    catalogue: Catalogue
    named: Release | None
    """The source release, which only the user names."""
    run: Collection[Path]
    """The files that may be edited."""
    speller: Speller
    asked: Release | None = None
    """The patch release that the user named, where the history has only an earlier one."""

    work: SharedWork | None = None
    """In a report, what this file's scans for other targets have found."""

    def shared(self, part: Callable[..., Iterable[_Result]], *arguments: Hashable) -> Iterable[_Result]:
        """Do a part of the scan, unless it was done for a target for which it comes out the same."""
        agreement = self.catalogue.agreement
        if agreement is None or self.work is None:
            return part(self, *arguments)
        return agreement.once(self.work.setdefault((part, arguments), []), lambda: [*part(self, *arguments)])

    @property
    def source(self) -> Release | None:
        """No later than the target."""
        if self.named is None or self.catalogue.is_after(self.named):
            return self.named
        return self.catalogue.target

    @property
    def target(self) -> Release:
        return self.asked or self.catalogue.target

    @property
    def finals(self) -> list[Release]:
        """The releases up to the target, without the candidates."""
        releases = self.catalogue.history.releases[: self.catalogue.index + 1]
        return [release for release in releases if not release.is_prerelease]

    def installed(self, release: Release) -> Installed:
        return self.catalogue.installed(release)

    def as_written(self, release: Release) -> Installed:
        """The same, for a program whose tests of the version as text are not mended."""
        return self.installed(release)._replace(as_meant=False)

    def runs(self, node: ast.AST, release: Release | None = None) -> Certainty:
        """Whether the code's tests of the release let a node run on one, by default the target."""
        return runs_on(self.module, node, self.installed(release or self.target))

    def predates(self, release: Release) -> bool:
        return self.named is not None and (self.catalogue.is_before(release) or self.named < release)

    def concerns(self, proposal: Proposal) -> bool:
        """False when `--from` says that the site already has the new meaning."""
        return proposal.certain or self.named is None or self.predates(proposal.release)
