from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from edgewise.causal.knowledge import Knowledge
from edgewise.causal.knowledge.rules import Rules
from edgewise.data.table import Column, Table, Twin
from edgewise.data.tables import read_table
from edgewise.messages import InputError

NAMES = ["Age", "blood pressure", "lab_a", "lab_b", "risk"]


def rules(**stated):
    columns = [Column(name, "continuous", np.zeros(1)) for name in [*NAMES, "years"]]
    table = Table(columns[:-1], 1, twins=[Twin(columns[-1], "Age")], left_out={"id": "identifier"})
    return Rules(Knowledge(**stated), table)


def allowed(**stated):
    constraints = rules(**stated).constraints()
    pairs = permutations(range(len(NAMES)), 2)
    return {(NAMES[a], NAMES[b]) for a, b in pairs if constraints.allows(a, b)}


EVERYTHING = set(permutations(NAMES, 2))


def test_names_match_in_any_case_by_pattern_and_in_tetrads_spelling():
    missing = EVERYTHING - allowed(
        forbidden=["LAB_* -> age", "blood.pressure -> Risk", "id -> age"]
    )
    assert missing == {("lab_a", "Age"), ("lab_b", "Age"), ("blood pressure", "risk")}


def test_a_star_holds_all_that_are_in_no_other_tier():
    nothing_causes_age = {edge for edge in EVERYTHING if edge[1] != "Age"}
    assert allowed(tiers=["age", "*"]) == nothing_causes_age


def test_closed_and_next_only_tiers():
    stated = {"tiers": ["age", "lab_*", "risk"], "closed": [2], "next_only": [1]}
    among = {edge for edge in allowed(**stated) if "blood pressure" not in edge}
    assert among == {("Age", "lab_a"), ("Age", "lab_b"), ("lab_a", "risk"), ("lab_b", "risk")}
    assert allowed(**stated) == {edge for edge in EVERYTHING if not rules(**stated).forbids(*edge)}


@pytest.mark.parametrize("stated", [{"tiers": ["years", "*"]}, {"forbidden": ["* -> years"]}])
def test_what_is_said_of_a_twin_holds_for_its_partner(stated):
    assert not any(effect == "Age" for _, effect in allowed(**stated))


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"forbidden": ["rsik -> age"]}, "'rsik'. Did you mean 'risk'"),
        ({"tiers": [["age", "x", "q*"]]}, r"named 'x'.*Also unknown: 'q\*'"),
        ({"tiers": ["age", "Age"]}, "'Age' in tier 1 and in tier 2"),
        ({"required": ["age -> risk"], "forbidden": ["* -> risk"]}, "also forbids it"),
        ({"required": ["risk -> age"], "tiers": ["age", "risk"]}, "from tier 2 to tier 1"),
        ({"required": ["age -> risk", "risk -> age"]}, "cycle: Age → risk → Age"),
        (
            {"required": ["age -> risk", "risk -> lab_a", "lab_a -> age"]},
            "cycle: Age → risk → lab_a → Age",
        ),
        ({"required": ["age -> age"]}, "cannot cause itself"),
        ({"required": ["id -> age"]}, "'id' is not a variable"),
        ({"required": ["age risk"]}, "is a .cause, effect. pair"),
        ({"tiers": ["age"], "closed": [2]}, "from 1 to 1"),
    ],
)
def test_a_misspelling_or_a_contradiction_is_an_error(stated, message):
    with pytest.raises(InputError, match=message):
        rules(**stated)


def test_what_is_said_of_a_files_columns_holds_for_the_variables_made_of_them():
    rng = np.random.default_rng(0)
    frame = pd.get_dummies(pd.DataFrame({"area": rng.choice(list("abc"), 99)}))
    frame = frame.assign(has=rng.choice(["1", "2", "3", "1,2", "1,3", "1,2,3"], 99))
    known = Rules(Knowledge(tiers=["area_b", "has"]), read_table(frame))
    assert known.forbids("has=2", "area")
    assert not known.forbids("area", "has=2")
