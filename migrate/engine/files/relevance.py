"""Tell from its text alone whether a file that is not parsed has to do with MindSpore."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.rules.catalogue import Catalogue, last_word
from migrate.rules.model import LIBRARY
from migrate.semantics.names.project import Project
from migrate.semantics.names.references import within
from migrate.semantics.names.skimming import imports
from migrate.source.query import query
from migrate.source.text import SourceError, read_limited

_MAX_BYTES = 256 * 2**20


def may_use_library(path: Path, project: Project) -> bool:
    """Whether it names a library, or imports a file of the project that does, however indirectly."""
    queue, seen = [path], {path}
    for current in queue:
        try:
            # Without its zero bytes, UTF-16 reads as ASCII.
            data = read_limited(current, _MAX_BYTES).replace(b"\0", b"")
        except SourceError:
            return True
        if any(library.encode() in data for library in project.libraries):
            return True
        for level, name in _imported(data):
            found = project.locate(current, name, level)
            if found and found.suffix != ".py":
                found /= "__init__.py"
            if found and found not in seen and os.path.lexists(found):
                seen.add(found)
                queue.append(found)
    return False


def cannot_matter(path: Path, project: Project, catalogue: Catalogue) -> bool:
    """Whether a script is no part of any program that uses MindSpore, and has no other rule's word."""
    data = project.data(path)
    # UTF-16 hides its words, and is an error if it does use MindSpore.
    if path.name.lower() == "setup.py" or any(
        word in data for word in (LIBRARY.encode(), b"msmigrate", b"\0")
    ):
        return False
    return not project.graph.runs_with(path, LIBRARY) and not _telling_words(catalogue).search(data)


@query
def _telling_words(catalogue: Catalogue) -> re.Pattern[bytes]:
    others = (
        word for library, words in catalogue.trigger_words.items() if library != LIBRARY for word in words
    )
    methods = (pattern.name for rule in catalogue.rules.values() for pattern in rule.calls)
    words = {*others, *(last_word(name) for name in methods if not within(name, LIBRARY))}
    named, packages = ("|".join(sorted(group)) for group in (words, catalogue.libraries))
    return re.compile(rf"\.[\s\\]*(?:{named})\b|from\s+(?:{packages})\b".encode())


def _imported(data: bytes) -> Iterator[tuple[int, str]]:
    for (level, module, names, _), _ in imports(data):
        yield level, module.partition(".")[0]
        yield level, module
        yield from ((level, f"{module}.{name}") for name, _ in names or ())
