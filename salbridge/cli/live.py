"""Commands that use the network."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import DEFAULT_ADDRESS, Context
from salbridge.cli import options
from salbridge.cli.printing import progress_bars, running_log, tell, warn


def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default a new folder, salbridge-demo.")] = None,
    encoder_weights: options.EncoderWeights = None,
) -> None:
    """Run the whole loop on the built-in street, with a synthetic participant."""
    from salbridge.workflows.demo import run_demo, unused_folder

    with progress_bars() as progress:
        report = run_demo(out or unused_folder(), encoder_weights, progress)
    print(f"Done. Open {report} in a browser. All its gaze is synthetic.")


def serve(
    listen: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = DEFAULT_ADDRESS,
    record: Annotated[Path, typer.Option(metavar="DIR", help="Where to record.")] = Path("recordings"),
    no_record: Annotated[bool, typer.Option("--no-record", help="Record nothing.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="Answer frames with this model.")] = None,
    device: options.Device = "auto",
) -> None:
    """Run the bridge: record what simulators send, and with a model send attention back."""
    from salbridge.model.settings import read_settings
    from salbridge.workflows.serve import open_bridge

    with running_log(), open_bridge(listen, None if no_record else record, model, device) as server:
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: server.stop())
        if not server.address.startswith("tcp://127."):
            tell("Warning: other computers can reach this address. Traffic is neither encrypted nor authenticated.")
        recording = "NOT recording" if no_record else f"recording to {record}"
        learnt = " (learnt from synthetic gaze)" if model and read_settings(model).origin.synthetic else ""
        predicting = f", predicting with {model}{learnt}" if model else ""
        print(f"Listening on {server.address}, {recording}{predicting}. Ctrl-C stops.", flush=True)
        server.run()
    tell("Stopped.")


def simulate(
    connect: options.Connect = DEFAULT_ADDRESS,
    scenario: Annotated[str, typer.Option(metavar="NAME", help="See --list.")] = "zebra",
    seed: options.Seed = 0,
    participant: Annotated[str, typer.Option(metavar="NAME", help="The pseudonym to record.")] = "synthetic",
    time_pressure: options.TimePressure = False,
    risky: options.Risky = False,
    speed: options.Speed = 1.0,
    list_scenarios: Annotated[bool, typer.Option("--list", help="Print the scenarios' names.")] = False,
) -> None:
    """Send one trial of the built-in street, walked by a synthetic participant."""
    from salbridge.simulator.scenario import load_scenario, scenario_names

    if list_scenarios:
        print("\n".join(scenario_names()))
        return
    from salbridge.simulator.street import synthetic_client, synthetic_trial

    load_scenario(scenario)  # a wrong name should not have to wait for a bridge
    frames = answers = 0
    with synthetic_client(connect) as client:
        tell(f"Connecting to {connect}")
        bridge = client.wait_for_bridge()
        for _ in synthetic_trial(client, scenario, seed, participant, Context(time_pressure, risky), speed):
            frames += 1
            answers += client.attention() is not None
        answers += bridge.predicting and client.attention(0.05) is not None
    saved = "All is on disk." if bridge.recording else "The bridge is not recording."
    print(f"Sent a synthetic trial of {frames} frames, and read {answers} predictions. {saved}")


def replay(
    recording: options.Recording, connect: options.Connect = DEFAULT_ADDRESS, speed: options.Speed = 1.0
) -> None:
    """Send a recording through the bridge again."""
    from salbridge.recorder.reading import open_recording
    from salbridge.simulator.replay import replay

    source = open_recording(recording)
    tell(f"Connecting to {connect}")
    with progress_bars() as progress:
        done = replay(source, connect, speed, progress)
    warn(done.notices)
    frames = done.frames + done.rendered
    print(f"Replayed {done.trials} trials: {done.samples} samples, {frames} frames, {done.predictions} predictions.")
    if done.rendered:
        print(f"{done.rendered} frames show a street that the person never saw. They are marked, and not trained on.")
