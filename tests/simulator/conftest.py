import pytest

from salbridge.workflows.serve import background_bridge
from tests.displays import virtual_display
from tests.rigs import salbridge


@pytest.fixture
def display():
    with virtual_display() as screen:
        yield screen


@pytest.fixture(scope="session")
def simulate():
    """Runs a quick synthetic trial with small frames."""
    quick = "--speed", 0, "--width", 96, "--time-pressure", "--risky"
    return lambda address, *options: salbridge("simulate", "--connect", address, *quick, *options)


@pytest.fixture(scope="session")
def two_trials(made_once, simulate):
    """Of the participants seed-5 and seed-6."""

    def record(folder):
        with background_bridge(folder) as server:
            for seed in (5, 6):
                simulate(server.address, "--seed", seed, "--participant", f"seed-{seed}")

    return made_once("two-trials", record)


@pytest.fixture(scope="session")
def their_dataset(two_trials, made_once):
    return made_once("two-trials-dataset", lambda folder: salbridge("dataset", two_trials, "--out", folder))
