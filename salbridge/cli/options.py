"""Arguments that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer


def not_nan(value: float | None) -> float | None:
    if value and math.isnan(value):
        raise typer.BadParameter("it must be a number")
    return value


Recording = Annotated[Path, typer.Argument(help="A recording file, or a folder of them.")]
Record = Annotated[Path, typer.Option(metavar="DIR", help="The folder of the recordings.")]
Connect = Annotated[str, typer.Option(metavar="ADDRESS", help="Where the bridge listens.")]
Listen = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")]
Key = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The bridge.key from `keys`, to listen for other computers.")
]
Seat = Annotated[str, typer.Option(metavar="NAME", help="The participant station.")]
Speed = Annotated[float, typer.Option(min=0, callback=not_nan, help="Times real time; 0 is as fast as possible.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
TimePressure = Annotated[bool | None, typer.Option("--time-pressure/--no-time-pressure", help="The context.")]
Risky = Annotated[bool | None, typer.Option("--risky/--safe", help="The context.")]
EncoderWeights = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder with the encoder's model.safetensors, for use offline.")
]
Dataset = Annotated[Path, typer.Argument(help="A folder made by `dataset` or `import`.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where the network runs.")]
Preset = Annotated[str, typer.Option(metavar="P", help="live, paper, or a YAML file like them.")]
Epochs = Annotated[int | None, typer.Option(min=1, metavar="N", help="By default the preset's.")]
HeadMotion = Annotated[bool, typer.Option("--head-motion", help="Give the model the head's recent motion too.")]
Init = Annotated[Path | None, typer.Option(metavar="MODEL", help="Start from this model's weights.")]
IncludeUnseen = Annotated[
    bool, typer.Option("--include-unseen", help="Also use gaze over a street that the person never saw.")
]
Workers = Annotated[int | None, typer.Option(min=1, max=61, metavar="N", help="Local processes.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, instead.")]
Scenarios = Annotated[
    Path | None, typer.Option(metavar="DIR", exists=True, file_okay=False, help="Your own scenarios.")
]
Policy = Annotated[str | None, typer.Option(metavar="FILE.py:NAME", help="Your own steering policy.")]
Behaviour = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The pedestrians' settings, from `template` or `gaps --fit`.")
]
Attention = Annotated[
    Literal["model", "oracle", "centre"] | None,
    typer.Option(help="By default the model, or without one the oracle. centre ignores the picture."),
]
Trial = Annotated[
    str | None, typer.Option(metavar="ID", help="Only this trial, by how its id begins, or this participant's.")
]
