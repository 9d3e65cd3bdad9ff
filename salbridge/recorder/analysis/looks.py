"""What each of a trial's fixations was on, and what that adds up to for each object and class."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from salbridge.attention.crossing import DANGEROUS_M_S, Bodies, Walk, step_off_s, vehicle_tracks
from salbridge.attention.events import GazeEvent
from salbridge.attention.tracks import MS, PoseTrack, thing_tracks
from salbridge.attention.views import around
from salbridge.bridge import messages as m
from salbridge.bridge.classes import MOVING, VEHICLES, Label
from salbridge.bridge.geometry import Camera, Floats, unit
from salbridge.recorder.reading import Segment
from salbridge.recorder.tables import Cells

_FARTHEST_FRAME_NS = 350 * MS
_SLACK_DEG, _CANDIDATE_DEG = 1.0, 30.0
_NAMES = {int(label): label.name.lower() for label in Label}


class Looked(NamedTuple):
    label: int | None
    instance: int | None


def class_name(label: int | None) -> str | None:
    return None if label is None else _NAMES.get(label, f"class {label}")


class Scene:
    """A trial's label images and moving things."""

    def __init__(self, segment: Segment, head: PoseTrack) -> None:
        self._head, self._frames = head, segment.participant_frames()
        self._frames = [each for each in self._frames if {"classes", "instances"} & {part.name for part in each.parts}]
        self._times_ns = np.array([frame.time_ns for frame in self._frames], np.int64)
        self._images = lru_cache(2)(lambda index: segment.images(self._frames[index], "classes", "instances"))
        worlds = segment.of(m.World)
        self.labels = {thing.instance: thing.label for world in worlds for thing in world.things}
        self._tracks = {each: track for each, track in thing_tracks(worlds).items() if self.labels[each] in MOVING}

    @property
    def labelled(self) -> bool:
        return bool(self._frames)

    def looked_at(self, fixation: GazeEvent) -> Looked:
        """In the frame nearest to its middle. What moves is followed there, and wins within a degree."""
        if not self._frames:
            return Looked(None, None)
        index = int(np.abs(self._times_ns - fixation.time_ns[len(fixation.time_ns) // 2]).argmin())
        frame, sample = self._frames[index], int(np.abs(fixation.time_ns - self._times_ns[index]).argmin())
        time_ns, gaze, camera = int(fixation.time_ns[sample]), fixation.directions[sample], Camera.of(frame)
        if abs(time_ns - frame.time_ns) > _FARTHEST_FRAME_NS:
            return Looked(None, None)
        images, eyes = self._images(index), self._head.at(time_ns)[0]
        reach = max(1, round(camera.lens.focal[0] * math.radians(_SLACK_DEG)))
        for moving, pixel in self._candidates(eyes, gaze, time_ns, frame) if "instances" in images else ():
            if camera.lens.contains(pixel) and (images["instances"][around(pixel, reach)] == moving).any():
                return Looked(self.labels[moving], moving)
        if not camera.lens.contains(pixel := camera.project_direction(gaze)):
            return Looked(None, None)
        label, instance = (
            int(images[n][around(pixel, 0)].item()) if n in images else None for n in ("classes", "instances")
        )
        if instance in self._tracks:  # it was there only at the frame's time
            return Looked(None, None)
        return Looked(self.labels.get(instance or 0) if label is None else label, instance or None)

    def _candidates(self, eyes: Floats, gaze: Floats, time_ns: int, frame: m.Frame) -> list[tuple[int, Floats]]:
        """Where the gaze would be in the frame, were it on each moving thing. The one nearest to it comes first."""
        found, camera = [], Camera.of(frame)
        for instance, track in self._tracks.items():
            if track.time_ns[0] - _FARTHEST_FRAME_NS <= time_ns <= track.time_ns[-1] + _FARTHEST_FRAME_NS:
                then, at_frame = track.places([time_ns, frame.time_ns])
                distance = math.dist(then, eyes)
                if distance > 0.3 and (
                    (off := unit(then - eyes) @ gaze) > math.cos(math.radians(_CANDIDATE_DEG)) or distance < 8
                ):
                    found.append((-off, instance, camera.project(eyes + gaze * distance + at_frame - then)))
        return [(instance, pixel) for _, instance, pixel in sorted(found, key=lambda each: each[:2])]


def _arrival_s(time_s: Floats, vehicle: Bodies, place: Floats, now_s: float) -> float | None:
    """Until its front would be level with the person, at its speed then."""
    if not time_s[0] <= now_s <= time_s[-1]:
        return None
    at = int(np.abs(time_s - now_s).argmin())
    ahead_m = (place - vehicle.places[at]) @ vehicle.forwards[at] - vehicle.half_sizes[at, 1]
    return float(ahead_m / vehicle.speeds[at]) if ahead_m > 0 and vehicle.speeds[at] > DANGEROUS_M_S else None


def look_rows(
    segment: Segment, head: PoseTrack, scene: Scene, looks: list[tuple[GazeEvent, Looked]]
) -> Iterator[Cells]:
    """One for each class and object that was looked at, and for each vehicle that was not."""
    trial = segment.trial
    assert trial
    walk = Walk((head.time_ns - trial.time_ns) / 1e9, head.positions[:, ::2])
    stepped_s = step_off_s(walk, trial.site.areas) if trial.site and not trial.unseen_scene else None
    vehicles = vehicle_tracks(segment.of(m.World), trial.time_ns)
    groups: dict[Looked, list[GazeEvent]] = {Looked(scene.labels[each], each): [] for each in vehicles}
    labels = {looked.instance: looked.label for _, looked in reversed(looks)} | scene.labels
    for fixation, looked in looks:
        for key in {
            Looked(looked.label, None),
            Looked(labels[looked.instance], looked.instance) if looked.instance else looked,
        }:
            groups.setdefault(key, []).append(fixation)
    for key in sorted(groups, key=lambda key: (key.instance or 0, -1 if key.label is None else key.label)):
        starts_s = [(int(each.time_ns[0]) - trial.time_ns) / 1e9 for each in groups[key]]
        row: Cells = {"level": "object" if key.instance else "class", "class": class_name(key.label) or "unknown"}
        row |= {
            "instance": key.instance,
            "vehicle": key.label in VEHICLES,
            "fixations": len(starts_s),
            "step_off_s": stepped_s,
        }
        row |= {
            "dwell_s": round(sum(each.seconds for each in groups[key]), 6),
            "first_look_s": min(starts_s, default=None),
        }
        if stepped_s is not None:
            row["looked_before_step_off"] = any(start_s < stepped_s for start_s in starts_s)
            if key.instance in vehicles:
                row["arrival_at_step_off_s"] = _arrival_s(
                    *vehicles[key.instance], walk.at(np.array(stepped_s)), stepped_s
                )
        yield row
