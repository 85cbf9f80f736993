"""Small random chains, and the dense joint Gaussian that they are checked against."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from hypothesis import strategies as st

from edgewise.layers.model.new_samples import Observations
from edgewise.layers.model.record import ChainModel, FittedLayer, Parameters
from edgewise.layers.model.units import Units

CHAIN = {"x": [], "y": ["x"], "z": ["y"]}
SHORTCUT = {"x": [], "y": ["x"], "z": ["x", "y"]}
DIAMOND = {"x": [], "w": [], "y": ["x"], "v": ["x", "w"], "z": ["y", "v"]}
graphs = st.sampled_from([CHAIN, SHORTCUT, DIAMOND])
seeds = st.integers(0, 10_000)


def _scattered(rng, shape, density):
    return (rng.random(shape) < density) * rng.uniform(0.4, 1, shape) * rng.choice([-1, 1], shape)


def random_precision(rng, size, density):
    upper = np.triu(_scattered(rng, (size, size), density), 1)
    edges = upper + upper.T
    return sp.csr_array(edges + np.diag(abs(edges).sum(axis=1) + rng.uniform(0.3, 1, size)))


def random_chain(seed, graph=CHAIN, *, fit_root=True, density=0.3):
    rng = np.random.default_rng(seed)
    layers = {}

    def weights(size, parents):
        shapes = {parent: (layers[parent].size, size) for parent in parents}
        thetas = {name: sp.csr_array(_scattered(rng, at, density)) for name, at in shapes.items()}
        return Parameters(random_precision(rng, size, density), thetas)

    for name, parents in graph.items():
        size = int(rng.integers(3, 8))
        fitted = [weights(size, parents) if parents or fit_root else None for _ in range(2)]
        variables = pd.DataFrame(index=[f"{name}{k}" for k in range(size)])
        units = Units(rng.normal(0, 5, size), rng.uniform(0.5, 3, size))
        layers[name] = FittedLayer(name, variables, units, False, *fitted)
    return ChainModel(layers)


class Dense:
    """The joint in the data's units, built from the regressions y = Bᵀx + e."""

    def __init__(self, model):
        layers = model.layers.values()
        self.names = [name for layer in layers for name in layer.names]
        slopes = pd.DataFrame(0.0, self.names, self.names)
        noise = slopes + np.eye(len(slopes))
        for layer in layers:
            if layer.refitted:
                sigma = np.linalg.inv(layer.refitted.precision.toarray())
                noise.loc[layer.names, layer.names] = sigma
                for parent, theta in layer.refitted.thetas.items():
                    slopes.loc[model.layers[parent].names, layer.names] = -theta.toarray() @ sigma
        self.mean = pd.Series(np.concatenate([each.units.mean for each in layers]), self.names)
        self.scale = pd.Series(np.concatenate([each.units.scale for each in layers]), self.names)
        scale = self.scale.to_numpy()
        spread = np.linalg.inv(np.eye(len(slopes)) - slopes) * scale
        self.total = pd.DataFrame(spread / scale[:, None], self.names, self.names)
        self.covariance = pd.DataFrame(spread.T @ noise.to_numpy() @ spread, self.names, self.names)

    def conditional(self, wanted, known):
        """The mean and covariance of some variables given a Series of others."""
        wanted, given, c = list(wanted), list(known.index), self.covariance
        cross = c.loc[given, wanted].to_numpy()
        gain = np.linalg.solve(c.loc[given, given], cross).T
        mean = self.mean[wanted].to_numpy() + gain @ (known - self.mean[given]).to_numpy()
        return mean, c.loc[wanted, wanted].to_numpy() - gain @ cross

    def draw(self, count, seed, gaps=0.0):
        rng = np.random.default_rng(seed)
        values = rng.multivariate_normal(self.mean, self.covariance, count)
        return pd.DataFrame(values, columns=self.names).mask(rng.random(values.shape) < gaps)


def evidence_of(model, frame, given):
    design = np.empty((len(frame), 0))
    layers = [model.layers[name] for name in given]
    values = {
        each.name: each.units.standardise(each.units.mapped(frame[each.names]), design)
        for each in layers
    }
    return Observations(frame.index, values, design, design > 0)


def names_in(model, layers):
    return [name for layer in layers for name in model.layers[layer].names]
