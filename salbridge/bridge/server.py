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

from salbridge.bridge import limits
from salbridge.bridge import messages as m
from salbridge.bridge.clocks import BridgeClock
from salbridge.bridge.handlers import Arrival, PredictHandler, RecordHandler, Request, Source, Watcher
from salbridge.bridge.images import check_images
from salbridge.bridge.keys import Key
from salbridge.bridge.peers import Peer, Stream
from salbridge.bridge.sockets import Listener
from salbridge.bridge.wire import Bytes, Envelope, Packet, decode, pack, read_envelope
from salbridge.errors import InputError

PROBE_EVERY_S = 0.25
FORGET_AFTER_S = 30.0
_PAUSE_S = 1.0  # that a flood must keep, to be heard again
_BURST = 200  # messages read before replies get their turn

log = logging.getLogger("salbridge")


class Server:
    """Binds at once; `run` serves until `stop`. Only `stop` and `send_to_seat` may be called from other threads."""

    def __init__(self, address: str, key: Key | None = None) -> None:
        self.recorder: RecordHandler | None = None
        self.predictor: PredictHandler | None = None
        self.watchers: list[Watcher] = []
        self._listener = Listener(address, key)
        self.address = self._listener.address
        self._clock = BridgeClock()
        self._streams: dict[str, Stream] = {}
        self._peers: dict[bytes, Peer] = {}
        self._posted: deque[Callable[[], None]] = deque()
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._stopping = False

    def run(self) -> None:
        listener, bell, poller = self._listener, self._bell.fileno(), zmq.Poller()
        for each in filter(None, (listener.socket, listener.door, bell)):
            poller.register(each, zmq.POLLIN)
        probed_at = time.monotonic()
        while not self._stopping:
            ready = dict(poller.poll(50))
            for _ in range(_BURST):
                if self._posted or not listener.readable():
                    break
                route, header, *parts = listener.receive()
                self._receive(self._clock.now_ns(), bytes(route), header, parts)
            if bell in ready:
                self._bell.recv(4096)
            self._run_posted()
            if listener.door in ready:
                listener.admit()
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
            if self.predictor:
                self.predictor.close()
            if self.recorder:
                for stream in self._streams.values():
                    self.recorder.submit(self._arrival(stream, stream.trial, pack(m.Bye())))
                self.recorder.close()
        finally:
            self._run_posted()
            self._listener.close(linger_ms=200)
            self._bell.close()
            self._bell_push.close()

    def _on_seat(self, seat: str, but: Stream | None = None) -> list[Stream]:
        return [stream for stream in self._streams.values() if stream.source.hello.seat == seat and stream is not but]

    def _broadcast(self, seat: str, packet: Packet, but: Stream | None = None) -> None:
        for stream in self._on_seat(seat, but):
            self._send(stream.peer, packet)

    def _post(self, action: Callable[[], None]) -> None:
        self._posted.append(action)
        with suppress(OSError):  # full, so it is ringing already; or closed
            self._bell_push.send(b"\0")

    def _run_posted(self) -> None:
        while self._posted:
            self._posted.popleft()()

    def _send(self, peer: Peer, packet: Packet) -> None:
        self._listener.send([peer.route, packet.header, *packet.parts])

    def _receive(self, now_ns: int, route: bytes, view: memoryview, parts: Sequence[Bytes]) -> None:
        peer = self._peers.get(route) or self._peers.setdefault(route, Peer(route))
        peer.heard_at = time.monotonic()
        if peer.flooding:
            return
        try:
            self._take(peer, bytes(view), parts, now_ns)
        except InputError as error:
            peer.flooding = isinstance(error, limits.Flood)
            peer.warn(f"Refused a client: {error}")
            self._send(peer, pack(m.Refusal(reason=str(error))))

    def _take(self, peer: Peer, header: bytes, parts: Sequence[Bytes], now_ns: int) -> None:
        try:
            envelope = read_envelope(header)
        except InputError:
            peer.allowance.unnumbered()
            raise
        if envelope.seq > 0 and envelope.type != "hello":
            if not (peer.stream and self._take_numbered(peer.stream, header, parts, envelope)):
                peer.allowance.untaken(len(header) + sum(map(len, parts)))
                if not peer.stream or envelope.seq >= peer.stream.next_seq:
                    self._ask_for_hello(peer)
            return
        peer.allowance.unnumbered()
        limits.check_sizes(len(header), [])
        if envelope.type == "hello":
            self._greet(peer, header, envelope)
        elif peer.stream:
            self._take_unnumbered(peer.stream, Packet(decode(header, envelope), header), now_ns)
        else:
            self._ask_for_hello(peer)

    def _greet(self, peer: Peer, header: bytes, envelope: Envelope) -> None:
        if envelope.protocol != m.PROTOCOL:
            raise InputError(f"it speaks protocol {envelope.protocol}, the bridge {m.PROTOCOL}. Update the older one")
        hello = decode(header, envelope)
        assert isinstance(hello, m.Hello)
        stream = self._streams.get(hello.stream)
        if peer.stream and peer.stream is not stream:
            self._forget(peer.stream)
        if stream:
            stream.peer.stream = None
        elif len(self._streams) >= limits.CLIENTS:
            raise InputError(f"the bridge has {limits.CLIENTS} clients, which is its limit")
        if stream is None or stream.next_seq < hello.next_seq:  # the latter has been to another bridge meanwhile
            source = Source(
                hello, header, self._clock.id, lambda seq: self._post(partial(self._ack, hello.stream, seq))
            )
            log.info("%r joined seat %r", hello.source, hello.seat)
            stream = self._streams[hello.stream] = Stream(source, peer)
        peer.stream, peer.resynced, stream.peer = stream, False, peer
        peer.allowance.welcomed()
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

    def _ask_for_hello(self, peer: Peer) -> None:
        if not peer.resynced:
            peer.resynced = True
            self._send(peer, pack(m.Resync()))

    def _take_unnumbered(self, stream: Stream, packet: Packet, now_ns: int) -> None:
        match message := packet.message:
            case m.Echo() if message.bridge_ns in stream.probes_ns:  # any other would bend the source's clock
                stream.probes_ns.remove(message.bridge_ns)
                self._note(Arrival(stream.source, stream.trial, packet, now_ns))
            case m.Bye():
                self._forget(stream)
            case m.Steering() | m.Posing():
                self._broadcast(stream.source.hello.seat, packet, but=stream)
                self._show(self._arrival(stream, stream.trial, packet))
            case m.Numbered() if not isinstance(message, m.Unknown):
                raise InputError(f"a {message.__struct_config__.tag} message needs a seq, counted from 1")

    def _take_numbered(self, stream: Stream, header: bytes, parts: Sequence[Bytes], envelope: Envelope) -> bool:
        """False: it is out of turn, or there is no room."""
        if envelope.seq > stream.next_seq or stream.unsaved_bytes > 2 * limits.WINDOW_BYTES:
            return False
        message, packet = _checked(header, parts, envelope)
        if message.last_seq < stream.next_seq:
            return False
        trial = message if isinstance(message, m.TrialStart) else stream.trial
        kept = arrival = self._arrival(stream, trial, packet)
        if isinstance(message, m.Frame) and not message.recorded:
            kept = replace(arrival, packet=pack(m.Gap(seq=message.seq, time_ns=message.time_ns, reason="unrecorded")))
        if self.recorder and not self.recorder.submit(kept):
            return False
        stream.took(message, kept.packet.size)
        match message:
            case m.Frame():
                self._predict(stream, message, arrival)
            case m.TrialStart():
                kind, participant = message.kind.title(), message.participant
                log.info("%s started: participant %r, scenario %r", kind, participant, message.scenario)
            case m.TrialEnd() if trial:
                log.info("%s %s: participant %r", trial.kind.title(), message.outcome, trial.participant)
            case m.Gap(reason="refused") if packet.header is not header:
                stream.peer.warn(f"Refused a message from {stream.source.hello.source!r}: {message.detail}")
                self._send(stream.peer, pack(m.Refusal(reason=message.detail, refused_seq=message.seq)))
        self._show(arrival)
        if not self.recorder:
            self._ack(stream.source.hello.stream, message.last_seq)
        return True

    def _arrival(self, stream: Stream, trial: m.TrialStart | None, packet: Packet) -> Arrival:
        return Arrival(stream.source, trial, packet, self._clock.now_ns())

    def _show(self, arrival: Arrival) -> None:
        for watcher in self.watchers:
            watcher.heard(arrival)

    def _note(self, arrival: Arrival) -> None:
        """Record a message that is not sent again if there is no room."""
        if self.recorder:
            self.recorder.submit(arrival)
        self._show(arrival)

    def _predict(self, stream: Stream, frame: m.Frame, arrival: Arrival) -> None:
        def deliver(answer: Packet) -> None:
            self._send(stream.peer, answer)
            for watcher in self.watchers:
                watcher.answered(arrival, answer, self._clock.now_ns() - arrival.received_ns)

        def reply(answer: Packet) -> None:
            self._post(partial(deliver, answer))

        context = frame.pedestrian or (stream.trial.what_if or stream.trial.context if stream.trial else m.Context())
        images = {part.name: (part, data) for part, data in zip(frame.parts, arrival.packet.parts, strict=True)}
        heads = tuple(stream.heads) if frame.pedestrian is None else ()
        request = Request(stream.source.hello.stream, frame, images, context, heads, reply, arrival.packet.size)
        if self.predictor:
            self.predictor.submit(request)
        else:
            request.fail("the bridge has no model. Start it with `salbridge serve --model MODEL`")

    def _ack(self, stream_id: str, seq: int) -> None:
        if (stream := self._streams.get(stream_id)) and seq > stream.saved_seq:
            stream.saved(seq)
            self._send(stream.peer, pack(m.Ack(saved_seq=seq)))
            for watcher in self.watchers:
                watcher.saved(stream.source, seq)

    def _probe(self) -> None:
        for peer in list(self._peers.values()):
            silent_s, peer.resynced = time.monotonic() - peer.heard_at, False
            peer.flooding &= silent_s < _PAUSE_S
            if peer.stream and silent_s > FORGET_AFTER_S:
                self._forget(peer.stream)
            elif peer.stream:
                peer.stream.probes_ns.append(now_ns := self._clock.now_ns())
                self._send(peer, pack(m.Probe(bridge_ns=now_ns)))
            elif silent_s > _PAUSE_S:
                del self._peers[peer.route]

    def _forget(self, stream: Stream) -> None:
        log.info("%r left seat %r", stream.source.hello.source, stream.source.hello.seat)
        self._note(self._arrival(stream, stream.trial, pack(m.Bye())))
        del self._streams[stream.source.hello.stream]
        stream.peer.stream = None


def _checked(header: bytes, parts: Sequence[Bytes], envelope: Envelope) -> tuple[m.Numbered, Packet]:
    """The message, or if it is bad the gap that stands in for it."""
    try:
        limits.check_sizes(len(header), list(map(len, parts)))
        message = decode(header, envelope)
        if not isinstance(message, m.Numbered):
            raise InputError(f"a {envelope.type} message takes no seq")
        if isinstance(message, m.Frame):
            check_images(message.parts, parts)
    except InputError as error:
        gap = m.Gap(seq=envelope.seq, time_ns=0, reason="refused", detail=str(error)[:500])
        return gap, pack(gap)
    return message, Packet(message, header, parts)
