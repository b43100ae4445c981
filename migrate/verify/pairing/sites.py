"""Find the sites in a pair of files: the calls of MindSpore that were rewritten, or may have had to be."""

import ast
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass

from migrate.semantics.model import Code
from migrate.semantics.names.origins import spelled_name
from migrate.semantics.values import DATASET, LIKELY, MODEL, NOT, SURE, TENSOR
from migrate.source.module import Module, Place, start_of
from migrate.verify.callees import (
    called_method,
    constructors,
    function_names,
    is_library,
    is_operator,
    strategies,
)
from migrate.verify.pairing.alignment import Alignment, children, word
from migrate.verify.pairing.counterparts import Pair, counterparts, extent
from migrate.verify.pairing.programs import library_name
from migrate.verify.pairing.reach import Reach, reach_of
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES

# Only a dataset's methods are called with these.
_DATASET_KEYWORDS = {"operations", "input_columns", "column_order", "pad_info", "per_batch_map"}


@dataclass
class CheckedCall:
    call: ast.Call
    """In the old file."""
    name: str
    pairs: list[Pair]
    """Its counterpart, and then those of the expressions around it."""
    rewritten: bool
    is_guess: bool
    """It is a method call on something that may not be MindSpore's."""


def find_sites(alignment: Alignment, changed: Collection[str]) -> list[CheckedCall]:
    """The rewritten calls, and those of the `changed` names that were left alone."""
    old, reach = alignment.old, reach_of(alignment)
    calls = old.nodes(ast.Call) if changed or reach.goes_further else reach.calls
    names = {call: name for call in calls if (name := _name(old, call))}
    referenced = {call for call, name in names.items() if name in REFERENCES}
    sites = []
    for call, name in sorted(names.items(), key=lambda item: start_of(item[0])):
        is_reached = _is_reached(old, call, reach)
        if not is_reached and name not in changed:
            continue
        whole = extent(old, call)
        pairs = counterparts(alignment, whole, referenced)
        is_found = bool(pairs) and pairs[0][0] is whole
        is_rewritten = not is_found or (is_reached and _differ(alignment, name, whole, pairs[0][1]))
        if is_rewritten or name in changed:
            sites.append(CheckedCall(call, name, pairs, is_rewritten, _is_guess(old, call, name)))
    return sites


def _is_reached(module: Module, call: ast.Call, reach: Reach) -> bool:
    """Whether an edit may bear on a call, or on the operator that it runs."""
    if call in reach.calls:
        return True
    if name := spelled_name(module, call.func):
        return reach.goes_further and is_operator(name)
    return reach.goes_further or any(made.module is not module for made, _ in constructors(module, call.func))


def _differ(alignment: Alignment, name: str, before: ast.expr, after: ast.expr) -> bool:
    old, new = alignment.old, alignment.new
    if _form(old, before) != _form(new, after):
        return True
    return name in REFERENCES and _targets(old, before) != _targets(new, after)


def operator_makers(alignment: Alignment, site: CheckedCall) -> Iterator[ast.AST]:
    """Where the operators are made that the two forms of a site call."""
    for module, node in ((alignment.old, site.call), *((alignment.new, new) for _, new in site.pairs[:1])):
        while isinstance(node, ast.Subscript):
            node = node.value
        if isinstance(node, ast.Call):
            yield from (made.node for made in Code(module).value(node.func).made)


def _name(module: Module, call: ast.Call) -> str | None:
    """What the call is a call of. An operator is checked where it is called, if its file does call it."""
    for name in function_names(module, call):
        if is_library(name):
            is_bare = module.call_of(call) if short_name(name) not in REFERENCES else None
            is_called = is_bare or (is_operator(name) and _is_called_here(module, call))
            return None if is_called else short_name(name)
    for _, name in constructors(module, call.func):
        if is_operator(name) or short_name(name) not in REFERENCES:
            return short_name(name)
    method = called_method(module, call)
    return (
        method
        if method and Code(module).receiver(call.func).is_a(TENSOR, DATASET, MODEL) is not NOT
        else None
    )


def _is_called_here(module: Module, constructor: ast.Call) -> bool:
    return any(call.module is module for call in Code(module).uses(constructor, thorough=False).calls)


def _is_guess(module: Module, call: ast.Call, name: str) -> bool:
    receiver = getattr(call.func, "value", None)
    if receiver is None or name != called_method(module, call):
        return False
    if name.startswith("Tensor."):
        return Code(module).receiver(call.func).is_a(TENSOR) not in (SURE, LIKELY)
    if name.startswith("Model."):
        return not Code(module).receiver(call.func).is_seen_as(MODEL)
    return not name.endswith("_iterator") and _DATASET_KEYWORDS.isdisjoint(
        keyword.arg for keyword in call.keywords
    )


def _targets(module: Module, value: ast.expr) -> list[str]:
    """The variables into which a result is unpacked."""
    statement = module.parents[value]
    targets = statement.targets if isinstance(statement, ast.Assign) and statement.value is value else []
    return [ast.unparse(target) for target in targets if isinstance(target, (ast.Tuple, ast.List))]


def _form(module: Module, node: ast.expr) -> Hashable:
    """How a call reads, whatever the imports are called and whatever became of the calls inside it."""
    indexes = []
    while isinstance(node, ast.Subscript):
        indexes.append(ast.dump(node.slice))
        node = node.value
    if not isinstance(node, ast.Call):
        return None
    made = [
        (name, _arguments(*place, name), [_text(*strategy) for strategy in strategies(place, module)])
        for place, name in constructors(module, node.func)
        if is_operator(name) or place.node is node.func
    ]
    callees = function_names(module, node) or [name for _, name in constructors(module, node.func)]
    name = callees[0] if callees else called_method(module, node) or ""
    own = (
        [_text(*strategy) for strategy in strategies(Place(module, node), module)]
        if is_operator(name)
        else []
    )
    return repr((indexes, callees or name, made, own, _arguments(module, node, name)))


def _arguments(module: Module, call: ast.AST, name: str) -> list[object]:
    """Without a reference, only a change in the number or the names of the arguments makes a site."""
    assert isinstance(call, ast.Call)
    if short_name(name) not in REFERENCES:
        return [len(call.args), *(keyword.arg for keyword in call.keywords)]
    return [_text(module, argument) for argument in (*call.args, *call.keywords)]


def _text(module: Module, node: ast.AST) -> list[str]:
    return list(_words(module, node))


def _words(module: Module, node: ast.AST) -> Iterator[str]:
    pending = [node]
    while pending:
        item = inner = pending.pop()
        while isinstance(inner, ast.Subscript):
            inner = inner.value
        if isinstance(inner, ast.Call) and _is_own_site(module, inner):
            yield "<site>"
        elif name := library_name(module, item):
            # The same enumerations and types are offered by several modules.
            yield name if name.startswith("mindspore._checkparam") else name.rpartition(".")[2].rstrip("_")
        else:
            yield word(item)
            pending += children(item)


def _is_own_site(module: Module, call: ast.Call) -> bool:
    return bool(any(map(is_library, function_names(module, call))) or _name(module, call))
