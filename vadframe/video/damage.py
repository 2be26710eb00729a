"""How far a bad packet reaches.

Frames are predicted from one another, so its flaw appears at once and stays until the next key
frame, where it vanishes at once. Both moments look like fast motion.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from av import VideoFrame
from av.video.frame import PictureType

Tag = TypeVar("Tag")

_LONGEST_GROUP = 17


def screened(
    decoded: Iterable[tuple[Tag, VideoFrame | None]],
) -> Iterator[tuple[Tag, VideoFrame | None, bool]]:
    """Each frame, or None if it is unfit to use, and whether a flaw comes or goes with it."""
    after_damage = flawed = False
    for group in _groups(decoded):
        spoilt = any(image is None or image.is_corrupt for _, image in group)
        for tag, image in group:
            # B-frames are shown before a frame that they are predicted from.
            if image is None or image.is_corrupt or (spoilt and image.pict_type == PictureType.B):
                after_damage = True
                yield tag, None, False
                continue
            cut = flawed if image.key_frame else after_damage
            flawed, after_damage = not image.key_frame and (flawed or after_damage), False
            yield tag, image, cut


def _groups(
    decoded: Iterable[tuple[Tag, VideoFrame | None]],
) -> Iterator[list[tuple[Tag, VideoFrame | None]]]:
    """Each run of B-frames and lost frames, with the frame that ends it."""
    group = []
    for tag, image in decoded:
        group.append((tag, image))
        if (image and image.pict_type != PictureType.B) or len(group) == _LONGEST_GROUP:
            yield group
            group = []
    yield group
