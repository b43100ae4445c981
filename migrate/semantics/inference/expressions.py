"""The value of each kind of expression but a variable."""

import ast
from collections.abc import Iterable, Iterator

from migrate.semantics.inference.arithmetic import alike, operate
from migrate.semantics.inference.calls import call
from migrate.semantics.inference.containers import changes, literal_index, subscript, written_items
from migrate.semantics.inference.members import attribute
from migrate.semantics.inference.parameters import passed
from migrate.semantics.inference.questions import Index, Questions, each, unknown
from migrate.semantics.inference.recipes import recipe_items
from migrate.semantics.values import (
    BOOL,
    DICT,
    ITERATOR,
    LIST,
    NONE_VALUE,
    SET,
    STR,
    TUPLE,
    Atom,
    Const,
    Function,
    Object,
    Term,
    Value,
    Why,
)

_CONTAINERS: dict[type, str] = {
    ast.Tuple: TUPLE,
    ast.List: LIST,
    ast.ListComp: LIST,
    ast.Dict: DICT,
    ast.DictComp: DICT,
    ast.Set: SET,
    ast.SetComp: SET,
    ast.GeneratorExp: ITERATOR,
}
_CELL_LISTS = ("mindspore.nn.CellList", "mindspore.nn.SequentialCell")


def constant(value: object) -> Const:
    return Const(value, f"builtins.{type(value).__name__}")


def value(ask: Questions, term: Term) -> Iterable[Atom]:
    match node := term.node:
        case ast.Attribute():
            return attribute(ask, term)
        case ast.Call():
            return call(ask, term)
        case ast.Subscript(value=whole, slice=ast.Slice()):
            return each(ask.value(term.at(whole)), lambda value: _sliced(ask, value, term))
        case ast.Subscript(value=whole, slice=index):
            return subscript(ask, ask.value(term.at(whole)), literal_index(index), term)
        case ast.BinOp(left=left, op=operator, right=right):
            return operate(ask, term, operator, term.at(left), term.at(right))
        case (
            ast.UnaryOp(op=ast.Not()) | ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn(), *_])
        ):
            return [Object(BOOL)]
        case ast.Compare(left=left, ops=[comparison, *_], comparators=[right, *_]):
            return operate(ask, term, comparison, term.at(left), term.at(right))
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return [constant(-number)]
        case ast.UnaryOp(operand=operand):
            return each(ask.value(term.at(operand)), lambda value: alike(ask, value, term))
        case ast.IfExp(body=body, orelse=orelse):
            return ask.value(term.at(body)) | ask.value(term.at(orelse))
        case ast.BoolOp(op=operator, values=[*earlier, last]):
            found = {atom for item in earlier for atom in ask.value(term.at(item))}
            return (found - {NONE_VALUE} if isinstance(operator, ast.Or) else found) | ask.value(
                term.at(last)
            )
        case ast.NamedExpr(value=inner):
            return ask.value(term.at(inner))
        case ast.Lambda():
            return [Function(term.module, node, term.frame, None)]
        case ast.JoinedStr():
            return [Object(STR)]
    return [
        Object(_CONTAINERS[type(node)], term) if type(node) in _CONTAINERS else unknown(Why.COMPUTED, term)
    ]


def _sliced(ask: Questions, whole: Value, term: Term) -> Iterable[Atom]:
    if isinstance(whole, Object) and whole.cls in (LIST, TUPLE, *_CELL_LISTS):
        return [Object(whole.cls, term)]
    return subscript(ask, [whole], None, term)


def item(ask: Questions, container: Object, index: Index) -> Iterator[Atom]:
    is_reordered = False
    for key, atoms in changes(ask, container):
        is_reordered = container.cls != DICT
        if index is None or key in (None, index):
            yield from atoms
    made, index = container.made, None if is_reordered else index
    assert made is not None
    if container.recipe is not None:
        yield from recipe_items(ask, container, index)
    elif isinstance(made.node, ast.arg):
        yield from passed(ask, made, index)
    else:
        yield from written_items(ask, container, index)
