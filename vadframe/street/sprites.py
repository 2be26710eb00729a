"""People and vehicles, drawn facing right, in metres from the ground below their middle."""

from __future__ import annotations

from math import cos, pi, sin
from typing import Protocol

import cv2
import numpy as np

from vadframe.arrays import Bytes
from vadframe.street.backdrop import Colour, grain

Point = tuple[float, float]
_BITS = 4  # OpenCV's fixed-point coordinates.
_SKINS = ((236, 190, 158), (204, 150, 112), (150, 102, 72), (108, 72, 52))
_HAIR = ((36, 28, 24), (84, 56, 34), (150, 112, 60), (120, 118, 116))
_TROUSERS = ((42, 54, 88), (44, 44, 50), (92, 72, 54), (62, 84, 120), (74, 80, 68))
_COATS = (
    (184, 52, 48), (48, 96, 168), (228, 180, 56), (52, 122, 98),
    (226, 226, 220), (118, 70, 138), (216, 112, 48), (58, 62, 72),
)  # fmt: skip


class Sheet:
    """A transparent canvas, in premultiplied RGBA."""

    def __init__(self, reach: float, height: float, density: float) -> None:
        self.density = density
        """Pixels a metre."""
        self.origin = reach * density, height * density
        """The pixel of the point (0, 0)."""
        shape = round((height + 0.16) * density), round(2 * reach * density), 4
        self.pixels: Bytes = np.zeros(shape, np.uint8)

    def _at(self, point: Point) -> tuple[int, int]:
        x, y = self.origin[0] + point[0] * self.density, self.origin[1] - point[1] * self.density
        return round(x * 2**_BITS), round(y * 2**_BITS)

    def stroke(self, points: list[Point], width: float, colour: Colour) -> None:
        path = np.array([self._at(point) for point in points], np.int32)
        thickness = max(1, round(width * self.density))
        cv2.polylines(self.pixels, [path], False, (*colour, 255), thickness, cv2.LINE_8, _BITS)

    def fill(self, points: list[Point], colour: Colour, alpha: int = 255) -> None:
        outline = np.array([self._at(point) for point in points], np.int32)
        cv2.fillConvexPoly(self.pixels, outline, (*colour, alpha), cv2.LINE_8, _BITS)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        size = round(radius * self.density * 2**_BITS)
        cv2.circle(self.pixels, self._at(centre), size, (*colour, 255), -1, cv2.LINE_8, _BITS)

    def shadow(self, reach: float) -> None:
        ends, sides = reach + 0.12, reach - 0.1
        outline = [(-ends, 0), (-sides, 0.09), (sides, 0.09), (ends, 0), (sides, -0.1)]
        self.fill([*outline, (-sides, -0.1)], (0, 0, 0), alpha=64)


class Sprite(Protocol):
    label: str
    half_length: float

    def draw(self, travelled: float, density: float) -> Sheet:
        """Its pose after so many metres."""


class _Textured:
    """A pattern that travels with its wearer, so that flow has something to follow."""

    def __init__(self, rng: np.random.Generator, cells: tuple[int, int], contrast: float) -> None:
        self._pattern = np.clip(200 + 200 * contrast * grain(rng, cells, cells), 0, 255)
        self._scaled: Bytes = np.empty(0, np.uint8)

    def _texture(self, sheet: Sheet) -> Sheet:
        scaled = self._scaled
        if scaled.shape != sheet.pixels.shape:
            light = cv2.resize(self._pattern.astype(np.uint8), sheet.pixels.shape[1::-1])
            self._scaled = scaled = np.dstack([light, light, light, np.full_like(light, 200)])
        cv2.multiply(sheet.pixels, scaled, sheet.pixels, 1 / 200)
        return sheet


class Person(_Textured):
    label = "person"
    half_length = 0.2

    def __init__(self, rng: np.random.Generator, running: bool = False) -> None:
        super().__init__(rng, (14, 22), 0.16)
        self._skin, self._hair, self._trousers, self._coat = (
            palette[rng.integers(len(palette))] for palette in (_SKINS, _HAIR, _TROUSERS, _COATS)
        )
        self._phase = rng.uniform(0, 2 * pi)
        self._stride, self._swing, self._lean, self._elbow = (
            (2.5, 0.72, 0.14, 1.5) if running else (1.3, 0.36, 0.02, 0.3)
        )

    def draw(self, travelled: float, density: float) -> Sheet:
        sheet = Sheet(0.9 if self._lean > 0.1 else 0.56, 1.86, density)
        phase = self._phase + 2 * pi * travelled / self._stride
        hip = (0.0, 0.89 + 0.015 * cos(2 * phase))
        shoulder = (self._lean, hip[1] + 0.47)
        sheet.shadow(0.26)
        self._arm(sheet, shoulder, phase, 0.6)
        self._leg(sheet, hip, phase + pi, 0.7)
        self._leg(sheet, hip, phase, 1.0)
        sheet.stroke([(0, hip[1] + 0.1), (shoulder[0], shoulder[1] - 0.05)], 0.33, self._coat)
        self._arm(sheet, shoulder, phase + pi, 0.78)
        x, y = 1.4 * self._lean, shoulder[1] + 0.26
        sheet.disc((x - 0.01, y + 0.02), 0.125, self._hair)
        sheet.disc((x + 0.03, y - 0.02), 0.1, self._skin)
        return self._texture(sheet)

    def _leg(self, sheet: Sheet, hip: Point, phase: float, light: float) -> None:
        thigh = self._swing * (sin(phase) + 0.15)
        knee = _reach(hip, thigh, 0.42)
        ankle = _reach(knee, thigh - self._swing * (1 + cos(phase + 0.6)), 0.42)
        sheet.stroke([hip, knee, ankle], 0.15, tuple(c * light for c in self._trousers))
        sheet.stroke([ankle, (ankle[0] + 0.1, ankle[1] - 0.02)], 0.09, (30, 28, 28))

    def _arm(self, sheet: Sheet, shoulder: Point, phase: float, light: float) -> None:
        angle = self._swing * sin(phase)
        elbow = _reach(shoulder, angle, 0.27)
        hand = _reach(elbow, angle + self._elbow, 0.26)
        sheet.stroke([shoulder, elbow, hand], 0.1, tuple(c * light for c in self._coat))
        sheet.disc(hand, 0.05, self._skin)


class Van(_Textured):
    label = "car"
    half_length = 1.9

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng, (34, 18), 0.07)
        self._paint = _COATS[rng.integers(4)]

    def draw(self, travelled: float, density: float) -> Sheet:
        sheet = Sheet(2.15, 2.05, density)
        white, glass, dark = (224, 224, 218), (54, 74, 92), (34, 34, 38)
        sheet.shadow(1.95)
        sheet.fill([(-1.9, 1.0), (-1.86, 1.9), (1.0, 1.9), (1.55, 1.15), (1.88, 1.0)], white)
        sheet.fill([(-1.86, 1.9), (-1.76, 2.0), (0.9, 2.0), (1.0, 1.9)], (186, 188, 188))
        sheet.fill([(-1.9, 0.3), (-1.9, 1.05), (1.86, 1.05), (1.9, 0.3)], self._paint)
        sheet.fill([(0.42, 1.2), (0.42, 1.76), (0.92, 1.76), (1.33, 1.2)], glass)
        for x in (-1.7, -1.0, -0.3):
            sheet.fill([(x, 1.2), (x, 1.76), (x + 0.56, 1.76), (x + 0.56, 1.2)], glass)
            sheet.stroke([(x + 0.64, 0.4), (x + 0.64, 1.03)], 0.03, dark)
            sheet.stroke([(x + 0.34, 0.9), (x + 0.5, 0.9)], 0.05, white)
        sheet.stroke([(-1.9, 0.36), (1.9, 0.36)], 0.13, (70, 70, 74))
        sheet.disc((1.76, 0.82), 0.1, (250, 232, 160))
        for x in (-1.15, 1.15):
            sheet.disc((x, 0.33), 0.35, dark)
            sheet.disc((x, 0.33), 0.18, (176, 178, 182))
        return self._texture(sheet)


def _reach(joint: Point, angle: float, length: float) -> Point:
    """The far end of a limb that hangs `angle` radians forward of straight down."""
    return joint[0] + length * sin(angle), joint[1] - length * cos(angle)
