"""Cheap components that write down their work, and go wrong on request."""

import os
import signal
import time
import zlib
from pathlib import Path

import numpy as np

import vadframe
from vadframe.recipe import load_recipe

RECIPE = {
    "flow": "toy_flow",
    "partition": {"use": "cuboids", "size": [8, 8, 1]},
    "features": "toy_energy",
    "model": "toy_model",
    "scorer": "max",
}


def note(stage, what):
    with Path(os.environ["TOY_LOG"]).open("a") as log:
        log.write(f"{stage} {what}\n")


def logged(stage):
    lines = Path(os.environ["TOY_LOG"]).read_text().splitlines()
    return [line.split(" ", 1)[1] for line in lines if line.startswith(f"{stage} ")]


def forget():
    Path(os.environ["TOY_LOG"]).write_text("")


def obey_order(tag):
    """Do what a file named after the log and the tag says, once."""
    order = Path(f"{os.environ['TOY_LOG']}.{tag}")
    try:
        taken = order.rename(f"{order}.taken")
    except FileNotFoundError:
        return
    if (what := taken.read_text()) == "fail":
        raise ValueError("told to fail")
    if what != "wait":
        os.kill(os.getpid(), getattr(signal, what))
    while what == "wait" and taken.exists():
        time.sleep(0.02)


def order(tag, what):
    Path(f"{os.environ['TOY_LOG']}.{tag}").write_text(what)
    return Path(f"{os.environ['TOY_LOG']}.{tag}.taken")


class ToyFlow:
    def estimate(self, frames):
        note("flow", zlib.crc32(frames.tobytes()))
        note("process", os.getpid())
        change = np.abs(np.diff(frames.astype(np.float32), axis=0))
        return np.stack([change, change], axis=-1)


class ToyEnergy:
    needs = ("flow",)

    def describe(self, chunk, regions):
        note("features", (zlib.crc32(chunk.flow.tobytes()), len(regions)))
        return {"energy": regions.mean(chunk.flow[..., 0])}


class ToyModel(vadframe.Stage):
    class Params(vadframe.Params):
        tag: int = 0
        noise: float = 0.0

    def fit(self, data):
        note("fit", self.params.tag)
        obey_order(f"fit{self.params.tag}")
        values = np.concatenate([rows.values for rows in data])
        self.mean_, self.phase_ = float(values.mean()), float(data.rng().uniform(0, 6))

    def surprise(self, rows):
        obey_order("surprise")
        energy = rows.values[:, 0]
        return energy - self.mean_ + self.params.noise * np.sin(1000 * energy + self.phase_)


def register():
    for component in (ToyFlow, ToyEnergy, ToyModel):
        vadframe.register(component)


def recipe(name="toy", **model):
    return load_recipe(RECIPE | {"model": {"use": "toy_model", **model}}, name=name)
