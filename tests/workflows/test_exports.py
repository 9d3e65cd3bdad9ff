import hashlib
import socket
import time
from collections import Counter

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from mcap.reader import make_reader

from salbridge import Client, Site, Task, Thing
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Lens
from tests.commands import inspect, refusal, run, salbridge
from tests.rigs import AHEAD, FOV, HERE, MS, Stranger, picture, segments

FORMULAS = ["=cmd|'/c calc'!A1", "+1+1", "-2+3", "@SUM(A1)", "\t=1"]


def record(address, participant="Zoë Müller", start_ns=0, scenario="zebra", text="look", rgb=None, **task):
    with Client(address, seat="lab-pc-7", source=f"{socket.gethostname()} {text}") as sim:
        task = Task(id="x", participant=participant, scenario=scenario, **task)
        trial = sim.start_task(start_ns, task, Site(things=(Thing(900, 26, (9, 0, 0), AHEAD),)))
        for tick in range(100):
            now = start_ns + tick * 10 * MS
            sim.send_head(now, HERE, AHEAD)
            sim.send_gaze(now, (tick / 200, 0, -1))
            if tick % 50 == 0:
                sim.send_world(now, [Thing(2, 19, (tick, 0, 0), AHEAD, state=text)])
                colours = np.full((48, 64, 3), 40 + tick, np.uint8) if rgb is None else rgb
                sim.send_frame(now, colours, HERE, AHEAD, FOV, depth=np.ones((48, 64), "f"), camera=text)
        sim.send_event(now, text, detail=text)
        sim.send_target(now, HERE, "head")
        sim.end_trial(now)
    return trial


def test_every_stream_becomes_a_table_in_which_no_text_is_a_formula(bridge, recordings, tmp_path):
    for text in FORMULAS:
        record(bridge.address, text, scenario=text, text=text, conditions={text: text})
    salbridge("export", recordings, "--format", "csv", "--out", tmp_path / "csv")
    salbridge("analyse", recordings, "--out", tmp_path / "analysis")
    tables = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*/*.csv")}
    counts = {"gaze": 500, "head": 500, "frames": 10, "world": 15, "events": 5, "targets": 5, "trials": 5, "quality": 5}
    assert {name: len(tables[name]) for name in counts} == counts
    cells = {
        cell
        for table in tables.values()
        for cell in (*table.columns, *table.to_numpy().ravel())
        if isinstance(cell, str)
    }
    assert {f"'{text}" for text in FORMULAS} <= cells and not any(cell[0] in "=+-@\t" for cell in cells)


def test_a_shared_copy_holds_the_data_and_none_of_the_identifiers(bridge, recordings, tmp_path):
    jpeg, note = cv2.imencode(".jpg", picture())[1].tobytes(), b"taken for Zoe on 2027-01-02"
    marked = jpeg[:2] + b"\xff\xfe" + (len(note) + 2).to_bytes(2) + note + jpeg[2:] + note
    step, epoch_ns = m.Step("5e5510" * 5, 3, 1, "517719" * 5, "calm"), time.time_ns()
    details = {"rgb": marked, "step": step, "conditions": {"note": "has a limp"}}
    trial = record(
        bridge.address, start_ns=epoch_ns, scenario=r"C:\Users\zm\street.xml", text="Zoë Müller left", **details
    )
    record(bridge.address, "sub-001")
    with Stranger(bridge.address) as other:
        other.hello(operator="Dr Who")
        other.send("trial_start", seq=1, time_ns=0, trial="t3", participant="sub-001", scenario="zebra", room="B-117")
        other.send("diary", b"dear diary", seq=2, time_ns=1, text="felt sick")
        other.send("trial_end", seq=3, time_ns=2, outcome="aborted")
        other.expect("ack", saved_seq=3)
    out, key = tmp_path / "public", tmp_path / "key.csv"
    salbridge("export", recordings, "--format", "share", "--out", out, "--key", key)

    secrets = [
        "Zoë",
        "Müller",
        "sub-001",
        trial,
        "lab-pc-7",
        "Users",
        "has a limp",
        "Zoe on",
        "2027-",
        time.strftime("%Y%m%d"),
    ]
    secrets += [
        step.session,
        step.sitting,
        "Dr Who",
        "B-117",
        "felt sick",
        "dear diary",
        segments(recordings)[0].hello.stream,
    ]
    secrets += [f"{socket.gethostname()} ", str(tmp_path), str(epoch_ns.to_bytes(8)[:4], "latin-1")]
    search = lambda folder: {
        each for each in secrets for path in folder.iterdir() for code in ("utf-8", "latin-1")
        if each.encode(code) in path.name.encode() + path.read_bytes()
    }  # fmt: skip
    assert search(out) == set() and len(search(recordings)) >= len(secrets) - 1
    for line in (out / "SHA256SUMS").read_text().splitlines():
        assert hashlib.sha256((out / line[66:]).read_bytes()).hexdigest() == line[:64]
    for path in out.glob("*.mcap"):
        with path.open("rb") as file:
            assert make_reader(file).get_summary().statistics.message_end_time < 2e9 and path.stat().st_mtime < 4e8

    before, after, names = inspect(recordings), inspect(out), pd.read_csv(key, index_col="participant").shared_as
    assert [before[n] for n in ("trials", "frames", "gaze_samples")] == [
        after[n] for n in ("trials", "frames", "gaze_samples")
    ]
    old, new = segments(recordings)[0], next(s for s in segments(out) if s.trial.participant == names["Zoë Müller"])
    assert [(g.time_ns - epoch_ns, g.direction) for g in old.of(m.Gaze)] == [
        (g.time_ns, g.direction) for g in new.of(m.Gaze)
    ]
    assert np.array_equal(*(each.images(each.of(m.Frame)[0], "rgb")["rgb"] for each in (old, new)))
    assert (after["lost"], new.trial.step.block) == (0, "calm") and Counter(t["scenario"] for t in after["by_trial"])[
        "zebra"
    ] == 2
    assert "outside --out" in refusal(
        "export", recordings, "--format", "share", "--out", tmp_path / "p", "--key", tmp_path / "p" / "k"
    )
    assert "count twice" in refusal("export", recordings, "--format", "share", "--out", recordings / "public")
    assert f"export: {out}" in salbridge("withdraw", "Zoë Müller", "--record", recordings, "--yes")


@pytest.mark.parametrize("format", ["csv", "mp4", "rerun", "share"])
def test_every_format_tells_what_a_damaged_file_has_lost(bridge, recordings, tmp_path, format):
    record(bridge.address)
    damaged = damaged_copy(recordings, tmp_path)
    done = run("export", damaged, "--format", format, "--out", tmp_path / "out")
    assert (done.returncode, "damaged in 1 places" in done.stderr) == (0, True)
    assert f"{inspect(damaged)['lost']} messages lost (a file is damaged or missing)" in done.stderr


def damaged_copy(recordings, folder):
    content = bytearray(next(recordings.glob("*.mcap")).read_bytes())
    content[content.index(b"gaze", len(content) // 3)] ^= 1
    (folder / "damaged.mcap").write_bytes(content)
    return folder / "damaged.mcap"


def test_a_shared_copy_keeps_the_size_and_the_cause_of_each_loss(bridge, recordings, tmp_path):
    record(bridge.address)
    sources = {"a file of the original was damaged or missing": damaged_copy(recordings, tmp_path)}
    for reason, cause in (("dropped", "dropped by the client"), ("refused", "refused by the bridge")):
        with Client(bridge.address) as sim:
            sim.start_trial(0, reason)
            sim.send(m.Gap(time_ns=1, reason=reason, detail="Zoë's frame"))
            sim.end_trial(2)
        sources[cause] = next(recordings.glob(f"*_{reason}_*"))
    for cause, source in sources.items():
        lost = inspect(source)["lost"]
        for out in (tmp_path / cause, tmp_path / f"{cause} again"):
            salbridge("export", source, "--format", "share", "--out", source := out)
            told = [each["message"] for each in inspect(out)["warnings"] if each["code"] == "lost"]
            assert [text.partition(": ")[2] for text in told] == [f"{lost} messages lost ({cause})"]


def test_a_video_holds_each_frame_while_the_gaze_moves_on(bridge, recordings, model, tmp_path):
    record(bridge.address)
    salbridge("export", recordings, "--format", "mp4", "--out", tmp_path / "videos")
    salbridge("export", recordings, "--format", "mp4", "--out", tmp_path / "if.mp4", "--model", model, "--risky")
    plain, predicted = ([], [])
    for path, pictures in ((*(tmp_path / "videos").iterdir(), plain), (tmp_path / "if.mp4", predicted)):
        with av.open(path) as video:
            pictures += [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    assert len(plain) == len(predicted) == 30 and np.abs(plain[9] - predicted[9]).mean() > 5
    assert (plain[14][9, 9, 0], plain[15][9, 9, 0]) == pytest.approx((40, 90), abs=3)
    for index in (9, 27):
        rows, columns = np.nonzero(plain[index][..., 1] - plain[index][..., 0] > 90)
        x, y = Lens(m.Fov(*FOV), 640, 480).project(np.array([index / 60, 0, -1]))
        assert (columns.max() - 16, rows.max() - 16) == pytest.approx((x, y), abs=3)


def test_reruns_own_reader_opens_the_export(bridge, recordings, tmp_path):
    record(bridge.address, text="a/b c")
    record(bridge.address, text="a/b c")
    salbridge("export", recordings, "--format", "rerun", "--out", out := tmp_path / "trial.rrd")
    from rerun.chunk import RrdReader

    rows = Counter()
    for chunk in RrdReader(out).stream():
        rows[str(chunk.entity_path)] += chunk.num_rows
    assert (rows["/world/head"], rows["/world/head/gaze"], rows["/world/things"]) == (201, 201, 5)  # one clears
    assert [count for path, count in rows.items() if path.endswith(("/rgb", "/depth"))] == [5, 5]
