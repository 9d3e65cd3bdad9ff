import itertools
from collections import Counter

import pytest

from salbridge import InputError
from salbridge.study.plan import PAPER, load_plan
from salbridge.study.schedule import block_orders
from salbridge.study.sessions import new_session, read_sessions
from tests.rigs import refusal, salbridge


def test_the_default_is_the_paper_s():
    plan = load_plan()
    entries = new_session(plan, "p1", []).entries
    assert [entry.kind for entry in entries] == ["calibration", "practice", *(["trial"] * 12 + ["calibration"]) * 4]
    assert (plan.practice.minutes, plan.cue_s, any(map(plan.shows_overlay, plan.blocks))) == (5, 5, False)
    assert {(b.time_pressure, b.risky) for b in plan.blocks} == set(itertools.product((True, False), repeat=2))
    assert all((block.countdown_s is not None) == block.time_pressure for block in plan.blocks)


@pytest.mark.parametrize("count", range(2, 8))
def test_each_block_is_in_each_place_and_after_each_other_equally_often(count):
    orders = block_orders(count)
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert (len(places), len(neighbours)) == (count**2, count * (count - 1))
    assert len(set(places.values())) == len(set(neighbours.values())) == 1


def test_participants_take_the_orders_in_turn_and_a_sick_one_is_replaced():
    sessions = []
    for number in range(4):
        sessions.append(new_session(load_plan(), f"p{number}", sessions))
    assert [session.order for session in sessions] == block_orders(4)
    sessions[2].state = "sick"
    assert new_session(load_plan(), "p4", sessions).order == sessions[2].order
    trials = [[entry.scenario for entry in session.entries] for session in sessions]
    assert [entry.scenario for entry in new_session(load_plan(), "p1", []).entries] == trials[1] != trials[0]
    assert len({frozenset((entry.scenario, entry.seed) for entry in session.entries) for session in sessions}) == 1


def test_a_damaged_session_does_not_hide_the_others(tmp_path):
    session = new_session(load_plan(), "p1", [])
    session.note(tmp_path, "Consent noted.")
    (tmp_path / "sessions" / "cut.json").write_bytes(session.path(tmp_path).read_bytes()[:500])
    assert read_sessions(tmp_path) == [session]


def test_a_copy_saved_on_windows_is_the_same_plan_and_conditions_stay_as_typed(tmp_path):
    salbridge("template", "plan", "--out", path := tmp_path / "plan.yaml")
    text = path.read_text("utf-8")
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert load_plan(path) == load_plan()
    path.write_text(text.replace("conditions: {}", "conditions: {country: NO, room: 007, from: 12:30}"), "utf-8")
    assert load_plan(path).conditions == {"country": "NO", "room": "007", "from": "12:30"}
    path.write_bytes(text.replace("street", "Straße").encode("cp1252"))
    assert "as UTF-8" in refusal("serve", "--plan", path, "--no-record", "--listen", "127.0.0.1:*")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cue_s: 5", "cues: 5", "unknown field `cues`"),
        ("minutes: 5", "minutes: 2,5", "practice.minutes"),
        ("name: calm, risky", "name: calm, safe", "name of its own"),
        ("risky: true", "risky: high", "blocks[2].risky"),
        ("cue: Take your time.", "cue: Note: take", "line"),
    ],
)
def test_a_bad_plan_is_named_with_its_fault(tmp_path, old, new, cause):
    (path := tmp_path / "mine.yaml").write_text(PAPER.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(InputError, match=r"mine\.yaml") as raised:
        load_plan(path)
    assert cause in str(raised.value)
