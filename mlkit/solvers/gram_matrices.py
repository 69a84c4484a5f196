"""Gram matrices of several kernels, seen through the few operations that the solvers need."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dsymv

from mlkit.errors import InputError

MOST_BYTES = 2 * 10**9


def refuse_if_too_large(kernels: int, samples: int) -> None:
    """Refuse kernels that would pass the memory limit, before they are built."""
    if (size := 8 * kernels * samples**2) > MOST_BYTES:
        what = f"{kernels:,} kernels" if kernels > 1 else "A kernel"
        raise InputError(
            f"{what} on {samples:,} samples would need {size / 1e9:.1f} GB, and the limit is "
            f"{MOST_BYTES / 1e9:g} GB. Use fewer {'kernels or ' * (kernels > 1)}samples, or a "
            "model without kernels, such as lasso or forest."
        )


@dataclass
class Dense:
    """Kernels held as an (M, n, n) array."""

    array: np.ndarray

    def __len__(self) -> int:
        return len(self.array)

    def times(self, vector: np.ndarray) -> np.ndarray:
        """Return each kernel times `vector`, as (M, n). Symmetry lets BLAS read half of each."""
        if 6 * len(used := vector.nonzero()[0]) < len(vector):
            return vector[used] @ self.array.take(used, axis=1)
        return np.array([dsymv(1.0, gram.T, vector) for gram in self.array])

    def mix(self, weights: np.ndarray) -> np.ndarray:
        """Return the weighted sum of the kernels."""
        return (weights @ self.array.reshape(len(self), -1)).reshape(self.array.shape[1:])

    def lower_mix(self, weights: np.ndarray) -> np.ndarray:
        """Return `mix`, right only on and below the diagonal, which reads half as much."""
        mixed = np.zeros(self.array.shape[1:])
        for top in range(0, len(mixed), 128):
            rows, columns = slice(top, top + 128), slice(top + 128)
            np.matmul(weights, self.array[:, rows, columns].swapaxes(0, 1), mixed[rows, columns])
        return mixed

    def products(self) -> np.ndarray:
        """Return the inner product of each kernel with each other, as (M, M)."""
        flat = self.array.reshape(len(self), -1)
        return flat @ flat.T


@dataclass
class Factored:
    """Linear kernels on runs of columns of `features`, never formed. Each run has a `start`."""

    features: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self._by_kernel(self.features * (vector @ self.features)).T

    def mix(self, weights: np.ndarray) -> np.ndarray:
        weighted = self.features * np.sqrt(self.by_column(weights))
        return weighted @ weighted.T

    lower_mix = mix

    def products(self) -> np.ndarray:
        if 8 * self.features.shape[1] ** 2 > MOST_BYTES:
            raise InputError(
                f"Aligning {len(self):,} kernels would pass the limit of {MOST_BYTES / 1e9:g} GB. "
                'Use method="sparse" or "easy".'
            )
        return self._by_kernel(self._by_kernel((self.features.T @ self.features) ** 2).T)

    def by_column(self, weights: np.ndarray) -> np.ndarray:
        """Repeat each kernel's weight for each of its columns."""
        return np.repeat(weights, np.diff(self.starts, append=self.features.shape[1]))

    def _by_kernel(self, columns: np.ndarray) -> np.ndarray:
        single = len(self) == columns.shape[1]
        return columns if single else np.add.reduceat(columns, self.starts, axis=1)


GramMatrices = Dense | Factored
