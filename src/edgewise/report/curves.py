"""The fitted curves of a result, ready to draw."""

from dataclasses import dataclass

from edgewise.report.names import titles
from edgewise.result import Result


@dataclass(frozen=True)
class FittedCurve:
    source: str
    target: str
    x: list[float]
    y: list[float]
    # The source's level at each x; empty for a measurement.
    levels: list[str]
    across: str
    up: str


def curves_of(result: Result) -> list[FittedCurve]:
    table = result.tables.get("curves")
    if table is None:
        return []
    names = result.nodes["name"].tolist()
    title = dict(zip(names, titles(result.nodes), strict=True))
    levels = dict(zip(names, result.nodes["levels"], strict=True))
    points: dict[tuple[str, str], list[tuple[float, object, float]]] = {}
    for source, target, *point in (
        table[["source", "target", "x", "level", "y"]].to_numpy().tolist()
    ):
        points.setdefault((source, target), []).append(tuple(point))
    return [
        FittedCurve(
            source,
            target,
            [x for x, _, _ in own],
            [y for _, _, y in own],
            [level for _, level, _ in own if isinstance(level, str)],
            title[source],
            _measure(title[target], levels[target]),
        )
        for (source, target), own in points.items()
    ]


def _measure(title: str, levels: list[str]) -> str:
    if len(levels) == 2:
        return f"Share with {title} = {levels[-1]}"
    if any(char.isalpha() for level in levels for char in level):
        return f"Typical {title}, from 0 = {levels[0]}"
    return f"Typical {title}"
