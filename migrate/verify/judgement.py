"""Decide one site: which expressions to compare, and as code of which release to read the old one."""

import ast
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from migrate.api.releases import Release, label
from migrate.semantics.model import Code
from migrate.semantics.names.origins import lineage
from migrate.semantics.names.references import inherited_constructor, library_imports
from migrate.semantics.names.scopes import reads
from migrate.semantics.values import ARRAY, NOT, SURE, Class
from migrate.signature import BindError
from migrate.source.module import Module, Place
from migrate.verify.callees import LIBRARY, function_names, is_operator
from migrate.verify.evaluation.arguments import bind_roles, written_call
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.evaluation.invocation import CallInterpreter
from migrate.verify.evaluation.trials import Outcome, Question, answer
from migrate.verify.images import on_images
from migrate.verify.loads import shared_earlier
from migrate.verify.pairing.alignment import Alignment, parts, stores, targets_of
from migrate.verify.pairing.counterparts import Pair, counterparts, extent
from migrate.verify.pairing.effects import disturbed_call
from migrate.verify.pairing.programs import Programs, binders
from migrate.verify.pairing.routes import transform_name
from migrate.verify.pairing.sites import CheckedCall
from migrate.verify.reference.names import short_name
from migrate.verify.reference.registry import REFERENCES, references_for
from migrate.verify.reference.samplers import TENSOR
from migrate.verify.reference.values import Unchecked

# Around a call, these could give the same for two different results.
_LOSSY = (ast.Compare, ast.BoolOp, ast.IfExp, ast.UnaryOp)
_MOST_PAIRS = 3
_LARGEST_OUTER = 80
_MOST_USES = 20
IF_WRITTEN_FOR = "if it was written for {}, {}; --from decides it"


@dataclass(frozen=True)
class Releases:
    possible: Sequence[Release]
    """What the old file may have been written for, oldest first. One, if the user has said."""
    known: Sequence[Release]
    target: Release
    newest: Release
    """What the user has said, or else the target: one old name in a file does not date the rest of it."""


@dataclass(frozen=True)
class Judge:
    programs: Programs
    alignment: Alignment
    releases: Releases
    arrays: Hashable | None = None
    """The key of the receiver, while it is tried as a NumPy array."""

    def rewritten(self, site: CheckedCall) -> Outcome:
        outcome = self._as_older_code(site)
        if outcome.verdict != "matches":
            return outcome
        if call := disturbed_call(self.alignment, *site.pairs[0]):
            return Outcome("unchecked", f"`{label_of(call)}` may have side effects, and is not run as it was")
        return self._as_other_callee(site) or self._as_array(site) or self._as_newer_code(site) or outcome

    def _as_other_callee(self, site: CheckedCall) -> Outcome | None:
        """A variable that holds a class of MindSpore's may hold one of the project's elsewhere."""
        old = self.alignment.old
        if not function_names(old, site.call):
            return None
        for callee in Code(old).value(site.call.func).options:
            if isinstance(callee, Class) and not inherited_constructor(lineage(*callee)):
                return Outcome("unchecked", f"it may also make a `{callee.node.name}`")
        return None

    def _as_array(self, site: CheckedCall) -> Outcome | None:
        """That a method was edited does not show its receiver to be a Tensor. None if no array minds."""
        old, callee = self.alignment.old, site.call.func
        if not site.name.startswith("Tensor.") or not isinstance(callee, ast.Attribute):
            return None
        receiver, code = callee.value, Code(old)
        held = code.receiver(callee)
        # The compiler takes no array that is computed as the program runs.
        if held.is_a(ARRAY) is NOT or (not held.is_seen_as(ARRAY) and code.compiled(site.call) is SURE):
            return None
        outcome = replace(self, arrays=self.programs.key(old, receiver))._read_as(site, self.releases.target)
        if outcome.verdict == "matches" or not outcome.old_runs:
            return None
        if held.is_seen_as(ARRAY):
            return outcome._replace(detail=f"for a NumPy array, {outcome.detail}")
        return Outcome("unchecked", f"if its receiver is a NumPy array, {outcome.detail}")

    def _as_newer_code(self, site: CheckedCall) -> Outcome | None:
        """Nor does an edit show that the call needed one. None if it is right for any possible release."""
        readings = _readings(site.name, [*self.releases.possible, self.releases.newest])
        for release in readings if len(readings) > 1 else ():
            outcome = self._read_as(site, release)
            if outcome.verdict == "differs":
                return Outcome("unchecked", IF_WRITTEN_FOR.format(label(release), outcome.detail))
        return None

    def _as_older_code(self, site: CheckedCall) -> Outcome:
        """An edit shows that the call was written before a change, so it is read that way."""
        if site.name not in REFERENCES and self._has_only_moved(site):
            return Outcome("matches", "the same name from another module, with the same arguments")
        if site.name not in REFERENCES:
            return Outcome("unchecked", f"there is no reference for `{site.name}`", old_runs=False)
        target = self.releases.target
        readings = _readings(site.name, self.releases.possible)
        current = references_for(site.name, target)
        earlier = [release for release in readings if references_for(site.name, release) != current]
        others = [
            r
            for r in _readings(site.name, [r for r in self.releases.known if r <= target])
            if r not in readings
        ]
        outcomes: list[Outcome] = []
        for group in (earlier, [r for r in readings if r not in earlier], others):
            for release in group:
                outcome = self._read_as(site, release)
                if outcome.old_runs and self.releases.possible != [release] and len(readings + others) > 1:
                    outcome = outcome._replace(detail=f"{outcome.detail} (read as code for {label(release)})")
                if outcome.verdict == "matches":
                    return outcome
                outcomes.append(outcome)
            if ran := [outcome for outcome in outcomes if outcome.old_runs]:
                return ran[0]
        return (
            outcomes[0]
            if outcomes
            else Outcome("unchecked", f"no release up to the target has `{site.name}`")
        )

    def _has_only_moved(self, site: CheckedCall) -> bool:
        alignment = self.alignment
        new = site.pairs[0][1] if site.pairs else None
        if not isinstance(new, ast.Call) or [*map(short_name, function_names(alignment.new, new))] != [
            site.name
        ]:
            return False
        before, after = (
            [*map(alignment.spelling, (*call.args, *call.keywords))] for call in (site.call, new)
        )
        return before == after

    def unchanged(self, site: CheckedCall) -> Outcome | None:
        """None when the call needs no change."""
        readings = _readings(site.name, self.releases.possible)
        if site.is_guess and not _may_be_tensor_input(self.alignment.old, site):
            return None
        outcomes = {
            release: None if self._binds_alike(site, release) else self._read_as(site, release)
            for release in readings
        }
        doubts = [(release, item) for release, item in outcomes.items() if item and item.verdict != "matches"]
        fine = len(doubts) < len(outcomes)
        ran = [(release, item) for release, item in doubts if item.old_runs]
        if not ran:
            return None if fine or site.is_guess or not doubts else doubts[0][1]
        release, outcome = ran[0]
        if site.is_guess:
            return Outcome("unchecked", f"if this is a method of a Tensor, {outcome.detail}")
        if REFERENCES[site.name][0].optional and outcome.verdict == "differs":
            return Outcome(
                "unchecked", f"it changed in a way that matters only to some programs: {outcome.detail}"
            )
        is_probed = any(map(is_operator, function_names(self.alignment.old, site.call)))
        if is_probed and references_for(site.name, self.releases.target) and outcome.new_raises:
            return Outcome("unchecked", f"its calls cannot be seen, and for some {outcome.detail}")
        if fine and outcome.verdict == "differs":
            detail = IF_WRITTEN_FOR.format(label(release), outcome.detail)
            return outcome._replace(verdict="unchecked", detail=detail)
        return outcome

    def _binds_alike(self, site: CheckedCall, source: Release) -> bool:
        """Whether both releases hand the same arguments to the same reference."""
        old, new = references_for(site.name, source), references_for(site.name, self.releases.target)
        if old == new:
            return True
        if len(old) != 1 or len(new) != 1 or old[0].inputs or old[0].compute is not new[0].compute:
            return False
        try:
            call = written_call(self.alignment.old, site.call)
            if old[0].parameters.text.startswith("self"):
                call.positional.insert(0, Place(self.alignment.old, site.call.func))
            bound = [
                {**found.parameters.defaults, **found.fixed, **bind_roles(found.parameters, call)}
                for found in (*old, *new)
            ]
        except (BindError, Unchecked):
            return False
        # A parameter that the reference does not cover is at its default, where it does nothing.
        left, right = ({role: value for role, value in side.items() if old[0].covers(role)} for side in bound)
        return left == right

    def _read_as(self, site: CheckedCall, source: Release) -> Outcome:
        outcome = self._by_value(site, source)
        if outcome.verdict != "matches" or not site.rewritten:
            return outcome
        old, new = Place(self.alignment.old, site.call), Place(self.alignment.new, site.pairs[0][1])
        if transform_name(old):
            # An adapter may stand around it.
            inner = (Place(new.module, part) for part in parts(new.node))
            made = next(filter(transform_name, inner), None)
            if made is None:
                return outcome
            return on_images(self.programs, old, made, source, self.releases.target) or outcome
        if site.name == "mindspore.load_param_into_net":
            return shared_earlier(new) or outcome
        return outcome

    def _by_value(self, site: CheckedCall, source: Release) -> Outcome:
        old, new = self.alignment.old, self.alignment.new
        if not site.pairs:
            return Outcome("unchecked", "nothing in the new file corresponds to it")
        value, new_value = site.pairs[0]
        focus = frozenset((site.call, new_value))
        targets, new_targets = _stored(old, value), _stored(new, new_value)
        if not targets:
            return self._outwards(site, site.pairs, focus, source)
        same_targets = [*map(ast.unparse, targets)] == [*map(ast.unparse, new_targets)]
        first = self._outwards(site, site.pairs, focus, source) if same_targets else None
        if first is None or (len(targets) > 1 and first.verdict != "matches"):
            first = self._by_name(site, targets, new_targets, focus, source)
        self.programs.followed.add(value)
        is_used_alike = same_targets and not any(map(self._is_edited, _readers(old, targets)))
        if (first.verdict == "matches" and is_used_alike) or not first.old_runs:
            return first
        # The code that reads the result may have been changed to suit it, or to spoil it.
        later = [*self._by_use(site, targets, focus | {*targets, *new_targets}, source)]
        return _overall(first, later)

    def _ask(
        self, site: CheckedCall, old: Any, new: Any, focus: frozenset[ast.AST], source: Release, **more: Any
    ) -> Outcome:
        question = Question(
            self.programs, Place(self.alignment.old, site.call), old, new, focus, arrays=self.arrays, **more
        )
        return answer(question, source, self.releases.target)

    def _outwards(
        self, site: CheckedCall, pairs: list[Pair], focus: frozenset[ast.AST], source: Release
    ) -> Outcome:
        """A difference does not count if the expression around it makes up for it."""
        old, new = self.alignment.old, self.alignment.new
        outcomes: list[Outcome] = []
        for left, right in pairs[:_MOST_PAIRS]:
            if outcomes and (isinstance(left, _LOSSY) or len(self.alignment.spelling(left)) > _LARGEST_OUTER):
                break
            outcome = self._ask(
                site,
                lambda evaluator, node=left: evaluator.evaluate(old, node, TENSOR),
                lambda evaluator, node=right: evaluator.evaluate(new, node, TENSOR),
                focus | {right} if not outcomes else focus,
                source,
                is_discarded=isinstance(old.parents[left], ast.Expr)
                or [*map(ast.unparse, _stored(old, left))] == ["_"],
            )
            if outcome.verdict == "matches":
                return outcome
            outcomes.append(outcome)
            if not outcomes[0].old_runs:
                break
        return outcomes[0]

    def _by_name(
        self,
        site: CheckedCall,
        targets: list[ast.expr],
        new_targets: list[ast.expr],
        focus: frozenset[ast.AST],
        source: Release,
    ) -> Outcome:
        """Compare what the two assignments leave in the variables of the same name."""
        old, new = self.alignment.old, self.alignment.new
        nearby = {ast.unparse(item): item for item in (*self._set_nearby(site), *new_targets)}
        named = [item for item in targets if ast.unparse(item) != "_"]
        needed = [
            item
            for item in named
            if ast.unparse(item) in nearby or not isinstance(item, ast.Name) or reads(old, item.id, item)
        ]
        if not needed or not all(ast.unparse(item) in nearby for item in needed):
            if len(targets) != len(new_targets):
                return Outcome(
                    "unchecked", "its results go to other variables, whose uses cannot be followed"
                )
            pairs = [pair for pair in zip(targets, new_targets, strict=True) if pair[0] in (named or targets)]
        else:
            pairs = [(item, nearby[ast.unparse(item)]) for item in needed]

        def values(module: Module, side: int) -> Any:
            def compute(evaluator: CallInterpreter) -> Any:
                found = tuple(evaluator.bound(Place(module, pair[side]), TENSOR) for pair in pairs)
                return found if len(found) > 1 else found[0]

            return compute

        return self._ask(site, values(old, 0), values(new, 1), focus, source)

    def _set_nearby(self, site: CheckedCall) -> list[ast.expr]:
        """What the new statements beside the site's set, since one statement may have become several."""
        new = self.alignment.new
        statement = new.statement(site.pairs[0][1])
        added = [item for item in new.block(statement) if item not in self.alignment.partners]
        return [target for item in added if isinstance(item, ast.Assign) for target in stores(item)]

    def _by_use(
        self, site: CheckedCall, targets: list[ast.expr], focus: frozenset[ast.AST], source: Release
    ) -> Iterator[tuple[Outcome, bool]]:
        """The outcome at each read of the result, and whether that read was edited."""
        old = self.alignment.old
        readers = _readers(old, targets)
        if not all(isinstance(target, ast.Name) for target in targets) or len(readers) > _MOST_USES:
            return
        for use in readers:
            pairs = counterparts(self.alignment, extent(old, use), ())
            edited = self._is_edited(use) or not pairs
            lost = Outcome("unchecked", f"the use of its result at line {use.lineno} has no counterpart")
            known, self.programs.accounted = self.programs.accounted, set()
            try:
                outcome = self._outwards(site, pairs, focus, source) if pairs else lost
                # An edit that could not be checked here is left to be a site of its own.
                known.update(self.programs.accounted if outcome.verdict != "unchecked" else ())
            finally:
                self.programs.accounted = known
            yield outcome, edited

    def _is_edited(self, use: ast.AST) -> bool:
        return self.alignment.old.statement(use) in self.alignment.edited


def _readers(module: Module, targets: list[ast.expr]) -> list[ast.Name]:
    return [use for name in targets if isinstance(name, ast.Name) for use in reads(module, name.id, name)]


def _overall(first: Outcome, later: list[tuple[Outcome, bool]]) -> Outcome:
    """From the outcome at the site, and those at the reads of its result with whether each was edited."""
    if later and all(outcome.verdict == "matches" for outcome, _ in later):
        return max((outcome for outcome, _ in later), key=lambda outcome: outcome.error or 0)
    wrong = next((outcome for outcome, _ in later if outcome.verdict == "differs"), None)
    unclear = next((outcome for outcome, edited in later if edited and outcome.verdict == "unchecked"), None)
    if first.verdict == "differs":
        return first if wrong or not unclear else unclear
    return wrong or first


def _may_be_tensor_input(module: Module, site: CheckedCall) -> bool:
    """A method of a function's parameter, in a file that uses MindSpore. `dataset.repeat(n)` is not one."""
    receiver = getattr(site.call.func, "value", site.call)
    is_parameter = any(isinstance(binder.node, ast.arg) for binder in binders(module, receiver))
    is_repetition = site.name == "Tensor.repeat" and len(site.call.args) + len(site.call.keywords) < 2
    return (
        site.name.startswith("Tensor.")
        and is_parameter
        and not is_repetition
        and bool(library_imports(module, LIBRARY))
    )


def _readings(name: str, releases: Sequence[Release]) -> list[Release]:
    """The latest of the releases for each meaning that a name has in them, latest first."""
    latest = {tuple(references_for(name, release)): release for release in releases}
    return sorted((release for meaning, release in latest.items() if meaning), reverse=True)


def _stored(module: Module, value: ast.expr) -> list[ast.expr]:
    """The variables and attributes that get the value of an assignment's whole right side."""
    statement = module.parents[value]
    if not isinstance(statement, ast.Assign) or statement.value is not value or len(statement.targets) > 1:
        return []
    items = targets_of(statement)
    return items if not any(isinstance(item, (ast.Starred, ast.Tuple, ast.List)) for item in items) else []
