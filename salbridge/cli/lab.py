"""Commands for setting up a study and looking after it."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import DEFAULT_ADDRESS
from salbridge.cli import options
from salbridge.cli.printing import say, tell
from salbridge.errors import InputError


def doctor(record: options.Record = Path("recordings")) -> None:
    """Try recording, OpenGL, OpenXR and CUDA on this PC, and say how to mend what fails."""
    from salbridge.workflows.doctor import ESSENTIAL, examine

    broken = []
    for name, finding in examine(record):
        say(f"{name:10} {finding.status:8} {finding.text}")
        broken += [name] * (name in ESSENTIAL and finding.status == "failed")
    say("OpenXR is needed only for a headset, and CUDA only to train faster.")
    if broken:
        raise InputError(f"{' and '.join(broken)} failed; see above.")


def check(
    listen: options.Listen = DEFAULT_ADDRESS,
    key: options.Key = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default a new folder, salbridge-check.")] = None,
    seconds: Annotated[float, typer.Option(min=0.1, max=13, callback=options.not_nan, help="For each movement.")] = 6.0,
    as_json: options.Json = False,
) -> None:
    """Listen to a simulator in serve's place, prompt for some movements, and say what is wrong with its stream."""
    import msgspec

    from salbridge.outputs import require_unused, unused_folder
    from salbridge.workflows.check.run import listening

    require_unused(folder := out or unused_folder("salbridge-check"))
    with listening(listen, folder, key) as checking:
        tell(f"Listening on {checking.address}. Start the simulator.")
        findings, picture = checking.conclude(simulator := checking.watch(seconds, tell))
        faults = sum(finding.status == "fault" for finding in findings)
        if as_json:
            result = {"faults": faults, "findings": findings, "picture": picture and str(picture)}
            print(json.dumps(msgspec.to_builtins(result), indent=2), flush=True)
        else:
            say(f"\n{simulator.hello.source} on seat {simulator.hello.seat}:")
            for finding in sorted(findings, key=lambda finding: ("ok", "unchecked", "fault").index(finding.status)):
                say(f"{finding.status.replace('fault', 'FAULT'):10} {finding.message}")
            say(f"Faults: {faults or 'none'}." + (f" What was seen is in {picture}" if picture else ""))
        with suppress(KeyboardInterrupt):
            checking.outlast_trials(tell)
    raise typer.Exit(1 if faults else 0)


def template(
    name: Annotated[str, typer.Argument(help="plan, behaviour, figures, site, vive, quest, opends, or a scenario.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new YAML file.")],
) -> None:
    """Write a copy of the paper's plan, a scenario or another settings file, to edit."""
    from salbridge.outputs import new_file
    from salbridge.pedestrians import behaviour, sites, two_cars
    from salbridge.recorder.logs import description
    from salbridge.simulator.street.scenario import scenario_files
    from salbridge.study.plan import PAPER

    readers = {"plan": "serve", "behaviour": "walk", "figures": "gaps --model MODEL", "site": "serve --model MODEL"}
    known = {"plan": PAPER, "behaviour": behaviour.BUILT_IN, "figures": two_cars.HIKER, "site": sites.EXAMPLE}
    known |= description.BUILT_IN | scenario_files()
    if name not in known:
        raise InputError(f"There is no template {name!r}. Choose one of: {', '.join(known)}.")
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--out must name a file that ends in .yaml, not {out}.")
    with new_file(out) as file:
        file.write_bytes(known[name].read_bytes())
    use = f'simulate --scenarios "{out.parent}" --scenario "{out.stem}"'
    use = f'{readers[name]} --{name} "{out}"' if name in readers else use
    use = f'import LOG --format "{out}" --out DIR' if name in description.BUILT_IN else use
    say(f"Wrote {out}. Use it with: salbridge {use}")


def withdraw(
    participant: Annotated[str, typer.Argument(help="The pseudonym.")],
    record: options.Record = Path("recordings"),
    search: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="Also look here for datasets and models."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a participant's recordings, and name the datasets and models made from them."""
    from salbridge.study.sessions import pseudonym
    from salbridge.study.withdrawal import find_withdrawal

    found = find_withdrawal(record, participant, search or [])
    say("\n".join(found.describe()))
    if not yes:
        print("This deletes their recordings for good. To confirm, type the pseudonym: ", end="", flush=True)
        if pseudonym(sys.stdin.readline()) != found.participant:
            raise InputError("That is not the pseudonym, so nothing was deleted.")
    found.carry_out()
    say(f"Deleted {len(found.files)} files. Copies and backups elsewhere are not touched.")
