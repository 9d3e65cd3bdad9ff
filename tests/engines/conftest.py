import os
import shutil
import subprocess

import pytest

from tests.engines.runners import AXES, MockBridge, Runner
from tests.engines.toolchains import build_runner, runner_line


@pytest.fixture(scope="session")
def german(made_once):
    """The environment of a German PC, which writes 1,5."""
    if not shutil.which("localedef"):
        pytest.skip("the locales package is not installed")

    def define(folder):
        folder.mkdir()
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)

    return os.environ | {"LOCPATH": str(made_once("locale", define)), "LC_ALL": "de_DE.UTF-8", "LANG": "de_DE.UTF-8"}


@pytest.fixture
def start_runner(made_once, german):
    started = []

    def start(language):
        folder = made_once(language, lambda folder: build_runner(language, folder))
        started.append(Runner(language, runner_line(language, folder), german))
        return started[-1]

    yield start
    for runner in started:
        runner.kill()


@pytest.fixture(params=list(AXES))
def client(request, start_runner):
    return start_runner(request.param)


@pytest.fixture(params=["c#", "java"])
def core(request, start_runner):
    return start_runner(request.param)


@pytest.fixture
def mock():
    bridge = MockBridge()
    yield bridge
    bridge.context.destroy(linger=0)
