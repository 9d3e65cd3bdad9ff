"""A TCP link on loopback that can be cut, delayed and overheard."""

import socket
import threading
import time
from contextlib import suppress


class Wire:
    def __init__(self, address, delay_s=lambda: 0, overhear=False):
        self._target, self._delay_s = ("127.0.0.1", int(address.rpartition(":")[2])), delay_s
        self._door = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self._door.getsockname()[1]}"
        self.overheard = bytearray() if overhear else None
        self.cut_share = None
        """Set it to cut the link that far into the next long burst toward the bridge, which is a frame."""
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._door.shutdown(socket.SHUT_RDWR)
        self._door.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._connect, args=self._door.accept()[:1], daemon=True).start()

    def _connect(self, near):
        with near, suppress(OSError), socket.create_connection(self._target) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=self._pass_on, args=(far, near, False), daemon=True)
            back.start()
            self._pass_on(near, far, True)
            back.join()

    def _pass_on(self, source, sink, toward_bridge):
        with suppress(OSError):
            while data := source.recv(2**16):
                if delay_s := self._delay_s():
                    time.sleep(delay_s)
                if self.overheard is not None:
                    self.overheard += data
                if toward_bridge and self.cut_share is not None and len(data) > 2**15:
                    sink.sendall(data[: int(self.cut_share * len(data))])
                    self.cut_share = None
                    break
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
