"""A trial's head and gaze: its simulator's own, or those of a separate tracker on the same seat."""

from bisect import bisect
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from salbridge.attention.tracks import PoseTrack, Times
from salbridge.bridge import messages as m
from salbridge.bridge.clocks import fit_clock, join_clocks
from salbridge.bridge.geometry import Floats, compose, inverse, quat, rotate, vec3
from salbridge.recorder.reading import Notice, Recording, Segment, read_segment
from salbridge.recorder.recorder import AFTERMATH_NS, FILE_SPAN_NS


@dataclass(frozen=True)
class Tracking:
    """Samples on the clock of the trial's simulator."""

    head: list[m.Head]
    gaze: list[m.Gaze]
    gaze_delay_ms: float
    synthetic: bool
    stream: str
    """Whose gaze it is."""
    notices: list[Notice] = field(default_factory=list)

    def head_track(self) -> PoseTrack | None:
        return PoseTrack.along(self.head) if self.head else None

    def gaze_arrays(self) -> tuple[Times, Floats, Floats]:
        """Reported times, origins and directions, sorted by time. A direction is NaN where there was no eye."""
        samples = sorted(self.gaze, key=lambda gaze: gaze.time_ns)
        origins = np.array([gaze.origin or (0, 0, 0) for gaze in samples], float).reshape(-1, 3)
        directions = np.array([gaze.direction or (np.nan,) * 3 for gaze in samples], float).reshape(-1, 3)
        return np.array([gaze.time_ns for gaze in samples], np.int64), origins, directions


def tracking_for(segment: Segment, recording: Recording) -> Tracking:
    hello = segment.hello
    own = Tracking(segment.of(m.Head), segment.of(m.Gaze), hello.gaze_delay_ms, hello.synthetic, hello.stream)
    if own.gaze or not segment.trial or not segment.received_ns:
        return own
    trackers = _trackers_during(segment, recording)
    if len(trackers) > 1:
        text = f"{segment.title}: {len(trackers)} trackers fed seat {segment.hello.seat!r}. Give each its own seat"
        own.notices.append(Notice("gaze-unjoined", text))
    if len(trackers) != 1:
        return own

    tracker = trackers[0]
    shared = [run for run in segment.probes if run in tracker.probes]
    if not (_stamps_by_probed_clock(segment, shared) and _stamps_by_probed_clock(tracker, shared)):
        text = (
            f"{segment.title}: a tracker's gaze cannot be joined, as times are not from the clock that answers probes"
        )
        own.notices.append(Notice("gaze-unjoined", text))
        return own
    start, end = segment.span_ns
    to_ours = join_clocks([(tracker.probes[run], segment.probes[run]) for run in shared])
    moved = [replace(each, time_ns=to_ours(each.time_ns)) for each in tracker.messages]
    during = [each for each in moved if start - AFTERMATH_NS <= each.time_ns <= end + AFTERMATH_NS]
    head = own.head or _anchored([each for each in during if isinstance(each, m.Head)], segment.participant_frames())
    gaze = [each for each in during if isinstance(each, m.Gaze)]
    synthetic = own.synthetic or tracker.hello.synthetic
    return Tracking(head, gaze, tracker.hello.gaze_delay_ms, synthetic, tracker.hello.stream)


def _anchored(heads: list[m.Head], frames: list[m.Frame]) -> list[m.Head]:
    """A tracker knows only the room. Each frame's pose tells where that was in the simulator's world."""
    if not heads:
        return heads
    room = PoseTrack.along(heads)
    if not (frames := [frame for frame in frames if room.covers(frame.time_ns)]):
        return heads
    seen = PoseTrack.along(frames)
    positions, orientations = room.at(seen.time_ns)
    turns = compose(inverse(orientations), seen.orientations)
    shift, turn = PoseTrack(seen.time_ns, seen.positions - rotate(turns, positions), turns).at(
        [h.time_ns for h in heads]
    )
    places = rotate(turn, [head.position for head in heads]) + shift
    facings = compose([head.orientation for head in heads], turn)
    return [
        replace(head, position=vec3(place), orientation=quat(facing), body=None)
        for head, place, facing in zip(heads, places, facings, strict=True)
    ]


def _arrivals_ns(source: Segment, run: str) -> list[int]:
    return [source.received_ns[each.seq] for each in source.by_run.get(run, [])]


def _trackers_during(segment: Segment, recording: Recording) -> list[Segment]:
    spans = {run: (min(times := _arrivals_ns(segment, run)), max(times)) for run in segment.by_run}

    def during(run: str, time_ns: int, early_ns: int = 0, late_ns: int = 0) -> bool:
        return run in spans and spans[run][0] - early_ns <= time_ns <= spans[run][1] + late_ns

    trackers = []
    for files in recording.groups:
        hello = files[0].hello
        if files[0].preamble.trial or hello.seat != segment.hello.seat or hello.stream == segment.hello.stream:
            continue
        reach = FILE_SPAN_NS + AFTERMATH_NS, AFTERMATH_NS
        near = [n for n, file in enumerate(files) if during(file.preamble.bridge, file.preamble.opened_ns, *reach)]
        if not near:
            continue
        tracker = read_segment(files[near[0] : near[-1] + 1])
        gaze = ((run, each) for run, heard in tracker.by_run.items() for each in heard if isinstance(each, m.Gaze))
        if any(during(run, tracker.received_ns[each.seq]) for run, each in gaze):
            trackers.append(tracker)
    return trackers


def _stamps_by_probed_clock(source: Segment, runs: list[str]) -> bool:
    """Whether messages that came with an echo were stamped about when it was. Others may have waited in a buffer."""
    ages = []
    for run in runs:
        clock, arrivals_ns = fit_clock(source.probes[run]), _arrivals_ns(source, run)
        nearest = {max(bisect(arrivals_ns, trip.received_ns) - 1, 0) for trip in source.probes[run] if arrivals_ns}
        ages += [abs(arrivals_ns[n] - clock(source.by_run[run][n].time_ns)) for n in nearest]
    return bool(ages) and bool(np.percentile(np.array(ages, float), 25) < 0.5e9)
