"""Handle files one at a time, or a few together when a change spans them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.engine.files.documents import Document, open_document, python_of
from migrate.engine.files.relevance import cannot_matter, may_use_library
from migrate.engine.files.tree import FileTree
from migrate.engine.findings import Check
from migrate.engine.hunks import combined, hunks_of
from migrate.engine.model import FileResult, Finding, Options, Problem, Rewrite, SourceFile
from migrate.engine.order import hosts_in
from migrate.engine.passes import BrokenResult, NeedsPartners, fixes_of, rewrite
from migrate.rules.catalogue import Catalogue
from migrate.rules.loader import load_rules
from migrate.rules.matching.evidence import evidence
from migrate.semantics.names.project import LARGE_FILE_BYTES, Project
from migrate.source.module import Module
from migrate.source.text import LINE_END, SourceError

if TYPE_CHECKING:
    from migrate.engine.other_files import OtherFiles

_catalogue = cache(lambda files, target, chosen: Catalogue(*load_rules(files), target, chosen))


def catalogue_for(options: Options) -> Catalogue:
    return _catalogue(options.rule_files, options.target, options.chosen)


class Worker:
    def __init__(self, options: Options, files: Sequence[SourceFile], tree: FileTree | None = None) -> None:
        self.options, self.files, self.tree = options, files, tree or FileTree()
        self.run = {file.path: file for file in files if file.holds_python and file.editable}
        self.catalogue = catalogue_for(options)
        self._projects: list[Project] = []
        """The latest file's project, after those that enclose it: the run comes back to them."""

    def handle(self, files: Sequence[SourceFile]) -> list[FileResult]:
        """A fault in one group of files leaves them untouched and does not stop the run."""
        project = self.project_of(files[0])
        try:
            project.turn_to(files[0].path)
            if len(files) == 1 and _is_large(files[0], project) and _is_unrelated(files[0], project):
                return [FileResult(files[0], passed_over=Problem(files[0].shown, "is large"))]
            if (
                len(files) == 1
                and _is_script(files[0])
                and cannot_matter(files[0].path, project, self.catalogue)
            ):
                return [FileResult(files[0])]
            return self._handle(project, files)
        except SourceError as error:
            message = str(error)
            if len(files) == 1 and _is_unrelated(files[0], project):
                return [FileResult(files[0], passed_over=Problem(files[0].shown, message))]
        except Exception as error:
            message = fault_text(error, "was left as it is")
        finally:
            project.restore()
        return [FileResult(file, problem=Problem(file.shown, message)) for file in files]

    def run_of(self, file: SourceFile) -> Mapping[Path, SourceFile]:
        """The files that may change together with this one."""
        return self.run if file.editable else {file.path: file}

    def read_ahead(self) -> dict[Path, Path]:
        """Learn what every process of a large run would learn for itself, and which files go together."""
        return hosts_in(self.project_of(self.files[0]), self.files)

    def close(self) -> None:
        while self._projects:
            self._projects.pop().close()

    def project_of(self, file: SourceFile) -> Project:
        root = file.root or file.path.parent
        projects = self._projects
        while projects and root != projects[-1].root and not root.is_relative_to(projects[-1].root):
            projects.pop().close()
        if not projects or projects[-1].root != root:
            list_files = self.tree.python_files if file.root else lambda _: ()
            projects.append(
                Project(root, self.catalogue.libraries, self.catalogue.exports, list_files, read=python_of)
            )
        return projects[-1]

    @cached_property
    def _other_files(self) -> "OtherFiles":
        from migrate.engine.other_files import OtherFiles

        return OtherFiles(self.options, self.catalogue.history, self.tree)

    def _handle(self, project: Project, files: Sequence[SourceFile]) -> list[FileResult]:
        if not files[0].holds_python:
            return [self._other_files.handle(file) for file in files]
        documents = {file.path: open_document(_with_data(file, project)) for file in files}
        results = self._handle_python(project, documents, self.run_of(files[0]))
        for result in results:
            file, document = result.file, documents[result.file.path]
            # A file that waits for its partners comes here again with them.
            for program in range(1, 1 if result.partners else document.programs):
                self._add_program(project, result, document.data, program)
            if result.problem and _is_unrelated(file, project):
                result.problem, result.passed_over = (
                    None,
                    Problem(file.shown, "has a cell that cannot be parsed"),
                )
            if file.path.name.lower() == "setup.py" or (
                file.language == "notebook" and b"install" in document.data
            ):
                self._other_files.add_dependencies(result, document.data)
        return results

    def _add_program(self, project: Project, result: FileResult, data: bytes, program: int) -> None:
        file = result.file
        document = open_document(file._replace(data=result.rewrite.new if result.rewrite else data), program)
        [more] = self._handle_python(project, {file.path: document}, {file.path: file})
        result.findings = sorted(result.findings + more.findings, key=_cell)
        result.undecided = sorted(result.undecided + more.undecided, key=_cell)
        result.remaining = sorted(result.remaining + more.remaining, key=_cell)
        result.problem = result.problem or more.problem
        result.hunks += more.hunks
        if more.rewrite:
            result.rewrite = Rewrite(file, data, more.rewrite.new)

    def _first_check(self, module: Module, run: Mapping[Path, SourceFile]) -> Check:
        return Check(module, self.catalogue, self.options, run)

    def _handle_python(
        self, project: Project, documents: dict[Path, Document], run: Mapping[Path, SourceFile]
    ) -> list[FileResult]:
        first: dict[Path, Check] = {}

        def check_again(path: Path, text: str) -> Check:
            options = replace(self.options, with_edits=False, with_statements=False)
            return Check(project.open(path, text), self.catalogue, options, run)

        results = {}
        for path, document in documents.items():
            found = first[path] = self._first_check(project.open(path, document.text), run)
            findings = found.findings(found.resolution.findings, document)
            undecided = found.findings(found.resolution.undecided, document)
            results[path] = result = FileResult(run[path], findings, undecided, findings)
            if document.faults:
                result.problem = _partly_handled(run[path], document.faults)
            if self.options.source is None:
                result.evidence = evidence(found.module, self.catalogue)
        if self.options.rewrite and any(map(fixes_of, first.values())):
            try:
                last, passes = rewrite(first, check_again)
            except NeedsPartners as needed:
                for result in results.values():
                    result.partners = frozenset(needed.paths)
                return list(results.values())
            for path, found in last.items():
                result, document = results[path], documents[path]
                if found.module.text != document.text:
                    new = document.encode(found.module.text)
                    result.rewrite = Rewrite(result.file, document.data, new)
                    if self.options.with_edits:
                        lines, final = first[path].module.lines, LINE_END.split(found.module.text)
                        changes = combined(passes[path], len(lines.starts), final)
                        result.hunks = list(hunks_of(changes, result.file.shown, lines, document))
                    document = open_document(result.file._replace(data=new), document.program)
                result.remaining = found.findings(found.resolution.findings, document)
        return list(results.values())


def fault_text(error: Exception, outcome: str) -> str:
    """What to say of a file whose handling has failed."""
    match error:
        case RecursionError():
            return "is nested more deeply than msmigrate can follow"
        case MemoryError():
            return "needs more memory than there is"
        case BrokenResult():
            return f"{outcome}, because {error}. Please report this"
    return f"{outcome} after an internal error ({error!r}). Please report this"


def _is_large(file: SourceFile, project: Project) -> bool:
    """A notebook's size says little about its code."""
    try:
        return file.language == "python" and len(project.data(file.path)) > LARGE_FILE_BYTES
    except SourceError:
        return file.path.is_file() and file.path.stat().st_size > LARGE_FILE_BYTES


def _is_unrelated(file: SourceFile, project: Project) -> bool:
    return file.holds_python and file.data is None and not may_use_library(file.path, project)


def _with_data(file: SourceFile, project: Project) -> SourceFile:
    """A script's bytes, which a search of the project may have read already."""
    return file._replace(data=project.data(file.path)) if _is_script(file) else file


def _is_script(file: SourceFile) -> bool:
    return file.language == "python" and file.data is None


def _cell(finding: Finding) -> int:
    return finding.cell or 0


def _partly_handled(file: SourceFile, faults: Sequence[str]) -> Problem:
    more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
    advice = "Mend it, or put `# msmigrate: ignore` in it"
    return Problem(file.shown, f"was handled without a cell: {faults[0]}{more}. {advice}")
