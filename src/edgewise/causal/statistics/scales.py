"""Values on a standard scale."""

import numpy as np

from edgewise.arrays import Floats, Ints


def standardise(values: Floats) -> Floats:
    """Complete values, at mean 0 and variance 1; zeros if they are constant."""
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    centred: Floats = values - values.mean()
    centred /= np.abs(centred).max()
    centred /= np.sqrt(centred @ centred / len(values))
    return centred


def standardised(block: Floats) -> Floats:
    """Each row at mean 0 and variance 1. A constant becomes 0."""
    if not block.size:
        return block
    block = block - block[:, :1]
    block -= block.mean(axis=1, keepdims=True)
    scale = np.sqrt(np.einsum("ij,ij->i", block, block) / block.shape[1])
    return np.asarray(block / np.where(scale > 0, scale, 1)[:, None])


def level_scores(sizes: Ints) -> Floats:
    """The normal quantiles of the mid-ranks of ordered levels, which have so many rows each."""
    from scipy.special import ndtri

    return np.asarray(ndtri((np.cumsum(sizes) - sizes / 2) / sizes.sum()))


def normal_scores(values: Floats) -> Floats:
    """The standardised normal quantiles of the values' mid-ranks."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return standardise(level_scores(sizes)[level])
