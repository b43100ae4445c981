"""How a function computes a Python number, as far as its own text shows."""

import ast
from collections.abc import Iterator

from migrate.semantics.arguments import literal
from migrate.semantics.names.origins import assigned_value
from migrate.semantics.names.scopes import reaching
from migrate.semantics.values import LIKELY, NOT, UNKNOWN, Certainty
from migrate.source.module import Module

_COUNTS = ("shape", "ndim", "size", "len")


def terms(module: Module, expression: ast.AST) -> Iterator[ast.AST]:
    """The expression, and those that it is computed from by arithmetic and through variables."""
    queue, seen = [expression], {expression}
    for node in queue:
        yield node
        fresh = [part for part in _parts(module, node) if part not in seen]
        seen.update(fresh)
        queue += fresh


def _parts(module: Module, node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.BinOp(op=ast.Mod(), right=divisor):
            # A remainder has its divisor's sign.
            return [divisor]
        case ast.BinOp(left=left, right=right):
            return [left] if _is_complement(node) else [left, right]
        case ast.AugAssign(target=target, value=value):
            return [target, value]
        case ast.UnaryOp(operand=inner) | ast.Call(func=ast.Name(id="int"), args=[inner]):
            return [inner]
        case ast.IfExp(body=body, orelse=otherwise):
            return [body, otherwise]
        case ast.Name(id=name, ctx=use) if (
            type(use) is ast.Load or type(module.parents[node]) is ast.AugAssign
        ):
            return [_source(module, binder) for binder in reaching(module, name, node)]
        case ast.Subscript(value=whole):
            return [whole]
    return []


def _source(module: Module, binder: ast.AST) -> ast.AST:
    parent = module.parents[binder]
    if isinstance(parent, ast.AugAssign):
        return parent
    if isinstance(parent, (ast.For, ast.comprehension)):
        match parent.iter:
            case ast.Call(func=ast.Name(id="range"), args=[first, *more]) if len(more) < 2:
                return first if more else ast.Constant(0)
    # The items that are unpacked from a shape are counts too.
    return assigned_value(module, binder) or assigned_value(module, parent) or binder


def _is_complement(node: ast.AST) -> bool:
    """`n - k % n`."""
    match node:
        case ast.BinOp(left=whole, op=ast.Sub(), right=ast.BinOp(op=ast.Mod(), right=divisor)):
            return ast.dump(whole) == ast.dump(divisor)
    return False


def has_float(node: ast.AST, *operators: type[ast.operator]) -> bool:
    """Whether a written float, or one of these operators, goes straight into an expression's arithmetic."""
    queue = [node]
    for part in queue:
        if type(part) is ast.BinOp:
            if type(part.op) in operators:
                return True
            queue += part.left, part.right
        elif type(part) is ast.UnaryOp and type(part.op) is ast.USub:
            queue.append(part.operand)
        elif _is_float(part):
            return True
    return False


def _is_float(node: ast.AST) -> bool:
    if type(node) is ast.Call:
        return type(node.func) is ast.Name and node.func.id == "float"
    return type(node) is ast.Constant and type(node.value) is float


def is_negative(module: Module, expression: ast.AST) -> Certainty:
    """LIKELY if a minus goes into an int, and NOT if only counts and plain numbers do."""
    found = {_sign(module, node) for node in terms(module, expression)}
    return next(answer for answer in (LIKELY, UNKNOWN, NOT) if answer in found)


def _sign(module: Module, node: ast.AST) -> Certainty:
    match node:
        case ast.UnaryOp(op=ast.USub() | ast.Invert()) | ast.AugAssign(op=ast.Sub()):
            return LIKELY
        case ast.BinOp(op=ast.Sub()) if not _is_complement(node):
            return LIKELY
        case ast.Attribute(attr=word) | ast.Call(func=ast.Name(id=word) | ast.Attribute(attr=word)) if (
            word in _COUNTS
        ):
            return NOT
        case ast.Constant():
            return NOT if isinstance(literal(node), int) else UNKNOWN
    return NOT if _parts(module, node) else UNKNOWN
