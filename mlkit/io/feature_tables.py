"""Read a feature table in any format, and put its samples in rows."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.io.config import TableConfig, validated
from mlkit.io.files import opened
from mlkit.io.formats import FORMATS, Format, taxonomy
from mlkit.io.numeric_text import TableFile
from mlkit.names import as_text
from mlkit.study import annotation, cleaning, joining
from mlkit.study.alleles import Alleles
from mlkit.study.annotation import ANNOTATION, LINEAGE, RANKS, named

# What tools write above a column of feature names.
FEATURE_AXIS = (
    "(gene|otu|asv|feature|tax(on|a)|probe|protein|metabolite|snp|transcript|compound|pathway)s?"
    f"(ids?|name|symbol|family)?|symbol|function|classification|{'|'.join(RANKS[-3:])}|{ANNOTATION}"
)


class Parsed(NamedTuple):
    """A table as its file lays it out."""

    source: TableFile
    format: Format
    table: pd.DataFrame


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read a feature table, with its samples in rows.

    Parameters
    ----------
    path : str or Path
        CSV or TSV (gzipped or not), a workbook, MetaPhlAn, BIOM, QIIME 2 .qza, mothur .shared,
        PLINK .bed or .raw, a cBioPortal table or a GEO series matrix.
    **options
        The keys of a table in `study.toml`: such as kind, samples, sheet or rank.
        Where neither the format nor the header says which axis holds the samples, they are taken
        to be the rows, unless `samples="columns"`.

    Returns
    -------
    DataFrame
        Its `attrs` hold the `format`, the `orientation` of the file, the `kind`, any `notes`, and
        for PLINK files the counted `alleles`.

    Examples
    --------
    >>> from mlkit.teaching.lab import NOTEBOOKS
    >>> table = read_table(NOTEBOOKS / "example_study/genera.tsv", samples="columns")
    >>> table.index[:2].tolist()
    ['TS1', 'TS1.2']
    """
    settings = validated(TableConfig, {"path": str(path), **options})
    return table_and_features(parse(Path(path), settings, for_study=False))[0]


def parse(path: Path, options: TableConfig, for_study: bool = True) -> Parsed:
    """Read a file's cells, which can then show the metadata's column of IDs."""
    with opened(path) as file:
        source = TableFile(file, options, for_study)
        form = next(form for form in FORMATS if form.matches(source))
        table = cleaning.without_words(form.read(source), options.missing)
        return Parsed(source, form, _with_ids_picked(table, source))


def table_and_features(
    parsed: Parsed,
    metadata: pd.DataFrame | None = None,
    design: Sequence[str] = (),
    trained: pd.Index | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table with samples in rows, and what its files say of each feature.

    `design` names the `metadata` columns that the study uses, the target first. New samples have
    no metadata, and are turned to match the features of the `trained` table instead.
    """
    source, form, table = parsed
    options, notes = source.options, source.file.notes
    ids = None if metadata is None else metadata.index
    with opened(source.file.path):
        if ids is not None:
            table = _matched(table, source, ids)
        axis = options.samples or form.samples or _sample_axis(table, ids, trained)
        if axis == "columns":
            table = _transposed(_without_annotation(table, source, ids))
        elif named(table.index, ANNOTATION).any():
            table = _without_annotation(table.T, source, ids).T
        kind, features = options.kind or form.kind, source.features.reindex(range(table.shape[1]))
        if options.taxonomy:
            features = features.combine_first(_taxonomy_of(table.columns, options.taxonomy))
        if trained is not None and cleaning.text_types(table):  # labels may come with new samples
            is_wanted = table.columns.isin(trained) | ~annotation.is_text(table)
            table, features = table.loc[:, is_wanted], features[is_wanted]
        sheet = pd.DataFrame() if metadata is None else metadata
        table, kept, remarks = annotation.features_only(table, kind, sheet, design)
        features = features[kept].reset_index(drop=True)
        notes += remarks
        table, lineages = annotation.one_rank(table, options.rank)
        if lineages is not None:
            notes += annotation.rank_note(lineages, len(features))
            features = features.loc[lineages.index].assign(taxonomy=lineages)
        is_taxa = options.taxonomy or annotation.are_taxa(table.columns, features)
        kind = kind or ("abundance" if is_taxa else "continuous")
        table = _checked(table, kind, source)
    features.index = table.columns
    table.attrs = {"format": form.name, "orientation": f"samples in {axis}", "kind": kind}
    table.attrs["notes"] = tuple(notes)
    if form.kind == "genotype":
        table.attrs["alleles"] = Alleles(
            features["allele"].to_dict(), features["other_allele"].to_dict()
        )
    return table, features


def _transposed(table: pd.DataFrame) -> pd.DataFrame:
    """Transpose, and make whole numbers floats in the same copy."""
    if cleaning.text_types(table):
        return table.T
    return pd.DataFrame(table.to_numpy(float).T, table.columns, table.index, copy=False)


def _with_ids_picked(table: pd.DataFrame, source: TableFile) -> pd.DataFrame:
    """Keep the names that fit `sample_names`, on whichever axis has more, and trim them to IDs."""
    if not (pattern := source.options.sample_names):
        return table
    regex = re.escape(pattern).replace(r"\*", "(.+)").replace(r"\?", ".")
    rows, columns = (names.astype(str).str.extract(f"^{regex}$")[0] for names in table.axes)
    axis = source.options.samples or ("rows" if rows.count() > columns.count() else "columns")
    ids = rows if axis == "rows" else columns
    fits = ids.notna().to_numpy()
    if not fits.any():
        raise InputError(
            f'No name fits sample_names = "{pattern}". The rows are {some(table.index, 3)}, and '
            f"the columns {some(table.columns, 3)}."
        )
    if not fits.all():
        source.file.notes.append(f"{(~fits).sum():,} {axis} do not fit {pattern}: not samples.")
    source.options = source.options.model_copy(update={"samples": axis})
    if axis == "rows":
        return table[fits].set_axis(ids[fits].tolist())
    source.features = source.features.combine_first(table.loc[:, ~fits].reset_index(drop=True))
    return table.loc[:, fits].set_axis(ids[fits].tolist(), axis=1)


def _matched(table: pd.DataFrame, source: TableFile, ids: pd.Index) -> pd.DataFrame:
    """Return the table with some of the `ids` along an axis, or say why it has none."""
    if table.index.name in ids and not source.options.samples:
        raise InputError(
            f"Its first row starts with the sample {table.index.name}. Add a header or, if it "
            "has one, set `id` to the column that names the rows."
        )
    if not source.options.id:
        table, remarks = joining.indexed_to_match(table, ids)
        source.file.notes += remarks
    if not joining.matching_axes(table, ids):
        raise joining.no_match(source.file.path.name, table, ids)
    return table


def _sample_axis(table: pd.DataFrame, ids: pd.Index | None, trained: pd.Index | None) -> str:
    """Decide where the samples are: by their IDs, by the training features, or by the header."""
    if ids is not None:
        axis, *other = joining.matching_axes(table, ids)
        if other:
            raise InputError(
                "Both its rows and its columns are named like samples. Say which are the samples, "
                'with samples = "rows" or samples = "columns".'
            )
        return axis
    if trained is not None and (axes := joining.matching_axes(table, trained)):
        return "columns" if axes.get("rows", 0) > axes.get("columns", 0) else "rows"
    names_features = named(pd.Index([table.index.name]), FEATURE_AXIS).any()
    has_lineages = any(map(LINEAGE.match, table.index.tolist()))
    has_annotation = named(table.columns, ANNOTATION).any()
    return "columns" if names_features or has_lineages or has_annotation else "rows"


def _without_annotation(
    table: pd.DataFrame, source: TableFile, ids: pd.Index | None
) -> pd.DataFrame:
    """Move the columns that describe features, rather than hold a sample, to `source.features`."""
    describes = annotation.describing(table, ids)
    if describes.any():
        source.features = table.loc[:, describes].reset_index(drop=True)
        source.file.notes.append(f"{some(table.columns[describes])} was read as annotation.")
        table = table.loc[:, ~describes]
    if source.features.size and (unnamed := table.index == "").any():
        other = source.features.iloc[:, 0].map(as_text, na_action="ignore").astype(object)
        table.index = pd.Index(np.where(unnamed, other.fillna("unnamed"), table.index))
        source.file.notes.append(f"features with no name were called {some(table.index[unnamed])}.")
    return table


def _taxonomy_of(names: pd.Index, path: str) -> pd.DataFrame:
    """Return the rows of a taxonomy file for these features, by position."""
    known = taxonomy(Path(path))
    if not names.isin(known.index).any():
        raise InputError(
            f"It has the features {some(names, 3)}, but {Path(path).name} has "
            f"{some(known.index, 3)}. Give the taxonomy that was made from this table."
        )
    return known.reindex(names).reset_index(drop=True)


def _checked(table: pd.DataFrame, kind: str, source: TableFile) -> pd.DataFrame:
    """Apply the checks that `Study` makes, so that their messages name the file."""
    where = source.file.path.name
    if table.empty:
        raise InputError("It has no samples or no features. Check that it is the right file.")
    if (table.columns == "").any():
        raise InputError("A feature has values but no name. Give it one.")
    names, notes = cleaning.feature_names(table.columns)
    source.file.notes += notes
    table = cleaning.with_text_ids(table.set_axis(names, axis=1), where, sort=False)
    table = cleaning.as_table(table, kind, where)
    may_have_codes = source.options.missing is None and kind in ("continuous", "clinical")
    if may_have_codes and not source.for_study:
        table, notes = cleaning.without_codes(table, by_column=kind == "clinical")
        source.file.notes += notes
    return table.astype(np.float32) if kind == "genotype" else table
