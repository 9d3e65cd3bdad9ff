"""A road from z = -2 to -9. The person reaches the kerb, stands from 2 s to 6 s, and crosses at x = 3 at 1.4 m/s."""

import numpy as np
import pytest

from salbridge import Area, Client, Site, Thing
from salbridge.attention.crossing import Bodies, Walk, measure
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import from_angles, rotate
from tests.commands import inspect

ROAD = np.array([(-90, 0, -2), (90, 0, -2), (90, 0, -9), (-90, 0, -9)])


def measures(bridge, recordings, fronts_due_s, *, turn=0.0, site=True, velocities=True):
    """Cars 4 m long come from the left at 10 m/s along z = -4, and their fronts reach x = 3 at the given times."""
    spin = from_angles(turn)
    areas = (Area(Label.ROAD, tuple(map(tuple, rotate(spin, ROAD)[:, ::2].tolist()))),)
    with Client(bridge.address, realtime=False) as sim:
        sim.start_trial(0, "p", site=Site(areas) if site else None)
        for tick in range(13 * 30):
            time_s = tick / 30
            z = np.interp(time_s, (0, 2, 6, 13), (1.2, -1.6, -1.6, -11.4))
            sim.send_head(tick * 10**9 // 30, rotate(spin, (3, 1.6, z)), spin)
            velocity = tuple(rotate(spin, (10, 0, 0))) if velocities else None
            places = (tuple(rotate(spin, (1 + 10 * (time_s - due_s), 0.7, -4))) for due_s in fronts_due_s)
            facing = from_angles(turn - np.pi / 2)
            cars = [Thing(n, Label.CAR, place, facing, (1.8, 1.4, 4), velocity) for n, place in enumerate(places, 1)]
            sim.send_world(tick * 10**9 // 30, cars)
        sim.end_trial(13 * 10**9)
    return inspect(recordings)["by_trial"][-1]["measures"]


@pytest.mark.parametrize(("turn", "velocities"), [(0, True), (2.1, False)])
def test_a_safe_crossing_between_two_cars(bridge, recordings, turn, velocities):
    found = measures(bridge, recordings, (3, 5.5, 11, 16), turn=turn, velocities=velocities)
    assert found == {
        "waiting_s": pytest.approx(4, abs=0.35),
        "accepted_gap_s": pytest.approx(11 - 5.9, abs=0.01),
        "crossing_speed_m_s": pytest.approx(1.4, abs=0.001),
        "least_ttc_s": None,
        "collisions": 0,
        "near_misses": 0,
    }


def test_a_collision_and_a_near_miss(bridge, recordings):
    hit = measures(bridge, recordings, (7.7,))
    assert (hit["collisions"], hit["near_misses"], hit["least_ttc_s"]) == (1, 0, 0)
    close = measures(bridge, recordings, (8.7,))  # the body leaves the car's path at 8.54 s
    assert (close["collisions"], close["near_misses"]) == (0, 1)


def test_time_to_collision_of_a_car_that_stops():
    time_s = np.arange(0, 5, 0.1)
    fronts = np.minimum(-40 + 10 * time_s, -15.25)
    cars = [
        Thing(1, Label.CAR, (x - 2, 0.7, -4), from_angles(-np.pi / 2), (1.8, 1.4, 4), (10 * (x < -15.25), 0, 0))
        for x in fronts.tolist()
    ]
    found = measure(Walk(time_s, np.tile((0.0, -4.0), (50, 1))), (), [(time_s, Bodies.of(cars))])
    assert found.least_ttc_s == pytest.approx((16 - 0.25) / 10)


def test_without_a_map_what_needs_one_is_unknown(bridge, recordings):
    found = measures(bridge, recordings, (7.7,), site=False)
    assert (found["waiting_s"], found["accepted_gap_s"], found["crossing_speed_m_s"]) == (None, None, None)
    assert found["collisions"] == 1
