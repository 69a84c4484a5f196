"""Find copies, near copies and first-degree relatives, from the features alone.

A model that has seen one of them in training recognises the other, and gets credit for a
prediction. No label is used here, so joining them in one fold leaks nothing.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr, ndtri

from mlkit.preprocessing import column_means, filled, proportions
from mlkit.study.depth import SEQUENCED

FALSE_PAIRS = 1e-4  # a lone pair must be this unlikely among distinct samples
NEIGHBOURS = 10  # a sample is judged against its tenth neighbour, so nine copies can be found
NEAR = 0.5  # a near copy is at most this fraction of that neighbour's distance away
FIRST_DEGREE = 0.177  # kinship: the geometric mean of a sibling's 1/4 and a half-sibling's 1/8
ROWS_AT_ONCE = 1000

Pairs = np.ndarray  # (pairs, 2), as positions of rows


def related_pairs(table: pd.DataFrame, kind: str, relatives: bool = True) -> Pairs:
    """Return the pairs of rows that are copies, near copies or, in genotypes, close relatives."""
    values = _as_numbers(_thinned(table, 5000 if kind == "genotype" else 1000))
    measured = np.flatnonzero(~np.isnan(values).all(axis=1))
    values = values[measured]
    if len(values) < 8:  # too few to show how far apart distinct samples lie
        return np.empty((0, 2), dtype=int)
    pairs = _near_copies(proportions(values) if kind in SEQUENCED else values[:, :1000])
    if kind == "genotype" and relatives:
        pairs = np.concatenate([pairs, _first_degree_relatives(values)])
    return measured[pairs]


def joined_groups(groups: pd.Series, pairs: Pairs) -> pd.Series:
    """Merge the groups that any pair links. Each takes the first of its members' names."""
    codes, names = pd.factorize(groups)
    links = coo_array((np.ones(len(pairs)), tuple(codes[pairs].T)), shape=(len(names),) * 2)
    component = connected_components(links, directed=False)[1]
    return groups.groupby(component[codes]).transform("min")


def _thinned(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """Keep evenly spaced features, and fewer where samples are many, to bound the work."""
    most = max(min(most, 2 * 10**10 // max(len(table), 1) ** 2), 300)
    return table[table.columns.sort_values()[:: -(-table.shape[1] // most)]]


def _as_numbers(table: pd.DataFrame) -> np.ndarray:
    text = table.select_dtypes(exclude=["number", "bool"])
    codes = {name: text[name].astype("str").rank(method="dense") for name in text}
    return (table.assign(**codes) if codes else table).to_numpy(float)


def _near_copies(values: np.ndarray) -> Pairs:
    """Find rows that lie closer than the spacing of their other neighbours can explain.

    Distances are between ranks, so that no unit or skew matters. Among distinct samples that fill
    m dimensions, the number within a distance d of one of them grows as d to the power m. So m
    can be read from the farther neighbours, and gives the chance of a near one.
    """
    from scipy.stats import rankdata  # slow to import, and reading a study needs none of it

    values, count = filled(values, column_means(values)), len(values)
    lowest, highest = (rankdata(values, method, axis=0) for method in ("min", "max"))
    ranks = (lowest + highest) / (2 * count)
    k = min(NEIGHBOURS, (count - 1) // 2)
    nearest, squares = _nearest(ranks, 2 * k)
    scale = np.minimum(squares[:, [k - 1]], squares[nearest, k - 1])
    rows, places = np.nonzero(squares < NEAR**2 * scale)
    others = nearest[rows, places]

    # Where values recur, as ages and stages do, equal rows prove little. They may differ by less
    # than the finest column can show, or agree in every column by luck.
    recurrence = np.maximum(highest - lowest - 1, 0.02) / count
    log_distances = np.log(squares + recurrence.min(axis=1, keepdims=True) ** 2) / 2
    growth = log_distances[:, 2 * k - 1] - log_distances[:, k - 1]
    dimensions = min(np.log(2) / max(growth.mean(), 1e-9), values.shape[1])
    log_ratio = log_distances[rows, places] - log_distances[rows, k - 1]
    by_spacing = k * count * np.exp(dimensions * log_ratio)

    agreement = np.clip(2 * np.abs(ranks[rows] - ranks[others]), recurrence[rows], 1)
    independence = min(dimensions / min(values.shape[1], 20), 1)  # columns may repeat each other
    by_luck = count**2 / 2 * np.exp(independence * np.log(agreement).sum(axis=1))
    expected = np.maximum(by_spacing, by_luck)

    # As in Benjamini and Hochberg's rule, the more pairs are suspect, the less each has to show.
    ordered, suspects = np.sort(expected), np.arange(1, len(expected) + 1)
    passing = ordered[ordered < suspects * np.minimum(FALSE_PAIRS * suspects, 0.02)]
    return np.column_stack([rows, others])[expected <= passing.max(initial=-1)]


def _nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's `count` nearest other rows, nearest first, and their squared distances."""
    from sklearn.neighbors import NearestNeighbors  # slow to import, and loading needs none of it

    distances, nearest = NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    return nearest, distances**2


def _first_degree_relatives(calls: np.ndarray) -> Pairs:
    """Find pairs whose kinship is first-degree, and beyond what these SNPs give by chance."""
    frequency = column_means(calls) / 2
    calls = calls[:, np.minimum(frequency, 1 - frequency) >= 0.05].astype(np.float32)
    pairs, cutoffs = [np.empty((0, 2), dtype=int)], None
    sds = -ndtri(0.002 / len(calls) ** 2)  # which one study in a thousand would pass by chance
    for start, measures in _relatedness(calls) if calls.size else ():
        if cutoffs is None:  # most pairs are unrelated, so the middle ones show the noise
            lower, middle, upper = np.quantile(measures, ndtr([-1, 0, 1]), axis=(1, 2))
            cutoffs = middle + sds * (upper - lower) / 2
        unusual = (measures > cutoffs[:, None, None]).any(axis=0)
        found = np.argwhere(unusual & (measures[0] > FIRST_DEGREE)) + [start, 0]
        pairs.append(found[found[:, 0] < found[:, 1]])
    return np.concatenate(pairs)


def _relatedness(calls: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield two measures for a block of rows against all rows, with the block's first row.

    The first is kinship, 1/2 - |x - z|² / (2 x the heterozygous calls of both), which needs no
    allele frequencies, and so holds in a mix of populations. The second is the correlation of
    standardised calls, which is less noisy where SNPs are few.
    """
    known = (~np.isnan(calls)).astype(np.float32)
    centred = np.nan_to_num(calls - 1)
    homozygous = centred**2
    scaled = filled(calls, column_means(calls))
    scaled = (scaled - scaled.mean(axis=0)) / (scaled.std(axis=0) + 1e-9)
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True) + 1e-9
    for start in range(0, len(calls), ROWS_AT_ONCE):
        block = slice(start, start + ROWS_AT_ONCE)
        if known.all():
            shared, counts = calls.shape[1], homozygous.sum(axis=1)
            both_homozygous = counts[block, None] + counts
        else:
            shared = known[block] @ known.T
            both_homozygous = homozygous[block] @ known.T + known[block] @ homozygous.T
        squares = both_homozygous - 2 * centred[block] @ centred.T
        kinship = 0.5 - squares / (2 * np.maximum(2 * shared - both_homozygous, 1))
        yield start, np.array([kinship, scaled[block] @ scaled.T])
