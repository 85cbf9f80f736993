"""Bytes to text."""

import re
import unicodedata
from os import PathLike
from pathlib import Path

from edgewise.data.formats.files import COMPRESSIONS, reading
from edgewise.data.limits import check_fits
from edgewise.messages import InputError
from edgewise.runtime.files import user_path

# Given every encoding to choose from, the library takes Western European files for Windows-1250.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_BLOCK = 1 << 24
# Parsed columns and their typed copies, for each byte of text.
_GROWTH = 3


def read_text(path: str | PathLike[str], encoding: str | None = None) -> str:
    """A small text file, compressed or not, with plain line ends."""
    content, _ = read_utf8(user_path(path), encoding)
    text = unicodedata.normalize("NFC", content.decode())
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_utf8(path: Path, encoding: str | None = None) -> tuple[bytes, str]:
    """A text file's contents in UTF-8, and the encoding that it was in."""
    from charset_normalizer import from_bytes

    with reading(path, "text"):
        content = _read_bytes(path)
    allowed = [re.sub("(?i)[-_]sig$", "", encoding)] if encoding else _ENCODINGS
    # Tables are mostly digits and punctuation, which a test for prose would reject.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=allowed,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{path.name} cannot be read as text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "If it is text, name its encoding with --encoding. If not, it is corrupt, or its name "
            "lacks the suffix of its format."
        )
    unchanged = match.encoding == "utf_8" and not match.bom
    return content if unchanged else str(match).encode(), match.encoding


def _read_bytes(path: Path) -> bytes:
    if compression := COMPRESSIONS.get(path.suffix.lower()):
        import pyarrow as pa

        blocks: list[bytes] = []
        with path.open("rb") as file, pa.CompressedInputStream(file, compression) as stream:
            while block := stream.read(_BLOCK):
                check_fits(_GROWTH * _BLOCK * len(blocks), path.name)
                blocks.append(block)
        return b"".join(blocks)
    if (size := path.stat().st_size) > _BLOCK:
        check_fits(_GROWTH * size, path.name)
    return path.read_bytes()
