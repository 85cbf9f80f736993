"""The apostrophe that keeps a spreadsheet from running a name as a formula."""

import re

# A cell starts with the text, and after any mark that another locale's spreadsheet splits at.
# Apostrophes count as padding, so that a name which has one already comes back as it was.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=['"\s]*[=+\-@])"""
_UNPROTECTED = re.compile(_CELL_START + _FORMULA)
_PROTECTED = re.compile(_CELL_START + "'" + _FORMULA)


def protect(text: str) -> str:
    """The text with an apostrophe before whatever a spreadsheet would take for a formula."""
    return _UNPROTECTED.sub(r"\1'", text)


def restore(text: str) -> str:
    """The exact inverse of `protect`."""
    return _PROTECTED.sub(r"\1", text)
