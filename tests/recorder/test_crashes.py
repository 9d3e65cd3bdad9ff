import signal
import sys
import time
from bisect import bisect

import pytest

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.recorder.chunks import Scan, checksums_hold
from salbridge.recorder.reading import message_of, open_recording
from salbridge.workflows.serve import background_bridge
from tests.commands import inspect
from tests.faults import endure
from tests.rigs import AHEAD, FOV, HERE, MS, Stranger, picture, segments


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


def test_faults_of_every_kind_lose_nothing_that_was_acknowledged_and_the_rest_is_counted(tmp_path, model):
    counts = endure(tmp_path, model, count=10, seed=1)
    assert counts["held"] > 1000
    assert counts["reported"] > 0


def test_what_a_killed_simulator_never_sent_is_counted(recordings):
    with background_bridge(recordings) as server, Stranger(server.address) as client:
        client.hello()
        client.send("trial_start", seq=1, time_ns=0, trial="t1", participant="p01", scenario="zebra")
        client.send("echo", bridge_ns=client.expect("probe")["bridge_ns"], time_ns=0, last_seq=50)
        client.send("gaze", seq=2, time_ns=1500 * MS)
        client.expect("ack", saved_seq=2)
    found = inspect(recordings)
    said = {warning["code"]: warning["message"] for warning in found["warnings"]}
    assert found["lost"] == 48
    assert "never arrived" in said["lost"]
    assert "after its first 1.50 s" in said["trial-interrupted"]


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


@pytest.fixture
def file(recordings):
    with background_bridge(recordings) as server, Client(server.address) as sim:
        sim.start_trial(0, "p01")
        for tick in range(20):
            sim.send_gaze(tick * 40 * MS, None)
        sim.send_frame(800 * MS, picture(0, 4, 4), HERE, AHEAD, FOV)
        sim.end_trial(800 * MS)
    return next(recordings.iterdir())


def test_a_file_cut_at_any_byte_gives_every_message_before_the_cut(file, tmp_path):
    whole, (original,), counts = file.read_bytes(), segments(file), []
    cut = tmp_path / "cut.mcap"
    for length in range(len(whole)):
        cut.write_bytes(whole[:length])
        recording = open_recording(cut)
        messages = [message for segment in recording.segments() for message in segment.messages]
        assert messages == original.messages[: len(messages)]
        assert recording.notices or all(segment.notices for segment in recording.segments())
        counts.append(len(messages))
    ends = [record.offset + len(record.data) for record in Scan(file) if isinstance(message_of(record), m.Numbered)]
    assert counts[ends[0] :] == [bisect(ends, length) for length in range(ends[0], len(whole))]


def test_zeros_that_a_power_cut_leaves_at_the_end_are_not_taken_for_messages(file, tmp_path):
    (original,), frame = segments(file), next(r for r in Scan(file) if isinstance(message_of(r), m.Frame))
    cut = tmp_path / "cut.mcap"
    cut.write_bytes(file.read_bytes()[: frame.offset + len(frame.data) - 40] + bytes(4096))
    assert segments(cut)[0].messages == original.messages[: len(segments(cut)[0].messages)]
    assert not segments(cut)[0].of(m.Frame)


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
        assert segment.notices or not checksums_hold(flipped)
    assert costly > len(whole) / 3
    assert checksums_hold(file)
