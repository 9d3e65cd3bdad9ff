"""A study beside a second console, odd names, a stepping wall clock, and clients that flood or come and go."""

import base64
import json
import re
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from salbridge import Client, InputError
from salbridge.bridge import messages as m
from salbridge.recorder.reading import open_recording
from salbridge.recorder.seats import tracking_for
from salbridge.study import sessions
from salbridge.study.monitor import Monitor
from salbridge.study.plan import load_plan
from salbridge.study.schedule import block_orders
from salbridge.study.withdrawal import find_withdrawal
from salbridge.workflows.serve import background_bridge
from tests.operating import ODD_NAMES, console
from tests.rigs import AHEAD, FOV, HERE, Stranger, eventually, picture, segments


def journals(recordings):
    found = (json.loads(path.read_bytes()) for path in recordings.glob("sessions/*.json"))
    return {journal["participant"]: journal for journal in found}


def close(operator, **seat):
    operator.do("pause", **seat)
    operator.do("close", **seat)


def test_two_consoles_on_one_folder_overwrite_nothing(recordings):
    with console(recordings) as (_, one), console(recordings) as (_, other):
        one.do("start", participant="p1", consent=True)
        one.do("skip", index=2)
        assert "Resume it" in other.ask("start", participant="p1", consent=True)["error"]
        (listed,) = eventually(lambda: other.state()["sessions"])
        assert "open in a console" in other.ask("resume", session=listed["id"])["error"]
        assert "open in a console" in other.ask("withdraw", participant="p1", confirmation="p1")["error"]
        with pytest.raises(InputError, match="open in a console"):
            find_withdrawal(recordings, "p1").carry_out()

        other.do("start", participant="p2", consent=True)
        assert [tuple(journals(recordings)[name]["order"]) for name in ("p1", "p2")] == block_orders(4)[:2]
        one.do("skip", index=3)
        for operator in (one, other):
            close(operator)
        other.do("resume", session=listed["id"])
        other.do("skip", index=4)
        journal = journals(recordings)["p1"]
        assert sorted(journal["skipped"]) == [2, 3, 4]
        assert [line for _, line in journal["log"] if "Skipped" in line] == [f"Skipped step {n}." for n in (2, 3, 4)]

        other.do("withdraw", participant="p1", confirmation="p1")
        assert "gone" in one.ask("resume", session=listed["id"])["error"]
    assert list(journals(recordings)) == ["p2"]


def test_a_session_that_cannot_be_saved_stops_at_once_and_stays_open(recordings):
    with console(recordings) as (_, operator):
        operator.do("start", participant="p1", consent=True)
        (path,) = recordings.glob("sessions/*.json")
        (obstacle := path.with_name(f".{path.name}.partial")).mkdir()
        operator.do("sickness")
        assert "Cannot save" in operator.ask("close")["error"]
        obstacle.rmdir()
        operator.do("close")
    assert journals(recordings)["p1"]["state"] == "sick"


def test_a_withdrawal_leaves_a_trial_that_another_bridge_is_recording(recordings):
    with console(recordings) as (_, operator), background_bridge(recordings) as other, Client(other.address) as sim:
        sim.start_trial(0, "p1")
        sim.flush()
        with looking(sim):
            assert "still being recorded" in operator.ask("withdraw", participant="p1", confirmation="p1")["error"]
        sim.end_trial(time.perf_counter_ns())
    assert [segment.outcome for segment in segments(recordings)] == ["completed"]


def test_a_withdrawal_in_the_console_deletes_no_file_that_is_being_written(recordings, monkeypatch, caplog):
    def find_slowly(*arguments):  # as in a large folder
        time.sleep(0.3)
        return find_withdrawal(*arguments)

    monkeypatch.setattr("salbridge.study.desk.find_withdrawal", find_slowly)
    with console(recordings) as (server, operator), Client(server.address) as sim:
        sim.start_trial(0, "p1")
        sim.end_trial(1)
        sim.flush()
        with looking(sim):
            operator.do("withdraw", participant="p1", confirmation="p1")
        sim.send_event(time.perf_counter_ns(), "afterwards")
    assert [(each.trial, each.messages[-1].name) for each in segments(recordings)] == [(None, "afterwards")]
    assert "NOT RECORDING" not in caplog.text


@contextmanager
def looking(client):
    """Meanwhile it sends gaze."""

    def look():
        while not over.wait(0.01):
            client.send_gaze(time.perf_counter_ns(), (0, 0, -1))

    over = threading.Event()
    (thread := threading.Thread(target=look)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def test_a_withdrawal_keeps_the_gaze_of_another_run_whose_clock_shows_the_same_time(recordings):
    """Two bridges share the folder, or the wall clock was set back between two."""
    with ExitStack() as stack:
        here, there = (stack.enter_context(background_bridge(recordings)).address for _ in range(2))
        leaver, stayer, tracker = (stack.enter_context(Client(address)) for address in (here, there, there))
        stayer.start_trial(time.perf_counter_ns(), "stays")
        stayer.flush()
        leaver.start_trial(time.perf_counter_ns(), "leaves")
        leaver.flush()
        with looking(tracker):
            time.sleep(0.8)  # for some clock probes
        for sim in (leaver, stayer):
            sim.end_trial(time.perf_counter_ns())
    find_withdrawal(recordings, "leaves").carry_out()
    recording = open_recording(recordings)
    (trial,) = (segment for segment in recording.segments() if segment.trial)
    assert trial.trial.participant == "stays"
    assert tracking_for(trial, recording).gaze


def test_sessions_keep_their_order_when_the_wall_clock_steps_back(tmp_path, monkeypatch):
    for name, hour in (("first", 12), ("second", 11), ("third", 10)):
        monkeypatch.setattr(sessions, "_now", lambda hour=hour: f"2027-01-04T{hour}:00:00+01:00")
        sessions.start_session(tmp_path, load_plan(), name)[1].release()
    assert [session.participant for session in sessions.read_sessions(tmp_path)] == ["first", "second", "third"]


def test_a_typed_name_is_only_text(recordings, tmp_path):
    with console(recordings) as (_, operator):
        for name in ODD_NAMES:
            answer = operator.ask("start", participant=name, seat=name, consent=True)
            if name.isprintable():
                assert operator.until(bool, seat=name)["participant"] == name
                close(operator, seat=name)
            else:
                assert "control character" in answer["error"]
        for seat in (" ", "x" * 201):
            assert "seat" in operator.ask("start", participant="p", seat=seat, consent=True)["error"]
        assert "gone" in operator.ask("resume", session="../x")["error"]
        operator.do("withdraw", participant="../x", confirmation="../x")
    assert journals(recordings).keys() == set(filter(str.isprintable, ODD_NAMES)) - {"../x"}
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        assert re.fullmatch(
            r"sessions/\.?([0-9a-f]{32}|starting)\.(json|lock)", path.relative_to(recordings).as_posix()
        )


@pytest.mark.parametrize(("width", "height"), [(1, 4096), (4096, 1)])
def test_a_frame_of_any_shape_makes_a_small_picture(recordings, width, height):
    with console(recordings) as (server, operator), Client(server.address) as sim:
        sim.start_trial(0, "p1")
        sim.send_frame(0, picture(0, width, height), HERE, AHEAD, FOV)
        sim.flush()
        (trial,) = operator.get("trials")
        shown = operator.views()["frame"], operator.get("moment", key=trial["key"])["picture"]
    pictures = (cv2.imdecode(np.frombuffer(base64.b64decode(uri.split(",")[1]), np.uint8), 0) for uri in shown)
    assert [sorted(each.shape) for each in pictures] == [[1, 640], [1, 960]]


def test_the_monitor_forgets_clients_that_have_left_and_keeps_little_of_a_flood(recordings):
    monitor = Monitor()
    monitor.attend("studied", "session")
    with background_bridge(recordings, watcher=monitor) as server, Stranger(server.address) as client:
        for number in range(20):
            client.hello("wanderer", seat=f"seat {number}", next_seq=1 + 10 * number)
            client.frame(1 + 10 * number, picture())
        client.send("bye")
        client.hello("flood", seat="studied")
        for seq in range(1, 601):
            client.send("event", seq=seq, time_ns=0, name="cue")
        client.send("gaze", bytes(10**6), seq=601, time_ns=0)
        client.expect("ack", saved_seq=601)
    assert list(monitor.seats) == ["studied", "seat 16", "seat 17", "seat 18", "seat 19"]
    assert [list(seat.feeds) for seat in monitor.seats.values()] == [["flood"], [], [], [], []]
    assert len(monitor.happenings) == 256
    assert sum(gaze.packet.size for gaze in monitor.seats["studied"].gazes) < 10**4


def test_a_simulator_that_leaves_before_its_end_is_saved_holds_up_nothing():
    class Stuck:
        submit, close = staticmethod(lambda _: True), staticmethod(lambda: None)

    monitor, step = Monitor(), {"session": "session", "index": 0, "attempt": 1, "sitting": ""}
    monitor.attend("default", "session")
    with background_bridge(None, watcher=monitor) as server, Stranger(server.address) as client:
        server.recorder = Stuck()
        client.hello()
        client.send("trial_start", seq=1, time_ns=0, trial="t", participant="p1", scenario="zebra", step=step)
        client.send("trial_end", seq=2, time_ns=1, outcome="completed")
        client.hello()
        assert (monitor.is_recording("p1"), len(monitor.happenings)) == (True, 1)
        client.send("bye")
        eventually(lambda: not monitor.is_recording("p1"))
    assert monitor.happenings[-1].what == m.TrialEnd(time_ns=0, outcome="interrupted")
