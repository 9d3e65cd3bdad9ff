"""One method's scores and maps on some frames, and the file that keeps them."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from salbridge.attention.maps import resize_map
from salbridge.attention.metrics import Values
from salbridge.errors import InputError
from salbridge.outputs import replace_file
from salbridge.recorder.dataset.layout import Example
from salbridge.workflows.evaluation.scoring import Judge, in_threads

_PREVIEW = (80, 60)


def preview(values: Values) -> NDArray[np.uint8]:
    small = resize_map(values.astype(np.float32), *_PREVIEW)
    small -= min(small.min(), 0)
    return np.asarray(np.rint(small / max(float(small.max()), 1e-30) * 255), np.uint8)


def save_result(path: Path, judge: Judge, maps: Iterable[tuple[Example, Values]]) -> None:
    scores, previews = zip(*in_threads(lambda pair: (judge.score(*pair), preview(pair[1])), maps), strict=True)
    content = io.BytesIO()
    np.savez_compressed(content, scores=scores, previews=previews)
    replace_file(path, content.getvalue())


def read_result(path: Path, part: Literal["scores", "previews"]) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.asarray(np.load(file)[part])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged. Remove it, and run the same command again.") from None
