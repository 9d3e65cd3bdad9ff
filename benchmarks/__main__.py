"""Times every command, the Python client and the console, each beside its baseline. docs/figures.md has the results.

python -m benchmarks [--model MODEL] [PART...]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import commands, console, latency, probes, recording, rig
from salbridge.cli.main import app

PARTS = {
    "starts": commands.starts,
    "probes": probes.main,
    "latency": latency.main,
    "client": recording.main,
    "commands": commands.main,
    "console": console.main,
    "load": recording.load,
    "paper": commands.paper,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("--model", type=Path, help="by default that of `demo`, which is then timed too")
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    print(rig.machine())
    with tempfile.TemporaryDirectory() as folder:
        model = given.model or commands.demo(Path(folder))
        for part in given.parts or PARTS:
            PARTS[part](model)
    print("\nNot timed:", ", ".join(sorted({each.name for each in app.registered_commands} - rig.timed)) or "nothing")


if __name__ == "__main__":
    main()
