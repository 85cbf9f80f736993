"""edgewise export."""

from pathlib import Path

import edgewise
from edgewise.cli.flags import Output
from edgewise.cli.terminal import say


def export(folder: Path, /, *, format: str, output: Output, data: Path | None = None) -> None:
    """Write a result in another tool's format.

    Args:
        folder: A result folder.
        format: graphml, dot, dagitty, tetrad, bnlearn, bif or adjacency.
        output: The file to write.
        data: For bif, the table, if the recorded input has moved.
    """
    from edgewise.report.folder import open_result

    edgewise.Network(open_result(folder)[0]).export(format, output, data)
    say(f"Wrote {output}")
