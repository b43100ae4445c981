"""Find a project's cells and model factories, and how the project itself calls them."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from migrate.engine.model import Result
from migrate.engine.worker import Worker
from migrate.semantics.answers import Values
from migrate.semantics.arguments import NOT_LITERAL
from migrate.semantics.classes import definer, library_bases
from migrate.semantics.model import Code
from migrate.semantics.programs import Mode
from migrate.semantics.values import CELL, Class, Function, Name
from migrate.source.module import Place

_MOST_CALLS = 2
_BARE_BASES = re.compile(r"\.(Cell|Optimizer|LossBase|_?Loss)$")
# Classes that draw no weights, and so mean the same without an edit.
_PLAIN_NAMES = re.compile(r"mindspore\.(nn\.(?!Conv|Dense|Embedding|Dropout)\w+|(\w+\.)*(float|int)\d+)$")


@dataclass(frozen=True)
class Target:
    name: str
    """`path/file.py:Name`."""
    path: Path
    attribute: str
    makes: frozenset[str]
    """For a factory, the classes of its results."""
    calls: tuple[dict[str, Any], ...]
    """The project's own, with Python for each argument that the source shows and None for the others."""
    mode: str | None
    """The one in which the project runs it, if it sets any."""

    def importing(self, top: Path) -> tuple[str, list[Path]]:
        """The name of its module, and the folders that a script of the project would have on its path."""
        folders = [folder for folder in self.path.parents if folder.is_relative_to(top)] or [self.path.parent]
        base = self.path.parent
        # A folder without an `__init__.py` serves as a package too.
        if base != top and base.name.isidentifier():
            base = base.parent
        while (base / "__init__.py").exists() and base.name.isidentifier():
            base = base.parent
        parts = self.path.relative_to(base).with_suffix("").parts
        module = ".".join(parts[:-1] if parts[-1] == "__init__" and parts[1:] else parts)
        return module, list(dict.fromkeys([base, *folders[1:], folders[0]]))


def find_targets(checked: Result, folder: Path, only: tuple[str, ...]) -> Iterator[Target]:
    files = [result.file for result in checked.files if result.file.language == "python"]
    files = [file for file in files if file.path.is_relative_to(folder)]
    worker = Worker(checked.options, files)
    for file in files:
        project = worker.project_of(file)
        project.turn_to(file.path)
        if module := project.load(file.path):
            code = Code(module)
            definitions = (
                node for node in module.tree.body if isinstance(node, (ast.ClassDef, ast.FunctionDef))
            )
            for node in {node.name: node for node in definitions}.values():
                name = f"{Path(file.shown).as_posix()}:{node.name}"
                if only and not any(text.replace(os.sep, "/") in name for text in only):
                    continue
                makes = _results(code, node) if isinstance(node, ast.FunctionDef) else frozenset[str]()
                if makes or (isinstance(node, ast.ClassDef) and _is_callable_cell(code, node)):
                    yield Target(name, file.path, node.name, makes, _own_calls(code, node), _mode(code))


def _is_callable_cell(code: Code, node: ast.ClassDef) -> bool:
    cls = Class(code.module, node)
    inherits = any(
        not _BARE_BASES.search(base) for base in library_bases(cls) if base.startswith("mindspore.")
    )
    return code.derives_from(cls, CELL) and (definer(cls, "construct") is not None or inherits)


def _results(code: Code, function: ast.FunctionDef) -> frozenset[str]:
    found: set[str] = set()
    for statement in code.module.results(function):
        if isinstance(statement, ast.Return) and statement.value:
            value = code.value(statement.value, local=True)
            if not value.is_seen_as(CELL):
                continue
            found.update(f"{cls.module.path}:{cls.node.name}" for cls in value.own_classes)
            if value.library_classes:
                found.add(f"{code.module.path}:{function.name}")
    return frozenset(found)


def _mode(code: Code) -> str | None:
    modes = code.modes()
    return "graph" if Mode.GRAPH in modes else "pynative" if modes == {Mode.PYNATIVE} else None


def _own_calls(code: Code, definition: ast.AST) -> tuple[dict[str, Any], ...]:
    calls = []
    for module, call in code.uses(definition, thorough=False).calls[:_MOST_CALLS]:
        assert isinstance(call, ast.Call)
        texts = {node: _python_for(code, code.value(Place(module, node))) for node in call.args}
        positional = [] if any(isinstance(node, ast.Starred) for node in texts) else list(texts.values())
        keywords = {
            keyword.arg: _python_for(code, code.value(Place(module, keyword.value)))
            for keyword in call.keywords
            if keyword.arg
        }
        calls.append({"positional": positional, "keywords": keywords})
    return tuple(calls)


def _python_for(code: Code, value: Values) -> str | None:
    """One of the values that an argument may have, as it can be written in the file of the cell."""
    texts = []
    for option in value.alternatives:
        [atom] = option.atoms
        if (constant := option.constant) is not NOT_LITERAL:
            texts.append(repr(constant))
        elif isinstance(atom, (Class, Function)) and atom.node in code.module.tree.body:
            texts.append(getattr(atom.node, "name", "None"))
        elif isinstance(atom, Name) and _PLAIN_NAMES.match(atom.dotted):
            texts.append(atom.dotted)
    # The smallest number, and None only for want of anything else.
    return min(texts, key=lambda text: (text == "None", len(text), text), default=None)
