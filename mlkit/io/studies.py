"""Make a `Study` from the files that a `study.toml` names."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from mlkit.errors import InputError, some
from mlkit.io import sample_sheets
from mlkit.io.config import (
    Cohort,
    NewSamples,
    StudyConfig,
    TableConfig,
    beside,
    read_config,
    read_toml,
)
from mlkit.io.feature_tables import Parsed, parse, table_and_features
from mlkit.io.files import opened
from mlkit.io.pooling import Contents, pool
from mlkit.names import as_text, fold_case, look_up
from mlkit.study import Study, cleaning, joining
from mlkit.study.units import refuse_mixed_units

# What a further cohort takes from the top of the file, unless it gives its own.
QUESTION = {"target", "positive", "group", "classes", "outcome", "event", "missing"}
POOLED = QUESTION | {"covariates", "batch", "id", "sheet", "decimal"}


def read_study(path: str | Path | StudyConfig) -> Study:
    """Read the study that a `study.toml` describes.

    Parameters
    ----------
    path : str, Path or StudyConfig
        The TOML file, or the settings that `read_config` took from it.

    Examples
    --------
    >>> from mlkit.teaching.lab import NOTEBOOKS
    >>> study = read_study(NOTEBOOKS / "example_study/study.toml")
    >>> study.classes, study.kinds
    (['lean', 'obese'], {'genus': 'abundance'})
    """
    config = path if isinstance(path, StudyConfig) else read_config(path)
    if not config.pooled:
        return _study(config, _contents(config, config))
    parts = {}
    for name, cohort in config.pooled.items():
        with _naming(name):
            cohort = _inheriting(cohort, config, POOLED)
            parts[name] = cohort, _contents(cohort, config)
    study = _study(*pool(parts, config))
    for name, table in study.tables.items():
        refuse_mixed_units(table, study.metadata[config.cohort_column], name, study.kinds[name])
    return study


def read_validation(config: StudyConfig) -> dict[str, Study]:
    """Read each cohort to validate on, by name. `[external]` is called "external".

    Its question, and each table's kind and rank, are the main study's unless it gives its own. So
    are its covariates, if its metadata has them all.
    """
    studies = {}
    for name, cohort in config.validation.items():
        with _naming(name):
            cohort = _inheriting(cohort, config, QUESTION)
            contents = _contents(cohort, config)
            if set(map(fold_case, config.covariates)) <= set(map(fold_case, contents.metadata)):
                covariates = cohort.covariates or config.covariates
                cohort = cohort.model_copy(update={"covariates": covariates})
            studies[name] = _study(cohort, contents)
    return studies


def read_external(config: StudyConfig) -> Study | None:
    """Read the cohort under `[external]`, or return None if there is none."""
    listed = {name: cohort for name, cohort in config.cohorts.items() if name in config.pooled}
    return read_validation(config.model_copy(update={"cohorts": listed})).get("external")


def read_new_samples(
    config: StudyConfig, path: str | Path, study: Study | None = None
) -> dict[str, pd.DataFrame]:
    """Read samples to predict, which need no metadata, as tables with samples in rows.

    Parameters
    ----------
    config : StudyConfig
        The main study, whose tables' options are inherited.
    path : str or Path
        A TOML file with `[tables.NAME]` blocks or, if the study has one table, that table's file.
    study : Study, optional
        `read_study(config)`, if it is at hand. Its features show which way round a table is.
    """
    path, study = Path(path), study or read_study(config)
    if path.suffix.lower() == ".toml":
        given = read_toml(path, NewSamples).tables
    elif len(study.tables) == 1:
        given = {name: TableConfig(path=path.name) for name in study.tables}
    else:
        raise InputError(
            f"The study has the tables {some(study.tables)}, so one file is not enough. Give a "
            "TOML file with a [tables.NAME] block and a `path` for each."
        )
    tables = {}
    for name, own in given.items():
        name = look_up(name, study.tables, "table in the main study called")
        if not own.path:
            raise InputError(f"{path.name}: `tables.{name}.path` is missing. Add it.")
        main = config.tables.get(name, TableConfig())
        inherited = main.model_dump(exclude={"samples", "taxonomy"}, exclude_none=True)
        inherited = {"missing": config.missing} | inherited | {"kind": study.kinds[name]}
        options = TableConfig(**inherited | own.model_dump(exclude_unset=True))
        trained = study.tables[name]
        table, _ = table_and_features(_parsed(options, path), trained=trained.columns)
        tables[name] = _read_as_in_training(table, trained, options)
    return tables


def _read_as_in_training(
    table: pd.DataFrame, trained: pd.DataFrame, options: TableConfig
) -> pd.DataFrame:
    """Judge codes such as -999 beside the training values, which one new sample cannot show."""
    if options.kind == "abundance":
        return table.fillna(0.0)
    if options.missing is not None or options.kind not in ("continuous", "clinical"):
        return table
    both = pd.concat([trained.reindex(columns=table.columns), table])
    emptied, _ = cleaning.without_codes(both, by_column=options.kind == "clinical")
    return table.mask(emptied.iloc[len(trained) :].isna())


@contextmanager
def _naming(cohort: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        heading = cohort if cohort == "external" else f"cohorts.{cohort}"
        raise InputError(f"In the [{heading}] cohort: {error}") from None


def _inheriting(cohort: Cohort, config: StudyConfig, keys: set[str]) -> Cohort:
    """Fill in the `keys` that a cohort leaves unset, and its tables' options, from the top."""
    names = next(iter(config.pooled.values()), config).tables
    shared = {look_up(name, names, "table called"): table for name, table in config.tables.items()}
    tables = {}
    for name, own in cohort.tables.items():
        name = look_up(name, names, "table in the main study called")
        main = shared.get(name, TableConfig())
        inherited = main.model_dump(include={"kind", "rank"} if main.path else None)
        tables[name] = main.model_construct(**inherited | own.model_dump(exclude_unset=True))
    unset = {key: getattr(config, key) for key in keys - cohort.model_fields_set}
    return cohort.model_copy(update=unset | {"tables": tables})


def _parsed(options: TableConfig, toml: Path) -> Parsed:
    if options.taxonomy:
        options = options.model_copy(update={"taxonomy": str(beside(toml, options.taxonomy))})
    return parse(beside(toml, options.path), options)


def _contents(cohort: Cohort, config: StudyConfig) -> Contents:
    """Read one cohort's files."""
    parsed = {}
    for name, options in cohort.tables.items():
        if options.missing is None:
            options = options.model_copy(update={"missing": cohort.missing})
        parsed[name] = _parsed(options, config.path)
    to_match = joining.names_in(next(iter(parsed.values())).table)
    metadata, notes = _metadata(cohort, config.locate(cohort.metadata), to_match)
    design = [cohort.target, cohort.event, cohort.group, cohort.batch, *cohort.covariates]
    tables, features = {}, {}
    for name in cohort.tables:
        tables[name], known = table_and_features(
            parsed.pop(name), metadata, [column for column in design if column]
        )
        notes += [f"In table {name}, {note}" for note in tables[name].attrs["notes"]]
        if known.size:
            features[name] = known
    kinds = {name: table.kind for name, table in cohort.tables.items() if table.kind}
    return Contents(tables, metadata, kinds, features, notes)


def _study(cohort: Cohort, contents: Contents) -> Study:
    metadata = contents.metadata
    target, positive = look_up(cohort.target, metadata, "metadata column"), cohort.positive
    if target == "PHENOTYPE" and "case" in set(metadata[target]):
        positive = sample_sheets.PHENOTYPES.get(str(positive), positive)
    return Study(
        contents.tables,
        metadata,
        target,
        group=cohort.group or None,
        positive=positive,
        outcome=cohort.outcome,
        event=cohort.event,
        horizon=cohort.horizon,
        kinds=contents.kinds,
        classes=cohort.classes,
        covariates=cohort.covariates,
        batch=cohort.batch,
        missing=cohort.missing,
        incomplete=cohort.incomplete,
        split_related=cohort.split_related,
        title=cohort.title,
        features=contents.features,
        notes=contents.notes,
    )


def _metadata(cohort: Cohort, path: Path, to_match: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Return the sample sheet, with subject and batch IDs left as text, and remarks on it."""
    with opened(path) as file:
        cells = sample_sheets.text_cells(
            file, cohort.id, cohort.sheet, cohort.target or "", cohort.missing, to_match
        )
        design, needed = (
            [look_up(name, cells, "metadata column") for name in names if name]
            for names in ([cohort.group, cohort.batch], [cohort.target, *cohort.covariates])
        )
        labelled = look_up(cohort.event or cohort.target, cells, "metadata column")
        cells[labelled] = _relabelled(cells[labelled], cohort.labels)
        metadata = sample_sheets.typed(cells, cohort.decimal, text=design, needed=needed)
    return metadata, [f"In the metadata, {note}" for note in file.notes]


def _relabelled(column: pd.Series, labels: Mapping[str, object]) -> pd.Series:
    """Give a cohort's own names for the classes the study's."""
    found = cleaning.as_labels(column).dropna().unique()
    names = {
        cleaning.level(look_up(own, found, f"class of {column.name} called")): as_text(name)
        for own, name in labels.items()
    }
    return column.map(lambda cell: names.get(cleaning.level(cell), cell)).astype("str")
