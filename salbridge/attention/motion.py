"""Finds how far an object moved between two frames, from its instance mask and depth alone.

The centre of the mask will not do: it shifts as the object shows another side, leaves the frame or
passes behind a pole. Instead, each frame's surface points, once moved, must not lie where the other
frame saw empty space: outside the silhouette, or in front of the surface.
"""

import cv2
import numpy as np

from salbridge.attention.views import View
from salbridge.bridge.geometry import Floats, unit

_POINTS = 250  # from the outline, and as many from the whole mask
_OCCLUDER_M = 0.3
_HORIZONTAL, _ANY = np.eye(3)[::2], np.eye(3)
_SLIDES_PX = np.outer((-1, 1), (0.4, 1, 2.5, 6, 15)).ravel()
_CROSS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class _Silhouette:
    def __init__(self, view: View, depth_m: np.ndarray, mask: np.ndarray) -> None:
        self.camera, self.depth_m, self.mask = view.camera, depth_m, mask
        self.distance_px = cv2.distanceTransform(1 - mask, cv2.DIST_L2, cv2.DIST_MASK_3)
        left, top, width, height = cv2.boundingRect(mask)
        self.size_px = min(width, height)
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        self.front_m = np.full(mask.shape, np.inf, np.float32)
        own_depth_m = np.where(mask[box], depth_m[box], np.float32(np.inf))
        self.front_m[box] = cv2.erode(own_depth_m, _NEIGHBOURS, borderType=cv2.BORDER_REPLICATE)
        whole, outline = np.argwhere(mask[box]), np.argwhere(mask[box] - cv2.erode(mask[box], _NEIGHBOURS))
        picked = [pixels[:: len(pixels) // _POINTS + 1] for pixels in (whole, outline)]
        rows, columns = (np.concatenate(picked) + np.array([box[0].start, box[1].start])).T
        self.points = self.camera.unproject(np.stack([columns, rows], axis=1) + 0.5, depth_m[rows, columns])
        self.points += self._to_edge(rows, columns)
        self.centre = self.points[: len(picked[0])].mean(axis=0)
        self.metres_per_px = float(np.median(depth_m[rows, columns]) / self.camera.lens.focal[0])
        self.ends = np.array([self._ends_at(left, left - 1), self._ends_at(left + width - 1, left + width)])

    def _to_edge(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        """An outline pixel's centre lies half a pixel inside the true edge, which on a slanting face is a long way."""
        last = self.mask.shape[1] - 1
        inwards = (
            self.mask[rows, np.minimum(columns + 1, last)].astype(int) - self.mask[rows, np.maximum(columns - 1, 0)]
        )
        inner = np.clip(columns + inwards, 0, last)
        neighbours = self.camera.unproject(np.stack([inner, rows], axis=1) + 0.5, self.depth_m[rows, inner])
        half_step = (self.points - neighbours) / 2
        return np.where(np.linalg.norm(half_step, axis=1, keepdims=True) < _OCCLUDER_M, half_step, 0)

    def _ends_at(self, column: int, beyond: int) -> bool:
        """Whether the object itself ends here, rather than the frame or the view of it."""
        if not 0 <= beyond < self.mask.shape[1]:
            return False
        rows = self.mask[:, column] > 0
        return bool((self.depth_m[rows, beyond] < self.depth_m[rows, column] - _OCCLUDER_M).mean() < 0.5)

    def faces(self, pixels: Floats) -> tuple[Floats, Floats]:
        """The surface point at each pixel's centre, and its normal. NaN where the surface is not flat."""
        lens = self.camera.lens
        centres = np.clip(np.nan_to_num(pixels), 1, (lens.width - 2, lens.height - 2)).astype(int)
        cross = centres[:, None] + _CROSS
        at = cross[..., 1].clip(0, lens.height - 1), cross[..., 0].clip(0, lens.width - 1)
        points = self.camera.unproject(cross + 0.5, np.where(self.mask[at], self.depth_m[at], np.nan))
        normals = unit(np.cross(points[:, 1] - points[:, 2], points[:, 3] - points[:, 4]))
        bulge_m = np.abs(np.einsum("pnk,pk->pn", points - points[:, :1], normals)).max(axis=1, keepdims=True)
        return points[:, 0], np.where(bulge_m < self.metres_per_px / 50, normals, np.nan)

    def misfit_px(self, points: Floats) -> Floats:
        lens, local = self.camera.lens, self.camera.to_local(points)
        pixels, depth_m = lens.project(local), -local[..., 2]
        seen = lens.contains(pixels)
        pixels = np.where(seen[..., None], pixels, 0)
        at = pixels[..., 1].astype(int), pixels[..., 0].astype(int)
        hidden = (self.mask[at] == 0) & (self.depth_m[at] < depth_m - _OCCLUDER_M)
        in_front = np.nan_to_num(self.front_m[at] - depth_m, posinf=0).clip(0) * lens.focal[0] / np.abs(depth_m)
        return np.where(seen & ~hidden, np.hypot((_bilinear(self.distance_px, pixels) - 0.5).clip(0), in_front), 0)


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
    """Gauss-Newton along `axes`. The line search also slides along the way travelled, where the fit is loosest."""
    nudges = axes * min(old.metres_per_px, new.metres_per_px) / 4
    for _ in range(25):
        misfit = _misfit_px(old, new, shift + np.vstack([np.zeros(3), nudges, -nudges]))
        ahead, behind = misfit[1 : 1 + len(axes)] - misfit[0], misfit[0] - misfit[1 + len(axes) :]
        slopes = np.where(np.abs(ahead) < np.abs(behind), ahead, behind)  # the other may be a jump into hiding
        step = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(len(axes)), -slopes @ misfit[0]) @ nudges
        travel = shift / max(float(np.linalg.norm(shift)), 1e-9) * new.metres_per_px
        tries = shift + np.vstack([np.outer((0, 0.25, 0.5, 1, 2), step), np.outer(_SLIDES_PX, travel)])
        best = tries[np.hypot(1, _misfit_px(old, new, tries)).sum(axis=1).argmin()]
        moved, shift = np.linalg.norm(best - shift), best
        if moved < new.metres_per_px / 50:
            break
    return shift


def _align_faces(old: _Silhouette, new: _Silhouette, shift: Floats) -> Floats:
    """An outline is known only to a pixel, but a flat face that both frames show gives its motion exactly."""
    points, normals = old.faces(old.camera.project(old.points))
    found, found_normals = new.faces(new.camera.project(points + shift))
    apart_m = ((found - points - shift) * normals).sum(axis=1)
    parallel = (normals * found_normals).sum(axis=1) > 0.999
    same = parallel & (np.abs(apart_m) < 2 * max(old.metres_per_px, new.metres_per_px))
    normals, damping = normals[same], 0.05 * np.eye(3)  # along directions that no face settles, the shift stays
    result: Floats = shift + np.linalg.solve(normals.T @ normals + damping, normals.T @ apart_m[same])
    return result


def estimate_shift(before: View, after: View, instance: int, *, may_be_fixed: bool) -> Floats | None:
    """The instance's translation in the world, or None if the two views do not settle it."""
    old, new = _silhouette(before, instance), _silhouette(after, instance)
    if old is None or new is None:
        return None

    def worst_px(shift: Floats, percentile: float) -> float:
        return float(np.percentile(_misfit_px(old, new, shift), percentile))

    measurable = bool((old.ends & new.ends).any())
    in_both = new.camera.lens.contains(new.camera.project(old.points)).mean() > 0.1
    if (measurable or may_be_fixed) and in_both and worst_px(np.zeros(3), 99.5) < 0.9:
        return np.zeros(3)
    if not measurable:
        return None
    shift = _fit(old, new, (new.centre - old.centre) * (1, 0, 1), _HORIZONTAL)
    if worst_px(shift, 95) > 1:
        shift = _fit(old, new, shift, _ANY)
    if worst_px(shift, 95) > max(1.5, 0.15 * min(old.size_px, new.size_px)):  # the slack is for limbs and turns
        return None
    return _align_faces(old, new, shift)
