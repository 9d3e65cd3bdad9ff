"""Trials as MP4, with the gaze and a model's attention laid over them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import cv2

from salbridge.attention.head_motion import head_turns
from salbridge.attention.overlays import captioned, heat_overlay, mark_trace
from salbridge.bridge import messages as m
from salbridge.errors import InputError
from salbridge.model.inference import Model
from salbridge.outputs import new_files, require_absent
from salbridge.pictures import Picture
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.playback import Playback
from salbridge.recorder.stills import TRACE_NS, WorldGaze, shown_frames
from salbridge.videos import new_video

RATE = 30
_STEP_S, _LEAST_WIDTH = 10, 640


def _pictures(playback: Playback, model: Model | None, what_if: m.Context) -> Iterator[Picture]:
    """Each frame stays until the next, while the gaze moves on."""
    assert playback.trial
    (start_ns, end_ns), shown, base = playback.span_ns, None, None
    context = playback.trial.context.overridden(what_if)
    marks = ["synthetic gaze"] * playback.synthetic + ["street never seen"] * playback.trial.unseen_scene
    if model:
        marks.append(f"predicted{' from synthetic gaze' * model.settings.origin.synthetic}: {describe(context)}")
    for first_ns in range(start_ns, end_ns + 1, _STEP_S * 10**9):
        segment, tracking = playback.tracked_window(first_ns - TRACE_NS - 10**9, first_ns + (_STEP_S + 1) * 10**9)
        frames, gaze = shown_frames(segment), WorldGaze.of(segment, tracking)
        for time_ns in (first_ns + tick * 10**9 // RATE for tick in range(_STEP_S * RATE)):
            if time_ns > end_ns:
                return
            frame = next((each for each in reversed(frames) if each.time_ns <= time_ns), shown)
            if frame and (not shown or frame.seq != shown.seq):
                rgb, shown = segment.images(frame, "rgb")["rgb"], frame
                scale = max(1.0, _LEAST_WIDTH / frame.size[0])
                base = cv2.resize(rgb, None, fx=scale, fy=scale)
                if model:
                    base = heat_overlay(
                        base, model.predict(rgb, context, frame.fov, head_turns(tracking.head, frame.time_ns))[0]
                    )
            if shown and base is not None:
                pixels, present = gaze.trace(shown, time_ns)
                marked = mark_trace(base, pixels * base.shape[1] / shown.size[0], present)
                yield captioned(marked, "; ".join([f"{(time_ns - start_ns) / 1e9:.1f} s", *marks]))


def export_videos(
    trials: Sequence[Playback], out: Path, model: Model | None, what_if: m.Context, progress: Progress = silent
) -> list[Path]:
    """Into one file if `out` ends in .mp4, and else into one for each trial."""
    single, names = out.suffix.lower() == ".mp4", list[str]()
    with new_files(out.parent if single else out) as scratch, ExitStack() as stack:
        add = None
        for number, playback in enumerate(trials, 1):
            assert playback.trial
            for picture in _pictures(playback, model, what_if):
                if not add:
                    safe = re.sub(
                        r"[^A-Za-z0-9-]+", "-", f"{playback.trial.participant[:32]} {playback.trial.trial[:8]}"
                    )
                    names.append(out.name if single else f"{number:03}_{safe}.mp4")
                    require_absent(out if single else out / names[-1])
                    add = stack.enter_context(new_video(scratch / names[-1], picture.shape[1::-1], RATE))
                add(picture)
            if not single:
                stack.close()
                add = None
            progress("Filming", number, len(trials))
        if not names:
            raise InputError(
                "The trials have no frames. For a log, `salbridge replay` renders some from its head poses."
            )
    return [out] if single else [out / name for name in names]
