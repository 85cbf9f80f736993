import numpy as np
import pytest
from hypothesis import given

from edgewise.layers.model import effects
from edgewise.layers.model.mediation import mediation
from edgewise.messages import InputError
from tests.layers.model.chains import DIAMOND, Dense, graphs, names_in, random_chain, seeds


@given(seeds, graphs)
def test_each_part_is_the_product_of_two_total_effects(seed, graph):
    model = random_chain(seed, graph)
    total = Dense(model).total
    parts = mediation(model, "x", "z", through="y")
    for part in parts.itertuples():
        product = total.loc[part.source, part.mediator] * total.loc[part.mediator, part.target]
        assert part.effect == pytest.approx(product)
        assert part.share == pytest.approx(product / total.loc[part.source, part.target])
    x, y, z = (names_in(model, name) for name in "xyz")
    assert parts.effect.abs().sum() == pytest.approx(
        (total.loc[x, y].abs() @ total.loc[y, z].abs()).sum().sum()
    )


@given(seeds)
def test_a_module_is_the_sum_of_its_genes_and_the_modules_make_the_whole(seed):
    model = random_chain(seed)
    keys = ["source", "target", "module"]
    by_module = mediation(model, "x", "z", by="module").set_index(keys).sort_index()
    by_gene = mediation(model, "x", "z", by="gene").groupby(keys).effect.sum()
    np.testing.assert_allclose(by_module.effect, by_gene)
    np.testing.assert_allclose(by_module.groupby(keys[:2]).share.sum(), 1)


@pytest.mark.parametrize("cells", [1, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_the_strongest_parts_are_the_head_of_all_parts(seed, cells, monkeypatch):
    model = random_chain(seed, density=0.6)
    everything = mediation(model, "x", "z")
    monkeypatch.setattr(effects, "TILE_CELLS", cells)
    assert mediation(model, "x", "z", top=7).round(9).equals(everything.head(7).round(9))


def test_a_split_needs_edges_and_just_one_middle_layer():
    assert mediation(random_chain(0, fit_root=False, density=0), "x", "z").empty
    with pytest.raises(InputError, match="No layer lies between"):
        mediation(random_chain(0), "x", "y")
    with pytest.raises(InputError, match="y, v"):
        mediation(random_chain(0, DIAMOND), "x", "z")
