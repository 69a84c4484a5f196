"""A model fitted to a whole study, ready for new samples."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlkit.errors import InputError, some
from mlkit.evaluation.coefficients import coefficients
from mlkit.evaluation.entries import Entry
from mlkit.evaluation.fold_fitting import table_for
from mlkit.evaluation.statistics import one_test_set
from mlkit.models.linear import TunedLinear
from mlkit.outcomes.classes import ranking
from mlkit.study import Study
from mlkit.study.new_samples import Samples, covariates_like_training, like_training, validation_set


class Predictor:
    """What `Comparison.refit` returns. The fitted estimator itself is `model`.

    New samples are a `Study`, a dict of tables, or one DataFrame with the columns of `Study.X`.
    Features are matched by name, and results come in the order of the rows given. A predictor
    holds its training `study`, to check new samples against: share it only as you would the data.
    """

    def __init__(self, study: Study, entry: Entry) -> None:
        self.study, self.table, self.outcome = study, entry.table, study.outcome
        X = table_for(study, entry.table)
        self.model = clone(entry.estimator).fit(X, study.outcome.y, study.groups)
        self.best_params_ = self.model.best_params_

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of `predict_proba`'s columns."""
        return self.model.classes_

    def predict(self, samples: Samples) -> np.ndarray:
        """Return the likeliest class beside its prevalence, the number, or the log hazard ratio."""
        return self.predict_table(samples)["predicted"].to_numpy()

    def predict_proba(self, samples: Samples) -> np.ndarray:
        """Return probabilities, with a column for each of `classes_`."""
        return self.model.predict_proba(self._table(samples))

    def decision_function(self, samples: Samples) -> np.ndarray:
        """Return the log-odds of `classes_[1]` or, with more classes, log-probabilities."""
        scores = ranking(np.log(self.predict_proba(samples).clip(1e-300)))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_table(self, samples: Samples) -> pd.DataFrame:
        """Return predictions by sample ID, laid out as in `Comparison.predictions`."""
        X = self._table(samples)
        return self.outcome.table(self.outcome.predicted_by(self.model, X)).set_axis(X.index)

    def evaluate(self, study: Study) -> dict[str, float]:
        """Score an independent, labelled cohort, with the measures of `Comparison.summary`."""
        X, truth = validation_set(self.study, study)
        X = self.study.nuisance.equalise(X) if self.table == "features" else self._table(study)
        prediction = self.outcome.predicted_by(self.model, X)
        low, high = one_test_set(truth, prediction, self.outcome, study.groups)
        return truth.measures(prediction, self.outcome) | {"low": low, "high": high}

    def coefficients(self) -> pd.DataFrame:
        """Write a ridge, lasso or elastic net as a table, which holds no training sample.

        For each row, take the feature's value, or 1 if it equals the `level` and 0 if not. If there
        is an `in_total`, divide by the sum of that table's features for which it is 1. If there is
        an `offset`, add it and take the natural logarithm. Hold the result between any `low` and
        `high`, subtract the `centre`, and multiply by the `weight`. A missing value gives zero.
        The sum over rows, with the intercept, is the log-odds of the positive class, the number,
        or the log hazard ratio. With more classes, the softmax of the sums gives probabilities.
        """
        if not isinstance(self.model, TunedLinear) or self.table != "features":
            raise InputError("Only ridge, lasso and elastic_net can be written as a table.")
        return coefficients(self.model, self.study)

    def _table(self, samples: Samples) -> pd.DataFrame:
        if self.table == "covariates" and isinstance(samples, Study):
            if (covariates := covariates_like_training(self.study, samples)) is None:
                raise InputError(f"The new samples lack one of {some(self.study.covariates)}.")
            return covariates
        if self.table != "features":
            return table_for(samples, self.table) if isinstance(samples, Study) else samples
        return self.study.nuisance.equalise(like_training(self.study, samples))
