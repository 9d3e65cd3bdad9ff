"""`python -m tests.interrupting SIGNAL GLOB BYTES STEPS CODE ARGUMENT...` runs CODE, and signals itself on the way.

The moment depends on the disk alone: once the new files that match GLOB hold BYTES, STEPS more file operations pass.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

CLOCK_TICK_NS = 10**7  # by which a file's time may lag
OPERATIONS = {"open", "os.mkdir", "os.link", "os.rename", "os.remove", "os.rmdir"}


def arm(number, pattern, least_bytes, steps):
    turn, start_ns = threading.Lock(), time.time_ns()

    def written():
        with suppress(FileNotFoundError):
            found = [path.stat() for path in Path().glob(pattern) if path.is_file()]
            return sum(each.st_size for each in found if each.st_ctime_ns > start_ns - CLOCK_TICK_NS)
        return 0

    def hook(event, _):
        nonlocal steps
        if event in OPERATIONS:
            with turn:
                if steps >= 0 and written() >= least_bytes and (steps := steps - 1) < 0:
                    os.kill(0 if number == signal.SIGINT else os.getpid(), number)  # only Ctrl-C reaches the workers

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(hook)


if __name__ == "__main__":
    name, pattern, least_bytes, steps, code, *sys.argv[1:] = sys.argv[1:]
    arm(signal.Signals[name], pattern, int(least_bytes), int(steps))
    exec(code, {})
