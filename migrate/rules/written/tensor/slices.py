"""Writing into a tensor while a slice or a view of it is still needed, which now changes that too."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from migrate.rules.kit import (
    ARRAY,
    LIST,
    NO_DATA,
    TENSOR,
    Code,
    Module,
    NodeSite,
    Place,
    Proposal,
    Site,
    Unprovable,
    are_alternatives,
    assignment_targets,
    attempt,
    brief,
    copied,
    end_of,
    function_of,
    has_no_views,
    is_indexed_store,
    mentions_within,
    query,
    reaching,
    reads,
    spelling_of,
    start_of,
    unindexed,
    viewed,
)

_Tensor = ast.Name | ast.Attribute


def write_under_view(site: NodeSite[ast.Module]) -> list[Proposal]:
    if site.is_current:
        return []
    module, found = site.module, []
    for (function, _), stores in _written(module).items():
        for read in _mentions(module, function, stores[0]):
            if (view := _taken_from(module, read)) is None:
                continue
            is_overtaken = any(_overtaking(module, read, view, stores))
            if is_overtaken and site.code.value(read).likely.is_seen_as(TENSOR):
                found.append(attempt(partial(_copy, read=read), site.at(view)))
    return [proposal for proposal in found if proposal]


def _written(module: Module) -> dict[tuple[ast.AST | None, str], list[_Tensor]]:
    """The `x` of each `x[i] = y`, by its function and its spelling."""
    found: dict[tuple[ast.AST | None, str], list[_Tensor]] = defaultdict(list)
    for item in module.nodes(ast.Subscript):
        whole = unindexed(item) if isinstance(item.ctx, ast.Store) else None
        if isinstance(whole, _Tensor):
            found[function_of(module, whole), spelling_of(whole)].append(whole)
    return {key: sorted(stores, key=start_of) for key, stores in found.items()}


def _mentions(module: Module, function: ast.AST | None, tensor: _Tensor) -> Iterable[_Tensor]:
    if isinstance(tensor, ast.Attribute):
        return _fields(module, tensor.attr)[function, spelling_of(tensor)]
    named = mentions_within(module, tensor.id, function or module.tree)
    return (node for node in named if function_of(module, node) is function)


@query
def _fields(module: Module, word: str) -> dict[tuple[ast.AST | None, str], list[ast.Attribute]]:
    """An attribute's mentions, by their function and their spelling."""
    found: dict[tuple[ast.AST | None, str], list[ast.Attribute]] = defaultdict(list)
    for node in module.attributes[word]:
        found[function_of(module, node), spelling_of(node)].append(node)
    return found


def _taken_from(module: Module, read: _Tensor) -> ast.expr | None:
    """The whole chain of subscripts and methods that starts at a read. It may be a view."""
    node: ast.expr = read
    while True:
        match parent := module.parents[node]:
            case ast.Subscript(value=whole, ctx=ast.Load()) if whole is node:
                node = parent
            case ast.Attribute(ctx=ast.Load()) if parent.attr not in NO_DATA:
                node = module.call_of(parent) or parent
            case _:
                return None if node is read else node


def _overtaking(module: Module, read: _Tensor, view: ast.expr, stores: list[_Tensor]) -> Iterator[_Tensor]:
    """The writes that come between the taking of a view and a use of it."""
    own, holder, targets = module.statement(view), module.parents[view], assignment_targets(module, view)
    # After `x = x[:n]`, a write to `x` is one to the slice.
    if spelling_of(read) in map(spelling_of, targets):
        return
    # The store into a target uses the view too, as in `x[0], x[1] = x[1], x[0]`.
    uses = [start_of(node) for node in (*targets, *_uses(module, view))]
    if isinstance(holder, ast.Call) and getattr(holder.func, "attr", "") == "append":
        uses.append(end_of(module.tree.body[-1]))
    last = max(uses, default=start_of(own))
    begin, end = (bisect_left(stores, position, key=start_of) for position in (start_of(own), last))
    for store in stores[begin:end]:
        is_done = module.statement(store) is own or end_of(module.statement(store)) <= last
        if is_done and not are_alternatives(module, view, store) and _is_same_tensor(module, read, store):
            yield store


def _uses(module: Module, view: ast.expr) -> list[ast.Name]:
    """The reads of the variables that get a view, or its items."""
    targets = (item for whole in assignment_targets(module, view) for item in getattr(whole, "elts", [whole]))
    uses = (use for name in targets if isinstance(name, ast.Name) for use in reads(module, name.id, name))
    return [use for use in uses if getattr(module.parents[use], "attr", "") not in NO_DATA]


def _is_same_tensor(module: Module, read: _Tensor, store: _Tensor) -> bool:
    if isinstance(read, ast.Name):
        return not {*reaching(module, read.id, read)}.isdisjoint(reaching(module, read.id, store))
    return True


def _is_unchanged(code: Code, index: ast.expr) -> bool:
    """`x[...]` has always been `x` itself, and an index of many numbers still gives a copy."""
    if isinstance(index, ast.Constant):
        return index.value is Ellipsis
    items = (code.value(item) for item in getattr(index, "elts", [index]))
    return isinstance(index, ast.List) or any(held.is_surely(LIST, ARRAY) for held in items)


def _is_view(code: Code, node: ast.expr, read: _Tensor) -> bool:
    """Whether a chain that starts at a read has only come to share its memory since."""
    link: ast.expr | None = node
    while link is not None and link is not read:
        is_unchanged = isinstance(link, ast.Subscript) and _is_unchanged(code, link.slice)
        link = None if is_unchanged else viewed(code, Place(code.module, link))
    return link is read and code.value(node).likely.is_seen_as(TENSOR)


def _tensor_of(view: ast.expr) -> ast.expr:
    """Without a last `.asnumpy()`."""
    match view:
        case ast.Call(func=ast.Attribute(value=tensor, attr="asnumpy")):
            return tensor
    return view


def _copy(site: Site[ast.expr], read: _Tensor) -> Proposal | None:
    code, view, tensor = site.code, site.node, _tensor_of(site.node)
    if not _is_view(code, tensor, read) or has_no_views(code, view):
        return None
    site.message = f"In PyNative mode, a later write to {brief(read)} now changes {brief(view)} too."
    # An item of a list may be a Parameter, whose copy is another one.
    site.require(code.value(read).without_none, TENSOR, read)
    writes_through = isinstance(view, ast.Subscript) or tensor is not view
    if writes_through and any(is_indexed_store(*use) for use in code.uses(view, thorough=False).reads):
        raise Unprovable("it is written too, and that has always reached its tensor")
    return copied(site, view)
