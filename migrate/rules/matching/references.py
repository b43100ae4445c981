"""The proposals at one use of a library's name: written rules first, then what the history says."""

import ast
from collections.abc import Iterator

from migrate.rules.catalogue import Entry, Loss
from migrate.rules.derived.calls import check_call, check_inputs
from migrate.rules.derived.catalogue import only_fails
from migrate.rules.derived.kinds import check_kind
from migrate.rules.derived.names import is_borrowed, loss_site, move_reference
from migrate.rules.matching.calls import apply_fit, first_fit, unseen_calls
from migrate.rules.matching.functions import at_reference
from migrate.rules.matching.guarded import on_target
from migrate.rules.matching.operators import change_operator
from migrate.rules.matching.stand_ins import class_as_value, old_function
from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.scan import Scan
from migrate.rules.site import NameSite
from migrate.semantics.arguments import shape_of
from migrate.semantics.guards import attempts, is_guarded
from migrate.semantics.names.origins import import_name
from migrate.semantics.names.references import Reference, imports_behind, within
from migrate.semantics.values import NOT


def examine(scan: Scan, reference: Reference) -> list[Proposal]:
    """If the name moves, they are tied together."""
    entry = scan.catalogue.entry(reference.name)
    proposals = list(filter(scan.concerns, written(scan, reference, entry)))
    if entry.current and reference.call and not any(proposal.overrules for proposal in proposals):
        proposals += filter(
            scan.concerns, list(_derived(scan, reference, reference.call, entry.current, proposals))
        )
    if not (proposals or entry.loss):
        proposals += filter(None, [check_kind(scan, reference)])
    proposals = [proposal for proposal in proposals if proposal.is_finding]
    if entry.loss and not any(_replaces_move(proposal, entry.loss) for proposal in proposals):
        proposals = _with_move(scan, reference, entry.loss, proposals)
    return (
        []
        if proposals and _is_chosen_by_release(scan, reference, entry)
        else list(on_target(scan, proposals))
    )


def _replaces_move(proposal: Proposal, loss: Loss) -> bool:
    return proposal.overrules and proposal.rule.kind != "modernise" and bool(proposal.fix or not loss.new)


def _is_chosen_by_release(scan: Scan, reference: Reference, entry: Entry) -> bool:
    """Whether a name has several meanings, of which the target takes another."""
    module, catalogue = scan.module, scan.catalogue
    if not reference.alternatives or not any(
        is_guarded(module, a) for a in imports_behind(module, reference)
    ):
        return False
    own = [a for a in imports_behind(module, reference) if import_name(module, a) == reference.prefix]
    if own and all(scan.runs(alias) is NOT and not attempts(module, alias) for alias in own):
        return True
    rest = reference.name[len(reference.prefix) :]
    others = (other + rest for other in reference.alternatives if isinstance(other, str))
    is_dead_branch = catalogue.is_missing(reference.prefix)
    return is_dead_branch or bool(entry.loss and not all(map(catalogue.is_missing, others)))


def _with_move(scan: Scan, reference: Reference, loss: Loss, calls: list[Proposal]) -> list[Proposal]:
    if reference.skipped:
        reference = Reference(reference.node, reference.name, reference.root, reference.prefix)
    elif reference.indirect and isinstance(reference.node, ast.Attribute):
        # The class is named, and so reported, where the subclass is defined.
        return calls
    if is_borrowed(scan.module, reference, loss):
        reason = "the name comes through an alias or another file, which has to change with it"
        calls = [call.refused(reason) if call.rule.release else call for call in calls]
        return [*_lent_from_outside(scan, reference, loss), *calls]
    moved = move_reference(scan, reference, loss)
    if not scan.concerns(moved):
        return calls
    tie = reference.node
    return [moved.tied(tie), *(call.tied(tie) if goes_with_move(call, loss) else call for call in calls)]


def goes_with_move(proposal: Proposal, loss: Loss) -> bool:
    """Whether the old name has to stay unless this is mended too."""
    is_optional = proposal.rule.kind == "modernise" and not (proposal.rule.moves or proposal.overrules)
    return not (is_optional or proposal.is_aside or only_fails(proposal, loss.release))


def _lent_from_outside(scan: Scan, reference: Reference, loss: Loss) -> Iterator[Proposal]:
    """A lost name is reported where it is imported from the library, unless the run leaves that file out."""
    module = scan.module
    for alias in imports_behind(module, reference):
        match module.parents[alias]:
            case ast.ImportFrom(module=source, level=level):
                file = module.project.locate(module.path, source or alias.name, level)
            case _:
                file = module.project.locate(module.path, alias.name)
        if file and file not in scan.run and file / "__init__.py" not in scan.run:
            site = loss_site(scan, loss, reference.node, reference)
            yield site.report(f"it is imported through {file.name}, which is not part of this run")
            return


def written(scan: Scan, reference: Reference, entry: Entry) -> Iterator[Proposal]:
    call = reference.call
    for rule, patterns in entry.patterns.items():
        site = NameSite(scan, rule, reference)
        if "class" in rule.stand_ins and not _is_named_here(scan, reference, entry):
            continue
        if call is None and "class" in rule.stand_ins:
            proposal = class_as_value(site, patterns)
        elif call is None:
            proposal = unseen_calls(site, patterns)
        elif patterns[0].call.inputs is not None:
            proposal = change_operator(site, call, patterns)
        else:
            fit = first_fit(site, patterns, call, reference.skipped)
            proposal = fit and apply_fit(site, fit, reference.name, call, reference.skipped)
        if proposal and not proposal.fix and (adapter := rule.stand_ins.get(patterns[0].name)):
            proposal = old_function(site, adapter) or proposal
        if proposal:
            yield proposal
    for rule, name in entry.functions.items():
        yield from at_reference(scan, rule, name, reference)


def _is_named_here(scan: Scan, reference: Reference, entry: Entry) -> bool:
    """An alias and a subclass get their stand-in at the place that names the class."""
    is_inherited = reference.indirect and isinstance(reference.node, ast.Attribute)
    return not (is_inherited or (entry.loss and is_borrowed(scan.module, reference, entry.loss)))


def _derived(
    scan: Scan, reference: Reference, call: ast.Call, current: str, others: list[Proposal]
) -> Iterator[Proposal]:
    if not within(current, LIBRARY):
        return
    proposal = check_call(scan, reference.name, current, call, skipped=reference.skipped)
    if proposal and call.args and not reference.skipped and _is_method(scan, current):
        # `Tensor.asnumpy(x)` passes the receiver, unless the method is static.
        proposal = check_call(scan, reference.name, current, call, skipped=1)
    if proposal and proposal.never_worked and _may_run_another(scan, reference, call):
        proposal = None
    if proposal and reference.alternatives:
        proposal = proposal.refused("the name may also refer to something else here")
    # A written rule that mends the keywords has the last word on why the target rejects them.
    if proposal and not (proposal.kind == "required" and any(other.kind == "required" for other in others)):
        yield proposal
    if not reference.indirect:
        yield from check_inputs(scan, reference.name, current, call)


def _may_run_another(scan: Scan, reference: Reference, call: ast.Call) -> bool:
    """Whether the name has another meaning for which the call may be meant. That one is checked in turn."""
    rest, shape = reference.name[len(reference.prefix) :], shape_of(call, reference.skipped)
    return any(
        not isinstance(other, str) or scan.catalogue.accepted(other + rest, shape)
        for other in reference.alternatives
    )


def _is_method(scan: Scan, name: str) -> bool:
    kinds = [getattr(scan.catalogue.lookup(part), "kind", None) for part in (name.rpartition(".")[0], name)]
    return kinds == ["class", "function"]
