"""The `evaluate` command's work."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from salbridge.attention.metrics import METRICS, Values
from salbridge.bridge.geometry import Floats
from salbridge.model.inference import Model
from salbridge.outputs import new_file
from salbridge.pictures import read_picture
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.dataset.layout import Dataset, Example
from salbridge.recorder.tables import new_table
from salbridge.workflows.evaluation.map_files import find_maps, map_stem, read_map
from salbridge.workflows.evaluation.scoring import Judge, grouped, in_threads, means

GROUPINGS = ("context", "scenario", "participant")

log = logging.getLogger("salbridge")

Maps = Callable[[int], Values]
"""From an example's index to its map."""


def model_maps(model: Model, dataset: Dataset, examples: list[Example]) -> Maps:
    if model.settings.origin.dataset_digest == dataset.digest:
        log.warning("The model was trained on this dataset, so these scores flatter it. `crossval` gives fair ones.")

    def predict(index: int) -> Values:
        example = examples[index]
        return model.predict(read_picture(example.files["images"]), example.context, example.fov, example.head_turns)[0]

    return predict


def folder_maps(folder: Path, examples: list[Example]) -> Maps:
    paths = find_maps(folder, examples)
    return lambda index: read_map(paths[index], examples[index].size)


def score_frames(examples: list[Example], maps: Maps, progress: Progress = silent) -> Floats:
    """A row for each frame, and a column for each of METRICS."""
    judge, rows = Judge(examples), []
    for row in in_threads(lambda index: judge.score(examples[index], maps(index)), range(len(examples))):
        rows.append(row)
        progress("Scoring", len(rows), len(examples))
    return np.array(rows)


def _labels(example: Example) -> dict[str, str]:
    return dict(zip(GROUPINGS, (describe(example.context), example.scenario, example.participant), strict=True))


def summary(examples: list[Example], scores: Floats) -> dict[str, Any]:
    """The means over all frames, and over those of each context, scenario and participant."""

    def over(indices: list[int]) -> dict[str, Any]:
        synthetic = any(examples[index].synthetic for index in indices)
        return {**means(scores[indices]), "frames": len(indices), "synthetic": synthetic}

    result, labels = over(list(range(len(examples)))), [_labels(example) for example in examples]
    for grouping in GROUPINGS:
        groups = grouped(each[grouping] for each in labels)
        result[f"by_{grouping}"] = {label: over(indices) for label, indices in groups.items() if label}
    return result


def write_frame_scores(path: Path, examples: list[Example], scores: Floats) -> None:
    columns = ("file_name", "stem", *GROUPINGS, "trial", "synthetic", *METRICS)
    with new_file(path) as file, new_table(file, columns) as table:
        for example, row in zip(examples, scores, strict=True):
            names = {"file_name": example.file_name, "stem": map_stem(example), **_labels(example)}
            table.write({**names, "trial": example.trial, "synthetic": example.synthetic, **means(row[None])})
