"""Dividing tensors of integers, which truncated and now gives floats."""

import ast

from migrate.rules.kit import (
    FLOAT,
    INT,
    LIKELY,
    NOT,
    SURE,
    TENSOR,
    CallSite,
    Code,
    MethodSite,
    NodeSite,
    Proposal,
    Unprovable,
    Values,
    has_float,
    operand,
)

# It is what `/` and `Div` ran, so it agrees with them whatever the dtypes turn out to be.
_OLD_DIVISION = "mindspore.ops.RealDiv"
_PARAMETERS = ("x, y", "input, other", "dividend, divisor")


def integer_division(site: CallSite | NodeSite[ast.BinOp] | NodeSite[ast.AugAssign]) -> Proposal | None:
    if site.is_current:
        return None
    if isinstance(site, CallSite):
        return _called(site)
    node, code = site.node, site.code
    left, right = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
    if not _may_divide_integers(code, left, right):
        return None
    is_tensor = code.value(left).is_surely(TENSOR) or code.value(right).is_surely(TENSOR)
    callee = f"{site.spell(_OLD_DIVISION)}()" if is_tensor else site.adapter("_divide")
    if isinstance(node, ast.BinOp):
        site.rewrite(node, "divide(x, y)", {"divide": callee, "x": left, "y": right})
        return site.fixed()
    if any(isinstance(part, ast.Call) for part in ast.walk(left)):
        raise Unprovable("the target would be computed twice; give its index a name first")
    module = site.module
    divisor = operand(module, right) if isinstance(right, (ast.Tuple, ast.Yield)) else [module.span(right)]
    site.replace(module, node, module.span(left), f" = {callee}({ast.unparse(left)}, ", *divisor, ")")
    return site.fixed()


def _called(site: CallSite) -> Proposal | None:
    sides = _operands(site)
    rounding = site.given.get("rounding_mode")
    if sides is None or (rounding and site.code.constant(rounding) is not None):
        return None
    if not _may_divide_integers(site.code, *sides) or (
        isinstance(site, MethodSite) and not site.is_on(TENSOR)
    ):
        return None
    return site.rewritten(f"{_OLD_DIVISION}()(x, y)", x=sides[0], y=sides[1])


def _operands(site: CallSite) -> tuple[ast.expr, ast.expr] | None:
    if isinstance(site, MethodSite):
        word = next((w for w in ("value", "other") if site.fits(f"{w}, rounding_mode=None")), "")
        return (site.receiver, site.given[word]) if word in site.given else None
    for words in _PARAMETERS:
        first, second = words.split(", ")
        if site.fits(f"{words}, rounding_mode=None") and {first, second} <= site.given.keys():
            return site.given[first], site.given[second]
    return None


def _may_divide_integers(code: Code, left: ast.expr, right: ast.expr) -> bool:
    """The dividend is seen to be an integer, one side to be a tensor, and the divisor may be an integer."""
    # What an inner division gives is not known before that is mended.
    if has_float(left, ast.Div) or has_float(right):
        return False
    if any(code.value(side, local=True).is_a(INT, TENSOR) is NOT for side in (left, right)):
        return False
    dividend = code.value(left)
    if _shows_integers(dividend):
        return not _is_no_integer(code.value(right))
    return dividend.is_surely(INT) and _shows_integers(code.value(right))


def _shows_integers(values: Values) -> bool:
    return values.likely.only(TENSOR).has_integers in (SURE, LIKELY)


def _is_no_integer(values: Values) -> bool:
    if values.is_a(INT, TENSOR) is NOT:
        return True
    return values.is_surely(TENSOR, FLOAT) and values.only(TENSOR).has_integers is NOT


def floor_division(site: CallSite) -> Proposal | None:
    if "rounding_mode" not in site.keywords or (sides := _operands(site)) is None:
        return None
    if site.code.constant(site.given["rounding_mode"]) != "floor":
        return None
    held = [site.code.value(side) for side in sides]
    if all(values.is_a(INT) is NOT for values in held) or any(map(_is_no_integer, held)):
        return None
    if any(values.is_surely(TENSOR) and values.dtypes == {"int64"} for values in held):
        return None
    return site.rewritten("mindspore.ops.floor_div(x, y)", x=sides[0], y=sides[1])
