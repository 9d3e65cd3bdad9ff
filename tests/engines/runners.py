"""A client in a process of its own, a bridge that does only what a test says, and the shared vectors."""

import base64
import json
import subprocess
import time

import msgpack
import numpy as np
import pytest
import zmq

from tests.engines.toolchains import CONFORMANCE
from tests.rigs import FOV, HERE, eventually

MESSAGES, COORDINATES, IMAGES = (
    json.loads((CONFORMANCE / f"{name}.json").read_bytes()) for name in ("messages", "coordinates", "images")
)
AXES = {"python": "wire", "c#": "unity", "java": "jme"}
AT_REST = COORDINATES["rotations"][0]


def scene(seed, width=66, height=48):
    """Random images, with sky where there is no depth."""
    rng = np.random.default_rng(seed)
    depth = rng.integers(0, 40, (height, width)).astype(np.float32) * 7.25
    classes = np.where(depth > 0, rng.integers(0, 36, depth.shape), 23).astype(np.uint8)
    instances = rng.integers(0, 2**16, depth.shape, np.uint16) // 9000 * 9000 * (depth > 0)
    rgb = rng.integers(0, 256, (height, width, 3), np.uint8)
    return {"rgb": rgb, "classes": classes, "instances": instances, "depth": depth}


def read_back(axes, images):
    """The buffers in which an engine would hand these images over."""
    if axes == "wire":
        return {name: image.tobytes() for name, image in images.items()}
    rgb, classes, instances, depth = (images[name][::-1] for name in ("rgb", "classes", "instances", "depth"))
    code = (classes.astype(np.int64) << 16 | instances) * (depth > 0)
    rgba = lambda channels: np.dstack([channels, np.full_like(classes, 255)]).astype(np.uint8).tobytes()
    if axes == "unity":
        return {"colour": rgba(rgb), "shapes": np.dstack([code, depth]).astype(np.float32).tobytes()}
    split = lambda number: rgba(number[..., None] >> np.array([16, 8, 0]) & 255)
    return {"colour": rgba(rgb), "labels": split(code), "depth": split((depth * 4000).astype(np.int64))}


def assert_alike(found, wanted, name=""):
    """But for float32's rounding, a quaternion's sign, and fields that are nil."""
    if isinstance(wanted, dict):
        found, wanted = ({k: v for k, v in fields.items() if v is not None} for fields in (found, wanted))
        assert found.keys() == wanted.keys(), name
        for key in wanted:
            assert_alike(found[key], wanted[key], key)
    elif isinstance(wanted, list | tuple):
        sign = np.sign(np.dot(found, wanted)) if name in ("orientation", "body") else None
        for one, other in zip(found, wanted, strict=True):
            assert_alike(one * sign if sign else one, other, f"in {name}")
    else:
        assert found == (pytest.approx(wanted, abs=1e-5) if float in (type(found), type(wanted)) else wanted), name


class Runner:
    def __init__(self, language, line, env=None):
        self.language, self.axes = language, AXES[language]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(list(map(str, line)), env=env, **pipes)

    def attempt(self, type, **fields):
        self.process.stdin.write(base64.b64encode(msgpack.packb({"type": type, **fields})) + b"\n")
        self.process.stdin.flush()
        return msgpack.unpackb(base64.b64decode(self.process.stdout.readline()))

    def call(self, type, **fields):
        reply = self.attempt(type, **fields)
        assert "error" not in reply, reply
        return reply

    def own(self, vector):
        """A vector's message, in this client's axes."""
        return vector["wire"] | vector.get(self.axes, {})

    def point(self, x, y, z):
        return [x, y, -z if self.axes == "unity" else z]

    def placed(self, position=HERE, rotation=AT_REST):
        return {"position": self.point(*position), "orientation": rotation[self.axes]}

    def frame(self, time_ns, images, send=None, **fields):
        size, buffers = images["depth"].shape[::-1], read_back(self.axes, images)
        view = self.placed() | {"fov": FOV} | fields
        return (send or self.call)("frame", time_ns=time_ns, size=size, images=buffers, **view)

    def take(self, what, **fields):
        return eventually(lambda: self.call("take", what=what, **fields))

    def close(self):
        """What was lost, if anything."""
        return self.call("close").get("losses")

    def exit(self):
        self.process.stdin.close()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.exit()
        self.process.stdout.close()


class MockBridge:
    def __init__(self):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.address = f"tcp://127.0.0.1:{self.socket.bind_to_random_port('tcp://127.0.0.1')}"

    def expect(self, *types):
        """The next message of one of these types, with its binary parts as `data`."""
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline and self.socket.poll(20_000):
            self.peer, header, *parts = self.socket.recv_multipart()
            if (message := msgpack.unpackb(header))["type"] in types:
                return message | {"data": parts}
        raise AssertionError(f"no {' or '.join(types)} came")

    def send(self, type, *data, **fields):
        self.socket.send_multipart([self.peer, msgpack.packb({"type": type, **fields}), *data])

    def welcome(self, **fields):
        hello = self.expect("hello")
        numbers = {"next_seq": hello.get("next_seq", 1), "saved_seq": hello.get("next_seq", 1) - 1}
        self.send("welcome", bridge="mock", recording=True, predicting=True, **numbers | fields)
        return hello
