"""Which reference a name stands for in a release."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

from migrate.api.releases import Release, parse_release
from migrate.signature import Signature, signature_of
from migrate.verify.reference.constants import default_value
from migrate.verify.reference.samplers import ANY, Sampler

Compute = TypeVar("Compute", bound=Callable[..., Any])
RECEIVERS = ("Tensor", "Dataset", "Model")


@dataclass(frozen=True)
class Parameters:
    """A release's parameter list. In `keep_dims:keep=False`, `keep` is what the reference calls it."""

    text: str

    @cached_property
    def _arguments(self) -> ast.arguments:
        definition = ast.parse(f"def _({self.text}): pass").body[0]
        assert isinstance(definition, ast.FunctionDef)
        return definition.args

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self._arguments)

    @cached_property
    def roles(self) -> dict[str, str]:
        """The reference's name for each parameter; "*" stands for the variadic one."""
        slots = (node for node in ast.iter_child_nodes(self._arguments) if isinstance(node, ast.arg))
        renamed = {slot.arg: ast.unparse(slot.annotation) for slot in slots if slot.annotation}
        return {
            "*" if kind == "*" else name: renamed.get(name, name)
            for name, kind, _ in self.signature
            if kind != "**"
        }

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {
            self.roles[name]: default_value(ast.parse(text, mode="eval").body)
            for name, _, text in self.signature
            if text is not None
        }


@dataclass(frozen=True, eq=False)
class Behaviour:
    """What one name does from one release until another."""

    name: str
    since: Release
    until: Release | None
    parameters: Parameters
    inputs: Parameters | None
    """Given for an operator, whose instance is called."""
    compute: Callable[..., Any]
    fixed: dict[str, Any]
    optional: bool
    """Its changed defaults alter no number by themselves, so a call that is left alone may be fine."""

    def holds_in(self, release: Release) -> bool:
        return self.since <= release and (self.until is None or release < self.until)

    @cached_property
    def _declared(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.compute).parameters)

    @cached_property
    def order(self) -> dict[str, int]:
        return {role: index for index, role in enumerate(self._declared)}

    def covers(self, role: str) -> bool:
        return role in self._declared or "settings" in self._declared

    @cached_property
    def _kinds(self) -> dict[str, Sampler]:
        notes = (
            (role, getattr(item.annotation, "__metadata__", ())) for role, item in self._declared.items()
        )
        return {role: note[0] for role, note in notes if note}

    def kind(self, role: str) -> Sampler:
        return self._kinds.get(role, ANY)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return self.parameters.defaults | (self.inputs.defaults if self.inputs else {})


REFERENCES: dict[str, list[Behaviour]] = defaultdict(list)


def reference(
    names: str,
    parameters: str = "",
    inputs: str | None = None,
    *,
    since: str = "1.0",
    until: str | None = None,
    optional: bool = False,
    **fixed: Any,
) -> Callable[[Compute], Compute]:
    """Register a function as what some names do. It gets `fixed` besides the call's arguments.

    Parameters that it does not declare go to its `**settings`; without that, passing them is unchecked.
    """

    def register(compute: Compute) -> Compute:
        lists = Parameters(parameters), None if inputs is None else Parameters(inputs)
        span = parse_release(since), parse_release(until) if until else None
        for name in names.split():
            REFERENCES[name].append(Behaviour(name, *span, *lists, compute, fixed, optional))
        return compute

    return register


def references_for(name: str, release: Release) -> list[Behaviour]:
    """More than one where the release has overloads, and none where it lacks the name."""
    return [found for found in REFERENCES.get(name, ()) if found.holds_in(release)]


@cache
def changed_names(releases: tuple[Release, ...]) -> frozenset[str]:
    """Those that do not have the same references in all of these releases."""
    meanings = {name: {tuple(references_for(name, release)) for release in releases} for name in REFERENCES}
    return frozenset(name for name in meanings if len(meanings[name]) > 1)


def method_name(word: str) -> str | None:
    return next((name for receiver in RECEIVERS if (name := f"{receiver}.{word}") in REFERENCES), None)
