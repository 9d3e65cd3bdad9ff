"""The console: its requests, what an open page costs a prediction, and seeking in a short and an hour-long trial."""

import asyncio
import json
import multiprocessing
import tempfile
import threading
import urllib.parse
import urllib.request
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.resources import files
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.latency import round_trips_ms
from benchmarks.rig import (
    heading,
    median_ms,
    memory_mb,
    peak_mb,
    repeat,
    row,
    salbridge,
    seconds,
    serving,
    street_frames,
)
from salbridge.recorder.reading import open_recording, read_segment
from tests.operating import Operator


def get(url: str, **query: object) -> bytes:
    with urllib.request.urlopen(f"{url}?{urllib.parse.urlencode(query)}") as answer:
        return answer.read()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def watch(url: str) -> None:
    async def read() -> None:
        async with aiohttp.ClientSession() as web, web.ws_connect(f"{url}socket", origin=url.rstrip("/")) as socket:
            async for _ in socket:
                pass

    asyncio.run(read())


def live(folder: Path, model: Path) -> None:
    frames = street_frames(1280, 720)
    plain = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=files("salbridge.study.console")))
    threading.Thread(target=plain.serve_forever, daemon=True).start()
    with serving("--record", folder, "--model", model) as server:
        theirs = median_ms(lambda: get(f"http://127.0.0.1:{plain.server_port}/index.html"))
        row("The page", median_ms(lambda: get(server.console)), "ms", "Python's `http.server`", theirs)
        row("Connecting, until the state is there", median_ms(Operator(server.console).state), "ms", "The same", theirs)
        alone = round_trips_ms(server.address, frames, 3, 45)
        (page := multiprocessing.get_context("spawn").Process(target=watch, args=(server.console,))).start()
        watched = round_trips_ms(server.address, frames, 3, 45)
        page.kill()
    plain.shutdown()
    row("A prediction while the console's socket is read", np.median(watched), "ms", "While not", np.median(alone))


def seeks(folder: Path, title: str, minutes: int) -> str:
    """Up to the JPEG that the page shows."""
    whole_ms = 1000 * seconds(lambda: read_segment(open_recording(folder).groups[0]))
    with serving("--record", folder) as server:
        key = json.loads(get(f"{server.console}trials"))[0]["key"]
        for layer, shown in (("rgb", "a frame"), ("truth", "ground truth")):
            times_s = np.random.default_rng(len(layer)).uniform(0, 60 * minutes, 100)
            ask = partial(get, f"{server.console}moment", key=key, layer=layer)
            took_ms = [1000 * seconds(partial(ask, at_s=at_s)) for at_s in times_s]
            what = f"Seeking {shown} in {title} (worst of 100: {max(took_ms):.0f} ms)"
            row(what, np.median(took_ms), "ms", "Reading the whole trial", whole_ms)
        serve_mb = memory_mb(server.process.pid)
    with serving("--no-record") as server:
        replay_mb, _ = peak_mb("replay", folder, "--connect", server.address, "--speed", 0)
    return f"With {title}, `serve` holds {serve_mb:.0f} MB and `replay` {replay_mb:.0f} MB."


def main(model: Path) -> None:
    heading("The console")
    with tempfile.TemporaryDirectory() as scratch:
        folder, notes = Path(scratch), []
        live(folder / "live", model)
        with serving("--record", folder / "once") as server:
            salbridge("simulate", "--connect", server.address, "--seed", 812, "--speed", 0)
        for title, minutes in (("2 minutes", 2), ("an hour", 60)):
            repeat(folder / "once", folder / title, minutes * 180, one_trial=True)
            notes.append(seeks(folder / title, title, minutes))
    print("", *notes, sep="\n")
