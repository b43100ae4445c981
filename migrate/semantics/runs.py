"""Which calls may run before or after a place, and which of them train or run a `jit` graph."""

import ast
import re
from collections.abc import Iterable, Iterator
from enum import Flag, auto

from migrate.semantics.answers import Values
from migrate.semantics.branches import are_alternatives, function_of
from migrate.semantics.inference.callers import ALWAYS, marked
from migrate.semantics.inference.evaluator import evaluator_of
from migrate.semantics.inference.questions import Passed
from migrate.semantics.lifetimes import Stage
from migrate.semantics.model import Code
from migrate.semantics.names.graph import Family
from migrate.semantics.names.origins import self_class, spelled_name
from migrate.semantics.names.project import Project
from migrate.semantics.names.references import references
from migrate.semantics.names.scopes import reaching, variables
from migrate.semantics.values import LIBRARY, LIKELY, MODEL, NOT, OPTIMIZER, SURE, WRAPPER, Object
from migrate.source.module import Module, Place, end_of, is_inside, start_of
from migrate.source.query import linked_query, query

_MAX_DEPTH = 5
_STEPS = (OPTIMIZER, f"{LIBRARY}.nn.TrainOneStepCell")
_LOOPS = (f"{MODEL}.train", f"{MODEL}.fit")
_COMPILERS = ("jit", "ms_function")
_COMPILER = re.compile(rb"\b(jit|ms_function)\b")


class Run(Flag):
    """What a call may do with a network's parameters."""

    NOTHING = 0
    TRAINING = auto()
    JIT = auto()


def calls_in(module: Module, function: ast.AST | None) -> list[Place]:
    """The calls of one function, or of the top level."""
    return _calls_by_function(module).get(function, [])


@query
def _calls_by_function(module: Module) -> dict[ast.AST | None, list[Place]]:
    found: dict[ast.AST | None, list[Place]] = {}
    for call in sorted(module.nodes(ast.Call), key=end_of):
        found.setdefault(function_of(module, call), []).append(Place(module, call))
    return found


def calls_around(stage: Stage) -> tuple[list[Place], list[Place]]:
    """The calls of a stage's function that may run on its object before it, and those after it."""
    module, node, birth = stage.module, stage.node, stage.birth
    loop = stage.function if stage.is_callback else stage.loop
    before, after = [], []
    for place in calls_in(module, stage.function):
        call = place.node
        if loop and is_inside(loop, call):
            before.append(place)
            after.append(place)
        elif call is node or are_alternatives(module, call, node):
            continue
        elif end_of(call) > end_of(node):
            after.append(place)
        elif birth is None or start_of(call) > start_of(birth):
            before.append(place)
    return before, after


def reached(calls: Iterable[Place]) -> Iterator[Place]:
    """These calls, and those of the project's functions that they run."""
    depths = dict.fromkeys(calls, 0)
    queue, entered = list(depths), set[Place]()
    for call in queue:
        yield call
        for function in _functions_run(*call) if depths[call] < _MAX_DEPTH else ():
            if function not in entered and getattr(function.node, "name", "") != "__init__":
                entered.add(function)
                for inner in calls_in(*function):
                    depths[inner] = depths[call] + 1
                    queue.append(inner)


def runs_of(calls: Iterable[Place], wanted: Run) -> Run:
    """Which of the wanted things any of these calls may do, however indirectly."""
    found = Run.NOTHING
    for call in reached(calls) if wanted else ():
        if (run := _run_of(*call)) is not Run.NOTHING and (found := found | run & wanted) == wanted:
            break
    return found


def is_plain(module: Module, call: ast.AST) -> bool:
    """Whether a call is of a library's function or a builtin, by its name, and so is of no object's."""
    assert isinstance(call, ast.Call)
    return bool(spelled_name(module, call.func)) or (
        isinstance(call.func, ast.Name) and not variables(module, call.func.id)
    )


@linked_query()
def _functions_run(module: Module, call: ast.AST) -> list[Place]:
    return [] if is_plain(module, call) else Code(module).callee(call).functions


@linked_query()
def _run_of(module: Module, call: ast.AST) -> Run:
    assert isinstance(call, ast.Call)
    if is_plain(module, call):
        return Run.NOTHING
    code = Code(module)
    callee = code.callee(call)
    found = Run.NOTHING
    if any(_is_jitted(function) for function in callee.functions) or _wraps_jit(code, callee):
        found |= Run.JIT
    if code.value(call.func).is_seen_as(*_STEPS) or callee.runs(*_LOOPS) in (SURE, LIKELY):
        found |= Run.TRAINING
    if callee.functions or callee.runs(*_STEPS, *_LOOPS) is NOT:
        return found
    match call.func:
        case ast.Attribute(attr="train" | "fit") if call.args or call.keywords:
            return found | Run.TRAINING
        case function if call.args and not callee.options and _is_handed_in(module, function):
            return Run.TRAINING | Run.JIT
    return found


def _is_handed_in(module: Module, function: ast.expr) -> bool:
    """Whether a callee is a parameter or a field, and so may be anything."""
    if isinstance(function, ast.Name):
        return any(isinstance(binding, ast.arg) for binding in reaching(module, function.id, function))
    return isinstance(function, ast.Attribute) and self_class(module, function.value) is not None


def _is_jitted(function: Place) -> bool:
    module = function.module
    if not has_jit(module.project, module.family):
        return False
    ask = evaluator_of(module.project)
    if (marks := marked(ask, function)) is not None:
        return ALWAYS in marks
    steps = ask.flow(function, (), False)
    return any(isinstance(step, Passed) and ask.library.lists("compiles", step.callee) for step in steps)


def _wraps_jit(code: Code, callee: Values) -> bool:
    """As `grad` of a `jit` function does."""
    made = (value.made for value in callee.options if isinstance(value, Object) and value.cls == WRAPPER)
    return any(
        _is_jitted(function)
        for term in made
        if term and isinstance(term.node, ast.Call) and term.node.args
        for function in code.value(Place(term.module, term.node.args[0])).functions
    )


@query
def has_jit(project: Project, family: Family) -> bool:
    """Whether any file that may run with another names `jit`."""
    paths = {path for word in _COMPILERS for path in project.texts.mentioning(family, word)}
    modules = (project.load(path) for path in sorted(paths) if _COMPILER.search(project.skim(path)))
    return any(
        module is None
        or any(item.name.rpartition(".")[2] in _COMPILERS for item in references(module, LIBRARY))
        for module in modules
    )
