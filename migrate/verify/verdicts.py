"""Judge every site and every other edit in the two versions of one file."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from migrate.api.model import Absent
from migrate.api.releases import label
from migrate.engine.files.documents import Document
from migrate.engine.model import MAX_CODE, Options, SourceFile
from migrate.engine.silence import is_silenced, silenced_lines
from migrate.engine.worker import catalogue_for
from migrate.rules.matching.adapters import installed
from migrate.rules.matching.evidence import evidence
from migrate.semantics.model import Code
from migrate.semantics.values import NOT
from migrate.semantics.versions.outcomes import runs_on
from migrate.source.module import Module, Place, end_of, is_inside, start_of
from migrate.verify.callees import function_names
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.evaluation.trials import Outcome
from migrate.verify.judgement import IF_WRITTEN_FOR, Judge, Releases
from migrate.verify.model import SiteVerdict
from migrate.verify.pairing.alignment import Alignment
from migrate.verify.pairing.imports import changed_imports
from migrate.verify.pairing.programs import Programs, library_name
from migrate.verify.pairing.remainders import Remainder, remainders
from migrate.verify.pairing.sites import CheckedCall, find_sites, operator_makers
from migrate.verify.reference.registry import REFERENCES, changed_names
from migrate.verify.statements import EditJudge

WAIVER = "unchecked"
"""What an ignore comment names to accept a site that could not be checked."""
UNRELATED = ""
"""The name of an edit in a file that has nothing to do with MindSpore."""
_Found = TypeVar("_Found")


class Version(NamedTuple):
    file: SourceFile
    document: Document
    module: Module


class Judged(NamedTuple):
    name: str
    outcome: Outcome
    start: ast.AST | None
    """Where the site is in the old code."""
    old: ast.AST | None
    new: ast.AST | None
    rewritten: bool = True


def judged(programs: Programs, alignment: Alignment, options: Options, by_hand: bool) -> Iterator[Judged]:
    """A new function may serve several sites, so what their trials left untried shows only after the last."""
    sides, found = defaultdict[Place, set[bool]](set), []
    for site in _judged(programs, alignment, options, by_hand):
        found.append((site, list(programs.sides)))
        for test, outcomes in programs.sides.items():
            sides[test] |= outcomes
        programs.sides.clear()
    for site, tests in found:
        untried = [test for test in tests if len(sides[test]) == 1 and not _is_adapted(test, options)]
        if site.outcome.verdict == "matches" and untried:
            detail = f"no trial made `{label_of(untried[0].node)}` {False in sides[untried[0]]}"
            yield site._replace(outcome=Outcome("unchecked", detail))
        else:
            yield site


def _is_adapted(test: Place, options: Options) -> bool:
    """Whether it is in an adapter as `upgrade` writes it, which is tested on real releases."""
    adapters = installed(test.module, catalogue_for(options))
    return any(is_inside(adapter, test.node) for adapter in adapters.values())


def _judged(programs: Programs, alignment: Alignment, options: Options, by_hand: bool) -> Iterator[Judged]:
    old = alignment.old
    releases = _releases(old, options)
    sites = find_sites(alignment, changed_names((*releases.possible, releases.target)) if by_hand else ())
    for site in sites:
        if site.rewritten and site.pairs:
            programs.rewritten[site.pairs[0][1]] = Place(old, site.pairs[0][0])
    judge = Judge(programs, alignment, releases)
    for site in sites:
        if outcome := _guarded(_outcome, judge, site, by_hand, options):
            before, after = site.pairs[0] if site.pairs else (site.call, None)
            yield Judged(site.name, outcome, site.call, before, after, site.rewritten)
            # Whatever its verdict, these are not to be reported twice.
            programs.accounted.update(filter(None, (before, after)), operator_makers(alignment, site))
    for edit in remainders(programs, alignment):
        if edit.old and _never_worked(filter(None, [library_name(old, edit.old)]), options):
            continue
        found = _guarded(_edit_outcome, programs, alignment, releases, edit)
        name, outcome = ("edit", found) if isinstance(found, Outcome) else found
        if by_hand and outcome.verdict == "unchecked" and not Code(old).may_meet_library:
            name = UNRELATED
        yield Judged(name, outcome, edit.old, *edit)
    for gone, come, change in changed_imports(old, alignment.new):
        name = UNRELATED if by_hand and not Code(old).may_meet_library else "import"
        yield Judged(name, Outcome("unchecked", change.value), gone, gone, come)


def _guarded(judge: Callable[..., _Found], *arguments: object) -> _Found | Outcome:
    """A fault at one site does not stop the run."""
    try:
        return judge(*arguments)
    except RecursionError:
        return Outcome("unchecked", "it is nested more deeply than msmigrate can follow")
    except Exception as error:
        return Outcome("unchecked", f"there was an internal error ({error!r}). Please report this")


def _edit_outcome(
    programs: Programs, alignment: Alignment, releases: Releases, edit: Remainder
) -> tuple[str, Outcome]:
    """Without --from, it has to be right for the oldest release that is possible, and for the newest."""
    sources = releases.possible[0], releases.newest
    oldest, newest = (EditJudge(programs, alignment, source, releases.target) for source in sources)
    name, outcome = oldest.judge(edit)
    if newest != oldest and (later := newest.judge(edit)[1]).verdict != outcome.verdict:
        release, doubt = (newest.source, later) if outcome.verdict == "matches" else (oldest.source, outcome)
        return name, Outcome("unchecked", IF_WRITTEN_FOR.format(label(release), doubt.detail))
    return name, outcome


def _outcome(judge: Judge, site: CheckedCall, by_hand: bool, options: Options) -> Outcome | None:
    """None for a call that is no site after all."""
    names = function_names(judge.alignment.old, site.call)
    if site.rewritten and site.name not in REFERENCES and _never_worked(names, options):
        return None
    if not site.rewritten:
        return (
            None if _is_deliberate(judge.alignment.new, site.pairs[0][1], options) else judge.unchanged(site)
        )
    outcome = judge.rewritten(site)
    return None if by_hand and site.is_guess and not (outcome.old_runs and site.pairs) else outcome


def _never_worked(names: Iterable[str], options: Options) -> bool:
    """The old release lacks the name too, so there is no result to keep. `check` reports such a name."""
    source, lookup = options.source, catalogue_for(options).history.lookup
    return source is not None and {lookup(name, source) is Absent.MISSING for name in names} == {True}


def _releases(old: Module, options: Options) -> Releases:
    catalogue = catalogue_for(options)
    known = catalogue.history.releases
    if options.source is not None:
        return Releases([options.source], known, options.target, options.source)
    newest = known[evidence(old, catalogue).newest]
    possible = [release for release in known if release <= min(newest, options.target)]
    return Releases(possible, known, options.target, options.target)


def _is_deliberate(module: Module, node: ast.expr, options: Options) -> bool:
    """Whether a call that was left alone has an ignore comment, or is not in code that both releases run."""
    lines = range(start_of(node)[0], end_of(node)[0] + 1)
    releases = map(catalogue_for(options).installed, (options.source or options.target, options.target))
    return not silenced_lines(module).keys().isdisjoint(lines) or any(
        runs_on(module, node, release) is NOT for release in releases
    )


def _beside(alignment: Alignment, module: Module, node: ast.AST) -> ast.AST:
    """What only one version has is placed, in the other, at the statement before it or around it."""
    statement = module.statement(node)
    block = module.block(statement)
    near = [*reversed(block[: block.index(statement) + 1]), *module.ancestors(statement)]
    return next(filter(None, map(alignment.partners.get, near)))


def verdict_of(site: Judged, alignment: Alignment, version: Version) -> SiteVerdict:
    file, document, lines = version.file, version.document, version.module.lines
    is_old = version.module is alignment.old
    own, other = (site.start, site.new) if is_old else (site.new, site.start)
    node = own or _beside(alignment, alignment.new if is_old else alignment.old, other or alignment.old.tree)
    line, column = lines.position(lines.offset(*start_of(node))) if hasattr(node, "lineno") else (1, 1)
    cell, line = document.locate(line)
    old, new = (ast.unparse(item)[:MAX_CODE] if item else "" for item in (site.old, site.new))
    outcome = site.outcome
    return SiteVerdict(
        file.shown,
        line,
        column,
        outcome.verdict,
        outcome.detail,
        cell=cell,
        operator=site.name,
        old=old,
        new=new,
        rewritten=site.rewritten,
        error=outcome.error,
        counterexample=outcome.counterexample,
        waived=outcome.verdict == "unchecked"
        and hasattr(node, "lineno")
        and is_silenced(version.module, node, WAIVER),
    )
