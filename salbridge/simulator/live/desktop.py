"""The street in a window, for piloting."""

import math
import time
from contextlib import closing

import numpy as np

from salbridge.bridge.client import Client
from salbridge.bridge.geometry import Camera, Lens, from_angles, unit
from salbridge.simulator.film import Film
from salbridge.simulator.graphics.capture import square_lens, wide_lens
from salbridge.simulator.graphics.renderer import Renderer
from salbridge.simulator.live.rig import Pose, Rig
from salbridge.simulator.live.screen import Screen
from salbridge.simulator.live.window import Window
from salbridge.simulator.visit import Tally, Visit

_EYES_M, _CROUCH_M = 1.65, 0.6
_TURN_PER_S, _STEEPEST = math.radians(110), math.radians(80)
_SHORTEST_FRAME_NS = 10**9 // 144  # where nothing waits for the display


def _window_lens(recorded: Lens, width: int, height: int) -> Lens:
    """The window never shows more than is recorded."""
    scale = max(width / recorded.width, height / recorded.height)
    return square_lens(width, height, 2 * math.degrees(math.atan(width / 2 / scale / recorded.focal[0])))


def run_desktop(visit: Visit) -> Tally:
    with (
        closing(Window("salbridge", (960, 720))) as window,
        Client(
            visit.address, seat=visit.seat, source="built-in street, desktop", desktop=True, scenarios=visit.scenarios
        ) as client,
    ):
        recorded, tally = wide_lens(visit.width), Tally(client.wait_for_bridge())
        stage = visit.stage(client, Film(client, Renderer(window.gl), recorded), time.perf_counter_ns())
        rig, screen = Rig(stage, snap_turns=False), Screen(stage)
        window.wait_for_display(True)
        yaw = pitch = crouch = 0.0
        time_ns, cursor, street = time.perf_counter_ns(), window.cursor, stage.street
        with visit.on(stage, tally) as leaving:
            while not (window.closing or leaving()) and visit.goes_on(client, stage):
                time.sleep(max(0, time_ns + _SHORTEST_FRAME_NS - time.perf_counter_ns()) / 1e9)
                wishes, lens = window.wishes(), _window_lens(recorded, *(max(side, 1) for side in window.size))
                seconds, time_ns = min(time.perf_counter_ns() - time_ns, 10**8) / 1e9, time.perf_counter_ns()
                dragged, cursor = window.dragging * np.subtract(cursor, window.cursor) / lens.focal, window.cursor
                yaw += wishes.turn_left * _TURN_PER_S * seconds + dragged[0]
                pitch = min(max(pitch + wishes.look_up * _TURN_PER_S * seconds + dragged[1], -_STEEPEST), _STEEPEST)
                pitch, street = pitch * (street is stage.street), stage.street
                crouch += (wishes.crouch - crouch) * min(1.0, 8 * seconds)
                head = rig.move(time_ns, wishes, Pose((0, _EYES_M - _CROUCH_M * crouch, 0), from_angles(yaw, pitch)))
                if visit.sends(stage):
                    client.send_head(time_ns, *head)
                    if lens.contains(pixel := np.array(cursor)):
                        client.send_pointer(time_ns, unit(lens.rays(pixel)))
                screen.update(head, tally.read(client))
                screen.draw(Camera(lens, *head), 0)
                window.show()
                stage.record(*head)
    return tally
