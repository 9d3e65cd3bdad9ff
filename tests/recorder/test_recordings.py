import shutil
import time

import msgspec
import numpy as np
import pandas as pd
import pytest

from salbridge import Client, Eye
from salbridge.bridge.messages import Gaze
from salbridge.bridge.wire import pack
from salbridge.recorder.container import RecordingFile
from salbridge.recorder.reading import open_recording
from salbridge.workflows.serve import background_bridge
from tests import scenes
from tests.commands import inspect
from tests.rigs import AHEAD, FOV, HERE, MS, codes, picture, refusal, salbridge

NAMES = ["007", "NA", "1e5", "=cmd|' /C calc'!A0", "../../x", "CON", 'Jörg, "J"\nM', "<b>p</b>", "'007", "True"]


def short_trial(sim, participant, seconds=0.2, gaze=lambda t: (t / 50, 0, -1), head=lambda t: (t, 1.6, 0)):
    sim.start_trial(0, participant)
    for tick in range(round(seconds * 100)):
        sim.send_head(tick * 10 * MS, head(tick / 100), AHEAD)
        sim.send_gaze(tick * 10 * MS, gaze(tick / 100))
    sim.send_frame(100 * MS, picture(), HERE, AHEAD, FOV)
    sim.end_trial(round(seconds * 1e9))


def test_two_bridges_on_one_folder_overwrite_nothing(recordings):
    with background_bridge(recordings) as first, background_bridge(recordings) as second:
        for server in (first, second, first, second):
            with Client(server.address) as sim:
                short_trial(sim, "p01")
    found = inspect(recordings)
    assert (found["files"], found["trials"], found["gaze_samples"]) == (4, 4, 80)


def test_a_taken_name_gets_a_number(bridge, recordings):
    with Client(bridge.address) as sim:
        short_trial(sim, "p01")
    ((file,),) = open_recording(recordings).groups
    before = file.path.read_bytes()
    second = RecordingFile(file.path, file.preamble)
    second.finish()
    assert (second.path.stem, file.path.read_bytes()) == (file.path.stem + "-2", before)


def test_a_long_trial_is_split_into_minutes_and_read_as_one(bridge, recordings):
    with Client(bridge.address) as sim:
        sim.start_trial(0, "p01")
        for second in range(150):
            sim.send_gaze(second * 10**9, (second / 1000, 0, -1))
        sim.end_trial(150 * 10**9)
    first, middle, last = sorted(recordings.iterdir(), key=lambda path: int(path.stem.split("_")[-1]))
    shutil.copy(middle, recordings / "a copy.mcap")
    found = inspect(recordings)
    assert (found["trials"], found["gaze_samples"], found["duration_s"], found["warnings"]) == (1, 150, 150, [])
    assert "incomplete" in codes(inspect(last))
    (recordings / "a copy.mcap").unlink()
    middle.unlink()
    assert inspect(recordings)["lost"] == 61
    assert inspect(first)["lost"] == 0


@pytest.mark.parametrize(
    ("trial", "expected"),
    [
        ({}, set()),
        ({"gaze": lambda t: None if 0.5 < t < 2.3 else (t / 50, 0, -1)}, set()),
        ({"gaze": lambda t: None if 0.5 < t < 2.6 else (t / 50, 0, -1)}, {"gaze-missing"}),
        ({"gaze": lambda t: None}, {"gaze-missing"}),
        ({"gaze": lambda t: (min(t, 0.8) / 50, 0, -1)}, {"gaze-frozen"}),
        ({"head": lambda t: (min(t, 0.8), 1.6, 0)}, {"head-frozen"}),
        ({"head": lambda t: (min(t, 1.2), 1.6, 0)}, set()),
    ],
)
def test_inspect_warns_after_two_bad_seconds(bridge, recordings, trial, expected):
    with Client(bridge.address) as sim:
        short_trial(sim, "p01", seconds=3, **trial)
    assert codes(inspect(recordings)) == expected


def test_export_holds_every_sample_exactly(bridge, recordings, tmp_path):
    start = 2**62 + 1
    with Client(bridge.address) as sim:
        sim.start_trial(start, "p01", risky=True)
        sim.send_head(start + 1, (0.1, 1 / 3, -2), (0.1, 0.2, 0.3, 0.9273618495495703))
        sim.send_gaze(start + 2, (0.25, -1e-9, -1), left=Eye(pupil_mm=3.5))
        sim.send_gaze(start + 3, None)
    salbridge("export", recordings, "--format", "csv", "--out", tmp_path / "csv")
    gaze, head = ((tmp_path / "csv" / name).read_text().splitlines() for name in ("gaze.csv", "head.csv"))
    assert [line.split(",")[:5] for line in gaze] == [
        ["time_ns", "valid", "x", "y", "z"],
        [str(start + 2), "1", "0.25", "-1e-09", "-1.0"],
        [str(start + 3), "0", "", "", ""],
    ]
    assert head[0].startswith("time_ns,x,y,z,qx,qy,qz,qw,")
    assert head[1].startswith(f"{start + 1},0.1,0.3333333333333333,-2.0,0.1,0.2,0.3,0.9273618495495703,")
    row = pd.read_csv(tmp_path / "csv" / "gaze.csv").iloc[0]
    assert (row.left_pupil_mm, row.participant, row.risky) == (3.5, "p01", True)
    assert "already exists" in refusal("export", recordings, "--out", tmp_path / "csv")
    written = sorted(path.stem for path in (tmp_path / "csv").iterdir())
    assert written == ["checks", "events", "frames", "gaze", "head", "pointer", "targets", "trials", "world"]


def test_any_name_stays_text_in_paths_tables_and_cards(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        for name in NAMES:
            short_trial(sim, name)
    assert [trial["participant"] for trial in inspect(recordings)["by_trial"]] == NAMES
    assert len(list(recordings.glob("2*.mcap"))) == len(NAMES)
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    salbridge("export", recordings, "--out", tmp_path / "csv")
    for table in ("dataset/metadata.csv", "csv/gaze.csv", "csv/head.csv"):
        cells = list(pd.read_csv(tmp_path / table).participant.unique())
        assert [cell.removeprefix("'") for cell in cells] == NAMES
        assert {"'007", "'NA", "'1e5", "'True", "'" + NAMES[3], "CON"} < set(cells)
    assert "<b>" not in (tmp_path / "dataset" / "README.md").read_text("utf-8")


def test_what_is_not_a_recording_gets_a_clear_message(tmp_path):
    assert "does not exist" in refusal("inspect", tmp_path / "nowhere")
    assert "holds no recordings" in refusal("inspect", tmp_path)
    (tmp_path / "log.csv").write_text("time;x\n1;2\n")
    assert "salbridge import" in refusal("inspect", tmp_path / "log.csv")


def test_a_newer_format_asks_for_an_update(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        short_trial(sim, "p01")
    ((file,),) = open_recording(recordings).groups
    newer = RecordingFile(tmp_path / "newer.mcap", msgspec.structs.replace(file.preamble, format=99))
    newer.write(pack(Gaze(seq=1, time_ns=0)), 0)
    newer.finish()
    assert "has format 99" in refusal("inspect", newer.path)


@pytest.mark.parametrize("honest_clock", [True, False])
def test_a_separate_tracker_on_another_clock_is_joined_through_probes(bridge, recordings, tmp_path, honest_clock):
    offset_ns, point, start_ns = 12_345 * 10**9, np.array([0.5, 2.0, -14.0]), time.perf_counter_ns()
    clock = (lambda: time.perf_counter_ns() + offset_ns) if honest_clock else time.perf_counter_ns
    truth = []
    with (
        Client(bridge.address, seat="booth") as sim,
        Client(bridge.address, seat="booth", gaze_delay_ms=50, clock=clock) as tracker,
        Client(bridge.address, seat="next door") as neighbour,
    ):
        sim.start_trial(start_ns, "p01")
        for tick in range(300):
            t, now_ns = tick / 120, start_ns + tick * 10**9 // 120
            time.sleep(max(0, now_ns - time.perf_counter_ns()) / 1e9)
            position, rotation = pose = scenes.turning_head(t)
            tracker.send_head(now_ns + offset_ns, position, rotation.as_quat())
            tracker.send_gaze(now_ns + offset_ns + 50 * MS, rotation.inv().apply(point - position))
            neighbour.send_gaze(now_ns, (0.3, 0, -1))
            if tick % 40 == 20:
                sim.send_frame(
                    now_ns, picture(0, scenes.WIDTH, scenes.HEIGHT), position, rotation.as_quat(), scenes.FOV
                )
                truth.append(scenes.pixel_of(point, pose))
        sim.end_trial(now_ns)
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    gaze = scenes.tables(tmp_path / "dataset")[0][["gaze_x", "gaze_y"]].to_numpy()
    assert ("gaze-unjoined" in codes(inspect(recordings))) != honest_clock
    if not honest_clock:
        assert np.isnan(gaze).all()
        return
    assert np.abs(gaze - truth).max() < 0.1

    with background_bridge(tmp_path / "again") as server:
        salbridge("replay", recordings, "--connect", server.address, "--speed", 0)
    salbridge("dataset", tmp_path / "again", "--out", tmp_path / "replayed")
    assert np.array_equal(scenes.tables(tmp_path / "replayed")[0][["gaze_x", "gaze_y"]], gaze)
    assert inspect(tmp_path / "again")["gaze_samples"] == 600
