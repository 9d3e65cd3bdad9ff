"""Imports SALICON (Jiang et al., CVPR 2015) from the folders that its archives unpack to."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from salbridge.bridge.messages import Context
from salbridge.errors import InputError
from salbridge.extras import require
from salbridge.pictures import pictures_in
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.layout import Info
from salbridge.recorder.dataset.photos import Fixation, child_named, write_photos


def holds_salicon(source: Path) -> bool:
    if not source.is_dir() or child_named(source, "fixations.csv") or not child_named(source, "images"):
        return False
    return bool(child_named(source, "fixations") or child_named(source, "maps"))


def _split_folders(source: Path, split: str | None) -> tuple[Path, list[str]]:
    """The folder of the split's .mat files, and the names of the other splits."""
    fixations = child_named(source, "fixations")
    folders = {path.parent.name.casefold(): path.parent for path in fixations.glob("*/*.mat")} if fixations else {}
    folders.pop("test", None)  # its fixations are not public
    if not folders:
        raise InputError(
            f"{source} has no fixations/train/*.mat. Unpack SALICON's fixations.zip into its folder fixations: "
            "the blurred maps alone cannot be scored."
        )
    chosen = (split or ("train" if "train" in folders else min(folders))).casefold()
    if chosen not in folders:
        raise InputError(f"{source} has fixations for {' and '.join(sorted(folders))}, not for --split {split}.")
    return folders[chosen], sorted(folders.keys() - {chosen})


def _fixations(path: Path) -> list[Fixation]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        with path.open("rb") as file:
            observers = loadmat(file, variable_names=["gaze"])["gaze"].ravel()
        points = [np.asarray(observer["fixations"], float).reshape(-1, 2) for observer in observers]
    except (MatReadError, OSError, ValueError, TypeError, LookupError, NotImplementedError, zlib.error):
        raise InputError(
            f"{path} is damaged, or is not SALICON's: it has no gaze.fixations. Unpack it again."
        ) from None
    # MATLAB counts pixels from 1. An observer's number holds only within one picture.
    return [Fixation(x - 1, y - 1, str(number)) for number, own in enumerate(points, 1) for x, y in own.tolist()]


def import_salicon(
    source: Path, out: Path, split: str | None, sigma_px: float | None, context: Context, progress: Progress = silent
) -> Info:
    """One split, since a dataset of both would be trained on its own test."""
    require("Reading SALICON", "train", "scipy")
    folder, others = _split_folders(source, split)
    images = child_named(source, "images")
    assert images
    images = child_named(images, folder.name.casefold()) or images
    pictures = {path.stem: path for path in pictures_in(images)}
    tables = sorted(path for path in folder.glob("*.mat") if not path.name.startswith("."))
    if missing := [path for path in tables if path.stem not in pictures]:
        raise InputError(
            f"{images} has no picture for {len(missing)} of the {len(tables)} fixation files, such as "
            f"{missing[0].name}. Unpack SALICON's images.zip again."
        )
    photos: Iterator[tuple[Path, list[Fixation]]] = ((pictures[path.stem], _fixations(path)) for path in tables)
    origin = (
        f"SALICON's {folder.name} split (Jiang, Huang, Duan and Zhao, CVPR 2015), which tracked the mouse, not the eyes"
    )
    info = write_photos(out, photos, len(tables), origin, sigma_px, context, progress)
    info.notes[-1] += f" This is the {folder.name} split." + "".join(
        f" For {name}, pass --split {name}." for name in others
    )
    return info
