"""Operators that refuse a Python number where they took one."""

import ast

from migrate.rules.kit import FLOAT, INT, CallSite, Proposal, last_word, parse_release

# Like `scalar_to_array`, it chooses int32 or float32 by the number that it is given.
_ANY_SCALAR = "mindspore.numpy.array(input_x)"
_WIDER = {
    **dict.fromkeys(("int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64"), "int64"),
    **dict.fromkeys(("float16", "float32"), "float64"),
}


def scalar_to_array(site: CallSite) -> Proposal | None:
    site.fails_on_target()
    if not site.fits("input_x"):
        return None
    site.require_visible(site.call)
    number = site.code.value(site.given["input_x"])
    if number.is_surely(FLOAT):
        return site.rewritten("mindspore.ops.scalar_to_tensor(input_x)")
    if number.is_surely(INT):
        return site.rewritten("mindspore.ops.scalar_to_tensor(input_x, mindspore.int32)")
    return site.rewritten(_ANY_SCALAR)


def scalar_cast(site: CallSite) -> Proposal | None:
    if not site.fits("input_x, input_y"):
        return None
    dtype = site.given.get("input_y")
    name = site.code.value(dtype, local=True).name if dtype else None
    if dtype is None or name is None:
        return site.note("the dtype is not known")
    if (narrow := last_word(name)) not in _WIDER:
        return None
    site.fails_on_target()
    if _WIDER[narrow] == "float64" and site.catalogue.is_before(parse_release("2.8")):
        # Until then, a compiled float64 number widens the tensors that it meets.
        site.require_editable()
        site.rewrite(site.call, "float(input_x)", site.given)
        return site.fixed()
    if isinstance(dtype, ast.Attribute) and dtype.attr == narrow:
        site.rename_attribute(site.module, dtype, _WIDER[narrow])
    else:
        site.replace(site.module, dtype, site.spell(f"mindspore.{_WIDER[narrow]}"))
    return site.fixed()


def number_first(site: CallSite) -> Proposal | None:
    if (
        len(site.call.args) != 2
        or not site.fits("x, y")
        or not _is_number(site, "x")
        or _is_number(site, "y")
    ):
        return None
    site.fails_on_target()
    if site.word in ("equal", "Equal", "eq"):
        # A number has no shard strategy, and the operator stays the same.
        return site.rewritten("compare(y, x)", compare=site.call.func)
    package = "mindspore.mint" if site.name.startswith("mindspore.mint.") else "mindspore.ops"
    return site.rewritten(f"{package}.greater(y, x)")


def xlogy(site: CallSite) -> Proposal | None:
    if not site.fits("x, y") or not (_is_number(site, "x") or _is_number(site, "y")):
        return None
    site.fails_on_target()
    return site.rewritten("mindspore.ops.xlogy(x, y)")


def _is_number(site: CallSite, word: str) -> bool:
    return word in site.given and site.code.value(site.given[word], local=True).is_surely(INT, FLOAT)
