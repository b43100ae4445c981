"""Apply fixes pass after pass, until the files need no more."""

import ast
import builtins
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.editing.draft import Draft
from migrate.editing.edits import Fix, Selection, splice
from migrate.editing.rendering import replacements
from migrate.engine.comments import todos
from migrate.engine.config.linters import style_of
from migrate.engine.findings import Check
from migrate.engine.hunks import LineChange, line_changes
from migrate.semantics.names.exports import is_exported
from migrate.semantics.names.origins import import_name
from migrate.semantics.names.scopes import local_name, reaching
from migrate.source.module import Module
from migrate.source.text import SourceError

MAX_PASSES = 25


class BrokenResult(Exception):
    """The edits do not give a program. This is msmigrate's fault, so nothing is written."""


class NeedsPartners(Exception):
    """A fix reaches files that are not being rewritten with these."""

    def __init__(self, paths: set[Path]) -> None:
        self.paths = paths


class Rewritten(NamedTuple):
    last: dict[Path, Check]
    """The check of each file's final text."""
    passes: dict[Path, list[list[LineChange]]]
    """With `Options.with_edits`, what each pass did."""


def fixes_of(found: Check) -> list[Fix]:
    """What is left is marked only once nothing else changes."""
    if found.resolution.fixes or not found.options.marks_leftovers:
        return found.resolution.fixes
    return todos(found.module, found.unreminded)


def rewrite(first: dict[Path, Check], check: Callable[[Path, str], Check]) -> Rewritten:
    current = first
    used: dict[Path, set[str]] = {path: set() for path in first}
    passes: dict[Path, list[list[LineChange]]] = {path: [] for path in first}
    for _ in range(MAX_PASSES):
        selection = Selection()
        for path, found in current.items():
            for fix in (*_orphans(found.module, used[path]), *fixes_of(found)):
                selection.add(fix)
            used[path].update(found.module.names)
        touched = {change.path for change in selection.changes}
        if outside := touched - current.keys():
            raise NeedsPartners(outside)
        texts = {}
        for path in touched:
            module = current[path].module
            made = replacements(module, [c for c in selection.changes if c.path == path], style_of(module))
            if (text := splice(module.text, made)) != module.text:
                texts[path] = text
                if first[path].options.with_edits:
                    passes[path].append(list(line_changes(module.lines, module.text, made)))
        if not texts:
            return Rewritten(current, passes)
        next(iter(current.values())).module.project.replace(texts)
        known = {path: set(found.module.names) for path, found in current.items()}
        try:
            current = {path: check(path, texts.get(path, old.module.text)) for path, old in current.items()}
        except SourceError as error:
            raise BrokenResult(f"the edited file {error}") from error
        for path, found in current.items():
            _check_keywords(found.module)
            _check_bound(found.module, found.module.names.keys() - known[path])
    raise BrokenResult(f"the rules still change it after {MAX_PASSES} passes")


def _orphans(module: Module, used_before: set[str]) -> Iterator[Fix]:
    """Remove the imports whose last use an edit took away."""
    for alias in module.import_aliases:
        name = local_name(alias)
        if name not in used_before or name in module.names:
            continue
        in_annotation = any(f"{quote}{name}{end}" in module.text for quote in "'\"" for end in (".", quote))
        is_library = import_name(module, alias).partition(".")[0] in module.project.libraries
        if is_library and not in_annotation and not is_exported(module, alias, name):
            draft = Draft()
            draft.rebind(module, alias, None)
            yield draft.fix


def _check_bound(module: Module, new_names: set[str]) -> None:
    for name in sorted(new_names):
        for node in module.names[name]:
            if isinstance(node.ctx, ast.Load) and not (
                reaching(module, name, node) or hasattr(builtins, name)
            ):
                raise BrokenResult(f"line {node.lineno} would use `{name}` before it is defined")


def _check_keywords(module: Module) -> None:
    """The parser lets a repeated keyword through; only the compiler refuses it."""
    for call in module.nodes(ast.Call):
        if len(call.keywords) > 1:
            names = [keyword.arg for keyword in call.keywords if keyword.arg]
            if len(set(names)) < len(names):
                raise BrokenResult(f"the call at line {call.lineno} would pass a keyword twice")
