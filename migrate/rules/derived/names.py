"""Respell a name that moved, and tell when an import fails."""

import ast

from migrate.api.model import Absent
from migrate.api.releases import label
from migrate.rules.catalogue import Catalogue, Loss, about_target
from migrate.rules.derived.catalogue import MOVED, short
from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.scan import Scan
from migrate.rules.site import Site
from migrate.semantics.names.origins import import_name
from migrate.semantics.names.references import Reference, imports_behind, within
from migrate.source.module import Module, Node, Unprovable


def loss_site(scan: Scan, loss: Loss, node: Node, reference: Reference | None = None) -> Site[Node]:
    site = Site(scan, loss.rule, node, reference)
    site.release, site.message, site.remedy, site.certain = (
        loss.release,
        loss.message,
        loss.remedy,
        loss.certain,
    )
    if scan.catalogue.is_missing(loss.old):
        site.kind = "required"
    return site


def is_borrowed(module: Module, reference: Reference, loss: Loss) -> bool:
    """Whether the lost name is spelled elsewhere: in an assignment, or in another file's import."""
    direct = (
        within(import_name(module, a), reference.name.partition(".")[0])
        for a in imports_behind(module, reference)
    )
    return within(reference.prefix, loss.old) and not reference.indirect and not any(direct)


def move_reference(scan: Scan, reference: Reference, loss: Loss) -> Proposal:
    module, catalogue = scan.module, scan.catalogue
    site = loss_site(scan, loss, reference.node, reference)
    if loss.new is None:
        return site.report("no successor is known to behave the same")
    covered = reference.prefix if within(reference.prefix, loss.old) else loss.old
    new = loss.new + covered[len(loss.old) :]
    node = reference.node
    try:
        if not (covered == reference.name and reference.is_getattr):
            site.require_spelled()
        for _ in range(reference.name.count(".") - covered.count(".")):
            assert isinstance(node, ast.Attribute)
            node = node.value
        if node is reference.node and scan.speller.is_module(new):
            is_class = reference.call or isinstance(module.parents[node], ast.ClassDef)
            if is_class:
                raise Unprovable(f"`{short(new)}` is a module, and this code needs a class")
            if catalogue.has_call_rules_within(covered, False):
                raise Unprovable("the module is used as a value, so the calls of its members cannot be seen")
        text = site.spell(new.removesuffix("()")) + ("()" if new.endswith("()") else "")
        if text != ast.unparse(node):
            site.replace(module, node, text)
    except Unprovable as refusal:
        return site.report(refusal.reason)
    return site.fixed()


def import_loss(catalogue: Catalogue, module: Module, alias: ast.alias, name: str) -> Loss | None:
    """An import also fails when its path has become an attribute that only looks like a module."""
    if loss := catalogue.entry(name).loss:
        return loss
    return _lost_module(catalogue, getattr(module.parents[alias], "module", None) or name, name)


@about_target
def _lost_module(catalogue: Catalogue, path: str, name: str) -> Loss | None:
    history = catalogue.history
    if not within(path, LIBRARY) or history.is_module(path, catalogue.target):
        return None
    was_module = [
        i for i, release in enumerate(history.releases[: catalogue.index]) if history.is_module(path, release)
    ]
    if catalogue.lookup(path) is Absent.UNKNOWN:
        return None
    release = history.releases[was_module[-1] + 1] if was_module else catalogue.target
    message = f"On {label(release)}, `{short(path)}` is an attribute and cannot be imported as a module."
    return Loss(MOVED, release, name, name, message, "Import it from where it is defined.", True)
