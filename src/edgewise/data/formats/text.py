"""Bytes to text."""

import mmap
import unicodedata
from os import PathLike
from pathlib import Path

import numpy as np

from edgewise.data.formats.files import COMPRESSIONS, reading
from edgewise.data.limits import check_fits
from edgewise.messages import InputError

Bytes = bytes | mmap.mmap

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MAPPED_FROM = 1 << 24
# Parsed columns and their typed copies, for each byte of text.
_GROWTH = 3


def read_text(path: str | PathLike[str], encoding: str | None = None) -> str:
    """A small text file, compressed or not, with plain line ends."""
    content, _ = read_utf8(Path(path).expanduser(), encoding)
    text = unicodedata.normalize("NFC", content[:].decode())
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_utf8(path: Path, encoding: str | None = None) -> tuple[Bytes, str]:
    """A text file's contents in UTF-8, and the encoding that it was in."""
    with reading(path, "text"):
        content = _read_bytes(path)
    if encoding or np.frombuffer(content, np.uint8).max(initial=0) >= 128:
        text, encoding = _decode(content[:], encoding, path)
        content = text.removeprefix("\ufeff").encode()
    if content.find(b"\0") >= 0:
        raise _not_text(path, "it holds NUL characters")
    return content, encoding or "ascii"


def _read_bytes(path: Path) -> Bytes:
    if compression := COMPRESSIONS.get(path.suffix.lower()):
        import pyarrow as pa

        blocks: list[bytes] = []
        with path.open("rb") as file, pa.CompressedInputStream(file, compression) as stream:
            while block := stream.read(_MAPPED_FROM):
                check_fits(_GROWTH * _MAPPED_FROM * len(blocks), path.name)
                blocks.append(block)
        return b"".join(blocks)
    size = path.stat().st_size
    if size < _MAPPED_FROM:
        return path.read_bytes()
    check_fits(_GROWTH * size, path.name)
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _decode(content: bytes, encoding: str | None, path: Path) -> tuple[str, str]:
    if encoding:
        try:
            return content.decode(encoding), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path.name} cannot be decoded as {encoding}: {error}.") from error
    from charset_normalizer import from_bytes

    # Tables are mostly digits and punctuation, which a test for prose would reject.
    match = from_bytes(content, steps=1, chunk_size=1, threshold=10, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise _not_text(path, "its encoding is not UTF-8, UTF-16 or Windows-1252")
    return str(match), match.encoding


def _not_text(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path.name} cannot be read as text: {cause}. If it is text, name its encoding with "
        "--encoding. If not, it is corrupt, or its name lacks the suffix of its format."
    )
