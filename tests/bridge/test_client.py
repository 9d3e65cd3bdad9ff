import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from salbridge import Client, Context, DeliveryError, Eye, InputError, PredictionError, Thing
from salbridge.bridge import messages as m
from salbridge.workflows.serve import background_bridge
from tests.commands import inspect
from tests.rigs import AHEAD, FOV, HERE, MS, codes, eventually, free_address, picture, segments


def test_everything_sent_is_on_disk_when_the_block_ends(bridge, recordings):
    rgb, rng = picture(), np.random.default_rng(0)
    depth = rng.uniform(0.1, 300, (48, 64)).astype(np.float32)
    depth[0, :3] = np.inf, np.nan, 0
    classes, instances = rng.integers(0, 36, (48, 64), np.uint8), rng.integers(0, 2**16, (48, 64), np.uint16)
    jpeg = cv2.imencode(".jpg", rgb)[1].tobytes()
    eye, car = Eye((0.03, 0.0, 0.0), (0.0, 0.0, -1.0), 0.9, 3.5), Thing(7, 26, (1.0, 0.7, -5.0), (0.0, 0.0, 0.0, 1.0))
    with Client(bridge.address) as sim:
        trial = sim.start_trial(np.int64(5), participant="p01", scenario="zebra", time_pressure=np.True_, risky=False)
        sim.send_head(6, np.array(HERE, np.float32), list(AHEAD))
        sim.send_gaze(7, (0.1, 0.2, -0.9), right=eye)
        sim.send_gaze(8, None)
        sim.send_world(8, [car])
        sim.send_frame(9, rgb, HERE, AHEAD, FOV, depth=depth, classes=classes, instances=instances)
        sim.send_frame(10, jpeg, HERE, AHEAD, FOV)
        sim.end_trial(11)

    (segment,) = segments(recordings)
    start, head, seen, blind, world, raw, lossy, end = segment.messages
    assert (start.trial, start.time_ns, start.context) == (trial, 5, Context(True, False))
    assert (head.time_ns, head.orientation) == (6, AHEAD)
    assert head.position == pytest.approx(HERE)
    assert (seen.direction, seen.left, seen.right, blind.direction) == ((0.1, 0.2, -0.9), None, eye, None)
    assert world.things == (car,)
    assert list(map(bytes, segment.parts(raw))) == [image.tobytes() for image in (rgb, classes, instances, depth)]
    assert list(map(bytes, segment.parts(lossy))) == [jpeg]
    assert (end.outcome, segment.notices) == ("completed", [])


def test_arrays_are_copied_and_the_bridge_may_start_last(recordings):
    address, canvas = free_address(), picture(width=640, height=480)
    with Client(address) as sim:
        for value in range(5):
            canvas[:] = value
            sim.send_frame(value, canvas[::-1, :, ::-1] if value % 2 else canvas, HERE, AHEAD, FOV)
        with background_bridge(recordings, address=address):
            sim.flush()
    (segment,) = segments(recordings)
    assert [set(bytes(segment.parts(frame)[0])) for frame in segment.messages] == [{value} for value in range(5)]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda sim: sim.send_head(0.5, HERE, AHEAD), "integer nanoseconds"),
        (lambda sim: sim.send_head(2**63, HERE, AHEAD), "64 bits"),
        (lambda sim: sim.send_head(0, (0, np.nan, 0), AHEAD), "position must be 3 finite"),
        (lambda sim: sim.send_head(0, HERE, (0, 90, 0)), "orientation"),
        (lambda sim: sim.send_head(0, HERE, (0, 0, 0, 0)), "unit quaternion"),
        (lambda sim: sim.send_gaze(0, (0, 0, 0)), "send None"),
        (lambda sim: sim.send_frame(0, picture(), HERE, AHEAD, (-50, 50, 40, -40)), "radians"),
        (lambda sim: sim.send_frame(0, picture(), HERE, AHEAD, (0.8, 0.8, 0.7, 0.7)), "negative"),
        (lambda sim: sim.send_frame(0, picture() / 255, HERE, AHEAD, FOV), "rgb must be uint8"),
        (lambda sim: sim.send_frame(0, np.zeros((4, 4, 4), np.uint8), HERE, AHEAD, FOV), r"\(height, width, 3\)"),
        (lambda sim: sim.send_frame(0, picture().tobytes(), HERE, AHEAD, FOV), "not a JPEG"),
        (lambda sim: sim.send_frame(0, picture(), HERE, AHEAD, FOV, depth=np.ones((64, 48))), "depth has the shape"),
        (lambda sim: sim.send_frame(0, picture(), HERE, AHEAD, FOV, depth=np.ones((48, 64), np.uint16)), "metres"),
        (lambda sim: sim.send_frame(0, picture(), HERE, AHEAD, FOV, classes=np.full((48, 64), 300)), "classes must be"),
        (lambda sim: sim.start_trial(0, 7), "participant"),
        (lambda sim: sim.start_trial(0, " "), "participant"),
        (lambda sim: sim.start_trial(0, "p", risky="no"), "risky"),
        (lambda sim: sim.end_trial(0), "no trial is open"),
    ],
)
def test_a_bad_call_names_its_cause_and_costs_nothing_else(bridge, recordings, call, named):
    with Client(bridge.address) as sim:
        with pytest.raises(InputError, match=named):
            call(sim)
        sim.send_gaze(1, None)
    (segment,) = segments(recordings)
    assert (segment.messages, segment.lost) == ([m.Gaze(time_ns=1, seq=1)], [])


def test_leaving_raises_when_no_bridge_took_the_messages():
    failure = pytest.raises(DeliveryError, match=r"No bridge answered .* 1 messages are not saved")
    with failure, Client(free_address(), timeout=0.3) as sim:
        sim.send_gaze(0, None)


def test_a_crash_in_the_simulator_leaves_its_trial_saved_and_interrupted(bridge, recordings):
    with pytest.raises(ZeroDivisionError), Client(bridge.address) as sim:
        sim.start_trial(0, "p01")
        sim.send_gaze(5, None)
        raise ZeroDivisionError
    (segment,) = segments(recordings)
    assert segment.messages[1:] == [m.Gaze(seq=2, time_ns=5), m.TrialEnd(seq=3, time_ns=5, outcome="interrupted")]


def test_a_script_that_forgets_to_close_loses_nothing(bridge, recordings):
    script = (
        f"import salbridge; sim = salbridge.Client({bridge.address!r}); [sim.send_gaze(t, None) for t in range(500)]"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert inspect(recordings)["gaze_samples"] == 500


def test_a_full_buffer_drops_the_oldest_frames_and_says_so(recordings):
    address = free_address()
    sim = Client(address, buffer_bytes=4 * 2**20)
    sim.start_trial(0, "p01")
    for index in range(20):
        sim.send_gaze(index, None)
        sim.send_frame(index, picture(index, 640, 480), HERE, AHEAD, FOV)
    sim.end_trial(20)
    with background_bridge(recordings, address=address), pytest.raises(DeliveryError, match="16 messages were dropped"):
        sim.close()
    (segment,) = segments(recordings)
    assert [frame.time_ns for frame in segment.of(m.Frame)] == [16, 17, 18, 19]
    found = inspect(recordings)
    assert (found["lost"], found["gaze_samples"], segment.outcome) == (16, 20, "completed")
    assert "lost" in codes(found)


def test_a_buffer_full_of_samples_drops_the_oldest_but_no_trial_message(recordings):
    address = free_address()
    sim = Client(address, buffer_bytes=100_000)
    for trial in range(3):
        sim.start_trial(trial * 1000, "p01")
        for index in range(1000):
            sim.send_gaze(trial * 1000 + index, None)
        sim.end_trial(trial * 1000 + 999)
    with background_bridge(recordings, address=address), pytest.raises(DeliveryError) as error:
        sim.close()
    found = inspect(recordings)
    assert [trial["outcome"] for trial in found["by_trial"]] == ["completed"] * 3
    assert 50 < found["gaze_samples"] < 200
    assert found["gaze_samples"] + found["lost"] == 3000
    assert str(error.value).startswith(f"{found['lost']} messages")
    assert segments(recordings)[-1].of(m.Gaze)[-1].time_ns == 2999


def test_without_realtime_a_full_buffer_waits(bridge, recordings):
    with Client(bridge.address, realtime=False, buffer_bytes=2**20) as sim:
        for index in range(20):
            sim.send_frame(index, picture(index, 640, 480), HERE, AHEAD, FOV)
    found = inspect(recordings)
    assert (found["frames"], found["lost"]) == (20, 0)


def test_several_clients_and_cameras_at_once_keep_apart(bridge, recordings):
    def session(number):
        with Client(bridge.address) as sim:
            sim.start_trial(0, f"p{number}")
            for index in range(30):
                sim.send_head(index * MS, (number, 0, 0), AHEAD)
                for camera in ("head", "driver"):
                    sim.send_frame(index * MS, picture(number), HERE, AHEAD, FOV, camera=camera)
            sim.end_trial(30 * MS)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session, range(4)))
    found = {segment.trial.participant: segment for segment in segments(recordings)}
    for number in range(4):
        segment = found[f"p{number}"]
        assert [head.position[0] for head in segment.of(m.Head)] == [number] * 30
        assert [frame.camera for frame in segment.of(m.Frame)] == ["head", "driver"] * 30
        assert {bytes(segment.parts(frame)[0]) for frame in segment.of(m.Frame)} == {picture(number).tobytes()}


def test_a_simulated_pedestrians_camera_is_recorded_only_on_request(bridge, recordings):
    with Client(bridge.address) as sim:
        for index, record in enumerate((None, True, None)):
            sim.send_frame(index, picture(), HERE, AHEAD, FOV, camera="ped", pedestrian=Context(), record=record)
    (segment,) = segments(recordings)
    assert ([frame.time_ns for frame in segment.messages], segment.lost) == ([1], [])


def test_without_a_model_a_lockstep_frame_gets_an_error_and_others_get_nothing(bridge):
    with Client(bridge.address) as sim:
        sim.send_frame(0, picture(), HERE, AHEAD, FOV)
        assert sim.attention(timeout=0.2) is None
        sim.send_frame(1, picture(), HERE, AHEAD, FOV, lockstep=True)
        with pytest.raises(PredictionError, match="no model"):
            sim.attention(timeout=20)


def test_commands_and_steering_reach_their_seat_only(bridge):
    command = m.Command(name="start_trial", arguments={"scenario": "zebra"})
    old, new = (m.Steering(camera="ped", time_ns=t, velocity=(0, 0, -1), orientation=AHEAD) for t in (1, 2))
    with Client(bridge.address, seat="a") as first, Client(bridge.address, seat="b") as second:
        first.wait_for_bridge()
        second.wait_for_bridge()
        for message in (old, new, command):
            bridge.send_to_seat("a", message)
        assert eventually(first.commands) == [command]
        assert first.steering() == {"ped": new}
        assert (first.commands(), second.commands(), second.steering()) == ([], [], {})
