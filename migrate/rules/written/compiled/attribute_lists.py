"""Lists of a cell that compiled code changes, which the compiler ignored."""

import ast

from migrate.rules.kit import (
    LIST,
    SURE,
    MethodSite,
    Mode,
    Proposal,
    assigned_value,
    delete_call,
    function_of,
    reaching,
    self_class,
)

_PARAMETERS = {"reverse": "", "insert": "index, item", "extend": "items", "pop": "index=-1"}


def attribute_list(site: MethodSite) -> Proposal | None:
    code, module = site.code, site.module
    if not site.fits(_PARAMETERS[site.word]):
        return None
    if function_of(module, site.node) is None or not _is_attribute(site):
        return None
    if code.compiled(site.node) is not SURE or not code.value(site.receiver).is_seen_as(LIST):
        return None
    if code.modes() == {Mode.PYNATIVE} and not code.is_jitted(site.node):
        return None
    if not isinstance(site.receiver, ast.Attribute):
        return site.note("the variable changed then too, so it has to become a copy")
    if not site.was_only_compiled(site.node):
        return site.note("Python may run this code too, so the old result depended on the mode")
    return delete_call(site) if site.is_on(LIST) else None


def _is_attribute(site: MethodSite) -> bool:
    match site.receiver:
        case ast.Attribute(value=ast.Name()):
            return self_class(site.module, site.receiver.value) is not None
        case ast.Name(id=name):
            stored = (
                assigned_value(site.module, binder) for binder in reaching(site.module, name, site.node)
            )
            return any(isinstance(v, ast.Attribute) and self_class(site.module, v.value) for v in stored)
    return False
