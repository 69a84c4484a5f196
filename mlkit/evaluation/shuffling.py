"""The permutation test: the whole procedure again, with the outcome shuffled."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlkit.errors import InputError
from mlkit.evaluation.design import Design
from mlkit.evaluation.fold_fitting import Job, fold_score, run_fold


class PermutationTest(NamedTuple):
    """One repeat's mean score, the same with shuffled labels, and how often that was as high."""

    observed: float
    null: np.ndarray
    p: float
    score: str = "AUC"

    def __repr__(self) -> str:
        return (
            f"{self.score} {self.observed:.3f}; {len(self.null)} permutations gave "
            f"{self.null.min():.3f} to {self.null.max():.3f}; p = {self.p:.3f}"
        )


def permuted_score(job: Job, design: Design, number: int) -> float:
    """Shuffle the labels, then split, tune and score one repeat exactly as for the real ones."""
    rng = np.random.default_rng([design.seed, number])
    for _ in range(100):  # some shuffles leave a class too few groups to be split
        shuffled = replace(job, outcome=design.permuted(job.outcome, rng))
        try:
            splits = design.splits(shuffled.outcome, repeats=1)
        except InputError:
            continue
        scores = [
            fold_score(shuffled.outcome, fold, result.prediction)
            for fold in splits
            for result in run_fold(shuffled, fold).values()
        ]
        return float(np.mean(scores))
    raise InputError("Shuffled labels cannot be split into these folds. Use fewer folds.")
