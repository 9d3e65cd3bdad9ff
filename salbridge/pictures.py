"""Picture files. OpenCV's own file functions cannot open non-ASCII paths on Windows."""

import base64
import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from salbridge.errors import InputError

Picture = NDArray[Any]
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")


def read_picture(path: Path, flags: int = cv2.IMREAD_COLOR_RGB) -> Picture:
    data = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(data, flags) if data.size else None
    if picture is None:
        raise InputError(f"{path} is damaged, or is not a picture. Save it again as PNG or JPEG.")
    return picture


def _png(picture: Picture) -> bytes:
    """Of 8 or 16 bits. OpenCV's takes four times as long, and would be most of building a dataset."""
    (height, width), samples = picture.shape[:2], picture.astype(picture.dtype.newbyteorder(">"), order="C", copy=False)
    rows = samples.reshape(height, -1).view(np.uint8)
    step, steps = rows.shape[1] // width, np.empty((height, 1 + rows.shape[1]), np.uint8)
    steps[:, 0], steps[:, 1 : 1 + step] = 1, rows[:, :step]  # the filter Sub: each byte less the last pixel's
    np.subtract(rows[:, step:], rows[:, :-step], out=steps[:, 1 + step :])
    header = struct.pack(">IIBB3x", width, height, 8 * picture.itemsize, 2 if picture.ndim == 3 else 0)
    chunks = b"IHDR" + header, b"IDAT" + isal_zlib.compress(steps.data, 2), b"IEND"
    framed = ((len(chunk) - 4).to_bytes(4) + chunk + isal_zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    return b"".join([b"\x89PNG\r\n\x1a\n", *framed])


def encode_picture(picture: Picture, suffix: str) -> bytes:
    """Encode an RGB or one-channel picture as ".png" or ".jpg"."""
    if suffix == ".png":
        return _png(picture)
    stored = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, stored)[1].tobytes()


def picture_uri(picture: Picture, width: int = 400) -> str:
    size = width, max(1, width * picture.shape[0] // picture.shape[1])
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return "data:image/jpeg;base64," + base64.b64encode(encode_picture(small, ".jpg")).decode()


def write_picture(path: Path, picture: Picture) -> None:
    path.write_bytes(encode_picture(picture, path.suffix))


def pictures_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
