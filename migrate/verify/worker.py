"""Hold the old and the new version of a project, and judge its files one at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate.engine.files.documents import open_document, python_of
from migrate.engine.model import FileResult, Options, Problem, SourceFile
from migrate.engine.worker import Worker, fault_text
from migrate.semantics.names.project import PARSED_NODES, Project
from migrate.source.text import SourceError
from migrate.verify.model import SiteVerdict
from migrate.verify.pairing.programs import Programs
from migrate.verify.verdicts import UNRELATED, Version, judged, verdict_of

# Every old call is looked at, and only the new ones that are sites. NumPy takes the rest of the room.
_OLD_NODES, _NEW_NODES = PARSED_NODES * 5 // 8, PARSED_NODES // 5
OldLine = tuple[Path, int | None, int]
"""A file, a cell and a line."""


@dataclass
class VerifiedFile(FileResult):
    sites: list[SiteVerdict] = field(default_factory=list)
    unrelated: int = 0


class _Unreadable(Exception):
    """Holds the file's name and the cause."""


class Verifier(Worker):
    """Its files are the new versions, and each has a root."""

    def __init__(
        self,
        options: Options,
        files: Sequence[SourceFile],
        older: Mapping[Path, SourceFile],
        waived: Collection[OldLine] | None = None,
    ) -> None:
        """With `waived`, anyone may have made the edits, and places are in the new files."""
        super().__init__(options, files)
        self._older, self._waived = older, waived
        self._by_root: dict[Path | None, Programs] = {}
        self._latest: Programs | None = None

    def read_ahead(self) -> dict[Path, Path]:
        file = self.files[0]
        programs = self._programs_for(file)
        programs.old.family(self._older[file.path].path)
        programs.new.family(file.path)
        # Tests beside their models would only crowd the old version's trees.
        return {}

    def close(self) -> None:
        while self._by_root:
            self._by_root.popitem()[1].close()

    def handle(self, files: Sequence[SourceFile]) -> list[FileResult]:
        [file] = files
        result, programs = VerifiedFile(file), self._programs_for(file)
        try:
            programs.old.turn_to(self._older[file.path].path)
            programs.new.turn_to(file.path)
            for old, new in _versions(programs, self._older[file.path], file):
                self._judge(programs, old, new, result)
        except _Unreadable as error:
            result.problem = Problem(*error.args)
        except Exception as error:
            result.problem = Problem(file.shown, fault_text(error, "was not checked"))
        finally:
            programs.tidy()
        return [result]

    def _judge(self, programs: Programs, old: Version, new: Version, result: VerifiedFile) -> None:
        alignment, by_hand = programs.align(old.module, new.module), self._waived is not None
        for site in judged(programs, alignment, self.options, by_hand):
            line = old.file.path, *old.document.locate(getattr(site.start, "lineno", 1))
            if site.name == UNRELATED:
                result.unrelated += 1
            elif site.rewritten or line not in (self._waived or ()):
                result.sites.append(verdict_of(site, alignment, new if by_hand else old))

    def _programs_for(self, file: SourceFile) -> Programs:
        if file.root not in self._by_root:
            new = [other for other in self.files if other.root == file.root]
            old = [self._older[other.path] for other in new]
            paths = {other.path: self._older[other.path].path for other in new}
            before = self._project(old, _OLD_NODES)
            if self._waived is None:
                after = before.revised(_reader(new), _NEW_NODES)
            else:
                after = self._project(new, _NEW_NODES)
            self._by_root[file.root] = Programs(before, after, paths)
        programs = self._by_root[file.root]
        if (
            self._latest
            and self._latest is not programs
            and not programs.old.root.is_relative_to(self._latest.old.root)
        ):
            self._latest.close()
        self._latest = programs
        return programs

    def _project(self, files: list[SourceFile], room: int) -> Project:
        root, catalogue = files[0].root, self.catalogue
        assert root is not None
        read = _reader(files)
        return Project(root, catalogue.libraries, catalogue.exports, self.tree.python_files, read, room)


def _reader(files: Sequence[SourceFile]) -> Callable[[Path], bytes]:
    given = {file.path: file for file in files}

    def read(path: Path) -> bytes:
        file = given.get(path)
        if file is None or file.data is None:
            return python_of(path)
        return open_document(file).text.encode(errors="replace") if file.language == "notebook" else file.data

    return read


def _versions(programs: Programs, old: SourceFile, new: SourceFile) -> Iterator[tuple[Version, Version]]:
    """A notebook may hold several programs."""
    first = _open(programs.old, old, 0), _open(programs.new, new, 0)
    yield first
    for program in range(1, min(version.document.programs for version in first)):
        yield _open(programs.old, old, program), _open(programs.new, new, program)


def _open(project: Project, file: SourceFile, program: int) -> Version:
    try:
        document = open_document(file, program)
        return Version(file, document, project.open(file.path, document.text))
    except SourceError as error:
        raise _Unreadable(file.shown, str(error)) from error
