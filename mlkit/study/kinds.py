"""Work out the kind of a table of whole numbers, which is seldom a continuous measurement."""

import numpy as np
import pandas as pd

from mlkit.errors import InputError

NARROW = 20  # with fewer features, whole numbers are more likely ages and scores than reads


def undeclared_kind(table: pd.DataFrame, where: str) -> tuple[str, str]:
    """Return the kind of a table of numbers and a remark on how it was chosen, or ask for it."""
    if (table.to_numpy()[:20] % 1 > 0).any() or (table.to_numpy() % 1 > 0).any():
        return "continuous", ""
    kind, reason = _kind_of_whole_numbers(np.nan_to_num(table.to_numpy()), where)
    return kind, f"the whole numbers were taken to be of the kind {kind}, since {reason}."


def _kind_of_whole_numbers(values: np.ndarray, where: str) -> tuple[str, str]:
    if values.shape[1] < NARROW:
        return "continuous", "there are few features"
    if values.min() == 0 and values.max() == 2:
        return "genotype", "they are all 0, 1 or 2"
    if values.min() < 0 or values.max() <= 10:
        return "continuous", "they are too small to be counts of reads"
    if np.mean(values == 0) > 0.3:
        return "abundance", "they are counts, and many are zero"
    low, high = np.quantile(values.mean(axis=0), [0.1, 0.9])
    if high > 5 * low:
        return "counts", "they are counts that span a wide range, and few are zero"
    raise InputError(
        f"Every value in {where} is a whole number, so say what they are. Its kind is "
        '"abundance" for counts of taxa, "counts" for other sequencing reads, such as RNA-seq, '
        'and "continuous" for measurements that were rounded.'
    )
