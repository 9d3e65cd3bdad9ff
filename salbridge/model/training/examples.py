"""Chooses a dataset's frames for training, and splits them."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from salbridge.bridge.messages import Fov
from salbridge.errors import InputError
from salbridge.model.settings import Architecture
from salbridge.recorder.dataset.layout import Dataset, Example

Indices = NDArray[np.intp]


def usable_examples(dataset: Dataset, include_unseen: bool, least: int = 2) -> list[Example]:
    with_gaze = [example for example in dataset.examples if example.has_gaze and not example.gaze_frozen]
    usable = [example for example in with_gaze if include_unseen or not example.unseen_scene]
    if with_gaze and not usable:
        raise InputError(
            f"All gaze in {dataset.folder} is over a street that the person never saw, so there is nothing to learn "
            "from it. To use it all the same, pass --include-unseen."
        )
    if len(usable) < least:
        raise InputError(
            f"{dataset.folder} has {len(usable)} frames with usable gaze, which is too few. Its README.md says why."
        )
    return usable


def require_inputs(examples: list[Example], shape: Architecture) -> None:
    if shape.head_motion and all(example.head_turns is None for example in examples):
        raise InputError(
            "No frame of the dataset has head motion, which needs head samples from the 0.6 s before the frame. "
            "Leave out --head-motion, or build the dataset from recordings that have them."
        )


def commonest_fov(examples: list[Example]) -> Fov | None:
    return Counter(example.fov for example in examples).most_common(1)[0][0]


def split(examples: list[Example], among: Indices, share: float, seed: int) -> tuple[Indices, Indices]:
    """Indices to train and to validate on. Neighbouring frames are near twins, so whole trials are held out."""
    groups = [examples[index].trial or examples[index].files["images"].name for index in among]
    names = list(dict.fromkeys(groups))
    count = min(max(1, round(share * len(names))), len(names) - 1) if share else 0
    chosen = {names[index] for index in np.random.RandomState(seed).permutation(len(names))[:count]}
    held_out = np.array([group in chosen for group in groups], bool)
    held_out &= (~held_out).sum() >= 2
    return among[~held_out], among[held_out]
