"""Which transformers each kind of table goes through."""

import numpy as np
from numpy.typing import ArrayLike

from mlkit.preprocessing.transformers import (
    Closure,
    GenotypeScaler,
    Indicators,
    LogRatio,
    MeanFill,
    PrevalenceFilter,
    Standardiser,
    Transformer,
)


class Preparation:
    """The steps that suit one kind of table.

    Scaled features suit linear models, networks and RBF kernels. Unscaled ones (proportions,
    allele counts) suit trees and the kernels made for their kind.
    """

    def __init__(self, kind: str, scaled: bool, categorical: ArrayLike = False) -> None:
        recipes: dict[str, list[Transformer]] = {
            "abundance": [PrevalenceFilter(), LogRatio(), Standardiser()]
            if scaled
            else [Closure()],
            "genotype": [GenotypeScaler() if scaled else MeanFill()],
            "continuous": [Standardiser()],
            "clinical": [Indicators(categorical), Standardiser()],
        }
        self.steps = recipes[kind]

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
