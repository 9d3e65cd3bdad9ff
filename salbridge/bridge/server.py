"""The bridge: one ROUTER socket that feeds the recorder losslessly and the predictor with the newest frames."""

import logging
import socket
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import zmq

from salbridge.bridge import messages as m
from salbridge.bridge.clocks import BridgeClock
from salbridge.bridge.handlers import Arrival, PredictHandler, RecordHandler, Request, Source, Watcher
from salbridge.bridge.images import check_images
from salbridge.bridge.wire import Bytes, Envelope, Packet, decode, pack, read_envelope, retain_frame_memory, tcp_address
from salbridge.errors import InputError, SalbridgeError

MAX_PART_BYTES = 4 * m.MAX_SIDE**2
PROBE_EVERY_S = 0.25
FORGET_AFTER_S = 30.0
_HEADS_KEPT = 1024  # a second's worth, even from a tracker at 1 kHz
_BURST = 200  # messages read before replies get their turn

log = logging.getLogger("salbridge")


class _Stream:
    """Where one client stands."""

    def __init__(self, source: Source, peer: bytes) -> None:
        self.source, self.peer = source, peer
        self.next_seq = source.hello.next_seq
        self.saved_seq = self.next_seq - 1
        self.trial = source.hello.trial
        self.heard_at = time.monotonic()
        self.heads: deque[m.Head] = deque(maxlen=_HEADS_KEPT)


class Server:
    """Binds at once; `run` serves until `stop`. Only `stop` and `send_to_seat` may be called from other threads."""

    def __init__(self, address: str) -> None:
        self.recorder: RecordHandler | None = None
        self.predictor: PredictHandler | None = None
        self.watchers: list[Watcher] = []
        endpoint = tcp_address(address)
        retain_frame_memory()
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.ROUTER)
        self._socket.maxmsgsize = MAX_PART_BYTES
        self._socket.linger = 200
        try:
            self._socket.bind(endpoint)
        except zmq.ZMQError as error:
            self._context.destroy()
            raise SalbridgeError(
                f"Cannot listen on {address}: {zmq.strerror(error.errno or 0)}. "
                "Stop the other `salbridge serve`, or choose another address with --listen."
            ) from None
        self.address = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)
        self._clock = BridgeClock()
        self._streams: dict[str, _Stream] = {}
        self._peers: dict[bytes, _Stream] = {}
        self._resynced: set[bytes] = set()
        self._posted: deque[Callable[[], None]] = deque()
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._stopping = False

    def run(self) -> None:
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._bell.fileno(), zmq.POLLIN)
        probed_at = time.monotonic()
        while not self._stopping:
            if self._bell.fileno() in dict(poller.poll(50)):
                self._bell.recv(4096)
            self._run_posted()
            for _ in range(_BURST):
                if not int(self._socket.get(zmq.EVENTS)) & zmq.POLLIN.value:
                    break
                peer, header, *parts = self._socket.recv_multipart(copy=False)
                self._receive(peer.bytes, header.bytes, [part.buffer for part in parts])
            if time.monotonic() - probed_at > PROBE_EVERY_S:
                probed_at = time.monotonic()
                self._probe()

    def stop(self) -> None:
        self._stopping = True

    def send_to_seat(self, seat: str, message: m.Command | m.Steering) -> None:
        """Send to each client that now feeds `seat`."""
        self._post(partial(self._broadcast, seat, pack(message)))

    def close(self) -> None:
        """Close the handlers, and acknowledge what the recorder saved last."""
        try:
            for handler in (self.predictor, self.recorder):
                if handler:
                    handler.close()
        finally:
            self._run_posted()
            self._socket.close()
            self._context.term()
            self._bell.close()
            self._bell_push.close()

    def _on_seat(self, seat: str, but: _Stream | None = None) -> list[_Stream]:
        return [stream for stream in self._streams.values() if stream.source.hello.seat == seat and stream is not but]

    def _broadcast(self, seat: str, packet: Packet, but: _Stream | None = None) -> None:
        for stream in self._on_seat(seat, but):
            self._send(stream.peer, packet)

    def _post(self, action: Callable[[], None]) -> None:
        self._posted.append(action)
        with suppress(OSError):  # full, so it is ringing already; or closed
            self._bell_push.send(b"\0")

    def _run_posted(self) -> None:
        while self._posted:
            self._posted.popleft()()

    def _send(self, peer: bytes, packet: Packet) -> None:
        self._socket.send_multipart([peer, packet.header, *packet.parts])  # a ROUTER drops rather than blocks

    def _receive(self, peer: bytes, header: bytes, parts: Sequence[Bytes]) -> None:
        stream = self._peers.get(peer)
        try:
            envelope = read_envelope(header)
            if envelope.type == "hello":
                self._greet(peer, header, envelope)
            elif stream is None:
                self._ask_for_hello(peer)
            elif envelope.seq:
                self._take_numbered(stream, header, parts, envelope)
            else:
                self._take_unnumbered(stream, Packet(decode(header, envelope), header))
        except InputError as error:
            log.warning("Refused a client: %s", error)
            self._send(peer, pack(m.Refusal(reason=str(error))))
        if stream:
            stream.heard_at = time.monotonic()

    def _greet(self, peer: bytes, header: bytes, envelope: Envelope) -> None:
        if envelope.protocol != m.PROTOCOL:
            raise InputError(f"it speaks protocol {envelope.protocol}, the bridge {m.PROTOCOL}. Update the older one")
        hello = decode(header, envelope)
        assert isinstance(hello, m.Hello)
        stream = self._streams.get(hello.stream)
        if stream is None or stream.next_seq < hello.next_seq:  # the latter has been to another bridge meanwhile
            source = Source(
                hello, header, self._clock.id, lambda seq: self._post(partial(self._ack, hello.stream, seq))
            )
            log.info("%r joined seat %r", hello.source, hello.seat)
            self._peers.pop(stream.peer if stream else b"", None)
            stream = self._streams[hello.stream] = _Stream(source, peer)
        self._peers.pop(stream.peer, None)
        self._peers[peer], stream.peer, stream.heard_at = stream, peer, time.monotonic()
        self._resynced.discard(peer)
        welcome = m.Welcome(
            bridge=self._clock.id,
            next_seq=stream.next_seq,
            saved_seq=stream.saved_seq,
            recording=self.recorder is not None,
            predicting=self.predictor is not None,
            others=len(self._on_seat(hello.seat, but=stream)),
        )
        self._send(peer, pack(welcome))
        self._show(self._arrival(stream, stream.trial, Packet(hello, header)))

    def _ask_for_hello(self, peer: bytes) -> None:
        if peer not in self._resynced:
            self._resynced.add(peer)
            self._send(peer, pack(m.Resync()))

    def _take_unnumbered(self, stream: _Stream, packet: Packet) -> None:
        match packet.message:
            case m.Echo():
                self._note(stream, packet)
            case m.Bye():
                self._forget(stream)
            case m.Steering() | m.Posing():
                self._broadcast(stream.source.hello.seat, packet, but=stream)
                self._show(self._arrival(stream, stream.trial, packet))
            case m.Numbered() if not isinstance(packet.message, m.Unknown):
                raise InputError(f"a {packet.message.__struct_config__.tag} message needs a seq, counted from 1")

    def _take_numbered(self, stream: _Stream, header: bytes, parts: Sequence[Bytes], envelope: Envelope) -> None:
        if envelope.seq > stream.next_seq:
            self._ask_for_hello(stream.peer)
            return
        message, packet = _checked(header, parts, envelope)
        if message.last_seq < stream.next_seq:
            return
        trial = message if isinstance(message, m.TrialStart) else stream.trial
        kept = arrival = self._arrival(stream, trial, packet)
        if isinstance(message, m.Frame) and not message.recorded:
            kept = replace(arrival, packet=pack(m.Gap(seq=message.seq, time_ns=message.time_ns, reason="unrecorded")))
        if self.recorder and not self.recorder.submit(kept):
            return
        stream.next_seq = message.last_seq + 1
        stream.trial = None if isinstance(message, m.TrialEnd) else trial
        match message:
            case m.Head():
                stream.heads.append(message)
            case m.Frame():
                self._predict(stream, message, arrival)
            case m.TrialStart():
                stream.heads.clear()  # as in a dataset, where a trial holds only its own samples
                log.info(
                    "%s started: participant %r, scenario %r",
                    message.kind.title(),
                    message.participant,
                    message.scenario,
                )
            case m.TrialEnd() if trial:
                log.info("%s %s: participant %r", trial.kind.title(), message.outcome, trial.participant)
            case m.Gap(reason="refused") if envelope.type != "gap":
                log.warning("Refused a message from %r: %s", stream.source.hello.source, message.detail)
                self._send(stream.peer, pack(m.Refusal(reason=message.detail, refused_seq=message.seq)))
        self._show(arrival)
        if not self.recorder:
            self._ack(stream.source.hello.stream, message.last_seq)

    def _arrival(self, stream: _Stream, trial: m.TrialStart | None, packet: Packet) -> Arrival:
        return Arrival(stream.source, trial, packet, self._clock.now_ns())

    def _show(self, arrival: Arrival) -> None:
        for watcher in self.watchers:
            watcher.heard(arrival)

    def _note(self, stream: _Stream, packet: Packet) -> None:
        """Record a message that is not sent again if there is no room."""
        arrival = self._arrival(stream, stream.trial, packet)
        if self.recorder:
            self.recorder.submit(arrival)
        self._show(arrival)

    def _predict(self, stream: _Stream, frame: m.Frame, arrival: Arrival) -> None:
        def deliver(answer: Packet) -> None:
            self._send(stream.peer, answer)
            for watcher in self.watchers:
                watcher.answered(arrival, answer, self._clock.now_ns() - arrival.received_ns)

        def reply(answer: Packet) -> None:
            self._post(partial(deliver, answer))

        context = frame.pedestrian or (stream.trial.what_if or stream.trial.context if stream.trial else m.Context())
        images = {part.name: (part, data) for part, data in zip(frame.parts, arrival.packet.parts, strict=True)}
        heads = tuple(stream.heads) if frame.pedestrian is None else ()
        request = Request(stream.source.hello.stream, frame, images, context, heads, reply)
        if self.predictor:
            self.predictor.submit(request)
        else:
            request.fail("the bridge has no model. Start it with `salbridge serve --model MODEL`")

    def _ack(self, stream_id: str, seq: int) -> None:
        if (stream := self._streams.get(stream_id)) and seq > stream.saved_seq:
            stream.saved_seq = seq
            self._send(stream.peer, pack(m.Ack(saved_seq=seq)))
            for watcher in self.watchers:
                watcher.saved(stream.source, seq)

    def _probe(self) -> None:
        self._resynced.clear()
        for stream in list(self._streams.values()):
            if time.monotonic() - stream.heard_at > FORGET_AFTER_S:
                self._forget(stream)
            else:
                self._send(stream.peer, pack(m.Probe(bridge_ns=self._clock.now_ns())))

    def _forget(self, stream: _Stream) -> None:
        log.info("%r left seat %r", stream.source.hello.source, stream.source.hello.seat)
        self._note(stream, pack(m.Bye()))
        self._streams.pop(stream.source.hello.stream, None)
        self._peers.pop(stream.peer, None)


def _checked(header: bytes, parts: Sequence[Bytes], envelope: Envelope) -> tuple[m.Numbered, Packet]:
    """The message, or if it is bad the gap that stands in for it."""
    try:
        message = decode(header, envelope)
        if not isinstance(message, m.Numbered):
            raise InputError(f"a {envelope.type} message takes no seq")
        if isinstance(message, m.Frame):
            check_images(message.parts, parts)
    except InputError as error:
        gap = m.Gap(seq=envelope.seq, time_ns=0, reason="refused", detail=str(error))
        return gap, pack(gap)
    return message, Packet(message, header, parts)
