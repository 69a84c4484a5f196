"""Gram matrices that are built once for a training set, and shared by its inner folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlkit import kernels
from mlkit.models.features import Features
from mlkit.models.sources import Source

MOST_REBUILT = 10**7  # cells; a smaller table is prepared afresh in each inner fold


def worth_sharing(sources: list[Source]) -> bool:
    """Tell whether a training set is so large that building its kernels is most of a fit."""
    return sum(source.values.size for source in sources) > MOST_REBUILT


@dataclass(frozen=True)
class SharedGrams:
    """The training samples at `positions`, known only by their rows of `grams`.

    It stands in for their sources. No label may go into the kernels, and no sample outside the
    training set does. `kernel_set` built them, and serves new samples.
    """

    kernel_set: Any
    grams: np.ndarray
    positions: np.ndarray

    @classmethod
    def of(cls, kernel_set: Any, grams: np.ndarray) -> "SharedGrams":
        return cls(kernel_set, grams, np.arange(grams.shape[1]))

    def rows(self, positions: np.ndarray) -> "SharedGrams":
        return replace(self, positions=self.positions[positions])

    def against(self, columns: np.ndarray) -> np.ndarray:
        """Return each kernel between these samples and those at the positions `columns`."""
        return self.grams.take(self.positions, axis=1).take(columns, axis=2)


class PreparedRows:
    """Training rows of prepared features, and their inner products or squared distances."""

    def __init__(self, sources: list[Source], linear: bool) -> None:
        self.features = Features(sources)
        self.train = self.features.learn(sources)
        self.function = kernels.linear if linear else kernels.squared_distances

    def against(self, sources: list | None = None, positions: Any = None) -> np.ndarray:
        """Compare new rows, or else the training rows, with the training rows.

        Rows of a shared Gram matrix are looked up there, against the training `positions`.
        """
        if sources and isinstance(sources[0], SharedGrams):
            return sources[0].against(positions)[0]
        return self.function(self.features.apply(sources) if sources else self.train, self.train)

    def shared(self) -> SharedGrams:
        return SharedGrams.of(self, self.against()[None])
