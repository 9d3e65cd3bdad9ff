"""When things are due, and when to stop."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def asked_to_stop() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C is only noted, so that no frame or trial is left half sent. A second one interrupts."""
    usual = signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, False)  # Monado takes an interrupted read for a lost headset
    try:
        yield lambda: signal.getsignal(signal.SIGINT) is usual
    finally:
        signal.signal(signal.SIGINT, usual)


class Pacer:
    """Holds a sender to `speed` times real time. At 0 it never waits."""

    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._start: tuple[int, float] | None = None

    def wait_for(self, time_ns: int) -> None:
        if self._speed:
            start_ns, start_s = self._start = self._start or (time_ns, time.perf_counter())
            time.sleep(max(0.0, start_s + (time_ns - start_ns) / 1e9 / self._speed - time.perf_counter()))


class Beat:
    """Keeps its rate on average, whatever the times at which it is asked."""

    def __init__(self, hz: int) -> None:
        self._period_ns = 10**9 // hz
        self._due_ns: int | None = None

    def restart(self) -> None:
        self._due_ns = None

    def due(self, time_ns: int) -> bool:
        due_ns = time_ns if self._due_ns is None else self._due_ns
        if time_ns < due_ns:
            return False
        self._due_ns = due_ns + ((time_ns - due_ns) // self._period_ns + 1) * self._period_ns
        return True
