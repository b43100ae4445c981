"""Convolution and average pooling as functions."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from migrate.verify.reference.names import V2
from migrate.verify.reference.registry import reference
from migrate.verify.reference.samplers import Draw, Flag, one_of, tensors
from migrate.verify.reference.values import Array, Unchecked, affordable, is_int, require, spread

Step = Annotated[Any, one_of(1, 2, 3)]
Padding = Annotated[Any, one_of(0, 1, 2)]
PadMode = Annotated[str, one_of("valid", "same", "pad")]


def _groups(draw: Draw) -> int:
    group = draw.known.get("group")
    return group if isinstance(group, int) and group > 0 else 1


def _feature_map(draw: Draw) -> Array:
    reach = max(spread(draw.known.get("kernel", 3), 1)) * max(spread(draw.known.get("dilation", 1), 1))
    return draw.tensor(2, 2 * _groups(draw), reach + draw.size(), reach + draw.size())


FeatureMap = Annotated[Array, tensors(_feature_map)]
Filters = Annotated[Array, tensors(lambda draw: draw.tensor(3 * _groups(draw), 2, 2, 3))]


def _pair(value: Any) -> tuple[int, int]:
    *_, height, width = spread(value, 2)
    require(is_int(height) and is_int(width) and min(height, width) > 0, f"{value!r} is no size or step")
    return height, width


def _windows(
    x: Array, kernel: Any, stride: Any, dilation: Any, pad_mode: Any, padding: Any, fill: float
) -> Array:
    """Axes: batch, channel, output row, output column, window row, window column."""
    require(
        x.ndim == 4 and str(pad_mode).lower() in ("valid", "same", "pad"), "the rank or `pad_mode` is wrong"
    )
    steps, gaps, sides = _pair(stride), _pair(dilation), spread(padding, 4)
    sides = (sides[0], sides[0], sides[1], sides[1]) if len(sides) == 2 else sides
    require(pad_mode.lower() == "pad" or not any(sides), "a padding needs `pad_mode='pad'`")
    reach = [(size - 1) * gap + 1 for size, gap in zip(_pair(kernel), gaps, strict=True)]
    added = [sides[:2], sides[2:]]
    if pad_mode.lower() == "same":
        lacking = [
            max((math.ceil(length / step) - 1) * step + size - length, 0)
            for length, step, size in zip(x.shape[2:], steps, reach, strict=True)
        ]
        added = [(total // 2, total - total // 2) for total in lacking]
    affordable([*x.shape[:2], x.shape[2] + sum(added[0]), x.shape[3] + sum(added[1])])
    padded = np.pad(x, [(0, 0), (0, 0), *added], constant_values=fill)
    windows = sliding_window_view(padded, reach, (2, 3))[
        :, :, :: steps[0], :: steps[1], :: gaps[0], :: gaps[1]
    ]
    affordable(windows.shape)
    return windows


@reference(
    "ops.conv2d", "inputs:x, weight, pad_mode='valid', padding=0, stride=1, dilation=1, group=1", until=V2
)
@reference(
    "ops.conv2d",
    "input:x, weight, bias=None, stride=1, pad_mode='valid', padding=0, dilation=1, groups:group=1",
    since=V2,
)
def convolved(
    x: FeatureMap,
    weight: Filters,
    pad_mode: PadMode,
    padding: Padding,
    stride: Step,
    dilation: Step,
    group: Step,
    bias: Annotated[Any, tensors(lambda draw: draw.tensor(3 * _groups(draw)))] = None,
) -> Array:
    require(is_int(group) and x.shape[1] == weight.shape[1] * group, "the channels do not fit the groups")
    windows = _windows(x, weight.shape[2:], stride, dilation, pad_mode, padding, 0)
    affordable([len(x), len(weight), *windows.shape[2:4]])
    parts = zip(np.split(windows, group, 1), np.split(weight, group), strict=True)
    result = np.concatenate([np.einsum("nchwij,ocij->nohw", *part) for part in parts], 1)
    return np.asarray(result if bias is None else result + bias.reshape(-1, 1, 1))


@reference(
    "ops.avg_pool2d", "x, kernel_size:kernel=1, strides=1, pad_mode='valid', data_format='NCHW'", until=V2
)
@reference("ops.AvgPool", "kernel_size:kernel=1, strides=1, pad_mode='valid', data_format='NCHW'", "x, /")
def averaged_by_mode(
    x: FeatureMap, kernel: Step, strides: Step, pad_mode: PadMode, data_format: Annotated[str, one_of("NCHW")]
) -> Array:
    """The padding does not count towards the average."""
    require(str(pad_mode).lower() != "pad" and data_format in ("NCHW", "NHWC"), "the mode or format is wrong")
    order = (0, 3, 1, 2) if data_format == "NHWC" else (0, 1, 2, 3)
    windows = _windows(x.transpose(order), kernel, strides, 1, pad_mode, 0, np.nan)
    return np.asarray(np.nanmean(windows, (4, 5))).transpose(np.argsort(order))


@reference(
    "ops.avg_pool2d",
    "input_x:x, kernel_size:kernel=1, stride=1, padding=0, ceil_mode=False, count_include_pad=True, "
    "divisor_override=0",
    since=V2,
)
def averaged(
    x: FeatureMap, kernel: Step, stride: Step, padding: Padding, ceil_mode: Flag, count_include_pad: Flag
) -> Array:
    require(all(map(is_int, spread(padding, 1))), f"{padding!r} is no padding")
    if ceil_mode:
        raise Unchecked("there is no reference for `ceil_mode`")
    windows = _windows(x, kernel, stride, 1, "pad", padding, 0 if count_include_pad else np.nan)
    return np.asarray(np.nanmean(windows, (4, 5)))


@reference(
    "ops.MaxPool",
    "ksize:kernel=1, strides=1, padding:pad_mode='valid', data_format='NCHW'",
    "x, /",
    until="1.2",
)
@reference(
    "ops.MaxPool",
    "kernel_size:kernel=1, strides=1, pad_mode='valid', data_format='NCHW'",
    "x, /",
    since="1.2",
)
def largest_by_mode(x: FeatureMap, kernel: Step, strides: Step, pad_mode: PadMode) -> Array:
    require(str(pad_mode).lower() != "pad", "the mode is wrong")
    return np.asarray(_windows(x, kernel, strides, 1, pad_mode, 0, -np.inf).max((4, 5)))


@reference("ops.AdaptiveMaxPool2D", "output_size:size, return_indices=False", "x, /", until=V2)
@reference("ops.AdaptiveMaxPool2D", "output_size:size", "x, /", since=V2, until="2.6", return_indices=True)
@reference("ops.AdaptiveMaxPool2D", "output_size:size", "x, /", since="2.6", return_indices=True, whole=-1)
@reference("nn.AdaptiveMaxPool2d", "output_size:size, return_indices=False", "x, /")
@reference("ops.adaptive_max_pool2d", "input_x:x, output_size:size, return_indices=False", until=V2)
@reference("ops.adaptive_max_pool2d", "input:x, output_size:size, return_indices=False", since=V2)
def adaptive_largest(x: FeatureMap, size: Step, return_indices: Flag, whole: int | None = None) -> Any:
    """The size `whole` keeps an axis as it is. An index counts through a channel's rows and columns."""
    height, width = x.shape[-2:]
    rows, columns = _pair(
        [old if new == whole else new for new, old in zip(spread(size, 2), (height, width), strict=True)]
    )
    if rows * columns > 4096:
        raise Unchecked("it pools into more than 4,096 cells")
    flat, places = x.reshape(*x.shape[:-2], -1), np.arange(height * width).reshape(height, width)
    picks = []
    for row, column in np.ndindex(rows, columns):
        cell = places[
            row * height // rows : math.ceil((row + 1) * height / rows),
            column * width // columns : math.ceil((column + 1) * width / columns),
        ].ravel()
        picks.append(cell[flat[..., cell].argmax(-1)])
    index, shape = np.stack(picks, -1), (*x.shape[:-2], rows, columns)
    values = np.take_along_axis(flat, index, -1).reshape(shape)
    return (values, index.reshape(shape)) if return_indices else values
