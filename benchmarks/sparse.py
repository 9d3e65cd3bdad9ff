"""Trains on labels as sparse as a pedestrian's, with several losses and widths, and scores on all observers.

python -m benchmarks.sparse FOLDER

Each training photo keeps three successive fixations of one observer, as wide as 1 degree is in a view of 100.
"Held out" is the NSS on the photos of train/ that training validates on: choose by that, not by the test.
"""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from benchmarks.accuracy import centre_bias, row
from benchmarks.rig import evaluate, machine, salbridge
from salbridge.model.inference import Model
from salbridge.model.settings import Loss, load_preset
from salbridge.model.training.examples import split
from salbridge.pictures import pictures_in, read_picture
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.workflows.evaluation.evaluate import model_maps, score_frames
from salbridge.workflows.evaluation.scoring import means

LIVE = load_preset("live")
LOSSES = {"MSE": Loss(mse=1), "ew-MSE": Loss(ew_mse=1), "live": LIVE.training.loss}
RUNS = [(loss, sigma) for sigma in (0.0, 0.02) for loss in LOSSES] + [("ew-MSE", 0.03), ("live", 0.03)]
EPOCHS = 8
SHOWN = ("nss", "cc", "auc", "ig")


def thin_out(source: Path, out: Path) -> None:
    rng, kept = np.random.default_rng(0), []
    for _, rows in pd.read_csv(source / "fixations.csv").groupby("image"):
        own = rows[rows.observer == rng.choice(rows.observer.unique())]
        kept.append(own.iloc[rng.integers(max(1, len(own) - 2)) :][:3])
    shutil.copytree(source / "images", out / "images")
    pd.concat(kept).to_csv(out / "fixations.csv", index=False)


def main(source: str) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # each core takes a run of its own
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        thin_out(Path(source, "train"), folder / "thin")
        width = read_picture(pictures_in(folder / "thin" / "images")[0]).shape[1]
        sigma_px = width / 2 / np.tan(np.radians(50)) * np.radians(1)
        salbridge("import", folder / "thin", "--out", folder / "sparse", "--sigma-px", sigma_px)
        for name in ("train", "test"):
            salbridge("import", Path(source, name), "--out", folder / name)
        dense, test = read_dataset(folder / "train"), read_dataset(folder / "test")
        _, indices = split(dense.examples, np.arange(len(dense.examples)), LIVE.training.validation_share, seed=0)
        held_out = [dense.examples[index] for index in indices]

        def run(loss: str, sigma: float) -> str:
            preset, out = folder / f"{loss}-{sigma}.yaml", folder / f"{loss}-{sigma}"
            plan = replace(LIVE.training, loss=LOSSES[loss], least_sigma=sigma)
            preset.write_bytes(msgspec.yaml.encode(replace(LIVE, training=plan)))
            salbridge("train", folder / "sparse", "--out", out, "--preset", preset, "--epochs", EPOCHS)
            model = Model(out)
            chosen_by = means(score_frames(held_out, model_maps(model, dense, held_out)))["nss"]
            peak = np.median([model.predict(read_picture(each.files["images"]))[0].max() for each in test.examples])
            scores = row(evaluate(test.folder, "--model", out), SHOWN)
            return f"| {loss} | {max(sigma, sigma_px / width):.1%} | {chosen_by:.2f} | {scores} | {peak:.2f} |"

        print(f"{machine()}; σ = {sigma_px:.2f} px\n\n| Loss | σ | Held out | {' | '.join(SHOWN)} | Median peak |")
        print(f"| Centre bias | | | {row(centre_bias(folder / 'sparse', test.folder), SHOWN)} | |", flush=True)
        with ThreadPoolExecutor(os.cpu_count()) as cores:
            for line in cores.map(run, *zip(*RUNS, strict=True)):
                print(line, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
