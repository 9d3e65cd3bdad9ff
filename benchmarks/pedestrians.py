"""Closed-loop pedestrians: their speed, the gaps that they take, and what they miss.

python -m benchmarks.pedestrians MODEL [speed] [gaps] [attention] [search]
"""

import csv
import json
import os
import re
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
from msgspec.structs import replace

from benchmarks.rig import machine, output, seconds, serving
from salbridge.bridge.geometry import Camera
from salbridge.bridge.messages import CONTEXTS
from salbridge.model.inference import Model
from salbridge.pedestrians.episode import TICK_HZ, Episode
from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.sight import Sight, Source
from salbridge.simulator.crowd import FIRST_FIGURE, Figure
from salbridge.simulator.graphics.capture import Capture
from salbridge.simulator.street.scenario import Flows, load_scenario
from salbridge.simulator.street.vehicles import Vehicle
from salbridge.simulator.street.world import Street
from salbridge.workflows.walk.jobs import Job

UNSEEN_SEED = 50_000


def table(*arguments: object) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        output("walk", *arguments, "--out", folder)
        with Path(folder, "episodes.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))


def column(rows: list[dict[str, str]], name: str) -> np.ndarray:
    return np.array([float(row[name]) for row in rows if row[name]])


def lockstep(sight: Sight, model: Model, scenario: str, count: int) -> tuple[float, float]:
    """Frames a second over 8 s, in which nobody has arrived yet; and those of a plain loop that draws and predicts."""
    episode = Job(1, scenario, load_scenario(scenario), Minds.chosen(), pedestrians=count).start(sight)
    episode.tick()
    before, took_s = episode.frames, seconds(lambda: [episode.tick() for _ in range(8 * TICK_HZ)])
    with sight.gl:
        capture = Capture(sight.renderer, (sight.lens.width, sight.lens.height))
        cameras = [Camera(sight.lens, agent.figure.eyes, agent.figure.head) for agent in episode.agents] * (96 // count)
        plain_s = seconds(lambda: [model.predict(capture.take(camera).rgb) for camera in cameras])
    return (episode.frames - before) / took_s, len(cameras) / plain_s


def speed(model: Path) -> None:
    os.environ["LP_NUM_THREADS"] = "0"  # as `walk` sets it on two cores
    with closing(Sight(Source("model", model))) as sight:
        for scenario, count in (("zebra", 1), ("zebra", 32), ("lights", 32), ("far_side", 32), ("far_side", 96)):
            runs = np.array([lockstep(sight, Model(model), scenario, count) for _ in range(3)])
            (low, middle, high), plain = np.sort(runs[:, 0]), np.median(runs[:, 1])
            print(f"{scenario}, {count}: {middle:.0f} fps ({low:.0f} to {high:.0f}), plain {plain:.0f}")
        print(f"A car 6 s away at 50 km/h is known to {noticing(sight):.0%}")
    with gymnasium.make("salbridge.pedestrians.environment:Street-v0", model=model) as env:
        steps, start_s = 0, time.perf_counter()
        for seed in range(10):
            env.reset(seed=seed)
            while not any(env.step(np.zeros(2, np.float32))[2:4]):
                steps += 1
        print(f"The environment: {steps / (time.perf_counter() - start_s):.0f} steps a second, with resets")
    del os.environ["LP_NUM_THREADS"]
    with tempfile.TemporaryDirectory() as folder, serving("--model", model, "--record", folder) as server:
        address = server.address
        for count in (0, 16, 24, 32):
            start_s, said = time.perf_counter(), output("simulate", "--connect", address, "--pedestrians", count)
            print(f"Live with {count}: {time.perf_counter() - start_s:.1f} s; {re.findall('[0-9]+', said)[1:]}")


def noticing(sight: Sight) -> float:
    """Of people at the kerb, after two seconds in which it comes from 8 s to 6 s."""
    knowing = []
    for seed in range(12):
        street = Street(replace(load_scenario("before_junction"), traffic=Flows()), seed)
        car = street.traffic.insert(street.layout.strips[0], Vehicle, -8 * 50 / 3.6, 50 / 3.6)
        figures = [Figure(FIRST_FIGURE + n, each, 1.75, (0, -1.5), (0, -12)) for n, each in enumerate(CONTEXTS * 2)]
        episode = Episode.of(sight, street, figures, Minds.chosen(), together=False)
        while -car.front_m / car.speed > 6:
            episode.tick()
        knowing += [car.instance in agent.steerer.known for agent in episode.agents]
    return float(np.mean(knowing))


def gaps(model: Path) -> None:
    for options in ((), ("--speed-kmh", 40), ("--speed-kmh", 56)):
        start_s, shares = time.perf_counter(), json.loads(output("gaps", "--model", model, *options, "--json"))
        print(options, [f"{share:.1%}" for share in shares.values()], f"{time.perf_counter() - start_s:.0f} s")


def attention(model: Path) -> None:
    for kind in ("model", "centre", "oracle"):
        start_s = time.perf_counter()
        rows = table("--model", model, "--attention", kind, "--episodes", 200, "--seed", UNSEEN_SEED)
        counts = {name: int(column(rows, name).sum()) for name in ("missed_vehicles", "collisions", "near_misses")}
        print(kind, sum(row["outcome"] == "crossed" for row in rows), counts, f"{time.perf_counter() - start_s:.0f} s")
        for context in CONTEXTS if kind == "model" else ():
            own = [
                r for r in rows if (r["time_pressure"], r["risky"]) == (str(context.time_pressure), str(context.risky))
            ]
            means = [column(own, name).mean() for name in ("waiting_s", "accepted_gap_s", "crossing_speed_m_s")]
            print(
                " ", context, np.round(means, 2), column(own, "missed_vehicles").sum(), column(own, "collisions").sum()
            )
        unhurried = column([row for row in rows if row["time_pressure"] == "False"], "crossing_speed_m_s")
        print(f"  Unhurried on the road: {unhurried.mean():.2f} ± {unhurried.std():.2f} m/s")


def search(model: Path) -> None:
    """Its first round is drawn evenly, and so is the baseline."""
    ranges = "blockers.0.x_m=-30:30", "traffic.from_left.speed_kmh=20:70", "traffic.from_left.headway_s=2:20"
    vary = [part for each in ranges for part in ("--vary", each)]
    rows = table(
        "--model", model, "--scenario", "van_on_pavement", "--time-pressure", "--risky", "--episodes", 160, *vary
    )
    critical = [row["collisions"] != "0" or row["near_misses"] != "0" for row in rows]
    print("Collisions:", column(rows, "collisions").reshape(4, -1).sum(1))
    print("Collisions or near misses in each round of 40:", np.reshape(critical, (4, -1)).sum(1))


def main(model: str, *parts: str) -> None:
    print(machine())
    for part in (speed, gaps, attention, search):
        if part.__name__ in parts or not parts:
            part(Path(model))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
