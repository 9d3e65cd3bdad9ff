"""Disks that fill, hang and vanish. The full ones are real, in a mount namespace of their own."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from salbridge import Client, DeliveryError
from salbridge.bridge import messages as m
from salbridge.recorder import recorder
from salbridge.workflows.serve import background_bridge
from tests.operating import Operator
from tests.rigs import AHEAD, FOV, HERE, Serve, eventually, picture, segments


def send_frames(sim, times):
    for t in times:
        sim.send_frame(t, picture(t, 320, 240), HERE, AHEAD, FOV)


def assert_whole(folder, times):
    (segment,) = segments(folder)
    stored = [bytes(segment.parts(frame)[0]) for frame in segment.of(m.Frame)]
    assert stored == [picture(t, 320, 240).tobytes() for t in times]
    assert {notice.code for notice in segment.notices} <= {"unfinished"}


@pytest.fixture
def small_disk(tmp_path):
    """A `serve` that records onto a disk of 16 MB, that disk as seen from here, and a way to run `mount` there."""
    if sys.platform != "linux":
        pytest.skip("needs mount namespaces")
    for name in ("disk", "aside"):
        (tmp_path / name).mkdir()
    mounting = 'mount -t tmpfs -o size=16m none aside && mount --bind aside disk && exec "$@"'
    before = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounting, "sh"]
    server = Serve("--record", tmp_path / "disk" / "recordings", before=before, cwd=tmp_path)

    def there(*line):
        entering = [
            "nsenter",
            "--user",
            "--mount",
            "--preserve-credentials",
            "--wd",
            "--target",
            str(server.process.pid),
        ]
        subprocess.run([*entering, *line], check=True)

    yield server, Path(f"/proc/{server.process.pid}/root{tmp_path}/aside"), there
    server.kill()


def alarms(server):
    return " ".join(Operator(server.console).state()["alarms"])


@pytest.mark.parametrize("room_bytes", [0, 1_000_000])
def test_a_full_disk_warns_then_stops_the_acknowledgements_and_damages_nothing(small_disk, room_bytes):
    server, disk, _ = small_disk
    with Client(server.address, timeout=1.5) as sim:
        sim.wait_for_bridge()
        assert "nearly full" in server.log()
        eventually(lambda: "nearly full" in alarms(server))
        sim.start_trial(0, "p01")
        send_frames(sim, range(5))
        sim.flush()
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room_bytes))
        send_frames(sim, range(5, 20))
        with pytest.raises(DeliveryError, match="Check its disk"):
            sim.flush()
        assert "NOT RECORDING" in alarms(server)
        assert "No space left" in server.log()
        (disk / "ballast").unlink()
        eventually(lambda: "NOT RECORDING" not in alarms(server))
    assert_whole(disk / "recordings", range(20))


def test_an_unmounted_disk_is_not_replaced_by_the_folder_under_it(small_disk, tmp_path):
    server, disk, there = small_disk
    with Client(server.address, timeout=1.5) as sim:
        send_frames(sim, range(3))
        sim.flush()
        there("umount", "--lazy", "disk")
        send_frames(sim, range(3, 6))
        with pytest.raises(DeliveryError, match="Check its disk"):
            sim.flush()
        assert "NOT RECORDING" in alarms(server)
        there("mount", "--bind", "aside", "disk")
        eventually(lambda: "NOT RECORDING" not in alarms(server))
    assert not list((tmp_path / "disk").iterdir())
    assert_whole(disk / "recordings", range(6))


def test_a_deleted_folder_stops_the_acknowledgements_until_it_is_back(tmp_path, caplog):
    disk = tmp_path / "disk"
    with background_bridge(disk / "recordings") as server, Client(server.address, timeout=1) as sim:
        shutil.rmtree(disk)
        send_frames(sim, range(3))
        with pytest.raises(DeliveryError, match="Check its disk"):
            sim.flush()
        assert "NOT RECORDING" in caplog.text
        disk.mkdir()
        eventually(lambda: not server.recorder.failing)
    assert_whole(disk, range(3))


def test_a_disk_that_hangs_raises_the_alarm(bridge, recordings, monkeypatch):
    back = threading.Event()
    monkeypatch.setattr(recorder, "_STALL_S", 1.5)
    monkeypatch.setattr(os, "fsync", lambda _: back.wait(30))
    with Client(bridge.address) as sim:
        send_frames(sim, range(3))
        eventually(lambda: bridge.recorder.failing)
        back.set()
    eventually(lambda: not bridge.recorder.failing)
    assert_whole(recordings, range(3))
