"""Which expressions give a view of a tensor in PyNative mode, and gave a tensor of its own before 2.2."""

import ast

from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.site import Site
from migrate.semantics.model import Code
from migrate.semantics.names.origins import spelled_name
from migrate.semantics.programs import Mode
from migrate.semantics.values import ARRAY, NOT, SURE, TENSOR
from migrate.source.module import Module, Place

VIEW_WORDS = {
    *("expand_dims", "flatten", "ravel", "reshape", "squeeze"),
    *("swapaxes", "transpose", "unsqueeze", "view"),
}
"""On any receiver, and as functions."""
NO_DATA = ("shape", "dtype", "ndim", "size")
"""Reading these shows no write."""
_METHODS = [
    f"{TENSOR}.{word}" for word in ("astype", "to", "float", "broadcast_to", "expand_as", "narrow", "permute")
]
_OPERATORS = [
    f"{LIBRARY}.ops.{word}"
    for word in (
        *("Reshape", "reshape", "Transpose", "transpose", "permute", "Squeeze", "squeeze", "ExpandDims"),
        *("expand_dims", "BroadcastTo", "broadcast_to", "Slice", "slice", "StridedSlice", "strided_slice"),
        *("Cast", "cast", "stop_gradient"),
    )
]


def viewed(code: Code, place: Place) -> ast.expr | None:
    """The operand whose memory an expression may share."""
    match place.node:
        case ast.Subscript(value=whole) | ast.Attribute(value=whole, attr="T"):
            return whole
        case ast.Call(func=ast.Attribute(value=receiver, attr=word), args=arguments) if word in VIEW_WORDS:
            is_method = code.value(Place(place.module, receiver), local=True).is_a(TENSOR) is not NOT
            return receiver if is_method or not arguments else arguments[0]
        case ast.Call(func=callee) if code.library.is_foreign(spelled_name(place.module, callee) or ""):
            return None
        case ast.Call(func=ast.Attribute(value=receiver)) if code.runs(place, *_METHODS):
            return _unless_converted(code, place, receiver)
        case ast.Call(args=[operand, *_]) if code.runs(place, *_OPERATORS):
            return _unless_converted(code, place, operand)
        case ast.Call(args=[data, *_]) if code.runs(place, TENSOR):
            is_tensor = code.value(Place(place.module, data)).likely.is_seen_as(TENSOR)
            return _unless_converted(code, place, data) if is_tensor else None
    return None


def _unless_converted(code: Code, result: Place, operand: ast.expr) -> ast.expr | None:
    """A cast copies if it changes the dtype."""
    old, new = (code.value(place).dtypes for place in (Place(result.module, operand), result))
    are_known = (old | new).isdisjoint(("unknown", "integer", "floating"))
    return None if are_known and old.isdisjoint(new) else operand


def is_indexed_store(module: Module, node: ast.AST) -> bool:
    """Whether a read is that of `x` in `x[i] = y`, however deep the index."""
    while isinstance(parent := module.parents[node], ast.Subscript) and parent.value is node:
        if isinstance(parent.ctx, ast.Store):
            return True
        node = parent
    return False


def unindexed(node: ast.expr) -> ast.expr:
    """The `x` of `x[i][j]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node


def spelling_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def has_no_views(code: Code, node: ast.AST) -> bool:
    """Whether a node only runs as a graph."""
    return code.compiled(node) is SURE and code.modes() == {Mode.GRAPH}


def copied(site: Site[ast.AST], view: ast.expr) -> Proposal:
    if site.code.value(view).is_surely(TENSOR, ARRAY):
        site.rewrite(view, "view.copy()", {"view": view})
    else:
        site.rewrite(view, "copy(view)", {"copy": site.adapter("_unshared"), "view": view})
    return site.fixed()
