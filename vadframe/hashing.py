"""Content hashes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import xxhash


def digest(*parts: Any) -> str:
    """A hash of arrays, bytes and JSON values."""
    hasher = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            data = part if isinstance(part, bytes) else json.dumps(part).encode()
            hasher.update(b"%d:%b" % (len(data), data))
    return hasher.hexdigest()


def digest_path(path: Path) -> str:
    """A hash of a file's bytes, or of a folder's files, wherever it lies."""
    hasher = xxhash.xxh3_128()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        inner = file.relative_to(path)
        if file.is_file() and not any(part.startswith(".") for part in inner.parts):
            hasher.update(inner.as_posix().encode(errors="surrogateescape"))
            with file.open("rb") as stream:
                while block := stream.read(1 << 22):
                    hasher.update(block)
    return hasher.hexdigest()
