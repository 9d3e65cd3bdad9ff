import warnings

import numpy as np
import pandas as pd
import pytest

from salbridge import Area, Client, Site, Thing
from salbridge.attention.events import gaze_events
from salbridge.attention.fixations import classify_gaze
from salbridge.attention.tracks import PoseTrack
from salbridge.bridge.geometry import Camera, Lens, from_angles, inverse, ray_angles, rotate, unit
from salbridge.bridge.messages import Fov
from salbridge.recorder.logs.description import load_description
from salbridge.recorder.logs.samples import read_log
from tests.commands import salbridge
from tests.rigs import MS

LENS = Lens(Fov(-1.0, 0.9, 0.5, -0.6), 320, 160)
SIGN = np.array([4.0, 2.5, -12.0])


def test_looks_at_a_fast_car_between_frames_and_under_a_turning_head_are_timed(bridge, recordings, tmp_path):
    """The sign until 0.75 s, car 1 for a quarter second that holds no frame, the sign, and car 2 after the kerb."""
    starts = {1: -18.0, 2: -32.0, 3: -60.0}
    car = lambda n, t: np.array([starts[n] + 12 * t, 0.7, -14.0])
    eyes, head = lambda t: np.array([0, 1.6, 1.5 - t]), lambda t: from_angles(0.3 * np.sin(3 * t))
    aim = lambda t: car(1, t) if 0.72 <= t < 0.97 else car(2, t) if t >= 2 else SIGN
    with Client(bridge.address, gaze_delay_ms=50) as sim:
        sim.start_trial(0, "=1+1", site=Site((Area(7, ((-99, 0), (99, 0), (99, -16), (-99, -16))),)))
        for tick in range(361):
            t, now = tick / 120, tick * 10**9 // 120
            sim.send_head(now, eyes(t), head(t))
            sim.send_gaze(now + 50 * MS, rotate(inverse(head(t)), unit(aim(t) - eyes(t))))
            if tick % 8 == 0:
                sim.send_world(
                    now, [Thing(n, 26, tuple(car(n, t)), from_angles(-np.pi / 2), (2, 1.4, 4)) for n in starts]
                )
            if tick % 40 == 0:
                classes, instances = np.full((160, 320), 11, np.uint8), np.zeros((160, 320), np.uint16)
                for label, instance, place in [(20, 9, SIGN), *((26, n, car(n, t)) for n in starts)]:
                    if LENS.contains(pixel := Camera(LENS, tuple(eyes(t)), head(t)).project(place)):
                        spot = tuple(slice(max(int(at) - 3, 0), int(at) + 4) for at in pixel[::-1])
                        classes[spot], instances[spot] = label, instance
                sim.send_frame(
                    now,
                    np.zeros((160, 320, 3), np.uint8),
                    eyes(t),
                    head(t),
                    LENS.fov,
                    classes=classes,
                    instances=instances,
                )
        sim.end_trial(now)
    salbridge("analyse", recordings, "--out", tmp_path / "out")
    events, looks = (pd.read_csv(tmp_path / "out" / name) for name in ("gaze_events.csv", "looks.csv"))
    assert list(events.kind) == ["fixation", "saccade"] * 3 + ["fixation"] and set(looks.participant) == {"'=1+1"}
    assert list(events.instance.dropna()) == [9, 1, 9, 2]
    objects = looks[looks.level == "object"].set_index("instance")
    assert list(objects.dwell_s[[1, 2, 3, 9]]) == pytest.approx([0.25, 1, 0, 1.75], abs=0.04)
    assert list(objects.first_look_s[[1, 2]]) == pytest.approx([0.72, 2], abs=0.02)
    assert list(objects.looked_before_step_off[[1, 2, 3]]) == [True, False, False]
    assert (objects.step_off_s[2], objects.arrival_at_step_off_s[2]) == pytest.approx((1.5, 1), abs=0.05)
    classes = looks[looks.level == "class"].set_index("class").dwell_s
    assert classes.to_dict() == pytest.approx({"car": 1.25, "traffic_sign": 1.75}, abs=0.05)


@pytest.mark.parametrize("name", ["TESTNA01_2D_Fist3", "TESTNA15_2D_Pen3"])
def test_fixations_agree_with_pymovements_while_the_head_is_still(data, name):
    samples = read_log(data / "vive" / f"{name}.csv", load_description("vive"))
    head, time_ns = PoseTrack.along(samples[::2]).without_stale(), np.array([each.time_ns for each in samples[1::2]])
    directions = np.array([each.direction or (np.nan,) * 3 for each in samples[1::2]])
    facing = np.degrees(ray_angles(rotate(head.at(time_ns)[1], (0, 0, -1))))
    still = np.r_[[False] * 6, np.linalg.norm(facing[12:] - facing[:-12], axis=1) < 0.5, [False] * 6]  # 5°/s
    ours = np.zeros(len(time_ns), bool)
    for event in gaze_events(classify_gaze(time_ns, np.zeros_like(directions), directions, head, 0), head):
        ours[np.searchsorted(time_ns, event.time_ns)] = event.kind == "fixation"
    with warnings.catch_warnings(action="ignore"):
        import pymovements

        speeds = np.gradient(np.degrees(ray_angles(directions)), 1 / 120, axis=0)
        found = pymovements.events.ivt(speeds, np.arange(len(time_ns)), minimum_duration=7, velocity_threshold=40)
    theirs = np.zeros_like(ours)
    for onset, offset in found.frame.select("onset", "offset").rows():
        theirs[int(onset) : int(offset) + 1] = True
    ours, theirs = (each[still & ~np.isnan(directions[:, 0])] for each in (ours, theirs))
    agreed, chance = (ours == theirs).mean(), ours.mean() * theirs.mean() + (1 - ours.mean()) * (1 - theirs.mean())
    kappa = (agreed - chance) / (1 - chance)
    print(f"{len(ours)} samples, {agreed:.1%} agree, kappa {kappa:.2f}")
    assert len(ours) > 500 and agreed > 0.93 and kappa > 0.7
