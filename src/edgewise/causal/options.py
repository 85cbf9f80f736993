"""The settings of the causal engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from edgewise.causal.knowledge import Knowledge
from edgewise.causal.lags import split_lag
from edgewise.causal.survival.outcomes import parse_survival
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
    """Checked when made. Names of columns are checked later, against the table."""

    # Learn only the graph around these variables.
    targets: tuple[str, ...] = ()
    # How many steps from a target the graph reaches.
    depth: int = 3
    # "paper" is the published committee with nothing added; "default" reconciles its votes.
    preset: Preset = "default"
    # Run one member alone (pc, epc, ges, mwst, k2 or lingam), or the votes alone (committee).
    method: str | None = None
    # Where `method` runs: on the whole table ("global") or on each neighbourhood ("local").
    scope: Literal["global", "local"] = "global"
    # The committee: built-in members by name, and the user's own. None is all six.
    members: "tuple[str | Member, ...] | None" = None
    # The share of the votes that a call must exceed; 1 asks for unanimity.
    threshold: float = 0.5
    # Each member's weight by name, in place of the one chosen from the data.
    weights: Mapping[str, float] = field(default_factory=dict)
    # For EPC: the prior probability, per (cause, effect), that the edge points that way.
    priors: Mapping[tuple[str, str], float] = field(default_factory=dict)
    # The level of the independence tests.
    alpha: float = 0.05
    # Tiers, and forbidden and required edges.
    knowledge: Knowledge | None = None
    # The column that says which variable was set in each row, by name or by column number.
    intervention: str | None = None
    # The column that says which rows belong to one person or site. By default, an ID that repeats.
    cluster: str | None = None
    # The column of a survey's weights.
    sample_weights: str | None = None
    # A censored outcome, as "TIME,EVENT" or "TIME,EVENT=LEVEL". "none" overrules the usual names.
    survival: tuple[str, ...] | None = None
    # "stable" draws the arrows that hold in resamples; "all" every arrow of the best graph.
    arrows: Literal["stable", "all"] = "stable"
    # Learn the whole graph again on this many resamples, for the confidences and a consensus graph.
    bootstrap: int = 0
    # Allow for unmeasured common causes, and return a partial ancestral graph.
    hidden: bool = False
    # Treat the rows as consecutive times, and look this many steps back.
    lags: int = 0
    # With `lags`: the column that tells separate series apart.
    series: str | None = None
    # The length of the search, as a multiple of the usual.
    effort: float = 1.0
    # The seed of every random choice.
    seed: int = 0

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
