import numpy as np
import pandas as pd
import pytest

import edgewise as ew
from edgewise.causal.constraints import constrain
from edgewise.causal.neighbourhoods import find
from edgewise.causal.options import CausalOptions
from edgewise.causal.problem import CausalProblem
from edgewise.causal.targets import around_targets
from edgewise.simulate.networks import lucas, random_network
from tests.causal.members.samples import edge_set, sample_of


def test_lung_cancers_causes_effects_and_blanket():
    roles = ew.learn_causal(lucas(5000).data, target="Lung_cancer", depth=1).targets
    assert roles["Lung_cancer"] == {
        "causes": ["Genetics", "Smoking"],
        "effects": ["Coughing", "Fatigue"],
        "undecided": [],
        "blanket": ["Allergy", "Coughing", "Fatigue", "Genetics", "Smoking"],
    }


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_far_variables_get_no_neighbourhood(preset, monkeypatch):
    values = np.random.default_rng(0).standard_normal((200, 2000))
    for link in range(1, 200):
        values[link] += 0.7 * values[link - 1]
    chain = pd.DataFrame({f"x{link:03}": column for link, column in enumerate(values)})
    searched, hiton_pc = [], find.hiton_pc

    def counting(test, variables, *rest):
        searched.extend(variables)
        return hiton_pc(test, variables, *rest)

    monkeypatch.setattr(find, "hiton_pc", counting)
    net = ew.learn_causal(chain, target=["x050", "x150"], depth=2, preset=preset, threads=1)
    assert len(searched) < 150
    if preset == "default":
        links = [(f"x{a:03}", f"x{a + 1:03}") for t in (50, 150) for a in range(t - 2, t + 2)]
        assert set(map(frozenset, edge_set(net.edges))) == set(map(frozenset, links))


def test_a_parent_whose_two_paths_cancel_is_found():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((2000, 60))).add_prefix("x")
    frame["x1"] += frame.x0
    frame["x2"] += frame.x1 - frame.x0 + frame.x3
    roles = ew.learn_causal(frame, target="x2", depth=1, arrows="all").targets["x2"]
    assert roles["causes"] == ["x0", "x1", "x3"]


def test_a_hub_keeps_all_of_its_many_neighbours():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((1500, 120))).add_prefix("x")
    frame.iloc[:, 1:61] += 0.6 * frame[["x0"]].to_numpy()
    roles = ew.learn_causal(frame, target="x0", depth=1).targets["x0"]
    assert {*roles["causes"], *roles["effects"], *roles["undecided"]} == set(frame.columns[1:61])


@pytest.mark.parametrize("kind", ["gaussian", "categorical"])
def test_the_region_holds_the_whole_runs_neighbours_and_little_else(kind, runtime):
    study = random_network(kind, 300, 2000, degree=2, seed=7)
    sample = sample_of(study.data)
    whole = edge_set(ew.learn_causal(study.data).edges) & set(map(tuple, study.truth.to_numpy()))
    held = []
    for target in range(0, len(sample), 20):
        problem = CausalProblem(
            sample, constrain(len(sample)), CausalOptions(depth=1), targets=(target,)
        )
        region = around_targets(problem, runtime).sample.names
        near = {end for arc in whole if sample.names[target] in arc for end in arc}
        held += [name in region for name in near - {sample.names[target]}]
        assert len(region) < 150
    assert np.mean(held) > 0.9
