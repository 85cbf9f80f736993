"""The genome scan of each trait that has a locus, thinned to what a plot can show."""

from functools import partial

import numpy as np
import pandas as pd

from edgewise.layers.evidence.associations import inflation_of
from edgewise.layers.evidence.mapping import View
from edgewise.layers.evidence.multiplicity import p_values, statistics_of
from edgewise.layers.evidence.scan import correlations
from edgewise.layers.results.listing import Listing, stacked
from edgewise.layers.study.variants import slices

_COLUMNS = ["target", "source", "chromosome", "position", "p_value"]
_MOST_TRAITS, _STRETCHES = 50, 1000


def profiles(listing: Listing) -> pd.DataFrame:
    """For the last layers that are small, or that paths end in."""
    cohort = listing.cohort
    ends = {last for *_, last in cohort.triples()}
    views: tuple[View, ...] = ("adjusted", "sums")
    frames = [
        _profile(listing, source, name, view)
        for name, block in cohort.blocks.items()
        if not listing.model.children(name) and (name in ends or block.size <= _MOST_TRAITS)
        for source in listing.linked
        for view in views
    ]
    return stacked(frames, _COLUMNS)


def _profile(listing: Listing, source: str, name: str, view: View) -> pd.DataFrame:
    """The best variant in each stretch. Without positions, a variant's place in the file is one."""
    found = listing.mapper.known(source, name, view)
    if found is None or not len(found.targets):
        return pd.DataFrame()
    traits = np.sort(pd.unique(found.targets[np.argsort(found.expected)])[:_MOST_TRAITS])
    pairing = listing.mapper.pairing(source, name, view)
    scan = partial(correlations, pairing.targets[traits], pairing.adjustment)
    r = np.abs(np.vstack(listing.runtime.spread(scan, pairing.sources, slices(pairing.sources))))
    stretches = np.array_split(np.arange(len(r)), min(_STRETCHES, len(r)))
    best = np.array([own[r[own].argmax(axis=0)] for own in stretches]).T.ravel()
    column = np.repeat(np.arange(len(traits)), len(stretches))
    statistics = statistics_of(r[best, column].astype(np.float64), pairing.adjustment.freedom)
    sums = np.array([*listing.cohort.blocks[name].sums()], object)
    places = listing.locations(source, best)
    if np.isnan(places["position"]).all():
        places["position"] = best + 1
    return pd.DataFrame(
        {
            "target": (sums[traits] if view == "sums" else listing.names(name, traits))[column],
            "source": listing.names(source, best),
            **places,
            "p_value": p_values(statistics / inflation_of(pairing)[traits][column]),
        }
    )
