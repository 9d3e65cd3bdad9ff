"""The demo's report."""

import os
import platform
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from salbridge.attention.maps import Map, resize_map
from salbridge.attention.metrics import Scorer
from salbridge.attention.overlays import heat_overlay, mark_points
from salbridge.bridge.client import Attention
from salbridge.bridge.messages import CONTEXTS, Context
from salbridge.errors import PredictionError
from salbridge.model.inference import Model
from salbridge.pictures import picture_uri, read_picture
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.dataset.layout import Dataset, Example
from salbridge.recorder.inspection import Inspection
from salbridge.workflows.pages import write_page
from salbridge.workflows.walk.showcase import Showcase

_MOMENTS = (0.15, 0.35, 0.55, 0.8)  # of the way through the trial: fixed, so that no frame is picked for its looks


@dataclass
class LiveTrial:
    context: Context
    frames: int = 0
    answers: dict[int, Attention] = field(default_factory=dict)
    latencies_ms: list[float] = field(default_factory=list)


def _saliency(example: Example) -> Map:
    return read_picture(example.files["saliency"], cv2.IMREAD_GRAYSCALE).astype(np.float32)


def _average_map(dataset: Dataset) -> Map:
    """Where the training gaze fell on average, whatever the frame showed."""
    total = np.sum([resize_map(_saliency(each), 64, 48) for each in dataset.examples if each.has_gaze], axis=0)
    return np.asarray(cv2.GaussianBlur(total, (0, 0), 1.5), np.float32)


def _moment(example: Example, model: Model, start_ns: int) -> dict[str, object]:
    rgb = read_picture(example.files["images"])
    answers = [model.predict(rgb, context, example.fov) for context in CONTEXTS]
    top_mean, top_spread = max(mean.max() for mean, _ in answers), max(np.sqrt(var.max()) for _, var in answers)
    columns = [
        {
            "context": describe(context),
            "actual": context == example.context,
            "mean": picture_uri(heat_overlay(rgb, mean, float(top_mean))),
            "spread": picture_uri(heat_overlay(rgb, np.sqrt(variance), float(top_spread), cv2.COLORMAP_VIRIDIS)),
        }
        for context, (mean, variance) in zip(CONTEXTS, answers, strict=True)
    ]
    return {
        "time_s": ((example.time_ns or 0) - start_ns) / 1e9,
        "frame": picture_uri(rgb),
        "gaze": picture_uri(mark_points(heat_overlay(rgb, _saliency(example)), example.fixations)),
        "columns": columns,
        "top_mean": top_mean,
        "top_spread": top_spread,
    }


def write_report(
    path: Path,
    inspection: Inspection,
    dataset: Dataset,
    model: Model,
    live: LiveTrial,
    unseen: Dataset,
    crossing: Showcase,
) -> None:
    """`unseen` is the live trial as a dataset, which gives its ground truth."""
    answered = [(e, live.answers[e.time_ns]) for e in unseen.examples if e.has_gaze and e.time_ns in live.answers]
    if not answered:
        raise PredictionError("The predictor answered none of the live trial's frames in time. Is this computer busy?")
    average, start_ns = _average_map(dataset), unseen.examples[0].time_ns or 0
    write_page(
        path,
        "demo.html",
        inspection=inspection,
        dataset=dataset.info,
        model=model.settings,
        live=live,
        crossing=crossing,
        live_context=describe(live.context),
        size=answered[0][0].size,
        latency_ms=dict(zip(("median", "p95", "worst"), np.percentile(live.latencies_ms, [50, 95, 100]), strict=True)),
        machine=f"{platform.system()}, {os.cpu_count()} logical cores",
        scored=len(answered),
        nss_model=np.mean([Scorer(resize_map(answer.mean, *e.size), e.fixations).nss() for e, answer in answered]),
        nss_average=np.mean([Scorer(resize_map(average, *e.size), e.fixations).nss() for e, _ in answered]),
        moments=[_moment(answered[int(share * len(answered))][0], model, start_ns) for share in _MOMENTS],
    )
