"""What the references compute with, besides NumPy arrays and Python's own values."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MAX_ELEMENTS = 2**23
_SMALL = 1024


class Raises(Exception):
    """The release would raise here. The message says why."""


class Refusal(Raises):
    """A validator does its job. This is its result, which both sides have to share."""

    def __init__(self, error: type[Exception]) -> None:
        super().__init__(f"refuses the value with a {error.__name__}")
        self.error = error


class Unchecked(Exception):
    """The references cannot say what happens. The message is the reason that the user sees."""


@dataclass(frozen=True)
class Token:
    """A value of which nothing is known but which one it is."""

    key: Hashable
    label: str = field(compare=False)
    maker: str = field(default="", compare=False)
    """The class or function whose result it is, where that is known."""


class Record:
    """An object, such as a layer, described by all that decides what it does."""

    def __init__(self, name: str, /, **fields: Any) -> None:
        self.name, self.fields = name, fields
        self.maker = ""
        """The reference that made it. Two records may be equal without having the same."""
        self.attributes: dict[str, Any] = {}
        """What new code has set on it."""


class PlainArray(np.ndarray[Any, Any]):
    """A NumPy array of the user's. Any other array of a trial stands for a Tensor."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Raises(message)


def is_int(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list))


def affordable(shape: Iterable[int]) -> tuple[int, ...]:
    """Call this before making an array whose size comes from the user's literals."""
    sizes = tuple(shape)
    require(all(is_int(size) and size >= 0 for size in sizes), f"{sizes} is not a shape")
    if len(sizes) > 16 or math.prod(max(size, 1) for size in sizes) > MAX_ELEMENTS:
        raise Unchecked(f"it needs a tensor of more than {MAX_ELEMENTS:,} elements")
    return sizes


def distinct(shape: Iterable[int], seed: int = 0) -> Array:
    """Values between -2 and 2, no two of them equal, in no order."""
    sizes = affordable(shape)
    size = math.prod(sizes)
    return (_small_shuffled(size, seed).copy() if size <= _SMALL else _shuffled(size, seed)).reshape(sizes)


def _shuffled(size: int, seed: int) -> Array:
    generator = np.random.default_rng(seed)
    steps = generator.permutation(size) + generator.uniform(0.2, 0.8, size)
    return np.asarray(steps * 4 / max(size, 1) - 2, np.float32)


# Every site's trials use the same seeds, and starting a generator takes longer than drawing from it.
_small_shuffled = lru_cache(maxsize=2048)(_shuffled)


def spread(value: Any, count: int) -> Any:
    """One value for each of `count` dimensions."""
    return tuple(value) if is_sequence(value) else (value,) * count


def axes(x: Array, axis: Any) -> tuple[int, ...]:
    """None and `()` stand for every axis."""
    named = () if axis is None else spread(axis, 1)
    require(all(map(is_int, named)), "an axis has to be an integer")
    require(all(-x.ndim <= item < x.ndim for item in named), f"a tensor of rank {x.ndim} has no axis {axis}")
    return tuple(item % x.ndim for item in named) or tuple(range(x.ndim))


def one_axis(x: Array, axis: Any) -> int:
    require(is_int(axis), f"the axis has to be one integer, not {axis}")
    return axes(x, axis)[0]
