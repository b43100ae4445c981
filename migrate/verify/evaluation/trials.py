"""Evaluate an old and a new expression on the same seeded inputs, and say whether they agree."""

import ast
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from migrate.api.releases import Release
from migrate.semantics.branches import conditions
from migrate.source.module import Place
from migrate.verify.evaluation.additions import AddedObject
from migrate.verify.evaluation.agreement import Difference, largest_error, show
from migrate.verify.evaluation.interpreter import label_of
from migrate.verify.evaluation.invocation import CallInterpreter
from migrate.verify.evaluation.runner import Operator
from migrate.verify.evaluation.state import Grain, Trial
from migrate.verify.model import Verdict
from migrate.verify.pairing.programs import Programs
from migrate.verify.reference.samplers import Draw
from migrate.verify.reference.values import Raises, Record, Refusal, Token, Unchecked, is_sequence

TRIALS = 16
_ATTEMPTS = 64
# A result this large is slow to compute, and shows a mistake at once.
_LARGE = 100_000
_TRIALS_IF_LARGE = 4
_STRANGER = "it depends on `{}`, which only the new code reads or calls"
_SHIFTED = "`{}` changes, and is read at another point than it was"
_TAKEN_APART = "an argument was edited too, and no values could be found for its parts"


class Outcome(NamedTuple):
    verdict: Verdict
    detail: str
    error: float | None = None
    counterexample: tuple[str, ...] = ()
    old_runs: bool = True
    new_raises: bool = False
    needs_parts: bool = False
    """An argument was drawn as a whole, and the new code reads its parts."""


@dataclass(frozen=True)
class Question:
    """Do two computations give the same?"""

    programs: Programs
    site: Place
    """The old call, which has to be evaluated on the way."""
    old: Callable[[CallInterpreter], Any]
    new: Callable[[CallInterpreter], Any]
    focus: frozenset[ast.AST]
    is_discarded: bool = False
    is_call: bool = True
    """False where `site` is another kind of edit, which `old` evaluates in its own way."""
    arrays: Hashable | None = None


class _Failure(NamedTuple):
    size: int
    outcome: Outcome
    is_unusual: bool = False


def answer(question: Question, source: Release, target: Release) -> Outcome:
    with np.errstate(all="ignore"):
        first = _answer(question, source, target, "mixed")
        if first.old_runs and not first.needs_parts:
            return first
        second = _answer(question, source, target, "parts" if first.old_runs else "wholes")
        return second if second.old_runs else first


@dataclass
class _Tally:
    """What the trials of one question have shown."""

    obstacles: Counter[str] = field(default_factory=Counter)
    failures: list[_Failure] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    wanted: int = TRIALS
    is_numeric: bool = False
    is_object: bool = False
    refusals: int = 0

    def add(self, expected: Any, found: float | _Failure) -> None:
        if isinstance(found, _Failure):
            self.failures.append(found)
        else:
            self.errors.append(found)
        size = _size(expected)
        self.is_numeric |= size > 0 or isinstance(expected, (int, float, Refusal))
        self.is_object = isinstance(expected, Record)
        self.refusals += isinstance(expected, Refusal)
        if size > _LARGE:
            self.wanted = _TRIALS_IF_LARGE

    @property
    def outcome(self) -> Outcome:
        errors = self.errors
        if self.failures:
            _, worst, is_unusual = min(
                self.failures, key=lambda f: (f.outcome.verdict != "differs", f.is_unusual, f.size)
            )
            if is_unusual and errors and worst.verdict == "differs":
                return worst._replace(
                    verdict="unchecked", detail=f"for some kinds of value only, {worst.detail}"
                )
            return worst
        if not errors:
            return Outcome("unchecked", self.obstacles.most_common(1)[0][0], old_runs=False)
        trials = f"{len(errors)} trial{'s' * (len(errors) != 1)}"
        if self.refusals:
            return Outcome("matches", f"refuses the same {self.refusals} of {len(errors)} values", 0.0)
        if self.is_numeric:
            return Outcome("matches", f"largest error {max(errors):.2g} in {trials}", max(errors))
        return Outcome(
            "matches", f"the same {'effective arguments' if self.is_object else 'result'} in {trials}"
        )


def _answer(question: Question, source: Release, target: Release, grain: Grain) -> Outcome:
    tally = _Tally()
    for number in range(_ATTEMPTS):
        trial = Trial(question.programs, Draw(number), grain, arrays=question.arrays)
        for test, taken, _ in conditions(*question.site):
            trial.branches[question.programs.key(question.site.module, test)] = taken
        settled = len(trial.branches)
        old = CallInterpreter(trial, source, True, question.focus)
        try:
            expected = _result(question.old, old)
            if question.is_call and question.site.node not in old.evaluated:
                raise Unchecked("its result cannot be followed")
        except Raises as error:
            tally.obstacles[f"no inputs were found on which the old call works: {error}"] += 1
        except Unchecked as error:
            tally.obstacles[str(error)] += 1
        else:
            new = CallInterpreter(trial, target, False, question.focus)
            tally.add(expected, _compare(question, expected, old, new))
        is_drawn = trial.has_choice or not all(isinstance(v, Token) for _, v in trial.variables.values())
        is_fixed = len(trial.branches) == settled and not is_drawn
        if is_fixed or len(tally.errors) + len(tally.failures) >= tally.wanted:
            break
    return tally.outcome


def _result(compute: Callable[[CallInterpreter], Any], evaluator: CallInterpreter) -> Any:
    try:
        value = compute(evaluator)
        return evaluator.probe(value) if isinstance(value, (Operator, AddedObject)) else value
    except Refusal as refusal:
        return refusal.with_traceback(None)


def _compare(
    question: Question, expected: Any, old: CallInterpreter, new: CallInterpreter
) -> float | _Failure:
    """The largest error, if the two sides agree."""
    trial, found = old.trial, None
    try:
        found = _result(question.new, new)
        error = largest_error(
            *(_effect(value) if question.is_discarded else value for value in (expected, found))
        )
        if len(old.shards) != len(new.shards):
            raise Difference("only one side has a shard strategy")
        for shards in zip(old.shards, new.shards, strict=True):
            largest_error(*shards)
        # A drawn value may agree by chance.
        if trial.unshared:
            raise Unchecked(_STRANGER.format(label_of(trial.unshared[0])))
        if trial.shifted:
            raise Unchecked(_SHIFTED.format(label_of(trial.shifted[0])))
        return error
    except Unchecked as reason:
        return _Failure(0, Outcome("unchecked", str(reason)))
    except Raises as reason:
        shown, difference = "raises", Difference(f"the new call raises: {reason}")
    except Difference as found_difference:
        # Its traceback holds this frame, and with that the files' trees.
        shown, difference = show(found), found_difference.with_traceback(None)
    inputs = [
        (name, value) for name, value in trial.variables.values() if name and not isinstance(value, Token)
    ]
    lines = (
        *(f"{name} = {show(value)}" for name, value in inputs),
        f"old: {show(expected)}",
        f"new: {shown}",
    )
    outcome = Outcome("differs", str(difference), difference.error, lines, new_raises=shown == "raises")
    if any(whole not in new.read and inner & new.read for whole, inner in trial.wholes.items()):
        outcome = Outcome("unchecked", _TAKEN_APART, needs_parts=True)
    elif replaced := [name for key, name in trial.constants.items() if key not in new.read]:
        outcome = Outcome("unchecked", f"it depends on `{replaced[0]}`, whose value is not known")
    elif trial.strangers:
        outcome = Outcome("unchecked", _STRANGER.format(label_of(trial.strangers[0])))
    return _Failure(_size([value for _, value in inputs]), outcome, trial.draw.was_unusual)


def _effect(value: Any) -> Any:
    """What matters of a result that nobody reads: what the call did, and whether it raised."""
    while is_sequence(value) and value:
        value = value[0]
    return value if isinstance(value, (Record, Refusal)) else None


def _size(value: Any) -> int:
    if isinstance(value, Record):
        return _size([*value.fields.values()])
    return (
        sum(map(_size, value)) if is_sequence(value) else value.size if isinstance(value, np.ndarray) else 0
    )
