"""Reading and writing MindRecord files."""

import ast

from migrate.rules.kit import (
    LIBRARY,
    CallSite,
    MethodSite,
    Module,
    Proposal,
    assignment_targets,
    delete_call,
    query,
    reads,
)

_WRITER = f"{LIBRARY}.mindrecord.FileWriter"
_READER = "files=None, columns_list=None, num_parallel_workers=None, shuffle=None, num_shards=None, *a, **k"


def record_shards(site: CallSite) -> Proposal | None:
    if not site.fits(_READER) or not {"num_shards", "shuffle"} <= site.given.keys():
        return None
    # Shuffled shards are random samples either way.
    if site.code.constant(site.given["num_shards"]) in (None, 1) or site.code.constant(
        site.given["shuffle"]
    ) in (None, True):
        return None
    if _has_setting(site.module):
        return None
    return site.note("the variable has to be set where the program is started")


@query
def _has_setting(module: Module) -> bool:
    return any(map(_sets_variable, (*module.nodes(ast.Subscript), *module.nodes(ast.Call))))


def _sets_variable(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(slice=key, ctx=ast.Store()) | ast.Call(
            ast.Attribute(attr="setdefault" | "putenv"), [key, _]
        ):
            return isinstance(key, ast.Constant) and key.value == "MS_DEV_MINDRECORD_SHARD_BY_BLOCK"
    return False


def writer_status(site: MethodSite) -> Proposal | None:
    module, user = site.module, site.module.parents[site.call]
    if isinstance(user, ast.Expr) or site.code.runs(user, "builtins.print"):
        return None
    targets = assignment_targets(module, site.call)
    if targets and all(isinstance(name, ast.Name) and not reads(module, name.id, name) for name in targets):
        return None
    return site.note("the code that reads the result has to go too") if site.is_on(_WRITER) else None


def open_header(site: MethodSite) -> Proposal | None:
    if not site.is_on(_WRITER):
        return None
    site.fails_on_target()
    return delete_call(site)
