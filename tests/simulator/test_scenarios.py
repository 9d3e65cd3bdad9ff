import pytest

from salbridge import InputError
from salbridge.simulator.street.scenario import load_scenario
from tests.commands import inspect
from tests.rigs import refusal, salbridge, segments

LANES = "strips: [from_left, from_right]\n"


def test_twelve_are_listed_and_a_wrong_name_is_told_the_right_ones():
    assert len(set(salbridge("simulate", "--list").splitlines())) == 12
    assert "turning_left" in refusal("simulate", "--scenario", "../zebra")


def test_a_copy_can_be_edited_in_notepad_and_run(bridge, recordings, tmp_path):
    mine = tmp_path / "own" / "Große Straße.yaml"
    salbridge("template", "island", "--out", mine)
    assert "already exists" in refusal("template", "zebra", "--out", mine)
    text = mine.read_text("utf-8").replace("[from_left,", "[bicycles_from_left, from_left,") + "goal_x_m: -1\n"
    mine.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    chosen = "--scenarios", mine.parent, "--scenario", mine.stem, "--risky", "--time-pressure"
    salbridge("simulate", "--connect", bridge.address, *chosen, "--speed", 0, "--width", 64)
    (trial,) = inspect(recordings)["by_trial"]
    assert (trial["scenario"], trial["outcome"]) == ("Große Straße", "completed")
    assert segments(recordings)[0].trial.site.goal == pytest.approx((-1, 0, -17.7))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LANES + "traffic: {}\ncrosing: zebra", "unknown field `crosing`"),
        (LANES + "traffic: {}\ntraffic: {}", "line 3: traffic is given twice"),
        (LANES + "traffic:\n\tfrom_left: 1", "line 3"),
        (LANES + "traffic: {from_left: {speed_kmh: [50, 30], headway_s: [2, 3]}}", "lower value first"),
        (LANES + "traffic: {from_far_street: {speed_kmh: [30, 30], headway_s: [2, 3]}}", "needs a junction"),
        (LANES + "traffic: {}\nblockers: [{x_m: 5, stands_on: road}]", "needs parking"),
        (LANES + "traffic: {}\ngoal_x_m: 1,5", "goal_x_m"),
        (LANES + "traffic: {}\ngoal_x_m: .nan", "goal_x_m"),
        ("", "not valid"),
    ],
)
def test_a_bad_scenario_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "mine.yml").write_text(text)
    with pytest.raises(InputError, match=r"mine\.yml") as raised:
        load_scenario("mine", tmp_path)
    assert cause in str(raised.value)
