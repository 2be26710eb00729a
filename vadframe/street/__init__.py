"""A generated street scene with labelled events, for the demo and for tests.

    clip = Street(seed=1, seconds=10, events={"runner": 2.0})
    clip.frames, clip.labels, clip.masks, clip.objects

The scene is a function of continuous time and of place, so it shows the same things at any size
and frame rate.
"""

from vadframe.street.cast import CLASSES, EVENTS
from vadframe.street.folder import write_dataset
from vadframe.street.scene import Street

__all__ = ["CLASSES", "EVENTS", "Street", "write_dataset"]
