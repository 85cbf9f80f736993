from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from edgewise.layers.model import effects as module
from edgewise.layers.model.effects import effects
from edgewise.layers.model.names import labels
from edgewise.messages import InputError
from tests.layers.model.chains import CHAIN, Dense, graphs, names_in, random_chain, seeds


@given(seeds, graphs)
def test_effects_equal_the_dense_regressions(seed, graph):
    model = random_chain(seed, graph, fit_root=False)
    dense = Dense(model)
    # The last layer's direct effects are its regression on everything else.
    precision = dense.covariance * 0 + np.linalg.inv(dense.covariance)
    for source in "xy":
        found = effects(model, source, "z").set_index(["source", "target"])
        expected = dense.total.loc[names_in(model, source), names_in(model, "z")].stack()
        np.testing.assert_allclose(
            found.total_effect.reindex(expected.index, fill_value=0), expected, atol=1e-10
        )
        for (cause, outcome), row in found.iterrows():
            direct = -precision.loc[cause, outcome] / precision.loc[outcome, outcome]
            assert row.direct_effect == pytest.approx(direct, abs=1e-8)
            assert row.weight == pytest.approx(
                row.total_effect * dense.scale[cause] / dense.scale[outcome]
            )
        assert found.weight.abs().is_monotonic_decreasing


@pytest.mark.parametrize("seed", range(4))
def test_small_tiles_and_few_rows_give_the_head_of_the_whole_table(seed, monkeypatch):
    model = random_chain(seed, density=0.5)
    whole = effects(model, "x", "y")
    monkeypatch.setattr(module, "TILE_CELLS", 1)
    top = effects(model, "x", "y", top=5)
    assert top[["source", "target"]].equals(whole[["source", "target"]].head(5))
    rows, columns = (whole[end].str[1:].astype(int).to_numpy() for end in ("source", "target"))
    totals = module.Route(model, "x", "y", "refitted").total_at(rows, columns)
    np.testing.assert_allclose(totals, whole.weight)


def test_variables_are_chosen_by_name():
    model = random_chain(0, density=0.9)
    found = effects(model, ["x:x1", "X2"], "z0")
    assert set(found.source) == {"x1", "x2"}
    assert set(found.target) == {"z0"}


def test_a_name_in_two_layers_takes_its_layer():
    model = random_chain(0, density=0.9)
    model.layers["z"] = replace(
        model.layers["z"], variables=model.layers["z"].variables.rename({"z0": "y0"})
    )
    assert list(labels(model)["z"][:2]) == ["z:y0", "z1"]
    assert set(effects(model, "x", "z:y0").target) == {"z:y0"}
    with pytest.raises(InputError, match="'y:y0' or 'z:y0'"):
        effects(model, "x", "y0")


@pytest.mark.parametrize(
    "source, target, message",
    [
        ("z", "x", "does not lead"),
        ("y0", "y1", "does not lead"),
        ("x11", "z", "Did you mean 'x1'.*only the variables that it uses"),
        (["x0", "y0"], "z", "one layer"),
        ([], "z", "one layer"),
    ],
)
def test_queries_without_an_answer(source, target, message):
    with pytest.raises(InputError, match=message):
        effects(random_chain(0, CHAIN, fit_root=False), source, target)
