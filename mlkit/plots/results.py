"""Figures of a `Comparison`. Those that take `Scored` also draw an appendix's results."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any, Protocol

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from sklearn.metrics import precision_recall_curve, roc_curve

from mlkit.errors import InputError
from mlkit.evaluation.comparison import Comparison
from mlkit.evaluation.shuffling import PermutationTest
from mlkit.names import look_up
from mlkit.plots.style import GREY, INK, MARKERS, axes, colour, colours, literal, shortened

Names = str | Sequence[str] | None
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2))]
GRID = np.linspace(0, 1, 201)


class Scored(Protocol):
    """The tables of a `Comparison`, and its study's `target`, `classes` and `positive`."""

    @property
    def study(self) -> Any: ...
    @property
    def models(self) -> list[str]: ...
    @property
    def summary(self) -> pd.DataFrame: ...
    @property
    def scores(self) -> pd.DataFrame: ...
    @property
    def predictions(self) -> pd.DataFrame: ...


def scores(result: Scored, ax: Axes | None = None, models: Names = None) -> Axes:
    """Draw each model's mean score and 95% interval, over a faint dot for each fold.

    >>> import mlkit
    >>> result = mlkit.compare(mlkit.simulate.linear(n=40, p=5).study, "ridge", repeats=1)
    >>> [label.get_text() for label in scores(result).get_yticklabels()]
    ['ridge']
    """
    shown = _names(result, models) if models else result.summary.index.drop("chance")
    table, score = result.summary.loc[shown], result.study.outcome.score
    ax = _intervals(table["score"], table, ax, getattr(result, "title", str))
    for place, name in enumerate(table.index):
        folds = result.scores.loc[result.scores["model"] == name, "score"]
        ax.plot(folds, np.full(len(folds), -place - 0.25), ".", color=GREY, ms=3, alpha=0.6)
    ax.axvline(score.chance, color=GREY, ls=":")
    ax.set_xlabel(
        f"{score.name}, {_question(result)}\nmean and 95% interval; dots: folds; dotted: chance"
    )
    return ax


def differences(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the intervals of `result.differences()`, `result.integration` or `result.sources`."""
    ax = _intervals(table["loss" if "loss" in table else "difference"], table, ax)
    ax.axvline(0, color=GREY, ls=":")
    score = table.attrs.get("score", "score")
    what = f"{score} lost without the source" if "loss" in table else f"difference in {score}"
    ax.set_xlabel(f"{what}, with 95% interval")
    return ax


def roc(result: Scored, models: Names = None, ax: Axes | None = None) -> Axes:
    """Draw ROC curves, each the mean over folds (and over classes, if more than two)."""
    ax = axes(ax, 4.6, 5.0)
    for (name, shade), dashes in zip(colours(_names(result, models)).items(), cycle(DASHES)):
        curves = [np.interp(GRID, *roc_curve(*pair)[:2]) for pair in _one_versus_rest(result, name)]
        label = f"{named(result, name)} ({result.summary.loc[name, 'score']:.2f})"
        ax.plot([0, *GRID], [0, *np.mean(curves, axis=0)], ls=dashes, color=shade, label=label)
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8)
    ax.set(xlabel="1 − specificity", ylabel=f"sensitivity, {_question(result)}")
    ax.legend(title="model (AUC)", loc="lower right")
    return ax


def precision_recall(result: Scored, models: Names = None, ax: Axes | None = None) -> Axes:
    """Draw precision against recall, as the mean over folds, with the level of guessing."""
    ax = axes(ax, 4.6, 5.0)
    for (name, shade), dashes in zip(colours(_names(result, models)).items(), cycle(DASHES)):
        curves = []
        for pair in _one_versus_rest(result, name):
            precision, recall, _ = (part[::-1] for part in precision_recall_curve(*pair))
            curves.append(precision[np.searchsorted(recall, GRID[1:])])
        label = f"{named(result, name)} ({result.summary.loc[name, 'average_precision']:.2f})"
        ax.plot(GRID[1:], np.mean(curves, axis=0), ls=dashes, color=shade, label=label)
    ax.axhline(
        result.summary.loc["chance", "average_precision"], color=GREY, lw=0.8, label="chance"
    )
    ax.set(xlabel=f"recall, {_question(result)}", ylabel="precision", ylim=(0, 1.03))
    ax.legend(title="model (average precision)", loc="lower left")
    return ax


def calibration(
    result: Scored, models: Names = None, ax: Axes | None = None, bins: int = 6
) -> Axes:
    """Draw how often a class was the truth against its predicted probability, in equal groups."""
    ax = axes(ax, 4.6, 5.0)
    for (name, shade), marker in zip(colours(_names(result, models)).items(), cycle(MARKERS)):
        pairs = _one_versus_rest(result, name, "probability")
        true, said = map(np.concatenate, zip(*pairs, strict=True))
        groups = pd.qcut(said, bins, labels=False, duplicates="drop")
        means = pd.DataFrame({"said": said, "true": true}).groupby(np.nan_to_num(groups)).mean()
        label = f"{named(result, name)} ({result.summary.loc[name, 'brier']:.2f})"
        ax.plot(means["said"], means["true"], marker=marker, ms=5, color=shade, label=label)
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8)
    ax.set(xlabel=f"predicted probability, {_question(result)}", ylabel="observed proportion")
    ax.legend(title="model (Brier score)", loc="upper left")
    return ax


def confusion(result: Scored, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw true against predicted classes, as counts averaged over repeats."""
    (name, rows), classes = held_out(result, name, "classes"), result.study.classes
    counts = pd.crosstab(rows["truth"], rows["predicted"]).reindex(
        index=classes, columns=classes, fill_value=0
    )
    counts /= rows["repeat"].nunique()
    labels = [literal(c) + (" (positive)" if c == result.study.positive else "") for c in classes]
    ax, shares = axes(ax, 3.8, 4.6), counts.div(counts.sum(axis=1), axis=0)
    ticks = {"xticklabels": labels, "yticklabels": labels}
    sns.heatmap(
        shares, annot=counts, fmt=".0f", cmap="Blues", vmin=0, vmax=1, cbar=False, ax=ax, **ticks
    )
    ax.set(xlabel=f"predicted by {named(result, name)}", ylabel="truth")
    ax.tick_params(axis="y", rotation=0)
    return ax


def tuning(result: Comparison, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the inner score along the grid, with its spread over outer folds."""
    if not isinstance(result, Comparison):
        raise InputError("An appendix stores no tuning curves. Give the result of `compare`.")
    [name], ax = _names(result, name or result.primary), axes(ax)
    curves = result.tuning(name)
    first, *second = curves.columns.drop(["repeat", "fold", "step", "score"])
    steps = curves.drop(columns=["repeat", "fold"]).groupby("step")
    grid = steps.median().assign(score=steps["score"].mean(), sd=steps["score"].std())
    lines = grid.groupby(second[0]) if second else [(None, grid)]
    for (value, line), marker in zip(lines, cycle(MARKERS)):
        label = f"{value:.2g}" if second else None
        shade = None if second else colour(name)
        [drawn] = ax.plot(line[first], line["score"], marker=marker, ms=4, label=label, color=shade)
        band = line["score"] - line["sd"], line["score"] + line["sd"]
        ax.fill_between(line[first], *band, color=drawn.get_color(), alpha=0.12, lw=0)
    ax.set(
        xscale="log",
        xlabel=first,
        ylabel=f"inner {result.study.outcome.score.name} of {literal(name)} (mean ± sd)",
    )
    if second:
        ax.legend(title=second[0])
    return ax


def importance(
    table: pd.DataFrame, ax: Axes | None = None, top: int = 15, score: str = "score"
) -> Axes:
    """Draw the `top` rows of `result.importance()`, `explain()` or `selection()`, with spread."""
    selection = "frequency" in table
    if "q" in table:  # which is in order of evidence, and gives levels for its effects only
        table = table.sort_values("importance", ascending=False, kind="stable")
        clusters = table.reset_index().groupby(["importance", "sd"], sort=False)["feature"]
        names = clusters.agg(lambda f: f.iloc[0] + f" and {len(f) - 1} more" * (len(f) > 1))
        score, table = table.attrs.get("score", score), names.reset_index().set_index("feature")
    values = table["coefficient" if selection else "importance"]
    shown = table[(values != 0) | (table["sd"] > 0)].head(top)
    ax, places = axes(ax, 1.4 + 0.27 * max(len(shown), 2)), -np.arange(len(shown))
    ax.errorbar(values[shown.index], places, xerr=shown["sd"], fmt="o", color=INK, ms=4, lw=1.2)
    labels = [
        shortened(name)
        + (f" = {shortened(row['level'])}" if row.get("level") else "")
        + (f" ({row['frequency']:.0%})" if selection else "")
        for name, row in shown.iterrows()
    ]
    ax.set_yticks(places, labels)
    ax.set_ylim(-max(len(shown), 1) + 0.4, 0.6)
    ax.axvline(0, color=GREY, ls=":")
    lost = f"{table.attrs.get('score', score)} lost when shuffled"
    what = "coefficient (in brackets: folds that kept it)" if selection else lost
    ax.set_xlabel(f"{what}\nmean ± sd over folds")
    ax.locator_params(axis="x", nbins=5)
    if len(shown) < 2:
        remark = "The model used only one feature." if len(shown) else "The model used no feature."
        ax.text(0.5, 0.85, remark, transform=ax.transAxes, ha="center", backgroundcolor="white")
    return ax


def permutations(test: PermutationTest, ax: Axes | None = None) -> Axes:
    """Draw the scores with shuffled labels, and the score with the real ones."""
    ax = axes(ax, 3.2)
    ax.hist(test.null, bins=15, color=GREY, label=f"{len(test.null)} shuffles")
    ax.axvline(test.observed, ymax=0.8, color=INK, label=f"real labels (p = {test.p:.2g})")
    ax.set(xlabel=test.score, ylabel="permutations", ylim=(0, 1.2 * ax.get_ylim()[1]))
    ax.legend(loc="upper right", ncols=2)
    return ax


def _intervals(
    centres: pd.Series, table: pd.DataFrame, ax: Axes | None, title: Callable = str
) -> Axes:
    ax = axes(ax, 1.5 + 0.3 * len(table))
    for place, (name, shade) in enumerate(colours(table.index).items()):
        ax.plot(table.loc[name, ["low", "high"]], [-place, -place], color=shade, lw=2)
        ax.plot(centres[name], -place, "o", color=shade, ms=7)
    ax.set_yticks(-np.arange(len(table)), [shortened(title(name)) for name in table.index])
    ax.set_ylim(-len(table) + 0.4, 0.6)
    return ax


def named(result: Scored, name: str) -> str:
    """Return a model's label: its name in a comparison, and its title in an appendix."""
    return literal(getattr(result, "title", str)(name))


def held_out(result: Scored, name: str | None, kind: str) -> tuple[str, pd.DataFrame]:
    """Return a model's name and predictions, for a figure that suits one kind of outcome."""
    if (found := result.study.outcome.kind) != kind:
        figures = {"classes": "roc", "numeric": "observed", "survival": "survival"}
        raise InputError(
            f"This figure does not suit a {found} outcome. Try plots.{figures[found]}."
        )
    name = _names(result, name)[0]
    return name, result.predictions[result.predictions["model"] == name]


def _names(result: Scored, models: Names) -> list[str]:
    """By default, the models that were asked for."""
    asked = result.models if models is None else [models] if isinstance(models, str) else models
    return [look_up(n, result.summary.index, "model in this comparison called") for n in asked]


def _question(result: Scored) -> str:
    study = result.study
    if not study.classes:
        return literal(study.target)
    if study.positive is None:
        return "mean over classes"
    return literal(f"positive: {study.target} = {study.positive}")


def _one_versus_rest(result: Scored, name: str, column: str = "score") -> list[tuple]:
    """For each fold, pair membership of the positive class, or of each class, with its score."""
    study, (_, rows) = result.study, held_out(result, name, "classes")
    judged = {study.positive: column}
    if study.positive is None:
        judged = {label: f"probability_{label}" for label in study.classes}
    return [
        ((fold["truth"] == label).to_numpy(), fold[said].round(12).to_numpy())
        for _, fold in rows.groupby(["repeat", "fold"])
        for label, said in judged.items()
    ]
