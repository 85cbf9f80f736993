"""Least squares of many variables on one design, each over the cells that it has."""

import numpy as np

from edgewise.arrays import Bools, Floats

_BATCH_CELLS = 1 << 22
_ROUNDING = 1e-10


def regress(values: Floats, covariates: Floats) -> tuple[Floats, Floats]:
    """Each row's intercept and slopes (1 + k by rows) from the cells that it has, and residuals.

    Where covariates are redundant, the slopes are the smallest that fit.
    """
    missing = np.isnan(values)
    seen = np.maximum(values.shape[1] - missing.sum(axis=1), 1)
    means = _zeroed(values, missing).sum(axis=1) / seen
    residuals = values - means[:, None]
    if not covariates.shape[1]:
        return means[None], residuals
    centre, spread = covariates.mean(axis=0), covariates.std(axis=0)
    spread[np.ptp(covariates, axis=0) == 0] = np.inf
    columns = np.column_stack([np.ones(len(covariates)), (covariates - centre) / spread])
    products = _zeroed(residuals, missing) @ columns
    fitted = products @ _inverse(columns.T @ columns)
    incomplete = np.flatnonzero(missing.any(axis=1))
    step = max(_BATCH_CELLS // columns.size, 1)
    for start in range(0, len(incomplete), step):
        rows = incomplete[start : start + step]
        grams = (columns.T * ~missing[rows, None, :]) @ columns
        fitted[rows] = np.einsum("va,vab->vb", products[rows], _inverse(grams))
    residuals -= fitted @ columns.T
    slopes = fitted[:, 1:] / spread
    return np.vstack([means + fitted[:, 0] - slopes @ centre, slopes.T]), residuals


def _zeroed(values: Floats, missing: Bools) -> Floats:
    return np.where(missing, 0, values) if missing.any() else values


def _inverse(grams: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(grams, rtol=1e-11, hermitian=True))


def standardise(values: Floats, covariates: Floats) -> tuple[Floats, Floats, Floats]:
    """Residuals of unit variance, the coefficients, and the scales: 0 where nothing is left."""
    coefficients, residuals = regress(values, covariates)
    missing = np.isnan(values)
    seen = np.maximum(values.shape[1] - missing.sum(axis=1), 1)
    scales, sizes = (
        np.sqrt(np.vecdot(each, each) / seen)
        for each in (_zeroed(residuals, missing), _zeroed(values, missing))
    )
    scales[scales <= _ROUNDING * sizes] = 0
    residuals /= np.where(scales > 0, scales, np.inf)[:, None]
    return residuals, coefficients, scales
