"""What the user knows already: tiers, and forbidden and required edges."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from edgewise.messages import InputError, split_names
from edgewise.runtime.files import user_path

NamedEdge = tuple[str, str]


class Knowledge:
    """Background knowledge, by column name. Case is ignored, and `*` stands for any text.

    `a | b` joins two pieces of knowledge.

    Args:
        tiers: Groups of variables, earliest first. No edge points back into an earlier one.
        forbidden: Edges that cannot be there: (cause, effect) pairs, or texts such as "a -> b".
        required: Edges that must be there, in the same forms.
        closed: The tiers, numbered from 1, that have no edges inside them.
        next_only: The tiers that point no further than the next one.

    Examples:
        >>> known = ew.Knowledge(tiers=[["Genetics", "Anxiety"], ["*"]])
        >>> network = ew.learn_causal("lucas/data.csv", knowledge=known)
        >>> network.edges.query("source == 'Anxiety'")[["target", "kind"]].to_numpy().tolist()
        [['Smoking', 'directed']]
    """

    def __init__(
        self,
        *,
        tiers: Iterable[str | Iterable[str]] = (),
        forbidden: Iterable[str | NamedEdge] = (),
        required: Iterable[str | NamedEdge] = (),
        closed: Iterable[int] = (),
        next_only: Iterable[int] = (),
    ) -> None:
        if isinstance(tiers, str):
            raise InputError(f"tiers is a list of lists of names, such as [[{tiers!r}], ['*']].")
        self.tiers = tuple((t,) if isinstance(t, str) else tuple(map(str, t)) for t in tiers)
        self.forbidden = _edges(forbidden, "forbidden")
        self.required = _edges(required, "required")
        self.closed = self._tier_numbers(closed, "closed")
        self.next_only = self._tier_numbers(next_only, "next_only")
        # The files that it was read from, which a result records and never writes over.
        self.files: tuple[Path, ...] = ()

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Knowledge":
        """Read a knowledge file in Tetrad's format.

        Args:
            path: The file.

        Returns:
            What it states.
        """
        from edgewise.causal.knowledge.file import read_knowledge

        knowledge = read_knowledge(path)
        knowledge.files = (user_path(path).absolute(),)
        return knowledge

    def __or__(self, other: "Knowledge") -> "Knowledge":
        if self.tiers and other.tiers:
            raise InputError("Tiers are given twice. Put them all in one place.")
        both = Knowledge(
            tiers=self.tiers + other.tiers,
            forbidden=self.forbidden + other.forbidden,
            required=self.required + other.required,
            closed=self.closed + other.closed,
            next_only=self.next_only + other.next_only,
        )
        both.files = self.files + other.files
        return both

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Knowledge) and self._stated() == other._stated()

    def __repr__(self) -> str:
        stated = (f"{name}={value!r}" for name, value in self._stated().items() if value)
        return f"Knowledge({', '.join(stated)})"

    def as_dict(self) -> dict[str, list[object]]:
        """Convert to plain JSON values.

        Returns:
            The values from which `Knowledge(**values)` makes the same knowledge.
        """
        return {
            name: [list(item) if isinstance(item, tuple) else item for item in items]
            for name, items in self._stated().items()
        }

    def required_names(self) -> list[str]:
        """The ends of the required edges, but for patterns."""
        return [name for edge in self.required for name in edge if "*" not in name]

    def _stated(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "files"}

    def _tier_numbers(self, numbers: Iterable[int], what: str) -> tuple[int, ...]:
        chosen = set(numbers)
        if not chosen <= set(range(1, len(self.tiers) + 1)):
            raise InputError(f"{what} lists tiers by number, from 1 to {len(self.tiers)}.")
        return tuple(sorted(map(int, chosen)))


def _edges(items: Iterable[str | NamedEdge], what: str) -> tuple[NamedEdge, ...]:
    edges = []
    for item in [items] if isinstance(items, str) else items:
        ends = split_arrow(item) if isinstance(item, str) else item
        if not isinstance(ends, Iterable) or len(ends := list(ends)) != 2 or "" in ends:
            raise InputError(
                f"A {what} edge is a (cause, effect) pair or 'cause -> effect', not {item!r}."
            )
        edges.append((str(ends[0]), str(ends[1])))
    return tuple(dict.fromkeys(edges))


def split_arrow(text: str) -> list[str]:
    """The names on either side of ->, --> or →. Double quotes keep an arrow in a name."""
    return split_names(text, "--?>|→")
