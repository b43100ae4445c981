"""Facts about the programs that a file is part of: their modes, and what they call or replace."""

import ast
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from migrate.semantics.inference.evaluator import evaluator_of, shared_library
from migrate.semantics.inference.members import calls_by_name
from migrate.semantics.inference.questions import LOCAL
from migrate.semantics.keywords import keywords_of
from migrate.semantics.names.graph import Family
from migrate.semantics.names.origins import qualified
from migrate.semantics.names.project import Project
from migrate.semantics.names.references import references
from migrate.semantics.names.skimming import may_call
from migrate.semantics.values import LIBRARY, Atom, Const, Hint, Name, Term
from migrate.source.module import FUNCTIONS, Module
from migrate.source.query import linked_query, query

_DECLARATIONS = (
    *FUNCTIONS,
    ast.ClassDef,
    ast.Import,
    ast.ImportFrom,
    ast.Assign,
    ast.AnnAssign,
    ast.Try,
    ast.Pass,
)


class Mode(Enum):
    GRAPH = "GRAPH_MODE"
    PYNATIVE = "PYNATIVE_MODE"
    DEFAULT = "none is set"
    CHOSEN = "it is chosen at run time"


class _Summary(NamedTuple):
    as_script: frozenset[Mode]
    as_module: frozenset[Mode]
    has_main: bool
    acts: bool
    """Its top level does more than define things."""


@query
def modes_of(project: Project, path: Path) -> frozenset[Mode]:
    """The modes of the entry scripts that import a file."""
    family = project.family(path)
    setters = [
        other
        for other in {*project.texts.mentioning(family, "set_context"), path}
        if _summary(project, other).as_script
    ]
    anywhere = frozenset(mode for setter in setters for mode in _summary(project, setter).as_script)
    if family.is_large:
        # Telling its scripts from its modules would mean parsing all of it.
        return anywhere | {Mode.CHOSEN} if anywhere else frozenset([Mode.DEFAULT])
    scripts = [other for other in project.graph.importing([path]) if is_script(project, other)]
    if scripts:
        return frozenset(mode for script in scripts for mode in _script_modes(project, script))
    # No script imports it, so any may be meant to.
    return anywhere or frozenset([Mode.CHOSEN if _sets_any_mode(project) else Mode.DEFAULT])


@query
def _sets_any_mode(project: Project) -> bool:
    return any(
        b"set_context" in project.texts.skim_once(path) and _summary(project, path).as_script
        for path in project.texts.files
    )


def is_script(project: Project, path: Path) -> bool:
    is_imported = project.graph.is_imported(path)
    if is_imported and b"__main__" not in project.skim(path):
        return False
    summary = _summary(project, path)
    return summary.has_main or (summary.acts and not is_imported)


def acts_on_import(project: Project, path: Path) -> bool:
    """Whether a module's top level does more than define things, or registers them with decorators."""
    module = project.load(path)
    return module is not None and any(
        getattr(statement, "decorator_list", None) or not (_only_declares(statement) or is_main(statement))
        for statement in module.tree.body
    )


@query
def _script_modes(project: Project, script: Path) -> frozenset[Mode]:
    """A script that sets the mode overrules what its imports have set."""
    if own := _summary(project, script).as_script:
        return own
    imported = (path for path in project.graph.imported_by([script]) if b"set_context" in project.skim(path))
    return frozenset(mode for path in imported for mode in _summary(project, path).as_module) or frozenset(
        [Mode.DEFAULT]
    )


@query
def _summary(project: Project, path: Path) -> _Summary:
    module = project.load(path)
    if module is None:
        unknown = frozenset([Mode.CHOSEN] if b"set_context" in project.skim(path) else [])
        return _Summary(unknown, unknown, False, False)
    return _summarise(module)


def own_modes(script: Module) -> frozenset[Mode]:
    """Of the text at hand, which an edit may have given a mode."""
    return _summarise(script).as_script or _script_modes(script.project, script.path)


def _summarise(module: Module) -> _Summary:
    mains = [statement for statement in module.tree.body if is_main(statement)]
    as_script, as_module = set[Mode](), set[Mode]()
    for call in calls_of(module, f"{LIBRARY}.set_context"):
        as_script.update(found := _set_by(module, call))
        if not any(parent in mains for parent in module.ancestors(call)):
            as_module.update(found)
    acts = not all(map(_only_declares, module.tree.body))
    return _Summary(frozenset(as_script), frozenset(as_module), bool(mains), acts)


def is_main(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(
            test=ast.Compare(left=ast.Name(id="__name__"), comparators=[ast.Constant(value="__main__")])
        ):
            return True
    return False


def _only_declares(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, _DECLARATIONS)


def calls_of(module: Module, function: str) -> list[ast.Call]:
    word = function.rpartition(".")[2]
    named = (item for item in references(module, LIBRARY) if item.name.endswith(word))
    return [item.call for item in named if item.call and shared_library().is_alias(item.name, function)]


def _set_by(module: Module, call: ast.Call) -> set[Mode]:
    ask = evaluator_of(module.project)
    passed = keywords_of(ask, Term(module, call, LOCAL))
    if "mode" not in passed.given:
        return {Mode.CHOSEN} if "mode" in passed.possible or not passed.is_complete else set()
    atoms = ask.value(Term(*passed.given["mode"], LOCAL))
    return {_mode(atom) for atom in atoms if not isinstance(atom, Hint)}


def _mode(atom: Atom) -> Mode:
    match atom:
        case Const(value=0 | 1 as number):
            return Mode.PYNATIVE if number else Mode.GRAPH
        case Name(dotted) if dotted.endswith((".GRAPH_MODE", ".PYNATIVE_MODE")):
            return Mode(dotted.rpartition(".")[2])
    return Mode.CHOSEN


@query
def is_called(project: Project, family: Family, function: str) -> bool:
    """Whether any of a family's files calls one of the library's functions."""
    word = function.rpartition(".")[2]
    paths = (path for path in project.texts.mentioning(family, word) if may_call(project.skim(path), word))
    modules = map(project.load, paths)
    return any(module is None or calls_of(module, function) for module in modules)


def may_name(script: Module, classes: tuple[str, ...]) -> bool:
    """Whether a script, or a file that it imports, may name one of the library's classes or a subclass."""
    if script.family.is_large:
        return True
    project = script.project
    others = (project.load(path) for path in project.graph.imported_by([script.path]) - {script.path})
    return _names_class(script, classes) or any(
        _names_class(other, classes) for other in filter(None, others)
    )


@linked_query()
def _names_class(module: Module, classes: tuple[str, ...]) -> bool:
    names = {item.name for item in references(module, LIBRARY)}
    return any(shared_library().is_subclass(name, cls) for name in names for cls in classes)


@query
def is_replaced(project: Project, name: str) -> bool:
    """Whether the project sets one of the library's names, as in `Tensor.repeat = tile`."""
    modules = map(project.load, project.texts.setting_attribute(name.rpartition(".")[2], None))
    return any(replaces(module, name) for module in filter(None, modules))


@query
def sets_attribute(project: Project, family: Family, name: str, on_self: bool) -> bool:
    paths = (
        project.texts.assigning(family, name) if on_self else project.texts.setting_attribute(name, family)
    )
    for module in filter(None, map(project.load, paths)):
        if any(on_self or ast.unparse(holder) != "self" for holder in _holders(module, name)):
            return True
        if on_self and any(_is_field(module, node) for node in module.names.get(name, ())):
            return True
    return False


def _is_field(module: Module, node: ast.Name) -> bool:
    return isinstance(node.ctx, ast.Store) and isinstance(
        module.parents[module.statement(node)], ast.ClassDef
    )


@linked_query()
def replaces(module: Module, name: str) -> bool:
    owner, _, word = name.rpartition(".")
    holders = _holders(module, word)
    return any(shared_library().is_alias(qualified(module, holder) or "", owner) for holder in holders)


@query
def _holders(module: Module, word: str) -> list[ast.expr]:
    """The objects on which a file sets an attribute."""
    holders = [node.value for node in module.attributes.get(word, ()) if isinstance(node.ctx, ast.Store)]
    for call in calls_by_name(module, "setattr"):
        if isinstance(call.args[1], ast.Constant) and call.args[1].value == word:
            holders.append(call.args[0])
    return holders
