import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest

from salbridge import Client, Context
from salbridge.bridge.messages import Gap
from tests.commands import refusal, salbridge
from tests.rigs import AHEAD, FOV, HERE, MS, picture
from tests.scenes import tables


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def steady_trial(sim, frames, ticks=250):
    """`frames` maps a tick of 10 ms to a function that sends something then."""
    sim.start_trial(0, "p01")
    for tick in range(ticks):
        sim.send_gaze(tick * 10 * MS, (tick / 1e4, 0, -1))
        if tick in frames:
            frames[tick](tick * 10 * MS)
    sim.end_trial(ticks * 10 * MS)


def test_building_twice_gives_the_same_bytes_and_all_is_marked_synthetic(street_recording, street_dataset, tmp_path):
    assert "synthetic" in salbridge("dataset", street_recording, street_recording, "--out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(street_dataset)
    assert tables(street_dataset)[0].synthetic.all()
    assert json.loads((street_dataset / "dataset.json").read_text("utf-8"))["synthetic"] is True
    assert "Synthetic gaze" in (street_dataset / "README.md").read_text("utf-8")
    assert cv2.imread(str(street_dataset / "contact_sheet.jpg")).shape[1] == 5 * 256


def test_colour_is_stored_untouched_and_a_damaged_jpeg_is_left_out(bridge, recordings, tmp_path):
    rgb, jpeg = picture(1), cv2.imencode(".jpg", picture(2))[1].tobytes()
    with Client(bridge.address) as sim:
        sent = {10: rgb, 20: jpeg[:200], 30: jpeg}
        steady_trial(
            sim, {k: lambda t, image=image: sim.send_frame(t, image, HERE, AHEAD, FOV) for k, image in sent.items()}
        )
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    first, second = (tmp_path / "dataset" / name for name in tables(tmp_path / "dataset")[0].file_name)
    assert np.array_equal(cv2.imread(str(first))[..., ::-1], rgb)
    assert second.read_bytes() == jpeg


def test_history_does_not_cross_a_lost_message_or_a_pause(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        events = dict.fromkeys((10, 40, 70, 100, 200, 230), lambda t: sim.send_frame(t, picture(), HERE, AHEAD, FOV))
        steady_trial(sim, events | {50: lambda t: sim.send(Gap(time_ns=t, reason="dropped"))})
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    assert list(tables(tmp_path / "dataset")[1].age) == [0, 0, 1] * 3


def test_only_the_participants_camera_enters(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        views = {10: {}, 20: {"camera": "mirror"}, 30: {"camera": "ped", "pedestrian": Context(), "record": True}}
        steady_trial(
            sim, {k: lambda t, v=v: sim.send_frame(t, picture(), HERE, AHEAD, FOV, **v) for k, v in views.items()}
        )
        sim.send_frame(0, picture(), HERE, AHEAD, FOV)
    for name, options, time_ms in (("a", [], 100), ("b", ["--camera", "mirror"], 200)):
        salbridge("dataset", recordings, "--out", tmp_path / name, *options)
        assert list(tables(tmp_path / name)[0].time_ns) == [time_ms * MS]
    assert "head, mirror" in refusal("dataset", recordings, "--out", tmp_path / "c", "--camera", "ped")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "recordings"]


def test_a_frozen_trackers_gaze_is_left_out_or_marked_and_not_trained_on(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        sim.start_trial(0, "p01")
        for tick in range(300):
            sim.send_gaze(tick * 10 * MS, (0.1, 0, -1))
            if tick % 33 == 5:
                sim.send_frame(tick * 10 * MS, picture(), HERE, AHEAD, FOV)
    assert "9 of 9 frames are left out: 9 with frozen gaze" in refusal("dataset", recordings, "--out", tmp_path / "no")
    salbridge("dataset", recordings, "--out", tmp_path / "dataset", "--keep-faulty")
    assert tables(tmp_path / "dataset")[0].gaze_frozen.all()
    assert "0 frames with usable gaze" in refusal("train", tmp_path / "dataset", "--out", tmp_path / "model")


def test_stretches_without_gaze_or_with_a_frozen_head_are_left_out_and_counted(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        sim.start_trial(0, "p01")
        for tick in range(1000):
            sim.send_head(tick * 10 * MS, (0, 1.6, (300 if 300 <= tick <= 550 else tick) / 1e4), AHEAD)
            sim.send_gaze(tick * 10 * MS, None if 700 <= tick < 920 else (tick / 1e5, 0, -1))
            if tick % 50 == 25:
                sim.send_frame(tick * 10 * MS, picture(), HERE, AHEAD, FOV)
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    kept = [*range(25, 300, 50), 575, 625, 675, 925, 975]
    assert list(tables(tmp_path / "dataset")[0].time_ns // (10 * MS)) == kept
    card = (tmp_path / "dataset" / "README.md").read_text("utf-8")
    assert "9 of 20 frames are left out: 5 with a frozen head, 4 with no valid gaze" in card


def test_pandas_and_hugging_faces_imagefolder_load_it(street_dataset, tmp_path):
    load = "import datasets, sys; d = datasets.load_dataset('imagefolder', data_dir=sys.argv[1]); t = d['train']"
    load += "; print(list(d), len(t), t[3]['image'].size, t[3]['participant'], t[3]['depth'].size)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", load, street_dataset], capture_output=True, text=True, env=offline)
    rows = len(tables(street_dataset)[0])
    assert done.stdout.strip() == f"['train'] {rows} (640, 480) synthetic-0 (640, 480)", done.stderr


def test_an_existing_folder_is_left_alone_unless_it_is_empty(street_recording, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "already exists" in refusal("dataset", street_recording, "--out", tmp_path)
    assert contents(tmp_path) == {"notes.txt": b"mine"}
    (tmp_path / "empty").mkdir()
    salbridge("dataset", next(street_recording.iterdir()), "--out", ".", cwd=tmp_path / "empty")
    assert len(tables(tmp_path / "empty")[0]) > 10


CLEAN = (
    "image,observer,x,y,duration_ms\nStraße.png,007,10.5,30.25,200\ntest_01.jpg,2,50.5,8,310\ntest_01.jpg,2,64,8,90\n"
)


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos" / "images").mkdir(parents=True)
    for name in ("Straße.png", "test_01.jpg", "unseen.bmp"):
        (tmp_path / "photos" / "images" / name).write_bytes(cv2.imencode(name[-4:], picture())[1])
    (tmp_path / "photos" / "images" / "Thumbs.db").write_bytes(b"\0")

    def with_table(text):
        (tmp_path / "photos" / "fixations.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "photos"

    return with_table


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        "Study 3, pilot\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace(",", "\t").replace("image", "IMAGE ").replace("test_01.jpg", "images\\TEST_01.JPG"),
        CLEAN.replace(",", ", ").replace("Straße.png", '"Straße"'),
        CLEAN + "test_01.jpg,2,3",
        CLEAN.replace("duration_ms", "Duration (ms)").replace(",2,", ",2.0,"),
    ],
    ids=[
        "clean",
        "bom and crlf",
        "german excel",
        "title and blank rows",
        "tabs and case",
        "spaces",
        "cut short",
        "words",
    ],
)
def test_photos_import_the_same_however_the_table_was_saved(photos, tmp_path, text):
    assert "1 outside" in salbridge("import", photos(text), "--out", tmp_path / "dataset")
    metadata, fixations = tables(tmp_path / "dataset")
    assert list(metadata.file_name) == ["images/000000.png", "images/000001.jpg", "images/000002.png"]
    assert list(metadata.source_name) == ["Straße.png", "test_01.jpg", "unseen.bmp"]
    assert list(metadata.saliency_file_name.notna()) == [True, True, False]
    assert metadata.time_pressure.isna().all()
    expected = {"participant": ["'007", "'2"], "x": [10.5, 50.5], "y": [30.25, 8], "duration_ms": [200.0, 310]}
    assert fixations[list(expected)].equals(pd.DataFrame(expected))
    saliency = cv2.imread(str(tmp_path / "dataset" / metadata.saliency_file_name[0]), cv2.IMREAD_UNCHANGED)
    assert (saliency[30, 10], saliency.shape) == (255, (48, 64))
    assert saliency[30, 12] == pytest.approx(255 * np.exp(-0.5 * (2 / (0.03 * 64)) ** 2), abs=1)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CLEAN.replace("10.5", "10,5"), "line 2: 6 values for 5 columns"),
        (CLEAN.replace("50.5", '"1,050"'), "line 3: x is '1,050', which may be a fraction or thousands"),
        (CLEAN.replace("007,", ""), "line 2: 4 values for 5 columns"),
        ('image,x,y,note\nunseen.bmp,4,7,"blink\nunseen.bmp,5,8,\n', "stray quotation mark"),
        (CLEAN.replace("50.5", "left"), "line 3: x is 'left'"),
        (CLEAN.replace("Straße", "gone"), "line 2: image is 'gone.png'"),
        (CLEAN.replace(",x,", ",gx,"), "lacks the columns x"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        ("image,x,y\n", "no fixations"),
        ("image,x,y\nunseen.bmp,0.4,0.7\n", "must be pixels"),
        ("image,x,y\nunseen.bmp,400,700\n", "outside their picture"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause_and_leaves_nothing(photos, tmp_path, text, named):
    assert named in refusal("import", photos(text), "--out", tmp_path / "dataset")
    assert [path.name for path in tmp_path.iterdir()] == ["photos"]
