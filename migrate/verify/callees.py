"""Name what a call runs as the references do."""

import ast
from collections.abc import Iterator

from migrate.semantics.answers import Owner
from migrate.semantics.model import Code
from migrate.semantics.names.origins import assigned_value, lineage, qualified, self_class
from migrate.semantics.names.references import inherited_constructor, within
from migrate.semantics.names.scopes import final_bindings
from migrate.semantics.values import LIBRARY as LIBRARY
from migrate.semantics.values import Class, Function, Name, Partial, Term
from migrate.source.module import Module, Place
from migrate.source.query import linked_query
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES, method_name


@linked_query()
def function_names(module: Module, call: ast.Call) -> list[str]:
    """The full names of the library functions and classes that it may call, also through a subclass."""
    code = Code(module)
    match call.func:
        case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr="__init__"):
            owner = module.enclosing(call, ast.ClassDef)
            return list(filter(None, [inherited_constructor(lineage(module, owner)[1:]) if owner else None]))
        case ast.Attribute(value=receiver, attr=word) if (
            self_class(module, receiver) and f"Cell.{word}" in REFERENCES
        ):
            if code.owner(call.func) is Owner.LIBRARY:
                return [f"Cell.{word}"]
    found, bound = [], partial_behind(module, call)
    named = (
        Place(bound.module, bound.node.args[0]) if bound and isinstance(bound.node, ast.Call) else call.func
    )
    for callee in code.value(named, local=True).options:
        if isinstance(callee, Name):
            found.append(callee.dotted.removesuffix(".__init__"))
        elif isinstance(callee, Class):
            found.append(inherited_constructor(lineage(*callee)) or "")
    return sorted(filter(None, found))


def own_arguments(module: Module, call: ast.Call) -> list[ast.expr]:
    """Without the `self` of `Base.__init__(self, ...)`."""
    return call.args[1:] if (qualified(module, call.func) or "").endswith(".__init__") else call.args


def is_library(name: str) -> bool:
    return within(name, LIBRARY) or name.startswith("Cell.")


def is_operator(name: str) -> bool:
    return any(found.inputs is not None for found in REFERENCES.get(short_name(name), ()))


@linked_query()
def makers(module: Module, node: ast.expr, local: bool = False) -> list[Place]:
    """The expressions whose results a node may hold. A function may make an operator too."""
    if isinstance(node, ast.Call) and any(map(is_operator, function_names(module, node))):
        return [Place(module, node)]
    return Code(module).value(node, local=local).made


@linked_query()
def constructors(module: Module, node: ast.expr) -> list[tuple[Place, str]]:
    """The calls of the library's classes whose instances an expression may hold."""
    return [
        (place, name)
        for place in makers(module, node)
        if isinstance(place.node, ast.Call)
        for name in function_names(place.module, place.node)
        if is_library(name)
    ]


def called_method(module: Module, call: ast.Call) -> str | None:
    """The reference of the method, were the receiver a Tensor, a Dataset or a Model."""
    callee = call.func
    if not isinstance(callee, ast.Attribute) or self_class(module, callee.value):
        return None
    return None if qualified(module, callee) else method_name(callee.attr)


def strategies(made: Place, module: Module) -> Iterator[Place]:
    """The shard strategies that the constructor's file and the caller's give to an operator."""
    for owner in dict.fromkeys((made.module, module)):
        yield from _strategies_in(owner).get(made, ())


@linked_query()
def _strategies_in(module: Module) -> dict[Place, list[Place]]:
    """By the expression that makes the operator."""
    found: dict[Place, list[Place]] = {}
    for node in (*module.attributes.get("shard", ()), *module.attributes.get("add_prim_attr", ())):
        if (call := module.call_of(node)) is None:
            continue
        values = [*call.args, *(item.value for item in call.keywords if item.arg != "out_strategy")]
        if node.attr != "shard":
            named = values and getattr(values[0], "value", "") in ("strategy", "in_strategy")
            values = values[1:] if named else []
        for made in Code(module).value(node.value).made if values else ():
            found.setdefault(made, []).append(Place(module, values[0]))
    return found


@linked_query(in_a_circle=None)
def own_definition(module: Module, callee: ast.expr) -> Place | None:
    """The one function or class of the project that a callee can be, through a `partial` too."""
    match Code(module).value(callee, local=True).options:
        case [Function(module=owner, node=ast.FunctionDef() as node)] | [Class(module=owner, node=node)]:
            return Place(owner, node)
        case [Partial(made=Term(owner, ast.Call(args=[inner, *_])))] if inner is not callee:
            return own_definition(owner, inner)
    return None


@linked_query()
def partial_behind(module: Module, call: ast.Call) -> Place | None:
    """The `partial` of a class whose result a call runs."""
    match Code(module).value(call.func, local=True).options:
        case [Partial(made=Term(owner, ast.Call(args=[inner, *_]) as bound))]:
            held = Code(owner).value(inner, local=True)
            return (
                Place(owner, bound) if is_operator(held.name or "") or own_definition(owner, inner) else None
            )
    return None


def enum_member(cls: Place, word: str) -> ast.expr | None:
    """What a member is given, if the class is an `IntEnum`."""
    module, node = cls
    if not isinstance(node, ast.ClassDef) or "enum.IntEnum" not in lineage(module, node):
        return None
    return next((assigned_value(module, target) for target in final_bindings(module, node, word)), None)
