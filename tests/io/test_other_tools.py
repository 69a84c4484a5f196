"""Files as other tools write them: what is not a feature, what is missing, and which IDs match."""

import zipfile
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from mlkit import InputError, Study, TunedLogistic, read_study, read_table
from mlkit.io import read_metadata

SHEET = "id,status\nA1,ill\nA2,well\nA3,ill\nA4,well\n"
TABLE = "id,u,v\nA1,1.5,8\nA2,2,7\nA3,3,5\nA4,4,9\n"
X = pd.read_csv(StringIO(TABLE), index_col=0).to_dict("list")
TAXA = ["d__Bacteria;p__P", "d__Bacteria;__", "Unassigned;__"]


@pytest.fixture
def read(tmp_path):
    def study(table=TABLE, sheet=SHEET, top="", options=""):
        (tmp_path / "t.txt").write_text(table)
        (tmp_path / "m.txt").write_text(sheet)
        keys = {"target": '"status"', "positive": '"ill"', "group": "false"}
        defaults = "".join(f"{key} = {value}\n" for key, value in keys.items() if key not in top)
        toml = f'metadata = "m.txt"\n{defaults}{top}\n[tables.t]\npath = "t.txt"\n{options}'
        (tmp_path / "study.toml").write_text(toml)
        return read_study(tmp_path / "study.toml")

    return study


@pytest.fixture(params=["files", "frames"])
def either(request, read):
    """Make a study from files, or from DataFrames that hold the same cells."""

    def study(table=TABLE, sheet=SHEET, kind=None, **keys):
        if request.param == "files":
            top = "\n".join(f"{key} = {value!r}" for key, value in keys.items())
            return read(table, sheet, top, f'kind = "{kind}"' if kind else "")
        table, sheet = (pd.read_csv(StringIO(text), index_col=0) for text in (table, sheet))
        keys = {"group": None, "positive": "ill", "kinds": kind and {"t": kind}} | keys
        return Study({"t": table}, sheet, "status", **keys)

    return study


def with_columns(text, **columns):
    return pd.read_csv(StringIO(text), index_col=0).assign(**columns).to_csv()


def features_in_rows(corner, *names, samples="A1,A2,A3,A4"):
    rows = [f"{name},{i + 1},{i + 5},2,{i + 3}" for i, name in enumerate(names)]
    return "\n".join([f"{corner},{samples}", *rows, ""])


def test_columns_after_the_lineages_are_not_taxa(either):
    taxa = dict(zip(TAXA, [[5, 1, 2, 3], [1, 4, 2, 2], [0, 1, 0, 3]], strict=True))
    table = pd.DataFrame(taxa, ["A1", "A2", "A3", "A4"]).rename_axis("index")
    study = either(
        table.assign(crp=[90, 1, 80, 2], site="gut", status=["ill", "well"] * 2).to_csv()
    )
    assert (study.X.to_dict("list"), study.kinds) == (taxa, {"t": "abundance"})
    assert "crp, site, status was set aside" in study.notes[0]


def test_metadata_remarks_and_totals_are_set_aside(either):
    table = with_columns(TABLE, Age=[30, 41, 52, 63], notes="thawed", Total=[9.5, 9, 8, 13])
    study = either(table + "Total,10.5,29,,,39.5\n", with_columns(SHEET, age=[30, 41, 52, 63]))
    assert study.X.to_dict("list") == study.replace().X.to_dict("list") == X
    assert [note.split()[3] for note in study.notes] == ["Total", "Age", "notes", "Total"]
    assert study.excluded.empty


@pytest.mark.parametrize("labels", [["ill", "well"] * 2, [1, 0, 1, 0]])
def test_one_file_holds_labels_and_features(either, labels):
    both = with_columns(TABLE, status=labels, sex=list("fmmf"), age=[30, 41, 52, 63])
    study = either(both, both, positive=labels[0], covariates=["age"])
    assert (study.X.to_dict("list"), list(study.y)) == (X, labels)
    both += "Total,10.5,29,2,,186\n"
    assert list(either(both, both, positive=labels[0]).y) == labels


@pytest.mark.parametrize(
    "extras",
    [
        ["__no_feature", "__alignment_not_unique"],
        ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"],
        ["UNMAPPED", "UNINTEGRATED|unclassified", "f1|g__G.s__G_s", "f2|unclassified"],
        ["REV__f1", "CON__f2"],
    ],
)
def test_tallies_and_strata_are_not_features(either, extras):
    study = either(features_in_rows("gene", "f1", "f2", *extras))
    assert study.X.to_dict("list") == {"f1": [1, 5, 2, 3], "f2": [2, 6, 2, 4]}
    assert all(name in " ".join(study.notes) for name in extras)


def test_lineages_or_columns_of_ranks_mean_abundances(either):
    assert either(features_in_rows("taxon", *TAXA)).kinds == {"t": "abundance"}
    ranked = with_columns(features_in_rows("otu", "o1", "o2"), Family="F", Genus=["G", "H"])
    assert either(ranked).kinds == {"t": "abundance"}


def test_a_row_with_no_name_or_annotation_gets_a_plain_name(read):
    study = read("species,genus,A1,A2,A3,A4\nG s,G,1,2,3,4\n,,4,3,2,2\n")
    assert list(study.X) == ["G s", "unnamed"] and "no name" in " ".join(study.notes)


@pytest.mark.parametrize(
    "corner", ["# Pathway", "pathway", "#Classification", "#consensus_taxonomy", "Symbol"]
)
def test_a_header_that_names_features_turns_the_table(tmp_path, corner):
    (tmp_path / "t.tsv").write_text(features_in_rows(corner, "f1", "f2").replace(",", "\t"))
    assert list(read_table(tmp_path / "t.tsv").index) == ["A1", "A2", "A3", "A4"]


@pytest.mark.parametrize(
    "word", ["not collected", "Restricted Access", "missing: lab stock", "[Discrepancy]"]
)
def test_a_word_for_missing_is_no_class_or_subject(either, word):
    sheet = with_columns(SHEET, cage=["a", "b", "c", word]).replace("A3,ill", f"A3,{word}")
    reasons = either(sheet=sheet, group="cage").excluded["reason"].to_dict()
    assert reasons == {"A3": "no value for status", "A4": "no value for cage"}


def test_the_user_adds_words_for_missing(either):
    table = TABLE.replace("1.5", "n.d.").replace(",7", ",777")
    study = either(table, SHEET.replace("A3,ill", "A3,?"), missing=["N.D.", "?", 777])
    np.testing.assert_array_equal(study.X, [[np.nan, 8], [2, np.nan], [4, 9]])


@pytest.mark.parametrize("kind", [None, "clinical"])
def test_a_code_far_below_the_values_is_missing_unless_told_otherwise(either, kind):
    table, sheet = TABLE.replace("1.5", "-999"), with_columns(SHEET, age=[30, -9, 52, 63])
    study = either(table, sheet, kind, covariates=["age"])
    assert np.isnan([study.X.loc["A1", "u"], study.metadata.loc["A2", "age"]]).all()
    assert sum("read as missing" in note for note in study.replace().notes) == 2
    study = either(table, sheet, kind, covariates=["age"], missing=[])
    assert (study.X.loc["A1", "u"], study.metadata.loc["A2", "age"]) == (-999, -9)
    logarithms = TABLE.replace("1.5", "-9").replace("A2,2", "A2,-6.5")
    assert either(logarithms, kind=kind).X.loc["A1", "u"] == -9


def test_genotypes_and_stages_are_categories(either):
    columns = {"locus": ["AA", "Aa", "aa", "AA"], "stage": ["1", "2", "3a", "4"]}
    study = either(with_columns(TABLE, **columns), kind="clinical")
    assert study.X[list(columns)].to_dict("list") == columns


def test_a_model_tells_genotypes_apart():
    loci = pd.DataFrame({"locus": ["AA", "Aa", "aa"] * 10})
    is_ill = loci["locus"] == "aa"
    assert list(TunedLogistic().fit(loci, is_ill).predict(loci)) == list(is_ill)


def test_qiime_types_comments_and_first_column(read):
    sheet = (
        "id,sample_name,status,site\n#q2:types,categorical,categorical,categorical\n"
        "A1,A2,ill,1\nA2,A1,well,2\n#A3,A4,ill,1\nA4,A3,well,3\n"
    )
    study = read(sheet=sheet.replace(",", "\t"), top='covariates = ["site"]')
    assert study.y.to_dict() == {"A1": "ill", "A2": "well", "A4": "well"}
    assert list(study.metadata["site"].cat.categories) == ["1", "2", "3"]
    assert list(study.excluded.index) == ["A3"]


def test_plink_codes(read, tmp_path):
    (tmp_path / "g.fam").write_text("f a 0 0 0 1\nf b 0 0 2 2\n")
    np.testing.assert_array_equal(read_metadata(tmp_path / "g.fam")["SEX"], [np.nan, 2])
    (tmp_path / "c.txt").write_text("FID IID pc1\nf a -9\nf b -4\n")
    np.testing.assert_array_equal(read_metadata(tmp_path / "c.txt")["pc1"], [np.nan, -4])
    with pytest.raises(InputError, match="0 means missing.* 2 samples. Recode 0/1 as 1/2"):
        read(sheet="FID IID PHENOTYPE\nf A1 1\nf A2 0\nf A3 0\n", top='target = "PHENOTYPE"')


def test_ids_come_from_the_column_that_matches(read):
    runs = with_columns(SHEET, **{"Sample Name": list("ppqq")}).replace("id,", "Run,")
    assert read(sheet=runs).X.to_dict("list") == X
    tubes = pd.read_csv(StringIO(TABLE)).rename(columns={"id": "tube"})[["u", "tube", "v"]]
    assert read(tubes.to_csv(index=False)).X.to_dict("list") == X
    backwards = pd.read_csv(StringIO(SHEET))[::-1].reset_index(drop=True)
    study = Study({"t": tubes}, backwards, "status", positive="ill", group=None)
    assert (study.X.to_dict("list"), study.y["A1"]) == (X, "ill")


def test_a_column_of_numbers_is_never_taken_for_the_ids(read):
    with pytest.raises(InputError, match="No sample"):
        read(TABLE.replace("A", ""), with_columns(SHEET, visit=[4, 3, 2, 1]))


@pytest.mark.parametrize("pattern", ["*_Abundance", "*-01", "LFQ intensity *"])
def test_an_affix_is_shown_with_the_key_that_trims_it(either, read, pattern):
    names = ",".join(pattern.replace("*", f"A{i}") for i in range(1, 5))
    table = with_columns(features_in_rows("name", "f1", "f2", samples=names), Score=[3.5, 8])
    with pytest.raises(InputError) as error:
        either(table)
    assert f"has {pattern.replace('*', 'A1')}, " in str(error.value)
    assert f'sample_names = "{pattern}"' in str(error.value) and "f1" not in str(error.value)
    study = read(table, options=f'sample_names = "{pattern}"')
    assert study.X["f2"].to_dict() == {"A1": 2, "A2": 6, "A3": 2, "A4": 4}
    assert list(study.features["t"]["Score"]) == [3.5, 8] and study.excluded.empty


def test_columns_without_the_words_that_samples_share_are_annotation(either):
    table = with_columns(features_in_rows("Protein IDs", "P1;P2", "P3"), Peptides=["3;1", "2"])
    study = either(*(text.replace("A", "LFQ intensity A") for text in (table, SHEET)))
    assert study.X.shape == (4, 2) and study.excluded.empty


def test_the_cause_is_named_when_only_some_ids_differ(either):
    study = either(TABLE.replace("A1", "X1a"), SHEET.replace("A1", "1a"))
    assert "R adds that X" in study.notes[0]


def test_a_long_table(read):
    long = pd.read_csv(StringIO(TABLE)).melt("id", var_name="Assay", value_name="NPX")
    text = long.to_csv(index=False, sep=";", decimal=",")
    with pytest.raises(InputError, match="long table.*long = "):
        read(text)
    key = 'long = ["id", "assay", "NPX"]'
    assert read(text, options=key).X.to_dict("list") == X
    with pytest.raises(InputError, match="A1 has two values of 'u'"):
        read(text + "A1;u;3\n", options=key)
    with pytest.raises(InputError, match="U, u seem to be one feature"):
        read(text.replace("A1;u", "A1;U"), options=key)
    assert read(text + "Total;;39,5\n", options=key).X.to_dict("list") == X


@pytest.mark.parametrize("name", ["taxonomy.tsv", "taxonomy.qza"])
def test_a_separate_taxonomy(read, tmp_path, name):
    text = "Feature ID\tTaxon\tConfidence\nv\tk__B; p__V\t0.9\nu\tk__B; p__U\t0.8\n"
    (tmp_path / "taxonomy.tsv").write_text(text)
    with zipfile.ZipFile(tmp_path / "taxonomy.qza", "w") as archive:
        archive.writestr("0f3a/data/taxonomy.tsv", text)
    study = read(options=f'taxonomy = "{name}"')
    assert study.features["t"]["Taxon"].to_dict() == {"u": "k__B; p__U", "v": "k__B; p__V"}
    assert study.kinds == {"t": "abundance"}


def test_a_geo_matrix_is_its_own_metadata(read):
    matrix = (
        '!Series_title,"a"\n!Sample_title,"p","q"\n!Sample_geo_accession,"GSM1","GSM2"\n'
        '!Sample_characteristics_ch1,"status: ill","age: 7"\n'
        '!Sample_characteristics_ch1,"age: 5","status: well"\n'
        "!series_matrix_table_begin\nID_REF,GSM1,GSM2\ng,1.5,2\n!series_matrix_table_end\n"
    ).replace(",", "\t")
    sheet = read(matrix, matrix).metadata[["status", "age"]]
    assert sheet.T.to_dict("list") == {"GSM1": ["ill", 5], "GSM2": ["well", 7]}


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("t.pgen", b"l\x1b\x02\0", "plink2 --pfile t --make-bed"),
        ("t.rds", b"X\n\0\0", "write.csv"),
        ("t.RData", b"RDX3\n\0", "write.csv"),
        ("t.h5ad", b"\x89HDF\r\n", "read_h5ad"),
        ("t.sav", b"$FL2\0", "read_spss"),
        ("t.dta", b"\x72\2\1\0", "read_stata"),
        ("t.tsv", b"CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\ta_a\n", "traw.*--recode A"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_its_conversion(tmp_path, name, content, advice):
    (tmp_path / name).write_bytes(content)
    for reader in (read_table, read_metadata):
        with pytest.raises(InputError, match=f"does not read .*{advice}"):
            reader(tmp_path / name)
