"""Answer what any dotted name is in any known release."""

import functools
from fnmatch import fnmatchcase

from migrate.api import records
from migrate.api.model import Absent, Symbol
from migrate.api.records import PACKAGE, Definition, dotted, member_key, module_key
from migrate.api.releases import Release, label, parse_release
from migrate.api.store import DATA, FileStore, Store, damaged
from migrate.errors import InputError

Found = Definition | Absent

_MISSING, _UNKNOWN = Absent.MISSING, Absent.UNKNOWN
_SET_BY_PYTHON = {
    *dir(type),
    *("__file__", "__path__", "__package__", "__spec__", "__loader__", "__weakref__", "__getstate__"),
}


@functools.cache
def bundled() -> "History":
    """The history that comes with msmigrate."""
    return History(FileStore(DATA))


class History:
    """Every method that takes a release takes one of `releases`, as `resolve` gives them."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.releases = store.releases
        self._indexes = {release: index for index, release in enumerate(self.releases)}
        self._definitions: dict[str, list[Definition | None]] = {}
        self._records: dict[str, list[Definition | str | None]] = {}
        self._found: dict[str, list[Found]] = {}
        self._timelines: dict[str, tuple[Symbol | Absent, ...]] = {}
        # A report asks for these once per release and file.
        self.primitive_headers = functools.cache(self._primitive_headers)
        self.header_primitives = functools.cache(self._header_primitives)
        self._members_ever: dict[str, frozenset[str]] = {}
        self._exports: dict[tuple[str, Release], frozenset[str] | None] = {}

    def resolve(self, text: str) -> tuple[Release, str | None]:
        """Map a user's spelling to the known release at or before it, with a notice when they differ."""
        if text.strip().lower() == "latest":
            return self.releases[-1], None
        wanted = parse_release(text)
        if wanted in self._indexes:
            return self.releases[self._indexes[wanted]], None
        series = [release for release in self.releases if release.release[:2] == wanted.release[:2]]
        earlier = [release for release in self.releases if release < wanted]
        if not series:
            nearest = label(earlier[-1] if earlier else self.releases[0])
            message = f"MindSpore {label(wanted)} is not a known release. The nearest is {nearest}."
            if wanted > self.releases[-1]:
                message += (
                    f" For a newer one, run `msmigrate diff {nearest} WHEEL --write-rules FILE`"
                    " and pass `--rules FILE`."
                )
            raise InputError(message)
        # A first candidate such as 2.7.0rc1 is far nearer to 2.7 than to 2.6.
        used = earlier[-1] if earlier and earlier[-1] in series else series[0]
        return used, f"MindSpore {label(wanted)} is not in the history; using {label(used)}, the nearest."

    def index(self, release: Release) -> int:
        return self._indexes[release]

    def timeline(self, name: str) -> tuple[Symbol | Absent, ...]:
        """What the name is in each of `releases`."""
        timeline = self._timelines.get(name)
        if timeline is None:
            timeline = tuple([f if isinstance(f, Absent) else f.symbol for f in self.find(name)])
            self._timelines[name] = timeline
        return timeline

    def lookup(self, name: str, release: Release) -> Symbol | Absent:
        """What attribute access or an import finds under a full dotted name."""
        return self.timeline(name)[self._indexes[release]]

    def is_module(self, name: str, release: Release) -> bool:
        """Whether `import name` works. Compiled modules are taken to exist."""
        if name.partition(".")[0] != PACKAGE:
            return False
        return records.is_built(name) or self.definitions(module_key(name))[self.index(release)] is not None

    def exports(self, module: str, release: Release) -> frozenset[str] | None:
        """What `from module import *` binds; None when that cannot be known or there is no such module."""
        if (module, release) not in self._exports:
            self._exports[module, release] = self._read_exports(module, self.index(release))
        return self._exports[module, release]

    def members(self, name: str, release: Release) -> frozenset[str]:
        """The names known to be in a module (with its submodules) or in a class (with those it inherits)."""
        index = self.index(release)
        found = self.find(name)[index]
        if isinstance(found, Absent) or found.symbol.kind not in ("module", "class"):
            found = self.definitions(module_key(name))[index] or _MISSING
        if isinstance(found, Absent):
            return frozenset()
        names = {name for key in (found.key, *found.ancestors) for name in self.contents(key, index)}
        if found.symbol.kind == "module":
            prefix = f"{found.key[:-1]}."
            below = (
                key[len(prefix) : -1] for key, _ in self.store.scan("names", index, prefix) if key[-1] == ":"
            )
            names.update(filter(str.isidentifier, below))
        return frozenset(names)

    def members_ever(self, class_name: str) -> frozenset[str]:
        """The members that a class has in any release."""
        if class_name not in self._members_ever:
            known = [found for found in self.find(class_name) if not isinstance(found, Absent)]
            prefixes = {member_key(key, "") for found in known for key in (found.key, *found.ancestors)}
            names = (key[len(prefix) :] for prefix in prefixes for key in self.store.keys("names", prefix))
            self._members_ever[class_name] = frozenset(names)
        return self._members_ever[class_name]

    def ancestors(self, class_name: str, release: Release) -> tuple[str, ...]:
        """The homes of all bases of a class, nearest first; for an instance, its class and all of that's."""
        found = self.find(class_name)[self.index(release)]
        return () if isinstance(found, Absent) else tuple(map(dotted, found.ancestors))

    def public_name(self, name: str, release: Release) -> str | None:
        """The most public spelling of the object that the name stands for."""
        index = self.index(release)
        found = self.find(name)[index]
        return None if isinstance(found, Absent) else self.spelling(found.key, index)

    def _primitive_headers(self, release: Release) -> dict[str, str] | None:
        """The header to include for each `kPrim…` symbol; None when the release's source shows none."""
        return dict(self.store.scan("headers", self.index(release), "kPrim")) or None

    def _header_primitives(self, release: Release) -> dict[str, frozenset[str]]:
        """The `kPrim…` symbols that including a header brings, for each header that brings any."""
        declared: dict[str, set[str]] = {}
        for symbol, header in (self.primitive_headers(release) or {}).items():
            declared.setdefault(header, set()).add(symbol)
        brings = {header: frozenset(symbols) for header, symbols in declared.items()}
        for key, reached in self.store.scan("headers", self.index(release), "include "):
            header = key.removeprefix("include ")
            brings[header] = frozenset().union(*(declared.get(h, ()) for h in (header, *reached.split())))
        return brings

    # The rest works with keys and positions in `releases`, for the other modules of this package.

    def contents(self, key: str, index: int) -> dict[str, str]:
        """The records directly inside a module or a class, by name."""
        prefix = member_key(key, "")
        inside = ((key[len(prefix) :], text) for key, text in self.store.scan("names", index, prefix))
        return {name: text for name, text in inside if name.isidentifier()}

    def spelling(self, key: str, index: int) -> str:
        """The most public name of the definition at `key`."""
        module, _, name = key.partition(":")
        outer, dot, inner = name.partition(".")
        key = f"{module}:{outer}"
        return (self.store.row("public", key)[index] or dotted(key)) + dot + inner

    def definitions(self, key: str) -> list[Definition | None]:
        """What is bound at `key` in each release, with aliases followed."""
        row = self._definitions.get(key)
        if row is None:
            row = self._definitions[key] = []
            for index, record in enumerate(self._read(key)):
                if isinstance(record, str):
                    target = self._read(record)[index]
                    if not isinstance(target, Definition):
                        target = Definition(key, Symbol("constant", dotted(record)), foreign=True)
                    row.append(target)
                else:
                    row.append(record)
        return row

    def find(self, name: str) -> list[Found]:
        """The definition behind a dotted name in each release."""
        row = self._found.get(name)
        if row is None:
            # Shortest first, so that a very long name needs no deep recursion.
            pending = [name]
            while (owner := pending[-1].rpartition(".")[0]) and owner not in self._found:
                pending.append(owner)
            for prefix in reversed(pending):
                self._found[prefix] = self._find(prefix)
            row = self._found[name]
        return row

    def _find(self, name: str) -> list[Found]:
        owner, _, attribute = name.rpartition(".")
        if name == PACKAGE:
            return [module or _MISSING for module in self.definitions(records.ROOT)]
        if not owner or name.partition(".")[0] != PACKAGE:
            return [_UNKNOWN] * len(self.releases)
        if records.is_built(name):
            return self._find_compiled(owner, attribute)
        row: list[Found] = []
        holders = zip(self._found[owner], self.definitions(module_key(owner)), strict=True)
        for index, (holder, module) in enumerate(holders):
            if module is None or module is holder:
                row.append(self._inside(holder, attribute, index))
                continue
            # An attribute hides the submodule of its name, which `from ... import` still reaches.
            found = self._inside(module, attribute, index)
            if found is _MISSING and isinstance(holder, Definition):
                if holder.symbol.kind == "instance":
                    found = _UNKNOWN if self._member(holder.ancestors, attribute, index) else _MISSING
                elif isinstance(other := self._inside(holder, attribute, index), Definition):
                    found = other
            row.append(found)
        return row

    def _find_compiled(self, owner: str, name: str) -> list[Found]:
        """Builds for other platforms may hold more, so a name is missing only after a run has shown it."""
        found = Definition(module_key(owner) + name, Symbol("constant", f"{owner}.{name}"), foreign=True)
        shown = [listed and f" {name} " in f" {listed} " for listed in self.store.row("compiled", owner)]
        row: list[Found] = []
        for index, holder in enumerate(self._found[owner]):
            runs = [run for run in shown[: index + 1] if run is not None]
            # A release that was not run lacks the name if the runs on both sides of it do.
            later = next((run for run in shown[index:] if run is not None), False)
            is_lost = any(runs) and not runs[-1] and not later
            if shown[index]:
                row.append(found)
            elif name in _SET_BY_PYTHON:
                # A run lists only what its Python's `object` lacks, and that depends on the Python.
                row.append(_MISSING if holder is _MISSING else _UNKNOWN)
            else:
                row.append(
                    _MISSING if is_lost or (holder is _MISSING and records.is_built(owner)) else _UNKNOWN
                )
        return row

    def _inside(self, holder: Found, name: str, index: int) -> Found:
        if isinstance(holder, Absent):
            return holder
        key, kind = holder.key, holder.symbol.kind
        if kind == "module":
            found = self.definitions(key + name)[index] or self.definitions(f"{key[:-1]}.{name}:")[index]
            if found:
                return found
            if records.is_built(f"{holder.symbol.home}.{name}"):
                return _UNKNOWN
        elif kind == "class":
            if found := self._member((key, *holder.ancestors), name, index):
                return found
            if base := self._named_base(holder, index):
                return self._inside(base, name, index)
        else:
            return _UNKNOWN
        unseen = name in _SET_BY_PYTHON or any(fnmatchcase(name, pattern) for pattern in holder.unseen)
        return _UNKNOWN if unseen else _MISSING

    def _named_base(self, cls: Definition, index: int) -> Definition | None:
        """The only base of a class, where the reader met it in an import cycle and kept just its name."""
        if cls.ancestors or len(cls.symbol.bases) != 1 or self._member((cls.key,), "__getattr__", index):
            return None
        base = self.find(cls.symbol.bases[0])[index]
        return (
            base if isinstance(base, Definition) and base.symbol.kind == "class" and base is not cls else None
        )

    def _member(self, classes: tuple[str, ...], name: str, index: int) -> Definition | None:
        for key in classes:
            if found := self.definitions(f"{key}.{name}")[index]:
                return found
        return None

    def _read(self, key: str) -> list[Definition | str | None]:
        row = self._records.get(key)
        if row is None:
            texts = self.store.row("names", key)
            try:
                parsed = {text: text and records.read_record(key, text) for text in set(texts)}
            except ValueError as error:
                raise damaged(dotted(key), error) from error
            row = self._records[key] = [parsed[text] for text in texts]
        return row

    def _read_exports(self, name: str, index: int) -> frozenset[str] | None:
        module = self.definitions(module_key(name))[index] if name.partition(".")[0] == PACKAGE else None
        if module is None or (module.unseen and not module.has_all):
            return None
        contents = self.contents(module.key, index)
        if module.has_all:
            return frozenset(name for name, text in contents.items() if text.startswith(records.EXPORTED))
        return frozenset(name for name in contents if not name.startswith("_"))
