"""Predicts attention for picture files."""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from salbridge.attention.maps import resize_map
from salbridge.attention.overlays import captioned, heat_overlay
from salbridge.bridge.messages import Context
from salbridge.errors import InputError
from salbridge.model.inference import Model
from salbridge.outputs import new_files, require_absent
from salbridge.pictures import pictures_in, read_picture, write_picture
from salbridge.progress import Progress, silent


def predict_files(
    model: Model,
    sources: Sequence[Path],
    out: Path,
    context: Context,
    *,
    variance: bool = False,
    progress: Progress = silent,
) -> int:
    """Write a map and an overlay for each picture, or each in a folder. Return how many there were."""
    paths = list(dict.fromkeys(p for source in sources for p in (pictures_in(source) if source.is_dir() else [source])))
    if not paths:
        raise InputError(f"There are no pictures in {sources[0]}.")
    endings = [(".npy", "_overlay.jpg"), ("_variance.npy", "_variance.jpg")][: 1 + variance]
    names = [path.stem + ending for path in paths for pair in endings for ending in pair]
    name, count = Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} of the pictures would be saved as {name}. Rename them, or give each its own --out.")
    for name in names:
        require_absent(out / name)

    def write(folder: Path, path: Path) -> None:
        rgb, colours = read_picture(path), (cv2.COLORMAP_INFERNO, cv2.COLORMAP_VIRIDIS)
        for values, colour, (array, overlay) in zip(model.predict(rgb, context), colours, endings, strict=False):
            np.save(folder / (path.stem + array), resize_map(values, rgb.shape[1], rgb.shape[0]))
            picture = heat_overlay(rgb, values, colour_map=colour)
            if model.settings.origin.synthetic:
                picture = captioned(picture, "learnt from synthetic gaze")
            write_picture(folder / (path.stem + overlay), picture)

    with new_files(out) as folder, ThreadPoolExecutor(os.cpu_count()) as workers:
        for done, _ in enumerate(workers.map(partial(write, folder), paths), 1):
            progress("Predicting", done, len(paths))
    return len(paths)
