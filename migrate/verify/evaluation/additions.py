"""Step through a function or a class that only the new code has, such as an adapter.

Its source is interpreted on the values of a trial, with the references in MindSpore's place. Nothing is
known here of any particular adapter, so one that is written wrongly gives a wrong result.
"""

import ast
import builtins
import operator
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from migrate.semantics.names.origins import qualified
from migrate.signature import BindError, bind, signature_of
from migrate.source.module import Module, Place
from migrate.verify.evaluation.expressions import FUNCTIONS, OPERATORS, apply, bounded
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.reference.names import short_name
from migrate.verify.reference.values import (
    PlainArray,
    Raises,
    Record,
    Token,
    Unchecked,
    is_sequence,
    require,
    spread,
)

_MAX_NESTING = 12
_NEUTRAL_DECORATORS = ("mindspore.jit_class", "mindspore.jit", "builtins.staticmethod")
_OVER_ITEMS = {f"builtins.{word}": getattr(builtins, word) for word in ("all", "any", "sorted", "sum")}
_ARRAY_ATTRIBUTES = ("shape", "ndim", "dtype", "size")
Variables = ChainMap[str, Any]


class Host(Protocol):
    """The evaluation that met the new code."""

    def addition(self, module: Module, callee: ast.expr) -> Place | None:
        """The new definition that an expression names."""

    def outside(self, module: Module, node: ast.expr) -> Any:
        """The value of an expression that reads none of the function's own variables."""

    def call_library(self, name: str, positional: list[Any], keywords: dict[str, Any]) -> Any: ...

    def call_member(self, holder: Any, word: str, positional: list[Any], keywords: dict[str, Any]) -> Any:
        """A method of a tensor or of an operator."""

    def branched(self, test: Place, holds: bool) -> None:
        """Note how a test has come out."""

    def step(self) -> None:
        """Raises Unchecked when the trial has gone on for too long."""


@dataclass(eq=False)
class AddedObject:
    """An instance of a class that only the new code has."""

    cls: Place
    fields: dict[str, Any] = field(default_factory=dict)

    def method(self, *words: str) -> Place | None:
        assert isinstance(self.cls.node, ast.ClassDef)
        methods = (node for node in self.cls.node.body if isinstance(node, ast.FunctionDef))
        return next((Place(self.cls.module, node) for node in methods if node.name in words), None)


class _Returned(Exception):
    """Holds the result."""


class Stepper:
    def __init__(self, host: Host) -> None:
        self.host, self._nesting = host, 0

    def call(
        self, definition: Place, positional: list[Any], keywords: dict[str, Any], *, is_bound: bool = False
    ) -> Any:
        """Call a function, or make an instance of a class. `is_bound`: a method of a class that both have."""
        module, node = definition
        assert isinstance(node, (ast.FunctionDef, ast.ClassDef))
        if any(qualified(module, item) not in _NEUTRAL_DECORATORS for item in node.decorator_list):
            raise Unchecked(f"`{node.name}` has a decorator whose effect is not known")
        if isinstance(node, ast.ClassDef):
            made = AddedObject(definition)
            if constructor := made.method("__init__"):
                is_set_up = any(map(_calls_base, ast.walk(constructor.node)))
                is_cell = any(_is_cell(module, base) for base in node.bases)
                require(is_set_up or not is_cell, f"`{node.name}` does not call `super().__init__()`")
                self.call(constructor, [made, *positional], keywords)
            return made
        if self._nesting > _MAX_NESTING:
            raise Unchecked("its value goes through too many steps")
        variables = self._bound(module, node.args, [None] * is_bound + positional, keywords)
        if is_bound:
            del variables[(node.args.posonlyargs or node.args.args)[0].arg]
        self._nesting += 1
        try:
            self._block(module, node.body, ChainMap(variables))
        except _Returned as result:
            return result.args[0]
        finally:
            self._nesting -= 1
        return None

    def call_member(self, holder: Any, word: str, positional: list[Any], keywords: dict[str, Any]) -> Any:
        """`__call__` stands for a call of the holder itself."""
        if not isinstance(holder, AddedObject):
            return self.host.call_member(holder, word, positional, keywords)
        if word in holder.fields:
            return self.call_member(holder.fields[word], "__call__", positional, keywords)
        method = holder.method(word, *["construct"] * (word == "__call__"))
        if method is None:
            raise Unchecked(f"there is no reference for `{word}` of `{getattr(holder.cls.node, 'name', '')}`")
        return self.call(method, [holder, *positional], keywords)

    def _bound(
        self, module: Module, parameters: ast.arguments, positional: list[Any], keywords: dict[str, Any]
    ) -> dict[str, Any]:
        signature = signature_of(parameters)
        try:
            names = bind(signature, len(positional), [*keywords])
        except BindError as error:
            raise Raises(f"the call {error}") from error
        declared = {item.name for item in signature if item.kind not in ("*", "**")}
        by_position = list(zip(names, positional, strict=False))
        found = {name: value for name, value in (*by_position, *keywords.items()) if name in declared}
        if parameters.vararg:
            found[parameters.vararg.arg] = tuple(value for name, value in by_position if name not in declared)
        if parameters.kwarg:
            found[parameters.kwarg.arg] = {k: v for k, v in keywords.items() if k not in declared}
        defaults = (
            *zip(
                reversed(parameters.posonlyargs + parameters.args),
                reversed(parameters.defaults),
                strict=False,
            ),
            *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
        )
        for parameter, default in defaults:
            if default and parameter.arg not in found:
                found[parameter.arg] = self._value(module, default, ChainMap())
        return found

    def _block(self, module: Module, statements: list[ast.stmt], variables: Variables) -> None:
        for statement in statements:
            match statement:
                case ast.Return(value=result):
                    raise _Returned(result and self._value(module, result, variables))
                case ast.If(test=test, body=body, orelse=otherwise):
                    self._block(
                        module, body if self._holds(module, test, variables) else otherwise, variables
                    )
                case ast.Assign(targets=targets, value=source):
                    value = self._value(module, source, variables)
                    for target in targets:
                        self._assign(module, target, value, variables)
                case ast.Expr() if _calls_base(statement):
                    self._require_plain_base(module, statement)
                case ast.Expr(value=source):
                    self._value(module, source, variables)
                case ast.Raise():
                    raise Raises(label_of(statement))
                case _:
                    raise Unchecked(f"`{label_of(statement).splitlines()[0]}` is not evaluated")

    def _require_plain_base(self, module: Module, statement: ast.stmt) -> None:
        owner = module.enclosing(statement, ast.ClassDef)
        for base in owner.bases if owner else ():
            if not _is_cell(module, base):
                raise Unchecked(f"what `{label_of(base)}` does as a base class is not known")

    def _assign(self, module: Module, target: ast.expr, value: Any, variables: Variables) -> None:
        match target:
            case ast.Name(id=name):
                variables[name] = value
            case ast.Attribute(ast.Name(id=name), word) if isinstance(variables.get(name), AddedObject):
                variables[name].fields[word] = value
            case ast.Attribute(ast.Name(id=name), word) if isinstance(variables.get(name), Record):
                variables[name].attributes[word] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets) if ast.Starred not in map(type, targets):
                items = apply(tuple, value)
                require(
                    len(items) == len(targets), f"{len(items)} values cannot be unpacked into {len(targets)}"
                )
                for inner, item in zip(targets, items, strict=True):
                    self._assign(module, inner, item, variables)
            case _:
                raise Unchecked(f"the assignment to `{label_of(target)}` is not evaluated")

    def _holds(self, module: Module, test: ast.expr, variables: Variables) -> bool:
        return self._decided(module, test, self._value(module, test, variables))

    def _decided(self, module: Module, test: ast.expr, value: Any) -> bool:
        holds = bool(apply(bool, value))
        self.host.branched(Place(module, test), holds)
        return holds

    def _value(self, module: Module, node: ast.expr, variables: Variables) -> Any:
        self.host.step()
        match node:
            case ast.Constant(value=constant):
                return bounded(constant)
            case ast.Name(id=name) if name in variables:
                return variables[name]
            case ast.Name() | ast.Attribute() if not _is_local(node, variables):
                return self.host.outside(module, node)
            case ast.Attribute(value=holder, attr=word):
                return _attribute(self._value(module, holder, variables), word)
            case ast.Call():
                return self._call(module, node, variables)
            case ast.IfExp(test, body, otherwise):
                return self._value(
                    module, body if self._holds(module, test, variables) else otherwise, variables
                )
            case ast.Lambda(args=parameters, body=body):
                return lambda *items: self._value(
                    module, body, variables.new_child(self._bound(module, parameters, [*items], {}))
                )
        return self._container(module, node, variables)

    def _container(self, module: Module, node: ast.expr, variables: Variables) -> Any:
        match node:
            case ast.Tuple(elts=items):
                return tuple(self._items(module, items, variables))
            case ast.List(elts=items):
                return self._items(module, items, variables)
            case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]):
                return [self._value(module, item, inner) for inner in self._turns(module, loop, variables)]
            case ast.Slice(lower, upper, step):
                return slice(
                    *(item and self._value(module, item, variables) for item in (lower, upper, step))
                )
            case ast.Subscript(holder, index):
                return apply(operator.getitem, *self._items(module, [holder, index], variables))
        return self._operation(module, node, variables)

    def _operation(self, module: Module, node: ast.expr, variables: Variables) -> Any:
        match node:
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], *self._items(module, [left, right], variables))
            case ast.UnaryOp(op, inner) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], self._value(module, inner, variables))
            case ast.Compare(left, [comparison], [right]) if type(comparison) in OPERATORS:
                one, other = self._items(module, [left, right], variables)
                # Two names of a library's are the same thing only if they are the same name.
                if all(map(_is_named, (one, *spread(other, 1)))) and isinstance(
                    comparison, (ast.Is, ast.Eq, ast.In)
                ):
                    return one in spread(other, 1)
                return apply(OPERATORS[type(comparison)], one, other)
            case ast.BoolOp(op, [*first, last]):
                for item in first:
                    value = self._value(module, item, variables)
                    if self._decided(module, item, value) == isinstance(op, ast.Or):
                        return value
                return self._value(module, last, variables)
        raise Unchecked(f"`{label_of(node)}` is not evaluated")

    def _turns(self, module: Module, loop: ast.comprehension, variables: Variables) -> Iterator[Variables]:
        for item in apply(tuple, self._value(module, loop.iter, variables)):
            inner = variables.new_child()
            self._assign(module, loop.target, item, inner)
            if all(self._holds(module, test, inner) for test in loop.ifs):
                yield inner

    def _items(self, module: Module, nodes: list[ast.expr], variables: Variables) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += apply(tuple, self._value(module, node.value, variables))
            else:
                values.append(self._value(module, node, variables))
        bounded(values)
        return values

    def _call(self, module: Module, node: ast.Call, variables: Variables) -> Any:
        callee = node.func
        name = None if _is_local(callee, variables) else qualified(module, callee)
        if name == "builtins.isinstance" and len(node.args) == 2:
            return self._is_instance(module, self._value(module, node.args[0], variables), node.args[1])
        positional, keywords = self._items(module, node.args, variables), dict[str, Any]()
        for keyword in node.keywords:
            value = self._value(module, keyword.value, variables)
            keywords.update({keyword.arg: value} if keyword.arg else apply(dict, value))
        if name and (function := _OVER_ITEMS.get(name) or FUNCTIONS.get(name)):
            return apply(partial(function, **keywords) if keywords else function, *positional)
        if name:
            return self.host.call_library(name, positional, keywords)
        if definition := not _is_local(callee, variables) and self.host.addition(module, callee):
            return self.call(definition, positional, keywords)
        holder, word = (
            (callee.value, callee.attr) if isinstance(callee, ast.Attribute) else (callee, "__call__")
        )
        return self.call_member(self._value(module, holder, variables), word, positional, keywords)

    def _is_instance(self, module: Module, value: Any, classes: ast.expr) -> bool:
        if isinstance(value, (Token, Record)):
            raise Unchecked(f"the class of `{getattr(value, 'label', 'an object')}` is not known")
        nodes = classes.elts if isinstance(classes, ast.Tuple) else [classes]
        if isinstance(value, PlainArray):
            return any(qualified(module, node) == "numpy.ndarray" for node in nodes)
        wanted = (node for node in nodes if qualified(module, node) != "numpy.ndarray")
        types = tuple(item for node in wanted for item in spread(self.host.outside(module, node), 1))
        if not all(isinstance(item, type) for item in types):
            raise Unchecked(f"there is no reference for `{label_of(classes)}`")
        return isinstance(value, types)


def _is_cell(module: Module, base: ast.expr) -> bool:
    return short_name(qualified(module, base) or "") == "nn.Cell"


def _calls_base(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(ast.Call(func=ast.Attribute(ast.Call(func=ast.Name("super")), "__init__"))):
            return True
    return False


def _is_named(value: Any) -> bool:
    return isinstance(value, Token) and value.key == value.label


def _is_local(node: ast.expr, variables: Variables) -> bool:
    """Whether a name or a chain of attributes starts at something that the function has computed."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return not isinstance(node, ast.Name) or node.id in variables


def _attribute(holder: Any, word: str) -> Any:
    if isinstance(holder, AddedObject) and word in holder.fields:
        return holder.fields[word]
    if isinstance(holder, np.ndarray) and word in _ARRAY_ATTRIBUTES:
        return getattr(holder, word)
    require(not is_sequence(holder) or hasattr(holder, word), f"a sequence has no `{word}`")
    raise Unchecked(f"there is no reference for `.{word}`")
