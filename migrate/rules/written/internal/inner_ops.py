"""`Roll`'s old keywords, where no call of its name shows them."""

import ast

from migrate.rules.kit import LIBRARY, NameSite, Place, Proposal, parse_release, references

_OLD_KEYWORDS = {"shift", "axis"}
_RENAMING = parse_release("2.6")


def roll_keywords(site: NameSite) -> Proposal | None:
    if not site.name.endswith("._inner_ops.Roll") or site.catalogue.is_before(_RENAMING):
        return None
    if isinstance(site.module.parents[site.node], ast.ClassDef) or not _hides_keywords(site):
        return None
    site.fails_on_target()
    if not site.reference.is_getattr:
        site.require_spelled()
    site.replace(site.module, site.node, site.adapter("_roll_operator"))
    return site.fixed()


def _hides_keywords(site: NameSite) -> bool:
    """The keywords of a call by name, or by an alias, are renamed like any others."""
    if site.call:
        written = {keyword.arg for keyword in site.call.keywords}
        return None in written and _may_pass_old(site, Place(site.module, site.call))
    uses = site.code.uses(site.node)
    if uses.tested:
        return False
    by_name = {reference.call for reference in references(site.module, LIBRARY)}
    parent = site.module.parents[site.node]
    bound = [Place(site.module, parent)] if isinstance(parent, ast.Call) and parent.keywords else []
    calls = [*bound, *(call for call in uses.calls if call.node not in by_name)]
    return uses.unseen is not None or any(_may_pass_old(site, call) for call in calls)


def _may_pass_old(site: NameSite, call: Place) -> bool:
    keywords = site.code.keywords(call)
    return not keywords.is_complete or not _OLD_KEYWORDS.isdisjoint({*keywords.given, *keywords.possible})
