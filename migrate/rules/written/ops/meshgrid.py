"""`ops.meshgrid`, which took its tensors in one tuple."""

from migrate.rules.kit import LIST, NOT, STR, TENSOR, TUPLE, CallSite, Proposal, shape_of, written_items


def meshgrid(site: CallSite) -> Proposal | None:
    if not site.fits("inputs, indexing='xy'"):
        return None
    if "inputs" not in site.given:
        return None
    call, code, inputs = site.call, site.code, site.given["inputs"]
    is_spread = bool(shape_of(call).spread)
    held = code.value(inputs)
    is_named = len(call.args) > 1 and code.value(call.args[1]).is_surely(STR)
    if is_named or held.is_surely(TUPLE, LIST) or (not call.args and not is_spread):
        site.fails_on_target()
    elif is_spread or any(code.value(argument).is_surely(TENSOR) for argument in call.args[:2]):
        return site.vouch()
    elif len(call.args) == 1:
        # The old tuple, unless it is a single tensor, which only the new form takes.
        site.certain = held.is_a(TENSOR) is NOT
    else:
        return site.report("its second argument may be the indexing or a tensor")
    # Without the keyword, a second tensor would stand where the indexing used to.
    is_pair = len(written_items(inputs) or ()) == 2 and "indexing" not in site.given
    default = {"indexing": '"xy"'} if is_pair else {}
    return site.rewritten("mindspore.ops.meshgrid(*inputs, indexing=indexing)", **default)
