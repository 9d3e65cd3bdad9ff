"""A client that sends too much is refused, while a `serve` with little memory records another."""

import struct
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import cv2
import msgpack
import numpy as np
import psutil
import pytest

from salbridge import Client, InputError, PredictionError
from salbridge.bridge import limits
from salbridge.bridge import messages as m
from tests.rigs import AHEAD, FOV, HERE, Stranger, picture, segments

ROOM_BYTES = 2**30
BLOCK = bytes(2**24)


@pytest.fixture
def capped(serve, recordings):
    """A `serve` that may grow by ROOM_BYTES, with a good client that must lose nothing."""
    if sys.platform != "linux":
        pytest.skip("needs a memory cap")

    @contextmanager
    def start(*arguments):
        server, done, sent = serve(*arguments), threading.Event(), []
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + ROOM_BYTES,) * 2)

        def behave():
            while not done.wait(0.008):
                sim.send_gaze(len(sent), None)
                sent.append(len(sent))

        with Client(server.address, source="good") as sim:
            sim.wait_for_bridge()
            (sender := threading.Thread(target=behave)).start()
            try:
                yield server, sim
            finally:
                done.set()
                sender.join()
        assert "Traceback" not in server.log()
        assert len(server.log().splitlines()) < 100
        (good,) = (segment for segment in segments(recordings) if segment.hello.source == "good")
        assert ([gaze.time_ns for gaze in good.of(m.Gaze)], good.lost) == (sent, [])

    return start


def huge_jpeg(disguised):
    small = cv2.imencode(".jpg", picture())[1].tobytes()
    at = small.index(b"\xff\xc0")
    huge = small[: at + 5] + struct.pack(">HH", 32_000, 32_000) + small[at + 9 :]
    # A decoder knows that this marker has no length, and does not jump to the small size at the end.
    return b"\xff\xd8\xff\x01" + struct.pack(">H", len(huge)) + huge[2:] + small[at:] if disguised else huge


def test_what_is_too_large_is_refused(capped, model):
    with capped("--model", model, "--no-steer") as (server, _), Stranger(server.address) as bad:
        bad.hello()
        sends = [
            ("JPEG's shape", lambda seq: bad.frame(seq, picture(), huge_jpeg(False), {"encoding": "jpeg"})),
            ("not a JPEG", lambda seq: bad.frame(seq, picture(), huge_jpeg(True), {"encoding": "jpeg"})),
            ("limit is 4 MiB", lambda seq: bad.send("event", seq=seq, time_ns=0, name="x", detail="x" * 5 * 2**20)),
            ("limit is 64", lambda seq: bad.send("mine", *[b"x"] * 10_000, seq=seq)),
            ("limit is 256 MiB", lambda seq: bad.send("mine", bytes(limits.PART_BYTES + 1), seq=seq)),
            ("position", lambda seq: bad.send("head", seq=seq, time_ns=0, position=[np.nan] * 3, orientation=AHEAD)),
        ]
        for seq, (named, send) in enumerate(sends, 1):
            send(seq)
            assert named in bad.expect("refusal", refused_seq=seq)["reason"]
        bad.expect("ack", saved_seq=len(sends))


def test_floods_are_refused_until_they_pause(capped):
    with capped() as (server, _):
        for header, parts in (
            (msgpack.packb({"type": "echo", "bridge_ns": 1, "time_ns": 1}), []),
            (msgpack.packb({"type": "mine", "seq": 2}), [BLOCK]),
        ):
            with Stranger(server.address) as bad:
                bad.hello(stream=header.hex())
                reasons, sent = "", 0
                while "floods" not in reasons or (parts and sent < 2 * ROOM_BYTES // 2**24):
                    bad.socket.send_multipart([header, *parts], copy=not parts)
                    sent += 1
                    assert sent < 10**6
                    while (parts or sent % 100 == 0) and bad.socket.poll(10 * len(parts)):
                        reasons = reasons[-500:] + msgpack.unpackb(bad.socket.recv()).get("reason", "")
        with Stranger(server.address) as bad:
            for _ in range(10):
                bad.socket.send_multipart([header, BLOCK])
            assert "floods" in bad.expect("refusal")["reason"]
            time.sleep(2)
            assert bad.hello(stream="calm")["next_seq"] == 1


def test_a_client_that_ignores_the_window_while_the_disk_is_away_cannot_fill_the_memory(capped, recordings):
    with capped() as (server, _), Stranger(server.address) as bad:
        bad.hello()
        recordings.rename(aside := recordings.with_name("aside"))
        recordings.touch()
        for seq in range(1, 2 * ROOM_BYTES // 2**24):
            bad.socket.send_multipart([msgpack.packb({"type": "mine", "seq": seq}), BLOCK], copy=False)
        assert "64 MiB unacknowledged" in bad.expect("refusal")["reason"]
        recordings.unlink()
        aside.rename(recordings)


def test_frames_that_wait_for_a_stalled_model_are_bounded(capped, model):
    rgb, count = np.zeros((2048, 2048, 3), np.uint8), 120
    with capped("--model", model, "--no-steer") as (server, good), Client(server.address, realtime=False) as greedy:
        server.predictor().suspend()
        for t in range(count):
            greedy.send_frame(t, rgb, HERE, AHEAD, FOV, lockstep=True, record=False, copy=False)
        with pytest.raises(PredictionError, match="512 MiB of this client's"):
            greedy.attention(timeout=20)
        server.predictor().kill()
        good.send_frame(0, picture(), HERE, AHEAD, FOV, lockstep=True, record=False)
        assert good.attention(timeout=60).time == 0


def test_clients_beyond_the_limit_are_refused_and_one_that_renames_itself_counts_once(bridge, monkeypatch):
    monkeypatch.setattr(limits, "CLIENTS", 3)
    with ExitStack() as stack:
        first, second, third, fourth = (stack.enter_context(Stranger(bridge.address)) for _ in range(4))
        assert [first.hello(stream=f"first-{n}").get("others", 0) for n in range(5)] == [0] * 5
        second.hello(stream="second")
        third.hello(stream="third")
        fourth.send("hello", protocol=1, stream="fourth")
        assert "3 clients" in fourth.expect("refusal")["reason"]


def test_the_python_client_refuses_what_the_bridge_would(bridge, recordings):
    with Client(bridge.address) as sim:
        with pytest.raises(InputError, match="limit is 4 MiB"):
            sim.send_event(0, "note", detail="x" * 5 * 2**20)
        sim.send_gaze(1, None)
    assert segments(recordings)[0].messages == [m.Gaze(seq=1, time_ns=1)]
