"""Telling a repeated frame from a new one, also after lossy compression."""

import math

import cv2

from vadframe.arrays import Bytes
from vadframe.engine.job import read_only

_LONGEST_HOLD_SECONDS, _LEAST_DROPPED = 0.5, 4
_CHANGED_LEVELS = 12
_MOVING_PIXELS = 30
_REENCODING_SHARE = 0.0005
"""The share of its pixels that compression may change in a repeated frame."""


def most_dropped(fps: float | None) -> int:
    """A longer run of repeats is no slow camera, but a still scene or a freeze, and is scored."""
    return max(_LEAST_DROPPED, math.ceil((fps or 0) * _LONGEST_HOLD_SECONDS) - 1)


class Repeats:
    def __init__(self, fps: float | None) -> None:
        self._most = most_dropped(fps)
        self._last: Bytes | None = None
        self._last_step: tuple[Bytes, Bytes] | None = None
        self._run = 0

    def drops(self, grey: Bytes) -> tuple[bool, bool]:
        """Whether to drop this frame, and whether it is the jump that ends a freeze."""
        last = self._last
        if last is None:
            self._last = grey
            return False, False
        if self._repeats(last, grey):
            self._run += 1
            if self._run <= self._most:
                return True, False
            self._last = grey
            return False, False
        jump = self._run > self._most and moved(last, grey)
        self._last, self._last_step, self._run = grey, (last, grey), 0
        return False, jump

    def _repeats(self, last: Bytes, grey: Bytes) -> bool:
        """Whether the frame is identical, or nearly so right after clear motion."""
        allowed = int(_REENCODING_SHARE * grey.size)
        changed = _changed(last, grey, allowed + 1)
        if not changed and not cv2.norm(last, grey, cv2.NORM_INF):
            return True
        step = self._last_step
        if changed > allowed or step is None:
            return False
        clear = _MOVING_PIXELS * max(changed, 1)
        return _changed(*step, clear) >= clear


def moved(one: Bytes, other: Bytes) -> bool:
    """Whether two frames differ by more than noise."""
    return _changed(one, other, _MOVING_PIXELS) >= _MOVING_PIXELS


def _changed(one: Bytes, other: Bytes, enough: int) -> int:
    from vadframe.kernels import count_changed  # numba is slow to import

    return count_changed(read_only(one.ravel()), read_only(other.ravel()), _CHANGED_LEVELS, enough)
