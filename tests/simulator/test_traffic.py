import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from salbridge.attention.crossing import Bodies
from salbridge.simulator.street.layout import STOP_LINE_M
from salbridge.simulator.street.scenario import load_scenario, scenario_files
from salbridge.simulator.street.vehicles import Person
from salbridge.simulator.street.world import Street


def overlapping(things):
    """Whether a corner or the middle of a side of one body lies in another."""
    bodies = Bodies.of(things)
    across = bodies.forwards[:, ::-1] * (1, -1)
    half = bodies.half_sizes * np.array(list(itertools.product((-1, 0, 1), repeat=2)))[:, None]
    points = bodies.places + across * half[..., :1] + bodies.forwards * half[..., 1:]
    (x, z), inside = np.moveaxis(points[:, :, None] - bodies.places, -1, 0), ~np.eye(len(things), dtype=bool)
    for (axis_x, axis_z), half_m in zip((across.T, bodies.forwards.T), bodies.half_sizes.T, strict=True):
        inside = inside & (np.abs(x * axis_x + z * axis_z) < half_m)
    return inside.any()


@pytest.mark.parametrize("name", scenario_files())
def test_it_flows_keeps_right_and_never_collides_while_somebody_gets_in_its_way(name):
    street, passed = Street(load_scenario(name), 2), set()
    way, car = street.layout.carriageways[0], street.traffic.vehicles[0].thing
    assert overlapping([car, car])
    for tick in range(2400):
        street.step(0.1, [Person(0.3, way.z + 0.9)] * (tick % 600 < 150))
        if tick % 3 == 0:
            assert not overlapping([*(v.thing for v in street.traffic.vehicles), *street.site.things])
        passed |= {(v.route, v.instance) for v in street.traffic.vehicles if tick > 2000 and 0 < v.front_m < 5}
    flows = sum(bool(queue.flow) for queue in street.traffic._queues())
    assert len({route for route, _ in passed}) == flows
    for vehicle in (vehicle for vehicle in street.traffic.vehicles if not vehicle.turning):
        forward, right = Rotation.from_quat(vehicle.thing.orientation).apply([(0, 0, -1), (1, 0, 0)])
        assert forward @ vehicle.thing.velocity == pytest.approx(vehicle.speed)
        oncoming = [strip.z for strip in street.layout.strips if strip.direction == -vehicle.lane.direction]
        assert all(right[2] * (vehicle.position[2] - z) > 1 for z in oncoming)


def test_the_same_seed_gives_the_same_traffic():
    first, same, other = (Street(load_scenario("several_lanes"), seed).things() for seed in (4, 4, 5))
    assert first == same != other


def test_nobody_drives_over_a_crossing_while_its_walkers_have_green():
    street, stopped, greens = Street(load_scenario("lights"), 0), 0, set()
    for _ in range(3000):
        street.step(0.1)
        walking = tuple(street.signals.states(index)[1] == "green" for index in range(2))
        greens.add(walking)
        for way in itertools.compress(street.layout.carriageways, walking):
            on_it = [vehicle for vehicle in street.traffic.vehicles if way.holds(vehicle.lane.z)]
            assert not any(vehicle.front_m > -STOP_LINE_M + 0.5 and vehicle.rear_m < 2 for vehicle in on_it)
            stopped += sum(vehicle.speed < 0.1 for vehicle in on_it)
    assert stopped > 100
    assert {(True, False), (False, True)} <= greens


@pytest.mark.parametrize(("name", "yields"), [("zebra", True), ("van_on_road", False)])
def test_drivers_yield_where_the_scenario_says_so(name, yields):
    street, slowest = Street(load_scenario(name), 0), np.inf
    for _ in range(900):
        street.step(0.1, [Person(0, street.layout.carriageways[0].near_z + 0.6)])
        slowest = min([slowest, *(vehicle.speed for vehicle in street.traffic.vehicles)])
    assert (slowest < 0.5) == yields


@pytest.mark.parametrize(("clearance_m", "events"), [(-0.5, ["collision"]), (0.3, ["near_miss"]), (0.8, [])])
def test_collisions_and_near_misses_are_told_once(clearance_m, events):
    street = Street(load_scenario("several_lanes"), 0)
    lane = street.layout.strips[1]
    car = max((v for v in street.traffic.vehicles if v.lane == lane and v.front_m < -20), key=lambda v: v.front_m)
    place, told = (0, lane.z + car.thing.size[0] / 2 + 0.25 + clearance_m), []
    for _ in range(300):
        street.step(1 / 15)  # the driver does not see them
        told += [name for name, instance in street.incidents(place, (0, 0)) if instance == car.instance]
    assert told == events
