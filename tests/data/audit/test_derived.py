import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.data.layers import read_layer
from edgewise.data.options import ReadOptions
from edgewise.data.tables import read_table
from tests.data.examples import cohort, contents, said


def clinic(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    height = rng.normal(170, 9, rows)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, rows),
            "height": height.round(),
            "weight": (rng.normal(26, 4, rows) * height**2 / 1e4).round(1),
            "crp": rng.lognormal(0, 0.7, rows).round(2),
            "change": rng.normal(0, 3, rows).round(2),
            "smoker": rng.integers(0, 2, rows),
        }
    )


def sources(frame, **keywords):
    return {name: each.sources for name, each in read_table(frame, **keywords).derived.items()}


@pytest.mark.parametrize(
    ("formula", "parts"),
    [
        (lambda f: np.log(f.crp).round(4), ("crp",)),
        (lambda f: np.log10(f.crp + 1).round(2), ("crp",)),
        (lambda f: 1 / f.crp, ("crp",)),
        (lambda f: f.age**2, ("age",)),
        (lambda f: f.weight.rank(), ("weight",)),
        (lambda f: f.crp.clip(upper=2), ("crp",)),
        (lambda f: (f.weight / (f.height / 100) ** 2).round(2), ("height", "weight")),
        (lambda f: f.crp / f.weight, ("crp", "weight")),
        (lambda f: f.age * f.change, ("age", "change")),
        (lambda f: f.age * f.smoker, ("age", "smoker")),
        (lambda f: f.age + f.change, ("age", "change")),
        (lambda f: f.age // 10, ("age",)),
        (lambda f: f.weight > 90, ("weight",)),
        (lambda f: pd.cut(f.crp, [0, 1, 3, 99], labels=["m", "z", "a"]), ("crp",)),
        (lambda f: pd.qcut(f.change, 4).astype(str), ("change",)),
    ],
)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_computed_column_is_set_aside_and_stays_reachable(formula, parts, gaps):
    clean = clinic()
    clean = clean.mask(np.random.default_rng(1).random(clean.shape) < gaps)
    frame = clean.assign(computed=formula(clean)[clean[list(parts)].notna().all(axis=1)])
    table = read_table(frame)
    assert table.names == sorted(clean)
    assert sources(frame) == {"computed": parts}
    assert len(table.derived["computed"].column.values) == len(frame)
    assert [note for note in table.notes if "computed" in note.variables]


def test_bmi_goes_unless_it_is_needed():
    frame = clinic().assign(BMI=lambda f: (f.weight / (f.height / 100) ** 2).round(1))
    assert "BMI ∝ weight / height²" in said(read_table(frame).notes, "product")
    assert sources(frame, keep=["BMI"]) == {"weight": ("BMI", "height")}
    assert not sources(frame, options=ReadOptions(skip_checks="derived"))


def test_a_product_with_a_small_count():
    frame = clinic().assign(packs=np.arange(400) % 4 + 1, paid=lambda f: f.packs * f.crp)
    assert sources(frame) == {"paid": ("crp", "packs")}


def test_needed_bands_stay_beside_their_number():
    table = read_table(clinic().assign(old=lambda f: f.age >= 65), keep=["old"])
    assert {"old", "age"} < set(table.names)
    assert table.derived["old"].sources == ("age",)


@given(st.integers(0, 10**6), st.sampled_from([40, 200, 2000]))
def test_causes_with_noise_of_their_own_are_no_formulas(seed, rows):
    rng = np.random.default_rng(seed + 1)
    frame = clinic(rows, seed)
    frame["near"] = frame.crp * frame.weight * rng.lognormal(0, 0.05, rows)
    frame["bent"] = np.exp(frame.change / 3 + rng.normal(0, 0.1, rows))
    frame["packs"] = frame.smoker * rng.lognormal(0, 1, rows)
    frame["runs"] = (1 - frame.smoker) * rng.lognormal(0, 1, rows)
    frame["total_cases"], frame["total_deaths"] = rng.poisson(9, (2, rows)).cumsum(axis=1) ** 1.0
    frame["total_deaths"] += 40 * np.sqrt(np.arange(rows)) * np.sqrt(rows)
    assert not sources(frame)


def test_a_log_is_a_copy_in_a_sorted_file_too():
    assert sources(clinic().sort_values("crp").assign(ln=lambda f: np.log(f.crp))) == {
        "ln": ("crp",)
    }


def test_a_kept_id_displaces_nothing():
    frame = cohort().assign(id=[f"P{k}" for k in range(120)], n=range(120))
    frame["income"] = np.arange(120) * 2.5 + 1000
    assert read_table(frame, ReadOptions(keep=["id", "n"])).names == sorted(frame)


@pytest.mark.parametrize(("joiner", "dtype"), [("_", int), (": ", bool), ("", int), ("___", int)])
def test_a_one_hot_group_is_one_variable(joiner, dtype):
    clean = cohort().assign(sport=lambda f: f.sport.str.replace("None", "Swim"))
    spread = pd.get_dummies(clean, columns=["sport"], prefix_sep=joiner, dtype=dtype)
    assert contents(read_table(spread)) == contents(read_table(clean))
    assert sources(spread)[f"sport{joiner}Gym"] == ("sport",)
    assert "sport" in read_table(spread, keep=["sport"]).names
    needed = read_table(spread, keep=[f"sport{joiner}Gym"]).names
    assert [name for name in needed if "sport" in name] == [f"sport{joiner}Gym"]


def test_a_group_without_its_first_level_or_beside_its_category():
    spread = pd.get_dummies(cohort(), columns=["sport"], drop_first=True)
    assert (
        contents(read_table(spread))["sport"] == cohort().sport.replace("Gym", "(other)").tolist()
    )
    both = cohort().join(pd.get_dummies(cohort().sport, prefix="sport"))
    assert read_table(both).names == sorted(cohort())


def test_boxes_that_can_be_ticked_together_stay_apart():
    boxes = pd.DataFrame(np.random.default_rng(0).random((200, 6)) < 0.03).add_prefix("drug_")
    assert read_table(boxes.astype(int)).names == list(boxes)


def test_a_layer_keeps_what_its_totals_are_made_of():
    frame = clinic()[["crp", "change", "weight"]].assign(total=lambda f: 2 * f.crp + f.weight + 5)
    total = read_layer("traits", frame).totals["total"]
    assert total.weights == pytest.approx({"crp": 2, "weight": 1})
    assert total.constant == pytest.approx(5)


def test_a_full_set_of_interactions_leaves_its_three_parts():
    frame = clinic()[["age", "crp", "weight"]].set_axis(list("abc"), axis=1)
    terms = {name: frame[list(name)].prod(axis=1) for name in ("ab", "ac", "bc", "abc")}
    assert read_table(frame.assign(**terms)).names == list("abc")
