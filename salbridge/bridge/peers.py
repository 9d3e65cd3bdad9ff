"""What the bridge knows of each connection, and of each client's numbered messages."""

import logging
import time
from collections import deque

from salbridge.bridge import messages as m
from salbridge.bridge.handlers import Source
from salbridge.bridge.limits import Allowance

_HEADS_KEPT = 1024  # a second's worth, even from a tracker at 1 kHz
_PROBES_KEPT = 128
_WARN_EVERY_S = 1.0

log = logging.getLogger("salbridge")


class Peer:
    """One connection. A client that connects again is a new peer with the same stream."""

    def __init__(self, route: bytes) -> None:
        self.route = route
        self.stream: Stream | None = None
        self.allowance = Allowance()
        self.heard_at = time.monotonic()
        self.resynced = self.flooding = False
        self._warned_at = self.heard_at - _WARN_EVERY_S

    def warn(self, text: str) -> None:
        """A fault in every sample must not bury the rest of the log."""
        if self.flooding or time.monotonic() - self._warned_at >= _WARN_EVERY_S:
            self._warned_at = time.monotonic()
            log.warning("%s", text)


class Stream:
    """Where one client stands."""

    def __init__(self, source: Source, peer: Peer) -> None:
        self.source, self.peer = source, peer
        self.next_seq = source.hello.next_seq
        self.saved_seq = self.next_seq - 1
        self.trial = source.hello.trial
        self.heads: deque[m.Head] = deque(maxlen=_HEADS_KEPT)
        self.probes_ns: deque[int] = deque(maxlen=_PROBES_KEPT)
        """Those that have no echo yet."""
        self.unsaved_bytes = 0
        self._unsaved: deque[tuple[int, int]] = deque()

    def took(self, message: m.Numbered, size: int) -> None:
        self.next_seq = message.last_seq + 1
        self._unsaved.append((message.last_seq, size))
        self.unsaved_bytes += size
        match message:
            case m.Head():
                self.heads.append(message)
            case m.TrialStart():
                self.trial = message
                self.heads.clear()  # as in a dataset, where a trial holds only its own samples
            case m.TrialEnd():
                self.trial = None

    def saved(self, seq: int) -> None:
        self.saved_seq = seq
        while self._unsaved and self._unsaved[0][0] <= seq:
            self.unsaved_bytes -= self._unsaved.popleft()[1]
