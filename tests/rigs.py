"""Real processes and sockets for the tests to drive."""

import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import msgpack
import msgspec
import numpy as np
import psutil
import zmq

from salbridge.model.settings import load_preset
from salbridge.recorder.reading import open_recording

MS = 10**6
HERE, AHEAD = (0.5, 1.6, -0.25), (0, 0, 0, 1)
FOV = (-0.9, 0.7, 0.6, -0.8)
NO_TORCH = "import sys; sys.modules.update(torch=None, timm=None, onnx=None, safetensors=None)"


def run(*arguments, **options):
    line = [sys.executable, "-m", "salbridge", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", errors="replace", timeout=900, **options)


def salbridge(*arguments, run=run, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, run=run, **options):
    """The message of a command that must fail cleanly."""
    done = run(*arguments, **options)
    assert done.returncode != 0, done.stdout
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def write_preset(path, name="live", **changes):
    """A copy of a built-in preset with some settings changed."""
    preset = msgspec.to_builtins(load_preset(name))
    for key, value in changes.items():
        next(part for part in preset.values() if key in part)[key] = value
    path.write_bytes(msgspec.yaml.encode(preset))
    return path


def codes(inspection):
    return {warning["code"] for warning in inspection["warnings"]}


def segments(path):
    return list(open_recording(path).segments())


def picture(seed=0, width=64, height=48):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def eventually(condition, seconds=30, every_s=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(every_s)
    return result


@contextmanager
def dask_cluster(folder, workers, threads, **options):
    """Yields its address on loopback, and the workers' processes."""
    file, local = folder / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", str(threads), "--no-nanny"]] * workers]
    cluster = [subprocess.Popen([sys.executable, "-m", "dask", *role, *local], **options) for role in roles]
    try:
        yield eventually(lambda: file.exists() and re.search(r"tcp://[\d.:]+", file.read_text()))[0], cluster[1:]
    finally:
        for process in cluster:
            process.kill()
            process.wait()


class Serve:
    def __init__(self, *arguments, address="tcp://127.0.0.1:*", before=(), **options):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        line = [*before, sys.executable, "-m", "salbridge", "serve", "--listen", address, "--console-port", "0"]
        line += map(str, arguments)
        self.process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=self._log, text=True, **options)
        self.greeting = self.process.stdout.readline()
        if not self.greeting:
            log = self.log()
            self.kill()
            raise AssertionError(log)
        self.address = re.search(r"tcp://[\d.:]+", self.greeting)[0]
        self.console = self.process.stdout.readline().split()[-1]

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def predictor(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()][-1]

    def kill(self):
        if self.process.poll() is None:
            family = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            self.process.wait()
            for survivor in psutil.wait_procs(family, timeout=0.2)[1]:
                survivor.kill()
        self.process.wait()
        self.process.stdout.close()
        self._log.close()


class Stranger:
    """A client written from docs/protocol.md alone, on another msgpack library."""

    def __init__(self, address):
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.DEALER)
        self.socket.connect(address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.destroy(linger=0)

    def send(self, type, *parts_, **fields):
        self.socket.send_multipart([msgpack.packb({"type": type, **fields}), *parts_])

    def expect(self, type, **fields):
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline and self.socket.poll(20_000):
            header, *parts = self.socket.recv_multipart()
            message = msgpack.unpackb(header)
            if message["type"] == type and fields.items() <= message.items():
                return message | {"data": parts}
        raise AssertionError(f"no {type} with {fields} came")

    def hello(self, stream="stranger", **fields):
        self.send("hello", protocol=1, stream=stream, **fields)
        return self.expect("welcome")

    def frame(self, seq, rgb, content=None, part=(), **fields):
        described = {"name": "rgb", "encoding": "raw", "dtype": "uint8", "shape": rgb.shape} | dict(part)
        view = {"time_ns": seq, "position": HERE, "orientation": AHEAD, "fov": FOV} | fields
        self.send("frame", rgb.tobytes() if content is None else content, seq=seq, parts=[described], **view)
