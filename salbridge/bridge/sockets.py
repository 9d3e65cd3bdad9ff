"""The two kinds of ZeroMQ socket: the one that listens, and the one that connects to it."""

import ipaddress
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import zmq
from zmq.utils.monitor import recv_monitor_message

from salbridge.bridge import limits
from salbridge.bridge.messages import DEFAULT_ADDRESS
from salbridge.bridge.wire import Bytes, retain_frame_memory
from salbridge.errors import InputError, SalbridgeError

if TYPE_CHECKING:
    from salbridge.bridge.keys import Key

# As plain numbers, since each operation on pyzmq's flags takes about as long as sending a sample.
_EVENTS, _POLLIN, _MORE, _NOBLOCK = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.SNDMORE), int(zmq.NOBLOCK)
_BaseSocket = zmq.backend.Socket
_FAILED = zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_AUTH
_QUEUED = 4  # of each client's messages. The rest wait in its own memory
_DEAD_LINK_MS = 10_000  # left alone, TCP may try again only minutes after a cable is back

log = logging.getLogger("salbridge")


def tcp_address(address: str) -> str:
    """Complete "host:port" to the form that ZeroMQ takes."""
    host, _, port = address.strip().removeprefix("tcp://").rpartition(":")
    if not host or "/" in host or not (port == "*" or (port.isdecimal() and int(port) < 2**16)):
        raise InputError(f"{address!r} is not an address. Write it like {DEFAULT_ADDRESS}")
    return f"tcp://{'127.0.0.1' if host == 'localhost' else host}:{port}"


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(tcp_address(address).removeprefix("tcp://").rpartition(":")[0]).is_loopback
    except ValueError:  # a name, or *
        return False


class _End:
    def __init__(self, kind: int) -> None:
        retain_frame_memory()
        self.context = zmq.Context()
        self.socket: zmq.Socket[bytes] = self.context.socket(kind)

    def readable(self) -> bool:
        return bool(_BaseSocket.get(self.socket, _EVENTS) & _POLLIN)  # type: ignore[operator]

    def receive(self) -> list[memoryview]:
        """One whole message."""
        frames = [self.socket.recv(0, False)]
        while frames[-1].more:
            frames.append(self.socket.recv(0, False))
        return [frame.buffer for frame in frames]

    def send(self, parts: Sequence[Bytes]) -> bool:
        """Never blocks. Large parts are not copied. False: there is no connection."""
        try:
            for part in parts[:-1]:
                _BaseSocket.send(self.socket, part, _NOBLOCK | _MORE, False)
            _BaseSocket.send(self.socket, parts[-1], _NOBLOCK, False)
        except zmq.Again:
            return False
        return True

    def close(self, linger_ms: int = 0) -> None:
        self.context.destroy(linger_ms)


class Listener(_End):
    """A ROUTER, which drops what a client is too slow to read. With a key, only that key's client gets in."""

    def __init__(self, address: str, key: "Key | None" = None) -> None:
        endpoint = tcp_address(address)
        if not key and not is_loopback(endpoint):
            raise InputError(
                f"Other computers could reach {address}, so it needs keys. "
                "Run `salbridge keys`, which says how to go on."
            )
        super().__init__(zmq.ROUTER)
        self.socket.maxmsgsize = limits.PART_BYTES + limits.WINDOW_BYTES  # a little too much still gets a refusal
        self.socket.rcvhwm = _QUEUED
        self._key, self._turned_away = key, b""
        self.door: zmq.Socket[bytes] | None = None
        """When it is readable, call `admit`."""
        if key:
            self.door = self.context.socket(zmq.REP)
            self.door.bind("inproc://zeromq.zap.01")
            key.lock(self.socket)
        try:
            self.socket.bind(endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise SalbridgeError(
                f"Cannot listen on {address}: {zmq.strerror(error.errno or 0)}. "
                "Stop the other `salbridge serve`, or choose another address with --listen."
            ) from None
        self.address = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def admit(self) -> None:
        """Answer libzmq's question whether a client's key is known (ZeroMQ RFC 27)."""
        assert self.door and self._key
        version, request, _, host, _, mechanism, *credentials = self.door.recv_multipart()
        known = mechanism == b"CURVE" and self._key.admits(credentials[0])
        self.door.send_multipart([version, request, b"200" if known else b"400", b"", b"", b""])
        if not known and host != self._turned_away:
            self._turned_away = host
            log.warning("Refused a client at %s: its key is not this bridge's client.key", host.decode())


class Dialler(_End):
    """A DEALER that connects again whenever it must, and queues nothing meanwhile."""

    def __init__(self, address: str, key: "Key | None" = None) -> None:
        self.address = tcp_address(address)
        super().__init__(zmq.DEALER)
        self.socket.immediate = True
        self.socket.sndhwm = self.socket.rcvhwm = 0
        self._keyed, self._shut_out = key is not None, False
        self._handshakes = self.socket.get_monitor_socket(_FAILED | zmq.EVENT_HANDSHAKE_SUCCEEDED)
        if key:
            key.lock(self.socket)
            self.socket.tcp_maxrt = _DEAD_LINK_MS
        try:
            self.socket.connect(self.address)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"Cannot connect to {address}: {error.strerror}. Write it like {DEFAULT_ADDRESS}"
            ) from None

    def key_trouble(self) -> str | None:
        """Why the last handshake failed. Call it now and then, as libzmq stops once 2,000 are unread."""
        while self._handshakes.poll(0):
            self._shut_out = recv_monitor_message(self._handshakes)["event"] != zmq.EVENT_HANDSHAKE_SUCCEEDED
        if not self._shut_out:
            return None
        if self._keyed:
            return f"{self.address} does not take this key. Both keys must come from the same `salbridge keys`."
        return f"{self.address} is not a bridge, or needs a key. Connect through `salbridge relay`, or pass `key=`."

    def close(self, linger_ms: int = 0) -> None:
        self.socket.disable_monitor()
        super().close(linger_ms)
