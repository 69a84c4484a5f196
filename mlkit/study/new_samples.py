"""Check that a model of one study can be applied to new samples, and judged on them."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import as_text, fold_case, look_up
from mlkit.outcomes import Outcome
from mlkit.study import cleaning, joining
from mlkit.study.alignment import Alignment
from mlkit.study.alleles import AS_TRAINED
from mlkit.study.related import related_pairs
from mlkit.study.study import Study
from mlkit.study.units import refuse_other_units

Samples: TypeAlias = Study | Mapping[str, pd.DataFrame] | pd.DataFrame
NARROW = 50  # features


def like_training(study: Study, samples: Samples) -> pd.DataFrame:
    """Return new samples with the columns, alleles and units of `study.X`, or refuse them."""
    X, parts = _joined(study, samples), {}
    for name, columns in study.blocks.items():
        if study.incomplete == "keep" and not X.columns.isin(columns).any():
            parts[name] = pd.DataFrame(np.nan, X.index, columns)
            continue
        trained, kind = study.X[columns], study.kinds[name]
        parts[name] = Alignment(name, kind, trained).aligned(X)
        refuse_other_units(trained, parts[name], name, kind)
    _refuse_unmeasured(study, parts)
    table = pd.concat(parts.values(), axis=1)
    table.attrs = dict(AS_TRAINED)
    return table


def validation_set(study: Study, cohort: Study) -> tuple[pd.DataFrame, Outcome]:
    """Return another cohort's features and labels in the study's terms, if it is independent."""
    outcome = study.outcome.of_cohort(cohort.outcome)
    X = like_training(study, cohort)
    _refuse_shared_subjects(study, cohort)
    _refuse_training_samples(study, X)
    return X, outcome


def covariates_like_training(study: Study, cohort: Study) -> pd.DataFrame | None:
    """Return another cohort's values of the study's covariates, or None if it lacks any."""
    theirs = {fold_case(name): name for name in cohort.metadata}
    columns = [theirs.get(fold_case(name)) for name in study.covariates]
    if not columns or None in columns:
        return None
    table = cohort.metadata[columns].set_axis(study.covariates, axis=1)
    trained = cleaning.as_table(study.metadata[study.covariates], "clinical", "the covariates")
    refuse_other_units(trained, table, "of covariates", "clinical")
    table.attrs = {"columns": columns}
    return table


def _joined(study: Study, samples: Samples) -> pd.DataFrame:
    if isinstance(samples, pd.Series):
        samples = samples.to_frame().T
    if isinstance(samples, pd.DataFrame):
        return samples.rename(columns=as_text)
    tables = samples.tables if isinstance(samples, Study) else samples
    if not isinstance(tables, Mapping):
        raise InputError("Give new samples as a Study, a dict of tables, or a DataFrame.")
    if len(tables) == len(study.tables) == 1:
        return _joined(study, *tables.values())
    named = {
        look_up(name, study.tables, "training table"): _joined(study, table)
        for name, table in tables.items()
    }
    return joining.side_by_side(named, prefixed=len(study.tables) > 1)


def _refuse_unmeasured(study: Study, parts: dict[str, pd.DataFrame]) -> None:
    """A sample with nothing to go on would get the average prediction, which looks like one."""
    lacks = pd.DataFrame(
        {
            name: ~part.index.isin(joining.measured(part, study.kinds[name]))
            for name, part in parts.items()
        }
    )
    refused = lacks.all(axis=1) if study.incomplete == "keep" else lacks.any(axis=1)
    if refused.any():
        ids = next(iter(parts.values())).index[refused]
        raise InputError(
            f"Sample {some(ids)} has no data in {some(lacks.columns[lacks[refused].any()])}. "
            'Leave it out or, if it has other tables, make the study with incomplete="keep".'
        )


def _refuse_shared_subjects(study: Study, cohort: Study) -> None:
    if study.group is None or study.split_related:
        return
    ours = set(study.metadata[study.group].map(fold_case))
    names = {fold_case(name) for name in (study.group, cohort.group) if name}
    for name, column in cohort.metadata.items():
        shared = column[column.map(fold_case).isin(ours)]
        if fold_case(name) in names and len(shared):
            raise InputError(
                f"The new cohort's {name} {some(shared.unique())} also gave training samples. A "
                "model cannot be validated on those: remove their new samples or, if they are "
                "other individuals, give them other IDs."
            )


def _refuse_training_samples(study: Study, X: pd.DataFrame) -> None:
    count = len(study.y)
    for name, columns in study.blocks.items():
        both = pd.concat([study.X[columns], X[columns]], ignore_index=True)
        pairs = np.sort(related_pairs(both, study.kinds[name], relatives=not study.split_related))
        _refuse_pairs(study, X, pairs[(pairs[:, 0] < count) & (pairs[:, 1] >= count)] - [0, count])
    if X.shape[1] <= NARROW:
        _refuse_equal_rows(study, X)


def _refuse_equal_rows(study: Study, X: pd.DataFrame) -> None:
    """In a narrow table equal rows are normal, so refuse only more than training has of them."""
    ours, theirs = (_row_keys(table, X) for table in (study.X, X))
    first = ours.drop_duplicates()
    equal = np.column_stack([pd.Index(first).get_indexer(theirs), np.arange(len(X))])
    equal = equal[equal[:, 0] >= 0]
    equal[:, 0] = first.index[equal[:, 0]]
    usual = (ours.duplicated(keep=False).sum() + 1) / len(ours)
    has_same_id = study.y.index[equal[:, 0]] == X.index[equal[:, 1]]
    is_excess = len(equal) > 2 + len(X) * min(2 * usual, (1 + usual) / 2)
    _refuse_pairs(study, X, equal if is_excess else equal[has_same_id & (usual < 0.2)])


def _row_keys(table: pd.DataFrame, new: pd.DataFrame) -> pd.Series:
    """Hash each row, rounded as coarsely as the `new` samples are."""
    keys = {}
    for name in table:
        column, given = table[name], pd.to_numeric(new[name], errors="coerce").dropna()
        if given.empty:
            keys[name] = column.map(fold_case)
        else:
            decimals = next((d for d in range(6) if np.allclose(given, given.round(d))), 6)
            keys[name] = pd.to_numeric(column, errors="coerce").astype(float).round(decimals) + 0.0
    return pd.util.hash_pandas_object(pd.DataFrame(keys), index=False).reset_index(drop=True)


def _refuse_pairs(study: Study, X: pd.DataFrame, pairs: np.ndarray) -> None:
    if len(pairs):
        matches = {X.index[new]: study.y.index[old] for old, new in pairs}
        raise InputError(
            f"{len(matches):,} of the new samples are copies, near copies or close relatives of "
            f"training samples: {some(f'{new} of {old}' for new, old in matches.items())}. A model "
            "cannot be validated on its training samples: remove them."
        )
