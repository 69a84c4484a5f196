"""Each format of feature table, written small and read back."""

import gzip
import os
import zipfile
from pathlib import Path

import biom
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from mlkit import InputError, read_table
from mlkit.io import files, read_metadata, text_layout

COUNTS = {"o1": {"001": 5, "1E3": 0}, "o2": {"001": 1, "1E3": 7}}
GENUS = "k__K|p__P|c__C|o__O|f__F|g__G"


@pytest.fixture
def write(tmp_path):
    def written(content, name="table.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    "text",
    [
        "# Constructed from biom file\n#OTU ID\t001\t1E3\ttaxonomy\no1\t5\t0\tk__A\no2\t1\t7\t\n",
        "Hugo_Symbol\tEntrez_Gene_Id\t001\t1E3\no1\t11\t5\t0\no2\t12\t1\t7\n",
        '!Series_title\t"a"\n!series_matrix_table_begin\n"ID_REF"\t"001"\t"1E3"\n'
        '"o1"\t5\t0\n"o2"\t1\t7\n!series_matrix_table_end\n',
        "label\tGroup\tnumOtus\to1\to2\t\n0.03\t001\t2\t5\t1\t\n0.03\t1E3\t2\t0\t7\t\n",
        "#gene\t001\t1E3\no1\t5\t0\no2\t1\t7\n",
        "gene,001,1E3,taxonomy\no1,5,0,k__A;p__B;c__C;o__D;f__E\no2,1,7,k__A;p__B;c__C;o__D;f__F\n",
        '"o1" "o2"\n"001" 5 1\n"1E3" 0 7\n',
        '"","sample","o1","o2"\n"1","001",5,1\n"2","1E3",0,7\n',
        "o2,sample,o1\n1,001,5\n7,1E3,0\n",
        "id,o1,o2\n001,5,1,\n1E3,0,7,\n",
        "id,o1,o2,Total\n001,5,1,6\n1E3,0,7,7\nTotal,5,8,13\n",
        "sep=;\nid;o1;o2\n001;5;1\n# a remark\n1E3;0;7\nCounted in the spring;;\n",
        'id,"o1\n",o2\r001,5,1\r1E3,0,7',
    ],
)
def test_text_formats(write, text):
    assert read_table(write(text)).to_dict() == COUNTS


@pytest.mark.parametrize(
    ("header", "extra"),
    [
        ("ID\ta\tb\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis", ""),
        ("#mpa_v30\nclade_name\tNCBI_tax_id\ta\tb", "\t2|1239"),
        ("#mpa_vJan21\nclade_name\ta\tb", ""),
    ],
)
def test_metaphlan_keeps_one_rank(write, header, extra):
    rows = {"UNCLASSIFIED": "7\t0", "k__K": "93\t100", "k__K|p__P": "93\t100", GENUS: "93\t100"}
    rows |= {f"{GENUS}|s__x": "90\t40", f"{GENUS}|s__y": "3\t60", f"{GENUS}|s__y|t__1": "3\t60"}
    path = write("\n".join([header, *(f"{name}{extra}\t{row}" for name, row in rows.items())]))
    table = read_table(path)
    assert table.to_dict("list") == {"s__x": [90, 40], "s__y": [3, 60]}
    assert "only species was kept: 2 of 7 taxa." in table.attrs["notes"]
    assert read_table(path, rank="Genus").to_dict("list") == {"g__G": [93, 100]}
    with pytest.raises(InputError, match="no order rows.*kingdom, phylum, genus"):
        read_table(path, rank="order")


def test_lineages_of_unequal_depth_are_not_stacked_ranks(write):
    text = "#OTU ID\ta\nk__K;p__P\t1\nk__K;p__P;c__C\t2\nk__K;p__Q;c__D\t3\n"
    assert read_table(write(text)).to_numpy().tolist() == [[1, 2, 3]]


def test_mothur_labels_must_be_chosen(write):
    path = write("label\tGroup\tnumOtus\to1\to2\nunique\ta\t2\t1\t2\n0.03\ta\t1\t3\n")
    with pytest.raises(InputError, match="unique, 0.03"):
        read_table(path)
    assert read_table(path, label=0.03).to_dict() == {"o1": {"a": 3}}


def write_biom(table, path):
    stored = biom.Table(table.to_numpy().T, list(table.columns), list(table.index))
    if path.suffix == ".json":
        return path.write_text(stored.to_json("test"), "utf-8")
    with h5py.File(path, "w") as store:
        stored.to_hdf5(store, "test")
    if path.suffix == ".qza":
        data = path.read_bytes()
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("0f3a/data/feature-table.biom", data)


def test_plink_bed_and_raw_agree_with_the_bits(write):
    write("f a 0 0 1 1\nf 002 0 0 2 2\ng c 0 0 1 -9\n", "chip.fam")
    write("1\trs_1\t0\t10\tA\tG\nX\t.\t0\t20\tT\tC\n", "chip.bim")
    # Two bits a sample, lowest first: 00 is two copies of allele 1, 10 one, 11 none, 01 missing.
    bed = write(bytes([0x6C, 0x1B, 0x01, 0b11_10_00, 0b00_01_11]), "chip.bed")
    raw = "FID IID PAT MAT SEX PHENOTYPE rs_1_A X:20_T(/C)\n"
    raw = write(raw + "f a 0 0 1 1 2 0\nf 002 0 0 2 2 1 NA\ng c 0 0 1 -9 0 2\n", "chip.raw")
    ids = pd.Index(["a", "002", "c"], name="sample")
    expected = pd.DataFrame({"rs_1": [2, 1, 0], "X:20": [0, np.nan, 2]}, ids, dtype="float32")
    for path in (bed, raw):
        assert_frame_equal(read_table(path), expected)
        assert read_table(path).attrs["alleles"].counted == {"rs_1": "A", "X:20": "T"}
    with pytest.raises(InputError, match="chip.bed.*truncated"):
        read_table(write(bed.read_bytes()[:-1], "chip.bed"))
    bed.with_suffix(".bim").unlink()
    with pytest.raises(InputError, match="no file 'chip.bim'"):
        read_table(bed)


@st.composite
def tables(draw):
    names = st.text("017Eλé-%=,;'\"", min_size=1, max_size=4)
    ids, features = (draw(st.lists(names, min_size=2, max_size=4, unique=True)) for _ in "ab")
    values = st.integers(1, 10**6).map(lambda n: n / 4)
    rows = [[draw(values) for _ in features] for _ in ids]
    return pd.DataFrame(rows, pd.Index(ids, name="sample"), features)


PROPERTY = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@settings(PROPERTY, max_examples=120)
@given(
    table=tables(),
    marks=st.sampled_from([",.", "\t.", ";,", "\t,", ";.", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    suffix=st.sampled_from([".txt", ".gz"]),
    turned=st.booleans(),
)
def test_any_text_table_reads_back(tmp_path, table, marks, encoding, ending, suffix, turned):
    path, stored = tmp_path / f"t{suffix}", table.T.rename_axis("gene") if turned else table
    stored.to_csv(path, sep=marks[0], decimal=marks[1], encoding=encoding, lineterminator=ending)
    assert_frame_equal(read_table(path), table)


@settings(PROPERTY, max_examples=10)
@given(table=tables(), turned=st.booleans())
@pytest.mark.parametrize("suffix", [".xlsx", ".biom", ".json", ".qza"])
def test_any_binary_table_reads_back(tmp_path, suffix, table, turned):
    path, table = tmp_path / f"t{suffix}", table.rename(index="s{}".format, columns="f{}".format)
    if suffix == ".xlsx":
        (table.T.rename_axis("gene") if turned else table).to_excel(path)
    else:
        write_biom(table, path)
    assert_frame_equal(read_table(path), table)


@pytest.mark.parametrize("text", ["gène", "gène −3 λ", "é", "µ° ℃"])
def test_utf8_is_never_taken_for_windows_1252(write, text):
    assert list(read_table(write(f"id,{text}\na,1\n"))) == [text]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id,a,b\n", "no rows"),
        ("Dear all\n", "no rows"),
        (">read1\nACGT\n", "no table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (gzip.compress(b"id,a\nx,1\n" * 50, mtime=0)[:-12], "truncated"),
        (b"PK\x03\x04broken", "truncated"),
        (b"\x89HDF\r\n\x1a\n", "truncated"),
        ('{"id": "None", "rows": [', "truncated"),
        ('!Series_title\t"a"\n!series_matrix_table_begin\nID_REF\ta\n1\t2', "table_end"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\n", "VCF.*plink --vcf"),
        ("id,a,b\nx,1,2\ny,3", "Line 3 has 2 cells.*truncated"),
        ("id,a,b\nx,1,2\ny,3,4\nz,5,6,7\n", "Line 4 has 4 cells"),
        ('id,a,b\n"x,1,2\ny,3,4\nz,5,6\n', "Line 2 opens a quotation mark"),
        ("id,a,,b\nx,1,2,3\n", "Column 3 has values but no name"),
        ("gene,S1,S1\ng,1,2\n", "Sample ID S1 .* twice"),
        ("id;a;b\nx;1,5;2\ny;<LOD;3\n", "sample y has '<LOD' in column 'a'"),
        ("gene,x,y\na,1,<LOD\nb,2,3\n", "sample y has '<LOD' in column 'a'"),
        ("#OTU ID\tx\no\t-1.2\n", "transformed already"),
        ("id\ta\tb\nx\t1,234\t12\n", "1,234 may have a decimal mark or a thousands"),
        ("id;a;b\nx;1.234;12\n", "1.234 may have a decimal mark or a thousands"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(write, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(write(content))
    assert "table.txt" in str(error.value)


def test_a_declared_decimal_mark_settles_the_doubt(write):
    table = read_table(write("id\ta\tb\nx\t1,234\t12\n"), decimal=",")
    assert table.to_numpy().tolist() == [[1.234, 12]]


def test_repeated_and_date_like_features_are_kept_and_reported(write):
    table = read_table(write("gene,x\n2-Sep,1\nNA,2\nNA,3\n"))
    assert table.loc["x"].to_dict() == {"2-Sep": 1, "NA": 2, "NA (2)": 3}
    assert [note.split(": ")[1] for note in table.attrs["notes"]] == ["2-Sep.", "NA."]


@pytest.mark.parametrize(
    "line", ["g,1,2", "g,1,", "g,1", "g,1,2,3", '"g,1,2', "g,1,<LOD", "# remark", ",,", "é,1,2"]
)
def test_a_large_file_reads_as_a_small_one_does(write, monkeypatch, line):
    rows = "".join(f"g{i},{i},0.5\r\n" for i in range(100))
    path = write(f"Title\r\n\r\ngene,a,b\r\n{rows}{line}\r\nh,3,4\r\n".encode("cp1252"))

    def outcome():
        try:
            return read_table(path).to_csv()
        except InputError as error:
            return str(error)

    small = outcome()
    monkeypatch.setattr(text_layout, "LARGE", 10)
    assert text_layout.top_of(files.File(path)).offset == len("Title\r\n\r\ngene,a,b\r\n")
    assert outcome() == small


def test_files_past_a_limit_are_refused(write, tmp_path, monkeypatch):
    monkeypatch.setitem(files.LIMITS, "bytes", 50_000)
    monkeypatch.setitem(files.LIMITS, "values", 3)
    with zipfile.ZipFile(tmp_path / "t.qza", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("0f3a/data/feature-table.biom", bytes(60_000))
    write_biom(pd.DataFrame(COUNTS), tmp_path / "t.biom")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = "id", "stray"
    book.save(tmp_path / "t.xlsx")
    write(gzip.compress(bytes(60_000)), "t.gz"), write(bytes(60_000), "t.tsv")
    write("id,a,b\nx,1,2\ny,3,4\n", "t.csv")
    for suffix in ["qza", "biom", "xlsx", "gz", "tsv", "csv"]:
        with pytest.raises(InputError, match=f"t.{suffix}: It is too large"):
            read_table(tmp_path / f"t.{suffix}")


def published_files():
    folder = os.environ.get("MLKIT_FORMATS")
    if not folder:
        skip = pytest.mark.skip(reason="MLKIT_FORMATS does not name a folder with EXPECTED.tsv")
        return [pytest.param(None, None, marks=skip)]
    rows = pd.read_csv(Path(folder, "EXPECTED.tsv"), sep="\t", dtype=str, na_filter=False)
    return [pytest.param(Path(folder, row.file), row, id=row.file) for row in rows.itertuples()]


@pytest.mark.parametrize(("path", "expected"), published_files())
def test_files_written_by_the_real_tools(path, expected):
    if not expected.samples:
        with pytest.raises(InputError, match="plink --vcf|unique, 0.00, .* 0.10"):
            read_table(path)
    elif not expected.features:
        assert len(read_metadata(path)) == int(expected.samples)
    else:
        table = read_table(path)
        assert table.shape == (int(expected.samples), int(expected.features))
        row = table.filter(regex=f"^{expected.sample}(_profile)?$", axis=0)
        cell = row.filter(regex=f"^(s__)?{expected.feature}$").to_numpy().item()
        assert cell == pytest.approx(float(expected.value))


def test_a_typeset_minus_is_a_minus(tmp_path):
    (tmp_path / "t.csv").write_text("id,a,b\nx,−0.5,1\ny,2,−3\n", "utf8")
    assert read_table(tmp_path / "t.csv").to_numpy().tolist() == [[-0.5, 1], [2, -3]]
