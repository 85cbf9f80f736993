"""The value labels of Stata and SPSS files: levels, refusals, or only notes on a scale."""

import re
from collections.abc import Mapping

import numpy as np

from edgewise.arrays import Array
from edgewise.data.columns.rules import ColumnRules, numbers_in
from edgewise.data.findings import NoteCollector
from edgewise.data.grid import Words
from edgewise.data.numbers import MARKS, NONE, spelt
from edgewise.data.refusals import is_refusal

_LEADING_NUMBER = re.compile(r"-?\d+(\.\d+)?(?=$|\+| or more| [a-z]+s?$)")


def labelled(
    name: str,
    values: Array,
    labels: Mapping[float, str],
    rules: ColumnRules,
    findings: NoteCollector,
) -> Array | Words:
    """Words if every answer has a label of its own that is no number, and otherwise numbers."""
    spared = {*rules.not_missing, *numbers_in(rules.not_missing)}
    refused = [
        value
        for value, label in labels.items()
        if rules.checks("codes")
        and (is_refusal(label) or label in MARKS - NONE - {"", "-"})
        and spared.isdisjoint((value, label))
    ]
    given = [value for value, label in labels.items() if label in rules.missing]
    if np.isin(values, refused).any():
        template = (
            "Values labelled as a refusal or as not known were read as missing in {}. "
            "--not-missing COLUMN=VALUE keeps one."
        )
        findings.add("missing-label", template, name)
    values = np.where(np.isin(values, refused + given + numbers_in(rules.missing)), np.nan, values)
    distinct = np.unique(values[values == values]).tolist()
    words = [labels.get(value, "").strip() for value in distinct]
    counted = sum(map(_repeats, distinct, words))
    if "" in words or len(set(words)) < len(words) or 2 * counted >= len(words):
        return values
    if rules.kind == "continuous" or (rules.kind == "ordinal" and not rules.order):
        return values
    return Words(np.where(values == values, np.searchsorted(distinct, values), -1), words)


def _repeats(value: float, label: str) -> bool:
    """Whether the label only says the value again, as "7 or more" and "2 rooms" do."""
    match = _LEADING_NUMBER.match(label)
    return match is not None and match[0] == spelt(value)
