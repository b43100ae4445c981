"""Operators that cut, pad and rearrange tensors."""

import math
from typing import Annotated, Any

import numpy as np

from migrate.verify.reference.names import V2
from migrate.verify.reference.registry import reference
from migrate.verify.reference.samplers import (
    AXIS,
    COUNT,
    SHAPE,
    Axes,
    Axis,
    Count,
    Draw,
    Dtype,
    Flag,
    Number,
    Sampler,
    Sizes,
    Tensor,
    Tensors,
    of_rank,
    one_of,
    tensors,
)
from migrate.verify.reference.values import (
    Array,
    Raises,
    Record,
    Unchecked,
    affordable,
    axes,
    is_int,
    is_sequence,
    one_axis,
    require,
    spread,
)


def _divisible(draw: Draw) -> Array:
    shape, axis, pieces = list(draw.sizes(draw.rank())), draw.known.get("axis"), draw.known.get("pieces")
    if isinstance(axis, int) and isinstance(pieces, int) and pieces > 0:
        shape[axis] *= pieces
    return draw.tensor(*shape)


def _paddable(draw: Draw) -> Array:
    pairs = draw.known.get("pairs")
    return draw.tensor(*draw.sizes(len(pairs) if isinstance(pairs, (tuple, list)) else 4))


def _indexable(draw: Draw) -> Array:
    index = draw.known.get("index")
    if index is None:
        return draw.tensor(1)
    return draw.tensor(*(abs(at) + draw.size() for at in (index if is_sequence(index) else (index, 0))))


Divisible = Annotated[Array, tensors(_divisible)]
Paddable = Annotated[Array, tensors(_paddable)]
Pairs = Annotated[Any, Sampler(lambda draw: (draw.sizes(2), draw.sizes(2)), SHAPE)]
Shifts = Annotated[Any, Sampler(lambda draw: draw.random.choice((1, -1)), COUNT)]
Vectors = Annotated[Any, Sampler(lambda draw: tuple(map(draw.tensor, draw.sizes(2))), of_rank(1), stage=1)]
Indices = Annotated[Array, tensors(lambda draw: np.array([1, 0, 1]), stage=2)]
_MOST_PIECES = 4096


@reference("ops.split", "input_x:x, axis=0, output_num:pieces=1", until=V2)
@reference("Tensor.split", "self:x, axis=0, output_num:pieces=1", until=V2)
@reference("ops.Split", "axis=0, output_num:pieces=1", "x, /")
def equal_pieces(x: Divisible, axis: Axis, pieces: Count) -> tuple[Array, ...]:
    length = x.shape[one_axis(x, axis)]
    require(is_int(pieces) and pieces > 0 and length % pieces == 0, f"{length} is no multiple of {pieces}")
    return sized_pieces(x, length // pieces, axis)


@reference("ops.split", "tensor:x, split_size_or_sections:size, axis=0", since=V2)
@reference("Tensor.split", "self:x, split_size_or_sections:size, axis=0", since=V2)
@reference("mint.split", "tensor:x, split_size_or_sections:size, dim:axis=0", since="2.3")
@reference("Tensor.split", "self:x, split_size:size, dim:axis=0", since="2.5")
def sized_pieces(x: Tensor, size: Count, axis: Axis) -> tuple[Array, ...]:
    length = x.shape[one_axis(x, axis)]
    if is_sequence(size):
        require(sum(size) == length, f"the sections {size} do not add up to {length}")
        return tuple(np.split(x, np.cumsum(size)[:-1], axis))
    require(is_int(size) and size > 0, f"a piece cannot have the size {size}")
    if length > size * _MOST_PIECES:
        raise Unchecked(f"it cuts more than {_MOST_PIECES:,} pieces")
    return tuple(np.split(x, range(size, length, size), axis))


@reference("mint.chunk", "input:x, chunks:pieces, dim:axis=0", since="2.5")
@reference("ops.chunk", "input:x, chunks:pieces, axis=0", since=V2)
@reference("Tensor.chunk", "self:x, chunks:pieces, axis=0", since=V2)
def chunks(x: Divisible, pieces: Count, axis: Axis) -> tuple[Array, ...]:
    return sized_pieces(x, math.ceil(x.shape[one_axis(x, axis)] / pieces), axis)


@reference("ops.tensor_split", "input:x, indices_or_sections:pieces, axis=0", since=V2)
def near_equal_pieces(x: Divisible, pieces: Count, axis: Axis) -> tuple[Array, ...]:
    if is_int(pieces) and pieces > _MOST_PIECES:
        raise Unchecked(f"it cuts more than {_MOST_PIECES:,} pieces")
    return tuple(np.array_split(x, pieces, one_axis(x, axis)))


@reference("ops.pad", "input_x:x, paddings:pairs", until=V2)
def padded_or_cut(x: Paddable, pairs: Pairs, mode: str = "constant", value: Any = None) -> Array:
    """A pair for each dimension, the first dimension first. A negative padding cuts."""
    require(len(pairs) == x.ndim and all(len(pair) == 2 for pair in pairs), "it needs a pair for each axis")
    added = [(max(before, 0), max(after, 0)) for before, after in pairs]
    affordable(size + sum(pair) for size, pair in zip(x.shape, added, strict=True))
    how: Any = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}[mode]
    grown = np.pad(x, added, how, **({"constant_values": value} if value else {}))
    result: Array = grown[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in pairs)]
    require(result.size, "the padding leaves nothing")
    return result


@reference("ops.Pad", "paddings:pairs", "x, /")
def padded(x: Paddable, pairs: Pairs) -> Array:
    require(isinstance(pairs, tuple), "the paddings have to be a tuple")
    require(all(side >= 0 for pair in pairs for side in pair), "a padding cannot be negative")
    return padded_or_cut(x, pairs)


@reference("ops.pad", "input_x:x, padding, mode='constant', value=None", since=V2)
def padded_from_last(
    x: Tensor, padding: Sizes, mode: Annotated[str, one_of("constant")], value: Number
) -> Array:
    require(
        all(map(is_int, padding)) and len(padding) % 2 == 0, "the padding has to be a flat list of integers"
    )
    pairs = list(zip(padding[::2], padding[1::2], strict=True))[::-1]
    return padded_or_cut(x, [(0, 0)] * (x.ndim - len(pairs)) + pairs, mode, value)


@reference("inner.Roll", "shift, axis", "x, /", until=V2)
@reference("ops.Roll", "shift, axis", "x, /", since=V2, until="2.4")
@reference("ops.Roll", "shift, axis=None", "x, /", since="2.4", until="2.6")
@reference("ops.Roll", "shifts:shift, dims:axis=None", "x, /", since="2.6")
@reference("ops.roll", "input:x, shifts:shift, dims:axis=None", since=V2)
@reference("nn.Roll", "shift, axis", "input_x:x")
def rolled(x: Tensor, shift: Shifts, axis: Axis) -> Array:
    if axis is None:
        return np.roll(x, shift)
    require(len(spread(shift, 1)) == len(spread(axis, 1)), "it needs one shift for each axis")
    return np.roll(x, spread(shift, 1), axes(x, axis))


@reference("ops.cast", "x, dtype, /")
@reference("ops.Cast", "", "x, dtype, /")
@reference("Cell.cast", "x, dtype, /", until="2.7")
@reference("Tensor.astype", "self:x, dtype, copy=True")
def cast(
    x: Annotated[Any, Sampler(lambda draw: draw.tensor(*draw.sizes(2)), whole=True)], dtype: Dtype
) -> Array:
    return np.asarray(x).astype(dtype)


@reference("ops.dtype", "x, /")
@reference("ops.DType", "", "x, /")
def type_of(x: Tensor) -> Any:
    return x.dtype


@reference("ops.shape", "input_x:x")
@reference("ops.Shape", "", "x, /")
def shape_of(x: Tensor) -> tuple[int, ...]:
    return x.shape


@reference("ops.DynamicShape", "dtype=9", "x, /", until="2.2")
@reference("ops.TensorShape", "", "x, /")
def shape_as_tensor(x: Tensor) -> Array:
    return np.array(x.shape)


def _reshapable(draw: Draw) -> Array:
    shape = draw.known.get("shape", ())
    return draw.tensor(*(size if size > 0 else draw.size() for size in reversed(_unwrapped(shape))))


def _unwrapped(values: Any) -> Any:
    """Methods take a shape as one tuple or as several arguments."""
    return values[0] if len(values) == 1 and is_sequence(values[0]) else values


@reference("ops.reshape", "input_x:x, input_shape:shape", until=V2)
@reference("ops.reshape", "input:x, shape", since=V2)
@reference("ops.Reshape", "", "x, shape, /")
@reference("Tensor.reshape Tensor.view", "self:x, *shape")
def reshaped(x: Annotated[Array, tensors(_reshapable)], shape: Sizes) -> Array:
    require(shape != (), "it needs a shape")
    require(min(_unwrapped(shape), default=0) >= -1, "only -1 stands for the remaining size")
    return x.reshape(_unwrapped(shape))


@reference("ops.flatten", "input_x:x", until=V2, start_dim=1, end_dim=-1, column=True)
@reference("ops.flatten", "input:x, order='C', *, start_dim=1, end_dim=-1", since=V2)
@reference("ops.Flatten", "", "x, /", start_dim=1, end_dim=-1, column=True)
def flattened(x: Tensor, start_dim: Axis, end_dim: Axis, column: bool = False) -> Array:
    if x.ndim == 1:
        return x.reshape(-1, 1) if column else x
    return x.reshape(*x.shape[: one_axis(x, start_dim)], -1, *x.shape[one_axis(x, end_dim) + 1 :])


@reference("ops.transpose", "input_x:x, input_perm:order", until=V2)
@reference("ops.transpose", "input:x, input_perm:order", since=V2, until="2.7.1")
@reference("ops.transpose", "input:x, dims:order", since="2.7.1")
@reference("ops.Transpose", "", "x, order, /")
def transposed(
    x: Annotated[Array, tensors(lambda draw: draw.tensor(*draw.sizes(len(draw.known["order"]))))],
    order: Annotated[Any, Sampler(lambda draw: (2, 0, 1), AXIS)],
) -> Array:
    return x.transpose(order)


@reference("Tensor.swapaxes", "self:x, axis1:axis, axis2:other", until=V2)
@reference("Tensor.swapaxes", "self:x, axis0:axis, axis1:other", since=V2)
def swapped(x: Tensor, axis: Axis, other: Axis) -> Array:
    return x.swapaxes(axis, other)


@reference("ops.squeeze", "input_x:x, axis=()", until=V2)
@reference("ops.squeeze", "input:x, axis=None", since=V2)
def squeezed(x: Annotated[Array, tensors(lambda draw: draw.tensor(1, 1, 1, 1))], axis: Axes) -> Array:
    return x.squeeze(None if axis in (None, ()) else axes(x, axis))


@reference("ops.expand_dims", "input_x:x, axis")
def expanded(x: Tensor, axis: Axis) -> Array:
    return np.expand_dims(x, axis)


@reference("ops.concat", "input_x:parts, axis=0", until=V2, how=np.concatenate)
@reference("ops.concat ops.cat", "tensors:parts, axis=0", since=V2, how=np.concatenate)
@reference("ops.stack", "input_x:parts, axis=0", until=V2, how=np.stack)
@reference("ops.stack", "tensors:parts, axis=0", since=V2, how=np.stack)
def joined(parts: Tensors, axis: Axis, how: Any) -> Any:
    affordable([sum(part.size for part in parts)])
    return how(parts, axis)


@reference("ops.tile", "input_x:x, multiples", until=V2)
@reference("ops.tile", "input:x, multiples", since=V2, until="2.3.0rc1")
@reference("ops.tile", "input:x, dims:multiples", since="2.3.0rc1")
@reference("Tensor.repeat", "self:x, *multiples", since="2.6", method=True)
def tiled(x: Tensor, multiples: Sizes, method: bool = False) -> Array:
    multiples = _unwrapped(multiples)
    require(not method or len(multiples) >= x.ndim, "it needs a count for each axis")
    affordable([x.size, *multiples])
    return np.tile(x, multiples)


@reference("Tensor.repeat", "self:x, repeats, axis=None", until="2.6")
@reference("Tensor.repeat_interleave", "self:x, repeats, dim:axis=None", since=V2)
@reference("ops.repeat_interleave", "input:x, repeats, axis=None", since=V2)
def repeated(x: Tensor, repeats: Count, axis: Axis) -> Array:
    affordable([x.size, max(spread(repeats, 1))])
    return np.repeat(x, repeats, None if axis is None else one_axis(x, axis))


@reference("ops.meshgrid", "inputs, indexing='xy'", until=V2)
@reference("ops.meshgrid", "*inputs, indexing='xy'", since=V2)
@reference("ops.Meshgrid", "indexing='xy'", "inputs, /")
def grids(inputs: Vectors, indexing: Annotated[Any, one_of("xy", "ij")]) -> tuple[Array, ...]:
    require(all(isinstance(item, np.ndarray) and item.ndim == 1 for item in inputs), "it takes vectors")
    affordable([len(inputs), *map(len, inputs)])
    return tuple(np.meshgrid(*inputs, indexing=indexing))


@reference("ops.GatherV2", "", "x, indices, axis, /", until="2.3.0rc1")
@reference("ops.Gather", "batch_dims=0", "x, indices, axis, /")
@reference("ops.gather", "input_params:x, input_indices:indices, axis, batch_dims=0")
def gathered(x: Tensor, indices: Indices, axis: Axis) -> Array:
    affordable([x.size // x.shape[one_axis(x, axis)], indices.size])
    return np.take(x, indices, axis)


@reference("ops.SameTypeShape", "", "x, y", until=V2)
@reference("ops.same_type_shape", "input_x:x, input_y:y", until=V2)
@reference("inner.SameTypeShape", "", "x, y", since=V2)
@reference("inner.same_type_shape_", "x, y", since=V2)
def first_if_alike(x: Tensor, y: Tensor) -> Array:
    if (x.shape, x.dtype) != (y.shape, y.dtype):
        raise Raises("the tensors differ in shape or type")
    return x


@reference("ops.IsClose", "rtol=1e-05, atol=1e-08, equal_nan=True", "x, y, /", until="2.5")
@reference("ops.IsClose", "rtol=1e-05, atol=1e-08, equal_nan=False", "x, y, /", since="2.5")
def closeness(x: Tensor, y: Tensor, rtol: Number, atol: Number, equal_nan: Flag) -> Record:
    """Drawn values are neither NaN nor near the tolerance, so the settings are part of the result."""
    close = np.isclose(x, y, rtol, atol, equal_nan)
    return Record("closeness", result=close, rtol=rtol, atol=atol, equal_nan=equal_nan)


@reference("mindspore.numpy.roll", "a:x, shift, axis=None", until=V2, as_float=True)
@reference("mindspore.numpy.roll", "a:x, shift, axis=None", since=V2)
def rolled_like_numpy(x: Tensor, shift: Shifts, axis: Axis, as_float: bool = False) -> Array:
    result = np.roll(x, shift, axis)
    return result.astype(np.float32) if as_float and x.dtype.kind != "f" else result


@reference("Tensor.transpose", "self:x, *order", until="2.5")
@reference("Tensor.transpose", "self:x, *order", since="2.5", swaps_pair=True)
def transposed_method(
    x: Annotated[
        Array, tensors(lambda draw: draw.tensor(*draw.sizes(len(_unwrapped(draw.known["order"])) or 3)))
    ],
    order: Annotated[Any, Sampler(lambda draw: (2, 0, 1), AXIS)],
    swaps_pair: bool = False,
) -> Array:
    return x.swapaxes(*order) if swaps_pair and len(order) == 2 else x.transpose(_unwrapped(order) or None)


@reference("Tensor.item", "self:x, index=None", until="2.3.0rc1", optional=True)
@reference("Tensor.item", "self:x, index=None", since="2.3.0rc1", until="2.5", as_number=True)
@reference("Tensor.item", "self:x", since="2.5", as_number=True, index=None)
def element(
    x: Annotated[Array, tensors(_indexable)], index: Annotated[Any, one_of(0, 1)], as_number: bool = False
) -> Any:
    found = x.item() if index is None else x.item(index)
    return found if as_number else np.asarray(found, x.dtype)
