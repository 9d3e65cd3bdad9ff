"""Commands that run a bridge, or replay through one."""

import signal
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import DEFAULT_ADDRESS
from salbridge.cli import options
from salbridge.cli.printing import progress_bars, running_log, say, tell, warn, warn_if_exposed
from salbridge.errors import InputError


def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default a new folder, salbridge-demo.")] = None,
    encoder_weights: options.EncoderWeights = None,
) -> None:
    """Run the whole loop on the built-in street, with a synthetic participant."""
    from salbridge.outputs import unused_folder
    from salbridge.workflows.demo import run_demo

    with progress_bars() as progress:
        report = run_demo(out or unused_folder("salbridge-demo"), encoder_weights, progress)
    print(f"Done. Open {report} in a browser. All its gaze is synthetic.")


def serve(
    listen: options.Listen = DEFAULT_ADDRESS,
    record: options.Record = Path("recordings"),
    no_record: Annotated[bool, typer.Option("--no-record", help="Record nothing.")] = False,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="Answer frames with this model.")] = None,
    device: options.Device = "auto",
    no_steer: Annotated[bool, typer.Option("--no-steer", help="Leave simulated pedestrians alone.")] = False,
    policy: options.Policy = None,
    behaviour: options.Behaviour = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The pedestrians' map, instead of the engine's.")
    ] = None,
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="The study. By default the paper's.")] = None,
    console_port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="By default 8555, or another if that is taken.")
    ] = None,
) -> None:
    """Run the bridge: record what simulators send, serve the console, and with a model predict and steer."""
    from salbridge.model.settings import read_settings
    from salbridge.study.plan import load_plan
    from salbridge.workflows.serve import open_bridge, open_console, steering

    steers = model and not no_steer
    if (policy or behaviour or site) and not steers:
        raise InputError("--policy, --behaviour and --site are for steering, which needs --model and no --no-steer.")
    study = load_plan(plan)
    with (
        running_log(),
        open_bridge(listen, None if no_record else record, model, device) as server,
        open_console(server, study, console_port) as console,
        steering(server, policy, behaviour, site) if steers else nullcontext(),
    ):
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: server.stop())
        warn_if_exposed(server.address)
        recording = "NOT recording" if no_record else f"recording to {record}"
        learnt = " (learnt from synthetic gaze)" if model and read_settings(model).origin.synthetic else ""
        predicting = f", predicting with {model}{learnt}" if model else ""
        print(f"Listening on {server.address}, {recording}{predicting}. Ctrl-C stops.")
        print(f"The console is at {console}", flush=True)
        server.run()
    tell("Stopped.")


def replay(
    recording: options.Recording,
    connect: options.Connect = DEFAULT_ADDRESS,
    speed: options.Speed = 1.0,
    pose: Annotated[bool, typer.Option("--pose", help="Have Unity or OpenDS act the trials out.")] = False,
    seat: Annotated[str, typer.Option(metavar="NAME", help="With --pose: that simulator's seat.")] = "default",
) -> None:
    """Send a recording through the bridge again."""
    from salbridge.recorder.reading import open_recording
    from salbridge.simulator.posing import pose_trials
    from salbridge.simulator.replay import replay

    source = open_recording(recording)
    tell(f"Connecting to {connect}")
    if pose:
        with progress_bars() as progress:
            trials = pose_trials(source, connect, seat, speed, progress)
        warn(source.notices)
        say(f"Posed {trials} trials on seat {seat}.")
        return
    with progress_bars() as progress:
        done = replay(source, connect, speed, progress)
    warn(done.notices)
    frames = done.frames + done.rendered
    print(f"Replayed {done.trials} trials: {done.samples} samples, {frames} frames, {done.predictions} predictions.")
    if done.rendered:
        print(f"{done.rendered} frames show a street that the person never saw. They are marked, and not trained on.")
