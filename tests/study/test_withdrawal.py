import shutil
import time

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.recorder.reading import open_recording
from salbridge.recorder.seats import tracking_for
from tests.commands import inspect
from tests.rigs import AHEAD, FOV, HERE, picture, refusal, salbridge, segments


def test_it_asks_first_deletes_only_that_person_and_names_what_was_made(
    street_recording, street_dataset, model, tmp_path
):
    folder = shutil.copytree(street_recording, tmp_path / "lab" / "recordings")
    moved = shutil.copytree(model, tmp_path / "drive" / "models" / "best")
    salbridge("export", folder, "--out", tmp_path / "tables")
    salbridge("dataset", next(folder.glob("*synthetic-0*")), "--out", tmp_path / "lab" / "others")
    assert "synthetic-0, synthetic-1, synthetic-2" in refusal("withdraw", "synthetic", "--record", folder)
    for typed in ("", "y\n"):
        assert "nothing was deleted" in refusal("withdraw", "synthetic-1", "--record", folder, input=typed)
    assert inspect(folder)["trials"] == 3

    said = salbridge(
        "withdraw", "synthetic-1", "--record", folder, "--search", tmp_path / "drive", input="synthetic-1\n"
    )
    for named in (f"dataset: {street_dataset}", f"model: {model}", f"model: {moved}", f"export: {tmp_path / 'tables'}"):
        assert named in said
    assert "others" not in said
    found = inspect(folder)
    assert ([trial["participant"] for trial in found["by_trial"]], found["lost"]) == (["synthetic-0", "synthetic-2"], 0)


def test_a_separate_tracker_s_samples_go_with_their_person(bridge, recordings):
    """The gaze's x tells who wears the headset."""
    with Client(bridge.address) as sim, Client(bridge.address) as tracker:

        def wear(person, seconds):
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                tracker.send_gaze(time.perf_counter_ns(), (person, 0, -1))
                time.sleep(0.01)

        for person in (1, 2, 3):
            wear(person, 0.3)
            sim.start_trial(time.perf_counter_ns(), f"p{person}")
            sim.flush()
            wear(person, 0.8)
            sim.send_frame(time.perf_counter_ns(), picture(), HERE, AHEAD, FOV)
            sim.end_trial(time.perf_counter_ns())
            time.sleep(0.01)  # a sample on the very edge would change sides with the probes that are deleted
            wear(person, 1.3)

    def joined():
        recording = open_recording(recordings)
        trials = (segment for segment in recording.segments() if segment.trial)
        return {
            s.trial.participant: [
                g.seq for g in tracking_for(s, recording).gaze if s.span_ns[0] < g.time_ns < s.span_ns[1]
            ]
            for s in trials
        }

    before = joined()
    assert all(len(gazes) > 20 for gazes in before.values())
    salbridge("withdraw", "p2", "--record", recordings, "--yes")
    assert {gaze.direction[0] for segment in segments(recordings) for gaze in segment.of(m.Gaze)} == {1, 3}
    assert joined() == {name: before[name] for name in ("p1", "p3")}
