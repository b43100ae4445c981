"""Find the edits that no checked call accounts for."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from migrate.semantics.names.origins import self_class
from migrate.semantics.names.scopes import reads, scope_of
from migrate.source.module import FUNCTIONS, Module
from migrate.verify.pairing.alignment import Alignment, children, parts, stores, targets_of, word
from migrate.verify.pairing.members import is_used
from migrate.verify.pairing.moves import moved_statements
from migrate.verify.pairing.programs import Programs, library_name
from migrate.verify.pairing.routes import CONVERTERS
from migrate.verify.reference.names import short_name

_DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_WITHOUT_EFFECT = (ast.Import, ast.ImportFrom, ast.Pass)


class Remainder(NamedTuple):
    """The least that differs: two expressions, two statements, or a statement that only one side has."""

    old: ast.AST | None
    new: ast.AST | None


class Moved(Remainder):
    """A statement and its partner, which runs at another point."""


def remainders(programs: Programs, alignment: Alignment) -> Iterator[Remainder]:
    if alignment.is_verbatim(alignment.old.tree, alignment.new.tree):
        return
    finder, changed = _Finder(programs, alignment), alignment.edited | alignment.rebound
    for statement in _statements(alignment, alignment.old):
        partner = alignment.partners.get(statement)
        if partner is None:
            yield from () if finder.is_accounted(statement) else [Remainder(statement, None)]
        elif statement in changed or isinstance(statement, _DEFINITIONS):
            yield from finder.between(statement, partner)
    for statement in _statements(alignment, alignment.new):
        if statement not in alignment.partners and not finder.is_accounted(statement):
            yield Remainder(None, statement)
    for statement in dict.fromkeys(moved_statements(alignment, programs.accounted)):
        yield Moved(statement, alignment.partners[statement])


def _statements(alignment: Alignment, module: Module) -> Iterator[ast.stmt]:
    """What only one side has counts as a whole. A definition does nothing until it is used."""
    pending: list[ast.AST] = [module.tree]
    for holder in pending:
        for node in ast.iter_child_nodes(holder):
            if isinstance(node, (ast.ExceptHandler, ast.match_case)):
                pending.append(node)
            elif isinstance(node, ast.stmt) and not _is_idle(node):
                is_shared = node in alignment.partners
                pending += [node] * is_shared
                if is_shared or not isinstance(node, _DEFINITIONS) or _is_felt(alignment, module, node):
                    yield node


def _is_felt(alignment: Alignment, module: Module, definition: _Definition) -> bool:
    """Whether it matters, in the other version, that this one has a definition under its name."""
    holder, name = module.parents[definition], definition.name
    if isinstance(holder, ast.ClassDef) and not name.startswith("_"):
        return True
    return _is_used_opposite(alignment, module, holder, name)


def _is_used_opposite(alignment: Alignment, module: Module, holder: ast.AST, name: str) -> bool:
    other = alignment.new if module is alignment.old else alignment.old
    return is_used(other, alignment.partners.get(holder), name)


def _is_idle(node: ast.stmt) -> bool:
    return isinstance(node, _WITHOUT_EFFECT) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


class _Finder:
    def __init__(self, programs: Programs, alignment: Alignment) -> None:
        self._programs, self._alignment, self._accounted = programs, alignment, programs.accounted

    def is_accounted(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            inner = (*statement.body, *statement.orelse)
            return statement.test in self._accounted and all(map(self.is_accounted, inner))
        if not isinstance(statement, (ast.Assign, ast.Expr)):
            return False
        old = self._alignment.old
        is_plain = not any(isinstance(part, ast.Call) for part in parts(statement))
        if statement in old.parents:
            return statement.value in self._accounted or (is_plain and isinstance(statement, ast.Expr))
        # A new variable changes nothing but through the edits that read it.
        is_fresh = all(
            word(name) not in old.names and word(name) not in old.attributes for name in stores(statement)
        )
        is_fresh = is_fresh and not any(map(self._takes_over, stores(statement)))
        is_variable = all(
            isinstance(target, ast.Name) or self_class(self._alignment.new, getattr(target, "value", target))
            for target in getattr(statement, "targets", ())
        )
        return statement.value in self._accounted or (is_fresh and is_plain and is_variable)

    def _takes_over(self, target: ast.expr) -> bool:
        """Whether a new field or class attribute has a name that already meant something."""
        new = self._alignment.new
        holder = (
            scope_of(new, target) if isinstance(target, ast.Name) else new.enclosing(target, ast.ClassDef)
        )
        return isinstance(holder, ast.ClassDef) and _is_used_opposite(
            self._alignment, new, holder, word(target)
        )

    def between(self, old: ast.AST, new: ast.AST) -> Iterator[Remainder]:
        alignment = self._alignment
        is_same = type(old) is type(new) and alignment.spelling(old) == alignment.spelling(new)
        if is_same and old not in alignment.rebound:
            return
        if new in self._accounted and (old in self._accounted or self._wraps(new, old)):
            return
        left, right = children(old), children(new)
        if isinstance(old, (ast.List, ast.Tuple)) and len(right) > len(left):
            right = self._without_insertions(left, right)
        is_renamed = self._is_free_to_rename(old, new) or self._is_same_variable(old, new)
        if isinstance(old, ast.Name) and is_renamed:
            return
        is_alike = (
            type(old) is type(new) and (is_renamed or word(old) == word(new)) and len(left) == len(right)
        )
        if (
            isinstance(old, ast.Assign)
            and isinstance(new, ast.Assign)
            and self._has_checked_targets(old, new)
        ):
            return
        # A dotted name changes as a whole.
        if not is_alike or self._is_name(old):
            yield from () if self._is_same_variable(old, new) else [Remainder(old, new)]
            return
        for pair in zip(left, right, strict=True):
            yield from self.between(*pair)

    def _is_free_to_rename(self, old: ast.AST, new: ast.AST) -> bool:
        """Whether nothing goes by the old or the new name of a definition or a parameter."""
        alignment = self._alignment
        if not isinstance(old, (*_DEFINITIONS, ast.arg)):
            return False
        if word(old) == word(new):
            return True
        if isinstance(old, ast.arg):
            return word(new) not in map(word, children(alignment.old.parents[old]))
        sides = (alignment.old, old), (alignment.new, new)
        return not any(_is_used_opposite(alignment, at, at.parents[node], word(node)) for at, node in sides)

    def _is_name(self, old: ast.AST) -> bool:
        return isinstance(old, ast.Name) or library_name(self._alignment.old, old) is not None

    def _wraps(self, new: ast.AST, old: ast.AST) -> bool:
        """A conversion that was checked, around what was there."""
        return isinstance(new, ast.Call) and len(new.args) == 1 and not any(self.between(old, new.args[0]))

    def _has_checked_targets(self, old: ast.Assign, new: ast.Assign) -> bool:
        """The check of a call follows its results into the targets that both versions have."""
        alignment = self._alignment
        if old.value not in self._programs.followed or new.value not in self._accounted:
            return False
        added = [item for item in alignment.new.block(new) if item not in alignment.partners]
        before = {alignment.spelling(item): item for item in targets_of(old)}
        after = {alignment.spelling(item): item for item in targets_of(new)}
        nearby = {alignment.spelling(item) for statement in added for item in targets_of(statement)}
        changed = [(alignment.old, before[key]) for key in before.keys() - after.keys() - nearby]
        changed += [(alignment.new, after[key]) for key in after.keys() - before.keys()]
        return all(isinstance(item, ast.Name) and self._reads_are_compared(at, item) for at, item in changed)

    def _without_insertions(self, left: list[ast.AST], right: list[ast.AST]) -> list[ast.AST]:
        """A step that was put into a pipeline has been checked with the one after it."""
        kept: list[ast.AST] = []
        for item in right:
            expected = left[len(kept) : len(kept) + 1]
            is_new = all(_callee(item) != _callee(other) for other in expected)
            if not (is_new and item in self._accounted and _callee(item) in CONVERTERS):
                kept.append(item)
        return kept

    def _reads_are_compared(self, module: Module, target: ast.Name) -> bool:
        """One that the other version spells the same is not, nor one in another file."""
        alignment = self._alignment
        for read in reads(module, target.id, target):
            statement = module.statement(read)
            partner = alignment.partners.get(statement)
            if partner and (statement not in alignment.edited or _mentions(partner, target.id)):
                return False
        return not _is_used_opposite(alignment, module, scope_of(module, target), target.id)

    def _is_same_variable(self, old: ast.AST, new: ast.AST) -> bool:
        if not (isinstance(old, (ast.Name, ast.Attribute)) and isinstance(new, (ast.Name, ast.Attribute))):
            return False
        if isinstance(old.ctx, ast.Store):
            # A new name is harmless, since each read is compared by where it gets its value.
            stored = {word(target) for target in stores(self._alignment.new.statement(new))}
            if not (isinstance(old, ast.Name) and isinstance(new, ast.Name)) or old.id in stored:
                return False
            return self._reads_are_compared(self._alignment.old, old) and self._reads_are_compared(
                self._alignment.new, new
            )
        if name := library_name(self._alignment.old, old):
            return short_name(name) == short_name(library_name(self._alignment.new, new) or "")
        return self._programs.key(self._alignment.old, old) == self._programs.key(self._alignment.new, new)


def _mentions(statement: ast.AST, name: str) -> bool:
    names = (part for part in parts(statement) if isinstance(part, ast.Name))
    return any(part.id == name and isinstance(part.ctx, ast.Load) for part in names)


def _callee(node: ast.AST) -> str:
    return word(getattr(node, "func", node))
