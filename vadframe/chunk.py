"""Consecutive frames, with what has been computed from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vadframe.arrays import Array, Bools, Bytes, Floats, Ints


@dataclass(frozen=True)
class Objects:
    """Detections, a row an object, ordered by frame."""

    frame: Ints
    """(N,) index into the chunk."""
    boxes: Floats
    """(N, 4) as x0, y0, x1, y1 in the chunk's pixels."""
    label: Ints
    """(N,) index into `classes`."""
    confidence: Floats
    """(N,) from 0 to 1."""
    classes: tuple[str, ...]
    """Every class that the detector knows."""

    def __post_init__(self) -> None:
        count = len(self.frame)
        for name, dtype, shape in (
            ("frame", np.int64, (count,)),
            ("boxes", np.float32, (count, 4)),
            ("label", np.int64, (count,)),
            ("confidence", np.float32, (count,)),
        ):
            column = np.asarray(getattr(self, name), dtype)
            if column.shape != shape and (count or column.size):
                raise ValueError(f"objects' {name} has shape {column.shape}, not {shape}")
            object.__setattr__(self, name, column.reshape(shape))
        object.__setattr__(self, "classes", tuple(self.classes))
        if np.any(np.diff(self.frame) < 0):
            raise ValueError("objects must be ordered by frame")

    def __len__(self) -> int:
        return len(self.frame)

    def of_frames(self, frames: Ints) -> Objects:
        """The objects of a chunk made of these frames, which may repeat."""
        frame, rows = np.nonzero(frames[:, None] == self.frame)
        return Objects(
            frame, self.boxes[rows], self.label[rows], self.confidence[rows], self.classes
        )

    @staticmethod
    def join(parts: Sequence[Objects], lengths: Sequence[int]) -> Objects:
        """The objects of consecutive chunks with these numbers of frames."""
        starts = np.cumsum([0, *lengths[:-1]])
        return Objects(
            np.concatenate([part.frame + at for part, at in zip(parts, starts, strict=True)]),
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            parts[-1].classes,
        )


@dataclass(frozen=True)
class Chunk:
    """T consecutive frames at the model's size and rate, with no repeated frame or gap among them.

    Results are wanted for the frames in `core`. The others are the context of a stage's window.
    """

    arrays: Mapping[str, Array]
    """Everything that has one entry a frame; the properties below read it."""
    back: int = 0
    ahead: int = 0
    detections: Objects | None = field(default=None, repr=False)
    flow_stride: int = 1
    """The side of the blocks that share one stored flow vector."""

    @classmethod
    def of(cls, frames: Bytes, *, objects: Objects | None = None, **arrays: Array) -> Chunk:
        """A chunk made by hand, for tests: `Chunk.of(frames, flow=flow)`."""
        count = len(frames)
        defaults = {
            "steps": np.ones(count),
            "positions": np.arange(count),
            "examined": np.ones(count, bool),
        }
        return cls({"frames": frames, **defaults, **arrays}, detections=objects)

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def core(self) -> slice:
        return slice(self.back, len(self) - self.ahead)

    @property
    def shape(self) -> tuple[int, int]:
        """(H, W)."""
        return self.frames.shape[1], self.frames.shape[2]

    @property
    def frames(self) -> Bytes:
        """Grey uint8 (T, H, W)."""
        return self.arrays["frames"]

    @property
    def rgb(self) -> Bytes:
        """uint8 (T, H, W, 3)."""
        return self._declared("rgb")

    @cached_property
    def flow(self) -> Floats:
        """float32 (T, H, W, 2): pixels moved over the flow's lag, at the model's frame rate."""
        return per_pixel(self._declared("flow"), self.flow_stride, self.shape)

    def block_flow(self, size: int) -> Floats:
        """The flow at the centre of each square block: free if `size` is the flow's stride."""
        stored = self._declared("flow")
        if size == self.flow_stride and stored.shape[1:3] == in_blocks(self.shape, size):
            return stored
        y, x = (np.minimum(np.arange(0, side, size) + size // 2, side - 1) for side in self.shape)
        return np.take(np.take(self.flow, y, axis=1), x, axis=2)

    @property
    def positions(self) -> Ints:
        """(T,) counts frames from the clip's start or its last gap, for work on every Nth one."""
        return self._declared("positions")

    @property
    def steps(self) -> Floats:
        """(T,) time since the frame before, in the model's frames: 2 after a dropped repeat."""
        return self.arrays["steps"]

    @property
    def objects(self) -> Objects:
        if self.detections is None:
            raise _undeclared("objects")
        return self.detections

    @property
    def examined(self) -> Bools:
        """(T,) true where the detector looked, and false where its objects are only held."""
        return self.arrays["examined"]

    def with_arrays(self, **arrays: Array) -> Chunk:
        """A copy with other arrays, such as `flow=rescaled`."""
        return replace(self, arrays={**self.arrays, **arrays})

    def take(self, frames: slice | Ints) -> Chunk:
        """Some of the frames, without context. A slice shares memory."""
        objects = self.detections
        if objects is not None:
            objects = objects.of_frames(np.arange(len(self))[frames])
        arrays = {name: array[frames] for name, array in self.arrays.items()}
        return Chunk(arrays, detections=objects, flow_stride=self.flow_stride)

    @staticmethod
    def join(parts: Sequence[Chunk]) -> Chunk:
        """Consecutive chunks as one."""
        first = parts[0]
        if len(parts) == 1:
            return first
        objects = None
        if first.detections is not None:
            objects = Objects.join([p.objects for p in parts], [len(p) for p in parts])
        arrays = {name: np.concatenate([p.arrays[name] for p in parts]) for name in first.arrays}
        return Chunk(arrays, detections=objects, flow_stride=first.flow_stride)

    def _declared(self, name: str) -> Array:
        if name not in self.arrays:
            raise _undeclared(name)
        return self.arrays[name]


def in_blocks(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return tuple(-(-side // size) for side in shape)


def per_pixel(fields: Floats, stride: int, shape: tuple[int, ...]) -> Floats:
    """Flow with a vector a block, as flow with a vector a pixel."""
    if fields.shape[1:3] == shape:
        return fields
    y, x = (np.arange(side) // stride for side in shape)
    repeated = np.take(np.take(fields, x, axis=2), y, axis=1)
    repeated.flags.writeable = False
    return repeated


def _undeclared(name: str) -> LookupError:
    return LookupError(f'the chunk has no {name}: add needs = ["{name}"] to the class')
