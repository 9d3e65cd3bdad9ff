"""Steers the simulated pedestrians of whichever engine is on the bridge."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection

import msgspec

from salbridge.attention.crossing import ROADWAY
from salbridge.bridge import messages as m
from salbridge.bridge.handlers import Arrival, Source
from salbridge.bridge.wire import Packet
from salbridge.children import Child
from salbridge.pedestrians.pilot import Pilot, Turn
from salbridge.pedestrians.policy import Minds

_WORLDS_KEPT = 64
_START_S, _STALL_S, _LEFT_ALONE_S = 60.0, 5.0, 3.0

log = logging.getLogger("salbridge")


def _serve(pipe: Connection, minds: Minds) -> None:
    pilot = Pilot(minds)
    pipe.send("ready")
    while True:
        pipe.send(pilot.answer(pipe.recv()))


class LiveSteering:
    """A watcher of the bridge. The policy gets each pedestrian's newest predicted frame, in a process of its own.

    That starts with the first such frame, so a bridge without pedestrians never waits or pays for it.
    """

    def __init__(self, send: Callable[[str, m.Steering], None], minds: Minds, site: m.Site | None = None) -> None:
        self._send, self._minds, self._site = send, minds, site
        self._worlds: dict[str, deque[Packet]] = {}
        self._taken_s: dict[tuple[str, str], float] = {}
        self._told: set[str] = set()
        self._changed = threading.Condition()
        self._waiting: dict[tuple[str, str], tuple[Arrival, Packet, list[Packet]]] = {}
        self._process: Child[Turn, m.Steering | str] | None = None
        self._encoded: tuple[m.Site | None, bytes] = None, b""
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="salbridge steering", daemon=True)
        self._thread.start()

    def heard(self, arrival: Arrival) -> None:
        hello = arrival.source.hello
        match message := arrival.packet.message:
            case m.Hello():
                self._worlds.setdefault(hello.stream, deque(maxlen=_WORLDS_KEPT))
            case m.World():
                self._worlds[hello.stream].append(arrival.packet)
            case m.TrialStart():
                self._worlds[hello.stream].clear()
            case m.Bye():
                self._worlds.pop(hello.stream, None)
            case m.Steering():
                self._taken_s[hello.seat, message.camera] = time.monotonic()

    def saved(self, source: Source, seq: int) -> None:
        pass

    def answered(self, arrival: Arrival, answer: Packet, latency_ns: int) -> None:
        frame, hello = arrival.packet.message, arrival.source.hello
        assert isinstance(frame, m.Frame)
        live = hello.stream in self._worlds and not (arrival.trial and arrival.trial.replayed)
        if live and frame.pedestrian is not None and answer.parts:
            with self._changed:
                self._waiting[hello.stream, frame.camera] = arrival, answer, list(self._worlds[hello.stream])
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if process := self._process:
            process.kill()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if self._closing:
                    break
                waiting = self._waiting.pop(next(iter(self._waiting)))
            self._steer(*waiting)
        if self._process:
            self._process.close()

    def _steer(self, arrival: Arrival, answer: Packet, worlds: list[Packet]) -> None:
        hello, trial, frame = arrival.source.hello, arrival.trial, arrival.packet.message
        assert isinstance(frame, m.Frame)
        site = self._site or (trial.site if trial else None)
        if self._is_taken(hello.seat, frame.camera) or not (trial or site):
            return
        if not site or not any(area.label in ROADWAY for area in site.areas):
            self._tell(f"{hello.source!r} sent no road with its trial. Mark the roads in its scene, or give --site")
            return
        if site is not self._encoded[0]:
            self._encoded = site, msgspec.msgpack.encode(site)
        result = self._ask(
            Turn.of(hello.stream, trial.trial if trial else "", self._encoded[1], arrival.packet, answer, worlds)
        )
        if not isinstance(result, m.Steering):
            self._tell(result or "The policy stalled or crashed, and starts again")
        elif not self._is_taken(hello.seat, frame.camera):
            self._send(hello.seat, result)

    def _ask(self, turn: Turn) -> m.Steering | str | None:
        started = self._process is not None
        process = self._process = self._process or Child(_serve, self._minds)
        result = process.ask(turn, _STALL_S) if started or process.answer(_START_S) else None
        if result is None:
            process.close()
            self._process = None
        return result

    def _is_taken(self, seat: str, camera: str) -> bool:
        """Whether a client steers this pedestrian."""
        return time.monotonic() < self._taken_s.get((seat, camera), -_LEFT_ALONE_S) + _LEFT_ALONE_S

    def _tell(self, reason: str) -> None:
        if reason not in self._told and len(self._told) < 100 and not self._closing:
            self._told.add(reason)
            log.warning("A simulated pedestrian is not steered. %s. Recording is not affected.", reason.rstrip("."))
