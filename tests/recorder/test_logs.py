import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from salbridge import InputError
from salbridge.bridge.geometry import rotate
from salbridge.recorder.logs.description import load_description
from salbridge.recorder.logs.samples import read_log
from tests.commands import inspect, refusal, salbridge
from tests.rigs import segments

OPENDS = """Driving Task: assets/DrivingTasks/Projects/Paris/paris.xml
Date-Time: 2027_01_02-10_11_12
Driver: Jörg
Used Format = Time (ms): Position (x,y,z) : Rotation (x,y,z,w) : Speed (km/h)
1798884672000:-412.5:1.0E-4:88.25:0.0:0.70710677:0.0:0.70710677:12.5:0.0:0.25:0.0:true:90.0:30.0
1798884672050:-412.75:1.0E-4:88.25:0.0:0.0:0.0:1.0:12.5:0.0:0.25:0.0:false:-90.0:0.0
"""
QUEST = """ViewIndex,PositionX,PositionY,PositionZ,QuaternionX,QuaternionY,QuaternionZ,QuaternionW,\
GazeQX,GazeQY,GazeQZ,GazeQW,Timestamp
0,1.0,-0.25,0.516,0,0.7071,0,0.7071,0,0.7660,0,0.6428,1000
1,1.0,-0.25,0.484,0,0.7071,0,0.7071,0,0.7660,0,0.6428,1004
0,1.0,-0.25,0.516,0,0.7071,0,0.7071,0,0,0,1,1014
1,1.0,-0.25,0.484,0,0.7071,0,0.7071,0,0,0,1,1018
"""
SAVED = {
    "bom and crlf": lambda text, separator: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons and decimal commas": lambda text, separator: text.replace(separator, ";").replace(".", ","),
    "tabs and capitals": lambda text, separator: text.replace(separator, "\t").upper(),
    "a title and blank rows": lambda text, separator: "Session 4\n\n" + text.replace("\n", "\n\n"),
    "cut in the middle": lambda text, separator: text + text.splitlines()[-1][:20],
    "no last line end": lambda text, separator: text.rstrip(),
}


def read(folder, name, text):
    (folder / "scene_setting.csv").write_text("Scene_Name,Scale\ntruck,0.76\nlondon,0.5\n")
    (folder / "p1_london.csv").write_bytes(text.encode())
    return read_log(folder / "p1_london.csv", load_description(name))


def test_opends_gives_the_head_on_its_body_and_names_its_driver(tmp_path):
    (tmp_path / "carData(2).txt").write_text(OPENDS, "utf-8")
    (tmp_path / "drivingTaskLog.txt").write_text("other things")
    salbridge("import", tmp_path, "--out", tmp_path / "out")
    (segment,) = segments(tmp_path / "out")
    assert (segment.trial.participant, segment.trial.scenario) == ("Jörg", "paris")
    first, second = segment.messages[1:-1]
    assert (first.position, second.time_ns) == ((-412.5, 1e-4, 88.25), 50_000_000)
    ahead = rotate([first.body, first.orientation, second.orientation], (0, 0, -1))
    assert np.allclose(ahead, [(-1, 0, 0), (0, 0.5, -np.sqrt(0.75)), (-1, 0, 0)], atol=1e-6)
    plain = read(tmp_path, "opends", OPENDS.replace(":90.0:30.0", "").replace(":-90.0:0.0", ""))
    assert [(head.orientation, head.body) for head in plain] == [(first.body, None), (second.body, None)]


def test_the_quests_two_rows_make_one_sample_in_metres_with_gaze_in_the_head(tmp_path, caplog):
    head, gaze, _, blind = read(tmp_path, "quest", QUEST)
    assert head.position == pytest.approx((2, -0.5, 1)) and (blind.time_ns, blind.direction) == (14_000_000, None)
    assert gaze.direction == pytest.approx((-np.sin(np.radians(10)), 0, -np.cos(np.radians(10))), abs=1e-3)
    assert read(tmp_path, "quest", QUEST + QUEST.splitlines()[-2][:-2]) == read(tmp_path, "quest", QUEST)
    (tmp_path / "scene_setting.csv").unlink()
    alone = read_log(tmp_path / "p1_london.csv", load_description("quest"))
    assert alone[0].position == pytest.approx(head.position, rel=0.02) and "63 mm" in caplog.text


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize(
    ("name", "text", "separator"), [("quest", QUEST, ","), ("opends", OPENDS, ":")], ids=["quest", "opends"]
)
def test_a_log_as_people_save_it_is_the_same_log(tmp_path, how, name, text, separator):
    assert read(tmp_path, name, SAVED[how](text, separator)) == read(tmp_path, name, text)


def test_a_real_log_cut_in_its_last_number_loses_only_that_line(data, tmp_path):
    lines = (data / "vive" / "TESTNA01_2D_Fist3.csv").read_text().splitlines()[:20]
    assert read(tmp_path, "vive", "\n".join(lines)[:-2]) == read(tmp_path, "vive", "\n".join(lines))[:-2]


def test_any_other_tracker_is_read_through_its_yaml(tmp_path):
    (tmp_path / "log.csv").write_text(
        "T [s];ok;az;el;px;py;pz;w;i;j;k\n1798884672,000001;True;30;0;100;200;150;0,7071;0;0;0,7071\n"
        "1798884672,5;False;;;0;0;0;1;0;0;0\n"
    )
    assert "--format" in refusal("import", tmp_path / "log.csv", "--out", tmp_path / "out")
    (own := tmp_path / "ours.yaml").write_text(
        "name: Unreal log\r\ntime: {column: 'T [s]', unit: s}\r\n"
        "head: {axes: [forward, right, up], unit_m: 0.01, position: [px, py, pz], quaternion: [i, j, k, w]}\r\n"
        "gaze: {axes: [forward, right, up], delay_ms: 20, both: {valid: ok, angles_deg: [az, el]}}\r\n",
        "utf-8-sig",
    )
    salbridge("import", tmp_path / "log.csv", "--out", tmp_path / "out", "--format", own)
    (segment,) = segments(tmp_path / "out")
    head, gaze, _, blind = segment.messages[1:-1]
    assert (head.position, blind.time_ns, blind.direction, segment.hello.gaze_delay_ms) == (
        (2, 1.5, -1),
        499_999_000,
        None,
        20,
    )
    assert np.allclose(
        [rotate(head.orientation, (0, 0, -1)), gaze.direction], [(1, 0, 0), (0.5, 0, -np.sqrt(0.75))], atol=1e-4
    )
    text = (tmp_path / "log.csv").read_text()
    assert read(tmp_path, str(own), text.replace("False", "")) == read(tmp_path, str(own), text)
    with pytest.raises(InputError, match="line 2: ok is ''"):
        read(tmp_path, str(own), text.replace("True", ""))
    own.write_text(own.read_text("utf-8-sig").replace("right, up]", "back, up]"))
    with pytest.raises(InputError, match="axes needs"):
        load_description(str(own))


def test_all_real_logs_import_and_their_faults_are_told(data, tmp_path):
    for kind in ("quest", "vive"):
        salbridge("import", data / kind, "--out", tmp_path / "logs")
    found = inspect(tmp_path / "logs")
    assert found["trials"] == 9
    told = {(each["code"], each["message"].split("_")[0]) for each in found["warnings"]}
    assert told == {("gaze-missing", "user101"), ("head-frozen", "TESTNA10")}
    salbridge("analyse", tmp_path / "logs", "--out", tmp_path / "analysis")
    quality = pd.read_csv(tmp_path / "analysis" / "quality.csv", index_col="participant")
    assert list(quality.index[quality.warnings == "eyes-still"]) == ["user113_london"]
    assert (tmp_path / "analysis" / "quality.html").read_text("utf-8").count("unusually still") == 1

    log = pd.read_csv(data / "quest" / "user108_london.csv").query("ViewIndex == 0")
    head, eye = (
        Rotation.from_quat(log[[name + axis for axis in "XYZW"]].to_numpy(copy=True))
        for name in ("Quaternion", "GazeQ")
    )
    elevation = np.degrees(np.arcsin((head.inv() * eye).apply((0, 0, -1))[:, 1]))
    assert quality.eye_sd_vertical_deg["user108_london"] == pytest.approx(elevation.std(), abs=0.2)
