"""What a module may offer to those that import it, going by its text. That spares parsing most of them."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from migrate.semantics.names import skimming
from migrate.semantics.names.resolver import Resolver
from migrate.source.query import new_cache, query

_STAR = (("*", "*"),)
_MAX_REEXPORTS = 8
_NOWHERE = frozenset[Path]()
_Named = dict[str, list[tuple[skimming.ImportText, str]]]


def file_of(module: Path) -> Path:
    return module if module.suffix in (".py", ".ipynb") or os.path.isfile(module) else module / "__init__.py"  # noqa: PTH113


class Outlines:
    def __init__(
        self,
        resolver: Resolver,
        skim: Callable[[Path], bytes],
        library_exports: Callable[[str], Collection[str] | None],
    ) -> None:
        self._locate, self._skim, self._library_exports = resolver.locate, skim, library_exports
        self.cache = new_cache()

    @query
    def _outline(self, path: Path) -> skimming.Outline:
        return skimming.outline(self._skim(file_of(path)))

    @query
    def _source(self, path: Path, text: skimming.ImportText) -> Path | str:
        return self._locate(file_of(path), text.module, text.level) or text.module

    def star_words(self, source: Path | str) -> frozenset[str]:
        """Whatever a star import of a module may bind."""
        if isinstance(source, str):
            return frozenset(self._library_exports(source) or ())
        return self._own_star_words(source)

    @query
    def _own_star_words(self, source: Path) -> frozenset[str]:
        words: set[str] = set()
        queue, seen = [source], {source}
        for path in queue:
            outline = self._outline(path)
            if outline.listed is not None:
                words |= outline.listed
                continue
            words.update(outline.defined, outline.words)
            for text in outline.imports:
                words.update(local for _, local in text.names or [("", text.local)])
                if text.names != _STAR:
                    continue
                if isinstance(other := self._source(path, text), str):
                    words |= self.star_words(other)
                elif other not in seen:
                    seen.add(other)
                    queue.append(other)
        return frozenset(words - {"__all__"})

    def makes_itself(self, path: Path, name: str) -> bool:
        """A quick test, without parsing, that a name can only be a function, a class or `__all__`."""
        return name == "__all__" or bool(self._definers(path, name, 0))

    def needed_by(self, path: Path) -> set[Path]:
        """The files that define the functions and classes which a file imports by name."""
        named, _ = self._imports_by_name(path)
        return {file for name in named for file in self._definers(path, name, 0)}

    @query
    def _definers(self, path: Path, name: str, steps: int) -> frozenset[Path]:
        """None at all if the name may be anything else than a function or a class."""
        outline, (named, stars) = self._outline(path), self._imports_by_name(path)
        if name in outline.words or steps > _MAX_REEXPORTS:
            return _NOWHERE
        sources = [(self._source(path, text), taken) for text, taken in named.get(name, ())]
        sources += [(source, name) for source, words in stars if name in words]
        if not sources:
            return frozenset([file_of(path)]) if name in outline.defined else _NOWHERE
        found = [
            self._definers(source, taken, steps + 1) if isinstance(source, Path) and taken else _NOWHERE
            for source, taken in sources
        ]
        return _NOWHERE.union(*found) if all(found) else _NOWHERE

    @query
    def _imports_by_name(self, path: Path) -> tuple[_Named, list[tuple[Path | str, frozenset[str]]]]:
        """What binds each name, with no name taken for a whole module; and what each star may bind."""
        named: _Named = {}
        stars = []
        for text in self._outline(path).imports:
            if text.names == _STAR:
                stars.append((source := self._source(path, text), self.star_words(source)))
            for taken, local in text.names or [("", text.local)]:
                named.setdefault(local, []).append((text, taken))
        return named, stars
