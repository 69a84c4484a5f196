"""What the pages call things, and what they own up to."""

import numpy as np
import pandas as pd
import pytest

import mlkit
from mlkit import appendix, datasets
from mlkit.appendix import provenance
from mlkit.appendix.analysis import samples
from mlkit.appendix.results import last_taxon
from mlkit.appendix.text import claims, methods
from mlkit.io.config import Plan
from mlkit.io.summary import units

TAXA = ["d__Bacteria;f__A;g__Dorea", "d__Bacteria;f__B;g__Twin", "d__Bacteria;f__C;g__Twin"]


@pytest.fixture(scope="module")
def found():
    rng = np.random.default_rng(0)
    tables = {
        "taxa": pd.DataFrame(rng.dirichlet([1, 1, 1], 40), columns=TAXA),
        "lipids": pd.DataFrame(rng.normal(size=(40, 2)), columns=["PC 34:1", "PE 36:2"]),
    }
    age = np.where(np.arange(40) < 15, np.nan, rng.normal(50, 9, 40))
    sheet = pd.DataFrame({"y": np.arange(40) % 2, "age": age})
    kinds = {"taxa": "abundance", "lipids": "continuous"}
    study = mlkit.Study(tables, sheet, "y", positive=1, group=None, covariates=["age"], kinds=kinds)
    plan = Plan(models=["ridge"], folds=3, repeats=1, names={"PC 34:1": "Lecithin"})
    return appendix.analyse(study, plan)


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("d__Bacteria;o__Christensenellales;f__;g__", "Christensenellales unclassified"),
        ("k__Bacteria; g__Bacteroides; s__fragilis", "Bacteroides fragilis"),
        ("D_0__Bacteria;D_4__Lachnospiraceae;D_5__uncultured", "Lachnospiraceae uncultured"),
        ("Bacteria|Firmicutes|Ruminococcus_E", "Ruminococcus_E"),
        ("d__Bacteria;f__Rikenellaceae;__", "Rikenellaceae unclassified"),
        ("TP53;MDM2", "TP53;MDM2"),
    ],
)
def test_a_lineage_is_shown_by_its_last_name(name, short):
    assert last_taxon(name) == short


def test_shown_names_stay_distinct_and_the_stored_ones_whole(found):
    shown = found.with_display_names()
    twins = {f"taxa:{name}" for name in TAXA[1:]}
    expected = {"taxa:Dorea", "lipids:Lecithin", "lipids:PE 36:2"} | twins
    assert set(shown.importance.index) == set(shown.leading["feature"]) == expected
    assert f"taxa:{TAXA[0]}" in found.importance.index


def test_the_summary_owns_up_to_a_patchy_covariate(found):
    assert "“age” is missing for 15 of the 40 samples" in " ".join(claims.qualifications(found))


def test_each_score_of_the_covariates_names_its_model(found):
    assert claims.added_value(found).startswith("Gaussian-process MKL scored")
    assert found.title("covariates") == "Covariates (ridge)"


def test_a_sample_that_lacks_a_table_has_no_missing_values_in_it():
    table = samples.measurements(datasets.load("adrenal"))
    assert table.loc["mirna", ["samples", "missing"]].tolist() == [80, 0]


def test_units_are_rounded_and_have_no_exponent():
    assert units(pd.DataFrame([[0.5, 0.499999], [0.5, 0.5]]), "abundance").endswith("summing to 1")
    assert units(pd.DataFrame([[0, 349012.5]]), "continuous").endswith("0 to 349,000")


@pytest.mark.parametrize("name", datasets.names())
def test_a_bundled_set_is_credited_in_sentences(found, name, tmp_path):
    inputs = provenance.Inputs(name).record(tmp_path)
    assert ". The data were taken from “" in inputs["origin"] and inputs["origin"].endswith(".")
    manifest = found.manifest | {"inputs": inputs, "versions": provenance.versions()}
    assert "README" not in next(methods.rerunning(appendix.Results(manifest, found.tables)))
