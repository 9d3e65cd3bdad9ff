"""Commands for recordings and datasets."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import Context
from salbridge.cli import options
from salbridge.cli.printing import print_inspection, progress_bars, say, tell, warn
from salbridge.errors import InputError

GazeDelay = Annotated[
    float | None, typer.Option(metavar="MS", help="Use this tracker delay instead of the stated or measured one.")
]
Recordings = Annotated[list[Path], typer.Argument(metavar="RECORDING...", help="Recording files, or folders of them.")]
IncludeOverlay = Annotated[
    bool, typer.Option("--include-overlay", help="Keep trials in which the participant saw the overlay.")
]
AllAttempts = Annotated[bool, typer.Option("--all-attempts", help="Keep trials that a study broke off or repeated.")]


class Format(StrEnum):
    CSV = "csv"
    MP4 = "mp4"
    RERUN = "rerun"
    SHARE = "share"


def inspect(recording: options.Recording, as_json: options.Json = False) -> None:
    """Count what a recording holds, and check its quality."""
    import msgspec

    from salbridge.recorder.inspection import inspect_recording
    from salbridge.recorder.reading import open_recording

    found = inspect_recording(open_recording(recording))
    if as_json:
        print(json.dumps(msgspec.to_builtins(found), indent=2))
    else:
        print_inspection(found)


def import_(
    source: Annotated[
        Path,
        typer.Argument(help="A Vive, Quest or OpenDS log, a folder of them, images/ with fixations.csv, or SALICON."),
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder; for one log, a .mcap file will also do.")],
    participant: Annotated[str | None, typer.Option(metavar="NAME", help="Logs: by default the file's name.")] = None,
    time_pressure: options.TimePressure = None,
    risky: options.Risky = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="F", help="Logs: vive, quest, opends or a YAML file. By default whichever fits."),
    ] = None,
    gaze_delay_ms: Annotated[
        float | None, typer.Option(metavar="MS", help="Logs: how late the tracker reports. By default the format's.")
    ] = None,
    sigma_px: Annotated[
        float | None, typer.Option(metavar="PX", help="Photos: the blur; by default 3% of the width.")
    ] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="SALICON: train (the default) or val.")] = None,
) -> None:
    """Turn a tracker's log into a recording, or photos with fixations into a dataset."""
    from salbridge.recorder.dataset.photos import holds_photos, import_photos
    from salbridge.recorder.dataset.salicon import holds_salicon, import_salicon
    from salbridge.recorder.logs.description import load_description
    from salbridge.recorder.logs.importing import import_log, logs_in
    from salbridge.recorder.logs.samples import EmptyLogError

    context = Context(time_pressure, risky)
    if split and not holds_salicon(source):
        raise InputError(f"--split is for SALICON, and {source} does not hold its images/ and fixations/.")
    if holds_photos(source):
        with progress_bars() as progress:
            if holds_salicon(source):
                info = import_salicon(source, out, split, sigma_px, context, progress)
            else:
                info = import_photos(source, out, sigma_px, context, progress)
        print(f"Wrote {out}: {info.frames} images. {info.notes[-1]}")
        return
    described = load_description(format) if format else None
    logs, failed, empty = logs_in(source, out, described), 0, 0
    for log in logs:
        try:
            say(f"Wrote {import_log(log, out, described, participant, context, gaze_delay_ms)}")
        except InputError as error:
            if len(logs) == 1:
                raise
            tell(f"Warning: {log} has no samples, and is left out." if isinstance(error, EmptyLogError) else str(error))
            failed, empty = failed + 1, empty + isinstance(error, EmptyLogError)
    if failed > empty or empty == len(logs):
        raise InputError(f"{failed} of {len(logs)} logs were not imported; see above.")


def export(
    recording: options.Recording,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder; or one .mp4 or .rrd file.")],
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="share: a copy that is fit to publish.")
    ] = Format.CSV,
    trial: options.Trial = None,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="mp4: lay its attention over the frames.")] = None,
    time_pressure: options.TimePressure = None,
    risky: options.Risky = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="share: keep the old and new pseudonyms here.")
    ] = None,
) -> None:
    """Write a recording as tables, videos, a Rerun file, or a copy to publish."""
    from salbridge.recorder.reading import open_recording
    from salbridge.workflows.exports.run import export_recording

    source = open_recording(recording)
    if format.value == "share" and recording.resolve() in out.resolve().parents:
        raise InputError(f"{out} lies in {recording}, whose trials would then count twice. Choose another --out.")
    with progress_bars() as progress:
        written, notices = export_recording(
            source, format.value, out, trial, model, Context(time_pressure, risky), key, progress
        )
    warn(notices)
    say(f"Wrote {written}")


def analyse(
    recordings: Recordings,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    gaze_delay_ms: GazeDelay = None,
    all_attempts: AllAttempts = False,
    include_overlay: IncludeOverlay = False,
) -> None:
    """Find fixations and saccades, what was looked at and when, and each participant's data quality."""
    from salbridge.recorder.dataset.selection import Settings
    from salbridge.recorder.reading import open_recording
    from salbridge.workflows.analysis import analyse

    settings = Settings(gaze_delay_ms=gaze_delay_ms, all_attempts=all_attempts, include_overlay=include_overlay)
    with progress_bars() as progress:
        people, notices = analyse(open_recording(*recordings), out, settings, progress)
    warn(notices)
    say(f"Wrote looks.csv, gaze_events.csv and quality.csv in {out}. quality.html shows its {people} participants.")


def dataset(
    recordings: Recordings,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    sigma_deg: Annotated[float, typer.Option(metavar="DEG", help="The width of a gaze point's Gaussian.")] = 1.0,
    fixed_pixels: Annotated[
        bool, typer.Option("--fixed-pixels", help="Keep older points at their old pixels.")
    ] = False,
    gaze_delay_ms: GazeDelay = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="By default head, or the only one.")] = None,
    worst_accuracy_deg: Annotated[
        float | None, typer.Option(metavar="DEG", help="Leave out trials whose calibration checks are worse.")
    ] = None,
    include_overlay: IncludeOverlay = False,
    all_attempts: AllAttempts = False,
    keep_faulty: Annotated[
        bool, typer.Option("--keep-faulty", help="Keep stretches with no or frozen gaze, or a frozen head.")
    ] = False,
) -> None:
    """Build a dataset of frames and ground truth from recordings."""
    from salbridge.recorder.dataset.building import build_dataset
    from salbridge.recorder.dataset.selection import Settings
    from salbridge.recorder.reading import open_recording

    settings = Settings(
        sigma_deg=sigma_deg,
        fixed_pixels=fixed_pixels,
        gaze_delay_ms=gaze_delay_ms,
        camera=camera,
        include_overlay=include_overlay,
        all_attempts=all_attempts,
        keep_faulty=keep_faulty,
        worst_accuracy_deg=worst_accuracy_deg,
    )
    with progress_bars() as progress:
        info, notices = build_dataset(open_recording(*recordings), out, settings, progress)
    warn(notices)
    print(f"Wrote {out}: {info.frames} frames, {info.frames_with_gaze} with gaze.")
    if info.synthetic:
        print("It holds synthetic gaze.")
    print("\n".join(info.notes[:2]))
