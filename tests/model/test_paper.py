"""The paper preset, on smaller pictures: at 224×224 a CPU takes many times as long."""

import shutil

import numpy as np
import pytest
import torch
from torch import nn

from salbridge import Client, Context
from salbridge.attention.maps import resize_map
from salbridge.model.framing import Framing
from salbridge.model.network.weights import stored_network
from salbridge.model.settings import context_codes, load_preset, prediction_masks
from salbridge.model.training.run import Start, train
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import read_dataset
from tests.commands import salbridge
from tests.rigs import AHEAD, FOV, HERE, write_preset

EPOCHS, SIDE = 30, 64


@pytest.fixture(scope="module")
def dataset(data, tmp_path_factory):
    """Two photos with made-up points. At the paper's learning rate, labels of 1° would take hundreds of steps."""
    folder = tmp_path_factory.mktemp("wide")
    (folder / "images").mkdir()
    for name, photo in zip("ab", sorted((data / "osie" / "train" / "images").iterdir()), strict=False):
        shutil.copy(photo, folder / "images" / f"{name}.jpg")
    (folder / "fixations.csv").write_text("image,x,y\na.jpg,220,200\nb.jpg,580,400\n")
    salbridge("import", folder, "--out", folder / "dataset", "--sigma-px", 60, "--time-pressure", "--risky")
    return read_dataset(folder / "dataset")


@pytest.fixture(scope="module")
def frames(dataset):
    return dataset.examples


@pytest.fixture(scope="module")
def paper(dataset, frames, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    preset = write_preset(folder / "paper.yaml", "paper", epochs=EPOCHS, width=SIDE, height=SIDE)
    train(dataset, frames, folder / "model", load_preset(str(preset)), Start())
    return folder / "model"


def eager(network, example, masks):
    image = Framing().image(read_picture(example.files["images"]), SIDE, SIDE, network.shape.clahe)
    inputs = image[None], context_codes(example.context), np.zeros((1, 9), np.float32), masks
    with torch.no_grad():
        return network(*map(torch.from_numpy, inputs))[0][0].numpy()


def test_it_has_the_papers_blocks(paper):
    layers = stored_network(paper).layers

    def widths(blocks):
        return [[each.out_channels for each in block if isinstance(each, nn.Conv2d)] for block in blocks]

    encoder = widths([*layers.encoder, layers.sixth])
    assert encoder == [[64] * 2, [128] * 2, [256] * 3, [512] * 3, [512] * 3, [512] * 3]
    assert widths(layers.decoder) == encoder[::-1]


def test_it_overfits_a_few_frames(paper, frames):
    network = stored_network(paper)
    maps = [eager(network, each, np.ones((1, 1, network.mask_channels), np.float32)) for each in frames]
    for index, example in enumerate(frames):
        truth = resize_map(read_picture(example.files["saliency"])[..., 0].astype(np.float32), SIDE, SIDE)
        fits = [np.corrcoef(mean.ravel(), truth.ravel())[0, 1] for mean in maps]
        assert fits[index] > 0.8 > 0.5 > fits[1 - index], fits


def test_eager_serve_and_predict_agree(paper, frames, serve, tmp_path):
    example, network = frames[0], stored_network(paper)
    assert example.context == Context(True, True)
    with Client(serve("--model", paper, "--device", "cpu").address) as sim:
        sim.start_trial(0, "p01", time_pressure=True, risky=True)
        sim.send_frame(1, read_picture(example.files["images"]), HERE, AHEAD, FOV, lockstep=True)
        live = sim.attention(timeout=120)
    options = ["--time-pressure", "--risky", "--device", "cpu"]
    salbridge("predict", paper, example.files["images"], "--out", tmp_path / "maps", *options)
    assert np.array_equal(resize_map(live.mean, *example.size), np.load(next((tmp_path / "maps").glob("*.npy"))))
    masks = prediction_masks(network.shape, network.mask_channels, 0)
    passes = np.array([eager(network, example, masks[:, [index]]) for index in range(20)])
    assert np.allclose(live.mean, passes.mean(axis=0), atol=1e-4)
    assert np.allclose(live.variance, passes.var(axis=0), atol=1e-4)
    assert live.variance.max() > 1e-3
