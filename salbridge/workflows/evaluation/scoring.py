"""Every metric for each frame, and their means by group."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from salbridge.attention.maps import density_map, gaze_map, resize_map
from salbridge.attention.metrics import METRICS, Scorer, Truth, Values, flat_pixels
from salbridge.bridge.geometry import Floats, Lens
from salbridge.errors import InputError
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import Example

T = TypeVar("T")
R = TypeVar("R")


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `Executor.map`, but it takes items only as it gets to them."""
    count = os.cpu_count() or 1
    running: deque[Future[R]] = deque()
    with ThreadPoolExecutor(count) as workers:
        for item in items:
            running.append(workers.submit(work, item))
            if len(running) > 4 * count:
                yield running.popleft().result()
        yield from (job.result() for job in running)


def truth_of(example: Example) -> Truth:
    """From the frame's current fixations alone. The stored saliency map also holds older ones."""
    if example.fov is None:
        density = density_map(*example.size, example.fixations, example.sigma_px)
    else:
        lens = Lens(example.fov, *example.size)
        sigma_deg = float(np.degrees(example.sigma_px / lens.focal[0]))
        density = gaze_map(lens, example.fixations, [1.0] * len(example.fixations), sigma_deg)
    if "instances" not in example.files:
        return Truth(density)
    instances = read_picture(example.files["instances"], cv2.IMREAD_UNCHANGED)
    if instances.shape != density.shape:
        raise InputError(f"{example.files['instances']} is not its frame's size, or has colours. Build it again.")
    return Truth(density, instances)


class Judge:
    """Scores maps of a dataset's frames. For the shuffled AUC, each frame's negatives are all the others' gaze."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._points = np.concatenate([example.fixations for example in examples])
        self._sizes = np.repeat([each.size for each in examples], [len(each.fixations) for each in examples], axis=0)
        self._everyones = lru_cache(maxsize=16)(self._counted)

    def _counted(self, size: tuple[int, int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        points = np.minimum(self._points * (size / self._sizes), np.subtract(size, 1))
        return np.unique(flat_pixels(points, size[0]), return_counts=True)

    def score(self, example: Example, values: Values) -> list[float]:
        """`values` spans the frame, at any resolution."""
        if values.shape != example.size[::-1]:
            values = resize_map(values.astype(np.float32), *example.size)
        return Scorer(values, example.fixations).all(truth_of(example), *self._everyones(example.size))


def means(scores: Floats) -> dict[str, float | None]:
    """Of each metric, over the rows that have it."""
    known = {name: column[~np.isnan(column)] for name, column in zip(METRICS, scores.T, strict=True)}
    return {name: float(column.mean()) if len(column) else None for name, column in known.items()}


def grouped(labels: Iterable[str]) -> dict[str, list[int]]:
    """The indices of each label, in the labels' order."""
    groups = defaultdict(list)
    for index, label in enumerate(labels):
        groups[label].append(index)
    return dict(sorted(groups.items()))
