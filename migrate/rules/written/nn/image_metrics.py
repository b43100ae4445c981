"""The cells that only run compiled."""

import ast

from migrate.rules.kit import (
    LIBRARY,
    NOT,
    Mode,
    NameSite,
    Proposal,
    Unprovable,
    imports_behind,
    is_only_compared,
    parse_release,
)

_JIT = f"{LIBRARY}.jit"


def image_metrics(site: NameSite) -> Proposal | None:
    module, node, call, adapter = site.module, site.node, site.call, f"_Compiled{site.word}"
    # A subclass is mended where it names its base, and a variable where it gets the class.
    is_inherited = site.reference.indirect and not isinstance(node, ast.Call)
    if adapter not in site.rule.adapters or is_inherited or _is_variable(site):
        return None
    if site.code.runs(module.parents[call], _JIT) if call else is_only_compared(module, node):
        return None
    if site.code.modes() == {Mode.GRAPH} or site.code.is_jitted(node):
        return None
    site.require_spelled()
    site.require_unreplaced(site.name)
    if call and _can_be_a_function(site, call):
        site.replace(module, call, site.spell(_JIT), "(", module.span(call), ")")
        return site.fixed()
    is_value = call is None and not isinstance(module.parents[node], ast.ClassDef)
    if is_value and (inspected := site.code.uses(node).inspected):
        raise Unprovable("the class is not only called: see ", inspected[0])
    site.replace(module, node, site.adapter(adapter))
    return site.fixed()


def _can_be_a_function(site: NameSite, call: ast.Call) -> bool:
    """`jit` takes a cell from 2.7. What it gives is no cell, so a parent would lose a child."""
    if site.catalogue.is_before(parse_release("2.7")) or site.code.compiled(call) is not NOT:
        return False
    uses = site.code.uses(call)
    is_member = any(isinstance(target, ast.Attribute) for _, target in uses.holders)
    return not (uses.escape or uses.attributes or uses.inspected or is_member)


def _is_variable(site: NameSite) -> bool:
    reference = site.reference
    is_whole = reference.root is reference.node and not reference.indirect
    return is_whole and not imports_behind(site.module, reference)
