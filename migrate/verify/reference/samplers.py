"""Draw values for a call's free variables, such that mistakes show.

A reference names the sampler of each parameter in its annotation.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from migrate.verify.reference.values import Array, distinct, is_int, spread

_SIZES = (2, 3, 4, 5, 6, 7)
_LATE = 40
_ONES, _LARGE_COUNTS = 9, (5, 13)
"""The trials whose counts are 1, and those on which every other count is large."""
_UNUSUAL_TENSORS = {
    **dict.fromkeys((2, 10), (1.0, np.float16)),
    **{trial: (scale, np.float32) for trial, scale in {4: 1e3, 6: 1e-7, 12: 1e6, 14: 1e-4}.items()},
}
"""The scale and the dtype on some trials. They show a cast, a bound or an epsilon that has come or gone."""


class Draw:
    """The random choices of one trial."""

    def __init__(self, trial: int) -> None:
        self.trial = trial
        self.random = random.Random(trial)
        self.known: dict[str, Any] = {}
        """The arguments of the current call that already have a value."""
        self.was_unusual = False
        self._counted = 0
        self._unused: list[int] = []
        self._named: dict[str, int] = {}

    def unusual(self) -> bool:
        """Whether to draw a form that the variable may well never have, such as a pair for a padding."""
        self.was_unusual |= self.trial % 4 == 3
        return self.trial % 4 == 3

    def size(self, name: str | None = None) -> int:
        """A size unlike the last few. A name always gives the same one."""
        if name in self._named:
            return self._named[name]
        self._unused = self._unused or self.random.sample(_SIZES, len(_SIZES))
        size = self._unused.pop()
        if name:
            self._named[name] = size
        return size

    def count(self) -> int:
        """Late trials, which come only when the early ones failed, suit code such as `channels // 16`."""
        self._counted += 1
        if self.trial == _ONES or self.trial == _LARGE_COUNTS[self._counted % 2]:
            self.was_unusual = True
            return 1 if self.trial == _ONES else 512 + self.size()
        return self.size() * (48 if self.trial >= _LATE else 1)

    def sizes(self, count: int) -> tuple[int, ...]:
        return tuple(self.size() for _ in range(count))

    def planes(self) -> tuple[int, int]:
        """Two images or two channels, in turn. A literal size may make each very large."""
        return (2, 1) if self.trial % 2 else (1, 2)

    def tensor(self, *shape: int) -> Array:
        values = distinct(shape, self.random.getrandbits(32))
        if self.trial not in _UNUSUAL_TENSORS:
            return values
        self.was_unusual = True
        scale, dtype = _UNUSUAL_TENSORS[self.trial]
        return (values * scale).astype(dtype)

    def rank(self) -> int:
        """A rank that has the axes which the call names."""
        named = [axis for axis in spread(self.known.get("axis"), 1) if is_int(axis) and abs(axis) < 8]
        least = max([2, *(axis + 1 if axis >= 0 else -axis for axis in named)])
        return max(least, self.random.choice((2, 3, 4, 4))) + self.unusual()


@dataclass(frozen=True)
class Sampler:
    sample: Callable[[Draw], Any] | None
    """None draws a token."""
    item: "Sampler | None" = None
    """The kind of its elements and operands, when that is another."""
    first: "Sampler | None" = None
    """The kind of its first element, when that is yet another."""
    stage: int = 0
    """Later stages are drawn to fit the earlier ones."""
    whole: bool = False
    """Draw a value for a whole expression, whose parts would not fit each other if drawn one by one."""
    tokens: bool = False
    """The reference does not look inside the value."""
    is_tensor: bool = False
    as_float: "Sampler | None" = None
    """What to draw instead for a number that is known to be no int."""

    def element(self, index: int) -> "Sampler":
        return (self.first if index == 0 else None) or self.item or self


def one_of(*values: Any) -> Sampler:
    return Sampler(lambda draw: draw.random.choice(values))


def tensors(sample: Callable[[Draw], Any], stage: int = 1) -> Sampler:
    return Sampler(sample, stage=stage, whole=True, is_tensor=True)


def of_rank(rank: int) -> Sampler:
    return tensors(lambda draw: draw.tensor(*draw.sizes(rank)))


def _like_x(draw: Draw) -> Array:
    """Every other trial reaches past the call's own thresholds, and meets one of them exactly."""
    first = draw.known.get("x")
    if draw.trial >= _LATE and first is None:
        return draw.tensor(*draw.planes(), *(32 * size for size in draw.sizes(2)))
    if isinstance(first, np.ndarray):
        # Without its first axis, it is broadcast.
        drawn = draw.tensor(*first.shape[first.ndim > 1 and draw.unusual() :])
    else:
        drawn = draw.tensor(*draw.sizes(draw.rank()))
    others = [draw.known.get(role) for role in ("x", "y", "low", "high")]
    limits = [value for value in others if isinstance(value, (int, float))]
    if draw.trial % 2 and limits:
        drawn *= 1 + max(map(abs, limits))
        drawn.flat[:1] = limits[0]
    elif draw.trial % 2 and isinstance(first, np.ndarray):
        drawn.flat[:1] = first.flat[:1]
    return drawn


ANY = Sampler(None, stage=3, tokens=True)
COUNT = Sampler(Draw.count)
NUMBER = Sampler(lambda draw: round(draw.random.uniform(0.1, 2), 2))
FLAG = one_of(False, True)
AXIS = one_of(0, 1, 2, -1, -2)
TENSOR = tensors(_like_x)
SHAPE = Sampler(lambda draw: draw.sizes(2), COUNT)

Anything = Annotated[Any, ANY]
Count = Annotated[Any, COUNT]
Number = Annotated[Any, NUMBER]
Flag = Annotated[Any, FLAG]
Axis = Annotated[Any, AXIS]
Axes = Annotated[Any, Sampler(lambda draw: draw.random.choice((0, 1, -1, 2, (0, 1), (1, 2))), AXIS)]
Rate = Annotated[Any, Sampler(lambda draw: draw.random.choice((0.1, 0.2, 0.3, 0.65, 0.8)))]
Dtype = Annotated[Any, one_of(np.dtype("float16"), np.dtype("float32"))]
Sizes = Annotated[Any, SHAPE]
Tensor = Annotated[Array, TENSOR]
Operand = Annotated[Any, Sampler(_like_x, stage=1, whole=True)]
"""A tensor or a number."""
Tensors = Annotated[Any, Sampler(lambda draw: [draw.tensor(2, 3, 4) for _ in range(2)], TENSOR, stage=1)]
Image = Annotated[Array, of_rank(4)]
