"""Every stream of a recording, and its trials and calibration checks, as CSV tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import asdict

from salbridge import ledger
from salbridge.attention.calibration import Check
from salbridge.attention.crossing import Measures
from salbridge.bridge import messages as m
from salbridge.outputs import new_files, require_absent
from salbridge.recorder.assessment import judge_check, measure_trial
from salbridge.recorder.dataset.layout import FOV_COLUMNS
from salbridge.recorder.reading import File, Notice, Recording, Segment, read_segment
from salbridge.recorder.seats import tracking_for
from salbridge.recorder.tables import Cells, condition_columns, condition_names, new_table

_TRIAL = ("trial", "participant", "scenario", "time_pressure", "risky", "kind")
_SOURCE = ("stream", "synthetic", *_TRIAL)
_ORIGIN = ("origin_x", "origin_y", "origin_z")
_BODY = ("body_qx", "body_qy", "body_qz", "body_qw")
_POSE = ("time_ns", *"xyz", "qx", "qy", "qz", "qw")
_SIZE, _VELOCITY = ("width_m", "height_m", "length_m"), ("vx", "vy", "vz")
_EYES = {side: [f"{side}_{n}" for n in (*"xyz", *_ORIGIN, "openness", "pupil_mm")] for side in ("left", "right")}
_RUN = (*_SOURCE, "time_ns", "duration_s", "outcome", "replayed", *m.Step.__struct_fields__)
_COLUMNS = {
    "gaze": ("time_ns", "valid", *"xyz", *_ORIGIN, *_EYES["left"], *_EYES["right"], "gaze_delay_ms", *_SOURCE),
    "head": (*_POSE, *_BODY, *_SOURCE),
    "pointer": ("time_ns", *"xyz", *_SOURCE),
    "frames": (*_POSE, *FOV_COLUMNS, "width", "height", "camera", "simulated_pedestrian", "images", *_SOURCE),
    "world": (*_POSE, "instance", "label", *_SIZE, *_VELOCITY, "state", "stays_put", *_SOURCE),
    "targets": ("time_ns", *"xyz", "fixed_to", *_SOURCE),
    "events": ("time_ns", "name", "instance", "detail", *_SOURCE),
    "checks": (*_RUN, *Check.__struct_fields__),
    "trials": (*_RUN, "overlay", "seed", *Measures.__struct_fields__),
}


def _named(names: Iterable[str], values: Iterable[object] | None) -> Cells:
    return dict(zip(names, values, strict=True)) if values else {}


def _gaze_row(gaze: m.Gaze) -> Cells:
    row = {"time_ns": gaze.time_ns, "valid": int(gaze.direction is not None)}
    cells = row | _named("xyz", gaze.direction) | _named(_ORIGIN, gaze.origin)
    for side, eye in (("left", gaze.left), ("right", gaze.right)):
        if eye:
            unknown = (None, None, None)
            values = (*(eye.direction or unknown), *(eye.origin or unknown), eye.openness, eye.pupil_mm)
            cells |= _named(_EYES[side], values)
    return cells


def _thing_row(time_ns: int, thing: m.Thing, stays_put: bool) -> Cells:
    row = _named(_POSE, (time_ns, *thing.position, *thing.orientation)) | _named(_SIZE, thing.size)
    row |= {"instance": thing.instance, "label": thing.label, "state": thing.state, "stays_put": stays_put}
    return row | _named(_VELOCITY, thing.velocity)


def _rows(segment: Segment, recording: Recording) -> Iterator[tuple[str, Cells]]:
    for each in segment.messages:
        match each:
            case m.Gaze():
                yield "gaze", _gaze_row(each) | {"gaze_delay_ms": segment.hello.gaze_delay_ms}
            case m.Head():
                yield (
                    "head",
                    _named(_POSE, (each.time_ns, *each.position, *each.orientation)) | _named(_BODY, each.body),
                )
            case m.Pointer():
                yield "pointer", _named(_POSE[:4], (each.time_ns, *each.direction))
            case m.Frame():
                row = _named(_POSE, (each.time_ns, *each.position, *each.orientation)) | _named(FOV_COLUMNS, each.fov)
                row |= {"camera": each.camera, "simulated_pedestrian": each.pedestrian is not None}
                yield (
                    "frames",
                    row | _named(("width", "height"), each.size) | {"images": " ".join(p.name for p in each.parts)},
                )
            case m.World():
                yield from (("world", _thing_row(each.time_ns, thing, False)) for thing in each.things)
            case m.TrialStart(site=m.Site(things=things)):
                yield from (("world", _thing_row(each.time_ns, thing, True)) for thing in things)
            case m.Target():
                yield "targets", _named(_COLUMNS["targets"][:5], (each.time_ns, *each.position, each.fixed_to))
            case m.Event():
                yield "events", {name: getattr(each, name) for name in _COLUMNS["events"][:4]}
    if (trial := segment.trial) and trial.kind != "practice":
        tracking, (start_ns, end_ns) = tracking_for(segment, recording), segment.span_ns
        run: Cells = {"time_ns": trial.time_ns, "duration_s": (end_ns - start_ns) / 1e9, "outcome": segment.outcome}
        run |= {"replayed": trial.replayed, "synthetic": tracking.synthetic} | (
            asdict(trial.step) if trial.step else {}
        )
        if trial.kind == "calibration":
            yield "checks", run | asdict(judge_check(segment, tracking))
        else:
            run |= {"overlay": trial.overlay, "seed": trial.seed} | condition_columns(trial.conditions)
            yield "trials", run | asdict(measure_trial(segment, tracking))


def export_csv(recording: Recording, folder: Path, groups: Sequence[Sequence[File]]) -> tuple[list[str], list[Notice]]:
    """Every sample is as it was sent. Return the names of the files, and what the reader noticed."""
    notices, trials = list(recording.notices), (files[0].preamble.trial for files in groups)
    columns = _COLUMNS | {"trials": (*_COLUMNS["trials"], *condition_names(filter(None, trials)))}
    for name in columns:
        require_absent(folder / f"{name}.csv")
    ledger.enter(folder)
    with new_files(folder) as scratch, ExitStack() as stack:
        tables = {name: stack.enter_context(new_table(scratch / f"{name}.csv", columns[name])) for name in columns}
        for segment in map(read_segment, groups):
            source = {name: getattr(segment.trial, name, None) for name in _TRIAL}
            source |= {"stream": segment.hello.stream, "synthetic": segment.hello.synthetic}
            for name, row in _rows(segment, recording):
                tables[name].write(source | row)
            notices += segment.notices
    return [f"{name}.csv" for name in columns], notices
