"""The columns of a causal result."""

from edgewise.report.columns.declaration import ENDS, NAMES, ResultColumn, ResultFrame

_SHAPES = {
    "linear": "A straight line.",
    "monotone": "It bends, but keeps its direction.",
    "non-monotone": "It rises in one range and falls in another, so it has no sign.",
    "interaction": "It depends on the value of another variable.",
    "spread": "It changes how widely the values vary, more than their level.",
}
_REASONS = {
    "collider": "Two causes meet here that are not linked themselves (a collider).",
    "propagation": "The other direction would make a cycle, or a collider that the data lack.",
    "knowledge": "It follows from the knowledge given.",
    "intervention": "It follows from the rows in which a variable was set by the experimenter.",
    "non-gaussian": "Only this direction leaves noise that is independent of the cause.",
    "shape": "The curve fits in this direction, and not in the other.",
    "time": "The cause comes earlier in time.",
    "votes": "The members voted for it, and nothing was reconciled afterwards.",
}
# Each member of the committee: its name in print, and its method.
MEMBERS = {
    "pc": ("PC", "tests of conditional independence"),
    "epc": ("EPC", "how correlations change given a neighbour"),
    "ges": ("GES", "a search by score over equivalence classes"),
    "mwst": ("MWST", "the best tree, which gives no direction"),
    "k2": ("K2", "a greedy choice of parents"),
    "lingam": ("LiNGAM", "directions from non-Gaussian noise"),
}
_KIND = ResultColumn(
    "Kind",
    "text",
    "`directed` or `undirected`, whose likelier direction is source → target. `--preset paper` "
    "adds `two-way`; `--hidden` adds `bidirected` (↔), `partial` (o→) and `unknown` (o–o)",
)
_CONFIDENCES = {
    "confidence": ResultColumn(
        "Confidence", "percent", "the share of resamples with the edge", True
    ),
    "direction_confidence": ResultColumn(
        "Direction confidence",
        "percent",
        "the share of resamples with this direction; one that leaves the edge open counts half",
        True,
    ),
}
_EDGES = {
    **ENDS,
    "kind": _KIND,
    "weight": ResultColumn(
        "Weight",
        "signed",
        "the partial correlation, given the effect's other causes; empty if a sign would mislead",
        True,
    ),
    "strength": ResultColumn("Strength", "decimal", "the size of the link, from 0 to 1", True),
    **_CONFIDENCES,
    "shape": ResultColumn(
        "Shape", "text", "the form of the effect; empty for unordered levels", True, _SHAPES
    ),
    "reason": ResultColumn("Directed by", "text", "why the edge is directed", True, _REASONS),
    "lag": ResultColumn(
        "Lag", "whole", "with `--lags`: how many steps back the source is, named like `x[t-1]`"
    ),
    "votes": ResultColumn(
        "Votes", "percent", "the members' weighted share for the edge as drawn", True
    ),
    "vote_MEMBER": ResultColumn(
        "Vote",
        "text",
        "that member's call: `forward`, `backward`, `undecided`, `none` or `abstain`",
    ),
    "probability": ResultColumn(
        "EPC's probability",
        "percent",
        "with `--preset paper` or `--method epc`: that the source is the cause",
    ),
}
_NODES = {
    **NAMES,
    "type": ResultColumn("Type", "text", "`continuous`, `ordinal` or `categorical`"),
    "levels": ResultColumn("Levels", "text", "its levels, lowest first"),
    "missing": ResultColumn("Missing cells", "whole", "the number of rows without a value"),
    "model": ResultColumn(
        "Model",
        "text",
        "given its parents in the best graph, if it has any: `linear`, `table`, "
        "`table with slopes`, `continuous`, `ordered probit` or `logit`",
    ),
    "scale": ResultColumn(
        "Scale", "text", "on which a measurement was fitted: `raw`, `log` or `ranks`"
    ),
}

FRAMES = {
    "edges": ResultFrame("One row per edge.", _EDGES),
    "nodes": ResultFrame("One row per variable.", _NODES),
    "curves": ResultFrame(
        "The fitted curve of each bent effect, a row per point. For an undecided edge, its ends "
        "may be the reverse of the edge's.",
        {
            **ENDS,
            "x": ResultColumn(
                "Value", "decimal", "the source's value; a worded level's place, from 0"
            ),
            "level": ResultColumn("Level", "text", "the level that `x` stands for"),
            "y": ResultColumn(
                "Typical value", "decimal", "the target's typical value, or its risk"
            ),
        },
        on_page=False,
    ),
    "best_graph": ResultFrame(
        "Every edge as an arrow of the best DAG, where only stable arrows are drawn.", ENDS, False
    ),
    "dropped": ResultFrame(
        "With `--preset paper`: neighbours that have no edge, since no direction won enough votes.",
        {**ENDS, "votes": ResultColumn("Votes", "percent", "the best share that a direction won")},
    ),
    "consensus": ResultFrame(
        "With `--bootstrap`: an acyclic graph of what most resamples share.",
        {**ENDS, "kind": ResultColumn("Kind", "text", "as for an edge"), **_CONFIDENCES},
        on_page=False,
    ),
    "frequencies": ResultFrame(
        "With `--bootstrap`: every pair that a resample joined.",
        {
            **ENDS,
            "confidence": _CONFIDENCES["confidence"],
            "forward": ResultColumn("Forward", "percent", "the share with source → target"),
            "backward": ResultColumn("Backward", "percent", "the share with target → source"),
            "undecided": ResultColumn("Undecided", "percent", "the share with any other mark"),
        },
        on_page=False,
    ),
}
