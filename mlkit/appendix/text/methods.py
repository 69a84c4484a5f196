"""The sections that say what was done: samples, methods, limitations and how to rerun."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from mlkit.appendix.results import Results
from mlkit.appendix.text.blocks import Block, Paragraph, Table, cite, listed, plain, ref, rounded
from mlkit.appendix.text.outcomes import wording
from mlkit.models.tuned import RACE
from mlkit.study.depth import SEQUENCED
from mlkit.study.nuisance import in_words

LEADS = {"laboratory": "Laboratory methods"}
SOFTWARE = ["Python", "mlkit", "NumPy", "SciPy", "pandas", "scikit-learn"]


def authors(results: Results, *keys: str) -> Iterator[Block]:
    """Yield what the author wrote under each of `keys`."""
    for key in keys:
        texts = filter(str.strip, re.split(r"\n\s*\n", results.plan.text.get(key) or ""))
        for count, text in enumerate(texts):
            lead = "" if count or key == "limitations" else f"{LEADS.get(key, key.title())}."
            yield Paragraph(lead, " ".join(plain(text).split()))


def samples(results: Results) -> Iterator[Block]:
    study, tables = results.study, results.measurements
    if origin := results.manifest.get("inputs", {}).get("origin"):
        yield Paragraph("Source of the data.", origin)
    yield from authors(results, "eligibility", "ethics", "laboratory")
    unit = "The samples were declared to be independent of each other."
    if study.group:
        unit = f"Samples with the same “{study.group}” formed a group, which was never divided."
    if related := study.related:
        unit = (unit if study.group else "") + (
            f" The features showed {related:,} further pairs of samples to be copies, near copies "
            "or first-degree relatives, and each pair was kept in one group."
        )
    left_out = len(results.flow) > 2
    account = f"{ref('flow')} accounts for" if left_out else "The analysis used"
    yield (
        f"{account} every sample in the files. {ref('measurements')} describes the measurements, "
        f"and {ref('cohort')} the samples. {unit.strip()} {wording(results).follow_up}"
    )
    if left_out:
        yield flow("flow", "Sample flow.", results.flow)
    cells = tables.astype(dict.fromkeys(["features", "samples", "missing"], object)).map(_count)
    caption = "Tables of features: the analysed samples that each holds, and its missing values."
    yield Table("measurements", caption, _titled(cells), ("Kind", "Units"))
    by = f", by “{study.target}”" if study.classes else ""
    yield cohort("cohort", f"The samples{by}.", results.cohort, results)


def flow(key: str, caption: str, steps: pd.DataFrame) -> Table:
    if len(steps) > 3:
        caption += " A sample is counted under the first reason that applied to it."
    return Table(key, caption, _titled(steps.map(_count)))


def cohort(key: str, caption: str, rows: pd.DataFrame, results: Results) -> Table:
    """Set the classes side by side or, if there are many, one under another."""
    totals = rows[(rows["variable"] == "") & (rows["level"] == "samples")].set_index("class")
    columns: dict[str, dict[str, str]] = {}
    for row in rows.to_dict("records"):
        name, level, count = row["variable"], row["level"], row["count"]
        if not name:
            heading, cell = level.title(), f"{count:,.0f}"
        elif level:
            heading = f"{name}: {level}"
            cell = f"{count:,.0f} ({count / totals.loc[row['class'], 'count']:.0%})"
        else:
            median, lower, upper = (rounded(row[k], 3) for k in ("median", "lower", "upper"))
            heading, cell = name, f"{median} ({lower} to {upper})"
        label = row["class"] + (" (positive)" if row["class"] == results.study.positive else "")
        columns.setdefault(label, {})[heading] = cell.replace("nan (nan to nan)", "–")
    cells = pd.DataFrame(columns)
    if len(columns) > 4:
        headings = [f"{column}, {row}" for column in cells for row in cells.index]
        cells = cells.unstack().to_frame("").set_axis(headings)
    if len(levels := rows.loc[rows["variable"] != "", "level"]):
        forms = {True: "the median (quartiles)", False: "samples (percentage of the column)"}
        caption += f" Cells give {', or '.join((levels == '').map(forms).unique())}."
        caption += "" if (levels == "(missing)").any() else " No value here is missing."
    return Table(key, caption, cells)


def methods(results: Results) -> Iterator[Block]:
    plan, study, words = results.plan, results.study, wording(results)
    whole = " No split, inner or outer, divided a group." if study.groups else ""
    inner = " or ".join(map(str, study.inner_folds))
    raced = (
        f" Where the first inner fold held {RACE} independent samples (of each class, or with an "
        "event), an SVM or a sparse regression tried only that fold's best few values in the rest."
    ) * ((study.groups or study.samples) >= RACE * min(study.inner_folds, default=plan.folds))
    yield Paragraph(
        "Design.",
        f"Every model was scored on the same {plan.folds} folds, balanced on {words.folds} and "
        f"drawn {_times(plan.repeats)} from seed {plan.seed}. Any hyperparameter was chosen within "
        f"each training set, by the highest mean score over {inner} inner folds (of equals, the "
        f"simplest), so that the held-out samples had no part in tuning"
        f"{cite('cawley2010')}.{raced}{whole}",
    )
    yield from _preparation(results)
    yield from _models(results)
    yield Paragraph(
        "Measures.",
        f"Measures were computed in each held-out fold, and then averaged. {words.methods}",
    )
    yield Paragraph(
        "Uncertainty.",
        "Folds share training samples, so standard errors were widened to allow for "
        f"the overlap{cite('nadeau2003')}. Intervals and tests use the t distribution with "
        f"{study.degrees_of_freedom} degrees of freedom. {words.interval} "
        "Models were compared fold by fold, with two-sided tests at the 5% level. Folds can agree "
        "by luck, so the half-width of a difference's interval was taken as at least 0.5 divided "
        f"by the number of {'groups' if study.groups else 'samples'}{words.units}, and p was "
        "raised to match. The p-values in each table were adjusted together by Holm's "
        f"method{cite('holm1979')}; the intervals were not.",
    )
    if "signal" in results.tables:
        yield from _signal(results)
    if plan.permutations:
        yield Paragraph("Permutations.", _permutation(plan, study))


def _signal(results: Results) -> Iterator[Block]:
    study, resamples = results.study, results.signal["resamples"].item()
    text = "No nuisance variable was declared or found, so the outcome was only centred."
    if nuisance := in_words(study.adjusted_for):
        text = (
            f"The outcome was modelled from the nuisance variables ({listed(nuisance)}), and they "
            "were projected out of the features. Any number entered as a linear spline, with any "
            "missing value set to the median and marked by an indicator."
        )
    text += (
        " Three kinds of statistic were taken of the residuals: their correlation with held-out "
        "kernel ridge predictions, their largest correlation with any one feature, and the sum of "
        "the sixth powers of those correlations. The smallest of their p-values was set against "
        f"{resamples:,.0f} outcomes drawn with no signal{', group by group' * bool(study.groups)}. "
        "A signal is claimed only if p is at most 0.05."
    )
    if nuisance:
        weighted = ", and each sample was weighted by the size of its residual"
        text += (
            " For the adjusted score, the nuisance variables' part was taken out of the held-out "
            f"predictions by least squares{weighted * bool(study.classes)}."
        )
    if nuisance and study.outcome.kind == "numeric":
        text += (
            " What remained was shrunk by its slope in the other folds. An adjusted R² is a "
            "proportion of the variance that the nuisance variables leave."
        )
    if study.covariates:
        text += (
            " What the features add to the covariates was found by fitting one model, on the same "
            "folds, to both and to the covariates alone."
        )
    yield Paragraph("The test of a signal.", text)
    text = (
        "Each feature's ranks were tested against the same residuals by a score test"
        f"{' that counts each group once' * bool(study.groups)}, with control of the false "
        f"discovery rate{cite('benjamini1995')}."
    )
    if results.measurements["kind"].isin(SEQUENCED).any():
        text += (
            " Abundances and counts were taken relative to the geometric mean of the common "
            "features, if there were eight or more. A feature that moved with that mean also had "
            "to pass the test when adjusted for it."
        )
    yield Paragraph("Single features.", text)


def _preparation(results: Results) -> Iterator[Block]:
    text = "Each step below was learned afresh for every fold, from its training samples "
    text += "alone. To standardise is to scale to mean 0 and variance 1, with missing values at 0."
    if results.preparation["steps"].str.contains("RBF").any():
        text += " RBF stands for radial basis function; in its gamma, p counts the features."
    if any("thinned to at most" in remark for remark in results.study.remarks):
        text += (
            " Before those steps, reads were thinned at random to the fifth percentile of the "
            f"whole study's depths; {ref('cohort')} describes them as they were in the files."
        )
    yield Paragraph("Preprocessing.", text)
    shared = results.preparation.groupby(["table", "steps"], sort=False)["model"].agg(
        lambda names: listed(map(results.title, names))
    )
    by_steps = shared.reset_index().groupby(["model", "steps"], sort=False)["table"]
    for (models, steps), tables in by_steps:
        yield f"In {listed(map('“{}”'.format, tables))}, for {models}: {steps}."
    text = ""
    if results.preparation["steps"].str.contains("the kernel was").any():
        text += " Each table's own kernel was centred, and scaled to variance 1."
    kinds = results.measurements["kind"].tolist()
    if len(kinds) > 1 and "abundance" in kinds and "mkl" in results.summary.index:
        text += (
            " Since Sparse MKL's kernel on abundances uses the labels, its weights were learned on "
            "each half of a training set with kernels built from the other half's labels, and "
            "averaged."
        )
    if "gp_mkl" in results.summary.index:
        text += (
            " A third of a Gaussian process's prediction came from a second RBF kernel, which "
            "weighted each feature by the sixth power of its correlation with the training outcome."
        )
        if "genotype" in kinds:
            text += " It took in each SNP's dominance deviation too, at a quarter of that weight."
    if (results.measurements["samples"] < results.study.samples).any():
        text += (
            " A sample that lacked a table was put at that table's training mean; in late "
            "integration, that table's model abstained."
        )
    yield text.strip()


def _models(results: Results) -> Iterator[Block]:
    def sentence(roles: str) -> str:
        rows = results.methods[results.methods["role"].isin(roles.split())]
        names = rows.reset_index().groupby(["description", "reference"], sort=False)["model"]
        parts = (f"{listed(map(results.title, n))}: {text}{cite(key)}." for (text, key), n in names)
        return " ".join(parts)

    grids, primary = results.grids, results.title(results.plan.primary)
    tuned = f" {ref('grids')} gives the hyperparameters tried and chosen." if len(grids) else ""
    yield Paragraph(
        "Models.",
        f"The primary model, {primary}, was fixed by the settings of the run, not picked from its "
        f"results.{tuned} {sentence('model')}",
    )
    yield Paragraph("Baselines.", sentence("baseline"))
    if added := sentence("integration source"):
        yield Paragraph("Integration.", f"These were fitted too. {added}")
    if tuned:
        cells = {
            "Tuned": grids["setting"],
            "Values": grids["values"],
            "From": grids["lowest"].map(rounded),
            "To": grids["highest"].map(rounded),
            "Median choice": grids["chosen"].map(rounded),
            "Lowest": grids["at_lowest"],
            "Highest": grids["at_highest"],
        }
        caption = (
            "Hyperparameters tried and chosen. A larger C is a weaker penalty. Grids that are "
            "scaled to the data differ between folds, and their whole span is given. The last two "
            f"columns count the folds, of {results.plan.folds * results.plan.repeats}, that chose "
            "an end of the grid."
        )
        table = pd.DataFrame(cells).set_axis(grids["model"].map(results.title).rename("Model"))
        yield Table("grids", caption, table, ("Tuned",))


def _permutation(plan: Any, study: Any) -> str:
    how = "between samples"
    if study.groups:
        how = "between whole groups"
        how += ", or within those whose outcome varies" * study.labels_vary_in_groups
    within = ", and never from one batch to another" if study.batch else ""
    return (
        f"The outcome was shuffled {_times(plan.permutations)}, {how}{within}. Each time, one "
        "repeat of the whole procedure, tuning included, was run for the primary "
        f"model{cite('ojala2010')}."
    )


def limitations(results: Results) -> Iterator[Block]:
    yield from authors(results, "limitations")
    text = (
        "Cross-validation estimates how a procedure would do on new samples like these, from the "
        "same populations and laboratories. The intervals are approximate. They allow neither "
        "for anything done to the tables before they were read, nor for other analyses of the same "
        "samples. Predicting an outcome does not show what causes it."
    )
    if "external" not in results.tables:
        text += " No cohort was kept aside for external validation."
    if not results.study.batch:
        text += " No batch was declared, so batch effects were not checked."
    if not results.study.covariates:
        text += " No covariate was declared, so none was checked as a confounder."
    yield text


def rerunning(results: Results) -> Iterator[Block]:
    if not {"versions", "inputs"} <= set(results.manifest):  # they came from no files
        return
    versions, files = results.manifest["versions"], results.manifest["inputs"]["files"]
    text = (
        "These pages were generated from one run, with "
        f"{listed(f'{name} {versions[name.lower()]}' for name in SOFTWARE)}"
        f"{cite('pedregosa2011')}. The folder that holds them also has every table, out-of-fold "
        "prediction and fold assignment in results/, and the version of every package in "
        f"requirements.txt. Given the files in {ref('inputs')}, the command “mlkit verify” checks "
        "them, repeats the analysis, and compares every number."
    )
    if "signal" in results.tables and "study" in results.manifest["inputs"]:
        text += " README.txt has one command that installs the code, from code/, and does that."
    yield text
    cells = pd.DataFrame(files).set_index("name")["sha256"].str[:16].to_frame("SHA-256")
    caption = "Input files, with the first 16 digits of their checksums."
    yield Table("inputs", caption, cells.rename_axis("File"), ("SHA-256",))


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=str.title).rename_axis(str(table.index.name).title())


def _count(value: object) -> str:
    return value if isinstance(value, str) else f"{value:,}"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
