"""Footage whose frames stand alone: arrays, and folders of images."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np

from vadframe.arrays import Array, Floats
from vadframe.errors import UserError
from vadframe.video.clip import Frame, Picture, View
from vadframe.video.listing import frame_names, list_sources
from vadframe.video.pictures import SIZE_LIMIT, check_same_shape, check_size, picture_of
from vadframe.video.stored import Store

# OpenCV prints its codecs' complaints on every read of a damaged image, which we report once.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)

SMALL_TIFF_BYTES = 2**17
"""Such a file decodes as fast as its header is parsed, and cannot unpack to much."""


class Stills(Store):
    def read(self, start: int, stop: int, notes: list[str], threads: int) -> Iterator[Frame]:
        for number in range(start, stop):
            yield Frame(
                number, number / self.fps if self.fps else None, partial(self._render, number)
            )

    def times(self) -> Floats | None:
        return np.arange(len(self)) / self.fps if self.fps else None

    def _render(self, number: int, view: View) -> Picture | None:
        pixels = self.pixels(number)
        return None if pixels is None else picture_of(pixels, view)


class ArrayStore(Stills):
    def __init__(self, array: Array, fps: float | None) -> None:
        if array.dtype not in (np.uint8, np.uint16):
            raise UserError(
                f"An array of frames must be uint8 (0 to 255) or uint16, not {array.dtype}."
            )
        # One RGB image, (H, W, 3), would pass for H grey frames that are 3 pixels wide.
        if not (array.ndim == 3 and array.shape[2] > 4) and array.shape[3:] != (3,):
            raise UserError(
                f"An array of frames must be (T, H, W) or RGB (T, H, W, 3), not {array.shape}."
            )
        if not len(array):
            raise UserError("The array has no frames.")
        self._array, self.fps, self.deep = array, fps, array.dtype != np.uint8
        self.height, self.width = array.shape[1:3]
        check_size("The array", self.width, self.height)

    def __len__(self) -> int:
        return len(self._array)

    def pixels(self, number: int) -> Array:
        return np.asarray(self._array[number])

    def content(self) -> Iterator[bytes]:
        yield repr((self._array.shape, self.deep)).encode()
        for frame in self._array:
            yield frame.tobytes()


class FolderStore(Stills):
    def __init__(self, folder: Path, fps: float | None) -> None:
        self._folder, self.fps = folder.absolute(), fps
        self._names, self._strays = frame_names(os.listdir(folder))  # noqa: PTH208
        if not self._names:
            inside = [source for source in list_sources(folder) if source.path != folder]
            advice = (
                f"Give one of its clips, such as {inside[0].path}" if inside else "Nor any video"
            )
            raise UserError(f"{folder} holds no images of frames. {advice}.")
        images = (read_image(self._folder / name) for name in self._names)
        first = next((image for image in images if image is not None), None)
        if first is None:
            raise UserError(f"{folder}: none of its {len(self._names)} images can be decoded.")
        self.height, self.width = first.shape[:2]
        self.deep = first.dtype != np.uint8

    def __len__(self) -> int:
        return len(self._names)

    def read(self, start: int, stop: int, notes: list[str], threads: int) -> Iterator[Frame]:
        if self._strays:
            notes.append(
                f"left out {len(self._strays)} image(s) not named like the frames, "
                f"such as {self._strays[0]}"
            )
        return super().read(start, stop, notes, threads)

    def pixels(self, number: int) -> Array | None:
        path = self._folder / self._names[number]
        image = read_image(path)
        if image is not None:
            check_same_shape(str(path), (image.shape[1], image.shape[0]), (self.width, self.height))
        return image

    def content(self) -> Iterator[bytes]:
        for name in self._names:
            data = _read_bytes(f"{self._folder}/{name}")
            yield len(data).to_bytes(8)
            yield data


def read_image(path: Path) -> Array | None:
    """Upright grey or RGB pixels at their stored depth, without alpha. None if it is damaged."""
    data = _read_bytes(path)
    if not data:
        return None
    if len(data) > SMALL_TIFF_BYTES or not data.startswith((b"II*", b"MM")):
        _check_header(path, data)
    # `imread` would fill the missing half of a JPEG with grey; `imdecode` refuses it.
    try:
        image = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        )
    except cv2.error:
        return None
    if image is None:
        return None
    check_size(str(path), image.shape[1], image.shape[0])
    if image.dtype not in (np.uint8, np.uint16):
        image = image.astype(np.float32)
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def _check_header(path: Path, data: bytes) -> None:
    """Refuse a huge image before it is unpacked. OpenCV cannot read a header alone."""
    from PIL import Image

    try:
        check_size(str(path), *Image.open(BytesIO(data)).size)
    except Image.DecompressionBombError as error:
        raise UserError(f"{path} is too large. {SIZE_LIMIT}") from error
    except (OSError, ValueError):
        return  # Whether it is damaged is for the decoder to say.


def _read_bytes(path: str | Path) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
