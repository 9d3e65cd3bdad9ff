"""Whether the variance tells where a model errs, and which pictures are strange to it.

python -m benchmarks.uncertainty MODEL DATASET [FOLDER...]

DATASET holds unseen photos like those that MODEL learnt from. Each FOLDER holds pictures of another kind.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import mannwhitneyu, spearmanr

from benchmarks.rig import street_frames
from salbridge.attention.maps import resize_map
from salbridge.model.inference import Model
from salbridge.pictures import pictures_in, read_picture
from salbridge.recorder.dataset.layout import read_dataset


def fifths(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The mean of `values` in each fifth of `by`, along the last axis."""
    parts = np.array_split(np.take_along_axis(values, np.argsort(by), -1), 5, -1)
    return np.array([part.mean() for part in parts])


def show(title: str, squares: np.ndarray) -> None:
    print(f"| {title} | {' | '.join(f'{value:.3f}' for value in np.sqrt(squares))} |")


def main(folder: str, dataset: str, *others: str) -> None:
    model, examples = Model(folder), read_dataset(Path(dataset)).examples
    photos = [read_picture(each.files["images"]) for each in examples]
    mean, variance = np.array([model.predict(photo) for photo in photos]).swapaxes(0, 1)
    truths = (read_picture(each.files["saliency"], cv2.IMREAD_GRAYSCALE) / np.float32(255) for each in examples)
    error = (mean - [resize_map(truth, *mean.shape[:0:-1]) for truth in truths]) ** 2

    print("| Fifth of the pixels, by variance | 1 | 2 | 3 | 4 | 5 |")
    show("Predicted standard deviation", fifths(variance.ravel(), variance.ravel()))
    show("Root mean squared error", fifths(error.ravel(), variance.ravel()))
    alike = np.argsort(mean, axis=None)[mean.size % 200 :].reshape(200, -1)  # both grow with the mean, so hold it fixed
    show("The same, among pixels of like mean", fifths(error.ravel()[alike], variance.ravel()[alike]))
    by_photo = spearmanr(variance.mean((1, 2)), error.mean((1, 2)))
    print(f"\nRank correlation of variance and error: {spearmanr(variance.ravel(), error.ravel())[0]:.2f} over pixels,")
    print(f"{by_photo[0]:.2f} over photos (p = {by_photo[1]:.2g})\n")

    rng = np.random.default_rng(0)
    strange = {
        **{other: map(read_picture, pictures_in(Path(other))) for other in others},
        "Upside down": (photo[::-1] for photo in photos),
        "Blurred": (cv2.GaussianBlur(photo, (0, 0), photo.shape[1] / 80) for photo in photos),
        "Dark": (photo // 10 for photo in photos),
        "Negative": (255 - photo for photo in photos),
        "The built-in street": (frame["rgb"] for frame in street_frames(640, 480)),
        "Noise": rng.integers(0, 256, (20, 240, 320, 3), np.uint8),
        "One colour": (np.full((240, 320, 3), colour, np.uint8) for colour in rng.integers(0, 256, (20, 3))),
    }
    usual = variance.mean((1, 2))
    print("| Pictures | Median variance, times that of DATASET | AUC of telling them apart |")
    for name, pictures in strange.items():
        found = [model.predict(picture)[1].mean() for picture in pictures]
        area = mannwhitneyu(found, usual).statistic / len(found) / len(usual)
        print(f"| {name} | {np.median(found) / np.median(usual):.1f} | {area:.2f} |")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
