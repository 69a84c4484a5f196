"""The one description of an appendix's pages, and the sections that say what was found."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from mlkit import plots
from mlkit.appendix.analysis.run import MOST_SHUFFLED
from mlkit.appendix.results import Results
from mlkit.appendix.text import claims, methods
from mlkit.appendix.text.blocks import (
    Block,
    Document,
    Figure,
    Paragraph,
    Table,
    estimate,
    listed,
    number,
    p_value,
    plain,
    ref,
)
from mlkit.evaluation.shuffling import PermutationTest

TOP = 15
MEASURES = {
    "average_precision": "AP",
    "sensitivity": "Sens.",
    "specificity": "Spec.",
    "brier": "Brier",
}
KEY = "AP: average precision. Sens.: sensitivity. Spec.: specificity."


def document(results: Results) -> Document:
    """Describe the pages. A section with nothing to say is left out."""
    sections = {
        "Summary": summary,
        "Samples": methods.samples,
        "Methods": methods.methods,
        "Performance": performance,
        "Features": features,
        "Integration": integration,
        "Batch check": batch,
        "External validation": external,
        "Limitations": methods.limitations,
        "Reproducing the analysis": methods.rerunning,
    }
    written = {heading: list(filter(None, write(results))) for heading, write in sections.items()}
    return Document(plain(results.study.title), {h: b for h, b in written.items() if b})


def summary(results: Results) -> Iterator[Block]:
    study, tables = results.study, results.measurements["features"]
    primary = results.plan.primary
    yield from methods.authors(results, "aim")
    groups = f", in {study.groups:,} groups" if study.groups else ""
    sizes = listed(f"“{name}” ({count:,} features)" for name, count in tables.items())
    yield Paragraph(
        "Question.",
        f"Can the label “{study.target}” ({' or '.join(study.classes)}) be predicted from the "
        f"{'tables' if len(tables) > 1 else 'table'} {sizes}? There were {study.samples:,} "
        f"samples{groups}. {_positive(results)} The primary model, {primary}, was "
        f"{results.methods.loc[primary, 'description']}. Other models are defined under Methods.",
    )
    yield Paragraph("Result.", claims.headline(results))
    found = [
        claims.rivals(results),
        claims.integration(results) if "integration" in results.tables else "",
        claims.baseline(results, "covariates"),
        claims.baseline(results, "batch"),
        claims.external(results),
    ]
    yield " ".join(filter(None, found))


def performance(results: Results) -> Iterator[Block]:
    plan, positive = results.plan, _positive(results)
    yield (
        f"{ref('summary')} and {ref('scores')} give each model's held-out scores, and "
        f"{ref('baselines')} compares the baselines with the primary model. "
        f"{claims.below_chance(results)}"
    ).strip()
    count = plan.folds * plan.repeats
    caption = f"Held-out performance, as the mean of {count} folds. {positive} {KEY}"
    yield _scores("summary", caption, results.summary, plan.primary)
    height = 1.2 + 0.22 * len(results.summary)
    yield Figure("scores", f"AUC of each model. {positive}", partial(plots.scores, results), height)
    caption = f"AUC less that of {plan.primary}, paired by fold."
    yield _differences("baselines", f"Each baseline's {caption}", results.baselines)
    if "differences" in results.tables:
        yield (
            f"{ref('differences')} does the same for the other models. {claims.rivals(results)} "
            "A difference that was not shown may still exist, anywhere within its interval. The "
            "highest of several scores is flattered by having been picked."
        )
        yield _differences("differences", f"Each model's {caption}", results.differences)
    if len(results.models) > 1 and not claims.signal(results):
        yield f"{ref('against_chance')} tests each model against chance."
        caption = "Each model's AUC less that of chance, 0.5."
        yield _differences("against_chance", caption, results.against_chance)
    yield (
        f"{ref('curves')} shows how sensitivity trades against specificity, and whether the "
        "primary model's probabilities can be taken at face value."
    )

    def curves(left: Axes, right: Axes) -> None:
        plots.roc(results, results.models[:6], left).set_ylabel("sensitivity")
        plots.calibration(results, plan.primary, right).set_xlabel("predicted probability")

    caption = (
        "Left: ROC curves, averaged over folds; the diagonal is chance. Right: held-out "
        f"predictions of {plan.primary}, in up to six groups of equal size; calibrated ones lie on "
        f"the diagonal. {positive}"
    )
    yield Figure("curves", caption, curves, 3.7, panels=2)
    if plan.permutations:
        observed, p = results.permutation_test.iloc[0]
        null = results.permutations["score"].to_numpy()
        yield (
            f"With the real labels{', in the first repeat' * (plan.repeats > 1)}, "
            f"{plan.primary} scored {number(observed)}. With shuffled labels "
            f"it scored from {number(null.min())} to {number(null.max())}, and "
            f"{round(p * (len(null) + 1)) - 1 or 'none'} of the {len(null):,} shuffles did at "
            f"least as well as the real labels ({ref('permutations')})."
        )
        draw = partial(plots.permutations, PermutationTest(observed, null, p))
        yield Figure("permutations", f"The permutation test of {plan.primary}.", draw, 2.4)


def features(results: Results) -> Iterator[Block]:
    if not claims.signal(results):
        yield "The primary model was not shown to beat chance, so no feature below is a finding."
    if "selection" in results.tables:
        yield from _selection(results)
    if "importance" in results.tables:
        table, name = results.importance, results.plan.primary
        yield (
            f"{ref('importance')} shows what {name} lost when one feature at a time was shuffled "
            "among the held-out samples, over one set of folds. The loss was positive in every "
            f"fold for {(table['min'] > 0).sum() or 'none'} of the {len(table):,} features. This "
            "is a description, not a test, and correlated features hide each other."
        )
        caption = f"Permutation importance in {name}, for up to {TOP} features."
        height = 1.2 + 0.22 * min(len(table), TOP)
        yield Figure("importance", caption, partial(plots.importance, table, top=TOP), height)
    elif "selection" not in results.tables:
        yield (
            f"No feature is reported: no model selected any, and there were over {MOST_SHUFFLED} "
            "to shuffle one by one."
        )


def _selection(results: Results) -> Iterator[Block]:
    table, top = results.selection, results.selection.head(TOP)
    if table.empty:
        yield "The sparse model kept no feature in any fold."
        return
    name, study, kinds = table["model"].iloc[0], results.study, set(results.measurements["kind"])
    yield (
        f"Over all folds, {name} kept {len(table):,} of the "
        f"{results.measurements['features'].sum():,} features at least once, "
        f"{(table['frequency'] >= 0.5).sum():,} in at least half of the folds, and "
        f"{(table['frequency'] == 1).sum():,} in all ({ref('selection')}). Training sets overlap, "
        "so even a chance association can be kept often, and of two correlated features the "
        "model may keep either."
        + " These are candidates for another study, not tested effects."
        * claims.signal(results)
    )
    cells = {
        "Kept": top["frequency"].map("{:.0%}".format),
        "Coefficient": top["coefficient"].map(partial(number, sign="+")),
        "SD": top["sd"].map(number),
    }
    towards = f"Positive values point to “{study.positive}”."
    counted = " A SNP counts the allele that its file does." * ("genotype" in kinds)
    if "level" in top and top["level"].any():
        cells = {"Level": top["level"]} | cells
        counted += " A category is scored as 1 at the level shown, and 0 otherwise."
    if "class" in top:
        cells["Class"] = top["class"]
        towards = "Each is for the class, set against the rest, in which it is largest in size."
    caption = (
        f"The features that {name} kept most often. Coefficients are log-odds per standard "
        "deviation of the prepared feature, as the mean and standard deviation (SD) over folds. "
        + towards
        + counted
    )
    shown = pd.DataFrame(cells).rename_axis("Feature")
    yield Table("selection", caption, shown, ("Level", "Class"))


def integration(results: Results) -> Iterator[Block]:
    if "integration" not in results.tables:
        return
    yield (
        f"{ref('integration')} sets each way of combining the tables against the best single "
        f"table, which was itself chosen inside each training set. {claims.integration(results)}"
    )
    caption = "AUC of each way of combining the tables, less that of best_source."
    yield _differences("integration", caption, results.integration)
    yield (
        f"{ref('weights')} shows the weight that mkl gave each table in each fold. A weight alone "
        f"is not evidence, so mkl was also refitted without each table ({ref('sources')}). "
        f"{claims.sources(results)}"
    )
    table = results.sources
    cells = {
        "AUC alone": table["alone"].map(number),
        "Weight (SD)": [f"{row.weight:.2f} ({row.weight_sd:.2f})" for row in table.itertuples()],
        "Loss (95% interval)": table.apply(estimate, axis=1, column="loss"),
        "Adjusted p": table["p_holm"].map(p_value),
    }
    caption = "Each table's AUC alone, its weight in mkl, and the AUC that mkl lost without it."
    yield Table("sources", caption, pd.DataFrame(cells).rename_axis("Table"))
    weights = results.weights.pivot(index=["repeat", "fold"], columns="source", values="weight")
    height = 1.0 + 0.3 * min(len(table), TOP)
    yield Figure("weights", "Kernel weights in mkl.", partial(plots.weights, weights), height)


def batch(results: Results) -> Iterator[Block]:
    study = results.study
    if not study.batch:
        return
    text = (
        f"{ref('batches')} shows how the classes fall across batches. Nothing was corrected for "
        f"batch. {claims.baseline(results, 'batch')} "
    )
    if "batch_held_out" in results.tables:
        row = results.batch_held_out.iloc[0]
        yield text + (
            f"With each of the {row['batches']:.0f} batches that hold every class left out in "
            f"turn, {results.plan.primary} had an AUC of {estimate(row)}."
        )
    else:
        yield text + "Too few batches hold every class for one to be left out at a time."
    counts = results.batches.pivot(index="batch", columns="class", values="count")[study.classes]
    caption = f"Samples in each batch ({study.batch}), by {study.target}."
    yield Table("batches", caption, counts.rename_axis("Batch"))


def external(results: Results) -> Iterator[Block]:
    if "external" not in results.tables:
        return
    row, total = results.external.iloc[0], results.measurements["features"].sum()
    text = (
        f"The primary model was tuned and fitted on all {results.study.samples:,} samples, and "
        f"applied unchanged to another cohort ({ref('external_flow')} and "
        f"{ref('external_cohort')}). That cohort has {row['features']:,.0f} of the {total:,} "
        f"features{'' if row['features'] == total else '; absent taxa were counted as zero'}. "
        f"{claims.external(results)} Its standard error is the jackknife's, leaving out one group "
        f"at a time, and it is bent and bounded as under Methods. "
        f"{ref('external')} has the other measures."
    )
    if row["shared_ids"]:
        text += (
            f" The cohorts have {row['shared_ids']:,.0f} sample IDs in common, but no new "
            "sample is a copy of a training sample."
        )
    yield text
    yield methods.flow("external_flow", "External sample flow.", results.external_flow)
    rows, positive = results.external_cohort, results.study.positive
    yield methods.cohort("external_cohort", "The external samples.", rows, positive)
    yield _scores("external", f"External performance. {_positive(results)} {KEY}", results.external)


def _positive(results: Results) -> str:
    if results.study.positive is None:
        return "Each class is set against the rest, and the results averaged."
    return f"The positive class is “{results.study.positive}”."


def _scores(key: str, caption: str, table: pd.DataFrame, primary: str = "") -> Table:
    cells = table[list(MEASURES)].map(number).rename(columns=MEASURES)
    cells.insert(0, "AUC (95% interval)", table.apply(estimate, axis=1))
    cells.loc[cells.index == "chance", "AUC (95% interval)"] = number(0.5)
    return Table(key, caption, cells.rename({primary: f"{primary} (primary)"}).rename_axis("Model"))


def _differences(key: str, caption: str, table: pd.DataFrame) -> Table:
    cells = {
        "Difference (95% interval)": table.apply(estimate, axis=1, column="difference"),
        "p": table["p"].map(p_value),
        "Adjusted p": table["p_holm"].map(p_value),
    }
    return Table(key, caption, pd.DataFrame(cells).rename_axis("Model"))
