"""Report the use of a member that the target's class lacks, unless the project supplies it."""

import ast

from migrate.api.model import Absent, Symbol
from migrate.rules.catalogue import Catalogue, Loss, last_word
from migrate.rules.derived.catalogue import REMOVED
from migrate.rules.derived.names import loss_site
from migrate.rules.model import Proposal
from migrate.rules.scan import Scan
from migrate.semantics.answers import Owner, Values
from migrate.semantics.branches import conditions, dominates
from migrate.semantics.values import CELL, LIKELY, PARAMETER, TENSOR
from migrate.source.module import Module

_EVERYWHERE = (TENSOR, PARAMETER, CELL)
"""The classes whose instances reach code that says nothing of them."""
_EVERYDAY = {
    *("grad_fn", "is_leaf", "requires_grad", "retain_grad", "retains_grad", "to_tensor"),
    *("enable_hook", "from_ckpt", "instance_count", "one_hot", "phase_prefix", "slice_num"),
}
"""What other libraries' arrays, and settings, are called too. So is every single word."""


def is_kept_by_subclass(catalogue: Catalogue, cls: str, word: str) -> bool:
    """As `Parameter` keeps `requires_grad`."""
    return cls == TENSOR and not catalogue.is_missing(f"{PARAMETER}.{word}")


def on_sure_receiver(scan: Scan, loss: Loss, node: ast.Attribute) -> Proposal | None:
    if is_provided(scan.module, node):
        return None
    # An attribute that the project sets is its own, unless the source release gave it a first value.
    if scan.code.sets_attribute(node.attr) and not isinstance(_on_source(scan, loss.old), Symbol):
        return None
    return loss_site(scan, loss, node).report("no successor is known to behave the same")


def on_unproved_receiver(scan: Scan, cls: str, node: ast.Attribute, receiver: Values) -> Proposal | None:
    """A finding if the member's name, or a hint at the receiver, points to the class."""
    word = node.attr
    loss = scan.catalogue.entry(f"{cls}.{word}").loss if cls in _EVERYWHERE else None
    if loss is None or loss.rule is not REMOVED or _on_source(scan, loss.old) is Absent.MISSING:
        return None
    is_telling = "_" in word.strip("_") and word not in _EVERYDAY
    if not (is_telling or receiver.is_a(cls) is LIKELY) or has_written_rule(scan, node):
        return None
    if is_provided(scan.module, node) or _is_anothers(scan, node):
        return None
    site = loss_site(scan, loss, node)
    site.require(receiver, cls, node.value)
    return site.report(site.doubt or f"it may be a {last_word(cls)}")


def _on_source(scan: Scan, name: str) -> Symbol | Absent:
    if scan.source is None:
        return Absent.UNKNOWN
    return scan.catalogue.timeline(name)[scan.catalogue.position(scan.source)]


def has_written_rule(scan: Scan, node: ast.Attribute) -> bool:
    """Such a rule knows the arguments' types too, and has had its say on any receiver."""
    catalogue = scan.catalogue
    is_watched = bool(catalogue.attribute_rules(node.attr) or catalogue.method_patterns(node.attr))
    return is_watched and scan.module.call_of(node) is not None


def _is_anothers(scan: Scan, node: ast.Attribute) -> bool:
    code, word = scan.code, node.attr
    return (
        not all(scan.catalogue.is_missing(f"{cls}.{word}") for cls in _EVERYWHERE)
        or code.owner(node) is Owner.PROJECT
        or code.sets_attribute(word, on_self=True)
        or code.defines_method(word)
    )


def is_provided(module: Module, node: ast.Attribute) -> bool:
    """Whether the code has just set the attribute, or has asked `hasattr` for it."""
    holder = ast.dump(node.value)
    for other in module.attributes[node.attr]:
        is_set = isinstance(other.ctx, ast.Store) and ast.dump(other.value) == holder
        if (
            is_set
            and module.statement(other) is not module.statement(node)
            and dominates(module, other, node)
        ):
            return True
    return any(holds and _asks_for(test, node.attr) for test, holds, _ in conditions(module, node))


def _asks_for(test: ast.AST, word: str) -> bool:
    match test:
        case ast.Call(func=ast.Name(id="hasattr"), args=[_, ast.Constant(value=asked)]):
            return asked == word
        case ast.BoolOp(op=ast.And(), values=values):
            return any(_asks_for(value, word) for value in values)
    return False
