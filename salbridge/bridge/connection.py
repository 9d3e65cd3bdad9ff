"""The client's end of the socket: greeting, sending, resending and receiving."""

import logging
import select
import threading
import time
from collections.abc import Callable

import zmq
from msgspec.structs import replace

from salbridge.bridge import messages as m
from salbridge.bridge.outbox import Outbox
from salbridge.bridge.sockets import Dialler
from salbridge.bridge.wire import Bytes, Packet, decode, pack
from salbridge.errors import DeliveryError, InputError

SILENCE_S = 1.5
HELLO_EVERY_S = 0.25
_BURST = 64  # messages sent per call, so that a backlog never holds up the render loop

log = logging.getLogger("salbridge")


class Connection:
    """Whoever holds `changed` may use the socket.

    The caller's thread sends its own messages, which spares them a hand-over and a wait for the
    interpreter lock. A background thread does the rest while the caller is elsewhere.
    """

    def __init__(self, dialler: Dialler, hello: m.Hello, buffer_bytes: int, clock: Callable[[], int]) -> None:
        self._dialler, self.address = dialler, dialler.address
        self.changed = threading.Condition()
        self.outbox = Outbox(buffer_bytes)
        self.welcome: m.Welcome | None = None
        self.refusals: list[str] = []
        self.commands: list[m.Command] = []
        self.steering: dict[str, m.Steering] = {}
        self.posing: m.Posing | None = None
        self._unread: dict[tuple[str, int | None], Packet] = {}  # by camera, and for lockstep frames by number
        self._awaited: dict[int, m.Frame] = {}
        self._hello, self._clock = hello, clock
        self._rejection: str | None = None
        self._greeted = self._closed = False
        self._hello_at = -HELLO_EVERY_S
        self._heard_at = self._progress_at = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="salbridge client", daemon=True)
        self._thread.start()

    def send(self, message: m.Numbered, parts: tuple[Bytes, ...], *, may_drop: bool) -> None:
        with self.changed:
            self._require_usable()
            if not self.outbox.pending:
                self._progress_at = time.monotonic()
            seq = self.outbox.add(message, parts)
            if isinstance(message, m.Frame) and message.lockstep:
                self._awaited[seq] = message
            self._pump()
            if may_drop and self.outbox.full:
                for dropped in self.outbox.make_room():
                    self._give_up(dropped, "it was dropped from the client's full buffer")

    def tell(self, message: m.Message) -> None:
        """Send without a number, or not at all if the bridge is away."""
        with self.changed:
            self._require_usable()
            if self._greeted:
                self._transmit(pack(message))
            self._pump()

    def wait(self, done: Callable[[], object], patience_s: float) -> None:
        """Wait until `done()`, for as long as the bridge saves something every `patience_s`."""
        with self.changed:
            saved, deadline = self.outbox.saved_seq, time.monotonic() + patience_s
            while not done():
                self._require_usable()
                if self.outbox.saved_seq != saved:
                    saved, deadline = self.outbox.saved_seq, time.monotonic() + patience_s
                if time.monotonic() >= deadline:
                    raise DeliveryError(self._diagnosis(patience_s))
                self.changed.wait(0.05)

    def take_prediction(self, camera: str | None) -> Packet | None:
        key = next((key for key in self._unread if camera in (None, key[0])), None)
        return self._unread.pop(key) if key else None

    def close(self) -> None:
        with self.changed:
            self._closed = True
            parted = self._greeted and self._transmit(pack(m.Bye())) and not self.outbox.pending
        self._thread.join()
        self._dialler.close(linger_ms=200 if parted else 0)

    def _require_usable(self) -> None:
        if self._rejection:
            raise DeliveryError(f"The bridge at {self.address} refused this client: {self._rejection}")
        if self._closed:
            raise DeliveryError("This client is closed. Make a new one.")

    def _diagnosis(self, patience_s: float) -> str:
        unsaved = f" {self.outbox.pending} messages are not saved." if self.outbox.pending else ""
        if self.welcome and time.monotonic() - self._heard_at < SILENCE_S:
            return f"The bridge at {self.address} saved nothing for {patience_s:g} s.{unsaved} Check its disk."
        if trouble := self._dialler.key_trouble():
            return f"{trouble}{unsaved}"
        return f"No bridge answered at {self.address} for {patience_s:g} s.{unsaved} Start one with `salbridge serve`."

    def _run(self) -> None:
        with self.changed:
            signal = int(self._dialler.socket.get(zmq.FD))
        while True:
            with self.changed:
                if self._closed:
                    return
                self._pump()
                if not self._greeted:
                    self._dialler.key_trouble()
                busy = self._greeted and self.outbox.ready
            select.select([signal], [], [], 0.0002 if busy else 0.02)

    def _pump(self) -> None:
        self._receive()
        now = time.monotonic()
        if now - self._heard_at > SILENCE_S or (self.outbox.pending and now - self._progress_at > SILENCE_S):
            self._greeted = False
        if not self._greeted and not self._rejection and now - self._hello_at > HELLO_EVERY_S:
            hello = replace(self._hello, next_seq=self.outbox.saved_seq + 1, trial=self.outbox.saved_trial)
            if self._transmit(pack(hello)):
                self._hello_at = now
        for _ in range(_BURST):
            if not (self._greeted and self.outbox.ready and self._transmit(self.outbox.peek())):
                break
            self.outbox.mark_sent()
        self._receive()  # a send may have used up the signal that the background thread waits for

    def _transmit(self, packet: Packet) -> bool:
        sent = self._dialler.send([packet.header, *packet.parts])
        self._greeted &= sent
        return sent

    def _receive(self) -> None:
        while self._dialler.readable():
            header, *parts = self._dialler.receive()
            try:
                self._handle(Packet(decode(header), header, parts))
            except InputError as error:
                log.warning("Ignored a message from %s: %s", self.address, error)
            self._heard_at = time.monotonic()
            self.changed.notify_all()

    def _handle(self, packet: Packet) -> None:
        match message := packet.message:
            case m.Ack():
                self.outbox.acknowledge(message.saved_seq)
                self._progress_at = time.monotonic()
            case m.Prediction():
                if self._awaited.pop(message.frame_seq, None):
                    self._unread[message.camera, message.frame_seq] = packet
                elif not message.error:
                    self._unread[message.camera, None] = packet
            case m.Probe():
                made = self.outbox.last_seq
                self._transmit(pack(m.Echo(bridge_ns=message.bridge_ns, time_ns=int(self._clock()), last_seq=made)))
            case m.Welcome() if not self._greeted:
                self._resume(message)
            case m.Resync():
                self._greeted = False
            case m.Refusal(refused_seq=None):
                self._rejection = message.reason
            case m.Refusal():
                self.refusals.append(message.reason)
                log.warning("The bridge refused a message: %s", message.reason)
            case m.Command() if message not in self.commands[-1:]:  # a study repeats itself
                self.commands.append(message)
            case m.Steering():
                self.steering[message.camera] = message
            case m.Posing():
                self.posing = message

    def _resume(self, welcome: m.Welcome) -> None:
        if self.welcome and self.welcome.bridge != welcome.bridge:
            for seq in [seq for seq in self._awaited if seq < welcome.next_seq]:
                self._give_up(seq, "the bridge was restarted before it answered")
        self.welcome, self._greeted, self._progress_at = welcome, True, time.monotonic()
        self.outbox.resume_at(welcome.next_seq)
        self.outbox.acknowledge(welcome.saved_seq)

    def _give_up(self, seq: int, error: str) -> None:
        if frame := self._awaited.get(seq):
            self._handle(pack(m.Prediction(camera=frame.camera, time_ns=frame.time_ns, frame_seq=seq, error=error)))
