"""Tell for which other targets an analysis would have come out the same, from what it read about its own."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar

ReleaseBits = int
"""A bit for each known release. Bit 0 is the oldest."""
SharedWork = dict[Hashable, list[tuple[ReleaseBits, Any]]]
"""The results of each piece of work, with the targets for which they hold."""
_Result = TypeVar("_Result")


class Agreement:
    """Shared by one catalogue for each release. It keeps every answer that depends on the target."""

    def __init__(self) -> None:
        self.catalogues: list[Any] = []
        self._at = 0
        """The position of the target that is being worked for."""
        self._agreeing: ReleaseBits = -1
        """Those that have given the same answers so far."""
        self._answers: dict[Hashable, list[tuple[ReleaseBits, Any]]] = {}

    def for_all(self, work: Callable[[int], _Result]) -> Iterator[tuple[ReleaseBits, _Result]]:
        """Do some work for as few targets as will cover all. It gets the position of each."""
        left = (1 << len(self.catalogues)) - 1
        while left:
            releases, result = self.for_one(left.bit_length() - 1, work)
            yield releases & left, result
            left &= ~releases

    def for_one(self, index: int, work: Callable[[int], _Result]) -> tuple[ReleaseBits, _Result]:
        self._at = index
        return self._watch(lambda: work(index))

    def once(self, known: list[tuple[ReleaseBits, _Result]], work: Callable[[], _Result]) -> _Result:
        """A part of such work, which is only done if none of its known results holds."""
        for releases, result in known:
            if releases >> self._at & 1:
                self.narrow(releases)
                return result
        known.append(self._watch(work))
        return self.once(known, work)

    def _watch(self, work: Callable[[], _Result]) -> tuple[ReleaseBits, _Result]:
        outer, self._agreeing = self._agreeing, (1 << len(self.catalogues)) - 1
        try:
            result = work()
            return self._agreeing, result
        finally:
            self._agreeing = outer

    def narrow(self, releases: ReleaseBits) -> None:
        self._agreeing &= releases

    def answer(self, question: Callable[..., _Result], arguments: tuple[object, ...], index: int) -> _Result:
        """What the catalogue at an index says."""
        if (key := (question, arguments)) not in self._answers:
            # Only the answer counts, and not what was read to find it.
            _, answers = self._watch(lambda: [question(other, *arguments) for other in self.catalogues])
            self._answers[key] = _joined(answers)
        found: _Result
        releases, found = self._answers[key][index]
        self._agreeing &= releases
        return found


def _joined(answers: Sequence[object]) -> list[tuple[ReleaseBits, Any]]:
    """Each answer with the neighbours that give the same. They share one object."""
    found: list[tuple[ReleaseBits, Any]] = []
    for end in range(1, len(answers) + 1):
        if end == len(answers) or answers[end] != answers[end - 1]:
            found += [((1 << end) - (1 << len(found)), answers[end - 1])] * (end - len(found))
    return found


def positions(releases: ReleaseBits) -> list[int]:
    return [index for index in range(releases.bit_length()) if releases >> index & 1]
