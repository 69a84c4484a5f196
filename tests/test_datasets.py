import hashlib
import shutil
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pooch
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from mlkit import InputError, datasets

load = cache(datasets.load)

needs_cohorts = pytest.mark.skipif(
    not datasets.cohorts_cached(),
    reason=f"The gut cohorts are not cached: save {datasets._ADDRESS} as {datasets._cached_path()}",
)


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Stand in for the network: it is down until a test gives it a `file` to serve."""

    class Server:
        file, requests = None, []

        def __call__(self, url, output, _):
            self.requests.append(url)
            if self.file is None:
                raise ConnectionError("no network")
            shutil.copy(self.file, output)

    fake = Server()
    monkeypatch.setattr(pooch.core, "choose_downloader", lambda *_, **__: fake)
    return fake


def counts(study):
    return study.y.value_counts().to_dict()


def shapes(study):
    return {name: table.shape for name, table in study.tables.items()}


BUNDLED = {
    "prostate": ({"clinical": (97, 8)}, None, None),
    "airway": ({"otu": (290, 2156)}, {"yes": 147, "no": 143}, 69),
    "twins": ({"genus": (254, 130)}, {"obese": 193, "lean": 61}, 142),
    "mice": ({"snp": (1814, 10346)}, {"yes": 164, "no": 1650}, 523),
    "breast": (
        {"mrna": (150, 200), "mirna": (150, 184), "protein": (150, 142)},
        {"Basal": 45, "Her2": 30, "LumA": 75},
        None,
    ),
    "prognosis": ({"genes": (189, 76), "clinical": (189, 4)}, {"yes": 35, "no": 154}, None),
    "leukaemia": (
        {"expression": (114, 2000), "clinical": (114, 6)},
        {"complete": 99, "refractory": 15},
        None,
    ),
    "adrenal": (
        {
            "mrna": (92, 198),
            "mirna": (92, 471),
            "copy_number": (92, 198),
            "protein": (92, 33),
            "clinical": (92, 3),
        },
        None,
        None,
    ),
}


@pytest.mark.parametrize("name", datasets.names())
def test_bundled_shapes_classes_and_groups(name):
    study = load(name)
    tables, classes, groups = BUNDLED[name]
    assert shapes(study) == tables
    assert (counts(study) if study.classes else None) == classes
    assert (study.group and study.metadata[study.group].nunique()) == groups
    assert repr(study).startswith(study.title) and study.title
    for table, known in study.features.items():
        assert known.index.equals(study.tables[table].columns)


@pytest.mark.parametrize("name", datasets.names())
def test_each_folder_names_a_licence_whose_text_is_there(name):
    readme = (datasets.FOLDER / name / "README.md").read_text(encoding="utf-8")
    texts = (datasets.FOLDER / "licences").iterdir()
    assert any(f"../licences/{text.name}" in readme for text in texts)


@pytest.mark.parametrize(
    ("name", "table", "sample", "feature", "in_source"),
    [
        ("prostate", "clinical", "P03", "age", 1.361163),
        ("twins", "genus", "TS1", "Acetivibrio", 5),
        ("mice", "snp", "A048006063", "rs6269442_G", 2),
        ("mice", "snp", "A048005080", "rs13475700_A", 0),
        ("breast", "mrna", "A13E", "NDRG2", 7.455194),
        ("breast", "mirna", "A0FJ", "hsa-let-7b", 14.801380),
        ("breast", "protein", "A0G0", "4E-BP1", 0.894610),
        ("prognosis", "genes", "P002", "217771_at", 6.374728),
        ("prognosis", "clinical", "P003", "size", 2.5),
        ("leukaemia", "clinical", "01005", "age", 53),
    ],
)
def test_spot_values(name, table, sample, feature, in_source):
    assert load(name).tables[table].at[sample, feature] == pytest.approx(in_source, abs=5e-5)


def test_prostate_gives_the_published_least_squares_fit():
    """Hastie, Tibshirani and Friedman (2009), Table 3.3."""
    study = load("prostate")
    X, y, train = study.X, study.y, study.metadata["train"]
    fit = LinearRegression().fit(X[train], y[train])
    published = [2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267]
    assert train.sum() == 67
    assert [fit.intercept_, *fit.coef_] == pytest.approx(published, abs=5e-4)
    assert np.mean((y[~train] - fit.predict(X[~train])) ** 2) == pytest.approx(0.521, abs=5e-4)


def test_airway_keeps_shallow_samples_and_every_metadata_value():
    study = load("airway")
    assert (study.X.sum(axis=1) < 500).sum() == 12
    assert study.metadata.notna().all(axis=None)
    assert (study.metadata["antibiotics"] == "none").sum() == 278
    assert study.groups["ESC.1.9a.NPL.279476"] == study.groups["ESC.1.9.NPL.279497"]
    assert study.covariates == ["age", "sex"]
    assert study.features["otu"].at["Thermus 1324", "family"] == "Thermaceae"


@pytest.mark.parametrize(("rank", "taxa"), [("genus", 304), ("family", 113), ("phylum", 24)])
def test_a_rank_keeps_every_read(rank, taxa):
    study = load("airway", rank=rank)
    assert shapes(study) == {rank: (290, taxa)}
    assert study.X.sum(axis=1).equals(load("airway").X.sum(axis=1))
    assert study.features[rank].index.equals(study.X.columns)
    assert study.features[rank].columns[-1] == rank


def test_genera_match_the_source_and_claim_no_doubtful_lineage():
    study = load("airway", rank="genus")
    assert study.X.at["ESC.1.1.NPL.279598", "Acidovorax"] == 12
    assert study.features["genus"].at["Acidovorax", "family"] == "Comamonadaceae"
    assert pd.isna(study.features["genus"].at["Unclassified", "family"])


def test_overweight_twins_stay_available():
    study = load("twins").with_target("weight")
    assert counts(study) == {"obese": 193, "lean": 61, "overweight": 24}
    assert study.groups.nunique() == 154


def test_genotypes_line_up_with_coat_colour_and_the_map():
    """Albinism in mice is a mutation of tyrosinase, on chromosome 7."""
    study = load("mice")
    albino = (study.y == "yes").to_numpy(np.float32)
    genotypes = study.X.to_numpy()
    strongest = np.abs((albino - albino.mean()) @ genotypes / genotypes.std(axis=0)).argmax()
    assert study.features["snp"]["chromosome"].iloc[strongest] == "7"
    assert genotypes.dtype == np.float32


def test_breast_patients_without_protein_can_be_kept():
    study = load("breast", incomplete="keep")
    assert study.tables["protein"].isna().all(axis=1).sum() == 70
    assert len(study.y) == 220
    her2 = load("breast").with_target("subtype", positive="Her2")
    assert counts(her2) == {"Her2": 30, "not Her2": 120}


def test_patients_censored_within_five_years_have_no_label():
    everyone = load("prognosis").with_target("event", positive=True).metadata
    unlabelled = everyone.loc[load("prognosis").excluded.index]
    assert (len(everyone), everyone["event"].sum(), len(unlabelled)) == (198, 51, 9)
    assert (unlabelled["days"] < 5 * 365.25).all() and not unlabelled["event"].any()


def test_leukaemia_predictors_hold_no_outcome():
    study = load("leukaemia")
    at_diagnosis = ["age", "sex", "lineage", "abnormality", "mdr", "ploidy"]
    assert study.tables["clinical"].columns.tolist() == at_diagnosis
    # Probe 38319_at measures CD3D, part of the T-cell receptor complex.
    t_cell = study.metadata["lineage"] == "T"
    assert roc_auc_score(t_cell, study.tables["expression"]["38319_at"]) > 0.99


def test_options_replace_the_defaults_for_one_call_only():
    assert datasets.load("twins", group=None).groups is None
    assert datasets.load("twins").group == "subject"
    assert datasets.load("twins", target="weight").classes == ["lean", "obese"]
    assert len(datasets.load("twins", target="visit", positive=2).y) == 278
    assert datasets.load("airway", target="sex", positive="male").covariates == ["age"]


@pytest.mark.parametrize(
    ("name", "rank", "message"),
    [
        ("leukemia", None, "Did you mean leukaemia"),
        ("cirhosis", None, "Did you mean cirrhosis"),
        ("airway", "genera", "no rank 'genera'"),
        ("twins", "phylum", "Choose from genus"),
        ("prostate", "genus", "no table of taxa"),
    ],
)
def test_unknown_names_and_ranks_are_refused(name, rank, message):
    with pytest.raises(InputError, match=message):
        datasets.load(name, rank=rank)


@needs_cohorts
@pytest.mark.parametrize(
    ("name", "cases", "controls", "species"),
    [
        ("cirrhosis", 118, 114, 542),
        ("colorectal", 48, 73, 503),
        ("ibd", 25, 85, 443),
        ("obesity", 164, 89, 465),
        ("t2d", 170, 174, 572),
        ("wt2d", 53, 43, 381),
    ],
)
def test_cohorts(name, cases, controls, species, server):
    study = load(name)
    assert shapes(study) == {"species": (cases + controls, species)}
    assert counts(study) == {"case": cases, "control": controls}
    assert np.allclose(study.X.sum(axis=1), 100, atol=1e-3)
    assert study.metadata["subject"].is_unique
    assert len(study.related) == 2 * (name == "cirrhosis")  # nearly equal, down to rare species
    assert study.metadata["bmi"].dtype == float
    lineage = study.features["species"].loc["Methanobrevibacter smithii"]
    assert (lineage["kingdom"], lineage["genus"]) == ("Archaea", "Methanobrevibacter")
    assert not server.requests


@needs_cohorts
def test_ibd_declares_the_country_that_confounds_it():
    study = load("ibd")
    assert roc_auc_score(study.y == "case", study.batches == "spain") == pytest.approx(78 / 85)
    assert np.allclose(load("ibd", rank="genus").X.sum(axis=1), 100, atol=1e-3)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Return where an empty cache would keep the cohorts."""
    monkeypatch.setenv("MLKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "abundance.zip"


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """Make a two-sample cohort, and pin its checksum in place of the real one."""
    path = tmp_path / "made.zip"
    rows = [
        "sampleID\ta\tb",
        "disease\tleaness\tobesity",
        "age\tnd\tnd",
        "k__K|p__P|c__C|o__O|f__F|g__G|s__G_one\t40\t100",
        "k__K|p__P|c__C|o__O|f__F|g__F_unclassified\t60\t0",
    ]
    with ZipFile(path, "w") as made:
        made.writestr("abundance_Obesity.txt", "\n".join(rows))
    monkeypatch.setattr(datasets, "_SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    return path


def test_cohorts_are_downloaded_once(server, cached, archive):
    server.file = archive
    assert not datasets.cohorts_cached()
    datasets.load("obesity")
    study = datasets.load("obesity")
    assert server.requests == [datasets._ADDRESS] and datasets.cohorts_cached()
    assert study.X.to_dict("list") == {"G one": [40, 100], "F unclassified": [60, 0]}
    assert study.y.tolist() == ["control", "case"] and study.covariates == []


def test_a_read_only_cache_is_used_as_it_is(server, cached, archive):
    cached.parent.mkdir()
    shutil.copy(archive, cached)
    cached.parent.chmod(0o555)
    before = cached.parent.stat().st_mtime_ns
    assert len(datasets.load("obesity").y) == 2
    assert not server.requests and cached.parent.stat().st_mtime_ns == before
    cached.parent.chmod(0o755)


@pytest.mark.parametrize("served", [None, Path(__file__)], ids=["offline", "wrong checksum"])
def test_a_failed_download_says_which_file_to_put_where(served, server, cached):
    server.file = served
    with pytest.raises(InputError) as raised:
        datasets.load("ibd")
    assert datasets._ADDRESS in str(raised.value) and str(cached) in str(raised.value)
    assert list(cached.parent.iterdir()) == []


def test_another_file_of_the_same_name_is_left_alone(server, cached):
    cached.parent.mkdir()
    cached.write_text("my own abundances")
    with pytest.raises(InputError, match="move it away"):
        datasets.load("ibd")
    assert cached.read_text() == "my own abundances"
    assert not server.requests and not datasets.cohorts_cached()


def test_without_the_variable_the_user_cache_is_used(monkeypatch, tmp_path, archive):
    monkeypatch.delenv("MLKIT_CACHE", raising=False)
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / project)
    (tmp_path / "mlkit").mkdir()
    shutil.copy(archive, tmp_path / "mlkit" / "abundance.zip")
    assert datasets.cohorts_cached()
