"""How good an eye tracker is, from looking at known targets."""

from collections.abc import Sequence

import msgspec
import numpy as np

from salbridge.attention.fixations import GazeState, classify_gaze
from salbridge.attention.tracks import MS, PoseTrack, Times
from salbridge.bridge.geometry import Floats, angle_between, ray_angles, rotate, unit
from salbridge.bridge.messages import Target

SETTLING_NS = 600 * MS  # the eyes take this long to find a target, with a second small saccade
_DELAYS_MS = np.arange(-40, 301)
_LEAST_SAMPLES = 8
_LEAST_SHAKE_DEG_S = 15.0
_LEAST_SHARE_SEEN = 0.6


class Check(msgspec.Struct, frozen=True):
    """None: the gaze did not allow measuring it."""

    accuracy_deg: float | None = None
    precision_deg: float | None = None
    offset_left_deg: float | None = None
    offset_up_deg: float | None = None
    delay_ms: float | None = None
    targets: int = 0
    targets_seen: int = 0

    def describe(self) -> str:
        delay = "delay unknown" if self.delay_ms is None else f"delay {self.delay_ms:.0f} ms"
        if self.accuracy_deg is None:
            return f"steady gaze on only {self.targets_seen} of {self.targets} targets, {delay}"
        return f"accuracy {self.accuracy_deg:.2f}°, precision {self.precision_deg:.2f}°, {delay}"


def _spread(directions: Floats) -> float:
    return float(angle_between(directions, unit(np.median(directions, axis=0))).mean())


def _delay_ms(time_ns: Times, directions: Floats, head: PoseTrack) -> float | None:
    """While the head shakes, the eyes hold still in the world. They seem to do so only at the right delay."""
    if len(time_ns) < 5 * _LEAST_SAMPLES:
        return None
    forward = rotate(head.at(time_ns)[1], (0, 0, -1))
    turned_deg = np.degrees(angle_between(forward[4:], forward[:-4]))
    if np.median(turned_deg / np.maximum(time_ns[4:] - time_ns[:-4], 1) * 1e9) < _LEAST_SHAKE_DEG_S:
        return None

    def spread(delay_ms: int) -> float:
        return _spread(rotate(head.at(time_ns - delay_ms * MS)[1], directions))

    rough = min(_DELAYS_MS[::10], key=spread)
    best = min(_DELAYS_MS[np.abs(_DELAYS_MS - rough) < 10], key=spread)
    fixated = spread(best) < 0.35 * _spread(forward)
    return float(best) if fixated and _DELAYS_MS[0] < best < _DELAYS_MS[-1] else None


def check_tracker(
    targets: Sequence[Target], end_ns: int, gaze: tuple[Times, Floats, Floats], head: PoseTrack, stated_ms: float
) -> Check:
    """`gaze` is reported times, origins and directions. Targets fixed to the world are for the delay."""
    ends = [*(target.time_ns for target in targets[1:]), end_ns]
    shown = [(target, target.time_ns + SETTLING_NS, end) for target, end in zip(targets, ends, strict=False)]
    reported_ns, _, reported = gaze
    delays = []
    for _, start, end in (each for each in shown if each[0].fixed_to == "world"):
        during = (start <= reported_ns) & (reported_ns < end) & ~np.isnan(reported[:, 0])
        delays.append(_delay_ms(reported_ns[during], unit(reported[during]), head))
    measured = [delay for delay in delays if delay is not None]
    delay_ms = float(np.median(measured)) if measured else None

    track = classify_gaze(*gaze, head, round((stated_ms if delay_ms is None else delay_ms) * MS))
    fixed, errors, offsets, steps = [each for each in shown if each[0].fixed_to == "head"], [], [], []
    for target, start, end in fixed:
        rows = np.flatnonzero((start <= track.time_ns) & (track.time_ns < end) & (track.states == GazeState.STEADY))
        if len(rows) >= _LEAST_SAMPLES:
            directions = track.directions[rows]
            looked = unit(np.median(directions, axis=0))
            wanted = unit(target.position - np.median(track.origins[rows], axis=0))
            errors.append(angle_between(looked, wanted))
            offsets.append(ray_angles(looked) - ray_angles(wanted))
            steps += angle_between(directions[1:], directions[:-1])[np.diff(rows) == 1].tolist()
    if not steps or len(errors) < _LEAST_SHARE_SEEN * len(fixed):
        return Check(delay_ms=delay_ms, targets=len(fixed), targets_seen=len(errors))
    degrees = np.degrees([np.mean(errors), np.sqrt(np.mean(np.square(steps))), *np.mean(offsets, axis=0)])
    accuracy, precision, left, up = degrees.round(3).tolist()
    return Check(accuracy, precision, left, up, delay_ms, len(fixed), len(errors))
