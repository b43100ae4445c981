"""Writing into a view or into `asnumpy()`, which now changes the tensor that it came from."""

import ast
from collections.abc import Iterator

from migrate.rules.kit import (
    ARRAY,
    LIST,
    NO_DATA,
    NOT,
    PARAMETER,
    TENSOR,
    TUPLE,
    VIEW_WORDS,
    AttributeSite,
    Code,
    MethodSite,
    Module,
    NodeSite,
    Place,
    Proposal,
    Site,
    Values,
    are_alternatives,
    assigned_value,
    assignment_targets,
    attempt,
    brief,
    copied,
    end_of,
    function_of,
    has_no_views,
    is_indexed_store,
    is_inside,
    query,
    reaching,
    reads,
    spelling_of,
    start_of,
    unindexed,
    viewed,
)

_WRAP_DATA = (TENSOR, PARAMETER, "mindspore.tensor", "mindspore.Tensor.from_numpy")
"""Their `asnumpy()` has always been their own memory."""
_WRITING_METHODS = ("fill", "sort", "itemset", "partition", "put")
_WRITE_FIRST_ARGUMENT = [
    *(f"numpy.{name}" for name in ("copyto", "put", "putmask", "place", "fill_diagonal", "random.shuffle")),
    *(f"cv2.{name}" for name in ("rectangle", "circle", "line", "putText", "polylines", "fillPoly")),
]


def write_to_view(site: AttributeSite | NodeSite[ast.Module]) -> Proposal | list[Proposal] | None:
    module = site.module
    if isinstance(site, AttributeSite):
        view = module.call_of(site.node) or site.node
        is_view = (view is site.node) == (site.word == "T")
        return _copy(site, view) if is_view and _is_stored_for_writing(module, view) else None
    return [
        found
        for call in (() if site.is_current else _written_results(module))
        if getattr(call.func, "attr", "") not in VIEW_WORDS and viewed(site.code, Place(module, call))
        if (found := attempt(lambda at: _copy(at, at.node), site.at(call)))
    ]


def _written_results(module: Module) -> Iterator[ast.Call]:
    """The calls whose results go into a variable of which an item is set."""
    for name in sorted(_written(module) & module.stores.keys()):
        stores = (use for use in module.names[name] if is_indexed_store(module, use))
        bindings = dict.fromkeys(binder for use in stores for binder in reaching(module, name, use))
        values = (assigned_value(module, binder) for binder in bindings)
        yield from (value for value in values if isinstance(value, ast.Call))


def _copy(site: Site[ast.expr], view: ast.expr) -> Proposal | None:
    module, code = site.module, site.code
    if code.value(view).is_a(TENSOR) is NOT or (isinstance(view, ast.Call) and code.callee(view).functions):
        return None
    if has_no_views(code, view):
        return None
    writes = [use for use in code.uses(view, thorough=False).reads if is_indexed_store(*use)]
    if not writes or not _is_read_after(code, Place(module, view), _first(module, view, writes), set()):
        return None
    site.message = f"In PyNative mode, the write to {brief(writes[0].node)} now changes its source too."
    return copied(site, view)


def write_to_array(site: MethodSite) -> Proposal | None:
    module, code, call = site.module, site.code, site.call
    if call.args or not isinstance(site.receiver, (ast.Name, ast.Attribute, ast.Subscript)):
        return None
    if not _is_stored_for_writing(module, call) and not _has_later_read(module, site.receiver, call):
        return None
    writes = _array_writes(code, Place(module, call))
    if not writes or not site.is_on(TENSOR):
        return None
    sources = _sources(code, site.receiver)
    wrapped = [_wraps_data(code, made) for held in sources for made in held.made]
    is_known = bool(sources) and all(held.is_made_in_sight for held in sources)
    if code.value(site.receiver).is_surely(PARAMETER) or (is_known and all(wrapped)):
        return None
    if not _is_read_after(code, Place(module, site.receiver), _first(module, call, writes), set()):
        return None
    if site.doubt or not is_known or any(wrapped):
        return site.note(
            "the write at ",
            writes[0],
            " may be meant to reach a tensor that was made from data, as it always did",
        )
    site.rewrite(call, "array.copy()", {"array": call})
    return site.fixed()


def _sources(code: Code, tensor: ast.expr) -> list[Values]:
    """`x.asnumpy()` proves the class of `x`, so its value would not say where it was made."""
    if isinstance(tensor, ast.Name):
        return [code.stored(binder).without_none for binder in reaching(code.module, tensor.id, tensor)]
    return [code.value(tensor).without_none]


def _wraps_data(code: Code, made: Place) -> bool:
    return code.runs(made, *_WRAP_DATA) or code.value(made).is_seen_as(PARAMETER)


def _is_stored_for_writing(module: Module, value: ast.expr) -> bool:
    """By its spelling alone, since following every view would be slow."""
    targets = map(spelling_of, assignment_targets(module, value))
    return not _written(module).isdisjoint(targets) if _written(module) else False


@query
def _written(module: Module) -> set[str]:
    """The variables and attributes that a file writes into."""
    stores = [item.value for item in module.nodes(ast.Subscript) if isinstance(item.ctx, ast.Store)]
    stores += [item.target for item in module.nodes(ast.AugAssign)]
    return {spelling_of(unindexed(node)) for node in stores}


def _array_writes(code: Code, array: Place) -> list[Place]:
    """The writes into an array, and into its views."""
    found, queue = [], [array]
    for place in queue:
        uses = code.uses(place, thorough=False)
        writes = (use for use in uses.reads if is_indexed_store(*use) or _is_changed(code, use))
        # The uses include those of other arrays that share a variable with this one.
        found += [use for use in writes if code.value(use).shares_memory_with(code.value(array)) is not NOT]
        for later in code.derived(uses):
            held = code.value(later, local=True)
            if later not in queue and held.is_seen_as(ARRAY) and array in held.memory:
                queue.append(later)
    return found


def _is_changed(code: Code, use: Place) -> bool:
    match use.module.parents[use.node]:
        case ast.AugAssign(target=target):
            return target is use.node
        case ast.keyword(arg=word):
            return word == "out"
        case ast.Attribute(attr=word):
            return word in _WRITING_METHODS
        case ast.Call(args=[first, *_]) as call if first is use.node:
            return code.runs(Place(use.module, call), *_WRITE_FIRST_ARGUMENT)
    return False


def _first(module: Module, made: ast.expr, writes: list[Place]) -> ast.AST:
    """From where on the source may differ."""
    is_here = all(
        write.module is module and function_of(module, write.node) is function_of(module, made)
        for write in writes
    )
    if not is_here or start_of(writes[0].node) < start_of(made):
        return made
    return module.statement(writes[0].node)


def _is_read_after(code: Code, source: Place, point: ast.AST, seen: set[Place]) -> bool:
    """Whether anything may look at an expression's memory after a point in its function."""
    module, node = source
    if source in seen:
        return False
    seen.add(source)
    if operand := viewed(code, source):
        return _is_read_after(code, Place(module, operand), point, seen)
    if not isinstance(node, ast.Name):
        return isinstance(node, ast.Attribute)
    if _has_later_read(module, node, point):
        return True
    for binder in reaching(module, node.id, node):
        if isinstance(binder, ast.arg):
            is_read = _is_read_by_callers(code, Place(module, binder), seen)
        else:
            value = _stored_from(code, Place(module, binder))
            is_read = value is not None and _is_read_after(code, Place(module, value), point, seen)
        if is_read:
            return True
    return False


def _stored_from(code: Code, target: Place) -> ast.expr | None:
    """A list keeps the items that a loop gets from it, and an iterator does not."""
    module, node = target
    if isinstance(loop := module.parents[node], ast.For):
        return loop.iter if code.value(Place(module, loop.iter)).is_seen_as(LIST, TUPLE, TENSOR) else None
    return assigned_value(module, node)


def _has_later_read(module: Module, source: ast.expr, point: ast.AST) -> bool:
    name = unindexed(source)
    if not isinstance(name, ast.Name):
        return False
    loops = [node for node in module.ancestors(point) if isinstance(node, (ast.For, ast.While))]
    if (rebinding := _rebinding(module, name)) is not None:
        between = (use for use in module.names[name.id] if end_of(point) <= start_of(use) < end_of(rebinding))
        return any(isinstance(use.ctx, ast.Load) for use in between)
    for binder in reaching(module, name.id, name):
        repeated = [loop for loop in loops if not is_inside(loop, binder)]
        for use in reads(module, name.id, binder):
            parent = module.parents[use]
            is_later = (
                (start_of(use) >= end_of(point) and not are_alternatives(module, point, use))
                or any(is_inside(loop, use) for loop in repeated if use is not name or name is source)
                or function_of(module, use) is not function_of(module, point)
            )
            if is_later and not (isinstance(parent, ast.Attribute) and parent.attr in NO_DATA):
                return True
    return False


def _rebinding(module: Module, use: ast.Name) -> ast.stmt | None:
    """The assignment that surely ends a variable's value, further down the same block."""
    own = module.statement(use)
    block = module.block(own)
    jumps = [*module.nodes(ast.Break), *module.nodes(ast.Continue)]
    for statement in block[block.index(own) :]:
        if any(is_inside(statement, jump) for jump in jumps):
            return None
        if isinstance(statement, ast.Assign) and use.id in map(spelling_of, statement.targets):
            return statement
    return None


def _is_read_by_callers(code: Code, parameter: Place, seen: set[Place]) -> bool:
    module, node = parameter
    callers, held = code.callers(Place(module, module.parents[module.parents[node]])), code.stored(parameter)
    for owner, call in callers.calls:
        given = (
            [*call.args, *(keyword.value for keyword in call.keywords)] if isinstance(call, ast.Call) else []
        )
        for argument in (
            Place(owner, item.value if isinstance(item, ast.Starred) else item) for item in given
        ):
            if code.value(argument).shares_memory_with(held) is not NOT and _is_read_after(
                code, argument, call, seen
            ):
                return True
    return callers.unseen is not None
