"""The keywords that every experiment takes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Options:
    jobs: int | None = None
    """Threads to use. By default, the cores available."""
    cache: bool | str | Path = True
    """Whether to use the cache, or the folder of another one."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers do the work."""
    fps: float | None = None
    """The frame rate of folders of frames."""
    pixel_metrics: bool = True
    """Whether to compare heat maps with masks, where the data set has them."""
    force: bool = False
    """Whether to replace a finished result in `out`."""
    report: bool = True
    """Whether to draw report.html in `out`."""
    progress: bool = False
