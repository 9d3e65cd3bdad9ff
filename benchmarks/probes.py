"""A clock probe's round trip beside bare pyzmq and gRPC, and how well two clocks are then joined."""

import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import grpc
import numpy as np
import zmq

from benchmarks.rig import heading, row, seconds, serving
from salbridge import Client
from salbridge.bridge.server import PROBE_EVERY_S
from salbridge.recorder.reading import open_recording
from salbridge.recorder.seats import tracking_for
from tests.bridge.test_clocks import simulator_ns, tracker_ns
from tests.rigs import segments
from tests.wires import Wire

PROBES, PAYLOAD = 120, bytes(32)


def echo_zmq(address: str) -> None:
    socket = zmq.Context().socket(zmq.DEALER)
    socket.connect(address)
    socket.send(PAYLOAD)
    while True:
        socket.send(socket.recv())


def echo_grpc(pipe: Connection) -> None:
    server, echo = grpc.server(ThreadPoolExecutor(1)), grpc.unary_unary_rpc_method_handler(lambda request, _: request)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("clock", {"probe": echo})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    pipe.send(port)
    server.wait_for_termination()


def round_trips(folder: Path) -> None:
    """All three at once and equally often, each to another process that has been idle since the last."""
    spawner = multiprocessing.get_context("spawn")
    ours, theirs = spawner.Pipe()
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        address = f"tcp://127.0.0.1:{router.bind_to_random_port('tcp://127.0.0.1')}"
        peers = [
            spawner.Process(target=f, args=(a,), daemon=True) for f, a in ((echo_zmq, address), (echo_grpc, theirs))
        ]
        for peer in peers:
            peer.start()
        message = router.recv_multipart()
        with (
            grpc.insecure_channel(f"127.0.0.1:{ours.recv()}", [("grpc.enable_http_proxy", 0)]) as channel,
            serving("--record", folder) as server,
            Client(server.address) as sim,
        ):
            call, taken = channel.unary_unary("/clock/probe"), []
            sim.send_gaze(0, None)
            for action in [
                lambda: (router.send_multipart(message), router.recv_multipart()),
                lambda: call(PAYLOAD),
            ] * PROBES:
                time.sleep(PROBE_EVERY_S / 2)
                taken.append(seconds(action) * 1e6)
        for peer in peers:
            peer.kill()
    (trips,) = segments(folder)[0].probes.values()
    probe_us = float(np.median([trip.received_ns - trip.sent_ns for trip in trips])) / 1000
    heading("Median round trip")
    row("A clock probe", probe_us, "µs", "Bare pyzmq", np.median(taken[::2]))
    row("A clock probe", probe_us, "µs", "A gRPC call", np.median(taken[1::2]))


def alignment(folder: Path) -> None:
    """Over real sockets, with 200 ppm between the clocks, 1 ms of jitter on each leg, and 10 s without a link."""
    rng, truth_ns = random.Random(0), []

    def delay_s() -> float:
        return max(0, 20 - (time.perf_counter() - start_s)) * (time.perf_counter() - start_s > 10) + rng.expovariate(
            1e3
        )

    with serving("--record", folder) as server:
        start_s = time.perf_counter()
        with (
            Wire(server.address, delay_s) as wire,
            Client(wire.address, clock=lambda: simulator_ns(time.perf_counter_ns())) as sim,
            Client(wire.address, clock=lambda: tracker_ns(time.perf_counter_ns())) as tracker,
        ):
            sim.start_trial(simulator_ns(time.perf_counter_ns()), "benchmark")
            while time.perf_counter() - start_s < 30:
                truth_ns.append(simulator_ns(now_ns := time.perf_counter_ns()))
                sim.send_world(truth_ns[-1], [])
                tracker.send_gaze(tracker_ns(now_ns), None)
                time.sleep(1 / 120)
    (trial,) = (segment for segment in segments(folder) if segment.trial)
    joined_ns = [gaze.time_ns for gaze in tracking_for(trial, open_recording(folder)).gaze]
    print(f"\nTwo sources align within {np.abs(np.subtract(joined_ns, truth_ns)).max() / 1e6:.3f} ms.")


def main(_: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        round_trips(Path(folder, "trips"))
        alignment(Path(folder, "alignment"))
