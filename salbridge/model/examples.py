"""Chooses, splits and prepares a dataset's frames for training."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO

import cv2
import numpy as np
from numpy.typing import NDArray

from salbridge.attention.maps import Map, resize_map
from salbridge.bridge.geometry import Floats
from salbridge.bridge.messages import Fov
from salbridge.errors import InputError
from salbridge.model.framing import Framing
from salbridge.model.settings import Preset, context_codes
from salbridge.pictures import Picture, read_picture
from salbridge.progress import Progress
from salbridge.recorder.dataset.layout import Dataset, Example


@dataclass(frozen=True)
class Prepared:
    """Examples as the model sees them."""

    examples: list[Example]
    fov: Fov | None
    images: NDArray[np.uint8]
    labels: NDArray[np.float32]
    contexts: NDArray[np.int64]
    fixations: list[Floats]
    """In pixels of the images."""

    def batch(self, indices: NDArray[np.intp], rng: np.random.RandomState | None = None) -> list[np.ndarray]:
        """With `rng`, photos are mirrored at random. Recorded frames never are: that would be another traffic rule."""
        images, labels = np.array(self.images[indices]), np.array(self.labels[indices])
        for at, index in enumerate(indices):
            if rng and self.examples[index].fov is None and rng.random_sample() < 0.5:
                images[at], labels[at] = images[at, :, ::-1], labels[at, :, ::-1]
        return [images, self.contexts[indices], labels]


def usable_examples(dataset: Dataset, include_unseen: bool) -> list[Example]:
    with_gaze = [example for example in dataset.examples if example.has_gaze and not example.gaze_frozen]
    usable = [example for example in with_gaze if include_unseen or not example.unseen_scene]
    if with_gaze and not usable:
        raise InputError(
            f"All gaze in {dataset.folder} is over a street that the person never saw, so there is nothing to learn "
            "from it. To train on it all the same, pass --include-unseen."
        )
    if len(usable) < 2:
        raise InputError(
            f"{dataset.folder} has {len(usable)} frames with usable gaze, too few to train on. Its README.md says why."
        )
    return usable


def split(
    examples: list[Example], share: float, rng: np.random.RandomState
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Indices to train and to validate on. Neighbouring frames are near twins, so whole trials are held out."""
    groups = [example.trial or str(example.files["images"]) for example in examples]
    names = list(dict.fromkeys(groups))
    count = min(max(1, round(share * len(names))), len(names) - 1) if share else 0
    chosen = {names[index] for index in rng.permutation(len(names))[:count]}
    held_out = np.array([group in chosen for group in groups])
    held_out &= (~held_out).sum() >= 2
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def prepare(examples: list[Example], preset: Preset, scratch: IO[bytes], progress: Progress) -> Prepared:
    """Decode and shrink each frame once. The result is kept in `scratch`, so a large dataset need not fit in memory."""
    shape, count = preset.architecture, len(examples)
    fov = Counter(example.fov for example in examples).most_common(1)[0][0]
    images = np.memmap(scratch, np.uint8, "w+", shape=(count, shape.height, shape.width, 3))
    labels, fixations = np.empty((count, *shape.map_size[::-1]), np.float32), []
    with ThreadPoolExecutor(4) as readers:
        for index, (image, label, points) in enumerate(readers.map(lambda each: _load(each, preset, fov), examples)):
            images[index], labels[index] = image, label
            fixations.append(points)
            progress("Reading the dataset", index + 1, count)
    return Prepared(examples, fov, images, labels, context_codes(*(each.context for each in examples)), fixations)


def _load(example: Example, preset: Preset, fov: Fov | None) -> tuple[Picture, Map, Floats]:
    shape, framing = preset.architecture, Framing.between(example.fov, fov)
    image = framing.image(read_picture(example.files["images"]), shape.width, shape.height)
    saliency = read_picture(example.files["saliency"], cv2.IMREAD_GRAYSCALE).astype(np.float32)
    label = framing.label(saliency, shape.width, shape.height)
    sigma = example.sigma_px / example.size[0] * framing.scale[0]
    if sigma < preset.training.least_sigma:
        blur_px = np.sqrt(preset.training.least_sigma**2 - sigma**2) * shape.width
        label = np.asarray(cv2.GaussianBlur(label, (0, 0), blur_px, borderType=cv2.BORDER_CONSTANT), np.float32)
    label = resize_map(label, *shape.map_size)
    shares = framing.point(example.fixations / example.size)
    inside = shares[((shares >= 0) & (shares < 1)).all(axis=1)]
    label = (label / max(float(label.max()), 1e-6)) ** preset.training.label_power
    return image, label, inside * (shape.width, shape.height)
