"""Report a name that is used as the table or object that it was, now that it is a function."""

import ast
from types import FunctionType

from migrate.api.model import Absent, Symbol
from migrate.api.releases import Release, label
from migrate.rules.catalogue import Catalogue, about_target, prefixes
from migrate.rules.derived.catalogue import CHANGED_KIND, short
from migrate.rules.model import Proposal
from migrate.rules.scan import Scan
from migrate.rules.site import Site
from migrate.semantics.names.references import Reference
from migrate.source.module import Module


@about_target
def became_function(catalogue: Catalogue, name: str) -> tuple[str, Release] | None:
    """The name itself, or the one of which it is an attribute, and the release since which it is one."""
    known = next((part for part in prefixes(name) if catalogue.lookup(part) is not Absent.UNKNOWN), name)
    now = catalogue.lookup(known)
    if not isinstance(now, Symbol) or now.kind != "function" or _is_member(catalogue, known):
        return None
    if known != name and hasattr(FunctionType, name[len(known) + 1 :].partition(".")[0]):
        return None
    timeline = catalogue.timeline(known)
    for index in reversed(range(catalogue.index)):
        if isinstance(old := timeline[index], Symbol) and old.kind != "function":
            # An operator's instance was only ever called, unless it was configured.
            is_harmless = known == name and old.kind != "constant"
            return None if is_harmless else (known, catalogue.history.releases[index + 1])
    return None


def _is_member(catalogue: Catalogue, name: str) -> bool:
    owner = catalogue.lookup(name.rpartition(".")[0])
    return isinstance(owner, Symbol) and owner.kind == "class"


def check_kind(scan: Scan, reference: Reference) -> Proposal | None:
    change = became_function(scan.catalogue, reference.name)
    if change is None or (change[0] == reference.name and not _is_container(scan.module, reference.node)):
        return None
    site = Site(scan, CHANGED_KIND, reference.node)
    name, site.release = change
    site.message, site.certain = f"Since {label(site.release)}, `{short(name)}` is a function.", True
    return site.report("it is used as something else here")


def _is_container(module: Module, node: ast.expr) -> bool:
    match module.parents[node]:
        case ast.Subscript(value=held) | ast.For(iter=held) | ast.comprehension(iter=held):
            return held is node
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[held]):
            return held is node
        case ast.Call(func=ast.Name(id="len" | "list" | "tuple" | "set" | "dict" | "sorted"), args=[held]):
            return held is node
        case ast.Dict(keys=keys, values=values):
            return (None, node) in zip(keys, values, strict=True)
        case ast.Starred() | ast.keyword(arg=None):
            return True
    return False
