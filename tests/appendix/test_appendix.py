"""One small, awkward study goes to an appendix once; most tests read or spoil a copy of that."""

import html
import json
import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.metrics import roc_auc_score

import mlkit
from mlkit import appendix
from mlkit.appendix import folder, results
from mlkit.appendix.analysis import samples
from mlkit.appendix.analysis.run import checked
from mlkit.appendix.renderers import latex
from mlkit.appendix.text import claims, sections
from mlkit.cli import main
from mlkit.io.config import Plan

TITLE = r"β-lactams & naïve T_cells: 100% <b>#1</b> $x^2$ \input{a} *Ж*"
CASE, CONTROL, FEATURE = "=SUM(α) $5$", "NA_ é<i>", "@IL-1β_{x} $y$ #2"
TOML = f"""
title = '{TITLE}'
metadata = "samples.csv"
target = "status"
positive = '{CASE}'
group = "subject"
batch = "run"
covariates = ["age"]
models = ["ridge", "lasso"]
folds = 3
repeats = 1
permutations = 4
tables.genes.path = "genes.csv"
external.metadata = "more_samples.csv"
external.tables.genes.path = "more_genes.csv"
text.aim = "To test #emph[nothing] at ≥5 µg -- @home."
"""


def write_cohort(place, prefix, seed):
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"PATIENT{seed}x{k:02}" for k in range(61)], name="id")
    subject = np.arange(61) // 2
    case = subject % 2
    genes = pd.DataFrame(rng.normal(size=(61, 4)), ids, [FEATURE, "-1+1", "nan", "g"]).round(3)
    genes[FEATURE] += 3 * case
    sheet = {
        "status": np.where(case, CASE, CONTROL),
        "subject": [f"DONOR{seed}x{k}" for k in subject],
        "run": np.where(subject // 2 % 2, "May", "June"),
        "age": np.where(np.arange(61) == 3, np.nan, rng.integers(20, 70, 61)),
    }
    genes.iloc[:60].to_csv(place / f"{prefix}genes.csv")
    pd.DataFrame(sheet, ids).to_csv(place / f"{prefix}samples.csv")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    place = tmp_path_factory.mktemp("PRIVATE")
    write_cohort(place, "", 1)
    write_cohort(place, "more_", 2)
    (place / "study.toml").write_text(TOML, "utf8")
    assert main(["appendix", str(place / "study.toml"), "-o", str(place / "out")]) == 0
    return place


@pytest.fixture
def moved(made, tmp_path):
    return shutil.copytree(made, tmp_path / "elsewhere")


@pytest.fixture
def quick(made, monkeypatch):
    """Skip the refit, in tests of what is done with its results."""
    fitted = appendix.read(made / "out")
    monkeypatch.setattr("mlkit.appendix.verifying.refit", lambda *_: fitted)
    monkeypatch.setattr("mlkit.appendix.folder.analyse", lambda *_: fitted)


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def pdf_text(path):
    return "".join(page.extract_text() for page in PdfReader(path).pages)


def squeezed(text):
    return "".join(text.split())


def test_the_numbers_follow_from_the_stored_predictions(made):
    found = appendix.read(made / "out")
    rows = found.predictions.query("model == 'ridge'")
    aucs = [
        roc_auc_score(fold["truth"] == CASE, fold["probability"])
        for _, fold in rows.groupby("fold")
    ]
    assert found.summary.loc["ridge", "score"] == pytest.approx(np.mean(aucs))
    assert f"{np.mean(aucs):.3f}" in pdf_text(made / "out/appendix.pdf")
    outside = found.external_predictions
    auc = roc_auc_score(outside["truth"] == CASE, outside["probability"])
    assert found.external["score"].item() == pytest.approx(auc)
    assert found.flow["samples"].tolist() == [61, 1, 60]
    assert found.folds.groupby("group")["fold"].nunique().max() == 1
    assert found.batches["count"].sum() == 60 and found.batch_held_out["batches"].item() == 2
    assert found.permutation_test["p"].item() == 1 / 5 and claims.signal(found)
    assert found.selection.index[0] == found.importance.index[0] == FEATURE
    assert set(found.importance.index) == {FEATURE, "-1+1", "nan", "g"}


def test_a_second_run_gives_the_same_bytes(made, moved):
    (moved / "out/.DS_Store").touch()
    appendix.build(moved / "study.toml", moved / "out")
    for path in (made / "out").rglob("*.*"):
        assert path.read_bytes() == (moved / path.relative_to(made)).read_bytes(), path.name


def test_users_text_stays_text(made):
    out = made / "out"
    page = (out / "appendix.html").read_text("utf8")
    cells = nbformat.read(out / "appendix.ipynb", 4).cells
    shown = "".join(o.data.get("text/html", "") for c in cells for o in c.get("outputs", []))
    forms = [html.unescape(re.sub("<[^>]*>", "", text)) for text in (page, shown)]
    for form in [*forms, pdf_text(out / "appendix.pdf")]:
        for text in (TITLE, CASE, CONTROL, FEATURE, "#emph[nothing] at ≥5 µg -- @home"):
            assert squeezed(text) in squeezed(form)
    assert squeezed(FEATURE) in squeezed(pdf_text(out / "figures/importance.pdf"))
    assert not re.search(r'(src|href)="(?!data:)', page)
    for path in (out / "results").iterdir():
        cells = pd.read_csv(path, dtype=str, header=None).stack().dropna()
        assert not cells[pd.to_numeric(cells, errors="coerce").isna()].str.match("[-+=@]").any()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_in_a_thesis(moved):
    (moved / "thesis.tex").write_text(
        r"\documentclass{report}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs,graphicx}"
        r"\begin{document}\appendix\input{out/appendix.tex}"
        r"\bibliographystyle{plain}\bibliography{out/appendix}\end{document}"
    )
    pdflatex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "thesis"]
    for command in (pdflatex, ["bibtex", "thesis"], pdflatex, pdflatex):
        done = subprocess.run(command, cwd=moved, capture_output=True, check=True)
    assert b"undefined" not in done.stdout
    assert squeezed(r"100% <b>#1</b> $x^2$ \input{a}") in squeezed(pdf_text(moved / "thesis.pdf"))


def test_latex_escapes():
    assert latex.escape(r"a_b & 5% \x ~") == r"a\_b \& 5\% \textbackslash{}x \textasciitilde{}"


def test_no_id_or_path_is_given_away(made):
    for path in (made / "out").rglob("*.*"):
        text = pdf_text(path) if path.suffix == ".pdf" else path.read_text("latin1")
        assert not re.search("PATIENT|DONOR|PRIVATE", text), path.name
    key = appendix.pseudonyms(mlkit.read_study(made / "study.toml"))
    assert set(appendix.read(made / "out").folds["sample"]) == set(key["sample"])


def test_ids_are_kept_when_asked_for():
    study = mlkit.simulate.linear(20, 3, informative=1, repeats=2).study
    plan = Plan(models=["ridge"], folds=3, repeats=1, permutations=0, show_ids=True)
    assert set(appendix.analyse(study, plan).folds["sample"]) == set(study.y.index)


def test_the_notebook_passes_nbval_and_can_refit(moved):
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "appendix.ipynb"]
    edit(moved / "out/appendix.ipynb", "REFIT = False", "REFIT = True")
    done = subprocess.run(command, cwd=moved / "out", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_verify_passes_after_a_move_and_runs_nothing_from_the_folder(moved, capsys):
    notebook = nbformat.read(moved / "out/appendix.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(f"open({str(moved / 'ran')!r}, 'w')"))
    nbformat.write(notebook, moved / "out/appendix.ipynb")
    assert main(["verify", str(moved / "out")]) == 0
    assert "extended" in capsys.readouterr().out and not (moved / "ran").exists()


def test_verify_names_a_changed_input(moved, capsys):
    edit(moved / "more_samples.csv", "June", "May")
    assert main(["verify", str(moved / "out")]) == 1
    assert "input more_samples.csv (external) has been changed" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["results/summary.csv", "appendix.tex"])
def test_verify_finds_a_changed_number_even_if_the_checksums_are_redone(moved, quick, name):
    out = moved / "out"
    score = appendix.read(out).summary.loc["ridge", "score"]
    edit(out / name, f"{score:.3f}" if name.endswith("tex") else f"ridge,{score}", "0.123")
    if name.endswith("csv"):
        edit(out / name, "0.123", "ridge,0.123")
    manifest = results.read_manifest(out)
    manifest["files"][name] = folder.checksum(out / name)
    (out / "manifest.json").write_text(json.dumps(manifest | {"checksum": results.seal(manifest)}))
    verdict = appendix.verify(out)
    assert not verdict and name in verdict.faults[0] and "0.123" in verdict.faults[0]
    assert "Other software" not in repr(verdict)


def test_verify_says_when_other_software_may_be_the_cause(moved, quick, monkeypatch):
    score = appendix.read(moved / "out").summary.loc["ridge", "score"]
    edit(moved / "out/results/summary.csv", f"ridge,{score}", "ridge,0.123")
    later = appendix.provenance.versions() | {"mlkit code": "another"}
    monkeypatch.setattr(appendix.provenance, "versions", lambda: later)
    verdict = appendix.verify(moved / "out")
    assert not verdict and "verify it with the mlkit that made it" in repr(verdict)


@pytest.mark.parametrize("spoil", ["added", "edited", "foreign", "later format"])
def test_a_folder_with_someones_work_is_left_alone(moved, spoil):
    out = moved / "out"
    if spoil == "added":
        (out / "results/notes.txt").write_text("mine")
    elif spoil == "edited":
        edit(out / "appendix.tex", "Summary", "Overview")
    elif spoil == "foreign":
        (out / "manifest.json").write_text("[]")
    else:
        edit(out / "manifest.json", '"format": 2', '"format": 3')
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    with pytest.raises(mlkit.InputError, match="your own files or edits"):
        appendix.build(moved / "study.toml", out)
    assert before == {path: path.read_bytes() for path in out.rglob("*.*")}


def test_a_killed_run_leaves_nothing(moved):
    script = (
        "import os; from mlkit.appendix import folder, read;"
        "from mlkit.appendix.renderers import web;"
        "folder.analyse = lambda *_: read('out'); web.write = lambda *_: os._exit(9);"
        "folder.build('study.toml', 'new')"
    )
    before = sorted(moved.rglob("*"))
    assert subprocess.run([sys.executable, "-c", script], cwd=moved).returncode == 9
    assert sorted(moved.rglob("*")) == before


def test_validating_on_the_training_samples_is_refused(moved, capsys):
    (moved / "study.toml").write_text(TOML.replace("more_", ""), "utf8")
    assert main(["appendix", str(moved / "study.toml"), "-o", str(moved / "new")]) == 2
    assert "training samples" in capsys.readouterr().err and not (moved / "new").exists()


@pytest.mark.parametrize(
    ("low", "p", "said"),
    [
        (0.6, 0.01, "The features tell more about “status” than is told by age"),
        (0.6, 0.2, "were not shown to tell more.*is no test"),
        (0.4, 0.01, "The features tell more.*how well this model predicts is uncertain"),
        (0.4, 0.2, "were not shown to tell more.*only that none was found"),
    ],
)
def test_the_headline_rests_on_the_signal_test_alone(made, low, p, said):
    found = appendix.read(made / "out")
    found.signal[["p", "score", "low"]] = p, 0.7, low
    assert re.search(said, claims.headline(found)) and claims.signal(found) == (p < 0.05)
    assert re.search(r"0\.700 .* when adjusted for them, and .* when not", claims.headline(found))


def test_a_confounded_study_claims_nothing():
    study = mlkit.simulate.linear(40, 5, auc=0.99).study
    study = study.replace(metadata=study.metadata.assign(run=study.y), batch="run")
    found = appendix.analyse(study, Plan(models=["ridge"], repeats=1))
    assert "cannot be told apart from run" in claims.headline(found) and not claims.signal(found)
    assert (found.importance["q"] == 1).all() and sections.document(found).sections["Batch check"]


def test_a_model_is_called_better_only_after_adjustment(made):
    found = appendix.read(made / "out")
    found.differences.loc["lasso", ["difference", "p", "p_holm"]] = 0.1, 0.02, 0.06
    assert "No other model was shown to be better" in claims.rivals(found)
    found.differences.loc["lasso", "p_holm"] = 0.04
    assert "Lasso did better than the primary" in claims.rivals(found)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("folds = 3", "folds = 3", "[external]"),
        ("folds = 3", "folds = 16", "Use folds=15"),
        ('"lasso"', '"laso"', "lasso"),
        ('group = "subject"', 'group = "False"', "seems to name their subjects"),
    ],
)
def test_check_says_what_an_appendix_would_meet(moved, capsys, old, new, said):
    edit(moved / "study.toml", old, new)
    code, (out, err) = main(["check", str(moved / "study.toml")]), capsys.readouterr()
    assert said in out + err and code == (2 if new != old else 0)


def test_the_cohort_table_shows_sequencing_depth():
    study = mlkit.datasets.load("twins")
    rows = samples.cohort(study).set_index(["variable", "class"])["median"]
    [(name, counts)] = study.tables.items()
    for row, values in [("reads", counts), ("taxa seen", counts > 0)]:
        expected = values.sum(axis=1).groupby(study.y).median()
        assert rows[f"{name}: {row}"].to_dict() == expected.to_dict()


def test_several_sources_and_classes_get_their_sections(made, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(36) % 3
    tables = {name: pd.DataFrame(rng.normal(size=(36, 2)) + y[:, None]) for name in "ab"}
    study = mlkit.Study(tables, pd.DataFrame({"grade": y}), "grade", group=None, outcome="classes")
    found = appendix.analyse(study, Plan(models=["mkl"], folds=3, repeats=1, permutations=0))
    stored = appendix.read(made / "out").manifest
    found.manifest |= {key: stored[key] for key in ("inputs", "versions")}
    found.write(tmp_path)
    document = sections.document(appendix.read(tmp_path))
    assert {"integration", "sources", "weights"} <= set(document.labels)
    assert all(figure.png for figure in document.figures)


def test_check_lists_other_class_names_and_too_many_samples(moved, capsys):
    sheet = moved / "more_samples.csv"
    sheet.write_text(sheet.read_text("utf8").replace(CONTROL, "healthy"), "utf8")
    assert main(["check", str(moved / "study.toml")]) == 2
    assert "Give both the same labels" in "".join(capsys.readouterr())
    with pytest.raises(mlkit.InputError, match="16,800 samples would need"):
        checked(mlkit.simulate.linear(21_000, 5).study, Plan(), None)


def test_a_patient_column_reaches_no_page():
    rng, subject = np.random.default_rng(0), [f"DONOR{k // 3}" for k in range(60)]
    table = pd.DataFrame({"age": rng.normal(size=60), "patient": subject})
    sheet = pd.DataFrame({"y": np.arange(60) // 3 % 2, "s": subject})
    study = mlkit.Study({"t": table}, sheet, "y", group="s", positive=1, kinds={"t": "clinical"})
    found = appendix.analyse(study, Plan(models=["lasso"], folds=3, repeats=1, permutations=0))
    assert not [name for name, table in found.tables.items() if "donor" in table.to_csv().lower()]
