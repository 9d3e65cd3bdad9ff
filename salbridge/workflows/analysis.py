"""A study's gaze tables, and the report on each participant's data."""

from pathlib import Path

import cv2
import numpy as np

from salbridge import ledger
from salbridge.attention.overlays import heat_overlay
from salbridge.outputs import new_folder
from salbridge.pictures import picture_uri
from salbridge.progress import Progress, silent
from salbridge.recorder.analysis.quality import RANGE_DEG, STILL_DEG, Quality
from salbridge.recorder.analysis.study import analyse_study
from salbridge.recorder.dataset.selection import Settings
from salbridge.recorder.reading import Notice, Recording
from salbridge.workflows.pages import write_page

_SIDE = 320


def _eyes_picture(quality: Quality) -> str:
    grid = np.full((_SIDE, _SIDE, 3), 30, np.uint8)
    lines = np.linspace(0, _SIDE, 2 * RANGE_DEG // 10, endpoint=False).astype(int)
    grid[lines], grid[:, lines] = 90, 90
    grid[_SIDE // 2], grid[:, _SIDE // 2] = 170, 170
    return picture_uri(
        heat_overlay(grid, np.sqrt(cv2.GaussianBlur(quality.counts, (0, 0), 1)).astype(np.float32)), _SIDE
    )


def analyse(
    recording: Recording, out: Path, settings: Settings, progress: Progress = silent
) -> tuple[int, list[Notice]]:
    """Return the number of participants, and what whoever uses the tables should know."""
    ledger.enter(out)
    with new_folder(out) as folder:
        qualities, notices = analyse_study(recording, folder, settings, progress)
        people = [
            {"name": name, "quality": each, "figures": each.figures(), "eyes": _eyes_picture(each)}
            for name, each in sorted(qualities.items())
        ]
        write_page(folder / "quality.html", "quality.html", people=people, still_deg=STILL_DEG, range_deg=RANGE_DEG)
    for name, quality in qualities.items():
        notices += [Notice(n.code, f"{name}: {n.message}") if n.code == "eyes-still" else n for n in quality.warnings()]
    return len(qualities), notices
