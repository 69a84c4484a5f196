"""The formats of feature tables. A new one is an entry in `FORMATS`."""

import json
import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.io import sample_sheets
from mlkit.io.files import File, opened, refuse_over
from mlkit.io.numeric_text import TableFile, delimited
from mlkit.io.sample_sheets import PEDIGREE
from mlkit.io.text_layout import decimal_mark, grid_of, with_points
from mlkit.names import as_text, distinct_names, look_up
from mlkit.study.annotation import TOTALS, named

HDF5 = b"\x89HDF"


class Format(NamedTuple):
    """How to recognise and read a format, and what it says of its table, if anything."""

    name: str
    matches: Callable[[TableFile], object]
    read: Callable[[TableFile], pd.DataFrame]  # the table as the file lays it out
    samples: str | None = None
    kind: str | None = None


def sample_sheet(source: TableFile) -> pd.DataFrame:
    """Read a table whose columns may be categories."""
    options = source.options
    cells = sample_sheets.text_cells(source.file, options.id, options.sheet, "", options.missing)
    return sample_sheets.typed(cells, source.options.decimal, needed=cells.columns)


def long_table(source: TableFile) -> pd.DataFrame:
    """Pivot a table that has a row for each value."""
    grid = source.grid
    cells = pd.DataFrame(grid.rows(), dtype="str")
    sample, feature, value = (
        cells[grid.header.index(look_up(name, grid.header, "column"))]
        for name in source.options.long or ()
    )
    if (source.options.decimal or decimal_mark(value, grid.separator)) == ",":
        value = with_points(value)
    sample, feature = sample.map(as_text), feature.map(as_text)
    value.index = pd.MultiIndex.from_arrays([sample, feature], names=["sample", None])
    value = value[~named(pd.Index(sample), TOTALS)]
    for name, twice in value.index[value.index.duplicated()][:1]:
        raise InputError(f"Sample {name} has two values of {twice!r}. Keep one.")
    table = value.unstack()
    _refuse_split_features(table)
    return table


def _refuse_split_features(table: pd.DataFrame) -> None:
    """Refuse names that differ only in their typing, if no sample has more than one of them."""
    plain = table.columns.str.normalize("NFKC").str.casefold().str.rstrip(".")
    for name in plain[plain.duplicated()]:
        alike = table.loc[:, plain == name]
        if alike.count(axis=1).max() == 1:
            raise InputError(f"{some(alike)} seem to be one feature. Spell it in one way.")


def taxonomy(path: Path) -> pd.DataFrame:
    """Read a file with a row for each feature, as text or inside a QIIME 2 artefact."""
    with opened(path) as file:
        if path.suffix.lower() == ".qza":
            file.data = _artefact_member(file, "taxonomy.tsv", "FeatureData[Taxonomy]")
        grid = grid_of(file)
    known = pd.DataFrame(grid.rows(), columns=distinct_names(grid.header), dtype="str")
    return known.drop_duplicates(known.columns[0]).set_index(known.columns[0])


def mothur(source: TableFile) -> pd.DataFrame:
    """Read the OTUs of one label, since each label is a separate clustering."""
    header, *lines = [line for line in source.file.text.split("\n") if line.strip()]
    labelled = [(line.split(maxsplit=1)[0], line) for line in lines]
    labels = list(dict.fromkeys(label for label, _ in labelled if label != "label"))
    if len(labels) > 1 and source.options.label is None:
        raise InputError(f"It has the OTU labels {some(labels, 50)}. Choose one with `label`.")
    chosen = look_up(source.options.label or labels[0], labels, "OTU label")
    start = [label for label, _ in labelled].index(chosen)
    header = next((line for label, line in labelled[:start][::-1] if label == "label"), header)
    rows = [line.split() for label, line in labelled if label == chosen]
    if any(len(row) != int(row[2]) + 3 for row in rows):
        raise InputError("A row does not have numOtus counts. It may be truncated: copy it again.")
    counts = np.array([row[3:] for row in rows], dtype=float)
    return pd.DataFrame(counts, [row[1] for row in rows], header.split()[3 : len(rows[0])])


def biom_table(source: TableFile, data: bytes | None = None) -> pd.DataFrame:
    """Read BIOM 1 (JSON) or 2 (HDF5)."""
    import biom.err  # slow to import, and most studies do not need it
    import h5py

    data = data or source.file.data
    with biom.err.errstate(obsdup="ignore", sampdup="ignore"):  # our own checks name the repeat
        if data.startswith(HDF5):
            with h5py.File(BytesIO(data)) as store:
                refuse_over(store["sample/ids"].size * store["observation/ids"].size, "values")
                table = biom.Table.from_hdf5(store)
        else:
            table = biom.Table.from_json(json.loads(source.file.text))
    refuse_over(table.shape[0] * table.shape[1], "values")
    known = pd.DataFrame([dict(row or {}) for row in table.metadata(axis="observation") or []])
    source.features = known.map(lambda v: "; ".join(map(str, v)) if isinstance(v, list) else v)
    return pd.DataFrame(table.matrix_data.toarray(), table.ids("observation"), table.ids())


def qiime_artefact(source: TableFile) -> pd.DataFrame:
    """Read the BIOM table inside a .qza."""
    return biom_table(source, _artefact_member(source.file, "feature-table.biom", "FeatureTable"))


def _artefact_member(file: File, name: str, semantic_type: str) -> bytes:
    archive = file.archive()
    for member in archive.namelist():
        if member.split("/")[1:] == ["data", name]:
            return archive.read(member)
    raise InputError(f"It holds no {name}. Give an artefact whose type is {semantic_type}.")


def plink_bed(source: TableFile) -> pd.DataFrame:
    """Count allele 1 of each SNP, with the IDs in the .fam and the map in the .bim."""
    from bed_reader import open_bed

    path = source.file.path
    with opened(path.with_suffix(".fam")) as fam:
        sample_sheets.text_cells(fam, None, None)
        ids = pd.Index([line.split()[1] for line in fam.text.split("\n") if line.strip()])
    with opened(path.with_suffix(".bim")) as bim:
        names = ["chromosome", "snp", "cm", "position", "allele", "other_allele"]
        text = BytesIO(bim.text.encode())
        snps = pd.read_csv(text, sep=r"\s+", header=None, dtype=str, na_filter=False)
        snps = snps.set_axis(names, axis=1).astype({"position": int}).drop(columns="cm")
    refuse_over(len(ids) * len(snps), "values")
    if path.stat().st_size != 3 + len(snps) * -(-len(ids) // 4):
        raise InputError(
            f"Its size does not fit the {len(ids):,} samples in the .fam and {len(snps):,} SNPs in "
            "the .bim. One may be truncated: write all three again with `plink --make-bed`."
        )
    order = ids.argsort() if source.for_study else np.arange(len(ids))  # spares Study a copy
    with open_bed(path, iid_count=len(ids), sid_count=len(snps), num_threads=1) as bed:
        calls = bed.read(np.s_[order, :], dtype="float32")
    places = snps["chromosome"] + ":" + snps["position"].astype(str)
    source.features = snps.drop(columns="snp")
    return pd.DataFrame(calls, ids[order], snps["snp"].mask(snps["snp"] == ".", places), copy=False)


def plink_raw(source: TableFile) -> pd.DataFrame:
    """Read `plink --recode A`, whose columns are named for the SNP and the counted allele."""
    table = delimited(source).iloc[:, 5:]
    table = table.loc[:, ~table.columns.str.endswith("_HET")]
    parts = table.columns.str.extract(r"(.+)_([^_(]+)(?:\(/(.*)\))?$")
    if parts[[0, 1]].isna().any(axis=None):
        raise InputError("Its SNP columns are not named like rs123_A. Use `plink --recode A`.")
    source.features = pd.DataFrame({"allele": parts[1], "other_allele": parts[2].fillna("")})
    return table.set_axis(parts[0], axis=1)


def _suffix(suffix: str) -> Callable[[TableFile], bool]:
    return lambda source: source.file.path.suffix.lower() == suffix


def _begins(pattern: bytes) -> Callable[[TableFile], object]:
    return lambda source: re.match(pattern, source.file.data[:100_000], re.S)


def _is_metaphlan(source: TableFile) -> bool:
    has_clades = source.starts("clade_name") or source.starts("#clade_name")
    return has_clades or any(re.match(r"k__\w+\|p__", line) for line in source.top.lines[:5])


def _is_sample_sheet(source: TableFile) -> object:
    return source.options.kind == "clinical" or _begins(rb".*\n#(q2:types|STRING)\t")(source)


# The first that matches is used.
FORMATS = [
    Format("long table", lambda s: s.options.long, long_table, "rows"),
    Format("PLINK .bed", _suffix(".bed"), plink_bed, "rows", "genotype"),
    Format("QIIME 2 artefact", _suffix(".qza"), qiime_artefact, "columns", "abundance"),
    Format("BIOM (HDF5)", _begins(HDF5), biom_table, "columns", "abundance"),
    Format("BIOM (JSON)", _begins(rb'\W*\{\s*"'), biom_table, "columns", "abundance"),
    Format("mothur .shared", _begins(rb"\W*label\tGroup\tnum"), mothur, "rows", "abundance"),
    Format("sample sheet", _is_sample_sheet, sample_sheet, "rows", "clinical"),
    Format("PLINK .raw", lambda s: s.starts(*PEDIGREE), plink_raw, "rows", "genotype"),
    Format("MetaPhlAn", _is_metaphlan, delimited, "columns", "abundance"),
    Format("BIOM (TSV)", lambda s: s.starts("#OTU ID"), delimited, "columns", "abundance"),
    Format("HUMAnN", _begins(rb"\W*# (Pathway|Gene Family)"), delimited, "columns", "abundance"),
    Format("cBioPortal", lambda s: s.starts("Hugo_Symbol"), delimited, "columns"),
    Format("GEO series matrix", lambda s: s.starts("ID_REF"), delimited, "columns"),
    Format("workbook", _begins(rb"PK\x03|\xd0\xcf"), delimited),
    Format("delimited text", lambda s: True, delimited),
]
