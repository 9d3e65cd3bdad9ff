"""Deletes a participant's recordings, and finds what was made from them."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from salbridge import ledger
from salbridge.errors import InputError, SalbridgeError
from salbridge.model.settings import SETTINGS, read_settings
from salbridge.outputs import clear_abandoned
from salbridge.recorder.analysis.study import EVENTS
from salbridge.recorder.dataset import layout
from salbridge.recorder.reading import File, Recording, read_segment
from salbridge.recorder.recorder import AFTERMATH_NS
from salbridge.recorder.tables import from_text, read_table
from salbridge.study.archive import Archive
from salbridge.study.sessions import Session, pseudonym, read_sessions

_NEARBY_NS = 3600 * 10**9  # of a trial. What a seat sent further from any is nobody's that we know
_SEARCHED = ("", "*/", "*/*/")


@dataclass(frozen=True)
class Withdrawal:
    recordings: Path
    participant: str
    trials: int
    sessions: list[Session]
    files: list[Path]
    made: list[tuple[str, Path]]
    """What was made from the trials, and where it is. None of it is deleted."""
    unreadable: list[str]

    def describe(self) -> list[str]:
        trials = f"{self.trials} trial{'s' * (self.trials != 1)}"
        lines = [f"{self.participant} has {trials}, in {len(self.files)} files with their session."]
        if self.made:
            lines += ["These were made from them, and stay. Delete each, or make it again:"]
            lines += [f"  {kind}: {path}" for kind, path in self.made]
        else:
            lines += ["No dataset or model made from them was found on this computer."]
        return lines + [f"Look at this by hand: {message}" for message in self.unreadable]

    def is_growing(self) -> bool:
        """Whether a bridge is writing to one of the files."""
        before = self._sizes()
        time.sleep(0.5)
        return before != self._sizes()

    def _sizes(self) -> list[int]:
        return [path.stat().st_size for path in self.files if path.exists()]

    def carry_out(self) -> None:
        """The trials' own files go last: after a failure, they still tell whose the others are."""
        with ExitStack() as claims:
            for session in self.sessions:  # a console that had it open would write it again
                claims.callback(session.claim(self.recordings).release)
            if self.is_growing():
                raise InputError(
                    "Their seat is still being recorded. Close its simulator first, or withdraw in its own console."
                )
            for path in self.files:
                _delete(path)


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise SalbridgeError(f"Cannot delete {path}: {error.strerror}. Close it, and withdraw again.") from None


def _trials_by_seat(recording: Recording) -> dict[str, dict[str, list[list[File]]]]:
    """And then by run of the bridge: the files that each trial has in it."""
    trials: dict[str, dict[str, list[list[File]]]] = defaultdict(lambda: defaultdict(list))
    for files in (files for files in recording.groups if files[0].preamble.trial):
        for run in {file.preamble.bridge for file in files}:
            trials[files[0].hello.seat][run].append([file for file in files if file.preamble.bridge == run])
    return trials


def _between_trials(recording: Recording, theirs: set[str]) -> Iterator[File]:
    """What a seat sent around these trials: a separate tracker's samples, and head and gaze while waiting."""
    trials = _trials_by_seat(recording)
    for file in (file for files in recording.groups for file in files if not file.preamble.trial):
        runs, at_ns = trials[file.hello.seat], file.preamble.opened_ns
        # Only within one run of a bridge is the clock steady, and the seat one place. A run without trials has
        # nobody's gaze to keep, and may have somebody who waited there.
        own = runs.get(file.preamble.bridge) or [files for run in runs.values() for files in run]
        seat = sorted(own, key=lambda files: files[0].preamble.opened_ns)
        before = [files for files in seat if files[0].preamble.opened_ns <= at_ns]
        last, following = before[-1:], seat[len(before) : len(before) + 1]
        near = [
            files[0].preamble for files in last + following if abs(files[0].preamble.opened_ns - at_ns) < _NEARBY_NS
        ]
        if not any(start.trial and start.trial.trial in theirs for start in near):
            continue
        stranger = last and (trial := last[0][0].preamble.trial) and trial.trial not in theirs
        if stranger and last[0][0].hello.stream != file.hello.stream:
            ended_ns = max(read_segment(last[0]).received_ns.values(), default=at_ns)
            if at_ns < ended_ns + AFTERMATH_NS:
                continue  # it holds the gaze of somebody else's trial
        yield file


def _made_from(trials: set[str], searched: Iterable[Path]) -> list[tuple[str, Path]]:
    for place in {each for folder in ledger.folders() for each in (folder, folder.parent)}:
        clear_abandoned(place)  # a killed run's hidden work may hold their data too
    marks = (layout.INFO, SETTINGS, "trials.csv", EVENTS, ledger.JOB)
    found = (path for root in searched for depth in _SEARCHED for mark in marks for path in root.glob(depth + mark))
    folders = sorted({*ledger.folders(), *(path.parent.resolve() for path in found)})
    made, digests = [], set()
    for folder in folders:
        for kind, table in (
            ("dataset", folder / layout.METADATA),
            ("export", folder / "trials.csv"),
            ("analysis", folder / EVENTS),
        ):
            with suppress(OSError, InputError):
                if any(from_text(row.text("trial")) in trials for row in read_table(table, ["trial"], "a table")):
                    made.append((kind, folder))
                    digests.add(layout.digest_of(folder))
    for folder in folders:
        with suppress(OSError, InputError):
            origin = read_settings(folder).origin
            made += [("model", folder)] * (origin.dataset_digest in digests or not trials.isdisjoint(origin.trials))
        with suppress(OSError):
            job = (folder / ledger.JOB).read_bytes()
            made += [("training or cross-validation run", folder)] * any(each.encode() in job for each in digests)
    return made + [("export", path) for path in ledger.files_from(trials)]


def find_withdrawal(recordings: Path, typed: str, searched: Iterable[Path] = ()) -> Withdrawal:
    """Nothing is deleted yet."""
    if not recordings.is_dir():
        raise InputError(f"{recordings} is not a folder. Give the one that was recorded into.")
    participant, recording, sessions = pseudonym(typed), Archive(recordings).open(), read_sessions(recordings)
    trials = [(file.preamble.trial, file) for files in recording.groups for file in files if file.preamble.trial]
    own = [(trial, file) for trial, file in trials if pseudonym(trial.participant) == participant]
    theirs = [session for session in sessions if session.participant == participant]
    journals = [session.path(recordings) for session in theirs]
    if not (own or journals):
        known = sorted({trial.participant for trial, _ in trials} | {session.participant for session in sessions})
        raise InputError(
            f"{recordings} has nothing of {participant!r}. Its participants: {', '.join(known) or 'none'}."
        )
    ids = {trial.trial for trial, _ in own}
    files = [*(file.path for file in _between_trials(recording, ids)), *journals, *(file.path for _, file in own)]
    made = _made_from(ids, [recordings.resolve().parent, *searched])
    count = len({trial.trial for trial, _ in own if trial.kind == "trial"})
    unreadable = [notice.message for notice in recording.notices]
    return Withdrawal(recordings, participant, count, theirs, files, made, unreadable)
