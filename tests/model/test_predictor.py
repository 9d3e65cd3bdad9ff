import os
import shutil

import cv2
import numpy as np
import psutil
import pytest

from salbridge import Client, Context, PredictionError
from salbridge.bridge.messages import Frame
from salbridge.model.inference import Model
from salbridge.model.settings import load_preset
from salbridge.model.training.examples import usable_examples
from salbridge.model.training.run import Start, train
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.simulator.graphics.capture import wide_lens
from tests.recorder.test_crashes import assert_each_once, send_ticks
from tests.rigs import AHEAD, FOV, HERE, NO_TORCH, Stranger, eventually, picture, refusal, salbridge, segments


@pytest.fixture
def without_torch(tmp_path):
    """An environment in which no process can import the training libraries."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(NO_TORCH)
    return os.environ | {"PYTHONPATH": str(tmp_path / "site")}


def test_serve_and_predict_give_one_answer_without_torch(serve, model, street_dataset, tmp_path, without_torch):
    image = street_dataset / "images" / "000010.png"
    options = ["--out", tmp_path / "maps", "--time-pressure", "--safe", "--variance"]
    assert "synthetic" in salbridge("predict", model, image, *options, env=without_torch)
    with Client(serve("--model", model, env=without_torch).address) as sim:
        sim.start_trial(0, "p01", time_pressure=True, risky=False)
        sim.send_frame(2**60 + 1, read_picture(image), HERE, AHEAD, wide_lens().fov)
        attention = sim.attention(timeout=20)
        assert sim.attention() is None
    assert (attention.time, attention.camera, attention.synthetic) == (2**60 + 1, "head", True)
    for live, name in ((attention.mean, "000010.npy"), (attention.variance, "000010_variance.npy")):
        assert live.dtype == np.float32
        assert np.array_equal(cv2.resize(live, (640, 480)), np.load(tmp_path / "maps" / name))
    row, column = np.unravel_index(attention.mean.argmax(), attention.mean.shape)
    cell = 640 / attention.mean.shape[1], 480 / attention.mean.shape[0]
    assert attention.peaks[0, :2] / cell == pytest.approx((column + 0.5, row + 0.5), abs=0.51)
    assert 'pip install "salbridge[train]"' in refusal(
        "train", street_dataset, "--out", tmp_path / "m", env=without_torch
    )


def test_pedestrians_frames_get_their_own_answers_in_a_batch_even_beside_a_damaged_one(serve, model):
    local, damaged = Model(model), cv2.imencode(".jpg", picture())[1].tobytes()[:200]
    with Client(serve("--model", model).address) as sim:
        for n in range(9):
            walker = {"camera": str(n), "pedestrian": Context(True, n % 2 == 0), "lockstep": True}
            sim.send_frame(n, damaged if n == 3 else picture(n), HERE, AHEAD, FOV, **walker)
        with pytest.raises(PredictionError, match="damaged"):
            sim.attention(20, camera="3")
        for n in (0, 1, 2, 4, 5, 6, 7, 8):
            wanted, _ = local.predict(picture(n), Context(True, n % 2 == 0), FOV)
            np.testing.assert_array_equal(sim.attention(20, camera=str(n)).mean, wanted)


def test_each_client_and_camera_gets_its_own_answer_under_its_own_context(serve, model):
    address, local = serve("--model", model).address, Model(model)
    with Client(address) as first, Client(address) as second:
        first.start_trial(0, "p01", time_pressure=True, risky=True)
        first.send_frame(1, picture(1), HERE, AHEAD, FOV)
        first.send_frame(2, picture(2), HERE, AHEAD, FOV, camera="ped", pedestrian=Context(True, False))
        second.send_frame(3, picture(3), HERE, AHEAD, FOV)
        expected = [
            (first, "ped", 2, Context(True, False)),
            (first, "head", 1, Context(True, True)),
            (second, "head", 3, Context()),
        ]
        for sim, camera, t, context in expected:
            attention = sim.attention(timeout=20, camera=camera)
            assert attention.time == t
            assert np.array_equal(attention.mean, local.predict(picture(t), context, FOV)[0])


def test_attention_comes_per_object_and_class_when_the_frame_has_ids(serve, model, street_dataset):
    rgb = read_picture(street_dataset / "images" / "000010.png")
    ids = {
        kind: read_picture(street_dataset / kind / "000010.png", cv2.IMREAD_UNCHANGED)
        for kind in ("instances", "classes")
    }
    with Client(serve("--model", model).address) as sim:
        sim.send_frame(0, rgb, HERE, AHEAD, wide_lens().fov, **ids)
        attention = sim.attention(timeout=20)
        sim.send_frame(1, rgb, HERE, AHEAD, wide_lens().fov)
        bare = sim.attention(timeout=20)
    assert (bare.objects, bare.classes) == ({}, {})
    mean = cv2.resize(attention.mean, (640, 480))
    for shares, image in zip((attention.objects, attention.classes), ids.values(), strict=True):
        expected = {each: mean[image == each].sum() / mean.sum() for each in np.unique(image).tolist()}
        assert len(shares) > 2
        assert dict.fromkeys(expected, 0) | shares == pytest.approx(expected, abs=0.01)
        assert list(shares.values()) == sorted(shares.values(), reverse=True)


def test_a_stranger_can_read_the_answer_to_a_jpeg(serve, model):
    jpeg = cv2.imencode(".jpg", picture())[1]
    with Stranger(serve("--model", model).address) as client:
        client.hello()
        client.frame(1, picture(), jpeg.tobytes(), {"encoding": "jpeg"})
        answer = client.expect("attention", camera="head", time_ns=1, frame_seq=1)
    maps = Model(model).predict(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1].copy(), Context(), FOV)
    for part, data, name, expected in zip(answer["parts"], answer["data"], ("mean", "variance"), maps, strict=True):
        assert part["name"] == name
        assert np.array_equal(np.frombuffer(data, "<f4").reshape(part["shape"]), expected)


def test_odd_frames_get_an_answer_or_an_error_and_the_next_is_served(serve, model):
    with Client(serve("--model", model).address) as sim:
        sim.send_frame(0, cv2.imencode(".jpg", picture())[1].tobytes()[:200], HERE, AHEAD, FOV, lockstep=True)
        with pytest.raises(PredictionError, match="JPEG is damaged"):
            sim.attention(timeout=20)
        for size in ((1, 1), (8000, 2), (3, 900)):
            for fov in (FOV, (-1.57, 1.57, 1.57, -1.57), (1e-5, 2e-5, 1e-5, 0), (1.2, 1.4, 0.5, -0.5)):
                sim.send_frame(1, picture(0, *size), HERE, AHEAD, fov, lockstep=True)
                assert np.isfinite(sim.attention(timeout=20).mean).all()


def test_predicting_leaves_no_telemetry_id_in_the_users_home(model, street_dataset, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    switches = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI")
    env = {name: value for name, value in os.environ.items() if name not in switches} | {"HOME": str(home)}
    salbridge("predict", model, street_dataset / "images" / "000000.png", "--out", tmp_path / "maps", env=env)
    assert list(home.rglob("*")) == []


def test_a_backlog_is_skipped_but_lockstep_frames_are_not(serve, model):
    server = serve("--model", model)
    with Client(server.address) as sim:
        server.predictor().suspend()
        for t in range(40):
            sim.send_frame(t, picture(), HERE, AHEAD, FOV)
            sim.send_frame(t, picture(), HERE, AHEAD, FOV, camera="ped", lockstep=True)
        sim.flush()
        server.predictor().resume()
        assert [sim.attention(timeout=20, camera="ped").time for _ in range(40)] == list(range(40))
        assert sim.attention().time == 39
        assert sim.attention(timeout=0.2) is None


@pytest.mark.parametrize("harm", [psutil.Process.suspend, psutil.Process.kill])
def test_a_stalled_or_killed_predictor_costs_the_recording_nothing_and_is_replaced(serve, model, recordings, harm):
    server = serve("--model", model)
    victim = server.predictor()
    with Client(server.address) as sim:
        harm(victim)
        sim.send_frame(0, picture(), HERE, AHEAD, FOV, camera="ped", pedestrian=Context(), lockstep=True)
        sim.start_trial(0, "p01")
        send_ticks(sim, range(400))
        sim.end_trial(10**10)
        sim.flush()
        if harm is psutil.Process.suspend:
            assert victim.status() == psutil.STATUS_STOPPED  # all was saved while it stood still
        with pytest.raises(PredictionError, match="stalled or crashed"):
            sim.attention(timeout=30, camera="ped")
        sim.send_frame(77, picture(), HERE, AHEAD, FOV, camera="ped", pedestrian=Context())
        assert sim.attention(timeout=30, camera="ped").time == 77
    assert server.predictor().pid != victim.pid
    assert_each_once(next(segment for segment in segments(recordings) if segment.trial), 400)


def test_a_killed_bridge_leaves_no_predictor_behind(serve, model):
    server = serve("--model", model)
    predictor = server.predictor()
    server.process.kill()

    def gone():
        try:
            return predictor.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(gone)


def test_a_missing_or_damaged_model_is_refused_at_the_start(model, tmp_path):
    start = ["serve", "--listen", "tcp://127.0.0.1:*", "--no-record", "--model"]
    assert "not a model" in refusal(*start, tmp_path)
    broken = shutil.copytree(model, tmp_path / "broken")
    (broken / "model.onnx").write_bytes(b"half a download")
    assert "model.onnx cannot be loaded" in refusal(*start, broken)


def test_predict_takes_any_picture_and_overwrites_nothing(model, tmp_path):
    grey = picture(0, 50, 70)[..., 0]
    pictures = {"grey": grey, "deep": grey.astype(np.uint16) * 257, "Überweg": np.dstack([grey] * 3 + [0 * grey + 255])}
    for name, pixels in pictures.items():
        (tmp_path / f"{name}.png").write_bytes(cv2.imencode(".png", pixels)[1])
    salbridge("predict", model, tmp_path, "--out", tmp_path / "maps")
    first, *others = (np.load(tmp_path / "maps" / f"{name}.npy") for name in pictures)
    assert first.shape == (70, 50)
    assert all(np.array_equal(first, other) for other in others)
    assert "already exists" in refusal("predict", model, tmp_path / "grey.png", "--out", tmp_path / "maps")
    (tmp_path / "grey.jpg").write_bytes(b"")
    assert "grey.npy" in refusal("predict", model, tmp_path, "--out", tmp_path / "other")
    assert "not a picture" in refusal("predict", model, tmp_path / "grey.jpg", "--out", tmp_path / "other")


def test_serve_finds_the_head_motion_that_the_dataset_holds(
    serve, street_recording, street_dataset, small_preset, tmp_path
):
    dataset, preset = read_dataset(street_dataset), load_preset(str(small_preset), head_motion=True)
    train(dataset, usable_examples(dataset, False)[:60], tmp_path / "model", preset, Start())
    local, trial = Model(tmp_path / "model"), next(each for each in segments(street_recording) if each.trial)
    examples, effects = {each.time_ns: each for each in dataset.examples}, []
    with Client(serve("--model", tmp_path / "model").address) as sim:
        for message in trial.messages[:1500]:
            sim.send(message, trial.parts(message) if isinstance(message, Frame) else ())
            if isinstance(message, Frame):
                example = examples[message.time_ns]
                inputs = read_picture(example.files["images"]), example.context, example.fov
                live = sim.attention(timeout=20).mean
                assert np.array_equal(live, local.predict(*inputs, example.head_turns)[0])
                effects.append(not np.array_equal(live, local.predict(*inputs)[0]))
    assert effects[:5] == [False, False, True, True, True]  # it is known after 0.6 s
