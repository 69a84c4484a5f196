"""Sequencing depth: each sample's reads, and thinning them all to one number.

Proportions do not remove depth. A deeper sample shows more rare taxa and less noise, and a model
can learn that as readily as any biology.
"""

from zlib import crc32

import numpy as np
import pandas as pd

SEQUENCED = ("abundance", "counts")
MOST_READS = 10**9  # NumPy's limit for drawing without replacement


def reads(table: pd.DataFrame) -> np.ndarray | None:
    """Return a table as counts of reads, or None if it did not come from counts.

    Proportions give their counts back, since the rarest taxon has one read or a very few.
    """
    values = np.nan_to_num(table.to_numpy(float))
    if not (values % 1).any():
        common = np.gcd.reduce(values.astype(np.int64), axis=None)
        return values / max(common, 1)
    rarest = np.where(values > 0, values, np.inf).min(axis=1, keepdims=True)
    counts, found = np.zeros_like(values), np.zeros(len(values), dtype=bool)
    for fewest in range(1, 6):
        guess = values[~found] / rarest[~found] * fewest
        fits = (np.abs(guess - guess.round()) < 0.05).all(axis=1)
        rows = np.flatnonzero(~found)[fits]
        counts[rows], found[rows] = guess[fits].round(), True
    if found.mean() < 0.8:
        return None
    counts[~found] = (values / rarest * 5)[~found].round()
    return counts


def thinned(table: pd.DataFrame, depth: int) -> pd.DataFrame:
    """Draw `depth` of each sample's reads, without replacement. A shallower sample keeps all.

    The draw is seeded by the sample's own counts, so it is the same alone as in any batch.
    """
    ordered = table.sort_index(axis=1)
    if (counts := reads(ordered)) is None:
        return table
    for row in counts:
        if depth < row.sum() < MOST_READS:
            urn = row.astype(np.int64)
            row[:] = np.random.default_rng(crc32(urn.tobytes())).multivariate_hypergeometric(
                urn, depth
            )
    counts[ordered.isna().to_numpy()] = np.nan
    return pd.DataFrame(counts, ordered.index, ordered.columns)[table.columns]
