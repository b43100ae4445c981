"""Check a call against the target's parameters, and mend it where the history leaves no doubt."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from migrate.api.model import Symbol
from migrate.api.releases import label
from migrate.rules.catalogue import Catalogue, about_target
from migrate.rules.derived.catalogue import (
    REJECTED,
    REMOVED,
    RENAMED_KEYWORD,
    SHIFTED,
    Fate,
    Reading,
    Signatures,
    describe,
    first_shifted,
    readings,
    rejection,
    short,
)
from migrate.rules.model import LIBRARY, Proposal
from migrate.rules.scan import Scan
from migrate.rules.site import Site
from migrate.semantics.arguments import (
    Shape,
    keyword_names,
    literal,
    same_literal,
    shape_of,
    visible_arguments,
)
from migrate.signature import BindError, MissingArgument, Signature, positional_names
from migrate.source.module import Module, Unprovable
from migrate.source.query import query


@about_target
def doubts(
    catalogue: Catalogue, name: str, current: str, shape: Shape, inputs: bool
) -> tuple[Signature, list[Reading | None]] | None:
    """The target's parameters and each release's reading of a call, unless all agree that it is fine."""
    signatures = catalogue.signatures(name, current, inputs)
    if (target := signatures[-1]) is None or _is_read_alike(signatures, target, shape):
        return None
    found = readings(signatures, shape)
    is_shifted = any(first_shifted(reading, shape, target) is not None for reading in set(found) if reading)
    # An operator's inputs are not always declared in full, so only a change is trusted.
    is_rejected = found[-1] is None and (not inputs or any(item is not None for item in found))
    return (target, found) if is_rejected or is_shifted else None


def _is_read_alike(signatures: Signatures, target: Signature, shape: Shape) -> bool:
    """The usual case: the target takes the call, and no release had other names in its positions."""
    slots = {
        tuple(positional_names(item)[: shape.positional]) for item in set(signatures) if item is not None
    }
    return len(slots) == 1 and rejection(target, shape) is None


def is_doubtful(catalogue: Catalogue, name: str, shape: Shape) -> bool:
    """Whether a call may need a finding."""
    return _raises(catalogue, name) or doubts(catalogue, name, name, shape, False) is not None


@about_target
def _raises(catalogue: Catalogue, name: str) -> bool:
    found = catalogue.lookup(name)
    return isinstance(found, Symbol) and (found.raises or found.kind == "module")


class Risk(NamedTuple):
    """Which calls of a class's instances a change of inputs may harm. Most changes harm none."""

    by_position: bool
    keywords: frozenset[str]


@about_target
def input_risk(catalogue: Catalogue, name: str, current: str) -> Risk:
    *earlier, target = catalogue.signatures(name, current, inputs=True)
    old = set(filter(None, earlier)) - {target} if target is not None else set()
    counts = {count for signature in old for count in range(len(positional_names(signature)) + 1)}
    by_position = any(doubts(catalogue, name, current, Shape(count, ()), True) for count in counts)
    kept = {item.name for item in target or () if item.kind != "positional"}
    return Risk(by_position, frozenset(item.name for inputs in old for item in inputs) - kept)


def check_inputs(scan: Scan, name: str, current: str, constructor: ast.Call) -> Iterator[Proposal]:
    """Check the calls, in this file, of the instance that a constructor makes."""
    module, risk = scan.module, input_risk(scan.catalogue, name, current)
    if not risk.by_position and risk.keywords.isdisjoint(keyword_names(module)):
        return
    shapes = _shapes_of_calls(module, constructor)
    if shapes is not None and not any(doubts(scan.catalogue, name, current, shape, True) for shape in shapes):
        return
    uses = scan.code.uses(constructor, thorough=False)
    for owner, use in () if uses.mixed else uses.calls:
        assert isinstance(use, ast.Call)
        if owner is module and (proposal := check_call(scan, name, current, use, inputs=True)):
            yield proposal


def _shapes_of_calls(module: Module, constructor: ast.Call) -> set[Shape] | None:
    """Of all calls that are spelled like the instance's own. That is quicker than following it."""
    match module.parents[constructor]:
        case ast.Call(func=callee) as call if callee is constructor:
            return {shape_of(call)}
        case ast.Assign(targets=[ast.Name(id=word) | ast.Attribute(attr=word)]):
            return _shapes_by_word(module, word)
    return None


@query
def _shapes_by_word(module: Module, word: str) -> set[Shape] | None:
    """None if it is also read without being called."""
    nodes: list[ast.Name | ast.Attribute] = [*module.names.get(word, ()), *module.attributes.get(word, ())]
    calls = [module.call_of(node) for node in nodes if type(node.ctx) is ast.Load]
    return set(map(shape_of, filter(None, calls))) if all(calls) else None


class _Call(NamedTuple):
    """A call that the history has doubts about."""

    name: str
    subject: str
    node: ast.Call
    skipped: int
    shape: Shape
    target: Signature
    readings: list[Reading | None]


class _Mending(NamedTuple):
    renamed: list[tuple[ast.expr, str]]
    dropped: list[ast.expr]
    advice: list[str]
    only_respells: bool


def check_call(
    scan: Scan, name: str, current: str, call: ast.Call, *, skipped: int = 0, inputs: bool = False
) -> Proposal | None:
    """With `inputs`, the call is one of an instance of the class `name`."""
    if _raises(scan.catalogue, current) and not inputs:
        return _stub(scan, current, call)
    shape = shape_of(call, skipped)
    doubt = doubts(scan.catalogue, name, current, shape, inputs)
    if doubt is None:
        return None
    found = _Call(
        name, f"`{short(name)}(...)`" if inputs else f"`{short(name)}`", call, skipped, shape, *doubt
    )
    taken = [index for index, reading in enumerate(found.readings) if reading is not None]
    stated = scan.catalogue.position(scan.source) if scan.source else None
    plausible = [index for index in taken if index == stated] or taken
    if error := rejection(found.target, shape):
        return _rejected(scan, found, error, taken, plausible)
    return _shifted(scan, found, plausible, is_operator=inputs and current.startswith(f"{LIBRARY}.ops."))


def _shifted(scan: Scan, call: _Call, plausible: list[int], is_operator: bool) -> Proposal | None:
    def shift(release: int) -> int | None:
        return first_shifted(call.readings[release] or (), call.shape, call.target)

    shifted = [release for release in plausible if shift(release) is not None]
    if not shifted:
        return None
    arrival = next(release for release in range(shifted[-1], len(call.readings)) if shift(release) is None)
    site = Site(scan, SHIFTED, call.node.func)
    site.release = scan.catalogue.history.releases[arrival]
    index = shift(shifted[-1]) or 0
    was, slot = (
        (call.readings[shifted[-1]] or ())[index].old,
        (positional_names(call.target)[index:] or ["*args"])[0],
    )
    site.message = f"Argument {index + 1} of {call.subject} was `{was}` and is now `{slot}`."
    if is_operator:
        # `SqrtGrad` swapped the names of its inputs and still takes them in the old order.
        return site.report("an operator's inputs may only have been relabelled")
    return _mended(site, call, shifted)


def _rejected(
    scan: Scan, call: _Call, error: BindError, taken: list[int], plausible: list[int]
) -> Proposal | None:
    site = Site(scan, REJECTED, call.node.func)
    site.release = scan.catalogue.history.releases[taken[-1] + 1 if taken else len(call.readings) - 1]
    site.certain = True
    site.message = (
        f"{'Since' if taken else 'On'} {label(site.release)}, {call.subject} fails because the call {error}."
    )
    site.remedy = f"Its parameters are now `{describe(call.target)}`."
    if taken:
        return _mended(site, call, plausible)
    if scan.code.is_replaced(call.name):
        return None
    is_too_new = scan.catalogue.accepted(call.name, call.shape) >> scan.catalogue.index + 1
    return replace(site.report("no earlier release takes the call either"), never_worked=not is_too_new)


def _mended(site: Site[ast.expr], call: _Call, plausible: list[int]) -> Proposal:
    meanings = {tuple((fate.new, fate.certain) for fate in call.readings[index] or ()) for index in plausible}
    try:
        site.require_unreplaced(call.name)
        if len(meanings) > 1:
            raise Unprovable("earlier releases read its arguments in different ways")
        mending = _mending(call, call.readings[plausible[-1]] or ())
        for value, keyword in mending.renamed:
            site.name_argument(site.module, call.node, value, keyword)
        for value in mending.dropped:
            site.drop_argument(site.module, call.node, value)
    except Unprovable as refusal:
        return site.report(refusal.reason)
    if site.rule is REJECTED and mending.only_respells:
        site.rule = RENAMED_KEYWORD
    advice = ", ".join(mending.advice)
    site.remedy = f"{advice[:1].upper()}{advice[1:]}."
    return site.fixed()


def _stub(scan: Scan, name: str, call: ast.Call) -> Proposal:
    timeline = zip(scan.catalogue.history.releases, scan.catalogue.timeline(name), strict=True)
    stubbed = next((release for release, item in timeline if isinstance(item, Symbol) and item.raises), None)
    site = Site(scan, REMOVED if stubbed else REJECTED, call.func)
    site.release = stubbed or site.release
    what = "only raises an error when it is called" if stubbed else "is a module and cannot be called"
    site.message = f"On {label(site.release)}, `{short(name)}` {what}."
    site.fails_on_target()
    kinds = {item.kind for item in scan.catalogue.timeline(name) if isinstance(item, Symbol)}
    return replace(site.report("no successor is known to behave the same"), never_worked=kinds == {"module"})


def _staying_by_position(call: _Call, reading: Reading) -> int:
    shifted = first_shifted(reading, call.shape, call.target)
    if shifted is not None:
        return shifted
    takes_any = any(parameter.kind == "*" for parameter in call.target)
    return (
        call.shape.positional if takes_any else min(call.shape.positional, len(positional_names(call.target)))
    )


def _mending(call: _Call, reading: Reading) -> _Mending:
    shape, by_position = call.shape, _staying_by_position(call, reading)
    written = [*[None] * shape.positional, *shape.keywords]
    arguments = zip(reading, visible_arguments(call.node, call.skipped), written, strict=True)
    renamed, dropped, advice, keywords, only_respells = [], [], [], [], True
    for fate, value, keyword in list(arguments)[by_position:]:
        new = _keyword_for(fate, value, keyword, call.target)
        keywords += [new] if new else []
        if new is None:
            dropped.append(value)
            advice.append(f"leave out `{fate.old}`, which is its old default")
        elif new != keyword:
            renamed.append((value, new))
            advice.append(f"write `{new}=` for `{keyword}=`" if keyword else f"name `{new}=`")
        only_respells = only_respells and new is not None and keyword is not None
    if shape.spread:
        raise Unprovable(f"the call passes `{shape.spread}`")
    if error := rejection(call.target, Shape(by_position, tuple(keywords))):
        is_lacking = isinstance(error, MissingArgument)
        raise Unprovable("no old argument supplies what the target requires" if is_lacking else str(error))
    return _Mending(renamed, dropped, advice, only_respells)


def _keyword_for(fate: Fate, value: ast.expr, written: str | None, target: Signature) -> str | None:
    """None for an argument that can go."""
    by_keyword = {parameter.name for parameter in target if parameter.kind in ("either", "keyword")}
    if written in by_keyword and written == fate.new:
        return written
    if fate.new is None:
        if fate.default and same_literal(literal(value), literal(fate.default)):
            return None
        raise Unprovable(f"the parameter `{fate.old}` is gone")
    if not fate.certain:
        raise Unprovable(f"`{fate.old}` may have become `{fate.new}`, but its meaning may differ")
    if fate.new in by_keyword or (
        written == fate.new and any(parameter.kind == "**" for parameter in target)
    ):
        return fate.new
    raise Unprovable(f"the target takes no keyword for `{fate.old}`")
