"""A copy of a recording that is fit to publish. It is written anew from the fields that are known to be harmless."""

import hashlib
import os
import random
import re
import socket
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.images import DTYPES, bare_jpeg
from salbridge.bridge.wire import Bytes
from salbridge.progress import Progress, silent
from salbridge.recorder.container import SUFFIX, preamble_for, write_trial
from salbridge.recorder.playback import DAMAGED, Playback, trials_in
from salbridge.recorder.reading import Recording

_NO_DATE = 315_619_200  # 1980, the earliest that a zip file holds
_README = """# Recordings

{trials} trials of {people} participants, one in each file, for salbridge or any MCAP reader.{synthetic}
Pseudonyms and ids are new, and each trial's time starts at 0. `sha256sum -c SHA256SUMS` checks the files.
"""


class _Names:
    def __init__(self, trials: Sequence[Playback]) -> None:
        people = sorted({each.trial.participant for each in trials if each.trial})
        random.SystemRandom().shuffle(people)
        taken = "\n".join(people).casefold()
        prefix = next(each for each in ("sub-", "person-", f"{uuid.uuid4().hex[:6]}-") if each not in taken)
        self.people = {name: f"{prefix}{number:03}" for number, name in enumerate(people, 1)}
        self.ids: dict[str, str] = defaultdict(lambda: uuid.uuid4().hex)
        secrets = {*people, *(each.hello.seat for each in trials), socket.gethostname().split(".")[0], Path.home().name}
        self._secrets = re.compile(
            "|".join(rf"(?<![a-z]){re.escape(each)}(?![a-z])" for each in secrets), re.IGNORECASE
        )
        self._hidden: dict[str, str] = {}

    def plain(self, text: str) -> str:
        """A short name stays, unless it may hold a person, a place on a computer or a date."""
        if not text or (
            re.fullmatch(r"[\w -]{1,40}", text)
            and not re.search(r"\d\D?\d\D?\d\D?\d", text)
            and not self._secrets.search(text)
        ):
            return text
        return self._hidden.setdefault(text, f"hidden-{len(self._hidden) + 1}")

    def things(self, things: tuple[m.Thing, ...]) -> tuple[m.Thing, ...]:
        """A state is a light's colour or a countdown."""
        return tuple(
            replace(each, state=self.plain(each.state))
            if each.state and not re.fullmatch(r"\d+:\d\d", each.state)
            else each
            for each in things
        )


def _start(trial: m.TrialStart, names: _Names) -> m.TrialStart:
    step, site = trial.step, trial.site
    return replace(
        trial,
        seq=1,
        time_ns=0,
        trial=names.ids[trial.trial],
        participant=names.people[trial.participant],
        scenario=names.plain(trial.scenario),
        conditions={},
        step=step
        and replace(
            step, session=names.ids[step.session], sitting=names.ids[step.sitting], block=names.plain(step.block)
        ),
        site=site and replace(site, things=names.things(site.things)),
    )


def _cause(gap: m.Gap) -> str:
    """In fixed words, since a gap's own may quote the message that was refused."""
    if gap.reason == "refused":
        return "refused by the bridge"
    return gap.detail if gap.detail == DAMAGED else ""


def _messages(playback: Playback, names: _Names) -> Iterator[tuple[m.Numbered, Sequence[Bytes]]]:
    start_ns = playback.span_ns[0]
    for message, unpack in playback.messages():
        message, parts = replace(message, time_ns=message.time_ns - start_ns), []
        match message:
            case m.Frame():
                known = [
                    (part, data) for part, data in zip(message.parts, unpack(), strict=True) if part.name in DTYPES
                ]
                parts = [bare_jpeg(data) if part.encoding == "jpeg" else data for part, data in known]
                message = replace(message, parts=tuple(part for part, _ in known), camera=names.plain(message.camera))
            case m.Event():
                message = replace(message, name=names.plain(message.name), detail="")
            case m.Gap():
                message = replace(message, time_ns=0, detail=_cause(message))
            case m.World():
                message = replace(message, things=names.things(message.things))
        yield message, parts


def share(recording: Recording, folder: Path, trial: str | None = None, progress: Progress = silent) -> dict[str, str]:
    """Fill `folder`, and return each participant's new pseudonym. The copy does not hold that key."""
    trials, counts = trials_in(recording, trial), defaultdict[str, int](int)
    names = _Names(trials_in(recording))
    for done, playback in enumerate(trials, 1):
        assert playback.trial
        start = _start(playback.trial, names)
        counts[start.participant] += 1
        facts = {"gaze_delay_ms": playback.gaze_delay_ms, "synthetic": playback.synthetic}
        hello = replace(
            playback.hello,
            **facts,
            stream=uuid.uuid4().hex,
            seat="default",
            source="shared",
            scenarios=(),
            trial=None,
            next_seq=1,
        )
        preamble = preamble_for(hello, start, counts[start.participant], {})
        write_trial(
            folder / f"{start.participant}_{preamble.opened_ns:03}{SUFFIX}", preamble, _messages(playback, names)
        )
        progress("Copying", done, len(trials))
    synthetic = " **Gaze in it is synthetic**, where a file says so." * any(each.synthetic for each in trials)
    (folder / "README.md").write_text(
        _README.format(trials=len(trials), people=len(counts), synthetic=synthetic), "utf-8"
    )
    sums = []
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            sums.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    (folder / "SHA256SUMS").write_bytes("".join(sums).encode())
    for path in folder.iterdir():
        os.utime(path, (_NO_DATE, _NO_DATE))
    return {old: new for old, new in names.people.items() if new in counts}
