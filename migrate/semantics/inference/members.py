"""What an attribute holds, on the project's objects and on a library's."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.semantics.branches import function_of
from migrate.semantics.classes import (
    definer,
    has_unseen_base,
    heirs,
    is_affordable,
    library_bases,
    own_bases,
    relatives,
)
from migrate.semantics.inference.narrowing import class_shown_by, is_instance
from migrate.semantics.inference.parameters import has_decorator
from migrate.semantics.inference.questions import LOCAL, ROOTS, Questions, each, from_outside, hinted, unknown
from migrate.semantics.inference.recipes import realise
from migrate.semantics.inference.variables import of_origin
from migrate.semantics.names.origins import by_class, module_member, self_class
from migrate.semantics.names.scopes import final_bindings
from migrate.semantics.values import (
    FOREIGN,
    FOREIGN_VALUE,
    NONE,
    NUMBERS,
    STR,
    Atom,
    Class,
    Const,
    Frame,
    Function,
    Hint,
    Instance,
    Method,
    Name,
    Object,
    Package,
    Recipe,
    Term,
    Unknown,
    Value,
    Why,
)
from migrate.source.module import Module, Place
from migrate.source.query import linked_query, query

_PROPERTIES = ("builtins.property", "functools.cached_property")
_CLOSED_TYPES = {f"builtins.{cls.__name__}": cls for cls in (int, float, bool, str, list, tuple, dict, set)}


def receiver(ask: Questions, term: Term) -> Iterator[Atom]:
    """What the receiver of an attribute may be, given that it has the attribute."""
    module, node, _ = term
    assert isinstance(node, ast.Attribute)
    for atom in ask.value(term.at(node.value)):
        if isinstance(atom, Unknown) and (shown := class_shown_by(ask.library, module, node)):
            cls, is_proof = shown
            yield Object(cls) if is_proof else Hint(Object(cls))
            yield from [] if is_proof else [atom]
        elif not isinstance(atom, (Object, Const)) or (
            atom.cls != NONE
            and (atom.cls not in _CLOSED_TYPES or hasattr(_CLOSED_TYPES[atom.cls], node.attr))
        ):
            yield atom


def attribute(ask: Questions, term: Term) -> Iterator[Atom]:
    module, node, _ = term
    assert isinstance(node, ast.Attribute)
    if (caller := super_of(module, node.value)) is not None:
        yield from _inherited(ask, term, caller)
        return
    for atom in receiver(ask, term):
        if type(atom) is not Unknown:
            yield from each([atom], lambda value: member(ask, value, node.attr, term))
        elif form := ask.library.form("anywhere", node.attr):
            yield from realise(ask, term, Recipe(form, "hidden"))
        else:
            yield from each([atom], lambda _: [])
            if not atom.is_foreign and (form := ask.library.form("probably", node.attr)):
                yield from hinted(realise(ask, term, Recipe(form, "hidden")))


def super_of(module: Module, node: ast.AST) -> Class | None:
    """The class in which an expression is `super()`."""
    is_super = type(node) is ast.Call and type(node.func) is ast.Name and node.func.id == "super"
    definition = module.enclosing(node, ast.ClassDef) if is_super else None
    return Class(module, definition) if definition else None


def _inherited(ask: Questions, term: Term, cls: Class) -> Iterator[Atom]:
    assert isinstance(term.node, ast.Attribute)
    name, callee = term.node.attr, term.frame.callee
    this = callee.receiver if callee and isinstance(callee.receiver, Instance) else Instance(cls, None)
    # In a subclass with several bases, the next class is another one.
    for actual in (this.cls, *(heirs(this.cls).classes if this.made is None else ())):
        if owner := definer(actual, name, after=cls):
            yield from _in_body(ask, this, owner, name, term.frame.hops)
        else:
            yield from _of_library_bases(ask, actual, name, term) or [unknown(Why.UNSEEN_BASE, term)]


def member(ask: Questions, value: Value, name: str, term: Term) -> Iterable[Atom]:
    match value:
        case Name(dotted):
            return [Name(f"{dotted}.{name}") if dotted.count(".") < 12 else unknown(Why.COMPUTED, term)]
        case Package(path):
            found = module_member(term.module, path, name)
            atoms = [atom for origin in found for atom in of_origin(ask, origin, name, term.frame.hops)]
            return atoms if found else [from_outside(Why.UNRESOLVED, term)]
        case Instance() | Class():
            return _own_member(ask, value, name, term)
        case Object() if name in ("__call__", "construct"):
            return [value]
        case Object(cls=cls) | Const(cls=cls):
            return _library_member(ask, cls, name, term)
    return [unknown(Why.COMPUTED, term)]


def _own_member(ask: Questions, owner: Instance | Class, name: str, term: Term) -> Iterator[Atom]:
    cls = owner.cls if isinstance(owner, Instance) else owner
    if name in ("__class__", "__name__"):
        yield cls if name == "__class__" else Object(STR)
        return
    for atom in ask.field(owner, name, term.frame.hops):
        if type(atom) is not Unknown or atom != Unknown(Why.UNSET, Place(*cls)):
            yield atom
            continue
        classes = (
            (cls, *heirs(cls).classes) if owner == Instance(cls, None) and not library_bases(cls) else (cls,)
        )
        inherited = [found for heir in classes for found in _of_library_bases(ask, heir, name, term)]
        yield from inherited or [from_outside(Why.UNSET, term)]


def _of_library_bases(ask: Questions, cls: Class, name: str, term: Term) -> list[Atom]:
    for base in library_bases(cls):
        if ask.library.has_member(base, name) or ask.library.lists("attributes", f"{base}.{name}"):
            return list(_library_member(ask, base, name, term))
    return []


def _library_member(ask: Questions, cls: str, name: str, term: Term) -> Iterable[Atom]:
    library, dotted = ask.library, f"{cls}.{name}"
    if form := library.form("attributes", dotted):
        return realise(ask, term, Recipe(form, "receiver first"))
    if library.lists("calls", dotted) or (cls in _CLOSED_TYPES and cls not in (STR, *NUMBERS)):
        return [Method(dotted, term)]
    if cls == FOREIGN and not term.module.call_of(term.node):
        if form := library.form("anywhere", name):
            return realise(ask, term, Recipe(form, "hidden"))
        # Options that `argparse` has read are often given further fields.
        return [FOREIGN_VALUE, *_set_from_outside(ask, term.module, FOREIGN_VALUE, name, term.frame.hops)]
    if cls in (FOREIGN, STR, *NUMBERS) or library.is_foreign(cls):
        return [FOREIGN_VALUE]
    return [Method(dotted, term) if library.kind(dotted) == "function" else unknown(Why.UNLISTED, term)]


def field(ask: Questions, owner: Instance | Class, name: str, hops: int) -> Iterator[Atom]:
    """Everything that the project stores under a name. Where the class itself does not, that is unknown."""
    cls = owner.cls if isinstance(owner, Instance) else owner
    is_exact = isinstance(owner, Instance) and owner.made is not None
    below, unseen = ((), None) if is_exact else heirs(cls)
    classes = dict.fromkeys(base for actual in (cls, *below) for base in own_bases(actual))
    for actual in (cls, *below):
        if found := next((base for base in own_bases(actual) if final_bindings(*base, name)), None):
            yield from _in_body(ask, owner, found, name, hops)
    for base in classes if isinstance(owner, Instance) else ():
        for store in by_class(base.module, name).get(base.node, ()):
            if isinstance(store.ctx, ast.Store):
                frame = _frame_of_store(ask, owner, Place(base.module, store), hops)
                yield from ask.binding(Term(base.module, store, frame), name)
        yield from _set_by_name(base, name)
    is_abstract = not library_bases(cls) and below and all(definer(heir, name) for heir in below)
    if not definer(cls, name) and not is_abstract:
        yield Unknown(Why.UNSET, Place(*cls))
    yield from filter(None, [unseen])
    yield from _set_from_outside(ask, cls.module, owner, name, hops)


def _in_body(ask: Questions, owner: Instance | Class, cls: Class, name: str, hops: int) -> Iterator[Atom]:
    for binder in final_bindings(*cls, name):
        for atom in ask.binding(Term(cls.module, binder, ROOTS[hops]), name):
            if not isinstance(atom, Function) or has_decorator(
                atom.module, atom.node, "builtins.staticmethod"
            ):
                yield atom
            elif has_decorator(atom.module, atom.node, "builtins.classmethod"):
                yield atom._replace(receiver=owner.cls if isinstance(owner, Instance) else owner)
            elif isinstance(owner, Class):
                yield atom
            elif not has_decorator(atom.module, atom.node, *_PROPERTIES):
                yield atom._replace(receiver=owner)
            elif frame := ask.enter(atom._replace(receiver=owner), ()):
                yield from ask.result(frame)
            else:
                yield unknown(Why.BUDGET, Place(cls.module, binder))


def _frame_of_store(ask: Questions, owner: Instance | Class, store: Place, hops: int) -> Frame:
    """The constructor that made an instance shows what its `__init__` was given."""
    if isinstance(owner, Instance) and owner.made and (cls := definer(owner.cls, "__init__")):
        function = function_of(*store)
        if function is not None and function in final_bindings(*cls, "__init__"):
            callee = Function(store.module, function, ROOTS[hops], owner)
            is_direct = isinstance(owner.made.node, ast.Call)
            return (is_direct and ask.enter(callee, (owner.made,))) or ROOTS[hops]
    return ROOTS[hops]


def _set_by_name(cls: Class, name: str) -> Iterator[Unknown]:
    for call in calls_on_self(cls.module, "setattr").get(cls.node, ()):
        if may_spell(call.args[1], name):
            yield unknown(Why.DYNAMIC, Place(cls.module, call))


@query
def calls_by_name(module: Module, function: str) -> list[ast.Call]:
    """The calls of `getattr` or `setattr`."""
    calls = filter(None, map(module.call_of, module.names.get(function, ())))
    return [call for call in calls if len(call.args) > 1]


@query
def calls_on_self(module: Module, function: str) -> dict[ast.ClassDef | None, list[ast.Call]]:
    """The same, under the class whose `self` they get."""
    found: dict[ast.ClassDef | None, list[ast.Call]] = {}
    for call in calls_by_name(module, function):
        found.setdefault(self_class(module, call.args[0]), []).append(call)
    return found


def may_spell(node: ast.expr, name: str) -> bool:
    match node:
        case ast.Constant(value=text):
            return text == name
        case (
            ast.JoinedStr(values=[ast.Constant(value=str(text)), *_])
            | ast.BinOp(left=ast.Constant(value=str(text)))
        ):
            return name.startswith(text.partition("%")[0])
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format")):
            return name.startswith(text.partition("{")[0])
    return True


def _set_from_outside(ask: Questions, home: Module, owner: Value, name: str, hops: int) -> Iterator[Atom]:
    settings, unseen = _outside_settings(home, name)
    yield from unseen
    for module, holder, setting in settings:
        if may_be(ask, Place(module, holder), owner):
            if isinstance(setting, ast.Call):
                yield from ask.value(Term(module, setting.args[-1], ROOTS[hops]))
            else:
                yield from ask.binding(Term(module, setting, ROOTS[hops]), name)


class _Setting(NamedTuple):
    module: Module
    holder: ast.expr
    node: ast.Attribute | ast.Call


@linked_query()
def _outside_settings(home: Module, name: str) -> tuple[list[_Setting], list[Unknown]]:
    """Where a family sets an attribute on anything but `self`, and why it may do so elsewhere too."""
    project, found, unseen = home.project, list[_Setting](), list[Unknown]()
    paths = project.texts.setting_attribute(name, home.family)
    if not is_affordable(home, paths, False):
        unseen.append(unknown(Why.BUDGET, Place(home, home.tree)))
        paths = []
    others = {path: project.load(path) for path in paths if path != home.path}
    unseen += [Unknown(Why.UNSEEN_FILE, path) for path, module in others.items() if module is None]
    for module in filter(None, (home, *others.values())):
        for store in by_class(module, name).get(None, ()):
            if isinstance(store.ctx, ast.Store):
                found.append(_Setting(module, store.value, store))
        for call in calls_by_name(module, "setattr"):
            if isinstance(call.args[1], ast.Constant) and may_spell(call.args[1], name):
                found.append(_Setting(module, call.args[0], call))
    return found, unseen


def may_be(ask: Questions, place: Place, owner: Value) -> bool:
    """Whether an expression may hold an object, another one of a related class, or that class itself."""
    atoms = [atom for atom in ask.value(Term(*place, LOCAL)) if not isinstance(atom, Hint)]
    if not isinstance(owner, (Instance, Class)):
        return any(atom == owner or isinstance(atom, Unknown) for atom in atoms)
    cls = owner.cls if isinstance(owner, Instance) else owner
    for atom in atoms:
        other = atom.cls if isinstance(atom, Instance) else atom
        if isinstance(other, Class):
            if cls in own_bases(other) or other in relatives(cls).classes or has_unseen_base(other):
                return True
        elif is_instance(ask.library, atom, cls) is not False:
            return True
    return False
