"""Element-wise functions, products, activations, losses and dropout."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from migrate.verify.reference.names import V2
from migrate.verify.reference.registry import reference
from migrate.verify.reference.samplers import (
    Anything,
    Axis,
    Count,
    Draw,
    Dtype,
    Flag,
    Number,
    Operand,
    Rate,
    Sampler,
    Tensor,
    one_of,
    tensors,
)
from migrate.verify.reference.values import Array, affordable, distinct, one_axis, require

_BOUNDS = "min:low=None, max:high=None"
_DIVISION = "input:x, other:y, *, rounding_mode=None"
Reduction = Annotated[str, one_of("none", "mean", "sum")]
Probabilities = Annotated[Array, tensors(lambda draw: draw.tensor(2, 3) / 4.1 + 0.5)]
Droppable = Annotated[
    Array, tensors(lambda draw: draw.tensor(5, 7, *draw.sizes(draw.known.get("rank", 3) - 2)))
]


def unary(x: Tensor, how: Callable[[Array], Array]) -> Array:
    return np.asarray(how(x))


def binary(x: Operand, y: Operand, how: Callable[[Any, Any], Array]) -> Array:
    affordable(np.broadcast_shapes(np.shape(x), np.shape(y)))
    return np.asarray(how(x, y))


_UNARY: dict[str, Callable[[Array], Array]] = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "neg": np.negative,
    "square": np.square,
}
for _word, _unary in _UNARY.items():
    reference(f"ops.{_word}", "x", until=V2, how=_unary)(unary)
    reference(f"ops.{_word}", "input:x", since=V2, how=_unary)(unary)
reference("ops.sqrt", "x", how=np.sqrt)(unary)
reference("Tensor.sqrt", "self:x", how=np.sqrt)(unary)

_BINARY: dict[str, tuple[Callable[[Any, Any], Array], str, str]] = {
    "mul": (np.multiply, "x, y", "input:x, other:y"),
    "add": (np.add, "x, y", "input:x, other:y"),
    "sub": (np.subtract, "x, y", "input:x, other:y"),
    "pow": (np.power, "x, y", "input:x, exponent:y"),
    "logaddexp": (np.logaddexp, "x1:x, x2:y", "input:x, other:y"),
}
for _word, (_binary, _old, _new) in _BINARY.items():
    reference(f"ops.{_word}", _old, until=V2, how=_binary)(binary)
    reference(f"ops.{_word}", _new, since=V2, how=_binary)(binary)
reference("ops.ge ops.greater_equal", "x, y, /", how=np.greater_equal)(binary)
reference("ops.greater ops.gt ops.tensor_gt", "x, y, /", how=np.greater)(binary)
reference("ops.Greater", "", "x, y, /", how=np.greater)(binary)


@reference("ops.equal", "x, y", until=V2, how=np.equal)
@reference("ops.equal", "input:x, other:y", since=V2, until="2.9", how=np.equal)
@reference("ops.equal", "input:x, other:y", since="2.9", how=np.equal, tensor_first=True)
@reference("ops.Equal", "", "x, y, /", until="2.9", how=np.equal)
@reference("ops.Equal", "", "x, y, /", since="2.9", how=np.equal, tensor_first=True)
@reference("ops.less", "x, y", until="2.2", how=np.less)
@reference("ops.less", "input:x, other:y", since="2.2", until="2.9", how=np.less)
@reference("ops.less", "input:x, other:y", since="2.9", how=np.less, tensor_first=True)
@reference("ops.lt ops.tensor_lt", "x, y, /", until="2.9", how=np.less)
@reference("ops.lt ops.tensor_lt", "x, y, /", since="2.9", how=np.less, tensor_first=True)
@reference("ops.Less", "", "x, y, /", until="2.9", how=np.less)
@reference("ops.Less", "", "x, y, /", since="2.9", how=np.less, tensor_first=True)
def comparison(x: Operand, y: Operand, how: Callable[[Any, Any], Array], tensor_first: bool = False) -> Array:
    require(not tensor_first or isinstance(x, np.ndarray), "its first argument has to be a tensor")
    return binary(x, y, how)


@reference("extend.add", "input:x, other:y, alpha=1", since="2.3.0rc1", until="2.4", sign=1)
@reference("extend.sub", "input:x, other:y, alpha=1", since="2.3.0rc1", until="2.4", sign=-1)
@reference("mint.add", "input:x, other:y, *, alpha=1", since="2.3", sign=1)
@reference("mint.sub", "input:x, other:y, *, alpha=1", since="2.3", sign=-1)
def scaled_sum(x: Tensor, y: Operand, alpha: Number, sign: int) -> Array:
    return binary(x, y * alpha * sign, np.add)


def _right_factor(draw: Draw) -> Array:
    return draw.tensor(draw.known["x"].shape[-1], draw.size())


@reference("ops.matmul", "x1:x, x2:y, dtype=None", until="1.8")
@reference("ops.matmul", "x1:x, x2:y", since="1.8", until=V2)
@reference("ops.matmul", "input:x, other:y", since=V2)
def matrix_product(
    x: Tensor, y: Annotated[Array, tensors(_right_factor, stage=2)], dtype: Dtype = None
) -> Array:
    affordable([x.size // x.shape[-1], y.size // x.shape[-1]])
    return np.asarray(x @ y, dtype)


@reference("ops.softmax", "x, axis=-1", until=V2)
@reference("ops.softmax", "x, axis=-1, *, dtype=None", since=V2, until="2.3.0rc1")
@reference("ops.softmax", "input:x, axis=-1, *, dtype=None", since="2.3.0rc1")
def softmax(x: Tensor, axis: Axis) -> Array:
    return np.asarray(np.exp(x) / np.exp(x).sum(one_axis(x, axis), keepdims=True))


@reference("Tensor.clip", "self:x, xmin:low, xmax:high, dtype=None", until=V2)
@reference("Tensor.clip Tensor.clamp", f"self:x, {_BOUNDS}", since=V2, until="2.3.0rc1")
@reference("Tensor.clip Tensor.clamp", f"self:x, {_BOUNDS}", since="2.3.0rc1", alike=True)
@reference("ops.clamp", f"input:x, {_BOUNDS}", since=V2, until="2.3.0rc1")
@reference("ops.clip", f"x, {_BOUNDS}", since=V2, until="2.1")
@reference("ops.clip", f"input:x, {_BOUNDS}", since="2.1", until="2.3.0rc1")
@reference("ops.clamp ops.clip", f"input:x, {_BOUNDS}", since="2.3.0rc1", alike=True)
@reference("ops.clip_by_value", "x, clip_value_min:low=None, clip_value_max:high=None")
def clipped(
    x: Operand,
    low: Annotated[Any, one_of(-1.0, -0.5)],
    high: Number,
    dtype: Dtype = None,
    alike: bool = False,
) -> Any:
    """`alike`: it takes one tensor, and bounds that are both tensors or both numbers."""
    bounds = {isinstance(bound, np.ndarray) for bound in (low, high) if bound is not None}
    require(not alike or (isinstance(x, np.ndarray) and len(bounds) == 1), "its arguments do not go together")
    if isinstance(x, (tuple, list)):
        return [clipped(item, low, high) for item in x]
    raised = x if low is None else binary(x, low, np.maximum)
    return (raised if high is None else binary(raised, high, np.minimum)).astype(
        x.dtype if dtype is None else dtype
    )


@reference("nn.BCELoss", "weight=None, reduction='none'", "logits, labels", until=V2)
@reference("nn.BCELoss", "weight=None, reduction='mean'", "logits, labels", since=V2)
def binary_cross_entropy(
    logits: Probabilities,
    labels: Probabilities,
    weight: Annotated[Any, tensors(lambda draw: draw.tensor(2, 3))],
    reduction: Reduction,
) -> Array:
    losses = -(labels * np.log(logits) + (1 - labels) * np.log(1 - logits)) * (
        1 if weight is None else weight
    )
    return np.asarray({"none": losses, "mean": losses.mean(), "sum": losses.sum()}[reduction])


@reference("ops.Dropout", "keep_prob=0.5, Seed0:seed=0, Seed1:seed2=0", "x, /")
@reference("ops.Dropout2D", "keep_prob=0.5", "x, /", rank=4)
@reference("ops.Dropout3D", "keep_prob=0.5", "x, /", rank=5)
def kept_and_mask(
    x: Droppable,
    keep_prob: Rate,
    seed: Anything = None,
    seed2: Anything = None,
    rank: int | None = None,
) -> tuple[Array, Array]:
    """Both sides get the same noise: real releases draw other masks even from the same seeds."""
    require(isinstance(keep_prob, float) or rank, "`keep_prob` has to be a float")
    require(0 <= keep_prob <= 1 and rank in (None, x.ndim), "the rate or the tensor's rank is out of range")
    noise = distinct(x.shape if rank is None else x.shape[:2] + (1,) * (rank - 2)) / 4 + 0.5
    mask = np.broadcast_to(noise < keep_prob, x.shape)
    return np.asarray(x * mask / (keep_prob or 1), x.dtype), mask if rank else mask.astype(x.dtype)


@reference("ops.dropout", "x, p=0.5, seed0:seed=0, seed1:seed2=0", until=V2)
@reference("ops.dropout2d", "x, p=0.5", until=V2, rank=4)
@reference("ops.dropout3d", "x, p=0.5", until=V2, rank=5)
def dropped_and_mask(
    x: Droppable, p: Rate, seed: Anything = None, seed2: Anything = None, rank: int | None = None
) -> tuple[Array, Array]:
    return kept_and_mask(x, 1.0 - p, rank=rank)


@reference("ops.dropout", "input:x, p=0.5, training=True, seed=None", since=V2)
@reference("ops.dropout2d", "input:x, p=0.5, training=True", since=V2, rank=4)
@reference("ops.dropout3d", "input:x, p=0.5, training=True", since=V2, rank=5)
def dropped(x: Droppable, p: Rate, training: Flag, seed: Anything = None, rank: int | None = None) -> Array:
    require(isinstance(training, bool), "`training` has to be True or False")
    return dropped_and_mask(x, p, rank=rank)[0] if training else x


@reference("nn.Dropout", "keep_prob=0.5, dtype=mindspore.float32", "x", until=V2, in_training=True)
@reference("nn.Dropout", "keep_prob=0.5, p=None, dtype=mindspore.float32", "x", since=V2, in_training=True)
def dropout_layer(x: Droppable, keep_prob: Rate, dtype: Anything, in_training: bool, p: Rate = None) -> Array:
    """Unlike the operators, it does nothing while its network is evaluated."""
    dropped = kept_and_mask(x, float(keep_prob if p is None else 1 - p))[0]
    return dropped if in_training else x


def _float_of(*operands: Any) -> type:
    """A number takes on the dtype of the tensor that it meets."""
    dtypes = {item.dtype.name for item in operands if isinstance(item, np.ndarray)}
    return np.float16 if dtypes == {"float16"} else np.float32


def _dividend(draw: Draw) -> Array:
    drawn = draw.tensor(2, 3)
    return (drawn * 20).astype(np.int32) * 2 + 1 if draw.unusual() else drawn


DIVIDEND = Sampler(_dividend, stage=1, whole=True)
Dividend = Annotated[Any, DIVIDEND]


@reference("ops.RealDiv", "", "x, y, /")
@reference("ops.Div", "", "x, y, /", until="2.3.0rc1")
@reference("ops.Div", "", "x, y, /", since="2.3.0rc1", true_division=True)
@reference("ops.div", "x, y", until=V2)
@reference("ops.div ops.divide", _DIVISION, since=V2, until="2.3.0rc1")
@reference("ops.div ops.divide", _DIVISION, since="2.3.0rc1", true_division=True)
def quotient(x: Dividend, y: Dividend, rounding_mode: Anything = None, true_division: bool = False) -> Array:
    """Integers used to be divided towards zero."""
    exact = binary(x, y, np.true_divide)
    are_integers = all(np.asarray(item).dtype.kind == "i" for item in (x, y))
    if rounding_mode is None and (true_division or not are_integers):
        return exact.astype(_float_of(x, y))
    rounded = {"floor": np.floor, "trunc": np.trunc, None: np.trunc}[rounding_mode](exact)
    return np.asarray(rounded, np.int32 if are_integers else _float_of(x, y))


@reference("ops.Xlogy", "", "x, y, /", until="2.6")
@reference("ops.Xlogy", "", "x, y, /", since="2.6", only_tensors=True)
@reference("ops.xlogy", "x, y", until=V2)
@reference("ops.xlogy", "input:x, other:y", since=V2)
def x_log_y(x: Operand, y: Operand, only_tensors: bool = False) -> Array:
    require(not only_tensors or all(isinstance(item, np.ndarray) for item in (x, y)), "it takes only tensors")
    return binary(x, np.log(y), np.multiply).astype(_float_of(x, y))


@reference(
    "ops.histc", "input:x, bins=100, min:low=0.0, max:high=0.0", since=V2, until="2.4", counts=np.int32
)
@reference("ops.histc", "input:x, bins=100, min:low=0.0, max:high=0.0", since="2.4", counts=np.float32)
@reference(
    "ops.Histogram", "bins=100, min:low=0.0, max:high=0.0", "x, /", since=V2, until="2.4", counts=np.int32
)
@reference("ops.Histogram", "bins=100, min:low=0.0, max:high=0.0", "x, /", since="2.4", counts=np.float32)
def histogram(x: Tensor, bins: Count, low: Annotated[Any, one_of(-1.0)], high: Number, counts: Any) -> Array:
    found, _ = np.histogram(x, affordable([bins])[0], None if low == high == 0 else (low, high))
    return found.astype(counts)
