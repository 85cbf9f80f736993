"""The columns of a causal result."""

from edgewise.report.columns.declaration import ENDS, NAMES, Column, Frame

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
_KIND = Column(
    "Kind",
    "text",
    "`directed` or `undirected`, whose likelier direction is source → target. `--preset paper` "
    "adds `two-way`; `--hidden` adds `bidirected` (↔), `partial` (o→) and `unknown` (o–o)",
)
_CONFIDENCES = {
    "confidence": Column("Confidence", "percent", "the share of resamples with the edge", True),
    "direction_confidence": Column(
        "Direction confidence",
        "percent",
        "the share of resamples with this direction; one that leaves the edge open counts half",
        True,
    ),
}
_EDGES = {
    **ENDS,
    "kind": _KIND,
    "weight": Column(
        "Weight",
        "signed",
        "the partial correlation, given the effect's other causes; empty if a sign would mislead",
        True,
    ),
    "strength": Column("Strength", "decimal", "the size of the link, from 0 to 1", True),
    **_CONFIDENCES,
    "shape": Column(
        "Shape", "text", "the form of the effect; empty for unordered levels", True, _SHAPES
    ),
    "reason": Column("Directed by", "text", "why the edge is directed", True, _REASONS),
    "lag": Column(
        "Lag", "whole", "with `--lags`: how many steps back the source is, named like `x[t-1]`"
    ),
    "votes": Column("Votes", "percent", "the members' weighted share for the edge as drawn", True),
    "vote_MEMBER": Column(
        "Vote",
        "text",
        "that member's call: `forward`, `backward`, `undecided`, `none` or `abstain`",
    ),
    "probability": Column(
        "EPC's probability",
        "percent",
        "with `--preset paper` or `--method epc`: that the source is the cause",
    ),
}
_NODES = {
    **NAMES,
    "type": Column("Type", "text", "`continuous`, `ordinal` or `categorical`"),
    "levels": Column("Levels", "text", "its levels, lowest first"),
    "missing": Column("Missing cells", "whole", "the number of rows without a value"),
    "model": Column(
        "Model",
        "text",
        "given its parents in the best graph, if it has any: `linear`, `table`, `continuous`, "
        "`ordered probit` or `logit`",
    ),
    "scale": Column("Scale", "text", "on which a measurement was fitted: `raw`, `log` or `ranks`"),
}

FRAMES = {
    "edges": Frame("One row per edge.", _EDGES),
    "nodes": Frame("One row per variable.", _NODES),
    "curves": Frame(
        "The fitted curve of each bent effect, a row per point. For an undecided edge, its ends "
        "may be the reverse of the edge's.",
        {
            **ENDS,
            "x": Column("Value", "decimal", "the source's value; a worded level's place, from 0"),
            "level": Column("Level", "text", "the level that `x` stands for"),
            "y": Column("Typical value", "decimal", "the target's typical value, or its risk"),
        },
        on_page=False,
    ),
    "best_graph": Frame(
        "Every edge as an arrow of the best DAG, where only stable arrows are drawn.", ENDS, False
    ),
    "dropped": Frame(
        "With `--preset paper`: neighbours that have no edge, since no direction won enough votes.",
        {**ENDS, "votes": Column("Votes", "percent", "the best share that a direction won")},
    ),
    "consensus": Frame(
        "With `--bootstrap`: an acyclic graph of what most resamples share.",
        {**ENDS, "kind": Column("Kind", "text", "as for an edge"), **_CONFIDENCES},
        on_page=False,
    ),
    "frequencies": Frame(
        "With `--bootstrap`: every pair that a resample joined.",
        {
            **ENDS,
            "confidence": _CONFIDENCES["confidence"],
            "forward": Column("Forward", "percent", "the share with source → target"),
            "backward": Column("Backward", "percent", "the share with target → source"),
            "undecided": Column("Undecided", "percent", "the share with any other mark"),
        },
        on_page=False,
    ),
}
