"""Which code has run, and which tests have held, on every path to a place in a function."""

import ast
from collections.abc import Iterator

from migrate.source.module import FUNCTIONS, Module, end_of, is_inside, start_of
from migrate.source.query import query

_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_DEFERRED = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTION_LIKE = {ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda}
_SIMPLE = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Pass)


def conditions(module: Module, node: ast.AST) -> Iterator[tuple[ast.expr, bool, ast.AST]]:
    """The tests around a node within its function, how each has to come out, and the branch that has it."""
    child = node
    for parent in module.ancestors(node):
        match parent:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                return
            case ast.If(test=test, orelse=orelse) if child is not test:
                yield test, not orelse or start_of(child) < start_of(orelse[0]), parent
            case ast.IfExp(test=test, body=body) if child is not test:
                yield test, child is body, parent
            case ast.BoolOp(op=operator, values=values):
                for earlier in values[: values.index(child)]:  # type: ignore[arg-type]
                    yield earlier, isinstance(operator, ast.And), parent
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() if child is parent.elt:
                yield from ((test, True, test) for clause in parent.generators for test in clause.ifs)
        child = parent


def leaves(block: list[ast.stmt]) -> bool:
    """Whether a block never runs on into what follows it."""
    return bool(block) and isinstance(block[-1], _EXITS)


def is_conditional(module: Module, node: ast.AST) -> bool:
    """Whether an expression may be skipped, or run later, though its statement runs."""
    child = node
    while not isinstance(child, ast.stmt):
        parent = module.parents[child]
        match parent:
            case ast.IfExp(test=first) | ast.BoolOp(values=[first, *_]) if child is not first:
                return True
            case ast.ExceptHandler() | ast.match_case():
                return True
        if isinstance(parent, _DEFERRED):
            return True
        child = parent
    return False


def dominates(module: Module, first: ast.AST, second: ast.AST) -> bool:
    """Whether one node's statement has been reached, and the node with it, whenever another is."""
    if is_conditional(module, first):
        return False
    statement = module.statement(first)
    while isinstance(holder := module.parents[statement], ast.With) and not is_inside(holder, second):
        statement = holder
    return start_of(statement) <= start_of(second) < end_of(module.block(statement)[-1])


def is_followed_by(module: Module, first: ast.AST, second: ast.AST) -> bool:
    """Whether straight code leads from one node to another."""
    start, end = module.statement(first), module.statement(second)
    if module.parents[start] is not module.parents[end] or is_conditional(module, second):
        return False
    block = module.block(start)
    if end not in block or start_of(end) < start_of(start):
        return False
    return all(isinstance(other, _SIMPLE) for other in block[block.index(start) : block.index(end)])


def are_alternatives(module: Module, first: ast.AST, second: ast.AST) -> bool:
    """Whether two nodes lie on different sides of one test."""
    sides = _sides(module, second)
    return bool(sides) and any(
        sides.get(branch, holds) != holds for branch, holds in _sides(module, first).items()
    )


@query
def _sides(module: Module, node: ast.AST) -> dict[ast.AST, bool]:
    return {branch: holds for _, holds, branch in conditions(module, node)}


def function_of(module: Module, node: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | None:
    """The function in whose run a node is evaluated. Its decorators and defaults run outside it."""
    child, parents = node, module.parents
    while (parent := parents.get(child)) is not None:
        if type(parent) in _FUNCTION_LIKE:
            assert isinstance(parent, (*FUNCTIONS, ast.Lambda))
            if isinstance(child, ast.stmt) or child is parent.body or type(node) is ast.arg:
                return parent
        child = parent
    return None
