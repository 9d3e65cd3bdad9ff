"""Times the paper's plan with the synthetic participant, resuming it, and what an open console costs a prediction.

python -m benchmarks.study MODEL
"""

import asyncio
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.rig import COMMAND, machine, salbridge, seconds
from salbridge import Client
from salbridge.recorder.reading import open_recording
from tests.operating import Operator
from tests.rigs import AHEAD, FOV, HERE, Serve


@contextmanager
def served(*arguments: object) -> Iterator[Serve]:
    bridge = Serve(*arguments)
    try:
        yield bridge
    finally:
        bridge.kill()


def whole_plan(folder: Path) -> None:
    recordings = folder / "recordings"
    with served("--record", recordings) as bridge:
        Operator(bridge.console).do("start", participant="synthetic-1", consent=True)
        took = seconds(
            lambda: subprocess.run(
                [*COMMAND, "simulate", "--follow", "--speed", "0", "--connect", bridge.address], check=True
            )
        )
    spans = [segment.span_ns for segment in open_recording(recordings).segments()]
    real_s, size = np.ptp(spans) / 1e9, sum(path.stat().st_size for path in recordings.glob("*.mcap"))
    print(f"The plan took {took:.0f} s for {real_s:.0f} s of its own time, and left {size / 1e9:.2f} GB.")
    with served("--record", recordings) as bridge:
        operator = Operator(bridge.console)
        session = operator.state()["sessions"][0]["id"]
        print(f"Reading its progress back took {seconds(lambda: operator.do('resume', session=session)):.1f} s.")
    print(f"`dataset` took {salbridge('dataset', recordings, '--out', folder / 'dataset'):.0f} s.")
    print(f"`withdraw` took {salbridge('withdraw', 'synthetic-1', '--record', recordings, '--yes'):.1f} s.")


def watch(url: str) -> None:
    async def read() -> None:
        async with aiohttp.ClientSession() as web, web.ws_connect(f"{url}socket", origin=url.rstrip("/")) as socket:
            async for _ in socket:
                pass

    asyncio.run(read())


def round_trips_ms(address: str) -> list[float]:
    rgb, trips = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8), []
    with Client(address) as sim:
        for _ in range(45):
            sim.send_frame(sent_ns := time.perf_counter_ns(), rgb, HERE, AHEAD, FOV)
            assert sim.attention(timeout=5)
            trips.append((time.perf_counter_ns() - sent_ns) / 1e6)
            time.sleep(0.32)
    return trips[3:]


def console_cost(folder: Path, model: str) -> None:
    with served("--record", folder, "--model", model) as bridge:
        alone = round_trips_ms(bridge.address)
        (page := multiprocessing.Process(target=watch, args=(bridge.console,))).start()
        watched = round_trips_ms(bridge.address)
        page.kill()
    for name, trips in (("closed", alone), ("open", watched)):
        print("Console {}: median {:.1f} ms, 95th percentile {:.1f} ms.".format(name, *np.percentile(trips, [50, 95])))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        console_cost(Path(scratch, "latency"), sys.argv[1])
        whole_plan(Path(scratch))
