"""Recognise code that already chooses between releases of a library."""

import ast
import re

from migrate.semantics.branches import conditions
from migrate.semantics.names.origins import Origin, import_name, is_none, origins, qualified
from migrate.semantics.names.references import library_imports, within
from migrate.semantics.values import LIBRARY
from migrate.source.module import FUNCTIONS, Module, Place, end_of, is_inside, start_of
from migrate.source.query import linked_query, query

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_CALL_ERRORS = {"AttributeError", "TypeError"}
_ANY_ERROR = {"Exception", "BaseException"}
_VERSION = re.compile(r"(^|\.)(__version__|version)($|\.)")
VERSION_READERS = (
    "importlib.metadata.version",
    "importlib_metadata.version",
    "pkg_resources.get_distribution",
)
_MAX_STEPS = 5


@linked_query()
def is_guarded(module: Module, node: ast.AST) -> bool:
    """Whether a node runs only on some releases, because the code around it tests which one it has."""
    return bool(release_tests(module, node) or attempts(module, node)) or is_fallback(module, node)


def asks_release(module: Module, expression: ast.AST) -> bool:
    """Whether a value depends on the version, or on which names the library has."""
    return _asks_release(module, expression, 0)


def release_tests(module: Module, node: ast.AST) -> list[tuple[ast.expr, bool]]:
    """The tests of the release that lead to a node, each with how it has to come out."""
    functions = (parent for parent in module.ancestors(node) if isinstance(parent, (*FUNCTIONS, ast.Lambda)))
    tests = [(test, wanted) for inner in (node, *functions) for test, wanted, _ in conditions(module, inner)]
    for parent in module.ancestors(node):
        # `if new: return a` guards the statements after it.
        for branch, wanted in _returning_branches(module).get(parent, ()):
            if end_of(branch) <= start_of(node) < end_of(module.block(branch)[-1]):
                tests.append((branch.test, wanted))
    return [(test, wanted) for test, wanted in tests if asks_release(module, test)]


def attempts(module: Module, node: ast.AST) -> list[ast.Try]:
    """The `try` statements around a node that have a fallback for another release."""
    return [
        parent
        for parent in module.ancestors(node)
        if isinstance(parent, ast.Try)
        and not any(is_inside(statement, node) for statement in parent.finalbody)
        and _has_fallback(module, parent)
    ]


def may_fail_in(attempt: ast.Try, node: ast.AST) -> bool:
    """Whether a node is what a `try` tries, so that a handler takes over if the release refuses it."""
    is_caught = isinstance(node, ast.alias) or any(
        _caught(item) - _IMPORT_ERRORS for item in attempt.handlers
    )
    return is_caught and any(is_inside(statement, node) for statement in attempt.body)


def is_fallback(module: Module, node: ast.AST) -> bool:
    """Whether a node is the default of `getattr(library, name, default)`, which is evaluated either way."""
    calls = (parent for parent in module.ancestors(node) if isinstance(parent, ast.Call))
    return any(len(c.args) == 3 and is_inside(c.args[2], node) and _probes(module, c) for c in calls)


def is_optional(module: Module, alias: ast.alias) -> bool:
    """Whether the program carries on when an import fails."""
    statement = module.parents[alias]
    attempt = module.parents[statement]
    return (
        isinstance(attempt, ast.Try)
        and statement in attempt.body
        and any(
            _caught(handler) & _IMPORT_ERRORS and not isinstance(handler.body[-1], ast.Raise)
            for handler in attempt.handlers
        )
    )


def _caught(handler: ast.ExceptHandler) -> set[str]:
    if handler.type is None:
        return _ANY_ERROR
    return {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)}


def _has_fallback(module: Module, attempt: ast.Try) -> bool:
    only_names = all(
        isinstance(statement, (ast.Import, ast.ImportFrom, ast.Assign))
        and not isinstance(getattr(statement, "value", None), ast.Call)
        for statement in attempt.body
    )
    for handler in attempt.handlers:
        caught = _caught(handler)
        expected = caught & (_IMPORT_ERRORS | _CALL_ERRORS)
        short = len(attempt.body) == 1 and isinstance(attempt.body[0], (ast.Assign, ast.Return))
        if (expected or (caught & _ANY_ERROR and (only_names or short))) and _uses(module, handler):
            return True
        if caught & _ANY_ERROR and _is_retried(attempt.body, handler.body):
            return _uses(module, handler)
        if only_names and (expected or caught & _ANY_ERROR) and _defines_substitute(module, handler):
            return any(_uses(module, statement) for statement in attempt.body)
    return False


def _is_retried(first: list[ast.stmt], second: list[ast.stmt]) -> bool:
    """Whether one function is called again with other arguments."""
    match first, second:
        case [ast.Expr(value=ast.Call() as call)], [ast.Expr(value=ast.Call() as again)]:
            return ast.dump(call.func) == ast.dump(again.func)
    return False


def _uses(module: Module, tree: ast.AST) -> bool:
    names: list[Origin] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            names.append(import_name(module, node))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names += origins(module, node)
    return any(isinstance(name, str) and within(name, LIBRARY) for name in names)


def _defines_substitute(module: Module, handler: ast.ExceptHandler) -> bool:
    return any(
        isinstance(statement, (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom))
        or (isinstance(statement, ast.Assign) and not isinstance(statement.value, ast.Constant))
        for statement in handler.body
    )


@query
def _returning_branches(module: Module) -> dict[ast.AST, list[tuple[ast.If, bool]]]:
    """Each with how its test has to come out for the code after it to run."""
    found: dict[ast.AST, list[tuple[ast.If, bool]]] = {}
    for branch in module.nodes(ast.If):
        for block, wanted in ((branch.body, False), (branch.orelse, True)):
            if block and isinstance(block[-1], (ast.Return, ast.Continue)):
                found.setdefault(module.parents[branch], []).append((branch, wanted))
    return found


def _probes(module: Module, call: ast.Call) -> bool:
    """Whether a call asks what the library has: `hasattr`, `dir`, `getattr` with a default, its metadata."""
    if not call.args:
        return False
    # The reader of metadata is often imported from one of two places.
    callee = next((origin for origin in origins(module, call.func) if isinstance(origin, str)), "")
    subject = call.args[0]
    if callee in VERSION_READERS or callee == "importlib.util.find_spec":
        text = str(subject.value) if isinstance(subject, ast.Constant) else ""
        return text.startswith(LIBRARY if callee in VERSION_READERS else f"{LIBRARY}.")
    probing = ("builtins.hasattr", "builtins.dir", "inspect.signature", "inspect.getfullargspec")
    if callee in probing or (callee == "builtins.getattr" and len(call.args) == 3):
        return within(qualified(module, subject) or "", LIBRARY)
    return False


@linked_query()
def _asks_release(module: Module, test: ast.AST, steps: int) -> bool:
    return steps <= _MAX_STEPS and any(_reads_release(module, node, steps) for node in ast.walk(test))


def _reads_release(module: Module, node: ast.AST, steps: int) -> bool:
    if isinstance(node, ast.Call):
        return _probes(module, node)
    if not isinstance(node, (ast.Name, ast.Attribute)) or not isinstance(node.ctx, ast.Load):
        return False
    for origin in origins(module, node):
        if isinstance(origin, str):
            if within(origin, LIBRARY) and _VERSION.search(origin):
                return True
        elif isinstance(origin, Place) and not is_none(origin):
            source = origin.node
            if isinstance(source, ast.Name) and isinstance(source.ctx, ast.Store):
                # As in `major, minor = version.split(".")`.
                source = getattr(origin.module.statement(source), "value", None) or source
            if isinstance(source, ast.Constant) and _is_set_by_release(origin.module, source, steps):
                return True
            if isinstance(source, ast.Constant) and isinstance(source.value, bool):
                # A flag that records which branch ran.
                attempt = origin.module.enclosing(source, ast.Try)
                if attempt and any(
                    is_inside(attempt, alias) and name != LIBRARY
                    for alias, name in library_imports(origin.module, LIBRARY)
                ):
                    return True
            elif isinstance(source, FUNCTIONS):
                results = [n.value for n in origin.module.results(source) if n.value]
                if any(_asks_release(origin.module, result, steps + 1) for result in results):
                    return True
            elif isinstance(source, ast.expr) and _asks_release(origin.module, source, steps + 1):
                return True
    return False


def _is_set_by_release(module: Module, value: ast.Constant, steps: int) -> bool:
    """As in `if hasattr(ops, "cat"): style = "new"`."""
    branches = (parent for parent in module.ancestors(value) if isinstance(parent, (ast.If, ast.IfExp)))
    return any(_asks_release(module, branch.test, steps + 1) for branch in branches)
