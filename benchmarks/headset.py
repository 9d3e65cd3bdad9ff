"""Counts the display frames that Monado's simulated headset misses in the richest street, by the recorded width.

python -m benchmarks.headset

At 32 pixels, the baseline, reading back and sending cost next to nothing.
"""

import re
import signal
import subprocess
import tempfile
import time

from benchmarks.rig import machine, serving
from tests.displays import monado, running, virtual_display

SECONDS = 30
COMPOSITORS = {"null": {"XRT_COMPOSITOR_NULL": "1"}, "drawn by the CPU": {}}


def run(address: str, settings: dict[str, str], width: int) -> tuple[int, int]:
    with virtual_display() as display, monado(display, **settings) as (python, env):
        line = *python, "-m", "salbridge", "simulate", "--headset", "--connect", address, "--scenario", "lights"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with running(*line, "--width", str(width), env=env, **pipes) as street:
            display.focus("salbridge")
            display.do("keydown", "space")
            time.sleep(SECONDS + 7)
            street.send_signal(signal.SIGINT)
            shown, missed = re.findall(r"showed (\d+) frames, and missed (\d+)", street.communicate()[0])[0]
    return int(shown), int(missed)


def main() -> None:
    print(f"{machine()}\n\n| Compositor | Recorded width | Shown | Missed |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, serving("--record", folder) as server:
        address = server.address
        for name, settings in COMPOSITORS.items():
            for width in (32, 640):
                print("| {} | {} | {} | {} |".format(name, width, *run(address, settings, width)), flush=True)


if __name__ == "__main__":
    main()
