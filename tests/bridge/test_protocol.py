"""The bridge as a client in another language meets it."""

import cv2
import msgpack
import pytest
from mcap.reader import make_reader

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.workflows.serve import background_bridge
from tests.commands import inspect
from tests.rigs import AHEAD, HERE, Stranger, picture, segments


def test_a_stranger_records_a_trial_and_unknown_things_are_kept(bridge, recordings):
    with Stranger(bridge.address) as client:
        welcome = client.hello(engine="homemade")
        client.send("trial_start", seq=1, time_ns=0, trial="t1", participant="p01", scenario="zebra")
        client.send("head", seq=2, time_ns=1, position=[0, 2, 0], orientation=AHEAD, heart_rate=71)
        client.send("skin_conductance", b"\1\2", seq=3, time_ns=2)
        client.frame(4, picture())
        client.send("trial_end", seq=5, time_ns=9, outcome="completed")
        client.expect("ack", saved_seq=5)
    assert (welcome["next_seq"], welcome["saved_seq"], welcome["recording"]) == (1, 0, True)
    found = inspect(recordings)
    assert (found["trials"], found["frames"], found["head_samples"], found["lost"]) == (1, 1, 1, 0)

    with next(recordings.iterdir()).open("rb") as file:
        stored = [
            msgpack.unpackb(message.data) for *_, message in make_reader(file, validate_crcs=True).iter_messages()
        ]
    assert stored[0]["preamble"]["hello"]["engine"] == "homemade"
    by_type = {entry["header"]["type"]: entry for entry in stored if "header" in entry}
    assert by_type["head"]["header"]["heart_rate"] == 71
    assert by_type["skin_conductance"]["parts"] == [b"\1\2"]


def test_duplicates_are_ignored_and_a_skipped_number_is_asked_for(bridge, recordings):
    with Stranger(bridge.address) as client:
        client.send("gaze", seq=1, time_ns=1)
        client.expect("resync")
        client.hello()
        for seq in (1, 1, 2, 4):
            client.send("gaze", seq=seq, time_ns=seq)
        client.expect("resync")
        assert client.hello()["next_seq"] == 3
        for seq in (2, 3, 4):
            client.send("gaze", seq=seq, time_ns=seq)
        client.expect("ack", saved_seq=4)
    assert [gaze.time_ns for gaze in segments(recordings)[0].messages] == [1, 2, 3, 4]


def test_a_client_that_reconnects_goes_on_where_it_was(bridge):
    with Stranger(bridge.address) as client:
        client.hello()
        client.send("gaze", seq=1, time_ns=1)
        client.expect("ack", saved_seq=1)
    with Stranger(bridge.address) as client:
        welcome = client.hello()
    assert (welcome["next_seq"], welcome["saved_seq"]) == (2, 1)


def test_another_protocol_version_is_refused(bridge):
    with Stranger(bridge.address) as client:
        client.send("hello", protocol=2, stream=["a new shape"])
        assert "protocol 2" in client.expect("refusal")["reason"]


@pytest.mark.parametrize(
    "junk", [b"", b"\xc1", b"GET / HTTP/1.1", msgpack.packb([1]), b"\x81\xa1x" + b"\x91" * 100_000]
)
def test_garbage_is_refused_while_others_go_on(bridge, recordings, junk):
    with Stranger(bridge.address) as client, Client(bridge.address) as sim:
        client.socket.send(junk)
        assert "msgpack" in client.expect("refusal")["reason"]
        sim.send_gaze(0, None)
    assert len(segments(recordings)[0].messages) == 1


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"content": b"short"}, "has 5 bytes"),
        ({"position": [0, float("nan"), 0]}, "position"),
        ({"part": {"dtype": "object"}}, "must be uint8"),
        ({"part": {"encoding": "png"}}, "cannot be encoded"),
        ({"part": {"shape": [100_000, 100_000, 3]}}, "at most 8192"),
        ({"part": {"name": "depth"}}, "rgb must have"),
        (
            {"part": {"encoding": "jpeg"}, "content": cv2.imencode(".jpg", picture(0, 8, 8))[1].tobytes()},
            "JPEG's shape",
        ),
    ],
)
def test_a_bad_frame_is_refused_and_recorded_as_a_gap(bridge, recordings, changes, named):
    with Stranger(bridge.address) as client:
        client.hello()
        client.frame(1, picture(), **changes)
        client.send("head", seq=2, time_ns=2, position=HERE, orientation=AHEAD)
        assert named in client.expect("refusal", refused_seq=1)["reason"]
        client.expect("ack", saved_seq=2)
    (segment,) = segments(recordings)
    assert (segment.lost, [type(message) for message in segment.messages]) == ([range(1, 2)], [m.Head])
    assert named in segment.notices[-1].message


def test_a_bridge_that_does_not_record_still_acknowledges():
    with background_bridge(None) as server, Stranger(server.address) as client:
        assert client.hello()["recording"] is False
        client.send("gaze", seq=1, time_ns=1)
        client.expect("ack", saved_seq=1)
