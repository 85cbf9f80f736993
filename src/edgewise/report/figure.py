"""The graph as a matplotlib figure."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch

from edgewise.messages import InputError, listed, resolve_name
from edgewise.report import look, views
from edgewise.report.claims import numbers, with_directions
from edgewise.report.curves import curves_of
from edgewise.report.indexed import IndexedGraph
from edgewise.report.kinds import KINDS
from edgewise.report.names import wrapped
from edgewise.report.strokes import Stroke, StrokeKey, draw_stroke
from edgewise.result import Result

MOST_EDGES = 1000
# Points per pixel of the layout in a figure of its own, which makes labels 8 points.
_SCALE = 0.7
_FONT_PIXELS = 11.4
_MARGIN = 8


def plot(
    result: Result,
    *,
    around: str | Iterable[str] | None = None,
    depth: int = 1,
    layer: str | None = None,
    whole: bool = False,
    curve: tuple[str, str] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """The report's overview, or the part `around` some variables, one `layer`, or the `whole`.

    With `curve=(cause, effect)`, it is that edge's fitted curve.
    """
    if curve is not None:
        if around is not None or layer is not None or whole:
            raise InputError("Give curve without around, layer and whole.")
        return _plot_curve(result, curve, ax)
    result = with_directions(result)
    graph = IndexedGraph(result)
    centres = [around] if isinstance(around, str) else list(around or ())
    marked = [graph.number[resolve_name(name, graph.names, "variable")] for name in centres]
    view = _choose(result, graph, marked, depth, layer, whole)
    strokes = _strokes(result, graph, view.edges)
    keys = _keys(result, graph, view, strokes) if legend else {}
    ax, scale = _frame(view, ax, len(keys))
    for edge, stroke in zip(view.edges, strokes, strict=True):
        draw_stroke(ax, np.array(view.drawing.route(edge, *graph.ends(edge))), stroke, scale)
    _draw_nodes(ax, graph, view, marked or graph.targets, scale)
    if keys:
        _draw_legend(ax, keys, view, scale)
    return ax.figure.figure


def _plot_curve(result: Result, ends: tuple[str, str], ax: Axes | None) -> Figure:
    if isinstance(ends, str) or len(ends) != 2:
        raise InputError('curve takes two names, as in curve=("bmi", "risk").')
    source, target = (resolve_name(name, result.nodes["name"], "variable") for name in ends)
    curves = {(curve.source, curve.target): curve for curve in curves_of(result)}
    if (target, source) in curves and (source, target) not in curves:
        raise InputError(f"That curve was fitted the other way: give curve={(target, source)!r}.")
    if (source, target) not in curves:
        bent = listed(map(repr, curves)) or "none in this result"
        raise InputError(
            f"No curve was fitted from {source} to {target}. Only bent effects have one: {bent}."
        )
    curve = curves[source, target]
    if ax is None:
        ax = plt.figure(figsize=(4, 3), dpi=150, layout="constrained").add_subplot()
    ax.plot(curve.x, curve.y, "o-" if curve.levels else "-", color=look.SIGN_COLOURS["positive"])
    if curve.levels:
        ax.set_xticks(curve.x, curve.levels, parse_math=False)
    ax.set_xlabel(wrapped(curve.across), parse_math=False)
    ax.set_ylabel(wrapped(curve.up), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax.figure.figure


def _choose(
    result: Result,
    graph: IndexedGraph,
    centres: list[int],
    depth: int,
    layer: str | None,
    whole: bool,
) -> views.View:
    if bool(centres) + (layer is not None) + whole > 1:
        raise InputError("Give only one of around, layer and whole.")
    if depth < 1:
        raise InputError(f"depth must be at least 1, not {depth}.")
    if centres:
        return views.around(graph, centres, depth)
    if layer is not None:
        name = resolve_name(layer, graph.layer_names, "layer")
        return views.inside_layer(graph, graph.layer_names.index(name))
    if whole and len(result.edges) > MOST_EDGES:
        raise InputError(
            f"A figure takes at most {MOST_EDGES:,} edges, and this graph has "
            f"{len(result.edges):,}. Plot the part around a variable, or export it as GraphML."
        )
    return views.whole(graph) if whole else views.overview(result, graph)


def _strokes(result: Result, graph: IndexedGraph, edges: list[int]) -> list[Stroke]:
    rows = result.edges.iloc[edges]
    widths = look.thicknesses(graph.strength)[edges]
    dashed = np.zeros(len(edges), bool)
    if graph.doubt:
        dashed = numbers(rows, graph.doubt) < look.DOUBTS[graph.doubt][0]
    styles = zip(rows["kind"], numbers(rows, "weight"), widths, dashed, strict=True)
    return [
        Stroke(KINDS[kind], look.SIGN_COLOURS[look.sign(weight)], width, doubted)
        for kind, weight, width, doubted in styles
    ]


def _keys(
    result: Result, graph: IndexedGraph, view: views.View, strokes: list[Stroke]
) -> dict[str, Stroke]:
    """The legend's words and marks, for those that occur."""
    keys = {}
    plain = KINDS["undirected"]
    for kind in KINDS.values():
        if any(stroke.kind is kind for stroke in strokes):
            within = kind is plain and result.engine == "layers"
            keys[look.WITHIN_LAYER if within else kind.meaning] = Stroke(kind, look.INK, 1.3)
    for sign, colour in look.SIGN_COLOURS.items():
        if any(stroke.colour == colour for stroke in strokes):
            keys[look.SIGN_WORDS[sign]] = Stroke(plain, colour, 2.5)
    if view.edges:
        keys["thicker is stronger"] = Stroke(plain, look.INK, look.THICKEST)
    if graph.doubt and any(stroke.dashed for stroke in strokes):
        keys[look.DOUBTS[graph.doubt][1]] = Stroke(plain, look.INK, 1.3, dashed=True)
    return keys


def _frame(view: views.View, ax: Axes | None, keys: int) -> tuple[Axes, float]:
    """Axes in the layout's pixels with room for the legend, and the points that a pixel takes."""
    left, top, right, bottom = view.drawing.bounds()
    width = max(right - left, 400 if keys else 0) + 2 * _MARGIN
    legend_rows = -(-keys // _legend_columns(width))
    height = bottom - top + 2 * _MARGIN + (40 + 17 * legend_rows if keys else 0)
    if ax is None:
        figure = plt.figure(figsize=(width * _SCALE / 72, height * _SCALE / 72), dpi=150)
        ax = figure.add_axes((0, 0, 1, 1))
    middle = (left + right) / 2
    ax.set_xlim(middle - width / 2, middle + width / 2)
    ax.set_ylim(top - _MARGIN + height, top - _MARGIN)
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.apply_aspect()
    return ax, ax.bbox.width / ax.figure.dpi * 72 / width


def _legend_columns(width: float) -> int:
    return max(1, min(4, int(width // 250)))


def _draw_nodes(
    ax: Axes, graph: IndexedGraph, view: views.View, marked: list[int], scale: float
) -> None:
    def write(x: float, y: float, text: str, colour: str, weight: str = "normal") -> None:
        # Names are text: a dollar sign in one must not start a formula.
        middle = "center" if "\n" in text else "center_baseline"
        label = ax.text(x, y, text, ha="center", va=middle, parse_math=False)
        label.set(color=colour, fontweight=weight, fontsize=_FONT_PIXELS * scale, usetex=False)

    for node, (x, y) in view.drawing.centres.items():
        width, height = view.drawing.widths[node], view.drawing.height
        fill = look.NODE_FILL
        if graph.layer_names:
            fill = look.LAYER_FILLS[graph.layer[node] % len(look.LAYER_FILLS)]
        box = FancyBboxPatch(
            (x - width / 2, y - height / 2),
            width,
            height,
            f"round,pad=0,rounding_size={look.NODE_HEIGHT / 4}",
            facecolor=look.INK if node in marked else fill,
            edgecolor=look.INK if node in marked else look.NODE_BORDER,
            linewidth=scale,
            zorder=2,
        )
        ax.add_artist(box)
        write(x, y, graph.texts[node], "white" if node in marked else look.INK)
    for text, (x, y) in view.drawing.captions:
        write(x, y, text, look.SIGN_COLOURS["unsigned"], "bold")


def _draw_legend(ax: Axes, keys: dict[str, Stroke], view: views.View, scale: float) -> None:
    handles = {Line2D([], []): StrokeKey(stroke, scale) for stroke in keys.values()}
    left, right = ax.get_xlim()
    is_part = len(view.edges) < view.total
    ax.legend(
        list(handles),
        list(keys),
        handler_map=handles,
        title=f"{len(view.edges):,} of {view.total:,} edges" if is_part else None,
        loc="lower center",
        ncols=_legend_columns(right - left),
        frameon=False,
        fontsize=10 * scale,
        title_fontsize=10 * scale,
        handlelength=2.8,
    )
