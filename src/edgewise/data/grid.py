"""A table as its format gives it: named columns that are not yet typed or checked."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Ints
from edgewise.data.numbers import spelt
from edgewise.messages import InputError, Note, listed

UNNAMED, DATE = "unnamed_", "date"
_SHORT, _GLIMPSE = 20_000, 500


@dataclass(frozen=True)
class Words:
    """A column of text, as indices into its labels. -1 is an empty cell. Every label occurs."""

    codes: Ints
    labels: list[str]

    def texts(self) -> Array:
        return np.array([*self.labels, ""], dtype=object)[self.codes]


@dataclass
class Grid:
    """`columns` holds NumPy, pandas or Arrow arrays, which are converted only when asked for."""

    origin: str
    names: list[str]
    columns: Sequence[Any] | Array
    rows: int
    # Where a row is, as the user would look for it.
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    decimal: str | None = None
    # A frame's row labels. Files have none.
    index: "pd.Index[Any] | None" = None
    notes: list[Note] = field(default_factory=list)
    # By column: its wording in full, and what its numbers stand for.
    labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[float, str]] = field(default_factory=dict)
    # Columns that the layout shows to be no variables, each with the reason.
    set_apart: dict[str, str] = field(default_factory=dict)
    # The chromosome and position of the columns that are markers of a cross.
    markers: pd.DataFrame | None = None
    _glimpsed: dict[int, Array | Words] = field(default_factory=dict, init=False, repr=False)

    def take(self, rows: Ints) -> "Grid":
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            rows=len(rows),
            place=lambda row: self.place(int(rows[row])),
            index=None if self.index is None else self.index[rows],
        )

    def cells(self, column: int) -> Array | Words:
        """A numeric array, with NaN for a missing value, or else words."""
        if self.rows <= _SHORT and column in self._glimpsed:
            return self._glimpsed[column]
        return cells_of(self.columns[column])

    def glimpse(self, column: int) -> Array | Words:
        """The first cells of a long column, or all of a short one, converted only once."""
        if column not in self._glimpsed:
            rows = slice(None if self.rows <= _SHORT else _GLIMPSE)
            self._glimpsed[column] = cells_of(self.columns[column][rows])
        return self._glimpsed[column]

    def texts(self, column: int) -> list[str]:
        """Every cell as stripped text, with "" for an empty one."""
        cells = self.cells(column)
        words = cells if isinstance(cells, Words) else words_of(cells)
        return list(Words(words.codes, [label.strip() for label in words.labels]).texts())

    def is_numeric(self, column: int) -> bool:
        return is_numeric(self.columns[column])

    def is_categorical(self, column: int) -> bool:
        """Whether a frame declares the column a category."""
        return isinstance(self.columns[column], pd.Categorical)

    def check_names(self) -> None:
        if len(set(self.names)) < len(self.names):
            twice = [repr(name) for name, count in Counter(self.names).items() if count > 1]
            raise InputError(
                f"In {self.origin}, more than one column is named {listed(twice)}. "
                "Give each column a name of its own."
            )


def column_names(header: Sequence[object]) -> list[str]:
    """Names without padding or line breaks. A column with no name is called by its number."""
    texts = (" ".join(unicodedata.normalize("NFC", spelt(name)).split()) for name in header)
    return [text or f"{UNNAMED}{number}" for number, text in enumerate(texts, 1)]


def unique_names(names: Iterable[str], origin: str) -> tuple["pd.Index[str]", list[Note]]:
    """Gene symbols and variant IDs do come twice. The later ones get _2, _3 and so on."""
    index = names if isinstance(names, pd.Index) else pd.Index(list(names), dtype=object)
    repeated = index.duplicated()
    if not repeated.any():
        return index, []
    texts, taken = index.tolist(), set(index)
    numbers: dict[str, int] = {}
    for at in np.flatnonzero(repeated):
        name = texts[at]
        while texts[at] in taken:
            numbers[name] = numbers.get(name, 1) + 1
            texts[at] = f"{name}_{numbers[name]}"
        taken.add(texts[at])
    message = f"In {origin}, names that come again were numbered from _2: {listed(numbers)}."
    return pd.Index(texts, dtype=index.dtype), [Note("repeated-names", message)]


def is_numeric(column: Any) -> bool:
    if hasattr(column, "dtype"):
        return column.dtype.kind in "iuf"
    return str(column.type).startswith(("int", "uint", "float", "double", "decimal", "null"))


def cells_of(column: Any) -> Array | Words:
    if getattr(getattr(column, "dtype", None), "kind", None) == "m":
        return np.asarray(column / np.timedelta64(1, "D"), np.float64)  # A duration, in days.
    if isinstance(column, np.ndarray):
        if column.dtype == object:
            return _from_objects(column)
        return column if column.dtype.kind in "iuf" else words_of(column)
    if not isinstance(column, pd.api.extensions.ExtensionArray):
        return _from_arrow(column)
    if isinstance(column, pd.Categorical):
        return _from_categorical(column)
    if is_numeric(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    return words_of(column)


def words_of(values: Any) -> Words:
    codes, distinct = pd.factorize(values)
    return Words(codes, [spelt(value) for value in distinct])


def _from_categorical(column: "pd.Categorical[Any]") -> Words:
    labels = [spelt(label) for label in column.categories]
    if len(set(column.codes[:200].tolist()) - {-1}) == len(labels):
        return Words(column.codes, labels)
    used = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(labels) + 1)[1:] > 0
    renumbered = np.append(np.cumsum(used) - 1, -1)
    return Words(renumbered[column.codes], [labels[code] for code in np.flatnonzero(used)])


def _from_objects(column: Array) -> Array | Words:
    # Equal cells are mostly one object, and addresses hash several times faster than strings.
    codes, addresses = pd.factorize(np.frombuffer(column.tobytes(), np.intp))
    where = np.empty(len(addresses), np.intp)
    where[codes] = np.arange(len(codes))
    objects = column[where]
    labels = objects.tolist()
    if len(labels) < 100 and set(map(type, labels)) == {str} and len({*labels}) == len(labels):
        return Words(codes, labels)
    if pd.api.types.infer_dtype(objects) in ("floating", "integer", "mixed-integer-float"):
        return np.where(pd.isna(objects), np.nan, objects).astype(np.float64)[codes]
    try:
        words = words_of(objects)
    except TypeError:  # Lists and dictionaries cannot be hashed.
        words = words_of(np.array([str(cell) for cell in labels], dtype=object))
    return Words(words.codes[codes], words.labels)


def _from_arrow(column: Any) -> Array | Words:
    import pyarrow as pa

    if is_numeric(column):
        if column.null_count or pa.types.is_decimal(column.type):
            column = column.cast(pa.float64(), safe=False)
        numbers: Array = column.to_numpy()
        return numbers
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return cells_of(unwrapped(column.to_pandas()))
    encoded = column.dictionary_encode().combine_chunks()
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return Words(codes.to_numpy(), encoded.dictionary.to_pylist())


def unwrapped(series: "pd.Series[Any]") -> Any:
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
