"""What each client costs its render thread: python -m benchmarks.clients MODEL"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.rig import machine, median_ms, serving
from tests.engines.runners import AXES, MESSAGES, Runner, read_back, scene
from tests.engines.toolchains import build_runner, runner_line
from tests.rigs import FOV

SIZES = ((320, 180), (1280, 720), (3840, 2160))
FRAMES = 30


def hand_over(runner: Runner, address: str, width: int, height: int) -> np.ndarray:
    """For each frame, at 3 fps or slower: milliseconds until it is handed over, and until it is answered."""
    runner.call("open", address=address)
    buffers, times = read_back(runner.axes, scene(0, width, height)), []
    for index in range(FRAMES if width < 2000 else FRAMES // 3):
        time.sleep(1 / 3)
        frame = {"time_ns": index, "size": (width, height), "images": buffers, "fov": FOV}
        reply = runner.call("frame", **frame, **runner.placed(), answered=True)
        times.append((reply["ns"], reply["answer_ns"]))
    assert runner.close() is None
    return np.array(times).T / 1e6


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as scratch, serving("--record", scratch, "--model", sys.argv[1]) as server:
        address = server.address
        for language in AXES:
            build_runner(language, Path(scratch, language))
        for width, height in SIZES:
            images = scene(0, width, height).values()
            copy_ms = median_ms(lambda images=images: [image.copy() for image in images], 20)
            print(f"{width}x{height}: copying the four images takes {copy_ms:.3f} ms")
            for language in AXES:
                runner = Runner(language, runner_line(language, Path(scratch, language)))
                (first, *rest), answers = hand_over(runner, address, width, height)
                runner.kill()
                handed = f"median {np.median(rest):.3f} ms, worst {max(rest):.3f}, the first {first:.3f}"
                print(f"  {language:7} {handed}; answered after {np.median(answers):.1f} ms")
        runner = Runner("c#", runner_line("c#", Path(scratch, "c#")))
        runner.call("open", address=address)
        eye = next(runner.own(vector)["left"] for vector in MESSAGES["to_bridge"] if "left" in vector["wire"])
        burst = runner.call("gaze_burst", count=5000, left=eye, right=eye)
        print(f"C# gaze: {burst['ns'] / 5000 / 1000:.2f} us and {burst['bytes'] / 5000:g} bytes a sample")
        assert runner.close() is None
        runner.kill()


if __name__ == "__main__":
    main()
