"""What the page's script is told, as compact JSON."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats
from edgewise.messages import Note
from edgewise.report import look, views
from edgewise.report.claims import (
    CLAIMS,
    claims_of,
    lagged_sources,
    numbers,
    route_of,
    with_directions,
)
from edgewise.report.columns import FRAMES
from edgewise.report.columns.causal import MEMBERS
from edgewise.report.curves import curves_of
from edgewise.report.indexed import IndexedGraph
from edgewise.report.kinds import KINDS
from edgewise.report.names import wrapped
from edgewise.report.provenance import Folders, provenance
from edgewise.report.summary import headline
from edgewise.result import Result

# Only what the page shows goes into it, so that nothing else can be sent on by accident.
_DETAILS = ("targets", "members", "assumptions", "layers", "rim", "advice", "design", "covariates")
_DIGITS = 4


def payload(result: Result, most_edges: int) -> str:
    """The result with its drawings. Past `most_edges`, the weakest edges are left out."""
    total, summary = len(result.edges), headline(result)
    result = with_directions(result)
    graph = IndexedGraph(result)
    if total > most_edges:
        edges = result.edges.iloc[np.sort(graph.strongest_first[:most_edges])]
        result = replace(result, edges=edges)
        graph = IndexedGraph(result)
    folders = Folders(result.run)
    frames = {name: frame for name, frame in FRAMES[result.engine].items() if frame.on_page}
    tables = {name: table for name, table in result.tables.items() if name in frames}
    tables["left_out"] = pd.DataFrame(result.details.get("left_out", []))
    paths = tables["paths"].to_dict("records") if "paths" in tables else []
    edges = result.edges.assign(claim=claims_of(result))
    content = {
        "engine": result.engine,
        "headline": summary,
        "totalEdges": total,
        "nodes": _columns(result.nodes),
        "boxTexts": _box_texts(graph),
        "lagged": list(lagged_sources(edges).items()),
        "edges": _columns(edges, skip=("source", "target", "source_layer", "target_layer"))
        | {"source": graph.source.tolist(), "target": graph.target.tolist()},
        "tables": {name: _columns(table) for name, table in tables.items()},
        "routes": [route_of(path, graph.number) for path in paths],
        "curves": [asdict(curve) for curve in curves_of(result)],
        "details": {name: result.details[name] for name in _DETAILS if name in result.details},
        "notes": [vars(note) | {"message": _fit_to_send(note, folders)} for note in result.notes],
        "run": provenance(result.run),
        "layers": graph.layer_names,
        "columns": {name: asdict(frame)["columns"] for name, frame in frames.items()},
        "kinds": {name: asdict(kind) for name, kind in KINDS.items()},
        "claims": {name: asdict(claim) for name, claim in CLAIMS.items()},
        "members": MEMBERS,
        "look": _look(graph),
        **_drawings(result, graph),
    }
    for small in ("details", "run"):
        # Python writes NaN and Infinity, which a browser's parser refuses.
        text = json.dumps(content[small], default=_plain)
        content[small] = json.loads(text, parse_constant=lambda _: None)
    text = json.dumps(content, separators=(",", ":"), allow_nan=False, default=_plain)
    # With no "<" in it, no name can close the script element that holds it.
    return text.replace("<", "\\u003c")


def _fit_to_send(note: Note, folders: Folders) -> str:
    """Which samples are genetically the same is about those people, so it stays in run.json."""
    if note.kind == "duplicate samples":
        return f"{note.message.partition(':')[0]}. They count as relatives; run.json names them."
    return folders.from_sentence(note.message)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _box_texts(graph: IndexedGraph) -> dict[int, str]:
    """Those that are not simply the node's name."""
    pairs = enumerate(zip(graph.texts, graph.names, strict=True))
    return {node: text for node, (text, name) in pairs if text != name}


def _look(graph: IndexedGraph) -> dict[str, Any]:
    doubt = None
    if graph.doubt:
        bound, words = look.DOUBTS[graph.doubt]
        doubt = {"column": graph.doubt, "bound": bound, "words": words}
    return {
        "signs": look.SIGN_COLOURS,
        "signWords": look.SIGN_WORDS,
        "withinLayer": look.WITHIN_LAYER,
        "layerFills": look.LAYER_FILLS,
        "fill": look.NODE_FILL,
        "border": look.NODE_BORDER,
        "ink": look.INK,
        "nodeHeight": look.NODE_HEIGHT,
        "lineHeight": look.LINE_HEIGHT,
        "thinnest": look.THINNEST,
        "thickest": look.THICKEST,
        "doubt": doubt,
    }


def _drawings(result: Result, graph: IndexedGraph) -> dict[str, Any]:
    shown = [("Overview", views.overview(result, graph))]
    if len(graph.layer_names) > 1:
        for layer, name in enumerate(graph.layer_names):
            view = views.inside_layer(graph, layer)
            if view.edges:
                shown.append((f"Within {wrapped(name)}", view))
    modules = [
        {"members": members, **_view(graph, views.of_module(graph, members))}
        for members in views.modules(result)
    ]
    return {
        "views": [{"title": title, **_view(graph, view)} for title, view in shown],
        "modules": modules,
    }


def _view(graph: IndexedGraph, view: views.View) -> dict[str, Any]:
    drawing = view.drawing
    return {
        "nodes": [
            {"node": node, "x": round(x), "y": round(y), "width": round(drawing.widths[node])}
            for node, (x, y) in drawing.centres.items()
        ],
        "edges": [
            {
                "edge": edge,
                "route": [(round(x), round(y)) for x, y in drawing.route(edge, *graph.ends(edge))],
            }
            for edge in view.edges
        ],
        "height": drawing.height,
        "total": view.total,
        "captions": [{"text": t, "x": round(x), "y": round(y)} for t, (x, y) in drawing.captions],
    }


def _columns(frame: pd.DataFrame, skip: tuple[str, ...] = ()) -> dict[str, Any]:
    """Numbers as a list; anything else as its distinct values and a code per row."""
    columns: dict[str, Any] = {}
    for name, column in frame.items():
        if name in skip:
            continue
        if column.dtype.kind in "fiu":
            columns[str(name)] = _rounded(numbers(frame, str(name)))
        else:
            codes, values = pd.factorize(_hashable(column.to_numpy(dtype=object)))
            columns[str(name)] = {"values": values.tolist(), "codes": codes.tolist()}
    return columns


def _hashable(cells: Array) -> Array:
    """A list in a cell, such as a variable's levels, becomes one text."""
    if set(map(type, cells)).isdisjoint((list, tuple)):
        return cells
    texts = [", ".join(map(str, c)) if isinstance(c, list | tuple) else c for c in cells]
    return np.array(texts, dtype=object)


def _rounded(values: Floats) -> list[float | None]:
    """A few significant digits, but never fewer than the whole part and two decimals."""
    finite = np.isfinite(values)
    values = np.where(finite, values, 0.0)
    magnitude = np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))
    scale = 10.0 ** np.maximum(_DIGITS - 1 - magnitude, 2)
    cells = (np.round(values * scale) / scale).astype(object)
    cells[~finite] = None
    rounded: list[float | None] = cells.tolist()
    return rounded
