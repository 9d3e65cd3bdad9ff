"""Analyses each trial of a study once, into tables."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from salbridge.attention.events import GazeEvent, gaze_events
from salbridge.attention.fixations import classify_gaze
from salbridge.attention.tracks import MS, PoseTrack
from salbridge.bridge.geometry import ray_angles
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.analysis.looks import Looked, Scene, class_name, look_rows
from salbridge.recorder.analysis.quality import Quality
from salbridge.recorder.dataset.selection import Selection, Settings
from salbridge.recorder.inspection import quality_notices
from salbridge.recorder.reading import Notice, Recording
from salbridge.recorder.tables import Cells, condition_columns, condition_names, new_table

LOOKS, EVENTS, QUALITY = "looks.csv", "gaze_events.csv", "quality.csv"
_TRIAL = ("participant", "trial", "scenario", "time_pressure", "risky", "unseen_scene")
_SHARED = (*_TRIAL, "block", "synthetic", "gaze_delay_ms", "warnings")
_LOOKS = ("level", "class", "instance", "vehicle", "fixations", "dwell_s", "first_look_s")
_LOOKS_AT_KERB = ("step_off_s", "looked_before_step_off", "arrival_at_step_off_s")
_EVENTS = ("kind", "start_s", "duration_s", "yaw_deg", "pitch_deg", "amplitude_deg", "peak_deg_s", "class", "instance")
_UPRIGHT = PoseTrack.of([(0, (0, 0, 0), (0, 0, 0, 1))])


def _event_row(event: GazeEvent, start_ns: int, looked: Looked | None) -> Cells:
    row: Cells = {"kind": event.kind, "start_s": (int(event.time_ns[0]) - start_ns) / 1e9, "duration_s": event.seconds}
    if event.kind != "blink":
        row |= zip(("yaw_deg", "pitch_deg"), np.degrees(ray_angles(event.middle)).round(3).tolist(), strict=True)
        row |= {"amplitude_deg": round(event.amplitude_deg, 3), "peak_deg_s": round(event.peak_deg_s, 1)}
    return row | ({"class": class_name(looked.label), "instance": looked.instance} if looked else {})


def analyse_study(
    recording: Recording, folder: Path, settings: Settings, progress: Progress = silent
) -> tuple[dict[str, Quality], list[Notice]]:
    """Write the tables. Return each participant's quality, and what was left out."""
    selection, qualities = Selection(recording, settings), defaultdict[str, Quality](Quality)
    conditions = condition_names(selection.trials)
    with (
        new_table(folder / LOOKS, (*_SHARED, *conditions, *_LOOKS, *_LOOKS_AT_KERB)) as looks_table,
        new_table(folder / EVENTS, (*_SHARED, *conditions, *_EVENTS)) as events_table,
    ):
        for done, chosen in enumerate(selection):
            progress("Analysing", done, len(selection.trials))
            if not chosen or not (trial := chosen.segment.trial):
                continue
            segment, tracking, quality = chosen.segment, chosen.tracking, qualities[trial.participant]
            poses = tracking.head or segment.participant_frames()
            head = PoseTrack.along(poses).without_stale() if poses else _UPRIGHT
            gaze = classify_gaze(*tracking.gaze_arrays(), head, round(chosen.delay_ms * MS))
            events, scene = gaze_events(gaze, head), Scene(segment, head)
            notices = segment.notices + tracking.notices + quality_notices(segment, tracking)
            quality.add(gaze, events, (segment.span_ns[1] - segment.span_ns[0]) / 1e9)
            quality.notices += notices
            quality.synthetic |= tracking.synthetic
            shared = {name: getattr(trial, name) for name in _TRIAL} | condition_columns(trial.conditions)
            shared |= {"block": trial.step and trial.step.block, "synthetic": tracking.synthetic}
            shared |= {"gaze_delay_ms": chosen.delay_ms, "warnings": " ".join(sorted({each.code for each in notices}))}
            looked = [(event, scene.looked_at(event) if event.kind == "fixation" else None) for event in events]
            for event, target in looked:
                events_table.write(shared | _event_row(event, trial.time_ns, target))
            if scene.labelled and any(target for _, target in looked):  # without, "never looked at" would be untrue
                for row in look_rows(segment, head, scene, [(event, target) for event, target in looked if target]):
                    looks_table.write(shared | row)
    left_out = selection.notices()
    if not qualities:
        raise InputError(f"There is no trial to analyse. {' '.join(notice.message for notice in left_out)}")
    with new_table(folder / QUALITY, ("participant", "synthetic", *Quality().figures(), "warnings")) as table:
        for name, quality in qualities.items():
            codes = " ".join(sorted({notice.code for notice in quality.warnings()}))
            table.write({"participant": name, "synthetic": quality.synthetic, **quality.figures(), "warnings": codes})
    progress("Analysing", 1, 1)
    return dict(qualities), [*recording.notices, *left_out]
