"""Find every read of a member of one of the project's classes."""

import ast
from collections.abc import Iterator

from migrate.semantics.classes import has_unseen_base, is_affordable, relatives
from migrate.semantics.inference.members import calls_by_name, may_be, may_spell, super_of
from migrate.semantics.inference.questions import Questions, from_outside, unknown
from migrate.semantics.names.exports import users
from migrate.semantics.names.origins import by_class, self_class
from migrate.semantics.values import Class, Unknown, Why
from migrate.source.module import Module, Place
from migrate.source.query import query


def is_public(module: Module, name: str) -> bool:
    """Whether code outside the project may use a name."""
    is_private = name.startswith("_") and not name.endswith("__")
    return not is_private and _is_published(module)


@query
def _is_published(module: Module) -> bool:
    return module.project.is_published(module.path.parent)


def member_reads(ask: Questions, cls: Class, name: str, is_thorough: bool) -> Iterator[Place | Unknown]:
    """An expression that only may be such a read is among them."""
    classes, unseen = relatives(cls, is_thorough)
    yield from filter(None, [unseen])
    for relative in classes:
        module = relative.module
        nodes = by_class(module, name).get(relative.node, ())
        yield from (Place(module, node) for node in nodes if _is_read(module, node))
        for call in calls_by_name(module, "getattr"):
            if self_class(module, call.args[0]) is relative.node and may_spell(call.args[1], name):
                yield _by_name(module, call)
    if any(map(has_unseen_base, classes)):
        yield from_outside(Why.UNSEEN_BASE, Place(*cls))
    project = cls.module.project
    family = cls.module.family
    paths = [cls.module.path]
    if is_thorough:
        guessed = (path for other in classes for path in users(other.module, other.node.name).guessed)
        unseen_files = [
            *project.texts.unreadable(),
            *(path for path in guessed if name.encode() in project.skim(path)),
        ]
        yield from (Unknown(Why.UNSEEN_FILE, path) for path in unseen_files)
    elif is_public(cls.module, name):
        yield from_outside(Why.PUBLIC, Place(*cls))
    if is_thorough or not is_public(cls.module, name) or not family.is_large:
        others = [path for path in project.texts.using_attribute(family, name) if path != cls.module.path]
        if is_affordable(cls.module, others, is_thorough):
            paths += others
        else:
            yield unknown(Why.BUDGET, Place(*cls))
    for path in paths:
        file = cls.module if path == cls.module.path else project.load(path)
        yield from _from_outside(ask, file, cls, name, classes) if file else [Unknown(Why.UNSEEN_FILE, path)]


def _from_outside(
    ask: Questions, module: Module, cls: Class, name: str, classes: tuple[Class, ...]
) -> Iterator[Place | Unknown]:
    for node in by_class(module, name).get(None, ()):
        heir = super_of(module, node.value)
        if _is_read(module, node) and (
            heir in classes if heir else may_be(ask, Place(module, node.value), cls)
        ):
            yield Place(module, node)
    for call in calls_by_name(module, "getattr"):
        is_named = isinstance(call.args[1], ast.Constant) and may_spell(call.args[1], name)
        if is_named and may_be(ask, Place(module, call.args[0]), cls):
            yield Place(module, call)


def _by_name(module: Module, call: ast.Call) -> Place | Unknown:
    place = Place(module, call)
    return place if isinstance(call.args[1], ast.Constant) else unknown(Why.DYNAMIC, place)


def _is_read(module: Module, node: ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Load) or isinstance(module.parents[node], ast.AugAssign)
