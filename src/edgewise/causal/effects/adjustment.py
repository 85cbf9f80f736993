"""The sets of variables to adjust for: one, or several where some may confound or mediate."""

from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Bools
from edgewise.causal.columns import canonical_order, present, take_rows
from edgewise.causal.effects.functions import other_forms
from edgewise.causal.effects.order import known_order
from edgewise.causal.effects.question import Question
from edgewise.causal.effects.roles import Roles, StatedGraph
from edgewise.causal.effects.screening import ConfounderScreen
from edgewise.causal.effects.study import Study
from edgewise.causal.effects.variables import Variables
from edgewise.causal.interventions import read_interventions
from edgewise.causal.lags import split_lag
from edgewise.messages import InputError, Note, listed
from edgewise.result import Result

# The rows on which formulas and bands are looked for.
_GLIMPSE = 3000
# A covariate with fewer values than this among the rows cannot be imputed.
_FEWEST_VALUES = 10


@dataclass(frozen=True)
class Adjustments:
    # The first takes every undecided variable for a confounder.
    sets: list[tuple[str, ...]]
    notes: list[Note]
    # The variables that the sets differ in, the most telling first.
    undecided: tuple[str, ...] = ()
    # Whether the graph allows for a hidden common cause of the two ends.
    confounded: bool = False
    # The variables that only learned arrows keep out of the sets, and that would move the estimate.
    excluded: tuple[str, ...] = ()


class Adjuster:
    """A question, in the table's spelling, placed in the user's knowledge and the graph."""

    def __init__(self, result: Result, variables: Variables, question: Question) -> None:
        self._variables, self._question = variables, question
        self._order = known_order(variables, question.cause, question.outcome)
        self._graph = StatedGraph(
            result.edges, variables.table.names, variables.lags, variables.design.survival
        )
        table = variables.table
        known = {*variables.columns, *table.left_out, *table.design}
        lacking = [name for name in result.nodes["name"] if name not in known]
        if lacking and question.adjust is None:
            raise InputError(
                f"This table lacks {listed(lacking)}, which the graph has. Give a table with the "
                "same columns, or your own confounders with --adjust."
            )
        partial = result.details.get("targets")
        self._in_graph = {split_lag(n)[0] for n in result.nodes["name"]} if partial else None
        self._cause, self._outcome = self._forms(question.cause), self._forms(question.outcome)
        for end, other, forms in (
            (question.cause, question.outcome, self._cause),
            (question.outcome, question.cause, self._outcome),
        ):
            if variables.parts.get(end) == (other,):
                raise InputError(f"{end} is {other} in another form, so neither acts on the other.")
            forms.discard(other)

    def undisturbed(self) -> Bools:
        """The rows in which no experiment cut a path from the cause to the outcome."""
        table, column = self._variables.table, self._variables.settings["intervention"]
        rows = np.ones(table.rows, dtype=np.bool_)
        if column in table.design:
            roles = self._graph.roles(self._cause, self._outcome, self._order, lambda *_: False)
            onward = roles.undecided | roles.effects | self._order.later | self._outcome
            interventions = read_interventions(table, column)
            for node, name in enumerate(table.names):
                if name in onward - self._cause:
                    rows &= ~interventions.rows_set(node)
        return rows

    def adjustments(self, study: Study) -> Adjustments:
        if self._question.adjust is not None:
            return self._users(study, self._question.adjust)
        screen = ConfounderScreen(study, self._variables.columns)
        roles = self._graph.roles(self._cause, self._outcome, self._order, screen.follows_outcome)
        roles, confounded = self._allowing_for_hidden(roles)
        candidates, notes = self._candidates(study, roles)
        kept = screen.affordable(candidates, self._graph.neighbours(self._cause | self._outcome))
        if len(kept) < len(candidates):
            message = (
                f"The rows cannot bear all {len(candidates):,} possible confounders, so the "
                f"{len(kept)} that best predict the cause or the outcome are adjusted for."
            )
            notes.append(Note("screened", message))
        undecided = [name for name in kept if name in roles.undecided]
        settled = [name for name in kept if name not in roles.undecided]
        shifts = screen.shifts(undecided, settled) if undecided and not confounded else {}
        raising = {name for name, shift in shifts.items() if shift > 0}
        omissions = [set(), set(shifts), raising, set(shifts) - raising]
        sets = [tuple(name for name in kept if name not in omitted) for omitted in omissions]
        notes += self._notes(roles, confounded)
        excluded = () if confounded else self._telling_effects(study, screen, roles, kept)
        return Adjustments(list(dict.fromkeys(sets)), notes, tuple(shifts), confounded, excluded)

    def _telling_effects(
        self, study: Study, screen: ConfounderScreen, roles: Roles, kept: list[str]
    ) -> tuple[str, ...]:
        names, _ = self._candidates(study, Roles(roles.effects, set(), set()))
        names = screen.affordable(names, ())
        return tuple(screen.shifts(names, kept)) if names else ()

    def _forms(self, end: str) -> set[str]:
        """The end, and the variables that are it in another form."""
        variables = self._variables
        columns = [c for c in variables.table.columns if c.name not in variables.design.survival]
        named = variables.named(n for n in self._question.adjust or () if n in variables.parts)
        others = [column for column in (*columns, *named) if column.name != end]
        if variables.lags:
            others = [c for c in others if split_lag(c.name)[1] == split_lag(end)[1]]
        computed = {name for name, parts in variables.parts.items() if end in parts}
        if not others:
            return {end, *computed}
        rows = np.flatnonzero(present(variables.columns[end]))
        if len(rows) > _GLIMPSE:
            rows = rows[canonical_order([c.values[rows] for c in columns[:20]])[:_GLIMPSE]]
        is_cause = end == self._question.cause
        if not is_cause:
            others = [column for column in others if column.name != self._question.cause]
        found = other_forms(
            take_rows(variables.columns[end], rows),
            [take_rows(column, rows) for column in others],
            variables.parts.get(end, ()),
            self._order.earlier,
            is_cause=is_cause,
        )
        return {end, *computed, *found}

    def _users(self, study: Study, names: tuple[str, ...]) -> Adjustments:
        question = self._question
        for end, forms in ((question.cause, self._cause), (question.outcome, self._outcome)):
            for name in forms.intersection(names):
                what = "itself" if name == end else f"through {name}, which is a function of it"
                raise InputError(
                    f"The adjustment set would hold {end} fixed {what}. Leave {name} out."
                )
        for name in names:
            if name in self._variables.design.survival:
                raise InputError(f"{name} is a censored outcome, which cannot be adjusted for.")
            if not self._is_observed(study, name):
                raise InputError(f"{name} is missing in nearly all of the rows that are used.")
        size = sum(max(len(column.levels) - 1, 1) for column in self._variables.named(names))
        if 2 * size > len(study.rows):
            raise InputError(f"{len(study.rows):,} rows are too few to adjust for {size:,} terms.")
        notes = []
        if later := sorted(self._order.later.intersection(names)):
            message = (
                f"By your knowledge {listed(later)} cannot come before {question.cause}. "
                "Adjusting for an effect of the cause does not give the total effect."
            )
            notes.append(Note("adjusted-for-effects", message, tuple(later)))
        return Adjustments([tuple(sorted(names))], notes)

    def _allowing_for_hidden(self, roles: Roles) -> tuple[Roles, bool]:
        """The roles that hold whatever was not measured, or else these and True."""
        if not self._variables.settings["hidden"]:
            return roles, False
        names = set(self._variables.table.names)
        cause, outcome = (
            name if name in names else min(forms & names, default=None)
            for name, forms in (
                (self._question.cause, self._cause),
                (self._question.outcome, self._outcome),
            )
        )
        if cause is None or outcome is None or cause == outcome:
            return roles, True
        valid, linked = self._graph.despite_hidden(cause, outcome)
        if valid is None:
            return roles, linked
        return Roles(valid - self._order.later, set(), roles.effects - valid), False

    def _candidates(self, study: Study, roles: Roles) -> tuple[list[str], list[Note]]:
        names = (roles.confounders | roles.undecided) - self._variables.design.survival.keys()
        names -= self._cause | self._outcome
        if self._in_graph is not None:
            names = {
                n for n in names if split_lag(n)[0] in self._in_graph or n in self._order.earlier
            }
        unseen = sorted(name for name in names if not self._is_observed(study, name))
        message = f"Not adjusted for, as nearly all of the rows used lack them: {listed(unseen)}."
        notes = [Note("unobserved", message, tuple(unseen))] if unseen else []
        return sorted(names.difference(unseen)), notes

    def _is_observed(self, study: Study, name: str) -> bool:
        seen = present(self._variables.columns[name])[study.rows]
        return bool(seen.sum() >= min(_FEWEST_VALUES, len(seen)))

    def _notes(self, roles: Roles, confounded: bool) -> list[Note]:
        cause, outcome = self._question.cause, self._question.outcome
        notes = []
        if confounded:
            message = (
                "The effect cannot be measured by adjustment: the graph does not rule out a hidden "
                "common cause. If you can, give your own set with --adjust."
            )
            notes.append(Note("hidden-cause", message, (cause, outcome)))
        if roles.contradicted:
            message = (
                f"The learned arrows lead from {outcome} to {cause}. Your question says otherwise, "
                "so they are not relied on."
            )
            notes.append(Note("against-the-graph", message, (cause, outcome)))
        if effects := sorted(roles.effects - self._cause - self._outcome):
            message = (
                f"Not adjusted for, as they were learned to follow from {cause} or {outcome}: "
                f"{listed(effects, 8)}."
            )
            notes.append(Note("effects", message, tuple(effects)))
        for end, forms in ((cause, self._cause), (outcome, self._outcome)):
            if others := sorted(forms - {end}):
                message = (
                    f"Not adjusted for, as they are tied to {end} by a formula: {listed(others)}."
                )
                notes.append(Note("functions", message, tuple(others)))
        return notes
