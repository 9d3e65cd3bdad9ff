"""Poses over time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from salbridge.bridge.geometry import Floats, slerp, unit
from salbridge.bridge.messages import Frame, Head, Quat, Vec3, World

Times = NDArray[np.int64]
Flags = NDArray[np.bool_]

MS = 1_000_000
_LONGEST_STEP_NS = 110 * MS  # between samples further apart, a pose is a guess
_LONGEST_REPEAT_NS = 25 * MS


def bracket(samples_ns: Times, time_ns: ArrayLike) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The samples on either side of each time, and the share of the way between them. Beyond an end, that end twice."""
    times = np.asarray(time_ns, np.int64)
    before = np.maximum(samples_ns.searchsorted(times, "right") - 1, 0)
    after = np.minimum(np.maximum(samples_ns.searchsorted(times, "left"), before), len(samples_ns) - 1)
    span = samples_ns[after] - samples_ns[before]
    return before, after, np.where(span > 0, (times - samples_ns[before]) / np.maximum(span, 1), 0.0)


def runs(flags: Flags) -> list[tuple[int, int]]:
    """First and last index of each run of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [(int(first), int(end) - 1) for first, end in edges.reshape(-1, 2)]


def repeats(values: Floats) -> list[tuple[int, int]]:
    """First and last index of each run of identical rows. Rows with NaN are never identical."""
    return [(first, last + 1) for first, last in runs(np.asarray((values[1:] == values[:-1]).all(axis=1)))]


@dataclass(frozen=True)
class PoseTrack:
    time_ns: Times
    positions: Floats
    orientations: Floats

    @classmethod
    def of(cls, samples: Sequence[tuple[int, Vec3, Quat]]) -> "PoseTrack":
        """Sort at least one sample by time."""
        times, positions, orientations = zip(*sorted(samples), strict=True)
        return cls(np.array(times, np.int64), np.array(positions, float), unit(orientations))

    @classmethod
    def along(cls, messages: Sequence[Head | Frame]) -> "PoseTrack":
        return cls.of([(each.time_ns, each.position, each.orientation) for each in messages])

    def without_stale(self) -> "PoseTrack":
        """Leave out poses that only repeat the last display frame's: they turn a smooth turn into stairs."""
        fresh = np.ones(len(self.time_ns), bool)
        for first, last in repeats(np.hstack([self.positions, self.orientations])):
            if self.time_ns[last] - self.time_ns[first] < _LONGEST_REPEAT_NS:
                fresh[first + 1 : last + 1] = False
        return PoseTrack(self.time_ns[fresh], self.positions[fresh], self.orientations[fresh])

    def at(self, time_ns: ArrayLike) -> tuple[Floats, Floats]:
        """Position and orientation, interpolated between samples and held beyond the ends."""
        before, after, share = bracket(self.time_ns, time_ns)
        return self._between(before, after, share), slerp(self.orientations[before], self.orientations[after], share)

    def places(self, time_ns: ArrayLike) -> Floats:
        """Only the positions of `at`."""
        return self._between(*bracket(self.time_ns, time_ns))

    def _between(self, before: NDArray[np.intp], after: NDArray[np.intp], share: Floats) -> Floats:
        return np.asarray(self.positions[before] + share[..., None] * (self.positions[after] - self.positions[before]))

    def covers(self, time_ns: int | Times) -> bool:
        before, after, _ = bracket(self.time_ns, time_ns)
        start, end = self.time_ns[before], self.time_ns[after]
        return bool(np.all((start <= time_ns) & (end >= time_ns) & (end - start <= _LONGEST_STEP_NS)))

    def ground_speed(self, time_ns: int) -> float | None:
        """Horizontal metres a second over half a second, which is about one step and evens out its sway."""
        start, end = np.clip([time_ns - 250 * MS, time_ns + 250 * MS], self.time_ns[0], self.time_ns[-1])
        if start == end:
            return None
        first, last = self.places([start, end])
        return float(np.linalg.norm((last - first)[::2]) / (end - start) * 1e9)


def thing_tracks(worlds: Iterable[World]) -> dict[int, PoseTrack]:
    """By instance."""
    samples = defaultdict(list)
    for world in worlds:
        for thing in world.things:
            samples[thing.instance].append((world.time_ns, thing.position, thing.orientation))
    return {instance: PoseTrack.of(found) for instance, found in samples.items()}
