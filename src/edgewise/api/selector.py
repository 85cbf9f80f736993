"""The Markov blanket as a scikit-learn feature selector."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from edgewise.api.selection import Screen, markov_blanket, parents_and_children
from edgewise.arrays import Bools
from edgewise.data.limits import LEAST_ROWS

_MOST_CLASSES = 20


class MarkovBlanketSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn selector that keeps the features in the Markov blanket of y.

    X and y may be continuous or categorical, and X may have missing values. Columns are typed as
    in `learn_causal`, and a y of up to 20 different integers is class labels.

    Args:
        alpha: The level of the independence tests.
        screen: How candidates are found: by "association", or by "rlvq" as published.
        spouses: Keep the other parents of y's children too, and not only its direct neighbours.
        seed: The seed of every random choice.
        threads: The number of threads. By default, every CPU that the process may use.

    Attributes:
        support_: Marks the features that are kept.

    Examples:
        >>> X = pd.read_csv("lucas/data.csv")
        >>> y = X.pop("Lung_cancer")
        >>> selector = ew.MarkovBlanketSelector(spouses=False).fit(X, y)
        >>> list(selector.get_feature_names_out())
        ['Genetics', 'Smoking', 'Coughing', 'Fatigue']
    """

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        screen: Screen = "association",
        spouses: bool = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.screen = screen
        self.spouses = spouses
        self.seed = seed
        self.threads = threads

    def fit(self, X: Any, y: Any) -> Self:
        """Find the blanket. Rows are matched by position, as everywhere in scikit-learn.

        Args:
            X: The features, as a frame or an array.
            y: The target.

        Returns:
            The selector.
        """
        if isinstance(X, pd.DataFrame):  # Its columns keep their own types.
            frame, y = validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, warn=True)
            check_consistent_length(frame, y)
        else:
            limits = {"ensure_all_finite": "allow-nan", "ensure_min_samples": LEAST_ROWS}
            X, y = validate_data(self, X, y, dtype=None, **limits)
            frame = pd.DataFrame(X).infer_objects()
        default_names = (f"x{column}" for column in range(frame.shape[1]))
        names = list(getattr(self, "feature_names_in_", default_names))
        target = "y"
        while target in names:
            target += "_"
        table = frame.set_axis(names, axis=1).reset_index(drop=True).assign(**{target: y})
        select = markov_blanket if self.spouses else parents_and_children
        is_classes = y.dtype.kind in "iu" and len(np.unique(y)) <= _MOST_CLASSES
        chosen = select(
            table,
            target,
            screen=self.screen,
            alpha=self.alpha,
            seed=self.seed,
            threads=self.threads,
            categorical=[target] if is_classes else [],
        )
        # A column that lists ticked options was searched as NAME=OPTION.
        chosen += [name.rpartition("=")[0] for name in chosen if name not in names]
        self.support_: Bools = np.isin(names, chosen)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags
