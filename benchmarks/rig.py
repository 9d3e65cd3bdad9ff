"""What the benchmarks share."""

import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

COMMAND = [sys.executable, "-m", "salbridge"]


def machine() -> str:
    return f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def salbridge(*arguments: object) -> float:
    """Run a command, and return the seconds that it took."""
    return seconds(lambda: subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True))


def evaluate(*arguments: object) -> dict:
    line = [*COMMAND, "evaluate", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(action: Callable[[], object], runs: int = 50) -> float:
    return float(np.median([seconds(action) for _ in range(runs + 5)][5:]) * 1000)


@contextmanager
def serving(*arguments: object) -> Iterator[str]:
    """Run `salbridge serve` on loopback, and yield its address."""
    line = [*COMMAND, "serve", "--listen", "tcp://127.0.0.1:*", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield re.findall(r"tcp://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.terminate()
