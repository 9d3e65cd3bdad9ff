"""Pictures from a pedestrian's eyes, with what they look at and know of."""

import cv2
import numpy as np

from salbridge.attention.overlays import captioned, heat_overlay, mark_points
from salbridge.bridge.geometry import Camera, Lens
from salbridge.pedestrians.episode import Agent, Episode
from salbridge.pedestrians.sight import Sight
from salbridge.pictures import Picture
from salbridge.simulator.graphics.capture import Capture

_WIDTH, _KNOWN = 640, (40, 170, 255)


class Viewer:
    """Left: the present view, with the gaze as a ring and known vehicles in boxes. Right: their last frame."""

    def __init__(self, sight: Sight) -> None:
        left, right, up, down = np.tan(sight.lens.fov)
        self._lens = Lens(sight.lens.fov, _WIDTH, 2 * round(_WIDTH * (up - down) / (right - left) / 2))
        self._sight, self.size = sight, (2 * _WIDTH, self._lens.height)
        learnt = ", from synthetic gaze" if sight.source.facts()["model_synthetic"] else ""
        self._label = f"Their last frame, with attention: {sight.source.kind}{learnt}"
        with sight.gl:
            self._capture = Capture(sight.renderer, (_WIDTH, self._lens.height))

    def picture(self, episode: Episode, agent: Agent) -> Picture:
        figure, seen = agent.figure, agent.seen
        camera = Camera(self._lens, figure.eyes, figure.head)
        with self._sight.gl:
            self._sight.renderer.pose(episode.things)
            images = self._capture.take(camera, figure.instance)
        rgb = images.rgb
        for instance in agent.steerer.known or ():
            x, y, width, height = cv2.boundingRect((images.instances == instance).view(np.uint8))
            if width:
                cv2.rectangle(rgb, (x - 3, y - 3), (x + width + 2, y + height + 2), _KNOWN, 2)
        if figure.gaze and self._lens.contains(pixel := camera.project_direction(np.array(figure.gaze))):
            rgb = mark_points(rgb, pixel[None])
        assert seen
        attention = heat_overlay(cv2.resize(seen.images.rgb, rgb.shape[1::-1]), seen.mean)
        caption = f"{episode.time_ns / 1e9:.1f} s. Ring: synthetic gaze. Boxes: known vehicles"
        return np.hstack([captioned(rgb, caption), captioned(attention, self._label)])
