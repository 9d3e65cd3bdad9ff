import base64
import json
import math
import re
from contextlib import closing

import cv2
import numpy as np
import pytest

from salbridge import Context
from salbridge.pedestrians.episode import Episode
from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.sight import Sight, Source
from salbridge.simulator.crowd import gather
from salbridge.simulator.street.scenario import load_scenario
from salbridge.simulator.street.world import Street
from tests.commands import inspect
from tests.rigs import refusal, salbridge


def test_the_demo_runs_the_whole_loop_and_reports_it(tmp_path):
    salbridge("demo", cwd=tmp_path, input="")
    out = tmp_path / "salbridge-demo"
    assert sorted(path.name for path in out.iterdir()) == ["dataset", "model", "recordings", "report.html"]
    found = inspect(out / "recordings")
    assert (found["synthetic"], found["lost"], found["warnings"]) == (True, 0, [])
    assert len(json.loads((out / "model" / "model.json").read_text("utf-8"))["origin"]["contexts"]) == 4

    page = (out / "report.html").read_text("utf-8")
    assert "All gaze here is synthetic" in page
    assert re.search(r"\d ms</b> median latency", page)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    pictures = re.findall(r'src="data:image/jpeg;base64,([^"]*)"', page)
    assert len(set(pictures)) in range(4 * (2 + 2 * 4) + 3, 4 * (2 + 2 * 4) + 5)
    assert re.search(r"Simulated: zebra, seed \d+; [^;]+; crossed; waited", page)
    assert all(cv2.imdecode(np.frombuffer(base64.b64decode(each), np.uint8), 1).std() > 10 for each in pictures)
    learnt, average = map(float, re.search(r"NSS (-?[\d.]+)</b>.*?scores (-?[\d.]+),", page).groups())
    assert learnt > average > 0
    assert "already exists" in refusal("demo", "--out", out)
    assert_pedestrians_act_on_it(out / "model")


def missed(source, enough=math.inf):
    """At the first kerb, by six risky people in each of six streets. The count stops once it is `enough`."""
    count, minds = 0, Minds.chosen()
    with closing(Sight(source)) as sight:
        for seed in range(6):
            if count >= enough:
                break
            street = Street(load_scenario("before_junction"), seed)
            figures = gather(street, 6, Context(True, True), from_the_start=False)
            episode = Episode.of(sight, street, figures, minds, together=False)
            for _ in episode.run():
                for agent in (agent for agent in episode.walking if agent.step_offs):
                    agent.outcome, count = "stepped off", count + len(agent.step_offs[0].missed)
    return count


def assert_pedestrians_act_on_it(model):
    oracle, learnt = (missed(Source(kind, model)) for kind in ("oracle", "model"))
    centre = missed(Source("centre", model), enough=max(6, 1.5 * learnt))
    assert oracle <= learnt and centre >= max(6, 1.5 * learnt), (oracle, learnt, centre)
    shares = json.loads(salbridge("gaps", "--model", model, "--people", 24, "--json"))
    assert shares == pytest.approx({"2": 0.053, "3": 0.265, "4": 0.507, "5": 0.761}, abs=0.18)  # so few vary by 0.07
