"""The network in a process of its own, so that its stalls and crashes stay there."""

import multiprocessing
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from salbridge.attention.maps import Map
from salbridge.bridge.messages import Context
from salbridge.errors import InputError, PredictionError
from salbridge.model.inference import load_network
from salbridge.model.settings import read_settings
from salbridge.pictures import Picture

START_S = 60.0
STALL_S = 5.0


def _serve(pipe: Connection, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the bridge decides when to stop
    with suppress(EOFError, OSError):  # the bridge is gone
        try:
            network, shape = load_network(folder), read_settings(folder).preset.architecture
        except InputError as error:
            pipe.send(error)
            return
        network(np.zeros((shape.height, shape.width, 3), np.uint8), Context())  # the first run is slow
        pipe.send(None)
        while True:
            pipe.send(network(*pipe.recv()))


class Worker:
    """A `Network`. After a PredictionError it is dead, and a new one must be made."""

    def __init__(self, folder: Path) -> None:
        spawner = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawner.Pipe()
        self._process = spawner.Process(target=_serve, args=(theirs, folder), name="salbridge predictor", daemon=True)
        self._process.start()
        theirs.close()
        try:
            outcome = self._pipe.recv() if self._pipe.poll(START_S) else PredictionError("the predictor did not start")
        except (EOFError, OSError):
            outcome = PredictionError("the predictor crashed while it started")
        if outcome:
            self.close()
            raise outcome

    def __call__(self, image: Picture, context: Context) -> tuple[Map, Map]:
        watchdog = threading.Timer(STALL_S, self.kill)  # a pipe's send has no deadline of its own
        watchdog.start()
        try:
            self._pipe.send((image, context))
            mean, variance = self._pipe.recv()
        except (EOFError, OSError):
            raise PredictionError("the predictor stalled or crashed") from None
        finally:
            watchdog.cancel()
        return mean, variance

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()
