"""The settings of the causal engine. `--help` reads them, so what needs NumPy is imported late."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from edgewise.causal.knowledge import Knowledge
from edgewise.checks import check_choice, check_number, check_whole
from edgewise.messages import InputError, resolve_name

if TYPE_CHECKING:
    from edgewise.causal.members import Member

Preset = Literal["default", "paper"]
MEMBER_NAMES = ("pc", "epc", "ges", "mwst", "k2", "lingam")
MOST_RESAMPLES = 100_000
MOST_LAGS = 1_000
MOST_EFFORT = 1_000


@dataclass(frozen=True)
class CausalOptions:
    """How to learn a causal graph. Each field's docstring is its flag's help.

    Checked when made. Names of columns are checked later, against the table.
    """

    targets: tuple[str, ...] = ()
    """Learn only the graph around these variables."""
    depth: int = 3
    """How many steps from a target the graph reaches."""
    knowledge: Knowledge | None = None
    """Tiers, and forbidden and required edges."""
    intervention: str | None = None
    """The column that says which variable was set in each row, by name or by column number."""
    cluster: str | None = None
    """The column that marks the rows of one person or site. By default, an ID that repeats."""
    sample_weights: str | None = None
    """The column of a survey's weights."""
    survival: tuple[str, ...] | None = None
    """A censored outcome, as TIME,EVENT or TIME,EVENT=LEVEL. "none" overrules the usual names."""
    arrows: Literal["stable", "all"] = "stable"
    """Direct only the arrows that 90% of resamples draw (stable), or all of the best graph."""
    bootstrap: int = 0
    """Take the confidences from this many whole runs on resamples, and add a consensus graph."""
    hidden: bool = False
    """Allow for unmeasured common causes, and return a partial ancestral graph."""
    lags: int = 0
    """Treat the rows as consecutive times, and look this many steps back."""
    series: str | None = None
    """With lags, the column that tells separate series apart."""
    effort: float = 1.0
    """The length of the search, as a multiple of the usual."""
    preset: Preset = "default"
    """The search over orders (default), or the published committee with nothing added (paper)."""
    method: str | None = None
    """Run one member alone (pc, epc, ges, mwst, k2 or lingam), or the votes alone (committee)."""
    scope: Literal["global", "local"] = "global"
    """Where the method runs: on the whole table (global) or on each neighbourhood (local)."""
    members: "tuple[str | Member, ...] | None" = None
    """The committee: built-in members by name, and the user's own. None is all six."""
    threshold: float = 0.5
    """The share of the votes that a call must exceed; 1 asks for unanimity."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Each member's weight by name, in place of the one chosen from the data."""
    priors: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """For EPC: the prior probability, per (cause, effect), that the edge points that way."""
    alpha: float = 0.05
    """The level of the independence tests."""
    seed: int = 0
    """The seed of every random choice."""

    def __post_init__(self) -> None:
        self._check_values()
        self._check_members()
        self._check_design()
        self._check_combinations()

    @property
    def reconciles(self) -> bool:
        """Whether the result is an equivalence class from the search, and not the votes alone."""
        return self.preset == "default" and self.method is None

    @property
    def weighs_arrows(self) -> bool:
        """Whether every edge has a confidence, and only the arrows that hold are drawn."""
        return self.reconciles and self.arrows == "stable"

    @property
    def design_columns(self) -> tuple[str, ...]:
        """The columns that describe the design and are no variables."""
        time = self.survival[0] if self.survival else None
        names = (self.intervention, self.series, self.cluster, self.sample_weights, time)
        return tuple(name for name in names if name is not None)

    @property
    def kept_columns(self) -> tuple[str, ...]:
        """The columns that must stay in the search: targets and the ends of required edges."""
        from edgewise.causal.lags import split_lag

        required = self.knowledge.required_names() if self.knowledge else ()
        names = (*self.targets, *required)
        return tuple(dict.fromkeys(split_lag(name)[0] if self.lags else name for name in names))

    def _check_values(self) -> None:
        if isinstance(self.targets, str) or not all(isinstance(t, str) for t in self.targets):
            raise InputError(f"targets must be a tuple of column names, not {self.targets!r}.")
        check_choice("preset", self.preset, ("default", "paper"))
        check_choice("scope", self.scope, ("global", "local"))
        check_choice("arrows", self.arrows, ("stable", "all"))
        check_whole("depth", self.depth, 1)
        check_whole("bootstrap", self.bootstrap, 0, MOST_RESAMPLES)
        check_whole("lags", self.lags, 0, MOST_LAGS)
        check_whole("seed", self.seed, 0, 2**63 - 1)
        check_number("threshold", self.threshold, 0, 1)
        check_number("alpha", self.alpha, 0, 1, inclusive=False)
        check_number("effort", self.effort, 0, MOST_EFFORT, inclusive=False)
        for (cause, effect), prior in self.priors.items():
            check_number(f"The prior of {cause} → {effect}", prior, 0, 1)
        if self.knowledge is not None and not isinstance(self.knowledge, Knowledge):
            raise InputError(f"knowledge must be a Knowledge, not {type(self.knowledge).__name__}.")

    def _check_members(self) -> None:
        """Also spell built-in members' names as the committee does."""
        if self.method is not None:
            method = resolve_name(self.method, (*MEMBER_NAMES, "committee"), "method")
            object.__setattr__(self, "method", method)
        names = list(MEMBER_NAMES)
        if self.members is not None:
            members = tuple(
                resolve_name(member, MEMBER_NAMES, "member") if isinstance(member, str) else member
                for member in self.members
            )
            names = [_member_name(member) for member in members]
            if not names or len(set(names)) < len(names):
                raise InputError("members must list one or more members, each of them once.")
            object.__setattr__(self, "members", members)
        weights = {resolve_name(name, names, "member"): w for name, w in self.weights.items()}
        for name, weight in weights.items():
            check_number(f"The weight of {name}", weight, 0, 1e6)
        if not any(weights.get(name, 1) for name in names):
            raise InputError("At least one member needs a weight above 0.")
        object.__setattr__(self, "weights", weights)

    def _check_design(self) -> None:
        """Also bring `survival` into one form. In a time series, a time is no follow-up."""
        from edgewise.causal.survival.outcomes import parse_survival

        survival = parse_survival(self.survival)
        if self.lags and survival:
            raise InputError("survival needs a row per person, so it does not go with lags.")
        object.__setattr__(self, "survival", () if self.lags else survival)
        for name in ("cluster", "sample_weights"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be the name of a column of the table.")

    def _check_combinations(self) -> None:
        if self.series is not None and not self.lags:
            raise InputError("series tells time series apart, so it needs lags as well.")
        if self.series is not None and self.series == self.intervention:
            raise InputError("series and intervention must name different columns.")
        if self.method in MEMBER_NAMES and (self.members is not None or self.weights):
            raise InputError("method runs one member alone. Leave out members and weights.")
        if self.hidden and self.intervention is not None:
            raise InputError(
                "hidden and intervention do not go together: the tests for hidden causes need "
                "rows from one regime. Use the rows in which nothing was set."
            )
        if self.reconciles:
            return
        votes_alone = "the preset 'paper'" if self.method is None else f"the method {self.method!r}"
        for name in ("intervention", "hidden", "lags"):
            if getattr(self, name):
                raise InputError(f"{name} needs the default search, which {votes_alone} omits.")


def _member_name(member: object) -> str:
    if isinstance(member, str):
        return member
    name = getattr(member, "name", None)
    if not isinstance(name, str) or not callable(getattr(member, "vote", None)):
        raise InputError(f"A member of your own needs a name and a method vote, unlike {member!r}.")
    if name in MEMBER_NAMES:
        raise InputError(f"{name!r} is the name of a built-in member. Give yours another.")
    return name
