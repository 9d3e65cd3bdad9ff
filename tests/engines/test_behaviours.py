"""What the Python, C# and Java clients must all do, each in a German locale."""

import time

import numpy as np
import pytest

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.bridge.clocks import fit_clock
from salbridge.bridge.keys import make_keys
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording
from salbridge.workflows.serve import background_bridge
from tests.engines.runners import COORDINATES, assert_alike, scene
from tests.rigs import AHEAD, FOV, HERE, MS, eventually, free_address, segments

TRIAL = {"participant": "Jörg", "scenario": "zebra", "time_pressure": True, "risky": False}


def stream(client, ticks, images):
    for tick in ticks:
        client.call("head", time_ns=tick, **client.placed())
        client.call("gaze", time_ns=tick, direction=COORDINATES["in_head"][client.axes])
        if tick % 10 == 0:
            client.frame(tick, images(tick))


def assert_whole(recordings, ticks, images):
    (segment,) = [each for each in segments(recordings) if each.trial]
    assert (segment.lost, segment.outcome, segment.trial.participant) == ([], "completed", "Jörg")
    assert [head.time_ns for head in segment.of(m.Head)] == [gaze.time_ns for gaze in segment.of(m.Gaze)] == [*ticks]
    assert [frame.time_ns for frame in segment.of(m.Frame)] == [*ticks[::10]]
    for frame in segment.of(m.Frame):
        assert list(map(bytes, segment.parts(frame))) == [image.tobytes() for image in images(frame.time_ns).values()]
    return segment


def test_it_streams_to_serve_and_gets_attention_and_steering(client, serve, model, recordings):
    bridge, images, turn = serve("--model", model), scene(0), COORDINATES["rotations"][-1]
    assert client.call("open", address=bridge.address)["decimal"] == "1,5"
    client.call("trial_start", time_ns=0, **TRIAL)
    stream(client, range(10), lambda _: images)
    found = client.take("attention")
    with Client(bridge.address, seat="another") as other:
        other.send_frame(0, **images, position=HERE, orientation=AHEAD, fov=FOV, pedestrian=m.Context(True, False))
        wanted = other.attention(30)
        other.steer(0, "Gast", (9, 9, 9), AHEAD)
    for name in ("mean", "variance"):
        map_ = np.frombuffer(found[name], np.float32).reshape(found["shape"])
        np.testing.assert_allclose(map_, getattr(wanted, name), atol=map_.max() / 100)
    assert dict(found["objects"]) == pytest.approx(wanted.objects, abs=1e-3)

    with Client(bridge.address) as policy:
        assert policy.wait_for_bridge().others == 1
        policy.steer(7, "Fußgänger", (0.5, 0, -1.25), turn["wire"])
        steering = client.take("steering", camera="Fußgänger")
        assert policy.steering() == {}
    assert_alike(steering, steering | {"velocity": client.point(0.5, 0, -1.25), "orientation": turn[client.axes]})
    assert not client.call("take", what="steering", camera="Gast")

    time.sleep(0.6)  # for some clock probes
    client.call("trial_end", time_ns=10, outcome="completed")
    assert client.close() is None
    (trips,) = assert_whole(recordings, range(10), lambda _: images).probes.values()
    assert fit_clock(trips).inverse()(time.time_ns()) == pytest.approx(time.monotonic_ns(), abs=100 * MS)


def test_it_reaches_an_encrypted_bridge_through_a_relay(client, launch, recordings, tmp_path):
    make_keys(keys := tmp_path / "keys")
    address, images = free_address(), lambda tick: scene(tick, 320, 240)
    with background_bridge(recordings, key=keys) as server:
        launch("relay", server.address, "--key", keys, "--listen", address).stdout.readline()
        client.call("open", address=address)
        client.call("trial_start", time_ns=0, **TRIAL)
        stream(client, range(30), images)
        client.call("trial_end", time_ns=30, outcome="completed")
        assert client.close() is None
    assert_whole(recordings, range(30), images)


def test_it_starts_before_the_bridge_and_loses_nothing_when_that_is_killed(client, serve, recordings):
    address, images = free_address(), lambda tick: scene(tick, 320, 240)
    client.call("open", address=address)
    client.call("trial_start", time_ns=0, **TRIAL)
    stream(client, range(30), images)
    bridge = serve(address=address)
    eventually(lambda: "started" in bridge.log() and list(recordings.rglob("*.mcap")))
    stream(client, range(30, 91), images)
    bridge.kill()
    stream(client, range(91, 120), images)
    bridge = serve(address=address)
    stream(client, range(120, 150), images)
    client.call("trial_end", time_ns=150, outcome="completed")
    eventually(lambda: "completed" in bridge.log())
    assert client.close() is None
    assert_whole(recordings, range(150), images)


def test_it_shuts_down_within_a_second_with_the_bridge_gone_and_says_what_is_lost(client, serve):
    bridge = serve()
    client.call("open", address=bridge.address, **({"timeout": 0.5} if client.language == "python" else {}))
    eventually(lambda: "joined" in bridge.log())
    bridge.kill()
    stream(client, range(10), scene)
    closed = client.call("close")
    assert "21 messages are not saved" in closed["losses"]
    assert closed["ns"] < 1000 * MS
    assert client.exit() == 0


def test_a_program_that_forgets_to_close_loses_nothing(client, bridge, recordings):
    client.call("open", address=bridge.address)
    client.call("trial_start", time_ns=0, **TRIAL)
    stream(client, range(11), scene)
    assert client.exit() == 0
    (segment,) = [each for each in segments(recordings) if each.trial]
    assert (len(segment.messages), segment.messages[-1].outcome) == (26, "interrupted")


def test_a_full_buffer_drops_old_frames_then_old_samples_and_counts_them(client, recordings):
    address = free_address()
    client.call("open", address=address, buffer_bytes=200_000)
    for trial in range(2):
        client.call("trial_start", time_ns=trial * 300, **TRIAL)
        stream(client, range(trial * 300, trial * 300 + 300), scene)
        client.call("trial_end", time_ns=trial * 300 + 299, outcome="completed")
    with background_bridge(recordings, address=address):
        eventually(lambda: len(list(recordings.rglob("*.mcap"))) >= 2)
        losses = client.close()
    found, last = inspect_recording(open_recording(recordings)), segments(recordings)[-1]
    assert [trial.outcome for trial in found.by_trial] == ["completed"] * 2
    assert found.head_samples + found.gaze_samples + found.frames + found.lost == 1260
    assert losses.startswith(f"{found.lost} messages were dropped")
    assert [frame.time_ns for frame in last.of(m.Frame)] in ([590], [580, 590])
    assert [gaze.time_ns for gaze in last.of(m.Gaze)][-50:] == [*range(550, 600)]


def test_simulated_pedestrians_frames_never_push_the_participants_out_of_the_buffer(client, recordings):
    address, size = free_address(), sum(image.nbytes for image in scene(0).values())
    client.call("open", address=address, buffer_bytes=6 * size + 100_000)
    client.call("trial_start", time_ns=0, **TRIAL)
    for tick in range(30):
        stream(client, [tick], scene)
        client.frame(tick, scene(tick), camera="walker", pedestrian={"risky": True})
    client.call("trial_end", time_ns=30, outcome="completed")
    with background_bridge(recordings, address=address):
        eventually(lambda: list(recordings.rglob("*.mcap")))
        assert client.close() is None
    assert_whole(recordings, range(30), scene)


def test_bad_input_is_named_and_costs_nothing_else(client, bridge, recordings):
    for address in ("5555", "tcp://127.0.0.1", "tcp://127.0.0.1:70000"):
        assert "is not an address" in client.attempt("open", address=address)["error"]
    assert "seat" in client.attempt("open", address=bridge.address, seat=" ")["error"]
    client.call("open", address=bridge.address.replace("tcp://127.0.0.1", "localhost"))
    assert "participant" in client.attempt("trial_start", time_ns=0, **TRIAL | {"participant": " "})["error"]
    assert "trial is open" in client.attempt("trial_end", time_ns=0, outcome="completed")["error"]
    client.call("trial_start", time_ns=0, **TRIAL)
    assert "already open" in client.attempt("trial_start", time_ns=0, **TRIAL)["error"]
    at_once = client.frame(1, scene(0), client.attempt, fov=[-50, 50, 40, -40]).get("error")
    client.call("gaze", time_ns=2)
    eventually(lambda: list(recordings.rglob("*.mcap")))
    losses = client.close()
    assert "radians" in (at_once or losses)
    (segment,) = segments(recordings)
    assert (len(segment.of(m.Gaze)), segment.of(m.TrialEnd)[0].time_ns, segment.outcome) == (1, 2, "interrupted")


def test_it_greets_again_after_silence_or_a_resync_and_stops_when_refused(client, mock):
    client.call("open", address=mock.address)
    first = mock.welcome()
    client.call("trial_start", time_ns=0, **TRIAL)
    start = mock.expect("trial_start")
    mock.send("ack", saved_seq=1)
    for time_ns in (5, 6):
        client.call("gaze", time_ns=time_ns)
        mock.expect("gaze")
    hello = mock.welcome(next_seq=3)
    assert (hello["stream"], hello["next_seq"], hello["trial"] | {"data": []}) == (first["stream"], 2, start)
    assert mock.expect("gaze")["time_ns"] == 6
    mock.send("resync")
    mock.welcome()
    assert mock.expect("gaze")["time_ns"] == 5
    mock.send("refusal", reason="it speaks protocol 1, the bridge 9")
    assert "the bridge 9" in client.close()


def test_an_echo_tells_the_highest_number_given_also_to_messages_not_yet_sent(client, mock):
    def echoed(bridge_ns):
        def answer():  # a hello may come from a new connection, so it is probed again
            mock.send("probe", bridge_ns=bridge_ns)
            return (heard := mock.expect("echo", "hello")).get("bridge_ns") == bridge_ns and heard

        return eventually(answer).get("last_seq", 0)

    client.call("open", address=mock.address)
    mock.expect("hello")
    assert echoed(1) == 0
    stream(client, range(2), scene)  # without a welcome, these five stay in the buffer
    assert echoed(2) == 5
    mock.welcome()
    mock.expect("frame")
    mock.send("ack", saved_seq=3)
    client.call("gaze", time_ns=2)
    assert echoed(3) == 6


def test_a_frame_keeps_its_place_while_it_is_read_back_and_a_failed_one_is_a_gap(core, bridge, recordings):
    core.call("open", address=bridge.address)
    core.call("trial_start", time_ns=0, **TRIAL)
    for plate in (1, 2, 3):
        core.frame(plate, scene(plate), plate=plate)
    core.call("trial_end", time_ns=4, outcome="completed")
    core.call("read_back", plate=2)
    core.call("read_back", plate=1, failed=True)
    eventually(lambda: list(recordings.rglob("*.mcap")))
    assert core.close().startswith("2 messages were dropped")
    (segment,) = segments(recordings)
    assert ([frame.time_ns for frame in segment.of(m.Frame)], segment.lost) == ([2], [range(2, 3), range(4, 5)])
