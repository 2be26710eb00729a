"""Streams of consecutive blocks, and the overlap that a windowed stage needs around each."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import Generic, TypeVar

import numpy as np

from vadframe.arrays import Ints
from vadframe.contracts import Window

Item = TypeVar("Item")
Block = TypeVar("Block", bound=Sized)


def stretches(items: Iterable[Item | None]) -> Iterator[Iterator[Item]]:
    """The runs of items between Nones. Each must be used up before the next is taken."""
    iterator = iter(items)
    for first in iterator:
        if first is not None:
            rest = takewhile(lambda item: item is not None, iterator)
            yield chain([first], rest)  # type: ignore[arg-type]


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


@dataclass(frozen=True)
class Surroundings(Generic[Block]):
    """A block, and the pieces of the stream that hold it and its context."""

    block: Block
    pieces: list[tuple[Block, slice]]
    before: int
    """How many frames of the pieces precede the block."""
    length: int

    def padded(self, window: Window) -> Ints | slice:
        """Where the block and its window are in the joined pieces; edges repeat where they end."""
        start, stop = self.before - window.back, self.before + len(self.block) + window.ahead
        if start >= 0 and stop <= self.length:
            return slice(start, stop)
        return np.arange(start, stop).clip(0, self.length - 1)


def surround(
    blocks: Iterable[Block], window: Window, at_least: int = 0
) -> Iterator[Surroundings[Block]]:
    """Each block with its window, as soon as that has arrived.

    At the stream's ends the window is cut short, but reaches further the other way if it would
    have fewer than `at_least` frames.
    """
    held: deque[tuple[int, Block]] = deque()
    waiting: deque[tuple[int, Block]] = deque()
    end = 0
    for arrived in chain(blocks, [None]):
        if arrived is not None:
            held.append((end, arrived))
            waiting.append(held[-1])
            end += len(arrived)
        while waiting:
            start, block = waiting[0]
            high = max(start + len(block) + window.ahead, at_least)
            if high > end and arrived is not None:
                break
            waiting.popleft()
            high = min(high, end)
            low = max(0, min(start - window.back, high - at_least))
            pieces = [
                (piece, slice(max(low - at, 0), high - at))
                for at, piece in held
                if at < high and at + len(piece) > low
            ]
            oldest = start + len(block) - max(window.back, at_least)
            while held and held[0][0] + len(held[0][1]) <= oldest:
                held.popleft()
            yield Surroundings(block, pieces, start - low, high - low)
