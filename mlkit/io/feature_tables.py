"""Read a feature table in any format, and put its samples in rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.io.config import TableConfig, validated
from mlkit.io.files import opened
from mlkit.io.formats import FORMATS
from mlkit.io.numeric_text import TableFile
from mlkit.names import as_text
from mlkit.study import cleaning, joining
from mlkit.study.alleles import Alleles
from mlkit.study.annotation import ANNOTATION, describing, named, one_rank, rank_note

FEATURE_AXIS = "(gene|otu|asv|feature|tax(on|a)|probe|protein|metabolite|snp)s?(id|name|symbol)?"


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read a feature table, with its samples in rows.

    Parameters
    ----------
    path : str or Path
        CSV or TSV (gzipped or not), a workbook, MetaPhlAn, BIOM, QIIME 2 .qza, mothur .shared,
        PLINK .bed or .raw, a cBioPortal table or a GEO series matrix.
    **options
        The keys of a table in `study.toml`: kind, samples, id, sheet, rank, label and decimal.
        Where neither the format nor the header says which axis holds the samples, they are taken
        to be the rows, unless `samples="columns"`.

    Returns
    -------
    DataFrame
        Its `attrs` hold the `format`, the `orientation` of the file, the `kind`, any `notes`, and
        for PLINK files the counted `alleles`.

    Examples
    --------
    >>> from mlkit.lab import NOTEBOOKS
    >>> table = read_table(NOTEBOOKS / "example_study/genera.tsv", samples="columns")
    >>> table.index[:2].tolist()
    ['TS1', 'TS1.2']
    """
    return table_and_features(Path(path), validated(TableConfig, {"path": str(path), **options}))[0]


def table_and_features(
    path: Path, options: TableConfig, ids: pd.Index | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table and what its file says of each feature. `ids` are the metadata's samples."""
    with opened(path) as file:
        source = TableFile(file, options, ids)
        form = next(form for form in FORMATS if form.matches(source))
        table = form.read(source)
        axis = options.samples or form.samples or _sample_axis(table, source)
        table = _without_totals(table, source)
        if axis == "columns":
            table = _transposed(_without_annotation(table, source))
        elif named(table.index, ANNOTATION).any():
            table = _without_annotation(table.T, source).T
        features = source.features.reindex(range(table.shape[1]))
        table, lineages = one_rank(table, options.rank)
        if lineages is not None:
            file.notes += rank_note(lineages, len(features))
            features = features.loc[lineages.index].assign(taxonomy=lineages)
        is_taxa = named(features.columns, "taxonomy|.*lineage").any()
        kind = options.kind or form.kind or ("abundance" if is_taxa else "continuous")
        table = _checked(table, kind, source)
    features.index = table.columns
    table.attrs = {"format": form.name, "orientation": f"samples in {axis}", "kind": kind}
    table.attrs["notes"] = tuple(file.notes)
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


def _sample_axis(table: pd.DataFrame, source: TableFile) -> str:
    """Decide where the samples are: by the metadata's IDs, or else by what the header says."""
    if source.ids is not None:
        if table.index.name in source.ids:
            raise InputError(
                f"Its first row starts with the sample {table.index.name}. Add a header or, if it "
                "has one, set `id` to the column that names the rows."
            )
        axes = joining.matching_axes(table, source.ids)
        if len(axes) == 2:
            raise InputError(
                "Both its rows and its columns are named like samples. Say which are the samples, "
                'with samples = "rows" or samples = "columns".'
            )
        if axes:
            return next(iter(axes))
        if joining.mismatch(table.columns, source.ids):
            return "columns"
    corner = pd.Index([table.index.name])
    if named(corner, f"{FEATURE_AXIS}|{ANNOTATION}").any():
        return "columns"
    has_lineages = table.index.str.match("[kd]__").any()
    return "columns" if has_lineages or named(table.columns, ANNOTATION).any() else "rows"


def _without_totals(table: pd.DataFrame, source: TableFile) -> pd.DataFrame:
    """Drop the row or column of totals that a spreadsheet often gains."""
    for axis, what in enumerate(["row", "column"]):
        names = table.axes[axis]
        if named(names[-1:], "(grand)?totals?|sum").any():
            source.file.notes.append(f"the last {what}, {names[-1]}, was left out.")
            table = table.iloc[:, :-1] if axis else table.iloc[:-1]
    return table


def _without_annotation(table: pd.DataFrame, source: TableFile) -> pd.DataFrame:
    """Move the columns that describe features, rather than hold a sample, to `source.features`."""
    describes = describing(table, source.ids)
    if describes.any():
        source.features = table.loc[:, describes].reset_index(drop=True)
        source.file.notes.append(f"{some(table.columns[describes])} was read as annotation.")
        table = table.loc[:, ~describes]
    if source.features.size and (table.index == "").any():  # cBioPortal has genes with no symbol
        other = source.features.iloc[:, 0].map(as_text).to_numpy()
        table.index = pd.Index(np.where(table.index == "", other, table.index))
    return table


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
    if source.ids is not None and not table.index.isin(source.ids).any():
        raise joining.no_match(where, table.index, source.ids)
    table = cleaning.as_table(table, kind, where)
    return table.astype(np.float32) if kind == "genotype" else table
