"""Figures of held-out predictions of a number, or of a time to an event."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mlkit.outcomes.survival import kaplan_meier
from mlkit.plots.results import DASHES, Scored, held_out, named
from mlkit.plots.style import BLUE, GREY, ORANGE, VERMILION, axes, colour, literal

RISK_GROUPS = {"low": BLUE, "middle": ORANGE, "high": VERMILION}


def observed(result: Scored, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each sample's number against its held-out prediction, averaged over repeats.

    >>> import mlkit
    >>> result = mlkit.compare(mlkit.datasets.load("prostate"), "ridge", repeats=1)
    >>> observed(result).get_ylabel()
    'observed lpsa'
    """
    name, rows = _by_sample(result, name, "numeric")
    ax, target = axes(ax, 4.4, 4.8), literal(result.study.target)
    ax.plot(rows["predicted"], rows["truth"], "o", ms=3.5, alpha=0.6, mew=0, color=colour(name))
    ax.axline((rows["truth"].mean(),) * 2, slope=1, color=GREY, lw=0.8)
    ax.set(xlabel=f"predicted by {named(result, name)}", ylabel=f"observed {target}")
    return ax


def residuals(result: Scored, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each sample's error against its prediction. A curve or a funnel shows a poor model."""
    name, rows = _by_sample(result, name, "numeric")
    ax, errors = axes(ax, 4.4, 4.8), rows["truth"] - rows["predicted"]
    ax.plot(rows["predicted"], errors, "o", ms=3.5, alpha=0.6, mew=0, color=colour(name))
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set(xlabel=f"predicted by {named(result, name)}", ylabel="observed minus predicted")
    return ax


def survival(result: Scored, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw Kaplan-Meier curves for thirds of the held-out risk, with the numbers at risk."""
    _, rows = _by_sample(result, name, "survival")
    ax = axes(ax, 4.6, 6.0)
    ax.set(xlim=(0, rows["truth"].max() * 1.02), ylim=(0, 1.03))
    ax.set_ylabel("proportion without the event")
    ticks = [tick for tick in ax.xaxis.get_major_locator()() if 0 <= tick <= rows["truth"].max()]
    ticks = ticks[:: 1 + (len(ticks) > 6)]
    for line, (group, members) in enumerate(_risk_groups(rows)):
        time, event = members["truth"].to_numpy(), members["event"].to_numpy(bool)
        steps, shade = np.r_[0, np.sort(time)], RISK_GROUPS[group]
        curve = kaplan_meier(time, event, steps)
        ax.step(steps, curve, where="post", color=shade, ls=DASHES[line], label=group)
        ax.plot(time[~event], kaplan_meier(time, event, time[~event]), "|", color=shade, ms=5)
        below = {"xytext": (0, -34 - 11 * line), "textcoords": "offset points", "fontsize": 9}
        ax.annotate(group, (-0.06, 0), xycoords="axes fraction", ha="right", color=shade, **below)  # type: ignore[arg-type]
        for tick in ticks:
            ax.annotate(f"{(time >= tick).sum()}", (tick, 0), ha="center", **below)  # type: ignore[arg-type]
    ax.set_xticks(ticks)
    ax.set_xlabel(f"{literal(result.study.target)}, with the numbers at risk", labelpad=46)
    ax.legend(title="held-out risk", loc="best")
    return ax


def risk_calibration(result: Scored, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the observed against the predicted risk by the horizon, in thirds of the risk."""
    _, rows = _by_sample(result, name, "survival")
    ax, horizon = axes(ax, 4.4, 4.8), result.study.outcome.horizon
    for (group, members), marker in zip(_risk_groups(rows), "o^s", strict=False):
        time, event = members["truth"].to_numpy(), members["event"].to_numpy(bool)
        seen = 1 - kaplan_meier(time, event, horizon)
        ax.plot(members["probability"].mean(), seen, marker, color=RISK_GROUPS[group], label=group)
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8)
    ax.set(xlabel=f"predicted risk by {horizon:,g}", ylabel="observed risk (Kaplan-Meier)")
    ax.legend(title="held-out risk", loc="upper left")
    return ax


def _by_sample(result: Scored, name: str | None, kind: str) -> tuple[str, pd.DataFrame]:
    name, rows = held_out(result, name, kind)
    # A risk is ranked within its fold, since each fold's model has a scale of its own.
    rank = rows.groupby(["repeat", "fold"])["predicted"].rank(pct=True)
    return name, rows.assign(rank=rank).groupby("sample").mean(numeric_only=True)


def _risk_groups(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    thirds = pd.qcut(rows["rank"].round(9).rank(method="first"), 3, labels=list(RISK_GROUPS))
    return list(rows.groupby(thirds, observed=True))
