"""What must hold for any message, any pose and any damage to a recording. The examples are the same in every run."""

import io
import math
import tempfile
from contextlib import suppress
from pathlib import Path

import msgpack
import msgspec
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from salbridge import InputError
from salbridge.bridge import geometry
from salbridge.bridge import messages as m
from salbridge.bridge.images import encode_image, jpeg_shape
from salbridge.bridge.wire import decode, pack
from salbridge.pictures import encode_picture
from salbridge.recorder.container import preamble_for, write_trial
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording
from salbridge.study.monitor import Monitor
from salbridge.workflows.serve import background_bridge
from tests.rigs import Stranger, picture, segments

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

times = st.integers(-(2**63) + 1, 2**63 - 1)
names = st.text(min_size=1, max_size=20).filter(str.strip)
points = st.tuples(*[st.floats(-1e3, 1e3)] * 3)
rays = points.filter(lambda v: math.hypot(*v) > 1e-3)
rotations = (
    st.tuples(*[st.floats(-1, 1)] * 4)
    .filter(lambda q: math.hypot(*q) > 0.1)
    .map(lambda q: tuple(x / math.hypot(*q) for x in q))
)
sides = st.floats(0.05, 1.4)
fovs = st.builds(lambda *a: m.Fov(-a[0], a[1], a[2], -a[3]), sides, sides, sides, sides)
eyes = st.none() | st.builds(m.Eye, st.none() | points, st.none() | rays, st.floats(0, 1), st.none())
things = st.builds(m.Thing, st.integers(1, 2**16 - 1), st.integers(0, 255), points, rotations)
pose = {"position": points, "orientation": rotations}


def built(kind, **fields):
    return st.fixed_dictionaries({"time_ns": times, **fields}).map(lambda given: (kind(**given), ()))


@st.composite
def frames(draw):
    height, width, seed = draw(st.integers(1, 5)), draw(st.integers(1, 5)), draw(st.integers(0, 99))
    any_floats = np.random.default_rng(seed).integers(0, 2**32, (height, width), np.uint32).view(np.float32)
    parts, data = zip(encode_image("rgb", picture(seed, width, height)), encode_image("depth", any_floats), strict=True)
    return draw(built(m.Frame, **pose, fov=fovs, parts=st.just(parts), camera=names))[0], tuple(map(bytes, data))


samples = st.one_of(
    built(m.Head, **pose, body=st.none() | rotations),
    built(m.Gaze, direction=st.none() | rays, left=eyes, right=eyes),
    built(m.World, things=st.lists(things, max_size=3).map(tuple)),
    built(m.Event, name=names, detail=st.text(max_size=20)),
    frames(),
)
starts = built(m.TrialStart, trial=names, participant=names, scenario=names, risky=st.none() | st.booleans())
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=8)
    | st.binary(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)
others = st.sampled_from(
    [
        m.TrialEnd(time_ns=0, outcome="aborted"),
        m.Gap(time_ns=0, reason="dropped", count=1),
        m.Echo(bridge_ns=0, time_ns=0, last_seq=1),
    ]
)


@st.composite
def mangled(draw):
    """A good message as a map, in which some fields are anything at all."""
    message, parts = draw(samples | starts | others.map(lambda each: (each, ())))
    fields = msgpack.unpackb(pack(message).header)
    keys = st.sampled_from([key for key in message.__struct_fields__ if key != "seq"])
    return fields | draw(st.dictionaries(keys, anything, max_size=2)), parts


@given(samples | starts)
def test_a_message_survives_the_wire_and_another_msgpack(sample):
    header = pack(sample[0]).header
    assert decode(header) == decode(msgpack.packb(msgpack.unpackb(header))) == sample[0]


@given(st.binary() | anything.map(msgpack.packb) | mangled().map(lambda each: msgpack.packb(each[0])))
@settings(max_examples=300)
def test_any_header_is_a_message_or_a_clear_error(header):
    with suppress(InputError):
        assert isinstance(decode(header), m.Message)
    with suppress(InputError):
        assert len(jpeg_shape(b"\xff\xd8\xff" + header)) == 3


@given(st.lists(mangled(), min_size=1, max_size=12))
@settings(max_examples=40)
def test_whatever_a_client_sends_is_recorded_or_refused_and_can_be_inspected(sent):
    numbered = [(fields | {"count": 1}, parts) for fields, parts in sent]
    with tempfile.TemporaryDirectory() as folder:
        with background_bridge(Path(folder), watcher=Monitor()) as server, Stranger(server.address) as client:
            client.hello()
            for seq, (fields, parts) in enumerate(numbered, 1):
                client.socket.send_multipart([msgpack.packb(fields | {"seq": seq}), *parts])
            client.expect("ack", saved_seq=len(sent))
        found = inspect_recording(open_recording(Path(folder)))
        assert sum(len(segment.messages) for segment in segments(Path(folder))) + found.lost == len(sent)


@given(rotations, rotations, points)
def test_rotations_agree_with_scipy(first, then, point):
    expected = (Rotation.from_quat(then) * Rotation.from_quat(first)).apply(point)
    turned = geometry.rotate(both := geometry.compose(first, then), point)
    assert turned == pytest.approx(expected, abs=1e-9)
    assert geometry.rotate(geometry.inverse(both), turned) == pytest.approx(point, abs=1e-9)


@given(rotations, rotations, st.floats(0, 1))
def test_slerp_turns_evenly_and_the_short_way(a, b, share):
    start, between = (
        Rotation.from_quat(a),
        Rotation.from_quat(geometry.slerp(np.array(a), np.array(b), np.array(share))),
    )
    whole = (Rotation.from_quat(b) * start.inv()).magnitude()
    assert (between * start.inv()).magnitude() == pytest.approx(share * whole, abs=1e-4)


@given(st.floats(-3.1, 3.1), st.floats(-1.5, 1.5), st.floats(-3.1, 3.1))
def test_angles_come_back(yaw, pitch, roll):
    assert geometry.to_angles(geometry.from_angles(yaw, pitch, roll)) == pytest.approx((yaw, pitch, roll), abs=1e-6)


@given(fovs, points, rotations, st.tuples(st.floats(1, 639), st.floats(1, 479)), st.floats(0.1, 300))
def test_a_pixel_comes_back_from_the_world(fov, position, orientation, pixel, depth_m):
    camera = geometry.Camera(geometry.Lens(fov, 640, 480), position, orientation)
    point = camera.unproject(pixel, depth_m)
    assert camera.project(point) == pytest.approx(pixel, abs=1e-5)
    assert Rotation.from_quat(orientation).inv().apply(point - position)[2] == pytest.approx(-depth_m)


def written(folder, start, sent):
    path, start = Path(folder, "trial.mcap"), msgspec.structs.replace(start[0], seq=1)
    bounded = [(msgspec.structs.replace(message, time_ns=message.time_ns // 4), parts) for message, parts in sent]
    write_trial(path, preamble_for(m.Hello(protocol=1, stream="s"), start, 0, {}), bounded)
    return path, {
        seq: (msgspec.structs.replace(each, seq=seq), parts)
        for seq, (each, parts) in enumerate([(start, ()), *bounded], 1)
    }


def held(path):
    found = segments(path)
    return {
        each.seq: (each, tuple(map(bytes, s.parts(each))) if isinstance(each, m.Frame) else ())
        for s in found
        for each in s.messages
    }


@given(starts, st.lists(samples, max_size=10), st.floats(0, 1))
@settings(max_examples=60)
def test_a_recording_gives_back_all_that_lies_before_a_cut(start, sent, share):
    with tempfile.TemporaryDirectory() as folder:
        path, original = written(folder, start, sent)
        assert held(path) == original
        whole = path.read_bytes()
        path.write_bytes(kept := whole[: int(share * len(whole))])
        found = held(path)
    assert list(found.items()) == list(original.items())[: len(found)]
    assert found.keys() >= {
        seq for seq, (each, parts) in original.items() if not parts and pack(each).header in kept[:-1] and seq > 1
    }


@given(
    starts,
    st.lists(samples, min_size=1, max_size=10),
    st.floats(0.02, 0.98),
    st.integers(0, 300),
    st.binary(max_size=300),
)
@settings(max_examples=100)
def test_no_damage_gives_a_wrong_message_or_goes_unnoticed(start, sent, share, removed, inserted):
    with tempfile.TemporaryDirectory() as folder:
        path, original = written(folder, start, sent)
        whole = path.read_bytes()
        at = max(int(share * len(whole)), 32)
        path.write_bytes(damaged := whole[:at] + inserted + whole[min(at + removed, len(whole) - 8) :])
        assert held(path).items() <= original.items()
        noticed = "damaged" in {each.code for each in inspect_recording(open_recording(path)).warnings}
    assert noticed == (damaged != whole)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([(np.uint8, 3), (np.uint8, 1), (np.uint16, 1)]))
def test_a_png_holds_its_picture_exactly(width, height, kind):
    values = np.random.default_rng(width).integers(0, np.iinfo(kind[0]).max, (height, width, kind[1]), kind[0], True)
    strided = values[::-1] if kind[1] == 3 else values[::-1, :, 0]
    assert np.array_equal(Image.open(io.BytesIO(encode_picture(strided, ".png"))), strided)
