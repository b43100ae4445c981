"""The bytes of a project's files, and the searches of them that choose which to parse."""

import codecs
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from migrate.semantics.names import skimming
from migrate.semantics.names.graph import Family
from migrate.source.query import new_cache, query
from migrate.source.text import SourceError

_HELD_BYTES = 48 * 2**20


class Texts:
    def __init__(self, list_files: Callable[[], Iterable[Path]], read: Callable[[Path], bytes]) -> None:
        self._list_files, self._read = list_files, read
        self._held: dict[Path, bytes] = {}
        self._held_bytes = 0
        self.copies: dict[bytes, bytes] = {}
        """Files that are the same are held once. Another version of the project may share this."""
        self.cache = new_cache()

    @cached_property
    def files(self) -> list[Path]:
        return list(self._list_files())

    def data(self, path: Path) -> bytes:
        """Several searches go through a family's files, so as many as fit are read only once."""
        data = self._held.get(path)
        if data is None:
            data = self._read(path)
            if self._held_bytes < _HELD_BYTES:
                data = self._held[path] = self.copies.setdefault(data, data)
                self._held_bytes += len(data)
        return data

    def skim(self, path: Path) -> bytes:
        """Nothing for a file that cannot be read."""
        try:
            return self.data(path)
        except SourceError:
            return b""

    def skim_once(self, path: Path) -> bytes:
        """The same, for a search of the whole project, which would fill the memory."""
        try:
            return self._held.get(path) or self._read(path)
        except SourceError:
            return b""

    def release(self, paths: Iterable[Path]) -> None:
        for path in paths:
            data = self._held.pop(path, b"")
            self.copies.pop(data, None)
            self._held_bytes -= len(data)

    def clear(self) -> None:
        self.release(list(self._held))
        self.cache.clear()

    @query
    def unreadable(self) -> list[Path]:
        """The files whose very imports cannot be seen."""
        found = []
        for path in self.files:
            try:
                if self._read(path).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    found.append(path)
            except SourceError:
                if path.exists():
                    found.append(path)
        return found

    @query
    def mentioning(self, family: Family, text: str) -> list[Path]:
        needle = text.encode()
        return [path for path in family.files if needle in self.skim(path)]

    @query
    def assigning(self, family: Family, name: str) -> list[Path]:
        """The files that may set a variable, or an attribute of any object, of this name."""
        return [path for path in self.mentioning(family, name) if skimming.may_assign(self.skim(path), name)]

    def using_attribute(self, family: Family, name: str) -> list[Path]:
        """The files that may use an attribute on something else than `self`."""
        return self._attribute_index(family, Texts._used).get(name.encode(), [])

    def setting_attribute(self, name: str, family: Family | None) -> list[Path]:
        """The files that may set one so, in a family or in the whole project."""
        return self._attribute_index(family, Texts._stored).get(name.encode(), [])

    def _used(self, path: Path) -> set[bytes]:
        return skimming.outside_attributes(self.skim(path))

    @query
    def _stored(self, path: Path) -> set[bytes]:
        return skimming.stored_attributes(self.skim_once(path))

    @query
    def _attribute_index(
        self, family: Family | None, words: "Callable[[Texts, Path], set[bytes]]"
    ) -> dict[bytes, list[Path]]:
        index = defaultdict(list)
        for path in self.files if family is None else family.files:
            for word in words(self, path):
                index[word].append(path)
        return index
