"""`Tensor.item`, which took an index and gave a Tensor."""

import ast

from migrate.rules.kit import FLOAT, INT, NONE, TENSOR, TUPLE, MethodSite, Place, Proposal, Unprovable

_PLAIN_RESULTS = (float, int, str, list, dict)
"""An array's item may be any object, as in `numpy.load(path).item().get(key)`."""


def item_index(site: MethodSite) -> Proposal | None:
    if not site.fits("index") or not site.is_passed("index"):
        return None
    if not site.may_take(index=[INT, TUPLE, NONE]) or not site.is_on(TENSOR):
        return None
    site.fails_on_target()
    if site.scan.named is None:
        raise Unprovable("it gave a Tensor before 2.3 and a number since; give `--from`")
    if not site.predates("2.3.0rc1"):
        return site.adapted("_number_at") if site.doubt else site.rewritten("self.asnumpy().item(index)")
    index = site.code.value(site.given["index"])
    if not site.doubt and index.is_surely(INT):
        return site.rewritten("self.reshape(-1)[index]")
    if not site.doubt and len(index.items or ()) > 1:
        return site.rewritten("self[index]")
    return site.adapted("_tensor_at")


def item_as_tensor(site: MethodSite) -> Proposal | None:
    if site.call.args or site.call.keywords or isinstance(site.module.parents[site.call], ast.FormattedValue):
        return None
    is_shown = _has_tensor_member(site, site.module.parents[site.call])
    # Elsewhere a number may arrive too, which only code for a release before the change rules out.
    if not is_shown and site.is_current:
        return None
    if not (is_shown or _is_used_as_tensor(site)) or not site.is_on(TENSOR):
        return None
    if is_shown:
        site.fails_on_target()
    return site.adapted("_scalar_tensor") if site.doubt else site.rewritten("self.reshape(())")


def _has_tensor_member(site: MethodSite, node: ast.AST) -> bool:
    if not isinstance(node, ast.Attribute) or any(hasattr(cls, node.attr) for cls in _PLAIN_RESULTS):
        return False
    return site.code.library.has_member(TENSOR, node.attr)


def _is_used_as_tensor(site: MethodSite) -> bool:
    """Whether the result, or what arithmetic makes of it, goes where a number is refused."""
    code, queue = site.code, [Place(site.module, site.call)]
    for place in queue:
        uses = code.uses(place, thorough=False)
        if any(_has_tensor_member(site, member.node) for member in uses.attributes):
            return True
        for call, name in uses.passed:
            is_first = isinstance(call.node, ast.Call) and any(
                Place(call.module, first) in uses.reads for first in call.node.args[:1]
            )
            if is_first and code.library.lists("needs_tensor", name):
                return True
        for later in code.derived(uses):
            if later not in queue and _stays_number(site, later, uses.reads):
                queue.append(later)
    return False


def _stays_number(site: MethodSite, place: Place, reads: list[Place]) -> bool:
    match place.node:
        case ast.BinOp(left=left, right=right):
            others = {Place(place.module, left), Place(place.module, right)}.difference(reads)
            return all(site.code.value(other, local=True).is_surely(INT, FLOAT) for other in others)
    return isinstance(place.node, ast.UnaryOp)
