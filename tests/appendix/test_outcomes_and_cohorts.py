"""From files to pages and predictions, for other outcomes and several cohorts."""

import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from pypdf import PdfReader

import mlkit
from mlkit import appendix, simulate
from mlkit.appendix.text import sections
from mlkit.cli import main

PLAN = 'group = false\nmodels = ["gp_mkl", "lasso"]\nfolds = 3\nrepeats = 1\ncovariates = "age"\n'


def write(folder, name, study):
    age = np.random.default_rng(len(name)).integers(30, 80, len(study.y))
    study.X.add_prefix(name, axis=0).to_csv(folder / f"{name}.csv")
    study.metadata.assign(age=age).add_prefix(name, axis=0).to_csv(folder / f"{name}_samples.csv")
    return f'metadata = "{name}_samples.csv"\ntables.t.path = "{name}.csv"\n'


def text_of(folder):
    pages = PdfReader(folder / "appendix.pdf").pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


@pytest.mark.parametrize(
    ("simulator", "question", "words"),
    [
        (simulate.regression, 'target = "trait"', ["R²", "RMSE", "residuals"]),
        (
            simulate.survival,
            'target = "months"\nevent = "event"',
            ["C-index", "follow-up", "at risk"],
        ),
    ],
)
def test_the_pages_fit_the_outcome_and_verify(tmp_path, simulator, question, words):
    own, other = (write(tmp_path, n, simulator(60, 4, 2, seed=len(n)).study) for n in ("a", "bb"))
    (tmp_path / "s.toml").write_text(f"{question}\n{PLAN}{own}[external]\n{other}")
    results = appendix.build(tmp_path / "s.toml", tmp_path / "out")
    text = text_of(tmp_path / "out")
    assert all(word in text for word in words) and "The features tell more about" in text
    unfit = ["AUC", "ROC curves", "class", "gp_mkl", "each group", "each table's", "percentage of"]
    assert not [word for word in unfit if word in text.replace("classifier", "")]
    assert results.external["score"].item() > results.external_baseline["score"].item()
    assert appendix.verify(tmp_path / "out")


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("cohorts"), ["a", "bb", "ccc", "dddd"]
    blocks = [
        f"[cohorts.{name}]\n{write(folder, name, simulate.linear(40, 4, 2, 0.95, seed=k).study)}"
        + 'role = "validate"\n' * (k > 1)
        for k, name in enumerate(names)
    ]
    Image.new("RGB", (300, 100), "purple").save(folder / "mine.jpg")
    looks = (
        'font = "times"\n[names]\ncase = "Crohn disease"\nx1 = "Calprotectin"\n'
        '[figures.scores]\nwidth = 4\nxlabel = "My axis"\n[figures.ordination]\nfile = "mine.jpg"\n'
        '[figures.external2_curves]\ncaption = "The last cohort."\n'
    )
    head = 'target = "status"\npositive = "case"\n'
    (folder / "s.toml").write_text(head + PLAN + looks + "".join(blocks))
    command = [sys.executable, "-m", "mlkit", "appendix", "s.toml", "-o", "out"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "Folds: 2 of 3" in done.stderr, done.stderr
    return folder


def test_each_cohort_is_scored(cohorts):
    found = appendix.read(cohorts / "out")
    assert found.batch_scores["batch"].tolist() == ["a", "bb"] and len(found.transfer) == 4
    assert (
        found.external["cohort"].tolist()
        == found.external_baseline["cohort"].tolist()
        == ["ccc", "dddd"]
    )
    across = found.transfer.query("trained == 'bb' and tested == 'a'")["score"].item()
    assert across == pytest.approx(found.batch_scores["score"].iloc[0])  # there are only the two


def test_each_input_is_labelled_with_its_cohort(cohorts):
    names = [file["name"] for file in appendix.read(cohorts / "out").manifest["inputs"]["files"]]
    assert {"s.toml", "a.csv (a)", "dddd_samples.csv (dddd)", "mine.jpg"} <= set(names)


def test_tables_and_figures_stay_in_their_sections_and_pages_are_filled(cohorts):
    document, text = sections.document(appendix.read(cohorts / "out")), text_of(cohorts / "out")
    expected = []
    for count, (heading, blocks) in enumerate(document.sections.items(), 1):
        expected.append(f"{count} {heading} ")
        expected += [document.caption(block)[:25] for block in blocks if hasattr(block, "key")]
    places = [text.index(words) for words in expected]
    assert places == sorted(places)
    assert "begin{figure}" not in (cohorts / "out/appendix.tex").read_text("utf8")
    for page in PdfReader(cohorts / "out/appendix.pdf").pages[:-1]:
        assert lowest_line(page) < page.mediabox.height / 2


def lowest_line(page):
    """Return the height of the last line above the page's number."""
    heights = []

    def note(words, matrix, text_matrix, *_):
        if words.strip():
            heights.append(text_matrix[5] * matrix[3] + matrix[5])

    page.extract_text(visitor_text=note)
    return heights[-2]


def test_coefficients_record_the_depth_of_thinning(tmp_path):
    case = np.arange(40) % 2
    counts = np.random.default_rng(0).poisson(20 + 200 * case[:, None], (40, 6))
    pd.DataFrame(counts, columns=list("abcdef")).rename_axis("id").to_csv(tmp_path / "t.csv")
    pd.DataFrame({"y": case}).rename_axis("id").to_csv(tmp_path / "m.csv")
    (toml := tmp_path / "s.toml").write_text(
        'metadata = "m.csv"\ntarget = "y"\npositive = 1\ngroup = false\nmodels = "ridge"\n'
        'tables.t = {path = "t.csv", kind = "abundance"}'
    )
    assert main(["predict", str(toml), "--coefficients", str(tmp_path / "c.csv")]) == 0
    depths = pd.read_csv(tmp_path / "c.csv")["thin_to"].dropna()
    assert set(depths) == {mlkit.read_study(toml).nuisance.equalised["t"]}


def test_the_authors_names_and_figures_are_used_and_verify(cohorts):
    text = text_of(cohorts / "out")
    assert all(
        word in text for word in ("Crohn disease", "Calprotectin", "My axis", "The last cohort.")
    )
    assert "“case”" not in text and "x1" not in text
    [page] = PdfReader(cohorts / "out/figures/scores.pdf").pages
    assert page.mediabox.width == 4 * 72 and "STIX" in str(page["/Resources"]["/Font"]["/F1"])
    [own] = PdfReader(cohorts / "out/figures/ordination.pdf").pages[0].images
    assert own.image.size == (300, 100) and not page.images
    assert appendix.verify(cohorts / "out")


def test_the_archived_code_verifies_its_own_folder(cohorts, tmp_path):
    [wheel] = (cohorts / "out/code").iterdir()
    assert wheel.name in (cohorts / "out/README.txt").read_text()
    with ZipFile(wheel) as archive:
        assert not [
            n for n in archive.namelist() if "exercises" in n or n.endswith(("gz", "ipynb"))
        ]
        archive.extractall(tmp_path)
    script = "import mlkit.cli as c; print(c.__file__); exit(c.main(['verify', r'%s']))"
    command = [sys.executable, "-c", script % (cohorts / "out")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and str(tmp_path) in done.stdout and "code was" not in done.stdout


def test_predict_writes_what_refit_gives_and_overwrites_nothing(cohorts, tmp_path, capsys):
    command = [
        "predict",
        str(cohorts / "s.toml"),
        str(cohorts / "ccc.csv"),
        "-o",
        str(tmp_path / "p.csv"),
    ]
    assert main(command) == 0
    new = pd.read_csv(cohorts / "ccc.csv", index_col=0)
    model = mlkit.compare(mlkit.read_study(cohorts / "s.toml"), "gp_mkl", repeats=1).refit()
    written = pd.read_csv(tmp_path / "p.csv", index_col="sample")
    assert_allclose(written["probability"], model.predict_table(new)["probability"])
    assert main(command) == 2 and "exists already" in capsys.readouterr().err
    (1000 * new).to_csv(tmp_path / "new.csv")
    assert main([*command[:2], str(tmp_path / "new.csv"), "-o", str(tmp_path / "q.csv")]) == 2
    assert main([*command[:2], "--coefficients", str(tmp_path / "q.csv")]) == 2
    assert not (tmp_path / "q.csv").exists()


def applied(table, sample):
    """Follow the manual's recipe, one row at a time, as a collaborator would."""
    score = table.loc["(intercept)", "weight"]
    for name, row in table.drop("(intercept)").iterrows():
        if pd.isna(x := sample[name]):
            continue
        if isinstance(row["level"], str):
            x = float(x == row["level"])
        if pd.notna(row["in_total"]):
            x /= sample[
                table.index[(table["table"] == row["table"]) & (table["in_total"] == 1)]
            ].sum()
        if pd.notna(row["offset"]):
            x = np.log(x + row["offset"])
        score += row["weight"] * (np.fmin(np.fmax(x, row["low"]), row["high"]) - row["centre"])
    return score


@pytest.mark.parametrize("model", ["ridge", "lasso"])
@pytest.mark.parametrize(
    "question",
    [{"positive": "a"}, {"positive": "b"}, {"target": "t"}, {"target": "t", "event": "e"}],
)
def test_a_table_of_coefficients_gives_the_models_own_scores(tmp_path, model, question):
    rng, case = np.random.default_rng(0), np.arange(60) % 2
    shift = case[:, None] * (np.arange(25) < 3)
    tables = {
        "abundance": rng.poisson(rng.lognormal(1 + shift, 1.5)),
        "counts": rng.poisson(rng.lognormal(3 + shift, 1)),
        "genotype": rng.binomial(2, 0.3 + 0.3 * shift),
        "continuous": np.where(rng.random((60, 25)) < 0.05, np.nan, rng.lognormal(shift, 1.5)),
        "clinical": {"age": rng.normal(50 + 9 * case, 9), "site": rng.choice(list("XYZ"), 60)},
    }
    sheet = pd.DataFrame(
        {"y": np.where(case, "a", "b"), "t": rng.lognormal(case, 0.2), "e": rng.random(60) < 0.8}
    )
    study = mlkit.Study(
        {kind: pd.DataFrame(values).rename_axis("sample") for kind, values in tables.items()},
        sheet,
        **{"target": "y", "group": None, "kinds": dict(zip(tables, tables, strict=True))}
        | question,
    )
    study.nuisance.equalised = {}
    fitted = mlkit.compare(study, model, folds=3, repeats=1, integration=False).refit()
    fitted.coefficients().to_csv(tmp_path / "c.csv")
    table, predicted = (
        pd.read_csv(tmp_path / "c.csv", index_col=0),
        fitted.predict_table(study.X[-6:]),
    )
    expected = predicted["score" if study.classes else "predicted"]
    assert_allclose(
        [applied(table, row) for _, row in study.X[-6:].iterrows()], expected, atol=1e-6
    )
    assert np.ptp(expected) > 1e-4


def test_levels_keep_their_spelling_and_their_case_in_a_formula():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"apoe": ["AA", "Aa", "aa"] * 30, "stage": rng.choice(["I", "II"], 90)})
    y = table["apoe"].map({"AA": 2, "Aa": 0, "aa": -3}) + (table["stage"] == "II")
    sheet = (y + rng.normal(0, 0.3, 90)).to_frame("y")
    study = mlkit.Study({"t": table}, sheet, "y", group=None, kinds="clinical")
    result = mlkit.compare(study, ["lasso"], repeats=1)
    assert result.selection()["level"].to_dict() == {"apoe": "aa", "stage": "II"}
    assert result.explain()["level"]["stage"] == "II"
    predictor = result.refit()
    terms = predictor.coefficients()
    by_hand = [applied(terms, sample) for _, sample in study.X.iterrows()]
    assert_allclose(by_hand, predictor.predict(study.X))
