"""Augmented assignments in compiled code, which now write into their tensor."""

import ast

from migrate.rules.kit import (
    ARRAY,
    FLOAT,
    INT,
    LIKELY,
    LIST,
    NOT,
    PARAMETER,
    STR,
    SURE,
    TENSOR,
    TUPLE,
    Edit,
    NodeSite,
    Proposal,
    Unprovable,
    function_of,
    reads,
)

_SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
}
_BINDING_POWER: dict[type, int] = {
    **dict.fromkeys((ast.Add, ast.Sub), 1),
    **dict.fromkeys((ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult), 2),
    ast.Pow: 3,
}
_LOOSE = (ast.BoolOp, ast.Compare, ast.IfExp, ast.Lambda, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Tuple)
_EFFECTS = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)


def augmented_assignment(site: NodeSite[ast.AugAssign]) -> Proposal | None:
    """Even a value that nothing else holds is affected: in place, it keeps its own dtype and shape."""
    node, code, target = site.node, site.code, site.node.target
    if type(node.op) not in _SYMBOLS or function_of(site.module, node) is None or site.is_current:
        return None
    if code.compiled(node) is not SURE:
        return None
    if code.stored(target, local=True).is_a(TENSOR) is NOT:
        return None
    if code.value(node.value, local=True).is_surely(LIST, TUPLE, STR):
        return None
    if NOT in (code.stored(target).is_a(TENSOR), code.value(target).is_a(TENSOR)):
        return None
    if not _is_changed(site):
        return None
    if any(isinstance(part, _EFFECTS) and not code.runs(part, "builtins.len") for part in ast.walk(target)):
        raise Unprovable("the target would be computed twice; give its index a name first")
    # The compiler never changed a list or an array in place, but Python does.
    if not _may_change_other(site) or site.was_only_compiled(node):
        _spell_out(site)
    elif code.value(target).is_seen_as(TENSOR) or code.value(target).is_a(LIST, TUPLE, ARRAY) is not LIKELY:
        _decide_at_run_time(site)
    else:
        return None
    return site.fixed()


def _is_changed(site: NodeSite[ast.AugAssign]) -> bool:
    code = site.code
    match target := site.node.target:
        case ast.Name(id=name):
            users = (site.module.parents[use] for use in reads(site.module, name, target))
            return not any(isinstance(u, ast.Attribute) and u.attr in ("append", "extend") for u in users)
        case ast.Attribute():
            # Older compilers let only a Parameter be set, and that was always updated in place.
            return not site.predates("2.1") and not code.value(target).is_seen_as(PARAMETER)
        case ast.Subscript(value=whole) if (held := code.value(whole)).likely.is_surely(TENSOR):
            # A tensor's item is written either way, but a float is now cut before it meets an integer.
            amount = code.value(site.node.value)
            is_whole = amount.is_surely(INT) or (amount.is_surely(TENSOR) and amount.has_integers is SURE)
            return held.has_integers is not NOT and not is_whole
    return not code.value(target).is_surely(INT, FLOAT)


def _may_change_other(site: NodeSite[ast.AugAssign]) -> bool:
    """`a = a + b` is right for anything but a list or an array."""
    left, right = site.code.value(site.node.target), site.code.value(site.node.value)
    if left.is_seen_as(ARRAY):
        return True
    if left.is_a(LIST) is NOT:
        return False
    match site.node.op:
        case ast.Add():
            return right.is_a(LIST, TUPLE) is not NOT or left.is_seen_as(LIST)
        case ast.Mult():
            return right.is_a(INT) is not NOT
    return False


def _decide_at_run_time(site: NodeSite[ast.AugAssign]) -> None:
    module, node = site.module, site.node
    if not isinstance(node.op, (ast.Add, ast.Mult)):
        raise Unprovable("it is an array for some callers, and they need it changed in place")
    name = site.adapter("_added" if isinstance(node.op, ast.Add) else "_multiplied")
    target, value = module.span(node.target), module.span(node.value)
    amount = ("(", value, ")") if isinstance(node.value, (ast.Tuple, ast.Yield)) else (value,)
    site.replace(module, node, target, f" = {name}({ast.unparse(node.target)}, ", *amount, ")")


def _spell_out(site: NodeSite[ast.AugAssign]) -> None:
    module, node = site.module, site.node
    symbol, value = _SYMBOLS[type(node.op)], node.value
    start, end = module.span(value)
    first, last = module.span(node.target)
    again = module.text[first:last] if node.target.end_lineno == node.lineno else ast.unparse(node.target)
    at = module.text.index(f"{symbol}=", last)
    after = at + len(symbol) + 1
    before, behind = (" " * (not module.text[index].isspace()) for index in (at - 1, after))
    site.add(module, node, Edit(module.path, at, after, (f"{before}= {again} {symbol}{behind}",)))
    is_loose = isinstance(value, _LOOSE) or (isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not))
    if isinstance(value, ast.BinOp):
        is_loose = _BINDING_POWER.get(type(value.op), 0) <= _BINDING_POWER[type(node.op)]
    if is_loose and "(" not in module.text[after:start]:
        site.add(module, node, Edit(module.path, start, end, ("(", module.span(value), ")")))
