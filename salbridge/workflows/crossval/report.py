"""The cross-validation's report."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from salbridge.attention.maps import density_map
from salbridge.attention.metrics import METRICS
from salbridge.attention.overlays import heat_overlay, mark_points
from salbridge.bridge.geometry import Floats, Lens
from salbridge.model.framing import Framing
from salbridge.model.settings import Preset
from salbridge.model.training.examples import commonest_fov
from salbridge.pictures import Picture, picture_uri, read_picture
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.dataset.layout import Example
from salbridge.workflows.crossval.comparison import Comparison
from salbridge.workflows.crossval.methods import FULL
from salbridge.workflows.evaluation.scoring import grouped
from salbridge.workflows.pages import write_page

_CASES = 3
_NSS = list(METRICS).index("nss")
_MOST_POINTS = 5000


def _distributions(examples: list[Example]) -> list[dict[str, object]]:
    """Of the current gaze in each context, within the most common field of view."""
    fov, (width, height) = commonest_fov(examples), examples[0].size
    size = 400, max(1, 400 * height // width)
    blank, found = np.full((size[1], size[0], 3), 40, np.uint8), []
    for context, indices in grouped(describe(example.context) for example in examples).items():
        frames = [examples[index] for index in indices]
        shares = np.concatenate([Framing.between(each.fov, fov).point(each.fixations / each.size) for each in frames])
        pixels = shares[((shares >= 0) & (shares < 1)).all(axis=1)] * size
        picture = heat_overlay(blank, density_map(*size, pixels[:: len(pixels) // _MOST_POINTS + 1], 7))
        picture[size[1] // 2, ::4] = picture[::4, size[0] // 2] = 200
        places = np.degrees(np.arctan(Lens(fov, 1, 1).rays(shares)[:, :2])) if fov else (shares - 0.5) * (100, -100)
        statistics = {"mean": places.mean(axis=0), "sd": places.std(axis=0), "unit": "°" if fov else "%"}
        found.append({"context": context, "frames": len(frames), "picture": picture_uri(picture), **statistics})
    return found


def _first_of_each_trial(order: np.ndarray, examples: list[Example]) -> list[int]:
    firsts: dict[str, int] = {}
    for index in order.tolist():
        firsts.setdefault(examples[index].trial, index)
    return list(firsts.values())[:_CASES]


def write_report(
    path: Path,
    comparison: Comparison,
    examples: list[Example],
    scores: dict[str, Floats],
    preview: Callable[[str, int], Picture],
    preset: Preset,
) -> None:
    """`scores` has a row for each of the `examples`, and `preview` gives a method's map of one."""

    def case(index: int) -> dict[str, object]:
        example = examples[index]
        rgb = read_picture(example.files["images"])
        maps = [
            {
                "title": line.title,
                "nss": scores[line.method][index, _NSS],
                "picture": picture_uri(
                    mark_points(heat_overlay(rgb, preview(line.method, index).astype(np.float32)), example.fixations)
                ),
            }
            for line in comparison.lines
        ]
        frame = picture_uri(mark_points(rgb, example.fixations))
        return {"example": example, "context": describe(example.context), "frame": frame, "maps": maps}

    order = np.argsort(scores[FULL][:, _NSS], kind="stable")
    picks = {"Best": order[::-1], "Worst": order}
    write_page(
        path,
        "crossval.html",
        comparison=comparison,
        preset=preset,
        distributions=_distributions(examples),
        cases={title: list(map(case, _first_of_each_trial(each, examples))) for title, each in picks.items()},
    )
