"""What lists, tuples and dicts hold: what they were made from, and what is put into them later."""

import ast
from collections.abc import Iterable, Iterator

from migrate.semantics.branches import function_of
from migrate.semantics.inference.questions import ROOTS, Index, Passed, Questions, Read, each, unknown
from migrate.semantics.library.table import form_of
from migrate.semantics.values import (
    ARRAY,
    DATASET,
    DICT,
    FOREIGN,
    FOREIGN_VALUE,
    ITERATOR,
    LIST,
    NONE,
    NUMBERS,
    STR,
    TENSOR,
    TUPLE,
    WRAPPER,
    Atom,
    Const,
    Function,
    Instance,
    Name,
    Object,
    Recipe,
    Term,
    Unknown,
    Value,
    Why,
)

_ROW = Recipe(form_of("list[Tensor]"), "hidden")
_LOST = (Why.PASSED_ON, Why.STORED, Why.TOO_MANY)
_UNCHANGING = (TUPLE, ITERATOR, WRAPPER)


def subscript(ask: Questions, atoms: Iterable[Atom], index: Index, at: Term) -> Iterator[Atom]:
    return each(atoms, lambda value: _item_of(ask, value, index, at))


def elements(ask: Questions, atoms: Iterable[Atom], at: Term) -> Iterator[Atom]:
    """What a loop over a value gets."""
    return unpacked(ask, atoms, None, at)


def unpacked(ask: Questions, atoms: Iterable[Atom], position: int | None, at: Term) -> Iterator[Atom]:
    def step(value: Value) -> Iterable[Atom]:
        if isinstance(value, Object) and value.cls == DICT:
            return _keys(ask, value, at)
        if isinstance(value, Instance):
            return _from_method(ask, value, "__iter__", at)
        return _item_of(ask, value, position, at)

    return each(atoms, step)


def _item_of(ask: Questions, value: Value, index: Index, at: Term) -> Iterable[Atom]:
    match value:
        case Object(cls=cls) if ask.library.is_subclass(cls, TENSOR):
            return [value._replace(cls=TENSOR)]
        case Object(cls=cls) if cls in (ARRAY, FOREIGN, STR):
            return [value]
        case Object(cls=cls) if ask.library.is_subclass(cls, DATASET):
            return [Object(LIST, at, _ROW)]
        case Object(made=Term()):
            return ask.item(value, index)
        case Object(cls=cls) | Const(cls=cls) if cls in (NONE, *NUMBERS):
            return []
        case Const():
            return [Object(STR)]
        case Name(dotted) if ask.library.is_foreign(dotted):
            return [FOREIGN_VALUE]
        case Instance():
            return _from_method(ask, value, "__getitem__", at)
    return [unknown(Why.COMPUTED, at)]


def _from_method(ask: Questions, instance: Instance, name: str, at: Term) -> Iterator[Atom]:
    def step(method: Value) -> Iterable[Atom]:
        frame = ask.enter(method, ()) if isinstance(method, Function) else None
        if frame is None:
            return [unknown(Why.COMPUTED, at)]
        results = ask.result(frame)
        if name == "__getitem__":
            return results
        # An object that is its own iterator would lead back here.
        return each(
            results,
            lambda r: ask.item(r, None) if isinstance(r, Object) and r.made else [unknown(Why.COMPUTED, at)],
        )

    return each(ask.field(instance, name, at.frame.hops), step)


def _keys(ask: Questions, mapping: Object, at: Term) -> Iterable[Atom]:
    if mapping.made and isinstance(node := mapping.made.node, ast.Dict) and node.keys and all(node.keys):
        return [atom for key in filter(None, node.keys) for atom in ask.value(mapping.made.at(key))]
    return [Object(STR)] if mapping.recipe else [unknown(Why.COMPUTED, at)]


def written_items(ask: Questions, container: Object, index: Index) -> Iterable[Atom]:
    """The items with which an expression of the project makes a container."""
    made = container.made
    assert made is not None
    match node := made.node:
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return listed_items(ask, made, items, index)
        case ast.Dict():
            return _entries(ask, made, node, index)
        case (
            ast.ListComp(elt=item)
            | ast.SetComp(elt=item)
            | ast.GeneratorExp(elt=item)
            | ast.DictComp(value=item)
        ):
            return ask.value(made.at(item))
        case ast.BinOp(op=ast.Mult()) | ast.AugAssign(op=ast.Mult()):
            sides = [atom for side in operands(made) for atom in ask.value(side)]
            return elements(ask, [atom for atom in sides if isinstance(atom, Object)], made)
        case ast.BinOp() | ast.AugAssign():
            return [atom for side in operands(made) for atom in elements(ask, ask.value(side), made)]
        case ast.Subscript(value=whole):
            return subscript(ask, ask.value(made.at(whole)), None, made)
        case ast.FunctionDef():
            return _yielded(ask, made)
    return [unknown(Why.UNLISTED, made)]


def operands(made: Term) -> list[Term]:
    match made.node:
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
            return [made.at(left), made.at(right)]
    return []


def listed_items(ask: Questions, made: Term, items: list[ast.expr], index: Index) -> Iterator[Atom]:
    if isinstance(index, int) and not any(isinstance(item, ast.Starred) for item in items):
        items = [items[index]] if -len(items) <= index < len(items) else []
    for item in items:
        if isinstance(item, ast.Starred):
            yield from elements(ask, ask.value(made.at(item.value)), made)
        else:
            yield from ask.value(made.at(item))


def _entries(ask: Questions, made: Term, node: ast.Dict, index: Index) -> Iterator[Atom]:
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            yield from subscript(ask, ask.value(made.at(value)), index, made)
        elif index is None or not isinstance(key, ast.Constant) or key.value == index:
            yield from ask.value(made.at(value))


def _yielded(ask: Questions, generator: Term) -> Iterator[Atom]:
    for node in generator.module.results(generator.node):
        if isinstance(node, ast.YieldFrom):
            yield from elements(ask, ask.value(generator.at(node.value)), generator)
        elif isinstance(node, ast.Yield) and node.value:
            yield from ask.value(generator.at(node.value))


def changes(ask: Questions, container: Object) -> Iterator[tuple[Index, Iterable[Atom]]]:
    """Each later change of a container: the key that it sets, and the values that it puts in."""
    return ((key, atoms) for _, key, atoms in changes_at(ask, container))


def changes_at(ask: Questions, container: Object) -> Iterator[tuple[Term | None, Index, Iterable[Atom]]]:
    """The same, each after the expression through which it is made, if that is in sight."""
    made = container.made
    if made is None or container.cls in _UNCHANGING:
        return
    # What a library nests inside its result has no expression of its own to follow.
    is_nested = container.recipe is not None and not isinstance(made.node, ast.Call)
    for step in () if is_nested else ask.flow(made.place, (), False):
        if type(step) is Unknown and step.why in _LOST:
            yield None, None, [step]
        elif type(step) is Passed and not ask.library.is_known(step.callee):
            yield None, None, [unknown(Why.PASSED_ON, step.call)]
        elif type(step) is Read and not step.nesting and _may_change(step):
            is_same_run = function_of(step.module, step.node) is function_of(made.module, made.node)
            frame = made.frame if is_same_run else ROOTS[made.frame.hops]
            read = Term(step.module, step.node, frame)
            yield from ((read, key, atoms) for key, atoms in _change(ask, container, read))


def _may_change(read: Read) -> bool:
    parent = read.module.parents.get(read.node)
    if type(parent) is ast.Subscript:
        return type(parent.ctx) is not ast.Load
    return type(parent) in (ast.AugAssign, ast.Attribute)


def _change(ask: Questions, container: Object, read: Term) -> Iterator[tuple[Index, Iterable[Atom]]]:
    match parent := read.module.parents.get(read.node):
        case ast.Subscript(value=whole, slice=key, ctx=ast.Store()) if whole is read.node:
            atoms = ask.binding(read.at(parent), "")
            is_cut = isinstance(key, ast.Slice)
            yield (
                literal_index(key) if container.cls == DICT else None,
                elements(ask, atoms, read) if is_cut else atoms,
            )
        case ast.Subscript(ctx=ast.Del()):
            yield None, []
        case ast.AugAssign(target=target, value=value) if target is read.node:
            yield None, elements(ask, ask.value(read.at(value)), read)
        case ast.Attribute(attr=word) if call := read.module.call_of(parent):
            added = ask.library.entry("adds", f"{container.cls}.{word}")
            values = [*call.args[-1:], *(keyword.value for keyword in call.keywords)]
            for value in values if added in ("last", "items") else ():
                atoms = ask.value(read.at(value))
                is_whole = added == "items" and value in call.args
                yield None, subscript(ask, atoms, None, read) if is_whole else atoms
            if added == "order":
                yield None, []
        case ast.Attribute(attr=word) if ask.library.lists("adds", f"{container.cls}.{word}"):
            yield None, [unknown(Why.PASSED_ON, read)]


def length(ask: Questions, container: Object) -> int | None:
    """Of a list or tuple that is written out and never changed."""
    made, recipe = container.made, container.recipe
    match recipe.form if recipe else made and made.node:
        case ast.Tuple(elts=items) | ast.List(elts=items) if not any(changes(ask, container)):
            return None if any(isinstance(item, ast.Starred) for item in items) else len(items)
    return None


def literal_index(node: ast.AST) -> Index:
    match node:
        case ast.Constant(value=int() | str() as index):
            return index
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as index)):
            return -index
    return None
