"""The page's three pictures of a seat's newest frame, and how any picture is made ready for a page."""

import time
from dataclasses import dataclass

import cv2
import numpy as np

from salbridge.attention.overlays import heat_overlay
from salbridge.bridge import messages as m
from salbridge.bridge.geometry import Lens
from salbridge.bridge.handlers import Arrival
from salbridge.bridge.images import decode_image
from salbridge.bridge.wire import Packet
from salbridge.pictures import Picture, picture_uri
from salbridge.study.monitor import Seat

_SIDE, _MAP_SIDE = 640, 320
_ANSWER_NS = 10**9  # after this long without a prediction, the frame is shown alone
_GAZE_WAIT_S = 0.1  # the gaze of a frame's moment is reported after it
_NEAR_NS = 60_000_000


def fitted(picture: Picture, side: int) -> Picture:
    """With its longer side so long. By width alone, a frame one pixel wide would grow to gigabytes."""
    scale = side / max(picture.shape[:2])
    size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def doubt_overlay(rgb: Picture, variance: Picture) -> Picture:
    return heat_overlay(rgb, np.sqrt(variance.clip(0)), colour_map=cv2.COLORMAP_VIRIDIS)


def uri(picture: Picture) -> str:
    return picture_uri(picture, picture.shape[1])


@dataclass(frozen=True)
class Moment:
    arrival: Arrival
    answer: Packet | None
    gazes: list[Arrival]

    @classmethod
    def newest(cls, seat: Seat) -> "Moment | None":
        if not seat.frame:
            return None
        if seat.answer and seat.frame.received_ns - seat.answer[0].received_ns < _ANSWER_NS:
            return cls(*seat.answer, list(seat.gazes))
        return cls(seat.frame, None, list(seat.gazes))

    def _lag_ns(self, gaze: Arrival) -> int:
        """From the frame to the moment that the sample is of. Another source's clock is not the frame's."""
        sample, frame = gaze.packet.message, self.arrival.packet.message
        assert isinstance(sample, m.Gaze) and isinstance(frame, m.Frame)
        same = gaze.source is self.arrival.source
        lag_ns = sample.time_ns - frame.time_ns if same else gaze.received_ns - self.arrival.received_ns
        return lag_ns - round(gaze.source.hello.gaze_delay_ms * 1e6)

    def ripe(self, seat: Seat) -> bool:
        caught_up = bool(self.gazes) and self._lag_ns(self.gazes[-1]) >= 0
        return caught_up or self.arrival is not seat.frame or time.monotonic() - seat.last_s["frames"] > _GAZE_WAIT_S

    def _gaze(self, frame: m.Frame) -> list[float] | None:
        """As shares of the width and height."""
        nearest = min(self.gazes, key=lambda gaze: abs(self._lag_ns(gaze)), default=None)
        if nearest and abs(self._lag_ns(nearest)) < _NEAR_NS:
            sample, lens = nearest.packet.message, Lens(frame.fov, 1, 1)
            if isinstance(sample, m.Gaze) and sample.direction:
                point = lens.project(np.array(sample.direction))
                return list(point.tolist()) if lens.contains(point) else None
        return None

    def views(self) -> dict[str, object]:
        frame = self.arrival.packet.message
        assert isinstance(frame, m.Frame)
        images = zip(frame.parts, self.arrival.packet.parts, strict=True)
        rgb = next(decode_image(part, data) for part, data in images if part.name == "rgb")
        found: dict[str, object] = {"frame": uri(fitted(rgb, min(_SIDE, max(frame.size)))), "gaze": self._gaze(frame)}
        if self.answer and isinstance(answer := self.answer.message, m.Prediction):
            mean, variance = map(decode_image, answer.parts, self.answer.parts)
            small = fitted(rgb, _MAP_SIDE)
            found["attention"] = uri(heat_overlay(small, mean))
            found |= {"uncertainty": uri(doubt_overlay(small, variance)), "synthetic_model": answer.synthetic}
        return found
