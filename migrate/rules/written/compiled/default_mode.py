"""Entry scripts that run a network and never choose a mode."""

import ast
import sys

from migrate.rules.kit import (
    CELL,
    FUNCTIONS,
    LIBRARY,
    LIKELY,
    MODEL,
    SURE,
    Code,
    Mode,
    NodeSite,
    Place,
    Proposal,
    Site,
    calls_in,
    is_main,
    is_plain,
    start_of,
)

_TRAINER = f"{LIBRARY}.nn.TrainOneStepCell"
_RUN = [f"{MODEL}.{word}" for word in ("train", "fit", "eval", "predict")]


def default_mode(site: NodeSite[ast.Module]) -> Proposal | None:
    # Graph mode was the default from 1.3 on. Code of an unknown release is not asked about it.
    if not site.predates() or site.predates("1.3"):
        return None
    code = site.code
    if not code.reaches_library or not code.is_script or code.own_modes != {Mode.DEFAULT}:
        return None
    if not code.program_may_name(CELL, MODEL):
        return None
    seen: set[Place] = set()
    for call in sorted(calls_in(site.module, None), key=lambda call: start_of(call.node)):
        if _runs_network(code, call, seen):
            return _set_mode(site.at(call.node))
    return None


def _set_mode(site: Site[ast.AST]) -> Proposal:
    module = site.module
    for statement in sorted(module.nodes(ast.Expr), key=start_of):
        if _may_set_mode(site.code, statement.value):
            return site.note("another package may set the mode at ", Place(module, statement))
    body = module.tree.body
    top = next(statement for statement in body if statement in module.ancestors(site.node))
    imports = [item for item in body[: body.index(top)] if isinstance(item, (ast.Import, ast.ImportFrom))]
    if isinstance(top, ast.If) and is_main(top):
        first = top.body[0]
    elif imports and not site.code.project.graph.is_imported(module.path):
        first = body[body.index(imports[-1]) + 1]
    else:
        return site.note("other scripts may import this one, and would get its mode")
    text = f"{site.spell(f'{LIBRARY}.set_context', first)}(mode={site.spell(f'{LIBRARY}.GRAPH_MODE', first)})"
    if first in body:
        site.insert_after(module, imports[-1], "", text)
    elif isinstance(first, (*FUNCTIONS, ast.ClassDef)) and first.decorator_list:
        return site.note("the script starts with a decorator")
    else:
        site.insert_before(module, first, text)
    return site.fixed()


def _may_set_mode(code: Code, call: ast.expr) -> bool:
    """Whether a statement calls, for its effect, a package that may be built on MindSpore."""
    name = code.callee(call, local=True).name if isinstance(call, ast.Call) else None
    if name is None or code.library.is_foreign(name):
        return False
    return name.partition(".")[0] not in {LIBRARY, *sys.stdlib_module_names}


def _runs_network(code: Code, start: Place, seen: set[Place]) -> bool:
    """Whether a call runs a network, itself or through the project's functions. A lone layer is none."""
    queue = [start]
    for place in queue:
        module, call = place
        assert isinstance(call, ast.Call)
        if is_plain(module, call):
            continue
        held = code.value(Place(module, call.func)).likely
        if held.is_seen_as(_TRAINER) or any(code.derives_from(cls, CELL) for cls in held.own_classes):
            return True
        callee = code.callee(place)
        if callee.likely.runs(*_RUN) in (SURE, LIKELY):
            return True
        for function in callee.functions:
            if function not in seen and isinstance(function.node, FUNCTIONS):
                seen.add(function)
                queue += calls_in(*function)
    return False
