"""Text in memory that Arrow owns.

Arrow's CSV reader works on threads of its own, which can deadlock over the GIL if they hold a
Python object. So they are given neither a Python buffer nor a callback.
"""

from typing import Any

import pyarrow as pa


def arrow_buffer(content: bytes | memoryview) -> Any:
    buffer = pa.allocate_buffer(len(content))
    memoryview(buffer).cast("B")[:] = content
    return buffer
