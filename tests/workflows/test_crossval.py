import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import ttest_rel

from salbridge.attention.metrics import METRICS
from salbridge.workflows.crossval.baselines import BlindBaseline
from tests.commands import evaluate, refusal, salbridge
from tests.rigs import dask_cluster, write_preset

NAMES = {"synthetic-0": "=1+1", "synthetic-1": "<script>../NA</script>", "synthetic-2": "007"}
METHODS = ["no_context", "shuffled_context", "no_head_motion", "ew_mse", "plain_mse", "no_skips", "no_sampling"]


@pytest.fixture(scope="module")
def dataset(street_dataset, tmp_path_factory):
    """Every third frame, under awkward pseudonyms."""
    folder = tmp_path_factory.mktemp("subjects") / "dataset"
    shutil.copytree(street_dataset, folder, ignore=shutil.ignore_patterns("depth"))
    table = pd.read_csv(folder / "metadata.csv").dropna(subset="gaze_x")[::3]
    table.assign(participant="'" + table.participant.map(NAMES)).to_csv(folder / "metadata.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def options(dataset):
    return ["--preset", write_preset(dataset.parent / "tiny.yaml", width=96, height=64, epochs=2), "--head-motion"]


@pytest.fixture(scope="module")
def out(dataset, options):
    assert "synthetic gaze" in salbridge("crossval", dataset, *options, "--workers", 2, cwd=dataset.parent)
    return dataset.parent / "dataset-crossval"


def test_the_table_has_every_method_with_paired_intervals_over_participants(out):
    table, people = pd.read_csv(out / "table.csv", index_col="method"), pd.read_csv(out / "participants.csv")
    assert table.index.tolist() == ["full", *METHODS, "centre_bias", "head_motion_only"]
    assert table.nss.is_unique
    assert table.synthetic.all()
    for metric in METRICS:
        scores = people.pivot(index="participant", columns="method", values=metric)
        assert scores.mean()[table.index].tolist() == pytest.approx(table[metric].tolist())
        interval = ttest_rel(scores.centre_bias, scores.full).confidence_interval()
        assert table.loc["centre_bias", [f"{metric}_ci_low", f"{metric}_ci_high"]].tolist() == pytest.approx(interval)
    latex = (out / "table.tex").read_text("utf-8")
    assert "Synthetic gaze" in latex
    assert f"${table.nss.no_skips:.3f}$" in latex


def test_each_participant_is_tested_once_and_never_trained_on_then(out, dataset):
    table = pd.read_csv(dataset / "metadata.csv", index_col="file_name")
    folds = pd.read_csv(out / "folds.csv")
    assert sorted(folds.participant) == sorted(set(table.participant))
    for fold in folds.itertuples():
        train, validation, test = (
            table.loc[(out / "folds" / f"{fold.fold:02d}" / f"{name}.txt").read_text().split()]
            for name in ("train", "validation", "test")
        )
        assert test.index.tolist() == table.index[table.participant == fold.participant].tolist()
        assert sorted([*train.index, *validation.index, *test.index]) == sorted(table.index)
        assert len(validation)
        assert not set(train.trial) & set(validation.trial)


def test_the_report_has_cases_and_distributions_and_keeps_names_as_text(out):
    page = (out / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;../NA" in page
    assert page.count("data:image/jpeg") == 2 + 2 * 3 * 11  # contexts, then best and worst of each trial
    assert "Worst cases (synthetic gaze)" in page


def test_finished_folds_are_kept_and_outside_maps_join_the_table(out, dataset, options, tmp_path):
    again = shutil.copytree(out, tmp_path / "again")
    (lost := again / "folds" / "02" / "no_skips.npz").unlink()
    stamps = {path: path.stat().st_mtime_ns for path in again.rglob("*.npz")}
    maps = shutil.copytree(dataset / "saliency", tmp_path / "R&D_100%")
    salbridge("crossval", dataset, *options, "--out", again, "--maps", maps, "--workers", 2)
    assert stamps == {path: path.stat().st_mtime_ns for path in again.rglob("*.npz") if path != lost}
    before, after = (pd.read_csv(folder / "table.csv") for folder in (out, again))
    pd.testing.assert_frame_equal(before, after[:-1])
    by_participant = evaluate(dataset, "--maps", maps)["by_participant"].values()
    assert after.sauc.iloc[-1] == pytest.approx(np.mean([each["sauc"] for each in by_participant]))
    assert r"R\&D\_100\%" in (again / "table.tex").read_text("utf-8")
    assert "another seed" in refusal("crossval", dataset, *options, "--out", again, "--seed", 1)


def test_a_dask_cluster_gives_the_same_table(out, dataset, options, tmp_path):
    env = os.environ | {"OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // 2))}
    with dask_cluster(tmp_path, workers=1, threads=2, env=env) as (address, _):
        salbridge("crossval", dataset, *options, "--out", tmp_path / "far", "--cluster", address, "--ablation", "none")
    near, far = (pd.read_csv(folder / "table.csv", index_col="method") for folder in (out, tmp_path / "far"))
    pd.testing.assert_frame_equal(near.loc[["full", "centre_bias", "head_motion_only"]], far)


def test_what_cannot_be_cross_validated_is_refused(dataset, street_dataset, model, tmp_path):
    sample = Path(__file__).parents[1] / "formats" / "1" / "dataset"
    assert "at least two" in refusal("crossval", sample, cwd=tmp_path)
    assert "no ablation 'no_colour'" in refusal("crossval", dataset, "--ablation", "no-colour", cwd=tmp_path)
    assert "trained on this dataset" in refusal("crossval", street_dataset, "--init", model, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_blind_baselines_find_an_off_centre_bias_and_a_dependence_on_motion():
    rng = np.random.default_rng(0)
    motion = rng.normal(size=(2000, 1))
    points, half = (0.4, 0.7) + motion * (0.1, 0) + rng.normal(0, 0.02, (2000, 2)), np.arange(2000) < 1000

    def centre(values):
        rows, columns = np.indices(values.shape) + 0.5
        weights = (values - values.min()) / (values - values.min()).sum()
        return (weights * columns).sum() / values.shape[1], (weights * rows).sum() / values.shape[0]

    bias = BlindBaseline(motion[:, :0], points, half).predict(np.zeros(0))
    moved = BlindBaseline(motion, points, half).predict(np.array([2.0]))
    assert centre(bias) == pytest.approx(points.mean(axis=0), abs=0.002)
    assert centre(moved) == pytest.approx((0.6, 0.7), abs=0.002)
    assert moved.max() > 3 * bias.max()
