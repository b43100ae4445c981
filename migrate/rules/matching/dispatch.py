"""Find every site in a file that a written or a derived rule concerns."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from migrate.rules.catalogue import Loss
from migrate.rules.derived.names import import_loss, loss_site
from migrate.rules.matching.adapters import installed
from migrate.rules.matching.functions import at_nodes
from migrate.rules.matching.guarded import UNREAD_TEST, on_target
from migrate.rules.matching.imports import Outcomes, change_import
from migrate.rules.matching.methods import derived_methods, written_methods
from migrate.rules.matching.references import examine
from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.scan import Scan
from migrate.semantics.guards import attempts
from migrate.semantics.names.origins import bound_origins, import_name
from migrate.semantics.names.references import Reference, imports_behind, library_imports, references, within
from migrate.semantics.names.scopes import binders, local_name
from migrate.semantics.values import SURE, UNKNOWN
from migrate.source.module import is_inside


def find_proposals(scan: Scan) -> list[Proposal]:
    module, catalogue = scan.module, scan.catalogue
    found: list[Proposal] = []
    for library in sorted(catalogue.libraries):
        words = catalogue.trigger_words[library]
        named = (word for _, name in library_imports(module, library) for word in name.split("."))
        if library == LIBRARY or not (module.attributes.keys().isdisjoint(words) and words.isdisjoint(named)):
            found += _named(scan, library)
    others = list(written_methods(scan))
    if scan.code.may_meet_library:
        others += at_nodes(scan)
        others += derived_methods(
            scan, {item.node for item in others if item.overrules or item.kind == "required"}
        )
    found += on_target(scan, filter(scan.concerns, others))
    ours = installed(module, catalogue).values() if found else ()
    return [
        item for item in found if item.is_finding and not any(is_inside(node, item.node) for node in ours)
    ]


def _named(scan: Scan, library: str) -> list[Proposal]:
    found = references(scan.module, library)
    proposals: list[Proposal] = []
    outcomes: Outcomes = {}
    for alias, loss, users in _failing_imports(scan, library, found):
        unfixed = loss_site(scan, loss, alias).report("it is one of several alternatives, which all fail")
        runs = scan.runs(alias)
        if runs is not SURE or attempts(scan.module, alias):
            if runs is UNKNOWN:
                proposals.append(loss_site(scan, loss, alias).report(UNREAD_TEST))
            elif attempts(scan.module, alias) and not _has_working_alternative(scan, alias):
                proposals.append(unfixed)
            outcomes.update({user: [] for user in users if not user.alternatives})
        elif scan.concerns(unfixed):
            proposal, changed, scan = change_import(scan, alias, loss, users)
            proposals.append(proposal)
            outcomes.update(changed)
    for _, group in groupby(found, key=attrgetter("node")) if any(r.alternatives for r in found) else ():
        if len(meanings := list(group)) > 1 and outcomes.keys().isdisjoint(meanings):
            outcomes.update(_of_several_meanings(scan, meanings))
    for reference in found:
        proposals += outcomes[reference] if reference in outcomes else scan.shared(examine, reference)
    return proposals


def _failing_imports(
    scan: Scan, library: str, found: list[Reference]
) -> Iterator[tuple[ast.alias, Loss, list[Reference]]]:
    """Each with the references that go through it."""
    module = scan.module
    losses = {
        alias: loss
        for alias, name in library_imports(module, library)
        if (loss := import_loss(scan.catalogue, module, alias, name))
    }
    users: dict[ast.alias, list[Reference]] = {alias: [] for alias in losses}
    for reference in found if losses else ():
        for alias in imports_behind(module, reference):
            if alias in users and within(reference.name, import_name(module, alias)):
                users[alias].append(reference)
    # Imports that keep a name come first, so that the other changes can use it.
    for alias in sorted(losses, key=lambda alias: losses[alias].new is None):
        yield alias, losses[alias], users[alias]


def _of_several_meanings(scan: Scan, meanings: list[Reference]) -> Outcomes:
    """A name with several meanings can be edited when all of them need the same edit."""
    if len(meanings[0].alternatives) != len(meanings) - 1:
        return {}
    found = {meaning: examine(scan, replace(meaning, alternatives=())) for meaning in meanings}
    fixes = {tuple((proposal.rule, proposal.fix) for proposal in proposals) for proposals in found.values()}
    return found if len(fixes) == 1 else {}


def _has_working_alternative(scan: Scan, alias: ast.alias) -> bool:
    module, local = scan.module, local_name(alias)
    others = [binder for binder in binders(module, local) if binder is not alias]
    return not others or any(
        not isinstance(origin, str) or not scan.catalogue.is_missing(origin)
        for binder in others
        for origin in bound_origins(module, local, binder)
    )
