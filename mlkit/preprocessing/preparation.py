"""Which transformers each kind of table goes through."""

import numpy as np
from numpy.typing import ArrayLike

from mlkit.preprocessing.transformers import (
    AbundanceViews,
    Closure,
    GenotypeScaler,
    Indicators,
    LibrarySize,
    LogAndClip,
    LogRatio,
    MeanFill,
    PrevalenceFilter,
    Ranks,
    Standardiser,
    Transformer,
)


def _steps(kind: str, form: str, categorical: ArrayLike) -> list[Transformer]:
    if kind == "abundance" and form == "unscaled":
        return [Closure()]
    if kind == "abundance" and form == "views":
        return [AbundanceViews(), Standardiser()]
    if kind == "abundance":
        return [PrevalenceFilter(), LogRatio(), Standardiser()]
    if kind == "genotype":
        return [MeanFill() if form == "unscaled" else GenotypeScaler()]
    if kind == "counts":
        ranks = [Ranks()] if form == "views" else []
        return [PrevalenceFilter(), LibrarySize(), *ranks, Standardiser()]
    levels = [Indicators(categorical)] if kind == "clinical" else []
    return [*levels, Ranks() if form == "views" else LogAndClip(), Standardiser()]


class Preparation:
    """The steps that suit one kind of table.

    Scaled features suit linear models, networks and RBF kernels. Unscaled ones (proportions,
    allele counts) suit trees and the kernels made for their kind. `views` are for `gp_mkl`.
    """

    def __init__(
        self, kind: str, scaled: bool, categorical: ArrayLike = False, views: bool = False
    ) -> None:
        self.steps = _steps(
            kind, "views" if views else "scaled" if scaled else "unscaled", categorical
        )

    def learn(self, values: np.ndarray) -> np.ndarray:
        """Fit every step, and return the prepared training rows."""
        self.origin = np.arange(values.shape[1])
        for step in self.steps:
            values = step.learn_and_apply(values)
            self.origin = self.origin[step.origin_]
        return values

    @property
    def levels(self) -> np.ndarray:
        """The code of the level that each prepared feature flags; NaN if it is a number."""
        first = self.steps[0]
        return first.level_ if isinstance(first, Indicators) else np.full(len(self.origin), np.nan)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Prepare new rows."""
        for step in self.steps:
            values = step.apply(values)
        return values
