"""A torch autoencoder, whose surprise is how badly it reconstructs a row."""

import numpy as np
import torch

from vadframe import Rows, Stage, Training
from vadframe.arrays import Floats

BATCH = 256


class Autoencoder(Stage):
    def fit(self, data: Training[Rows]) -> None:
        # Another thread count would give other weights, and the engine has threads of its own.
        torch.set_num_threads(1)
        rng = data.rng()
        sample = data.sample(10_000).values
        self.mean_ = sample.mean(axis=0)
        shapes = [(sample.shape[1], self.params.code), (self.params.code, sample.shape[1])]
        layers = [
            torch.tensor(rng.normal(0, 0.1, shape), dtype=torch.float32, requires_grad=True)
            for shape in shapes
        ]
        optimiser = torch.optim.Adam(layers, lr=3e-3)
        for _ in range(self.params.epochs):
            for rows in data:
                shuffled = torch.tensor(rng.permutation(rows.values) - self.mean_)
                for batch in shuffled.split(BATCH):
                    optimiser.zero_grad()
                    _errors(batch, layers).mean().backward()
                    optimiser.step()
        # Weights are saved as arrays, never as a pickle.
        self.layers_ = [layer.detach().numpy() for layer in layers]

    def surprise(self, rows: Rows) -> Floats:
        layers = [torch.tensor(layer) for layer in self.layers_]
        return np.asarray(_errors(torch.tensor(rows.values - self.mean_), layers).numpy())


def _errors(batch: torch.Tensor, layers: list[torch.Tensor]) -> torch.Tensor:
    encoder, decoder = layers
    return (torch.tanh(batch @ encoder) @ decoder - batch).square().sum(dim=1)
