"""Arguments that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer


def _not_nan(value: float) -> float:
    if math.isnan(value):
        raise typer.BadParameter("it must be a number")
    return value


Recording = Annotated[Path, typer.Argument(help="A recording file, or a folder of them.")]
Connect = Annotated[str, typer.Option(metavar="ADDRESS", help="Where the bridge listens.")]
Speed = Annotated[float, typer.Option(min=0, callback=_not_nan, help="Times real time; 0 is as fast as possible.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
TimePressure = Annotated[bool | None, typer.Option("--time-pressure/--no-time-pressure", help="The context.")]
Risky = Annotated[bool | None, typer.Option("--risky/--safe", help="The context.")]
EncoderWeights = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder with the encoder's model.safetensors, for use offline.")
]
