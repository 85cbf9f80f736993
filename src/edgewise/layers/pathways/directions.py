"""Directions inside a layer, where a variant anchors them.

If a acts on b, a variant of a moves b, and only through a. If b acts on a, or something else on
both, it does not move b at all. So a → b needs an anchor that moves both, moves a given b, and does
not move b given a; and that must hold again when the samples are drawn anew.
"""

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats, Ints
from edgewise.layers.results.listing import Listing, stacked
from edgewise.layers.thresholds import THRESHOLDS

DIRECTION_COLUMNS = ["source", "target", "kind", "layer", "reason", "anchor", "confidence"]
_RESAMPLES = 200
_TILE_CELLS = 1 << 20


def directions(listing: Listing) -> pd.DataFrame:
    """Every edge inside a layer. Those that no anchor settles stay undirected."""
    return stacked([_layer(listing, name) for name in listing.chain.selected], DIRECTION_COLUMNS)


def _layer(listing: Listing, name: str) -> pd.DataFrame:
    ones, others = listing.chain.edges(name, name)
    heads, tails = np.r_[ones, others], np.r_[others, ones]
    confidence, anchors = np.zeros(len(heads)), np.full(len(heads), None, object)
    for parent in listing.cohort.blocks[name].parents:
        if parent in listing.linked:
            for arrow, anchor, share in zip(
                *_anchored(listing, parent, name, heads, tails), strict=True
            ):
                if share > confidence[arrow]:
                    confidence[arrow], anchors[arrow] = share, anchor
    forward, backward = confidence.reshape(2, -1)
    likelier = np.arange(len(ones)) + len(ones) * (backward > forward)
    # Anchors that point both ways settle nothing.
    directed = (confidence[likelier] >= THRESHOLDS.direction_confidence) & (
        np.minimum(forward, backward) < 0.5
    )
    shown = np.where(directed, likelier, np.arange(len(ones)))
    return pd.DataFrame(
        {
            "source": listing.names(name, heads[shown]),
            "target": listing.names(name, tails[shown]),
            "kind": np.where(directed, "directed", "undirected"),
            "layer": name,
            "reason": pd.Series(["anchor"] * len(ones)).where(directed),
            "anchor": pd.Series(anchors[shown]).where(directed),
            "confidence": np.where(directed, confidence[shown], np.nan),
        }
    )


def _anchored(
    listing: Listing, parent: str, name: str, heads: Ints, tails: Ints
) -> tuple[Ints, Array, Floats]:
    """The arrows that pass the tests, each with an anchor and its share of resamples."""
    pairing, found = listing.mapper.pairing(parent, name), listing.mapper.associations(parent, name)
    # A distant variant may act on both genes by one hidden route.
    near = found.only(listing.in_cis(parent, name, found.sources, found.targets) != 0)
    arrows = pd.DataFrame({"arrow": np.arange(len(heads)), "head": heads})
    trials = arrows.merge(pd.DataFrame({"head": near.targets, "anchor": near.sources}))
    arrow, anchor = trials["arrow"].to_numpy(), trials["anchor"].to_numpy()
    count, freedom = pairing.adjustment.samples, pairing.adjustment.freedom
    rng = np.random.default_rng(listing.options.seed)
    weights = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES).T.astype(np.float64)
    shares, step = np.zeros(len(arrow)), max(_TILE_CELLS // count, 1)
    for start in range(0, len(arrow), step):
        own, variants = arrow[start : start + step], anchor[start : start + step]
        rows = np.array(
            [pairing.rows(variants), pairing.targets[heads[own]], pairing.targets[tails[own]]]
        )
        head, tail, head_given, tail_given = _statistics(rows, np.ones((count, 1)), freedom)[..., 0]
        passes = (head > THRESHOLDS.anchor_t) & (np.minimum(tail, head_given) > THRESHOLDS.moved_t)
        passes &= tail_given < THRESHOLDS.explained_t
        _, tail, head_given, tail_given = _statistics(rows[:, passes], weights, freedom)
        # The arrow must beat its reverse, and a hidden common cause.
        wins = tail_given < np.minimum(head_given, tail)
        shares[start + np.flatnonzero(passes)] = wins.mean(axis=1)
    passed = shares > 0
    return arrow[passed], listing.names(parent, anchor[passed]), shares[passed]


def _statistics(rows: Floats, weights: Floats, freedom: int) -> Floats:
    """|t| of the anchor with the head and with the tail, and with each given the other."""
    lengths = np.sqrt(np.maximum(rows**2 @ weights, 1e-300))
    head, tail, both = (
        np.clip((rows[a] * rows[b]) @ weights / (lengths[a] * lengths[b]), -0.999999, 0.999999)
        for a, b in [(0, 1), (0, 2), (1, 2)]
    )
    given = [
        (own - one * other) / np.sqrt((1 - one**2) * (1 - other**2))
        for own, one, other in [(head, tail, both), (tail, head, both)]
    ]
    r = np.minimum(np.abs([head, tail, *given]), 0.999999)
    return np.asarray(r * np.sqrt((freedom - 2) / (1 - r**2)))
