"""Linear and nearest-neighbour resizing, under each way of placing the samples."""

import math
from typing import Annotated, Any

import numpy as np

from migrate.verify.reference.names import V2
from migrate.verify.reference.registry import reference
from migrate.verify.reference.samplers import COUNT, NUMBER, Count, Draw, Flag, Sampler, one_of, tensors
from migrate.verify.reference.values import Array, Unchecked, affordable, is_int, is_sequence, require, spread


def _rank(draw: Draw) -> int:
    return 3 if draw.known.get("mode") == "linear" else 4


def _size(draw: Draw) -> tuple[int, ...]:
    return tuple(size + 3 for size in draw.sizes(_rank(draw) - 2))


def _scales(draw: Draw) -> tuple[float, ...]:
    return (1.0, 1.0, *(size / 2 for size in draw.sizes(_rank(draw) - 2)))


Size = Annotated[Any, Sampler(_size, COUNT)]
Scales = Annotated[Any, Sampler(_scales, NUMBER)]
ResizeMode = Annotated[str, one_of("bilinear")]
Sampling = Annotated[str, one_of("align_corners", "half_pixel", "asymmetric")]
# Few channels, because the output sizes in real code are large.
Signal = Annotated[Array, tensors(lambda draw: draw.tensor(*draw.planes(), *draw.sizes(_rank(draw) - 2)))]
_PLACEMENT = "align_corners=False, half_pixel_centers=False"
_NEW = "size=None, scale_factor=None, mode='nearest', align_corners=None, recompute_scale_factor=None"
_OLD = "x, roi=None, scales=None, sizes=None, coordinate_transformation_mode:sampling='align_corners', mode="


def _positions(old: int, new: int, sampling: str) -> Array:
    """Where in the input each output sample lies."""
    steps = np.arange(new, dtype=np.float64)
    if sampling == "align_corners":
        return steps * (old - 1) / max(new - 1, 1)
    return (steps + 0.5) * old / new - 0.5 if sampling == "half_pixel" else steps * old / new


def _resized(x: Array, size: Any, sampling: str, nearest: bool = False) -> Array:
    size = size.tolist() if isinstance(size, np.ndarray) else size
    require(is_sequence(size) and len(size) == x.ndim - 2, f"the size {size} does not fit rank {x.ndim}")
    require(all(is_int(length) and length > 0 for length in size), "a size has to be a positive integer")
    affordable([*x.shape[:2], *size])
    result = x if nearest else x.astype(np.result_type(x, np.float32))
    for axis, new in enumerate(size, 2):
        affordable([*result.shape[:axis], new, *result.shape[axis + 1 :]])
        old = x.shape[axis]
        at = np.clip(_positions(old, new, sampling), 0, old - 1)
        below = np.floor(at + (0.5 if nearest and sampling != "asymmetric" else 0)).astype(int)
        lower, upper = result.take(below, axis), result.take(np.minimum(below + 1, old - 1), axis)
        share = (at - below).astype(np.float32).reshape(-1, *[1] * (x.ndim - axis - 1))
        if not nearest:
            # In place, since a literal size may ask for millions of pixels.
            upper -= lower
            upper *= share
            lower += upper
        result = lower
    return result.astype(x.dtype, copy=False)


def _sampling(align_corners: object, half_pixel_centers: object) -> str:
    require(isinstance(align_corners, bool) and isinstance(half_pixel_centers, bool), "it expects flags")
    require(not (align_corners and half_pixel_centers), "corners and half pixels exclude each other")
    return "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"


@reference("ops.ResizeBilinear", f"size, {_PLACEMENT}", "x, /", until="2.3.0rc1")
@reference("ops.ResizeBilinearV2", _PLACEMENT, "x, size, /", since=V2)
def bilinear(x: Signal, size: Size, align_corners: Flag, half_pixel_centers: Flag) -> Array:
    require(x.ndim == 4, "it takes a tensor of rank 4")
    return _resized(x, size, _sampling(align_corners, half_pixel_centers))


@reference(
    "nn.ResizeBilinear",
    "half_pixel_centers=False",
    "x, size=None, scale_factor=None, align_corners=False",
    until="2.3.0rc1",
)
def bilinear_cell(
    x: Signal, size: Size, scale_factor: Count, align_corners: Flag, half_pixel_centers: Flag
) -> Array:
    require((size is None) != (scale_factor is None), "it needs either a size or a scale factor")
    size = [length * scale_factor for length in x.shape[2:]] if size is None else size
    return bilinear(x, size, align_corners, half_pixel_centers)


@reference("ops.ResizeNearestNeighbor", "size, align_corners=False", "x, /", until="2.3.0rc1")
@reference("ops.ResizeNearestNeighbor", f"size, {_PLACEMENT}", "x, /", since="2.3.0rc1")
def nearest_neighbour(x: Signal, size: Size, align_corners: Flag, half_pixel_centers: Flag = False) -> Array:
    return _resized(x, size, _sampling(align_corners, half_pixel_centers), nearest=True)


@reference("ops.interpolate", f"{_OLD}'bilinear'", until="1.9")
@reference("ops.interpolate", f"{_OLD}'linear'", since="1.9", until=V2)
def interpolated_by_name(
    x: Signal, mode: ResizeMode, scales: Scales, sizes: Size, sampling: Sampling
) -> Array:
    require(x.ndim == {"linear": 3, "bilinear": 4}.get(mode), f"mode {mode!r} does not fit rank {x.ndim}")
    require(sampling in ("align_corners", "half_pixel", "asymmetric"), f"{sampling!r} is no sampling")
    require((sizes is None) != (scales is None), "it needs either sizes or scales")
    if sizes is None:
        require(len(scales) == x.ndim and tuple(scales[:2]) == (1, 1), "it needs a scale for each axis")
        sizes = [int(scale * length) for scale, length in zip(scales[2:], x.shape[2:], strict=True)]
    return _resized(x, sizes, sampling)


@reference("ops.interpolate", f"input:x, {_NEW}", since=V2)
@reference("nn.Upsample", _NEW, "x", since=V2)
def interpolated(
    x: Signal,
    mode: ResizeMode,
    size: Size,
    scale_factor: Annotated[Any, one_of(2.0, 1.5)],
    align_corners: Flag,
    recompute_scale_factor: Flag,
) -> Array:
    require((size is None) != (scale_factor is None), "it needs either a size or a scale factor")
    require(isinstance(mode, str), f"{mode!r} is no mode")
    if mode not in ("nearest", "linear", "bilinear") or x.ndim > 4:
        raise Unchecked(f"there is no reference for mode {mode!r} at rank {x.ndim}")
    require(
        x.ndim == {"linear": 3, "bilinear": 4}.get(mode, x.ndim), f"mode {mode!r} does not fit rank {x.ndim}"
    )
    if size is None:
        scales = spread(scale_factor, x.ndim - 2)
        require(all(isinstance(scale, float) for scale in scales), "a scale factor has to be a float")
        require(
            recompute_scale_factor, "this mode takes a scale factor only with `recompute_scale_factor=True`"
        )
        size = [math.floor(scale * length) for scale, length in zip(scales, x.shape[2:], strict=True)]
    if mode == "nearest":
        require(align_corners is None, "mode 'nearest' does not take `align_corners`")
        return _resized(x, spread(size, x.ndim - 2), "asymmetric", nearest=True)
    return _resized(x, spread(size, x.ndim - 2), "align_corners" if align_corners else "half_pixel")


@reference(
    "ops.ResizeLinear1D",
    "coordinate_transformation_mode:sampling='align_corners'",
    "x, size, /",
    mode="linear",
)
def linear(x: Signal, size: Size, sampling: Sampling, mode: str) -> Array:
    return interpolated_by_name(x, mode, None, size, sampling)


_VOLUME = "output_size:size=None, scales=None"


@reference("ops.UpsampleNearest3D", _VOLUME, "x, /", since=V2, until="2.1", nearest=True)
@reference("ops.UpsampleNearest3D", "", f"x, {_VOLUME}", since="2.1", nearest=True)
@reference("ops.UpsampleTrilinear3D", f"{_VOLUME}, align_corners=False", "x, /", since=V2, until="2.1")
@reference("ops.UpsampleTrilinear3D", "align_corners=False", f"x, {_VOLUME}", since="2.1")
def upsampled_volume(
    x: Annotated[Array, tensors(lambda draw: draw.tensor(*draw.planes(), *draw.sizes(3)))],
    size: Annotated[Any, Sampler(lambda draw: draw.sizes(3), COUNT)],
    scales: Annotated[Any, Sampler(lambda draw: (2.0, 1.0, 3.0), one_of(2.0, 3.0))],
    align_corners: Flag = False,
    nearest: bool = False,
) -> Array:
    require((size is None) != (scales is None), "it needs either a size or scales")
    if size is None:
        size = [int(scale * length) for scale, length in zip(scales, x.shape[2:], strict=True)]
    return _resized(
        x, size, "asymmetric" if nearest else _sampling(align_corners, not align_corners), nearest
    )
