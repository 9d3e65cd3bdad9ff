import re

import pytest

from tests.engines.runners import assert_alike
from tests.engines.toolchains import CLIENTS

SAMPLE = (CLIENTS / "opends" / "salbridge.properties").read_text(encoding="utf-8")
CLEAN = """seat = Raum\\2
fov_deg = 92.5
participant = Jörg
risky = false
class.traffic_sign = *sign*
class.road = Straße*, a.b (1)
pedestrians = Gast*
scenario.Süd.start = 1.5 0 6 90
scenario.Süd.goal = 2 0 -6.25
scenario.Süd.road = -9 3.5; 9 3.5; 9 -3.5
"""
NAMES = ["STRAßE 7", "Straße sign", "a.b (1)", "axb (1)", "gast2"]


@pytest.fixture
def read(start_runner, tmp_path):
    java = start_runner("java")

    def read(content):
        (file := tmp_path / "salbridge.properties").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return java.attempt("settings", file=str(file), names=NAMES)

    return read


def test_files_as_people_save_them_read_like_a_clean_one(read):
    clean = read(CLEAN)
    assert (clean["seat"], clean["fov_deg"], clean["participant"]) == ("Raum\\2", 92.5, "Jörg")
    assert (clean["context"], clean["scenario"], clean["scenarios"]) == ({"risky": False}, "Süd", ["Süd"])
    assert clean["classes"] == ["ROAD", "TRAFFIC_SIGN", "ROAD", None, None]
    assert clean["pedestrians"] == [False] * 4 + [True]
    assert_alike(clean["starts"], [{"position": [1.5, 0, 6], "orientation": [0, -(0.5**0.5), 0, 0.5**0.5]}])
    road = {"label": 7, "outline": [[-9, 3.5], [9, 3.5], [9, -3.5]]}
    assert clean["sites"] == [{"areas": [road], "things": [], "goal": [2, 0, -6.25]}]
    for variant in (
        "\ufeff" + CLEAN.replace("\n", " \t\r\n\r\n"),
        re.sub(r"(\d)\.(\d)", r"\1,\2", CLEAN),
        CLEAN.replace("2 0 -6.25", "2, 0, -6.25").replace("Jörg", '"Jörg"  # der Erste').replace(" = ", "="),
        CLEAN.replace("class.road", "Class.Road").replace("fov_deg", "FOV_DEG").replace("false", "FALSE").strip(),
    ):
        assert read(variant) == clean


def test_the_sample_holds_the_defaults_and_its_example_is_right(read):
    assert read(SAMPLE) | {"classes": []} == read("") | {"classes": []}
    assert read(SAMPLE.replace("# scenario.zebra", "scenario.zebra"))["scenarios"] == ["zebra"]


def test_a_wrong_file_is_refused_with_its_line_and_cause(read):
    for content, said in (
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN + "Seat = b", "line 11: `Seat` is set twice"),
        (CLEAN + "scenario = Nord", "no scenario 'Nord'"),
        ("\nwidht = 5", "line 2: there is no setting `widht`"),
        ("width 640", "key = value"),
        ("width = 1.280", "whole pixels"),
        ("fov_deg = 1.75", "from 20 to 150"),
        ("overlay = maybe", "true or false"),
        ("class.lorry = a", "no class `lorry`"),
        ("scenario.a.goal = 1,2,3", "with spaces between"),
        ("scenario.a.road = 1 2; 3 4", "three corners"),
        ("address = 5555", "not an address"),
    ):
        assert said in read(content)["error"]
