"""A recorded frame with the gaze around its time, for people to look at."""

from dataclasses import dataclass

import numpy as np

from salbridge.attention.tracks import MS, PoseTrack, Times
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Camera, Floats, rotate
from salbridge.recorder.reading import Segment
from salbridge.recorder.seats import Tracking

TRACE_NS = 600 * MS
_NEAR_NS = 30 * MS


def shown_frames(segment: Segment) -> list[m.Frame]:
    """The participant's, or else those of the first other camera."""
    frames = segment.of(m.Frame)
    first = min((frame.camera for frame in frames), key=lambda name: (len(name), name), default=None)
    return segment.participant_frames() or [frame for frame in frames if frame.camera == first]


@dataclass(frozen=True)
class WorldGaze:
    """Valid samples as directions in the world, at the times when the eyes pointed there."""

    time_ns: Times
    directions: Floats
    head: PoseTrack | None

    @classmethod
    def of(cls, segment: Segment, tracking: Tracking) -> "WorldGaze":
        (reported_ns, _, directions), poses = tracking.gaze_arrays(), tracking.head or segment.participant_frames()
        valid = ~np.isnan(directions[:, 0]) & bool(poses)
        time_ns, head = (
            reported_ns[valid] - round(tracking.gaze_delay_ms * MS),
            PoseTrack.along(poses) if poses else None,
        )
        return cls(time_ns, rotate(head.at(time_ns)[1], directions[valid]) if head else directions[valid], head)

    def trace(self, frame: m.Frame, time_ns: int) -> tuple[Floats, bool]:
        """The last moments' gaze as pixels of the frame, and whether the last of them is the present."""
        if not self.head or np.linalg.norm(self.head.at(frame.time_ns)[0] - frame.position) > 0.5:
            return np.zeros((0, 2)), False  # the frame is from another seat
        first, end = np.searchsorted(self.time_ns, [time_ns - TRACE_NS, time_ns + 4 * MS])
        camera = Camera.of(frame)
        pixels = camera.project_direction(self.directions[first:end])
        inside = camera.lens.contains(pixels)
        return pixels[inside], bool(inside[-1:].any() and time_ns - self.time_ns[end - 1] < _NEAR_NS)
