"""A matrix of correlations or covariances, given in place of the rows that it was made from."""

from collections.abc import Sequence

import numpy as np

from edgewise.data.formats.sheet import Row, count_filled
from edgewise.data.grid import Grid
from edgewise.data.numbers import is_number
from edgewise.messages import InputError

_CORNER = 30


def check_observations(grid: Grid) -> None:
    """Refuse a square of numbers that is symmetric, or that lacks one of its halves."""
    if not 3 <= grid.rows <= len(grid.names) <= grid.rows + 2:
        return
    first = len(grid.names) - grid.rows
    columns = [grid.cells(at) for at in range(first, first + min(grid.rows, _CORNER))]
    numbers = [cells[:_CORNER] for cells in columns if isinstance(cells, np.ndarray)]
    if len(numbers) < len(columns):
        return
    square = np.array(numbers, np.float64)
    filled = square == square
    mirrored = np.isclose(square, square.T, rtol=1e-3) | (filled != filled.T)
    if (mirrored | np.eye(len(square), dtype=bool)).all():
        raise _refusal(grid.origin)


def check_not_triangular(rows: Sequence[Row], origin: str) -> None:
    """Refuse rows that each hold one more number than the last, as Tetrad and LISREL write."""
    numeric = [row for row in rows if any(row) and all(map(is_number, filter(None, row[:_CORNER])))]
    lengths = [count_filled(row) for row in numeric]
    if len(lengths) > 1 and lengths[1] == 1:  # The sample size stands first.
        del lengths[0]
    if len(lengths) >= 3 and lengths == list(range(1, len(lengths) + 1)):
        raise _refusal(origin)


def _refusal(origin: str) -> InputError:
    return InputError(
        f"{origin} holds a correlation or covariance matrix, and edgewise learns from the rows of "
        "data themselves. Give a table with a row for each observation."
    )
