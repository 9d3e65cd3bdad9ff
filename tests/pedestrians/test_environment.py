import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from salbridge import InputError
from salbridge.pedestrians import Move

STREET = "salbridge.pedestrians.environment:Street-v0"


def stands_in_the_lane(pedestrian):
    lane = next(area for area in pedestrian.site.areas if area.traffic)
    middle_z = np.mean([z for _, z in lane.outline])
    return lambda percept: Move((0, 0, np.clip(middle_z - percept.camera.position[2], -4, 4)), (0, 0, 0, 1))


def drive(env, seed, choose):
    (seen, _), total, views = env.reset(seed=seed), 0, []
    while True:
        views.append(seen)
        seen, reward, ended, late, info = env.step(np.array(choose(seen), np.float32))
        total += reward
        assert seen in env.observation_space
        if ended or late:
            return info, total, views


def test_gymnasiums_checker_passes(model):
    with gym.make(STREET, model=model, pedestrians=2, render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        env.reset(seed=0)
        assert env.render().std() > 10


def test_who_does_not_brake_hits_the_person_whom_the_van_hid_at_first(tmp_path):
    (tmp_path / "empty.yaml").write_text(
        "strips: [parking, from_left]\ntraffic: {}\nblockers: [{x_m: -4.2, stands_on: road}]\nstart_x_m: -1"
    )
    with gym.make(STREET, scenario="empty", scenarios=tmp_path, policy=stands_in_the_lane) as env:
        info, total, views = drive(env, 1, lambda seen: (0, 0))
        assert (info["outcome"], info["results"][0]["measures"]["collisions"]) == ("hit_pedestrian", 1)
        assert -10 < total < -9
        assert {view["pedestrians"][0, 0] for view in views} == {0, 1}
        _, ahead, left, *_ = views[-1]["pedestrians"][0]
        assert 2 < ahead < 4 and abs(left) < 0.3 and views[0]["vehicles"][:, 2].min() == pytest.approx(-2.85)

        info, _, views = drive(env, 1, lambda seen: (0, 0.3))
        assert info["outcome"] == "off_road" and views[-1]["car"][1] > 0.5
        with pytest.raises(InputError, match="two numbers"):
            env.step(np.array([np.nan, 0]))
        aside = lambda seen: (
            0,
            np.clip(0.1 * (-2.85 * (seen["car"][0] < 45) - seen["car"][1]) - seen["car"][2], -1, 1),
        )
        assert drive(env, 1, aside)[0]["outcome"] == "hit_vehicle"


def test_two_environments_keep_their_own_streets_and_pedestrians_let_a_car_pass(tmp_path):
    with gym.make(STREET, scenario="far_side", risky=False, render_mode="rgb_array") as env, gym.make(STREET) as other:
        env.reset(seed=4)
        before = env.render()
        other.reset(seed=5)
        assert np.array_equal(before, env.render())
        info, total, _ = drive(env, 4, lambda seen: (0, 0))
        assert (info["outcome"], info["knows_of_car"].tolist()) == ("arrived", [True])
        assert total == pytest.approx(1, abs=0.02)
