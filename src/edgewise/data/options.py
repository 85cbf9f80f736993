"""How to read a file, where the user knows better than the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from edgewise.messages import InputError, listed

CHECKS = ("codes", "spelling", "rare", "twins", "sums", "derived", "repeats", "filter")


@dataclass(frozen=True)
class ReadOptions:
    """Each field overrules one decision of the readers. Its docstring is its flag's help."""

    continuous: tuple[str, ...] = ()
    """Columns to read as measurements."""
    categorical: tuple[str, ...] = ()
    """Columns to read as categories."""
    ordinal: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Ordered categories, each with its levels from lowest to highest. Numbers need none."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    keep: tuple[str, ...] = ()
    """Columns to keep although they look like an identifier, a copy or a total."""
    missing: tuple[str, ...] = ()
    """Further marks of a missing value: VALUE in every column, or COLUMN=VALUE."""
    not_missing: tuple[str, ...] = ()
    """Marks and codes that are real values: VALUE in every column, or COLUMN=VALUE."""
    skip_checks: tuple[str, ...] = ()
    """Checks to turn off: codes, spelling, rare, twins, sums, derived, repeats, a VCF's filter."""
    max_levels: int = 5
    """Numbers with at most this many distinct values are categories."""
    sheet: str | None = None
    """The sheet of a workbook, by name."""
    separator: str | None = None
    """The separator of a text file: one character, "tab" or "space"."""
    decimal: str | None = None
    """The decimal mark of a text file: "." or ","."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1250."""
    header_line: int | None = None
    """The line that holds the column names, counted from 1; 0 if there is none."""
    id_column: tuple[str, ...] = ()
    """The column of sample IDs, in each layer that has a column of this name."""
    samples_in_rows: tuple[str, ...] = ()
    """Layers whose files have a row for each sample."""
    samples_in_columns: tuple[str, ...] = ()
    """Layers whose files have a column for each sample."""
    dosages: bool = False
    """Read the dosages of a VCF, BCF or PLINK 2 file in place of its calls."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            if spec.default == ():
                object.__setattr__(self, spec.name, _texts(getattr(self, spec.name)))
        orders = self.ordinal
        if not isinstance(orders, Mapping):
            orders = dict.fromkeys(_texts(orders), ())
        object.__setattr__(self, "ordinal", {str(k): _texts(v) for k, v in orders.items()})
        self._check()

    def _check(self) -> None:
        if unknown := set(self.skip_checks) - set(CHECKS):
            raise InputError(f"There is no check named {listed(unknown)}. Known: {listed(CHECKS)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.separator not in (None, "tab", "space") and len(self.separator or "") != 1:
            raise InputError("The separator is one character, 'tab' or 'space'.")
        if self.max_levels < 0 or (self.header_line or 0) < 0:
            raise InputError("max_levels and header_line cannot be negative.")
        typed = [*{*self.continuous}, *{*self.categorical}, *self.ordinal, *{*self.ignore}]
        if twice := sorted({name for name in typed if typed.count(name) > 1}):
            raise InputError(f"These columns are given more than one type: {listed(twice)}.")
        if both := set(self.samples_in_rows) & set(self.samples_in_columns):
            raise InputError(f"The samples of {listed(both)} cannot be in both rows and columns.")


def _texts(items: object) -> tuple[str, ...]:
    """One value or several, as a tuple of strings."""
    if items is None:
        return ()
    if isinstance(items, str) or not hasattr(items, "__iter__"):
        return (str(items),)
    return tuple(str(item) for item in items)


DEFAULTS = ReadOptions()
