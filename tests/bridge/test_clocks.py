"""A tracker and a simulator with clocks of their own, through the real recorder and reader. The network is drawn."""

import time

import numpy as np
import pytest

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.bridge.clocks import RoundTrip, fit_clock
from salbridge.bridge.handlers import Arrival, Source
from salbridge.bridge.wire import pack
from salbridge.recorder.reading import open_recording
from salbridge.recorder.recorder import Recorder
from salbridge.recorder.seats import tracking_for
from salbridge.workflows.serve import background_bridge
from tests.rigs import MS, segments

S, WALL_NS = 10**9, 18 * 10**17


def simulator_ns(true_ns):
    return round(true_ns * (1 - 100e-6)) + 5 * 10**12


def tracker_ns(true_ns):
    return round(true_ns * (1 + 100e-6)) - 7 * 10**15


def leg_ns(rng, busy_share):
    """A quarter of a millisecond, jitter of 1 ms, and now and then a wait behind a frame."""
    return int(MS * (0.25 + rng.exponential(1) + rng.exponential(30) * (rng.random() < busy_share)))


def record(folder, seed, seconds, runs):
    """`runs` has each bridge's first and last second, and how far the wall clock has stepped when it starts."""
    rng, trial = (
        np.random.default_rng(seed),
        m.TrialStart(seq=1, time_ns=simulator_ns(0), trial="t", participant="p", scenario="s"),
    )
    moments = range(0, seconds * S, 50 * MS)
    gaze = [(t, m.Gaze(seq=n, time_ns=tracker_ns(t))) for n, t in enumerate(moments, 1)]
    own = [(0, trial), *((t, m.World(seq=n, time_ns=simulator_ns(t), things=())) for n, t in enumerate(moments, 2))]
    for index, (start_s, end_s, step_s) in enumerate(runs):
        arrivals, origin_ns = [], WALL_NS + step_s * S
        for name, clock, waiting, open_trial in (("sim", simulator_ns, own, trial), ("eyes", tracker_ns, gaze, None)):
            hello = m.Hello(protocol=1, stream=name)
            source = Source(hello, pack(hello).header, f"run-{index}", lambda _: None)
            while waiting and waiting[0][0] < end_s * S:
                made_ns, message = waiting.pop(0)
                arrivals.append(Arrival(source, open_trial, pack(message), origin_ns + max(made_ns, start_s * S) + MS))
            for sent_ns in range(start_s * S + 100 * MS, end_s * S, 250 * MS):
                stamped_ns = sent_ns + leg_ns(rng, 0.05)
                echo = m.Echo(bridge_ns=origin_ns + sent_ns, time_ns=clock(stamped_ns))
                if rng.random() > 0.2:
                    back_ns = origin_ns + stamped_ns + leg_ns(rng, 0.6 if name == "sim" else 0.05)
                    arrivals.append(Arrival(source, open_trial, pack(echo), back_ns))
        recorder = Recorder(folder, {})
        assert all(map(recorder.submit, sorted(arrivals, key=lambda each: each.received_ns)))
        recorder.close()
    return [simulator_ns(t) for t in moments]


def joined_ns(folder):
    recording = open_recording(folder)
    (segment,) = (each for each in recording.segments() if each.trial)
    return [gaze.time_ns for gaze in tracking_for(segment, recording).gaze]


@pytest.mark.parametrize(
    ("seconds", "runs"),
    [
        (15, [(0, 15, 0)]),
        (150, [(0, 150, 0)]),
        (60, [(0, 8, 0), (52, 60, 0)]),
        (60, [(0, 20, 0), (25, 40, 0), (41, 60, 0)]),
    ],
)
def test_offset_drift_jitter_and_gaps_leave_under_half_a_millisecond(tmp_path, seconds, runs):
    for seed in range(5):
        truth_ns = record(tmp_path / str(seed), seed, seconds, runs)
        assert np.abs(np.subtract(joined_ns(tmp_path / str(seed)), truth_ns)).max() < 0.5 * MS


@pytest.mark.parametrize("step_s", [-3600, -7, 3600])
def test_a_step_of_the_wall_clock_between_two_bridges_changes_nothing(tmp_path, step_s):
    record(tmp_path / "steady", 0, 30, [(0, 10, 0), (14, 30, 0)])
    record(tmp_path / "stepped", 0, 30, [(0, 10, 0), (14, 30, step_s)])
    assert len(joined_ns(tmp_path / "steady")) == 600
    assert joined_ns(tmp_path / "stepped") == pytest.approx(joined_ns(tmp_path / "steady"), abs=10)


def test_a_step_of_the_wall_clock_under_a_running_bridge_changes_nothing(recordings, monkeypatch):
    with background_bridge(recordings) as server, Client(server.address) as sim:
        sim.start_trial(time.perf_counter_ns(), "p01")
        for step_ns in (0, 3600 * S, -86400 * S):
            monkeypatch.setattr(time, "time_ns", lambda step_ns=step_ns: WALL_NS + step_ns)
            monkeypatch.setattr(time, "time", lambda: time.time_ns() / S)
            sim.send_gaze(time.perf_counter_ns(), None)
            time.sleep(0.4)  # for a probe
    (segment,) = segments(recordings)
    clock = fit_clock(*segment.probes.values())
    assert all(abs(segment.received_ns[each.seq] - clock(each.time_ns)) < 60 * S for each in segment.messages)
    assert (len(segment.messages), len(list(recordings.iterdir()))) == (5, 1)


def test_a_clock_that_runs_at_another_speed_is_fitted():
    trips = [RoundTrip(n * S, 3 * (n * S + MS), n * S + 2 * MS) for n in range(10)]
    assert fit_clock(trips)(3 * 20 * S) == pytest.approx(20 * S, abs=1000)
