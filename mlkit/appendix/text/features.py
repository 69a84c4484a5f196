"""The section on features: which go with the outcome, and which the model relies on."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from mlkit import plots
from mlkit.appendix.results import Results
from mlkit.appendix.text import claims
from mlkit.appendix.text.blocks import TALLEST, Block, Figure, Table, listed, number, p_value, ref
from mlkit.appendix.text.outcomes import wording
from mlkit.evaluation.signal import LEVEL
from mlkit.plots.style import CLASS_COLOURS, DIVERGING, GREY, INK, MARKERS, literal, shortened
from mlkit.study.nuisance import in_words

TOP, MOST_SELECTED, LAYERS = 12, 15, 5


def features(results: Results) -> Iterator[Block]:
    if "signal" in results.tables and not claims.signal(results):
        yield "No signal was shown in the features as a whole, so none below is a finding."
    if "leading" in results.tables:
        yield from _associations(results)
    if "importance" in results.tables:
        yield from _reliance(results)
    if "selection" in results.tables:
        yield from _selection(results)
    if "ordination" in results.tables:
        rows = results.ordination
        tables = [part for _, part in rows.groupby("table")]
        yield (
            f"{ref('ordination')} places the samples by their main axes of variation, which were "
            "found without the outcome. A signal need not lie along them."
        )
        draw, by = partial(_ordination, tables, _strata(results)), wording(results).strata
        caption = f"The first two principal components of the prepared features, marked by {by}."
        if len(tables) < len(results.measurements):
            caption += f" These are the {len(tables)} tables with the strongest features."
        height, width = 3.4 if len(tables) < 3 else 2.7, 4.6 if len(tables) == 1 else 7.2
        yield Figure("ordination", caption, draw, height, len(tables), width)
    if "correlations" in results.tables:
        order = results.correlations["feature"].unique()
        matrix = results.correlations.pivot(index="feature", columns="other", values="correlation")
        yield f"{ref('correlations')} shows how the leading features of different tables relate."
        caption = "Rank correlations among the tables' leading features, over all samples."
        draw = partial(_correlations, matrix.loc[order, order])
        yield Figure("correlations", caption, draw, 1.2 + 0.2 * len(order))


def _associations(results: Results) -> Iterator[Block]:
    table, nuisance = results.importance, in_words(results.study.adjusted_for)
    top, found, words = table.head(TOP), (table["q"] <= LEVEL).sum(), wording(results)
    adjusted = f", adjusted for {listed(nuisance)}" if nuisance else ""
    effect = "adjusted correlation" if nuisance else "correlation"
    yield (
        f"Each feature was tested alone against the outcome{adjusted}. At a false discovery rate "
        f"of 5%, {found or 'none'} of the {len(table):,} {'were' if found > 1 else 'was'} "
        f"associated with it. {ref('associations')} and {ref('leading')} show those with the most "
        f"evidence{'' if found else ', which are leads to follow up and not findings'}."
    )
    cells = {
        "Effect": top["effect"].map(partial(number, sign="+")),
        "p": top["p"].map(p_value),
        "q": top["q"].map(p_value),
        "Reliance": top["importance"].map(number),
    }
    caption = (
        f"The leading features. The effect is the {effect} of a feature's ranks with the outcome; "
        f"positive values point to {words.direction}. q is the false discovery rate of the list "
        "down to that feature. Reliance is the score that the primary model lost when it was "
        "shuffled, along with any closely correlated features."
    )
    yield _feature_table("associations", caption, top, cells)
    caption = (
        f"Left: each numeric feature's unadjusted ranks, by {words.strata}, as the median, "
        "quartiles, and 10th and 90th percentiles; equal values, such as zeros, share a rank. "
        "Right: the effect, filled where the false discovery rate is at most 5%."
    )
    strata = _strata(results)
    spacing = min(0.1 + 0.05 * len(strata), 0.5)
    top = top.head(int((TALLEST - 1) / spacing))
    draw = partial(_leading, results.leading, top, strata, effect)
    yield Figure("leading", caption, draw, 1.3 + spacing * len(top), 2)


def _feature_table(key: str, caption: str, top: pd.DataFrame, cells: dict[str, pd.Series]) -> Table:
    """Put before the `cells` the level or class that each row is for, if any has one."""
    which = {n.title(): top[n] for n in ("level", "class") if n in top and top[n].any()}
    return Table(key, caption, pd.DataFrame(which | cells).rename_axis("Feature"), tuple(which))


def _reliance(results: Results) -> Iterator[Block]:
    table, name = results.importance, results.title(results.plan.primary)
    together = ", together with any that were correlated with it by more than 0.7," * ("q" in table)
    caution = ""
    if nuisance := in_words(results.study.adjusted_for):
        caution = f" No model was adjusted for {listed(nuisance)}, so a feature may be a proxy."
    yield (
        f"{ref('importance')} shows what {name} lost when a feature{together} was shuffled among "
        "the held-out samples, over one set of folds. This describes the model, and is not a test."
        + caution
        * bool(nuisance)
    )
    score = results.study.outcome.score.name
    draw = partial(plots.importance, table, top=TOP, score=score)
    height = 1.0 + 0.18 * min(len(table), TOP)
    yield Figure("importance", f"The features on which {name} relied most.", draw, height)


def _selection(results: Results) -> Iterator[Block]:
    table, top, words = results.selection, results.selection.head(MOST_SELECTED), wording(results)
    if table.empty:
        yield "The sparse model kept no feature in any fold."
        return
    name = results.title(table["model"].iloc[0])
    yield (
        f"Over all folds, {name} kept {len(table):,} of the "
        f"{results.measurements['features'].sum():,} features at least once, "
        f"{(table['frequency'] >= 0.5).sum() or 'none'} in at least half of the folds, and "
        f"{(table['frequency'] == 1).sum() or 'none'} in all ({ref('selection')}). Training sets "
        "overlap, so even a chance association can be kept often, and of two correlated features "
        "the model may keep either."
    )
    cells = {
        "Kept": top["frequency"].map("{:.0%}".format),
        "Coefficient": top["coefficient"].map(partial(number, sign="+")),
        "SD": top["sd"].map(number),
    }
    caption = (
        f"The features that {name} kept most often. Coefficients are {words.coefficients} per "
        "standard deviation of the prepared feature, as the mean and standard deviation (SD) over "
        f"folds. Positive values point to {words.direction}."
    )
    if "genotype" in set(results.measurements["kind"]):
        caption += " A SNP counts the allele that its file does."
    if "level" in top and top["level"].any():
        caption += " A category is scored as 1 at the level shown, and 0 otherwise."
    yield _feature_table("selection", caption, top, cells)


def _strata(results: Results) -> list[str]:
    """List the classes, thirds of a number, or censored and events, in their order."""
    shown = [*results.study.classes, *results.leading["class"]]
    return list(dict.fromkeys(shown + sorted(results.ordination["class"])))


def _leading(
    rows: pd.DataFrame, top: pd.DataFrame, strata: list[str], effect: str, left: Axes, right: Axes
) -> None:
    places = pd.Series(-np.arange(len(top)), top.index)
    rows = rows[rows["feature"].isin(top.index)]
    for k, label in enumerate(strata):
        own, shade = rows[rows["class"] == label], CLASS_COLOURS[k % 8]
        y = places[own["feature"]].to_numpy() + 0.7 * (0.5 - (k + 0.5) / len(strata))
        left.hlines(y, 100 * own["low"], 100 * own["high"], color=shade, lw=0.8)
        left.hlines(y, 100 * own["lower"], 100 * own["upper"], color=shade, lw=3.5, alpha=0.6)
        left.plot(100 * own["median"], y, MARKERS[k % 8], color=shade, ms=4.5, label=literal(label))
    left.set_yticks(places, [shortened(name, 36) for name in top.index])
    left.set(xlabel="percentile among all samples", xlim=(0, 100))
    left.figure.legend(loc="outside upper right", ncols=min(len(strata), 4))
    fill = np.where(top["q"] <= LEVEL, INK, "white")
    right.barh(places, top["effect"], height=0.5, color=fill, edgecolor=INK, lw=0.8)
    right.axvline(0, color=GREY, lw=0.8)
    right.set(xlabel=effect, yticks=[])
    for ax in (left, right):
        ax.set_ylim(0.4 - len(top), 0.6)


def _ordination(tables: list[pd.DataFrame], strata: list[str], *panels: Axes) -> None:
    for rows, ax in zip(tables, panels, strict=True):
        for start in range(LAYERS):  # so that the class drawn last does not hide the others
            layer = rows.iloc[start::LAYERS]
            points = layer[["first", "second"]]
            plots.scatter(points, layer["class"], ax, classes=strata, legend=False, size=12)
        first, second = rows[["first_variance", "second_variance"]].iloc[0]
        ax.set(xlabel=f"PC 1 ({first:.0%})", ylabel=f"PC 2 ({second:.0%})", xticks=[], yticks=[])
        ax.set_title(shortened(rows["table"].iloc[0], 24))
    legend = (part[: len(strata)] for part in panels[0].get_legend_handles_labels())
    panels[0].figure.legend(*legend, loc="outside lower center", ncols=min(len(strata), 4))


def _correlations(matrix: pd.DataFrame, ax: Axes) -> None:
    numbers = list(range(1, len(matrix) + 1))
    names = [f"{shortened(name, 40)}  {k}" for k, name in zip(numbers, matrix.index, strict=True)]
    shading = {"cmap": DIVERGING, "vmin": -1, "vmax": 1, "cbar_kws": {"label": "rank correlation"}}
    sns.heatmap(matrix, xticklabels=numbers, yticklabels=names, linewidths=0.5, ax=ax, **shading)
    ax.set(xlabel="the same features, by number", ylabel="")
    ax.tick_params(length=0, rotation=0)
