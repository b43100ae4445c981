"""Writes that give a parameter other memory, which a graph that has already run does not follow."""

import ast

from migrate.rules.kit import (
    CELL,
    LIBRARY,
    LIKELY,
    NOT,
    OPTIMIZER,
    PARAMETER,
    SURE,
    TENSOR,
    UNKNOWN,
    CallSite,
    Certainty,
    Code,
    MethodSite,
    Mode,
    Module,
    Place,
    Proposal,
    Run,
    Site,
    Stage,
    Unprovable,
    assignment_targets,
    attempt,
    calls_around,
    conditions,
    end_of,
    function_of,
    has_jit,
    is_inside,
    linked_query,
    reached,
    reaching,
    reads,
    runs_of,
    stages,
    start_of,
    unpacking,
)

_FIRST_CHANGE = "2.3"
_SET_UP = ("__init__", "construct")
_RECYCLE = f"{LIBRARY}.ms_memory_recycle"


def stale_graph(site: Site[ast.AST]) -> Proposal | list[Proposal] | None:
    if isinstance(site, MethodSite):
        return _set_data(site)
    if isinstance(site, CallSite):
        return _load(site)
    module = site.module
    stores = (node for node in module.nodes(ast.Assign) if type(node.targets[0]) is ast.Attribute)
    later = (node for node in stores if getattr(function_of(module, node), "name", "") not in _SET_UP)
    return [found for node in later if (found := attempt(_assignment, site.at(node)))]


def _set_data(site: MethodSite) -> Proposal | None:
    module, call = site.module, site.call
    if not (call.args or call.keywords) or not _is_stale(site, call, site.receiver):
        return None
    held = site.code.receiver(site.attribute)
    if held.is_a(TENSOR) is NOT or site.is_overridden:
        return None
    is_plain = len(call.args) == 1 and not call.keywords and not isinstance(call.args[0], ast.Starred)
    is_parameter = site.word == "set_data" or held.is_surely(PARAMETER)
    if not is_plain or not is_parameter or _may_share_memory(site):
        return _recompile(site, call)
    name = site.adapter("_set_data")
    site.replace(module, call, f"{name}(", module.span(site.receiver), ", ", module.span(call.args[0]), ")")
    return site.fixed()


def _assignment(site: Site[ast.AST]) -> Proposal | None:
    """A Cell turns `cell.parameter = tensor` into `set_data`."""
    module, code, statement = site.module, site.code, site.node
    match statement:
        case ast.Assign(targets=[ast.Attribute() as target], value=value) if not isinstance(
            value, ast.Constant
        ):
            pass
        case _:
            return None
    if code.receiver(target, local=True).is_a(CELL) is NOT or not _risks(site):
        return None
    if code.value(value, local=True).is_a(TENSOR) is NOT:
        return None
    if (cell := code.receiver(target)).is_a(CELL) is NOT:
        return None
    held = code.value(target)
    is_unseen_field = target.attr == "learning_rate" or (cell.is_seen_as(CELL) and not cell.own_classes)
    may_be_parameter = is_unseen_field and not held.is_closed and code.value(value).is_seen_as(TENSOR)
    if held.is_a(PARAMETER) not in (SURE, LIKELY) and not may_be_parameter:
        return None
    stored = code.value(value)
    if stored.is_a(TENSOR) is NOT or stored.without_none.likely.is_surely(PARAMETER):
        return None
    if code.is_jitted(statement) or not _is_stale(site, statement, target):
        return None
    is_new_tensor = stored.is_surely(TENSOR) and not stored.is_seen_as(PARAMETER)
    # A Cell refuses a tensor in place of a Parameter or a child, so the attribute stays what it was.
    is_own = cell.is_surely(CELL) and held.is_closed and held.is_seen_as(PARAMETER)
    if not is_new_tensor or not is_own or _may_share_memory(site):
        return _recompile(site, statement)
    name = site.adapter("_set_data")
    site.replace(module, statement, f"{name}(", module.span(target), ", ", module.span(value), ")")
    return site.fixed()


def _load(site: CallSite) -> Proposal | None:
    is_file = site.word == "load_checkpoint"
    if not site.fits("ckpt_file_name, net=None, *a, **k" if is_file else "net, *a, **k"):
        return None
    module, call = site.module, site.call
    if not site.is_passed("net") or not _is_stale(site, call, site.given["net"]):
        return None
    # The rule on the result has to find the call under its own name.
    is_settled = (
        isinstance(module.parents[call], ast.Expr) or unpacking(module, call) or not site.predates("2.0")
    )
    if is_file or not is_settled or not site.is_spelled or _has_snapshot(site):
        return _recompile(site, call)
    site.require_unreplaced(site.name)
    site.replace(module, call.func, site.adapter("_load_param_into_net"))
    return site.fixed()


def _risks(site: Site[ast.AST]) -> Run:
    """What holds on to memory here. An optimizer is a `jit` graph of its own only in PyNative mode."""
    project = site.module.project
    found = Run.JIT if has_jit(project, site.module.family) else Run.NOTHING
    return found if _is_about_jit_alone(site) else found | Run.TRAINING


def _is_about_jit_alone(site: Site[ast.AST]) -> bool:
    """All else came with the first change, and only to PyNative mode."""
    return (site.scan.named is not None and not site.predates(_FIRST_CHANGE)) or site.code.modes() == {
        Mode.GRAPH
    }


def _is_stale(site: Site[ast.AST], write: ast.AST, subject: ast.expr) -> bool:
    """Whether a graph may run, then the write, and then the graph again."""
    if not (risks := _risks(site)):
        return False
    found = stages(site.module, write, subject, CELL, OPTIMIZER)
    if _is_recompiled(site.module, write):
        return False
    if not any(_is_between_runs(stage, risks) for stage in found) and not _is_open_schedule(
        found, subject, risks
    ):
        return False
    if _is_only_in_branch(site, found, subject):
        return False
    return Run.TRAINING in risks or site.since("2.7.2")


def _is_between_runs(top: Stage, risks: Run) -> bool:
    if top.is_callback and Run.TRAINING in risks:
        return True
    before: list[Place] = []
    after: list[Place] = []
    stage: Stage | None = top
    while stage:
        earlier, later = calls_around(stage)
        before, after, stage = before + earlier, after + later, stage.below
    return bool(after and runs_of(after, runs_of(before, risks)))


def _is_open_schedule(found: list[Stage], subject: ast.expr, risks: Run) -> bool:
    """A function that sets a learning rate is meant for use during training, whoever calls it."""
    match subject:
        case ast.Attribute(attr="learning_rate") if len(found) == 1 and Run.TRAINING in risks:
            return found[0].birth is None and found[0].function is not None
    return False


def _is_only_in_branch(site: Site[ast.AST], found: list[Stage], subject: ast.expr) -> bool:
    """Old graphs also ignored a write to an optimizer that they only ran under a test of a tensor."""
    if not isinstance(subject, ast.Attribute) or site.code.receiver(subject).is_a(OPTIMIZER) not in (
        SURE,
        LIKELY,
    ):
        return False
    calls = reached(call for stage in found for call in calls_around(stage)[1])
    steps = [call for call in calls if Code(call.module).value(_callee(call)).is_seen_as(OPTIMIZER)]
    verdicts = {_tests_tensor(step) for step in steps}
    if verdicts <= {NOT}:
        return False
    if verdicts != {SURE}:
        raise Unprovable(
            "the optimizer runs in a compiled branch; if that tests a tensor, the write was never seen"
        )
    return True


def _callee(call: Place) -> ast.expr:
    assert isinstance(call.node, ast.Call)
    return call.node.func


def _tests_tensor(step: Place) -> Certainty:
    code = Code(step.module)
    tests = {code.value(test).is_a(TENSOR) for test, _, _ in conditions(*step)} - {NOT}
    if not tests or not code.is_jitted(step):
        return NOT
    return SURE if SURE in tests else UNKNOWN


def _is_recompiled(module: Module, write: ast.AST) -> bool:
    code, function = Code(module), function_of(module, write)
    for holder in (write, *module.ancestors(write)):
        if holder is function or holder is module.tree:
            break
        if isinstance(holder, ast.stmt):
            block = module.block(holder)
            match block[block.index(holder) + 1 :]:
                case [ast.Expr(value=call), *_] if code.runs(call, _RECYCLE):
                    return True
    return False


def _recompile(site: Site[ast.AST], write: ast.AST) -> Proposal:
    """Slower than writing in place, but right whatever shares the memory."""
    module, statement = site.module, site.module.statement(write)
    if not isinstance(statement, (ast.Expr, ast.Assign, ast.AnnAssign)):
        raise Unprovable("the write is not a statement of its own")
    if site.code.compiled(write) is SURE or isinstance(function_of(module, write), ast.Lambda):
        raise Unprovable("nothing can be run after the write here")
    # Once is enough for a loop over the parameters.
    for parent in module.ancestors(statement):
        if not isinstance(parent, (ast.If, ast.For)):
            break
        parts = list(ast.walk(parent))
        calls = [Place(module, part) for part in parts if isinstance(part, ast.Call)]
        if any(isinstance(part, (ast.Return, ast.Yield)) for part in parts) or runs_of(calls, ~Run.NOTHING):
            break
        statement = parent if isinstance(parent, ast.For) else statement
    site.insert_after(module, statement, f"{site.spell(_RECYCLE)}()")
    return site.fixed()


def _may_share_memory(site: Site[ast.AST]) -> bool:
    """Whether writing in place could change something else, or untie two parameters."""
    return _may_tie(site.module) or _has_snapshot(site)


@linked_query()
def _may_tie(module: Module) -> bool:
    code = Code(module)
    given = [
        (node.value, call.args[0])
        for node in module.attributes.get("set_data", ())
        if (call := module.call_of(node))
        and call.args
        and not isinstance(call.args[0], (ast.Call, ast.BinOp))
    ]
    for receiver, node in given:
        value = code.value(node)
        if getattr(receiver, "attr", "") == "learning_rate" or value.is_a(TENSOR) is NOT:
            continue
        may_tie = value.is_seen_as(PARAMETER) or not value.is_closed
        if may_tie or (len(given) > 1 and _is_read_again(module, node)):
            return True
    return False


def _is_read_again(module: Module, node: ast.expr) -> bool:
    if not isinstance(node, ast.Name):
        return not isinstance(node, ast.Constant)
    bindings = reaching(module, node.id, node)
    return any(isinstance(b, ast.arg) or len(reads(module, node.id, b)) > 1 for b in bindings)


def _has_snapshot(site: Site[ast.AST]) -> bool:
    """Whether the file keeps a view of a parameter, which `set_data` would have left as it was."""
    return any(_is_kept(site, view) for view in _parameter_views(site.module))


@linked_query()
def _parameter_views(module: Module) -> list[ast.Call]:
    code, found = Code(module), []
    views = [
        (module.call_of(node), node.value)
        for word in ("asnumpy", "reshape", "view")
        for node in module.attributes.get(word, ())
    ]
    views += [
        (call, call.args[0])
        for call in module.nodes(ast.Call)
        if len(call.args) == 1 and code.runs(call, TENSOR)
    ]
    for call, viewed in views:
        certainty = code.value(viewed).is_a(PARAMETER) if call else NOT
        if call and (
            certainty in (SURE, LIKELY) or (certainty is UNKNOWN and isinstance(viewed, ast.Attribute))
        ):
            found.append(call)
    return found


def _is_kept(site: Site[ast.AST], view: ast.Call) -> bool:
    module = site.module
    match module.parents[view], assignment_targets(module, view):
        case _, [ast.Name(id=name) as target] if function_of(module, view) is function_of(module, site.node):
            # A view that only feeds the write is gone by then.
            end = end_of(module.statement(site.node))
            loop = module.enclosing(site.node, (ast.For, ast.While))
            is_older = loop is not None and not is_inside(loop, view)
            return any(
                start_of(read) > end or (is_older and loop is not None and is_inside(loop, read))
                for read in reads(module, name, target)
            )
        case ast.Call(func=ast.Attribute(attr="append" | "setdefault")), _:
            return True
        case parent, _:
            kept = (ast.Assign, ast.Return, ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp)
            return isinstance(parent, kept)
    return False
