"""Each conformance check catches a plugin with the fault that it looks for."""

import numpy as np
import pytest

from vadframe import Dataset, Scene, Truth, Window, open_clip
from vadframe.testing import check_component, checks


class Sound:
    needs = ("flow",)
    window = Window(1, 0)

    def describe(self, chunk, regions):
        return {"push": regions.mean(chunk.flow - np.roll(chunk.flow, 1, axis=0))}


class UndeclaredWindow(Sound):
    window = Window()


class RescalesItsChunk(Sound):
    def describe(self, chunk, regions):
        return {"grey": regions.mean(chunk.frames - chunk.frames.mean())}


class Transposed:
    def estimate(self, frames):
        return np.zeros((len(frames) - 1, 2, *frames.shape[1:]))


class AssumesEvenSides:
    def estimate(self, frames):
        half = np.zeros((len(frames) - 1, frames.shape[1] // 2, frames.shape[2] // 2, 2))
        return half.repeat(2, axis=1).repeat(2, axis=2)


class DividesByItsSpread:
    def fit(self, data):
        self.spread_ = data.sample(1000).values.std(axis=0)

    def surprise(self, rows):
        with np.errstate(all="ignore"):
            return np.abs(rows.values / self.spread_).max(axis=1)


class NeedsARegion:
    def reduce(self, surprises, regions):
        return np.array([frame.max() for frame in regions.by_frame(surprises)])


class Scribbles(Sound):
    def describe(self, chunk, regions):
        np.abs(chunk.flow, out=chunk.flow)
        return {"flow": regions.mean(chunk.flow)}


class Remembers:
    def __init__(self):
        self.seen = 0

    def surprise(self, rows):
        self.seen += len(rows)
        return np.arange(self.seen - len(rows), self.seen)


class Unseeded:
    def fit(self, data):
        self.axis_ = np.random.default_rng().normal(size=2)

    def surprise(self, rows):
        return rows.values @ self.axis_


class Forgets:
    def __init__(self):
        self._mean = np.zeros(1)

    def fit(self, data):
        self._mean += data.sample(100).values.mean() + 1

    def surprise(self, rows):
        return rows["dx"] - self._mean


class MisnamesItsState(Forgets):
    def fit(self, data):
        self._mean = np.ones(1)


class Mean:
    def summarise(self, outcome):
        return (
            outcome.scores[outcome.truth.labels].sum(),
            outcome.truth.labels.sum(),
            outcome.scores.max(),
        )

    def combine(self, summaries):
        total, count, highest = np.sum(summaries, axis=0)
        return {"mean": total / count if count else np.nan, "highest": highest}


class Greedy:
    def recognises(self, folder):
        return True

    def load(self, folder, fps):
        clip = open_clip(np.zeros((5, 8, 8), np.uint8), name="a")
        truth = {"a": Truth(np.zeros(4, bool))}
        return Dataset("greedy", folder, "greedy", [Scene("", [clip], [clip])], truth)


FAULTS = [
    (Transposed, "shapes", "shape"),
    (AssumesEvenSides, "shapes", "shape"),
    (DividesByItsSpread, "finite_scores", "not finite"),
    (NeedsARegion, "empty_input", "without regions"),
    (Scribbles, "input_unchanged", "changed an array"),
    (UndeclaredWindow, "chunk_invariance", "window"),
    (RescalesItsChunk, "chunk_invariance", "window"),
    (Remembers, "chunk_invariance", "stateful"),
    (Unseeded, "seeding", "data.rng"),
    (Forgets, "save_and_load", "underscore"),
    (MisnamesItsState, "save_and_load", "call it self.mean_"),
    (Mean, "defined_figures", "nan"),
    (Mean, "ignored_frames", "ignored"),
    (Greedy, "recognition", "empty folder"),
    (Greedy, "consistent_labels", "labels"),
]


@pytest.mark.parametrize(("plugin", "name", "message"), FAULTS)
def test_a_fault_is_caught(plugin, name, message, tmp_path):
    (check,) = (check for check in checks(plugin, example=tmp_path) if check.name == name)
    with pytest.raises(AssertionError, match=message):
        check()


def test_every_check_has_caught_a_fault():
    names = {check.name for plugin in (Sound, Mean, Greedy) for check in checks(plugin)}
    assert names == {name for _, name, _ in FAULTS}


def test_a_sound_plugin_passes():
    check_component(Sound)
