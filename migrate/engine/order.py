"""The order in which a run takes its files, such that each is parsed about once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.engine.model import SourceFile
from migrate.semantics.names.project import Project


class Turn(NamedTuple):
    folders: list[str]
    """Those of the file beside which it is handled."""
    file: SourceFile


def in_turn(files: Sequence[SourceFile], hosts: Mapping[Path, Path]) -> list[Turn]:
    """Scripts import from the folders below them, and so come before those."""
    shown = {file.path: file.shown for file in files} if hosts else {}
    names = (shown.get(hosts.get(file.path, file.path), file.shown) for file in files)
    turns = [Turn(name.split("/")[:-1], file) for name, file in zip(names, files, strict=True)]
    return sorted(turns, key=lambda turn: turn.folders)


def hosts_in(project: Project, files: Sequence[SourceFile]) -> dict[Path, Path]:
    """For each test or script of a large package, the file that would be parsed again for its sake."""
    graph = project.graph
    guests = [
        path for path in graph.in_large_families(file.path for file in files) if not graph.is_imported(path)
    ]
    needs = {guest: project.outlines.needed_by(guest) for guest in guests}
    demand = Counter(path for needed in needs.values() for path in needed)

    def saving(path: Path) -> tuple[float, Path]:
        """What many files need stays parsed anyway."""
        return len(project.skim(path)) / demand[path] ** 2, path

    return {guest: max(needed, key=saving) for guest, needed in needs.items() if needed}
