import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from tests.commands import inspect, refusal, salbridge
from tests.rigs import codes
from tests.scenes import tables

GOOD = ["TESTNA01_2D_Fist3", "TESTNA05_360VR_Spread7", "TESTNA15_2D_Pen3"]
ONE_EYED = "TESTNA10_360VR_Fist3"

HEADER = (
    "time(100ns);eye_valid_L;eye_valid_R;gaze_direct_L.x;gaze_direct_L.y;gaze_direct_L.z;gaze_direct_R.x;gaze_direct_R.y;"
    "gaze_direct_R.z;helmet_pos_x;helmet_pos_y;helmet_pos_z;helmet_rot_x;helmet_rot_y;helmet_rot_z\n"
)
LOG = HEADER + (
    "638342794000115346;31;31;0.6;0;0.8;0.6;0;0.8;1;1.5;2;0;90;0\n"  # eyes left, head turned right
    "638342794000195346;8;31;0;0;0;0;0.6;0.8;1;1.5;2;30;0;0\n"  # one eye, up; head down
    "638342794000275346;25;8;0;0;1;0;0;1;1;1.5;2;0;0;30\n"  # no direction; head tilted left
)


def exported(recording, folder):
    salbridge("export", recording, "--format", "csv", "--out", folder)
    return pd.read_csv(folder / "gaze.csv"), pd.read_csv(folder / "head.csv")


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "\ufeff" + LOG.replace("\n", "\r\n") + "\r\n",
        LOG.replace(";", ","),
        LOG.replace("0.", "0,").replace("1.5", "1,5"),
        LOG + "6383427940003;31",
        LOG.replace("8;31;0;0;0;", "8;31;;NaN;;"),
    ],
    ids=["clean", "bom and crlf", "commas", "decimal commas", "cut short", "a lost eye left blank"],
)
def test_axes_and_validity_of_a_handmade_log(tmp_path, text):
    (tmp_path / "log.csv").write_bytes(text.encode())
    salbridge("import", tmp_path / "log.csv", "--out", tmp_path / "log.mcap")
    gaze, head = exported(tmp_path / "log.mcap", tmp_path / "csv")
    assert (list(gaze.time_ns), list(gaze.valid)) == ([0, 8_000_000, 16_000_000], [1, 1, 0])
    assert np.allclose(gaze[["x", "y", "z"]][:2], [(-0.6, 0, -0.8), (0, 0.6, -0.8)])
    assert np.allclose(head[["x", "y", "z"]], (1, 1.5, -2))
    turned, lowered, tilted = Rotation.from_quat(head[["qx", "qy", "qz", "qw"]].to_numpy(copy=True))
    assert np.allclose(turned.apply((0, 0, -1)), (1, 0, 0))
    assert np.allclose(lowered.apply((0, 0, -1)), (0, -0.5, -np.sqrt(0.75)))
    assert np.allclose(tilted.apply((0, 1, 0)), (-0.5, np.sqrt(0.75), 0))


def test_a_log_imported_twice_counts_once_and_replaces_no_file(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    for name in ("a.mcap", "b.mcap"):
        salbridge("import", tmp_path / "log.csv", "--out", tmp_path / "out" / name)
    assert inspect(tmp_path / "out")["gaze_samples"] == 3
    assert "already exists" in refusal("import", tmp_path / "log.csv", "--out", tmp_path / "out" / "a.mcap")
    assert "salbridge replay" in refusal("dataset", tmp_path / "out", "--out", tmp_path / "dataset")


def test_times_that_a_spreadsheet_rounded_are_refused(tmp_path):
    (tmp_path / "log.csv").write_text(LOG.replace("638342794000195346", "6.38343E+17"))
    assert "line 3: time(100ns) is '6.38343E+17'" in refusal("import", tmp_path / "log.csv", "--out", tmp_path / "out")


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ("8;31;0;0;0;;;", "gaze_direct_R.x is ''"),
        ("8;31;0;0;0;0;NaN;0.8", "gaze_direct_R.y is 'NaN'"),
        ("8;;0;0;0;0;0.6;0.8", "eye_valid_R is ''"),
        ("8;;0;0;0;;;", "eye_valid_R is ''"),
        ("8;True;0;0;0;0;0.6;0.8", "eye_valid_R is 'True'"),
    ],
)
def test_a_damaged_eye_is_an_error_and_no_blink(tmp_path, cells, named):
    (tmp_path / "log.csv").write_text(LOG.replace("8;31;0;0;0;0;0.6;0.8", cells))
    assert f"line 3: {named}" in refusal("import", tmp_path / "log.csv", "--out", tmp_path / "out")


def test_the_log_without_samples_gets_a_clear_message(data, tmp_path):
    assert "no samples" in refusal("import", data / "vive" / "TESTVA03_2D_Spread9.csv", "--out", tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [*GOOD, ONE_EYED])
def test_a_real_log_passes_through_serve_whole(data, serve, model, recordings, tmp_path, name):
    log = pd.read_csv(data / "vive" / f"{name}.csv", sep=";")
    salbridge("import", data / "vive" / f"{name}.csv", "--out", tmp_path / "imported")
    said = salbridge("replay", tmp_path / "imported", "--connect", serve("--model", model).address, "--speed", 12)
    assert " 0 predictions" not in said
    found, (gaze, head) = inspect(recordings), exported(recordings, tmp_path / "csv")
    assert (found["trials"], found["gaze_samples"], found["head_samples"], found["lost"]) == (1, len(log), len(log), 0)
    assert found["frames"] == int(found["duration_s"] * 3) + 1
    assert codes(found) == ({"unseen-scene", "head-frozen"} if name == ONE_EYED else {"unseen-scene"})
    assert np.array_equal(gaze.time_ns, (log["time(100ns)"] - log["time(100ns)"][0]) * 100)

    tracked = {side: (log[f"eye_valid_{side}"] & 2 > 0).to_numpy() for side in "LR"}
    valid = tracked["L"] | tracked["R"]
    summed = sum(log[[f"gaze_direct_{side}.{a}" for a in "xyz"]].to_numpy() * tracked[side][:, None] for side in "LR")[
        valid
    ]
    assert np.array_equal(gaze.valid, valid)
    assert np.allclose(gaze[["x", "y", "z"]][valid], summed / np.linalg.norm(summed, axis=1)[:, None] * (-1, 1, -1))
    mirror = np.diag([1, 1, -1])
    unity = Rotation.from_euler("zxy", log[[f"helmet_rot_{a}" for a in "zxy"]].to_numpy(copy=True), degrees=True)
    ours = Rotation.from_quat(head[["qx", "qy", "qz", "qw"]].to_numpy(copy=True))
    assert np.allclose(ours.as_matrix(), mirror @ unity.as_matrix() @ mirror)
    assert np.allclose(head[["x", "y", "z"]], log[[f"helmet_pos_{a}" for a in "xyz"]].to_numpy() * (1, 1, -1))


def test_real_eyes_counter_the_heads_turn_so_gaze_in_the_world_is_the_steadier(data, tmp_path):
    """A check of the axes that relies on no description of the format."""
    salbridge("import", data / "vive" / f"{GOOD[1]}.csv", "--out", tmp_path / "log.mcap")
    gaze, head = exported(tmp_path / "log.mcap", tmp_path / "csv")
    in_head = gaze[["x", "y", "z"]].to_numpy(copy=True)[6:]  # 50 ms late
    heads = Rotation.from_quat(head[["qx", "qy", "qz", "qw"]].to_numpy(copy=True)[:-6])

    def wander(directions):
        return np.nanmedian(np.linalg.norm(directions[12:] - directions[:-12], axis=1))

    assert wander(heads.apply(in_head)) < 0.6 * wander(in_head)
    for flip in ((-1, 1, 1), (1, -1, 1)):
        assert wander(heads.apply(in_head)) < wander(heads.apply(in_head * flip))


def test_the_good_logs_become_a_dataset_that_is_marked_and_not_trained_on(data, bridge, recordings, tmp_path):
    for name in GOOD:
        salbridge("import", data / "vive" / f"{name}.csv", "--out", tmp_path / "imported")
    salbridge("replay", tmp_path / "imported", "--connect", bridge.address, "--speed", 0)
    salbridge("dataset", tmp_path / "imported", recordings, "--out", tmp_path / "dataset")
    metadata, _ = tables(tmp_path / "dataset")
    assert list(metadata.participant.unique()) == GOOD
    assert metadata.unseen_scene.all()
    assert not metadata.synthetic.any()
    assert set(metadata.gaze_delay_ms) == {50}
    assert metadata.gaze_x.notna().groupby(metadata.participant).mean().min() > 0.6
    assert "never saw" in (tmp_path / "dataset" / "README.md").read_text("utf-8")
    assert "--include-unseen" in refusal("train", tmp_path / "dataset", "--out", tmp_path / "model")
