"""Tests of MindSpore's version that no longer mean what they did."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from migrate.rules.kit import (
    LIBRARY,
    NOT,
    ORDERINGS,
    Module,
    NodeSite,
    Proposal,
    Release,
    Site,
    Unprovable,
    asks_release,
    known_on,
    label,
    numbers_in,
    outcome_on,
    patterns_in,
    written_items,
)

# Not `conversion`, `solver` or `server`.
_WORD = re.compile(r"ver(?:sion(?<!conversion)(?<!inversion)|(?<![aeioulr]ver)(?:\b|_))|get_distribution")
_RELEASE = re.compile(r"[12]\.\d")
_PARSE = "packaging.version.parse"
_PLAIN_VERSION = re.compile(r"\d+(\.\d+)*((a|b|rc)\d+)?")
_PROBE = "7.8.9"
"""What an expression makes of this version shows which parts it takes."""
_PARTS = {(7, 8): "release[:2]", (7, 8, 9): "release", (8,): "minor", (9,): "micro"}


def version_tests(site: NodeSite[ast.Module]) -> list[Proposal]:
    module = site.module
    if not any(asks_release(module, node) for node in (*_naming_version(module), *_naming_release(module))):
        return []
    nodes: list[ast.expr] = [*module.nodes(ast.Compare), *filter(_may_test, module.nodes(ast.Call))]
    tests = [node for node in nodes if asks_release(module, node)]
    wrong = [node for node in tests if _is_misread(site, node, site.scan.target) or _orders_text(site, node)]
    found = [_mended(site.at(node), node) for node in _innermost(wrong)]
    drifted = [node for node in tests if node not in wrong and _has_narrow_pattern(site, node)]
    found += [_dated(site.at(node)).report("it uses a regular expression") for node in _innermost(drifted)]
    return [*found, *_statements(site)]


def _naming_version(module: Module) -> Iterator[ast.AST]:
    """The outermost expressions with a word that may stand for a version."""
    words = [*module.names, *module.attributes]
    if not _WORD.search(" ".join(words).lower()):
        return
    for word in {word for word in words if _WORD.search(word.lower())}:
        nodes: list[ast.AST] = [*module.names.get(word, ()), *module.attributes.get(word, ())]
        for node in nodes:
            while isinstance(parent := module.parents[node], ast.expr):
                node = parent
            yield node


def _naming_release(module: Module) -> Iterator[ast.Compare]:
    """The comparisons with something that reads like a release, whatever the other side is called."""
    for node in module.nodes(ast.Compare):
        for side in (node.left, *node.comparators):
            match side:
                case ast.Constant(str() | float() as bound) if _RELEASE.match(str(bound)):
                    yield node
                case ast.Tuple([ast.Constant(1 | 2), ast.Constant(), *_]):
                    yield node


def _may_test(call: ast.Call) -> bool:
    return any(isinstance(node, (ast.Constant, ast.Tuple, ast.Name, ast.Attribute)) for node in call.args)


def _innermost(nodes: list[ast.expr]) -> list[ast.expr]:
    return [
        node for node in nodes if not any(inner in nodes for inner in ast.walk(node) if inner is not node)
    ]


def _is_misread(site: Site[ast.AST], test: ast.expr, release: Release) -> bool:
    meant = known_on(site.module, test, site.scan.installed(release))
    return isinstance(meant, bool) and known_on(site.module, test, site.scan.as_written(release)) is not meant


def _orders_text(site: Site[ast.AST], test: ast.expr) -> bool:
    """Whether the version's text is put in order with something that is not known."""
    installed = site.scan.as_written(site.scan.target)
    match test:
        case ast.Compare(left=left, ops=[operator], comparators=[right]) if isinstance(operator, ORDERINGS):
            values = [known_on(site.module, side, installed) for side in (left, right)]
            return site.scan.target.minor > 9 and installed.version in values and None in values
    return False


def _has_narrow_pattern(site: Site[ast.AST], test: ast.expr) -> bool:
    """Whether a regular expression tells the target from the release before it, without naming it."""
    module, target = site.module, site.scan.target
    if target.minor < 10 or isinstance(module.parents[test], (ast.Attribute, ast.Assign, ast.Call)):
        return False
    installed = site.scan.installed(target)
    now, before = (
        outcome_on(module, test, item)
        for item in (installed, installed._replace(version=f"{target.major}.9.0"))
    )
    if now is None or before is None or now == before:
        return False
    patterns = patterns_in(module, test, installed)
    return any(not re.search(r"10|[+*{]|\\\.1[\[\\]", pattern) for pattern in patterns)


def _dated(site: Site[ast.AST]) -> Site[ast.AST]:
    site.certain, site.release = True, site.catalogue.target
    return site


def _mended(site: Site[ast.AST], test: ast.expr) -> Proposal:
    source, target = _dated(site).scan.source, site.scan.target
    if not _is_misread(site, test, target):
        return site.report("what the version is compared with is not known")
    if source is None:
        return site.report(
            f"mending it changes what runs, if the code is on {label(target)} already; give --from"
        )
    if _is_misread(site, test, source):
        return site.report(f"it is wrong on {label(source)} too, so mending it changes what runs")
    try:
        _rewrite(site, test)
    except Unprovable as refusal:
        return site.report(refusal.reason)
    return site.fixed()


def _rewrite(site: Site[ast.AST], test: ast.expr) -> None:
    match test:
        case ast.Call(func=ast.Attribute(value=subject, attr="startswith"), args=[prefixes]):
            _close_prefixes(site, subject, written_items(prefixes) or [prefixes])
        case ast.Compare(left=ast.Constant() as prefix, ops=[ast.In() | ast.NotIn()], comparators=[subject]):
            _close_prefixes(site, subject, [prefix])
        case ast.Compare(left=left, comparators=others):
            _compare_numbers(site, [left, *others])
        case _:
            raise Unprovable("the comparison is made inside the function that it calls")


def _probed(site: Site[ast.AST], node: ast.expr) -> object:
    return known_on(site.module, node, site.scan.installed(site.scan.target)._replace(version=_PROBE))


def _close_prefixes(site: Site[ast.AST], subject: ast.expr, prefixes: list[ast.expr]) -> None:
    if _probed(site, subject) != _PROBE or not all(isinstance(item, ast.Constant) for item in prefixes):
        raise Unprovable("it does not test the whole version against plain text")
    for prefix in prefixes:
        if quoted := re.fullmatch(r"""(['"])(\d\.\d)\1""", site.module.source(prefix)):
            site.replace(site.module, prefix, f"{quoted[1]}{quoted[2]}.{quoted[1]}")
    if not site.fix:
        raise Unprovable("it does not test the whole version against plain text")


def _compare_numbers(site: Site[ast.AST], sides: list[ast.expr]) -> None:
    module = site.module
    subjects = [side for side in sides if asks_release(module, side)]
    if len(subjects) != 1:
        raise Unprovable("more than one side depends on the version")
    subject, bounds = subjects[0], [side for side in sides if side is not subjects[0]]
    taken, parse = _probed(site, subject), site.spell(_PARSE)
    if taken == _PROBE and not any(isinstance(node, ast.Subscript) for node in ast.walk(subject)):
        if not all(_PLAIN_VERSION.fullmatch(str(_probed(site, bound))) for bound in bounds):
            raise Unprovable("it is not compared with a plain version")
        for side in sides:
            site.replace(module, side, f"{parse}(", module.span(side), ")")
        return
    part = _PARTS.get((taken,) if isinstance(taken, int) else numbers_in(taken) or ())
    if part is None:
        raise Unprovable("it is not clear which part of the version is meant")
    parts = (node for node in ast.walk(subject) if isinstance(node, (ast.Name, ast.Attribute, ast.Call)))
    whole = next((node for node in parts if _probed(site, node) == _PROBE), None)
    text = module.span(whole) if whole else site.spell(f"{LIBRARY}.__version__")
    site.replace(module, subject, f"{parse}(", text, f").{part}")
    for bound in bounds:
        _write_numbers(site, bound, is_single=not part.startswith("release"))


def _write_numbers(site: Site[ast.AST], bound: ast.expr, is_single: bool) -> None:
    items = written_items(bound) or [bound]
    if not all(isinstance(item, ast.Constant) for item in items):
        raise Unprovable("it is not compared with a plain version")
    parent = site.module.parents[bound]
    is_choice = isinstance(parent, ast.Compare) and isinstance(parent.ops[0], (ast.In, ast.NotIn))
    for node in items if is_choice else [bound]:
        value = _probed(site, node)
        numbers = (value,) if isinstance(value, int) else numbers_in(value)
        if not numbers or (is_single and len(numbers) > 1):
            raise Unprovable("it is not compared with a plain version")
        site.replace(site.module, node, repr(numbers[0] if is_single else numbers))


def _statements(site: Site[ast.AST]) -> Iterator[Proposal]:
    module = site.module
    statements: list[ast.If | ast.Assert] = [*module.nodes(ast.If), *module.nodes(ast.Assert)]
    for statement in statements:
        test = statement.test
        if not asks_release(module, test):
            continue
        releases = [release for release in site.scan.finals if site.scan.runs(statement, release) is not NOT]
        *earlier, now = (
            outcome_on(module, test, site.scan.installed(r)) for r in (*releases, site.scan.target)
        )
        if now is None or (not now) not in earlier:
            continue
        found = _dated(site.at(test))
        if _refuses(statement, now):
            found.kind, found.message = "required", f"This test refuses MindSpore {label(site.scan.target)}."
            found.remedy = "Let it accept the release, once the code has been tried there."
            yield found.report("which releases a project supports is for its owner to say")
        elif _direction(test) is (not now) and sum(a != b for a, b in pairwise([*earlier, now])) > 1:
            found.message = (
                "This test holds the minor number against a bound that was meant for another major."
            )
            yield found.report("the releases that it is meant for are not known")


def _refuses(statement: ast.If | ast.Assert, outcome: bool) -> bool:
    if isinstance(statement, ast.Assert):
        return not outcome
    return any(isinstance(item, ast.Raise) for item in (statement.body if outcome else statement.orelse))


def _direction(test: ast.expr) -> bool | None:
    """True for a test of lower bounds alone, which should stay true once it is. False for upper bounds."""
    match test:
        case ast.BoolOp(values=values):
            directions = {_direction(value) for value in values}
            return directions.pop() if len(directions) == 1 else None
        case ast.Compare(ops=[operator], comparators=[ast.Constant(value=int())]) if isinstance(
            operator, ORDERINGS
        ):
            return isinstance(operator, (ast.Gt, ast.GtE))
    return None
