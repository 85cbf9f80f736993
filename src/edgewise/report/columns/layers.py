"""The columns of a layers result."""

from edgewise.report.columns.declaration import ENDS, NAMES, ResultColumn, ResultFrame

_LAYER = {"layer": ResultColumn("Layer", "text", "the layer")}
_LAYERS = {
    "source_layer": ResultColumn("Source's layer", "text", "the source's layer"),
    "target_layer": ResultColumn("Target's layer", "text", "the target's layer"),
}
_PLACE = {
    "chromosome": ResultColumn("Chromosome", "text", "the chromosome, where it is known"),
    "position": ResultColumn("Position", "whole", "the place on it, in bases or the map's units"),
}
_P = ResultColumn("p", "p", "the chance of such evidence if there were no effect", True)
_Q = ResultColumn("q", "p", "the least false discovery rate at which it is reported", True)
_TESTS = {"p_value": _P, "q_value": _Q}
_PENALTIES = {
    "alpha_within": ResultColumn(
        "Penalty within", "decimal", "the penalty on edges inside it", True
    ),
    "alpha_between": ResultColumn(
        "Penalty between", "decimal", "the penalty on edges into it", True
    ),
}
_SUBGRADIENT = ResultColumn("Subgradient", "p", "the relative distance from the optimum", True)
_REASONS = {
    "anchor": "A variant of the source moves the target, and only through the source.",
}

_EDGES = {
    **ENDS,
    "kind": ResultColumn("Kind", "text", "`directed` between layers, and `undirected` inside one"),
    **_LAYERS,
    "weight": ResultColumn(
        "Weight",
        "signed",
        "inside a layer, the partial correlation; between layers, the standardised direct effect",
        True,
    ),
    "direct_effect": ResultColumn(
        "Direct effect",
        "signed",
        "the change in the target per unit of the source, with the other variables held fixed",
        True,
    ),
    "std_error": ResultColumn(
        "Standard error", "decimal", "of the direct effect, or inside a layer of the weight"
    ),
    **_TESTS,
    "cis": ResultColumn("Cis or trans", "cis", "whether the source lies near the target", True),
    "total_effect": ResultColumn(
        "Total effect", "signed", "the change per unit of the source, by all routes", True
    ),
    "total_std_error": ResultColumn("Its standard error", "decimal", "of the total effect"),
    "marginal_effect": ResultColumn("Marginal effect", "signed", "the slope on this variant alone"),
    "shrunk_weight": ResultColumn("Penalised weight", "signed", "the weight before the refit"),
    "confidence": ResultColumn(
        "Confidence", "percent", "with `--bootstrap`: the share of resamples that select it", True
    ),
    "allele": ResultColumn("Counted allele", "text", "the allele whose copies the effects are per"),
    "few_carriers": ResultColumn("Few carriers", "text", "whether it rests on under ten carriers"),
    "credible_set": ResultColumn(
        "Credible set", "names", "the variants that hold the causal one with 95% probability"
    ),
    "proxies": ResultColumn("In linkage with", "names", "up to 50 proxies of the source"),
}
_NODES = {
    **NAMES,
    "type": ResultColumn("Type", "text", "`genotype` or `continuous`"),
    **_LAYER,
    "module": ResultColumn("Module", "whole", "its group of closely linked variables in the layer"),
    **_PLACE,
}
_LOCI = {
    "target": ResultColumn("Trait", "name", "the trait, or a sum of traits that was set aside"),
    "source": ResultColumn("Lead variant", "name", "the locus's best variant"),
    **_PLACE,
    "effect": ResultColumn("Effect", "signed", "the change in the trait per unit of the variant"),
    "std_error": ResultColumn("Standard error", "decimal", "of the effect"),
    **_TESTS,
    "mediators": ResultColumn(
        "Mediators", "names", "those of its paths; for a sum, of its parts' paths"
    ),
}
_PATHS = {
    "source": ResultColumn("Source", "name", "the variant at which the route starts"),
    "mediator": ResultColumn("Mediator", "name", "the variable that passes the effect on"),
    "target": ResultColumn("Target", "name", "the trait"),
    "effect": ResultColumn(
        "Mediated effect", "signed", "in the trait's units, per unit of the source"
    ),
    "weight": ResultColumn("Standardised", "signed", "the same in standard deviations"),
    "total_effect": ResultColumn(
        "Total effect", "signed", "of the source on the trait, by all routes"
    ),
    "share": ResultColumn("Share mediated", "percent", "the mediated effect over the total"),
    "share_low": ResultColumn(
        "95% interval from", "percent", "the lower end of the share's 95% interval"
    ),
    "share_high": ResultColumn("95% interval to", "percent", "its upper end"),
    "p_value": ResultColumn("p", "p", "the largest of the tests that the path had to pass"),
    "q_value": _Q,
    "locus": ResultColumn("Locus", "name", "the lead variant of the trait's locus"),
    "module": ResultColumn("Module", "whole", "the mediator's module; 0 for none"),
    "route": ResultColumn("Route", "text", "its steps along edges: → between layers, – inside one"),
}
_HOTSPOTS = {
    "source": ResultColumn("Locus", "name", "its best variant", True),
    "layer": ResultColumn("Acts on", "text", "the layer of its targets"),
    "chromosome": ResultColumn("Chromosome", "text", "the variant's chromosome", True),
    "position": ResultColumn("Position", "whole", "its place on it", True),
    "targets": ResultColumn("Targets", "whole", "how many distant variables it moves", True),
    "factors": ResultColumn("Factors", "text", "the hidden factors that it acts on", True),
    "candidates": ResultColumn(
        "Candidates", "names", "genes in cis, likeliest mediator first", True
    ),
    "target_names": ResultColumn("Moves", "names", "its targets, the most affected first", True),
}
_FACTORS = {
    "factor": ResultColumn(
        "Factor", "text", "its name, such as `genes:factor1` or `genes:depth`", True
    ),
    **_LAYER,
    "variance_explained": ResultColumn(
        "Variance", "percent", "its mean share of a variable's", True
    ),
    "variables": ResultColumn(
        "Loads on", "names", "the ten variables that follow it most closely", True
    ),
    "sources": ResultColumn("Acted on by", "names", "up to ten variables that act on it", True),
    "targets": ResultColumn("Acts on", "names", "up to ten that it acts on, in later layers", True),
}
# The keys of the detail `layers`, which the page shows as a table.
_FITS = {
    "name": ResultColumn("Layer", "text", "the layer", True),
    "parents": ResultColumn("Acted on by", "text", "the layers that may act on it", True),
    "variables": ResultColumn("Variables", "whole", "the number that were used", True),
    "samples_fitted": ResultColumn(
        "Samples fitted", "whole", "those that the fit used, some of them perhaps through EM", True
    ),
    "samples": ResultColumn("Samples measured", "whole", "those that have the layer", True),
    "factors": ResultColumn("Factors", "whole", "the number of hidden factors adjusted for", True),
    "relatedness": ResultColumn(
        "Relatedness", "percent", "the variance that relatives share", True
    ),
    **_PENALTIES,
    "subgradient": _SUBGRADIENT,
    "converged": ResultColumn("Converged", "text", "whether the fit reached its tolerance", True),
}

FRAMES = {
    "edges": ResultFrame("One row per edge. A column is empty where it does not apply.", _EDGES),
    "nodes": ResultFrame(
        "Of a first layer that was not fitted, only the variables with an edge are listed. A name "
        "that occurs in two layers is written `layer:name`.",
        _NODES,
    ),
    "loci": ResultFrame("Each trait's loci, with a mediator or without.", _LOCI),
    "paths": ResultFrame("The paths through a middle layer that passed, strongest first.", _PATHS),
    "associations": ResultFrame(
        "The scan of each trait that has a locus, thinned to the best variant of each stretch.",
        {**ENDS, **_PLACE, "p_value": _P},
    ),
    "hotspots": ResultFrame(
        "Loci with many targets, whether a factor absorbed them or not.", _HOTSPOTS
    ),
    "factors": ResultFrame("The hidden factors and depths that were adjusted for.", _FACTORS),
    "loadings": ResultFrame(
        "Each variable's loading on each factor.",
        {
            "variable": ResultColumn("Variable", "name", "the variable"),
            **_LAYER,
            "FACTOR": ResultColumn("Loading", "signed", "a column for each factor, under its name"),
        },
        on_page=False,
    ),
    "factor_edges": ResultFrame(
        "What acts on each factor, and what it acts on.",
        {**ENDS, **_LAYERS, "weight": ResultColumn("Weight", "signed", "a correlation"), **_TESTS},
        on_page=False,
    ),
    "credible_sets": ResultFrame(
        "The members of each edge's credible set.",
        {
            **ENDS,
            "variant": ResultColumn("Variant", "name", "a member"),
            "probability": ResultColumn("Probability", "percent", "that it is the causal variant"),
        },
        on_page=False,
    ),
    "proxies": ResultFrame(
        "Every variant in linkage with one that has an edge.",
        {
            "source": ResultColumn("Variant", "name", "the variant with the edge"),
            "proxy": ResultColumn("Proxy", "name", "one in linkage with it"),
            "r": ResultColumn("r", "signed", "their correlation"),
        },
    ),
    "oriented": ResultFrame(
        "With `--orient`: every edge inside a layer, and its direction where one holds.",
        {
            **ENDS,
            "kind": ResultColumn("Kind", "text", "`directed` or `undirected`"),
            **_LAYER,
            "reason": ResultColumn("Directed by", "text", "why it is directed", values=_REASONS),
            "anchor": ResultColumn("Anchor", "name", "the variant that settles the direction"),
            "confidence": ResultColumn(
                "Direction confidence", "percent", "the share of resamples in which it wins"
            ),
        },
    ),
    "penalty_path": ResultFrame(
        "The penalties that were tried.",
        {
            **_LAYER,
            **_PENALTIES,
            "edges_within": ResultColumn(
                "Edges within", "whole", "the edges that they gave inside it"
            ),
            "edges_between": ResultColumn("Edges between", "whole", "and into it"),
            "criterion": ResultColumn("Criterion", "decimal", "what the choice minimises"),
            "chosen": ResultColumn("Chosen", "text", "whether these were taken"),
        },
    ),
    "convergence": ResultFrame(
        "The steps of each layer's fit.",
        {
            **_LAYER,
            "iteration": ResultColumn("Iteration", "whole", "the step, from 1"),
            "subgradient": _SUBGRADIENT,
        },
    ),
    "layers": ResultFrame("The detail `layers`: a record for each layer, in order.", _FITS),
}
