"""Stack several cohorts' tables and metadata into those of one study."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import pandas as pd

from mlkit.errors import InputError, some
from mlkit.io.config import Cohort, StudyConfig
from mlkit.names import as_text, fold_case, look_up
from mlkit.study import cleaning
from mlkit.study.alignment import Alignment, respelt
from mlkit.study.kinds import undeclared_kind


class Contents(NamedTuple):
    """What a cohort's files hold, and the kinds that were declared."""

    tables: dict[str, pd.DataFrame]
    metadata: pd.DataFrame
    kinds: dict[str, str]
    features: dict[str, pd.DataFrame]
    notes: list[str]


def pool(
    parts: Mapping[str, tuple[Cohort, Contents]], config: StudyConfig
) -> tuple[Cohort, Contents]:
    """Return the settings and the contents of the study that the cohorts make together."""
    cohorts = {name: cohort for name, (cohort, _) in parts.items()}
    read = {name: contents for name, (_, contents) in parts.items()}
    metadata, design = _pooled_metadata(parts, config)
    _refuse_other_labels(metadata, cohorts, config)
    ids = _distinct(
        {
            name: own.metadata.index.append([table.index for table in own.tables.values()])
            for name, own in read.items()
        }
    )
    metadata.index = pd.Index([ids[cohort][sample] for cohort, sample in metadata.index])
    notes = [f"Cohort {name}: {note}" for name, own in read.items() for note in own.notes]
    pooled = Contents({}, metadata, {}, {}, notes)
    for table in next(iter(read.values())).tables:
        having = {name: own for name, own in read.items() if table in own.tables}
        if len(having) < len(read) and config.incomplete == "drop":
            lacking = some(name for name in read if name not in having)
            raise InputError(
                f'Cohort {lacking} has no table {table}. Add it, or set incomplete = "keep".'
            )
        tables = {name: own.tables[table].rename(ids[name]) for name, own in having.items()}
        is_declared = any(table in own.kinds for own in having.values())
        pooled.kinds[table] = _common_kind(table, list(tables.values()), is_declared, notes)
        pooled.tables[table] = _stacked(table, pooled.kinds[table], tables, notes)
        if known := [own.features[table] for own in having.values() if table in own.features]:
            merged = reduce(pd.DataFrame.combine_first, known)
            pooled.features[table] = merged.reindex(pooled.tables[table].columns)
    return config.model_copy(update=design), pooled


def _pooled_metadata(
    parts: Mapping[str, tuple[Cohort, Contents]], config: StudyConfig
) -> tuple[pd.DataFrame, dict[str, str | None]]:
    """Stack the sheets, by cohort and sample. Also name the study's group and batch columns."""
    cohorts = [cohort for cohort, _ in parts.values()]
    group = next((cohort.group for cohort in [config, *cohorts] if cohort.group), None)
    column, sheets, subjects = config.cohort_column, {}, {}
    batch = f"{column} and batch" if any(cohort.batch for cohort in cohorts) else column
    for name, (cohort, contents) in parts.items():
        sheet = contents.metadata
        if len(cohort.covariates) != len(config.covariates):
            raise InputError(
                f"Cohort {name} must name its own column for each of the `covariates` at the top "
                f"of the file ({some(config.covariates) or 'none'}), in that order."
            )
        ours = [config.target, config.event, group, batch, *config.covariates]
        theirs = [cohort.target, cohort.event, cohort.group, cohort.batch, *cohort.covariates]
        pairs = [(new, old) for new, old in zip(ours, theirs, strict=True) if new and old]
        renamed = {new: sheet[look_up(old, sheet, "metadata column")] for new, old in pairs}
        renamed |= {batch: name + ": " + renamed[batch]} if cohort.batch else {batch: name}
        if group:
            subjects[name] = cleaning.as_labels(renamed.get(group, sheet.index.to_series()))
        replaced = {fold_case(name) for pair in pairs for name in pair} | {column}
        others = [other for other in sheet if fold_case(other) not in replaced]
        sheets[name] = sheet[others].assign(**renamed | {column: name})
    for name, spelling in _distinct({name: s.dropna() for name, s in subjects.items()}).items():
        sheets[name][group] = subjects[name].map(spelling)
    return pd.concat(sheets), {"group": group, "batch": batch}


def _distinct(names: Mapping[str, Iterable[str]]) -> dict[str, dict[str, str]]:
    """Spell each cohort's names, with the cohort before any that another cohort uses too."""
    uses = Counter(name for own in names.values() for name in set(map(fold_case, own)))
    return {
        cohort: {name: f"{cohort}:{name}" if uses[fold_case(name)] > 1 else name for name in own}
        for cohort, own in names.items()
    }


def _refuse_other_labels(
    metadata: pd.DataFrame, cohorts: Mapping[str, Cohort], config: StudyConfig
) -> None:
    """`classes` would drop in silence the controls of a cohort that calls them something else."""
    wanted = {fold_case(label): as_text(label) for label in config.classes or []}
    for name, cohort in cohorts.items():
        found = set(metadata.loc[name, config.target].dropna().map(fold_case))
        lacking = [label for key, label in wanted.items() if key not in found]
        others = sorted(found - set(wanted) - set(map(fold_case, cohort.labels.values())))
        if lacking and others:
            raise InputError(
                f"Cohort {name} has no {lacking[0]}, but has {some(others)}. Say what its classes "
                f'are, as in labels = {{"{others[0]}" = "{lacking[0]}"}}. To leave one out, give '
                "it its own name there."
            )


def _common_kind(name: str, tables: list[pd.DataFrame], is_declared: bool, notes: list[str]) -> str:
    """Return the kind that any cohort's file shows, or else the one that the values suggest."""
    kinds = {table.attrs["kind"] for table in tables} - {"continuous"}
    if len(kinds) > 1:
        raise InputError(f"Table {name} is {some(sorted(kinds))} in different cohorts. Set `kind`.")
    if kinds or is_declared:
        return kinds.pop() if kinds else "continuous"
    kind, remark = undeclared_kind(tables[0], f"table {name}")
    notes += [f"In table {name}, {remark}"] if remark else []
    return kind


def _stacked(
    name: str, kind: str, tables: dict[str, pd.DataFrame], notes: list[str]
) -> pd.DataFrame:
    """Stack one table: all taxa, since an absent one was not seen; or else the shared features."""
    uses = Counter(feature for table in tables.values() for feature in table.columns.tolist())
    everything = pd.Index(list(uses))
    shared = pd.Index([feature for feature, count in uses.items() if count == len(tables)])
    for cohort, table in tables.items() if len(tables) > 1 else ():
        _refuse_other_names(table, uses, f"In table {name}, cohort {cohort}", kind)
    if kind == "abundance":
        parts = [table.reindex(columns=everything, fill_value=0.0) for table in tables.values()]
        rest = "the others count as zero where they are absent"
    elif shared.empty:
        raise InputError(f"No feature of table {name} is in every cohort. Name them alike.")
    else:
        parts, rest = [table[shared] for table in tables.values()], "the others were left out"
    if kind == "genotype":
        parts[1:] = map(Alignment(name, kind, parts[0]).aligned, parts[1:])
    if len(shared) < len(uses):
        count = f"{len(shared):,} of {len(uses):,} features"
        notes.append(f"In table {name}, {count} are in every cohort; {rest}.")
    stacked = pd.concat(parts)
    stacked.attrs = parts[0].attrs | {"kind": kind}
    return stacked


def _refuse_other_names(table: pd.DataFrame, uses: Counter, where: str, kind: str) -> None:
    """Refuse features that only seem to be this cohort's own, and would give the cohort away."""
    is_own = table.columns.map(uses) == 1
    absent = pd.Index(list(uses)).difference(table.columns)
    if cause := respelt(table.columns[is_own], absent):
        raise InputError(
            f"{where} shares {(~is_own).sum():,} features with the others. {cause} "
            "Spell them alike in every cohort."
        )
    if kind == "abundance" and table.loc[:, is_own].sum().sum() > table.sum().sum() / 2:
        raise InputError(
            f"{where} has most of its reads in taxa that no other cohort has, such as "
            f"{some(table.loc[:, is_own].sum().nlargest(3).index)}; the others have "
            f"{some(absent, 3)}. Name all cohorts' taxa by the same database, at the same rank."
        )
