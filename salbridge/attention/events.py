"""Fixations, saccades and blinks as events, from gaze in the world. Smooth pursuit counts as fixation."""

from typing import Literal, NamedTuple

import numpy as np

from salbridge.attention.fixations import GazeState, GazeTrack
from salbridge.attention.tracks import MS, PoseTrack, Times, runs
from salbridge.bridge.geometry import Floats, angle_between, rotate, unit

SHORTEST_FIXATION_NS = 60 * MS
_LONGEST_HOLE_NS = 75 * MS

Kind = Literal["fixation", "saccade", "blink"]


class GazeEvent(NamedTuple):
    kind: Kind
    time_ns: Times
    directions: Floats
    """Of its samples, in the world."""
    end_ns: int
    """When the next sample came."""

    @property
    def seconds(self) -> float:
        return (self.end_ns - int(self.time_ns[0])) / 1e9

    @property
    def middle(self) -> Floats:
        return unit(self.directions.mean(0))

    @property
    def amplitude_deg(self) -> float:
        return float(np.degrees(angle_between(self.directions[0], self.directions[-1])))

    @property
    def peak_deg_s(self) -> float:
        steps = np.degrees(angle_between(self.directions[:-1], self.directions[1:]))
        return float((steps / np.maximum(np.diff(self.time_ns), MS) * 1e9).max(initial=0))


def gaze_events(gaze: GazeTrack, head: PoseTrack) -> list[GazeEvent]:
    """In order of time. A dropped sample does not end a fixation."""
    blinks = [(first, last) for first, last in runs(gaze.states == GazeState.BLINK)]
    found = [GazeEvent("blink", gaze.time_ns[a : b + 1], np.zeros((0, 3)), int(gaze.time_ns[b])) for a, b in blinks]
    kept = (gaze.states != GazeState.LOST) & ~np.isnan(gaze.directions[:, 0])
    time_ns, states = gaze.time_ns[kept], gaze.states[kept]
    if len(time_ns) > 1:
        directions, holes = rotate(head.at(time_ns)[1], gaze.directions[kept]), np.diff(time_ns) > _LONGEST_HOLE_NS
        starts = np.r_[0, np.flatnonzero((np.diff(states) != 0) | holes) + 1].tolist()
        for first, end in zip(starts, [*starts[1:], len(time_ns)], strict=True):
            end_ns = int(time_ns[end if end < len(time_ns) and not holes[end - 1] else end - 1])
            if states[first] == GazeState.SACCADE:
                found.append(GazeEvent("saccade", time_ns[first:end], directions[first:end], end_ns))
            elif states[first] == GazeState.STEADY and end_ns - time_ns[first] >= SHORTEST_FIXATION_NS:
                found.append(GazeEvent("fixation", time_ns[first:end], directions[first:end], end_ns))
    return sorted(found, key=lambda event: event.time_ns[0])
