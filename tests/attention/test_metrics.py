import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from salbridge.attention.maps import density_map
from salbridge.attention.metrics import METRICS, Scorer, Truth, flat_pixels
from salbridge.attention.objects import attention_per_id, sampled_ids
from tests.scenes import reference_map

POINTS = np.array([(3.7, 1.2), (3.1, 1.9), (30.0, 20.5), (39.9, 0.0)])


def scores(prediction, points, others, sigma_px=2.0, instances=None):
    height, width = prediction.shape
    everyones = np.unique(flat_pixels(np.vstack([points, others]), width), return_counts=True)
    truth = Truth(density_map(width, height, points, sigma_px), instances)
    return dict(zip(METRICS, Scorer(prediction, points).all(truth, *everyones), strict=True))


def test_the_metrics_match_pysaliency_with_all_fixations_and_with_three(data):
    reference = pd.read_csv(data / "osie" / "metric_reference.csv")
    fixations = pd.read_csv(data / "osie" / "test" / "fixations.csv")
    assert len(reference) == 20
    for row in reference.to_dict("records"):
        own = fixations.image == row.pop("image")
        points, others = (fixations.loc[rows, ["x", "y"]].to_numpy(float) for rows in (own, ~own))
        found = scores(reference_map(), points[: row.pop("fixations")], others, sigma_px=24)
        assert {name: found[name] for name in row} == pytest.approx(row, abs=1e-5)


def test_ties_count_half_in_the_exact_and_the_shuffled_auc():
    rng = np.random.default_rng(0)
    levels, others = rng.integers(0, 4, (30, 40)).astype(np.float32), rng.random((50, 2)) * (40, 30)
    found = scores(levels, POINTS, others)
    hits, elsewhere = (levels.ravel()[flat_pixels(each, 40)] for each in (POINTS, others))
    assert found["auc"] == pytest.approx(mannwhitneyu(hits, levels.ravel()).statistic / 4 / 1200)
    assert found["sauc"] == pytest.approx(mannwhitneyu(hits, elsewhere).statistic / 4 / 50)


def test_auc_borji_is_what_random_negatives_average_to():
    rng = np.random.default_rng(1)
    values = rng.random((30, 40)) ** 3 * 7 + 2
    scaled, steps = (values - values.min()) / np.ptp(values), np.linspace(1, 0, 11)[:, None]

    def curve(samples):
        return np.r_[0, (samples >= steps).mean(axis=1), 1]

    hits = curve(scaled.ravel()[flat_pixels(POINTS, 40)])
    splits = [np.trapezoid(hits, curve(rng.choice(scaled.ravel(), 4))) for _ in range(4000)]
    assert Scorer(values, POINTS).auc_borji() == pytest.approx(np.mean(splits), abs=0.01)


@pytest.mark.parametrize("level", [0.0, 0.1, -3.0])
def test_a_flat_map_scores_chance(level):
    found = scores(np.full((30, 40), level, np.float32), POINTS, POINTS + 0.01)
    assert [found[name] for name in ("auc", "auc_judd", "auc_borji", "sauc")] == [0.5] * 4
    assert [found[name] for name in ("nss", "cc", "ig")] == pytest.approx([0, 0, 0], abs=1e-9)


def test_a_maps_scale_does_not_matter_and_negative_values_are_raised_to_zero():
    values = np.random.default_rng(2).random((30, 40))
    values[9, 9] = 0
    plain = scores(values, POINTS, POINTS[::-1] / 2)
    for other in (values * 1e-12, values * 255 - 100):
        assert scores(other, POINTS, POINTS[::-1] / 2) == pytest.approx(plain, nan_ok=True)


def test_osim_forgives_a_miss_within_the_object():
    instances, prediction = np.zeros((30, 40), np.uint16), np.zeros((30, 40))
    instances[:, 20:], instances[:10, :10] = 60000, 7
    prediction[0, 39], prediction[5, 5], prediction[29, 0] = 6, 3, 1
    found = scores(prediction, np.array([(30.0, 20.0)]), POINTS, instances=instances)
    assert (found["sim"], found["osim"]) == pytest.approx((0, 0.6))


def test_attention_is_summed_per_id_and_a_small_frame_loses_no_object():
    ids = np.zeros((720, 1280), np.uint16)
    ids[:360, 320:640], ids[360:, 960:] = 65535, 7
    mean = np.ones((56, 72), np.float32)
    mean[28:] = 3
    shares = attention_per_id(mean, sampled_ids(ids, (72, 56)))
    assert list(shares) == [0, 7, 65535]
    assert list(shares.values()) == pytest.approx([12 / 16, 3 / 16, 1 / 16], abs=0.002)
    assert attention_per_id(mean, sampled_ids(np.array([[1, 2]], np.uint8), (72, 56))) == {1: 0.5, 2: 0.5}
