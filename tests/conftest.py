import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from salbridge.bridge.messages import Context
from salbridge.simulator.synthetic.participant import synthetic_client, synthetic_trial
from salbridge.workflows.serve import background_bridge
from tests.rigs import Serve, salbridge, write_preset

if "PYTEST_XDIST_WORKER" in os.environ:  # before torch is imported: its threads spin while they wait for a busy core
    os.environ["OMP_NUM_THREADS"] = "1"


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_demo.py", "test_accuracy.py", "test_paper_plan.py"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("optional"):
        report.outcome, report.longrepr = "failed", f"In CI no test may be skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def made_once(tmp_path_factory, worker_id):
    """Makes a folder that the workers share. They also share a ledger, which is not the user's."""
    shared = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def make(name, fill):
        (home := shared / f"made-{name}").mkdir(exist_ok=True)
        with FileLock(home / ".lock"):
            if not (home / name).exists():
                fill(home / name)
        return home / name

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(shared / "state"))
        yield make


@pytest.fixture
def launch():
    """Starts salbridge commands in the background, and ends them after the test."""
    started = []

    def start(*arguments, line=(sys.executable, "-m", "salbridge"), **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen([*line, *map(str, arguments)], **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real gaze data is not in ../shared/data")
    return folder


@pytest.fixture
def recordings(tmp_path):
    return tmp_path / "recordings"


@pytest.fixture
def bridge(recordings):
    """A recording bridge on a thread of this process."""
    with background_bridge(recordings) as server:
        yield server


@pytest.fixture
def serve(recordings):
    """Starts `salbridge serve` processes, and ends them after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Serve("--record", recordings, *arguments, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture(scope="session")
def street_recording(made_once):
    """Three synthetic trials, all under time pressure."""

    def record(folder):
        with background_bridge(folder) as server, synthetic_client(server.address) as client:
            for seed, risky in enumerate((True, False, True)):
                list(synthetic_trial(client, "zebra", seed, f"synthetic-{seed}", Context(True, risky), speed=0))

    return made_once("street", record)


@pytest.fixture(scope="session")
def street_dataset(street_recording, made_once):
    return made_once("dataset", lambda folder: salbridge("dataset", street_recording, "--out", folder))


@pytest.fixture(scope="session")
def small_preset(tmp_path_factory):
    return write_preset(tmp_path_factory.mktemp("presets") / "small.yaml", width=128, height=96, epochs=2, batch_size=8)


@pytest.fixture(scope="session")
def model(street_dataset, made_once):
    return made_once("model", lambda folder: salbridge("train", street_dataset, "--out", folder, "--epochs", 2))
