import json
import re
import xml.etree.ElementTree as ElementTree
from contextlib import closing

import av
import numpy as np
import pandas as pd
import psutil
import pytest
import yaml
from distributed import Client as DaskClient

from salbridge import SalbridgeError
from salbridge.bridge import messages as m
from salbridge.cli.main import app
from salbridge.pedestrians.behaviour import load_behaviour
from salbridge.pedestrians.policy import Minds
from salbridge.pedestrians.sight import Sight, Source
from salbridge.simulator.street.scenario import load_scenario
from salbridge.workflows.walk.jobs import Job, run_job
from salbridge.workflows.walk.search import Search
from tests.commands import inspect
from tests.pedestrians.orphans import assert_they_end
from tests.rigs import dask_cluster, eventually, refusal, salbridge, segments

HURRIED = "--scenario", "van_on_road", "--time-pressure", "--risky"
ONE_LANE = "strips: [from_left]\ntraffic: {from_left: {speed_kmh: [40, 50], headway_s: [6, 10]}}\npassers_by: 2"
MARCHES = """
import numpy as np
from salbridge.pedestrians import Move

def marches(pedestrian):
    return lambda percept: Move(np.subtract(percept.goal, percept.camera.position), (0, 0, 0, 1))

def spins(pedestrian):
    while True:
        open("stuck", "w").close()

def fails(pedestrian):
    return lambda percept: Move((0, 0, float("nan")), (0, 0, 0, 1))
"""


def walk(*arguments, **options):
    return json.loads(salbridge("walk", *arguments, "--json", **options))


def one_lane(folder, name="lane"):
    """The options for a scenario that is soon crossed."""
    folder.mkdir()
    (folder / f"{name}.yaml").write_text(ONE_LANE)
    return "--scenarios", folder, "--scenario", name, *HURRIED[2:]


def test_one_seed_gives_one_digest_on_one_worker_on_two_and_on_a_cluster_that_loses_one(model, launch, tmp_path):
    options = "--model", model, *one_lane(tmp_path / "own"), "--episodes", 3, "--seed", 7
    one, two = (walk(*options, "--workers", count) for count in (1, 2))
    assert one == two and (one["episodes"], one["model_synthetic"]) == (3, True)
    assert one["crossed"] + one["collisions"] == 3 and "synthetic gaze" in one["trained_on"]
    with dask_cluster(tmp_path, workers=2, threads=1) as (address, workers), DaskClient(address) as watcher:
        watcher.wait_for_workers(2, timeout=60)
        running = launch("walk", *options, "--cluster", address, "--json")
        eventually(lambda: all(watcher.processing().values()))
        workers[0].kill()
        output = running.communicate(timeout=300)[0]
    assert json.loads(output[output.index("{\n") :]) == one


def test_an_episode_leaves_a_table_a_plot_a_video_and_a_recording_with_the_same_measures(bridge, recordings, tmp_path):
    options, out = (*one_lane(tmp_path / "own", "=<b>&"), "--episodes", 1), tmp_path / "Läufe"
    found = walk(*options, "--seed", 3, "--out", out, "--video", "--record")
    (row,) = pd.read_csv(out / "episodes.csv").replace(np.nan, None).to_dict("records")
    assert (row["scenario"], row["attention"], row["outcome"]) == ("'=<b>&", "oracle", "crossed")
    with closing(Sight(Source("oracle"))) as sight:
        scenario, hurried = load_scenario("=<b>&", tmp_path / "own"), m.Context(True, True)
        same, other = (run_job(sight, Job(seed, "", scenario, Minds.chosen(), hurried)).results[0] for seed in (3, 4))
    assert row["digest"] == same.digest != other.digest
    assert "Simulated: =<b>&, seed 3" in "".join(ElementTree.parse(out / "plots" / "3.svg").getroot().itertext())
    assert "=<b>" not in (page := (out / "report.html").read_text("utf-8")) and "gaze is synthetic" in page
    with av.open(out / "videos" / "3.mp4") as video:
        pictures = [frame.to_ndarray(format="rgb24")[::8, ::8] for frame in video.decode(video=0)]
    assert len(pictures) == pytest.approx(15 * row["duration_s"], abs=1)
    assert np.abs(pictures[5].astype(int) - pictures[-5]).mean() > 10

    salbridge("replay", out / "recordings", "--connect", bridge.address, "--speed", 0)
    for saved in map(inspect, (out / "recordings", recordings)):
        assert (saved["synthetic"], saved["warnings"], saved["frames"]) == (True, [], found["frames"])
        measures = saved["by_trial"][0]["measures"]
        assert measures == pytest.approx({name: row[name] for name in measures}) and measures["crossing_speed_m_s"]
    assert {len(frame.parts) for frame in segments(recordings)[0].of(m.Frame)} == {4}
    assert "frames" in refusal("dataset", out / "recordings", "--out", tmp_path / "dataset")
    assert "already exists" in refusal("walk", "--out", out)


def test_a_search_saves_cases_that_run_again_and_takes_the_users_policy(tmp_path):
    (tmp_path / "mine.py").write_text(MARCHES)
    mine, key = ("--policy", "mine.py:marches"), "traffic.from_left.speed_kmh"
    found = walk(
        *HURRIED, *mine, "--episodes", 4, "--workers", 1, "--vary", f"{key}=60:90", "--out", "found", cwd=tmp_path
    )
    table = pd.read_csv(tmp_path / "found" / "episodes.csv")
    assert found["missed_vehicles"] is None and table[key].between(60, 90).all() and table[key].nunique() > 1
    case = "--scenarios", "found/scenarios", "--scenario", "van_on_road_2", "--seed", table.seed[2], "--episodes", 1
    walk(*case, *HURRIED[2:], *mine, "--out", "again", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "again" / "episodes.csv").digest[0] == table.digest[2]
    assert "velocity must be 3 finite" in refusal(
        "walk", "--policy", "mine.py:fails", "--episodes", 1, "--out", "bad", cwd=tmp_path
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["again", "found", "mine.py"]


def test_a_killed_walk_leaves_no_worker_and_nothing_that_looks_finished(launch, tmp_path):
    (tmp_path / "mine.py").write_text(MARCHES)
    running = launch("walk", "--policy", "mine.py:spins", "--episodes", 1, "--out", "walks", cwd=tmp_path)
    eventually((tmp_path / "stuck").exists)
    family = psutil.Process(running.pid).children(recursive=True)
    running.kill()
    assert_they_end(family)
    assert not (tmp_path / "walks").exists()


def test_the_search_closes_in_on_what_is_critical_and_stays_valid():
    scenario, tried = load_scenario("van_on_road"), []
    search = Search(scenario, ["blockers.0.x_m=-30:30", "passers_by=0:40"], 0)
    for _ in range(4):
        tried += (now := [search.vary(Job(len(tried) + n, "", scenario, None)) for n in range(20)])
        search.learn(sorted(tried, key=lambda job: abs(job.scenario.blockers[0].x_m + 6)))
    assert np.median([abs(job.varied["blockers.0.x_m"] + 6) for job in now]) < 5
    assert all(abs(job.scenario.blockers[0].x_m) >= 3.8 for job in tried)


def test_a_lab_fits_its_own_figures(tmp_path):
    salbridge("template", "figures", "--out", figures := tmp_path / "ours.yaml")
    ours = yaml.safe_load(figures.read_text()) | {
        "accepted": {2.5: 0.5, 4: 0.9},
        "walking_m_s": 1.1,
        "speeds_kmh": [50],
    }
    figures.write_text(yaml.dump(ours).replace("\n", "\r\n"), "utf-8-sig")
    options = (
        "--attention",
        "oracle",
        "--figures",
        figures,
        "--people",
        10,
        "--workers",
        1,
        "--fit",
        tmp_path / "fitted.yaml",
    )
    assert json.loads(salbridge("gaps", *options, "--json")) == pytest.approx({"2.5": 0.5, "4": 0.9}, abs=0.11)
    fitted = load_behaviour(tmp_path / "fitted.yaml")
    assert fitted.walking_m_s == 1.1 and fitted.caution < 0.8 * load_behaviour().caution
    assert "already exists" in refusal("gaps", *options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["walk", "--attention", "model"], "--model"),
        (["gaps"], "--model"),
        (["walk", "--video"], "--out"),
        (["walk", "--policy", "mine.py"], "FILE.py:NAME"),
        (["walk", "--policy", "absent.py:Mine"], "absent.py"),
        (["walk", "--policy", "json:Mine"], "no class or function Mine"),
        (["walk", *HURRIED, "--out", "o", "--vary", "speed=1:2"], "traffic.from_left.speed_kmh"),
        (["walk", *HURRIED, "--out", "o", "--vary", "parked_share=0,1:0,5"], "decimal points"),
        (["walk", *HURRIED, "--out", "o", "--vary", "parked_share=2:3"], "no valid scenario"),
    ],
)
def test_bad_options_are_named_and_leave_nothing(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SalbridgeError, match=re.escape(cause)):
        app(arguments, standalone_mode=False)
    assert not list(tmp_path.iterdir())
