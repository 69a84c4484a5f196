"""Make a `Study` from the files that a `study.toml` names."""

from pathlib import Path

import pandas as pd

from mlkit.errors import InputError
from mlkit.io import sample_sheets
from mlkit.io.config import Cohort, StudyConfig, read_config
from mlkit.io.feature_tables import table_and_features
from mlkit.io.files import opened
from mlkit.names import look_up
from mlkit.study import Study


def read_study(path: str | Path | StudyConfig) -> Study:
    """Read the study that a `study.toml` describes.

    Parameters
    ----------
    path : str, Path or StudyConfig
        The TOML file, or the settings that `read_config` took from it.

    Examples
    --------
    >>> from mlkit.lab import NOTEBOOKS
    >>> study = read_study(NOTEBOOKS / "example_study/study.toml")
    >>> study.classes, study.kinds
    (['lean', 'obese'], {'genus': 'abundance'})
    """
    config = path if isinstance(path, StudyConfig) else read_config(path)
    return _study(config, config)


def read_external(config: StudyConfig) -> Study | None:
    """Read the cohort under `[external]`, or return None if there is none.

    Its target, positive class, classes and group, and each table's kind and rank, are the main
    study's unless it gives its own.
    """
    if config.external is None:
        return None
    tables = {}
    for name, table in config.external.tables.items():
        name = look_up(name, config.tables, "table in the main study called")
        main = config.tables[name]
        tables[name] = table.model_copy(
            update={"kind": table.kind or main.kind, "rank": table.rank or main.rank}
        )
    unset = {
        "target",
        "positive",
        "group",
        "classes",
        "outcome",
        "event",
    } - config.external.model_fields_set
    inherited = {key: getattr(config, key) for key in unset}
    try:
        return _study(config.external.model_copy(update=inherited | {"tables": tables}), config)
    except InputError as error:
        raise InputError(f"In the [external] cohort: {error}") from None


def _study(cohort: Cohort, config: StudyConfig) -> Study:
    metadata, notes = _metadata(cohort, config.locate(cohort.metadata))
    tables, features = {}, {}
    for name, options in cohort.tables.items():
        tables[name], known = table_and_features(
            config.locate(options.path), options, metadata.index
        )
        notes += [f"In table {name}, {note}" for note in tables[name].attrs["notes"]]
        if known.size:
            features[name] = known
    target, positive = look_up(cohort.target, metadata, "metadata column"), cohort.positive
    if target == "PHENOTYPE" and "case" in set(metadata[target]):
        positive = sample_sheets.PHENOTYPES.get(str(positive), positive)
    return Study(
        tables,
        metadata,
        target,
        group=cohort.group or None,
        positive=positive,
        outcome=cohort.outcome,
        event=cohort.event,
        horizon=cohort.horizon,
        kinds={name: table.kind for name, table in cohort.tables.items() if table.kind},
        classes=cohort.classes,
        covariates=cohort.covariates,
        batch=cohort.batch,
        incomplete=cohort.incomplete,
        split_related=cohort.split_related,
        title=cohort.title,
        features=features,
        notes=notes,
    )


def _metadata(cohort: Cohort, path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Return the sample sheet, with subject and batch IDs left as text, and remarks on it."""
    with opened(path) as file:
        cells = sample_sheets.text_cells(file, cohort.id, cohort.sheet, cohort.target or "")
        design, needed = (
            [look_up(name, cells, "metadata column") for name in names if name]
            for names in ([cohort.group, cohort.batch], [cohort.target, *cohort.covariates])
        )
        metadata = sample_sheets.typed(cells, cohort.decimal, text=design, needed=needed)
    return metadata, [f"In the metadata, {note}" for note in file.notes]
