"""Answer questions that depend on one another, on demand, and circles by iteration.

An answer is a set that only grows. Every question's function has to be monotone: more in the answers that
it gets may only add to its own. The result is then the least solution, whatever was asked first.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

Key = tuple[Hashable, ...]
"""A function, and then its arguments."""
Widening = Callable[[frozenset[Any]], frozenset[Any]]
"""Gives a smaller set that covers the one that it gets."""
_EMPTY: frozenset[Any] = frozenset()
# Deeper questions wait in a list, so a long chain needs no long stack and loses nothing.
_MAX_NESTING = 30


class _Question:
    __slots__ = ("answer", "askers", "key")

    def __init__(self, key: Key) -> None:
        self.key, self.answer = key, _EMPTY
        self.askers: list[_Question] | None = []
        """Those that have used its answer, for as long as that may still grow."""


class Solver:
    def __init__(self, widenings: Mapping[Hashable, Widening]) -> None:
        self._widenings = widenings
        self._questions: dict[Key, _Question] = {}
        self._open: list[_Question] = []
        self._running: list[_Question] = []
        self._waiting: dict[_Question, None] = {}

    def ask(self, key: Key) -> frozenset[Any]:
        question = self._questions.get(key)
        if question is None:
            question = self._questions[key] = _Question(key)
            self._open.append(question)
            if not self._running:
                self._solve(question)
            elif len(self._running) < _MAX_NESTING:
                self._run(question)
            else:
                self._waiting[question] = None
        if question.askers is not None:
            question.askers.append(self._running[-1])
        return question.answer

    def _solve(self, question: _Question) -> None:
        try:
            self._run(question)
            while self._waiting:
                waiting, self._waiting = self._waiting, {}
                for unfinished in waiting:
                    self._run(unfinished)
        except BaseException:
            for unfinished in self._open:
                del self._questions[unfinished.key]
            self._running.clear()
            self._waiting.clear()
            raise
        finally:
            for finished in self._open:
                finished.askers = None
            self._open.clear()

    def _run(self, question: _Question) -> None:
        function: Any = question.key[0]
        self._running.append(question)
        grown = frozenset(function(self, *question.key[1:]))
        self._running.pop()
        if known := question.answer:
            grown |= known
        if len(grown) > 1 and (widen := self._widenings.get(function)):
            grown = widen(grown)
        if grown != known:
            question.answer = grown
            if askers := question.askers:
                self._waiting.update(dict.fromkeys(askers))
                askers.clear()
