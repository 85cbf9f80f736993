"""Columns that are products or ratios of others, as BMI is. On a log scale they are sums."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from edgewise.arrays import Floats
from edgewise.data.audit.rounding import ARITHMETIC, rounding_steps
from edgewise.data.audit.sums import MOST_TOGETHER

_COMPUTED = re.compile(
    r"bmi|ratio|index|rate|pct|percent|share|density|homa|whr|(^|[\W_])(per|x|over|by)[\W_]|[/*×%]",
    re.IGNORECASE,
)
_PROBE_ROWS = 400
_LEAST_ROWS = 30
# The share of a column's log variance that the others may leave, for it to be looked at.
_LOOSEST = 0.01
_MOST_PARTS = 4
# People mend or mistype a few cells after the column was computed.
_LEAST_EXACT = 0.98
_POWERS = {0.5: "^½", 1: "", 2: "²", 3: "³"}


@dataclass(frozen=True)
class ProductRelation:
    """The columns, each to its power, multiply to a constant. The likeliest result comes first."""

    powers: dict[str, float]

    def solved_for(self, name: str) -> str:
        parts = {key: -power / self.powers[name] for key, power in sorted(self.powers.items())}
        del parts[name]
        above, below = (
            [
                key + _POWERS.get(abs(p), f"^{abs(p):.3g}")
                for key, p in parts.items()
                if sign * p > 0
            ]
            for sign in (1, -1)
        )
        return " / ".join([f"{name} ∝ {' × '.join(above) or 1}", *below])


def find_products(columns: Mapping[str, Floats], gone: set[str]) -> Iterator[ProductRelation]:
    """Each product among the columns. The caller adds to `gone` those that it sets aside."""
    names = sorted(columns)
    if not 3 <= len(names) <= MOST_TOGETHER:
        return
    step = max(1, len(columns[names[0]]) // (_PROBE_ROWS + 2 * len(names)))
    logs = np.stack([_logs(columns[name][::step]) for name in names])
    suspects = _suspects(logs)
    # The shortest formulas come first, since any two of them make a longer one.
    for count, at in product(range(2, _MOST_PARTS + 1), suspects):
        present = [k for k, name in enumerate(names) if name not in gone]
        parts = _best_parts(logs, at, present, count) if at in present else []
        if parts and (found := _checked({names[k]: columns[names[k]] for k in (at, *parts)})):
            yield found


def _logs(values: Floats) -> Floats:
    return np.log(np.abs(np.where(values == 0, np.nan, values)))


def _standard(logs: Floats) -> Floats:
    """Each row with a mean of 0 and a length of 1, and with 0 for a missing value."""
    known = logs == logs
    means = np.nansum(logs, axis=1, keepdims=True) / np.maximum(known.sum(axis=1)[:, None], 1)
    centred = np.where(known, logs - means, 0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9))


def _suspects(logs: Floats) -> list[int]:
    """The columns that the others nearly explain. Missing values blur that, and lower the bar."""
    count, rows = logs.shape
    if rows < count + _LEAST_ROWS:
        return []
    standard = _standard(logs)
    left = 1 / np.linalg.inv(standard @ standard.T + 1e-9 * np.eye(count)).diagonal()
    bar = min(_LOOSEST + 4 * np.isnan(logs).mean(axis=1).max(), 0.5)
    return [at for at in np.argsort(left).tolist() if left[at] * rows / (rows - count) < bar][:50]


def _best_parts(logs: Floats, at: int, present: list[int], count: int) -> list[int]:
    """So many columns that best explain one, if they nearly do."""
    others = [k for k in present if k != at]
    if len(others) < count:
        return []
    standard = _standard(logs[[at, *others]][:, logs[at] == logs[at]])
    gram = standard @ standard.T + 1e-9 * np.eye(len(present))
    if count == 2:
        links, between = gram[0, 1:], gram[1:, 1:]
        explained = np.add.outer(links**2, links**2) - 2 * np.outer(links, links) * between
        best = np.argmax(explained / (1 + 1e-6 - between**2) * (1 - np.eye(len(others))))
        order = np.array(np.divmod(best, len(others)))
    else:
        precision = np.linalg.inv(gram)
        order = np.argsort(-(np.abs(precision[0]) / np.sqrt(precision.diagonal()))[1:])
    parts = [others[k] for k in order[:count]]
    block = logs[[at, *parts]]
    block = block[:, ~np.isnan(block).any(axis=0)]
    if block.shape[1] < _LEAST_ROWS or len(set(parts)) < count:
        return []
    first, *rest = _standard(block)
    fitted = np.linalg.lstsq(np.transpose(rest), first)[0] @ rest
    return parts if np.sum((first - fitted) ** 2) < _LOOSEST else []


def _checked(columns: Mapping[str, Floats]) -> ProductRelation | None:
    """The product, if its powers are whole or halves and it holds to within rounding."""
    values = np.stack(list(columns.values()))
    values = values[:, (np.nan_to_num(values) != 0).all(axis=0)]
    logs = _logs(values)
    centred = logs - logs.mean(axis=1, keepdims=True)
    spreads = centred.std(axis=1)
    if not spreads.all():
        return None
    standard = centred / spreads[:, None]
    weights = np.linalg.eigh(standard @ standard.T)[1][:, 0]
    if np.abs(weights).min() < 0.02:
        return None
    powers = weights / spreads
    powers /= np.abs(powers).min()
    if np.abs(powers - powers.round()).max() > 0.1 or np.abs(powers).max() > 4.1:
        return None
    powers = powers.round()
    steps = rounding_steps(values[:, : 5 * _PROBE_ROWS])
    errors = np.abs(powers @ logs - np.median(powers @ logs))
    own = (np.abs(powers) * steps)[:, None] * 0.55 / np.abs(values) + np.sqrt(ARITHMETIC)
    allowed = own.sum(axis=0)
    # A result that was computed from the others as they stand is off only by its own rounding.
    alone = (errors <= own).mean(axis=1) >= _LEAST_EXACT
    tightest = np.median(own[alone] if alone.any() else allowed[None], axis=1).min()
    # Coarse values allow so much that any close relation would pass.
    if (errors <= allowed).mean() < _LEAST_EXACT or tightest > 0.5 * (abs(powers) * spreads).min():
        return None
    names = list(columns)
    tightness = np.where(alone, -np.round(2 * np.log(np.median(own, axis=1))), -np.inf)

    def likeness(at: int) -> tuple[object, ...]:
        """A computed column is named so, is tightly rounded, and leaves the others independent."""
        name, rest = names[at], np.delete(standard, at, axis=0)
        quoted = sum(other.casefold() in name.casefold() for other in names)
        apart = np.linalg.det(rest @ rest.T / rest.shape[1])
        return bool(_COMPUTED.search(name)), quoted, tightness[at], apart

    order = sorted(range(len(names)), key=likeness, reverse=True)
    return ProductRelation({names[at]: float(powers[at]) for at in order})


def find_switched(columns: Mapping[str, Floats]) -> Iterator[ProductRelation]:
    """Products with a 0/1 column, which are 0 where it is and another column elsewhere."""
    if not 3 <= len(columns) <= MOST_TOGETHER:
        return
    names = sorted(columns)
    probe = np.stack([columns[name][:_PROBE_ROWS] for name in names])
    missing = np.isnan(probe)
    binary = ((probe == 0) | (probe == 1) | missing).all(axis=1)
    for at in np.flatnonzero(~binary & (probe == 0).any(axis=1)):
        on = ~missing[at] & (probe[at] != 0)
        same = (probe[:, on] == probe[at, on]).all(axis=1) & (on.sum() >= 10)
        for part in (k for k in np.flatnonzero(same) if k != at):
            for switch in np.flatnonzero(binary & (probe[:, on] == 1).all(axis=1)):
                result, a, b = (columns[names[k]] for k in (at, part, switch))
                if not (np.abs(result - a * b) > 0).any() and (np.abs(result - a) > 0).any():
                    yield ProductRelation({names[at]: -1, names[part]: 1, names[switch]: 1})
