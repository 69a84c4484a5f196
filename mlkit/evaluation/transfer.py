"""Train in one batch or cohort, and test in each of the others."""

import numpy as np
import pandas as pd

from mlkit.errors import InputError
from mlkit.evaluation.design import Design, Fold
from mlkit.evaluation.fold_fitting import Job, fold_score, run_fold
from mlkit.models.inner_folds import part_of


def trained_in(job: Job, design: Design, batch: str) -> pd.Series:
    """Score one batch's model in each batch, or give NaN where either is too small.

    In its own batch it is cross-validated. Elsewhere, groups that it has seen are left out.
    """
    assert design.batches is not None
    outcome, batches, groups = job.outcome, design.batches.to_numpy(), job.groups
    rows, scores = np.flatnonzero(batches == batch), pd.Series(np.nan, np.unique(batches))
    try:
        count = min(design.folds, outcome[rows].fewest(part_of(groups, rows)))
        for_rows = Design(
            None if groups is None else groups.iloc[rows], None, max(count, 3), 1, design.seed
        )
        folds = [
            Fold(0, f.fold, rows[f.train], rows[f.test]) for f in for_rows.splits(outcome[rows])
        ]
        within = [
            fold_score(outcome, f, r.prediction) for f in folds for r in run_fold(job, f).values()
        ]
    except InputError:
        return scores
    scores[batch] = np.mean(within)

    is_seen = batches == batch if groups is None else groups.isin(groups.iloc[rows]).to_numpy()
    if len(others := np.flatnonzero(~is_seen)):
        [result] = run_fold(job, Fold(0, 0, rows, others)).values()
        for other in np.unique(batches[others]):
            chosen = batches[others] == other
            if outcome[others[chosen]].fewest(None):
                fold = Fold(0, 0, rows, others[chosen])
                scores[other] = fold_score(outcome, fold, result.prediction[chosen])
    return scores
