"""Relationships that the user gives: a square table, or a list of pairs as KING and PLINK write."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from edgewise.arrays import Array, Floats
from edgewise.data.formats.sources import path_of
from edgewise.data.layout.cells import read_cells
from edgewise.data.samples.matching import IdMap, respelt
from edgewise.layers.problem import Sparse
from edgewise.messages import InputError, listed

_FORMS = (
    "Give a square table with the same IDs along both sides, or a list of pairs with the columns "
    "ID1, ID2 and kinship."
)


class Kinship(NamedTuple):
    """Pairs of IDs with their relationship, which is 1 for twins and 0.5 for siblings."""

    ones: Array
    others: Array
    values: Floats

    def matrix(self, samples: pd.Index) -> Sparse:
        """With a unit diagonal. Samples that no pair names are unrelated."""
        codes, ids = pd.factorize(np.r_[self.ones, self.others])
        places = samples.get_indexer(pd.Index(respelt(ids.tolist(), samples.tolist())))
        if len(ids) and not (places >= 0).any():
            raise InputError(
                f"The kinship table names no sample of the study. It has {listed(ids[:3])}, and "
                f"the study has {listed(samples[:3])}."
            )
        first, second = np.sort(places[codes].reshape(2, -1), axis=0)
        known = np.flatnonzero((first >= 0) & (first < second))
        once = known[np.unique(first[known] * len(samples) + second[known], return_index=True)[1]]
        upper = sp.csr_array((self.values[once], (first[once], second[once])), (len(samples),) * 2)
        return sp.csr_array(upper + upper.T + sp.eye_array(len(samples)))


def read_kinship(source: object, id_map: object = None) -> Kinship:
    if path := path_of(source):
        cells = read_cells(path, header=False)
        # R writes no heading above its row names.
        header = np.roll(cells.iloc[0].to_numpy(), 0 if cells.iloc[0, -1] else 1)
        frame = cells.iloc[1:].set_axis(pd.Index(header), axis=1)
    elif isinstance(source, pd.DataFrame):
        frame = source
    else:
        raise InputError(f"The kinship must be a path or a data frame. {_FORMS}")
    headings = {str(name).lower().lstrip("#").replace("iid", "id"): name for name in frame.columns}
    if headings.keys() >= {"id1", "id2", "kinship"}:
        ones, others = (frame[headings[end]].astype(str).to_numpy(object) for end in ("id1", "id2"))
        # KING's estimate is negative for strangers of different ancestry.
        kinship = Kinship(
            ones, others, 2 * np.clip(_numbers(frame[[headings["kinship"]]]), 0, 0.5)[:, 0]
        )
    else:
        kinship = _square(frame)
    if id_map is None:
        return kinship
    codes, ids = pd.factorize(np.r_[kinship.ones, kinship.others])
    translated = np.array(IdMap.read(id_map).translate("kinship", ids.tolist()), object)
    ones, others = np.split(translated[codes], 2)
    return Kinship(ones, others, kinship.values)


def _square(frame: pd.DataFrame) -> Kinship:
    """Relationships or kinship coefficients alike, since the diagonal gives the scale."""
    if frame.shape[1] == len(frame) + 1:
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0]))
    ids = np.array([str(each) for each in frame.index], object)
    order = pd.Index(respelt([*map(str, frame.columns)], ids.tolist()))
    if len(order) != len(ids) or not order.is_unique or set(order) != set(ids):
        raise InputError(f"The kinship table cannot be read. {_FORMS}")
    values = _numbers(frame)[:, order.get_indexer(pd.Index(ids))]
    if not (values.diagonal() > 0).all() or not np.allclose(values, values.T, atol=1e-3):
        raise InputError("The kinship table must be symmetric, with a positive diagonal.")
    roots = np.sqrt(values.diagonal())
    rows, columns = np.nonzero(np.triu(values))
    return Kinship(ids[rows], ids[columns], values[rows, columns] / roots[rows] / roots[columns])


def _numbers(frame: pd.DataFrame) -> Floats:
    values = pd.to_numeric(frame.to_numpy().ravel(), errors="coerce").astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError("The kinship table has a cell that is empty or is no number.")
    return np.asarray(values.reshape(frame.shape))
