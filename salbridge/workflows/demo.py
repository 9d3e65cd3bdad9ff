"""The whole loop on the built-in street: record, build a dataset, train, predict live, and cross."""

import itertools
import tempfile
import time
from pathlib import Path

from salbridge.bridge.messages import CONTEXTS, Context
from salbridge.extras import require_training
from salbridge.model.inference import Model
from salbridge.model.settings import load_preset
from salbridge.model.training.examples import usable_examples
from salbridge.outputs import require_unused
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.building import build_dataset
from salbridge.recorder.dataset.layout import read_dataset
from salbridge.recorder.dataset.selection import Settings
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import open_recording
from salbridge.simulator.synthetic.participant import synthetic_client, synthetic_trial
from salbridge.workflows.report import LiveTrial, write_report
from salbridge.workflows.serve import background_bridge
from salbridge.workflows.walk.showcase import closed_loop_crossing

SCENARIO = "zebra"
TRIALS_PER_CONTEXT = 4
EPOCHS = 2
_LIVE_CONTEXT = Context(time_pressure=True, risky=False)
_USUAL_FRAMES = 85  # only for the progress bar: a trial lasts until the participant arrives


def run_demo(out: Path, encoder_weights: Path | None = None, progress: Progress = silent) -> Path:
    """Return the path of the report."""
    require_unused(out)
    require_training()
    progress("Loading the pretrained encoder", 0, 1)
    from salbridge.model.network.weights import pretrained_network
    from salbridge.model.training.run import Start, train

    preset = load_preset("live", EPOCHS)
    pretrained_network(preset.architecture, encoder_weights)  # if the download fails, let it be before the work
    progress("Loading the pretrained encoder", 1, 1)

    recordings, dataset, model = out / "recordings", out / "dataset", out / "model"
    recordings.mkdir(parents=True)  # of two runs into one folder, the second fails here
    trials = _record(recordings, progress)
    build_dataset(open_recording(recordings), dataset, Settings(), progress)
    data = read_dataset(dataset)
    examples = usable_examples(data, include_unseen=False)
    train(data, examples, model, preset, Start(encoder_weights=encoder_weights), progress=progress)
    live = _stream(recordings / "live", model, seed=trials, progress=progress)

    progress("Crossing in the closed loop", 0, 1)
    crossing = closed_loop_crossing(model, SCENARIO, seed=trials + 1)
    progress("Crossing in the closed loop", 1, 1)

    progress("Writing the report", 0, 1)
    with tempfile.TemporaryDirectory() as scratch:
        unseen = Path(scratch) / "dataset"
        build_dataset(open_recording(recordings / "live"), unseen, Settings())
        inspection = inspect_recording(open_recording(recordings))
        write_report(out / "report.html", inspection, data, Model(model), live, read_dataset(unseen), crossing)
    progress("Writing the report", 1, 1)
    return out / "report.html"


def _record(folder: Path, progress: Progress) -> int:
    plan = list(itertools.product(range(1, TRIALS_PER_CONTEXT + 1), CONTEXTS))
    with background_bridge(folder) as server, synthetic_client(server.address) as client:
        for seed, (participant, context) in enumerate(plan):
            for _ in synthetic_trial(client, SCENARIO, seed, f"synthetic-{participant}", context, speed=0):
                pass
            progress("Recording synthetic trials", seed + 1, len(plan))
    return len(plan)


def _stream(folder: Path, model: Path, seed: int, progress: Progress) -> LiveTrial:
    live, step = LiveTrial(_LIVE_CONTEXT), "Streaming a new trial in real time"
    with background_bridge(folder, model) as server, synthetic_client(server.address) as client:
        client.wait_for_bridge()
        for time_ns, _, sent_ns in synthetic_trial(client, SCENARIO, seed, "synthetic-new", live.context, speed=1):
            live.frames += 1
            while attention := client.attention(timeout=0.3):
                if attention.time == time_ns:
                    live.latencies_ms.append((time.perf_counter_ns() - sent_ns) / 1e6)
                    live.answers[time_ns] = attention
                    break
            progress(step, live.frames, max(_USUAL_FRAMES, live.frames + 1))
    progress(step, 1, 1)
    return live
