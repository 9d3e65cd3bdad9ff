import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from salbridge import Client
from salbridge.recorder.dataset.selection import Settings
from tests import scenes
from tests.rigs import salbridge
from tests.scenes import WALL_Z, Box, dataset_of, errors_px, frame_times, pixel_of, turning_head

ON_WALL = np.array([1.7, 2.9, WALL_Z])
ON_GROUND = np.array([0.4, 0.0, -5.0])
ALL_AGES = [0, 0, 1, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2]


def still_head(_):
    return np.array([0.0, 1.6, 0.0]), Rotation.identity()


def passing_car(**changes):
    """At 50 km/h, from 11 m to the left until 11 m to the right."""
    return Box(**{"centre": (-13.0, 0.75, -11.0), "size": (4.4, 1.5, 1.8), "velocity": (13.9, 0, 0)} | changes)


def following_head(car):
    def head(t):
        position = np.array([0.2 + 0.3 * t, 1.6, -0.4 * t])
        x, _, z = car.point(t) - position
        return position, Rotation.from_euler("YXZ", [0.6 * np.arctan2(-x, -z), -0.05, 0.06])

    return head


@pytest.mark.parametrize("point", [ON_WALL, ON_GROUND])
@pytest.mark.parametrize("delay_ms", [0, 50])
@pytest.mark.parametrize("eye", [(0, 0, 0), (-0.032, 0.01, 0.035)])
def test_a_world_point_and_both_older_points_land_on_it_while_the_head_turns(tmp_path, point, delay_ms, eye):
    found = dataset_of(tmp_path, lambda _: point, delay_s=delay_ms / 1000, stated_delay_ms=delay_ms, eye=eye)
    rows = errors_px(*found, lambda _: point)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < 0.1
    assert np.allclose(found[0][["gaze_x", "gaze_y"]], rows[rows.age == 0][["x", "y"]])
    assert set(found[0].gaze_delay_ms) == {delay_ms}


def test_a_delay_that_was_not_stated_can_be_given_later(tmp_path):
    found = dataset_of(tmp_path, lambda _: ON_WALL, delay_s=0.05)
    assert errors_px(*found, lambda _: ON_WALL).error.max() > 5
    said = salbridge("dataset", tmp_path / "recording", "--out", tmp_path / "mended", "--gaze-delay-ms", 50)
    assert errors_px(*scenes.tables(tmp_path / "mended"), lambda _: ON_WALL).error.max() < 0.1
    assert "delay of 50 ms" in said


@pytest.mark.parametrize("delay_ms", [0, 50])
@pytest.mark.parametrize("world", [True, False], ids=["with world state", "from instances alone"])
def test_points_stay_on_a_passing_car(tmp_path, world, delay_ms):
    car = passing_car()
    head, target = following_head(car), lambda t: car.point(t, (1.3, 0.2, 0.9))
    late = {"delay_s": delay_ms / 1000, "stated_delay_ms": delay_ms}
    metadata, fixations = dataset_of(tmp_path, target, head=head, boxes=[car], world=world, **late)
    rows = errors_px(metadata, fixations, target, head)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < (0.1 if world else 0.5)
    assert set(metadata.gaze_instance) == {7}
    assert set(metadata.gaze_class) == {26}


def test_points_stay_on_a_car_that_is_half_out_of_view_and_passes_behind_a_pole(tmp_path):
    car = passing_car(centre=(-12.4, 0.75, -8.0), velocity=(8, 0, 0))
    pole = Box((-3.6, 1.5, -5.0), (0.15, 3, 0.15), label=17, instance=2)
    target = lambda t: car.point(t, (1.9, 0.2, 0.9))
    rows = errors_px(*dataset_of(tmp_path, target, head=still_head, boxes=[car, pole]), target, still_head)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < 1


def test_without_depth_a_car_is_followed_by_its_outline(tmp_path):
    car = passing_car(centre=(-7.0, 1.4, -11.0), size=(4.4, 1.5, 0.02), velocity=(7, 0, 0))
    target = lambda t: car.point(t, (1.3, 0.2, 0.01))
    found = dataset_of(tmp_path, target, head=still_head, boxes=[car], without=["depth"])
    rows = errors_px(*found, target, still_head)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < 1


def test_points_on_a_parked_car_stay_exact_without_classes(tmp_path):
    car = passing_car(centre=(1, 0.75, -8.0), velocity=(0, 0, 0), yaw=0.4)
    target = lambda t: car.point(t, (0.5, 0.2, 0.9))
    rows = errors_px(*dataset_of(tmp_path, target, boxes=[car], without=["classes"]), target)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < 0.5


def test_points_that_cannot_be_followed_are_dropped(tmp_path):
    car = passing_car()
    target = lambda t: car.point(t, (1.3, 0.2, 0.9))
    _, on_car = dataset_of(tmp_path / "a", target, head=following_head(car), boxes=[car], without=["instances"])
    _, while_walking = dataset_of(tmp_path / "b", lambda _: ON_GROUND, without=["depth"])
    assert list(on_car.age) == list(while_walking.age) == [0] * 6


def test_without_depth_points_follow_a_head_that_only_turns(tmp_path):
    head = lambda t: (np.array([0, 1.6, 0]), turning_head(t)[1])
    found = dataset_of(tmp_path, lambda _: ON_WALL, head=head, without=["depth", "classes", "instances"])
    rows = errors_px(*found, lambda _: ON_WALL, head)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < 0.1


def test_without_head_samples_the_frames_own_poses_serve(tmp_path):
    head = lambda t: (np.array([0, 1.6, -t]), Rotation.from_euler("y", 0.2 - 0.25 * t))
    found = dataset_of(tmp_path, lambda _: ON_WALL, head=head, without=["head"])
    rows = errors_px(*found, lambda _: ON_WALL, head)
    assert list(rows.age) == ALL_AGES
    assert rows.error.max() < 0.1


def test_an_older_point_that_a_van_now_hides_is_dropped(tmp_path):
    van = Box((-5.0, 1.5, -7.0), (3, 3, 2), velocity=(10, 0, 0))
    behind, above = np.array([0.0, 1.0, WALL_Z]), np.array([2.0, 6.5, WALL_Z])
    metadata, fixations = dataset_of(
        tmp_path, lambda t: behind if t < 0.4 else above, seconds=1.1, head=still_head, boxes=[van]
    )
    ages = fixations.groupby("file_name").age.apply(list)
    assert list(ages[metadata.file_name]) == [[0], [0], [0, 1, 2]]


def test_saccades_blinks_lost_tracking_and_gaze_outside_are_flagged_and_never_gaze(tmp_path):
    times = frame_times(4)

    def target(t):
        if times[2] + 0.03 < t < times[2] + 0.17 or times[4] - 0.2 < t < times[5] + 0.1:
            return None
        if t > times[8] - 0.15:
            return np.array([20.0, 1.0, -10.0])
        return np.array([-3 + 6 * np.clip((t - times[1] + 0.025) / 0.05, 0, 1), 2.0, WALL_Z])

    metadata, fixations = dataset_of(
        tmp_path, target, seconds=3.2, head=still_head, settings=Settings(keep_faulty=True)
    )
    expected = ["steady", "saccade", "blink", "steady", "lost", "lost", "steady", "steady", "outside"]
    assert list(metadata.gaze_state) == expected
    has_gaze = metadata.gaze_state == "steady"
    for column in ("gaze_x", "gaze_y", "saliency_file_name", "fixation_file_name"):
        assert list(metadata[column].notna()) == list(has_gaze)
    assert set(fixations.file_name) == set(metadata.file_name[has_gaze])


def test_the_map_is_three_weighted_gaussians_of_one_degree(tmp_path):
    points = [np.array([x, 1.6, WALL_Z]) for x in (-6.0, 5.0, 0.0)]
    metadata, _ = dataset_of(tmp_path, lambda t: points[int(t // 0.36)], seconds=1.05, head=still_head)
    saliency = cv2.imread(str(tmp_path / "dataset" / metadata.saliency_file_name[2]), cv2.IMREAD_UNCHANGED) / 255
    marks = cv2.imread(str(tmp_path / "dataset" / metadata.fixation_file_name[2]), cv2.IMREAD_UNCHANGED)
    y, x = np.mgrid[: scenes.HEIGHT, : scenes.WIDTH] + 0.5
    assert saliency.max() == 1
    assert np.count_nonzero(marks) == 3
    for point, weight in zip(points, (1 / 3, 1 / 2, 1), strict=True):
        px, py = pixel_of(point, still_head(0))
        blob = saliency * (np.hypot(x - px, y - py) < 20)
        assert marks[int(py), int(px)] == 255
        assert blob.max() == pytest.approx(weight, abs=0.02)
        assert (np.average(x, weights=blob), np.average(y, weights=blob)) == pytest.approx((px, py), abs=0.2)
    one_degree_px = scenes.WIDTH / (scenes.RIGHT - scenes.LEFT) * np.radians(1)
    assert np.sqrt(np.average((x - px) ** 2, weights=blob)) == pytest.approx(one_degree_px, rel=0.03)


def test_fixed_pixels_leaves_older_points_where_they_were(tmp_path):
    metadata, fixations = dataset_of(tmp_path, lambda _: ON_WALL, settings=Settings(fixed_pixels=True))
    assert np.allclose(fixations[fixations.age == 2][["x", "y"]], metadata[["gaze_x", "gaze_y"]][:-2])


def test_history_does_not_cross_into_the_next_trial(bridge, recordings, tmp_path):
    with Client(bridge.address) as sim:
        for _ in range(2):
            scenes.send_trial(sim, lambda _: ON_WALL, seconds=1.0)
    salbridge("dataset", recordings, "--out", tmp_path / "dataset")
    assert list(scenes.tables(tmp_path / "dataset")[1].age) == ALL_AGES[:6] * 2


def test_each_frame_has_its_pictures_context_pose_and_speed(tmp_path):
    car = passing_car(centre=(1, 0.75, -8.0), velocity=(0, 0, 0), instance=40_000)
    metadata, _ = dataset_of(tmp_path, lambda _: ON_WALL, boxes=[car], time_pressure=True, risky=False)
    row, t = metadata.iloc[2], frame_times(2)[2]
    position, rotation = turning_head(t)
    assert (row.participant, row.scenario, row.time_pressure, row.risky) == ("p01", "traced", True, False)
    assert [row.x, row.y, row.z] == pytest.approx(position)
    assert [row.head_yaw_deg, row.head_pitch_deg, row.head_roll_deg] == pytest.approx(
        rotation.as_euler("YXZ", degrees=True)
    )
    assert row.body_yaw_deg == pytest.approx(np.degrees(0.5))
    assert row.speed_m_s == pytest.approx(np.hypot(0.5, 0.9))
    assert not row.synthetic

    truth = scenes.trace((position, rotation), [car], t)
    stored = {
        k: cv2.imread(str(tmp_path / "dataset" / row[f"{k}_file_name"]), cv2.IMREAD_UNCHANGED).ravel() for k in truth
    }
    assert np.array_equal(stored["classes"], truth["classes"])
    assert np.array_equal(stored["instances"], truth["instances"])
    assert np.abs(stored["depth"] * 0.005 - np.where(truth["depth"] <= 327.675, truth["depth"], 0)).max() < 0.0026
