import itertools
import time
from collections import Counter

import pandas as pd
import pytest

from salbridge.simulator.street.scenario import scenario_files
from tests.operating import Operator
from tests.rigs import free_address, salbridge


def done(session):
    return int(session["count"].split()[0])


def test_a_synthetic_participant_completes_it_although_serve_is_killed(serve, launch, recordings, tmp_path):
    address, started_s = free_address(), time.monotonic()
    first = serve(address=address)
    faults = "--true-delay-ms", 83, "--offset-left-deg", 1.2, "--offset-up-deg", -0.5
    street = launch("simulate", "--follow", "--connect", address, "--speed", 0, "--width", 64, *faults)
    operator = Operator(first.console)
    operator.do("start", participant="synthetic-1", consent=True)
    operator.until(lambda session: done(session) >= 17 and session["doing"] == "Running.", seconds=400)
    first.kill()

    operator = Operator(serve(address=address).console)
    (earlier,) = operator.state()["sessions"]
    operator.do("resume", session=earlier["id"])
    assert done(operator.until(lambda session: session["state"] == "finished", seconds=600)) == 48
    assert street.wait(30) == 0, street.stdout.read()
    took_s = time.monotonic() - started_s

    salbridge("dataset", recordings, "--out", tmp_path / "dataset", "--worst-accuracy-deg", 1.5)
    frames = pd.read_csv(tmp_path / "dataset" / "metadata.csv")
    trials = frames.drop_duplicates("trial")
    wanted = itertools.product(scenario_files(), (False, True), (False, True))
    assert Counter(zip(trials.scenario, trials.time_pressure, trials.risky, strict=True)) == Counter(wanted)
    assert [len(list(run)) for _, run in itertools.groupby(trials.block)] == [12] * 4
    assert set(frames.outcome) == {"completed"}
    assert frames.groupby("trial").time_ns.diff().dropna().between(333e6, 334e6).all()
    assert frames.gaze_delay_ms.between(82, 84).all()
    assert frames[["accuracy_deg", "accuracy_after_deg"]].stack().dropna().between(1.25, 1.35).all()

    salbridge("export", recordings, "--out", tmp_path / "csv")
    checks, runs, events = (pd.read_csv(tmp_path / "csv" / f"{name}.csv") for name in ("checks", "trials", "events"))
    assert len(checks) == 6  # at the start, after each block, and after the resume
    assert list(checks.offset_left_deg) == pytest.approx([1.2] * 6, abs=0.05)
    assert list(checks.offset_up_deg) == pytest.approx([-0.5] * 6, abs=0.05)
    assert list(checks.delay_ms) == pytest.approx([83] * 6, abs=1)
    assert list(checks.precision_deg) == pytest.approx([0.1] * 6, abs=0.01)  # 0.05° on each axis of two samples
    runs = runs[runs.trial.isin(trials.trial)].set_index("trial")
    assert (frames.groupby("trial").time_ns.min() == runs.time_ns.sort_index()).all()
    cues = events[events.name == "cue"].time_ns
    assert all((start - cues).between(5e9, 5.01e9).any() for start in runs.time_ns)
    assert runs[["waiting_s", "crossing_speed_m_s", "collisions"]].notna().all(axis=None)
    assert runs.accepted_gap_s.notna().mean() > 0.6
    assert runs[runs.risky].waiting_s.mean() < runs[~runs.risky].waiting_s.mean()
    assert took_s < runs.duration_s.sum()
