"""Pictures straight from a decoder's planes, scaled before their colours are converted."""

from __future__ import annotations

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from vadframe.arrays import Bytes, Floats
from vadframe.video.clip import Picture, View
from vadframe.video.pictures import cropped, fit

LAYOUTS = {f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444, 440, 411)}

_BT601 = (0.299, 0.114)
# The shares of red and blue in luma, by FFmpeg's number for a colour space: BT.709 and BT.2020.
_OTHER_SPACES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}


def picture_from_planes(image: av.VideoFrame, view: View) -> Picture:
    """Grey is full-range BT.601 luma, as in OpenCV, which a video's own Y plane seldom is."""
    full_range = image.color_range == ColorRange.JPEG or "j" in image.format.name
    shares = _OTHER_SPACES.get(image.colorspace, _BT601)
    to_rgb, to_grey = _conversions(*shares, full_range)
    luma = fit(_plane(image, 0), view)
    # Colour is smooth and weighs little, so it is sampled and not averaged.
    chroma = [cropped(_plane(image, nth), view) for nth in (1, 2)]
    if shares == _BT601:
        gain, of_blue, of_red, offset = to_grey.tolist()
        offset += 128 * (of_blue + of_red)
        grey = np.asarray(cv2.addWeighted(luma, gain, luma, 0, offset), np.uint8)
    else:
        from vadframe.video.shrinking import tinted  # numba is slow to import

        grey = tinted(luma, chroma[0], chroma[1], to_grey.astype(np.float32))
    if not view.colour:
        return Picture(grey)
    colours = [cv2.resize(plane, (view.width, view.height)) for plane in chroma]
    return Picture(grey, np.asarray(cv2.transform(cv2.merge([luma, *colours]), to_rgb)))


@cache
def _conversions(red: float, blue: float, full_range: bool) -> tuple[Floats, Floats]:
    """What to multiply (Y, Cb, Cr, 1) by for RGB, and for grey."""
    luma = np.array([red, 1 - red - blue, blue])
    from_rgb = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    spans, black = ((255, 255, 255), 0) if full_range else ((219, 224, 224), 16)
    linear = np.linalg.inv(from_rgb) * 255 / spans
    to_rgb = np.column_stack([linear, -linear @ (black, 128, 128)])
    return to_rgb, (_BT601[0], 1 - sum(_BT601), _BT601[1]) @ to_rgb


def _plane(image: av.VideoFrame, nth: int) -> Bytes:
    plane = image.planes[nth]
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]
