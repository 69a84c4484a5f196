"""The sections on batches or pooled cohorts, and on cohorts that were kept for validation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from mlkit.appendix.results import Results
from mlkit.appendix.text import claims, methods, tables
from mlkit.appendix.text.blocks import Block, Figure, Table, estimate, number, ref
from mlkit.appendix.text.outcomes import wording
from mlkit.plots.style import literal


def batch(results: Results) -> Iterator[Block]:
    study, score = results.study, results.study.outcome.score
    if not study.batch:
        return
    left_out = claims.batch_left_out(results) or "Too few batches can be scored to leave each out."
    yield (
        f"{ref('batches')} shows how the samples fall across “{study.batch}”. The features were "
        "not corrected for it, so any unadjusted score may owe something to the batch, which "
        f"alone scored {estimate(results.summary.loc['batch'])}. {left_out}"
    )
    rows = results.batches
    counts = rows.pivot(index="batch", columns="class", values="count")[rows["class"].unique()]
    caption = f"Samples in each batch (“{study.batch}”)."
    if "transfer" in results.tables:
        matrix = results.transfer.pivot(index="trained", columns="tested", values="score")
        counts["Within"] = pd.Series({name: matrix.at[name, name] for name in matrix}).map(_cell)
        caption += (
            f" Within: the primary model's {score.name}, cross-validated in that batch alone."
        )
    if "batch_scores" in results.tables:
        left_out_scores = results.batch_scores.set_index("batch")["score"]
        counts["Left out"] = left_out_scores.reindex(counts.index).map(_cell)
        caption += f" Left out: its {score.name} there, when trained on all the others."
    yield Table("batches", caption, counts.rename_axis("Batch"))
    if "transfer" in results.tables:
        yield (
            f"{ref('transfer')} shows how well what is learned in one batch carries to another. "
            "These scores have no intervals, and those of a small batch can be far out by luck."
        )
        caption = (
            f"The primary model's {score.name}, trained on one batch and tested on another. The "
            "diagonal is cross-validated."
        )
        if matrix.isna().any(axis=None):
            caption += " A batch too small to train on or to score is blank."
        draw = partial(_transfer, matrix, score.name, score.chance)
        yield Figure("transfer", caption, draw, 1.3 + 0.4 * len(matrix), width=6.0)


def _transfer(matrix: pd.DataFrame, score: str, chance: float, ax: Axes) -> None:
    shading = {"cmap": "Blues", "vmin": chance, "vmax": 1, "cbar_kws": {"label": score}}
    cells = matrix.rename(index=literal, columns=literal)
    sns.heatmap(cells, annot=True, fmt=".2f", ax=ax, **shading)
    ax.set(xlabel="tested on", ylabel="trained on")
    ax.tick_params(axis="y", rotation=0)


def external(results: Results) -> Iterator[Block]:
    if "external" not in results.tables:
        return
    yield (
        f"The primary model was tuned and fitted on all {results.study.samples:,} samples, and "
        "applied unchanged to other samples, none of which was a copy of a training sample or came "
        "from a training subject. The standard error of each score is the jackknife's, leaving out "
        "one group at a time. These scores are not adjusted for nuisance variables."
    )
    for count, name in enumerate(results.external["cohort"]):
        own = {
            key.removeprefix("external").lstrip("_"): table[table["cohort"] == name]
            for key, table in results.tables.items()
            if key.startswith("external")
        }
        yield from _one_cohort(results, name, own, f"external{count + 1 if count else ''}")


def _one_cohort(
    results: Results, name: str, own: dict[str, pd.DataFrame], key: str
) -> Iterator[Block]:
    words, total, row = wording(results), results.measurements["features"].sum(), own[""].iloc[0]
    absent = "" if row["features"] == total else "; absent taxa were counted as zero"
    yield (
        f"The cohort “{name}” ({ref(key + '_flow')} and {ref(key + '_cohort')}) has "
        f"{row['features']:,.0f} of the {total:,} features{absent}. The primary model scored "
        f"{estimate(row)} there ({ref(key)} and {ref(key + '_curves')})."
    )
    yield methods.flow(f"{key}_flow", f"Sample flow in “{name}”.", own["flow"][["samples"]])
    yield methods.cohort(f"{key}_cohort", f"The samples of “{name}”.", own["cohort"], results)
    scored = {results.plan.primary: own["predictions"]}
    if len(own.get("baseline", ())):
        scored["covariates"] = own["baseline_predictions"]
    summary = pd.concat([own[""], own.get("baseline")])
    yield tables.scores(key, f"Performance in “{name}”. {words.key}", summary, results)
    predictions = pd.concat(rows.assign(model=m, repeat=0, fold=0) for m, rows in scored.items())
    its_own = {"summary": summary, "predictions": predictions}
    view = replace(results, tables=results.tables | its_own)
    draw = partial(words.draw, view, list(scored))
    yield Figure(f"{key}_curves", f"Predictions in “{name}”. {words.figure}", draw, 3.7, panels=2)


def _cell(value: float) -> str:
    return "–" if pd.isna(value) else number(value)
