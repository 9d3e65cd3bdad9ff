"""Each command on a small and a large input. They are timed as whole processes, and baselines without start-up."""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import av
import cv2
import msgpack
import numpy as np
import pandas as pd
from mcap.reader import make_reader

from benchmarks.latency import eager_ms
from benchmarks.rig import COMMAND, heading, median_ms, output, peak_mb, repeat, row, salbridge, seconds, serving, timed
from benchmarks.scoring import textbook_s
from benchmarks.training import plain_frames_per_s
from salbridge.bridge.messages import CONTEXTS
from salbridge.model.inference import Model
from salbridge.model.settings import load_preset
from salbridge.model.training.examples import usable_examples
from salbridge.model.training.run import Start
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording
from salbridge.simulator.street.scenario import scenario_files
from salbridge.simulator.synthetic.participant import synthetic_client, synthetic_trial
from tests.displays import monado, running, virtual_display
from tests.rigs import eventually

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PAPER_FRAMES = 35_000


def python_s(*modules: str, python: tuple[str, ...] = (sys.executable,), **options: object) -> float:
    line = [*python, "-c", f"import {', '.join(modules)}"]
    return median_ms(lambda: subprocess.run(line, check=True, **options), 3) / 1000


def ready_s(*arguments: object, **options: object) -> float:
    """Until it says that it listens."""
    timed.add(str(arguments[0]))
    pipes, took_s = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}, []
    for _ in range(5):
        start_s = time.perf_counter()
        with running(*COMMAND, *map(str, arguments), "--listen", "127.0.0.1:*", **pipes, **options) as process:
            next(line for line in process.stdout if "Listening on" in line)
            took_s.append(time.perf_counter() - start_s)
    return float(np.median(took_s))


def track(folder: Path) -> None:
    timed.add("track")
    with virtual_display() as display, monado(display) as (python, env), serving("--record", folder) as server:
        start_s = time.perf_counter()
        with running(
            *python, "-m", "salbridge", "track", "--connect", server.address, env=env, stderr=subprocess.DEVNULL
        ):
            eventually(lambda: list(folder.glob("*.mcap")))
            took_s = time.perf_counter() - start_s
        row("`track`, until it records", took_s, "s", "Importing pyopenxr", python_s("xr", python=python, env=env))


def starts(model: Path) -> None:
    heading("Starting")
    with tempfile.TemporaryDirectory() as scratch:
        folder, typer_s, base = Path(scratch), python_s("typer"), ("zmq", "numpy", "cv2", "aiohttp.web")
        row("`--help`", median_ms(lambda: output("--help"), 10) / 1000, "s", "Importing typer", typer_s)
        serve, libraries = ("serve", "--console-port", 0, "--record", folder), "Importing its libraries"
        row("`serve`, until ready", ready_s(*serve), "s", libraries, python_s(*base))
        row("`serve --model`", ready_s(*serve, "--model", model), "s", libraries, python_s(*base, "onnxruntime"))
        row(
            "`check`, until it listens",
            ready_s("check", cwd=folder),
            "s",
            libraries,
            python_s(*base[:3]),
        )
        row("`keys`", salbridge("keys", "--out", folder / "keys"), "s", libraries, python_s("typer", "zmq", "yaml"))
        row("`template`", salbridge("template", "plan", "--out", folder / "a.yaml"), "s", "Importing typer", typer_s)
        row("`doctor`", salbridge("doctor", "--record", folder), "s", "Importing torch", python_s("torch"))
        track(folder / "track")


def read_with_mcap(folder: Path) -> list[dict]:
    headers = []
    for path in folder.glob("*.mcap"):
        with path.open("rb") as file:
            messages = make_reader(file, validate_crcs=True).iter_messages()
            headers += [msgpack.unpackb(message.data).get("header", {}) for *_, message in messages]
    return headers


def record(folder: Path, trials: int) -> None:
    """Scenarios and contexts in turn, by three participants, on seeds that nothing else uses."""
    scenarios, contexts = itertools.cycle(scenario_files()), itertools.cycle(CONTEXTS)
    with serving("--record", folder) as server, synthetic_client(server.address) as client:
        for n in range(trials):
            list(synthetic_trial(client, next(scenarios), 8100 + n, f"synthetic-{n % 3}", next(contexts), speed=0))


def imwrite_s(dataset: Path, most: int = 1200) -> float:
    paths = sorted(dataset.glob("*/*.png"), key=lambda path: path.name)
    some = np.random.default_rng(0).choice(paths, min(most, len(paths)), replace=False)
    pictures = (read_picture(path, cv2.IMREAD_UNCHANGED) for path in some)
    plain = str(dataset.parent / "plain.png")
    return sum(seconds(partial(cv2.imwrite, plain, picture)) for picture in pictures) * len(paths) / len(some)


def encode_s(dataset: Path) -> float:
    """At 30 fps, with nothing drawn on the frames."""
    took_s = 0.0
    with av.open(dataset.parent / "plain.mp4", "w") as video:
        stream = video.add_stream("h264", 30, {"preset": "veryfast"}, width=640, height=480)
        for path in sorted(dataset.glob("images/*")):
            for frame in [av.VideoFrame.from_ndarray(rgb, "rgb24") for rgb in [read_picture(path)] * 10]:
                took_s += seconds(lambda frame=frame: video.mux(stream.encode(frame)))
        return took_s + seconds(lambda: video.mux(stream.encode()))


def recordings(folder: Path, model: Path, trials: int) -> None:
    source, dataset, outs = folder / "recordings", folder / "dataset", (folder / str(n) for n in itertools.count())
    record(source, trials)
    found = inspect_recording(open_recording(source))

    def time_it(command: str, *arguments: object, baseline: str, theirs: float) -> None:
        name, *options = command.split()
        row(f"`{command}`, {found.frames} frames", salbridge(name, *arguments, *options), "s", baseline, theirs)

    with serving("--record", next(outs)) as server:
        time_it("replay --speed 0", source, "--connect", server.address, baseline="Real time", theirs=found.duration_s)
    time_it("inspect", source, baseline="mcap's reader and msgpack", theirs=seconds(lambda: read_with_mcap(source)))
    tables = {"baseline": "The same, then pandas"}
    tables["theirs"] = seconds(lambda: pd.json_normalize(read_with_mcap(source)).to_csv(next(outs)))
    time_it("export --format csv", source, "--out", next(outs), **tables)
    time_it("analyse", source, "--out", next(outs), **tables)
    took_s = salbridge("dataset", source, "--out", dataset)
    row(f"`dataset`, {found.frames} frames", took_s, "s", "Only `cv2.imwrite` of its pictures", imwrite_s(dataset))
    time_it(
        "export --format mp4", source, "--out", next(outs), baseline="Only PyAV's encoding", theirs=encode_s(dataset)
    )
    for kind in ("rerun", "share"):
        time_it(f"export --format {kind}", source, "--out", next(outs), baseline="Real time", theirs=found.duration_s)
    eager_s = eager_ms(model) * found.frames / 1000
    time_it("predict", model, dataset / "images", "--out", next(outs), baseline="20 eager passes", theirs=eager_s)
    plain_s = textbook_s(dataset, maps := next(outs))
    time_it("evaluate", dataset, "--maps", maps, baseline="Textbook formulas", theirs=plain_s)
    time_it("evaluate", dataset, "--model", model, baseline="The same, and eager passes", theirs=plain_s + eager_s)
    examples = usable_examples(read_dataset(dataset), False)
    epoch_s = len(examples) / plain_frames_per_s(examples, load_preset("live"), Start())
    time_it("train --epochs 2", dataset, "--out", next(outs), baseline="A plain PyTorch loop", theirs=2 * epoch_s)
    options = "crossval --epochs 1 --ablation no_sampling"
    time_it(
        options,
        dataset,
        "--out",
        next(outs),
        baseline="The same, and textbook scores",
        theirs=2 * epoch_s + 4 * plain_s,
    )
    plain_s = seconds(lambda: read_with_mcap(source))
    time_it("withdraw synthetic-0 --yes", "--record", source, baseline="mcap's reader and msgpack", theirs=plain_s)


def imports(folder: Path) -> None:
    for name, logs, separator in (("a Vive log", ["vive/TESTNA15*"], ";"), ("five Quest logs", ["quest/user*"], ",")):
        paths = [path for pattern in logs for path in DATA.glob(pattern)]
        (source := folder / name).mkdir()
        for path in paths:
            shutil.copy(path, source)
        theirs = seconds(lambda paths=paths, separator=separator: [pd.read_csv(path, sep=separator) for path in paths])
        row(f"`import`, {name}", salbridge("import", source, "--out", source / "out"), "s", "Only `read_csv`", theirs)
    photos = DATA / "osie" / "train"
    took_s = salbridge("import", photos, "--out", folder / "photos")
    row("`import`, 500 photos", took_s, "s", "Only `cv2.imwrite` of its maps", imwrite_s(folder / "photos"))


def street(folder: Path, model: Path) -> None:
    for width in (320, 1280):
        with serving("--record", folder / str(width)) as server:
            options = "--connect", server.address, "--seed", 813, "--speed", 0, "--width", width
            took_s = salbridge("simulate", *options)
        real_s = inspect_recording(open_recording(folder / str(width))).duration_s
        row(f"`simulate --speed 0`, {width} px wide", took_s, "s", "Real time", real_s)
    loaded, rgb = Model(model), np.zeros((720, 1280, 3), np.uint8)
    row("`Model.predict`, 1280×720", median_ms(lambda: loaded.predict(rgb)), "ms", "20 eager passes", eager_ms(model))
    for count in (2, 24):
        start_s, out = time.perf_counter(), folder / f"walk-{count}"
        output("walk", "--model", model, "--episodes", count, "--seed", 8100, "--out", out)
        real_s = pd.read_csv(out / "episodes.csv").duration_s.sum()
        row(f"`walk`, {count} episodes", time.perf_counter() - start_s, "s", "Real time", real_s)
    for people in (4, 48):
        options = "gaps", "--model", model, "--people", people, "--seed", 8100
        row(
            f"`gaps`, {people} people", salbridge(*options), "s", "With one worker", salbridge(*options, "--workers", 1)
        )


def main(model: Path) -> None:
    heading("Commands")
    with tempfile.TemporaryDirectory() as scratch:
        imports(Path(scratch))
        street(Path(scratch), model)
        for trials in (3, 12):
            recordings(Path(scratch, f"{trials} trials"), model, trials)


def demo(folder: Path) -> Path:
    """Its model is the one that the other parts use."""
    took_s = salbridge("demo", "--out", folder)
    heading("The whole loop")
    real_s = json.loads(output("inspect", folder / "recordings", "--json"))["duration_s"]
    row("`demo`", took_s, "s", "Its recordings in real time", real_s)
    return folder / "model"


def paper(_: Path) -> None:
    """A dataset as large as the paper's. It needs 40 GB."""
    print()
    with tempfile.TemporaryDirectory() as scratch:
        record(source := Path(scratch, "source"), 12)
        for frames in (PAPER_FRAMES // 35, PAPER_FRAMES):
            repeat(source, copies := Path(scratch, f"{frames}"), frames, one_trial=False)
            most_mb, took_s = peak_mb("dataset", copies, "--out", out := Path(scratch, f"{frames} built"))
            built = json.loads((out / "dataset.json").read_bytes())["frames"]
            print(f"`dataset`: {built} frames in {took_s:.0f} s, {built / took_s:.0f} a second, in {most_mb:.0f} MB.")
