"""A folder of maps that another model made, one for each picture."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

import cv2
import numpy as np

from salbridge.attention.metrics import Values
from salbridge.errors import InputError
from salbridge.pictures import SUFFIXES, read_picture
from salbridge.recorder.dataset.layout import Example

_BEST_FIRST = [".npy", ".png", *SUFFIXES]


def map_stem(example: Example) -> str:
    """That of the photo that was imported, or else of the frame in the dataset."""
    return PurePath(example.source_name).stem or example.files["images"].stem


def find_maps(folder: Path, examples: Sequence[Example]) -> list[Path]:
    """Named as the source pictures are, or all as their copies in the dataset. Letter case matters only if it must."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that holds a .npy or PNG map for each picture.")
    files = [path for path in folder.iterdir() if path.suffix.lower() in _BEST_FIRST]
    named = defaultdict(list)
    for path in sorted(files, key=lambda path: _BEST_FIRST.index(path.suffix.lower())):
        for name in {path.stem, path.stem.casefold()}:
            named[name].append(path)

    def find(stems: list[str]) -> list[Path | None]:
        exact = [[path for path in named[stem] if path.stem == stem] or named[stem.casefold()] for stem in stems]
        return [paths[0] if paths else None for paths in exact]

    stems = [map_stem(example) for example in examples]
    found = find(stems)
    if not any(found) and any(copies := find([example.files["images"].stem for example in examples])):
        found, stems = copies, [example.files["images"].stem for example in examples]
    if missing := [stem for stem, path in zip(stems, found, strict=True) if not path]:
        raise InputError(
            f"{folder} has no map for {len(missing)} of the {len(stems)} frames, such as {missing[0]}.npy or "
            f"{missing[0]}.png. Scores are comparable only over all frames, so make the rest."
        )
    paths = [path for path in found if path]
    shared, count = Counter(paths).most_common(1)[0]
    if count > 1:
        raise InputError(f"{shared} fits {count} pictures. Name all maps as the files in the dataset's images/.")
    return paths


def read_map(path: Path, size: tuple[int, int]) -> Values:
    """`size` is that of its picture. A log-density, as DeepGaze and UniSal give, becomes the density."""
    values = np.squeeze(_array(path) if path.suffix.lower() == ".npy" else _grey(path))
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {values.dtype} of the shape {values.shape}. A map is height × width numbers.")
    if values.shape == size and size[0] != size[1]:
        raise InputError(f"{path} is {size[0]} high and {size[1]} wide, and its picture the reverse. Transpose it.")
    values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    if values.max() < 0 and abs(np.exp(values).sum(dtype=float) - 1) < 0.02:
        values = np.exp(values)
    if not np.isfinite(values).all():
        raise InputError(f"{path} holds NaN or infinite values. Make that map again.")
    return values


def _array(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file)
    except ValueError as error:
        raise InputError(f"{path} is not a plain .npy array ({error}). Save it with numpy.save.") from None


def _grey(path: Path) -> np.ndarray:
    picture = read_picture(path, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if picture.ndim == 3 and np.ptp(picture, axis=2).any():
        raise InputError(f"{path} is in colour, which hides its values. Save the map in grey, or as .npy.")
    return picture[..., 0] if picture.ndim == 3 else picture
