"""An interrupted command leaves nothing that looks finished, and no --out destroys what was there."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import typer

from salbridge import Client, InputError
from salbridge.cli.main import app
from salbridge.model.training.workspace import claimed
from salbridge.outputs import new_file, new_files, new_folder, require_unused
from salbridge.workflows.serve import background_bridge
from tests.commands import inspect, refusal, run, salbridge
from tests.rigs import AHEAD, FOV, HERE, MS, eventually, picture, segments, write_preset

MAIN = "from salbridge.cli.main import main; main()"
ENDED_BY = {"SIGKILL": {-signal.SIGKILL}, "SIGINT": {130, -signal.SIGINT}}
LOG = "Used Format\n0:1:2:3:0:0:0:1\n50:1:2:4:0:0:0:1\n"


@pytest.fixture(scope="module")
def inputs(made_once):
    def make(folder):
        with background_bridge(folder / "recordings") as server, Client(server.address, synthetic=True) as sim:
            for trial in range(3):
                sim.start_trial(0, f"p{trial}")
                for tick in range(60):
                    sim.send_gaze(tick * 10 * MS, (tick / 1e3, trial / 10, -1))
                    if tick % 10 == 5:
                        sim.send_frame(tick * 10 * MS, picture(tick + trial), HERE, AHEAD, FOV)
                sim.end_trial(600 * MS)
        salbridge("dataset", folder / "recordings", "--out", folder / "dataset")
        shutil.copytree(Path(__file__).parent / "formats" / "2" / "model", folder / "model")
        shutil.copytree(folder / "dataset" / "images", folder / "photos" / "images")
        (folder / "photos" / "fixations.csv").write_text("image,x,y\n000000.png,5,7\n")
        (folder / "carData.txt").write_text(LOG)
        write_preset(folder / "tiny.yaml", width=64, height=64, epochs=2)

    return made_once("inputs", make)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(folder):
    return {path: content for path, content in contents(folder).items() if ".unfinished" not in str(path)}


def leftovers(folder):
    return [path for path in folder.rglob("*.unfinished*") if path.is_dir()]


def in_session(leader):
    found = []
    for process in psutil.process_iter():
        with suppress(ProcessLookupError, psutil.Error):
            found += [process] * (os.getsid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE)
    return found


def interrupted(home, name, *arguments, pattern="**/*", least_bytes=1, steps=0, code=MAIN):
    """Whether the signal came before the end. No process of the command may outlive it."""
    line = [
        sys.executable,
        "-m",
        "tests.interrupting",
        *map(str, (name, pattern, least_bytes, steps, code, *arguments)),
    ]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen(line, cwd=home, env=env, stderr=subprocess.PIPE, text=True, start_new_session=True) as child:
        try:
            said = child.communicate(timeout=300)[1]
            eventually(lambda: not in_session(child.pid))
        finally:
            for process in in_session(child.pid):
                process.kill()
    assert child.returncode in {0, *ENDED_BY[name]}, said
    assert "Traceback" not in said or not code.endswith(MAIN), said
    return child.returncode != 0


@pytest.mark.parametrize(
    ("kind", "made_before"), [("dataset", True), ("csv", False), ("mp4", False), ("rerun", False), ("share", True)]
)
def test_an_interrupted_dataset_or_export_shows_nothing_and_can_be_repeated(inputs, tmp_path, kind, made_before):
    command = [*(["dataset"] if kind == "dataset" else ["export", "--format", kind]), inputs / "recordings"]
    whole, home, rng = tmp_path / "whole", tmp_path / "home", random.Random(f"{kind} {made_before}")
    salbridge(*command, "--out", whole)
    size, out = sum(map(len, contents(whole).values())), home / "out"
    (out if made_before else home).mkdir(parents=True)
    for name in ("SIGINT", "SIGKILL", "SIGKILL")[: 3 if made_before else 2]:
        assert interrupted(home, name, *command, "--out", out, least_bytes=rng.randrange(1, size * 9 // 10))
        assert (visible(home), out.exists(), len(leftovers(home))) == ({}, made_before, name == "SIGKILL")
        assert "not a dataset" in refusal("train", out, "--out", tmp_path / "model")
        assert "holds no recordings" in refusal("inspect", home)
    salbridge(*command, "--out", out)
    assert (list(home.iterdir()), contents(out).keys()) == ([out], contents(whole).keys())
    if kind not in ("rerun", "share"):  # these hold random ids
        assert contents(out) == contents(whole)


def test_a_withdrawal_clears_away_what_a_killed_run_has_left(inputs, tmp_path):
    copy, home = shutil.copytree(inputs / "recordings", tmp_path / "recordings"), tmp_path / "home"
    home.mkdir()
    assert interrupted(home, "SIGKILL", "dataset", copy, "--out", home / "out", least_bytes=1)
    assert leftovers(home)
    salbridge("withdraw", segments(copy)[0].trial.participant, "--record", copy, "--yes")
    assert not list(home.iterdir())


def test_an_interrupted_training_shows_no_model_and_goes_on_when_it_is_repeated(inputs, tmp_path):
    (out := tmp_path / "model").mkdir()
    command, rng = ["train", inputs / "dataset", "--out", out, "--preset", inputs / "tiny.yaml"], random.Random(0)
    eager = f"from salbridge.model.training import checkpoints as c; c._LEAST_PAUSE_S = 0; {MAIN}"
    for name, pattern in (("SIGINT", "*/checkpoint.safetensors"), ("SIGKILL", "model/*/weights.safetensors")):
        assert interrupted(tmp_path, name, *command, pattern=pattern, steps=rng.randrange(3), code=eager)
        assert visible(tmp_path) == {}
        for folder in (out, *leftovers(tmp_path)):
            assert "not a model" in refusal("evaluate", inputs / "dataset", "--model", folder)
    assert "another seed" in refusal(*command, "--seed", 1)
    done = run(*command)
    assert (done.returncode, "Going on" in done.stderr) == (0, True), done.stderr
    assert (list(tmp_path.iterdir()), len(list(out.iterdir()))) == ([out], 4)


WRITE = """
from pathlib import Path
from salbridge.outputs import new_folder
with new_folder(Path("out")) as folder:
    (folder / "images").mkdir()
    for name in ("dataset.json", "images/0.png", "metadata.csv"):
        (folder / name).write_text("1")
"""


@pytest.mark.parametrize("name", ENDED_BY)
def test_an_empty_folder_is_filled_wholly_or_not_at_all_whichever_step_is_the_last(tmp_path, name):
    sizes = set()
    for steps in itertools.count():
        (out := tmp_path / str(steps) / "out").mkdir(parents=True)
        if not interrupted(out.parent, name, least_bytes=3, steps=steps, code=WRITE):
            break
        assert len(visible(out)) == 3 or not (out / "dataset.json").exists()
        sizes.add(len(visible(out)))
        with suppress(InputError):
            require_unused(out)  # as the same command would begin
        assert sorted(os.listdir(out)) in ([], ["dataset.json", "images", "metadata.csv"])  # noqa: PTH208
    assert sizes == ({0, 1, 2, 3} if name == "SIGKILL" else {0, 3})


@pytest.mark.parametrize("name", ENDED_BY)
def test_busy_workers_end_with_their_command(tmp_path, name):
    code = """if True:
    import time
    from salbridge.workflows.executors import local_processes
    with local_processes(2, max) as pool:
        pool.submit(time.sleep, 600), pool.submit(int).result()
        with open("busy", "w") as file:
            file.write("1")
        open("busy").close()
    """
    assert interrupted(tmp_path, name, code=code)


def test_every_file_is_on_the_disk_before_it_has_its_name(inputs, tmp_path, monkeypatch):
    synced, out = set(), tmp_path / "out"

    def note(descriptor, fsync=os.fsync):
        fsync(descriptor)
        if not out.exists():
            synced.add((os.fstat(descriptor).st_ino, os.fstat(descriptor).st_size))

    monkeypatch.setattr(os, "fsync", note)
    salbridge("dataset", inputs / "recordings", "--out", out)
    assert synced == {(path.stat().st_ino, path.stat().st_size) for path in out.rglob("*") if path.is_file()}


def test_only_the_work_of_dead_runs_is_cleared_away(tmp_path):
    (mine := tmp_path / ".unfinished-thesis").mkdir()
    with new_folder(tmp_path / "a") as first:
        (first / "file").write_text("a")
        with new_folder(tmp_path / "b") as second:
            (second / "file").write_text("b")
    assert (contents(tmp_path), mine.exists()) == ({Path("a/file"): b"a", Path("b/file"): b"b"}, True)


@pytest.mark.parametrize("made_before", [False, True], ids=["new", "empty"])
@pytest.mark.parametrize("opened", [new_folder, new_files])
def test_of_runs_that_race_for_a_name_one_wins_whole(tmp_path, opened, made_before):
    def write(out, ready, text):
        with opened(out) as folder:
            for name in "abc":
                (folder / name).write_bytes(text)
            ready.wait(30)
        return text

    for turn in range(10):
        out, ready = tmp_path / str(turn) / "out", threading.Barrier(4)
        (out if made_before else out.parent).mkdir(parents=True)
        with ThreadPoolExecutor(4) as pool:
            runs = [pool.submit(write, out, ready, b"%d" % number) for number in range(4)]
        (winner,) = (each.result() for each in runs if not isinstance(each.exception(), InputError))
        assert contents(out.parent) == {Path("out", name): winner for name in "abc"}


@pytest.mark.parametrize("opened", [new_folder, new_files, new_file])
def test_a_link_to_a_drive_that_is_not_mounted_stays(tmp_path, opened):
    (link := tmp_path / "out").symlink_to("drive")
    with pytest.raises(InputError, match="already exists"), opened(link):
        pass
    assert (list(tmp_path.iterdir()), link.is_symlink()) == ([link], True)


def test_a_disk_without_hard_links_and_a_virus_scanner_are_no_obstacle(tmp_path, monkeypatch):
    held = [True, True]

    def no_links(*_):
        raise PermissionError

    def rename(source, target, rename=os.rename):
        if held and held.pop():
            raise PermissionError
        rename(source, target)

    monkeypatch.setattr(os, "link", no_links)
    monkeypatch.setattr(os, "rename", rename)
    with new_file(tmp_path / "a") as file:
        file.write_text("new")
    with pytest.raises(InputError, match="already exists"), new_file(tmp_path / "b") as file:
        file.write_text("new")
        (tmp_path / "b").write_text("mine")
    assert (contents(tmp_path), held) == ({Path("a"): b"new", Path("b"): b"mine"}, [])


# Each way to name an output, which comes last. Paths are in `inputs`.
WRITERS = [
    "demo --out out",
    "check --listen 127.0.0.1:* --out out",
    "template plan --out out.yaml",
    "keys --out out",
    "import carData.txt --out out.mcap",
    "import photos --out out",
    *(f"export recordings --format {name} --out out" for name in ("csv", "mp4", "rerun", "share")),
    "export recordings --format mp4 --out out.mp4",
    "export recordings --format rerun --out out.rrd",
    "export recordings --format share --out public --key out.csv",
    "analyse recordings --out out",
    "dataset recordings --out out",
    "train dataset --preset tiny.yaml --out out",
    "predict model photos/images --out out",
    "evaluate dataset --model model --csv out.csv",
    "crossval dataset --preset tiny.yaml --out out",
    "walk --episodes 1 --scenario zebra --workers 1 --out out",
    "gaps --attention oracle --fit out.yaml",
]
NAMESAKES = ("README.md", "report.html", "gaze.csv", "recording.rrd", "000000.npy", "table.csv", ".lock")
TOO_LONG_TO_FINISH = ("demo", "check", "train", "crossval", "gaps")


@pytest.fixture
def home(inputs, tmp_path):
    return shutil.copytree(inputs, tmp_path / "home")


def test_every_command_with_an_out_is_among_the_writers():
    commands = typer.main.get_command(app).commands
    having = {name for name, command in commands.items() if any("--out" in each.opts for each in command.params)}
    assert having == {line.split()[0] for line in WRITERS if "--out" in line}


@pytest.mark.parametrize("line", WRITERS)
def test_no_output_replaces_a_file_a_folders_contents_or_the_input(home, line):
    *command, name = line.split()
    (home / name).write_text("mine")
    (folder := home / f"folder-{name}").mkdir()
    for each in (*NAMESAKES, *(f"001_p0-{trial[:8]}.mp4" for trial in trial_ids(home))):
        (folder / each).write_text("mine")
    before = contents(home)
    for out in (name, folder):
        assert "already exists" in refusal(*command, out, cwd=home)
    assert contents(home) == before
    for source in (each for each in command if (home / each).exists() and each != command[0]):
        run(*command, source, cwd=home)  # it may add to a folder
        assert contents(home).items() >= before.items()


def trial_ids(home):
    return [each["trial"] for each in inspect(home / "recordings")["by_trial"]]


@pytest.mark.parametrize("line", [line for line in WRITERS if line.split()[0] not in TOO_LONG_TO_FINISH])
def test_a_name_that_another_run_takes_at_the_last_instant_stays_that_runs(home, line, monkeypatch):
    (*command, name), taken = line.split(), []

    def overtaken(move):
        def late(source, target):
            if not taken and Path(target).name == name:
                taken.append(home / name / (min(Path(source).iterdir()).name if Path(source).is_dir() else ""))
                taken[0].parent.mkdir(exist_ok=True)
                taken[0].write_text("theirs")
            move(source, target)

        return late

    for move in ("rename", "replace", "link"):
        monkeypatch.setattr(os, move, overtaken(getattr(os, move)))
    assert "already exists" in refusal(*command, name, cwd=home)
    assert (taken[0].read_text(), leftovers(home)) == ("theirs", [])


@pytest.mark.parametrize(("command", "work"), [("train", "out.unfinished"), ("crossval", "out")])
def test_a_second_long_run_on_one_name_is_refused_at_its_start(home, command, work):
    with claimed(home / work, {}, ""):
        assert "Another salbridge" in refusal(command, "dataset", "--preset", "tiny.yaml", "--out", "out", cwd=home)
        assert (home / work / "job.json").exists()
