"""A study driving a simulator that is written from the docs, and the built-in street."""

import json
import time

import pandas as pd
import pytest

from salbridge import Client, Task
from tests.commands import inspect
from tests.operating import Operator, console, write_plan
from tests.rigs import AHEAD, FOV, HERE, eventually, picture, refusal, salbridge, segments


class Engine:
    def __init__(self, address, **options):
        self.client, self.known = Client(address, **options), set()

    def expect(self, name):
        def heard():
            return next(
                (c for c in self.client.commands(0.1) if c.name == name and c.arguments.get("id") not in self.known),
                None,
            )

        return eventually(heard)

    def start(self):
        task = Task.of(self.expect("run"))
        self.known.add(task.id)
        self.client.start_task(time.perf_counter_ns(), task)
        self.client.send_frame(time.perf_counter_ns(), picture(), HERE, AHEAD, FOV)
        return task

    def end(self, outcome="completed"):
        self.client.end_trial(time.perf_counter_ns(), outcome)
        self.client.flush()

    def obey_stop(self):
        text = self.expect("stop").arguments.get("text")
        self.end("aborted")
        return text


def test_repeat_skip_sickness_and_another_day(serve, recordings, tmp_path):
    block = {"name": "one", "risky": True, "instruction": "Über die Straße, 请", "conditions": {"light": "=dusk"}}
    plan = write_plan(
        tmp_path / "plan.yaml", check=None, scenarios=list("abcd"), blocks=[block], conditions={"lab": "007"}
    )
    bridge = serve("--plan", plan)
    operator, engine = Operator(bridge.console), Engine(bridge.address)
    with engine.client:
        assert "consent" in operator.ask("start", participant="p1")["error"]
        operator.do("start", participant=" p1 ", consent=True)
        first = engine.start()
        assert (first.participant, first.instruction, first.cue_s) == ("p1", block["instruction"], 1)
        engine.end()
        assert (engine.start().instruction, operator.do("repeat", index=1)) == ("", [])
        engine.obey_stop()
        assert (step := engine.start().step) and (step.index, step.attempt) == (1, 2)
        operator.do("repeat", index=0)
        engine.end()
        again = engine.start()
        assert (again.scenario, again.seed, again.step.attempt) == (first.scenario, first.seed, 2)
        engine.end()
        engine.start()
        for change_of_mind in ("repeat", "skip"):
            operator.do(change_of_mind, index=1)
        assert operator.until(bool)["steps"][1]["status"] == "done"
        operator.do("skip", index=2)
        engine.obey_stop()
        assert engine.start().step.index == 3
        operator.do("sickness")
        assert "take off the headset" in engine.obey_stop()
    bridge.kill()

    bridge = serve()  # with another plan, which the session does not take
    operator, engine = Operator(bridge.console), Engine(bridge.address)
    with engine.client:
        assert "spelling" in operator.ask("start", participant="P1", consent=True)["error"]
        assert "Resume it" in operator.ask("start", participant="p1", consent=True)["error"]
        operator.do("resume", session=operator.state()["sessions"][0]["id"])
        assert operator.until(lambda session: not session["loading"])["doing"] == "Stopped for motion sickness."
        operator.do("resume")
        last = engine.start()
        assert (last.step.index, last.step.attempt, last.instruction) == (3, 2, block["instruction"])
        assert last.step.sitting != first.step.sitting
        engine.end("aborted")
        assert "aborted" in operator.until(lambda session: session["paused"])["doing"]
        operator.do("resume")
        engine.start()
        engine.end()
        assert engine.expect("stop").arguments["finished"]

    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    rows = pd.read_csv(tmp_path / "dataset" / "metadata.csv")
    steps = {trial["trial"]: trial["step"] for trial in inspect(recordings)["by_trial"]}
    assert [(steps[trial]["index"], steps[trial]["attempt"]) for trial in rows.trial] == [(1, 2), (0, 2), (3, 3)]
    assert set(zip(rows.condition_lab, rows.condition_light, strict=True)) == {("'007", "'=dusk")}
    salbridge("dataset", recordings, "--out", tmp_path / "all", "--all-attempts")
    assert len(pd.read_csv(tmp_path / "all" / "metadata.csv")) == 8
    assert "accuracy is unknown" in refusal("dataset", recordings, "--out", tmp_path / "no", "--worst-accuracy-deg", 9)
    (journal,) = (json.loads(path.read_bytes()) for path in recordings.glob("sessions/*.json"))
    assert {"Consent noted.", "Skipped step 2.", "Stopped for motion sickness."} <= {line for _, line in journal["log"]}


def test_a_trial_that_ends_while_the_bridge_is_away_is_not_asked_for_again(serve, tmp_path):
    plan = write_plan(tmp_path / "plan.yaml", check=None)
    bridge = serve("--plan", plan)
    engine = Engine(bridge.address)
    with engine.client:
        Operator(bridge.console).do("start", participant="p1", consent=True)
        engine.start()
        engine.client.flush()
        bridge.kill()
        operator = Operator(serve(address=bridge.address).console)
        operator.do("resume", session=operator.state()["sessions"][0]["id"])
        engine.known.add(engine.expect("run").arguments["id"])
        engine.end()
        assert engine.start().step.index == 1


def test_a_bad_check_waits_for_the_operator_and_can_exclude_trials(serve, launch, recordings, tmp_path):
    practice = {"minutes": 0.05, "scenario": "zebra"}
    bridge = serve("--plan", write_plan(tmp_path / "plan.yaml", scenarios=["zebra"], practice=practice))
    street = launch(
        "simulate", "--follow", "--connect", bridge.address, "--speed", 0, "--width", 64, "--offset-up-deg", 3
    )
    operator = Operator(bridge.console)
    operator.do("start", participant="synthetic-1", consent=True)
    assert "accuracy 3.0" in operator.until(lambda session: session["check_failed"])["doing"].replace("2.99", "3.0")
    operator.do("ignore_check")
    assert street.wait(120) == 0
    kinds = [segment.trial.kind for segment in segments(recordings) if segment.trial]
    assert kinds == ["calibration", "practice", "trial", "calibration"]
    spans = [segment.span_ns for segment in segments(recordings) if segment.messages]
    assert max(spans)[1] - min(spans)[0] < 200e9, "every stamp is from one clock"
    found = inspect(recordings)
    assert (found["trials"], found["frames"], found["warnings"]) == (1, found["by_trial"][0]["frames"], [])
    assert [check["result"]["accuracy_deg"] for check in found["checks"]] == pytest.approx([3, 3], abs=0.03)
    salbridge("export", recordings, "--out", tmp_path / "csv")
    checks, runs, events = (pd.read_csv(tmp_path / "csv" / f"{name}.csv") for name in ("checks", "trials", "events"))
    for table, wanted in ((checks, found["checks"][0]["result"]), (runs, found["by_trial"][0]["measures"])):
        known = {name: value for name, value in wanted.items() if value is not None}
        assert known and table.loc[0, list(known)].to_dict() == pytest.approx(known, abs=1e-3)
    assert (runs.time_ns[0] - events[events.name == "cue"].time_ns).between(1e9, 1.01e9).any()
    assert "worse than 2.5" in refusal("dataset", recordings, "--out", tmp_path / "no", "--worst-accuracy-deg", 2.5)


def test_a_scenario_that_the_simulator_lacks_is_named(launch, recordings, tmp_path):
    with console(recordings, write_plan(tmp_path / "plan.yaml", check=None, scenarios=["tunnel"])) as (
        bridge,
        operator,
    ):
        operator.do("start", participant="early", consent=True)
        launch("simulate", "--follow", "--connect", bridge.address, "--speed", 0, "--width", 64)
        assert "no scenario 'tunnel'" in operator.until(lambda session: session["paused"])["doing"]
        operator.do("close")
        assert "no scenario tunnel" in operator.ask("start", participant="late", consent=True)["error"]


def test_no_session_starts_while_nothing_is_recorded(serve):
    assert (
        "not recording" in Operator(serve("--no-record").console).ask("start", participant="p", consent=True)["error"]
    )
