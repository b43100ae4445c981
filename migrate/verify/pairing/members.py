"""Whether code that an edit does not touch may depend on a name that the edit adds or takes away."""

import ast

from migrate.semantics.classes import definer, has_unseen_base, library_bases
from migrate.semantics.model import Code
from migrate.semantics.names.exports import users
from migrate.semantics.values import Class
from migrate.source.module import Module


def _is_expected(module: Module, owner: ast.ClassDef, name: str) -> bool:
    """Whether Python or a base class may have a use for a member of this name."""
    cls, library = Class(module, owner), Code(module).library
    return (
        (name.startswith("__") and name.endswith("__"))
        or has_unseen_base(cls)
        or definer(cls, name, after=cls) is not None
        or any(library.has_member(base, name) for base in library_bases(cls))
    )


def is_used(module: Module, owner: ast.AST | None, name: str) -> bool:
    """Whether one version reads a member, or in other files a global, under this name."""
    if not isinstance(owner, ast.ClassDef):
        return owner is module.tree and bool(users(module, name).files)
    return (
        name in module.attributes
        or _is_expected(module, owner, name)
        or bool(module.project.texts.using_attribute(module.family, name))
    )
