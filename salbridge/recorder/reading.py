"""The one reader of recordings. It merges overlapping files, and gives each message once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from salbridge.bridge import messages as m
from salbridge.bridge.clocks import RoundTrip
from salbridge.bridge.images import decode_image
from salbridge.bridge.wire import Bytes, decode
from salbridge.errors import InputError
from salbridge.pictures import Picture
from salbridge.recorder.chunks import MAGIC, Record, Scan
from salbridge.recorder.container import FORMAT, PROFILE, SUFFIX, Entry, Preamble

Kind = TypeVar("Kind", bound=m.Numbered)
_ENTRY = msgspec.msgpack.Decoder(Entry)
_TRIAL_END, _END_WITHIN = re.compile(b"trial_end"), 2**16


class Notice(msgspec.Struct, frozen=True):
    """Something that whoever uses the recording should know."""

    code: str
    message: str


class _Version(msgspec.Struct):
    format: int


class _Place(NamedTuple):
    path: Path
    offset: int
    length: int


@dataclass(frozen=True)
class File:
    path: Path
    preamble: Preamble
    hello: m.Hello
    last: bool = False
    """Of its source's files that were given."""


@dataclass
class Segment:
    """What one source sent during one trial, or between two."""

    hello: m.Hello
    trial: m.TrialStart | None
    messages: list[m.Numbered] = field(default_factory=list)
    """In the order sent, without gaps' stand-ins."""
    received_ns: dict[int, int] = field(default_factory=dict)
    lost: list[range] = field(default_factory=list)
    """The numbers of the messages that were sent but are not here."""
    probes: dict[str, list[RoundTrip]] = field(default_factory=dict)
    """By run of the bridge."""
    by_run: dict[str, list[m.Numbered]] = field(default_factory=dict)
    """Times of arrival compare only within one run, as the wall clock may step between two."""
    notices: list[Notice] = field(default_factory=list)
    _places: dict[int, _Place] = field(default_factory=dict)

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [message for message in self.messages if isinstance(message, kind)]

    def participant_frames(self, camera: str | None = None) -> list[m.Frame]:
        """The frames of `camera`; by default those of "head", or else of the only camera."""
        frames = [frame for frame in self.of(m.Frame) if frame.pedestrian is None]
        cameras = {frame.camera for frame in frames}
        camera = camera or (cameras.pop() if len(cameras) == 1 else m.HEAD_CAMERA)
        return sorted((frame for frame in frames if frame.camera == camera), key=lambda frame: frame.time_ns)

    @property
    def outcome(self) -> m.Outcome:
        return next((end.outcome for end in self.of(m.TrialEnd)), "interrupted")

    @property
    def span_ns(self) -> tuple[int, int]:
        times = [message.time_ns for message in self.messages if not isinstance(message, m.Unknown)]
        return min(times, default=0), max(times, default=0)

    @property
    def title(self) -> str:
        if self.trial is None:
            return f"{self.hello.source} outside trials"
        return f"{self.trial.participant}, {self.trial.kind} {self.trial.trial[:8]}"

    def keep(self, file: File, record: Record, message: m.Echo | m.Numbered, found: dict[int, m.Numbered]) -> None:
        """For readers. A numbered message is added to `found`, unless it is there."""
        if isinstance(message, m.Echo):
            trip = RoundTrip(message.bridge_ns, message.time_ns, record.received_ns)
            self.probes.setdefault(file.preamble.bridge, []).append(trip)
        elif found.setdefault(message.seq, message) is message:
            self.received_ns[message.seq] = record.received_ns
            self.by_run.setdefault(file.preamble.bridge, []).append(message)
            if isinstance(message, m.Frame):
                self._places[message.seq] = _Place(file.path, record.offset, len(record.data))

    def parts(self, frame: m.Frame) -> list[Bytes]:
        """Read a frame's binary parts from disk, as they were sent."""
        return self._entry(frame).unpacked()

    def images(self, frame: m.Frame, *names: str) -> dict[str, Picture]:
        """Those of the named that it has. Only they are unpacked."""
        entry, wanted = self._entry(frame), ((n, part) for n, part in enumerate(frame.parts) if part.name in names)
        return {part.name: decode_image(part, entry.part(index)) for index, part in wanted}

    def _entry(self, frame: m.Frame) -> Entry:
        place = self._places[frame.seq]
        with place.path.open("rb") as file:
            file.seek(place.offset)
            return _ENTRY.decode(file.read(place.length))


@dataclass(frozen=True)
class Recording:
    """An index of files. Segments are read one at a time, so memory does not grow with the study."""

    groups: list[list[File]]
    """The files of each segment, oldest segment first."""
    notices: list[Notice]

    def segments(self) -> Iterable[Segment]:
        return map(read_segment, self.groups)


def recordings_in(folder: Path) -> list[Path]:
    below = (p for p in folder.rglob("*") if p.suffix.lower() == SUFFIX and p.is_file())
    return sorted(p for p in below if not any(name.startswith(".") for name in p.relative_to(folder).parts))


def open_recording(*paths: Path) -> Recording:
    """Index files, and all the recordings in and below folders."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Give a recording file, or a folder of them.")
        if not (visible := recordings_in(path) if path.is_dir() else [path]):
            raise InputError(
                f"{path} holds no recordings ({SUFFIX} files). Make one with `salbridge serve` or `import`."
            )
        found |= {each.resolve(): each for each in visible}
    recording = gather(map(index_file, found.values()))
    if not recording.groups and (foreign := [each for each in recording.notices if each.code == "not-a-recording"]):
        raise InputError(foreign[0].message)
    return recording


def gather(indexed: Iterable[File | Notice]) -> Recording:
    streams: dict[str, list[File]] = defaultdict(list)
    notices = []
    for file in indexed:
        if isinstance(file, Notice):
            notices.append(file)
        else:
            streams[file.hello.stream].append(file)
    groups = []
    for stream in streams.values():
        *earlier, last = sorted(stream, key=lambda file: file.preamble.first_seq)
        groups += [
            list(files) for _, files in groupby([*earlier, replace(last, last=True)], lambda f: f.preamble.trial)
        ]
    return Recording(sorted(groups, key=lambda files: min(f.preamble.opened_ns for f in files)), notices)


def index_file(path: Path) -> File | Notice:
    for record in Scan(path):
        try:
            if not (raw := _ENTRY.decode(record.data).preamble):
                continue
            if (version := msgspec.msgpack.decode(raw, type=_Version).format) <= FORMAT:
                preamble = msgspec.msgpack.decode(bytes(raw), type=Preamble)
                return File(path, preamble, msgspec.msgpack.decode(preamble.hello, type=m.Hello))
        except ValueError:
            break
        raise InputError(f"{path} has format {version}, and this salbridge reads up to {FORMAT}. Update it.")
    with path.open("rb") as file:
        start = file.read(21 + len(PROFILE))  # the magic, then the header record up to the end of its profile
    if MAGIC.startswith(start[: len(MAGIC)]) and PROFILE.encode().startswith(start[21:]):
        return Notice("damaged", f"{path} is cut or damaged before its first message, and gives nothing")
    return Notice(
        "not-a-recording", f"{path} is not a salbridge recording. For a tracker's log, use `salbridge import`."
    )


def outcome_of(files: Sequence[File]) -> m.Outcome:
    """As `read_segment(files).outcome`, without decoding every sample."""
    for file in reversed(files):
        for record in Scan(file.path):
            if _TRIAL_END.search(record.data[:_END_WITHIN]) and isinstance(end := message_of(record), m.TrialEnd):
                return end.outcome
    return "interrupted"


def entry_of(record: Record) -> Entry:
    return _ENTRY.decode(record.data)


def message_of(record: Record) -> m.Message | None:
    """None for a preamble, and for what makes no sense: a cut chunk has no checksum."""
    try:
        return decode(bytes(header)) if (header := entry_of(record).header) else None
    except (ValueError, RecursionError):
        return None


def notices_of(scan: Scan) -> list[Notice]:
    """Once it has run."""
    damaged = Notice("damaged", f"{scan.path} is damaged in {scan.damaged} places; the rest is read")
    text = f"{scan.path} has no end: it is still being written, its bridge was killed, or it is cut short"
    return [damaged] * bool(scan.damaged) + [Notice("unfinished", text)] * (not scan.finished)


def loss_notices(segment: Segment, first_seq: int, lost: int, causes: Iterable[str]) -> list[Notice]:
    """`first_seq` is where the files begin."""
    notices, why = [], "; ".join(sorted(set(causes))[:3]) or "a file is damaged or missing"
    if segment.trial and first_seq > segment.trial.seq:
        notices.append(Notice("incomplete", f"{segment.title} begins in a file that is not among these"))
    return notices + [Notice("lost", f"{segment.title}: {lost} messages lost ({why})")] * bool(lost)


def cause_of(gap: m.Gap) -> str:
    return gap.detail or "dropped by the client"


def read_segment(files: Sequence[File]) -> Segment:
    segment = Segment(files[0].hello, files[0].preamble.trial)
    found: dict[int, m.Numbered] = {}
    gaps: list[m.Gap] = []
    spans, made, cut_off = [], 0, False
    for file in files:
        scan, last_seq, message = Scan(file.path), 0, None
        for record in scan:
            message = message_of(record)
            if isinstance(message, m.Numbered):
                last_seq = max(last_seq, message.last_seq)
            elif isinstance(message, m.Echo):
                made = max(made, message.last_seq)
            if isinstance(message, m.Gap):
                gaps.append(message)
            elif isinstance(message, m.Echo | m.Numbered):
                segment.keep(file, record, message, found)
        spans.append(range(file.preamble.first_seq, last_seq + 1))
        segment.notices += notices_of(scan)
        cut_off = file.last and (isinstance(message, m.Bye) or not scan.finished)

    causes = [cause_of(gap) for gap in gaps if gap.reason != "unrecorded"]
    stop = max(span.stop for span in spans)
    if cut_off and made >= stop and not any(isinstance(each, m.TrialEnd) for each in found.values()):
        causes.append("the source had made them, and they never arrived")
        spans.append(range(stop, stop := made + 1))
    if trial := segment.trial:
        spans = [range(spans[0].start, stop)]
        found.setdefault(trial.seq, trial)
    segment.messages = [found[seq] for seq in sorted(found)]
    segment.lost = _holes(spans, [*found, *(gap.seq for gap in gaps if gap.reason == "unrecorded")])
    segment.notices += loss_notices(segment, spans[0].start, sum(map(len, segment.lost)), causes)
    return segment


def _holes(spans: list[range], present: list[int]) -> list[range]:
    """The runs of numbers that lie in one of the sorted spans, and are not present."""
    numbers, holes, done = np.unique(np.array(present, np.int64)), [], 0
    for span in spans:
        start, done = max(span.start, done), max(span.stop, done)
        posts = np.concatenate([[start - 1], numbers[(numbers >= start) & (numbers < done)], [done]])
        holes += [range(posts[at] + 1, posts[at + 1]) for at in np.flatnonzero(np.diff(posts) > 1)]
    return holes
