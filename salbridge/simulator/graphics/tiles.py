"""Paints the textures. Where a tile is transparent, its grey shades the surface's own colour."""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

SIDE = 256
SHOPS = ("APOTHEKE", "BACKHAUS", "METZGEREI", "BLUMEN", "GASTHAUS", "BUCHLADEN")
Ink = tuple[int, int, int, int]

_WHITE, _BLACK, _GLASS = (240, 240, 235, 255), (20, 20, 20, 255), (52, 68, 86, 255)
_BLUE, _RED, _GREEN, _YELLOW = (15, 75, 170, 255), (200, 25, 30, 255), (10, 115, 60, 255), (250, 205, 25, 255)
_OAK, _STONE, _SHADE = (74, 48, 32, 255), (226, 220, 206, 255), (190, 190, 190, 0)


class Tile(IntEnum):
    PLAIN = 0
    ASPHALT = auto()
    PAVING = auto()
    COBBLES = auto()
    ROOF = auto()
    LEAVES = auto()
    WINDOW = auto()
    SHUTTERS = auto()
    TIMBER = auto()
    DOOR = auto()
    SHOP = auto()
    AWNING = auto()
    NAMES = auto()
    CLOCK = auto()
    ZEBRA_SIGN = auto()
    BUS_SIGN = auto()
    LIMIT_SIGN = auto()
    PARKING_SIGN = auto()
    BICYCLE_SIGN = auto()
    GIVE_WAY_SIGN = auto()
    PRIORITY_SIGN = auto()
    KEEP_RIGHT_SIGN = auto()
    BICYCLE_MARK = auto()
    STANDING = auto()
    WALKING = auto()
    PLATE = auto()


class _Canvas:
    """Places are hundredths of the side, from the top left."""

    def __init__(self, ground: Ink = (255, 255, 255, 0)) -> None:
        self.pixels = np.full((SIDE, SIDE, 4), ground, np.uint8)

    @staticmethod
    def _points(places: ArrayLike) -> NDArray[np.int32]:
        return np.asarray(np.rint(np.reshape(places, (-1, 2)) * SIDE / 100), np.int32)

    def shape(self, ink: Ink, *places: float) -> None:
        cv2.fillPoly(self.pixels, [self._points(places)], ink, cv2.LINE_AA)

    def box(self, ink: Ink, left: float, top: float, right: float, bottom: float) -> None:
        (x0, y0), (x1, y1) = self._points([left, top, right, bottom])
        self.pixels[y0:y1, x0:x1] = ink

    def line(self, ink: Ink, width: float, *places: float) -> None:
        cv2.polylines(self.pixels, [self._points(places)], False, ink, max(1, round(width * SIDE / 100)), cv2.LINE_AA)

    def disc(self, ink: Ink, x: float, y: float, radius: float, width: float = 0) -> None:
        centre, thickness = self._points([x, y])[0].tolist(), round(width * SIDE / 100) or cv2.FILLED
        cv2.circle(self.pixels, centre, round(radius * SIDE / 100), ink, thickness, cv2.LINE_AA)

    def text(self, ink: Ink, text: str, left: float, top: float, right: float, bottom: float) -> None:
        """Stretched to fill the box."""
        letters = cv2.putText(
            np.zeros((120, 90 * len(text)), np.uint8), text, (9, 90), cv2.FONT_HERSHEY_DUPLEX, 2.5, 255, 5
        )
        x, y, width, height = cv2.boundingRect(letters)
        (x0, y0), (x1, y1) = self._points([left, top, right, bottom]).tolist()
        cover = cv2.resize(letters[y : y + height, x : x + width], (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA)
        part = self.pixels[y0:y1, x0:x1]
        part[:] = part + (np.array(ink, float) - part) * cover[..., None] / 255

    def mottle(self, cells: int, depth: float) -> None:
        noise = np.random.RandomState(cells).uniform(1 - depth, 1, (cells, cells))
        self.pixels[..., :3] = self.pixels[..., :3] * np.kron(noise, np.ones((SIDE // cells,) * 2))[..., None]

    def bond(self, count: int, joint: int, depth: float) -> None:
        """Stones in rows, each row shifted by half a stone."""
        step = SIDE // count
        self.mottle(count, depth)
        for offset in range(2):
            self.pixels[offset::step, :, :3] = self.pixels[:, offset::step, :3] = joint
        for top in range(0, SIDE, 2 * step):
            self.pixels[top : top + step] = np.roll(self.pixels[top : top + step], step // 2, axis=1)

    def window(self, left: float, top: float, right: float, bottom: float) -> None:
        middle, bar = (left + right) / 2, top + (bottom - top) * 0.3
        self.box(_WHITE, left, top, right, bottom)
        for x0, x1 in ((left + 2, middle - 1), (middle + 1, right - 2)):
            self.box((98, 122, 146, 255), x0, top + 2, x1, bar - 1)
            self.box(_GLASS, x0, bar + 1, x1, bottom - 2)
        self.shape(
            (170, 172, 170, 255), left + 2, bar + 1, left + 8, bar + 1, left + 3, bottom - 3, left + 2, bottom - 3
        )

    def figure(self, ink: Ink, x: float, y: float, scale: float, limbs: Sequence[tuple[float, ...]]) -> None:
        self.disc(ink, x, y - 32 * scale, 8 * scale)
        self.line(ink, 14 * scale, x, y - 16 * scale, x, y + 4 * scale)
        for limb in limbs:
            self.line(ink, 7 * scale, *(np.reshape(limb, (-1, 2)) * scale + (x, y)).ravel())

    def bicycle(self, ink: Ink) -> None:
        for x in (30, 70):
            self.disc(ink, x, 58, 13, 3.5)
        self.line(ink, 3.5, 30, 58, 42, 38, 64, 38, 50, 58, 30, 58)
        self.line(ink, 3.5, 50, 58, 40, 32, 35, 32, 46, 32)
        self.line(ink, 3.5, 70, 58, 62, 29, 55, 29)


_STRIDE = [(0, 4, -12, 20, -18, 38), (0, 4, 8, 22, 20, 36), (0, -18, -20, -4), (0, -18, 14, -8, 20, 2)]
_STAND = [(-4, 4, -5, 38), (4, 4, 5, 38), (-30, -17, 30, -17)]


def _paint(tile: Tile, c: _Canvas) -> None:
    whole = (0, 0, 100, 100)
    match tile:
        case Tile.ASPHALT:
            c.mottle(256, 0.16)
            c.mottle(64, 0.06)
        case Tile.PAVING:
            c.bond(8, 175, 0.12)
        case Tile.COBBLES:
            c.bond(16, 140, 0.3)
        case Tile.ROOF:
            c.bond(16, 150, 0.2)
        case Tile.LEAVES:
            c.mottle(64, 0.4)
            c.mottle(16, 0.35)
        case Tile.WINDOW:
            c.box(_SHADE, 0, 97, 100, 100)
            c.box(_STONE, 0, 93, 100, 97)
            c.box(_SHADE, 25, 11, 75, 14)
            c.box(_STONE, 27, 14, 73, 76)
            c.box(_STONE, 23, 7, 77, 11)
            c.window(31, 18, 69, 73)
            c.box(_SHADE, 25, 76, 75, 79)
        case Tile.SHUTTERS:
            c.window(33, 22, 67, 72)
            for left in (16, 68):
                c.box((46, 88, 62, 255), left, 22, left + 16, 72)
                for y in range(26, 70, 4):
                    c.box((30, 62, 44, 255), left + 2, y, left + 14, y + 1.2)
            c.box(_OAK, 31, 72, 69, 78)
            for x in range(34, 68, 4):
                c.disc((60, 110, 45, 255), x + 1, 71, 2.6)
                c.disc(_RED, x, 69 + x % 3, 1.7)
        case Tile.TIMBER:
            for beam in ((0, 0, 100, 4), (0, 95, 100, 100), (0, 68, 100, 73), (0, 0, 3, 100), (97, 0, 100, 100)):
                c.box(_OAK, *beam)
            for beam in (
                (28, 0, 28, 100),
                (72, 0, 72, 100),
                (3, 95, 26, 5),
                (97, 95, 74, 5),
                (30, 95, 70, 73),
                (30, 73, 70, 95),
            ):
                c.line(_OAK, 4.5, *beam)
            c.window(31, 22, 69, 68)
        case Tile.DOOR:
            c.box(_STONE, 22, 12, 78, 100)
            c.box(_OAK, 27, 17, 73, 97)
            for left in (31, 52):
                c.box(_GLASS, left, 22, left + 17, 55)
                c.box((56, 36, 24, 255), left, 62, left + 17, 91)
            c.box(_BLUE, 83, 30, 91, 36)
        case Tile.SHOP:
            c.box((45, 45, 48, 255), 5, 18, 95, 86)
            c.box((70, 88, 104, 255), 7, 20, 93, 84)
            c.shape((96, 116, 132, 255), 20, 20, 48, 20, 22, 83, 7, 83, 7, 52)
            goods = np.random.RandomState(3).randint(90, 230, (12, 3)).tolist()
            for index, (red, green, blue) in enumerate(goods):
                spot, shelf = 11 + index % 6 * 13.5, 60 + index // 6 * 20
                c.box((red, green * 4 // 5, blue // 2, 255), spot, shelf - 5 - red % 6, spot + 9, shelf)
            c.box(_SHADE, 0, 88, 100, 100)
        case Tile.AWNING:
            c.box(_WHITE, 0, 0, 50, 100)
        case Tile.NAMES:
            for index, name in enumerate(SHOPS):
                top, half = index * 100 / len(SHOPS), len(name) * 5
                c.box(_WHITE if index == 0 else (255, 255, 255, 0), 0, top, 100, top + 100 / len(SHOPS))
                c.text(_RED if index == 0 else _WHITE, name, 50 - half, top + 3.2, 50 + half, top + 13.4)
        case Tile.CLOCK:
            c.box(_BLACK, *whole)
            for turn in np.arange(12) * np.pi / 6:
                c.disc(_YELLOW, 50 + 41 * np.sin(turn), 50 + 41 * np.cos(turn), 3.5)
            c.line(_YELLOW, 4, 52, 26, 50, 50, 74, 24)
        case Tile.ZEBRA_SIGN:
            c.box(_WHITE, *whole)
            c.box(_BLUE, 3, 3, 97, 97)
            c.shape(_WHITE, 50, 10, 92, 86, 8, 86)
            for x in range(22, 76, 12):
                c.box(_BLACK, x, 78, x + 7, 84)
            c.figure(_BLACK, 50, 56, 0.55, _STRIDE)
        case Tile.BUS_SIGN:
            c.box(_GREEN, *whole)
            c.disc(_YELLOW, 50, 50, 39)
            c.text(_GREEN, "H", 31, 26, 69, 74)
        case Tile.LIMIT_SIGN:
            c.box(_RED, *whole)
            c.disc(_WHITE, 50, 50, 37)
            c.text(_BLACK, "50", 25, 31, 75, 69)
        case Tile.PARKING_SIGN:
            c.box(_WHITE, *whole)
            c.box(_BLUE, 3, 3, 97, 97)
            c.text(_WHITE, "P", 30, 17, 74, 83)
        case Tile.BICYCLE_SIGN:
            c.box(_BLUE, *whole)
            c.bicycle(_WHITE)
        case Tile.GIVE_WAY_SIGN:
            c.box(_RED, *whole)
            c.shape(_WHITE, 19, 18, 81, 18, 50, 74)
        case Tile.PRIORITY_SIGN:
            c.box(_WHITE, *whole)
            c.shape(_YELLOW, 50, 19, 81, 50, 50, 81, 19, 50)
        case Tile.KEEP_RIGHT_SIGN:
            c.box(_BLUE, *whole)
            c.line(_WHITE, 11, 28, 28, 62, 62)
            c.shape(_WHITE, 76, 76, 76, 42, 42, 76)
        case Tile.BICYCLE_MARK:
            c.box((235, 235, 235, 0), *whole)
            c.bicycle(_WHITE)
        case Tile.STANDING | Tile.WALKING:
            c.box(_BLACK, *whole)
            c.figure((255, 255, 255, 0), 50, 51, 1.0, _STAND if tile == Tile.STANDING else _STRIDE)
        case Tile.PLATE:
            c.box(_WHITE, *whole)
            c.box(_BLUE, 0, 0, 9, 100)
            c.text(_BLACK, "XY 000", 14, 18, 95, 82)


@cache
def all_tiles() -> NDArray[np.uint8]:
    canvases = [_Canvas() for _ in Tile]
    for tile, canvas in zip(Tile, canvases, strict=True):
        _paint(tile, canvas)
    return np.stack([canvas.pixels for canvas in canvases])
