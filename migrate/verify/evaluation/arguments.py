"""A call's arguments, and the role that each has for a reference."""

import ast
from dataclasses import dataclass
from typing import Any, NamedTuple

from migrate.api.releases import Release, label
from migrate.semantics.arguments import written_items
from migrate.semantics.model import Code
from migrate.signature import BindError, bind
from migrate.source.module import Module, Place
from migrate.source.query import linked_query
from migrate.verify.callees import own_arguments, partial_behind
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.reference.registry import Behaviour, Parameters, references_for
from migrate.verify.reference.values import Raises, Unchecked


@dataclass(frozen=True, eq=False)
class Computed:
    """An argument that has its value already."""

    value: Any


Argument = Place | Computed
Given = dict[str, Argument | list[Argument]]
"""What a call gives for each role; a list for the variadic one."""


class Call(NamedTuple):
    positional: list[Argument]
    keywords: dict[str, Argument]

    @property
    def has_star(self) -> bool:
        return any(map(_is_starred, self.positional))


def _is_starred(argument: Argument) -> bool:
    return isinstance(argument, Place) and isinstance(argument.node, ast.Starred)


def written_call(module: Module, call: ast.Call) -> Call:
    """With what a `partial` has bound, and the items of `*` and `**` arguments that are written out."""
    found = Call([], {})
    if bound := partial_behind(module, call):
        assert isinstance(bound.node, ast.Call)
        _add(found, bound.module, bound.node, bound.node.args[1:])
    _add(found, module, call, own_arguments(module, call))
    return found


def _add(found: Call, module: Module, call: ast.Call, positional: list[ast.expr]) -> None:
    for argument in positional:
        items = _written_items(module, argument.value) if isinstance(argument, ast.Starred) else []
        found.positional.extend(items or [Place(module, argument)])
    spreads = [keyword.value for keyword in call.keywords if keyword.arg is None]
    if not spreads:
        found.keywords.update({str(keyword.arg): Place(module, keyword.value) for keyword in call.keywords})
        return
    keywords = Code(module).keywords(call)
    # A keyword that only some callers pass is left out on both sides, unless its default is what changed.
    if not keywords.is_complete or any(
        name in keywords.given or "init" in name for name in keywords.possible
    ):
        raise Unchecked(f"the keywords in `**{label_of(spreads[0])}` are not known")
    found.keywords.update(keywords.given)


def _written_items(module: Module, node: ast.expr) -> list[Place]:
    held = Code(module).value(node, local=True)
    if not held.is_closed or len(held.options) != 1 or len(held.made) != 1:
        return []
    owner, sequence = held.made[0]
    return [Place(owner, item) for item in written_items(sequence) or ()]


def bind_roles(parameters: Parameters, call: Call) -> Given:
    """Raises BindError."""
    for argument in call.positional if "*" not in parameters.roles else ():
        _require_plain(argument)
    names = bind(parameters.signature, len(call.positional), [*call.keywords], partial=call.has_star)
    rest: list[Argument] = []
    given: Given = {parameters.roles["*"]: rest} if "*" in parameters.roles else {}
    for name, argument in zip(names, [*call.positional, *call.keywords.values()], strict=True):
        if name == "*":
            rest.append(argument)
        else:
            _require_plain(argument)
            given[parameters.roles.get(name, name)] = argument
    return given


def _require_plain(argument: Argument) -> None:
    if isinstance(argument, Place) and _is_starred(argument):
        raise Unchecked(f"the arguments in `{label_of(argument.node)}` are not known")


def overload(name: str, release: Release, call: Call) -> tuple[Behaviour, Given]:
    """The first of a name's references that takes the arguments."""
    problem = ""
    for found in references_for(name, release):
        try:
            return found, bind_roles(found.parameters, call)
        except BindError as error:
            problem = f"for `{name}` of {label(release)}, the call {error}"
    raise Raises(problem or f"`{name}` does not exist, or cannot be called, in {label(release)}")


@linked_query()
def written_overload(
    module: Module, call: ast.Call, name: str, release: Release, is_method: bool
) -> tuple[Behaviour, Given]:
    """The same for a call in the source, which every trial makes again."""
    arguments = written_call(module, call)
    if is_method:
        arguments.positional.insert(0, Place(module, getattr(call.func, "value", call)))
    return overload(name, release, arguments)
