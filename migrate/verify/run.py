"""Check the calls that an upgrade rewrites, or that someone edited, against the reference operators."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from migrate.engine.files.old_tree import OldTree
from migrate.engine.files.tree import FileTree
from migrate.engine.model import Options, Result, SourceFile
from migrate.engine.parallel import handle_all
from migrate.engine.run import run
from migrate.rules.selection import RuleFilter
from migrate.verify.model import SiteVerdict, Verification
from migrate.verify.worker import OldLine, VerifiedFile, Verifier

__all__ = ["SiteVerdict", "verify_against", "verify_result"]

Advance = Callable[[int], None]


def verify_result(result: Result, advance: Advance = lambda count: None) -> list[SiteVerdict]:
    """Judge the edits of a run made with `Options(rewrite=True)`. Places are in the original files."""
    newer, older = [], {}
    for file, before, after in result.rewrites:
        if file.holds_python:
            older[file.path] = file._replace(data=before, root=file.root or file.path.parent)
            newer.append(older[file.path]._replace(data=after))
    found = _verified(newer, older, result.options, None, advance)
    faults = (SiteVerdict(path, 1, 1, "unchecked", f"the file {message}") for path, message in found.problems)
    return sorted([*found.sites, *faults], key=place_of)


def verify_against(
    files: Sequence[SourceFile], old_tree: OldTree, options: Options, advance: Advance = lambda count: None
) -> Verification:
    """Judge files against their older versions. Places are in the new files."""
    files = [file for file in files if file.holds_python]
    older = _older_files(files, old_tree)
    waived = _waived_lines(older.values(), options)
    newer = []
    for file in (file for file in files if file.path in older):
        root = file.root if file.root and file.root.is_relative_to(old_tree.new_root) else old_tree.new_root
        older[file.path] = older[file.path]._replace(root=old_tree.root / root.relative_to(old_tree.new_root))
        newer.append(file._replace(root=root))
    found = _verified(newer, older, options, waived, advance)
    found.without_old += (file.shown for file in files if file.path not in older)
    return found


def _verified(
    files: list[SourceFile],
    older: dict[Path, SourceFile],
    options: Options,
    waived: set[OldLine] | None,
    advance: Advance,
) -> Verification:
    found = Verification()
    for result in handle_all(
        files, partial(Verifier, options, files, older=older, waived=waived), options.jobs
    ):
        found.problems += filter(None, [result.problem])
        if isinstance(result, VerifiedFile):
            found.sites += result.sites
            found.unrelated += result.unrelated
        advance(1)
    found.sites.sort(key=place_of)
    found.problems.sort()
    return found


def place_of(site: SiteVerdict) -> tuple[str, int, int, int]:
    return site.path, site.cell or 0, site.line, site.column


def _older_files(files: Sequence[SourceFile], old_tree: OldTree) -> dict[Path, SourceFile]:
    """The file at the same place, or else the only one of the same name that is no longer at its own."""
    paths = {}
    for file in files:
        if old_tree.path.is_file():
            paths[file.path] = old_tree.path
        elif file.path.is_relative_to(old_tree.new_root):
            paths[file.path] = old_tree.root / file.path.relative_to(old_tree.new_root)
    missing = [new for new, old in paths.items() if not old.is_file()]
    left = defaultdict(list)
    for old in FileTree().python_files(old_tree.path) if missing else ():
        if not (old_tree.new_root / old.relative_to(old_tree.root)).exists():
            left[old.name].append(old)
    namesakes = Counter(new.name for new in missing)
    for new in missing:
        del paths[new]
        if len(left[new.name]) == namesakes[new.name] == 1:
            paths[new] = left[new.name][0]
    return {
        file.path: SourceFile(found, old_tree.label(found), old_tree.root, language=file.language)
        for file in files
        if (found := paths.get(file.path))
    }


def _waived_lines(files: Iterable[SourceFile], options: Options) -> set[OldLine]:
    """The old lines whose only findings are those of rules that the user has switched off."""
    if options.chosen == RuleFilter():
        return set()
    result = run(list(files), replace(options, chosen=RuleFilter(), rewrite=False))
    wanted: dict[OldLine, bool] = defaultdict(bool)
    for file in result.files:
        for finding in (*file.findings, *file.undecided):
            wanted[file.file.path, finding.cell, finding.line] |= options.chosen.allows(
                finding.rule, finding.kind
            )
    return {line for line, is_wanted in wanted.items() if not is_wanted}
