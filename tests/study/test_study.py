"""What users bring, as DataFrames in memory."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mlkit import InputError, Study
from mlkit.study.alleles import Alleles

IDS = ["001", "002", "003", "1E3"]


def table(ids=IDS, **columns):
    return pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [8.0, 7, 5, 9], **columns}, index=ids)


def sheet(ids=IDS, **columns):
    return pd.DataFrame({"status": ["case", "control"] * 2, **columns}, index=ids)


def study(features=None, metadata=None, kind="continuous", **options):
    return Study(
        {"t": table() if features is None else features},
        sheet() if metadata is None else metadata,
        kinds={"t": kind},
        **{"target": "status", "positive": "case", "group": None, **options},
    )


def test_ids_stay_the_text_that_was_typed():
    metadata = sheet(subject=["01", "1", "1E3", "1000"], run=["07", "07", "7", "7"])
    made = study(metadata=metadata, group="subject", batch="run")
    assert list(made.X.index) == list(made.y.index) == IDS
    assert list(made.groups) == ["01", "1", "1E3", "1000"]
    assert list(made.batches) == ["07", "07", "7", "7"]


def test_number_cells_match_a_text_header():
    made = study(table(list("1234")).T, sheet([1.0, 2.0, 3.0, 4.0]))
    assert made.X["a"].to_dict() == {"1": 1, "2": 2, "3": 3, "4": 4}


def test_order_and_orientation_do_not_matter():
    other = study(table().iloc[[2, 0, 3, 1]].T, sheet().iloc[::-1])
    assert_frame_equal(other.X, study().X)
    assert other.y.to_dict() == sheet()["status"].to_dict()


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("X{}", "check.names"), ("0{}", "Leading zeros"), ("{}_profile", "sample_names")],
)
def test_ids_that_nearly_match_are_not_joined(spelling, cause):
    ids = ["1a", "2a", "3a", "4a"]
    with pytest.raises(InputError, match=f"has {spelling.format('1a')}.*has 1a.*{cause}"):
        study(table([spelling.format(i) for i in ids]), sheet(ids))


def test_samples_in_only_one_place_are_listed():
    made = study(table([*IDS[:3], "extra"]))
    assert made.excluded["reason"].to_dict() == {"1E3": "not in t", "extra": "not in the metadata"}


@pytest.mark.parametrize("width", [2, 4])
def test_both_axes_matching_is_refused_until_one_is_named(width):
    square = pd.DataFrame(np.arange(16.0).reshape(4, 4), IDS, IDS).iloc[:, :width]
    with pytest.raises(InputError, match="Both the rows and the columns"):
        study(square)
    assert list(study(square.rename_axis("sample")).replace().X["002"]) == [1, 5, 9, 13]


def test_a_repeated_sample_is_named():
    twice = ["001", "002", "002", "003"]
    for arguments in [(table(twice),), (table(twice).T,), (table(), sheet(twice))]:
        with pytest.raises(InputError, match="Sample ID 002 .* twice"):
            study(*arguments)


def test_a_repeated_feature_is_kept_and_reported():
    made = study(table().set_axis(["a", "a"], axis=1))
    assert made.X.iloc[0].to_dict() == {"a": 1, "a (2)": 8}
    assert "repeated" in made.notes[0]


def test_names_turned_into_dates_are_kept_and_reported_once():
    made = study(table().set_axis(["2-Sep", "SEPT9"], axis=1)).replace()
    assert list(made.X) == ["2-Sep", "SEPT9"]
    assert [note.endswith("kept: 2-Sep.") for note in made.notes] == [True]


def test_a_taxonomy_column_among_the_samples_is_annotation():
    made = study(table().T.assign(taxonomy=["k__A; p__B", "k__A; p__C"]), kind="abundance")
    assert_frame_equal(made.X, study().X)
    assert list(made.features["t"]["taxonomy"]) == ["k__A; p__B", "k__A; p__C"]
    assert made.excluded.empty


def test_stacked_ranks_give_species():
    genus = "k__K|p__P|c__C|o__O|f__F|g__G"
    stacked = table(c=[9.0, 9, 8, 13]).set_axis([f"{genus}|s__a", f"{genus}|s__b", genus], axis=1)
    made = study(stacked, kind="abundance")
    assert made.X.iloc[0].to_dict() == {"s__a": 1, "s__b": 8}
    assert "only species" in made.notes[0]
    assert_frame_equal(made.replace().X, made.X)


@pytest.mark.parametrize("total", [0.7, 93, 100, 20_000])
def test_abundances_on_any_scale_and_a_sample_without_reads(total):
    scaled = table().div(table().sum(axis=1), axis=0) * total
    scaled.loc["003"] = 0
    made = study(scaled, kind="abundance")
    assert made.excluded["reason"].to_dict() == {"003": "no reads in t"}
    assert made.X.loc["001", "a"] == pytest.approx(total / 9)


@pytest.mark.parametrize(
    ("cell", "kind", "message"),
    [
        (-0.5, "abundance", "transformed already"),
        (-9, "genotype", "0, 1 or 2"),
        (np.inf, "continuous", "infinite"),
        ("<LOD", "continuous", "number is expected"),
        ("<LOD", "clinical", "number is expected"),
    ],
)
def test_a_cell_that_its_kind_cannot_hold_is_named(cell, kind, message):
    features = pd.DataFrame({"a": [0, 1, 1, 2], "c": [1, cell, 2, 0]}, index=IDS)
    with pytest.raises(InputError, match=f"sample 002 .* column 'c'.*{message}"):
        study(features, kind=kind)


def test_spellings_of_a_label_are_one_class():
    made = study(metadata=sheet(status=["case", "Case ", "CASE", "control"]))
    assert made.y.value_counts().to_dict() == {made.positive: 3, "control": 1}


@pytest.mark.parametrize("label", ["NA", "", " ", None, np.nan, "[Not Available]"])
def test_a_missing_label_is_never_a_class(label):
    made = study(metadata=sheet(status=["case", "control", label, "case"]))
    assert made.classes == ["control", "case"]
    assert made.excluded["reason"].to_dict() == {"003": "no value for status"}


def test_two_classes_need_a_positive_one():
    with pytest.raises(InputError, match="case and control.*positive"):
        study(positive=None)
    assert "case 2 (positive)" in repr(study())


def test_a_tiny_class_and_a_numeric_outcome_load():
    assert study(metadata=sheet(status=["case"] + ["control"] * 3)).classes == ["control", "case"]
    assert study(metadata=sheet(status=[0.1, 2.5, 3, 4]), positive=None).classes == []


@pytest.mark.parametrize("name", ["Status", "leak"])
def test_the_target_among_the_features_is_named(name):
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 6000))).add_prefix("g")
    features[name] = [3.0, 7.0] * 20
    with pytest.raises(InputError, match=f"'{name}'.* is the target"):
        study(features, pd.DataFrame({"status": ["case", "control"] * 20}))


def test_settings_are_keyed_by_name():
    tables, kinds = {"x": table(), "w": -table()}, {"w": "continuous", "x": "abundance"}
    made = Study(tables, sheet(), "status", positive="case", group=None, kinds=kinds)
    assert made.kinds == kinds
    assert made.X.loc["001", made.blocks["w"]].to_dict() == {"w:a": -1, "w:b": -8}


def test_a_misspelt_column_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean status"):
        study(target="staus")


def test_markup_stays_text():
    made = study(table().set_axis(["=SUM(A1)", "λ_%"], axis=1), title="<b>é</b> $x$")
    assert list(made.X) == ["=SUM(A1)", "λ_%"]
    assert "&lt;b&gt;é&lt;/b&gt; $x$" in made._repr_html_()


def test_counted_alleles_survive():
    calls = table() % 3
    calls.attrs["alleles"] = Alleles({"a": "G", "b": "T"})
    made = study(calls, kind="genotype").replace(title="again")
    assert made.X.attrs["alleles"].counted == {"a": "G", "b": "T"}
