"""Builds a dataset from recordings."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from salbridge.bridge.messages import Frame
from salbridge.errors import InputError
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.frames import TrialFrames
from salbridge.recorder.dataset.layout import FORMAT, Info
from salbridge.recorder.dataset.selection import Selection, Settings
from salbridge.recorder.dataset.writing import Item, write_dataset
from salbridge.recorder.reading import Notice, Recording
from salbridge.recorder.tables import condition_names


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
    notices, selection = list(recording.notices), Selection(recording, settings)
    conditions = condition_names(selection.trials)
    return write_dataset(out, _items(selection, settings, info, notices, progress), info, conditions), notices


def _items(
    selection: Selection, settings: Settings, info: Info, notices: list[Notice], progress: Progress
) -> Iterator[Item]:
    if not (trials := len(selection.trials)):
        raise InputError("The recordings hold no trial. Send frames between start_trial and end_trial.")

    delays, cameras, frameless, stored, measured = set(), set(), 0, 0, 0
    faulty = Counter[str]()
    for done, chosen in enumerate(selection):
        if not chosen:
            continue
        segment = chosen.segment
        notices += segment.notices + chosen.tracking.notices
        cameras |= {frame.camera for frame in segment.of(Frame) if frame.pedestrian is None}
        if not (count := len(segment.participant_frames(settings.camera))):
            frameless += 1
            continue
        delays.add(chosen.delay_ms)
        measured += settings.gaze_delay_ms is None and chosen.delay_ms != chosen.tracking.gaze_delay_ms
        frames = TrialFrames(chosen, settings)
        for index, item in enumerate(frames, 1):
            stored += 1
            yield item
            progress("Building the dataset", done + index / count, trials)
        faulty += frames.faulty
        if frames.undecodable:
            notices.append(Notice("damaged", f"{segment.title}: {frames.undecodable} damaged JPEGs are left out"))
    progress("Building the dataset", trials, trials)

    notices += selection.notices()
    if selection.left_out.total() == trials:
        raise InputError(f"No trial is left: {'; '.join(selection.left_out)}.")
    if faulty:
        causes, count = ", ".join(f"{n} with {cause}" for cause, n in faulty.items()), faulty.total()
        text = f"{count} of {count + stored} frames are left out: {causes} for 2 s or more (--keep-faulty keeps them)"
        if not stored:
            raise InputError(f"{text}.")
        notices.append(Notice("left-out", text))
    if not stored:
        cure = "For a log without frames, `salbridge replay` renders the street from its head poses."
        if cameras:
            cure = f"Choose one of their cameras with --camera: {', '.join(sorted(cameras))}."
        raise InputError(f"The trials hold no usable frames of the participant's camera. {cure}")
    if frameless:
        notices.append(Notice("no-frames", f"{frameless} trials have no frames of the participant's camera"))
    checked = f" In {measured} trials that is the measured delay, which differs from the stated." * bool(measured)
    corrected = " or ".join(f"{delay:g}" for delay in sorted(delays))
    info.notes.append(f"Gaze is corrected for a tracker delay of {corrected} ms.{checked}")
    if selection.repeated:
        info.notes.append(f"{selection.repeated} further copies of these trials are left out.")
    told = ("lost", "no-frames", "gaze-unjoined", "left-out")
    info.notes += [notice.message for notice in notices if notice.code in told]
