"""Every message and conversion, as the Python, C# and Java clients write and read it."""

import re

import msgspec
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from salbridge.bridge.classes import Label
from salbridge.bridge.wire import decode
from tests.engines.runners import COORDINATES, IMAGES, MESSAGES, assert_alike, read_back
from tests.engines.toolchains import JAVA, UNITY
from tests.rigs import FOV

TYPES = {"rgb": "uint8", "classes": "uint8", "instances": "uint16", "depth": "float32"}
PICTURE = {name: np.array(values, TYPES[name]) for name, values in IMAGES["wire"].items()}
PARTS = [{"name": n, "encoding": "raw", "dtype": TYPES[n], "shape": image.shape} for n, image in PICTURE.items()]


def buffers(name):
    return {image: bytes.fromhex("".join(rows)) for image, rows in IMAGES[name].items()}


def understood(header):
    """As the bridge reads it: without the fields that have their default."""
    return msgspec.to_builtins(decode(msgspec.msgpack.encode(header)))


@pytest.mark.parametrize("engine", ["unity", "jme"])
def test_the_vectors_mean_the_same_in_each_engines_axes(engine):
    own, wire = (np.array(list(COORDINATES["own_axes"][name].values())) for name in (engine, "wire"))
    to_world = np.divide(COORDINATES["in_world"]["wire"], COORDINATES["in_world"][engine])
    assert own @ COORDINATES["in_head"][engine] == pytest.approx(wire @ COORDINATES["in_head"]["wire"])
    for rotation in COORDINATES["rotations"]:
        theirs, ours = (Rotation.from_quat(rotation[name]) for name in (engine, "wire"))
        assert theirs.apply(own) * to_world == pytest.approx(ours.apply(wire), abs=1e-6), rotation["name"]
    assert read_back(engine, PICTURE) == buffers(engine)


@pytest.mark.parametrize("source", [UNITY / "Core" / "Label.cs", JAVA / "core" / "Label.java"], ids=["c#", "java"])
def test_the_classes_are_in_the_order_of_their_ids(source):
    listed = re.search(r"enum Label\s*{([^;}]*)", source.read_text())[1].replace("_", "").upper()
    assert re.findall(r"\w+", listed) == [label.name.replace("_", "") for label in Label]


@pytest.mark.parametrize(("folder", "suffix"), [(UNITY, "cs"), (JAVA, "java")], ids=["c#", "java"])
def test_no_source_reads_the_wall_clock_which_may_step(folder, suffix):
    source = "".join(path.read_text() for path in folder.rglob(f"*.{suffix}"))
    assert re.search(r"Stopwatch\.GetTimestamp|System\.nanoTime", source)
    assert re.findall(r"DateTime|currentTimeMillis|java\.time|\b(?:Date|Calendar)\b", source) == []


def test_messages_to_the_bridge(client, mock):
    options = {key: value for key, value in MESSAGES["hello"].items() if key != "type"}
    assert client.call("open", address=mock.address, **options) == {"decimal": "1,5"}
    hello = understood(mock.welcome())
    assert_alike(hello, MESSAGES["hello"] | {"protocol": 1, "stream": hello["stream"]})
    for seq, vector in enumerate(MESSAGES["to_bridge"], 1):
        call, wanted = client.own(vector), vector["wire"] | {"seq": seq}
        if call["type"] == "frame":
            call |= {"size": [3, 2], "images": read_back(client.axes, PICTURE)}
            wanted["parts"] = PARTS
        client.call(**call)
        found = mock.expect(call["type"])
        assert found["data"] == [image.tobytes() for image in PICTURE.values() if call["type"] == "frame"]
        found = understood(found)
        assert len(found.pop("trial", "x" * 32)) == 32
        assert_alike(found, wanted, vector["name"])
        mock.send("ack", saved_seq=seq)
    mock.send("probe", bridge_ns=2**62 + 1)
    assert mock.expect("echo")["bridge_ns"] == 2**62 + 1
    assert client.close() is None
    mock.expect("bye")


def test_messages_from_the_bridge_among_some_that_are_unknown_or_broken(client, mock):
    client.call("open", address=mock.address)
    mock.welcome()
    for vector in MESSAGES["from_bridge"]:
        mock.send("of a later version", b"part", anything=[1, {2: b"3"}, -(2**40), 2**64 - 1])
        mock.send(vector["wire"]["type"], name=5, camera=[], things="none")
        for garbage in (b"", b"\xc1", b"\x81\xa4type", b"\x93\x01", b"\xdd\x7f\xff\xff\xff", b"\x91" * 50_000):
            mock.socket.send_multipart([mock.peer, garbage])
        mock.send(**vector["wire"], unknown="is ignored")
        found = client.take(vector["wire"]["type"], camera="Fußgänger")
        assert_alike(found | {"type": vector["wire"]["type"]}, client.own(vector), vector["name"])

    client.frame(10, PICTURE)
    vector, seq = MESSAGES["attention"], mock.expect("frame")["seq"]
    maps = {name: np.array(vector[name], np.float32).tobytes() for name in ("variance", "mean")}
    mock.send("attention", *maps.values(), frame_seq=seq, **{k: v for k, v in vector["wire"].items() if k != "type"})
    wanted = {key: vector["wire"][key] for key in ("time_ns", "peaks", "objects", "classes", "synthetic")}
    assert_alike(client.take("attention"), wanted | maps | {"shape": [2, 3]})
    assert not client.call("take", what="attention")


def test_coordinates_both_ways(client, mock):
    client.call("open", address=mock.address)
    mock.welcome()
    world, in_head = COORDINATES["in_world"], COORDINATES["in_head"]
    client.call("gaze", time_ns=0, direction=in_head[client.axes])
    assert_alike(mock.expect("gaze")["direction"], in_head["wire"])
    for index, rotation in enumerate(COORDINATES["rotations"]):
        client.call("head", time_ns=0, position=world[client.axes], orientation=rotation[client.axes])
        head = mock.expect("head")
        assert_alike(head, head | {"position": world["wire"], "orientation": rotation["wire"]}, rotation["name"])
        mock.send("steering", camera=str(index), time_ns=0, velocity=world["wire"], orientation=rotation["wire"])
        steering = client.take("steering", camera=str(index))
        assert_alike(steering, steering | {"velocity": world[client.axes], "orientation": rotation[client.axes]})


def test_colour_may_come_alone(core, mock):
    core.call("open", address=mock.address)
    mock.welcome()
    core.call("frame", time_ns=0, size=[3, 2], images={"colour": buffers("jme")["colour"]}, fov=FOV, **core.placed())
    frame = mock.expect("frame")
    assert_alike([frame["parts"], frame["data"]], [PARTS[:1], [PICTURE["rgb"].tobytes()]])


def test_java_takes_the_byte_order_of_jme_3_0(start_runner, mock):
    (java := start_runner("java")).call("open", address=mock.address)
    mock.welcome()
    images = buffers("jme_blue_first")
    java.call("frame", time_ns=0, size=[3, 2], images=images, blue_first=True, fov=FOV, **java.placed())
    assert mock.expect("frame")["data"] == [image.tobytes() for image in PICTURE.values()]
