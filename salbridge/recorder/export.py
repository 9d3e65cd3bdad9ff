"""A recording's samples as CSV tables."""

from collections.abc import Iterable
from pathlib import Path

from salbridge.bridge import messages as m
from salbridge.outputs import new_files
from salbridge.recorder.reading import Notice, Recording
from salbridge.recorder.tables import new_table

_TRIAL = ("trial", "participant", "scenario", "time_pressure", "risky")
_SOURCE = ("stream", "synthetic", *_TRIAL)
_ORIGIN = ("origin_x", "origin_y", "origin_z")
_BODY = ("body_qx", "body_qy", "body_qz", "body_qw")
_EYES = {side: [f"{side}_{n}" for n in (*"xyz", *_ORIGIN, "openness", "pupil_mm")] for side in ("left", "right")}
_GAZE = ("time_ns", "valid", *"xyz", *_ORIGIN, *_EYES["left"], *_EYES["right"], "gaze_delay_ms", *_SOURCE)
_HEAD = ("time_ns", *"xyz", "qx", "qy", "qz", "qw", *_BODY, *_SOURCE)


def _named(names: Iterable[str], values: Iterable[object] | None) -> dict[str, object]:
    return dict(zip(names, values, strict=True)) if values else {}


def _gaze_row(gaze: m.Gaze) -> dict[str, object]:
    row = {"time_ns": gaze.time_ns, "valid": int(gaze.direction is not None)}
    cells = row | _named("xyz", gaze.direction) | _named(_ORIGIN, gaze.origin)
    for side, eye in (("left", gaze.left), ("right", gaze.right)):
        if eye:
            unknown = (None, None, None)
            values = (*(eye.direction or unknown), *(eye.origin or unknown), eye.openness, eye.pupil_mm)
            cells |= _named(_EYES[side], values)
    return cells


def export_csv(recording: Recording, folder: Path) -> list[Notice]:
    """Write gaze.csv and head.csv, with every sample as it was sent. Return what the reader noticed."""
    notices = list(recording.notices)
    with (
        new_files(folder) as scratch,
        new_table(scratch / "gaze.csv", _GAZE) as gaze_table,
        new_table(scratch / "head.csv", _HEAD) as head_table,
    ):
        for segment in recording.segments():
            hello = segment.hello
            source = {name: getattr(segment.trial, name, None) for name in _TRIAL}
            source |= {"stream": hello.stream, "synthetic": hello.synthetic}
            for gaze in segment.of(m.Gaze):
                gaze_table.write({**_gaze_row(gaze), "gaze_delay_ms": hello.gaze_delay_ms, **source})
            for head in segment.of(m.Head):
                pose = _named(_HEAD[:8], (head.time_ns, *head.position, *head.orientation))
                head_table.write(pose | _named(_BODY, head.body) | source)
            notices += segment.notices
    return notices
