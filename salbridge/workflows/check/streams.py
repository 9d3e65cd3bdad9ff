"""Checks of times, rates and units, which need no pictures."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from salbridge.attention.tracks import MS, PoseTrack
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import angle_between, rotate, unit
from salbridge.recorder.inspection import frozen_gaze, frozen_head
from salbridge.recorder.seats import Tracking
from salbridge.workflows.check.evidence import Feed, Finding

_LEAST_HZ = {"frames": 2.5, "head samples": 45.0, "gaze samples": 45.0}
_WANTED_HZ = {
    "frames": "3",
    "head samples": "one in each display frame, and show 45 or more",
    "gaze samples": "all that the tracker gives",
}
_FASTEST_M_S, _FARTHEST_FOREGROUND_M, _FARTHEST_EYE_M = 40.0, 100.0, 0.5
_FASTEST_TURN_DEG_S = 900.0
_TURNING_DEG_S = 15.0


def _series(simulator: Feed, tracker: Feed) -> dict[str, Sequence[m.Numbered]]:
    return {"frames": simulator.frames, "head samples": simulator.heads or tracker.heads, "gaze samples": tracker.gazes}


def _tracking(heads: list[m.Head], tracker: Feed) -> Tracking:
    return Tracking(heads, tracker.gazes, tracker.hello.gaze_delay_ms, tracker.hello.synthetic, tracker.hello.stream)


def check_time(simulator: Feed, tracker: Feed) -> Finding:
    for name, messages in _series(simulator, tracker).items():
        if back := int((np.diff([message.time_ns for message in messages]) < 0).sum()):
            text = f"Time runs backwards, {back} times in the {name}. Use a monotonic clock, and never restart it."
            return Finding("time-backwards", "fault", text)
    stamps, arrivals = np.array(simulator.clock or [(0, 0)]).T
    passed_s, stamped_s = np.ptp(arrivals) / 1e9, np.ptp(stamps) / 1e9
    if passed_s > 0.2 and stamped_s < passed_s / 50:
        text = f"In {passed_s:.1f} s its clock went on by {stamped_s:.2g} s. Times must be nanoseconds."
        return Finding("time-unit", "fault", text)
    return Finding("time", "ok", "Time runs forwards.")


def check_rates(simulator: Feed, tracker: Feed) -> Iterator[Finding]:
    for name, messages in _series(simulator, tracker).items():
        if name == "gaze samples" and not messages:
            continue
        span_s = (messages[-1].time_ns - messages[0].time_ns) / 1e9 if messages else 0
        hz = (len(messages) - 1) / span_s if span_s else 0
        if hz < _LEAST_HZ[name]:
            yield Finding("low-rate", "fault", f"Only {hz:.1f} {name} come a second. Send {_WANTED_HZ[name]}.")
        else:
            yield Finding("rate", "ok", f"{hz:.0f} {name} come a second.")


def check_refusals(feed: Feed) -> Iterator[Finding]:
    """One finding for each kind of refusal, whatever its numbers."""
    for reason in {re.sub(r"[-+.\de]+", "", reason): reason for reason in feed.refusals}.values():
        numbers = [abs(float(number)) for number in re.findall(r"\d+\.\d+", reason.rpartition("not ")[2])]
        if "fov must" in reason and max(numbers, default=0) > math.pi:
            yield Finding("degrees", "fault", f"The field of view is in degrees. Its frames are refused: {reason}.")
        elif "unit quaternion" in reason and max(numbers, default=0) > math.pi:
            yield Finding("degrees", "fault", f"A rotation looks like angles in degrees. It is refused: {reason}.")
        else:
            yield Finding("refused", "fault", f"The bridge refuses some messages: {reason}.")


def check_units(simulator: Feed, tracker: Feed) -> Iterator[Finding]:
    faults = []
    for name, poses in (("head's", simulator.heads or tracker.heads), ("frames'", simulator.frames)):
        if len(poses) < 3:
            continue
        track = PoseTrack.along(poses)
        places, _ = track.at(np.linspace(track.time_ns[0], track.time_ns[-1], 60).astype(np.int64))
        step_s = max(int(np.ptp(track.time_ns)), 1) / 59e9
        if (speed := np.percentile(np.linalg.norm(np.diff(places, axis=0), axis=1), 90) / step_s) > _FASTEST_M_S:
            text = f"The {name} positions move by {speed:.0f} a second. They look like millimetres or centimetres."
            faults.append(Finding("millimetres", "fault", f"{text} Send metres."))
        ahead = rotate(track.orientations, (0, 0, -1))
        turns = np.degrees(angle_between(ahead[1:], ahead[:-1])) / np.maximum(np.diff(track.time_ns), MS) * 1e9
        if (speed := np.percentile(turns, 80)) > _FASTEST_TURN_DEG_S:
            text = f"The head spins at {speed:.0f}° a second. Its quaternion seems made from degrees taken for radians."
            faults.append(Finding("degrees", "fault", text))
    origins = [gaze.origin for gaze in tracker.gazes if gaze.origin]
    if origins and (distance := np.median(np.linalg.norm(origins, axis=1))) > _FARTHEST_EYE_M:
        text = f"Gaze starts {distance:.1f} from the head. Send it in the head's frame, in metres, not millimetres."
        faults.append(Finding("millimetres", "fault", text))
    depths = np.array([shot.images["depth"][::8, ::8] for shot in simulator.shots if "depth" in shot.images])
    if (depths := depths[np.isfinite(depths) & (depths != 0)]).size:
        if (near := np.percentile(depths, 5)) > _FARTHEST_FOREGROUND_M:
            text = f"Even the foreground has a depth of {near:.0f}. That looks like millimetres. Send metres."
            faults.append(Finding("millimetres", "fault", text))
        elif depths.max() <= 1:
            text = "No depth is above 1. Send positive metres along the view, not the depth buffer's own values."
            faults.append(Finding("depth-unit", "fault", text))
    yield from faults or [Finding("units", "ok", "Lengths look like metres, and angles like radians.")]


def check_head(simulator: Feed, tracker: Feed) -> Iterator[Finding]:
    if not simulator.hello.desktop and frozen_head(_tracking(simulator.heads or tracker.heads, tracker)):
        yield Finding(
            "head-frozen", "fault", "The head is frozen: the same pose came for over 2 s. Is the headset awake?"
        )
    if not simulator.heads:
        return
    track = PoseTrack.along(simulator.heads)
    if frames := [frame for frame in simulator.frames if track.covers(frame.time_ns)]:
        ours, theirs = track.at([frame.time_ns for frame in frames])[1], [frame.orientation for frame in frames]
        apart = np.degrees(angle_between(rotate(ours, (0, 0, -1)), rotate(theirs, (0, 0, -1))))
        if (apart_deg := np.percentile(apart, 80)) > 2:
            text = f"Frames point {apart_deg:.0f}° away from the head at their time."
            yield Finding(
                "pose-out-of-step", "fault", f"{text} Take pose and time when rendering, not after the readback."
            )


def check_gaze(simulator: Feed, tracker: Feed, *, head_is_right: bool) -> Iterator[Finding]:
    tracking = _tracking(tracker.heads or simulator.heads, tracker)
    time_ns, _, directions = tracking.gaze_arrays()
    valid = np.isfinite(directions[:, 0])
    if not valid.size and simulator.hello.desktop:
        yield Finding("gaze", "unchecked", "A desktop has no gaze.")
    elif not valid.size:
        text = "No gaze comes. Start the eye tracker, or `salbridge track`; or say that this is a desktop."
        yield Finding("gaze-missing", "fault", text)
    elif valid.mean() < 0.5:
        text = f"The tracker finds the eyes in only {valid.mean():.0%} of its samples. Wear it, and calibrate it."
        yield Finding("gaze-missing", "fault", text)
    elif frozen_gaze(tracking):
        yield Finding(
            "gaze-frozen", "fault", "Gaze is frozen: the same direction came for over 2 s. Restart the tracker."
        )
    elif np.median(np.linalg.norm(directions[valid, :2], axis=1)) > 3 and np.ptp(directions[valid, 2]) == 0:
        yield Finding("degrees", "fault", "Gaze looks like two angles in degrees. Send a direction, with -Z forward.")
    elif np.median(directions[valid, 2]) > 0:
        yield Finding("mirrored-axis", "fault", "Gaze points backwards: its Z axis is mirrored. -Z is forward.")
    elif head_is_right and (head := tracking.head_track()):
        yield _against_the_head(time_ns[valid], unit(directions[valid]), head.without_stale())


def _against_the_head(time_ns: np.ndarray, directions: np.ndarray, head: PoseTrack) -> Finding:
    """While the head turns, the eyes mostly hold still in the world. They seem to only if their axes are right."""
    later = np.minimum(np.searchsorted(time_ns, time_ns + 60 * MS), len(time_ns) - 1)
    span_s = np.maximum(time_ns[later] - time_ns, MS) / 1e9
    readings = {"": (1, 1, 1), "X": (-1, 1, 1), "Y": (1, -1, 1), "world": None}
    held = dict.fromkeys(readings, 0)
    for delay_ms in range(0, 150, 10):
        turns = head.at(time_ns - delay_ms * MS)[1]
        ahead = rotate(turns, (0, 0, -1))
        turned = angle_between(ahead, ahead[later])
        turning = (np.degrees(turned) / span_s > _TURNING_DEG_S) & (span_s < 0.2)
        for name, mirror in readings.items():
            in_world = rotate(turns, directions * mirror) if mirror else directions
            still = angle_between(in_world, in_world[later]) < turned / 3
            held[name] = max(held[name], int((still & turning).sum()))
    best = max(held, key=lambda name: held[name])
    if held[best] < 30:
        return Finding(
            "gaze", "unchecked", "Gaze moves, but its axes are unchecked. Look at one thing, and turn the head."
        )
    if held[best] < held[""] + max(30, held[""] / 5):
        return Finding("gaze", "ok", "Gaze stays on its target while the head turns.")
    if best == "world":
        return Finding("gaze-in-world", "fault", "Gaze seems to be given in the world. Send it in the head's frame.")
    return Finding(
        "mirrored-axis", "fault", f"The eyes turn with the head, not against it: gaze's {best} axis is mirrored."
    )
