"""The kernel by which `gp_mkl` finds a few strong features among thousands."""

from dataclasses import dataclass

import numpy as np

from mlkit import kernels
from mlkit.solvers.gaussian_process import kernel_ridge

MOST_FOCUSED = 1000  # features; any beyond these have next to no weight
FEATURES_AT_ONCE = 2000


@dataclass(frozen=True)
class Dominance:
    """Dominance deviations: the squares of scaled genotypes, less their regression on genotype.

    They show a recessive allele, or an advantage of heterozygotes, which an allele count cannot.
    A missing call is zero in both. A genome is too large to copy, so columns are made on request.
    """

    scaled: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray

    @staticmethod
    def regression(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the slopes and intercepts, from the training samples."""
        squares = np.einsum("ij,ij->j", scaled, scaled)
        cubes = np.einsum("ij,ij,ij->j", scaled, scaled, scaled)
        called = np.count_nonzero(scaled, axis=0).astype(scaled.dtype)
        return cubes / np.maximum(squares, 1e-9), squares / np.maximum(called, 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.scaled.shape

    def __getitem__(self, place: tuple[slice, slice | np.ndarray]) -> np.ndarray:
        x, snps = self.scaled[place], place[1]
        return (x * (x - self.slopes[snps]) - self.intercepts[snps]) * (x != 0)


View = np.ndarray | Dominance


def feature_weights(
    views: list[View], priors: list[float], y: np.ndarray, row_sets: list[np.ndarray]
) -> np.ndarray:
    """Return each feature's prior times the sixth power of its correlation with the target.

    The result has a row for each set of rows, which uses that set's labels alone. Of several
    targets, the most correlated counts.
    """
    padded = np.zeros((len(row_sets), *y.shape))  # zeros outside a set spare a copy of its rows
    for targets, rows in zip(padded, row_sets, strict=True):
        targets[:, rows] = (y[:, rows] - y[:, rows].mean(axis=1, keepdims=True)) / len(rows)
    stacked, weights = padded.reshape(-1, y.shape[1]), []
    for view, prior in zip(views, priors, strict=True):
        for start in range(0, view.shape[1], FEATURES_AT_ONCE):
            block = view[:, start : start + FEATURES_AT_ONCE]
            correlations = (stacked.astype(block.dtype) @ block).astype(float)
            squares = np.square(correlations).reshape(len(row_sets), len(y), -1).max(axis=1)
            weights.append(prior * squares**3)
    return np.hstack(weights)


class FocusedKernel:
    """Kernel ridge regression of `y`, on an RBF kernel that gives each feature a weight.

    Being built with the labels, this kernel never competes with the others for weight.
    """

    def __init__(
        self, views: list[View], weights: np.ndarray, rows: np.ndarray, y: np.ndarray, ridge: float
    ) -> None:
        least = max(1e-3 * weights.max(), np.sort(weights)[-MOST_FOCUSED:][0])
        self.kept = np.split(weights >= least, np.cumsum([view.shape[1] for view in views])[:-1])
        weights = weights[weights >= least]
        self.scales = np.sqrt(weights / (weights.sum() or 1.0))
        self.train = self._points(views)[rows]
        gram = kernels.rbf(self.train, gamma=0.5)
        self.means, self.variance = gram.mean(axis=0), kernels.variance(gram)
        self.dual = kernel_ridge(self._normalised(gram), y, ridge)

    def scores(self, views: list[View], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        gram = kernels.rbf(self._points(views)[rows], self.train, gamma=0.5)
        return self._normalised(gram) @ self.dual.T

    def _points(self, views: list[View]) -> np.ndarray:
        return np.hstack([v[:, k] for v, k in zip(views, self.kept, strict=True)]) * self.scales

    def _normalised(self, gram: np.ndarray) -> np.ndarray:
        return kernels.centre_on(gram, self.means, out=gram) / self.variance
