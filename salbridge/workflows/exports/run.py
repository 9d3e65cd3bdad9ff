"""Chooses the export, and checks its options."""

from contextlib import nullcontext
from pathlib import Path

from salbridge import ledger
from salbridge.bridge.messages import Context
from salbridge.errors import InputError
from salbridge.extras import require
from salbridge.outputs import new_file, new_folder
from salbridge.progress import Progress, silent
from salbridge.recorder.export import export_csv
from salbridge.recorder.playback import trials_in
from salbridge.recorder.reading import Notice, Recording, read_segment
from salbridge.recorder.sharing import share
from salbridge.recorder.tables import new_table


def export_recording(
    recording: Recording,
    format: str,
    out: Path,
    trial: str | None,
    model: Path | None,
    what_if: Context,
    key: Path | None,
    progress: Progress = silent,
) -> tuple[str, list[Notice]]:
    """Return what was written, and what the reader noticed."""
    if (model and format != "mp4") or (what_if != Context() and not model) or (key and format != "share"):
        raise InputError("--model and its context are for --format mp4, and --key is for --format share.")
    if format == "csv":
        chosen = [each.files for each in trials_in(recording, trial)] if trial else recording.groups
        names, notices = export_csv(recording, out, chosen)
        return f"{', '.join(names)} in {out}", notices
    trials = trials_in(recording, trial)
    ledger.enter(out)
    if format == "share":
        _share(recording, out, trial, key, progress)
        written = [out]
    elif format == "rerun":
        require("Rerun's format", "rerun", "rerun")
        from salbridge.workflows.exports.rerun import export_rerun

        written = [export_rerun(trials, out, progress)]
    else:
        from salbridge.model.inference import Model
        from salbridge.videos import require_video
        from salbridge.workflows.exports.video import export_videos

        require_video()
        written = export_videos(trials, out, Model(model) if model else None, what_if, progress)
    ledger.enter_files(written, [each.trial.trial for each in trials if each.trial])
    notices = recording.notices + [notice for each in trials for notice in read_segment(each.files).notices]
    if format == "share":
        return f"{out}. The frames' pixels and the gaze itself are as they were.", notices
    return str(written[0]) if len(written) == 1 else f"{len(written)} videos in {out}", notices


def _share(recording: Recording, out: Path, trial: str | None, key: Path | None, progress: Progress) -> None:
    if key and key.resolve().is_relative_to(out.resolve()):
        raise InputError("The key would undo the new pseudonyms. Put --key outside --out.")
    # The key cannot be made again, so the copy appears only once the key has.
    with new_folder(out) as folder, new_file(key) if key else nullcontext() as key_file:
        people = share(recording, folder, trial, progress)
        if key_file:
            with new_table(key_file, ("participant", "shared_as")) as table:
                for old, new in people.items():
                    table.write({"participant": old, "shared_as": new})
