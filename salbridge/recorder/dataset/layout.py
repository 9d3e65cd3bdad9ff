"""The dataset folder (docs/datasets.md), and its reader."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from salbridge.attention.head_motion import LAGS_MS
from salbridge.bridge.geometry import Floats
from salbridge.bridge.messages import Context, Fov
from salbridge.errors import InputError
from salbridge.pictures import Picture
from salbridge.recorder.tables import Row, from_text, read_table

FORMAT = 1
INFO, METADATA, FIXATIONS = "dataset.json", "metadata.csv", "fixations.csv"
DEPTH_STEP_M = 0.005

FILE_COLUMNS = {
    "images": "file_name",
    "saliency": "saliency_file_name",
    "fixations": "fixation_file_name",
    "classes": "classes_file_name",
    "instances": "instances_file_name",
    "depth": "depth_file_name",
}
FOV_COLUMNS = tuple(f"fov_{side}" for side in Fov._fields)
POSE_COLUMNS = (*"xyz", "qx", "qy", "qz", "qw", "head_yaw_deg", "head_pitch_deg", "head_roll_deg")
BODY_COLUMNS = ("body_qx", "body_qy", "body_qz", "body_qw", "body_yaw_deg")
TURN_COLUMNS = tuple(f"turn_{way}_{lag}ms_deg" for lag in LAGS_MS for way in ("left", "up"))
METADATA_COLUMNS = (
    *FILE_COLUMNS.values(),
    *("participant", "scenario", "trial", "outcome", "time_pressure", "risky", "time_ns"),
    *("gaze_x", "gaze_y", "gaze_state", "gaze_class", "gaze_instance", "gaze_depth_m", "gaze_delay_ms"),
    *("width", "height", "sigma_px", *FOV_COLUMNS, *POSE_COLUMNS, *BODY_COLUMNS, "speed_m_s"),
    *("synthetic", "unseen_scene", "gaze_frozen", "head_frozen", "source_name", *TURN_COLUMNS),
    *("block", "overlay", "accuracy_deg", "accuracy_after_deg", "precision_deg", "measured_delay_ms"),
)
FIXATION_COLUMNS = ("file_name", "participant", "x", "y", "age", "weight", "duration_ms")


class Info(msgspec.Struct, kw_only=True):
    """The contents of dataset.json."""

    format: int
    synthetic: bool = False
    frames: int = 0
    frames_with_gaze: int = 0
    settings: dict[str, Any] = {}
    notes: list[str] = []


@dataclass(frozen=True)
class Example:
    """One row of metadata.csv, with its fixations."""

    files: dict[str, Path]
    """By the folder's name, such as "images" or "saliency"."""
    participant: str
    scenario: str
    trial: str
    time_ns: int | None
    context: Context
    fov: Fov | None
    size: tuple[int, int]
    sigma_px: float
    gaze_state: str
    fixations: Floats
    """Pixels of the frame's own gaze, without older points."""
    synthetic: bool
    unseen_scene: bool
    gaze_frozen: bool
    source_name: str
    """Of the photo that was imported."""
    head_turns: Floats | None

    @property
    def file_name(self) -> str:
        return "/".join(self.files["images"].parts[-2:])

    @property
    def has_gaze(self) -> bool:
        return "saliency" in self.files and len(self.fixations) > 0


@dataclass(frozen=True)
class Dataset:
    folder: Path
    info: Info
    examples: list[Example]

    @cached_property
    def digest(self) -> str:
        return digest_of(self.folder)


def digest_of(folder: Path) -> str:
    """Of the two tables."""
    digest = hashlib.sha256()
    for name in (METADATA, FIXATIONS):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()


def file_name(kind: str, index: int, suffix: str = ".png") -> str:
    """Numbers only: a name such as test_01 makes Hugging Face's imagefolder invent a split."""
    return f"{kind}/{index:06d}{suffix}"


def ground_truth_pictures(saliency: np.ndarray, pixels: Floats) -> dict[str, Picture]:
    fixations = np.zeros(saliency.shape, np.uint8)
    fixations[pixels[:, 1].astype(int), pixels[:, 0].astype(int)] = 255
    return {"saliency": np.rint(saliency * 255).astype(np.uint8), "fixations": fixations}


def depth_picture(depth_m: Picture) -> Picture:
    """Steps of 5 mm. Zero: no surface, or one beyond the 327 m that 16 bits hold."""
    steps = np.where((depth_m > 0) & (depth_m <= 65535 * DEPTH_STEP_M), depth_m, 0)
    steps /= DEPTH_STEP_M
    return np.rint(steps, out=steps).astype(np.uint16)


def _flag(row: Row, column: str) -> bool | None:
    values = {"": None, "true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
    if (cell := row.text(column).casefold()) not in values:
        raise row.error(column, "but must be True, False or empty.")
    return values[cell]


def read_dataset(folder: Path) -> Dataset:
    if not (folder / INFO).is_file():
        raise InputError(f"{folder} is not a dataset: it has no {INFO}. Make one with `salbridge dataset` or `import`.")
    try:
        info = msgspec.json.decode((folder / INFO).read_text(encoding="utf-8-sig"), type=Info)
    except ValueError as error:
        raise InputError(f"{folder / INFO} is damaged ({error}). Build the dataset again.") from None
    if info.format > FORMAT:
        raise InputError(f"{folder} has format {info.format}, and this salbridge reads up to {FORMAT}. Update it.")
    examples = list(read_examples(folder, read_points(folder)))
    for example in examples:
        if "images" not in example.files or not example.sigma_px > 0:
            raise InputError(f"{folder / METADATA} has a row without its file_name or sigma_px. Mend or remove it.")
        if not ((example.fixations >= 0) & (example.fixations < example.size)).all():
            raise InputError(f"{folder / FIXATIONS} has a point outside {example.file_name}. Mend or remove it.")
    return Dataset(folder, info, examples)


def read_points(folder: Path, only: Container[str] | None = None) -> dict[str, Sequence[float]]:
    """The x and y of each frame's own fixations in turn, by its file name."""
    points: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for row in read_table(folder / FIXATIONS, ("file_name", "x", "y", "age"), "a dataset's fixation table"):
        if (only is None or row.text("file_name") in only) and row.number("age") == 0:
            points[row.text("file_name")].extend((row.number("x"), row.number("y")))
    return dict(points)


def read_examples(folder: Path, points: Mapping[str, Sequence[float]]) -> Iterator[Example]:
    required = ("file_name", "saliency_file_name", "width", "height", "sigma_px", "synthetic", "unseen_scene")
    return (
        Example(
            files={kind: folder / name for kind, column in FILE_COLUMNS.items() if (name := row.text(column))},
            participant=from_text(row.text("participant")),
            scenario=from_text(row.text("scenario")),
            trial=from_text(row.text("trial")),
            time_ns=int(stamp) if (stamp := row.text("time_ns")).removeprefix("-").isdecimal() else None,
            context=Context(_flag(row, "time_pressure"), _flag(row, "risky")),
            fov=Fov(*map(row.number, FOV_COLUMNS)) if row.text(FOV_COLUMNS[0]) else None,
            size=(int(row.number("width")), int(row.number("height"))),
            sigma_px=row.number("sigma_px"),
            gaze_state=row.text("gaze_state"),
            fixations=np.array(points.get(row.text("file_name"), ()), float).reshape(-1, 2),
            synthetic=bool(_flag(row, "synthetic")),
            unseen_scene=bool(_flag(row, "unseen_scene")),
            gaze_frozen=bool(_flag(row, "gaze_frozen")),
            source_name=from_text(row.text("source_name")),
            head_turns=np.array([*map(row.number, TURN_COLUMNS)]) if row.text(TURN_COLUMNS[0]) else None,
        )
        for row in read_table(folder / METADATA, required, "a dataset's metadata table")
    )
