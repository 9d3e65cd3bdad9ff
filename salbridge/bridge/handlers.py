"""What the server needs of the recorder, the predictor and the watchers that are handed to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from salbridge.bridge.messages import Context, Frame, Head, Hello, Part, Prediction, TrialStart
from salbridge.bridge.wire import Bytes, Packet, pack


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """A client, as it introduced itself to one run of the bridge."""

    hello: Hello
    header: Bytes
    bridge: str
    on_saved: Callable[[int], None]
    """Call it from any thread, with the number up to which the source's messages are on disk."""


@dataclass(frozen=True, slots=True)
class Arrival:
    source: Source
    trial: TrialStart | None
    packet: Packet
    received_ns: int


@dataclass(frozen=True, slots=True)
class Request:
    stream: str
    frame: Frame
    images: Mapping[str, tuple[Part, Bytes]]
    context: Context
    heads: Sequence[Head]
    """The sender's latest samples. A simulated pedestrian's camera has none."""
    reply: Callable[[Packet], None]
    """Call it from any thread."""
    size: int = 0
    """The memory that it holds."""

    def fail(self, error: str) -> None:
        """Tell the sender that no answer will come, if it is waiting for one."""
        frame = self.frame
        if frame.lockstep:
            self.reply(pack(Prediction(camera=frame.camera, time_ns=frame.time_ns, frame_seq=frame.seq, error=error)))


class RecordHandler(Protocol):
    def submit(self, arrival: Arrival) -> bool:
        """Queue a message without blocking. False: there is no room, and the client must send it again."""

    def close(self) -> None: ...


class Watcher(Protocol):
    """Is told on the server's thread, and so must return at once."""

    def heard(self, arrival: Arrival) -> None:
        """Also of hellos, steering and poses, and of frames that are not recorded."""

    def saved(self, source: Source, seq: int) -> None: ...

    def answered(self, arrival: Arrival, answer: Packet, latency_ns: int) -> None: ...


class PredictHandler(Protocol):
    def submit(self, request: Request) -> None:
        """Take a frame without blocking."""

    def close(self) -> None: ...
