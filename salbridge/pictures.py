"""Picture files. OpenCV's own file functions cannot open non-ASCII paths on Windows."""

import base64
from pathlib import Path
from typing import Any

import cv2
import numpy as np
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


def encode_picture(picture: Picture, suffix: str) -> bytes:
    """Encode an RGB or one-channel picture as ".png" or ".jpg"."""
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
