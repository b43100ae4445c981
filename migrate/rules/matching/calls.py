"""Apply a rule's `[[rule.calls]]` entries to a call of a function, a class or a method."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from migrate.api.model import Symbol
from migrate.rules.matching.defaults import Defaults, is_only_compared, keep_defaults
from migrate.rules.matching.templates import Template, Value
from migrate.rules.model import CallPattern, Proposal
from migrate.rules.site import MethodSite, NameSite, Site
from migrate.semantics.arguments import (
    NOT_LITERAL,
    Arguments,
    bind_call,
    literal,
    same_literal,
    shape_of,
)
from migrate.semantics.model import Code
from migrate.semantics.names.origins import assignment_targets, lineage, qualified
from migrate.semantics.names.references import alias_targets, inherited_constructor
from migrate.semantics.names.scopes import reaching, reads
from migrate.semantics.values import NOT
from migrate.signature import BindError, Signature, positional_names
from migrate.source.module import Module, Unprovable


class Fit(NamedTuple):
    pattern: CallPattern
    signature: Signature
    arguments: Arguments
    doubt: str | None
    """Why it is not sure that the entry's conditions hold."""


def values_of(signature: Signature, arguments: Arguments) -> dict[str, Value]:
    """What each parameter stands for in a template."""
    values: dict[str, Value] = {}
    for name, kind, default in signature:
        if kind in ("*", "**"):
            values[name] = [
                item for item in arguments.rest if isinstance(item, ast.keyword) == (kind == "**")
            ]
        else:
            values[name] = arguments.named.get(name) or (None if default == "..." else default)
    return values


def conditions(pattern: CallPattern, parts: Sequence[tuple[Module, Signature, Arguments]]) -> bool | str:
    """Whether an entry's `when`, `given` and `omitted` hold; or the reason why that cannot be told."""
    named = {name: (module, node) for module, _, arguments in parts for name, node in arguments.named.items()}
    defaults = {item.name: item.default for _, signature, _ in parts for item in signature}
    spread = next((arguments.spread for *_, arguments in parts if arguments.spread), "")
    doubt = None
    if any(name in named for name in pattern.omitted):
        return False
    if not all(name in named and _is_keyword(*named[name]) for name in pattern.keywords):
        return False
    for name in (*pattern.given, *pattern.omitted, *pattern.when):
        if name not in named and spread:
            doubt = f"the call passes `{spread}`"
        elif name not in named and name in pattern.given:
            return False
        elif name in pattern.when:
            default = defaults.get(name)
            value = (
                Code(named[name][0]).constant(named[name][1])
                if name in named
                else literal(default)
                if default
                else None
            )
            if value is NOT_LITERAL and name in named and _may_equal(named[name][1], pattern.when[name]):
                doubt = f"the value of `{name}` is not known"
            elif not same_literal(value, literal(pattern.when[name])):
                return False
    return doubt or True


def _is_keyword(module: Module, value: ast.expr) -> bool:
    return isinstance(module.parents[value], ast.keyword)


def _may_equal(node: ast.expr, expected: str) -> bool:
    return not isinstance(node, (ast.Tuple, ast.List)) or isinstance(literal(expected), (tuple, list))


def _old_signatures(site: Site[ast.AST], pattern: CallPattern) -> Iterator[Signature]:
    if pattern.call.parameters is not None:
        yield pattern.call.parameters
        return
    catalogue, source = site.catalogue, site.scan.source
    timeline = catalogue.timeline(pattern.name)
    last = catalogue.index + 1 if site.rule.kind == "modernise" else catalogue.position(site.release)
    stated = timeline[:last][catalogue.position(source) :][:1] if source else ()
    for symbol in dict.fromkeys((*stated, *reversed(timeline[:last]))):
        if isinstance(symbol, Symbol) and symbol.signature is not None:
            yield symbol.signature


def _fits(
    site: Site[ast.AST], patterns: Sequence[CallPattern], call: ast.Call, skipped: int, spread: str
) -> Iterator[Fit]:
    for pattern in patterns:
        for signature in _old_signatures(site, pattern):
            try:
                arguments = bind_call(site.module, signature, call, skipped, spread)
            except BindError:
                continue
            # A keyword that the old signature takes through `**` can be named by an entry too.
            extra = {item.arg or "": item.value for item in arguments.rest if isinstance(item, ast.keyword)}
            arguments = arguments._replace(named=arguments.named | extra)
            verdict = conditions(pattern, [(site.module, signature, arguments)])
            fit = Fit(pattern, signature, arguments, verdict if isinstance(verdict, str) else None)
            if verdict and not _changes_nothing(site, fit, call):
                yield fit
            break


def _changes_nothing(site: Site[ast.AST], fit: Fit, call: ast.Call) -> bool:
    module, pattern, named = site.module, fit.pattern, fit.arguments.named
    if not pattern.edits_keywords or pattern.to:
        return False
    renamed = [name for name in pattern.rename if name in named and _is_keyword(module, named[name])]
    touched = renamed or any(name in named for name in pattern.drop)
    missing = [pattern.rename.get(name, name) for name in pattern.add if name not in named]
    if missing and fit.arguments.spread:
        missing = [name for name in missing if name not in site.code.keywords(call).given]
    return not touched and not missing


def _only_adds(pattern: CallPattern) -> bool:
    return bool(pattern.add) and not (pattern.rename or pattern.drop or pattern.to)


def first_fit(
    site: Site[ast.AST], patterns: Sequence[CallPattern], call: ast.Call, skipped: int = 0, spread: str = ""
) -> Fit | None:
    maybe_kept = None
    for fit in _fits(site, patterns, call, skipped, spread):
        if not fit.pattern.keep:
            # Writing out an old default is right even where it is not needed.
            is_safe = _only_adds(fit.pattern) or maybe_kept is None
            return fit if is_safe else fit._replace(doubt=fit.doubt or maybe_kept)
        if fit.doubt is None:
            return None
        maybe_kept = fit.doubt
    return None


def apply_fit(site: Site[ast.AST], fit: Fit, name: str, call: ast.Call, skipped: int = 0) -> Proposal:
    pattern, catalogue = fit.pattern, site.catalogue
    shape = shape_of(call, skipped)
    if not catalogue.accepts(name, shape):
        site.kind = "required"
    if (pattern.certain and not fit.doubt) or catalogue.rejected_since(name, shape, site.release):
        site.fails_on_target()
    if not (pattern.new or pattern.to or pattern.edits_keywords):
        return site.report()
    try:
        site.require_unreplaced(name)
        if not site.certain:
            _require_old_form(site, pattern, call, fit.arguments.named)
        if (fit.arguments.spread or fit.doubt) and not _holds_under_keywords(site, fit, call):
            raise Unprovable(fit.doubt or f"the call passes `{fit.arguments.spread}`")
        if pattern.adapter and site.doubt and isinstance(site, MethodSite):
            return site.adapted(pattern.adapter)
        if pattern.new:
            values = values_of(fit.signature, fit.arguments)
            if pattern.call.is_method and isinstance(call.func, ast.Attribute):
                values["self"] = call.args[0] if skipped else call.func.value
            site.rewrite(call, pattern.new, values)
        else:
            _edit_in_place(site, pattern, call, fit.arguments.named)
    except Unprovable as refusal:
        return replace(site.report(site.doubt or refusal.reason), overrules=bool(pattern.new or pattern.to))
    return site.fixed()


def _holds_under_keywords(site: Site[ast.AST], fit: Fit, call: ast.Call) -> bool:
    """Whether an entry's defaults can be merged under `**kwargs`, whatever else that holds."""
    pattern, named = fit.pattern, fit.arguments.named
    if not pattern.add or fit.arguments.spread != "**kwargs" or pattern.when:
        return False
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return False
    words = {*pattern.rename, *pattern.drop, *(set(pattern.omitted) - pattern.add.keys())} - named.keys()
    if _only_adds(pattern) and not words:
        return True
    passed = site.code.keywords(call)
    is_absent = passed.is_complete and words.isdisjoint({*passed.given, *passed.possible})
    return (is_absent or not words) and named.keys() >= set(pattern.given)


def _edit_in_place(
    site: Site[ast.AST], pattern: CallPattern, call: ast.Call, named: Mapping[str, ast.expr]
) -> None:
    module = site.module
    by_keyword = {keyword.value for keyword in call.keywords}
    removed = [named[name] for name in pattern.drop if name in named]
    kept = [value for value in call.args if value not in removed]
    if kept != call.args[: len(kept)]:
        raise Unprovable("an argument that has to go is followed by others that are passed by position")
    renamed = {named[old]: new for old, new in pattern.rename.items() if named.get(old) in by_keyword}
    if clash := [new for new in renamed.values() if new in named and new not in pattern.rename]:
        raise Unprovable(f"the call already passes `{clash[0]}`")
    added = {pattern.rename.get(name, name): text for name, text in pattern.add.items() if name not in named}
    if shape_of(call).spread:
        site.edit_arguments(call, name=renamed, remove=removed)
        for word in sorted(added.keys() - site.code.keywords(call).given.keys()):
            site.default_keyword(module, call, word, _default(site, added[word], call))
    else:
        site.edit_arguments(call, name=renamed, remove=removed, add=added)
    if pattern.to and pattern.call.is_method and isinstance(call.func, ast.Attribute):
        site.rename_attribute(module, call.func, pattern.to.rpartition(".")[2])
    elif pattern.to:
        site.require_spelled()
        site.replace(module, call.func, site.spell(pattern.to))


def _default(site: Site[ast.AST], template: str, at: ast.AST) -> str:
    return Template(site, site.module, {}, site.spell).text(template, at)


def _require_old_form(
    site: Site[ast.AST], pattern: CallPattern, call: ast.Call, named: Mapping[str, ast.expr]
) -> None:
    """A call may fit the old parameters and still not be old, in a file that was partly upgraded by hand."""
    for word in sorted(pattern.types.keys() & named.keys()):
        classes = [f"builtins.{name}" for name in pattern.types[word].split()]
        held = site.code.value(named[word], local=True)
        is_flag = "builtins.bool" not in classes and held.is_surely("builtins.bool")
        if is_flag or held.is_a(*classes) is NOT:
            raise Unprovable(f"the old `{word}` did not take this value, so the call may be up to date")
    if pattern.pair and any(_is_used_as_tensor(site.module, node) for node in _holders(site.module, call)):
        raise Unprovable("its result is not used as a pair, so the call may be up to date")


def _holders(module: Module, call: ast.Call) -> list[ast.expr]:
    """The call, and the reads of a variable that can hold nothing else."""
    names = [target for target in assignment_targets(module, call) if isinstance(target, ast.Name)]
    found = (use for name in names for use in reads(module, name.id, name))
    return [call, *(use for use in found if len(reaching(module, use.id, use)) == 1)]


def _is_used_as_tensor(module: Module, node: ast.expr) -> bool:
    match module.parents[node]:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return isinstance(literal(right if node is left else left), (int, float))
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return isinstance(literal(right if node is left else left), float)
        case ast.BinOp(op=operator):
            return not isinstance(operator, ast.Mod)
        case ast.Attribute(attr=member):
            return not hasattr(tuple, member)
        case ast.UnaryOp(op=ast.USub()):
            return True
    return False


def handed_on(site: NameSite, add: Mapping[str, str] = {}) -> Proposal | None:
    """Report a name that is not called here, if every call, or each without these keywords, has to change."""
    return unseen_calls(
        site, [CallPattern(f"{site.name}({'...' if add else '*args, **kwargs'})", add=dict(add))]
    )


def unseen_calls(site: NameSite, patterns: Sequence[CallPattern]) -> Proposal | None:
    """A name that is not called here: keep its defaults, or report it if its calls would have to change."""
    module, reference, node = site.module, site.reference, site.node
    parent = module.parents[node]
    is_lost = site.catalogue.is_missing(reference.name)
    if is_lost:
        site.fails_on_target()
    if defaults := _plain_defaults(site, patterns):
        try:
            return keep_defaults(site, defaults)
        except Unprovable as refusal:
            return site.report(refusal.reason)
    if not is_lost and alias_targets(module, node):
        return None
    is_bound = isinstance(parent, ast.Call) and parent.args[:1] == [node] and patterns[0].call.inputs is None
    if is_bound and isinstance(parent, ast.Call) and qualified(module, parent.func) == "functools.partial":
        fit = first_fit(site, patterns, parent, skipped=1, spread="**kwargs")
        return site.report("it is called through `functools.partial`") if fit else None
    always = [p for p in patterns if not (p.keep or p.given or p.when) and (p.add or not p.edits_keywords)]
    if not (always or is_lost) or is_only_compared(module, node):
        return None
    if isinstance(parent, ast.ClassDef):
        inherited = inherited_constructor(lineage(module, parent)) == reference.name
        if inherited or any(pattern.call.inputs is not None for pattern in patterns):
            return site.report("a subclass inherits from it, and the subclass's calls are not followed")
        return None
    return site.report("it is passed on as a value, so its calls cannot be seen")


def _plain_defaults(site: NameSite, patterns: Sequence[CallPattern]) -> Defaults | None:
    """What a rule adds to every call of a name, if that is all that it does."""
    pattern, *others = patterns
    signature = next(_old_signatures(site, pattern), None)
    is_conditional = pattern.when or pattern.keywords or set(pattern.omitted) - pattern.add.keys()
    if others or is_conditional or signature is None or not _only_adds(pattern):
        return None
    if any(literal(text) is NOT_LITERAL for text in pattern.add.values()):
        return None
    return Defaults(
        lambda name: positional_names(signature) if name == site.name else None,
        lambda _, call: pattern.add if all(map(call.may_pass, pattern.given)) else {},
    )
