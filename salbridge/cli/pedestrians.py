"""Commands that run closed-loop pedestrians."""

import json
from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import Context
from salbridge.cli import options
from salbridge.cli.printing import print_table, progress_bars, say, tell
from salbridge.errors import InputError

Model = Annotated[Path | None, typer.Option(metavar="DIR", help="A folder made by `train`.")]


def walk(
    model: Model = None,
    scenario: Annotated[str | None, typer.Option(metavar="NAME", help="By default all, in turn.")] = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=10**6, metavar="N", help="They take the seeds from --seed on.")
    ] = 12,
    seed: options.Seed = 0,
    attention: options.Attention = None,
    as_json: options.Json = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For the table, plots and a report.")] = None,
    video: Annotated[bool, typer.Option("--video", help="Also film each episode from a pedestrian's eyes.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Also save each episode as a recording.")] = False,
    pedestrians: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="In each episode.")] = 1,
    time_pressure: options.TimePressure = None,
    risky: options.Risky = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW:HIGH", help="Search this number of the scenario for critical cases. Repeat for several."
        ),
    ] = None,
    scenarios: options.Scenarios = None,
    policy: options.Policy = None,
    behaviour: options.Behaviour = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Let simulated pedestrians cross the built-in street, acting only on what they attend to."""
    from salbridge.pedestrians.policy import Minds
    from salbridge.pedestrians.sight import Source
    from salbridge.simulator.street.scenario import load_scenario, load_scenarios
    from salbridge.videos import require_video
    from salbridge.workflows.executors import Where
    from salbridge.workflows.walk.batch import planned, run_batch
    from salbridge.workflows.walk.jobs import Job

    if (video or record or vary) and not out:
        raise InputError("--video, --record and --vary need a folder for what they make. Give one as --out.")
    if vary and not scenario:
        raise InputError("--vary searches one scenario. Name it with --scenario.")
    if video:
        require_video()
    source, minds = Source.chosen(attention, model), Minds.chosen(policy, behaviour)
    known = {scenario: load_scenario(scenario, scenarios)} if scenario else load_scenarios(scenarios)
    first = Job(
        seed, *next(iter(known.items())), minds, Context(time_pressure, risky), pedestrians, bool(out), video, record
    )
    with progress_bars() as progress:
        batch = run_batch(planned(first, episodes, known), source, Where(workers, cluster), vary or (), out, progress)
    if as_json:
        print(json.dumps(batch.summary(), indent=2))
        return
    print_table(batch.table())
    say(f"\nThese pedestrians are simulated. Their attention came from {source.describe()}.")
    say(f"Digest {batch.summary()['digest']}" + f"\nOpen {out}/report.html in a browser." * bool(out))


def gaps(
    model: Model = None,
    speed_kmh: Annotated[
        float | None, typer.Option(min=5, max=100, callback=options.not_nan, help="By default each of the figures'.")
    ] = None,
    as_json: options.Json = False,
    people: Annotated[int, typer.Option(min=1, max=10**5, metavar="N", help="Each meets each gap once.")] = 180,
    seed: options.Seed = 0,
    figures: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own; see `template figures`.")] = None,
    fit: Annotated[Path | None, typer.Option(metavar="FILE", help="Fit the behaviour to them, and write it.")] = None,
    attention: options.Attention = None,
    policy: options.Policy = None,
    behaviour: options.Behaviour = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Stage the two-car experiment, and compare the gaps that simulated pedestrians take with people's."""
    from msgspec.structs import replace

    from salbridge.outputs import require_absent
    from salbridge.pedestrians.policy import Minds
    from salbridge.pedestrians.sight import Source
    from salbridge.pedestrians.two_cars import load_figures
    from salbridge.workflows.executors import Where
    from salbridge.workflows.walk import gaps as work
    from salbridge.workflows.walk.pool import open_pool

    source, minds, theirs = (
        Source.chosen(attention or "model", model),
        Minds.chosen(policy, behaviour),
        load_figures(figures),
    )
    if fit:
        require_absent(fit)
    staged, numbers = (
        replace(theirs, speeds_kmh=(speed_kmh,)) if speed_kmh else theirs,
        range(seed * people, (seed + 1) * people),
    )
    with progress_bars() as progress, open_pool(Where(workers, cluster), source, people) as pool:
        if fit:
            rounds = work.fit_rounds(pool, minds, staged, numbers, progress)
            fitted, shares = min(rounds, key=lambda each: work.worst_error(each[1], theirs))
            work.write_behaviour(fit, fitted, theirs, source)
        else:
            shares = work.shares_taken(pool, minds, staged, numbers, progress)
    if as_json:
        print(json.dumps({f"{gap_s:g}": share for gap_s, share in shares.items()}))
    else:
        rows = [[f"{gap_s:g} s", f"{share:.1%}", f"{theirs.accepted[gap_s]:.1%}"] for gap_s, share in shares.items()]
        print_table([["Gap", "Simulated", "People"], *rows])
    speeds = [", ".join(f"{speed:g}" for speed in each.speeds_kmh) for each in (staged, theirs)]
    tell(f"Simulated at {speeds[0]} km/h, with attention from {source.describe()}.")
    tell(f"People at {speeds[1]} km/h: {theirs.source}.")
    if fit:
        tell(f"These were fitted. Give `--behaviour {fit}` to gaps, walk or serve, and check it with another --seed.")
