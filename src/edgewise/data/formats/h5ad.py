"""AnnData, in memory or as .h5ad."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.formats.files import import_extra, reading
from edgewise.data.formats.frames import read_frame
from edgewise.data.grid import Grid, unique_names
from edgewise.data.limits import check_fits
from edgewise.messages import InputError


def read_h5ad(path: Path) -> Grid:
    anndata = import_extra("anndata", "anndata", "h5ad files")
    with reading(path, "h5ad"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About older layouts, which are read all the same.
        data = anndata.read_h5ad(path)
    return read_anndata(data, path.name)


def read_anndata(data: Any, origin: str) -> Grid:
    """X alone: the annotations in obs and var stay out of the data."""
    if data.X is None:
        raise InputError(f"{origin} has no matrix X.")
    check_fits(12 * data.n_obs * data.n_vars, origin, "Keep the most variable genes, for example.")
    stored = data.X[:] if data.isbacked else data.X
    values = stored.toarray() if hasattr(stored, "toarray") else np.asarray(stored)
    names, notes = unique_names(data.var_names, origin)
    frame = pd.DataFrame(values, data.obs_names.rename("sample"), names, copy=False)
    grid = read_frame(frame, origin)
    grid.notes += notes
    return grid
