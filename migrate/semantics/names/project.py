"""The user's files, parsed as they are needed and kept while there is room."""

import ast
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path

from migrate.semantics.names import skimming
from migrate.semantics.names.graph import Family, ImportGraph
from migrate.semantics.names.outlines import Outlines, file_of
from migrate.semantics.names.resolver import Resolver
from migrate.semantics.names.scopes import local_name
from migrate.semantics.names.stars import Stars
from migrate.semantics.names.texts import Texts
from migrate.source.module import Module, parse
from migrate.source.query import linked_query, new_cache, query
from migrate.source.text import SourceError, decode_python, read_limited

# A node takes about 800 bytes, with its place in the indexes and the answers about it.
PARSED_NODES = 250_000
_BYTES_PER_NODE = 4
"""Of text, with what the parser needs for a moment."""
_WORTH_FREEING = 4
"""Trees that a run has left behind go once they are one part in this many."""
_IDLE_TURNS = 100
"""A family that is spread over far folders is left behind after so many turns of others."""
_FADING = 0.8
LARGE_FILE_BYTES = 2**19
"""A table of numbers takes 500 times its size once it is parsed."""
_PACKAGING = {"setup.py", "setup.cfg"}


class Project:
    def __init__(
        self,
        root: Path,
        libraries: Collection[str],
        library_exports: Callable[[str], Collection[str] | None],
        list_files: Callable[[Path], Iterable[Path]],
        read: Callable[[Path], bytes] = read_limited,
        room: int = PARSED_NODES,
    ) -> None:
        """`room` is how many nodes stay parsed between two files."""
        self.root, self.libraries, self._room = root, libraries, room
        self._library_exports, self._list_files = library_exports, list_files
        self._original: Project | None = None
        self.resolver = Resolver(root, libraries)
        self.locate, self.submodule = self.resolver.locate, self.resolver.submodule
        self.cache = new_cache()
        self.links = new_cache()
        self.texts = Texts(partial(list_files, root), read)
        self.data, self.skim = self.texts.data, self.texts.skim
        self.outlines = Outlines(self.resolver, self.skim, library_exports)
        self.stars = Stars(self.load)
        self._parsed: dict[Path, Module | None] = {}
        """The files as they are on disk."""
        self._needed: set[Path] = set()
        """Those that have been asked for since room was last made."""
        self._demand: dict[Path, float] = defaultdict(float)
        """In how many such rounds each was, with the earlier ones counting for less."""
        self._nodes = 0
        self._edited: dict[Path, str] = {}
        self._drafts: dict[Path, Module] = {}
        self._folder, self._turn = "", 0
        self._last_turns: dict[Family, int] = {}

    def revised(self, read: Callable[[Path], bytes], room: int) -> "Project":
        """The same files after an upgrade, which leaves the imports between them as they are."""
        other = Project(self.root, self.libraries, self._library_exports, self._list_files, read, room)
        other._original = self
        return other

    def open(self, path: Path, text: str) -> Module:
        """Parse a file whose text the caller holds. Other files see this text until `restore`."""
        if path not in self._edited and self._text(path) == text:
            return self._parsed_file(path, text) or Module(path, text, self)
        if self._edited.get(path) != text:
            self.replace({path: text})
        if path not in self._drafts:
            self._drafts[path] = Module(path, text, self)
        return self._drafts[path]

    @linked_query(in_a_circle=None)
    def load(self, module: Path) -> Module | None:
        """The parsed file or package, or None when it is missing or unreadable."""
        path = module if module in self._edited else file_of(module)
        if path in self._edited:
            return self.open(path, self._edited[path])
        self._needed.add(path)
        return None if self._is_table(path) else self._parsed_file(path)

    @contextmanager
    def glance(self, path: Path) -> Iterator[Module | None]:
        """`load`, for a search that may go through much of a large family. What it parses is not kept."""
        text = None if path in self._parsed or path in self._edited else self._text(path)
        if text is None or not self.family(path).is_large or self._is_table(path):
            yield self.load(path)
            return
        module = None
        with suppress(SourceError):
            module = Module(path, text, self)
        yield module
        if module:
            module.links.clear()
            module.cache.clear()

    def _is_table(self, path: Path) -> bool:
        data = self.skim(path)
        return len(data) > LARGE_FILE_BYTES and not any(
            library.encode() in data for library in self.libraries
        )

    def _parsed_file(self, path: Path, text: str | None = None) -> Module | None:
        if path not in self._parsed:
            module, text = None, text or self._text(path)
            with suppress(SourceError):
                module = None if text is None else Module(path, text, self)
            self._nodes += _size(module)
            self._parsed[path] = module
        return self._parsed[path]

    def _text(self, path: Path) -> str | None:
        if module := self._parsed.get(path):
            return module.text
        try:
            return decode_python(self.data(path))[0]
        except SourceError:
            return None

    def replace(self, texts: dict[Path, str]) -> None:
        self._edited.update(texts)
        self._free([self._drafts.pop(path, None) for path in texts])

    def restore(self) -> None:
        """Go back to the files on disk, so that no result depends on which files came before."""
        if self._edited:
            self._free(list(self._drafts.values()))
            self._edited.clear()
            self._drafts.clear()

    def turn_to(self, path: Path) -> None:
        """Say whose turn it is, and make room for that file."""
        needed = len(self.skim(path)) // _BYTES_PER_NODE
        if self._nodes + needed > self._room:
            self._shrink_to(min(self._room * 2 // 3, self._room - needed))
        if "graph" in vars(self):
            self._leave_families(path)

    def _leave_families(self, path: Path) -> None:
        """A run goes folder by folder, so it is done with those elsewhere."""
        self._turn += 1
        self._last_turns[self.family(path)] = self._turn
        if (folder := f"{path.parent}{os.sep}") == self._folder:
            return
        self._folder = folder
        behind = {
            family
            for family, turn in self._last_turns.items()
            if not folder.startswith(family.folder) or self._turn - turn > _IDLE_TURNS
        }
        trees = [file for file, module in self._parsed.items() if module and module.family in behind]
        # Freeing forgets all answers, so a few small files wait for company.
        if sum(_size(self._parsed[file]) for file in trees) * _WORTH_FREEING >= self._nodes:
            self._forget(trees)
            for family in behind:
                del self._last_turns[family]
                self.texts.release(family.files)

    def close(self) -> None:
        """Free all that was read. Its parts refer to one another, and the collector seldom runs."""
        self.restore()
        self._forget(list(self._parsed))
        self.cache.clear()
        self.texts.clear()
        self.outlines.cache.clear()
        self._last_turns.clear()
        vars(self).pop("graph", None)

    def _shrink_to(self, nodes: int) -> None:
        """Age would be the wrong measure: what all files need is asked for once, and then cached."""
        for path in self._demand:
            self._demand[path] *= _FADING
        for path in self._needed:
            self._demand[path] += 1
        self._needed.clear()
        unwanted, left = [], self._nodes
        for path in sorted(self._parsed, key=self._demand.__getitem__):
            if left <= nodes:
                break
            unwanted.append(path)
            left -= _size(self._parsed[path])
        self._forget(unwanted)

    def _forget(self, paths: list[Path]) -> None:
        freed = [self._parsed.pop(path, None) for path in paths]
        self._nodes -= sum(map(_size, freed))
        self._free(freed)

    def _free(self, modules: list[Module | None]) -> None:
        """Emptying the caches also breaks their circles, so trees go without the garbage collector."""
        self.links.clear()
        for module in filter(None, (*self._parsed.values(), *self._drafts.values(), *modules)):
            module.links.clear()
        for module in filter(None, modules):
            module.cache.clear()

    @cached_property
    def graph(self) -> ImportGraph:
        if self._original:
            return self._original.graph
        return ImportGraph(self.resolver, self.texts.files, self.texts.skim_once, self._parsed_imports)

    def _parsed_imports(self, path: Path) -> list[skimming.ImportText] | None:
        try:
            nodes = list(ast.walk(parse(decode_python(self.data(path))[0])))
        except SourceError:
            return None
        found = []
        for node in nodes:
            if isinstance(node, ast.Import):
                found += [skimming.ImportText(0, alias.name, None, local_name(alias)) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names = tuple((alias.name, alias.asname or alias.name) for alias in node.names)
                found.append(skimming.ImportText(node.level, node.module or "", names))
        return found

    @query
    def family(self, path: Path) -> Family:
        return self.graph.family(path)

    @query
    def is_published(self, folder: Path) -> bool:
        """Whether a folder belongs to a package that is made to be installed, and so has other users."""
        names = self.resolver.names_in(str(folder))
        if folder == self.root and "__init__.py" in names:
            return True
        if not _PACKAGING.isdisjoint(names) or any(name.endswith(".dist-info") for name in names):
            return True
        settings = self.skim(folder / "pyproject.toml") if "pyproject.toml" in names else b""
        if any(table in settings for table in (b"[project]", b"[build-system]", b"[tool.poetry]")):
            return True
        return folder != self.root and folder != folder.parent and self.is_published(folder.parent)


def _size(module: Module | None) -> int:
    return len(module.parents) if module else 0
