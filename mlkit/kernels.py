"""Kernels as plain functions.

Each takes samples in rows and returns the similarity of every row of `X` to every row of `Z`,
the training samples (`X` itself by default). Whatever a kernel estimates, such as a pseudocount
or a range, it estimates from `Z` alone.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from mlkit.errors import InputError
from mlkit.preprocessing import Indicators, LogRatio, column_means, filled, proportions, pseudocount


def _pair(X: ArrayLike, Z: ArrayLike | None, dtype: type = float) -> tuple[np.ndarray, np.ndarray]:
    """Return both as float arrays: the same array, if they were the same, to halve the work."""
    if isinstance(X, pd.DataFrame) and isinstance(Z, pd.DataFrame) and X is not Z:
        X = X[Z.columns]
    new: np.ndarray = np.asarray(X, dtype=dtype)
    train = new if Z is None or Z is X else np.asarray(Z, dtype=dtype)
    if new.ndim != 2 or new.shape[1:] != train.shape[1:]:
        raise InputError(
            f"A kernel needs two tables with the same columns, not {new.shape} and {train.shape}."
        )
    return new, train


def _precision(X: ArrayLike) -> type:
    """Keep a large table of genotypes in single precision, which halves the time and memory."""
    is_large = isinstance(X, np.ndarray) and X.dtype == np.float32 and X.shape[-1] > 5000
    return np.float32 if is_large else float


def linear(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return the inner products x.z.

    >>> linear([[1, 2]], [[3, 4]]).item()
    11.0
    """
    new, train = _pair(X, Z, _precision(X))
    return (new @ train.T).astype(float, copy=False)


def polynomial(
    X: ArrayLike,
    Z: ArrayLike | None = None,
    degree: int = 2,
    gamma: float | None = None,
    offset: float = 1.0,
) -> np.ndarray:
    """Return (gamma x.z + offset) ** degree. `gamma` defaults to 1 / number of features.

    >>> polynomial([[1, 2]], [[3, 4]], gamma=1).item()
    144.0
    """
    gamma = 1 / np.shape(X)[1] if gamma is None else gamma
    return (gamma * linear(X, Z) + offset) ** degree


def squared_distances(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return the squared Euclidean distances `|x - z|²`.

    >>> squared_distances([[0, 0]], [[3, 4]]).item()
    25.0
    """
    return _squared_distances(*_pair(X, Z, _precision(X))).astype(float, copy=False)


def _squared_distances(new: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Expand |x - z|² as x.x - 2 x.z + z.z, in place, since the matrix may be large."""
    distances = new @ train.T
    distances *= -2
    distances += _squared_lengths(new)[:, None]
    distances += _squared_lengths(train)
    return np.maximum(distances, 0, out=distances)


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def rbf(X: ArrayLike, Z: ArrayLike | None = None, gamma: float | None = None) -> np.ndarray:
    """Return `exp(-gamma |x - z|²)`. `gamma` defaults to 1 / number of features.

    >>> round(rbf([[0.0]], [[1.0]]).item(), 3)
    0.368
    """
    gamma = 1 / np.shape(X)[1] if gamma is None else gamma
    exponents = squared_distances(X, Z)
    exponents *= -gamma
    return np.exp(exponents, out=exponents)


def wide_rbf(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return the RBF kernel with gamma = 1 / 4p, for p standardised features.

    At gamma = 1 / p most of a wide table's kernel lies on its diagonal, which says nothing of new
    samples, so the table would lose out in a sum with kernels of other kinds.

    >>> round(wide_rbf([[0.0]], [[2.0]]).item(), 3)
    0.368
    """
    return rbf(X, Z, gamma=0.25 / np.shape(X)[1])


def aitchison(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return the inner products of centred log-ratios, for abundances.

    >>> aitchison([[1, 1], [1, 4]]).round(2).tolist()
    [[0.0, 0.0], [0.0, 0.6]]
    """
    new, train = _pair(X, Z)
    ratios = LogRatio().fit(train)
    return linear(ratios.transform(new), None if new is train else ratios.transform(train))


def bray_curtis(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return 1 - Bray-Curtis dissimilarity on proportions: the share that both have.

    >>> bray_curtis([[1, 3]], [[20, 20]]).item()
    0.75
    """
    new, train = map(proportions, _pair(X, Z))
    totals = new.sum(axis=1)[:, None] + train.sum(axis=1)
    return (totals - cdist(new, train, "cityblock")) / 2


def jaccard(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return the taxa that two samples share, as a fraction of the taxa in either.

    >>> jaccard([[9, 1, 0, 0]], [[2, 0, 0, 0]]).item()
    0.5
    """
    new, train = (values > 0 for values in _pair(X, Z))
    both = linear(new, train)
    either = new.sum(axis=1)[:, None] + train.sum(axis=1) - both
    return np.divide(both, either, out=np.ones_like(both), where=either > 0)


def ibs(X: ArrayLike, Z: ArrayLike | None = None) -> np.ndarray:
    """Return identity by state: the mean of `1 - |x - z| / 2` over SNPs coded 0, 1 or 2.

    A missing call counts as the training mean.

    >>> ibs([[0, 1]], [[2, 1]]).item()
    0.5
    """
    if isinstance(X, pd.DataFrame) and isinstance(Z, pd.DataFrame) and X is not Z:
        X = X[Z.columns]
    new = np.asarray(X)
    train = new if Z is None or Z is X else np.asarray(Z)
    differences = np.zeros((len(new), len(train)))
    for new_copies, train_copies in _copies_in_slices(new, train):
        differences += _squared_distances(new_copies, train_copies)
    return 1 - differences / (2 * train.shape[1])


def ibs_times(new: np.ndarray, train: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `ibs(new, train) @ weights`, where each column of `weights` sums to zero.

    Of `-|x - z|² = -x.x + 2 x.z - z.z` the first term then cancels, and the training samples can be
    summed before they meet the new ones. So the cost does not grow with the number of pairs.
    """
    total, weights = np.zeros((len(new), weights.shape[1])), weights.astype(_precision(train))
    for new_copies, train_copies in _copies_in_slices(new, train):
        total += 2 * new_copies @ (train_copies.T @ weights)
        total -= _squared_lengths(train_copies) @ weights
    return total / (2 * train.shape[1])


def _copies_in_slices(new: np.ndarray, train: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield both tables' allele copies, some SNPs at a time, so a genome is never copied whole."""
    same = new is train
    for start in range(0, train.shape[1], 2048):
        part = slice(start, start + 2048)
        a, b = _pair(new[:, part], None if same else train[:, part], np.float32)
        if np.isnan(a.min(initial=0) + b.min(initial=0)):
            means = column_means(b)
            a, b = filled(a, means), filled(b, means)
        copies = _allele_copies(b)
        yield copies if same else _allele_copies(a), copies


def _allele_copies(counts: np.ndarray) -> np.ndarray:
    """Code 0, 1, 2 as 00, 10, 11, so that a squared distance counts the alleles that differ.

    Single precision is twice as fast, and exact for whole counts.
    """
    copies = np.empty((len(counts), 2 * counts.shape[1]), np.float32, order="F")
    first, second = np.hsplit(copies, 2)
    np.minimum(counts, 1, out=first)
    np.subtract(counts, first, out=second)
    return copies


def clinical(
    X: ArrayLike, Z: ArrayLike | None = None, categorical: ArrayLike = False
) -> np.ndarray:
    """Return the mean, over mixed variables, of a similarity from 0 to 1 for each.

    Numbers score `1 - |x - z| / (training range)`, with new values held within that range.
    Categories score 1 if equal. They are a DataFrame's text columns, or the columns that
    `categorical` flags. A missing value counts as the training mean, or mix of levels.

    >>> patients = pd.DataFrame({"age": [40, 50, 60], "grade": ["low", "low", "high"]})
    >>> clinical(patients)[0].tolist()
    [1.0, 0.75, 0.0]
    """
    if isinstance(X, pd.DataFrame):
        X, Z, categorical = _coded(X, X if Z is None else Z, categorical)
    new, train = _pair(X, Z)
    indicators = Indicators(categorical).fit(train)
    means = column_means(indicators.transform(train))
    new, train = (filled(indicators.transform(part), means) for part in (new, train))
    number: np.ndarray = np.isnan(indicators.level_)
    low, high = train.min(axis=0), train.max(axis=0)
    span = np.where(high > low, high - low, 1.0)
    a, b = ((part.clip(low, high) / span)[:, number] for part in (new, train))
    closeness = a.shape[1] - cdist(a, b, "cityblock")
    return (closeness + new[:, ~number] @ train[:, ~number].T) / indicators.n_features_in_


def _coded(new: pd.DataFrame, train: pd.DataFrame, categorical: ArrayLike) -> tuple:
    both = pd.concat([new[train.columns], train], ignore_index=True)
    text = train.select_dtypes(exclude=["number", "bool"]).columns
    for name in text:
        both[name] = np.where(both[name].isna(), np.nan, pd.factorize(both[name])[0])
    values = both.to_numpy(float)
    return values[: len(new)], values[len(new) :], train.columns.isin(text) | categorical


def microbiome(X: ArrayLike, Z: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Return a mean of six RBF kernels on abundances, three of which use `Z`'s labels, `y`.

    Taxa seen in two or more training samples are described in three ways: by presence, log
    proportion and root proportion. Each description gives a plain kernel, in which a taxon's
    squared difference has weight 1 / s for its standard deviation s, and a focused one with weight
    r⁴ / s, where r² is the share of the taxon's variance that lies between the classes. Each kernel
    is exp(-D / mean training D), and a plain one counts twice.

    >>> counts = [[9, 1, 0], [8, 2, 0], [1, 5, 4], [0, 5, 5]]
    >>> microbiome([[7, 3, 0]], counts, y=list("aabb")).argsort().tolist()
    [[3, 2, 0, 1]]
    """
    new, train = map(proportions, _pair(X, Z))
    return Microbiome(train, np.asarray(y), train)(new, train)


class Microbiome:
    """`microbiome` with its weights learned once, from proportions.

    `y` labels the rows of `labelled`, which may be other samples than `train`.
    """

    def __init__(self, train: np.ndarray, y: np.ndarray, labelled: np.ndarray) -> None:
        self.seen = np.flatnonzero((train > 0).sum(axis=0) > 1)
        self.pseudocount = pseudocount(train[:, self.seen])
        self.train_views = self._views(train)
        labelled_views = self.train_views if labelled is train else self._views(labelled)
        self.scales = []  # for each view, the taxa's scales in the plain and the focused kernel
        for view, labelled_view in zip(self.train_views, labelled_views, strict=True):
            spread = view.std(axis=0)
            plain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
            focused = plain * _between_classes(labelled_view, y) ** 2
            self.scales.append([_unit_distance_scales(w, spread) for w in (plain, focused)])

    def __call__(self, new: np.ndarray, train: np.ndarray) -> np.ndarray:
        new_views = self.train_views if new is train else self._views(new)
        total = np.zeros((len(new), len(train)))
        for view, train_view, scales in zip(new_views, self.train_views, self.scales, strict=True):
            plain, focused = (
                rbf(view * scale, None if new is train else train_view * scale, gamma=1.0)
                for scale in scales
            )
            total += (2 * plain + focused) / 9
        return total

    def _views(self, proportions: np.ndarray) -> list[np.ndarray]:
        """Describe the taxa by presence, logarithm and square root."""
        kept = proportions.take(self.seen, axis=1)
        # log(1 + x / c) is log(x + c) less a constant, and is quick at the many zeros.
        return [np.ceil(kept), np.log1p(kept / self.pseudocount), np.sqrt(kept)]


def _unit_distance_scales(weights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Scale features so that their weighted squared distance is 1, on average over pairs."""
    mean_distance = 2 * weights @ spread**2
    return np.sqrt(weights / max(mean_distance, 1e-24))


def _between_classes(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the proportion of each column's variance that lies between the classes."""
    centred = values - values.sum(axis=0) / max(len(values), 1)
    members = (y == np.unique(y)[:, None]) * 1.0
    between = ((members @ centred) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    return between / ((centred**2).sum(axis=0) + 1e-12)


def centre(gram: ArrayLike, train_gram: ArrayLike | None = None) -> np.ndarray:
    """Move the origin of feature space to the mean of the training samples.

    `gram` is (new, training). Give `train_gram` unless `gram` is the training kernel itself.

    >>> centre(linear([[1.0], [3.0]])).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    values = np.asarray(gram, dtype=float)
    means = np.mean(values if train_gram is None else np.asarray(train_gram), axis=0)
    return centre_on(values, means)


def centre_on(gram: np.ndarray, means: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Centre `gram`, given the training kernel's column means."""
    centred = np.subtract(gram, means, out=out)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred


def normalise(gram: ArrayLike, train_gram: ArrayLike | None = None) -> np.ndarray:
    """Centre a kernel, and scale it so that the training samples have variance 1.

    >>> normalise(linear([[10.0], [30.0]])).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    train = np.asarray(gram if train_gram is None else train_gram, dtype=float)
    return centre(gram, train) / variance(train)


def variance(train_gram: np.ndarray) -> float:
    """Return the total variance in feature space; infinite if none, so that dividing gives 0."""
    size = train_gram.diagonal().mean()
    spread = size - train_gram.mean()
    return float(spread) if spread > 1e-12 * abs(size) else np.inf


def check(gram: np.ndarray, name: str) -> None:
    """Refuse a training kernel that is not symmetric and positive semi-definite."""
    if gram.ndim != 2 or gram.shape[0] != gram.shape[1] or not np.isfinite(gram).all():
        raise InputError(f"Kernel {name} must give one finite number for each pair of samples.")
    if not np.allclose(gram, gram.T, atol=1e-6 * np.abs(gram).max()):
        raise InputError(f"Kernel {name} is not symmetric: k(x, z) must equal k(z, x).")
    eigenvalues = np.linalg.eigvalsh(gram)
    if eigenvalues[0] < -1e-7 * np.abs(eigenvalues).max():
        cause = "" if gram.diagonal().any() else " It looks like a distance; give a similarity."
        raise InputError(
            f"Kernel {name} is not positive semi-definite: its smallest eigenvalue is "
            f"{eigenvalues[0]:.3g}.{cause}"
        )
