"""Commands that run a bridge, or replay through one."""

import signal
from collections.abc import Callable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from salbridge.bridge.messages import DEFAULT_ADDRESS
from salbridge.cli import options
from salbridge.cli.printing import progress_bars, running_log, say, tell, warn
from salbridge.errors import InputError


def _stop_on_ctrl_c(stop: Callable[[], None]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stop())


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
    key: options.Key = None,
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
    study, steer = load_plan(plan), steering(policy, behaviour, site) if steers else None
    with (
        running_log(),
        open_bridge(listen, None if no_record else record, model, device, key) as server,
        open_console(server, study, console_port) as console,
        steer(server) if steer else nullcontext(),
    ):
        _stop_on_ctrl_c(server.stop)
        recording = "NOT recording" if no_record else f"recording to {record}"
        learnt = " (learnt from synthetic gaze)" if model and read_settings(model).origin.synthetic else ""
        predicting = f", predicting with {model}{learnt}" if model else ""
        print(f"Listening on {server.address}{' (encrypted)' * bool(key)}, {recording}{predicting}. Ctrl-C stops.")
        print(f"The console is at {console}", flush=True)
        server.run()
    tell("Stopped.")


def keys(out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")] = Path("salbridge-keys")) -> None:
    """Make the keys with which a simulator on another computer reaches the bridge, encrypted."""
    import socket

    from salbridge.bridge.keys import make_keys

    make_keys(out)
    say(f"Wrote bridge.key and client.key into {out}. Keep both secret.\n\nOn this computer, run:")
    say(f'  salbridge serve --listen tcp://0.0.0.0:5555 --key "{out / "bridge.key"}"')
    say("Copy client.key to the simulator's computer, and run there (or give this one's IP address):")
    say(f"  salbridge relay tcp://{socket.gethostname()}:5555 --key client.key")
    say("Simulators there then connect as if the bridge ran beside them.")


def relay(
    bridge: Annotated[str, typer.Argument(metavar="ADDRESS", help="Where the bridge listens, on the other computer.")],
    key: Annotated[Path, typer.Option(metavar="FILE", help="The client.key from `keys`.")],
    listen: options.Listen = DEFAULT_ADDRESS,
) -> None:
    """Pass this computer's simulators on to a bridge on another, encrypted."""
    from salbridge.bridge.keys import read_key
    from salbridge.bridge.relay import Relay

    with running_log(), closing(Relay(listen, bridge, read_key(key, "client"))) as running:
        _stop_on_ctrl_c(running.stop)
        say(f"Listening on {running.address}, and passing on to {bridge}, encrypted. Ctrl-C stops.")
        running.run()
    tell("Stopped.")


def replay(
    recording: options.Recording,
    connect: options.Connect = DEFAULT_ADDRESS,
    speed: options.Speed = 1.0,
    trial: options.Trial = None,
    from_s: Annotated[
        float,
        typer.Option("--from", min=0, max=1e9, callback=options.not_nan, metavar="S", help="Seconds into each trial."),
    ] = 0.0,
    time_pressure: options.TimePressure = None,
    risky: options.Risky = None,
    render: Annotated[
        bool, typer.Option("--render", help="Render the built-in street anew. The next four imply it.")
    ] = False,
    width: Annotated[int | None, typer.Option(min=32, max=4096, metavar="PX", help="Of the new frames.")] = None,
    fov_deg: Annotated[
        float | None, typer.Option(min=5, max=170, callback=options.not_nan, help="From left to right.")
    ] = None,
    fps: Annotated[float | None, typer.Option(min=0.1, max=240, callback=options.not_nan, help="Their rate.")] = None,
    view: Annotated[str | None, typer.Option(metavar="SEAT", help="driver, or any instance id.")] = None,
    scenarios: options.Scenarios = None,
    pose: Annotated[bool, typer.Option("--pose", help="Have Unity or OpenDS act the trials out.")] = False,
    seat: Annotated[str, typer.Option(metavar="NAME", help="With --pose: that simulator's seat.")] = "default",
) -> None:
    """Send a recording through the bridge again, as it was or rendered anew. A context asks: what if?"""
    from salbridge.bridge.messages import Context
    from salbridge.recorder.playback import trials_in
    from salbridge.recorder.reading import open_recording
    from salbridge.simulator.replay.anew import Anew
    from salbridge.simulator.replay.posing import pose_trials
    from salbridge.simulator.replay.sending import Replay, replay

    source, what_if = open_recording(recording), Context(time_pressure, risky)
    if pose and (render or width or fov_deg or fps or what_if != Context()):
        raise InputError("With --pose the engine's own settings hold. Only --trial, --from, --speed and --view apply.")
    tell(f"Connecting to {connect}")
    if pose:
        with progress_bars() as progress:
            trials = pose_trials(trials_in(source, trial), connect, seat, speed, from_s, view, progress)
        warn(source.notices)
        say(f"Posed {trials} trials on seat {seat}.")
        return
    anew = Anew(width, fov_deg, fps, view, scenarios) if render or width or fov_deg or fps or view else None
    with progress_bars() as progress:
        done = replay(source, connect, Replay(speed, trial, from_s, anew, what_if), progress)
    warn(done.notices)
    frames = done.frames + done.unseen
    print(f"Replayed {done.trials} trials: {done.samples} samples, {frames} frames, {done.predictions} predictions.")
    if done.unseen:
        print(f"{done.unseen} frames show a street that the person never saw. They are marked, and not trained on.")
