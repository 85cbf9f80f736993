"""inspect."""

from typing import Any, Unpack

from edgewise.api.keywords import ReadKeywords
from edgewise.api.settings import split_settings
from edgewise.data import inspection
from edgewise.data.options import ReadOptions


def inspect(data: Any, **settings: Unpack[ReadKeywords]) -> inspection.Inspection:
    """Show how a file or a frame is read, and what is wrong with it.

    Args:
        data: A table, an expression matrix or a genotype file.
        **settings: How to read it, such as `categorical=["origin"]` or `missing=[-9]`.

    Returns:
        A record that prints as `edgewise inspect` does. It has a `summary`, a frame `columns` with
        each one's name, type, missing cells and values, `notes`, and the `problems` that would stop
        a run.

    Examples:
        >>> found = ew.inspect("lucas/data.csv")
        >>> len(found.columns), found.problems
        (12, [])
    """
    return inspection.inspect(data, *split_settings(settings, ReadOptions))
