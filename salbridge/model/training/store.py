"""Frames as the model sees them. Each is decoded and shrunk once, into a file that batches are read from."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from salbridge.attention.head_motion import turn_features
from salbridge.attention.maps import Map, resize_map
from salbridge.bridge.geometry import Floats
from salbridge.model.framing import Framing
from salbridge.model.settings import Preset, context_codes
from salbridge.model.training.examples import Indices, commonest_fov
from salbridge.pictures import Picture, read_picture
from salbridge.progress import Progress
from salbridge.recorder.dataset.layout import Example

_READ_AHEAD = 64


class Batch(NamedTuple):
    images: NDArray[np.uint8]
    contexts: NDArray[np.int64]
    motions: NDArray[np.float32]
    labels: Map
    fixations: Map
    """Each current fixation, shared among the four pixels around it."""


def _spread(points: Floats, width: int, height: int) -> Map:
    across, down = (
        np.maximum(1 - np.abs(np.arange(side) + 0.5 - points[:, [axis]] * side), 0)
        for axis, side in enumerate((width, height))
    )
    return np.asarray(np.einsum("ny,nx->yx", down, across), np.float32)


class Store:
    def __init__(self, path: Path, examples: list[Example], preset: Preset) -> None:
        self.examples, self.fov = examples, commonest_fov(examples)
        self.contexts = context_codes(*(example.context for example in examples))
        self._motions = np.array([turn_features(example.head_turns) for example in examples], np.float32)
        self._path, self._shape, self._plan = path, preset.architecture, preset.training
        image = ("image", np.uint8, (self._shape.height, self._shape.width, 3))
        self._record = np.dtype([image, ("maps", np.float16, (2, *self._shape.map_size[::-1]))])

    def fill(self, progress: Progress) -> None:
        """Write the frames that an earlier run did not get to."""
        count = len(self.examples)
        self._path.touch()
        # A power cut can leave the last batch as zeros, so that one is written again.
        done = max(self._path.stat().st_size // self._record.itemsize - _READ_AHEAD, 0)
        with self._path.open("r+b") as file, ThreadPoolExecutor(os.cpu_count()) as readers:
            file.seek(done * self._record.itemsize)
            for start in range(done, count, _READ_AHEAD):
                file.writelines(readers.map(self._encode, range(count)[start : start + _READ_AHEAD]))
                file.flush()
                os.fsync(file.fileno())
                progress("Reading the dataset", min(start + _READ_AHEAD, count), count)

    def framing(self, index: int) -> Framing:
        return Framing.between(self.examples[index].fov, self.fov)

    def points(self, index: int) -> Floats:
        """The frame's current fixations that the model can see, in shares of its view."""
        example = self.examples[index]
        shares = self.framing(index).point(example.fixations / example.size)
        return shares[((shares >= 0) & (shares < 1)).all(axis=1)]

    def batch(self, indices: Indices, mirrored: Iterable[bool] = ()) -> Batch:
        records: NDArray[Any] = np.empty(len(indices), self._record)
        with self._path.open("rb", buffering=0) as file:  # not mapped, so that the frames never count as memory
            for record, index in zip(records.view(np.uint8).reshape(len(indices), -1), indices.tolist(), strict=True):
                file.seek(index * self._record.itemsize)
                if file.readinto(record.data) != len(record):
                    raise OSError(f"{self._path} was cut short. Run the same command again")
        images, maps = np.ascontiguousarray(records["image"]), records["maps"].astype(np.float32)
        motions = self._motions[indices]
        for at in np.flatnonzero(list(mirrored)):
            images[at], maps[at] = cv2.flip(images[at], 1), maps[at, :, :, ::-1]
            motions[at, :-1:2] *= -1
        return Batch(images, self.contexts[indices], motions, maps[:, 0], maps[:, 1])

    def may_mirror(self, indices: Indices) -> NDArray[np.bool_]:
        """By default only photos: a mirrored street would be another traffic rule."""
        photos = np.array([self.examples[index].fov is None for index in indices])
        return np.asarray((self._plan.mirror == "all") | (photos & (self._plan.mirror == "photos")))

    def _encode(self, index: int) -> bytes:
        example, shape, framing = self.examples[index], self._shape, self.framing(index)
        image = framing.image(read_picture(example.files["images"]), shape.width, shape.height, shape.clahe)
        label = self._label(read_picture(example.files["saliency"], cv2.IMREAD_GRAYSCALE), example, framing)
        return image.tobytes() + np.array([label, _spread(self.points(index), *shape.map_size)], np.float16).tobytes()

    def _label(self, saliency: Picture, example: Example, framing: Framing) -> Map:
        shape, least = self._shape, self._plan.least_sigma
        label = framing.label(saliency.astype(np.float32), shape.width, shape.height)
        sigma = example.sigma_px / example.size[0] * framing.scale[0]
        if sigma < least:
            blur_px = np.sqrt(least**2 - sigma**2) * shape.width
            label = np.asarray(cv2.GaussianBlur(label, (0, 0), blur_px, borderType=cv2.BORDER_CONSTANT), np.float32)
        label = resize_map(label, *shape.map_size)
        return (label / max(float(label.max()), 1e-6)) ** self._plan.label_power
