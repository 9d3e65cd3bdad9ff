"""Training that is interrupted, repeated, shared among processes, or started from another model."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from salbridge import InputError
from salbridge.model.network.salnet import ContextSalNet
from salbridge.model.network.weights import stored_network
from salbridge.model.settings import load_preset
from salbridge.model.training import checkpoints
from salbridge.model.training.examples import usable_examples
from salbridge.model.training.fitting import Fitting
from salbridge.model.training.run import Start, train
from salbridge.model.training.store import Store
from salbridge.model.training.team import Team
from salbridge.progress import silent
from salbridge.recorder.dataset.layout import read_dataset
from tests.rigs import free_address, write_preset


@pytest.fixture(scope="module")
def store(street_dataset, small_preset, tmp_path_factory):
    examples = usable_examples(read_dataset(street_dataset), include_unseen=False)[:40]
    store = Store(tmp_path_factory.mktemp("store") / "frames", examples, load_preset(str(small_preset)))
    store.fill(silent)
    return store


def fitted(store, preset, checkpoint, seed=0, progress=silent, **changes):
    network = Start(seed).network(preset.architecture, store.contexts)
    fitting = Fitting(network, store, np.arange(32), replace(preset.training, **changes), seed, Team.alone("auto"))
    score = fitting.run(np.arange(32, 40), checkpoint, progress)
    return score, torch.cat([value.flatten().float() for value in network.state_dict().values()])


def test_a_seed_gives_the_same_weights_wherever_the_run_is_interrupted(store, small_preset, tmp_path, monkeypatch):
    preset = load_preset(str(small_preset))
    score, weights = fitted(store, preset, tmp_path / "straight")
    assert not torch.equal(weights, fitted(store, preset, tmp_path / "other", seed=1)[1])
    monkeypatch.setattr(checkpoints, "_LEAST_PAUSE_S", 0)
    monkeypatch.setattr(checkpoints, "_MOST_SHARE", np.inf)
    steps = []

    def interrupt(_, step, __):
        steps.append(step)
        if step in (1, 4, 6):  # within an epoch, and right after one
            raise KeyboardInterrupt

    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            fitted(store, preset, tmp_path / "broken", progress=interrupt)
    resumed = fitted(store, preset, tmp_path / "broken", progress=interrupt)
    assert steps == [*range(1, 9), 8]
    assert (resumed[0], torch.equal(resumed[1], weights)) == (score, True)
    (tmp_path / "broken").write_bytes(b"half")
    with pytest.raises(InputError, match="Remove it"):
        fitted(store, preset, tmp_path / "broken")


def test_training_stops_when_the_score_stops_rising_and_keeps_the_best_epoch(store, small_preset, tmp_path):
    steps, changes = [], {"best_by": "auc", "patience": 2, "schedule": "constant"}
    preset, note = load_preset(str(small_preset)), lambda _, step, __: steps.append(step)
    score, weights = fitted(store, preset, tmp_path / "long", progress=note, epochs=60, **changes)
    assert steps[-2] == 4 * (score.epoch + 2) < 240
    assert torch.equal(weights, fitted(store, preset, tmp_path / "short", epochs=score.epoch, **changes)[1])


def test_a_batch_in_several_passes_gives_the_gradient_of_one(store, small_preset, tmp_path, monkeypatch):
    """Also when the passes are forced by a full memory. Batch norm would differ between them, so it stands still."""
    monkeypatch.setattr(torch.nn.BatchNorm2d, "train", lambda module, _: torch.nn.Module.train(module, False))
    preset, gradients, sizes = load_preset(str(small_preset)), [], []

    def keep(optimiser, *_):
        gradients.append(torch.cat([value.grad.flatten() for value in optimiser.param_groups[1]["params"]]))
        raise KeyboardInterrupt

    def cramped(network, images, *rest, logits=ContextSalNet.logits):
        if len(images) > 3:
            raise torch.OutOfMemoryError
        sizes.append(len(images))
        return logits(network, images, *rest)

    monkeypatch.setattr(torch.optim.AdamW, "step", keep)
    for logits in (ContextSalNet.logits, cramped):
        monkeypatch.setattr(ContextSalNet, "logits", logits)
        with pytest.raises(KeyboardInterrupt):
            fitted(store, preset, tmp_path / "checkpoint")
    assert sizes == [2] * 4
    assert (gradients[0] - gradients[1]).norm() < 0.01 * gradients[0].norm()


def test_mixed_precision_learns_as_well(store, small_preset, tmp_path, monkeypatch):
    preset = load_preset(str(small_preset))
    full, weights = fitted(store, preset, tmp_path / "full", epochs=1)
    monkeypatch.setattr(Team, "precision", torch.bfloat16)
    mixed, others = fitted(store, preset, tmp_path / "mixed", epochs=1)
    assert not torch.equal(weights, others)
    assert mixed.auc == pytest.approx(full.auc, abs=0.05)


def test_two_processes_under_torchrun_make_one_model(street_dataset, small_preset, tmp_path):
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launch += [f"--master-port={free_address().rpartition(':')[2]}", "-m", "salbridge"]
    command = ["train", street_dataset, "--out", tmp_path / "model", "--preset", small_preset, "--device", "cpu"]
    done = subprocess.run([sys.executable, *launch, *map(str, command)], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stdout.count("Wrote")) == (0, 1), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert json.loads((tmp_path / "model" / "model.json").read_bytes())["origin"]["validation_nss"] > 2


def test_a_run_starts_from_another_models_weights_and_inherits_its_marks(street_dataset, model, tmp_path):
    dataset = read_dataset(street_dataset)
    real = [type(each)(**vars(each) | {"synthetic": False}) for each in usable_examples(dataset, False)[:8]]
    still = {"epochs": 1, "learning_rate": 0, "encoder_learning_rate": 0}
    preset = write_preset(tmp_path / "still.yaml", **still, width=64, height=64, head_motion=True)
    origin = train(dataset, real, tmp_path / "tuned", load_preset(str(preset)), Start(model=model)).origin
    assert (origin.started_from, origin.synthetic, len(origin.contexts)) == ("model", True, 2)
    before, after = (dict(stored_network(folder).named_parameters()) for folder in (model, tmp_path / "tuned"))
    assert all(torch.equal(value, after[name]) for name, value in before.items())
