"""Where an import leads. A module is the path of its file or of its package's folder."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from migrate.source.query import new_cache, query


class Resolver:
    """Works on plain strings, because it runs for every import and path objects are slow to make."""

    def __init__(self, root: Path, libraries: Collection[str]) -> None:
        self.root = str(root).rstrip(os.sep)
        self.libraries = libraries
        """Never the user's own, even where a folder has the same name."""
        self.cache = new_cache()

    def locate(self, importer: Path, name: str, level: int = 0) -> Path | None:
        if not level and name.partition(".")[0] in self.libraries:
            return None
        return self._path(str(importer).rpartition(os.sep)[0], name, level)

    def submodule(self, package: Path, name: str) -> Path | None:
        found = self.below(str(package), name)
        return Path(found) if found else None

    @query
    def _path(self, folder: str, name: str, level: int) -> Path | None:
        found = self.find(folder, name, level)
        return Path(found) if found else None

    def find(self, folder: str, name: str, level: int) -> str | None:
        """Scripts put their own folder, or one above it, on `sys.path`."""
        if level:
            return self.below(folder.rsplit(os.sep, level - 1)[0], name)
        top = name.partition(".")[0]
        for base, entries in self._search_path(folder):
            if (top in entries or f"{top}.py" in entries) and (found := self.below(base, name)):
                return found
        return None

    def below(self, path: str, name: str) -> str | None:
        """Links are resolved, so that a file is one module by whatever name it is reached."""
        for part in filter(None, name.split(".")):
            entries, folder = self._entries(path), f"{path}{os.sep}{part}"
            is_package = part in entries and "__init__.py" in self._entries(folder)
            entry = f"{part}.py" if f"{part}.py" in entries and not is_package else part
            if entry not in entries:
                return None
            path = f"{path}{os.sep}{entry}"
            if entries[entry]:
                path = os.path.realpath(path)
        return path

    def real(self, file: str) -> str:
        folder, _, name = file.rpartition(os.sep)
        return os.path.realpath(file) if self._entries(folder).get(name) else file

    def names_in(self, folder: str) -> Collection[str]:
        return self._entries(folder)

    @query
    def _search_path(self, folder: str) -> list[tuple[str, Collection[str]]]:
        bases = [folder]
        while len(bases[-1]) > len(self.root):
            bases.append(bases[-1].rpartition(os.sep)[0])
        return [(base, self._entries(base)) for base in (*bases, f"{self.root}{os.sep}src")]

    @query
    def _entries(self, folder: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a link."""
        with suppress(OSError), os.scandir(folder + os.sep) as entries:
            return {entry.name: entry.is_symlink() for entry in entries}
        return {}
