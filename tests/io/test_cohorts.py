"""Several cohorts in one study.toml, and new samples to predict."""

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed

from mlkit import InputError, read_study
from mlkit.io import read_config, read_external, read_new_samples, read_validation

FILES = {
    "a.csv": "id,status,subject,run,age\ns1,ill,1,x,30\ns2,well,1,x,40\na3,well,2,y,50\n",
    "a.tsv": "id\tAlpha\tBeta\tGamma\ns1\t9\t8\t1\ns2\t7\t9\t2\na3\t8\t6\t3\n",
    "b.csv": "id,dx,person,years\ns1,CRC,1,35\nb2,normal,7,45\nb3,polyp,8,55\n",
    "b.tsv": "taxon\ts1\tb2\tb3\nBeta\t5\t6\t7\nAlpha\t4\t8\t9\nDelta\t1\t0\t2\n",
    "study.toml": """
target = "status"
classes = ["well", "ill"]
positive = "ill"
group = "subject"
covariates = ["age"]
tables.t.kind = "abundance"
[cohorts.a]
metadata = "a.csv"
tables.t.path = "a.tsv"
[cohorts.b]
metadata = "b.csv"
tables.t.path = "b.tsv"
target = "dx"
group = "person"
covariates = ["years"]
labels = {crc = "ill", normal = "well"}
""",
}


@pytest.fixture
def config(tmp_path):
    def edited(old="", new="", **more):
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new))
        for name, text in more.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        return read_config(tmp_path / "study.toml")

    return edited


def test_pooled_cohorts_are_one_study_with_the_cohort_as_batch(config):
    study = read_study(config())
    assert study.y.to_dict() == {
        "a3": "well",
        "a:s1": "ill",
        "b2": "well",
        "b:s1": "ill",
        "s2": "well",
    }
    assert (study.batch, list(study.batches)) == ("cohort", list("aabba"))
    assert list(study.groups) == ["2", "a:1", "7", "b:1", "a:1"]
    assert list(study.metadata["age"]) == [50, 30, 45, 35, 40]
    assert study.X.loc["b:s1"].to_dict() == {"Alpha": 4, "Beta": 5, "Gamma": 0, "Delta": 1}
    assert study.excluded["reason"].to_dict() == {"b3": "status is polyp"}
    assert [path.name for path in config().files()] == ["study.toml", *list(FILES)[:4]]


def test_other_kinds_keep_the_shared_features(config):
    study = read_study(config("abundance", "continuous"))
    assert study.X.loc["b2"].to_dict() == {"Alpha": 8, "Beta": 6}
    assert "2 of 4 features are in every cohort" in study.notes[0]


def test_a_batch_is_nested_in_its_cohort(config):
    study = read_study(config("[cohorts.a]", '[cohorts.a]\nbatch = "run"'))
    assert list(study.batches) == ["a: y", "a: x", "b", "b", "a: x"]
    assert list(study.metadata["cohort"]) == list("aabba")


def test_a_cohort_of_independent_samples_joins_one_of_subjects(config):
    study = read_study(config('group = "person"', "group = false"))
    assert list(study.groups) == ["2", "1", "b2", "s1", "1"]


def test_pooled_genotypes_count_the_same_allele(config, tmp_path):
    calls = np.array([[0.0, 1], [1, 2], [2, 2]])
    for name, ids, alleles in [("a", ["s1", "s2", "a3"], "AG"), ("b", ["s1", "b2", "b3"], "GA")]:
        known = {"iid": ids, "allele_1": [alleles[0]] * 2, "allele_2": [alleles[1]] * 2}
        to_bed(tmp_path / f"{name}.bed", calls, properties=known)
    toml = FILES["study.toml"].replace(".tsv", ".bed").replace("abundance", "genotype")
    study = read_study(config(study_toml=toml))
    assert study.X.loc[["a:s1", "b:s1"]].to_numpy().tolist() == [[0, 1], [2, 1]]
    assert set(study.X.attrs["alleles"].counted.values()) == {"A"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\nBeta", "\ng__Beta", "differ only in a prefix.*g__Beta"),
        ("\nBeta\t5\t6\t7\nAlpha", "\notu1\t5\t6\t7\notu2", "most of its reads.*same database"),
        (', normal = "well"', "", "Cohort b has no well, but has normal, polyp.*labels"),
        ("normal =", "nromal =", r"\[cohorts.b\].*Did you mean normal"),
        ('target = "dx"', 'positive = "CRC"', "share one question"),
        ('tables.t.path = "b.tsv"', 'tables.u.path = "b.tsv"', "no table in the main study"),
        ('metadata = "b.csv"', "", "cohorts.b.*`metadata` is missing"),
        ('positive = "ill"', 'metadata = "a.csv"', 'role = "validate"'),
    ],
)
def test_cohorts_that_cannot_be_pooled(config, old, new, message):
    with pytest.raises(InputError, match=message):
        read_study(config(old, new))


def test_cohorts_to_validate_on(config):
    more = '[external]\nmetadata = "a.csv"\ntables.t.path = "a.tsv"\n[cohorts.b]\nrole = "validate"'
    settings = config("[cohorts.b]", more)
    cohorts = read_validation(settings)
    assert list(cohorts) == ["external", "b"]
    assert cohorts["b"].y.to_dict() == {"b2": "well", "s1": "ill"}
    assert cohorts["b"].kinds == {"t": "abundance"}
    assert list(read_study(settings).y.index) == ["a3", "s1", "s2"]
    assert read_external(settings).covariates == ["age"]


@pytest.mark.parametrize(
    "text", ["x,Beta,Alpha,guess\nn1,2,3,ill\n", "x,n1\nBeta,2\nAlpha,3\n__no_feature,9\n"]
)
@pytest.mark.parametrize("name", ["new.csv", "new.toml"])
def test_new_samples_are_turned_by_the_training_features(config, tmp_path, text, name):
    settings = config(new_csv=text, new_toml='title = "More"\n[tables.T]\npath = "new.csv"')
    new = read_new_samples(settings, tmp_path / name)
    assert new["t"].to_dict("index") == {"n1": {"Beta": 2, "Alpha": 3}}


def test_new_samples_inherit_options_and_missing_codes(config, tmp_path):
    options = '"continuous"\ntables.t.decimal = ","'
    settings = config('"abundance"', options, new_tsv="x\tAlpha\tBeta\nn1\t1,234\t-999\n")
    new = read_new_samples(settings, tmp_path / "new.tsv")
    np.testing.assert_array_equal(new["t"], [[1.234, np.nan]])


@pytest.mark.parametrize("kind", ["continuous", "clinical"])
@pytest.mark.parametrize("factor", [1.2, 18])
def test_cohorts_in_other_units_are_not_pooled(tmp_path, kind, factor):
    rng, text = np.random.default_rng(0), f'target = "y"\ngroup = false\ntables.t.kind = "{kind}"\n'
    for name, size, scale in [("north", 60, 1), ("south", 40, factor)]:
        ids = pd.Index([f"{name}{k}" for k in range(size)], name="id")
        table = pd.DataFrame(rng.normal(5, 0.7, (size, 3)), ids, ["glucose", "urea", "sodium"])
        table.assign(glucose=table["glucose"] * scale).to_csv(tmp_path / f"{name}_t.csv")
        pd.Series(rng.normal(size=size), ids, name="y").to_csv(tmp_path / f"{name}.csv")
        text += f'[cohorts.{name}]\nmetadata = "{name}.csv"\ntables.t.path = "{name}_t.csv"\n'
    (tmp_path / "study.toml").write_text(text)
    if factor == 18:
        with pytest.raises(InputError, match=r"south samples .* north samples were: \[glucose is"):
            read_study(tmp_path / "study.toml")
    else:
        assert len(read_study(tmp_path / "study.toml").y) == 100
