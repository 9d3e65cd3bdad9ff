"""The speed and memory of training, on a dataset whose rows are repeated up to FRAMES.

python -m benchmarks.training DATASET FRAMES PRESET [ENCODER_WEIGHTS]

It runs one epoch. The baseline is a plain PyTorch loop over the same network: it decodes the files for each batch,
trains every layer, and uses 32 bits and the default memory layout. Peak memory is as Linux counts it.
"""

import itertools
import resource
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.rig import machine, seconds
from salbridge.model.settings import Preset, load_preset
from salbridge.model.training.examples import usable_examples
from salbridge.model.training.losses import weighted_loss
from salbridge.model.training.run import Start, train
from salbridge.pictures import read_picture
from salbridge.recorder.dataset.layout import Example, read_dataset


def plain_frames_per_s(examples: list[Example], preset: Preset, start: Start) -> float:
    shape, device = preset.architecture, "cuda" if torch.cuda.is_available() else "cpu"
    size = preset.training.batch_size if device == "cuda" else 8
    torch.use_deterministic_algorithms(False)
    network = start.network(shape, np.zeros((0, 2))).to(device).train()
    optimiser, frames = torch.optim.Adam(network.parameters(), 1e-5), itertools.cycle(examples)

    def step() -> None:
        files = [each.files for each in itertools.islice(frames, size)]
        images = [cv2.resize(read_picture(each["images"]), (shape.width, shape.height)) for each in files]
        labels = [cv2.resize(read_picture(each["saliency"], 0), shape.map_size) / np.float32(255) for each in files]
        images, labels = (torch.tensor(np.array(each), device=device) for each in (images, labels))
        rest = torch.zeros(size, 2).long(), torch.zeros(size, 9), torch.ones(size, 1, network.mask_channels)
        logits, _ = network.logits(images, *(each.to(device) for each in rest))
        loss = weighted_loss(preset.training.loss, network.mean(logits), labels, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        loss.item()

    return size / np.median([seconds(step) for _ in range(7)][2:])


def main(folder: str, frames: str, name: str, encoder_weights: str | None = None) -> None:
    dataset, preset = read_dataset(Path(folder)), load_preset(name, epochs=1)
    examples = list(itertools.islice(itertools.cycle(usable_examples(dataset, False)), int(frames)))
    start, stamps = Start(encoder_weights=Path(encoder_weights) if encoder_weights else None), {}

    def note(step: str, done: float, _: float) -> None:
        stamps.setdefault(step, []).append((time.perf_counter(), done))

    with tempfile.TemporaryDirectory() as scratch:
        total_s = seconds(lambda: train(dataset, examples, Path(scratch, "model"), preset, start, progress=note))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    (first_s, first), *_, (last_s, last) = stamps["Reading the dataset"]
    learning = preset.training.batch_size / np.median(np.diff(stamps["Training"][:-2], axis=0)[:, 0])
    print(f"{machine()}, {torch.cuda.get_device_name() if torch.cuda.is_available() else 'no GPU'}")
    print(f"{name}, {frames} frames: {total_s:.0f} s in all, at most {peak_gb:.1f} GB")
    print(f"Frames a second: read {(last - first) / (last_s - first_s):.0f}, trained {learning:.1f}")
    print(f"The plain loop trains {plain_frames_per_s(examples, preset, start):.1f}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (4, 5) else __doc__)
