"""Turn decoded pixels into the picture that a view asks for. Every kind of source ends here."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from vadframe.arrays import Array, Bytes
from vadframe.errors import UserError
from vadframe.video.clip import Picture, View

MAX_PIXELS = 8192 * 8192
SIZE_LIMIT = f"The limit is {MAX_PIXELS:,} pixels a frame (8192 × 8192)."
ASPECT_TOLERANCE = 0.02


def check_size(label: str, width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise UserError(f"{label} is {width} × {height}. {SIZE_LIMIT}")


def same_aspect(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= ASPECT_TOLERANCE


def check_same_shape(label: str, size: tuple[int, int], first: tuple[int, int]) -> None:
    """Frames of another resolution are scaled, but another shape is another scene."""
    if not same_aspect(size, first):
        raise UserError(
            f"{label} is {size[0]} × {size[1]}, but the clip's first frame is "
            f"{first[0]} × {first[1]}. A clip's frames must have one aspect ratio."
        )


def picture_of(pixels: Array, view: View) -> Picture:
    """`pixels` is upright, and grey (H, W) or RGB (H, W, 3)."""
    is_grey = pixels.ndim == 2
    grey = _to_bytes(
        fit(pixels if is_grey else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), view), view
    )
    if not view.colour:
        return Picture(grey)
    if is_grey:
        return Picture(grey, np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)))
    return Picture(grey, _to_bytes(fit(pixels, view), view))


def cropped(pixels: Array, view: View) -> Array:
    x0, y0, x1, y1 = view.crop
    return pixels[_between(y0, y1, pixels.shape[0]), _between(x0, x1, pixels.shape[1])]


def fit(pixels: Array, view: View) -> Array:
    """The view's crop at the view's size. A whole frame of that size is not copied."""
    part = whole = cropped(pixels, view)
    if part.shape[:2] == (view.height, view.width):
        part.flags.writeable = False
        return part if part.size == pixels.size else part.copy()  # A crop would hold all of it.
    if part.ndim == 2 and part.dtype == np.uint8 and _divides(part, 4, view):
        from vadframe.video.shrinking import quartered  # numba is slow to import

        part = quartered(part)
    # OpenCV averages 2 × 2 blocks many times faster than areas of any other size.
    while _divides(part, 2, view):
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # What has been halved is smooth enough to interpolate the rest of the way.
    averaged = part.shape[1] > view.width if part is whole else part.shape[1] >= 2 * view.width
    how = cv2.INTER_AREA if averaged else cv2.INTER_LINEAR
    return cv2.resize(part, (view.width, view.height), interpolation=how)


def _divides(pixels: Array, side: int, view: View) -> bool:
    """Whether the pixels are whole blocks of this side, and no fewer than the view needs."""
    sizes = zip(pixels.shape[:2], (view.height, view.width), strict=True)
    return all(size % side == 0 and size >= side * wanted for size, wanted in sizes)


def levels_of(samples: Iterable[Array]) -> tuple[float, float] | None:
    """A range that holds these deep frames with room to spare, leaving out stuck pixels."""
    smooth = (cv2.medianBlur(np.ascontiguousarray(pixels), 3) for pixels in samples)
    finite = (pixels[np.isfinite(pixels)] for pixels in smooth)
    ranges = [(values.min(), values.max()) for values in finite if values.size]
    if not ranges:
        return None
    low, high = float(np.min(ranges)), float(np.max(ranges))
    if low >= 0 and 2**15 < high - low < 2**16:
        return 0.0, 65535.0  # An ordinary picture: it comes out as its 8-bit copy would.
    room = (high - low) / 4 or 1.0
    return low - room, high + room


def _between(low: float, high: float, size: int) -> slice:
    first = min(round(low * size), size - 1)
    return slice(first, max(round(high * size), first + 1))


def _to_bytes(pixels: Array, view: View) -> Bytes:
    if pixels.dtype == np.uint8:
        return pixels
    low, high = view.levels or (0.0, 65535.0)
    scaled = (pixels.astype(np.float32) - low) * (255 / (high - low))
    return np.asarray(np.nan_to_num(scaled).clip(0, 255).round(), np.uint8)
