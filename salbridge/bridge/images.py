"""The binary parts of frames and predictions, to and from arrays."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.bridge.messages import MAX_SIDE, Part
from salbridge.bridge.wire import Bytes
from salbridge.errors import InputError

DTYPES = {
    "rgb": "uint8",
    "classes": "uint8",
    "instances": "uint16",
    "depth": "float32",
    "mean": "float32",
    "variance": "float32",
}
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)
_JPEG_TABLE_MARKERS = (0xC4, 0xDB, 0xDD, *range(0xE0, 0xF0), 0xFE, 0xFF)


def jpeg_shape(data: Bytes) -> tuple[int, int, int]:
    """Read the size from a JPEG's header, without unpacking it."""
    at = 2 if data[:2] == b"\xff\xd8" else len(data)
    while at + 9 <= len(data) and data[at] == 0xFF:
        marker, length, _, height, width = struct.unpack_from(">BHBHH", data, at + 1)
        if marker in _JPEG_FRAME_MARKERS:
            return height, width, 3
        if marker not in _JPEG_TABLE_MARKERS:  # a decoder may find another size behind it, and unpack gigabytes
            break
        at += 1 if marker == 0xFF else 2 + length
    raise InputError("rgb is given as bytes, but they are not a JPEG. Give raw pixels as a (height, width, 3) array")


def bare_jpeg(data: Bytes) -> bytes:
    """The same picture without comments, Exif and the like, or anything after its end."""
    whole, kept, at = bytes(data), [b"\xff\xd8"], 2
    while at + 4 <= len(whole) and whole[at] == 0xFF and (marker := whole[at + 1]) != 0xDA:
        end = at + (1 if marker == 0xFF else 2 + int.from_bytes(whole[at + 2 : at + 4]))
        kept += [whole[at:end]] * (marker < 0xE0 or marker == 0xEE)  # Adobe's tells how to read the colours
        at = end
    return b"".join([*kept, *whole[at:].partition(b"\xff\xd9")[:2]])


def encode_image(name: str, image: ArrayLike | bytes, *, copy: bool = True) -> tuple[Part, Bytes]:
    if name == "rgb" and isinstance(image, bytes | bytearray):
        return Part(name, "jpeg", "uint8", jpeg_shape(bytes(image))), bytes(image)
    array, dtype = np.asarray(image), np.dtype(DTYPES[name])
    if array.dtype != dtype:
        if dtype.kind == "f":
            fits = array.dtype.kind == "f"
        else:
            fits = (
                array.dtype.kind in "iu" and array.size > 0 and 0 <= array.min() <= array.max() <= np.iinfo(dtype).max
            )
        if not fits:
            unit = " metres" if name == "depth" else ""
            raise InputError(f"{name} must be {dtype}{unit}, and these {array.dtype} values do not convert to that")
    if not array.size:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    array = np.array(array, dtype, order="C", copy=copy or None)
    return Part(name, "raw", dtype.name, array.shape), array.reshape(-1).view(np.uint8).data


def check_images(parts: Sequence[Part], data: Sequence[Bytes]) -> None:
    """Raise InputError unless the parts make one frame. Parts with unknown names are let through."""
    if len(parts) != len(data) or len({part.name for part in parts}) != len(parts):
        raise InputError(f"the header must name each of the {len(data)} binary parts once")
    rgb = next((part.shape for part in parts if part.name == "rgb"), None)
    if rgb is None or len(rgb) != 3 or rgb[2] != 3 or not all(0 < side <= MAX_SIDE for side in rgb):
        raise InputError(f"rgb must have the shape (height, width, 3), at most {MAX_SIDE} a side, not {rgb}")
    for part, content in zip(parts, data, strict=True):
        if part.name not in DTYPES:
            continue
        if part.dtype != DTYPES[part.name]:
            raise InputError(f"{part.name} must be {DTYPES[part.name]}, not {part.dtype:.20}")
        if part.name != "rgb" and part.shape != rgb[:2]:
            raise InputError(f"{part.name} has the shape {part.shape}, but rgb's height and width are {rgb[:2]}")
        if (part.name, part.encoding) == ("rgb", "jpeg"):
            if jpeg_shape(content) != rgb:
                raise InputError(f"the JPEG's shape is {jpeg_shape(content)}, but the header says {rgb}")
        elif part.encoding != "raw":
            raise InputError(f"{part.name} cannot be encoded as {part.encoding:.20}: use raw, or jpeg for rgb")
        elif len(content) != (needed := math.prod(part.shape) * np.dtype(part.dtype).itemsize):
            raise InputError(f"{part.name} has {len(content)} bytes, but its shape {part.shape} needs {needed}")


def decode_image(part: Part, data: Bytes) -> NDArray[Any]:
    if part.encoding == "raw":
        return np.frombuffer(data, part.dtype).reshape(part.shape)
    import cv2  # a simulator that only sends need not load it

    rgb = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if rgb is None:
        raise InputError("the frame's JPEG is damaged")
    return rgb
