"""Dense inverse search, from OpenCV."""

import cv2
import numpy as np

from vadframe.arrays import Bytes, Floats
from vadframe_plugins.flow.dis import DisParams
from vadframe_plugins.flow.lag import LaggedFlow

PRESETS = {
    "ultrafast": cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST,
    "fast": cv2.DISOPTICAL_FLOW_PRESET_FAST,
    "medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM,
}


class Dis(LaggedFlow):
    params: DisParams

    def estimate(self, frames: Bytes) -> Floats:
        # A solver holds buffers, so threads cannot share one.
        solver = cv2.DISOpticalFlow.create(PRESETS[self.params.preset])
        if self.params.full_resolution:
            solver.setFinestScale(0)

        # OpenCV raises or crashes unless its finest level is a patch high and three wide.
        patch = solver.getPatchSize() << solver.getFinestScale()
        count, height, width = frames.shape
        margins = (0, 0), (0, max(patch - height, 0)), (0, max(3 * patch - width, 0))
        frames = np.ascontiguousarray(np.pad(frames, margins, mode="edge"))

        fields = np.empty((count - self.params.lag, height, width, 2), np.float32)
        for field, first, second in zip(fields, frames, frames[self.params.lag :], strict=False):
            # Given an array for its output, OpenCV would start from the flow in it.
            field[:] = solver.calc(first, second, None)[:height, :width]  # type: ignore[call-overload]
        return fields
