"""Commands for models."""

from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import Context
from salbridge.cli import options
from salbridge.cli.printing import progress_bars, resumable


def train(
    dataset: options.Dataset,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="A new folder.")],
    preset: options.Preset = "live",
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    head_motion: options.HeadMotion = False,
    init: options.Init = None,
    device: options.Device = "auto",
    include_unseen: options.IncludeUnseen = False,
    encoder_weights: options.EncoderWeights = None,
) -> None:
    """Train Context-SalNET, and export it to ONNX. After an interruption, the same command goes on."""
    from salbridge.extras import require_training
    from salbridge.model.settings import load_preset
    from salbridge.model.training.examples import usable_examples
    from salbridge.recorder.dataset.layout import read_dataset

    plan, data = load_preset(preset, epochs, head_motion), read_dataset(dataset)
    examples = usable_examples(data, include_unseen)
    require_training()
    from salbridge.model.training.run import Start, train

    with resumable(), progress_bars() as progress:
        settings = train(data, examples, out, plan, Start(seed, encoder_weights, init), device, progress)
    if settings is None:
        return
    origin = settings.origin
    print(f"Wrote {out}, from {len(examples)} of {len(data.examples)} frames: those with usable gaze.")
    if origin.synthetic:
        print("It learnt from synthetic gaze, and its score says nothing about people.")
    if origin.validation_nss is not None:
        scores = f"NSS {origin.validation_nss:.2f} and AUC {origin.validation_auc:.3f}"
        print(f"{scores} on the {origin.validation_frames} frames held out, after epoch {origin.epoch}.")


def predict(
    model: Annotated[Path, typer.Argument(help="A folder made by `train`.")],
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Pictures, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")],
    time_pressure: options.TimePressure = None,
    risky: options.Risky = None,
    variance: Annotated[bool, typer.Option("--variance", help="Also write the uncertainty.")] = False,
    device: options.Device = "auto",
) -> None:
    """Predict attention for pictures. A factor of the context that is not given is unknown."""
    from salbridge.model.inference import Model
    from salbridge.workflows.predict import predict_files

    loaded = Model(model, device)
    with progress_bars() as progress:
        count = predict_files(loaded, images, out, Context(time_pressure, risky), variance=variance, progress=progress)
    print(f"Wrote maps for {count} pictures in {out}.")
    if loaded.settings.origin.synthetic:
        print("The model learnt from synthetic gaze.")
