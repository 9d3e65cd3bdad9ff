"""The live preset on people's fixations in photos that it has not seen. benchmarks/accuracy.py trains it in full."""

import cv2
import numpy as np
import pytest

from salbridge.model.inference import Model
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import read_dataset
from tests.commands import evaluate, salbridge
from tests.rigs import picture


@pytest.fixture(scope="module")
def osie(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("osie")
    for split in ("train", "test"):
        salbridge("import", data / "osie" / split, "--out", folder / split)
    salbridge("train", folder / "train", "--out", folder / "model", "--epochs", 5)
    return folder


def test_it_predicts_real_fixations(osie):
    result = evaluate(osie / "test", "--model", osie / "model")
    assert result["frames"] == 100
    assert result["nss"] >= 3.25
    assert result["cc"] >= 0.81


def test_error_rises_with_the_variance(osie):
    model, variances, errors = Model(osie / "model"), [], []
    for example in read_dataset(osie / "test").examples:
        mean, variance = model.predict(read_picture(example.files["images"]))
        truth = read_picture(example.files["saliency"], cv2.IMREAD_GRAYSCALE) / 255
        variances.append(variance)
        errors.append((mean - cv2.resize(truth, mean.shape[::-1], interpolation=cv2.INTER_AREA)) ** 2)
    fifths = np.ravel(errors)[np.argsort(variances, axis=None)].reshape(5, -1).mean(axis=1)
    assert (fifths[1:] > 1.5 * fifths[:-1]).all(), fifths


def test_pictures_unlike_photos_get_more_variance(osie, street_dataset):
    model = Model(osie / "model")
    photos = [read_picture(path) for path in sorted((osie / "test" / "images").iterdir())[:20]]
    strange = {
        "street": [read_picture(path) for path in sorted((street_dataset / "images").iterdir())[::12]],
        "noise": [picture(seed, 320, 240) for seed in range(5)],
        "negative": [255 - photo for photo in photos],
        "black": [0 * photos[0]],
    }

    def variance(pictures):
        return np.median([model.predict(rgb)[1].mean() for rgb in pictures])

    usual = variance(photos)
    ratios = {name: variance(pictures) / usual for name, pictures in strange.items()}
    assert min(ratios.values()) > 1.5, ratios
