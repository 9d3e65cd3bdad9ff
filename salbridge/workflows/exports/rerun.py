"""Trials as one Rerun file, one after the other on its timeline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from salbridge.attention.crossing import size_of
from salbridge.bridge import messages as m
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Lens, unit
from salbridge.bridge.images import decode_image
from salbridge.bridge.wire import Bytes
from salbridge.outputs import new_file
from salbridge.pictures import encode_picture
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.dataset.layout import DEPTH_STEP_M, depth_picture
from salbridge.recorder.playback import Playback

_PAUSE_NS, _RAY_M = 10**9, 5.0


class _Writer:
    """It writes to a file only: no viewer is started, and nothing goes over a network."""

    def __init__(self, path: Path) -> None:
        import rerun

        self._rr: Any = rerun
        self.stream = self._rr.RecordingStream("salbridge")
        self.stream.save(path)
        self._shown: set[str] = set()
        self.stream.log("world", self._rr.ViewCoordinates.RUB, static=True)
        self.stream.log(
            "world", self._rr.AnnotationContext([(int(each), each.name.lower()) for each in Label]), static=True
        )

    def at(self, time_ns: int) -> None:
        self.stream.set_time("time", duration=np.timedelta64(time_ns, "ns"))

    def _show(self, path: str, thing: Any) -> None:
        """Until the next trial starts."""
        self._shown.add(path)
        self.stream.log(path, thing)

    def start(self, trial: m.TrialStart, synthetic: bool) -> None:
        rr, site = self._rr, trial.site or m.Site()
        marks = describe(trial.context) + ", synthetic gaze" * synthetic + ", a street never seen" * trial.unseen_scene
        while self._shown:
            self.stream.log(self._shown.pop(), rr.Clear(recursive=False))
        self.stream.log(
            "log",
            rr.TextLog(f"{trial.kind} {trial.trial[:8]}: {trial.participant}, {trial.scenario}, {marks}"),
        )
        outlines = [[(x, 0, z) for x, z in (*area.outline, area.outline[0])] for area in site.areas]
        self._show("world/map", rr.LineStrips3D(outlines, class_ids=[area.label for area in site.areas]))
        self._boxes("world/parked", site.things)

    def _boxes(self, path: str, things: Sequence[m.Thing]) -> None:
        places, turns = (
            np.reshape([t.position for t in things], (-1, 3)),
            np.reshape([t.orientation for t in things], (-1, 4)),
        )
        sizes, labels = np.reshape(list(map(size_of, things)), (-1, 3)), [thing.label for thing in things]
        self._show(
            path, self._rr.Boxes3D(centers=places, sizes=sizes, quaternions=turns, class_ids=labels, show_labels=False)
        )

    def _pose(self, path: str, pose: m.Head | m.Frame) -> None:
        self._show(path, self._rr.Transform3D(translation=pose.position, quaternion=unit(pose.orientation)))

    def write(self, message: m.Numbered, parts: Sequence[Bytes], gaze_name: str) -> None:
        rr = self._rr
        match message:
            case m.Head():
                self._pose("world/head", message)
            case m.Gaze():
                rays = [_RAY_M * unit(message.direction)] if message.direction else np.zeros((0, 3))
                self._show(f"world/head/{gaze_name}", rr.Arrows3D(vectors=rays))
            case m.World():
                self._boxes("world/things", message.things)
            case m.Event():
                self.stream.log("log", rr.TextLog(f"{message.name} {message.instance or ''} {message.detail}"))
            case m.Frame():
                path, lens = (
                    f"world/cameras/{rr.escape_entity_path_part(message.camera)}",
                    Lens(message.fov, *message.size),
                )
                self._pose(path, message)
                optics = {"focal_length": lens.focal, "principal_point": lens.centre, "resolution": message.size}
                self._show(path, rr.Pinhole(**optics, camera_xyz=rr.ViewCoordinates.RUB))
                for part, data in zip(message.parts, parts, strict=True):
                    if part.name == "rgb":
                        jpeg = (
                            bytes(data) if part.encoding == "jpeg" else encode_picture(decode_image(part, data), ".jpg")
                        )
                        self._show(f"{path}/rgb", rr.EncodedImage(contents=jpeg, media_type="image/jpeg"))
                    elif part.name == "classes":
                        self._show(f"{path}/classes", rr.SegmentationImage(decode_image(part, data)))
                    elif part.name == "depth":
                        self._show(
                            f"{path}/depth",
                            rr.DepthImage(depth_picture(decode_image(part, data)), meter=1 / DEPTH_STEP_M),
                        )


def export_rerun(trials: Sequence[Playback], out: Path, progress: Progress = silent) -> Path:
    """Gaze is moved back by its tracker's delay."""
    target, offset_ns = out if out.suffix.lower() == ".rrd" else out / "recording.rrd", 0
    with new_file(target) as file:
        writer = _Writer(file)
        try:
            for done, playback in enumerate(trials, 1):
                assert playback.trial
                (start_ns, end_ns), delay_ns = playback.span_ns, round(playback.gaze_delay_ms * 1e6)
                writer.at(offset_ns)
                writer.start(playback.trial, playback.synthetic)
                for message, parts in playback.messages():
                    writer.at(offset_ns + max(message.time_ns - start_ns - delay_ns * isinstance(message, m.Gaze), 0))
                    writer.write(message, parts(), "synthetic_gaze" if playback.synthetic else "gaze")
                offset_ns += end_ns - start_ns + _PAUSE_NS
                progress("Writing", done, len(trials))
        finally:
            writer.stream.disconnect()
    return target
