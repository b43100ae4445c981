"""Which of a project's files import which, and so which may run together."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.semantics.names.resolver import Resolver
from migrate.semantics.names.skimming import ImportText, imports
from migrate.source.query import new_cache, query

LARGE_FAMILY = 2_500_000
"""In bytes. Up to about this size, a family can stay parsed as a whole."""
_NEAR = 1
_INIT = f"{os.sep}__init__.py"


class Edge(NamedTuple):
    importer: str
    target: str
    """A file. A package is its `__init__.py`, even where it has none."""
    names: tuple[tuple[str, str], ...] | None
    """What is taken, and under which name; None for the module itself."""
    is_guess: bool = False
    """The import leads nowhere, but may lead here through a `sys.path` that was extended by hand."""
    is_ambiguous: bool = False
    """It may as well lead to another file, so it does not join two families."""


class Taker(NamedTuple):
    """A file that has another one's name as a global."""

    file: Path
    local: str | None
    """None if it only has the module."""
    is_guess: bool


class Family:
    """Files that are connected by imports, in either direction. No value passes between two families."""

    def __init__(self, files: list[Path], size: int) -> None:
        self.files, self.is_large = files, size > LARGE_FAMILY
        self.folder = os.path.commonprefix([*map(str, files[:1] + files[-1:])]).rpartition(os.sep)[0] + os.sep  # noqa: RUF071
        """The deepest that holds them all, as the start of a path. The files are in order."""


class ImportGraph:
    def __init__(
        self,
        resolver: Resolver,
        files: Iterable[Path],
        read: Callable[[Path], bytes],
        parsed_imports: Callable[[Path], Sequence[ImportText] | None],
    ) -> None:
        self._resolver, self._read, self._parsed_imports = resolver, read, parsed_imports
        self._paths: dict[str, Path] = {}
        for path in files:
            real = resolver.real(text := str(path))
            self._paths[real] = path if real == text else Path(real)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for file in self._paths:
            self._by_word[_dotted(file).rpartition(".")[2]].append(file)
        self._words = {word for file in self._paths for word in _dotted(file).split(".")}
        self._outgoing: dict[str, list[Edge]] = {}
        self._incoming: dict[str, list[Edge]] = defaultdict(list)
        self._sizes: dict[str, int] = {}
        self._libraries: dict[str, list[str]] = defaultdict(list)
        self._families: dict[str, Family] = {}
        self.cache = new_cache()
        self._add(list(self._paths))

    def _add(self, files: list[str]) -> None:
        """With the files that they import, which a listing misses behind a link."""
        for file in files:
            if file in self._outgoing:
                continue
            data = self._read(self._paths.get(file) or self._paths.setdefault(file, Path(file)))
            self._sizes[file] = len(data)
            edges = self._outgoing[file] = self._edges(file, data)
            for edge in edges:
                self._incoming[edge.target].append(edge)
                if edge.target not in self._paths:
                    files.append(edge.target)

    def _edges(self, file: str, data: bytes) -> list[Edge]:
        found = [(text, in_string) for text, in_string in imports(data) if self._may_matter(file, text)]
        texts: Sequence[ImportText] = [text for text, _ in found]
        if any(in_string for _, in_string in found):
            parsed = self._parsed_imports(self._paths[file])
            texts = texts if parsed is None else [text for text in texts if text in parsed]
        edges: list[Edge] = []
        for text in dict.fromkeys(texts):
            if not text.level and (top := text.module.partition(".")[0]) in self._resolver.libraries:
                self._libraries[top].append(file)
            else:
                edges += self._lead(file, text)
        return edges

    def _may_matter(self, file: str, text: ImportText) -> bool:
        top = text.module.partition(".")[0]
        if text.level or top in self._words or top in self._resolver.libraries:
            return True
        return top not in sys.stdlib_module_names and bool(
            self._resolver.find(file.rpartition(os.sep)[0], top, 0)
        )

    def _lead(self, file: str, text: ImportText) -> Iterator[Edge]:
        found = self._resolver.find(file.rpartition(os.sep)[0], text.module, text.level)
        if found is None:
            yield from self._guesses(file, text)
            return
        yield Edge(file, found if found.endswith(".py") else found + _INIT, text.names)
        package = found
        for _ in range(text.module.count(".")):
            package = package.rpartition(os.sep)[0]
            if "__init__.py" in self._resolver.names_in(package):
                yield Edge(file, package + _INIT, text.names and ())
        for name, _ in () if found.endswith(".py") else text.names or ():
            if below := self._resolver.below(found, name):
                yield Edge(file, below if below.endswith(".py") else below + _INIT, None)

    def _guesses(self, file: str, text: ImportText) -> Iterator[Edge]:
        """The nearest files whose path ends as the name does."""
        if text.level or text.module.partition(".")[0] in sys.stdlib_module_names:
            return
        wanted = [
            (text.module, text.names),
            *((f"{text.module}.{name}", None) for name, _ in text.names or ()),
        ]
        for module, names in wanted:
            named = self._by_word.get(module.rpartition(".")[2], ())
            shared = {
                other: len(os.path.commonprefix([file.split(os.sep), other.split(os.sep)]))  # noqa: RUF071, PTH206
                for other in named
                if other != file and _dotted(other).endswith(f".{module}")
            }
            nearest = max(shared.values(), default=0)
            targets = [other for other in shared if shared[other] == nearest]
            is_far = file.count(os.sep) - nearest > _NEAR and len(shared) > 1
            yield from (Edge(file, target, names, True, is_far or len(targets) > 1) for target in targets)

    def family(self, path: Path) -> Family:
        start = str(path)
        if start not in self._families:
            if start not in self._outgoing:
                # Code from standard input, or a file that git ignores. It is nothing to the others.
                return self._family_of(self._closure(self._unlisted(start), True, True) - {start})
            members = self._closure([start], True, True)
            self._families.update(dict.fromkeys(members, self._family_of(members)))
        return self._families[start]

    def in_large_families(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if str(path) in self._outgoing and self.family(path).is_large]

    def _unlisted(self, file: str) -> list[str]:
        texts = (text for text, _ in imports(self._read(Path(file))))
        targets = (edge.target for text in texts for edge in self._lead(file, text))
        return [target for target in targets if target in self._outgoing]

    def _family_of(self, members: set[str]) -> Family:
        return Family(
            [self._paths[file] for file in sorted(members)], sum(map(self._sizes.__getitem__, members))
        )

    def _closure(self, files: list[str], forwards: bool, backwards: bool, guesses: bool = True) -> set[str]:
        seen, queue = set(files), list(files)
        for file in queue:
            edges = (
                *(self._outgoing.get(file, ()) if forwards else ()),
                *(self._incoming.get(file, ()) if backwards else ()),
            )
            for edge in edges:
                other = edge.target if edge.importer == file else edge.importer
                if other not in seen and (guesses or not edge.is_guess) and not edge.is_ambiguous:
                    seen.add(other)
                    queue.append(other)
        return seen

    def imported_by(self, paths: Iterable[Path]) -> set[Path]:
        """These files and all that they import, however indirectly."""
        found = self._closure(list(map(str, paths)), True, False)
        return {self._paths.get(file) or Path(file) for file in found}

    def importing(self, paths: Iterable[Path]) -> set[Path]:
        """These files and all that surely import them, however indirectly."""
        found = self._closure(list(map(str, paths)), False, True, guesses=False)
        return {self._paths.get(file) or Path(file) for file in found}

    def is_imported(self, path: Path) -> bool:
        return any(edge.importer != edge.target for edge in self._incoming.get(str(path), ()))

    def reaches(self, path: Path, library: str) -> bool:
        """Whether a file imports a library, itself or through others."""
        reached, file = self._reaching(library), str(path)
        return file in reached or (
            file not in self._outgoing and not reached.isdisjoint(self._unlisted(file))
        )

    def runs_with(self, path: Path, library: str) -> bool:
        """Whether a file imports a library, or is a part of any program that does."""
        return self.reaches(path, library) or str(path) in self._running_with(library)

    @query
    def _running_with(self, library: str) -> set[str]:
        return self._closure(list(self._reaching(library)), True, False)

    @query
    def _reaching(self, library: str) -> set[str]:
        return self._closure(self._libraries[library], False, True)

    def takers(self, path: Path, name: str) -> list[Taker]:
        """The files that may get a global of this one, also through files that pass it on.

        Of those that only have a module with it, one stands for all.
        """
        start = str(path), name, False
        found: dict[tuple[str, str | None, bool], None] = {start: None}
        queue, has_module = [start], False
        for file, word, is_guess in queue:
            by_name = self._taken_from(file)
            for edge, local in (*by_name.get(word, ()), *by_name.get("*", ())):
                taker = edge.importer, word if local == "*" else local, is_guess or edge.is_guess
                if taker not in found:
                    found[taker] = None
                    queue.append(taker)
            for edge, _ in by_name.get(None, ()):
                if is_guess or edge.is_guess or not has_module:
                    found[edge.importer, None, is_guess or edge.is_guess] = None
                    has_module = has_module or not (is_guess or edge.is_guess)
        del found[start]
        return [Taker(self._paths[file], local, is_guess) for file, local, is_guess in found]

    @query
    def _taken_from(self, file: str) -> dict[str | None, list[tuple[Edge, str]]]:
        found: dict[str | None, list[tuple[Edge, str]]] = defaultdict(list)
        for edge in self._incoming.get(file, ()):
            for taken, local in [(None, "")] if edge.names is None else edge.names:
                found[taken].append((edge, local))
        return found


def _dotted(file: str) -> str:
    return file.removesuffix(_INIT).removesuffix(".py").replace(os.sep, ".")
