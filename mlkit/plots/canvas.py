"""Redraw one figure quickly, by keeping its axes and painting only what changed."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image


class Canvas:
    """A figure whose `draw(ax, ...)` is called again and again."""

    def __init__(self, ncols: int, figsize: tuple[float, float] | None) -> None:
        size = figsize or ((6.8, 4.2) if ncols == 1 else (min(4.7 * ncols, 10.5), 3.8))
        self.figure, self.ncols = Figure(figsize=size, layout="compressed"), ncols
        self.agg = FigureCanvasAgg(self.figure)
        self.axes: list[Axes] = []
        self.frame: list | None = None

    def paint(self, draw: Callable[..., Any], **values: Any) -> bytes:
        """Return the PNG of `draw` on empty axes."""
        if self._reusable():
            for ax in self.axes:
                _empty(ax)
        else:
            self.figure.clear()
            self.axes, self.frame = (
                list(self.figure.subplots(1, self.ncols, squeeze=False)[0]),
                None,
            )
        draw(self.axes[0] if self.ncols == 1 else np.array(self.axes), **values)
        if self._reusable():
            self._paint_over_frame()
        else:
            self.agg.draw()
        return png(self.agg)

    def _reusable(self) -> bool:
        """Colour bars, insets, figure titles and axes of categories all need a fresh start."""
        figure = self.figure
        extras = figure.texts or figure.legends or figure.axes != self.axes
        unusual = any(ax.child_axes or ax.xaxis.units or ax.yaxis.units for ax in self.axes)
        return bool(self.axes) and not extras and not unusual

    def _paint_over_frame(self) -> None:
        """Lay out and paint the ticks and labels only if they differ from last time."""
        contents = [artist for ax in self.axes for artist in _contents(ax)]
        frame = [_frame(ax) for ax in self.axes]
        if frame != self.frame:
            for artist in contents:
                artist.set_animated(True)
            self.agg.draw()
            self.frame, self.background = frame, self.agg.copy_from_bbox(self.figure.bbox)
        self.agg.restore_region(self.background)
        for ax in self.axes:
            ax.apply_aspect()
        for artist in contents:
            artist.set_animated(False)
            self.figure.draw_artist(artist)


def paint_own_figure(draw: Callable[..., Any], **values: Any) -> bytes:
    """Return the PNG of a `draw` that makes its own figure."""
    before = set(plt.get_fignums())
    try:
        with plt.ioff():
            plt.figure()
            made = draw(**values)
        figure = getattr(made, "figure", None) or plt.gcf()
        agg = FigureCanvasAgg(figure)
        agg.draw()
        return png(agg)
    finally:
        for number in set(plt.get_fignums()) - before:
            plt.close(number)


def png(agg: FigureCanvasAgg, compression: int = 1) -> bytes:
    """Return what has been drawn. The least `compression` is the quickest."""
    image, buffer = Image.fromarray(np.asarray(agg.buffer_rgba())), BytesIO()
    image.convert("RGB").save(buffer, "png", compress_level=compression)
    return buffer.getvalue()


def _contents(ax: Axes) -> list[Artist]:
    frame = [ax.patch, ax.xaxis, ax.yaxis, *ax.spines.values()]
    return sorted((a for a in ax.get_children() if a not in frame), key=Artist.get_zorder)


def _frame(ax: Axes) -> list:
    """Describe everything that shows in the empty axes, or takes room around them."""
    titles = [ax.get_title(side) for side in ("left", "center", "right")]  # type: ignore[arg-type]
    described: list = [ax.axison, ax.get_aspect(), [len(title.splitlines()) for title in titles]]
    for axis in (ax.xaxis, ax.yaxis):
        ticks = list(axis.get_majorticklocs())
        described += [list(axis.get_view_interval()), axis.get_scale(), axis.get_label_text()]
        described += [ticks, axis.get_major_formatter().format_ticks(ticks)]
        described += [any(line.get_visible() for line in axis.get_gridlines())]
    return described


def _empty(ax: Axes) -> None:
    """Do what `ax.clear()` does to a plot, but keep the ticks, which are slow to make."""
    drawn = [
        *ax.lines,
        *ax.collections,
        *ax.patches,
        *ax.texts,
        *ax.images,
        *ax.artists,
        *ax.tables,
    ]
    for artist in filter(None, [*drawn, ax.get_legend()]):
        artist.remove()
    ax.containers.clear()
    ax.set_prop_cycle(None)
    ax.set(xscale="linear", yscale="linear", xlim=(0, 1), ylim=(0, 1), aspect="auto")
    ax.set(xlabel="", ylabel="", title="", autoscale_on=True)
    ax.set_axis_on()
    ax.relim()
