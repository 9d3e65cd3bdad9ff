"""On files written in the layout that pysaliency reads SALICON from."""

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from salbridge import Context
from salbridge.recorder.dataset.layout import read_dataset
from tests.commands import refusal, salbridge
from tests.rigs import picture


@pytest.fixture
def salicon(tmp_path):
    observers = [[(1, 1), (640, 480)], [], [(300, 20)], [(641, 5)]]
    gaze = np.zeros((len(observers), 1), [(name, object) for name in ("location", "timestamp", "fixations")])
    for row, points in zip(gaze, observers, strict=True):
        row[0] = np.full((9, 2), 77, np.uint16), np.arange(9), np.array(points, np.uint16)
    for split, count in (("train", 2), ("val", 1), ("test", 1)):
        for kind in ("images", "fixations"):
            (tmp_path / kind / split).mkdir(parents=True)
        for name in (f"COCO_{split}2014_{number:012d}" for number in range(count)):
            cv2.imwrite(str(tmp_path / "images" / split / f"{name}.jpg"), picture(0, 640, 480))
            content = {"image": name, "resolution": [480, 640], "gaze": gaze[: 0 if split == "test" else None]}
            savemat(tmp_path / "fixations" / split / f"{name}.mat", content)
    return tmp_path


def test_the_training_split_becomes_a_dataset_without_context(salicon):
    assert "--split val" in salbridge("import", salicon, "--out", salicon / "dataset")
    first, second = read_dataset(salicon / "dataset").examples
    assert (second.source_name, second.context) == ("COCO_train2014_000000000001.jpg", Context())
    assert first.fixations.tolist() == [[0, 0], [639, 479], [299, 19]]
    assert pd.read_csv(salicon / "dataset" / "fixations.csv").participant[:3].tolist() == ["'1", "'1", "'3"]


def test_another_split_is_found_also_among_images_in_one_folder(salicon):
    for image in list(salicon.glob("images/*/*")):
        image.rename(salicon / "images" / image.name)
    for split in list(salicon.glob("images/*/")):
        split.rmdir()
    salbridge("import", salicon, "--out", salicon / "dataset", "--split", "val")
    assert [each.source_name[:8] for each in read_dataset(salicon / "dataset").examples] == ["COCO_val"]


def test_what_is_missing_or_damaged_is_named(salicon):
    command = ["import", salicon, "--out", salicon / "dataset"]
    assert "for train and val, not for --split test" in refusal(*command, "--split", "test")
    table = next(salicon.glob("fixations/train/*"))
    table.write_bytes(table.read_bytes()[:300])
    assert f"{table.name} is damaged" in refusal(*command)
    next(salicon.glob("images/train/*")).unlink()
    assert "no picture for 1 of the 2" in refusal(*command)
    (salicon / "fixations").rename(salicon / "maps")
    assert "fixations.zip" in refusal(*command)
    assert not (salicon / "dataset").exists()
