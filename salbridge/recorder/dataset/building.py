"""Builds a dataset from recordings."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from salbridge.bridge.messages import Frame
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.frames import Settings, TrialFrames, participant_frames
from salbridge.recorder.dataset.layout import FORMAT, Info
from salbridge.recorder.dataset.writing import Item, write_dataset
from salbridge.recorder.reading import File, Notice, Recording, Segment, read_segment
from salbridge.recorder.seats import tracking_for


def build_dataset(
    recording: Recording, out: Path, settings: Settings, progress: Progress = silent
) -> tuple[Info, list[Notice]]:
    """Return what was built, and what was wrong with the recordings or left out of it."""
    info = Info(format=FORMAT, settings=msgspec.to_builtins(settings))
    history = "stay at their old pixels" if settings.fixed_pixels else "stay on what was looked at"
    info.notes.append(
        f"Ground truth is the gaze of the last three frames, as Gaussians with σ = {settings.sigma_deg:g}° "
        f"weighted 1, 1/2 and 1/3. Older points {history}."
    )
    notices = list(recording.notices)
    return write_dataset(out, _items(recording, settings, info, notices, progress), info), notices


def _best_copy(copies: list[list[File]], camera: str | None) -> Segment:
    """A replayed trial counts once. The fullest copy is taken, and among equals the oldest."""
    return max(map(read_segment, copies), key=lambda copy: (len(participant_frames(copy, camera)), len(copy.messages)))


def _items(
    recording: Recording, settings: Settings, info: Info, notices: list[Notice], progress: Progress
) -> Iterator[Item]:
    trials = defaultdict(list)
    for files in recording.groups:
        if trial := files[0].preamble.trial:
            trials[trial.trial].append(files)
    if not trials:
        raise InputError("The recordings hold no trial. Send frames between start_trial and end_trial.")

    delays, cameras, frameless, stored = set(), set(), 0, 0
    for done, copies in enumerate(trials.values()):
        segment = _best_copy(copies, settings.camera)
        tracking = tracking_for(segment, recording)
        notices += segment.notices + tracking.notices
        cameras |= {frame.camera for frame in segment.of(Frame) if frame.pedestrian is None}
        if not (count := len(participant_frames(segment, settings.camera))):
            frameless += 1
            continue
        delays.add(settings.delay_ms(tracking))
        frames = TrialFrames(segment, tracking, settings)
        for index, item in enumerate(frames, 1):
            stored += 1
            yield item
            progress("Building the dataset", done + index / count, len(trials))
        if frames.undecodable:
            notices.append(Notice("damaged", f"{segment.title}: {frames.undecodable} damaged JPEGs are left out"))
    progress("Building the dataset", len(trials), len(trials))

    if not stored:
        cure = "For a log without frames, `salbridge replay` renders the street from its head poses."
        if cameras:
            cure = f"Choose one of their cameras with --camera: {', '.join(sorted(cameras))}."
        raise InputError(f"The trials hold no usable frames of the participant's camera. {cure}")
    if frameless:
        notices.append(Notice("no-frames", f"{frameless} trials have no frames of the participant's camera"))
    info.notes.append(f"Gaze is corrected for a tracker delay of {' or '.join(f'{d:g}' for d in sorted(delays))} ms.")
    if repeated := sum(len(copies) - 1 for copies in trials.values()):
        info.notes.append(f"{repeated} further copies of these trials are left out.")
    info.notes += [notice.message for notice in notices if notice.code in ("lost", "no-frames", "gaze-unjoined")]
