"""Drives the Python client for the conformance suite (docs/development.md)."""

import base64
import locale
import sys
import time
from typing import Any

import msgspec
import numpy as np

from salbridge import Client, DeliveryError, InputError, Task

Call = dict[str, Any]
_TYPES = {"rgb": np.uint8, "classes": np.uint8, "instances": np.uint16, "depth": np.float32}


class Runner:
    def open(self, **options: Any) -> Call:
        self.client = Client(**options)
        return {"decimal": locale.str(1.5)}

    def trial_start(self, time_ns: int, site: Any = None, **fields: Any) -> None:
        self.client.start_task(time_ns, Task(id="", **{"seed": None, **fields}), site)

    def trial_end(self, time_ns: int, outcome: Any) -> None:
        self.client.end_trial(time_ns, outcome)

    def frame(self, time_ns: int, size: list[int], images: Call, answered: bool = False, **view: Any) -> Call:
        arrays = {name: np.frombuffer(data, _TYPES[name]).reshape(*size[::-1], -1) for name, data in images.items()}
        arrays = {name: array if name == "rgb" else array[..., 0] for name, array in arrays.items()}
        start_ns = time.perf_counter_ns()
        self.client.send_frame(time_ns, **arrays, **view, copy=False)
        ns = time.perf_counter_ns() - start_ns
        if answered:
            self.client.attention(30)
        return {"ns": ns, "answer_ns": time.perf_counter_ns() - start_ns}

    def take(self, what: str, camera: str = "head") -> Call | None:
        if what == "attention":
            if not (seen := self.client.attention(camera=camera)):
                return None
            shares = {"objects": list(seen.objects.items()), "classes": list(seen.classes.items())}
            maps = {"mean": seen.mean.tobytes(), "variance": seen.variance.tobytes(), "shape": seen.mean.shape}
            return {"time_ns": seen.time, "peaks": seen.peaks.tolist(), "synthetic": seen.synthetic, **shares, **maps}
        if what == "steering":
            return msgspec.to_builtins(self.client.steering().get(camera))
        return msgspec.to_builtins(self.client.posing() if what == "pose" else next(iter(self.client.commands()), None))

    def close(self) -> Call:
        start_ns, losses = time.perf_counter_ns(), None
        try:
            self.client.close()
        except DeliveryError as error:
            losses = str(error)
        return {"losses": losses, "ns": time.perf_counter_ns() - start_ns}

    def answer(self, type: str, **fields: Any) -> Call | None:
        if hasattr(self, type):
            return getattr(self, type)(**fields)
        blink = {"direction": None} if type == "gaze" else {}
        return getattr(self.client, f"send_{type}")(fields.pop("time_ns"), **blink | fields)


if __name__ == "__main__":
    locale.setlocale(locale.LC_ALL, "")
    runner = Runner()
    for line in sys.stdin:
        try:
            reply = runner.answer(**msgspec.msgpack.decode(base64.b64decode(line)))
        except (InputError, DeliveryError) as error:
            reply = {"error": str(error)}
        print(base64.b64encode(msgspec.msgpack.encode(reply or {})).decode(), flush=True)
