import itertools
import shutil
import signal
import sys
import threading
import time

import pytest

from salbridge import Client, DeliveryError
from salbridge.bridge import messages as m
from salbridge.recorder.reading import open_recording
from salbridge.workflows.serve import background_bridge
from tests.rigs import AHEAD, FOV, HERE, MS, codes, eventually, inspect, picture, segments


def send_ticks(sim, ticks, pause_s=0.0):
    for tick in ticks:
        sim.send_head(tick * 8 * MS, (tick, 0, 0), AHEAD)
        sim.send_gaze(tick * 8 * MS, (tick / 1e4, 0, -1))
        if tick % 40 == 0:
            sim.send_frame(tick * 8 * MS, picture(tick, 320, 240), HERE, AHEAD, FOV)
        time.sleep(pause_s)


def assert_each_once(segment, count):
    assert [head.position[0] for head in segment.of(m.Head)] == list(range(count))
    assert [gaze.time_ns for gaze in segment.of(m.Gaze)] == [tick * 8 * MS for tick in range(count)]
    stored = [bytes(segment.parts(frame)[0]) for frame in segment.of(m.Frame)]
    assert stored == [picture(tick, 320, 240).tobytes() for tick in range(0, count, 40)]
    assert segment.lost == []


def test_serve_killed_three_times_in_mid_trial_gives_every_message_once(serve, recordings):
    server, stop, sent = serve(), threading.Event(), []

    def stream():
        while not stop.is_set():
            send_ticks(sim, [len(sent)], pause_s=0.002)
            sent.append(True)

    with Client(server.address) as sim:
        sim.start_trial(0, "p01", "zebra", time_pressure=True)
        sender = threading.Thread(target=stream)
        sender.start()
        try:
            for round_, linger_s in enumerate((0.013, 0.17, 0.29), 1):
                eventually(lambda: sum(path.stat().st_size > 1000 for path in recordings.iterdir()) >= round_)  # noqa: B023
                time.sleep(linger_s)
                server.kill()
                server = serve(address=server.address)
        finally:
            stop.set()
            sender.join()
        sim.end_trial(len(sent) * 8 * MS)

    (segment,) = segments(recordings)
    assert_each_once(segment, len(sent))
    found = inspect(recordings)
    assert (found["trials"], found["by_trial"][0]["outcome"]) == (1, "completed")
    assert found["files"] >= 4
    assert codes(found) == {"unfinished"}


def test_what_was_acknowledged_survives_a_kill_with_no_client_to_resend(serve, recordings):
    server = serve()
    with Client(server.address) as sim:
        send_ticks(sim, range(500))
        sim.flush()
        server.kill()
    assert_each_once(segments(recordings)[0], 500)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_finishes_the_files_and_the_client_goes_on_with_the_next_bridge(serve, recordings):
    server = serve()
    with Client(server.address) as sim:
        sim.start_trial(0, "p01")
        send_ticks(sim, range(100))
        sim.flush()
        server.process.send_signal(signal.SIGINT)
        send_ticks(sim, range(100, 200), pause_s=0.001)
        assert server.process.wait(20) == 0
        assert "Traceback" not in server.log()
        serve(address=server.address)
        sim.end_trial(1600 * MS)
    (segment,) = segments(recordings)
    assert_each_once(segment, 200)
    assert segment.notices == []


def test_a_vanished_disk_stops_acknowledgements_until_it_is_back(tmp_path, caplog):
    disk = tmp_path / "disk"
    with background_bridge(disk / "recordings") as server, Client(server.address, timeout=3) as sim:
        shutil.rmtree(disk)
        send_ticks(sim, range(100))
        with pytest.raises(DeliveryError, match="Check its disk"):
            sim.flush()
        assert "NOT RECORDING" in caplog.text
        disk.mkdir()
    assert_each_once(segments(disk)[0], 100)


@pytest.fixture
def file(recordings):
    with background_bridge(recordings) as server, Client(server.address) as sim:
        sim.start_trial(0, "p01")
        for tick in range(20):
            sim.send_gaze(tick * 40 * MS, None)
        sim.send_frame(800 * MS, picture(0, 4, 4), HERE, AHEAD, FOV)
        sim.end_trial(800 * MS)
    return next(recordings.iterdir())


def test_a_file_cut_at_any_byte_gives_its_whole_chunks(file, tmp_path):
    whole, (original,), counts = file.read_bytes(), segments(file), []
    cut = tmp_path / "cut.mcap"
    for length in range(len(whole)):
        cut.write_bytes(whole[:length])
        recording = open_recording(cut)
        messages = [message for segment in recording.segments() for message in segment.messages]
        assert messages == original.messages[: len(messages)]
        assert recording.notices or all(segment.notices for segment in recording.segments())
        counts.append(len(messages))
    assert counts == sorted(counts)
    assert counts[-1] == len(original.messages)
    assert max(later - earlier for earlier, later in itertools.pairwise(counts)) <= 4  # 100 ms


def test_a_flipped_bit_anywhere_costs_at_most_its_chunk_and_is_noticed(file, tmp_path):
    whole, (original,), costly = file.read_bytes(), segments(file), 0
    flipped = tmp_path / "flipped.mcap"
    for at in range(len(whole)):
        flipped.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        (segment,) = segments(flipped)
        missing = [message for message in original.messages if message not in segment.messages]
        assert len(missing) <= 4
        assert all(message in original.messages for message in segment.messages)
        assert segment.trial == original.trial
        if missing:
            costly += 1
            assert "damaged" in {notice.code for notice in segment.notices}
    assert costly > len(whole) / 3
