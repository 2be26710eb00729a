"""A model that adapts on a live stream."""

import numpy as np

from vadframe import Rows, Stage, Surprise, Training


class Fading(Stage):
    """Each cell's mean and variance, in which old frames fade."""

    stateful = True  # Each clip starts from the fitted state, and comes in order.

    def fit(self, data: Training[Rows]) -> None:
        rows = data.sample_grids(500)
        frames = np.asarray(rows.regions.by_frame(rows.values))  # (T, cells, D)
        self.mean_, self.variance_ = frames.mean(axis=0), frames.var(axis=0)

    def surprise(self, rows: Rows) -> Surprise:
        distances = []
        for frame in rows.regions.by_frame(rows.values):
            deviation = frame - self.mean_
            distances.append(np.abs(deviation) / np.sqrt(self.variance_ + self.params.floor**2))
            self.mean_ += deviation / self.params.memory
            self.variance_ += (deviation**2 - self.variance_) / self.params.memory
        columns = np.concatenate(distances)
        return Surprise(columns.max(axis=1), columns=columns)
