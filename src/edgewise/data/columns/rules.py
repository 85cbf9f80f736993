"""The user's settings, resolved against the names in a file."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from edgewise.data.numbers import MARKS, parse_number
from edgewise.data.options import ReadOptions
from edgewise.messages import InputError, resolve_name


@dataclass(frozen=True)
class ColumnRules:
    """How to read one column."""

    options: ReadOptions
    # continuous, categorical, ordinal or ignored, if the user said so.
    kind: str | None = None
    order: tuple[str, ...] = ()
    # The user wants it, whatever it looks like.
    kept: bool = False
    missing: frozenset[str] = frozenset()
    not_missing: frozenset[str] = frozenset()

    @property
    def marks(self) -> frozenset[str]:
        return (
            (MARKS | self.missing) - self.not_missing if self.missing or self.not_missing else MARKS
        )

    def checks(self, name: str) -> bool:
        return name not in self.options.skip_checks


def numbers_in(marks: Iterable[str]) -> list[float]:
    return [value for value in map(parse_number, marks) if value == value]


def column_rules(
    options: ReadOptions, names: Collection[str], *, strict: bool = True
) -> defaultdict[str, ColumnRules]:
    """Rules by column. Unless `strict`, settings that name other files' columns are passed over."""
    everywhere = ColumnRules(
        options,
        missing=frozenset(mark for mark in options.missing if "=" not in mark),
        not_missing=frozenset(mark for mark in options.not_missing if "=" not in mark),
    )
    rules: defaultdict[str, ColumnRules] = defaultdict(lambda: everywhere)
    for given, setting, value in _settings(options):
        with suppress(*(() if strict else (InputError,))):
            name = resolve_name(given, names)
            if isinstance(value, frozenset):
                value |= getattr(rules[name], setting)
            rules[name] = replace(rules[name], **{setting: value})  # type: ignore[arg-type]
    return rules


def named_columns(options: ReadOptions) -> list[str]:
    return [name for name, _, _ in _settings(options)]


def typed_columns(options: ReadOptions) -> list[str]:
    """The columns of which the user has said what they are."""
    return [name for name, setting, _ in _settings(options) if setting in ("kind", "kept")]


def _settings(options: ReadOptions) -> Iterable[tuple[str, str, object]]:
    for kind, names in (
        ("continuous", options.continuous),
        ("categorical", options.categorical),
        ("ordinal", options.ordinal),
        ("ignored", options.ignore),
    ):
        yield from ((name, "kind", kind) for name in names)
    yield from ((name, "order", order) for name, order in options.ordinal.items())
    yield from ((name, "kept", True) for name in options.keep)
    for setting in ("missing", "not_missing"):
        for entry in getattr(options, setting):
            name, equals, mark = entry.rpartition("=")
            if equals:
                yield name, setting, frozenset({mark.strip()})
