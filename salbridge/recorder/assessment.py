"""What a recorded trial or calibration check amounts to."""

import numpy as np

from salbridge.attention.calibration import Check, check_tracker
from salbridge.attention.crossing import Measures, Walk, measure, vehicle_tracks
from salbridge.bridge import messages as m
from salbridge.recorder.reading import Segment
from salbridge.recorder.seats import Tracking


def measure_trial(segment: Segment, tracking: Tracking) -> Measures:
    trial = segment.trial
    assert trial
    poses: list[m.Head] | list[m.Frame] = tracking.head or segment.participant_frames()
    places = {pose.time_ns - trial.time_ns: pose.position[::2] for pose in poses if pose.time_ns >= trial.time_ns}
    if len(places) < 2 or trial.unseen_scene:
        return Measures()
    walk = Walk(np.array(sorted(places)) / 1e9, np.array([places[time_ns] for time_ns in sorted(places)]))
    worlds = segment.of(m.World)
    vehicles = list(vehicle_tracks(worlds, trial.time_ns).values())
    return measure(walk, trial.site.areas if trial.site else (), vehicles if worlds else None)


def judge_check(segment: Segment, tracking: Tracking) -> Check:
    targets, head = sorted(segment.of(m.Target), key=lambda target: target.time_ns), tracking.head_track()
    if not head:
        return Check()
    return check_tracker(
        targets, segment.span_ns[1], tracking.gaze_arrays(), head.without_stale(), tracking.gaze_delay_ms
    )
