"""Commands that put a participant, or a tracker, on the bridge."""

from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import DEFAULT_ADDRESS, Context
from salbridge.cli import options
from salbridge.cli.printing import say, tell
from salbridge.errors import InputError
from salbridge.extras import require_display

_DESKTOP_KEYS = (
    "Walk with W, A, S and D. Shift hurries, and C crouches. Look around by dragging, or with the arrow keys.\n"
    "A gamepad works too. Esc ends."
)
_LONE_INSTRUCTION = "Cross the street to the bus stop.\n\n{}\n\nPress A or the space bar to begin."
_HEADSET_KEYS = "The left stick walks, the right stick turns, and the right trigger hurries."


def _fault(limit: float, lowest: float, text: str) -> object:
    return typer.Option(min=lowest, max=limit, callback=options.not_nan, help=f"Synthetic tracker: {text}")


def simulate(
    connect: options.Connect = DEFAULT_ADDRESS,
    headset: Annotated[bool, typer.Option("--headset", help="A person in an OpenXR headset.")] = False,
    desktop: Annotated[bool, typer.Option("--desktop", help="A person at a window, without gaze.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Do what the console's study asks, not one trial.")] = False,
    scenario: Annotated[str, typer.Option(metavar="NAME", help="See --list.")] = "zebra",
    scenarios: options.Scenarios = None,
    seed: options.Seed = 0,
    participant: Annotated[str | None, typer.Option(metavar="NAME", help="The pseudonym to record.")] = None,
    time_pressure: options.TimePressure = False,
    risky: options.Risky = False,
    pedestrians: Annotated[
        int, typer.Option(min=0, max=256, metavar="N", help="Others who cross, as the bridge steers.")
    ] = 0,
    beside: Annotated[
        Path | None, typer.Option("--with", metavar="RECORDING", help="Its people walk their ways again.")
    ] = None,
    trial: options.Trial = None,
    seat: options.Seat = "default",
    width: Annotated[int, typer.Option(min=32, max=4096, metavar="PX", help="Of the recorded frames.")] = 640,
    gaze_delay_ms: Annotated[
        float | None, typer.Option(metavar="MS", help="The tracker's delay to state: 0, or 50 if synthetic.")
    ] = None,
    speed: options.Speed = 1.0,
    true_delay_ms: Annotated[float, _fault(250, 0, "how late it really is.")] = 50.0,
    offset_left_deg: Annotated[float, _fault(20, -20, "how far it is off.")] = 0.0,
    offset_up_deg: Annotated[float, _fault(20, -20, "how far it is off.")] = 0.0,
    list_scenarios: Annotated[bool, typer.Option("--list", help="Print the scenarios' names.")] = False,
) -> None:
    """Run the built-in street, by default for one trial of a synthetic participant."""
    from salbridge.simulator.street.scenario import load_scenario, load_scenarios, scenario_files

    if list_scenarios:
        say("\n".join(scenario_files(scenarios)))
        return
    if headset and desktop:
        raise InputError("Choose --headset or --desktop, not both.")
    if follow and participant:
        raise InputError("With --follow the console names the participant. Leave out --participant.")
    if trial and not beside:
        raise InputError("--trial chooses from a recording. Give that as --with.")
    if pedestrians and not 0 < speed <= 1:
        raise InputError("Steering over the bridge keeps up only with real time. For faster, use `walk --pedestrians`.")
    from msgspec.structs import replace

    from salbridge.recorder.playback import trials_in
    from salbridge.recorder.reading import open_recording
    from salbridge.simulator.ghosts import Ghost
    from salbridge.simulator.stage import lone_task
    from salbridge.simulator.synthetic.participant import GAZE_DELAY_MS, Tracker, run_synthetic
    from salbridge.simulator.visit import Visit

    if person := headset or desktop:
        require_display("A headset or a window")
    known = load_scenarios(scenarios) if follow else {scenario: load_scenario(scenario, scenarios)}
    task = lone_task(scenario, seed, participant or ("pilot" if person else "synthetic"), Context(time_pressure, risky))
    if person:
        task = replace(task, instruction=_LONE_INSTRUCTION.format(_HEADSET_KEYS if headset else _DESKTOP_KEYS), cue_s=5)
    recorded = (
        [each for each in trials_in(open_recording(beside), trial) if each.trial and each.trial.kind == "trial"]
        if beside
        else []
    )
    ghosts = [Ghost(playback, number) for number, playback in enumerate(recorded)]
    stated_ms = (0 if person else GAZE_DELAY_MS) if gaze_delay_ms is None else gaze_delay_ms
    visit = Visit(connect, seat, known, None if follow else task, width, stated_ms, pedestrians, ghosts)
    tell(f"Connecting to {connect}" + ". Start a session in its console. Ctrl-C ends." * follow)
    if headset:
        from salbridge.simulator.live.headset import run_headset

        tally = run_headset(visit)
    elif desktop:
        from salbridge.simulator.live.desktop import run_desktop

        tell(_DESKTOP_KEYS)
        tally = run_desktop(visit)
    else:
        tally = run_synthetic(visit, speed, Tracker(true_delay_ms, offset_left_deg, offset_up_deg))
    trials = f"{tally.trials} {'' if person else 'synthetic '}trial{'s' * (tally.trials != 1)}"
    saved = "All is on disk." if tally.bridge.recording else "The bridge is not recording."
    print(f"Sent {trials} of {tally.frames} frames, and read {tally.predictions} predictions. {saved}")
    if pedestrians:
        print(f"The pedestrians sent {tally.pedestrian_frames} frames, and were steered {tally.steerings} times.")
    if tally.remark:
        print(tally.remark)


def track(
    connect: options.Connect = DEFAULT_ADDRESS,
    seat: options.Seat = "default",
    gaze_delay_ms: Annotated[float, typer.Option(metavar="MS", help="The tracker's delay to state.")] = 0.0,
) -> None:
    """Send an OpenXR headset's head and gaze, for a simulator that sends none."""
    require_display("Tracking")
    from salbridge.simulator.live.tracker import run_tracker

    tell(f"Connecting to {connect}. Ctrl-C ends.")
    heads, gazes = run_tracker(connect, seat, gaze_delay_ms)
    print(f"Sent {heads} head and {gazes} gaze samples." + " No eye tracker reported." * (not gazes))
