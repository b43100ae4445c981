"""One parsed file, with its nodes indexed in a single pass."""

from __future__ import annotations

import ast
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from migrate.source.query import new_cache, query
from migrate.source.text import Lines, SourceError, Span

if TYPE_CHECKING:
    from migrate.semantics.names.graph import Family
    from migrate.semantics.names.project import Project

Node = TypeVar("Node", bound=ast.AST)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
start_of: Callable[[Any], tuple[int, int]] = attrgetter("lineno", "col_offset")
end_of: Callable[[Any], tuple[int, int]] = attrgetter("end_lineno", "end_col_offset")
# The fields that hold no nodes worth a visit.
_LEAF_FIELDS = {
    *("ctx", "op", "ops", "name", "arg", "asname", "type_comment", "level", "module", "simple", "is_async"),
    *("conversion", "rest", "kwd_attrs", "str", "tag", "lineno", "is_lazy"),
}
_LEAVES = (ast.Global, ast.Nonlocal, ast.MatchSingleton)


class Place(NamedTuple):
    module: Module
    node: ast.AST


class Line(NamedTuple):
    module: Module
    number: int


class Reason(tuple["str | Place | Line | Path", ...]):
    """Why there is no edit. Its places are put into words where it is shown, since a notebook has cells."""

    def __new__(cls, *parts: str | Place | Line | Path | Reason) -> Reason:
        flat = (item for part in parts for item in (part if isinstance(part, Reason) else [part]))
        return super().__new__(cls, flat)


class Unprovable(Exception):
    """An edit cannot be shown to be right."""

    def __init__(self, *parts: str | Place | Line | Path | Reason) -> None:
        self.reason = Reason(*parts)


class Module:
    def __init__(self, path: Path, text: str, project: Project) -> None:
        self.path = path
        self.text = text
        self.project = project
        self.tree = parse(text)
        self.lines = Lines(text)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.names: dict[str, list[ast.Name]] = defaultdict(list)
        self.stores: dict[str, list[ast.Name]] = defaultdict(list)
        """Those of `names` that are assigned to."""
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self._by_type: dict[type, list[Any]] = defaultdict(list)
        self.cache = new_cache()
        self.links = new_cache()
        self._index()

    def _index(self) -> None:
        # The hottest loop of a run, hence the local names and the common nodes first.
        parents, names, attributes, by_type = self.parents, self.names, self.attributes, self._by_type
        name_type, constant_type, attribute_type = ast.Name, ast.Constant, ast.Attribute
        store_type, stores = ast.Store, self.stores
        call_type, calls = ast.Call, by_type[ast.Call]
        keyword_type, keywords = ast.keyword, by_type[ast.keyword]
        nodes: list[Any] = [self.tree]
        push, child_fields = nodes.append, _CHILD_FIELDS
        for node in nodes:
            kind = type(node)
            if kind is name_type:
                names[node.id].append(node)
                if type(node.ctx) is store_type:
                    stores[node.id].append(node)
            elif kind is constant_type:
                pass
            elif kind is attribute_type:
                attributes[node.attr].append(node)
                parents[node.value] = node
                push(node.value)
            elif kind is call_type:
                calls.append(node)
                parents[node.func] = node
                push(node.func)
                for child in node.args + node.keywords:
                    parents[child] = node
                    push(child)
            elif kind is keyword_type:
                keywords.append(node)
                parents[node.value] = node
                push(node.value)
            else:
                by_type[kind].append(node)
                fields = node.__dict__
                for field in child_fields[kind]:
                    value = fields[field]
                    if type(value) is list:
                        for child in value:
                            if child is not None:
                                parents[child] = node
                                push(child)
                    elif value is not None:
                        parents[value] = node
                        push(value)
        for operation in (*by_type[ast.BinOp], *by_type[ast.AugAssign]):
            by_type[type(operation.op)].append(operation)
        for mapping in (names, stores, attributes, by_type):
            assert isinstance(mapping, defaultdict)
            mapping.default_factory = None

    def nodes(self, kind: type[Node]) -> list[Node]:
        """Every node of a type, in no particular order. See `names` and `attributes` for those two.

        An operator, such as `ast.Div`, gives the binary operations and augmented assignments that use it.
        """
        return self._by_type.get(kind, [])

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while (parent := self.parents.get(node)) is not None:
            yield parent
            node = parent

    def enclosing(self, node: ast.AST, kind: type[Node] | tuple[type[Node], ...]) -> Node | None:
        parent = self.parents.get(node)
        while parent is not None and not isinstance(parent, kind):
            parent = self.parents.get(parent)
        return parent

    def statement(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that holds this one."""
        parent = self.parents[statement]
        for field in ("finalbody", "orelse", "body"):
            block: list[ast.stmt] = getattr(parent, field, [])
            if block and start_of(block[0]) <= start_of(statement):
                break
        return block

    def results(self, function: ast.AST) -> list[ast.Return | ast.Yield | ast.YieldFrom]:
        """Where a function returns or yields."""
        return self._results().get(function, [])

    @query
    def _results(self) -> dict[ast.AST | None, list[Any]]:
        found: dict[ast.AST | None, list[Any]] = {}
        for node in (*self.nodes(ast.Return), *self.nodes(ast.Yield), *self.nodes(ast.YieldFrom)):
            found.setdefault(self.enclosing(node, (*FUNCTIONS, ast.Lambda)), []).append(node)
        return found

    def call_of(self, callee: ast.AST) -> ast.Call | None:
        parent = self.parents.get(callee)
        return parent if isinstance(parent, ast.Call) and parent.func is callee else None

    def span(self, node: ast.AST) -> Span:
        span = Span(self.lines.offset(*start_of(node)), self.lines.offset(*end_of(node)))
        if self.nodes(ast.JoinedStr) and isinstance(node, ast.expr) and self.enclosing(node, ast.JoinedStr):
            self._confirm(node, span)
        return span

    def _confirm(self, node: ast.expr, span: Span) -> None:
        """Before Python 3.12, `ast` misplaces the expressions in some f-strings."""
        try:
            found = ast.unparse(parse(f"({self.text[span.start : span.end]})"))
        except SourceError:
            found = ""
        if found != ast.unparse(ast.Expr(node)):
            raise Unprovable("it is inside an f-string")

    def source(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    @cached_property
    def family(self) -> Family:
        return self.project.family(self.path)

    @cached_property
    def import_aliases(self) -> list[ast.alias]:
        return sorted(self.nodes(ast.alias), key=start_of)


def is_inside(outer: ast.AST, node: ast.AST) -> bool:
    return start_of(outer) <= start_of(node) < end_of(outer)


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        where = f" at line {error.lineno}" if error.lineno else ""
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        hint = f"as {python} reads it; for newer syntax, run msmigrate on a newer Python"
        raise SourceError(f"cannot be parsed{where}: {error.msg} ({hint})") from error
    except ValueError as error:
        raise SourceError(f"cannot be parsed: {error}") from error
    except RecursionError as error:
        raise SourceError("is nested more deeply than Python's parser allows") from error
    except MemoryError as error:
        raise SourceError("needs more memory than Python's parser can get") from error


class _ChildFields(dict[type[ast.AST], tuple[str, ...]]):
    def __missing__(self, kind: type[ast.AST]) -> tuple[str, ...]:
        self[kind] = tuple(
            field for field in kind._fields if field not in _LEAF_FIELDS and kind not in _LEAVES
        )
        return self[kind]


_CHILD_FIELDS = _ChildFields()
