"""The recordings page's answers: the trials on disk, and any moment of one."""

import threading
from concurrent.futures import Future
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from salbridge.attention import overlays
from salbridge.attention.maps import HISTORY_WEIGHTS
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import ray_angles, yaw_of
from salbridge.bridge.handlers import PredictHandler, Request
from salbridge.bridge.images import decode_image
from salbridge.bridge.wire import Packet
from salbridge.errors import InputError
from salbridge.pictures import Picture
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.dataset.frames import TrialFrames
from salbridge.recorder.dataset.selection import Calibration, Chosen, Settings
from salbridge.recorder.playback import Playback
from salbridge.recorder.reading import Segment
from salbridge.recorder.seats import Tracking
from salbridge.recorder.stills import WorldGaze, shown_frames
from salbridge.study.archive import Archive
from salbridge.study.console.views import doubt_overlay, fitted, uri

_BEFORE_NS, _AFTER_NS, _LONGEST, _ANSWER_S = 1_200_000_000, 1_200_000_000, 960, 60


class Wanted(msgspec.Struct, frozen=True):
    key: str
    at_s: float = 0.0
    step: Literal[-1, 0, 1] = 0
    layer: Literal["rgb", "classes", "instances", "depth", "truth", "prediction", "uncertainty"] = "rgb"
    time_pressure: bool | None = None
    risky: bool | None = None


class Browser:
    """Its methods read from disk, so call them on another thread than the console's."""

    def __init__(self, archive: Archive, predictor: PredictHandler | None) -> None:
        self._archive, self._predictor, self._lock = archive, predictor, threading.Lock()
        self._playbacks: dict[str, Playback] = {}

    def trials(self) -> list[dict[str, str]]:
        """The newest first."""
        with self._lock:
            recording, rows, self._playbacks = self._archive.open(), [], {}
            for files in reversed(recording.groups):
                if trial := files[0].preamble.trial:
                    key = f"{files[0].hello.stream} {trial.seq}"
                    self._playbacks[key] = Playback(files, recording)
                    marks = ["synthetic gaze"] * files[0].hello.synthetic + ["replayed"] * trial.replayed
                    marks += ["street never seen"] * trial.unseen_scene
                    what = {
                        "trial": f"{trial.scenario}, {describe(trial.context)}",
                        "practice": f"practice, {trial.scenario}",
                        "calibration": "calibration check",
                    }
                    about = ", ".join([what[trial.kind], *marks])
                    rows.append({"key": key, "participant": trial.participant, "id": trial.trial[:8], "about": about})
            return rows

    def moment(self, wanted: Wanted) -> dict[str, object]:
        with self._lock:
            if not (playback := self._playbacks.get(wanted.key)) or not playback.trial:
                raise InputError("That trial is no longer there. Load the page again.")
            (start_ns, end_ns), trial = playback.span_ns, playback.trial
            time_ns = min(start_ns + round(min(max(0.0, wanted.at_s), 1e9) * 1e9), end_ns)
            segment, tracking = playback.tracked_window(time_ns - _BEFORE_NS, time_ns + _AFTER_NS)
            frames = shown_frames(segment)
            index = max(sum(frame.time_ns <= time_ns for frame in frames) - 1, 0)
            frame = frames[min(max(index + wanted.step, 0), len(frames) - 1)] if frames else None
            if frame and wanted.step and 0 <= index + wanted.step < len(frames):
                time_ns = frame.time_ns
            elif wanted.step:  # none is near, so go on toward where one may be
                time_ns = min(max(time_ns + wanted.step * 10**9, start_ns), end_ns)
            gaze, worlds = WorldGaze.of(segment, tracking), segment.of(m.World)
            world = min(worlds, key=lambda each: abs(each.time_ns - time_ns), default=None)
            found: dict[str, object] = {
                "at_s": (time_ns - start_ns) / 1e9,
                "duration_s": (end_ns - start_ns) / 1e9,
                "synthetic": tracking.synthetic,
                "site": trial.site,
                "things": world.things if world else (),
                "trace": np.column_stack([(gaze.time_ns - time_ns) / 1e9, np.degrees(ray_angles(gaze.directions))])
                .round(3)
                .tolist(),
            }
            if gaze.head:
                position, orientation = (each.tolist() for each in gaze.head.at(time_ns))
                found["eyes"] = {
                    "place": position[::2],
                    "yaw": yaw_of(orientation),
                    "fov": frame.fov if frame else (0, 0),
                }
            if not frame:
                unrecorded = " Those of practice and checks are not recorded." * (trial.kind != "trial")
                return found | {"note": f"There is no frame at this time.{unrecorded}"}
            pixels, present = gaze.trace(frame, time_ns)
            context = (frame.pedestrian or trial.context).overridden(m.Context(wanted.time_pressure, wanted.risky))
            picture, note = self._layer(wanted.layer, segment, tracking, frame, context)
        side = min(max(*frame.size, _LONGEST * 2 // 3), _LONGEST)
        marked = overlays.mark_trace(fitted(picture, side), pixels * side / max(frame.size), present)
        return found | {"picture": uri(marked), "note": note, "frame_s": (frame.time_ns - start_ns) / 1e9}

    def _layer(
        self, layer: str, segment: Segment, tracking: Tracking, frame: m.Frame, context: m.Context
    ) -> tuple[Picture, str]:
        images = segment.images(frame, "rgb", layer)
        rgb = images["rgb"]
        colours = {
            "classes": overlays.colour_classes,
            "instances": overlays.colour_instances,
            "depth": overlays.colour_depth,
        }
        if layer in colours:
            return (colours[layer](images[layer]), "") if layer in images else (rgb, f"This frame has no {layer}.")
        if layer == "truth":
            needed = [each.seq for each in segment.participant_frames() if each.time_ns <= frame.time_ns][
                -len(HISTORY_WEIGHTS) :
            ]
            segment.messages = [
                each for each in segment.messages if not isinstance(each, m.Frame) or each.seq in needed
            ]
            chosen = Chosen(segment, tracking, Calibration(), tracking.gaze_delay_ms)
            items = TrialFrames(chosen, Settings(keep_faulty=True)) if needed else ()
            item = next((item for item in items if item.row["time_ns"] == frame.time_ns), None)
            if item and "saliency" in item.pictures:
                return overlays.heat_overlay(rgb, item.pictures["saliency"].astype(np.float32)), ""
            return rgb, f"This frame has no ground truth: {item.row['gaze_state'] if item else 'it is simulated'}."
        if layer == "rgb" or not self._predictor:
            return rgb, "Predictions need serve --model." * (layer != "rgb")
        reply: Future[Packet] = Future()
        parts = {part.name: (part, data) for part, data in zip(frame.parts, segment.parts(frame), strict=True)}
        self._predictor.submit(
            Request("console", replace(frame, lockstep=True), parts, context, tracking.head, reply.set_result)
        )
        packet = reply.result(_ANSWER_S)
        answer = packet.message
        assert isinstance(answer, m.Prediction)
        if answer.error:
            return rgb, f"No prediction: {answer.error}."
        mean, variance = map(decode_image, answer.parts, packet.parts)
        note = f"Predicted for {describe(context)}{', by a model of synthetic gaze' * answer.synthetic}."
        if layer == "prediction":
            return overlays.heat_overlay(rgb, mean), note
        return doubt_overlay(rgb, variance), note
