"""Scored clips without footage."""

from pathlib import Path

import numpy as np

from vadframe import Dataset, Outcome, Scene, Truth, open_clip
from vadframe.evaluation import combine, summarise


def dataset_of(outcomes, scenes=None, average=False):
    pixels = np.zeros((1, 8, 8), np.uint8)
    scenes = [
        Scene(name, [], [open_clip(pixels, name=clip) for clip in clips])
        for name, clips in (scenes or {"only": [o.clip for o in outcomes]}).items()
    ]
    truth = {o.clip: o.truth for o in outcomes}
    return Dataset("cases", Path(), "none", scenes, truth, average_scenes=average)


def summaries_of(outcomes):
    return {o.clip: summarise(o) for o in outcomes}


def figures_of(outcomes, scenes=None, average=False):
    return combine(dataset_of(outcomes, scenes, average), summaries_of(outcomes))


def random_outcomes(seed, clips=6, frames=60, decimals=9):
    """Each clip has its own offset and difficulty. The first is normal throughout."""
    random, outcomes = np.random.default_rng(seed), []
    for nth in range(clips):
        start = random.integers(frames // 2)
        labels = (
            (np.arange(frames) >= start) & (np.arange(frames) < start + frames // 3) & (nth > 0)
        )
        scores = random.normal(random.normal(0, 0.5), 1, frames) + labels * random.uniform(0, 3)
        truth = Truth(labels, ignored=random.random(frames) < 0.1)
        outcomes.append(Outcome(str(nth), scores.round(decimals), truth))
    return outcomes


def placed_outcome(seed, name="a", frames=12, cell=3, boxes=False):
    """Blocky maps with ties and unscored pixels, loosely following two moving boxes."""
    random = np.random.default_rng(seed)
    masks, tracks = np.zeros((frames, 18, 24), bool), []
    for track, top in enumerate((0, 6 if boxes else 10)):
        first, x = random.integers(frames // 2), random.integers(8)
        height, width = random.integers(3, 9, 2)
        for frame in range(first, random.integers(first + 1, frames)):
            x += random.integers(2)
            masks[frame, top : top + height, x : x + width] = True
            tracks.append([frame, track, x, top, x + width, top + height])
    cells = masks[:, ::cell, ::cell]
    heat = (random.normal(size=cells.shape) + cells * random.uniform(0.5, 3)).round(1)
    heat[random.random(cells.shape) < 0.05] = -np.inf
    maps = heat.repeat(cell, axis=1).repeat(cell, axis=2).astype(np.float32)
    places = {"tracks": np.array(tracks)} if boxes else {"masks": masks.__iter__}
    truth = Truth(masks.any(axis=(1, 2)), **places)
    return Outcome(name, maps.max(axis=(1, 2)), truth, maps=maps), np.array(tracks)
