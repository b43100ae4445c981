"""Rules and derived checks for the methods of instances, whose class has to be inferred."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import replace

from migrate.api.model import Absent, Symbol
from migrate.rules.catalogue import Catalogue, about_target
from migrate.rules.derived.calls import check_call, doubts
from migrate.rules.derived.members import (
    has_written_rule,
    is_kept_by_subclass,
    is_provided,
    on_sure_receiver,
    on_unproved_receiver,
)
from migrate.rules.derived.names import loss_site
from migrate.rules.matching.calls import Fit, apply_fit, first_fit
from migrate.rules.model import LIBRARY, CallPattern, Proposal, Rule
from migrate.rules.scan import Scan
from migrate.rules.site import MethodSite
from migrate.semantics.answers import Owner, Values
from migrate.semantics.arguments import Shape, shape_of
from migrate.semantics.classes import library_bases
from migrate.semantics.inference.evaluator import shared_library
from migrate.semantics.names.origins import qualified, self_class, spelled_name
from migrate.semantics.names.references import references, within
from migrate.semantics.values import CELL, DATASET, NOT, PARAMETER, PRIMITIVE, TENSOR
from migrate.source.module import Module
from migrate.source.query import linked_query, query

_COMMON_CLASSES = (TENSOR, DATASET, CELL, PRIMITIVE, PARAMETER)


def written_methods(scan: Scan) -> Iterator[Proposal]:
    for word in sorted(scan.catalogue.watched_words.intersection(scan.module.attributes)):
        yield from scan.shared(_of_method, word)


def _of_method(scan: Scan, word: str) -> Iterator[Proposal]:
    entries = scan.catalogue.method_patterns(word).items()
    for node in scan.module.attributes[word] if entries else ():
        if call := scan.module.call_of(node):
            yield from filter(None, (_by_entries(scan, *entry, node, call) for entry in entries))


def _by_entries(
    scan: Scan, rule: Rule, patterns: list[CallPattern], node: ast.Attribute, call: ast.Call
) -> Proposal | None:
    holder = qualified(scan.module, node.value)
    for name in dict.fromkeys(pattern.name for pattern in patterns):
        own, cls = [pattern for pattern in patterns if pattern.name == name], name.rpartition(".")[0]
        if within(cls, LIBRARY) and not scan.code.may_meet_library:
            continue
        site = MethodSite(scan, rule, node, call)
        if holder is not None:
            # As in `Tensor.repeat(x, 2)`.
            is_unbound = call.args and scan.code.library.is_subclass(holder, cls)
            if is_unbound and (fit := first_fit(site, own, call, skipped=1)):
                return apply_fit(site, fit, name, call, skipped=1)
        elif fit := first_fit(site, own, call):
            # Few classes share a long method name, or a name and its keywords. Arrays do, with Tensor.
            is_telling = node.attr.count("_") > 1 or (cls != TENSOR and bool(call.keywords))
            if _takes_old_arguments(site, fit, cls) and site.is_on(cls, is_telling=is_telling):
                return apply_fit(site, fit, name, call)
    return None


def _takes_old_arguments(site: MethodSite, fit: Fit, cls: str) -> bool:
    """Arguments that the old method refused show that an unproved receiver is something else."""
    site.given.update(fit.arguments.named)
    types = {word: [f"builtins.{name}" for name in text.split()] for word, text in fit.pattern.types.items()}
    if not site.may_take(**types):
        return site.code.receiver(site.attribute, local=True).is_surely(cls)
    given = (
        (site.code.value(site.given[word], local=True), types[word]) for word in types.keys() & site.given
    )
    return (
        not fit.pattern.everyday
        or any(held.is_seen_as(*classes) for held, classes in given)
        or site.code.receiver(site.attribute).is_seen_as(cls)
    )


def derived_methods(scan: Scan, settled: Collection[ast.AST]) -> Iterator[Proposal]:
    """Uses of members that the target lacks, and calls that it rejects."""
    done = set(settled)
    for cls, node in scan.shared(_doubtful_members):
        for proposal in () if node in done else scan.shared(_at_member, cls, node):
            done.add(node)
            yield proposal


def _doubtful_members(scan: Scan) -> Iterator[tuple[str, ast.Attribute]]:
    module, catalogue = scan.module, scan.catalogue
    yield from scan.shared(_rare_members)
    for word in sorted(_common_members(catalogue).intersection(module.attributes)):
        for cls in _common_owners(catalogue, word):
            shapes = _nodes_by_shape(module, word).items()
            refused = (nodes for shape, nodes in shapes if _is_refused(catalogue, cls, word, shape))
            yield from ((cls, node) for nodes in refused for node in nodes)


@query
def _nodes_by_shape(module: Module, word: str) -> dict[Shape | None, list[ast.Attribute]]:
    """The reads of an attribute that is not of a library's module, by how they are called."""
    found: dict[Shape | None, list[ast.Attribute]] = {}
    for node in module.attributes[word]:
        if type(node.ctx) is ast.Load and not spelled_name(module, node):
            call = module.call_of(node)
            found.setdefault(shape_of(call) if call else None, []).append(node)
    return found


def _at_member(scan: Scan, cls: str, node: ast.Attribute) -> Iterator[Proposal]:
    if node not in _spelled_nodes(scan.module) and not qualified(scan.module, node):
        yield from filter(None, [_derived(scan, cls, node)])


@linked_query()
def _spelled_nodes(module: Module) -> set[ast.expr]:
    return {reference.node for reference in references(module, LIBRARY)}


def _rare_members(scan: Scan) -> Iterator[tuple[str, ast.Attribute]]:
    """The attributes that may be a changed member of one of the other classes that the file calls."""
    module, catalogue = scan.module, scan.catalogue
    made = [
        item for item in references(module, LIBRARY) if item.call and _is_rare_class(catalogue, item.name)
    ]
    for cls in dict.fromkeys(item.name for item in made):
        for word in sorted(catalogue.history.members_ever(cls).intersection(module.attributes)):
            shapes = _nodes_by_shape(module, word) if _has_changed(catalogue, f"{cls}.{word}") else {}
            nodes = [
                node for shape in shapes if _is_refused(catalogue, cls, word, shape) for node in shapes[shape]
            ]
            if nodes and word in catalogue.history.members_ever(TENSOR):
                # Few of a file's `.shape` are an initialiser's, so it is quicker to follow the instances.
                calls = (item.call for item in made if item.name == cls and item.call)
                own = {use.node for call in calls for use in scan.code.uses(call, thorough=False).attributes}
                nodes = [node for node in nodes if node in own or self_class(module, node.value)]
            yield from ((cls, node) for node in nodes)


@query
def _common_members(catalogue: Catalogue) -> frozenset[str]:
    return frozenset().union(*map(catalogue.history.members_ever, _COMMON_CLASSES))


@about_target
def _common_owners(catalogue: Catalogue, word: str) -> list[str]:
    owners = (cls for cls in _COMMON_CLASSES if word in catalogue.history.members_ever(cls))
    return [cls for cls in owners if _has_changed(catalogue, f"{cls}.{word}")]


def _derived(scan: Scan, cls: str, node: ast.Attribute) -> Proposal | None:
    catalogue, call, name = scan.catalogue, scan.module.call_of(node), f"{cls}.{node.attr}"
    # Nearly every such read is of the subclass, so only what is made nearby is worth asking about.
    is_kept = call is None and is_kept_by_subclass(catalogue, cls, node.attr)
    receiver = scan.code.receiver(node, local=is_kept)
    if not receiver.is_surely(cls):
        if is_kept or receiver.is_a(cls) is NOT or cls not in _COMMON_CLASSES:
            return None
        found = on_unproved_receiver(scan, cls, node, receiver)
        return found if found or call is None else _unproved(scan, cls, node, call)
    if is_kept and not (receiver.is_made_in_sight or receiver.own_classes):
        return None
    if scan.code.owner(node) is not Owner.LIBRARY or scan.code.is_replaced(name):
        return None
    name = _actual_member(scan, cls, node.attr, receiver)
    if loss := catalogue.entry(name).loss:
        return on_sure_receiver(scan, loss, node)
    return check_call(scan, name, name, call) if call else None


def _actual_member(scan: Scan, cls: str, word: str, receiver: Values) -> str:
    """A subclass may have kept the member, or may take other arguments."""
    inherited = (base for own in receiver.own_classes for base in library_bases(own))
    classes = (*receiver.library_classes, *inherited)
    actual = next((other for other in classes if scan.code.library.is_subclass(other, cls)), cls)
    is_same = scan.catalogue.lookup(f"{actual}.{word}") == scan.catalogue.lookup(f"{cls}.{word}")
    return f"{cls if is_same else actual}.{word}"


def _unproved(scan: Scan, cls: str, node: ast.Attribute, call: ast.Call) -> Proposal | None:
    """A call that the source release took and the target does not, on what may be of the class."""
    catalogue, name = scan.catalogue, f"{cls}.{node.attr}"
    if shape_of(call).spread or has_written_rule(scan, node) or catalogue.accepts(name, shape_of(call)):
        return None
    if not scan.source or not catalogue.accepted(name, shape_of(call)) >> catalogue.position(scan.source) & 1:
        return None
    if scan.code.is_replaced(name) or is_provided(scan.module, node):
        return None
    if loss := catalogue.entry(name).loss:
        found: Proposal | None = loss_site(scan, loss, node).report()
    else:
        found = check_call(scan, name, name, call)
    if found is None:
        return None
    site = MethodSite(scan, found.rule, node, call)
    if not site.is_on(cls):
        return None
    return replace(found, fix=None, reason=site.doubt, certain=False)


@about_target
def _is_refused(catalogue: Catalogue, cls: str, word: str, shape: Shape | None) -> bool:
    name = f"{cls}.{word}"
    return catalogue.is_missing(name) or bool(shape and doubts(catalogue, name, name, shape, False))


@about_target
def _is_rare_class(catalogue: Catalogue, name: str) -> bool:
    is_class = getattr(catalogue.lookup(name), "kind", None) == "class"
    return is_class and not any(shared_library().is_subclass(name, base) for base in _COMMON_CLASSES)


@about_target
def _has_changed(catalogue: Catalogue, member: str) -> bool:
    """Whether a member is gone, or took other arguments once."""
    found = catalogue.timeline(member)[: catalogue.index + 1]
    return (
        found[-1] is Absent.MISSING or len({item.signature for item in found if isinstance(item, Symbol)}) > 1
    )
