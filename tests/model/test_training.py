import json
import math

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.ndimage import gaussian_filter

from salbridge import Context, InputError
from salbridge.model.examples import split, usable_examples
from salbridge.model.framing import Framing
from salbridge.model.inference import Model
from salbridge.model.network import ew_mse
from salbridge.model.settings import context_codes, prediction_masks
from salbridge.model.weights import load_torch_network
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import read_dataset
from tests.rigs import refusal, salbridge


@pytest.fixture(scope="module")
def frame(street_dataset):
    return read_picture(street_dataset / "images" / "000010.png")


def test_ew_mse_weights_the_error_by_the_prediction():
    loss = ew_mse(torch.tensor([0.8, 0.0]), torch.tensor([0.3, 1.0]))
    assert loss.item() == pytest.approx((math.exp(-0.8) * 0.25 + 1) / 2)


def test_onnx_gives_the_mean_and_variance_of_twenty_separate_torch_passes(model, frame):
    loaded, network, context = Model(model), load_torch_network(model), Context(True, False)
    shape = network.shape
    masks = torch.from_numpy(prediction_masks(shape, loaded.settings.seed))
    inputs = (
        torch.from_numpy(Framing().image(frame, shape.width, shape.height)[None]),
        torch.from_numpy(context_codes(context)),
    )
    with torch.no_grad():
        passes = np.array([network(*inputs, masks[:, [index]])[0][0].numpy() for index in range(20)])
    mean, variance = loaded.predict(frame, context)
    assert np.allclose(mean, passes.mean(axis=0), atol=1e-5)
    assert np.allclose(variance, passes.var(axis=0), atol=1e-6)
    assert variance.max() > 1e-5


def test_a_factor_seen_in_training_changes_the_map_and_an_unseen_value_acts_as_unknown(model, frame):
    def mean(*factors):
        return Model(model).predict(frame, Context(*factors))[0]

    assert not np.allclose(mean(True, True), mean(True, False), atol=1e-4)
    assert np.array_equal(mean(False, True), mean(None, True))


def test_a_frame_that_is_not_rgb_bytes_is_refused(model, frame):
    for wrong in (frame / 255, frame[..., 0]):
        with pytest.raises(InputError, match="rgb must"):
            Model(model).predict(wrong)


def test_the_folder_says_what_the_model_was_trained_on_and_holds_no_paths(model):
    assert sorted(path.name for path in model.iterdir()) == [
        "README.md",
        "model.json",
        "model.onnx",
        "weights.safetensors",
    ]
    settings = json.loads((model / "model.json").read_text("utf-8"))
    assert (settings["format"], settings["origin"]["synthetic"]) == (1, True)
    assert np.degrees(settings["fov"][:2]) == pytest.approx((-50, 50))
    assert "Synthetic gaze" in (model / "README.md").read_text("utf-8")
    assert not any(
        b"site-packages" in path.read_bytes() or b"network.py" in path.read_bytes() for path in model.iterdir()
    )


def test_only_frames_with_gaze_are_used_and_whole_trials_are_held_out(street_dataset):
    examples = usable_examples(read_dataset(street_dataset), include_unseen=False)
    assert len(examples) == pd.read_csv(street_dataset / "metadata.csv").gaze_x.notna().sum()
    training, validation = split(examples, 0.1, np.random.RandomState(0))
    trials = [{examples[index].trial for index in part} for part in (training, validation)]
    assert (len(trials[0]), len(trials[1]), len(trials[0] | trials[1])) == (2, 1, 3)


def test_bad_arguments_are_refused_before_training(street_dataset, model, tmp_path):
    assert "not a dataset" in refusal("train", tmp_path, "--out", tmp_path / "m")
    assert "one of: live" in refusal("train", street_dataset, "--out", tmp_path / "m", "--preset", "huge")
    assert "already exists" in refusal("train", street_dataset, "--out", model)
    assert "no model.safetensors" in refusal(
        "train", street_dataset, "--out", tmp_path / "m", "--encoder-weights", tmp_path
    )
    assert not list(tmp_path.iterdir())


def test_the_live_preset_predicts_real_fixations_on_unseen_photos(data, tmp_path):
    salbridge("import", data / "osie" / "train", "--out", tmp_path / "dataset")
    salbridge("train", tmp_path / "dataset", "--out", tmp_path / "model")
    salbridge("predict", tmp_path / "model", data / "osie" / "test" / "images", "--out", tmp_path / "maps")
    scores = []
    for name, rows in pd.read_csv(data / "osie" / "test" / "fixations.csv").groupby("image"):
        predicted, counts = np.load(tmp_path / "maps" / name.replace(".jpg", ".npy")), np.zeros((600, 800))
        fixated = rows.y.astype(int).clip(0, 599), rows.x.astype(int).clip(0, 799)
        np.add.at(counts, fixated, 1)
        correlation = np.corrcoef(predicted.ravel(), gaussian_filter(counts, 24, mode="constant").ravel())[0, 1]
        scores.append(((predicted[fixated].mean() - predicted.mean()) / predicted.std(), correlation))
    assert len(scores) == 100
    assert (np.mean(scores, axis=0) >= (3.0, 0.76)).all(), np.mean(scores, axis=0)
    assert cv2.imread(str(tmp_path / "maps" / name.replace(".jpg", "_overlay.jpg"))).shape == (600, 800, 3)
