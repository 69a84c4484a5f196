"""Sample sheets and study.toml, read into a Study."""

import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import numpy as np
import openpyxl
import pytest
from bed_reader import to_bed
from pandas.testing import assert_frame_equal

from mlkit import InputError, datasets, read_study
from mlkit.io import read_config, read_external, read_metadata, report

CLEAN = {
    "t.csv": "sample,gène,b\n001,1.5,8\n002,2.25,7\n003,3,5\n1E3,4,9\n",
    "m.csv": "id,status,subject,bmi\n1E3,contrôle,1,30\n001,case,01,21.5\n"
    "002,contrôle,01,19\n003,case,1,\n",
    "study.toml": 'title = "Étude"\nmetadata = "m.csv"\ntarget = "status"\npositive = "case"\n'
    'group = "subject"\ncovariates = ["bmi"]\n[tables.t]\npath = "t.csv"\n',
}
ENCODINGS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
LAYOUTS = {
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "title": lambda text: "My study, 2024\n\n" + text,
    "code fence": lambda text: f"```csv\n{text}```\n",
    "padded title": lambda text: "My study,,\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "empty columns": lambda text: "".join(f",{row.replace(',', ',,')},\n" for row in text.split()),
    "spaces": lambda text: text.replace(",", " , ").replace("\n", " \n "),
    "combining accents": lambda text: normalize("NFD", text),
    "capitals": lambda text: text.replace("status", "STATUS").replace("sample", "Sample"),
}


@pytest.fixture
def folder(tmp_path):
    def written(changes=(), edit=("", "")):
        toml = {"study.toml": CLEAN["study.toml"].replace(*edit)}
        for name, text in (CLEAN | toml | dict(changes)).items():
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "study.toml"

    return written


def assert_clean(study):
    assert study.title == "Étude"
    assert list(study.X.index) == ["001", "002", "003", "1E3"]
    assert study.X.to_dict("list") == {"gène": [1.5, 2.25, 3, 4], "b": [8, 7, 5, 9]}
    assert list(study.y) == ["case", "contrôle"] * 2
    assert list(study.groups) == ["01", "01", "1", "1"]
    np.testing.assert_array_equal(study.metadata["bmi"], [21.5, 19, np.nan, 30])
    assert study.excluded.empty


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.split("\n"):
            sheet.append([cell or None for cell in line.split(",")])
    book.save(path)
    return book


@pytest.mark.parametrize("change", ENCODINGS)
def test_any_encoding_gives_the_same_study(folder, change):
    assert_clean(read_study(folder({name: ENCODINGS[change](t) for name, t in CLEAN.items()})))


@pytest.mark.parametrize("change", LAYOUTS)
def test_any_layout_gives_the_same_study(folder, change):
    assert_clean(read_study(folder({n: LAYOUTS[change](CLEAN[n]) for n in ("t.csv", "m.csv")})))


@pytest.mark.parametrize("change", list(LAYOUTS)[1:])
def test_any_layout_of_workbook_gives_the_same_study(folder, tmp_path, change):
    save_workbook(tmp_path / "t.xlsx", data=LAYOUTS[change](CLEAN["t.csv"]))
    save_workbook(tmp_path / "m.xlsx", key="a,b\nc,d", people=LAYOUTS[change](CLEAN["m.csv"]))
    assert_clean(read_study(folder(edit=(".csv", ".xlsx"))))


def test_number_cells_merged_cells_and_several_sheets(folder, tmp_path):
    book = save_workbook(tmp_path / "m.xlsx", a="id,status,subject,bmi", b="id,status\n1,x")
    for row in [[1, "case", 7, 20.5], [2, "control", None, 30]]:
        book["a"].append(row)
    book["a"].merge_cells("C2:C3")
    book.save(tmp_path / "m.xlsx")
    table = {"t.csv": "name,2,1\ng,0.2,0.1\n"}
    with pytest.raises(InputError, match="m.xlsx.*sheets a, b.*`sheet`"):
        read_study(folder(table, ('"m.csv"', '"m.xlsx"')))
    study = read_study(folder(table, ('"m.csv"', '"m.xlsx"\nsheet = "A"')))
    assert study.X["g"].to_dict() == {"1": 0.1, "2": 0.2}
    assert list(study.groups) == ["7", "7"]


@pytest.mark.parametrize(
    "text",
    [
        "# A remark\n#SampleID\tage\tsite\n#q2:types\tnumeric\tcategorical\n01\t4\n02\t5\tgut\n",
        "#Patient\tSample ID\tAge\n#a\tb\tc\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
        "PATIENT_ID\tSAMPLE_ID\tage\np\t01\t4\np\t02\t5\n",
        'id,age,remark\n01,4,"two\nlines, here"\n02,5,5" tall\n',
    ],
)
def test_sample_sheets(tmp_path, text):
    (tmp_path / "m.txt").write_text(text)
    assert read_metadata(tmp_path / "m.txt")["age"].to_dict() == {"01": 4, "02": 5}


@pytest.mark.parametrize("positive", ['"case"', "2"])
def test_a_plink_study(tmp_path, positive):
    calls = np.array([[2, 1], [np.nan, 0], [1, 1], [0, 2]])
    known = {"iid": list("dcba"), "fid": list("1122"), "pheno": ["1", "2", "-9", "0"]}
    known |= {"sid": ["rs1", "rs2"], "allele_1": ["A", "C"], "bp_position": [10, 20]}
    to_bed(tmp_path / "g.bed", calls, properties=known)
    (tmp_path / "s.toml").write_text(
        f'metadata = "g.fam"\ntarget = "phenotype"\npositive = {positive}\ngroup = "FID"\n'
        'tables.snps.path = "g.bed"'
    )
    study = read_study(tmp_path / "s.toml")
    assert (study.y.to_dict(), study.positive) == ({"c": "case", "d": "control"}, "case")
    assert list(study.excluded.index) == ["a", "b"]
    np.testing.assert_array_equal(study.X, np.float32([[np.nan, 0], [2, 1]]), strict=True)
    assert study.tables["snps"].attrs["alleles"].counted == {"rs1": "A", "rs2": "C"}
    assert study.features["snps"]["position"].to_dict() == {"rs1": 10, "rs2": 20}
    assert "Format: PLINK .bed" in report(study)
    assert "Missing values: 1, in rs1" in report(study)


def test_taxonomy_goes_to_features_and_makes_abundances(folder):
    study = read_study(folder({"t.csv": ",001,002,taxonomy\no1,1,2,k__A\no2,3,4,k__B\n"}))
    assert study.kinds == {"t": "abundance"}
    assert study.features["t"]["taxonomy"].to_dict() == {"o1": "k__A", "o2": "k__B"}
    assert "Orientation: samples in columns" in report(study)
    assert "Left out: 2\n  not in t (2): 003, 1E3" in report(study)


def test_a_clinical_table_keeps_its_categories(folder):
    table = {"t.csv": "id;sex;age\n001;f;40,5\n002;m;NA\n"}
    study = read_study(folder(table, ('"t.csv"', '"t.csv"\nkind = "Clinical"')))
    assert study.X.loc["001"].to_dict() == {"sex": "f", "age": 40.5}


def test_both_axes_matching_needs_a_choice(folder):
    table = {"t.csv": "x,001,002\n001,1,2\n002,3,4\n"}
    with pytest.raises(InputError, match="t.csv: Both its rows and its columns"):
        read_study(folder(table))
    study = read_study(folder(table, ('"t.csv"', '"t.csv"\nsamples = "columns"')))
    assert list(study.X.loc["001"]) == [1, 3]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "name,X001,X002\ng,1,2\n", "t.csv.*X001.*001.*check.names"),
        ("t.csv", "001,1,2\n002,3,4\n003,5,6\n", "t.csv: Its first row starts with the sample 001"),
        ("t.csv", "id,a,status\n001,1,1\n002,3,0\n", "'status' .* is the target"),
        ("m.csv", CLEAN["m.csv"].replace("19", "<LOD"), "covariates, sample 002 has '<LOD'"),
        ("m.csv", CLEAN["m.csv"].replace("003", "001"), "001 is in m.csv twice"),
        ("m.csv", CLEAN["m.csv"][:-6], "m.csv: Line 5 .* truncated"),
        ("m.csv", CLEAN["m.csv"].replace("bmi", "status"), "More than one"),
        ("study.toml", "", "study.toml: It is empty"),
        ("study.toml", CLEAN["m.csv"], "study.toml: It is not valid TOML"),
    ],
)
def test_faults_in_the_files(folder, name, text, message):
    with pytest.raises(InputError, match=message):
        read_study(folder({name: text}))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("target", "taget", "study.toml.*no key 'taget'. Did you mean target"),
        ("path", "pth", "tables.t.*Did you mean path"),
        ('"status"', '"staus"', "m.csv.*Did you mean status"),
        ('"t.csv"', '"t.cvs"', "no file 't.cvs'. Did you mean t.csv"),
        ('group = "subject"', "", "Set `group`"),
        ('"subject"', "true", "Set `group`"),
        ('"subject"', '""', "Set `group`"),
        ('positive = "case"', "", "case and contrôle"),
        ('"t.csv"', '"t.csv"\nfolds = 3', "Move folds to the top"),
        ('"t.csv"', '"t.csv"\nkind = "abundence"', "Did you mean abundance"),
        ("title", "folds = 1\ntitle", "folds.*greater than or equal to 2"),
        ('"case"', "“case”", "line 4.*straight"),
    ],
)
def test_faults_in_the_settings(folder, old, new, message):
    with pytest.raises(InputError, match=message):
        read_study(folder(edit=(old, new)))


def test_an_external_cohort_inherits_the_question(folder):
    more = '[External]\nMetadata = "n.csv"\ntables.t.PATH = "t.csv"\n[text]\naim = "Why"\n'
    other = {"n.csv": "id,status,subject\n001,contrôle,a\n002,case,b\n"}
    config = read_config(folder(other, ("[tables.t]", more + "[tables.t]")))
    external = read_external(config)
    assert (external.positive, list(external.groups)) == ("case", ["a", "b"])
    assert [path.name for path in config.files()] == ["study.toml", "m.csv", "t.csv", "n.csv"]
    assert (config.text.aim, config.text.ethics, config.show_ids) == ("Why", None, False)
    assert read_external(read_config(folder())) is None


def test_the_example_study_is_part_of_twins():
    example = read_study(Path(__file__).parents[2] / "notebooks/example_study/study.toml")
    twins = datasets.load("twins")
    assert_frame_equal(example.X, twins.X.loc[example.X.index, example.X.columns])
    assert example.y.to_dict() == twins.y[example.y.index].to_dict()
    assert "Units: counts" in report(twins)


def test_reading_does_not_import_scikit_learn():
    code = "import sys, mlkit.io; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_bed_brings_its_bim_and_fam_into_the_list_of_inputs(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text('metadata = "m.csv"\ntarget = "y"\ngroup = false\ntables.g.path = "chip.bed"')
    names = [file.name for file in read_config(path).files()]
    assert names == ["study.toml", "m.csv", "chip.bed", "chip.bim", "chip.fam"]
