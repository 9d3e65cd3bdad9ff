"""How fast this computer draws the street."""

import math
import time

import moderngl

from salbridge.bridge.geometry import Camera, from_angles
from salbridge.simulator.graphics.capture import Capture, wide_lens
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.graphics.scenery import build_scenery
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street


def frames_a_second(gl: moderngl.Context, scenario: str, width: int, count: int) -> float:
    """Traffic moves, and all four images are drawn and read back, from the kerb and looking from side to side."""
    street, renderer, lens = Street(load_scenario(scenario), 0), Renderer(gl), wide_lens(width)
    renderer.load(build_scenery(street))
    capture, stamps = Capture(renderer, (lens.width, lens.height)), []
    for index in range(count + 1):  # the first compiles the shaders
        street.step(1 / 30)
        renderer.pose([*street.things(), *street.site.things])
        capture.take(Camera(lens, (0, 1.65, -1.4), from_angles(1.4 * math.sin(math.tau * index / count))))
        stamps.append(time.perf_counter())
    return count / (stamps[-1] - stamps[0])
