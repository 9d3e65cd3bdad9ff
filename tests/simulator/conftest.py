import pytest

from tests.displays import virtual_display


@pytest.fixture
def display():
    with virtual_display() as screen:
        yield screen
