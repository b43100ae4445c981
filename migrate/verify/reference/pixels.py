"""The pixels that an image transform gives, in PIL and in OpenCV."""

from collections.abc import Callable
from typing import Any

import numpy as np

from migrate.verify.reference.values import Array, Token, affordable, is_int, is_sequence, require, spread

_Settings = dict[str, Any]
_UNKNOWN_SIZE = 5
_LARGEST_SIDE = 1024


def pattern(height: int = 7, width: int = 10) -> Array:
    """An 8-bit image without smooth areas, which would hide a change of interpolation."""
    shape = affordable((height, width, 3))
    return (np.arange(height * width * 3) * 37 % 251).astype(np.uint8).reshape(shape)


def _known(value: Any, otherwise: Any) -> Any:
    """Both sides have the same unknown argument, so any value will do for it."""
    is_known = all(not isinstance(item, Token) for item in (value if is_sequence(value) else [value]))
    return value if is_known else otherwise


def _size(settings: _Settings) -> Any:
    size = _known(settings["size"], _UNKNOWN_SIZE)
    require(all(is_int(side) and side > 0 for side in spread(size, 2)), f"{size} is not a size")
    return size if max(spread(size, 2)) <= _LARGEST_SIDE else _UNKNOWN_SIZE


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance < 1, near, np.where(distance < 2, far, 0))


def _weights(old: int, new: int, method: str, in_pil: bool) -> Array:
    """How much of each old row goes into each new one."""
    scale = old / new
    centres = (np.arange(new) + 0.5) * scale
    if method == "NEAREST":
        return np.eye(old).take((centres if in_pil else np.arange(new) * scale).astype(int), 0)
    # PIL widens its filter to shrink, and leaves out what lies beyond the edge. OpenCV repeats the edge.
    rows = np.arange(old) if in_pil else np.arange(-2, old + 2)
    distance = np.abs(rows + 0.5 - centres[:, None]) / (max(scale, 1) if in_pil else 1)
    weights = (
        np.maximum(1 - distance, 0) if method == "BILINEAR" else _cubic(distance, -0.5 if in_pil else -0.75)
    )
    return np.asarray(weights / weights.sum(1, keepdims=True) @ np.eye(old)[rows.clip(0, old - 1)])


def _resampled(image: Array, size: tuple[int, int], settings: _Settings, in_pil: bool) -> Array | None:
    label = getattr(settings["interpolation"], "label", "")
    method = label.removeprefix("Inter.") if label.startswith("Inter.") else "BILINEAR"
    if method not in ("NEAREST", "BILINEAR", "BICUBIC"):
        return None
    result = image.astype(np.float64)
    for axis in (1, 0):
        weights = _weights(image.shape[axis], size[axis], method, in_pil)
        result = np.moveaxis(np.tensordot(weights, result, (1, axis)), 0, axis)
        if image.dtype == np.uint8 and (in_pil or axis == 0):
            result = np.floor(result + 0.5).clip(0, 255)
    return result.astype(image.dtype)


def _resize(image: Array, settings: _Settings, in_pil: bool) -> Array | None:
    size = _size(settings)
    if is_int(size):
        shorter = min(image.shape[:2])
        size = [side * size // shorter for side in image.shape[:2]]
    require(len(size) == 2, "the size is no number and no pair")
    return _resampled(image, tuple(size), settings, in_pil)


def _resized_crop(image: Array, settings: _Settings, in_pil: bool) -> Array | None:
    return _resampled(image[1:, 2:], spread(_size(settings), 2), settings, in_pil)


def _center_crop(image: Array, settings: _Settings, in_pil: bool) -> Array:
    height, width = spread(_size(settings), 2)
    image = np.resize(image, (height + 3, width + 5, *image.shape[2:]))
    top, left = (round(margin / 2) if in_pil else margin // 2 for margin in (3, 5))
    return image[top : top + height, left : left + width]


def _to_tensor(image: Array, settings: _Settings, in_python: bool) -> Array:
    require(in_python or image.dtype != np.int64, "it takes no int64")
    channels_first = np.atleast_3d(image).transpose(2, 0, 1)
    scaled = channels_first / 255 if in_python else channels_first.astype(np.float32) / np.float32(255)
    return np.asarray(scaled.astype(_dtype(settings["output_type"])))


def _dtype(value: Any) -> Any:
    return value if isinstance(value, (np.dtype, type)) else np.float32


def _normalize(image: Array, settings: _Settings, in_python: bool) -> Array:
    """The constructor has worked out its pixels. In Python, it keeps the dtype that it gets."""
    require(not in_python or image.dtype.kind == "f", "it takes only floats")
    return np.asarray(settings["pixels"].astype(image.dtype if in_python else np.float32))


def _rescale(image: Array, settings: _Settings, in_python: bool) -> Array:
    return np.asarray(image * _known(settings["rescale"], 0.5) + _known(settings["shift"], 1), np.float32)


PIXELS_OF: dict[str, Callable[[Array, _Settings, bool], Array | None]] = {
    "Resize": _resize,
    "RandomResizedCrop": _resized_crop,
    "CenterCrop": _center_crop,
    "ToTensor": _to_tensor,
    "Normalize": _normalize,
    "Rescale": _rescale,
    "TypeCast": lambda image, settings, _: image.astype(_dtype(settings["data_type"])),
    "HWC2CHW": lambda image, *_: np.atleast_3d(image).transpose(2, 0, 1),
    "Invert": lambda image, *_: 255 - image,
    **dict.fromkeys(("Pad", "RandomCrop"), lambda image, settings, _: settings["pixels"]),
    **dict.fromkeys(("HorizontalFlip", "RandomHorizontalFlip"), lambda image, *_: image[:, ::-1]),
    **dict.fromkeys(("VerticalFlip", "RandomVerticalFlip"), lambda image, *_: image[::-1]),
    **dict.fromkeys(("ToPIL", "ToNumpy"), lambda image, *_: image),
}
"""None for settings whose pixels are not worked out here. A random transform makes one fixed choice."""
