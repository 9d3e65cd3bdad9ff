"""Commands for models."""

from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import Context
from salbridge.cli import options
from salbridge.cli.printing import progress_bars


def train(
    dataset: Annotated[Path, typer.Argument(help="A folder made by `dataset` or `import`.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="A new folder.")],
    preset: Annotated[str, typer.Option(metavar="P", help="live, or a YAML file like it.")] = "live",
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="By default the preset's.")] = None,
    seed: options.Seed = 0,
    include_unseen: Annotated[
        bool, typer.Option("--include-unseen", help="Also train on gaze over a street that the person never saw.")
    ] = False,
    encoder_weights: options.EncoderWeights = None,
) -> None:
    """Train Context-SalNET, and export it to ONNX."""
    from salbridge.model.examples import usable_examples
    from salbridge.model.settings import load_preset
    from salbridge.recorder.dataset.layout import read_dataset
    from salbridge.workflows.extras import require_training

    plan, data = load_preset(preset, epochs), read_dataset(dataset)
    examples = usable_examples(data, include_unseen)
    require_training()
    from salbridge.model.training import train

    with progress_bars() as progress:
        origin = train(
            examples, dataset, out, plan, seed=seed, encoder_weights=encoder_weights, progress=progress
        ).origin
    print(f"Wrote {out}, from {len(examples)} of {len(data.examples)} frames: those with usable gaze.")
    if origin.synthetic:
        print("It learnt from synthetic gaze, and its score says nothing about people.")
    if origin.validation_nss is not None:
        print(f"NSS {origin.validation_nss:.2f} on the {origin.validation_frames} frames held out.")


def predict(
    model: Annotated[Path, typer.Argument(help="A folder made by `train`.")],
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Pictures, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")],
    time_pressure: options.TimePressure = None,
    risky: options.Risky = None,
    variance: Annotated[bool, typer.Option("--variance", help="Also write the uncertainty.")] = False,
) -> None:
    """Predict attention for pictures. A factor of the context that is not given is unknown."""
    from salbridge.model.inference import Model
    from salbridge.workflows.predict import predict_files

    loaded = Model(model)
    with progress_bars() as progress:
        count = predict_files(loaded, images, out, Context(time_pressure, risky), variance=variance, progress=progress)
    print(f"Wrote maps for {count} pictures in {out}.")
    if loaded.settings.origin.synthetic:
        print("The model learnt from synthetic gaze.")
