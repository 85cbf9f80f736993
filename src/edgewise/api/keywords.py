"""The types of the public functions' keywords.

Meanings and defaults stand in the options records, whose fields a test keeps equal to these keys.
A type here is wider where the record takes several forms and keeps one.
"""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from edgewise.causal.members.protocol import Member


class ReadKeywords(TypedDict, total=False):
    continuous: str | Iterable[str]
    categorical: str | Iterable[str]
    ordinal: str | Iterable[str] | Mapping[str, Iterable[object]]
    ignore: str | Iterable[str]
    keep: str | Iterable[str]
    missing: str | float | Iterable[str | float]
    not_missing: str | float | Iterable[str | float]
    skip_checks: str | Iterable[str]
    max_levels: int
    sheet: str | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    header_line: int | None
    id_column: str | Iterable[str]
    samples_in_rows: str | Iterable[str]
    samples_in_columns: str | Iterable[str]
    dosages: bool


class RunKeywords(TypedDict, total=False):
    memory: int | str | None
    scheduler: Any
    output: str | os.PathLike[str] | None
    progress: bool
    command: str | None


class CausalKeywords(ReadKeywords, RunKeywords, total=False):
    depth: int
    intervention: str | None
    cluster: str | None
    sample_weights: str | None
    survival: str | tuple[str, ...] | None
    arrows: Literal["stable", "all"]
    hidden: bool
    lags: int
    series: str | None
    effort: float
    method: str | None
    scope: Literal["global", "local"]
    members: "Iterable[str | Member] | None"
    threshold: float
    weights: Mapping[str, float]
    priors: Mapping[tuple[str, str], float]
    alpha: float
    seed: int


class LayersKeywords(ReadKeywords, RunKeywords, total=False):
    graph: str | None
    fdr: float
    factors: int | Mapping[str, int] | None
    cis_window: float | None
    orient: bool
    fit_root: bool
    bootstrap: int
    alpha_within: float | Mapping[str, float] | None
    alpha_between: float | Mapping[str, float] | None
    selection: Literal["ebic", "holdout", "cv"]
    folds: int
    gamma: float
    refit: bool
    weights: Literal["auto", "refitted", "shrunk"]
    em: bool
    min_maf: float
    transform: Literal["auto", "none", "log", "rank"]
    ancestry_components: int | None
    proxy_r2: float
    solver: str
    tol: float
    seed: int


class SelectionKeywords(ReadKeywords, total=False):
    alpha: float
    seed: int
    threads: int | None


class NewSampleKeywords(ReadKeywords, total=False):
    covariates: Any
    id_map: Any
