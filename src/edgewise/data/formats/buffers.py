"""Text in memory that Arrow owns.

Arrow's CSV reader works on threads of its own, which can deadlock over the GIL if they hold a
Python object. So they are given neither a Python buffer nor a callback.
"""

import mmap
from pathlib import Path
from typing import Any

import pyarrow as pa

from edgewise.data.formats.text import Bytes


def arrow_buffer(content: Bytes, path: Path) -> Any:
    """The file mapped again if `content` is its mapping, and otherwise a copy of `content`."""
    if isinstance(content, mmap.mmap):
        with pa.memory_map(str(path)) as file:
            return file.read_buffer()
    stream = pa.BufferOutputStream()
    stream.write(content)
    return stream.getvalue()
