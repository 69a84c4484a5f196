"""Kernels and their weights."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from mlkit.kernels import centre
from mlkit.plots.plane import scatter
from mlkit.plots.style import GREY, INK, axes, colour, colours, literal


def gram(
    kernel: ArrayLike,
    y: ArrayLike,
    ax: Axes | None = None,
    *,
    classes: Sequence | None = None,
    colourbar: bool = True,
) -> Axes:
    """Draw a kernel as a heat map, with the samples sorted by class.

    The colours span the middle 98% of the values off the diagonal, which would outshine them.
    """
    ax, labels, values = axes(ax, 4.2, 5.2), np.asarray(y), np.asarray(kernel)
    names = np.unique(labels) if classes is None else classes
    members = [np.flatnonzero(labels == name) for name in names]
    order, sizes = np.concatenate(members), np.array([len(rows) for rows in members])
    low, high = np.percentile(values[~np.eye(len(values), dtype=bool)], [1, 99])
    image = ax.imshow(values[np.ix_(order, order)], vmin=low, vmax=high, interpolation="nearest")
    for edge in sizes.cumsum()[:-1] - 0.5:
        ax.axhline(edge, color="white", lw=1)
        ax.axvline(edge, color="white", lw=1)
    middles, text = sizes.cumsum() - sizes / 2, [literal(name) for name in names]
    ax.set_xticks(middles, text)
    ax.set_yticks(middles, text, rotation=90, va="center")
    ax.tick_params(length=0)
    ax.set_xlabel("samples, by class")
    if colourbar:
        ax.figure.colorbar(image, ax=ax, label="similarity", shrink=0.8)
    return ax


def weights(table: pd.Series | pd.DataFrame, ax: Axes | None = None, top: int = 15) -> Axes:
    """Draw the `top` kernel weights as bars. With a row per fold, add a dot for each fold.

    >>> [float(bar.get_width()) for bar in weights(pd.Series({"mrna": 0.7, "snp": 0.3})).patches]
    [0.7, 0.3]
    """
    folds = table.to_frame().T if isinstance(table, pd.Series) else table
    means = folds.mean()
    shown = means.nlargest(top) if len(means) > top else means
    ax, places = axes(ax, 1.3 + 0.3 * len(shown)), -np.arange(len(shown))
    many = len(means) > top
    shades = colour("mkl") if many else list(colours(shown.index).values())
    ax.barh(places, shown, height=0.7, color=shades, alpha=0.75)
    if len(folds) > 1:
        spread = np.linspace(-0.22, 0.22, len(folds))[:, None]
        ax.plot(folds[shown.index].to_numpy(), places + spread, "o", color=INK, ms=3)
    ax.set_yticks(places, [literal(name) for name in shown.index])
    ax.set_xlabel("kernel weight" + (" (bar: mean; dots: folds)" if len(folds) > 1 else ""))
    return ax


def kernel_map(
    kernel: ArrayLike, y: ArrayLike, ax: Axes | None = None, *, classes: Sequence | None = None
) -> Axes:
    """Place the samples on a kernel's first two principal components."""
    eigenvalues, eigenvectors = np.linalg.eigh(centre(kernel))
    leading, top = eigenvalues[:-3:-1].clip(0), eigenvectors[:, :-3:-1]
    top = top * np.sign(top[np.abs(top).argmax(axis=0), [0, 1]])  # the same way up on any machine
    names = [
        f"kernel PC {k + 1} ({v / eigenvalues.sum():.0%} of variance)"
        for k, v in enumerate(leading)
    ]
    return scatter(pd.DataFrame(top * np.sqrt(leading), columns=names), y, ax, classes=classes)


def genome(
    values: pd.Series, places: pd.DataFrame, ax: Axes | None = None, *, mark: Sequence[str] = ()
) -> Axes:
    """Draw a value for each SNP along the genome, and ring the SNPs in `mark`.

    `places` gives each SNP's `chromosome` and `position`, as `study.features["snp"]` does.
    """
    ax, start, ticks = axes(ax, 2.8, 9.0), 0.0, {}
    known = places.loc[values.index]
    chromosomes = sorted(known.groupby(known["chromosome"].astype(str)), key=_numbers_first)
    for k, (chromosome, snps) in enumerate(chromosomes):
        x = start + snps["position"] - snps["position"].min()
        ax.plot(
            x, values[snps.index], ".", ms=4, color=[colour("snp"), GREY][k % 2], rasterized=True
        )
        ringed = snps.index.intersection(mark)
        ax.plot(x[ringed], values[ringed], "o", ms=8, mfc="none", mec=colour("test"), zorder=3)
        ticks[(start + x.max()) / 2] = literal(chromosome)
        start = x.max() + 0.03 * np.ptp(known["position"])
    ax.set_xticks(list(ticks), list(ticks.values()), fontsize=8)
    ax.set(xlabel="chromosome", ylabel=literal(values.name or "importance"), xmargin=0.01)
    return ax


def _numbers_first(chromosome: tuple[str, pd.DataFrame]) -> str:
    name = chromosome[0].removeprefix("chr")
    return name.zfill(3) if name.isdigit() else name
