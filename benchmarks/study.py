"""Times the paper's plan with the synthetic participant, and resuming it.

python -m benchmarks.study
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.rig import COMMAND, machine, seconds, serving
from salbridge.recorder.reading import open_recording
from tests.operating import Operator


def whole_plan(folder: Path) -> None:
    recordings = folder / "recordings"
    with serving("--record", recordings) as bridge:
        Operator(bridge.console).do("start", participant="synthetic-1", consent=True)
        took = seconds(
            lambda: subprocess.run(
                [*COMMAND, "simulate", "--follow", "--speed", "0", "--connect", bridge.address], check=True
            )
        )
    spans = [segment.span_ns for segment in open_recording(recordings).segments()]
    real_s, size = np.ptp(spans) / 1e9, sum(path.stat().st_size for path in recordings.glob("*.mcap"))
    print(f"The plan took {took:.0f} s for {real_s:.0f} s of its own time, and left {size / 1e9:.2f} GB.")
    with serving("--record", recordings) as bridge:
        operator = Operator(bridge.console)
        session = operator.state()["sessions"][0]["id"]
        print(f"Reading its progress back took {seconds(lambda: operator.do('resume', session=session)):.1f} s.")


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        whole_plan(Path(scratch))
