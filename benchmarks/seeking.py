"""Seeking in, and replaying, a short and an hour-long trial.

python benchmarks/seeking.py RECORDING FOLDER

RECORDING is one trial with frames. It is repeated into FOLDER, which needs about 7 GB.
"""

import itertools
import json
import subprocess
import sys
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import psutil
from msgspec.structs import replace
from rig import COMMAND, machine, seconds, serving

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.recorder.playback import trials_in
from salbridge.recorder.reading import open_recording, read_segment


def repeat(source: Path, folder: Path, minutes: int) -> None:
    playback = trials_in(open_recording(source))[0]
    (start_ns, end_ns), end = playback.span_ns, minutes * 60 * 10**9
    once = [(each, parts()) for each, parts in playback.messages() if not isinstance(each, m.TrialEnd)]
    with serving("--record", folder) as address, Client(address, realtime=False, synthetic=True) as client:
        client.send(replace(playback.trial, time_ns=0))
        for shift_ns in range(-start_ns, end - start_ns, end_ns - start_ns + 10**7):
            for message, parts in once:
                client.send(replace(message, time_ns=message.time_ns + shift_ns), parts)
        client.end_trial(end_ns + shift_ns)


def seeks(folder: Path, minutes: int) -> str:
    """Through the console's HTTP interface, up to the JPEG that the page shows."""
    line = [*COMMAND, "serve", "--listen", "tcp://127.0.0.1:*", "--console-port", "0", "--record", str(folder)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        console = list(itertools.islice(server.stdout, 2))[1].split()[-1]

        def get(path: str, **query: object) -> object:
            with urllib.request.urlopen(f"{console}{path}?{urllib.parse.urlencode(query)}") as answer:
                return json.load(answer)

        key, found = get("trials")[0]["key"], []
        for layer in ("rgb", "truth"):
            times_s = np.random.default_rng(len(layer)).uniform(0, 60 * minutes, 100)
            took_ms = [1000 * seconds(lambda t=t, n=layer: get("moment", key=key, at_s=t, layer=n)) for t in times_s]
            found.append(f"{layer} {np.median(took_ms):.0f} ms, worst {max(took_ms):.0f}")
        found.append(f"serve {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
        server.terminate()
    return "; ".join(found)


def replay_mb(folder: Path) -> float:
    with serving("--no-record") as address:
        line = [*COMMAND, "replay", str(folder), "--connect", address, "--speed", "0"]
        process, most = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
        while not psutil.wait_procs([process], 0.05)[0]:
            most = max(most, process.memory_info().rss)
    return most / 1e6


def main(source: str, out: str) -> None:
    print(machine())
    for minutes in (2, 60):
        if not (folder := Path(out, str(minutes))).exists():
            repeat(Path(source), folder, minutes)
        whole_s = seconds(lambda folder=folder: read_segment(open_recording(folder).groups[0]))
        print(
            f"{minutes} min: {seeks(folder, minutes)}; replay {replay_mb(folder):.0f} MB; reading all {whole_s:.1f} s"
        )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
