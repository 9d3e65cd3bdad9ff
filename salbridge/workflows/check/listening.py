"""Collects what passes through the bridge."""

import queue
from contextlib import suppress

from salbridge.bridge import messages as m
from salbridge.bridge.handlers import Arrival, Source
from salbridge.bridge.wire import Packet
from salbridge.errors import InputError
from salbridge.workflows.check.evidence import Feed, Shot

_MOST_SHOTS, _MOST_SAMPLES = 200, 60_000
_SHOT_EVERY_NS = 200_000_000


class Listener:
    """The bridge's watcher. Another thread calls `take` to sort what it heard into `feeds`."""

    def __init__(self) -> None:
        self.feeds: dict[str, Feed] = {}
        self._heard: queue.SimpleQueue[Arrival] = queue.SimpleQueue()
        self._last_shot: dict[str, tuple[int, int]] = {}

    def heard(self, arrival: Arrival) -> None:
        self._heard.put(arrival)

    def saved(self, source: Source, seq: int) -> None:
        pass

    def answered(self, arrival: Arrival, answer: Packet, latency_ns: int) -> None:
        pass

    def take(self, timeout_s: float) -> None:
        with suppress(queue.Empty):
            self._sort(self._heard.get(timeout=timeout_s))
            for _ in range(self._heard.qsize()):
                self._sort(self._heard.get_nowait())

    def _sort(self, arrival: Arrival) -> None:
        hello, message = arrival.source.hello, arrival.packet.message
        if hello.stream not in self.feeds:
            self.feeds[hello.stream] = Feed(hello)
        feed = self.feeds[hello.stream]
        feed.trial = None if isinstance(message, m.TrialEnd) else arrival.trial
        feed.left = isinstance(message, m.Bye)
        match message:
            case m.Head():
                feed.heads.append(message)
            case m.Gaze():
                feed.gazes.append(message)
            case m.Frame(pedestrian=None) if message.camera == (feed.frames or [message])[0].camera:
                feed.frames.append(message)
                self._keep(feed, message, arrival)
            case m.Gap(reason="refused"):
                feed.refusals.append(message.detail)
        if isinstance(message, m.Head | m.Frame):
            feed.clock.append((message.time_ns, arrival.received_ns))
        for kept in (feed.heads, feed.gazes, feed.frames, feed.clock, feed.refusals):
            if len(kept) > _MOST_SAMPLES:
                del kept[: _MOST_SAMPLES // 2]

    def _keep(self, feed: Feed, frame: m.Frame, arrival: Arrival) -> None:
        """By either clock, since the simulator's may be what is wrong."""
        now, last = (frame.time_ns, arrival.received_ns), self._last_shot.get(feed.hello.stream)
        if last and max(abs(now[0] - last[0]), now[1] - last[1]) < _SHOT_EVERY_NS:
            return
        self._last_shot[feed.hello.stream] = now
        try:
            shot = Shot.of(frame, arrival.packet)
        except InputError as error:
            feed.refusals.append(str(error))
            return
        feed.shots = [each for each in feed.shots[1 - _MOST_SHOTS :] if each.grey.shape == shot.grey.shape] + [shot]
