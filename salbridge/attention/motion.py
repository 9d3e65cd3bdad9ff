"""Finds how far an object moved between two frames, from its instance mask and depth alone.

The centre of the mask will not do: it shifts as the object shows another side, leaves the frame or
passes behind a pole. Instead, each frame's surface points, once moved, must not lie where the other
frame saw empty space: outside the silhouette, or in front of the surface.
"""

import cv2
import numpy as np

from salbridge.attention.views import View
from salbridge.bridge.geometry import Floats

_POINTS = 120  # from the outline, and as many from the whole mask
_OCCLUDER_M = 0.3
_HORIZONTAL, _ANY = np.eye(3)[::2], np.eye(3)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class _Silhouette:
    def __init__(self, view: View, depth_m: np.ndarray, mask: np.ndarray) -> None:
        self.camera, self.depth_m, self.mask = view.camera, depth_m, mask
        self.distance_px = cv2.distanceTransform(1 - mask, cv2.DIST_L2, cv2.DIST_MASK_3)
        left, top, width, height = cv2.boundingRect(mask)
        self.size_px = min(width, height)
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        self.front_m = np.full(mask.shape, np.inf, np.float32)
        self.front_m[box] = cv2.erode(np.where(mask[box], depth_m[box], np.float32(np.inf)), _NEIGHBOURS)
        whole, outline = np.argwhere(mask[box]), np.argwhere(mask[box] - cv2.erode(mask[box], _NEIGHBOURS))
        picked = [pixels[:: len(pixels) // _POINTS + 1] for pixels in (whole, outline)]
        rows, columns = (np.concatenate(picked) + np.array([box[0].start, box[1].start])).T
        self.points = self.camera.unproject(np.stack([columns, rows], axis=1) + 0.5, depth_m[rows, columns])
        self.centre = self.points[: len(picked[0])].mean(axis=0)
        self.metres_per_px = float(np.median(depth_m[rows, columns]) / self.camera.lens.focal[0])
        self.ends = np.array([self._ends_at(left, left - 1), self._ends_at(left + width - 1, left + width)])

    def _ends_at(self, column: int, beyond: int) -> bool:
        """Whether the object itself ends here, rather than the frame or the view of it."""
        if not 0 <= beyond < self.mask.shape[1]:
            return False
        rows = self.mask[:, column] > 0
        return bool((self.depth_m[rows, beyond] < self.depth_m[rows, column] - _OCCLUDER_M).mean() < 0.5)

    def misfit_px(self, points: Floats) -> Floats:
        lens, local = self.camera.lens, self.camera.to_local(points)
        pixels, depth_m = lens.project(local), -local[..., 2]
        seen = lens.contains(pixels)
        pixels = np.where(seen[..., None], pixels, 0)
        at = pixels[..., 1].astype(int), pixels[..., 0].astype(int)
        hidden = (self.mask[at] == 0) & (self.depth_m[at] < depth_m - _OCCLUDER_M)
        in_front = np.nan_to_num(self.front_m[at] - depth_m, posinf=0).clip(0) * lens.focal[0] / np.abs(depth_m)
        return np.where(seen & ~hidden, np.hypot(_bilinear(self.distance_px, pixels), in_front), 0)


def _bilinear(image: np.ndarray, pixels: Floats) -> Floats:
    last = np.array(image.shape[::-1]) - 1
    position = np.clip(pixels - 0.5, 0, last)
    low = position.astype(int)
    (x0, y0), (x1, y1), (across, down) = (
        np.moveaxis(a, -1, 0) for a in (low, np.minimum(low + 1, last), position - low)
    )
    upper = image[y0, x0] * (1 - across) + image[y0, x1] * across
    lower = image[y1, x0] * (1 - across) + image[y1, x1] * across
    result: Floats = upper * (1 - down) + lower * down
    return result


def _silhouette(view: View, instance: int) -> _Silhouette | None:
    assert view.depth_m is not None
    depth_m = np.where(view.depth_m > 0, view.depth_m, np.float32(np.inf))
    mask = ((view.instances == instance) & np.isfinite(depth_m)).view(np.uint8)
    return _Silhouette(view, depth_m, mask) if mask.any() else None


def _misfit_px(old: _Silhouette, new: _Silhouette, shifts: Floats) -> Floats:
    shifts = shifts[..., None, :]
    return np.concatenate([new.misfit_px(old.points + shifts), old.misfit_px(new.points - shifts)], axis=-1)


def _fit(old: _Silhouette, new: _Silhouette, shift: Floats, axes: Floats) -> Floats:
    """Gauss-Newton along `axes`, with a line search."""
    nudges = axes * min(old.metres_per_px, new.metres_per_px) / 4
    for _ in range(25):
        misfit = _misfit_px(old, new, shift + np.vstack([np.zeros(3), nudges, -nudges]))
        slopes = (misfit[1 : 1 + len(axes)] - misfit[1 + len(axes) :]) / 2
        slopes[np.abs(slopes) > 1] = 0  # the point crossed into hiding, which says nothing about the direction
        step = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(len(axes)), -slopes @ misfit[0]) @ nudges
        tries = shift + np.array([0, 0.25, 0.5, 1, 2])[:, None] * step
        best = tries[np.hypot(1, _misfit_px(old, new, tries)).sum(axis=1).argmin()]
        moved, shift = np.linalg.norm(best - shift), best
        if moved < new.metres_per_px / 50:
            break
    return shift


def estimate_shift(before: View, after: View, instance: int, *, may_be_fixed: bool) -> Floats | None:
    """The instance's translation in the world, or None if the two views do not settle it."""
    old, new = _silhouette(before, instance), _silhouette(after, instance)
    if old is None or new is None:
        return None

    def worst_px(shift: Floats, percentile: float) -> float:
        return float(np.percentile(_misfit_px(old, new, shift), percentile))

    measurable = bool((old.ends & new.ends).any())
    if (measurable or may_be_fixed) and worst_px(np.zeros(3), 98) < 0.9:
        return np.zeros(3)
    if not measurable:
        return None
    shift = _fit(old, new, (new.centre - old.centre) * (1, 0, 1), _HORIZONTAL)
    if worst_px(shift, 95) > 1:
        shift = _fit(old, new, shift, _ANY)
    return shift if worst_px(shift, 80) < max(1.5, 0.15 * min(old.size_px, new.size_px)) else None
