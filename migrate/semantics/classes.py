"""The project's classes: their bases, their subclasses in any file, and who defines a member."""

import ast
import re
import sys
from pathlib import Path
from typing import NamedTuple

from migrate.semantics.library.table import Library
from migrate.semantics.names.exports import users_in
from migrate.semantics.names.origins import lineage, own_member_bindings, subclasses
from migrate.semantics.names.project import Project
from migrate.semantics.names.scopes import scope_of
from migrate.semantics.values import Class, Unknown, Why
from migrate.source.module import Module, Place
from migrate.source.query import linked_query, query

SEARCHED_BYTES = 400_000
"""How much other code is parsed to find one thing's uses."""
THOROUGHLY_SEARCHED_BYTES = 4_000_000
"""The same, where an edit depends on finding them all."""
# Apart, each starts with a literal, which lets the search skip ahead.
_NAMED_BY_CLASSES = (re.compile(rb"class +\w+ *\(([^)]*)"), re.compile(rb"\n\w+ = ([\w.]+)\r?(?=\n)"))


class Heirs(NamedTuple):
    classes: tuple[Class, ...]
    unseen: Unknown | None
    """Why there may be more."""


def is_affordable(home: Module, paths: list[Path], is_thorough: bool) -> bool:
    """A large family does not stay parsed, so each search would parse its files anew."""
    if not paths:
        return True
    if home.family.is_large and not is_thorough:
        return all(path == home.path for path in paths)
    size = sum(len(home.project.skim(path)) for path in set(paths) - {home.path})
    return size <= (THOROUGHLY_SEARCHED_BYTES if is_thorough else SEARCHED_BYTES)


def own_bases(cls: Class) -> list[Class]:
    """A class and those of its bases that the project defines."""
    return _own_bases(*cls)


@linked_query(in_a_circle=[])
def _own_bases(module: Module, definition: ast.ClassDef) -> list[Class]:
    bases = (base for base in lineage(module, definition) if isinstance(base, Place))
    return [Class(owner, node) for owner, node in bases if isinstance(node, ast.ClassDef)]


def library_bases(cls: Class) -> list[str]:
    return [base for base in lineage(*cls) if isinstance(base, str)]


def has_unseen_base(cls: Class) -> bool:
    """Whether a base is neither the project's, nor Python's, nor of a library that is known."""
    for base in lineage(*cls):
        if isinstance(base, str):
            package = base.partition(".")[0]
            if package not in cls.module.project.libraries and package not in sys.stdlib_module_names:
                return True
        elif not (isinstance(base, Place) and isinstance(base.node, ast.ClassDef)):
            return True
    return False


def derives_from(library: Library, cls: Class, base: str) -> bool:
    return any(library.is_subclass(name, base) for name in library_bases(cls))


def heirs(cls: Class, is_thorough: bool = False) -> Heirs:
    return _heirs(cls.module, cls.node, is_thorough)


@linked_query(in_a_circle=Heirs((), None))
def _heirs(module: Module, definition: ast.ClassDef, is_thorough: bool) -> Heirs:
    project, found, unseen = module.project, {Class(module, definition): None}, None
    searched: list[Path] = []
    queue = list(found)
    for cls in queue:
        paths, guessed = _may_derive(cls)
        searched = searched + paths
        if not is_affordable(module, searched, is_thorough):
            unseen, paths = Unknown(Why.BUDGET, Place(module, definition)), []
        unreadable = [path for path in paths if project.load(path) is None]
        if lost := next(iter(guessed + unreadable), None):
            unseen = unseen or Unknown(Why.UNSEEN_FILE, lost)
        for file in filter(None, (cls.module, *map(project.load, paths))):
            for owner, node in subclasses(file).get(Place(*cls), ()):
                if isinstance(node, ast.ClassDef) and (heir := Class(owner, node)) not in found:
                    found[heir] = None
                    queue.append(heir)
    return Heirs(tuple(found)[1:], unseen)


def _may_derive(cls: Class) -> tuple[list[Path], list[Path]]:
    """The files that may subclass a class, and those of them whose import cannot be followed."""
    module = cls.module
    is_global = scope_of(module, cls.node) is module.tree
    return _naming_as_base(module.project, module.path, cls.node.name) if is_global else ([], [])


@query
def _naming_as_base(project: Project, home: Path, name: str) -> tuple[list[Path], list[Path]]:
    found = users_in(project, home, name)
    named = [*found.by_name, *((path, name) for path in found.by_attribute)]
    return (
        [path for path, word in named if word.encode() in _named_by_classes(project, path)],
        [path for path in found.guessed if _named_by_classes(project, path)],
    )


@query
def _named_by_classes(project: Project, path: Path) -> set[bytes]:
    """The words in a file's lists of bases, and those that get another name."""
    text = b" ".join(part for pattern in _NAMED_BY_CLASSES for part in pattern.findall(project.skim(path)))
    return set(re.findall(rb"[\w\x80-\xff]+", text))


def relatives(cls: Class, is_thorough: bool = False) -> Heirs:
    """Every class whose methods may run on an instance of this one: bases, subclasses and their mixins."""
    return _relatives(*cls, is_thorough)


@linked_query(in_a_circle=Heirs((), None))
def _relatives(module: Module, definition: ast.ClassDef, is_thorough: bool) -> Heirs:
    cls = Class(module, definition)
    below = heirs(cls, is_thorough)
    found = (base for member in (cls, *below.classes) for base in own_bases(member))
    return Heirs(tuple(dict.fromkeys(found)), below.unseen)


def definer(cls: Class, name: str, after: Class | None = None) -> Class | None:
    """The first of the project's bases that sets a member; with `after`, as `super()` looks."""
    bases = own_bases(cls)
    bases = bases[bases.index(after) + 1 :] if after in bases else bases
    for base in bases:
        if own_member_bindings(*base, name):
            return base
    return None
