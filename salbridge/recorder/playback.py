"""Goes through a trial, or to any moment of it, without reading all of it."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap

import msgspec

from salbridge.bridge import messages as m
from salbridge.bridge.wire import Bytes
from salbridge.errors import InputError
from salbridge.recorder.chunks import Scan
from salbridge.recorder.reading import (
    File,
    Notice,
    Recording,
    Segment,
    cause_of,
    entry_of,
    loss_notices,
    message_of,
    notices_of,
    read_segment,
)
from salbridge.recorder.seats import Tracking, tracking_for

Played = tuple[m.Numbered, Callable[[], Sequence[Bytes]]]
"""A message, and what unpacks its parts."""

DAMAGED = "a file of the original was damaged or missing"
_DISORDER_NS = 10**9  # a message may be sent this long after a later one
_TIMED = m.TrialStart | m.TrialEnd | m.Head | m.Gaze | m.Frame | m.World | m.Pointer
_NEAR_BYTES = 2**15


def _time_at(file: File, offset: int) -> int | None:
    """Of the first message in the first whole chunk from there on."""
    return next((each.time_ns for each in map(message_of, Scan(file.path, offset)) if isinstance(each, _TIMED)), None)


def _offset(file: File, time_ns: int) -> int:
    """Found by halving, which needs no index and so works on a file that is cut or still growing."""

    def reached(offset: int) -> bool:
        return (found := _time_at(file, offset)) is None or found >= time_ns

    offsets = range(0, file.path.stat().st_size, _NEAR_BYTES)
    return offsets[max(bisect_left(offsets, True, key=reached) - 1, 0)]


class Playback:
    """Of one segment's files. With a separate tracker on the seat, `messages` has to read them whole first."""

    def __init__(self, files: Sequence[File], recording: Recording) -> None:
        self.files, self.hello, self.trial, self._recording = files, files[0].hello, files[0].preamble.trial, recording
        self._scans: list[Scan] = []
        self._lost, self._causes = 0, set[str]()

    @cached_property
    def span_ns(self) -> tuple[int, int]:
        start_ns = self.trial.time_ns if self.trial else _time_at(self.files[0], 0) or 0
        tails = (Scan(file.path, _offset(file, 2**63)) for file in reversed(self.files))
        times = ([each.time_ns for each in map(message_of, scan) if isinstance(each, _TIMED)] for scan in tails)
        return start_ns, max([start_ns, *next(filter(None, times), [])])

    @cached_property
    def tracker(self) -> Tracking | None:
        """A separate one, whose samples belong to this trial."""
        others = (file for files in self._recording.groups if not (file := files[0]).preamble.trial)
        if self.trial and any(f.hello.seat == self.hello.seat and f.hello.stream != self.hello.stream for f in others):
            segment = read_segment(self.files)
            found = tracking_for(segment, self._recording)
            if found.stream != self.hello.stream or found.notices:
                own = found.stream == self.hello.stream
                head, gaze = [] if segment.of(m.Head) else found.head, [] if own else found.gaze
                return replace(found, head=head, gaze=gaze)
        return None

    @property
    def gaze_delay_ms(self) -> float:
        return (self.tracker or self.hello).gaze_delay_ms

    @property
    def synthetic(self) -> bool:
        return (self.tracker or self.hello).synthetic

    def after(self, seconds: float) -> int | None:
        """That long after its start, as `messages` takes it."""
        return self.span_ns[0] + round(seconds * 1e9) if seconds else None

    def tracked_window(self, start_ns: int, end_ns: int) -> tuple[Segment, Tracking]:
        segment = self.window(start_ns, end_ns)
        own = tracking_for(segment, Recording([], []))  # a window is too short to join a tracker's clock
        if own.gaze or not (tracker := self.tracker):
            return segment, own
        head = own.head or [each for each in tracker.head if start_ns <= each.time_ns <= end_ns]
        return segment, replace(
            tracker, head=head, gaze=[each for each in tracker.gaze if start_ns <= each.time_ns <= end_ns]
        )

    def _scans_from(self, time_ns: int | None) -> list[tuple[File, Scan]]:
        if time_ns is None:
            return [(file, Scan(file.path)) for file in self.files]
        time_ns -= _DISORDER_NS
        first = max(bisect_left(self.files, True, key=lambda file: (_time_at(file, 0) or time_ns) >= time_ns) - 1, 0)
        return [(f, Scan(f.path, 0 if n else _offset(f, time_ns))) for n, f in enumerate(self.files[first:])]

    def window(self, start_ns: int, end_ns: int) -> Segment:
        """The samples, frames and world states between two times."""
        segment = Segment(self.hello, self.trial)
        found: dict[int, m.Numbered] = {}
        for file, scan in self._scans_from(start_ns):
            for record in scan:
                if 0 < record.time_ns < start_ns or end_ns < record.time_ns <= end_ns + _DISORDER_NS:
                    continue
                message = message_of(record)
                if isinstance(message, _TIMED) and message.time_ns > end_ns + _DISORDER_NS:
                    break
                if isinstance(message, m.Echo) or (
                    isinstance(message, _TIMED) and start_ns <= message.time_ns <= end_ns
                ):
                    segment.keep(file, record, message, found)
            else:
                continue
            break
        segment.messages = [found[seq] for seq in sorted(found)]
        return segment

    def _own(self, from_ns: int | None) -> Iterator[Played]:
        """A gap counts only for the numbers that no overlapping file holds."""

        def numbered(file: File, scan: Scan) -> Iterator[tuple[int, Played]]:
            for record in scan:
                if isinstance(message := message_of(record), m.Numbered):
                    yield file.preamble.first_seq, (message, entry_of(record).unpacked)

        def missing(start: int, stop: int) -> Iterator[Played]:
            if 0 < start < stop and (from_ns is None or time_ns >= from_ns):
                self._lost += stop - start
                why = (
                    stated
                    if stated and stated.last_seq >= start
                    else m.Gap(time_ns=0, reason="dropped", detail=DAMAGED)
                )
                yield msgspec.structs.replace(why, time_ns=time_ns, count=stop - start), tuple

        scans = self._scans_from(from_ns)
        self._scans, self._lost, self._causes = [scan for _, scan in scans], 0, set()
        next_seq = self.files[0].preamble.first_seq if from_ns is None else 0
        stated: m.Gap | None = None
        time_ns = self.trial.time_ns if self.trial else 0
        for first_seq, (message, parts) in heapq.merge(*starmap(numbered, scans), key=lambda each: each[1][0].seq):
            yield from missing(next_seq if self.trial else max(next_seq, first_seq), message.seq)
            if isinstance(message, m.Gap) and message.reason != "unrecorded":
                stated, next_seq = message, max(next_seq, message.seq)
                self._causes.add(cause_of(message))
            elif message.last_seq >= next_seq:
                next_seq, time_ns = message.last_seq + 1, message.time_ns if isinstance(message, _TIMED) else time_ns
                if not isinstance(message, m.Gap) and (from_ns is None or message.time_ns >= from_ns):
                    yield message, parts
        yield from missing(next_seq, stated.last_seq + 1 if stated else 0)

    def notices(self) -> list[Notice]:
        """Of what the last `messages` went through, in `inspect`'s words."""
        found = [notice for scan in self._scans for notice in notices_of(scan)]
        found += loss_notices(
            Segment(self.hello, self.trial), self.files[0].preamble.first_seq, self._lost, self._causes
        )
        return found + (self.tracker.notices if self.tracker else [])

    def messages(self, from_ns: int | None = None) -> Iterator[Played]:
        """In the order sent, without the trial's start, and with gaps for what was lost. The trial's end comes last."""
        merged, ends = self._own(from_ns), []
        if tracker := self.tracker:
            samples = (
                [(s, tuple) for s in each if from_ns is None or s.time_ns >= from_ns]
                for each in (tracker.head, tracker.gaze)
            )
            merged = iter(heapq.merge(merged, *samples, key=lambda played: played[0].time_ns))
        for played in merged:
            message = played[0]
            if isinstance(message, m.TrialEnd):
                ends.append(played)
            elif not isinstance(message, m.TrialStart | m.Unknown):
                yield played
        yield from ends


def trials_in(recording: Recording, wanted: str | None = None) -> list[Playback]:
    """All, or those whose id begins with `wanted` or whose participant it is."""
    found = [Playback(files, recording) for files in recording.groups if files[0].preamble.trial]
    chosen = [
        p
        for p in found
        if p.trial and (not wanted or wanted == p.trial.participant or p.trial.trial.startswith(wanted))
    ]
    if not chosen:
        raise InputError(f"The recording has no trial{f' {wanted!r}' * bool(wanted)}. `salbridge inspect` lists them.")
    return chosen
