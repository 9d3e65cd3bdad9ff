"""Seeded faults against `serve` and a simulator, both real processes, and an audit of what was recorded.

Run as a module, this is the simulator. What it sends follows from each message's number, and it keeps its own
count in a file that outlives a kill.
"""

import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from salbridge import Client, DeliveryError
from salbridge.bridge import messages as m
from salbridge.recorder.chunks import Scan
from salbridge.recorder.inspection import inspect_recording
from salbridge.recorder.reading import Recording, message_of, open_recording
from tests.rigs import AHEAD, FOV, HERE, MS, Serve, eventually, picture
from tests.wires import Wire

FAULTS = ("kill the bridge", "kill the predictor", "kill the simulator", "cut in mid-frame", "outlast the buffer")
MADE, SAVED, ANSWERS, BUFFER_FULL, STOP = range(5)
_TRIAL, _FRAME_EVERY, _BUFFERED_FRAMES = 400, 20, 24


def _rgb(seq):
    return picture(seq, 320, 240)


def _kind(seq):
    bounds = {1: m.TrialStart, 0: m.TrialEnd}
    return bounds.get(seq % _TRIAL) or (m.Frame if seq % _FRAME_EVERY == 2 else m.Head if seq % 2 else m.Gaze)


def _simulate(address, tally_file):
    tally = np.memmap(tally_file, np.int64)
    buffer_bytes = _BUFFERED_FRAMES * _rgb(0).size
    with suppress(DeliveryError), Client(address, source=Path(tally_file).name, buffer_bytes=buffer_bytes) as sim:
        outbox, seq = sim._link.outbox, 0
        while not (tally[STOP] and seq % _TRIAL == 0):
            seq += 1
            {
                m.TrialStart: lambda t: sim.start_trial(t, "p01"),
                m.TrialEnd: sim.end_trial,
                m.Frame: lambda t: sim.send_frame(t, _rgb(t // MS), HERE, AHEAD, FOV),
                m.Head: lambda t: sim.send_head(t, (t, 0, 0), AHEAD),
                m.Gaze: lambda t: sim.send_gaze(t, (t, 0, -1)),
            }[_kind(seq)](seq * MS)
            tally[MADE], tally[SAVED] = seq, outbox.saved_seq
            tally[ANSWERS] += sim.attention() is not None
            tally[BUFFER_FULL] += outbox.pending > _FRAME_EVERY * (_BUFFERED_FRAMES + 2)
            time.sleep(0.002)
    tally[SAVED] = outbox.saved_seq


class Lab:
    def __init__(self, folder, model):
        self.folder, self.tallies = folder, {}
        self._arguments = "--record", folder / "recordings", "--model", model, "--no-steer"
        self.serve = Serve(*self._arguments)
        self.wire = Wire(self.serve.address)
        self._start_simulator()

    def _start_simulator(self):
        file = self.folder / f"simulator-{len(self.tallies)}"
        self.tally = self.tallies[file.name] = np.memmap(file, np.int64, "w+", shape=5)
        line = [sys.executable, "-m", "tests.faults", self.wire.address, file]
        self.simulator = subprocess.Popen(line, cwd=Path(__file__).parents[1])

    def _wait_for_more(self, count):
        before = self.tally[count]
        eventually(lambda: self.tally[count] > before, 60)

    def suffer(self, fault, rng):
        """Saving and answering must have gone on since the last."""
        self._wait_for_more(SAVED)
        self._wait_for_more(ANSWERS)
        time.sleep(rng.uniform(0, 0.3))
        if fault == "kill the predictor":
            self.serve.predictor().kill()
            time.sleep(0.1)  # for an answer that was on its way
        elif fault == "kill the simulator":
            self.simulator.kill()
            self.simulator.wait()
            self._start_simulator()
        elif fault == "cut in mid-frame":
            self.wire.cut_share = rng.uniform(0.1, 0.9)
            eventually(lambda: self.wire.cut_share is None)
        else:
            self.serve.kill()
            if fault == "outlast the buffer":
                self._wait_for_more(BUFFER_FULL)
            self.serve = Serve(*self._arguments, address=self.serve.address)

    def finish(self):
        self._wait_for_more(ANSWERS)
        self.tally[STOP] = 1
        assert self.simulator.wait(60) == 0
        self.serve.process.terminate()
        assert self.serve.process.wait(60) == 0

    def close(self):
        self.simulator.kill()
        self.simulator.wait()
        self.serve.kill()
        self.wire.__exit__()


def audit(recordings, tallies):
    """Counts over all simulators. It asserts that nothing is doubled or changed, or lost once acknowledged."""
    recording, counts = open_recording(recordings), Counter()
    warnings = inspect_recording(recording).warnings
    assert "damaged" not in {each.code for each in warnings if "before its first" not in each.message}
    for name, tally in tallies.items():
        files = [file for files in recording.groups for file in files if file.hello.source == name]
        gaps = (each for file in files for each in map(message_of, Scan(file.path)) if isinstance(each, m.Gap))
        dropped = {seq for gap in gaps for seq in range(gap.seq, gap.last_seq + 1)}
        held, reported = [], set()
        for segment in Recording([files for files in recording.groups if files[0].hello.source == name], []).segments():
            reported.update(*segment.lost)
            for message in segment.messages:
                held.append(seq := message.seq)
                assert (type(message), message.time_ns) == (_kind(seq), seq * MS)
                if isinstance(message, m.Frame):
                    assert bytes(segment.parts(message)[0]) == _rgb(seq).tobytes()
                elif isinstance(message, m.Head | m.Gaze):
                    assert (getattr(message, "position", None) or message.direction)[0] == seq * MS
        assert len(held) == len(set(held)), "a message is doubled"
        missing = set(range(1, tally[MADE] + 1)) - set(held)
        assert {seq for seq in missing if seq <= tally[SAVED]} <= dropped, "an acknowledged message is lost"
        assert {_kind(seq) for seq in dropped} <= {m.Frame}
        assert not reported & set(held)
        if unreported := missing - reported:  # made so shortly before a kill that no word of it left the process
            assert not tally[STOP] and min(unreported) > max(held)
            assert segment.outcome == "interrupted" or _kind(min(unreported)) is m.TrialStart
        counts.update(made=int(tally[MADE]), held=len(held), reported=len(reported), unreported=len(unreported))
    return counts


def endure(folder, model, count, seed):
    """Each kind of fault equally often, in a seeded order and at seeded moments."""
    rng, lab = random.Random(seed), Lab(folder, model)
    try:
        for fault in rng.sample([FAULTS[n % len(FAULTS)] for n in range(count)], count):
            lab.suffer(fault, rng)
        lab.finish()
    finally:
        lab.close()
    return audit(folder / "recordings", lab.tallies)


if __name__ == "__main__":
    _simulate(*sys.argv[1:])
