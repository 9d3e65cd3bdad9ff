"""A model's card (README.md)."""

import numpy as np
from msgspec.structs import asdict

from salbridge.model.settings import ModelSettings
from salbridge.recorder.dataset.card import SYNTHETIC, describe, markdown_text

_TERMS = {"ew_mse": "ew-MSE", "mse": "MSE", "kl": "KL", "cc": "(−CC)", "nss": "(−NSS)"}


def model_card(settings: ModelSettings) -> str:
    origin, shape = settings.origin, settings.preset.architecture
    marked = " (synthetic gaze)" if origin.synthetic else ""
    view = "not known, so frames are only resized"
    if settings.fov:
        view = "left {:.1f}°, right {:.1f}°, up {:.1f}°, down {:.1f}°".format(*np.degrees(settings.fov))
    score = "none: too little data to hold any out"
    if origin.validation_nss is not None:
        score = f"NSS {origin.validation_nss:.2f} and AUC {origin.validation_auc:.3f}{marked}"
        score += f" on {origin.validation_frames} frames, which also chose the epoch"
    weights = "its pretrained weights" if origin.encoder_from_hub else "weights in a local file"
    if origin.started_from:
        weights = f"the model “{markdown_text(origin.started_from)}”"
    loss = [f"{weight:g} {_TERMS[name]}" for name, weight in asdict(settings.preset.training.loss).items() if weight]
    extras = [", with CLAHE"] * bool(shape.clahe) + [", and the head's recent motion"] * shape.head_motion
    facts = {
        "Trained on": f"{origin.training_frames} frames from the folder “{markdown_text(origin.dataset)}”",
        "Contexts seen": "; ".join(map(describe, origin.contexts)),
        "Validation": score,
        "Epoch": f"{origin.epoch} of {settings.preset.training.epochs}, with seed {settings.seed}",
        "Loss": " + ".join(loss),
        "Encoder": f"{markdown_text(shape.encoder)} from timm, starting from {weights}",
        "Input": f"{shape.width}×{shape.height}{''.join(extras)}",
        "Output": "mean and variance of {} dropout samples, {}×{}".format(shape.samples, *shape.map_size),
        "Field of view": view,
    }
    lines = [f"# Context-SalNET{marked}", ""]
    lines += [SYNTHETIC, ""] * origin.synthetic
    lines += ["**Some of its gaze is over a street that the person never saw.**", ""] * origin.unseen_scene
    lines += ["| | |", "|---|---|", *(f"| {name} | {fact} |" for name, fact in facts.items()), ""]
    return "\n".join([*lines, f"Made by salbridge, in model format {settings.format}.", ""])
