"""A ray-traced scene with known answers. It shares no geometry code with the product."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from salbridge import Client, Thing
from salbridge.recorder.dataset.building import build_dataset
from salbridge.recorder.dataset.selection import Settings
from salbridge.recorder.reading import open_recording
from salbridge.workflows.serve import background_bridge

WIDTH, HEIGHT = 400, 300
FOV = (-0.95, 0.75, 0.6, -0.8)
LEFT, RIGHT, UP, DOWN = np.tan(FOV)
WALL_Z = -14.0
START_NS = 7_000_000_000_000


@dataclass
class Box:
    """Moves at a steady velocity, and is `yaw` radians off the axes."""

    centre: tuple
    size: tuple
    velocity: tuple = (0, 0, 0)
    yaw: float = 0.0
    label: int = 26
    instance: int = 7

    @property
    def rotation(self):
        return Rotation.from_euler("y", self.yaw)

    def point(self, t, offset=(0, 0, 0)):
        return np.add(self.centre, np.multiply(self.velocity, t)) + self.rotation.apply(offset)


def turning_head(t):
    """Walks, bobs, and turns at up to 75 degrees a second."""
    position = np.array([0.3 + 0.5 * t, 1.6 + 0.03 * np.sin(9 * t), 0.2 - 0.9 * t])
    return position, Rotation.from_euler(
        "YXZ", [0.33 * np.sin(4 * t + 0.4), 0.12 * np.sin(3 * t), 0.08 * np.cos(2 * t)]
    )


def pixel_of(point, pose):
    x, y, z = pose[1].inv().apply(point - pose[0])
    return np.array([(x / -z - LEFT) / (RIGHT - LEFT) * WIDTH, (UP - y / -z) / (UP - DOWN) * HEIGHT])


def trace(pose, boxes, t):
    """Depth, classes and instances of the ground, a wall 8 m high, and the boxes."""
    position, rotation = pose
    u, v = np.meshgrid((np.arange(WIDTH) + 0.5) / WIDTH, (np.arange(HEIGHT) + 0.5) / HEIGHT)
    rays = rotation.apply(
        np.stack([LEFT + u * (RIGHT - LEFT), UP - v * (UP - DOWN), -np.ones_like(u)], -1).reshape(-1, 3)
    )
    depth, classes, instances = np.full(len(rays), np.inf), np.full(len(rays), 23), np.zeros(len(rays), int)

    def draw(distance, hits, label, instance):
        nearer = hits & (distance > 0) & (distance < depth)
        depth[nearer], classes[nearer], instances[nearer] = distance[nearer], label, instance

    with np.errstate(divide="ignore", invalid="ignore"):
        draw(-position[1] / rays[:, 1], True, 7, 0)
        to_wall = (WALL_Z - position[2]) / rays[:, 2]
        draw(to_wall, position[1] + to_wall * rays[:, 1] < 8, 11, 0)
        for box in boxes:
            start, along = box.rotation.inv().apply(position - box.point(t)), box.rotation.inv().apply(rays)
            slabs = (np.multiply.outer([-0.5, 0.5], box.size)[:, None] - start) / along
            enter, leave = slabs.min(0).max(1), slabs.max(0).min(1)
            draw(enter, enter < leave, box.label, box.instance)
    return {"depth": depth, "classes": classes, "instances": instances}


def frame_times(seconds):
    """Deliberately off the beat of both head and gaze."""
    return np.arange(0.2137, seconds - 0.1, 1 / 3)


def send_trial(
    sim,
    target,
    *,
    seconds=2.0,
    head=turning_head,
    boxes=(),
    delay_s=0.0,
    eye=(0, 0, 0),
    world=False,
    without=(),
    **trial,
):
    """Gaze at `target(t)`, which gives a world point or None for no eye."""

    def ns(t):
        return START_NS + round(t * 1e9)

    sim.start_trial(ns(0), **{"participant": "p01", "scenario": "traced"} | trial)
    for t in np.arange(0, seconds, 1 / 90) if "head" not in without else ():
        position, rotation = head(t)
        sim.send_head(ns(t), position, rotation.as_quat(), body=Rotation.from_euler("y", 0.5).as_quat())
        if world:
            sim.send_world(
                ns(t), [Thing(b.instance, b.label, tuple(b.point(t)), tuple(b.rotation.as_quat())) for b in boxes]
            )
    for t in np.arange(0.003, seconds, 1 / 120):
        (position, rotation), point = head(t), target(t)
        direction = None if point is None else rotation.inv().apply(point - position) - eye
        sim.send_gaze(ns(t + delay_s), direction, origin=eye)
    for t in frame_times(seconds):
        pose = head(t)
        images = {name: image.reshape(HEIGHT, WIDTH) for name, image in trace(pose, boxes, t).items()}
        rgb = np.repeat(images["classes"][..., None] * 9, 3, axis=2)
        sim.send_frame(
            ns(t), rgb, pose[0], pose[1].as_quat(), FOV, **{k: v for k, v in images.items() if k not in without}
        )
    sim.end_trial(ns(seconds + delay_s))


def tables(dataset):
    return pd.read_csv(dataset / "metadata.csv"), pd.read_csv(dataset / "fixations.csv")


def dataset_of(folder, target, *, stated_delay_ms=0, settings=None, **trial):
    with (
        background_bridge(folder / "recording") as server,
        Client(server.address, gaze_delay_ms=stated_delay_ms) as sim,
    ):
        send_trial(sim, target, **trial)
    build_dataset(open_recording(folder / "recording"), folder / "dataset", settings or Settings())
    return tables(folder / "dataset")


def errors_px(metadata, fixations, target, head=turning_head):
    """Each fixation row, with its distance from where the target is in that row's frame."""
    rows = fixations.merge(metadata[["file_name", "time_ns"]])
    truth = np.array([pixel_of(target(t), head(t)) for t in (rows.time_ns - START_NS) / 1e9])
    return rows.assign(error=np.linalg.norm(rows[["x", "y"]].to_numpy() - truth, axis=1))


def reference_map():
    """The prediction that OSIE's metric_reference.csv scores."""
    y, x = np.mgrid[:600, :800]
    return np.exp(-0.5 * (((x - 380.25) / 200) ** 2 + ((y - 270.25) / 150) ** 2))
