"""Watches what passes through the bridge, seat by seat."""

import statistics
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from salbridge.bridge import messages as m
from salbridge.bridge import tasks
from salbridge.bridge.handlers import Arrival, Source
from salbridge.bridge.wire import Packet
from salbridge.study.archive import is_step_of
from salbridge.study.sessions import pseudonym

SILENCE_S = 2.0
_RATE_SPAN_S = 3.0
_MOST_VACANT = 4  # seats that go on showing their last frame and losses after everybody has left
_MOST_WAITING = 256  # of a client's unsaved trial ends, and of answers that the desk has yet to hear


class Happening(NamedTuple):
    """A trial's start, its end once that is on disk, or a simulator's answer to a study."""

    seat: str
    trial: m.TrialStart | None
    what: m.TrialStart | m.TrialEnd | m.Event


@dataclass
class Feed:
    hello: m.Hello
    heard_s: float = 0.0
    trial: m.TrialStart | None = None
    unsaved: deque[tuple[m.TrialStart, m.TrialEnd]] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING))

    def open_trials(self) -> list[m.TrialStart]:
        """Those whose ends are not on disk."""
        return [trial for trial, _ in self.unsaved] + ([self.trial] if self.trial else [])


@dataclass
class Seat:
    feeds: dict[str, Feed] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    last_s: dict[str, float] = field(default_factory=dict)
    """When each thing that is counted happened last."""
    frame: Arrival | None = None
    answer: tuple[Arrival, Packet] | None = None
    gazes: deque[Arrival] = field(default_factory=lambda: deque(maxlen=512))
    latencies_ms: deque[float] = field(default_factory=lambda: deque(maxlen=15))
    things: tuple[m.Thing, ...] = ()
    _pose: tuple[m.Vec3, m.Quat] | None = None
    _eyes: m.Vec3 | None = None
    _history: deque[tuple[float, Counter[str]]] = field(default_factory=deque)
    _armed_s: float | None = None

    def _count(self, name: str, now_s: float, count: int = 1) -> None:
        self.counts[name] += count
        self.last_s[name] = now_s

    def take(self, arrival: Arrival, now_s: float) -> None:
        match message := arrival.packet.message:
            case m.Gaze():
                self.gazes.append(Arrival(arrival.source, None, Packet(message, b""), arrival.received_ns))
                self._count("gaze", now_s)
                if message.direction:
                    self._count("valid gaze", now_s)
                    if message.direction != self._eyes:
                        self._count("eye movement", now_s)
                    self._eyes = message.direction
            case m.Head():
                self._count("head", now_s)
                if (message.position, message.orientation) != self._pose:
                    self._count("head movement", now_s)
                self._pose = message.position, message.orientation
            case m.TrialStart():
                self.things = ()
            case m.World():
                self.things = message.things
            case m.Frame(pedestrian=None):
                self._count("frames", now_s)
                self.frame = arrival
            case m.Gap() if message.reason != "unrecorded":
                self._count("lost", now_s, message.count)

    def present(self, now_s: float) -> list[Feed]:
        return [feed for feed in self.feeds.values() if now_s - feed.heard_s < SILENCE_S]

    @property
    def trial(self) -> m.TrialStart | None:
        """Also that of a simulator that has fallen silent, unless another has come since."""
        simulators = [feed for feed in self.feeds.values() if feed.trial or feed.hello.scenarios]
        return max(simulators, key=lambda feed: feed.heard_s).trial if simulators else None

    @property
    def desktop(self) -> bool:
        return any(feed.hello.desktop for feed in self.present(time.monotonic()))

    @property
    def latency_ms(self) -> float | None:
        return statistics.median(self.latencies_ms) if self.latencies_ms else None

    @property
    def armed(self) -> bool:
        return self._armed_s is not None

    def rates(self, now_s: float) -> dict[str, float]:
        self._history.append((now_s, self.counts.copy()))
        while now_s - self._history[0][0] > _RATE_SPAN_S:
            self._history.popleft()
        then_s, then = self._history[0]
        names = ("frames", "head", "gaze", "valid gaze")
        return {name: (self.counts[name] - then[name]) / max(now_s - then_s, 1e-3) for name in names}

    def alarms(self, now_s: float, *, studying: bool) -> list[str]:
        """They are armed during any trial, and while a study runs."""
        armed = self.trial is not None or (studying and self.frame is not None)
        self._armed_s = since_s = (self._armed_s or now_s) if armed else None
        if since_s is None:
            return []

        def lacks(name: str) -> bool:
            return now_s - max(since_s, self.last_s.get(name, 0)) > SILENCE_S

        if lacks("frames") and not self.present(now_s):
            return ["Frames have stopped: the simulator does not answer."]
        found = ["Frames have stopped."] * lacks("frames")
        if self.desktop:
            return found
        if lacks("gaze"):
            found.append("Gaze is missing: no eye tracker reports.")
        elif lacks("valid gaze"):
            found.append("Gaze is missing: the tracker finds no eyes.")
        elif lacks("eye movement"):
            found.append("Gaze is frozen.")
        return found + ["The head is frozen."] * (lacks("head movement") and "head" in self.last_s)


class Monitor:
    """The bridge's watcher. Other threads hold `lock` while they read `seats`."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.seats: dict[str, Seat] = {}
        self.happenings: deque[Happening] = deque()
        """Only of seats that are attended, and of their sessions."""
        self._feeds: dict[str, Feed] = {}
        self._sessions: dict[str, str] = {}

    def attend(self, seat: str, session: str) -> None:
        with self.lock:
            self._sessions[seat] = session
            self.seats.setdefault(seat, Seat())

    def leave(self, seat: str) -> None:
        with self.lock:
            del self._sessions[seat]
            self._forget_vacant()

    def heard(self, arrival: Arrival) -> None:
        hello, message, trial, now_s = arrival.source.hello, arrival.packet.message, arrival.trial, time.monotonic()
        with self.lock:
            feed = self._feed(hello)
            feed.heard_s, feed.trial = now_s, None if isinstance(message, m.TrialEnd) else trial
            self.seats[hello.seat].take(arrival, now_s)
            match message:
                case m.Event(name=tasks.INSTRUCTION | tasks.CUE | tasks.CANNOT):
                    if hello.seat in self._sessions and len(self.happenings) < _MOST_WAITING:
                        self.happenings.append(Happening(hello.seat, trial, message))
                case m.TrialStart():
                    self._report(feed, message, message)
                case m.TrialEnd() if trial:
                    feed.unsaved.append((trial, message))
                case m.Bye():
                    self._drop(feed)

    def _feed(self, hello: m.Hello) -> Feed:
        feed = self._feeds.get(hello.stream)
        if feed and feed.hello.seat != hello.seat:
            self._drop(feed)
            feed = None
        if not feed:
            feed = self._feeds[hello.stream] = Feed(hello)
            self.seats.setdefault(hello.seat, Seat()).feeds[hello.stream] = feed
        feed.hello = hello
        return feed

    def _drop(self, feed: Feed) -> None:
        """No more will be heard of its trials, not even that their ends are saved."""
        for trial in feed.open_trials():
            self._report(feed, trial, m.TrialEnd(time_ns=0, outcome="interrupted"))
        del self._feeds[feed.hello.stream], self.seats[feed.hello.seat].feeds[feed.hello.stream]
        self._forget_vacant()

    def _forget_vacant(self) -> None:
        vacant = [name for name, seat in self.seats.items() if not seat.feeds and name not in self._sessions]
        vacant.sort(key=lambda name: max(self.seats[name].last_s.values(), default=0.0))
        for name in vacant[:-_MOST_VACANT]:
            del self.seats[name]

    def _report(self, feed: Feed, trial: m.TrialStart, what: m.TrialStart | m.TrialEnd) -> None:
        if is_step_of(trial, self._sessions.get(feed.hello.seat)):
            self.happenings.append(Happening(feed.hello.seat, trial, what))

    def is_recording(self, participant: str) -> bool:
        with self.lock:
            trials = [trial for feed in self._feeds.values() for trial in feed.open_trials()]
        return any(pseudonym(trial.participant) == participant for trial in trials)

    def saved(self, source: Source, seq: int) -> None:
        with self.lock:
            feed = self._feeds.get(source.hello.stream)
            while feed and feed.unsaved and feed.unsaved[0][1].seq <= seq:
                self._report(feed, *feed.unsaved.popleft())

    def answered(self, arrival: Arrival, answer: Packet, latency_ns: int) -> None:
        if answer.parts and getattr(arrival.packet.message, "pedestrian", None) is None:
            with self.lock:
                if seat := self.seats.get(arrival.source.hello.seat):
                    seat.answer = arrival, answer
                    seat.latencies_ms.append(latency_ns / 1e6)
