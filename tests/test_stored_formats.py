"""What a release stored must open in every later one. Never change the samples; add a folder for each new version.

They hold one second of a synthetic trial, and tiny models trained on it from random weights.
"""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from salbridge import Context
from salbridge.bridge import messages as m
from salbridge.model.inference import Model
from salbridge.model.network.weights import stored_network
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.study.sessions import read_session
from tests.commands import inspect
from tests.rigs import salbridge, segments

FIRST, SECOND = (Path(__file__).parent / "formats" / version for version in "12")


def test_recording_format_1():
    (segment,) = segments(FIRST / "recording.mcap")
    assert (segment.trial.participant, segment.trial.context, segment.outcome) == (
        "007",
        Context(True, False),
        "aborted",
    )
    assert (segment.hello.gaze_delay_ms, segment.hello.synthetic, sum(map(len, segment.lost))) == (50, True, 2)
    assert [len(segment.of(kind)) for kind in (m.Head, m.Gaze, m.World, m.Frame)] == [120, 114, 3, 4]
    assert segment.of(m.Gaze)[5].direction == (0.0009634970937255627, 0.00682143781949392, -0.9999762695481452)
    assert segment.of(m.Head)[5].body == (0.0, -0.38928622667703267, 0.0, 0.9211168404277266)
    pixels = b"".join(part for frame in segment.of(m.Frame) for part in segment.parts(frame))
    assert hashlib.sha256(pixels).hexdigest() == "c50982a4915c08389cb654f86fce7bbe154f11ad4c722bbe844bffd00a3f7c7b"
    assert segment.probes


def test_dataset_format_1_opens_and_is_what_its_recording_still_gives(tmp_path):
    salbridge("dataset", FIRST / "recording.mcap", "--out", tmp_path / "new", "--sigma-deg", 5)
    stored, built = (read_dataset(folder).examples for folder in (FIRST / "dataset", tmp_path / "new"))
    assert [(each.participant, each.context, each.size, each.synthetic) for each in stored] == [
        ("007", Context(True, False), (48, 36), True)
    ] * 3
    assert stored[1].fixations == pytest.approx(np.array([[23.634, 16.580]]), abs=1e-3)
    for old, new in zip(stored, built, strict=True):
        assert old.fixations == pytest.approx(new.fixations, abs=0.01)
        assert len(old.files) == 6
        assert np.array_equal(read_picture(old.files["images"]), read_picture(new.files["images"]))


def test_model_format_1():
    maps = Model(FIRST / "model").predict(read_picture(FIRST / "dataset/images/000001.png"), Context(True, False))
    assert np.allclose(maps, np.load(FIRST / "prediction.npy"), atol=1e-3)
    assert stored_network(FIRST / "model").shape.width == 64


def test_model_format_2():
    rgb, turns = read_picture(FIRST / "dataset/images/000001.png"), [1, 0, 3, 0, 6, -1, 9, -1]
    maps = Model(SECOND / "model").predict(rgb, Context(True, False), head_turns=turns)
    assert np.allclose(maps, np.load(SECOND / "prediction.npy"), atol=1e-3)
    assert stored_network(SECOND / "model").shape.head_motion


def test_recording_format_2():
    check, trial = segments(SECOND / "recordings")
    assert [(each.trial.kind, each.trial.step.index) for each in (check, trial)] == [("calibration", 0), ("trial", 1)]
    assert (trial.trial.conditions, trial.trial.site.goal, trial.lost) == ({"lab": "007"}, (3, 0, -7.8), [])
    assert [len(trial.parts(frame)[0]) for frame in trial.of(m.Frame)] == [32 * 24 * 3] * 3
    assert inspect(SECOND / "recordings")["checks"][0]["result"]["offset_up_deg"] == pytest.approx(1, abs=0.02)


def test_session_format_1():
    session = read_session(FIRST / "session.json")
    assert (session.participant, session.state, session.skipped) == ("synthetic-1", "sick", {2})
    assert [(entry.kind, entry.block) for entry in session.entries][1:] == [
        ("trial", "hurried, risky"),
        ("calibration", ""),
    ]
    assert (session.plan.check.targets_deg, session.plan.conditions) == (((10, 5),), {"lab": "007"})
    assert session.id == segments(SECOND / "recordings")[0].trial.step.session
