"""Compare two results, and put values into words."""

import math
from typing import Any

import numpy as np

from migrate.verify.reference.values import Array, Record, Refusal, Token, is_sequence

_TOLERANCES = {2: 2e-3, 4: 1e-5, 8: 1e-9}
"""By the size of the float, as a share of the largest value."""
_VALUES_SHOWN = 8
_WIDTH = 200


class Difference(Exception):
    def __init__(self, what: str, error: float | None = None) -> None:
        super().__init__(what)
        self.error = error


def largest_error(old: Any, new: Any, where: str = "the result") -> float:
    """Raises Difference. Integers of different widths are the same numbers, as a list and a tuple are."""
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return _array_error(old, new, where)
    if is_sequence(old) and is_sequence(new):
        if len(old) != len(new):
            raise Difference(f"{where} has {len(new)} items and had {len(old)}")
        if any(isinstance(item, (np.ndarray, Record, tuple, list)) for item in old):
            pairs = enumerate(zip(old, new, strict=True))
            return max(largest_error(*pair, f"item {index} of {where}") for index, pair in pairs)
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        return max((largest_error(old[key], new[key], f"{key!r} in {where}") for key in old), default=0.0)
    if isinstance(old, Record) and isinstance(new, Record) and old.name == new.name:
        names = [n for n in old.fields | new.fields if old.fields.get(n) is not new.fields.get(n)]
        errors = (
            largest_error(old.fields.get(n), new.fields.get(n), f"`{n}` of {_owner(old, where)}")
            for n in names
        )
        return max(errors, default=0.0)
    if not _equal(old, new):
        raise Difference(f"{where} is {show(new)} and was {show(old)}")
    return 0.0


def _owner(record: Record, where: str) -> str:
    return where if where.startswith("`") else record.name


def _equal(old: Any, new: Any) -> bool:
    if is_sequence(old) and is_sequence(new):
        return all(_equal(*pair) for pair in zip(old, new, strict=False)) and len(old) == len(new)
    if isinstance(old, Refusal) and isinstance(new, Refusal):
        return old.error is new.error
    if isinstance(old, (int, float)) and isinstance(new, (int, float)):
        return old == new if isinstance(old + new, int) else math.isclose(old, new, rel_tol=1e-9)
    is_plain = not isinstance(old, (np.ndarray, dict))
    return type(old) is type(new) and is_plain and bool(old == new)


def _array_error(old: Array, new: Array, where: str) -> float:
    if old.shape != new.shape:
        raise Difference(f"{where} has shape {new.shape} and had {old.shape}")
    if old.dtype != new.dtype and not old.dtype.kind == new.dtype.kind == "i":
        raise Difference(f"{where} is {new.dtype} and was {old.dtype}")
    if np.array_equal(old, new):
        return 0.0
    left, right = old.astype(np.float64), new.astype(np.float64)
    same = (left == right) | (np.isnan(left) & np.isnan(right))
    error = float(np.nan_to_num(np.where(same, 0, np.abs(left - right)), nan=np.inf).max(initial=0))
    scale = np.abs(left[np.isfinite(left)]).max(initial=0)
    if error > (_TOLERANCES.get(old.itemsize, 0) * scale if old.dtype.kind == "f" else 0):
        raise Difference(f"{where} is off by up to {error:.3g}", error)
    return error


def show(value: Any) -> str:
    text = _show(value)
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."


def _show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        first = ", ".join(f"{item:.3g}" for item in value.flat[:_VALUES_SHOWN].tolist())
        return f"{value.dtype}{list(value.shape)} ({first}{', ...' * (value.size > _VALUES_SHOWN)})"
    if is_sequence(value):
        items = ", ".join([*map(show, value[:_VALUES_SHOWN]), *["..."] * (len(value) > _VALUES_SHOWN)])
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, Record):
        return f"{value.name}({', '.join(f'{name}={show(item)}' for name, item in value.fields.items())})"
    if isinstance(value, Token):
        return f"`{value.label}`"
    if isinstance(value, Refusal):
        return f"a {value.error.__name__}"
    if isinstance(value, float):
        return repr(float(f"{value:.4g}"))
    return (
        value.__name__
        if isinstance(value, type)
        else str(value)
        if isinstance(value, np.dtype)
        else repr(value)
    )
