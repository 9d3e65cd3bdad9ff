"""Cross-validates context and head motion on synthetic participants. It shows only that the mechanisms work.

python -m benchmarks.mechanisms OUT [OPTIONS OF crossval]

Each participant walks once in each of the four contexts. The live preset runs at half its size, for four epochs.
OUT keeps the dataset and the report.
"""

import itertools
import subprocess
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.rig import COMMAND, salbridge
from salbridge.bridge.messages import CONTEXTS
from salbridge.model.settings import load_preset
from salbridge.simulator.synthetic.participant import synthetic_client, synthetic_trial
from salbridge.workflows.serve import background_bridge

PARTICIPANTS = 6


def main(out: str, *options: str) -> int:
    recordings, dataset = Path(out, "recordings"), Path(out, "dataset")
    if not dataset.exists():
        with background_bridge(recordings) as server, synthetic_client(server.address) as client:
            for seed, (number, context) in enumerate(itertools.product(range(1, PARTICIPANTS + 1), CONTEXTS), 100):
                list(synthetic_trial(client, "zebra", seed, f"synthetic-{number}", context, speed=0))
        salbridge("dataset", recordings, "--out", dataset)
    live, preset = load_preset("live", epochs=4), Path(out, "preset.yaml")
    preset.write_bytes(
        msgspec.yaml.encode(replace(live, architecture=replace(live.architecture, width=160, height=128)))
    )
    chosen = [
        "--preset",
        preset,
        "--head-motion",
        "--ablation",
        "no_context,shuffled_context,no_head_motion,no_sampling",
    ]
    return subprocess.call([*COMMAND, "crossval", dataset, "--out", Path(out, "crossval"), *chosen, *options])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
