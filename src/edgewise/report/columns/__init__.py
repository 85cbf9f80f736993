"""Every column of a result, declared once. The page and docs/results.md read it from here."""

from edgewise.report.columns import causal, layers

# By engine, and then by frame: `edges`, `nodes`, or the name of a further table.
FRAMES = {"causal": causal.FRAMES, "layers": layers.FRAMES}
