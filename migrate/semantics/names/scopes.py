"""Which bindings of a variable can reach one use of it."""

import ast
import sys
from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import Any, NamedTuple

from migrate.source.module import FUNCTIONS, Module, end_of, start_of
from migrate.source.query import query

Position = tuple[int, int]
_START: Position = (0, 0)
_END: Position = (sys.maxsize, 0)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPE_PARTS = {*_DEFINITIONS, *_COMPREHENSIONS, ast.Lambda, ast.comprehension}
_RUN_LATER = (*FUNCTIONS, ast.Lambda, ast.GeneratorExp)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_ALWAYS_BIND = {ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Import, ast.ImportFrom, *_DEFINITIONS}
_WITH = {ast.With, ast.AsyncWith}
_BODIES = {ast.Module, *_DEFINITIONS}


class Binding(NamedTuple):
    since: Position
    until: Position
    """A use between the two positions is sure to have passed this binding."""
    node: ast.AST


class Variable:
    """A name in one scope. A file has many `x` and `self`, so bindings are placed only when asked for."""

    __slots__ = ("_bindings", "_module", "nodes", "remote")

    def __init__(self, module: Module) -> None:
        self._module = module
        self._bindings: list[Binding] | None = None
        self.nodes: list[ast.AST] = []
        self.remote: list[ast.AST] = []
        """Made by other scopes, through `global` or `nonlocal`, and so at any time."""

    @property
    def bindings(self) -> list[Binding]:
        """In the order of the source."""
        if self._bindings is None:
            found = filter(None, [_binding(self._module, node) for node in self.nodes])
            self._bindings = sorted(found, key=_since)
        return self._bindings


_since = attrgetter("since")


def local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def scope_of(module: Module, node: ast.AST) -> ast.AST:
    """The module, class, function or comprehension in which a node is evaluated."""
    parents = module.parents
    if type(node) is ast.arg:
        return parents[parents[node]]
    while (parent := parents.get(node)) is not None:
        if type(parent) not in _SCOPE_PARTS:
            pass
        elif isinstance(parent, _DEFINITIONS):
            if isinstance(node, ast.stmt):
                return parent
        elif isinstance(parent, _COMPREHENSIONS) or (isinstance(parent, ast.Lambda) and node is parent.body):
            return parent
        elif isinstance(parent, ast.comprehension) and node is parent.iter:
            owner = parents[parent]
            if isinstance(owner, _COMPREHENSIONS) and owner.generators[0] is parent:
                parent = owner
        node = parent
    return node


def binders(module: Module, name: str) -> list[ast.AST]:
    """Every node of the file that binds a name, in any scope. A star import counts if it provides it."""
    declared = _declared(module)
    found = [*declared.get(name, ()), *module.stores.get(name, ())]
    if "*" in declared:
        found += module.project.stars.binding(module, name)
    return found


@query
def _declared(module: Module) -> dict[str, list[ast.AST]]:
    """The nodes that bind a name without being one."""
    declared: dict[str, list[ast.AST]] = {}
    for alias in module.import_aliases:
        declared.setdefault(local_name(alias), []).append(alias)
    for argument in module.nodes(ast.arg):
        declared.setdefault(argument.arg, []).append(argument)
    for kind in (*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping):
        for node in module.nodes(kind):
            if bound := getattr(node, "name", None) or getattr(node, "rest", None):
                declared.setdefault(bound, []).append(node)
    return declared


@query
def variables(module: Module, name: str) -> dict[ast.AST, Variable]:
    """The variables of this name, by the scope that owns each."""
    found: dict[ast.AST, Variable] = {}
    for node in binders(module, name):
        if (scope := binding_scope(module, node)) not in found:
            found[scope] = Variable(module)
        found[scope].nodes.append(node)
    if not (shared := _declarations(module).get(name)):
        return found
    borrowed = {scope: found.pop(scope).nodes for scope in shared if scope in found}
    for scope, nodes in borrowed.items():
        outer = (s for s in module.ancestors(scope) if s in found and isinstance(s, FUNCTIONS))
        owner = module.tree if isinstance(shared[scope], ast.Global) else next(outer, module.tree)
        found.setdefault(owner, Variable(module)).remote.extend(nodes)
    return found


def binds_global(module: Module, name: str) -> bool:
    return module.tree in variables(module, name)


@query
def reaching(module: Module, name: str, at: ast.AST) -> list[ast.AST]:
    """The binding nodes that may have given `name` the value it has at a node; none for a builtin."""
    owners = variables(module, name)
    if len(owners) == 1 and (only := owners.get(module.tree)) and len(only.bindings) == 1:
        binding = only.bindings[0]
        if not only.remote and binding.since <= start_of(at):
            return [binding.node]
    found: list[ast.AST] = []
    scope = own_scope = scope_of(module, at)
    if (own := owners.get(scope)) and len(own.bindings) == 1 and not own.remote:
        since, until, node = own.bindings[0]
        if since <= start_of(at) <= until:
            return [node]
    shared = _declarations(module).get(name, {})
    later = False
    while True:
        if scope in owners and (scope is own_scope or not isinstance(scope, ast.ClassDef)):
            nodes, settled = _flow(module, owners[scope], scope, at, later)
            found += nodes
            # Only a class body falls back on the enclosing scope for a name that it has not bound yet.
            if settled or not isinstance(scope, ast.ClassDef):
                return found
        if scope is module.tree:
            return found
        later = later or isinstance(scope, _RUN_LATER)
        scope = module.tree if isinstance(shared.get(scope), ast.Global) else scope_of(module, scope)


def final_bindings(module: Module, scope: ast.AST, name: str) -> list[ast.AST]:
    """The bindings that may be in force once the body of a module or class has run."""
    variable = variables(module, name).get(scope)
    if variable is None:
        return []
    found = list(variable.remote)
    for binding in reversed(variable.bindings):
        found.append(binding.node)
        if binding.until == _END:
            break
    return found


def reads(module: Module, name: str, binding: ast.AST) -> list[ast.Name]:
    """The reads of a name that one binding can reach."""
    return _reads_within(module, name, visible_in(module, name, binding)).get(binding, [])


def visible_in(module: Module, name: str, binding: ast.AST) -> ast.AST:
    """A function, or the whole file, that holds every read of a binding."""
    owner = binding_scope(module, binding)
    return owner if isinstance(owner, FUNCTIONS) and name not in _declarations(module) else module.tree


@query
def _reads_within(module: Module, name: str, scope: ast.AST) -> dict[ast.AST, list[ast.Name]]:
    found: dict[ast.AST, list[ast.Name]] = {}
    for node in mentions_within(module, name, scope):
        if not isinstance(node.ctx, ast.Store) or isinstance(module.parents[node], ast.AugAssign):
            for source in reaching(module, name, node):
                found.setdefault(source, []).append(node)
    return found


def mentions_within(module: Module, name: str, holder: ast.AST) -> list[ast.Name]:
    """In the order of the source."""
    nodes = _in_order(module, name)
    if holder is module.tree:
        return nodes
    first = bisect_left(nodes, start_of(holder), key=start_of)
    return nodes[first : bisect_left(nodes, end_of(holder), first, key=start_of)]


@query
def _in_order(module: Module, name: str) -> list[ast.Name]:
    return sorted(module.names.get(name, ()), key=start_of)


def _flow(
    module: Module, variable: Variable, scope: ast.AST, at: ast.AST, later: bool
) -> tuple[list[ast.AST], bool]:
    bindings, position = variable.bindings, start_of(at)
    if isinstance(scope, _COMPREHENSIONS):
        return [binding.node for binding in bindings], True
    before = bisect_right(bindings, position, key=_since)
    found, floor = list(variable.remote), None
    for index in range(before - 1, -1, -1):
        binding = bindings[index]
        if position <= binding.until:
            found.append(binding.node)
            floor = binding.since
            break
        if not _in_other_branch(module, binding.node, position):
            found.append(binding.node)
    # Code that runs later sees every later binding; code in a loop sees those of the last round.
    first, last = position, _END if later else position
    if len(bindings) == len(found) - len(variable.remote):
        return found, floor is not None
    for parent in module.ancestors(at):
        if parent is scope:
            break
        if isinstance(parent, _LOOPS) and start_of(parent) >= (floor or _START):
            first, last = start_of(parent), max(last, end_of(parent))
    around = bindings[bisect_right(bindings, first, key=_since) : bisect_right(bindings, last, key=_since)]
    return list(dict.fromkeys([*found, *(binding.node for binding in around)])), floor is not None


def _in_other_branch(module: Module, node: ast.AST, position: Position) -> bool:
    return any(start <= position < end for start, end in _other_branches(module, node))


@query
def _other_branches(module: Module, node: ast.AST) -> list[tuple[Position, Position]]:
    """The `else` of each `if` in whose body a node lies."""
    return [
        (start_of(parent.orelse[0]), end_of(parent))
        for parent in module.ancestors(node)
        if type(parent) is ast.If
        and parent.orelse
        and start_of(parent.body[0]) <= start_of(node) < start_of(parent.orelse[0])
    ]


def _binding(module: Module, node: ast.AST) -> Binding | None:
    if type(node) is ast.arg:
        return Binding(_START, _END, node)
    parent = module.parents[node]
    if type(parent) is ast.NamedExpr:
        return Binding(end_of(parent), _START, node)
    statement = module.statement(node)
    if type(statement) in _ALWAYS_BIND:
        if type(statement) is ast.AnnAssign and statement.value is None:
            return None
        return Binding(end_of(statement), _end_of_force(module, statement), node)
    if isinstance(statement, (ast.For, ast.AsyncFor)):
        return Binding(end_of(statement.iter), end_of(statement.body[-1]), node)
    if type(statement) in _WITH:
        return Binding(end_of(node), end_of(statement), node)
    return Binding(start_of(node), _START, node)


def _end_of_force(module: Module, statement: Any) -> Position:
    """Up to where all code that runs has passed a statement."""
    while type(holder := module.parents[statement]) in _WITH:
        statement = holder
    return _END if type(holder) in _BODIES else end_of(module.block(statement)[-1])


def binding_scope(module: Module, node: ast.AST) -> ast.AST:
    scope = scope_of(module, node)
    if type(module.parents[node]) is ast.NamedExpr:
        while isinstance(scope, _COMPREHENSIONS):
            scope = scope_of(module, scope)
    return scope


@query
def shared_names(module: Module) -> set[str]:
    """The names that some function may rebind in an outer scope."""
    return {name for statement in _sharing_statements(module) for name in statement.names}


def _sharing_statements(module: Module) -> list[ast.Global | ast.Nonlocal]:
    statements: list[ast.Global | ast.Nonlocal] = [*module.nodes(ast.Global)]
    return [*statements, *module.nodes(ast.Nonlocal)]


@query
def _declarations(module: Module) -> dict[str, dict[ast.AST, ast.stmt]]:
    """For each name, the scopes that declare it `global` or `nonlocal`."""
    found: dict[str, dict[ast.AST, ast.stmt]] = {}
    for statement in _sharing_statements(module):
        if (scope := scope_of(module, statement)) is not module.tree:
            for declared in statement.names:
                found.setdefault(declared, {})[scope] = statement
    return found
