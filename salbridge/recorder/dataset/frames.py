"""Turns one trial into frames with ground truth."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from operator import attrgetter

import msgspec
import numpy as np

from salbridge.attention.fixations import GazeState, classify_gaze
from salbridge.attention.head_motion import LOOK_BACK_NS, head_turns
from salbridge.attention.maps import HISTORY_WEIGHTS, gaze_map
from salbridge.attention.targets import Target, follow, hit
from salbridge.attention.tracks import MS, PoseTrack
from salbridge.attention.views import View
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Floats, rotate, to_angles, unit
from salbridge.bridge.images import DTYPES, decode_image
from salbridge.bridge.wire import Bytes
from salbridge.errors import InputError
from salbridge.pictures import Picture
from salbridge.recorder.dataset import layout
from salbridge.recorder.dataset.writing import Item
from salbridge.recorder.inspection import frozen_gaze, frozen_head
from salbridge.recorder.reading import Segment
from salbridge.recorder.seats import Tracking

_TIME = attrgetter("time_ns")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    sigma_deg: float = 1.0
    fixed_pixels: bool = False
    """Leave older points at their old pixels, as the paper does."""
    gaze_delay_ms: float | None = None
    """Overrides the delay that each tracker stated."""
    camera: str | None = None

    def __post_init__(self) -> None:
        if not 0.05 <= self.sigma_deg <= 20:
            raise InputError(f"--sigma-deg must be 0.05 to 20 degrees, not {self.sigma_deg}")
        if self.gaze_delay_ms is not None and not 0 <= self.gaze_delay_ms <= 1000:
            raise InputError(f"--gaze-delay-ms must be 0 to 1000, not {self.gaze_delay_ms}")

    def delay_ms(self, tracking: Tracking) -> float:
        return tracking.gaze_delay_ms if self.gaze_delay_ms is None else self.gaze_delay_ms


def participant_frames(segment: Segment, camera: str | None) -> list[m.Frame]:
    """The frames of `camera`; by default those of "head", or else of the trial's only camera."""
    frames = [frame for frame in segment.of(m.Frame) if frame.pedestrian is None]
    cameras = {frame.camera for frame in frames}
    camera = camera or (cameras.pop() if len(cameras) == 1 else m.HEAD_CAMERA)
    return sorted((frame for frame in frames if frame.camera == camera), key=lambda frame: frame.time_ns)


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


class TrialFrames:
    """Iterate for the trial's items."""

    def __init__(self, segment: Segment, tracking: Tracking, settings: Settings) -> None:
        self._segment, self._tracking, self._settings = segment, tracking, settings
        self._frames = participant_frames(segment, settings.camera)
        self.undecodable = 0
        head = tracking.head_track()
        self._head = head.without_stale() if head else None
        self._path = self._head or PoseTrack.of([(f.time_ns, f.position, f.orientation) for f in self._frames])
        self._gaze = classify_gaze(*tracking.gaze_arrays(), self._path, round(settings.delay_ms(tracking) * MS))
        self._heads = sorted(tracking.head, key=_TIME)
        bodies = [(sample.time_ns, sample.position, sample.body) for sample in tracking.head if sample.body]
        self._body = PoseTrack.of(bodies) if bodies else None
        self._frozen = {"gaze_frozen": frozen_gaze(tracking), "head_frozen": frozen_head(tracking)}
        self._outcome = segment.outcome
        things = defaultdict(list)
        for world in segment.of(m.World):
            for thing in world.things:
                things[thing.instance].append((world.time_ns, thing.position, thing.orientation))
        self._things = {instance: PoseTrack.of(samples) for instance, samples in things.items()}

    def __iter__(self) -> Iterator[Item]:
        steps = np.diff([frame.time_ns for frame in self._frames])
        pause_ns = max(500 * MS, 1.5 * float(np.median(steps))) if len(steps) else 0
        history: deque[Target | None] = deque(maxlen=len(HISTORY_WEIGHTS) - 1)
        previous = None
        for frame in self._frames:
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
        return {instance: track.at(time_ns) for instance, track in tracks.items() if track.covers(time_ns)}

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
        trial, lens, time_ns = self._segment.trial, view.camera.lens, frame.time_ns
        assert trial
        copied = ("participant", "scenario", "trial", "time_pressure", "risky", "unseen_scene")
        row: dict[str, object] = {name: getattr(trial, name) for name in copied}
        row |= {"outcome": self._outcome, "time_ns": time_ns, "synthetic": self._tracking.synthetic}
        row |= {"gaze_state": state.name.lower(), "gaze_delay_ms": self._settings.delay_ms(self._tracking)}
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
