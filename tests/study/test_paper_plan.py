import itertools
from collections import Counter

import pandas as pd
import pytest
import yaml
from msgspec.structs import asdict

from salbridge.bridge import messages as m
from salbridge.recorder.assessment import judge_check, measure_trial
from salbridge.recorder.reading import open_recording
from salbridge.recorder.seats import tracking_for
from salbridge.simulator.street.scenario import scenario_files
from salbridge.study.plan import PAPER
from tests.operating import Operator
from tests.rigs import free_address, salbridge


def done(session):
    return int(session["count"].split()[0])


def read_back(recordings):
    """The completed checks, the trials, and when each cue came."""
    recording, checks, runs, cues = open_recording(recordings), [], [], []
    for segment in recording.segments():
        cues += [event.time_ns for event in segment.of(m.Event) if event.name == "cue"]
        if (trial := segment.trial) and segment.outcome == "completed":
            tracking, (start_ns, end_ns) = tracking_for(segment, recording), segment.span_ns
            if trial.kind == "calibration":
                checks.append(asdict(judge_check(segment, tracking)))
            elif trial.kind == "trial":
                measures = asdict(measure_trial(segment, tracking))
                runs.append(asdict(trial) | measures | {"duration_s": (end_ns - start_ns) / 1e9})
    return pd.DataFrame(checks), pd.DataFrame(runs), pd.Series(cues)


def test_a_synthetic_participant_completes_it_although_serve_is_killed(serve, launch, recordings, tmp_path):
    address = free_address()
    plan = yaml.safe_load(PAPER.read_bytes())
    plan["practice"]["minutes"] = 0.1  # the rest is as it is
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    first = serve("--plan", tmp_path / "plan.yaml", address=address)
    faults = "--true-delay-ms", 83, "--offset-left-deg", 1.2, "--offset-up-deg", -0.5
    street = launch("simulate", "--follow", "--connect", address, "--speed", 0, "--width", 64, *faults)
    operator = Operator(first.console)
    operator.do("start", participant="synthetic-1", consent=True)
    operator.until(lambda session: done(session) >= 17 and session["doing"] == "Running.", seconds=400, every_s=0.5)
    first.kill()

    operator = Operator(serve(address=address).console)
    (earlier,) = operator.state()["sessions"]
    operator.do("resume", session=earlier["id"])
    assert done(operator.until(lambda session: session["state"] == "finished", seconds=600, every_s=1)) == 48
    assert street.wait(30) == 0, street.stdout.read()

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

    checks, runs, cues = read_back(recordings)
    assert len(checks) == 6  # at the start, after each block, and after the resume
    assert list(checks.offset_left_deg) == pytest.approx([1.2] * 6, abs=0.05)
    assert list(checks.offset_up_deg) == pytest.approx([-0.5] * 6, abs=0.05)
    assert list(checks.delay_ms) == pytest.approx([83] * 6, abs=1)
    assert list(checks.precision_deg) == pytest.approx([0.1] * 6, abs=0.01)  # 0.05° on each axis of two samples
    runs = runs[runs.trial.isin(trials.trial)].set_index("trial")
    assert (frames.groupby("trial").time_ns.min() == runs.time_ns.sort_index()).all()
    assert all((start - cues).between(5e9, 5.01e9).any() for start in runs.time_ns)
    assert runs[["waiting_s", "crossing_speed_m_s", "collisions"]].notna().all(axis=None)
    assert runs.accepted_gap_s.notna().mean() > 0.6
    assert runs[runs.risky].waiting_s.mean() < runs[~runs.risky].waiting_s.mean()
