import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

from salbridge import InputError
from salbridge.attention.metrics import METRICS
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.workflows.evaluation.evaluate import folder_maps, score_frames
from tests.commands import evaluate, refusal, run, salbridge
from tests.rigs import picture
from tests.scenes import reference_map

STEMS = ("Straße 1", "b.v2", "1501")
LEVELS = [np.random.default_rng(seed).integers(1, 256, (48, 64), np.uint8) for seed in range(3)]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    source = tmp_path_factory.mktemp("photos")
    (source / "images").mkdir()
    for stem in STEMS:
        (source / "images" / f"{stem}.png").write_bytes(cv2.imencode(".png", picture())[1])
    rows = [f"{stem}.png,{x + 3 * at},{y}" for at, stem in enumerate(STEMS) for x, y in ((5, 7), (40, 30))]
    (source / "fixations.csv").write_text("\n".join(["image,x,y", *rows]), "utf-8")
    salbridge("import", source, "--out", source / "dataset")
    return source / "dataset"


def scored(photos, folder, save, stems=STEMS):
    folder.mkdir()
    for stem, levels in zip(stems, LEVELS, strict=False):
        save(str(folder / stem), levels)
    examples = read_dataset(photos).examples
    return score_frames(examples, folder_maps(folder, examples))


def npy(change):
    return lambda stem, levels: np.save(f"{stem}.npy", change(levels))


def png(change, suffix=".png"):
    return lambda stem, levels: cv2.imencode(".png", change(levels))[1].tofile(stem + suffix)


def test_the_command_gives_pysaliencys_scores(data, tmp_path):
    salbridge("import", data / "osie" / "test", "--out", tmp_path / "dataset")
    (tmp_path / "maps").mkdir()
    for image in (data / "osie" / "test" / "images").iterdir():
        np.save(tmp_path / "maps" / image.stem, reference_map().astype(np.float32))
    result = evaluate(tmp_path / "dataset", "--maps", tmp_path / "maps", "--csv", tmp_path / "frames.csv")
    frames = pd.read_csv(tmp_path / "frames.csv")
    reference = pd.read_csv(data / "osie" / "metric_reference.csv").query("fixations > 3").iloc[:, 2:]
    assert frames[reference.columns][:10].to_numpy() == pytest.approx(reference.to_numpy(), abs=1e-5)
    assert [result[name] for name in reference] == pytest.approx(frames[reference.columns].mean().tolist())
    assert (result["frames"], result["osim"], result["synthetic"]) == (100, None, False)


def test_maps_score_alike_however_they_were_saved(photos, tmp_path):
    ways = [
        npy(lambda levels: levels / 255),
        npy(lambda levels: np.asfortranarray(levels.astype(">f4"))[None, None]),
        npy(lambda levels: np.log(levels / levels.sum())),
        png(lambda levels: levels, ".PNG"),
        png(lambda levels: levels.astype(np.uint16) * 257),
        png(lambda levels: np.dstack([levels] * 3 + [0 * levels + 255])),
    ]
    plain, *others = (scored(photos, tmp_path / str(index), save) for index, save in enumerate(ways))
    others.append(scored(photos, tmp_path / "case", ways[0], ("straße 1", "B.V2", "1501")))
    others.append(scored(photos, tmp_path / "copies", ways[0], ("000001", "000002", "000000")))
    for other in others:
        assert other == pytest.approx(plain, abs=2e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("save", "stems", "message"),
    [
        (npy(lambda levels: levels), STEMS[:2], "no map for 1 of the 3 frames, such as 1501.npy"),
        (npy(lambda levels: levels.T), STEMS, "Transpose it"),
        (npy(lambda levels: levels * np.nan), STEMS, "NaN"),
        (npy(lambda levels: np.stack([levels, levels])), STEMS, "height × width"),
        (npy(lambda levels: levels.astype(object)), STEMS, "not a plain .npy"),
        (png(lambda levels: cv2.applyColorMap(levels, cv2.COLORMAP_JET)), STEMS, "in colour"),
        (png(lambda levels: levels, ".npy"), STEMS, "not a plain .npy"),
    ],
)
def test_maps_that_cannot_be_scored_are_named(photos, tmp_path, save, stems, message):
    with pytest.raises(InputError, match=message):
        scored(photos, tmp_path / "maps", save, stems)


def test_exactly_one_source_of_maps_is_needed(photos, tmp_path):
    assert "either --model" in refusal("evaluate", photos)
    assert "not a folder" in refusal("evaluate", photos, "--maps", tmp_path / "gone")


def test_a_model_scores_as_its_predicted_maps_do(photos, model, tmp_path):
    salbridge("predict", model, photos.parent / "images", "--out", tmp_path / "maps")
    direct, saved = evaluate(photos, "--model", model), evaluate(photos, "--maps", tmp_path / "maps")
    assert [direct[name] for name in METRICS] == pytest.approx([saved[name] for name in METRICS])
    assert "learnt from synthetic" in salbridge("evaluate", photos, "--model", model)


def test_recordings_are_scored_by_group(street_dataset, model, tmp_path):
    done = run("evaluate", street_dataset, "--model", model, "--csv", tmp_path / "frames.csv")
    assert "was trained on this dataset" in done.stderr
    assert "synthetic gaze" in done.stdout
    frames = pd.read_csv(tmp_path / "frames.csv")
    assert len(frames) == pd.read_csv(street_dataset / "metadata.csv").gaze_x.notna().sum()
    assert (frames.osim >= frames.sim).all()
    for grouping in ("context", "participant"):
        for label, rows in frames.groupby(grouping):
            line = next(line for line in done.stdout.splitlines() if line.strip().startswith(label))
            assert line.split()[-11:] == [str(len(rows)), *(f"{rows[name].mean():.3f}" for name in METRICS)]


def test_only_the_current_fixation_counts(street_dataset, tmp_path):
    dataset = shutil.copytree(street_dataset, tmp_path / "dataset", ignore=shutil.ignore_patterns("depth", "images"))
    table = pd.read_csv(dataset / "metadata.csv").dropna(subset="gaze_x")[:30]
    table.to_csv(dataset / "metadata.csv", index=False)
    (tmp_path / "maps").mkdir()
    for row in table.itertuples():
        spot = np.zeros((480, 640), np.uint8)
        spot[int(row.gaze_y), int(row.gaze_x)] = 1
        cv2.imwrite(str(tmp_path / "maps" / row.file_name.removeprefix("images/")), spot)
    result = evaluate(dataset, "--maps", tmp_path / "maps")
    assert (result["nss"], result["ig"]) == pytest.approx((np.sqrt(480 * 640 - 1), np.log2(480 * 640)))
    assert result["by_scenario"]["zebra"]["synthetic"]
