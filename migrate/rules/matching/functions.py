"""Run the rules that have a function, each on the kind of site that it has asked for."""

import ast
import importlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from migrate.rules.matching.calls import handed_on
from migrate.rules.model import Proposal, Rule
from migrate.rules.scan import Scan
from migrate.rules.site import AttributeSite, CallSite, MethodSite, NameSite, Site, attempt
from migrate.semantics.answers import Uses
from migrate.semantics.names.origins import spelled_name
from migrate.semantics.names.references import Reference
from migrate.source.module import Reason

RuleFunction = Callable[[Any], Proposal | list[Proposal] | None]


def at_reference(scan: Scan, rule: Rule, written: str, reference: Reference) -> Iterator[Proposal]:
    """`written` is the rule's own name for it."""
    call, name = reference.call, reference.name
    if written in rule.names:
        yield from _run(NameSite(scan, rule, reference))
    elif call is None:
        yield from filter(None, [handed_on(NameSite(scan, rule, reference))] if rule.every_call else [])
    elif written in rule.called or scan.code.library.kind(name) != "class":
        yield from _run(CallSite(scan, rule, reference.node, call, name, reference))
    else:
        uses = scan.code.uses(call, thorough=rule.every_call)
        if rule.every_call and uses.escape:
            site = NameSite(scan, rule, reference)
            site.certain = scan.catalogue.is_missing(name) or rule.kind == "required"
            yield site.report(uses.escape)
            return
        for call_site in _instance_calls(scan, rule, reference, uses):
            yield from _run(call_site)


def _instance_calls(scan: Scan, rule: Rule, reference: Reference, uses: Uses) -> Iterator[CallSite]:
    """Each call of an operator in this file."""
    for module, call in uses.calls:
        if module is scan.module and isinstance(call, ast.Call):
            site = CallSite(scan, rule, call, call, reference.name, reference)
            if uses.attributes:
                site.doubt = Reason("the operator has settings of its own, such as a shard strategy")
            elif uses.mixed:
                site.doubt = Reason("its variable may also hold another operator")
            yield site


def at_nodes(scan: Scan) -> Iterator[Proposal]:
    """The rules that watch an attribute, a method or a kind of node."""
    module, catalogue = scan.module, scan.catalogue
    for rule in catalogue.node_rules():
        yield from scan.shared(_at_kinds, rule)
    for word in sorted(catalogue.watched_words.intersection(module.attributes)):
        for rule in catalogue.attribute_rules(word):
            yield from scan.shared(_at_word, rule, word)


def _at_kinds(scan: Scan, rule: Rule) -> Iterator[Proposal]:
    for kind in rule.nodes:
        for node in scan.module.nodes(getattr(ast, kind)):
            yield from _run(Site(scan, rule, node))


def _at_word(scan: Scan, rule: Rule, word: str) -> Iterator[Proposal]:
    for attribute in scan.module.attributes[word]:
        # As `numpy.squeeze`, which is no method.
        if scan.code.library.is_foreign(spelled_name(scan.module, attribute) or ""):
            continue
        if word in rule.attributes:
            yield from _run(AttributeSite(scan, rule, attribute))
        elif call := scan.module.call_of(attribute):
            yield from _run(MethodSite(scan, rule, attribute, call))


def _run(site: Site[Any]) -> Iterable[Proposal]:
    result = attempt(_function(site.rule), site)
    return [result] if isinstance(result, Proposal) else result or ()


@cache
def _function(rule: Rule) -> RuleFunction:
    module, _, name = (rule.function or "").rpartition(".")
    function: RuleFunction = getattr(importlib.import_module(f"migrate.rules.written.{module}"), name)
    return function
