"""Tables that describe a study's samples without naming any."""

from collections.abc import Iterator
from hashlib import sha256

import numpy as np
import pandas as pd

from mlkit.io.summary import units
from mlkit.names import as_text
from mlkit.study import Study, cleaning

MOST_LEVELS, MOST_VARIABLES = 8, 20


def pseudonyms(study: Study) -> pd.DataFrame:
    """Return the key to an appendix's `sample` and `group` names, indexed by sample ID.

    A pseudonym is a hash of the sample's ID and values, so it is the same in every run, and cannot
    be worked out from a list of IDs.

    >>> import mlkit
    >>> pseudonyms(mlkit.datasets.load("twins")).nunique().tolist()
    [254, 142]
    """
    rows = study.X.iloc[:, :200].to_csv(header=False, float_format="%.6g", lineterminator="\0")
    hashes = [sha256(row.encode()).hexdigest()[:12] for row in rows.split("\0")[:-1]]
    codes = pd.Series(hashes, study.y.index)
    key = pd.DataFrame({"sample": "sample-" + codes})
    if study.groups is not None:
        key["group"] = "group-" + codes.groupby(study.groups).transform("min")
    return key


def flow(study: Study) -> pd.DataFrame:
    """Count the samples in the files, those left out for each reason, and those analysed."""
    reasons = study.excluded.groupby("reason").size().add_prefix("Left out: ")
    steps = {
        "In the files": len(study.y) + len(study.excluded),
        **reasons,
        "Analysed": len(study.y),
    }
    return pd.Series(steps, name="samples").rename_axis("step").to_frame()


def measurements(study: Study) -> pd.DataFrame:
    """Describe each table of features."""
    return pd.DataFrame(
        {
            "table": name,
            "kind": study.kinds[name],
            "units": units(table, study.kinds[name]),
            "features": table.shape[1],
            "samples": int(table.notna().any(axis=1).sum()),
            "missing": int(table.dropna(how="all").isna().to_numpy().sum()),
        }
        for name, table in study.tables.items()
    ).set_index("table")


def cohort(study: Study) -> pd.DataFrame:
    """Summarise the covariates, clinical variables and sequencing depth in each class.

    A row has either a `count` of samples or, for a numeric variable, its quartiles.
    """
    variables = dict(cleaning.as_table(study.metadata[study.covariates], "clinical", "").items())
    for name, table in study.tables.items():
        if study.kinds[name] == "clinical":
            variables |= dict(table.iloc[:, :MOST_VARIABLES].items())
        if name in study.nuisance.depths:
            variables[f"{name}: reads"] = study.nuisance.depths[name]
        if study.kinds[name] == "abundance":
            variables[f"{name}: taxa seen"] = np.sign(table).sum(axis=1, min_count=1)
    variables.pop(study.group, None)
    if not study.classes:
        variables = {study.target: study.y} | variables
    rows = []
    cohorts = study.outcome.cohorts()
    for label in cohorts.cat.categories:
        members = cohorts == label
        found: list[dict] = [{"variable": "", "level": "samples", "count": members.sum()}]
        if study.groups is not None:
            found += [{"variable": "", "level": "groups", "count": study.groups[members].nunique()}]
        for name, column in variables.items():
            found += [{"variable": str(name)} | row for row in _summaries(column, members)]
        rows += [{"class": str(label)} | row for row in found]
    columns = ["class", "variable", "level", "count", "lower", "median", "upper"]
    return pd.DataFrame(rows, columns=columns)


def batch_names(study: Study) -> pd.Series:
    """Return each sample's batch. Many batches are numbered, since their names may be IDs."""
    assert study.batches is not None
    if study.batch != study.group and study.batches.nunique() <= MOST_LEVELS:
        return study.batches.rename("batch")
    return study.batches.rank(method="dense").map("{:03.0f}".format).rename("batch")


def batches(study: Study) -> pd.DataFrame:
    """Count each class in each batch."""
    counts = pd.crosstab(batch_names(study), study.outcome.cohorts().rename("class"))
    return counts.stack().rename("count").reset_index().astype({"class": str})


def _summaries(column: pd.Series, members: pd.Series) -> Iterator[dict]:
    levels, values = column.dropna().unique(), column[members]
    if pd.api.types.is_numeric_dtype(column) and len(levels) > 2:
        quartiles = values.quantile([0.25, 0.5, 0.75]).set_axis(["lower", "median", "upper"])
        yield {"level": "", **quartiles}
    elif len(levels) <= MOST_LEVELS:
        for level in sorted(levels):
            yield {"level": as_text(level), "count": (values == level).sum()}
    else:  # so many levels could be names
        yield {"level": f"any of {len(levels)} values", "count": values.notna().sum()}
    if column.isna().any():
        yield {"level": "(missing)", "count": values.isna().sum()}
