"""Which other files use a module's global, and where."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.semantics.names.origins import Origin, module_member, origins
from migrate.semantics.names.project import Project
from migrate.semantics.names.scopes import binders, reads, scope_of
from migrate.semantics.names.stars import listed_names
from migrate.source.module import Module, Place
from migrate.source.query import linked_query, query


class Users(NamedTuple):
    """The files in which a global may be read, going by their text."""

    by_name: list[tuple[Path, str]]
    """Each with the name that it has there."""
    by_attribute: list[Path]
    guessed: list[Path]
    """Their import leads nowhere, but may be meant to lead here."""

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys([*(path for path, _ in self.by_name), *self.by_attribute]))


def users(module: Module, name: str) -> Users:
    return users_in(module.project, module.path, name)


@query
def users_in(project: Project, home: Path, name: str) -> Users:
    found = Users([], [], [])
    takers = project.graph.takers(home, name)
    for path, local, is_guess in takers:
        if (local or is_guess) and (local or name).encode() in project.skim(path):
            if is_guess:
                found.guessed.append(path)
            elif local:
                found.by_name.append((path, local))
    if any(taker.local is None for taker in takers):
        for word in dict.fromkeys([name, *(local for _, local in found.by_name)]):
            found.by_attribute.extend(project.texts.using_attribute(project.family(home), word))
    return found


def reads_elsewhere(module: Module, name: str, found: Users) -> Iterator[Place | Path]:
    """Each read of a global in another file, and each file that may read it but cannot be followed."""
    project, words = module.project, {name}
    meanings = set(module_member(module, module.path, name))
    yield from found.guessed
    for path, local in found.by_name:
        words.add(local)
        if (other := project.load(path)) is None:
            yield path
            continue
        for alias in binders(other, local) if other is not module else ():
            if isinstance(alias, ast.alias):
                nodes = reads(other, local, alias)
                yield from (Place(other, node) for node in nodes if _means(other, node, meanings))
    for path in found.by_attribute:
        if (other := project.load(path)) is None:
            yield path
            continue
        yield from _reads_through_module(other, words, meanings)


def _reads_through_module(module: Module, words: set[str], meanings: set[Origin]) -> Iterator[Place]:
    for node in (node for word in sorted(words) for node in module.attributes.get(word, ())):
        is_of_module = any(isinstance(holder, Path) for holder in origins(module, node.value))
        if is_of_module and isinstance(node.ctx, ast.Load) and _means(module, node, meanings):
            yield Place(module, node)


def _means(module: Module, node: ast.expr, meanings: set[Origin]) -> bool:
    return not meanings.isdisjoint(origins(module, node))


@linked_query()
def is_exported(module: Module, alias: ast.alias, name: str) -> bool:
    """Whether an imported name has to stay. A package's `__init__.py` may serve files that are not here."""
    if scope_of(module, alias) is not module.tree:
        return isinstance(scope_of(module, alias), ast.ClassDef)
    if module.path.name == "__init__.py" or name in (listed_names(module) or ()):
        return True
    found = users(module, name)
    for path, local in found.by_name:
        other = module.project.load(path)
        if other is None or any(getattr(binder, "name", "") == name for binder in binders(other, local)):
            return True
    words = {name, *(local for _, local in found.by_name)}
    meanings = set(module_member(module, module.path, name))
    for path in found.by_attribute:
        with module.project.glance(path) as other:
            if other is None or any(_reads_through_module(other, words, meanings)):
                return True
    return any(reads_elsewhere(module, name, found._replace(by_attribute=[])))
