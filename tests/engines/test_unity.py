"""The Unity package, as far as it can be tried without Unity."""

import json
import re
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

import salbridge
from salbridge.bridge import messages as m
from salbridge.recorder.logs.description import load_description
from salbridge.recorder.logs.samples import read_log
from tests.engines.runners import MESSAGES, assert_alike, read_back
from tests.engines.toolchains import UNITY, csc
from tests.rigs import MS, free_address, segments


@pytest.fixture
def csharp(start_runner):
    return start_runner("c#")


def test_the_core_the_layer_and_the_samples_compile_as_unity_splits_them(tmp_path):
    core = csc(tmp_path / "Salbridge.Core.dll", (UNITY / "Core").rglob("*.cs"))
    engine = csc(tmp_path / "UnityEngine.dll", [Path(__file__).with_name("UnityEngine.cs")])
    below = f"-reference:{core},{engine}"
    layer = csc(
        tmp_path / "Salbridge.dll", (UNITY / "Runtime").glob("*.cs"), below, "-define:ENABLE_LEGACY_INPUT_MANAGER"
    )
    assert csc(tmp_path / "Samples.dll", (UNITY / "Samples~").rglob("*.cs"), f"{below},{layer}").exists()


def test_the_package_is_source_alone_with_all_that_a_git_url_needs():
    """Unity ignores a file of such a package that has no .meta."""
    package = json.loads((UNITY / "package.json").read_bytes())
    assert package["version"] == salbridge.__version__
    assert {UNITY / sample["path"] for sample in package["samples"]} == set((UNITY / "Samples~").iterdir())
    paths = [path for path in UNITY.rglob("*") if "Samples~" not in path.parts]
    assert {path.suffix for path in paths} == {"", ".cs", ".asmdef", ".shader", ".json", ".meta"}
    metas = {path for path in paths if path.suffix == ".meta"}
    assert metas == {path.with_name(f"{path.name}.meta") for path in paths if path not in metas}
    assert len({re.search(r"^guid: ([0-9a-f]{32})$", meta.read_text(), re.M)[1] for meta in metas}) == len(metas)
    source = "".join(path.read_text() for path in (UNITY / "Runtime").glob("*.cs"))
    shaders = {path.relative_to(UNITY / "Runtime" / "Resources").as_posix() for path in UNITY.rglob("*.shader")}
    assert {f"{name}.shader" for name in re.findall(r'Load<Shader>\("(.*?)"\)', source)} == shaders


def test_gaze_allocates_nothing(csharp):
    csharp.call("open", address=free_address())
    eye = next(csharp.own(vector)["left"] for vector in MESSAGES["to_bridge"] if "left" in vector["wire"])
    counted = csharp.call("gaze_burst", count=5000, left=eye, right=eye)
    assert (counted["bytes"], counted["bytes_of_an_array"] >= 100) == (0, True)


def test_real_sranipal_samples_come_out_as_the_importers_and_on_the_trackers_beat(csharp, bridge, recordings, data):
    (log,) = (data / "vive").glob("TESTNA10*")
    rows = pd.read_csv(log, sep=";").to_dict("records")
    csharp.call("open", address=bridge.address)
    wanted, wrap = [], 2**31 - 5000 - rows[0]["time_stamp(ms)"]
    for row, gaze in zip(rows, read_log(log, load_description("vive"))[1::2], strict=True):
        eyes = {
            name: {
                "valid": row[f"eye_valid_{side}"],
                "origin": [row[f"gaze_origin_{side}.{axis}(mm)"] for axis in "xyz"],
                "direction": [row[f"gaze_direct_{side}.{axis}"] for axis in "xyz"],
                "openness": row[f"openness_{side}"],
                "pupil_mm": row[f"pupil_diameter_{side}(mm)"],
            }
            for name, side in (("left", "L"), ("right", "R"))
        }
        stamp_ms = (row["time_stamp(ms)"] + wrap + 2**31) % 2**32 - 2**31
        if csharp.call("sranipal", time_ns=gaze.time_ns, stamp_ms=stamp_ms, **eyes)["time_ns"] is not None:
            wanted.append((gaze, row["time_stamp(ms)"]))
    assert csharp.close() is None
    found = segments(recordings)[0].of(m.Gaze)
    assert len(found) == len({row["time_stamp(ms)"] for row in rows}) < len(rows)
    for one, (other, _) in zip(found, wanted, strict=True):
        assert_alike(*(msgspec.to_builtins(gaze) | {"seq": 0, "time_ns": 0} for gaze in (one, other)))
    stamped, arrived, own = np.array(
        [(a.time_ns, b.time_ns, ms * MS) for a, (b, ms) in zip(found, wanted, strict=True)]
    ).T
    assert 0 <= (arrived - stamped).min() <= (arrived - stamped).max() < 25 * MS
    assert np.abs(np.diff(stamped - own)).max() < np.abs(np.diff(arrived - own)).max() / 3


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("rgb", lambda rgb: rgb, None),
        ("rgb", lambda rgb: rgb[::-1], "colour image is upside down"),
        ("rgb", lambda rgb: rgb[..., ::-1], "red and blue are swapped"),
        ("rgb", lambda rgb: (255 * (rgb / 255) ** 2.2).astype(np.uint8), "colour space"),
        ("depth", lambda depth: depth * 0, "label image does not show"),
        ("depth", lambda depth: depth / 1000, "0.002 m"),
        ("instances", lambda instances: instances // 2, "instance is changed"),
    ],
)
def test_the_self_tests_card_shows_each_fault(csharp, name, change, said):
    card = np.kron([[1, 0], [0, 0]], np.ones((4, 4), np.uint8))
    images = {
        "rgb": card[..., None] * (200, 110, 40),
        "classes": card * 20,
        "instances": card * 300,
        "depth": card * 2.0,
    }
    images[name] = change(images[name])
    faults = csharp.call("test_card", size=[8, 8], images=read_back("unity", images))["faults"]
    assert [said in fault for fault in faults] == ([True] if said else [])


def test_long_instructions_are_wrapped_in_any_script(csharp):
    german, chinese = "Überqueren Sie bitte die Straße. " * 4, "请穿过街道" * 12
    lines = csharp.call("wrap", text=f"{german.strip()}\r\n\r\n{chinese}")["text"].split("\n")
    assert (" ".join(lines[:3]), lines[3], "".join(lines[4:])) == (german.strip(), "", chinese)
    assert max(map(len, lines[:3])) <= 48
    assert list(map(len, lines[4:])) == [24, 24, 12]
