"""Goes through a trial, or to any moment of it, without reading all of it."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from salbridge.bridge import messages as m
from salbridge.bridge.wire import Bytes
from salbridge.errors import InputError
from salbridge.recorder.chunks import Scan
from salbridge.recorder.reading import File, Recording, Segment, entry_of, message_of, read_segment
from salbridge.recorder.seats import Tracking, tracking_for

Played = tuple[m.Numbered, Callable[[], Sequence[Bytes]]]
"""A message, and what unpacks its parts."""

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
        self.scans: list[Scan] = []
        """Those of the last `messages`."""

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
        if segment.of(m.Gaze) or not (tracker := self.tracker):
            return segment, Tracking(
                segment.of(m.Head),
                segment.of(m.Gaze),
                self.hello.gaze_delay_ms,
                self.hello.synthetic,
                self.hello.stream,
            )
        head = segment.of(m.Head) or [each for each in tracker.head if start_ns <= each.time_ns <= end_ns]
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
        def numbered(scan: Scan) -> Iterator[Played]:
            return ((each, entry_of(r).unpacked) for r in scan if isinstance(each := message_of(r), m.Numbered))

        self.scans = [scan for _, scan in self._scans_from(from_ns)]
        next_seq = self.files[0].preamble.first_seq if from_ns is None else 0
        for message, parts in heapq.merge(*map(numbered, self.scans), key=lambda played: played[0].seq):
            if message.last_seq < next_seq:
                continue
            if 0 < next_seq < message.seq and self.trial:
                yield m.Gap(time_ns=message.time_ns, count=message.seq - next_seq, reason="dropped"), tuple
            next_seq = message.last_seq + 1
            if from_ns is None or message.time_ns >= from_ns:
                yield message, parts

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
            elif not isinstance(message, m.TrialStart | m.Unknown) and getattr(message, "reason", "") != "unrecorded":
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
