"""`ops.AdaptiveMaxPool2D`, whose results and sizes have changed."""

from migrate.rules.kit import INT, SURE, CallSite, Proposal, Unprovable


def adaptive_max_pool(site: CallSite) -> Proposal | None:
    if not site.fits("output_size, return_indices=False"):
        return None
    if "return_indices" in site.given:
        site.fails_on_target()
    site.require_visible(site.call)
    if (call := site.module.call_of(site.call)) and (inputs := site.arguments(call, "x")):
        site.call = call
        return site.rewritten("mindspore.ops.adaptive_max_pool2d(x, output_size, return_indices)", **inputs)
    site.instance()
    if site.code.compiled(site.call) is SURE:
        raise Unprovable("`nn.AdaptiveMaxPool2d` is a cell, which belongs in `__init__`")
    return site.rewritten("mindspore.nn.AdaptiveMaxPool2d(output_size, return_indices)")


def adaptive_max_pool_size(site: CallSite) -> Proposal | None:
    if not site.fits("output_size") or not site.given or site.predates("2.0.0rc1"):
        return None
    node = site.given["output_size"]
    size = site.code.constant(node)
    if not (site.code.value(node).is_surely(INT) or (isinstance(size, tuple) and None in size)):
        return None
    if site.scan.named is None:
        site.fails_on_target()
        return site.report("its outputs depend on the release that the code was written for; give `--from`")
    if isinstance(size, tuple):
        site.replace(site.module, node, str(tuple(-1 if side is None else side for side in size)))
    else:
        site.rewrite(node, "(side, side)", {"side": node})
    return site.fixed()
