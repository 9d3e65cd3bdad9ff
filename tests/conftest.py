import os
from pathlib import Path

import pytest

from salbridge.bridge.messages import Context
from salbridge.simulator.street import synthetic_client, synthetic_trial
from salbridge.workflows.serve import background_bridge
from tests.rigs import Serve, salbridge, write_preset


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI no test may be skipped: {report.longrepr}"
    return report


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
def street_recording(tmp_path_factory):
    """Three synthetic trials, all under time pressure."""
    folder = tmp_path_factory.mktemp("street")
    with background_bridge(folder) as server, synthetic_client(server.address) as client:
        for seed, risky in enumerate((True, False, True)):
            list(synthetic_trial(client, "zebra", seed, f"synthetic-{seed}", Context(True, risky), speed=0))
    return folder


@pytest.fixture(scope="session")
def street_dataset(street_recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "dataset"
    salbridge("dataset", street_recording, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def small_preset(tmp_path_factory):
    return write_preset(tmp_path_factory.mktemp("presets") / "small.yaml", width=128, height=96, epochs=2, batch_size=8)


@pytest.fixture(scope="session")
def model(street_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    salbridge("train", street_dataset, "--out", folder, "--epochs", 2)
    return folder
