"""The AppState in a real jMonkeyEngine, whose jars the user brings (docs/opends.md)."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from salbridge import Client
from salbridge.bridge import messages as m
from salbridge.bridge.classes import Label
from salbridge.bridge.geometry import Camera, Lens, from_angles, rotate
from salbridge.bridge.images import decode_image, encode_image
from salbridge.bridge.tasks import Aim, Task
from salbridge.bridge.wire import pack
from tests.displays import running, virtual_display
from tests.engines.toolchains import BRIEF_JVM, CLIENTS, JAVA, class_path, javac
from tests.rigs import eventually, segments

SETTINGS = """address = {}
fov_deg = 90
class.road = *road
class.building = house*
class.car = car *
class.person = Gast
class.vegetation = tree
class.traffic_sign = sign
pedestrians = gast
scenario.zebra.start = 0.5 0 6 0
"""
BOXES = {  # corner, opposite corner, colour
    Label.ROAD: ((-60, -1, -60), (60, 0, 60), (90, 90, 90)),
    Label.BUILDING: ((-10, 0, -16), (-4, 8, -12), (220, 180, 40)),
    Label.PERSON: ((-2.25, 0, -0.15), (-1.75, 1.8, 0.15), (30, 60, 200)),
    Label.CAR: ((2, 0, -4), (6, 1.5, -2), (200, 20, 30)),
    Label.VEGETATION: ((0, 0, -8.00001), (2, 4, -8), (20, 160, 40)),
    Label.TRAFFIC_SIGN: ((6, 2, -7), (8, 4, -5), (250, 250, 250)),
}
OPENED = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "sun.nio.ch", "jdk.internal.ref")]


def traced(camera, boxes=BOXES):
    """Colour, classes and depth, by a ray through the middle of each pixel."""
    rays = camera.direction(np.dstack(np.meshgrid(range(camera.lens.width), range(camera.lens.height))) + 0.5)
    depth, classes, rgb = (
        np.full(rays.shape[:2], np.inf),
        np.full(rays.shape[:2], 23),
        np.full_like(rays, (0, 255, 255)),
    )
    for label, (low, high, colour) in boxes.items():
        walls = np.sort([np.subtract(corner, camera.position) / rays for corner in (low, high)], axis=0)
        enter, leave = walls[0].max(-1), walls[1].min(-1)
        hit = (enter > 0) & (enter <= leave) & (enter < depth)
        depth[hit], classes[hit], rgb[hit] = enter[hit], label, colour
    return rgb, classes, np.where(np.isinf(depth), 0, depth)


def assert_shows(frame, images, boxes=BOXES):
    rgb, classes, depth = traced(Camera.of(frame), boxes)
    right = (images["classes"] == classes) & (np.abs(images["rgb"] - rgb).max(-1) <= 1)
    right &= np.abs(images["depth"] - depth) <= 0.001 + depth / 500
    for label in np.unique(classes):
        assert right[classes == label].mean() > 0.98, Label(label).name
    assert right.mean() > 0.999
    return set(np.unique(classes))


class CarWatcher:
    """In a model's place: it puts all attention on cars, and keeps each camera's newest frame."""

    def __init__(self):
        self.seen, self.answering = {}, True

    def submit(self, request):
        frame, images = request.frame, {name: decode_image(*part).copy() for name, part in request.images.items()}
        self.seen[frame.camera] = frame, images
        maps = [encode_image(name, np.float32(images["classes"] == Label.CAR)) for name in ("mean", "variance")]
        answer = m.Prediction(
            camera=frame.camera, time_ns=frame.time_ns, frame_seq=frame.seq, parts=tuple(p for p, _ in maps)
        )
        if self.answering:
            request.reply(pack(answer, [data for _, data in maps]))

    def next(self, camera="head", condition=lambda frame: True):
        self.seen.pop(camera, None)
        return eventually(lambda: camera in self.seen and condition(self.seen[camera][0]) and self.seen[camera])

    def close(self):
        pass


@pytest.mark.optional
@pytest.mark.parametrize("gamma", [False, True])
def test_a_known_scene_arrives_and_overlay_steering_and_poses_apply(bridge, recordings, tmp_path, german, gamma):
    if not (given := os.environ.get("SALBRIDGE_JME")):
        pytest.skip("SALBRIDGE_JME does not name a folder of jMonkeyEngine's jars")
    jars = sorted(jar for folder in given.split(os.pathsep) for jar in Path(folder).resolve().glob("*.jar"))
    javac(
        tmp_path,
        [*JAVA.glob("core/*.java"), *JAVA.glob("jme/*.java"), Path(__file__).with_name("KnownScene.java")],
        *jars,
    )
    (settings := tmp_path / "salbridge.properties").write_text(SETTINGS.format(bridge.address))
    line = [
        "java",
        *BRIEF_JVM,
        *OPENED,
        "-cp",
        class_path(tmp_path, CLIENTS / "opends" / "assets", *jars),
        "KnownScene",
        settings,
        str(gamma),
    ]
    bridge.predictor = model = CarWatcher()
    with (
        virtual_display() as display,
        running(*line, env=german | {"DISPLAY": display.env["DISPLAY"]}, cwd=tmp_path, stdin=subprocess.PIPE) as app,
        Client(bridge.address) as other,
    ):
        model.next()
        x, y = map(
            int,
            re.search(r"Position: (\d+),(\d+)", display.do("getwindowgeometry", display.focus("known scene"))).groups(),
        )

        def look(yaw):
            app.stdin.write(f"{yaw}\n".encode())
            app.stdin.flush()
            return model.next(condition=lambda f: abs(np.dot(f.orientation, from_angles(yaw, -0.1, -0.05))) > 1 - 1e-6)

        def drawn_over(frame):
            return np.abs(display.picture()[y : y + 480, x : x + 640] - traced(Camera.of(frame))[0]).max(-1) > 20

        def covers_the_car(frame):
            drawn, car = drawn_over(frame), traced(Camera.of(frame))[1] == Label.CAR
            return (drawn & car).sum() > 0.9 * (drawn | car).sum()

        task = Task(
            id="a", participant="p01", scenario="zebra", overlay=True, instruction="Über die Straße\n请穿过街道"
        )
        bridge.send_to_seat("default", task.command)
        frame, images = look(0)
        eventually(lambda: drawn_over(frame)[200:280, 280:360].mean() > 0.3)
        display.do("key", "Return")
        model.next(condition=lambda frame: frame.recorded)
        frame, images = look(0.2)
        assert frame.position == pytest.approx((0.5, 1.65, 6))
        assert assert_shows(frame, images) == {*BOXES, Label.SKY}
        eventually(lambda: covers_the_car(frame))
        assert_shows(*model.next())
        model.answering = False
        frame, images = look(-0.3)
        eventually(lambda: covers_the_car(frame))
        (car,), (walker,) = (
            np.unique(images["instances"][images["classes"] == each]) for each in (Label.CAR, Label.PERSON)
        )

        frame, images = model.next("Gast")
        assert (frame.pedestrian, frame.position) == (m.Context(), pytest.approx((-2, 1.7, 0)))
        turned = from_angles(-0.4, 0.1)
        other.steer(0, "Gast", (0, 0, -1), turned)
        frame, images = model.next("Gast", lambda frame: frame.position[2] < -0.3)
        assert (frame.position[0], abs(np.dot(frame.orientation, turned))) == pytest.approx((-2, 1))
        assert Label.CAR in assert_shows(frame, images, {k: v for k, v in BOXES.items() if k != Label.PERSON})

        bridge.send_to_seat("default", m.Command(name="stop"))
        model.next(condition=lambda frame: not frame.recorded)
        things = (m.Thing(int(car), Label.CAR, (-1, 0.75, -2), from_angles(0)),)
        pose = m.Posing(time_ns=0, trial="t", scenario="other", position=(1, 2, 5), orientation=turned, things=things)
        frame, images = model.next(condition=lambda frame: other.tell(pose) or frame.position == (1, 2, 5))
        moved = BOXES | {Label.CAR: ((-2, 0, -4), (0, 1.5, 0), BOXES[Label.CAR][2])}
        assert_shows(frame, images, {k: v for k, v in moved.items() if k != Label.PERSON})
        frame, images = model.next(condition=lambda frame: frame.position != (1, 2, 5))
        assert {car, walker} <= set(np.unique(images["instances"]))

        check = Task(id="b", participant="p01", scenario="check", kind="calibration", targets=(Aim(20, 10, 60),))
        bridge.send_to_seat("default", check.command)
        u, v = Lens(frame.fov, 640, 480).project(rotate(from_angles(*np.radians([20, 10])), (0, 0, -1))).astype(int)
        eventually(lambda: np.ptp(display.picture()[y + v - 4 : y + v + 5, x + u - 4 : x + u + 5, 2]) > 150)
        app.stdin.close()
        assert app.wait(20) == 0

    (trial,) = [each for each in segments(recordings) if each.trial and each.trial.kind == "trial"]
    assert (trial.lost, trial.trial.overlay, {frame.camera for frame in trial.of(m.Frame)}) == ([], True, {"head"})
    assert {frame.time_ns for frame in trial.of(m.Frame)} <= {each.time_ns for each in trial.of(m.World)}
    (thing,) = [thing for thing in trial.of(m.World)[-1].things if thing.instance == car]
    assert [*thing.position, *thing.size] == pytest.approx([4, 0.75, -3, 2, 1.5, 4], abs=1e-4)
    assert rotate(thing.orientation, (0, 0, -1)) == pytest.approx((1, 0, 0), abs=1e-4)
