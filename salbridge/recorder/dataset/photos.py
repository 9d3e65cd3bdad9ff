"""Imports a folder of `images/` and `fixations.csv` as a dataset."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from salbridge.attention.maps import density_map
from salbridge.bridge.messages import Context
from salbridge.errors import InputError
from salbridge.pictures import pictures_in, read_picture
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.layout import FORMAT, Info, ground_truth_pictures
from salbridge.recorder.dataset.writing import Item, write_dataset
from salbridge.recorder.tables import Row, read_table

SIGMA_OF_WIDTH = 0.03


class Fixation(NamedTuple):
    """NaN stands for a position that is missing."""

    x: float
    y: float
    observer: str
    duration_ms: float | None = None


Photos = Iterable[tuple[Path, list[Fixation]]]


def child_named(folder: Path, name: str) -> Path | None:
    """Ignores letter case, as Windows does."""
    return next((child for child in sorted(folder.iterdir()) if child.name.casefold() == name), None)


def holds_photos(source: Path) -> bool:
    return source.is_dir() and bool(child_named(source, "images") or child_named(source, "fixations.csv"))


def import_photos(
    source: Path, out: Path, sigma_px: float | None, context: Context, progress: Progress = silent
) -> Info:
    images, table = child_named(source, "images"), child_named(source, "fixations.csv")
    if not images or not table:
        raise InputError(f"{source} must hold both images/ and fixations.csv (image, observer, x, y, duration_ms).")
    rows = list(read_table(table, ("image", "x", "y"), "a table of fixations"))
    if not rows:
        raise InputError(f"{table} has a header but no fixations.")
    if all(abs(row.optional_number(axis) or 0) <= 1.5 for row in rows for axis in "xy"):
        raise InputError(
            f"{table}: every x and y is near 0 to 1. They must be pixels: multiply them by the image size."
        )
    grouped = _by_picture(rows, images)
    photos = ((path, list(map(_fixation, own))) for path, own in grouped.items())
    return write_photos(out, photos, len(grouped), "photos with fixations", sigma_px, context, progress)


def _fixation(row: Row) -> Fixation:
    x, y = (math.nan if (value := row.optional_number(axis)) is None else value for axis in "xy")
    observer = re.sub(r"^(\d+)[.,]0$", r"\1", row.text("observer"))  # pandas writes 1 as 1.0 beside a blank
    return Fixation(x, y, observer, row.optional_number("duration_ms"))


def write_photos(
    out: Path, photos: Photos, count: int, origin: str, sigma_px: float | None, context: Context, progress: Progress
) -> Info:
    if sigma_px is not None and not 0.5 <= sigma_px < 10_000:
        raise InputError(f"--sigma-px must be at least half a pixel, not {sigma_px}")
    blur = f"{sigma_px:g} pixels" if sigma_px else f"{SIGMA_OF_WIDTH:.0%} of the image's width"
    info = Info(format=FORMAT, settings={"sigma_px": sigma_px})
    info.notes.append(f"Imported from {origin}. Ground truth is all of a photo's fixations, with σ = {blur}.")
    return write_dataset(out, _items(photos, count, sigma_px, context, info, progress), info)


def _by_picture(rows: list[Row], images: Path) -> dict[Path, list[Row]]:
    grouped: dict[Path, list[Row]] = {path: [] for path in pictures_in(images)}
    named = defaultdict(set)
    for path in grouped:
        for name in (path.name, path.name.casefold(), path.stem.casefold()):
            named[name].add(path)
    for row in rows:
        name = PureWindowsPath(row.text("image")).name  # takes either kind of slash
        matches = named[name] or named[name.casefold()]
        if len(matches) != 1:
            raise row.error("image", f"which names {len(matches) or 'no'} pictures in {images}.")
        grouped[next(iter(matches))].append(row)
    return grouped


def _items(
    photos: Photos, count: int, sigma_px: float | None, context: Context, info: Info, progress: Progress
) -> Iterator[Item]:
    outside = blank = kept = 0
    for done, (path, found) in enumerate(photos, 1):
        rgb = read_picture(path)
        height, width = rgb.shape[:2]
        fixations, pixels = [], []
        for x, y, observer, duration_ms in found:
            if math.isnan(x + y):
                blank += 1
            elif not (0 <= x < width and 0 <= y < height):
                outside += 1
            else:
                who = {"participant": observer, "duration_ms": duration_ms}
                fixations.append({"x": x, "y": y, "age": 0, "weight": 1.0, **who})
                pixels.append((x, y))
        kept += len(pixels)
        sigma, points = sigma_px or SIGMA_OF_WIDTH * width, np.array(pixels)
        pictures = ground_truth_pictures(density_map(width, height, points, sigma), points) if pixels else {}
        metadata = {"width": width, "height": height, "sigma_px": sigma, "source_name": path.name}
        metadata |= {"gaze_state": "steady" if pixels else "lost", "synthetic": False, "unseen_scene": False}
        metadata |= {"time_pressure": context.time_pressure, "risky": context.risky}
        if path.suffix.lower() in (".jpg", ".jpeg", ".png"):
            yield Item(pictures, metadata, fixations, {"images": (path.suffix.lower(), path.read_bytes())})
        else:
            yield Item({**pictures, "images": rgb}, metadata, fixations)
        progress("Importing photos", done, count)
    if outside > kept:
        raise InputError(
            f"{outside} of {outside + kept} fixations lie outside their picture. x and y must be its pixels."
        )
    info.notes.append(
        f"{kept} fixations are kept. Left out: {outside} outside their picture, {blank} without a position."
    )
