"""load."""

import os
from typing import TYPE_CHECKING

from edgewise.api.network import Network
from edgewise.report.folder import MODEL_FILE, open_result

if TYPE_CHECKING:
    from edgewise.api.chain_graph import ChainGraph


def load(path: str | os.PathLike[str]) -> "Network | ChainGraph":
    """Open a result folder.

    Args:
        path: The folder that a command, `output=` or `save` wrote.

    Returns:
        A `Network` from the causal engine, or a `ChainGraph` from layers.

    Examples:
        >>> ew.learn_causal("lucas/data.csv").save("saved")
        >>> len(ew.load("saved").nodes)
        12
    """
    result, folder = open_result(path)
    if result.engine == "causal":
        return Network(result)
    from edgewise.api.chain_graph import ChainGraph
    from edgewise.layers.model.storage import read_model

    return ChainGraph(read_model(folder / MODEL_FILE), Network(result))
