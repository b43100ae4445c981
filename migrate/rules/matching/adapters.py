"""Adapters: small functions and classes of ours that decide at run time, put once into a user's file."""

import ast
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from migrate.rules.catalogue import Catalogue
from migrate.rules.model import LIBRARY
from migrate.semantics.names.origins import qualified
from migrate.source.module import Module, Unprovable, start_of

_PACKAGES = (LIBRARY, "numpy", "copy", "enum", "functools", "inspect", "random", "PIL")
"""An adapter names what it takes from these in full, and the file's own imports are used for that."""
_DOTTED = re.compile(rf"({'|'.join(_PACKAGES)})\.[\w.]+")


class Source(NamedTuple):
    text: str
    definition: ast.FunctionDef | ast.ClassDef
    dotted: list[ast.Attribute]
    """The packages' names, in the order of the text."""
    words: frozenset[str]
    """The other names that it reads and does not bind: builtins, and other adapters."""


@cache
def source_of(text: str) -> Source:
    [definition] = ast.parse(text).body
    assert isinstance(definition, (ast.FunctionDef, ast.ClassDef))
    nodes = list(ast.walk(definition))
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    chains = (node for node in nodes if isinstance(node, ast.Attribute) and node not in inner)
    dotted = [node for node in chains if _DOTTED.fullmatch(ast.unparse(node))]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    words = frozenset(node.id for node in names) - bound - {*_PACKAGES, definition.name}
    return Source(text, definition, sorted(dotted, key=start_of), words)


def spelled(source: Source, spell: Callable[[str], str]) -> str:
    """The adapter as one file would write it."""
    lines = source.text.split("\n")
    bound = {node.arg for node in ast.walk(source.definition) if isinstance(node, ast.arg)}
    bound |= {
        n.id for n in ast.walk(source.definition) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
    }
    for node in reversed(source.dotted):
        line, text = lines[node.lineno - 1], spell(ast.unparse(node))
        if text.partition(".")[0] in bound:
            raise Unprovable(f"the adapter has a variable `{text.partition('.')[0]}` of its own")
        lines[node.lineno - 1] = line[: node.col_offset] + text + line[node.end_col_offset :]
    return "\n".join(lines)


def installed(module: Module, catalogue: Catalogue) -> dict[str, ast.stmt]:
    """The adapters that a file has, by name. Their own code is written for the target."""
    named = (node for node in module.tree.body if isinstance(node, (ast.FunctionDef, ast.ClassDef)))
    texts = catalogue.adapters
    return {
        node.name: node
        for node in named
        if node.name in texts and _is_same(module, node, source_of(texts[node.name]))
    }


def _is_same(module: Module, definition: ast.AST, source: Source) -> bool:
    """Whatever the file calls its imports, and however it has been formatted since."""

    def fits(ours: object, theirs: object) -> bool:
        if isinstance(ours, ast.Attribute) and ours in source.dotted and isinstance(theirs, ast.AST):
            return _ends(ast.unparse(ours)) == _ends(qualified(module, theirs) or "")
        if isinstance(ours, list) and isinstance(theirs, list):
            return len(ours) == len(theirs) and all(map(fits, ours, theirs))
        if isinstance(ours, ast.AST) and type(ours) is type(theirs):
            return all(fits(getattr(ours, field), getattr(theirs, field)) for field in ours._fields)
        return ours == theirs

    return fits(source.definition, definition)


def _ends(name: str) -> tuple[str, str]:
    """A package offers one object from several of its modules."""
    return name.partition(".")[0], name.rpartition(".")[2]
