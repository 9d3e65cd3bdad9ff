"""Times drawing the street with all four images, beside an empty square, which costs only the pixels.

python -m benchmarks.street
"""

import sys

from benchmarks.rig import machine, median_ms
from salbridge.bridge.geometry import Camera, from_angles
from salbridge.simulator.graphics.capture import Capture, wide_lens
from salbridge.simulator.graphics.context import offscreen_context
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.timing import frames_a_second
from salbridge.simulator.street.scenario import scenario_files

GOAL_FPS = 30


def empty_fps(gl, width: int) -> float:
    lens = wide_lens(width)
    capture, camera = Capture(Renderer(gl), (lens.width, lens.height)), Camera(lens, (0, 1.65, 0), from_angles(0, -1))
    return 1000 / median_ms(lambda: capture.take(camera))


def main() -> int:
    gl = offscreen_context()
    rates = {name: frames_a_second(gl, name, 640, 200) for name in scenario_files()}
    print(f"{machine()}, {gl.info['GL_RENDERER']}\n")
    print(", ".join(f"{name} {rate:.0f}" for name, rate in rates.items()), "fps at 640×480\n")
    print("| Size | `lights` | `zebra` | Empty square |\n|---|--:|--:|--:|")
    for width in (320, 640, 1280):
        row = [*(frames_a_second(gl, name, width, 200) for name in ("lights", "zebra")), empty_fps(gl, width)]
        print(f"| {width}×{width * 3 // 4} | " + " | ".join(f"{rate:.0f}" for rate in row) + " |")
    return 0 if min(rates.values()) >= GOAL_FPS else 1


if __name__ == "__main__":
    sys.exit(main())
