"""Copies, relatives and undeclared subjects never straddle folds, and strangers are not joined."""

import os
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlkit
from mlkit import InputError, Study, compare
from mlkit.study.related import related_pairs

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2}


def study_of(values, case, kind="continuous", metadata=None, **options):
    sheet = pd.DataFrame({"y": np.where(case, "case", "control")} | (metadata or {}))
    options = {"group": None, "positive": "case", "kinds": {"t": kind}} | options
    return Study({"t": pd.DataFrame(values)}, sheet, "y", **options)


def sibships(rng, families=30, size=4, snps=600):
    parents = rng.random((families, 1, 2, 2, snps)) < rng.uniform(0.05, 0.5, snps)
    first = rng.random((families, size, 2, snps)) < 0.5
    return np.where(first, parents[:, :, :, 0], parents[:, :, :, 1]).sum(axis=2).reshape(-1, snps)


@pytest.mark.parametrize(("width", "noise"), [(4, 0), (20, 0.1), (200, 0), (200, 0.3)])
def test_noise_with_every_row_twice_scores_one_half(width, noise):
    scores = []
    for rng in map(np.random.default_rng, range(8)):
        values = np.tile(rng.normal(size=(40, width)), (2, 1))
        values += noise * rng.normal(size=values.shape)
        study = study_of(values, np.arange(80) % 2)
        assert (study.groups.groupby(study.y.index.astype(int) % 40).nunique() == 1).all()
        assert study.groups.nunique() == 40
        scores.append(compare(study, "rbf_svm", **QUICK).summary["score"].iloc[0])
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)
    assert "40 pairs of copies" in repr(study) and "0 and 40" in mlkit.io.report(study)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_sibships_are_found_exactly_even_in_two_populations(gaps):
    rng = np.random.default_rng(0)
    calls = np.vstack([sibships(rng), sibships(rng, families=10)]).astype(float)
    calls[rng.random(calls.shape) < gaps] = np.nan
    study = study_of(calls, np.arange(160) // 4 % 2, "genotype")
    families = pd.crosstab(study.groups, study.y.index.astype(int) // 4)
    assert families.shape == (40, 40) and (families.max() == 4).all()


def test_predicting_within_families_can_be_asked_for():
    study = study_of(sibships(np.random.default_rng(0)), np.arange(120) // 4 % 2, "genotype")
    within = study.replace(split_related=True)
    assert within.groups is None
    assert compare(within, "ridge", **QUICK).summary.loc["ridge", "score"] > 0.9
    unrelated = study_of(
        sibships(np.random.default_rng(0), 100), np.arange(400) // 4 % 2, "genotype"
    )
    assert compare(unrelated, "ridge", **QUICK).summary.loc["ridge", "score"] < 0.65


def test_a_copy_joins_two_declared_groups():
    values = np.random.default_rng(0).normal(size=(40, 50))
    values[7] = values[30].round(1)
    study = study_of(values, np.arange(40) // 2 % 2, metadata={"s": np.arange(40) // 2}, group="s")
    assert study.related.to_numpy().tolist() == [["30", "7", "t"]]
    assert set(study.groups[["6", "7", "30", "31"]]) == {"15"} and study.groups.nunique() == 19


@pytest.mark.parametrize("flags", [0, 3, 25])
@pytest.mark.parametrize("n", [40, 300])
def test_equal_rows_of_a_narrow_clinical_table_are_not_joined(n, flags):
    for rng in map(np.random.default_rng, range(5)):
        table = pd.DataFrame(rng.random((n, flags)) < 0.15).add_prefix("symptom")
        table = table.assign(age=rng.normal(60, 9, n).round(), sex=rng.choice(list("MF"), n))
        table = table.assign(months=12 * table["age"], old=table["age"] > 65)
        assert not len(related_pairs(table, "clinical"))


@pytest.mark.parametrize("name", [name for name in mlkit.datasets.names() if name != "mice"])
def test_no_bundled_samples_are_joined(name):
    assert mlkit.datasets.load(name, group=None).related.empty


def test_the_related_mice_are_littermates():
    mice = mlkit.datasets.load("mice", group=None)
    cages = mice.metadata["cage"]
    together = mice.groups.groupby(cages).agg(lambda g: g.value_counts().iloc[0]).sum()
    assert together > 0.9 * len(cages) and mice.groups.value_counts().iloc[0] < 0.1 * len(cages)


@pytest.mark.skipif("MLKIT_SHARED" not in os.environ, reason="MLKIT_SHARED names no panel")
def test_no_samples_of_the_panel_are_joined():
    paths = sorted(Path(os.environ["MLKIT_SHARED"], "panel").glob("*/study.toml"))
    for path in paths:
        for table in tomllib.loads(path.read_text())["tables"].values():
            values = pd.read_csv(path.parent / table["path"], index_col=0)
            assert not len(related_pairs(values, table["kind"])), path
    assert paths


@pytest.mark.parametrize(
    ("name", "values", "stops"),
    [
        ("Subject", np.arange(120) // 6, True),
        ("patient_id", np.arange(120) % 60, True),  # paired: the label varies within it
        ("who", [f"p{k // 6}" for k in range(120)], True),
        ("bmi", 20 + np.arange(120) % 6 + 10 * (np.arange(120) // 6 % 2), False),
        ("age", np.arange(120) % 31, False),
        ("plate", np.arange(120) // 6, False),
        ("family", np.arange(120) % 2, False),
        ("Subject", np.arange(120), False),
    ],
)
def test_an_undeclared_subject_stops_a_comparison(name, values, stops):
    features = np.random.default_rng(0).normal(size=(120, 3))
    study = study_of(features, np.arange(120) // 6 % 2, metadata={name: values})
    if stops:
        with pytest.raises(InputError, match=f'group = "{name}"'):
            compare(study, "ridge", **QUICK)
        assert compare(study.replace(split_related=True), "ridge", **QUICK).models == ["ridge"]
        study = study.replace(group=name)
    assert compare(study, "ridge", **QUICK).models == ["ridge"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient", [f"DONOR{k // 2}" for k in range(60)]),
        ("who", [f"other name {k // 2}" for k in range(60)]),
        ("code", np.arange(60) // 2 + 100),
        ("record_id", np.arange(60) + 5000),
        ("remark", ["seen by Dr DONOR on the ward last week", *["none"] * 59]),
    ],
)
def test_identifiers_and_free_text_are_never_features(name, values):
    rng, case = np.random.default_rng(0), np.arange(60) // 2 % 2
    table = {
        "age": rng.integers(20, 80, 60),
        "lipid": rng.permutation(60),
        "stage": list("abcde") * 12,
    }
    sheet = {"subject": np.arange(60) // 2 + 100, name: values}
    study = study_of(table | {name: values}, case, "clinical", sheet, group="subject")
    assert list(study.X) == list(table) and name in study.notes[0] and "DONOR" not in repr(study)
    with pytest.raises(InputError, match=f"covariate {name} identifies"):
        study.replace(covariates=[name])


def test_a_patient_column_among_the_features_asks_for_a_group():
    table = {"x": np.random.default_rng(0).normal(size=60), "patient": np.arange(60) // 3}
    study = study_of(table, np.arange(60) // 3 % 2)
    with pytest.raises(InputError, match="20 values of patient"):
        compare(study.replace(title="again"), "ridge")
