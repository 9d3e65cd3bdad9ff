"""Counts and data quality of a recording."""

from collections import Counter
from itertools import pairwise

import msgspec
import numpy as np

from salbridge.attention.calibration import Check
from salbridge.attention.crossing import Measures
from salbridge.attention.tracks import Times, repeats
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Floats
from salbridge.recorder.assessment import judge_check, measure_trial
from salbridge.recorder.chunks import checksums_hold
from salbridge.recorder.reading import File, Notice, Recording, Segment
from salbridge.recorder.seats import Tracking, tracking_for

TOO_LONG_NS = 2 * 10**9

Stretch = tuple[int, int]


class TrialSummary(msgspec.Struct, frozen=True):
    trial: str
    participant: str
    scenario: str
    time_pressure: bool | None
    risky: bool | None
    outcome: str
    duration_s: float
    frames: int
    gaze_samples: int
    gaze_valid: int
    gaze_delay_ms: float
    synthetic: bool
    unseen_scene: bool
    replayed: bool
    overlay: bool
    step: m.Step | None
    measures: Measures


class CheckSummary(msgspec.Struct, frozen=True):
    trial: str
    participant: str
    synthetic: bool
    step: m.Step | None
    result: Check


class Inspection(msgspec.Struct):
    files: int = 0
    trials: int = 0
    frames: int = 0
    head_samples: int = 0
    gaze_samples: int = 0
    gaze_valid: int = 0
    world_states: int = 0
    lost: int = 0
    duration_s: float = 0.0
    synthetic: bool = False
    warnings: list[Notice] = []
    by_trial: list[TrialSummary] = []
    checks: list[CheckSummary] = []


def _frozen(time_ns: Times, values: Floats) -> list[Stretch]:
    stretches = [(int(time_ns[first]), int(time_ns[last])) for first, last in repeats(values)]
    return [(start, end) for start, end in stretches if end - start >= TOO_LONG_NS]


def frozen_gaze(tracking: Tracking) -> list[Stretch]:
    time_ns, _, directions = tracking.gaze_arrays()
    return _frozen(time_ns, directions)


def frozen_head(tracking: Tracking) -> list[Stretch]:
    track = tracking.head_track()
    return _frozen(track.time_ns, np.hstack([track.positions, track.orientations])) if track else []


def missing_gaze(segment: Segment, tracking: Tracking) -> list[Stretch]:
    start, end = segment.span_ns
    seen = sorted(gaze.time_ns for gaze in tracking.gaze if gaze.direction and start <= gaze.time_ns <= end)
    return [(a, b) for a, b in pairwise([start, *seen, end]) if b - a >= TOO_LONG_NS]


def quality_notices(segment: Segment, tracking: Tracking) -> list[Notice]:
    notices, desktop = [], segment.hello.desktop
    if segment.trial and not (tracking.gaze or desktop) and missing_gaze(segment, tracking):
        notices.append(Notice("gaze-missing", f"{segment.title}: no gaze at all. No eye tracker reported"))
    for code, what, stretches in (
        ("gaze-missing", "no valid gaze", missing_gaze(segment, tracking) if tracking.gaze else []),
        ("gaze-frozen", "identical gaze samples", frozen_gaze(tracking)),
        ("head-frozen", "identical head samples", [] if desktop else frozen_head(tracking)),
    ):
        if stretches:
            total_s, first_s = sum(b - a for a, b in stretches) / 1e9, (stretches[0][0] - segment.span_ns[0]) / 1e9
            notices.append(Notice(code, f"{segment.title}: {what} for {total_s:.1f} s, first at {first_s:.1f} s"))
    for name, samples in (("head", tracking.head), ("gaze", tracking.gaze)):
        if steps := sum(b.time_ns < a.time_ns for a, b in pairwise(samples)):
            notices.append(Notice("time-backwards", f"{segment.title}: {name} time steps back {steps} times"))
    if segment.trial and segment.outcome == "interrupted":
        held_s = (segment.span_ns[1] - segment.span_ns[0]) / 1e9
        text = f"{segment.title} did not run to its end: nothing came after its first {held_s:.2f} s"
        notices.append(Notice("trial-interrupted", text))
    if segment.trial and segment.trial.unseen_scene:
        notices.append(Notice("unseen-scene", f"{segment.title}: the gaze is over a street that the person never saw"))
    if not segment.trial and (frames := len(segment.of(m.Frame))):
        notices.append(Notice("outside-trial", f"{segment.title}: {frames} frames, which no dataset will hold"))
    return notices


def _summary(trial: m.TrialStart, segment: Segment, tracking: Tracking, duration_s: float) -> TrialSummary:
    return TrialSummary(
        trial=trial.trial,
        participant=trial.participant,
        scenario=trial.scenario,
        time_pressure=trial.time_pressure,
        risky=trial.risky,
        outcome=segment.outcome,
        duration_s=duration_s,
        frames=len(segment.of(m.Frame)),
        gaze_samples=len(tracking.gaze),
        gaze_valid=sum(gaze.direction is not None for gaze in tracking.gaze),
        gaze_delay_ms=tracking.gaze_delay_ms,
        synthetic=tracking.synthetic,
        unseen_scene=trial.unseen_scene,
        replayed=trial.replayed,
        overlay=trial.overlay,
        step=trial.step,
        measures=measure_trial(segment, tracking),
    )


def _unseen_damage(files: list[File], segment: Segment) -> list[Notice]:
    unremarked = (f.path for f in files if not any(str(f.path) in notice.message for notice in segment.notices))
    text = "is damaged outside its messages, which are all read. Other programs may not open it"
    return [Notice("damaged", f"{path} {text}") for path in unremarked if not checksums_hold(path)]


def inspect_recording(recording: Recording) -> Inspection:
    found = Inspection(files=sum(map(len, recording.groups)), warnings=list(recording.notices))
    outside_s = 0.0
    studied = {f.hello.seat for f, *_ in recording.groups if f.preamble.trial and f.preamble.trial.step}
    for files, segment in zip(recording.groups, recording.segments(), strict=True):
        tracking, gaze = tracking_for(segment, recording), segment.of(m.Gaze)
        duration_s = (segment.span_ns[1] - segment.span_ns[0]) / 1e9
        found.frames += len(segment.of(m.Frame))
        found.head_samples += len(segment.of(m.Head))
        found.gaze_samples += len(gaze)
        found.gaze_valid += sum(sample.direction is not None for sample in gaze)
        found.world_states += len(segment.of(m.World))
        found.lost += sum(map(len, segment.lost))
        found.synthetic |= tracking.synthetic
        found.warnings += segment.notices + _unseen_damage(files, segment) + tracking.notices
        if (trial := segment.trial) or segment.hello.seat not in studied:  # between a study's trials, anything goes
            found.warnings += quality_notices(segment, tracking)
        if not trial or trial.kind == "practice":
            outside_s += duration_s
        elif trial.kind == "trial":
            found.by_trial.append(_summary(trial, segment, tracking, duration_s))
        elif segment.outcome == "completed":
            result = judge_check(segment, tracking)
            found.checks.append(CheckSummary(trial.trial, trial.participant, tracking.synthetic, trial.step, result))
    found.trials = len(found.by_trial)
    found.duration_s = sum(trial.duration_s for trial in found.by_trial) if found.trials else outside_s
    for name, copies in Counter(summary.trial for summary in found.by_trial).items():
        if copies > 1:
            found.warnings.append(
                Notice("trial-repeated", f"trial {name[:8]} is here {copies} times; datasets take one")
            )
    return found
