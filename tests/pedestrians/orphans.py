from contextlib import suppress

import psutil

from tests.rigs import eventually


def _runs(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def assert_they_end(family):
    """The processes of a parent that was killed."""
    assert family
    try:
        eventually(lambda: not any(map(_runs, family)))
    finally:
        for survivor in filter(_runs, family):
            survivor.kill()
