"""The statistical thresholds of the adjustment, the evidence and the pathways, with reasons."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    # Depth shows when two halves of a layer's variables agree on it at least this well.
    depth_agreement: float = 0.5
    # Fewer variables cannot tell a factor from a module, and removing one would link them all.
    factor_variables: int = 40
    # A factor acts on at least this share of a layer, and on this many variables. A narrower
    # component is a module, and is left to the network.
    factor_breadth: float = 0.1
    factor_reach: int = 25
    # A factor acts on a variable when its t statistic passes this, as 1% of chance ones do.
    factor_t: float = 2.6
    # Factors may take this share of the degrees of freedom. Past it tests lose more than they gain.
    factor_freedom: float = 0.25
    # The power of the genomic-control ratio by which a wide layer's thresholds are raised. The
    # neighbours that an edge is judged given account for the rest.
    control_power: float = 0.5
    # Third-degree relatives have a relationship of 0.125. More distant ones inflate no test.
    relationship: float = 0.1
    # Twins and repeats have a relationship of 1, and first-degree relatives of 0.5.
    duplicate: float = 0.9
    # Added to the pairs searched: among a handful, one chance edge is a large share.
    padding: int = 100
    # Among fewer findings, a single false one would be about the usual rate or more.
    few_findings: int = 25
    # The share of the rate that is for indirect links. It is small because the pairs that pass as
    # associated are also those whose chance lifts their direct statistic.
    indirect_share: float = 0.2
    # Variants are one locus when their r² passes this.
    locus_r2: float = 0.3
    # A distance is cis while eQTLs are this many times as frequent there as elsewhere.
    cis_enrichment: float = 5.0
    # The prior weight of a second signal in cis, beside a first. Most genes show one or none.
    further_cis: float = 0.2
    # With fewer carriers, one mislabelled sample or outlier can make an edge.
    few_carriers: int = 10
    # The prior standard deviation of an effect in fine-mapping, as a correlation.
    effect_size: float = 0.4
    # A hotspot has at least this many targets, and more than chance would put at one locus.
    hotspot_targets: int = 10
    # Two variants tag one signal while their statistics differ by less than this: a drop of about
    # 2 LOD, the usual support interval.
    same_signal: float = 10.0
    # The most edges between a path's source and its mediator, and from there to its target.
    route_steps: int = 3
    # An anchor moves its own gene by this t statistic, so that it is no weak instrument.
    anchor_t: float = 5.0
    # From this one on, it counts as moving the gene downstream, and its own given that one.
    moved_t: float = 3.0
    # Given its own gene, it may still move the other by this much, as noise in a mediator leaves.
    explained_t: float = 4.0
    # The share of resamples in which a direction must win.
    direction_confidence: float = 0.9


THRESHOLDS = Thresholds()
