"""network.json: a Result as versioned JSON, with each frame stored column by column."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from edgewise.messages import InputError, Note
from edgewise.result import Result

FORMAT = "edgewise-network"
VERSION = 1


def to_json(result: Result) -> str:
    frames = {"nodes": result.nodes, "edges": result.edges, **result.tables}
    record = {
        "format": FORMAT,
        "version": VERSION,
        "engine": result.engine,
        "notes": [asdict(note) for note in result.notes],
        "details": result.details,
        "nodes": _columns(result.nodes),
        "edges": _columns(result.edges),
        "tables": {name: _columns(table) for name, table in result.tables.items()},
        "dtypes": {
            name: {column: _dtype(frame[column]) for column in frame}
            for name, frame in frames.items()
        },
    }
    return json.dumps(record, ensure_ascii=False)


def from_json(text: str, run: dict[str, Any]) -> Result:
    record = json.loads(text)
    if record["format"] != FORMAT:
        raise ValueError("it is not an edgewise network")
    if record["version"] > VERSION:
        raise InputError(
            f"This result has format version {record['version']}, and this edgewise reads up to "
            f"version {VERSION}. Upgrade edgewise to open it."
        )
    dtypes = record["dtypes"]
    if record["engine"] not in ("causal", "layers") or not isinstance(record["details"], dict):
        raise ValueError("it lacks its engine or its details")
    if "name" not in record["nodes"] or not {"source", "target", "kind"} <= {*record["edges"]}:
        raise ValueError("it lacks its nodes or its edges")
    return Result(
        engine=record["engine"],
        nodes=_frame(record["nodes"], dtypes["nodes"]),
        edges=_frame(record["edges"], dtypes["edges"]),
        notes=[Note(n["kind"], n["message"], tuple(n["variables"])) for n in record["notes"]],
        tables={name: _frame(table, dtypes[name]) for name, table in record["tables"].items()},
        details=record["details"],
        run=run,
    )


def _dtype(column: "pd.Series[Any]") -> str:
    # The name of the type of text differs between releases of pandas.
    return str(column.dtype) if pd.api.types.is_numeric_dtype(column) else "text"


def _columns(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        str(name): column.astype(object).where(column.notna(), None).tolist()
        for name, column in frame.items()
    }


def _frame(columns: dict[str, list[Any]], dtypes: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=None if dtypes[name] == "text" else dtypes[name])
            for name, values in columns.items()
        }
    )
