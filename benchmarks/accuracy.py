"""Trains with the defaults on a folder's train/ and scores on its test/, through the command line.

python benchmarks/accuracy.py FOLDER [SEED]

Each split is images/ with fixations.csv. The baseline is the average of the training maps.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from rig import machine, salbridge
from scipy.ndimage import gaussian_filter

from salbridge.attention.maps import resize_map
from salbridge.attention.metrics import cc, nss
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import Example, read_dataset


def scores(prediction: np.ndarray, example: Example) -> tuple[float, float]:
    counts = np.zeros(prediction.shape, np.float32)
    np.add.at(counts, tuple(example.fixations.astype(int).T[::-1]), 1)
    return nss(prediction, example.fixations), cc(
        prediction, gaussian_filter(counts, example.sigma_px, mode="constant")
    )


def main(source: str, seed: str = "0") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        train, test, model, maps = (Path(scratch, name) for name in ("train", "test", "model", "maps"))
        for split in (train, test):
            salbridge("import", Path(source, split.name), "--out", split)
        training_s = salbridge("train", train, "--out", model, "--seed", seed)
        salbridge("predict", model, test / "images", "--out", maps)
        seen, unseen = ([each for each in read_dataset(split).examples if each.has_gaze] for split in (train, test))
        truths = (read_picture(each.files["saliency"], cv2.IMREAD_GRAYSCALE).astype(np.float32) for each in seen)
        average = np.mean([resize_map(truth, 80, 60) for truth in truths], axis=0)
        ours = [scores(np.load(maps / f"{each.files['images'].stem}.npy"), each) for each in unseen]
        baseline = [scores(resize_map(average, *each.size), each) for each in unseen]
    print(f"{machine()}\n{len(seen)} training and {len(unseen)} test images, seed {seed}, {training_s:.0f} s to train")
    print("live preset: NSS {:.3f}, CC {:.3f}".format(*np.mean(ours, axis=0)))
    print("average map: NSS {:.3f}, CC {:.3f}".format(*np.mean(baseline, axis=0)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
