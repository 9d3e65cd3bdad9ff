"""The network in a process of its own, so that its stalls and crashes stay there."""

import ctypes
import multiprocessing
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from salbridge.attention.maps import Map
from salbridge.bridge.geometry import Floats
from salbridge.bridge.messages import Context
from salbridge.children import Child
from salbridge.errors import PredictionError, SalbridgeError
from salbridge.model.inference import load_network
from salbridge.model.settings import Architecture, Device, ModelSettings
from salbridge.pictures import Picture

_START_S, _STALL_S = 180.0, 5.0
_STALL_PASSES = 10  # a large model on a CPU takes seconds without stalling


class _Shared:
    """The images and the maps lie in shared memory. The pipe then carries so little that a send never blocks."""

    def __init__(self, shape: Architecture) -> None:
        self._shape = shape
        self._images = multiprocessing.RawArray(ctypes.c_uint8, shape.batch * shape.height * shape.width * 3)
        self._maps = multiprocessing.RawArray(ctypes.c_float, 2 * shape.batch * shape.map_size[0] * shape.map_size[1])

    def arrays(self) -> tuple[Picture, Map]:
        shape, images, maps = self._shape, np.ctypeslib.as_array(self._images), np.ctypeslib.as_array(self._maps)
        return images.reshape(-1, shape.height, shape.width, 3), maps.reshape(2, -1, *shape.map_size[::-1])


def _serve(pipe: Connection, folder: Path, settings: ModelSettings, device: Device, shared: _Shared) -> None:
    images, maps = shared.arrays()
    try:
        network = load_network(folder, settings, device)
    except SalbridgeError as error:
        pipe.send(error)
        return
    contexts, turns = [Context()], [None]  # the first run is slow, so it is made before any frame waits for it
    while True:
        start_s = time.monotonic()
        maps[:, : len(contexts)] = network(images[: len(contexts)], contexts, turns)
        pipe.send(time.monotonic() - start_s)
        contexts, turns = pipe.recv()


def _seconds_taken(answer: float | SalbridgeError | None) -> float:
    if answer is None:
        raise PredictionError("the predictor stalled or crashed")
    if isinstance(answer, SalbridgeError):
        raise answer
    return answer


class Worker(Child[tuple[Sequence[Context], Sequence[Floats | None]], float | SalbridgeError]):
    """A `Network`. After a PredictionError it must be closed, and a new one made."""

    def __init__(self, folder: Path, settings: ModelSettings, device: Device) -> None:
        shared = _Shared(settings.preset.architecture)
        self._images, self._maps = shared.arrays()
        super().__init__(_serve, folder, settings, device, shared)
        try:
            self._stall_s = max(_STALL_S, _STALL_PASSES * _seconds_taken(self.answer(_START_S)))
        except BaseException:
            self.close()
            raise

    def __call__(self, images: Picture, contexts: Sequence[Context], turns: Sequence[Floats | None]) -> tuple[Map, Map]:
        self._images[: len(images)] = images
        _seconds_taken(self.ask((contexts, turns), self._stall_s))
        return self._maps[0, : len(images)].copy(), self._maps[1, : len(images)].copy()
