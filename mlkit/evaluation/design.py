"""Which samples are held out together, and which may swap labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.models.inner_folds import part_of
from mlkit.outcomes import Outcome


class Fold(NamedTuple):
    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Design:
    """How a study is split: repeated stratified folds of whole groups, or a fold per batch."""

    groups: pd.Series | None
    batches: pd.Series | None
    folds: int
    repeats: int
    seed: int
    leave_one_batch_out: bool = False

    def splits(self, outcome: Outcome, repeats: int | None = None) -> list[Fold]:
        """Return the outer folds."""
        if self.leave_one_batch_out:
            return self._by_batch(outcome)
        seeds = np.random.SeedSequence(self.seed).generate_state(repeats or self.repeats) // 2
        found = [
            Fold(repeat, fold, *split)
            for repeat, seed in enumerate(seeds.tolist())
            for fold, split in enumerate(outcome.splits(self.groups, self.folds, seed))
        ]
        if not all(self._can_train(outcome, fold.train) for fold in found):
            scarcest, count = min(outcome.sizes(self.groups).items(), key=lambda item: item[1])
            unit = "samples" if self.groups is None else "groups"
            raise InputError(
                f"{scarcest} has {count} {unit}, and each training set needs two "
                "for tuning. Three, with folds=3, is the least that works."
            )
        return found

    def permuted(self, outcome: Outcome, rng: np.random.Generator) -> Outcome:
        """Shuffle the labels as the design allows, never across batches.

        Groups with one label swap it whole. A group with several shuffles them among its samples.
        """
        values = outcome.keys()
        frame = pd.DataFrame({"value": values, "row": np.arange(len(values))})
        frame["unit"] = frame.index if self.groups is None else pd.factorize(self.groups)[0]
        frame["batch"] = 0 if self.batches is None else pd.factorize(self.batches)[0]
        constant = frame.groupby("unit")["value"].transform("nunique") == 1
        donors = np.arange(len(values))  # the row whose outcome each sample gets
        for _, cell in frame[~constant].groupby(["unit", "batch"]):
            donors[cell.index] = rng.permutation(cell["row"].to_numpy())
        units = frame[constant].groupby("unit")
        strata = units["batch"].agg(lambda batches: str(sorted(set(batches))))
        first_rows = units["row"].first().groupby(strata)
        swapped = first_rows.transform(lambda rows: rng.permutation(rows.to_numpy()))
        donors[constant] = frame.loc[constant, "unit"].map(swapped).to_numpy()
        return outcome[donors]

    def _by_batch(self, outcome: Outcome) -> list[Fold]:
        """Hold out each batch that can be scored. Its groups leave the training set with it."""
        if self.batches is None:
            raise InputError("To leave one batch out, declare the study's `batch` column.")
        found: list[Fold] = []
        counts = {}
        for batch in sorted(self.batches.unique()):
            held_out = self.batches == batch
            kept = ~held_out if self.groups is None else ~self.groups.isin(self.groups[held_out])
            train, test = np.flatnonzero(kept), np.flatnonzero(held_out)
            counts[batch] = outcome[test].sizes(None)
            if outcome[test].fewest(None) and self._can_train(outcome, train):
                found.append(Fold(0, len(found), train, test))
        if len(found) < 2:
            listed = (f"{batch} has {sizes}" for batch, sizes in counts.items())
            raise InputError(
                "Leaving one batch out needs two batches that each hold every class, with every "
                f"class also outside them; {some(listed, 8)}."
            )
        return found

    def _can_train(self, outcome: Outcome, train: np.ndarray) -> bool:
        return outcome[train].fewest(part_of(self.groups, train)) >= 2
