"""The whole loop on the built-in street, in this process."""

from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from salbridge import Context
from salbridge.pedestrians.behaviour import load_behaviour
from salbridge.pedestrians.episode import Episode
from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.results import results, summary
from salbridge.pedestrians.sight import Sight, Source
from salbridge.pedestrians.two_cars import next_guess, takers
from salbridge.simulator.crowd import FIRST_FIGURE, Figure
from salbridge.simulator.street.scenario import Flow, Flows, Scenario, load_scenario
from salbridge.simulator.street.vehicles import Vehicle
from salbridge.simulator.street.world import Street
from salbridge.workflows.walk.jobs import Job

MINDS = Minds.chosen()
FLOW = Flow(speed_kmh=(40, 50), headway_s=(2.5, 7))
ONE_WAY = Scenario(strips=("from_left",), traffic=Flows(from_left=FLOW), passers_by=0)


def test_a_car_behind_a_van_is_never_known_even_to_the_oracle(oracle):
    scenario = replace(load_scenario("van_on_road"), traffic=Flows(), passers_by=0)
    for blockers, known in ((scenario.blockers, False), ((), True)):
        street = Street(replace(scenario, blockers=blockers), 0)
        car = street.traffic.insert(street.layout.strips[1], Vehicle, -45, 8)
        figure = Figure(FIRST_FIGURE, Context(), 1.75, (-0.9, -3.1), (-0.9, -16))
        figure.step = lambda seconds, street, f=figure, step=figure.step: (step(seconds, street), setattr(f, "z", -3.1))
        episode, ever = Episode.of(oracle, street, [figure], MINDS), set()
        while car.front_m < -12:
            episode.tick()
            ever |= episode.agents[0].steerer.known
        assert (car.instance in ever, car.instance in episode.agents[0].visible) == (known, known)


def test_a_car_six_seconds_away_is_noticed_through_the_model(model):
    street = Street(replace(ONE_WAY, traffic=Flows()), 1)
    car = street.traffic.insert(street.layout.strips[0], Vehicle, -8 * 50 / 3.6, 50 / 3.6)
    figures = [Figure(FIRST_FIGURE + n, Context(True, False), 1.75, (0, -1.5), (0, -8)) for n in range(8)]
    with closing(Sight(Source("model", model))) as sight:
        assert (sight.lens.width, sight.lens.height) == (320, 256)
        episode = Episode.of(sight, street, figures, MINDS, together=False)
        while -car.front_m / car.speed > 6:
            episode.tick()
    assert sum(car.instance in agent.steerer.known for agent in episode.agents) >= 4


def test_hurried_risky_people_wait_less_and_take_shorter_gaps(oracle):
    found = []
    for context in (Context(True, True), Context(False, False)):
        rows = []
        for seed in range(6):
            episode = Job(seed, "", ONE_WAY, MINDS, context).start(oracle)
            list(episode.run())
            rows += results(episode, "")
        found.append(summary(rows))
    bold, calm = found
    assert bold["crossed"] == calm["crossed"] == 6
    assert bold["waiting_s"] < calm["waiting_s"] - 1 and bold["accepted_gap_s"] < calm["accepted_gap_s"]
    assert bold["crossing_speed_m_s"] > calm["crossing_speed_m_s"]


def test_a_crowd_crosses_two_lights_from_both_sides_and_the_safe_only_on_green(oracle):
    scenario = load_scenario("lights")
    scenario = replace(scenario, lights=replace(scenario.lights, drive_s=5), passers_by=0)
    episode = Job(5, "", scenario, MINDS, Context(risky=False), pedestrians=4).start(oracle)
    states = [[episode.street.signals.states(way)[1] for way in range(2)] for _ in episode.run()]
    assert [agent.outcome for agent in episode.agents] == ["crossed"] * 4
    for agent in episode.agents:
        ways = (0, 1) if agent.figure.start[1] > agent.figure.end[1] else (1, 0)
        for way, step in zip(ways, agent.step_offs, strict=True):
            tick = round(step.time_ns * 30 / 1e9)
            assert "green" in [state[way] for state in states[max(tick - 100, 0) : tick]]
            assert abs(agent.track[tick][1]) < 2.5
    assert len({agent.figure.start[1] > -5 for agent in episode.agents}) == 2


def test_more_gaps_of_one_length_are_taken_in_faster_traffic(oracle):
    slow, fast = (takers(oracle, MINDS, 3.5, speed_kmh, range(24)) for speed_kmh in (35, 65))
    assert 0 < slow < fast < 24


def test_the_fit_finds_a_known_population():
    normal, gaps = np.random.default_rng(0).normal(size=(2, 20_000)), (2, 3, 4, 5)

    def shares(behaviour):
        needed_s = 0.6 + 2.2 * behaviour.caution * np.exp(behaviour.caution_spread * normal[0] + 0.2 * normal[1])
        return {gap: float((needed_s < gap).mean()) for gap in gaps}

    wanted, guess = shares(replace(load_behaviour(), caution=1.2, caution_spread=0.4)), load_behaviour()
    for _ in range(5):
        guess = next_guess(guess, shares(guess), wanted)
    assert (guess.caution, guess.caution_spread) == pytest.approx((1.2, 0.4), abs=0.02)
