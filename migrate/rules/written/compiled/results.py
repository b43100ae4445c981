"""What compiled code hands back to Python."""

import ast
from collections.abc import Callable

from migrate.rules.kit import (
    DICT,
    LIST,
    MODEL,
    NONE,
    NOT,
    TUPLE,
    Code,
    Mode,
    NodeSite,
    Place,
    Proposal,
    Values,
    attempt,
    function_of,
    has_jit,
)

Definition = NodeSite[ast.FunctionDef]
_MAY_HOLD = (
    ast.Dict,
    ast.DictComp,
    ast.List,
    ast.ListComp,
    ast.Tuple,
    ast.Name,
    ast.IfExp,
    ast.Call,
    ast.BinOp,
)


def dict_result(site: NodeSite[ast.Module]) -> list[Proposal]:
    return [] if site.is_current else _at_starts(site, _dict_result)


def list_result(site: NodeSite[ast.Module]) -> list[Proposal]:
    return _at_starts(site, _list_result) if site.predates() else []


def _at_starts(site: NodeSite[ast.Module], rule: Callable[[Definition], list[Proposal]]) -> list[Proposal]:
    """The functions where compiled code may start."""
    module, found = site.module, []
    may_jit = has_jit(module.project, module.family)
    for function in module.nodes(ast.FunctionDef):
        if function.name == "construct" or (may_jit and _may_be_jitted(site.code, function)):
            result = attempt(rule, site.at(function))
            found += result if isinstance(result, list) else [result]
    return found


def _dict_result(site: Definition) -> list[Proposal]:
    dicts = [statement for statement, held in _results(site) if held.is_seen_as(DICT)]
    if not dicts or not _was_compiled(site):
        return []
    calls = _calls_from_python(site)
    if all(_is_read_by_key(site.code, call) for call in calls) and not _has_unseen_caller(site):
        return []
    return [site.at(statement).note("its callers may have to change too") for statement in dicts]


def _list_result(site: Definition) -> list[Proposal]:
    results = [(statement, held) for statement, held in _results(site) if held.is_seen_as(LIST, TUPLE)]
    has_none = any(_holds(held, NONE) for _, held in results)
    changed = [
        at for at, held in results if held.is_seen_as(LIST) or _holds(held, LIST) or _holds(held, NONE)
    ]
    if not changed or not _was_compiled(site):
        return []
    code, mended = site.code, site.at(changed[0])
    is_nested = any(_holds(held, LIST) for _, held in results)
    lengths = {len(held.items or ()) for _, held in results} if has_none else None
    is_jitted = site.node.name != "construct" or bool(site.node.decorator_list)
    calls = [
        call
        for call in _calls_from_python(site)
        if not _is_restored(call)
        and (is_jitted or code.modes(call) != {Mode.PYNATIVE})
        and _notices(code, call, lengths, is_nested)
    ]
    if not calls:
        return []
    for call in calls:
        module, node = call
        if not (site.was_only_compiled(changed[0]) if is_jitted else code.modes(call) <= site.graph_modes):
            return [mended.note("the old result depended on the mode; it is read at ", call)]
        if code.callee(call).functions != [Place(site.module, site.node)]:
            return [mended.note("another function may be called at ", call)]
        is_plain = not has_none and not is_nested and code.value(call).is_surely(LIST, TUPLE)
        name = "tuple" if is_plain else mended.adapter("_as_tuples", node, module)
        mended.replace(module, node, f"{name}(", module.span(node), ")")
    return [mended.fixed()]


def _results(site: Definition) -> list[tuple[ast.Return, Values]]:
    return [
        (statement, site.code.value(statement.value, local=True))
        for statement in site.module.results(site.node)
        if isinstance(statement, ast.Return) and isinstance(statement.value, _MAY_HOLD)
    ]


def _may_be_jitted(code: Code, function: ast.FunctionDef) -> bool:
    users = (code.module.parents[name] for name in code.module.names.get(function.name, ()))
    return bool(function.decorator_list) or any(
        code.runs(user, "mindspore.jit", "mindspore.ms_function") for user in users
    )


def _holds(held: Values, cls: str) -> bool:
    """Whether a list or a tuple has such an item."""
    return held.is_seen_as(LIST, TUPLE) and held.only(LIST, TUPLE).elements.is_seen_as(cls)


def _was_compiled(site: Definition) -> bool:
    code, inside = site.code, site.node.body[0]
    if site.node.name == "construct" and code.compiled(inside) is not NOT and code.modes() != {Mode.PYNATIVE}:
        return True
    return code.is_jitted(inside)


def _calls_from_python(site: Definition) -> list[Place]:
    return [call for call in site.code.callers(site.node).calls if not _is_under_construct(site.code, call)]


def _has_unseen_caller(site: Definition) -> bool:
    """False for a cell that is only a part of others."""
    code, holder = site.code, site.module.parents[site.node]
    if not isinstance(holder, ast.ClassDef) or site.node.name != "construct":
        return not code.callers(site.node).calls
    made = code.uses(holder, thorough=False).calls
    passed = (callee for call in made for _, callee in code.uses(call, thorough=False).passed)
    return not made or any(code.library.is_subclass(callee, MODEL) for callee in passed)


def _is_under_construct(code: Code, call: Place, helpers: int = 3) -> bool:
    """Whether a call is in a `construct` or under `jit`, or in a function that only such code calls."""
    function = function_of(*call)
    if not isinstance(function, ast.FunctionDef) or function.name == "construct" or code.is_jitted(call):
        return function is not None
    calls = code.callers(Place(call.module, function)).calls if helpers else []
    return bool(calls) and all(_is_under_construct(code, outer, helpers - 1) for outer in calls)


def _users(code: Code, call: Place, inside: tuple[None, ...] = ()) -> list[Place]:
    """The expressions and statements that take a call's result, or with `inside` its items."""
    reads = code.uses(call, inside=inside, thorough=False).reads
    return [Place(module, module.parents[node]) for module, node in reads]


def _is_read_by_key(code: Code, call: Place) -> bool:
    for module, user in _users(code, call):
        match user:
            case ast.Subscript(slice=key) if code.value(Place(module, key)).is_surely("builtins.str"):
                continue
            case ast.Attribute() | ast.Assign(targets=[ast.Name()]):
                continue
        return False
    return True


def _is_restored(call: Place) -> bool:
    match call.module.parents[call.node]:
        case ast.Call(func=ast.Name(id="_as_tuples")) | ast.Expr():
            return True
    return False


def _notices(code: Code, call: Place, lengths: set[int] | None, is_nested: bool) -> bool:
    """Whether Python's use of a result tells a list from a tuple, or depends on the items' places.

    `lengths` are those of the results, if one of them holds a None.
    """
    users = _users(code, call)
    if lengths is not None:
        # Code that unpacks every item, the None too, never got the shorter result.
        return not any(_unpacks(user.node, lengths) for user in users)
    return any(
        _tells_apart(code, user) for user in users + (_users(code, call, (None,)) if is_nested else [])
    )


def _unpacks(user: ast.AST, lengths: set[int]) -> bool:
    match user:
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)]):
            return len(targets) in lengths and not any(isinstance(item, ast.Starred) for item in targets)
    return False


def _tells_apart(code: Code, user: Place) -> bool:
    match user.node:
        case ast.Call(args=[_, classes]) if code.runs(user, "builtins.isinstance"):
            named = {node.id.lower() for node in ast.walk(classes) if isinstance(node, ast.Name)}
            return len(named & {"list", "tuple"}) == 1
        case ast.Call():
            return code.runs(user, "builtins.type", "builtins.print", "builtins.str")
        case ast.BinOp(op=ast.Add() | ast.Mod()) | ast.AugAssign(op=ast.Add()):
            return True
    return False
