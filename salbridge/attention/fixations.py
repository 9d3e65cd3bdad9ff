"""Tells steady gaze (fixation or pursuit) from saccades, blinks and lost tracking.

Velocity is taken in the world, so that a turning head does not break a fixation, and relative to
its running median, so that following a fast car does not count as a saccade.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from salbridge.attention.tracks import MS, Flags, PoseTrack, Times, bracket, runs
from salbridge.bridge.geometry import Floats, angle_between, rotate, unit

SACCADE_DEG_S = 40.0  # above the running median; more for a noisy tracker
NOISE_FACTOR = 4.0
FASTEST_PURSUIT_DEG_S = 250.0
BLINK_NS = (25 * MS, 500 * MS)  # a shorter loss is a dropped sample, a longer one is lost tracking
BLINK_EDGE_NS = 60 * MS  # the lid hides part of the pupil before and after the tracker gives up
_LONGEST_STEP_NS = 55 * MS
_NEAR_NS = 4 * MS


class GazeState(IntEnum):
    """In rising order of trouble."""

    STEADY = 0
    SACCADE = 1
    BLINK = 2
    LOST = 3
    OUTSIDE = 4


@dataclass(frozen=True)
class GazeTrack:
    """Gaze in the head frame, at the times when the eyes really pointed there."""

    time_ns: Times
    origins: Floats
    directions: Floats
    states: NDArray[np.uint8]

    def at(self, time_ns: int) -> tuple[GazeState, Floats, Floats]:
        """The state, origin and direction. The ray means something only while the state is steady."""
        if not len(self.time_ns):
            return GazeState.LOST, np.zeros(3), np.zeros(3)
        before, after, share = bracket(self.time_ns, time_ns)
        start, end = self.time_ns[before], self.time_ns[after]
        if not (start <= time_ns <= end and end - start <= _LONGEST_STEP_NS):
            before = after = before if time_ns - start <= end - time_ns else after
            if abs(self.time_ns[before] - time_ns) > _NEAR_NS:
                return GazeState.LOST, np.zeros(3), np.zeros(3)
        state = GazeState(int(max(self.states[before], self.states[after])))
        origin = (1 - share) * self.origins[before] + share * self.origins[after]
        direction = (1 - share) * self.directions[before] + share * self.directions[after]
        return state, origin, direction


def classify_gaze(reported_ns: Times, origins: Floats, directions: Floats, head: PoseTrack, delay_ns: int) -> GazeTrack:
    """Classify gaze samples in the head frame. A direction is NaN where the tracker had no eye."""
    order = np.argsort(reported_ns, kind="stable")
    time_ns, origins, directions = reported_ns[order] - delay_ns, origins[order], unit(directions[order])
    valid = ~np.isnan(directions[:, 0])
    states = np.full(len(time_ns), GazeState.LOST, np.uint8)
    if valid.any():
        in_world = rotate(head.at(time_ns[valid])[1], directions[valid])
        states[valid] = np.where(_saccades(time_ns[valid], in_world), GazeState.SACCADE, GazeState.STEADY)
    for first, last in runs(~valid):
        length_ns = time_ns[min(last + 1, len(time_ns) - 1)] - time_ns[first]
        if length_ns >= BLINK_NS[0]:
            start = np.searchsorted(time_ns, time_ns[first] - BLINK_EDGE_NS, "left")
            end = np.searchsorted(time_ns, time_ns[last] + BLINK_EDGE_NS, "right")
            states[start:end] = GazeState.BLINK if length_ns <= BLINK_NS[1] else GazeState.LOST
    return GazeTrack(time_ns, origins, directions, states)


def _saccades(time_ns: Times, directions: Floats) -> Flags:
    if time_ns[-1] == time_ns[0]:
        return np.zeros(len(time_ns), bool)
    steps = np.diff(time_ns)
    step_ns = float(np.median(steps[steps > 0]))
    index, reach = np.arange(len(time_ns)), max(1, round(10 * MS / step_ns))
    before, after = np.maximum(index - reach, 0), np.minimum(index + reach, len(index) - 1)
    seconds = np.maximum(time_ns[after] - time_ns[before], step_ns) / 1e9
    speed = np.degrees(angle_between(directions[before], directions[after])) / seconds
    axis = np.cross(directions[before], directions[after])
    velocity = axis / np.maximum(np.linalg.norm(axis, axis=1), 1e-12)[:, None] * speed[:, None]

    half = round(200 * MS / step_ns)
    windows = sliding_window_view(np.pad(velocity, ((half, half), (0, 0)), "reflect"), 2 * half + 1, axis=0)
    pursuit = np.concatenate([np.median(windows[at : at + 4096], axis=2) for at in range(0, len(index), 4096)])
    jerk = np.linalg.norm(velocity - pursuit, axis=1)
    threshold = max(SACCADE_DEG_S, NOISE_FACTOR * float(np.median(jerk)))
    return np.asarray((jerk > threshold) | (speed > max(FASTEST_PURSUIT_DEG_S, threshold)))
