"""Find every read of a member of one of the project's classes."""

import ast
from collections.abc import Iterator

from migrate.semantics.classes import has_unseen_base, is_affordable, relatives
from migrate.semantics.inference.members import calls_by_name, calls_on_self, may_be, may_spell, super_of
from migrate.semantics.inference.questions import Questions, from_outside, unknown
from migrate.semantics.names.exports import users
from migrate.semantics.names.origins import by_class
from migrate.semantics.values import Class, Unknown, Why
from migrate.source.module import Module, Place
from migrate.source.query import linked_query, query


def is_public(module: Module, name: str) -> bool:
    """Whether code outside the project may use a name."""
    is_private = name.startswith("_") and not name.endswith("__")
    return not is_private and _is_published(module)


@query
def _is_published(module: Module) -> bool:
    return module.project.is_published(module.path.parent)


def member_reads(ask: Questions, cls: Class, name: str, is_thorough: bool) -> list[Place | Unknown]:
    """An expression that only may be such a read is among them."""
    found, doubtful = _spelled_reads(*cls, name, is_thorough)
    return found + [read for read, holder in doubtful if may_be(ask, Place(read.module, holder), cls)]


@linked_query()
def _spelled_reads(
    home: Module, definition: ast.ClassDef, name: str, is_thorough: bool
) -> tuple[list[Place | Unknown], list[tuple[Place, ast.expr]]]:
    """Those that the text shows; and those that depend on the value of an expression, each with that."""
    cls = Class(home, definition)
    classes = relatives(cls, is_thorough).classes
    found, doubtful = list(_on_self(cls, name, is_thorough)), []
    for module in _readers(cls, name, is_thorough):
        if isinstance(module, Unknown):
            found.append(module)
            continue
        for node in by_class(module, name).get(None, ()):
            heir = super_of(module, node.value)
            if _is_read(module, node) and heir is None:
                doubtful.append((Place(module, node), node.value))
            elif _is_read(module, node) and heir in classes:
                found.append(Place(module, node))
        for call in calls_by_name(module, "getattr"):
            if isinstance(call.args[1], ast.Constant) and may_spell(call.args[1], name):
                doubtful.append((Place(module, call), call.args[0]))
    return found, doubtful


def _on_self(cls: Class, name: str, is_thorough: bool) -> Iterator[Place | Unknown]:
    classes, unseen = relatives(cls, is_thorough)
    yield from filter(None, [unseen])
    for module, definition in classes:
        nodes = by_class(module, name).get(definition, ())
        yield from (Place(module, node) for node in nodes if _is_read(module, node))
        for call in calls_on_self(module, "getattr").get(definition, ()):
            if may_spell(call.args[1], name):
                yield _by_name(module, call)
    if any(map(has_unseen_base, classes)):
        yield from_outside(Why.UNSEEN_BASE, Place(*cls))


def _readers(cls: Class, name: str, is_thorough: bool) -> Iterator[Module | Unknown]:
    """The files that may read a member on anything but `self`."""
    home, project = cls.module, cls.module.project
    yield home
    if is_thorough:
        classes = relatives(cls, is_thorough).classes
        guessed = (path for other in classes for path in users(other.module, other.node.name).guessed)
        yield from (Unknown(Why.UNSEEN_FILE, path) for path in project.texts.unreadable())
        yield from (Unknown(Why.UNSEEN_FILE, path) for path in guessed if name.encode() in project.skim(path))
    elif is_public(home, name):
        yield from_outside(Why.PUBLIC, Place(*cls))
        if home.family.is_large:
            return
    paths = project.texts.using_attribute(home.family, name)
    if not is_affordable(home, paths, is_thorough):
        yield unknown(Why.BUDGET, Place(*cls))
        return
    for path in paths:
        if path != home.path:
            yield project.load(path) or Unknown(Why.UNSEEN_FILE, path)


def _by_name(module: Module, call: ast.Call) -> Place | Unknown:
    place = Place(module, call)
    return place if isinstance(call.args[1], ast.Constant) else unknown(Why.DYNAMIC, place)


def _is_read(module: Module, node: ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Load) or isinstance(module.parents[node], ast.AugAssign)
