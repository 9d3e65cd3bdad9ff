"""Stands in for a bridge on the simulator's computer, and encrypts the way to the real one."""

import logging
import time
from dataclasses import dataclass, field

import zmq

from salbridge.bridge import limits
from salbridge.bridge.keys import Key
from salbridge.bridge.server import FORGET_AFTER_S
from salbridge.bridge.sockets import Dialler, Listener, is_loopback
from salbridge.errors import InputError

_LOOK_EVERY_S = 0.25

log = logging.getLogger("salbridge")


@dataclass
class _Line:
    dialler: Dialler
    used_at: float = field(default_factory=time.monotonic)


class Relay:
    """It keeps and acknowledges nothing, so it can lose nothing: clients send again whatever did not get through."""

    def __init__(self, listen: str, bridge: str, key: Key) -> None:
        if not is_loopback(listen):
            raise InputError(f"A relay serves only its own computer. Listen on 127.0.0.1, not on {listen}.")
        self._bridge, self._key = bridge, key
        Dialler(bridge, key).close()  # a bad address fails now, and not when the first client comes
        self._listener = Listener(listen)
        self.address = self._listener.address
        self._lines: dict[bytes, _Line] = {}
        self._poller = zmq.Poller()
        self._poller.register(self._listener.socket, zmq.POLLIN)
        self._told: str | None = None
        self._stopping = False

    def run(self) -> None:
        looked_at = time.monotonic()
        while not self._stopping:
            ready = dict(self._poller.poll(50))
            if self._listener.socket in ready:
                peer, *message = self._listener.receive()
                if line := self._lines.get(bytes(peer)) or self._open(bytes(peer)):
                    line.used_at = time.monotonic()
                    line.dialler.send(message)
            for name, line in self._lines.items():
                if line.dialler.socket in ready:
                    self._listener.send([name, *line.dialler.receive()])
            if time.monotonic() - looked_at > _LOOK_EVERY_S:
                looked_at = time.monotonic()
                self._look_after_lines()

    def stop(self) -> None:
        self._stopping = True

    def close(self) -> None:
        for line in self._lines.values():
            line.dialler.close()
        self._listener.close()

    def _open(self, peer: bytes) -> _Line | None:
        if len(self._lines) < limits.CLIENTS:
            log.info("A client connected")
            self._lines[peer] = _Line(Dialler(self._bridge, self._key))
            self._poller.register(self._lines[peer].dialler.socket, zmq.POLLIN)
        return self._lines.get(peer)

    def _look_after_lines(self) -> None:
        for peer, line in list(self._lines.items()):
            if (trouble := line.dialler.key_trouble()) and trouble != self._told:
                self._told = trouble
                log.error("%s", trouble)
            if time.monotonic() - line.used_at > FORGET_AFTER_S:
                self._poller.unregister(line.dialler.socket)
                self._lines.pop(peer).dialler.close()
