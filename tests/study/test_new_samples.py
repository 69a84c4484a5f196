"""New samples are given the training alleles, or refused if they are not what a model needs."""

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import mlkit
from mlkit import InputError, Study, compare, simulate
from mlkit.study.new_samples import like_training, validation_set

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2}
PAIRS = [("A", "G"), ("C", "A"), ("T", "C"), ("A", "T"), ("G", "C")] * 20
OTHER_STRAND = str.maketrans("ACGT", "TGCA")


def plink(folder, calls, pairs):
    first, second = zip(*pairs, strict=True)
    known = {"iid": calls.index, "sid": calls.columns, "allele_1": first, "allele_2": second}
    to_bed(folder / "g.bed", np.array(calls, float), properties=known)
    return mlkit.read_table(folder / "g.bed")


@pytest.fixture(scope="module")
def genotyped(tmp_path_factory):
    study = simulate.genotypes(200, 100, maf=(0.05, 0.5)).study
    return study.replace(tables={"snp": plink(tmp_path_factory.mktemp("g"), study.X, PAIRS)})


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize("swapped", [0, 0.5, 1])
@pytest.mark.parametrize("respell", [str, str.lower, lambda a: a.translate(OTHER_STRAND)])
def test_the_same_genotypes_however_they_are_named(genotyped, tmp_path, respell, swapped, rows):
    swap = np.random.default_rng(0).random(100) < swapped
    pairs = [tuple(map(respell, p[::-1] if s else p)) for p, s in zip(PAIRS, swap, strict=True)]
    calls = genotyped.X.head(rows)
    new = plink(tmp_path, calls.mask(np.tile(swap, (rows, 1)), 2 - calls), pairs)
    assert_allclose(like_training(genotyped, new), calls)


def test_mixed_strands_go_by_frequency_or_are_dropped_and_counted(genotyped, tmp_path, caplog):
    pairs = [p if k % 2 else [a.translate(OTHER_STRAND) for a in p] for k, p in enumerate(PAIRS)]
    found = like_training(genotyped, plink(tmp_path, genotyped.X, pairs))
    dropped = found.columns[found.isna().all()]
    assert_allclose(found.drop(columns=dropped), genotyped.X.drop(columns=dropped))
    assert 0 < len(dropped) < 25 and (genotyped.X[dropped].mean() > 0.5).all()
    assert f"{len(dropped)} of the 100 SNPs" in caplog.text


@pytest.mark.parametrize(("pair", "copies"), [(("0", "G"), 0), (("0", "A"), 2), (("G", "0"), 2)])
def test_allele_zero(genotyped, tmp_path, pair, copies):
    calls = genotyped.X.head(3).assign(snp001=0.0)
    new = plink(tmp_path, calls, [pair, *PAIRS[1:]])
    assert like_training(genotyped, new)["snp001"].tolist() == [copies] * 3


@pytest.mark.parametrize("pairs", [[("1", "2")] * 100, [("A", "C"), *PAIRS[1:]]])
def test_other_alleles_are_refused(genotyped, tmp_path, pairs):
    with pytest.raises(InputError, match=f"snp001 \\({'/'.join(pairs[0])} for A/G\\)"):
        like_training(genotyped, plink(tmp_path, genotyped.X, pairs))


def test_estimators_and_own_models_match_alleles_too(genotyped, tmp_path):
    pairs = [[allele.translate(OTHER_STRAND) for allele in pair[::-1]] for pair in PAIRS]
    new = plink(tmp_path, 2 - genotyped.X, pairs)
    ours = mlkit.TunedLogistic(kinds="genotype", Cs=[0.01]).fit(genotyped.X, genotyped.y)
    for model in (ours, compare(genotyped, LogisticRegression(), **QUICK).refit()):
        assert_allclose(model.predict_proba(new), model.predict_proba(genotyped.X))


def clinic(seed, n=80, prefix="", **options):
    rng = np.random.default_rng(seed)
    table = {
        "glucose": rng.normal(5.5, 1, n).round(1),
        "weight": rng.normal(75, 12, n).round(),
        "score": rng.normal(size=n),
        "crp": rng.lognormal(1, 1, n),
        "sex": rng.choice(["M", "F"], n),
        "smoker": rng.integers(0, 2, n),
    }
    ids = [f"{prefix}{k}" for k in range(n)]
    sheet = pd.DataFrame({"y": np.arange(n) // 2 % 2, "who": np.arange(n) // 2 + n * seed}, ids)
    options = {"group": None, "positive": 1, "kinds": {"t": "clinical"}} | options
    return Study({"t": pd.DataFrame(table, ids)}, sheet, "y", **options)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("glucose", lambda x: 18 * x),
        ("glucose", lambda x: x / 18),
        ("glucose", np.exp),
        ("weight", lambda x: 2.2 * x),
        ("score", lambda x: 18 * x),
        ("score", lambda x: x / 1000),
        ("crp", lambda x: 18 * x),
        ("sex", lambda x: x.map({"M": "male", "F": "female"})),
        ("smoker", lambda x: x + 1),
    ],
)
def test_other_units_are_refused_by_name(name, change):
    new = clinic(1).X
    with pytest.raises(InputError, match=rf"\[{name} (is|has) .*, and (was|had) "):
        like_training(clinic(0), new.assign(**{name: change(new[name])}))


def test_one_sample_in_other_units_is_refused():
    with pytest.raises(InputError, match="glucose"):
        like_training(clinic(0), clinic(1).X.head(1).assign(glucose=99.0))


@pytest.mark.parametrize("seed", range(1, 6))
def test_an_ordinary_shift_passes(seed):
    new = clinic(seed).X
    new = new.assign(glucose=new["glucose"] + 2, score=2 * new["score"] + 1, crp=2.5 * new["crp"])
    new.loc["3", "sex"] = "other"
    assert_allclose(like_training(clinic(0), new)["glucose"], new["glucose"])


def test_single_samples_of_a_wide_skewed_table_pass():
    table = pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (70, 2000)))
    sheet = pd.DataFrame({"y": np.arange(60) % 2})
    study = Study({"t": table.head(60)}, sheet, "y", group=None, positive=1)
    for row in range(60, 70):
        assert like_training(study, table.loc[[row]]).shape == (1, 2000)
    with pytest.raises(InputError, match="not measured as"):
        like_training(study, 1000 * table.tail(10))


def test_taxa_under_other_names_or_logged_get_no_prediction():
    study = mlkit.datasets.load("twins")
    prefixed = study.X.rename(columns={name: f"g__{name}" for name in study.X.columns[30:]})
    with pytest.raises(InputError, match="have 30 of the 130 .* prefix.* g__"):
        like_training(study, prefixed)
    with pytest.raises(InputError, match="held .*% of the training reads"):
        like_training(study, study.X.drop(columns=study.X.sum().nlargest(8).index))
    with pytest.raises(InputError, match="commonest taxon"):
        like_training(study, np.log1p(study.X))


@pytest.mark.parametrize("width", [3, 200])
@pytest.mark.parametrize("change", [lambda x: x, lambda x: x.round(1)])
@pytest.mark.parametrize("copies", [12, 60])
def test_training_rows_cannot_validate(width, change, copies):
    study, other = (simulate.linear(60, width, 2, seed=seed).study for seed in (0, 1))
    table = change(pd.concat([study.X[:copies], other.X[copies:]])).add_prefix("new", axis=0)
    cohort = other.replace(
        tables={"features": table}, metadata=other.metadata.set_axis(table.index)
    )
    with pytest.raises(InputError, match="copies.*training samples: news01 of s01"):
        validation_set(study, cohort)
    assert len(validation_set(study, other)[0]) == 60  # with the same IDs, but other samples


def test_narrow_cohorts_may_share_rows_but_not_most_of_them():
    def narrow(seed, prefix):
        study = clinic(seed, prefix=prefix)
        return study.replace(tables={"t": study.X[["weight", "sex"]]})

    assert len(validation_set(narrow(0, "a"), narrow(1, "b"))[0]) == 80
    with pytest.raises(InputError, match="training samples"):
        validation_set(narrow(0, "a"), narrow(0, "b"))


@pytest.mark.parametrize("group", ["who", None])
def test_new_samples_of_training_subjects_cannot_validate(group):
    study, cohort = clinic(0, group="who"), clinic(1, prefix="new", group=group)
    assert len(validation_set(study, cohort)[0]) == 80
    with pytest.raises(InputError, match="who 39 also gave training samples"):
        validation_set(study, cohort.replace(metadata=cohort.metadata.replace({"who": {80: 39}})))
