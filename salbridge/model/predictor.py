"""The online predictor: answers each camera's newest frame, and never builds a backlog."""

import logging
import threading
from pathlib import Path

import cv2

from salbridge.attention.head_motion import head_turns
from salbridge.attention.maps import Map, find_peaks
from salbridge.attention.objects import attention_per_id, sampled_ids
from salbridge.bridge.handlers import Request
from salbridge.bridge.images import decode_image, encode_image
from salbridge.bridge.messages import Prediction
from salbridge.bridge.wire import pack
from salbridge.errors import InputError, PredictionError
from salbridge.model.inference import Query, predict_frames
from salbridge.model.settings import Device, read_settings
from salbridge.model.worker import Worker

_MOST_WAITING, _MOST_WAITING_BYTES = 1024, 512 * 2**20  # of one client

log = logging.getLogger("salbridge")


def _shares(mean: Map, request: Request, image: str) -> tuple[tuple[int, float], ...]:
    if image not in request.images:
        return ()
    return tuple(attention_per_id(mean, sampled_ids(decode_image(*request.images[image]), mean.shape[::-1])).items())


class Predictor:
    """A thread shrinks each frame, so that only a small image crosses to the worker's process."""

    def __init__(self, folder: Path, device: Device = "auto") -> None:
        cv2.setNumThreads(1)  # its pool keeps spinning after a resize, on the cores that the network needs next
        self._folder, self._device = folder, device
        self.settings = read_settings(folder)
        self._worker: Worker | None = Worker(folder, self.settings, device)
        self._changed = threading.Condition()
        self._waiting: dict[tuple[str, str, int | None], Request] = {}  # a newer frame keeps its camera's turn
        self._closing = self._batched = False
        self._served: str | None = None
        self._thread = threading.Thread(target=self._run, name="salbridge predictor", daemon=True)
        self._thread.start()

    def submit(self, request: Request) -> None:
        frame = request.frame
        key = request.stream, frame.camera, frame.seq if frame.lockstep else None
        with self._changed:
            held = [each.size for each in self._waiting.values() if each.stream == request.stream]
            if key in self._waiting or (len(held) < _MOST_WAITING and sum(held) < _MOST_WAITING_BYTES):
                self._waiting[key] = request
                self._changed.notify()
            else:
                request.fail(f"{_MOST_WAITING} frames or {_MOST_WAITING_BYTES >> 20} MiB of this client's are waiting")

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if worker := self._worker:
            worker.kill()
        self._thread.join()
        for request in self._waiting.values():
            request.fail("the bridge was stopped")

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if self._closing:
                    break
            self._take_turn()
        self._drop_worker()

    def _next(self) -> list[Request]:
        """A participant's frame goes alone, and waits for at most one batch of simulated pedestrians'."""
        with self._changed:
            simulated = [key for key, request in self._waiting.items() if request.frame.pedestrian is not None]
            others = [key for key, request in self._waiting.items() if request.frame.pedestrian is None]
            for keys in (simulated, others):  # one client's many frames must not keep another's waiting
                keys.sort(key=lambda key: key[0] == self._served)
            self._batched = bool(simulated) and not (others and self._batched)
            keys = simulated[: self.settings.preset.architecture.batch] if self._batched else others[:1]
            self._served = keys[0][0] if keys else None
            return [self._waiting.pop(key) for key in keys]

    def _take_turn(self) -> None:
        requests = None
        try:
            self._worker = self._worker or Worker(self._folder, self.settings, self._device)
            requests = self._next()  # only now, as starting a worker takes time in which newer frames come
            asked = [(request, query) for request in requests if (query := self._query(request))]
            requests = [request for request, _ in asked]
            for maps in predict_frames(self._worker, self.settings, [query for _, query in asked]) if asked else []:
                self._answer(requests[0], *maps)
                del requests[0]
        except Exception as error:  # whatever is wrong with one frame, the next must get its answer
            if isinstance(error, PredictionError):
                self._drop_worker()
            for request in requests or self._next():
                self._fail(request, error)

    def _fail(self, request: Request, error: Exception) -> None:
        request.fail(str(error))
        if not self._closing:
            log.warning("A frame got no prediction: %s. Recording is not affected.", error)

    def _drop_worker(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def _query(self, request: Request) -> Query | None:
        frame = request.frame
        turns = head_turns(request.heads, frame.time_ns) if self.settings.preset.architecture.head_motion else None
        try:
            return Query(decode_image(*request.images["rgb"]), request.context, frame.fov, turns)
        except InputError as error:
            self._fail(request, error)
            return None

    def _answer(self, request: Request, mean: Map, variance: Map) -> None:
        frame = request.frame
        maps = encode_image("mean", mean), encode_image("variance", variance)
        answer = Prediction(
            camera=frame.camera,
            time_ns=frame.time_ns,
            frame_seq=frame.seq,
            parts=tuple(part for part, _ in maps),
            peaks=tuple(map(tuple, find_peaks(mean, *frame.size).tolist())),
            objects=_shares(mean, request, "instances"),
            classes=_shares(mean, request, "classes"),
            synthetic=self.settings.origin.synthetic,
        )
        request.reply(pack(answer, [data for _, data in maps]))
