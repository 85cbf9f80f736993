"""What a causal result takes for granted, in sentences for its reader."""

from collections.abc import Sequence

from edgewise.causal.fitting import FittedDag
from edgewise.causal.links import Link
from edgewise.causal.problem import CausalProblem


def assumptions(problem: CausalProblem, links: Sequence[Link], fit: FittedDag | None) -> list[str]:
    options, sample = problem.options, problem.sample
    said = [
        (
            not options.hidden,
            "Every common cause of two variables was measured. If one was not, an edge may stand "
            "for it; --hidden drops this assumption.",
        ),
        (
            options.hidden,
            "Common causes may be unmeasured. An arrow then says that one variable acts on the "
            "other, perhaps through unmeasured ones, and a circle marks an end that is left open.",
        ),
        (True, "No variable acts on itself through others at one time, and no effects cancel."),
        (True, "Which rows are in the table does not depend on the variables."),
        (not options.lags and sample.clusters is None, "The rows are independent of each other."),
        (sample.clusters is not None, "The clusters are independent of each other."),
        (
            options.lags,
            "The rows are in order of time and evenly spaced, the mechanisms do not change, and "
            f"no cause reaches back further than lag {options.lags}.",
        ),
        (
            not sample.discrete and fit is None,
            "Effects of continuous variables, and on them, add up. They are linear once skewed "
            "columns are replaced by their ranks.",
        ),
        *((True, model.assumption) for model in (fit.score.models if fit else ())),
        (sample.incomplete.any(), "Whether a cell is missing does not depend on its own value."),
        (options.knowledge is not None, "The knowledge given is true. It is obeyed, not tested."),
        (
            options.intervention is not None,
            "An intervention frees its variable from all its causes, and changes nothing else.",
        ),
        (
            any(link.reason == "non-gaussian" for link in links),
            "A direction from non-Gaussian noise needs a linear effect and little measuring error.",
        ),
        (
            any(link.reason == "shape" for link in links),
            "A direction from a shape needs noise that is independent of the cause, and little "
            "measuring error.",
        ),
        (
            not options.reconciles,
            "The edges were not reconciled, so their directions may contradict each other.",
        ),
    ]
    return [sentence for applies, sentence in said if applies]
