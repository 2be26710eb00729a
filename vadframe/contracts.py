"""What each kind of component does: the whole plugin contract.

    frames ─┬─► flow ─────┬─► partition ─► features ─► model ─► scorer ─► scores ─► events
            └─► detector ─┘

A component is a class built as `Class(params)`, with the one method of its Protocol below.
Subclassing `Stage` supplies that constructor and documents the optional attributes.

Any stage may have `fit(data)`; `vadframe.Training` says what each kind is given. What it learns
goes in attributes whose names end in an underscore (`self.mean_`): arrays, JSON values, and lists
and dicts of them. Only those survive fitting, in the cache and in saved models alike.

A stage that is not stateful is called from several threads at once, on chunks of any length, and a
frame's result must not depend on the chunk that it came in. No stage may change its input.

Any stage may also have:

- `draw(axes)`, to show in the report what it learned. The matplotlib axes already hold a frame of
  the scene, in the pixels that the stage works in. It returns a caption.
- `fingerprint()`, returning text that identifies outside things on which its output depends, such
  as downloaded weights or a device. It goes into cache keys and the record of a run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from pathlib import Path

    from vadframe.arrays import Array, Bytes, Floats
    from vadframe.chunk import Chunk, Objects
    from vadframe.dataset import Dataset, Outcome
    from vadframe.regions import Regions
    from vadframe.rows import Categorical, Rows, Surprise


class Window(NamedTuple):
    """How many frames before and after a frame its result depends on."""

    back: int = 0
    ahead: int = 0


class Stage:
    """Optional base class, holding the parameters and the defaults of the optional attributes."""

    needs: Collection[str] = ()
    """What it reads from a chunk besides grey frames: "flow", "objects", "rgb", "positions".

    A stage that reads positions, but treats all frames alike, should also have `every = 1`. A map
    far into a clip can then be found by seeking.
    """

    window: Window = Window()
    """The overlap kept for a flow, partition, features or scorer. `fit` cannot change it."""

    stateful: bool = False
    """If true, each clip gets its own copy of the fitted stage, which is given its chunks in order.

    A stateful stage advances on the frames in `chunk.core` only; the others are context.
    """

    cached: bool | None = None
    """Whether results are worth storing. By default, only flow and detections are."""

    def __init__(self, params: Any) -> None:
        self.params = params


@runtime_checkable
class Flow(Protocol):
    """Dense motion between frames `lag = window.back + window.ahead` apart.

    Frame t is given the field from t - back to t + ahead. Without a window, that is t to t + 1.
    With an attribute `stride = S`, it gives one vector for each S x S block, still in pixels.
    """

    def estimate(self, frames: Bytes) -> Floats:
        """Grey (T, H, W), T > lag, to float32 (T - lag, H, W, 2) as (dx, dy), x right, y down.

        Field i runs from frame i to frame i + lag. With `needs = ["rgb"]`, frames are (T, H, W, 3).
        """


@runtime_checkable
class Detector(Protocol):
    """Objects in frames.

    With an attribute `every = N`, it is shown each Nth frame only, and the engine holds what it
    found until the next one.
    """

    def detect(self, chunk: Chunk) -> Objects:
        """The objects in every frame of the chunk, which has no context frames."""


@runtime_checkable
class Partition(Protocol):
    """The regions that are described and scored."""

    def divide(self, chunk: Chunk) -> Regions:
        """Regions for the frames in `chunk.core`: a `Grid`, or any boxes as `Regions`."""


@runtime_checkable
class Features(Protocol):
    """Numbers that describe regions."""

    def describe(self, chunk: Chunk, regions: Regions) -> Mapping[str, Array | Categorical]:
        """Named columns with a row a region: (N,), or (N, K) for columns `name_0`, `name_1`, ...

        Compute a field over the whole chunk and hand it to `regions.pool`, `mean` or `sum`. The
        window's frames are there on both sides, padded at a clip's ends by repeating the edge.
        """


@runtime_checkable
class Model(Protocol):
    """What is normal, and how far a region is from it."""

    def surprise(self, rows: Rows) -> Floats | Surprise:
        """(N,) finite values, higher for stranger rows. `Surprise` adds the reason."""


@runtime_checkable
class Scorer(Protocol):
    """One score a frame. The engine calls, in order:

    1. `reduce`, for each branch. Several branches are then calibrated on held-out normal footage,
       so that 0 is a typical frame and 1 a rare one, and multiplied by their weights.
    2. `fuse(values)`, if defined: (B, ...) to (...), for scores and maps. Default: the maximum.
    3. `smooth(scores)`, if defined: (T,) to (T,), where the first `window.back` and the last
       `window.ahead` scores are context, and the results for them are dropped.

    Its `fit` is given the held-out frames' fused scores, an array a clip.
    """

    def reduce(self, surprises: Floats, regions: Regions) -> Floats:
        """(N,) surprises to one value for each of `regions.frames`, with or without a region."""


@runtime_checkable
class Layout(Protocol):
    """A way in which data sets lie on disk.

    With `fallback = True`, it is used only if no other layout recognises the folder.
    """

    def recognises(self, folder: Path) -> bool:
        """Whether the folder looks like this layout. Quick, and reads no footage."""

    def load(self, folder: Path, fps: float | None) -> Dataset:
        """List clips and labels, raising `UserError` where they disagree. `fps` is the user's."""


@runtime_checkable
class Metric(Protocol):
    """Figures of merit, in two steps so that clips can be scored anywhere and dropped afterwards.

    It may also have:

    - `resample(summaries, units, counts)`, giving {name: (B,)} for B bootstrap draws at once.
      `units` has, for each clip, the (T,) clip or block that a frame belongs to, and `counts`
      (B, U) says how often each was drawn.
    - `curves(summaries)`, giving {name: (x, y)} for the report.
    - `notes(summaries)`, giving sentences that belong beside the figures.
    """

    def summarise(self, outcome: Outcome) -> Any:
        """What `combine` needs of one test clip: small, and picklable."""

    def combine(self, summaries: Sequence[Any]) -> Mapping[str, float | str | None]:
        """Named figures for these clips. An int is a count, which is summed over scenes.

        Where the labels do not allow a figure, give None, or text that says why.
        """
