"""What is compared: the model, its ablations and the baselines."""

from collections.abc import Sequence

from msgspec.structs import replace

from salbridge.errors import InputError
from salbridge.model.settings import Loss, Preset

FULL = "full"
ABLATIONS = {
    "no_context": "No context",
    "shuffled_context": "Shuffled context",
    "no_head_motion": "No head motion",
    "ew_mse": "ew-MSE alone",
    "plain_mse": "Plain MSE",
    "no_skips": "No skips",
    "no_sampling": "No sampling",
}
BASELINES = {"centre_bias": "Centre bias", "head_motion_only": "Head motion only"}
TITLES = {FULL: "Context-SalNET", **ABLATIONS, **BASELINES}
ON_FULL_MODEL = (FULL, "shuffled_context", "no_sampling")  # the others are trained anew


def ablated(preset: Preset, method: str) -> Preset:
    shape, plan = preset.architecture, preset.training
    match method:
        case "no_head_motion":
            shape = replace(shape, head_motion=False)
        case "no_skips":
            shape = replace(shape, skips=False)
        case "ew_mse":
            plan = replace(plan, loss=Loss(ew_mse=1.0))
        case "plain_mse":
            plan = replace(plan, loss=Loss(mse=1.0))
    return Preset(shape, plan)


def chosen_methods(preset: Preset, asked: Sequence[str], has_contexts: bool, has_motion: bool) -> list[str]:
    """By default, every ablation that takes something away."""
    asked = [name.strip().casefold().replace("-", "_") for names in asked for name in names.split(",")]
    if unknown := [name for name in asked if name not in (*ABLATIONS, "none")]:
        raise InputError(f"There is no ablation {unknown[0]!r}. Choose from: {', '.join(ABLATIONS)}, none.")
    possible = [name for name in ABLATIONS if ablated(preset, name) != preset or name == "no_sampling"]
    possible += ["no_context", "shuffled_context"] * has_contexts
    if idle := [name for name in asked if name not in (*possible, "none")]:
        raise InputError(f"The ablation {idle[0]} would change nothing with this dataset and preset. Leave it out.")
    ablations = [name for name in ABLATIONS if name in (asked or possible)]
    return [FULL, *ablations, "centre_bias", *["head_motion_only"] * has_motion]
