"""What never moves: shop fronts, paving and a lawn."""

from functools import cache, lru_cache
from itertools import pairwise

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe.street import camera

Colour = tuple[float, ...]
_HEIGHT = 720
_WIDTH = round(_HEIGHT * camera.ASPECT)
_SHOPS = (  # Left edge, wall, awning.
    (0.00, (176, 112, 88), (52, 98, 84)),
    (0.36, (222, 205, 170), (168, 58, 54)),
    (0.78, (138, 156, 170), (226, 176, 72)),
    (1.14, (196, 150, 112), (58, 82, 128)),
)


@lru_cache(maxsize=4)
def backdrop(width: int, height: int) -> Bytes:
    """RGB (height, width, 3). Callers copy it before they draw."""
    method = cv2.INTER_AREA if width < _WIDTH else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(_painting(), (width, height), interpolation=method), np.uint8)


def grain(rng: np.random.Generator, size: tuple[int, int], cells: tuple[int, int]) -> Floats:
    """Smooth noise of about unit spread, `size` = (W, H), with `cells` blobs across and down."""
    coarse = rng.standard_normal(cells[::-1], np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


@cache
def _painting() -> Bytes:
    rng = np.random.default_rng(0)
    picture = np.zeros((_HEIGHT, _WIDTH, 3), np.uint8)
    _shops(picture)
    _paving(picture, rng)
    _lawn(picture, rng)
    for x in (0.36, 1.14):
        _tree(picture, rng, x)
    size = (_WIDTH, _HEIGHT)
    wear = 1 + 0.035 * grain(rng, size, (200, 180)) + 0.02 * grain(rng, size, (30, 36))
    return np.asarray(np.clip(picture * wear[..., None], 0, 255), np.uint8)


def _polygon(picture: Bytes, corners: list[tuple[float, float]], colour: Colour) -> None:
    points = np.rint(np.array(corners) * _HEIGHT).astype(np.int32)
    cv2.fillConvexPoly(picture, points, colour, cv2.LINE_AA)


def _block(picture: Bytes, x: float, y: float, width: float, height: float, colour: Colour) -> None:
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    _polygon(picture, corners, colour)


def _shade(colour: Colour, factor: float) -> Colour:
    return tuple(channel * factor for channel in colour)


def _shops(picture: Bytes) -> None:
    ground = camera.PATH[0]
    edges = [*(shop[0] for shop in _SHOPS), camera.ASPECT]
    for (left, wall, awning), right in zip(_SHOPS, edges[1:], strict=True):
        _block(picture, left, 0, right - left, ground, wall)
        _block(picture, left, 0, 0.004, ground, _shade(wall, 0.7))
        _block(picture, left, 0.148, right - left, 0.008, _shade(wall, 0.78))
        _block(picture, left, ground - 0.02, right - left, 0.02, _shade(wall, 0.62))
        for nth, x in enumerate(np.linspace(left + 0.04, right - 0.105, 3)):
            for y, tall in ((0.035, 0.085), (0.235, 0.135 if nth == 1 else 0.095)):
                _block(picture, x - 0.005, y - 0.005, 0.075, tall + 0.008, (232, 228, 218))
                _block(picture, x, y, 0.065, tall, (62, 80, 98))
                _polygon(picture, [(x, y), (x + 0.05, y), (x, y + 0.06)], (98, 122, 142))
                _block(picture, x + 0.031, y, 0.002, tall, (232, 228, 218))
        stripes = np.linspace(left + 0.025, right - 0.025, 16)
        for nth, (start, stop) in enumerate(pairwise(stripes)):
            cloth = (236, 230, 216) if nth % 2 else awning
            _block(picture, start, 0.182, stop - start, 0.034, cloth)
            _block(picture, start, 0.216, stop - start, 0.012, _shade(cloth, 0.8))


def _paving(picture: Bytes, rng: np.random.Generator) -> None:
    top, bottom = camera.PATH
    _block(picture, 0, top, camera.ASPECT, bottom - top, (150, 144, 136))
    distances = np.linspace(1 / (top - camera.HORIZON), 1 / (bottom - camera.HORIZON), 12)
    for far, near in pairwise(camera.HORIZON + 1 / distances):
        for across in np.arange(-14, 14, 0.8):
            outline = ((0.02, far + 0.002), (0.75, far + 0.002), (0.75, near), (0.02, near))
            slab = [(camera.column(across + dx, row), row - 0.001) for dx, row in outline]
            _polygon(picture, slab, _shade((182, 175, 164), rng.uniform(0.94, 1.06)))


def _lawn(picture: Bytes, rng: np.random.Generator) -> None:
    kerb = camera.PATH[1]
    lawn = picture[round(kerb * _HEIGHT) :]
    size = lawn.shape[1], lawn.shape[0]
    light = 1 + 0.08 * grain(rng, size, (360, 34)) + 0.05 * grain(rng, size, (24, 9))
    lawn[:] = light[..., None] * (96, 134, 70)
    _block(picture, 0, kerb, camera.ASPECT, 0.01, (210, 206, 196))
    _block(picture, 0, kerb + 0.01, camera.ASPECT, 0.005, (104, 104, 92))


def _tree(picture: Bytes, rng: np.random.Generator, x: float) -> None:
    foot = camera.PATH[0] + 0.02
    _block(picture, x - 0.006, 0.2, 0.012, foot - 0.2, (84, 64, 48))
    _block(picture, x - 0.026, foot - 0.022, 0.052, 0.026, (112, 108, 104))
    for nth in range(260):
        angle, reach = rng.uniform(0, 2 * np.pi), np.sqrt(rng.uniform())
        dx, dy = 0.07 * reach * np.cos(angle), 0.085 * reach * np.sin(angle)
        leaves = _shade((72, 118, 58), 0.6 + nth / 650 - 2 * (dx + dy) + rng.uniform(0, 0.25))
        centre = round((x + dx) * _HEIGHT), round((0.16 + dy) * _HEIGHT)
        cv2.circle(picture, centre, int(rng.integers(5, 12)), leaves, -1, cv2.LINE_AA)
