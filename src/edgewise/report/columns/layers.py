"""The columns of a layers result."""

from edgewise.report.columns.declaration import ENDS, NAMES, Column, Frame

_LAYER = {"layer": Column("Layer", "text", "the layer")}
_LAYERS = {
    "source_layer": Column("Source's layer", "text", "the source's layer"),
    "target_layer": Column("Target's layer", "text", "the target's layer"),
}
_PLACE = {
    "chromosome": Column("Chromosome", "text", "the chromosome, where it is known"),
    "position": Column("Position", "whole", "the place on it, in bases or the map's units"),
}
_P = Column("p", "p", "the chance of such evidence if there were no effect", True)
_Q = Column("q", "p", "the least false discovery rate at which it is reported", True)
_TESTS = {"p_value": _P, "q_value": _Q}
_PENALTIES = {
    "alpha_within": Column("Penalty within", "decimal", "the penalty on edges inside it", True),
    "alpha_between": Column("Penalty between", "decimal", "the penalty on edges into it", True),
}
_SUBGRADIENT = Column("Subgradient", "p", "the relative distance from the optimum", True)
_REASONS = {
    "anchor": "A variant of the source moves the target, and only through the source.",
}

_EDGES = {
    **ENDS,
    "kind": Column("Kind", "text", "`directed` between layers, and `undirected` inside one"),
    **_LAYERS,
    "weight": Column(
        "Weight",
        "signed",
        "inside a layer, the partial correlation; between layers, the standardised direct effect",
        True,
    ),
    "direct_effect": Column(
        "Direct effect",
        "signed",
        "the change in the target per unit of the source, with the other variables held fixed",
        True,
    ),
    "std_error": Column(
        "Standard error", "decimal", "of the direct effect, or inside a layer of the weight"
    ),
    **_TESTS,
    "cis": Column("Cis or trans", "cis", "whether the source lies near the target", True),
    "total_effect": Column(
        "Total effect", "signed", "the change per unit of the source, by all routes", True
    ),
    "total_std_error": Column("Its standard error", "decimal", "of the total effect"),
    "marginal_effect": Column("Marginal effect", "signed", "the slope on this variant alone"),
    "shrunk_weight": Column("Penalised weight", "signed", "the weight before the refit"),
    "confidence": Column(
        "Confidence", "percent", "with `--bootstrap`: the share of resamples that select it", True
    ),
    "allele": Column("Counted allele", "text", "the allele whose copies the effects are per"),
    "few_carriers": Column("Few carriers", "text", "whether it rests on under ten carriers"),
    "credible_set": Column(
        "Credible set", "names", "the variants that hold the causal one with 95% probability"
    ),
    "proxies": Column("In linkage with", "names", "up to 50 proxies of the source"),
}
_NODES = {
    **NAMES,
    "type": Column("Type", "text", "`genotype` or `continuous`"),
    **_LAYER,
    "module": Column("Module", "whole", "its group of closely linked variables in the layer"),
    **_PLACE,
}
_LOCI = {
    "target": Column("Trait", "name", "the trait, or a sum of traits that was set aside"),
    "source": Column("Lead variant", "name", "the locus's best variant"),
    **_PLACE,
    "effect": Column("Effect", "signed", "the change in the trait per unit of the variant"),
    "std_error": Column("Standard error", "decimal", "of the effect"),
    **_TESTS,
    "mediators": Column("Mediators", "names", "those of its paths; for a sum, of its parts' paths"),
}
_PATHS = {
    "source": Column("Source", "name", "the variant at which the route starts"),
    "mediator": Column("Mediator", "name", "the variable that passes the effect on"),
    "target": Column("Target", "name", "the trait"),
    "effect": Column("Mediated effect", "signed", "in the trait's units, per unit of the source"),
    "weight": Column("Standardised", "signed", "the same in standard deviations"),
    "total_effect": Column("Total effect", "signed", "of the source on the trait, by all routes"),
    "share": Column("Share mediated", "percent", "the mediated effect over the total"),
    "share_low": Column(
        "95% interval from", "percent", "the lower end of the share's 95% interval"
    ),
    "share_high": Column("95% interval to", "percent", "its upper end"),
    "p_value": Column("p", "p", "the largest of the tests that the path had to pass"),
    "q_value": _Q,
    "locus": Column("Locus", "name", "the lead variant of the trait's locus"),
    "module": Column("Module", "whole", "the mediator's module; 0 for none"),
    "route": Column("Route", "text", "its steps along edges: → between layers, – inside one"),
}
_HOTSPOTS = {
    "source": Column("Locus", "name", "its best variant", True),
    "layer": Column("Acts on", "text", "the layer of its targets"),
    "chromosome": Column("Chromosome", "text", "the variant's chromosome", True),
    "position": Column("Position", "whole", "its place on it", True),
    "targets": Column("Targets", "whole", "how many distant variables it moves", True),
    "factors": Column("Factors", "text", "the hidden factors that it acts on", True),
    "candidates": Column("Candidates", "names", "genes in cis, likeliest mediator first", True),
    "target_names": Column("Moves", "names", "its targets, the most affected first", True),
}
_FACTORS = {
    "factor": Column("Factor", "text", "its name, such as `genes:factor1` or `genes:depth`", True),
    **_LAYER,
    "variance_explained": Column("Variance", "percent", "its mean share of a variable's", True),
    "variables": Column("Loads on", "names", "the ten variables that follow it most closely", True),
    "sources": Column("Acted on by", "names", "up to ten variables that act on it", True),
    "targets": Column("Acts on", "names", "up to ten that it acts on, in later layers", True),
}
# The keys of the detail `layers`, which the page shows as a table.
_FITS = {
    "name": Column("Layer", "text", "the layer", True),
    "parents": Column("Acted on by", "text", "the layers that may act on it", True),
    "variables": Column("Variables", "whole", "the number that were used", True),
    "samples_fitted": Column(
        "Samples fitted", "whole", "those that the fit used, some of them perhaps through EM", True
    ),
    "samples": Column("Samples measured", "whole", "those that have the layer", True),
    "factors": Column("Factors", "whole", "the number of hidden factors adjusted for", True),
    "relatedness": Column("Relatedness", "percent", "the variance that relatives share", True),
    **_PENALTIES,
    "subgradient": _SUBGRADIENT,
    "converged": Column("Converged", "text", "whether the fit reached its tolerance", True),
}

FRAMES = {
    "edges": Frame("One row per edge. A column is empty where it does not apply.", _EDGES),
    "nodes": Frame(
        "Of a first layer that was not fitted, only the variables with an edge are listed. A name "
        "that occurs in two layers is written `layer:name`.",
        _NODES,
    ),
    "loci": Frame("Each trait's loci, with a mediator or without.", _LOCI),
    "paths": Frame("The paths through a middle layer that passed, strongest first.", _PATHS),
    "associations": Frame(
        "The scan of each trait that has a locus, thinned to the best variant of each stretch.",
        {**ENDS, **_PLACE, "p_value": _P},
    ),
    "hotspots": Frame("Loci with many targets, whether a factor absorbed them or not.", _HOTSPOTS),
    "factors": Frame("The hidden factors and depths that were adjusted for.", _FACTORS),
    "loadings": Frame(
        "Each variable's loading on each factor.",
        {
            "variable": Column("Variable", "name", "the variable"),
            **_LAYER,
            "FACTOR": Column("Loading", "signed", "a column for each factor, under its name"),
        },
        on_page=False,
    ),
    "factor_edges": Frame(
        "What acts on each factor, and what it acts on.",
        {**ENDS, **_LAYERS, "weight": Column("Weight", "signed", "a correlation"), **_TESTS},
        on_page=False,
    ),
    "credible_sets": Frame(
        "The members of each edge's credible set.",
        {
            **ENDS,
            "variant": Column("Variant", "name", "a member"),
            "probability": Column("Probability", "percent", "that it is the causal variant"),
        },
        on_page=False,
    ),
    "proxies": Frame(
        "Every variant in linkage with one that has an edge.",
        {
            "source": Column("Variant", "name", "the variant with the edge"),
            "proxy": Column("Proxy", "name", "one in linkage with it"),
            "r": Column("r", "signed", "their correlation"),
        },
    ),
    "oriented": Frame(
        "With `--orient`: every edge inside a layer, and its direction where one holds.",
        {
            **ENDS,
            "kind": Column("Kind", "text", "`directed` or `undirected`"),
            **_LAYER,
            "reason": Column("Directed by", "text", "why it is directed", values=_REASONS),
            "anchor": Column("Anchor", "name", "the variant that settles the direction"),
            "confidence": Column(
                "Direction confidence", "percent", "the share of resamples in which it wins"
            ),
        },
    ),
    "penalty_path": Frame(
        "The penalties that were tried.",
        {
            **_LAYER,
            **_PENALTIES,
            "edges_within": Column("Edges within", "whole", "the edges that they gave inside it"),
            "edges_between": Column("Edges between", "whole", "and into it"),
            "criterion": Column("Criterion", "decimal", "what the choice minimises"),
            "chosen": Column("Chosen", "text", "whether these were taken"),
        },
    ),
    "convergence": Frame(
        "The steps of each layer's fit.",
        {
            **_LAYER,
            "iteration": Column("Iteration", "whole", "the step, from 1"),
            "subgradient": _SUBGRADIENT,
        },
    ),
    "layers": Frame("The detail `layers`: a record for each layer, in order.", _FITS),
}
