"""The built-in policy on percepts made by hand, where each pixel and vehicle is known."""

import math

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from salbridge import Area, Context, Crossing, Site, Thing
from salbridge.bridge.geometry import Camera, Lens, from_angles, yaw_of
from salbridge.bridge.messages import CONTEXTS
from salbridge.pedestrians import Attentive, Pedestrian, Percept
from salbridge.pedestrians.behaviour import Traits, load_behaviour
from salbridge.pedestrians.mind.beliefs import Beliefs
from salbridge.pedestrians.mind.way import LEFT, RIGHT, plan
from salbridge.simulator.graphics.capture import wide_lens
from salbridge.simulator.street.layout import rectangle

LENS, EYES = Lens(wide_lens().fov, 160, 128), (0.0, 1.6, -1.55)
LANE = Area(7, rectangle((-200, 200), (-2, -5.5)), (1, 0))
ZEBRA = Crossing("zebra", rectangle((-2, 2), (-2, -5.5)))
BEHAVIOUR = replace(load_behaviour(), distance_error=0.0, speed_blindness=0.0)


def car(x, speed=12.0):
    return Thing(1000, 26, (x, 0.6, -3.75), from_angles(-math.pi / 2), (1.8, 1.45, 4.4), (speed, 0, 0))


def light(state):
    return Thing(2, 19, (2.3, 2.5, -6), from_angles(math.pi), state=state)


def at_the_kerb(things, frames, *, visible=lambda t: True, drawn=True, doubt=0.0, context=Context(), site=None):  # noqa: B008
    """The moves of somebody who is held in place. Attention is on the things, or else straight ahead."""
    policy, head, moves = Attentive(Pedestrian(0, context, site or Site((LANE,)), BEHAVIOUR)), from_angles(0), []
    for time_s in np.arange(frames) / 3:
        camera, instances, mean = Camera(LENS, EYES, head), np.zeros((128, 160), np.uint16), np.zeros((64, 80), "f")
        mean[30, 40] = 1e-2
        for thing in things(time_s):
            if LENS.contains(pixel := camera.project(np.array(thing.position))):
                x, y = pixel.astype(int)
                instances[y, x], mean[y // 2, x // 2] = thing.instance * visible(time_s), drawn
        rgb, variance = np.zeros((128, 160, 3), np.uint8), (doubt * mean) ** 2
        move = policy(Percept(time_s, camera, (0, 0, -8), rgb, instances, mean, variance, things(time_s)))
        head = move.head
        moves.append((move.velocity[2] < -0.3, set(move.known), math.degrees(yaw_of(head))))
    return moves


def stepped_off_s(*arguments, **options):
    return next((n / 3 for n, (walks, _, _) in enumerate(at_the_kerb(*arguments, **options)) if walks), None)


def test_a_vehicle_counts_only_if_it_is_both_visible_and_attended():
    coming = lambda t: [car(-45 + 12 * t)]
    free = stepped_off_s(lambda t: [], 20)
    assert 1 <= free <= 2
    assert 3.3 < stepped_off_s(coming, 20) < 5
    for blind in ({"drawn": False}, {"visible": lambda t: False}):
        assert stepped_off_s(coming, 20, **blind) == free
        assert not any(known for _, known, _ in at_the_kerb(coming, 10, **blind))


def test_knowledge_is_carried_forward_and_then_forgotten():
    stops = lambda t: [car(-45 + 12 * min(t, 1), 12 * (t < 1))]
    moves = at_the_kerb(stops, 30, visible=lambda t: t < 1)
    assert 3.3 < next(n / 3 for n, move in enumerate(moves) if move[0]) < 5  # as if it had driven on
    assert [bool(known) for _, known, _ in moves] == [False] + [True] * 20 + [False] * 9


def test_uncertainty_of_the_model_or_of_a_belief_prompts_another_look():
    assert stepped_off_s(lambda t: [], 20, doubt=20) > stepped_off_s(lambda t: [], 20) + 0.6
    needed_m = next(m for m in range(40, 120) if stepped_off_s(lambda t, m=m: [car(12 * t - m)], 6))
    just_enough = lambda t: [car(12 * t - needed_m - 1)]
    glimpsed = {"visible": lambda t: t < 0.5}
    assert stepped_off_s(just_enough, 6) and not stepped_off_s(just_enough, 6, **glimpsed)
    assert stepped_off_s(lambda t: [car(12 * t - 2 * needed_m)], 6, **glimpsed)


def test_they_look_where_traffic_comes_from():
    for traffic, sides in (((1, 0), {1}), ((-1, 0), {-1}), (None, {1, -1})):
        moves = at_the_kerb(lambda t: [], 9, site=Site((replace(LANE, traffic=traffic),)))
        assert {round(yaw / 65) for _, _, yaw in moves if abs(yaw) > 50} == sides


def test_the_safe_wait_for_green_and_the_risky_do_not():
    signal = lambda t: [light("red" if t < 10 else "green")]
    assert 10 < stepped_off_s(signal, 45, context=Context(risky=False)) < 12.5
    assert 4 < stepped_off_s(signal, 45, context=Context(risky=True)) < 7


def test_on_a_zebra_a_slow_car_is_trusted_to_stop():
    creeping, zebra = lambda t: [car(-12 + 2 * t, 2)], Site((LANE,), crossings=(ZEBRA,))
    assert stepped_off_s(creeping, 12, site=zebra) and not stepped_off_s(creeping, 12)


def test_at_one_time_to_arrival_a_faster_car_seems_to_leave_more():
    def seems_s(speed):
        beliefs = Beliefs(replace(load_behaviour(), distance_error=0.0), np.random.default_rng(0))
        beliefs.notice(0, EYES, [car(-4 * speed, speed)])
        return -beliefs.vehicles[1000].position[0] / beliefs.vehicles[1000].speed

    assert seems_s(40 / 3.6) < 3.8 and seems_s(56 / 3.6) > 4.2


@pytest.mark.parametrize("goal", [None, (1.0, -14.0)])
def test_a_turned_and_shifted_map_gives_the_same_crossing(goal):
    turn = Rotation.from_euler("y", 2.2).as_matrix()[::2, ::2]
    moved = lambda point: tuple((turn @ point + (30, -7)).tolist())
    lanes = [(rectangle((-90, 90), z), (x, 0)) for z, x in (((-2, -5.5), 1), ((-8, -11.5), -1))]
    areas = tuple(Area(7, tuple(map(moved, outline)), tuple(turn @ flow)) for outline, flow in lanes)
    zebra = Crossing("zebra", tuple(map(moved, rectangle((6, 10), (-2, -5.5)))))
    way = plan(Site(areas, crossings=(zebra,)), moved((0, 1)), goal and moved(goal), 0)
    assert way.origin == pytest.approx(moved((8, 1))) and way.ahead == pytest.approx(turn @ (0, -1))
    ends = [end for stretch in way.stretches for end in stretch[:2]]
    assert ends == pytest.approx([3, 6.5, 9, 12.5], abs=0.06)
    assert [(each.sides(0, 99), each.marking) for each in way.stretches] == [([LEFT], "zebra"), ([RIGHT], None)]
    assert way.goal == pytest.approx(moved(goal or (0, -13)), abs=0.06)


def test_a_few_dozen_people_in_each_context_have_the_populations_speeds():
    for first in (0, 4000):
        for index, context in enumerate(CONTEXTS[:2]):
            paces = [Traits.of(BEHAVIOUR, n, context).pace_m_s for n in range(first + index, first + 200, 4)]
            assert (np.mean(paces), np.std(paces)) == pytest.approx((1.27, 0.27), abs=0.03)
