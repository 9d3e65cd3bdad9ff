"""How good one participant's tracking was."""

from dataclasses import dataclass, field

import numpy as np

from salbridge.attention.events import GazeEvent
from salbridge.attention.fixations import GazeTrack
from salbridge.bridge.geometry import Floats, angle_between, ray_angles
from salbridge.recorder.reading import Notice

RANGE_DEG, _CELLS = 40, 160
STILL_DEG = 1.5  # of people in headsets, those whose tracker worked had 2° to 11°


@dataclass
class Quality:
    """Sums, so that memory does not grow with the trials."""

    synthetic: bool = False
    trials: int = 0
    seconds: float = 0.0
    samples: int = 0
    notices: list[Notice] = field(default_factory=list)
    counts: Floats = field(default_factory=lambda: np.zeros((_CELLS, _CELLS)))
    """Of the eyes' directions in the head, as the person would draw them."""
    _moments: Floats = field(default_factory=lambda: np.zeros((3, 2)))
    _fixations_s: list[float] = field(default_factory=list)
    _jitters_deg: list[float] = field(default_factory=list)
    _blinks: int = 0

    def add(self, gaze: GazeTrack, events: list[GazeEvent], seconds: float) -> None:
        angles = np.degrees(ray_angles(gaze.directions[~np.isnan(gaze.directions[:, 0])]))
        self.trials, self.seconds, self.samples = (
            self.trials + 1,
            self.seconds + seconds,
            self.samples + len(gaze.time_ns),
        )
        self._moments += [(angles**power).sum(0) for power in range(3)]
        self.counts += np.histogram2d(-angles[:, 1], -angles[:, 0], _CELLS, [[-RANGE_DEG, RANGE_DEG]] * 2)[0]
        self._blinks += sum(event.kind == "blink" for event in events)
        for event in (event for event in events if event.kind == "fixation" and len(event.time_ns) > 1):
            self._fixations_s.append(event.seconds)
            steps = np.degrees(angle_between(event.directions[:-1], event.directions[1:]))
            self._jitters_deg.append(float(np.sqrt(np.mean(steps**2))))

    def figures(self) -> dict[str, float | None]:
        (valid, _), sums, squares = self._moments
        spread = np.sqrt(np.maximum(squares / valid - (sums / valid) ** 2, 0)).tolist() if valid else [None, None]
        seconds = max(self.seconds, 1e-9)
        return {
            "trials": self.trials,
            "duration_s": self.seconds,
            "rate_hz": self.samples / seconds,
            "valid_share": float(valid) / self.samples if self.samples else None,
            "precision_deg": float(np.median(self._jitters_deg)) if self._jitters_deg else None,
            "fixations_per_s": len(self._fixations_s) / seconds,
            "median_fixation_s": float(np.median(self._fixations_s)) if self._fixations_s else None,
            "blinks_per_min": 60 * self._blinks / seconds,
            "eye_sd_horizontal_deg": spread[0],
            "eye_sd_vertical_deg": spread[1],
        }

    def warnings(self) -> list[Notice]:
        vertical = self.figures()["eye_sd_vertical_deg"]
        if vertical is None or vertical >= STILL_DEG:
            return self.notices
        text = f"The eyes are unusually still: up and down they vary by only {vertical:.1f}°. Check the tracker"
        return [Notice("eyes-still", text), *self.notices]
