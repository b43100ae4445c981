"""Look up what a library's function or attribute gives, and how its classes are related."""

import ast
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import tomli

from migrate.api.history import History
from migrate.api.model import Absent, Symbol
from migrate.semantics.names.references import within
from migrate.semantics.values import ARRAY, CELL, DTYPE, FOREIGN, IMAGE, LIBRARY, PARAMETER, PRIMITIVE, TENSOR
from migrate.source.query import new_cache, query

_FOLDER = Path(__file__).parent
Table = dict[str, dict[str, str]]
"""By the last word of a name, and then by the whole of it."""


@cache
def form_of(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


class Library:
    """Its answers hold for every release, so one analysis serves any target."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.cache = new_cache()

    @cached_property
    def _written(self) -> dict[str, Any]:
        return tomli.loads((_FOLDER / "objects.toml").read_text(encoding="utf-8"))

    @cached_property
    def _measured(self) -> dict[str, Any]:
        return tomli.loads((_FOLDER / "operators.toml").read_text(encoding="utf-8"))

    @query
    def _table(self, section: str) -> Table:
        """What is written overrules what was measured."""
        table: Table = defaultdict(dict)
        for document, prefix in ((self._measured, f"{LIBRARY}."), (self._written, "")):
            entries = document.get(section, {})
            for text, names in entries.items() if isinstance(entries, dict) else [("", entries)]:
                for name in names.split():
                    table[name.rpartition(".")[2]][prefix + name] = text
        return table

    @query
    def entry(self, section: str, name: str) -> str | None:
        """A name's entry, under any other name of the same object or under a base class's member."""
        listed = self._table(section).get(name.rpartition(".")[2], {})
        if name in listed:
            return listed[name]
        for other, text in listed.items():
            if self.is_same(name, other):
                return text
        return None

    def form(self, section: str, name: str) -> ast.expr | None:
        text = self.entry(section, name)
        return form_of(text) if text else None

    def lists(self, section: str, name: str) -> bool:
        return self.entry(section, name) is not None

    @query
    def is_foreign(self, name: str) -> bool:
        """Whether a name belongs to a library that never hands back a value of MindSpore's."""
        return name.partition(".")[0] in (*self._written["foreign"].split(), FOREIGN)

    def returns_receiver(self, method: str) -> bool:
        """For the methods of operators and cells, such as `shard`."""
        return any(self.entry("calls", f"{cls}.{method}") == "arg0" for cls in (CELL, PRIMITIVE))

    @query
    def is_opaque(self, cls: str) -> bool:
        """Whether an instance holds no values that can be asked for."""
        return cls in (ARRAY, IMAGE, DTYPE) or (
            within(cls, LIBRARY) and not self.lists("adds", f"{cls}.append")
        )

    def is_known(self, name: str) -> bool:
        """Whether a function is known to put nothing into the containers that it gets."""
        return (
            name.startswith((f"{LIBRARY}.", "builtins."))
            or self.is_foreign(name)
            or self.lists("calls", name)
        )

    @query
    def is_same(self, name: str, other: str) -> bool:
        """Also for a member that a subclass inherits."""
        (owner, _, word), (base, _, wanted) = name.rpartition("."), other.rpartition(".")
        return self.is_alias(name, other) or (
            word == wanted and bool(owner) and self.is_subclass(owner, base)
        )

    def timeline(self, name: str) -> tuple[Symbol | Absent, ...]:
        return self.history.timeline(name) if within(name, LIBRARY) else ()

    @query
    def is_alias(self, name: str, other: str) -> bool:
        """Whether two names are one object in some release."""
        pairs = zip(self.timeline(name), self.timeline(other), strict=False)
        return name == other or any(
            isinstance(left, Symbol) and isinstance(right, Symbol) and left.home == right.home
            for left, right in pairs
        )

    @query
    def kind(self, name: str) -> str | None:
        """What a name is in the newest release that has it."""
        return next((item.kind for item in reversed(self.timeline(name)) if isinstance(item, Symbol)), None)

    @query
    def is_subclass(self, name: str, base: str) -> bool:
        """For MindSpore's classes, in the newest release that has both."""
        if name == base:
            return True
        # A Parameter takes on the class of its data when it is made.
        if base == TENSOR and self.is_subclass(name, PARAMETER):
            return True
        rows = zip(self.history.releases, self.timeline(name), self.timeline(base), strict=False)
        for release, derived, parent in reversed(list(rows)):
            if isinstance(derived, Symbol) and isinstance(parent, Symbol):
                homes = (derived.home, *self.history.ancestors(name, release))
                return derived.kind == parent.kind == "class" and parent.home in homes
        return False

    @query
    def has_member(self, cls: str, name: str) -> bool:
        """Whether any release gives a class a member."""
        return within(cls, LIBRARY) and name in self.history.members_ever(cls)
