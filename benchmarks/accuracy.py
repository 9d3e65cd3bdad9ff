"""Trains with the defaults on a folder's train/ and scores on its test/, through the command line.

python -m benchmarks.accuracy FOLDER OUT [SEED]

Each split is images/ with fixations.csv. OUT keeps the two datasets and the model.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.rig import evaluate, machine, salbridge
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.workflows.crossval.baselines import BlindBaseline
from salbridge.workflows.evaluation.evaluate import score_frames
from salbridge.workflows.evaluation.scoring import means

SHOWN = ("nss", "cc", "auc", "sauc", "sim", "kl", "ig")


def centre_bias(train: Path, test: Path) -> dict:
    """The scores of `crossval`'s baseline, fitted to the training fixations."""
    points = np.concatenate([each.fixations / each.size for each in read_dataset(train).examples])
    bias = BlindBaseline(points[:, :0], points, np.arange(len(points)) < len(points) / 2).predict(np.zeros(0))
    return means(score_frames(read_dataset(test).examples, lambda _: bias))


def row(scores: dict, names: tuple[str, ...] = SHOWN) -> str:
    return " | ".join(f"{scores[name]:.3f}" for name in names)


def main(source: str, out: str, seed: str = "0") -> None:
    train, test, model = (Path(out, name) for name in ("train", "test", "model"))
    for split in (train, test):
        salbridge("import", Path(source, split.name), "--out", split)
    training_s = salbridge("train", train, "--out", model, "--seed", seed)
    print(f"{machine()}\n\n| | Training | {' | '.join(SHOWN)} |")
    print(f"| Seed {seed} | {training_s:.0f} s | {row(evaluate(test, '--model', model))} |")
    print(f"| Centre bias | | {row(centre_bias(train, test))} |")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
