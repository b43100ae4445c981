"""Point a failing import at the new name, or remove it once nothing uses it, together with its uses."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from migrate.editing.edits import Edit, Imported
from migrate.rules.catalogue import Loss, last_word
from migrate.rules.derived.catalogue import short
from migrate.rules.derived.names import is_borrowed, loss_site
from migrate.rules.matching.references import examine, goes_with_move, written
from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.scan import Scan
from migrate.rules.site import Site
from migrate.semantics.guards import is_optional
from migrate.semantics.model import Code
from migrate.semantics.names.exports import is_exported, users
from migrate.semantics.names.origins import import_name
from migrate.semantics.names.references import Reference, references, within
from migrate.semantics.names.scopes import binders, local_name
from migrate.source.module import Place, Reason, Unprovable
from migrate.source.text import LINE_END

Outcomes = dict[Reference, list[Proposal]]


class ImportChange(NamedTuple):
    proposal: Proposal
    uses: Outcomes
    scan: Scan
    """For the rest of the file, which may spell names through the new import."""


def change_import(scan: Scan, alias: ast.alias, loss: Loss, uses: Sequence[Reference]) -> ImportChange:
    site = loss_site(scan, loss, alias)
    try:
        redirect = _redirect(scan, alias, loss)
    except Unprovable as refusal:
        refused = {use: [item.refused(refusal.reason) for item in examine(scan, use)] for use in uses}
        change = ImportChange(site.report(refusal.reason), refused, scan)
    else:
        change = _redirected(site, loss, redirect, uses) if redirect else _removed(site, loss, uses)
    marked = {
        use: [replace(item, via=change.proposal) for item in found] for use, found in change.uses.items()
    }
    return change._replace(uses=marked)


def _new_name(scan: Scan, alias: ast.alias, loss: Loss) -> str | None:
    return loss.new and loss.new + import_name(scan.module, alias)[len(loss.old) :]


def _redirect(scan: Scan, alias: ast.alias, loss: Loss) -> Imported | None:
    name, new = import_name(scan.module, alias), _new_name(scan, alias, loss)
    if is_optional(scan.module, alias):
        raise Unprovable("the import is optional, so the program now carries on without it")
    if new and scan.catalogue.has_call_rules_within(name) and _calls_change_elsewhere(scan, alias, name):
        raise Unprovable("other files take it from here, and their calls would have to change too")
    return _redirection(scan, alias, name, new) if new and not new.endswith(")") else None


def _redirected(
    site: Site[ast.alias], loss: Loss, redirect: Imported, uses: Sequence[Reference]
) -> ImportChange:
    """The import and its uses change together."""
    alias, module = site.node, site.module
    scan = replace(site.scan, speller=site.scan.speller.redirecting(alias, redirect))
    outcomes = {use: examine(scan, use) for use in uses}
    needed = [use for use in uses if not _may_stay(scan, alias, loss, redirect, use, outcomes[use])]
    if stuck := next((use for use in needed if not _is_mended(loss, outcomes[use])), None):
        place = Place(module, stuck.node)
        reason = Reason(place, " uses the same import and cannot be changed")
        refused = {use: [item.refused(reason) for item in found] for use, found in outcomes.items()}
        return ImportChange(site.report("its use at ", place, " cannot be changed"), refused, site.scan)
    site.rebind(module, alias, redirect)
    tied = {
        use: [item.tied(alias, serves=use in needed and goes_with_move(item, loss)) for item in found]
        for use, found in outcomes.items()
    }
    return ImportChange(site.fixed().tied(alias), tied, scan)


def _may_stay(
    scan: Scan, alias: ast.alias, loss: Loss, redirect: Imported, use: Reference, found: list[Proposal]
) -> bool:
    """Whether a use that is not changed still means what it did."""
    name, new = import_name(scan.module, alias), _new_name(scan, alias, loss) or ""
    keeps_name = (
        _binds_package(scan, alias)
        or alias.name == "*"
        or local_name(alias) == (redirect.local or redirect.name)
    )
    # A member that is missing from the new module fails there as loudly as it does now. But a
    # warning about its numbers is tied to the old name, and would be lost.
    still_fails = scan.catalogue.is_missing(new + use.name[len(name) :]) and all(
        p.kind != "preserve" for p in found
    )
    return keeps_name and (still_fails or (new == name and not found))


def _binds_package(scan: Scan, alias: ast.alias) -> bool:
    return isinstance(scan.module.parents[alias], ast.Import) and not alias.asname


def _removed(site: Site[ast.alias], loss: Loss, uses: Sequence[Reference]) -> ImportChange:
    """Each use may change by itself. The import goes once all of them have."""
    alias, module, scan = site.node, site.module, site.scan
    outcomes = {use: examine(scan, use) for use in uses}
    stuck = next((use for use in uses if not _is_mended(loss, outcomes[use])), None)
    is_replaced = loss.new is not None or (uses and not _binds_package(scan, alias) and alias.name != "*")
    stand_in = scan.catalogue.entry(import_name(module, alias)).stand_in
    is_lent = is_exported(module, alias, local_name(alias))
    if not stuck and (stand_in or (is_replaced and not is_lent)):
        if stand_in and is_lent and (refusal := _lend(site, stand_in)):
            return ImportChange(site.report(refusal), outcomes, scan)
        site.rebind(module, alias, None)
        tied = {
            use: [item.tied(alias, needs=False, serves=goes_with_move(item, loss)) for item in found]
            for use, found in outcomes.items()
        }
        return ImportChange(site.fixed().tied(alias, serves=False), tied, scan)
    proposals = [item for found in outcomes.values() for item in found]
    if not (loss.new or any(item.fix or any(call.new for call in item.rule.calls) for item in proposals)):
        return ImportChange(site.report("no successor is known to behave the same"), outcomes, scan)
    if stuck:
        return ImportChange(
            site.report("its use at ", Place(module, stuck.node), " cannot be changed"), outcomes, scan
        )
    return ImportChange(site.report("other files may use it"), outcomes, scan)


def _lend(site: Site[ast.alias], stand_in: str) -> Reason | None:
    """Other files go on finding the old name here. Returns why they cannot."""
    module, alias = site.module, site.node
    statement = module.statement(alias)
    end = module.span(statement).end
    if module.parents[statement] is not module.tree or module.lines.after(end).lstrip().startswith(";"):
        return Reason("other files may use it")
    # It goes on the next line, since the import's own may be deleted.
    end, newline = module.lines.around(end).end, module.lines.newline
    line_end = LINE_END.match(module.text, end)
    try:
        line = f"{local_name(alias)} = {site.adapter(stand_in)}"
        start, text = (line_end.end(), line + newline) if line_end else (end, newline + line)
        site.add(module, statement, Edit(module.path, start, start, (text,)))
    except Unprovable as refusal:
        return refusal.reason
    return None


def _is_mended(loss: Loss, found: list[Proposal]) -> bool:
    needed = [proposal for proposal in found if goes_with_move(proposal, loss)]
    return bool(needed) and all(proposal.fix is not None for proposal in needed)


def _calls_change_elsewhere(scan: Scan, alias: ast.alias, name: str) -> bool:
    """Whether another file gets a moved name from this one, and needs more than the move."""
    module, project = scan.module, scan.module.project
    words = project.stars.candidates(module, alias) if alias.name == "*" else [local_name(alias)]
    takers = [users(module, word) for word in sorted(words)] if project.graph.is_imported(module.path) else []
    if any(found.guessed for found in takers):
        return True
    for path in dict.fromkeys(path for found in takers for path in found.files):
        other = project.load(path)
        if other is None or _needs_more_than_move(replace(scan, module=other, code=Code(other)), name):
            return True
    return False


def _needs_more_than_move(scan: Scan, name: str) -> bool:
    for reference in references(scan.module, name.partition(".")[0]):
        entry = scan.catalogue.entry(reference.name)
        if entry.loss and within(reference.name, name) and is_borrowed(scan.module, reference, entry.loss):
            proposals = (
                item for item in written(scan, reference, entry) if item.is_finding and not item.is_aside
            )
            if scan.speller.is_module(entry.current or "") or any(
                p.rule.kind != "modernise" for p in proposals
            ):
                return True
    return False


def _redirection(scan: Scan, alias: ast.alias, old: str, new: str) -> Imported | None:
    """The import that replaces this one; None when the file already has a way to say the new name."""
    module, catalogue, speller = scan.module, scan.catalogue, scan.speller
    local = local_name(alias)
    is_plain = isinstance(module.parents[alias], ast.Import)
    if alias.name == "*":
        return _star_redirection(scan, alias, old, new)
    if is_plain and not alias.asname:
        if not catalogue.history.is_module(new, catalogue.target):
            new = getattr(catalogue.lookup(new), "home", new)
        return Imported(None, new)
    parent = new.rpartition(".")[0]
    is_importable = speller.is_module(parent) or catalogue.history.is_module(parent, catalogue.target)
    if within(new, LIBRARY) and parent and not is_importable:
        return None
    word = last_word(new)
    has_one_meaning = len(binders(module, local)) == 1 and all(
        isinstance(node.ctx, ast.Load) for node in module.names.get(local, ())
    )
    may_rename = not alias.asname and not word.startswith("_") and has_one_meaning
    if may_rename and word != local and not is_exported(module, alias, local):
        first_use = min(module.names.get(local, ()), key=lambda node: node.lineno, default=alias)
        existing = speller.through_imports(module, new, first_use, None)
        if existing and existing[0] == word:
            return None
        if word not in module.names and not binders(module, word):
            local = speller.free_name(module, word, new)
    return speller.import_of(new, local, prefer_plain=is_plain)


def _star_redirection(scan: Scan, alias: ast.alias, old: str, new: str) -> Imported:
    module, catalogue = scan.module, scan.catalogue
    path = (
        new
        if catalogue.history.is_module(new, catalogue.target)
        else getattr(catalogue.lookup(new), "home", new)
    )
    provided = catalogue.history.exports(path, catalogue.target)
    if provided is None:
        raise Unprovable(f"it is not known which names `{short(path)}` provides")
    before = module.project.stars.candidates(module, alias)
    for word in sorted(module.names.keys() & (provided ^ set(before))):
        if word in provided or catalogue.entry(f"{old}.{word}").current == f"{new}.{word}":
            raise Unprovable(f"a star import of `{short(path)}` would change what `{word}` means")

    return Imported(path, "*")
