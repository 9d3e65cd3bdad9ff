"""The `salbridge` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import io
import sys
from typing import Annotated

import typer

import salbridge
from salbridge.cli import data, experiments, lab, live, models, pedestrians, street
from salbridge.cli.printing import show_warnings, tell
from salbridge.errors import SalbridgeError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(live.demo, live.serve, street.simulate, street.track, live.replay, live.keys, live.relay),
    *(lab.check, lab.doctor, lab.template, lab.withdraw),
    *(data.inspect, data.import_, data.export, data.analyse, data.dataset),
    *(models.train, models.predict, experiments.evaluate, experiments.crossval),
    *(pedestrians.walk, pedestrians.gaps),
):
    app.command(command.__name__.rstrip("_"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"salbridge {salbridge.__version__}")
        raise typer.Exit


@app.callback()
def _salbridge(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print it.")
    ] = False,
) -> None:
    """Record where pedestrians look in VR, train Context-SalNET on it, and stream its predictions back."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot carry every letter
    show_warnings()
    try:
        app(prog_name="salbridge")
    except SalbridgeError as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        tell(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)
