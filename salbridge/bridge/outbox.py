"""A client's buffer of numbered messages that are not yet on the bridge's disk."""

from collections import deque
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import replace

from salbridge.bridge.limits import WINDOW_BYTES, check_sizes
from salbridge.bridge.messages import Frame, Gap, Numbered, TrialEnd, TrialStart
from salbridge.bridge.wire import Bytes, Packet, pack


@dataclass(slots=True)
class _Entry:
    message: Numbered
    packet: Packet
    sent_bytes: int = 0
    unreported: int = 0  # dropped messages that count as lost once this gap has to be sent in their place


def _gap_for(run: list[_Entry]) -> _Entry:
    first, last = run[0].message, run[-1].message
    wanted = not isinstance(first, Frame) or first.recorded or len(run) > 1
    count = last.last_seq - first.seq + 1
    gap = Gap(time_ns=first.time_ns, seq=first.seq, count=count, reason="dropped" if wanted else "unrecorded")
    unreported = sum(entry.unreported if isinstance(entry.message, Gap) else 1 for entry in run) if wanted else 0
    return _Entry(gap, pack(gap), unreported=unreported)


class Outbox:
    """Numbers stay contiguous: a message that must be dropped gives its number to a gap."""

    def __init__(self, capacity_bytes: int) -> None:
        self.capacity_bytes = capacity_bytes
        self.saved_seq = 0
        self.last_seq = 0
        self.saved_trial: TrialStart | None = None  # the trial that is open after `saved_seq`
        self.dropped = 0
        self._sent: deque[_Entry] = deque()
        self._unsent: deque[_Entry] = deque()
        self._frames: deque[_Entry] = deque()
        self._unrecorded: deque[_Entry] = deque()
        self._bytes = 0
        self._window_bytes = 0

    @property
    def pending(self) -> int:
        return self.last_seq - self.saved_seq

    @property
    def full(self) -> bool:
        return self._bytes > self.capacity_bytes

    @property
    def ready(self) -> bool:
        return bool(self._unsent) and self._window_bytes < WINDOW_BYTES

    def add(self, message: Numbered, parts: tuple[Bytes, ...]) -> int:
        message = replace(message, seq=self.last_seq + 1)
        entry = _Entry(message, pack(message, parts))
        check_sizes(len(entry.packet.header), list(map(len, parts)))
        self.last_seq = message.last_seq
        self._unsent.append(entry)
        self._bytes += entry.packet.size
        if isinstance(message, Frame):
            (self._frames if message.recorded else self._unrecorded).append(entry)
        return message.seq

    def peek(self) -> Packet:
        return self._unsent[0].packet

    def mark_sent(self) -> None:
        entry = self._unsent.popleft()
        entry.sent_bytes = entry.packet.size
        self._window_bytes += entry.sent_bytes
        self.dropped += entry.unreported
        entry.unreported = 0
        self._sent.append(entry)

    def resume_at(self, next_seq: int) -> None:
        """Make `next_seq` the next to be sent."""
        while self._sent and self._sent[-1].message.last_seq >= next_seq:
            self._window_bytes -= self._sent[-1].sent_bytes
            self._unsent.appendleft(self._sent.pop())
        self._skip_to(next_seq)

    def _skip_to(self, next_seq: int) -> None:
        while self._unsent and self._unsent[0].message.last_seq < next_seq:
            self._unsent[0].sent_bytes = 0
            self._sent.append(self._unsent.popleft())

    def acknowledge(self, saved_seq: int) -> None:
        self.saved_seq = max(self.saved_seq, min(saved_seq, self.last_seq))
        self._skip_to(self.saved_seq + 1)
        while self._sent and self._sent[0].message.last_seq <= self.saved_seq:
            entry = self._sent.popleft()
            self._bytes -= entry.packet.size
            self._window_bytes -= entry.sent_bytes
            if isinstance(entry.message, TrialStart | TrialEnd):
                self.saved_trial = entry.message if isinstance(entry.message, TrialStart) else None
        for frames in (self._frames, self._unrecorded):
            while frames and frames[0].message.seq <= self.saved_seq:
                frames.popleft()

    def make_room(self) -> list[int]:
        """Drop the oldest frames but never the newest, then the oldest samples. Return the frames' numbers.

        Frames that are not to be recorded go first, so that simulated pedestrians cost the participant none.
        """
        dropped = []
        while self.full and len(frames := self._unrecorded if len(self._unrecorded) > 1 else self._frames) > 1:
            entry = frames.popleft()
            dropped.append(entry.message.seq)
            gap = _gap_for([entry])
            self._bytes += gap.packet.size - entry.packet.size
            entry.message, entry.packet, entry.unreported = gap.message, gap.packet, gap.unreported
        if self._bytes - sum(entry.packet.size for entry in self._frames + self._unrecorded) > self.capacity_bytes:
            self._drop_samples()
        return dropped

    def _drop_samples(self) -> None:
        oldest = [self._unsent.popleft() for _ in range(min(len(self._unsent) // 2, 1000))]
        kept: list[_Entry] = []
        for stays, run in groupby(oldest, lambda entry: isinstance(entry.message, TrialStart | TrialEnd | Frame)):
            entries = list(run)
            kept += entries if stays else [_gap_for(entries)]
        self._bytes += sum(entry.packet.size for entry in kept) - sum(entry.packet.size for entry in oldest)
        self._unsent.extendleft(reversed(kept))
