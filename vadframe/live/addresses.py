"""Tell live sources from files, and name them without giving away a password."""

from __future__ import annotations

import os
import re

from vadframe.errors import UserError

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "rtp", "udp", "tcp", "srt")


def is_address(text: str) -> bool:
    """Whether this is meant as a URL, however badly typed."""
    return bool(re.search(r"://|:.*@|^\w{3,}:/", text)) and not os.path.exists(text)  # noqa: PTH110


def camera_number(text: str) -> int | None:
    """The number in `0` or `/dev/video0`. A file or folder named `0` comes first."""
    if text.isdecimal() and not os.path.exists(text):  # noqa: PTH110
        return int(text)
    device = re.fullmatch(r"/dev/video([0-9]+)", os.path.realpath(text))
    return int(device[1]) if device else None


def public_name(url: str) -> str:
    """The scheme and host alone: cameras also take passwords in the path and in the query."""
    scheme, _, rest = url.partition("://")
    if scheme not in SCHEMES:
        raise UserError(f"A stream's address starts with one of {'://, '.join(SCHEMES)}://.")
    authority, *tail = re.split(r"[/?#]", rest, maxsplit=1)
    host = authority.rpartition("@")[2]
    # With an @ further on, what looks like the host may be the first half of a password.
    is_plain = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]+)?", host) and "@" not in str(tail)
    return f"{scheme}://{host if is_plain else '…'}"
