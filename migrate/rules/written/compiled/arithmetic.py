"""Arithmetic on Python's ints in compiled code, which followed C and now follows Python."""

import ast

from migrate.rules.kit import (
    FLOAT,
    INT,
    LIBRARY,
    LIKELY,
    NOT,
    SURE,
    TENSOR,
    Edit,
    Mode,
    NodeSite,
    Proposal,
    function_of,
    has_float,
    is_negative,
    literal,
    operand,
    terms,
)

Operation = NodeSite[ast.BinOp] | NodeSite[ast.AugAssign]
_TAKE_SIZES = [
    f"{LIBRARY}.{name}"
    for name in (
        *("ops.reshape", "ops.Reshape", "Tensor.reshape", "Tensor.view"),
        *("ops.tile", "ops.Tile", "Tensor.tile", "ops.BroadcastTo", "ops.broadcast_to"),
        *("ops.zeros", "ops.Zeros", "ops.ones", "ops.Ones"),
        *("ops.ResizeBilinear", "ops.ResizeBilinearV2", "ops.ResizeNearestNeighbor", "nn.ResizeBilinear"),
    )
]


def compiled_division(site: Operation) -> Proposal | None:
    node, code = site.node, site.code
    if not (site.predates() or _is_size(site)):
        return None
    if not _may_take_ints(site):
        return None
    if code.runs(site.module.parents[node], "builtins.int") or _follows_division(site):
        return None
    if _is_size(site) and any(code.value(side).is_surely(INT) for side in _sides(site)):
        # A float is no size, so this can only ever have run compiled.
        site.fails_on_target()
        return _written(site, "x // y")
    if not _was_affected(site):
        return None
    if not _are_ints(site):
        return _if_only_compiled(site, "_quotient")
    is_plain = all(is_negative(site.module, side) is NOT for side in _sides(site))
    return _if_only_compiled(site, "x // y" if is_plain else "int(x / y)")


def compiled_remainder(site: Operation) -> Proposal | None:
    node, module = site.node, site.module
    if function_of(module, node) is None or not site.predates():
        return None
    left, right = _sides(site)
    if _is_tested_for_zero(site) or isinstance(literal(left), str):
        return None
    if LIKELY not in (is_negative(module, left), is_negative(module, right)):
        return None
    if not _may_take_ints(site) or not _was_affected(site):
        return None
    match left:
        case ast.UnaryOp(op=ast.USub(), operand=count) if _are_ints(site):
            if is_negative(module, count) is NOT and is_negative(module, right) is NOT:
                return _if_only_compiled(site, "-(x % y)", count)
    return _if_only_compiled(site, "_remainder")


def _sides(site: Operation) -> tuple[ast.expr, ast.expr]:
    node = site.node
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _may_take_ints(site: Operation) -> bool:
    code, sides = site.code, _sides(site)[::-1]
    if function_of(site.module, site.node) is None or any(map(has_float, sides)):
        return False
    if code.compiled(site.node) is not SURE:
        return False
    if any(code.value(side, local=True).is_a(INT) is NOT for side in sides):
        return False
    if any(_is_left_to_python(site, outer) for outer in site.module.ancestors(site.node)):
        return False
    held = [code.value(side) for side in sides]
    return all(v.is_a(INT) is not NOT and v.is_a(TENSOR) is not LIKELY for v in held)


def _is_left_to_python(site: Operation, node: ast.AST) -> bool:
    """The old compiler had Python work out a call of `Tensor` or of another library, arguments and all."""
    name = site.code.callee(node, local=True).name if isinstance(node, ast.Call) else None
    return name is not None and (site.code.library.is_foreign(name) or site.code.runs(node, TENSOR))


def _are_ints(site: Operation) -> bool:
    return all(site.code.value(side).is_surely(INT) for side in _sides(site))


def _was_affected(site: Operation) -> bool:
    """Whether ints are seen to meet here in a graph. A sum that only starts at 0 shows nothing."""
    code = site.code
    if not site.predates() or (code.modes() == {Mode.PYNATIVE} and not code.is_jitted(site.node)):
        return False
    if code.value(_sides(site)[0]).only(INT).constant == 0:
        return False
    for side in _sides(site):
        held = code.value(side)
        is_sum = not held.is_closed and any(isinstance(t, ast.AugAssign) for t in terms(site.module, side))
        if is_sum or not held.likely.is_seen_as(INT):
            return False
    return True


def _follows_division(site: Operation) -> bool:
    """An earlier quotient of ints is mended first, and then shows what this one divides."""
    earlier = (term for side in _sides(site) for term in terms(site.module, side))
    return any(
        isinstance(term, ast.BinOp)
        and isinstance(term.op, ast.Div)
        and term is not site.node
        and site.code.value(term).is_surely(INT, FLOAT)
        and not site.code.runs(site.module.parents[term], "builtins.int")
        for term in earlier
    )


def _is_size(site: Operation) -> bool:
    """Whether the result goes straight into a shape."""
    module, code = site.module, site.code
    holder = module.parents[site.node]
    if isinstance(holder, ast.Tuple):
        holder = module.parents[holder]
        holder = module.parents[holder] if isinstance(holder, ast.keyword) else holder
        return code.runs(holder, *_TAKE_SIZES)
    return code.runs(holder, f"{LIBRARY}.Tensor.reshape", f"{LIBRARY}.Tensor.view")


def _is_tested_for_zero(site: Operation) -> bool:
    match site.module.parents[site.node]:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Constant(value=0)]):
            return True
        case ast.If(test=test) | ast.IfExp(test=test):
            return test is site.node
    return False


def _if_only_compiled(site: Operation, form: str, left: ast.expr | None = None) -> Proposal:
    """`form` is a template or the name of an adapter."""
    if not site.was_only_compiled(site.node):
        return site.report("Python may run this code too, so the old result depended on the mode")
    whole: ast.AST = site.node
    while isinstance(outer := site.module.parents[whole], (ast.BinOp, ast.UnaryOp)):
        whole = outer
    if any(_is_left_to_python(site, part) for part in ast.walk(whole)):
        return site.report("the old compiler may have left the whole expression to Python")
    return _written(site, f"{site.adapter(form)}(x, y)" if form.isidentifier() else form, left)


def _written(site: Operation, template: str, left: ast.expr | None = None) -> Proposal:
    node, module = site.node, site.module
    first, second = _sides(site)
    if template == "x // y":
        # Only the sign changes, so the layout stays.
        start = module.span(first).end
        between = module.text[start : module.span(second).start]
        if "#" not in between:
            at = start + between.index("/")
            site.add(module, node, Edit(module.path, at, at + 1, ("//",)))
            return site.fixed()
    if isinstance(node, ast.BinOp):
        callee = template.partition("(")[0]
        site.rewrite(node, template, {"x": left or first, "y": second, **_named(callee)})
        return site.fixed()
    if not isinstance(first, ast.Name):
        return site.report("the target would be computed twice")
    head, _, tail = template.replace("x", first.id, 1).rpartition("y")
    site.replace(module, node, f"{first.id} = {head}", *operand(module, second), tail)
    return site.fixed()


def _named(callee: str) -> dict[str, str]:
    return {callee: callee} if callee.startswith("_") else {}
