"""What the source shows about how a variable gets its value."""

import ast
import builtins

from migrate.semantics.names.origins import assigned_value
from migrate.source.module import Module, Place
from migrate.source.query import linked_query
from migrate.verify.callees import constructors, function_names
from migrate.verify.pairing.alignment import parts
from migrate.verify.pairing.programs import library_name
from migrate.verify.reference.names import short_name

_PLAIN_CALLS = (
    "ops.shape",
    "ops.Shape",
    "builtins.int",
    "builtins.float",
    "builtins.len",
    "numpy.int",
    "numpy.float",
)


def undefined_name(module: Module, node: ast.expr) -> str | None:
    family, name, *_ = f"{library_name(module, node)}.".split(".")
    may_exist = family != "builtins" or any(alias.name == "*" for alias in module.import_aliases)
    return None if may_exist or hasattr(builtins, name) else name


@linked_query()
def is_plain(module: Module, node: ast.AST) -> bool:
    """Whether an expression is arithmetic or reads shapes, so that it is worth evaluating."""
    return all(is_plain_step(module, part) for part in parts(node))


def is_plain_step(module: Module, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return not isinstance(node, ast.comprehension)
    names = [*function_names(module, node), *(name for _, name in constructors(module, node.func))]
    return len(names) == 1 and short_name(names[0]) in _PLAIN_CALLS


def assigned_source(binder: Place) -> ast.expr | None:
    """The expression that is assigned to a target, or unpacked into it and its neighbours."""
    module, node = binder
    if not isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)):
        return None
    holder = module.parents[node]
    is_unpacked = isinstance(holder, (ast.Tuple, ast.List)) and not any(
        type(e) is ast.Starred for e in holder.elts
    )
    return assigned_value(module, node) or (assigned_value(module, holder) if is_unpacked else None)
