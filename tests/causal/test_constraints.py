from itertools import permutations

from edgewise.causal.constraints import constrain


def test_a_subset_allows_and_requires_what_the_whole_does():
    whole = constrain(
        6,
        tiers=[[0, 1], [2]],
        closed=[0],
        exogenous=[5],
        forbidden=[(3, 4)],
        required=[(4, 2), (0, 3)],
    )
    nodes = [5, 4, 2, 3, 1]
    part = whole.subset(nodes)
    for (i, a), (j, b) in permutations(enumerate(nodes), 2):
        assert part.allows(i, j) == whole.allows(a, b)
    assert part.required_edges() == [(1, 2)]
    assert not whole.allows(2, 4)


def test_an_exogenous_variable_takes_no_parents():
    constraints = constrain(3, exogenous=[2])
    assert [constraints.allows(0, target) for target in (1, 2)] == [True, False]
    assert not constrain(3).active
