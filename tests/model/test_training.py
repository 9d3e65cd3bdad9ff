import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from msgspec.structs import replace

from salbridge import Context, InputError
from salbridge.attention.metrics import Scorer, Truth
from salbridge.model.framing import Framing
from salbridge.model.inference import Model
from salbridge.model.network.weights import stored_network
from salbridge.model.settings import Loss, context_codes, load_preset, prediction_masks
from salbridge.model.training.examples import split, usable_examples
from salbridge.model.training.losses import weighted_loss
from salbridge.model.training.store import Store
from salbridge.pictures import read_picture
from salbridge.progress import silent
from salbridge.recorder.dataset.layout import read_dataset
from tests.commands import refusal
from tests.rigs import write_preset


@pytest.fixture(scope="module")
def frame(street_dataset):
    return read_picture(street_dataset / "images" / "000010.png")


def test_ew_mse_weights_the_error_by_the_prediction():
    prediction, truth = torch.tensor([[[0.8, 0.0]]]), torch.tensor([[[0.3, 1.0]]])
    assert weighted_loss(Loss(ew_mse=1), prediction, truth, truth) == pytest.approx((math.exp(-0.8) * 0.25 + 1) / 2)
    assert weighted_loss(Loss(mse=2), prediction, truth, truth) == pytest.approx(0.25 + 1)


def test_the_other_terms_are_the_metrics_that_evaluate_reports():
    prediction, truth = np.random.default_rng(0).random((2, 30, 40)) ** 3 + 1e-4
    fixations = np.zeros((30, 40))
    fixations[4, 33] = 1
    scorer, maps = Scorer(prediction, np.array([(33.5, 4.5)])), torch.tensor(np.array([prediction, truth, fixations]))
    losses = [weighted_loss(Loss(**{name: 1}), *maps[:, None]).item() for name in ("kl", "cc", "nss")]
    assert losses == pytest.approx([scorer.kl(Truth(truth)), -scorer.cc(Truth(truth)), -scorer.nss()], rel=2e-3)


def test_onnx_gives_the_mean_of_twenty_separate_torch_passes_and_at_least_their_variance(model, frame):
    loaded, network, context = Model(model), stored_network(model), Context(True, False)
    shape = network.shape
    masks = torch.from_numpy(prediction_masks(shape, network.mask_channels, loaded.settings.seed))
    for rgb, least_doubt in ((frame, 0.999), (255 - frame[::-1], 3)):
        image = torch.from_numpy(Framing().image(rgb, shape.width, shape.height)[None])
        inputs = image, torch.from_numpy(context_codes(context)), torch.zeros(1, 9)
        with torch.no_grad():
            passes = np.array([network(*inputs, masks[:, [index]])[0][0].numpy() for index in range(20)])
            eager = network(*inputs, masks)[1][0].numpy()
        mean, variance = loaded.predict(rgb, context)
        assert np.allclose(mean, passes.mean(axis=0), atol=1e-5)
        assert np.allclose(variance, eager, atol=1e-2 * eager.max())
        assert variance.sum() >= least_doubt * passes.var(axis=0).sum()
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
    assert (settings["format"], settings["origin"]["synthetic"]) == (2, True)
    assert np.degrees(settings["fov"][:2]) == pytest.approx((-50, 50))
    assert "Synthetic gaze" in (model / "README.md").read_text("utf-8")
    assert not any(
        b"site-packages" in path.read_bytes() or b"salnet.py" in path.read_bytes() for path in model.iterdir()
    )


def test_only_frames_with_gaze_are_used_and_whole_trials_are_held_out(street_dataset):
    examples = usable_examples(read_dataset(street_dataset), include_unseen=False)
    assert len(examples) == pd.read_csv(street_dataset / "metadata.csv").gaze_x.notna().sum()
    training, validation = split(examples, np.arange(len(examples)), 0.1, seed=0)
    trials = [{examples[index].trial for index in part} for part in (training, validation)]
    assert (len(trials[0]), len(trials[1]), len(trials[0] | trials[1])) == (2, 1, 3)


def test_bad_arguments_are_refused_before_training(street_dataset, model, tmp_path):
    assert "not a dataset" in refusal("train", tmp_path, "--out", tmp_path / "m")
    assert "one of: live" in refusal("train", street_dataset, "--out", tmp_path / "m", "--preset", "huge")
    assert "already exists" in refusal("train", street_dataset, "--out", model)
    assert "no model.safetensors" in refusal(
        "train", street_dataset, "--out", tmp_path / "m", "--encoder-weights", tmp_path
    )
    assert "--preset that it was trained with" in refusal(
        "train", street_dataset, "--out", tmp_path / "m", "--preset", "paper", "--init", model
    )
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="needs a term"):
        load_preset(str(write_preset(tmp_path / "idle.yaml", loss={})))


def test_recorded_frames_are_mirrored_only_on_request_and_then_with_all_their_inputs(street_dataset, tmp_path):
    examples = usable_examples(read_dataset(street_dataset), include_unseen=False)[20:24]
    preset, indices = load_preset("live"), np.arange(4)
    store = Store(tmp_path / "frames", examples, preset)
    assert not store.may_mirror(indices).any()
    preset = replace(preset, training=replace(preset.training, mirror="all"))
    assert Store(tmp_path / "frames", examples, preset).may_mirror(indices).all()
    (tmp_path / "frames").write_bytes(b"the start of a frame, from a run that was killed")
    store.fill(silent)
    plain, mirrored = store.batch(indices), store.batch(indices, [True] * 4)
    assert np.array_equal(
        plain.images[2], Framing().image(read_picture(examples[2].files["images"]), *plain.images.shape[2:0:-1])
    )
    for name in ("images", "labels", "fixations"):
        assert np.array_equal(getattr(mirrored, name), getattr(plain, name)[:, :, ::-1])
    assert np.array_equal(mirrored.motions, plain.motions * [-1, 1, -1, 1, -1, 1, -1, 1, 1])
    rows, columns = np.indices(plain.fixations.shape[1:]) + 0.5
    centre = np.array([(plain.fixations[0] * each).sum() for each in (columns, rows)])
    assert centre / preset.architecture.map_size == pytest.approx(examples[0].fixations[0] / (640, 480), abs=1e-3)


def test_frames_that_a_power_cut_left_unwritten_are_read_again(street_dataset, small_preset, tmp_path):
    examples = usable_examples(read_dataset(street_dataset), include_unseen=False)[:70]
    store = Store(file := tmp_path / "frames", examples, load_preset(str(small_preset)))
    store.fill(silent)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 70 * 64].ljust(len(whole), b"\0"))
    store.fill(silent)
    assert file.read_bytes() == whole


def test_a_damaged_picture_is_named_and_nothing_is_left(street_dataset, small_preset, tmp_path):
    dataset = shutil.copytree(street_dataset, tmp_path / "dataset", ignore=shutil.ignore_patterns("depth"))
    victim = usable_examples(read_dataset(dataset), include_unseen=False)[3].files["images"]
    victim.write_bytes(b"")
    assert victim.name in refusal("train", dataset, "--out", tmp_path / "m", "--preset", small_preset)
    assert list(tmp_path.iterdir()) == [dataset]
