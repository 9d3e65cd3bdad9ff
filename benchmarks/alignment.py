"""How far gaze points in a dataset lie from the truth, in the tests' ray-traced scene. The gaze is synthetic.

python -m benchmarks.alignment
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from tests.scenes import WALL_Z, Box, dataset_of, errors_px, turning_head

TRIALS = 30


def trial(kind: str, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    speed, share, (pitch, roll) = rng.uniform(5, 14), rng.uniform(0.5, 1), rng.normal(0, 0.05, 2)
    car = Box((-speed * rng.uniform(0.6, 1.3), 0.75, -rng.uniform(7, 12)), (4.4, 1.5, 1.8), (speed, 0, 0))
    on_car, on_wall = (rng.uniform(-1.8, 1.8), 0.2, 0.9), np.array([rng.uniform(-3, 3), rng.uniform(1, 4), WALL_Z])

    def following_head(t: float) -> tuple[np.ndarray, Rotation]:
        position = np.array([0.3 * t, 1.6, -0.4 * t])
        x, _, z = car.point(t) - position
        return position, Rotation.from_euler("YXZ", [share * np.arctan2(-x, -z), pitch, roll])

    def target(t: float) -> np.ndarray:
        return on_wall if kind == "A fixed point" else car.point(t, on_car)

    head, boxes = (turning_head, []) if kind == "A fixed point" else (following_head, [car])
    with tempfile.TemporaryDirectory() as folder:
        late = {"delay_s": 0.05, "stated_delay_ms": 50}
        found = dataset_of(Path(folder), target, head=head, boxes=boxes, world="send_world" in kind, **late)
    return errors_px(*found, target, head)


def main() -> None:
    print("| Target | Points kept | Median px | Worst px | Within 0.5 px |\n|---|--:|--:|--:|--:|")
    for kind in ("A fixed point", "A car, with `send_world`", "A car, from instances and depth alone"):
        rows = pd.concat(trial(kind, seed) for seed in range(TRIALS))
        error = rows.error
        print(f"| {kind} | {len(rows)} of {15 * TRIALS} | {error.median():.3f} | {error.max():.2f} | ", end="")
        print(f"{(error < 0.5).mean():.1%} |")


if __name__ == "__main__":
    main()
