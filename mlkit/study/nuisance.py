"""Nuisance variables: what can predict the outcome with no help from biology.

They are the declared covariates and batch and, unasked, each count table's depth, each sample's
proportion of missing cells, and which tables it has.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mlkit.errors import some
from mlkit.study import cleaning, depth, identifiers

if TYPE_CHECKING:
    from mlkit.study.study import Study

FOLLOWS = 0.01  # the p-value below which a variable is said to follow the outcome
LEFT_TO_TEST = 0.04  # with less of the outcome's variance left than this, nothing can be tested
UNITS_PER_KNOT, MOST_KNOTS = 25, 5


def in_words(names: list[str]) -> list[str]:
    """Shorten a list of nuisance variables for a sentence, taking the tables together.

    >>> in_words(["age", "having mrna", "having protein"])
    ['age', 'which tables a sample has']
    """
    shared = {"having ": "which tables a sample has", "missing cells in ": "missing cells"}
    shared["depth of "] = "sequencing depth"
    phrases = (next((shared[k] for k in shared if name.startswith(k)), name) for name in names)
    return list(dict.fromkeys(phrases))


class Nuisance:
    """A study's nuisance variables, and what they say before any model is fitted."""

    def __init__(self, study: "Study") -> None:
        self.study = study
        self.units = study.outcome.distinct_units(study.groups)

    @cached_property
    def depths(self) -> pd.DataFrame:
        """Each sample's reads, in each table that came from counts."""
        study, totals = self.study, {}
        for name, table in study.tables.items():
            if study.kinds[name] in depth.SEQUENCED and (counts := depth.reads(table)) is not None:
                totals[name] = np.where(counts.any(axis=1), counts.sum(axis=1), np.nan)
        return pd.DataFrame(totals, study.y.index)

    @cached_property
    def equalised(self) -> dict[str, int]:
        """The tables whose depth follows the outcome, and the depth that each is thinned to.

        That is the fifth percentile, to two figures.
        """
        return {
            str(name): int(float(f"{totals.quantile(0.05):.2g}"))
            for name, totals in self.depths.items()
            if self.association(totals) < FOLLOWS
        }

    def equalise(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return samples with the columns of `Study.X` as every model is shown them."""
        if not self.equalised:
            return X
        parts = [
            depth.thinned(X[columns], self.equalised[name])
            if name in self.equalised
            else X[columns]
            for name, columns in self.study.blocks.items()
        ]
        table = pd.concat(parts, axis=1)
        table.attrs = X.attrs
        return table

    @cached_property
    def features(self) -> pd.DataFrame:
        """`Study.X`, with depth equalised where it follows the outcome."""
        return self.equalise(self.study.X)

    @cached_property
    def variables(self) -> pd.DataFrame:
        """A column for each nuisance variable that varies."""
        study = self.study
        columns = dict(cleaning.as_table(study.metadata[study.covariates], "clinical", "").items())
        if study.batches is not None:
            columns[str(study.batch)] = study.batches
        for name, totals in self.depths.items():
            columns[f"depth of {name}"] = np.log(totals.clip(upper=self.equalised.get(str(name))))
        for name, has_table in study.has_tables.items():
            gaps = study.tables[str(name)].isna().to_numpy().mean(axis=1)
            columns[f"missing cells in {name}"] = pd.Series(gaps, study.y.index).where(has_table)
            columns[f"having {name}"] = has_table * 1.0
        varied = {name: column for name, column in columns.items() if column.nunique() > 1}
        return pd.DataFrame(varied, study.y.index)

    @cached_property
    def basis(self) -> np.ndarray:
        """The variables as rows of numbers for a linear model, under a row of ones."""
        return self._basis(self.variables)

    @cached_property
    def confounded_with(self) -> list[str]:
        """The variables that, alone or else together, leave none of the outcome to explain."""
        if self.units < 8 or not self._explains_all(self.basis):  # any variable explains so few
            return []
        names = self.variables.columns.tolist()
        return [n for n in names if self._explains_all(self._basis(self.variables[[n]]))] or names

    @cached_property
    def undeclared(self) -> list[str]:
        """The other metadata columns that follow the outcome, with runs and sites first."""
        study = self.study
        features = {name for table in study.tables.values() for name in table.columns[:1000]}
        known = [study.target, study.event, study.group, study.batch, *study.covariates]
        others = study.metadata.drop(columns=[*known, *features], errors="ignore")
        p = {}
        for name, column in others.items():
            if not pd.api.types.is_numeric_dtype(column) or identifiers.BATCH.fullmatch(str(name)):
                column = cleaning.as_labels(column.astype("str"))
                if not 1 < column.nunique() <= column.count() / 3:
                    continue
            p[str(name)] = self.association(column)
        found = [name for name in p if p[name] * len(p) < FOLLOWS]
        return sorted(found, key=lambda name: (not identifiers.BATCH.fullmatch(name), p[name]))

    @cached_property
    def near_copy(self) -> str | None:
        """A feature that all but copies the outcome, if there is one and not many."""
        outcome, numbers = self.study.outcome, self.study.X.select_dtypes("number")
        if self.units < 30 or numbers.columns.empty:  # in fewer, one could do so by chance
            return None
        target, squares = outcome.targets[0] - outcome.targets[0].mean(), []
        for start in range(0, numbers.shape[1], 5000):
            part = numbers.iloc[:, start : start + 5000]
            centred = (part - part.mean()).fillna(0).to_numpy(float)
            squares += list((target @ centred) ** 2 / (np.sum(centred**2, axis=0) + 1e-300))
        copies = numbers.columns[np.array(squares) > 0.75 * (target @ target)]
        return str(copies[0]) if len(copies) == 1 else None

    def association(self, column: pd.Series) -> float:
        """Return the p-value of an F-test that a variable is unrelated to the outcome."""
        if pd.api.types.is_numeric_dtype(column):
            column = column.rank()
        basis = self._basis(column.to_frame(), knots=0)
        targets = self.study.outcome.targets.T
        fit, _, rank, _ = np.linalg.lstsq(basis.T, targets)
        unexplained = (targets - basis.T @ fit).var(axis=0) / targets.var(axis=0) + 1e-12
        tested, left = rank - 1, self.units - rank
        if min(tested, left) < 1:
            return 1.0
        ratio = max(1 / unexplained.min() - 1, 0) * left / tested
        return float(fdtrc(tested, left, ratio)) * targets.shape[1]

    def remarks(self) -> list[str]:
        """Say, in sentences, what else would change the reading of a result."""
        target, found = self.study.target, []
        for name, reads in self.equalised.items():
            found.append(
                f"Sequencing depth follows {target} in the table {name}, so each sample was "
                f"thinned to at most {reads:,} reads before any model saw it."
            )
        if self.near_copy:
            found.append(
                f"One feature, {self.near_copy}, all but copies {target}: the score may say no "
                "more than that, or that it was used to define the outcome."
            )
        if self.undeclared:
            found.append(
                f"In the metadata, {target} also follows {some(self.undeclared, 4)}, for which "
                "nothing was adjusted. Such a variable may account for the score, unless it is a "
                "result of the outcome."
            )
        return found

    def _explains_all(self, basis: np.ndarray) -> bool:
        outcome = self.study.outcome
        left, whole = (np.sum(outcome.null_model(b).residuals ** 2) for b in (basis, basis[:1]))
        return bool(left < LEFT_TO_TEST * whole)

    def _basis(self, variables: pd.DataFrame, knots: int | None = None) -> np.ndarray:
        """Give a category a row for each level, and a number a linear spline, which can bend."""
        knots = min(self.units // UNITS_PER_KNOT, MOST_KNOTS) if knots is None else knots
        rows = [np.ones(len(variables))]
        for _, column in variables.items():
            if not pd.api.types.is_numeric_dtype(column):
                rows += list(pd.get_dummies(column, dummy_na=column.hasnans).to_numpy(float).T)
                continue
            known = column.astype(float).fillna(column.astype(float).median()).to_numpy()
            known = (known - known.mean()) / (known.std() or 1.0)
            bends = np.unique(np.quantile(known, np.linspace(0, 1, knots + 2)[1:-1]))
            rows += [known, *(np.maximum(known - bend, 0) for bend in bends)]
            rows += [column.isna().to_numpy(float)] if column.hasnans else []
        return np.nan_to_num(rows)
