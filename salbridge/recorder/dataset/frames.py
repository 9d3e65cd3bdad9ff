"""Turns one trial into frames with ground truth."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from salbridge.attention.fixations import GazeState, classify_gaze
from salbridge.attention.head_motion import LOOK_BACK_NS, head_turns
from salbridge.attention.maps import HISTORY_WEIGHTS, gaze_map
from salbridge.attention.targets import Target, follow, hit
from salbridge.attention.tracks import MS, PoseTrack, thing_tracks
from salbridge.attention.views import View
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Floats, rotate, to_angles, unit
from salbridge.bridge.images import DTYPES, decode_image
from salbridge.bridge.wire import Bytes
from salbridge.errors import InputError
from salbridge.pictures import Picture
from salbridge.recorder.dataset import layout
from salbridge.recorder.dataset.selection import Chosen, Settings
from salbridge.recorder.dataset.writing import Item
from salbridge.recorder.inspection import frozen_gaze, frozen_head, missing_gaze
from salbridge.recorder.tables import condition_columns

_TIME = attrgetter("time_ns")


def _item(
    stored: dict[m.Part, Bytes],
    images: dict[str, Picture],
    row: dict[str, object],
    points: dict[int, Floats],
    view: View,
    sigma_deg: float,
) -> Item:
    pictures = {kind: image for kind, image in images.items() if kind in ("classes", "instances")}
    jpeg = next((bytes(data) for part, data in stored.items() if (part.name, part.encoding) == ("rgb", "jpeg")), None)
    if not jpeg:
        pictures["images"] = images["rgb"]
    if "depth" in images:
        pictures["depth"] = layout.depth_picture(images["depth"])
    pixels, weights = np.array(list(points.values())), [HISTORY_WEIGHTS[age] for age in points]
    if points:
        pictures |= layout.ground_truth_pictures(gaze_map(view.camera.lens, pixels, weights, sigma_deg), pixels)
    fixations = [
        {"participant": row["participant"], "x": x, "y": y, "age": age, "weight": weight}
        for age, (x, y), weight in zip(points, pixels.tolist(), weights, strict=True)
    ]
    return Item(pictures, row, fixations, {"images": (".jpg", jpeg)} if jpeg else {})


def _trial_row(chosen: Chosen) -> dict[str, object]:
    trial, calibration = chosen.segment.trial, chosen.calibration
    assert trial
    copied = ("participant", "scenario", "trial", "time_pressure", "risky", "unseen_scene", "overlay")
    return {
        **{name: getattr(trial, name) for name in copied},
        **condition_columns(trial.conditions),
        "block": trial.step.block if trial.step else None,
        "outcome": chosen.segment.outcome,
        "synthetic": chosen.tracking.synthetic,
        "gaze_delay_ms": chosen.delay_ms,
        "accuracy_deg": calibration.before.accuracy_deg,
        "accuracy_after_deg": calibration.after.accuracy_deg,
        "precision_deg": calibration.before.precision_deg,
        "measured_delay_ms": calibration.delay_ms,
    }


class TrialFrames:
    """Iterate for the trial's items."""

    def __init__(self, chosen: Chosen, settings: Settings) -> None:
        segment, tracking = chosen.segment, chosen.tracking
        self._segment, self._settings = segment, settings
        self._frames, self._tracked = segment.participant_frames(settings.camera), bool(tracking.gaze)
        self._trial_row = _trial_row(chosen)
        self.undecodable = 0
        head = tracking.head_track()
        self._head = head.without_stale() if head else None
        self._path = self._head or PoseTrack.along(self._frames)
        self._gaze = classify_gaze(*tracking.gaze_arrays(), self._path, round(chosen.delay_ms * MS))
        self._heads = sorted(tracking.head, key=_TIME)
        bodies = [(sample.time_ns, sample.position, sample.body) for sample in tracking.head if sample.body]
        self._body = PoseTrack.of(bodies) if bodies else None
        self._frozen = {
            "gaze_frozen": frozen_gaze(tracking),
            "head_frozen": [] if segment.hello.desktop else frozen_head(tracking),
        }
        faults = {
            "no valid gaze": missing_gaze(segment, tracking) if tracking.gaze else [],
            "frozen gaze": self._frozen["gaze_frozen"],
            "a frozen head": [] if tracking.synthetic else self._frozen["head_frozen"],  # a program may hold still
        }
        self._faults = {} if settings.keep_faulty else faults
        self.faulty = Counter[str]()
        """The frames that were left out, by cause."""
        site = segment.trial and segment.trial.site
        self._standing = (
            {t.instance: (np.array(t.position), np.array(t.orientation)) for t in site.things} if site else {}
        )
        self._things = thing_tracks(segment.of(m.World))

    def __iter__(self) -> Iterator[Item]:
        steps = np.diff([frame.time_ns for frame in self._frames])
        pause_ns = max(500 * MS, 1.5 * float(np.median(steps))) if len(steps) else 0
        history: deque[Target | None] = deque(maxlen=len(HISTORY_WEIGHTS) - 1)
        previous = None
        for frame in self._frames:
            if causes := [name for name, each in self._faults.items() if any(a <= frame.time_ns <= b for a, b in each)]:
                self.faulty[causes[0]] += 1
                history.clear()
                continue
            stored = dict(zip(frame.parts, self._segment.parts(frame), strict=True))
            try:
                images = {part.name: decode_image(part, data) for part, data in stored.items() if part.name in DTYPES}
            except InputError:
                self.undecodable += 1
                history.clear()
                continue
            if previous and (frame.time_ns - previous.time_ns > pause_ns or self._lost_between(previous, frame)):
                history.clear()
            wanted = {target.instance for target in history if target}
            view = View(Camera.of(frame), images.get("depth"), images.get("classes"), images.get("instances"))
            state, target = self._look(frame, view)
            view.poses.update(self._poses(wanted | ({target.instance} if target else set()), frame.time_ns))
            points = self._points(target, history, view) if target else {}
            history.appendleft(target)
            previous = frame
            yield _item(stored, images, self._row(frame, view, state, target), points, view, self._settings.sigma_deg)

    def _lost_between(self, earlier: m.Frame, later: m.Frame) -> bool:
        return any(earlier.seq < hole.start < later.seq for hole in self._segment.lost)

    def _poses(self, instances: set[int], time_ns: int) -> dict[int, tuple[Floats, Floats]]:
        tracks = {instance: self._things[instance] for instance in instances & self._things.keys()}
        standing = {
            instance: self._standing[instance] for instance in instances & self._standing.keys() - tracks.keys()
        }
        return standing | {instance: track.at(time_ns) for instance, track in tracks.items() if track.covers(time_ns)}

    def _look(self, frame: m.Frame, view: View) -> tuple[GazeState, Target | None]:
        state, origin_in_head, direction_in_head = self._gaze.at(frame.time_ns)
        if state != GazeState.STEADY:
            return state, None
        if self._head and self._head.covers(frame.time_ns):
            position, orientation = self._head.at(frame.time_ns)
        else:
            position, orientation = np.array(frame.position), np.array(frame.orientation)
        target = hit(view, position + rotate(orientation, origin_in_head), rotate(orientation, direction_in_head))
        return (state if target else GazeState.OUTSIDE), target

    def _points(self, target: Target, history: deque[Target | None], view: View) -> dict[int, Floats]:
        """The pixels of this frame's gaze and the older, by age in frames."""
        points = {0: target.pixel}
        for age, older in enumerate(history, 1):
            pixel = None if older is None else older.pixel if self._settings.fixed_pixels else follow(older, view)
            if pixel is not None and view.camera.lens.contains(pixel):
                points[age] = pixel
        return points

    def _row(self, frame: m.Frame, view: View, state: GazeState, target: Target | None) -> dict[str, object]:
        lens, time_ns = view.camera.lens, frame.time_ns
        row = self._trial_row | {
            "time_ns": time_ns,
            "gaze_state": state.name.lower() if self._tracked else "no_tracker",
        }
        row |= {"width": lens.width, "height": lens.height, "speed_m_s": self._path.ground_speed(time_ns)}
        row["sigma_px"] = float(lens.focal[0] * np.radians(self._settings.sigma_deg))
        row |= {name: any(a <= time_ns <= b for a, b in stretches) for name, stretches in self._frozen.items()}
        row |= zip(layout.FOV_COLUMNS, frame.fov, strict=True)
        angles_deg = np.degrees(to_angles(frame.orientation)).tolist()
        row |= zip(layout.POSE_COLUMNS, [*frame.position, *unit(frame.orientation).tolist(), *angles_deg], strict=True)
        if self._body and self._body.covers(time_ns):
            body = self._body.at(time_ns)[1]
            row |= zip(layout.BODY_COLUMNS, [*body.tolist(), float(np.degrees(to_angles(body)[0]))], strict=True)
        first, end = (bisect_left(self._heads, at, key=_TIME) for at in (time_ns - LOOK_BACK_NS, time_ns + 1))
        if (turns := head_turns(self._heads[first:end], time_ns)) is not None:
            row |= zip(layout.TURN_COLUMNS, turns.tolist(), strict=True)
        if target:
            row |= zip(("gaze_x", "gaze_y"), target.pixel.tolist(), strict=True)
            row |= {
                "gaze_class": target.label,
                "gaze_instance": target.instance or None,
                "gaze_depth_m": target.depth_m,
            }
        return row
