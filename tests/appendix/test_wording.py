"""What the pages call things, and what they own up to."""

import numpy as np
import pandas as pd
import pytest

import mlkit
from mlkit import appendix, datasets
from mlkit.appendix import provenance
from mlkit.appendix.analysis import samples
from mlkit.appendix.results import last_taxon
from mlkit.appendix.text import claims, methods, references, sections
from mlkit.appendix.text.blocks import Paragraph, paragraph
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
    assert inputs["origin"].startswith("The data were taken from “") and inputs["origin"][-1] == "."
    manifest = found.manifest | {"inputs": inputs, "versions": provenance.versions()}
    assert "README" not in next(methods.rerunning(appendix.Results(manifest, found.tables)))


def words_of(blocks):
    return " ".join(paragraph(b)[1] for b in blocks if isinstance(b, str | Paragraph))


def test_every_work_is_read_from_the_list_and_the_default_model_cites_one(found):
    assert len(references.REFERENCES) == references.WORKS.count("--")
    assert found.methods.loc["gp_mkl", "reference"] in references.REFERENCES


def test_reliance_is_not_passed_off_as_adjusted(found):
    text = words_of(sections.document(found).sections["Features"])
    assert "No model was adjusted for age" in text and "not findings" in text


@pytest.mark.parametrize(("low", "doubted"), [(0.47, True), (0.55, False)])
def test_a_new_batch_is_doubted_if_its_interval_holds_chance(found, low, doubted):
    row = pd.DataFrame([{"score": 0.7, "low": low, "high": 0.85, "batches": 6}])
    said = claims.batch_left_out(appendix.Results(found.manifest, {"batch_held_out": row}))
    assert ("not shown to beat chance" in said) == doubted


def test_the_pages_own_up_to_pooled_taxa_and_to_thinning(found, tmp_path):
    rng, case = np.random.default_rng(0), np.arange(20) % 2
    toml = 'target = "y"\npositive = 1\ngroup = false\ntables.t.kind = "abundance"\n'
    for name, taxa in {"a": "pqrst", "b": "pqrsu"}.items():
        counts = pd.DataFrame(rng.poisson(20 + 200 * case[:, None], (20, 5)), columns=list(taxa))
        counts.rename_axis("id").to_csv(tmp_path / f"{name}.csv")
        toml += f'[cohorts.{name}]\nmetadata = "m.csv"\ntables.t.path = "{name}.csv"\n'
    pd.DataFrame({"y": case}).rename_axis("id").to_csv(tmp_path / "m.csv")
    (tmp_path / "s.toml").write_text(toml)
    study = mlkit.read_study(tmp_path / "s.toml")
    pooled = appendix.analyse(study, Plan(models=["ridge"], folds=3, repeats=1))
    assert "4 of 6 features are in every cohort" in words_of(sections.summary(pooled))
    assert "reads were thinned" in words_of(methods.methods(pooled))
    assert "thinned" not in words_of(methods.methods(found))
