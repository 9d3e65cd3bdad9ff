"""The baseline for `evaluate`: eight of its ten metrics by their textbook formulas, in numpy and scipy."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.stats import mannwhitneyu

from benchmarks.rig import seconds
from salbridge.attention.maps import resize_map
from salbridge.recorder.dataset.layout import Example, read_dataset
from salbridge.workflows.evaluation.map_files import map_stem


def textbook(path: Path, example: Example, others: np.ndarray) -> list[float]:
    values = resize_map(np.load(path), *example.size).astype(float)
    fixated, counts = tuple(example.fixations.astype(int).T[::-1]), np.zeros(values.shape)
    np.add.at(counts, fixated, 1)
    density, hits = gaussian_filter(counts, example.sigma_px, mode="constant"), values[fixated]
    p, q, steps = values / values.sum(), density / density.sum(), np.sort(hits)[::-1]
    elsewhere = values[tuple((others * example.size).astype(int).T[::-1])]
    return [
        *(mannwhitneyu(hits, rest).statistic / hits.size / rest.size for rest in (values.ravel(), elsewhere)),
        np.trapezoid(*([0, *((each >= step).mean() for step in steps), 1] for each in (hits, values))),
        (hits.mean() - values.mean()) / values.std(),
        np.corrcoef(p.ravel(), q.ravel())[0, 1],
        np.minimum(p, q).sum(),
        (q * np.log(1e-16 + q / (p + 1e-16))).sum(),
        np.log2(p[fixated] * p.size).mean(),
    ]


def textbook_s(dataset: Path, maps: Path) -> float:
    """For random maps, which it leaves in `maps`. It is scaled from at most 40 frames."""
    examples, rng = [each for each in read_dataset(dataset).examples if each.has_gaze], np.random.default_rng(0)
    paths = [maps / f"{map_stem(each)}.npy" for each in examples]
    maps.mkdir()
    for path in paths:
        np.save(path, rng.random((64, 80), np.float32))
    others, some = np.concatenate([each.fixations / each.size for each in examples]), min(40, len(examples))
    return seconds(lambda: list(map(textbook, paths[:some], examples, [others] * some))) * len(examples) / some
