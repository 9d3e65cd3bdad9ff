"""Reads a session's progress and results from the folder that is being recorded into."""

from collections.abc import Iterator
from pathlib import Path

from salbridge.attention.calibration import Check
from salbridge.attention.crossing import Measures
from salbridge.bridge.messages import Outcome, TrialStart
from salbridge.errors import InputError
from salbridge.recorder.assessment import judge_check, measure_trial
from salbridge.recorder.reading import File, Recording, gather, index_file, outcome_of, read_segment, recordings_in
from salbridge.recorder.seats import tracking_for


def is_step_of(trial: TrialStart, session: str | None) -> bool:
    return trial.step is not None and trial.step.session == session and not trial.replayed


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: dict[Path, File] = {}

    def open(self) -> Recording:
        """A file's start never changes, so each is indexed once."""
        indexed = [self._known.get(path) or index_file(path) for path in recordings_in(self.folder)]
        self._known = {file.path: file for file in indexed if isinstance(file, File)}
        return gather(indexed)

    def outcomes(self, session: str) -> list[tuple[TrialStart, Outcome]]:
        return [(trial, outcome_of(files)) for trial, files in _originals(self.open()) if is_step_of(trial, session)]

    def result(self, wanted: TrialStart) -> Check | Measures:
        recording = self.open()
        for trial, files in _originals(recording):
            if trial.trial == wanted.trial:
                segment = read_segment(files)
                assess = judge_check if trial.kind == "calibration" else measure_trial
                return assess(segment, tracking_for(segment, recording))
        raise InputError(f"its files are not in {self.folder}")


def _originals(recording: Recording) -> Iterator[tuple[TrialStart, list[File]]]:
    for files in recording.groups:
        if (trial := files[0].preamble.trial) and not trial.replayed:
            yield trial, files
