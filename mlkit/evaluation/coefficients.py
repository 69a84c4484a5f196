"""A fitted linear model as a table, which can be applied in a spreadsheet or in R."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from mlkit import preprocessing as steps
from mlkit.models.linear import TunedLinear
from mlkit.outcomes.classes import ranking
from mlkit.preprocessing import Preparation
from mlkit.study import Study
from mlkit.study.alleles import AS_TRAINED
from mlkit.study.cleaning import level


def coefficients(model: TunedLinear, study: Study) -> pd.DataFrame:
    """Return the table that `Predictor.coefficients` describes."""
    table, sample = _terms(model), study.nuisance.features.head(1).copy()
    sample.attrs = dict(AS_TRAINED)
    weights = table.columns[table.columns.str.startswith("weight ")]
    score = model.predict(sample)
    if is_classifier(model):
        score = ranking(np.log(model.predict_proba(sample)))
    # Whatever is constant, in the preparation or the calibration, shows in any one sample's score.
    intercept = np.ravel(score) - _values(table, sample.iloc[0]) @ table[weights].to_numpy()
    table = table[table["in_total"].eq(1) | table[weights].any(axis=1)]
    table = pd.concat([table, pd.DataFrame([intercept], ["(intercept)"], weights)])
    if model.outcome_.target_names[0] not in study.outcome.target_names:
        table[weights] = -table[weights]  # they were for the class that is not positive
    names = {weights[0]: "weight"} if len(weights) == 1 else {}
    return table.rename(columns=names).rename_axis("feature")


def _terms(model: TunedLinear) -> pd.DataFrame:
    """Return a row for each prepared feature, with its `weight` in the model's calibrated score."""
    features, weights = model.fit_.features, model.coef_ * model.calibration_.slopes[0]
    parts = []
    for source, preparation in zip(features.columns, features.preparations, strict=True):
        table, scale = _undone(preparation)
        own = weights[features.owners == source].div(scale, axis=0)
        if any(isinstance(step, steps.LogRatio) for step in preparation.steps):
            # Subtracting the sample's mean logarithm is the same as centring the weights.
            own = own - own.mean()
        levels = zip(own.index, preparation.levels, strict=True)
        named = [model.layout_.level_name(name, code) for name, code in levels]
        table = table.set_axis(own.index).assign(table=source, level=named)
        parts.append(pd.concat([table, own.add_prefix("weight ")], axis=1))
    columns = ["table", "level", "in_total", "offset", "low", "high", "centre"]
    joined = pd.concat(parts)
    return joined.reindex(columns=[*columns, *joined.filter(like="weight ")])


def _undone(preparation: Preparation) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the constants of each fitted step, and what each feature was divided by."""
    table, count = pd.DataFrame(index=range(len(preparation.origin))), len(preparation.origin)
    shift = 0.0
    for step in preparation.steps:
        if isinstance(step, steps.LogRatio):
            table = table.assign(in_total=1, offset=step.pseudocount_)
        elif isinstance(step, steps.LibrarySize):
            in_total, shift = np.isin(range(count), step.typical_) * 1, np.log(step.size_)
            table = table.assign(in_total=in_total, offset=1 / step.size_)
        elif isinstance(step, steps.LogAndClip):
            bounds = pd.DataFrame({"low": step.low_, "high": step.high_})
            table = bounds.where(bounds.abs() < 1e300).assign(
                offset=pd.Series(step.offset_, step.logged_)
            )
        elif isinstance(step, steps.GenotypeScaler):
            variance = 2 * step.frequency_ * (1 - step.frequency_)
            table["centre"], scale = (
                2 * step.frequency_,
                np.sqrt(np.where(variance > 0, variance, np.inf)),
            )
        elif isinstance(step, steps.Standardiser):
            table["centre"], scale = step.mean_ - shift, step.scale_
    return table, scale


def _values(table: pd.DataFrame, sample: pd.Series) -> np.ndarray:
    """Return what each row's weight multiplies, for one sample."""
    found = np.zeros(len(table))
    for rows in table.groupby("table", sort=False).indices.values():
        part = table.iloc[rows]
        cells = sample[part.index]
        is_level = (cells.map(level) == part["level"].map(level)).where(cells.notna())
        x = cells.where(part["level"] == "", is_level).astype(float)
        x = x / (x * part["in_total"]).sum() if part["in_total"].notna().any() else x
        x = x.where(part["offset"].isna(), np.log(x.clip(0) + part["offset"]))
        found[rows] = (x.clip(part["low"], part["high"]) - part["centre"]).fillna(0)
    return found
