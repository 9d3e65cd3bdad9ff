import hashlib
import math

import numpy as np
import pytest

from salbridge import Client, Context, InputError
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera
from salbridge.model.inference import Model
from salbridge.recorder.playback import trials_in
from salbridge.recorder.reading import open_recording, read_segment
from salbridge.simulator.replay.anew import Anew
from salbridge.simulator.replay.moments import Moments
from salbridge.simulator.replay.posing import pose_trials
from salbridge.simulator.replay.sending import Replay, replay
from salbridge.workflows.serve import background_bridge
from tests.commands import inspect
from tests.rigs import AHEAD, FOV, HERE, MS, Stranger, picture, refusal, salbridge, segments


@pytest.fixture(scope="module")
def original(two_trials):
    """The file of one trial."""
    return min(two_trials.glob("*seed-5*"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).digest() for path in files}


def built(out, *sources):
    salbridge("dataset", *sources, "--out", out)
    return contents(out)


def test_a_replay_gives_the_same_dataset_and_counts_once(two_trials, their_dataset, bridge, recordings, tmp_path):
    salbridge("replay", two_trials, "--connect", bridge.address, "--speed", 0)
    found, first = inspect(recordings), contents(their_dataset)
    assert [(trial["replayed"], trial["synthetic"]) for trial in found["by_trial"]] == [(True, True)] * 2
    assert found["warnings"] == []
    assert built(tmp_path / "alone", recordings) == first
    assert built(tmp_path / "both", recordings, two_trials)["metadata.csv"] == first["metadata.csv"]


def test_a_new_rendering_gives_the_same_pixels_or_other_settings_and_counts_once(
    original, two_trials, their_dataset, bridge, recordings, tmp_path
):
    send = lambda *options: salbridge("replay", original, "--connect", bridge.address, "--speed", 0, *options)
    send("--render")
    (source,), (anew,) = segments(original), segments(recordings)
    assert len(source.of(m.Frame)) > 20 and anew.trial.altered
    for old, new in zip(source.of(m.Frame), anew.of(m.Frame), strict=True):
        assert old.time_ns == new.time_ns and list(map(bytes, source.parts(old))) == list(map(bytes, anew.parts(new)))

    send("--width", 64, "--fov-deg", 60, "--fps", 10, "--from", 2)
    small = segments(recordings)[-1].of(m.Frame)
    assert (small[0].size, small[0].fov.right) == ((64, 48), pytest.approx(math.radians(30)))
    assert set(np.diff([frame.time_ns for frame in small])) == {100 * MS} and len(small) > len(source.of(m.Frame))
    assert small[0].time_ns - source.trial.time_ns == pytest.approx(2000 * MS, abs=9 * MS)
    first, together = contents(their_dataset), built(tmp_path / "together", recordings, two_trials)
    assert {name for name in first if together[name] != first[name]} == {"README.md", "dataset.json"}
    assert len(together) == len(first)


def test_the_driver_sees_the_person_and_no_dataset_takes_that(original, bridge, recordings, tmp_path):
    with pytest.raises(InputError, match="no instance 77777"):  # before anything is sent
        replay(open_recording(original), bridge.address, Replay(speed=0, anew=Anew(view="77777")))
    salbridge("replay", original, "--connect", bridge.address, "--speed", 0, "--view", "driver", "--width", 320)
    (segment,) = segments(recordings)
    heads, seen = {head.time_ns: head.position for head in segment.of(m.Head)}, 0
    for frame in segment.of(m.Frame):
        camera, chest = Camera.of(frame), np.subtract(heads[frame.time_ns], (0, 0.4, 0))
        if camera.lens.contains(pixel := camera.project(chest)) and math.dist(chest, frame.position) < 25:
            seen += segment.images(frame, "classes")["classes"][int(pixel[1]), int(pixel[0])] == 24
    assert seen >= 3 and 0.9 < frame.position[1] < 2.1
    assert "no usable frames" in refusal("dataset", recordings, "--out", tmp_path / "dataset")


def test_what_if_changes_the_prediction_and_not_the_recorded_context(model, recordings, tmp_path):
    with background_bridge(tmp_path / "first") as first, Client(first.address) as sim:
        for participant in ("other", "p01"):
            sim.start_trial(0, participant, time_pressure=False, risky=True)
            sim.send_frame(1, picture(), HERE, AHEAD, FOV)
            sim.send_head(400 * MS, HERE, AHEAD)
            sim.send_head(2000 * MS, HERE, AHEAD)
            sim.end_trial(2000 * MS)

    class Listener(list):
        heard = saved = lambda *_: None
        answered = lambda self, arrival, answer, latency_ns: self.append(np.frombuffer(answer.parts[0], np.float32))

    with background_bridge(recordings, model, watcher=(answers := Listener())) as server:
        salbridge("replay", tmp_path / "first", "--connect", server.address, "--trial", "p01", "--time-pressure")
        assert "--pose" in refusal("replay", tmp_path / "first", "--connect", server.address, "--render")
        assert "no trial 'p02'" in refusal("replay", tmp_path / "first", "--trial", "p02")
    assert np.array_equal(*answers, Model(model).predict(picture(), Context(True, True), FOV)[0].ravel())
    assert [segment.trial.context for segment in segments(recordings)] == [Context(False, True)]


def test_a_log_from_far_away_keeps_its_poses_and_gets_the_street_under_it(bridge, recordings, tmp_path):
    (tmp_path / "carData.txt").write_text("Used Format\n0:-412:0.1:88:0:0:0:1\n50:-412:0.1:88:0:0:0:1\n")
    salbridge("import", tmp_path / "carData.txt", "--out", tmp_path / "log")
    salbridge("replay", tmp_path / "log", "--connect", bridge.address, "--speed", 0)
    (segment,) = segments(recordings)
    (frame,) = segment.of(m.Frame)
    ground = Camera.of(frame).unproject((320.5, 479.5), segment.images(frame, "depth")["depth"][479, 320])
    assert (frame.position, ground[1]) == ((-412, 0.1, 88), pytest.approx(-1.5, abs=0.13))
    assert math.dist(segment.trial.site.goal, frame.position) < 15


def test_a_recorded_person_walks_in_a_new_trial(simulate, original, bridge, recordings):
    simulate(bridge.address, "--with", original, "--seed", 9)
    (old,), (new,) = segments(original), segments(recordings)
    for world in new.of(m.World)[::20]:
        then = min(
            old.of(m.Head), key=lambda head: abs(head.time_ns - old.trial.time_ns - world.time_ns + new.trial.time_ns)
        )
        assert min(math.dist(t.position[::2], then.position[::2]) for t in world.things if t.label == 24) < 0.03


def test_posing_ends_at_the_last_sample(bridge, recordings):
    with Client(bridge.address, seat="earlier") as sim:
        sim.start_trial(0, "p01")
        sim.send_head(0, HERE, AHEAD)
        sim.send_head(107 * MS, (2, 1.5, -1), AHEAD)
        sim.end_trial(200 * MS)
    (playback,) = trials_in(open_recording(recordings))
    with Stranger(bridge.address) as engine:
        engine.hello()
        for speed in (1, 50):
            pose_trials([playback], bridge.address, "default", speed, 0, None)
            assert engine.expect("pose", time_ns=107 * MS)["position"] == [2, 1.5, -1]
    for step_ms, times_ms in ((50, [0, 50, 100, 107]), (107, [0, 107]), (200, [0, 107])):
        moments = Moments(step_ms * MS).over(message for message, _ in playback.messages())
        assert [moment.time_ns / MS for moment in moments] == times_ms


def replayed(recordings, folder):
    """Its notices, and what arrived."""
    with background_bridge(folder) as server:
        notices = replay(open_recording(recordings), server.address, Replay(speed=0)).notices
    return notices, *segments(folder)


@pytest.mark.parametrize("in_a_trial", [True, False])
def test_a_replay_names_its_losses_as_inspect_does(bridge, recordings, tmp_path, in_a_trial):
    with Client(bridge.address) as sim:
        if in_a_trial:
            sim.start_trial(0, "p01")
        for tick, gap in enumerate((("refused", 1, "no pose"), ("unrecorded", 1, ""), ("dropped", 3, ""))):
            sim.send_gaze(tick, (0, 0, -1))
            sim.send(m.Gap(time_ns=0, **dict(zip(("reason", "count", "detail"), gap, strict=True))))
    (source,), (notices, copy) = segments(recordings), replayed(recordings, tmp_path / "again")
    assert notices[-1].message.endswith(": 4 messages lost (dropped by the client; no pose)")
    assert notices[-1] == source.notices[-1] == copy.notices[-1]


def test_what_one_bridge_saved_is_replayed_although_the_next_was_told_that_it_was_dropped(recordings, tmp_path):
    for saved in (range(2, 5), range(6, 7)):
        with background_bridge(recordings) as server, Stranger(server.address) as sim:
            sim.hello()
            sim.send("trial_start", seq=1, time_ns=0, trial="t", participant="p01", scenario="zebra")
            if saved.start > 2:
                sim.send("gap", seq=2, time_ns=2, reason="dropped", count=4)
            for seq in saved:
                sim.send("gaze", seq=seq, time_ns=seq, direction=(0, 0, -1))
            sim.expect("ack", saved_seq=saved[-1])
    (source,), (notices, copy) = segments(recordings), replayed(recordings, tmp_path / "again")
    assert [gaze.time_ns for gaze in copy.of(m.Gaze)] == [2, 3, 4, 6]
    assert notices == source.notices and "1 messages lost (dropped by the client)" in notices[-1].message


def test_any_window_of_a_long_trial_in_cut_and_overlapping_files_is_what_the_whole_reader_gives(bridge, recordings):
    with Client(bridge.address, realtime=False) as sim:
        sim.start_trial(-5000 * MS, "p01")
        for tick in range(-50, 2000):
            sim.send_gaze(tick * 100 * MS, (0, 0, -1))
            if tick % 5 == 0:
                sim.send_frame((tick - 3) * 100 * MS, picture(tick % 7), HERE, AHEAD, FOV)
    paths = sorted(recordings.iterdir(), key=lambda path: int(path.stem.split("_")[-1]))
    paths[1].with_name("copy.mcap").write_bytes(paths[1].read_bytes())
    paths[1].write_bytes(paths[1].read_bytes()[:300_000])
    paths[2].write_bytes(paths[2].read_bytes()[:500_000])
    (playback,) = trials_in(open_recording(recordings))
    whole = read_segment(playback.files)
    assert len(paths) == 4 and playback.span_ns == (-5000 * MS, whole.span_ns[1])
    for start_ns in range(-4000 * MS, 201_000 * MS, 6700 * MS):
        window = playback.window(start_ns, start_ns + 2000 * MS)
        assert window.messages == [each for each in whole.messages if 0 <= each.time_ns - start_ns <= 2000 * MS]
        assert all(window.parts(frame) == whole.parts(frame) for frame in window.of(m.Frame))
    played = [message for message, _ in playback.messages()]
    assert [each for each in played if not isinstance(each, m.Gap)] == whole.messages[1:]
    assert [each.count for each in played if isinstance(each, m.Gap)] == list(map(len, whole.lost)) != []
