"""Figures that are live in JupyterLab, and pictures everywhere else."""

import inspect
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from mlkit.errors import InputError
from mlkit.plots.canvas import Canvas, paint_own_figure

# ipywidgets paints a black arrow whatever the theme. The browser's own takes the text's colour.
MENU_STYLE = """<style>
.mlkit-live .widget-dropdown > select { appearance: auto; background-image: none; padding-right: 0 }
</style>"""


def explore(
    draw: Callable[..., Any],
    /,
    *,
    ncols: int = 1,
    figsize: tuple[float, float] | None = None,
    **controls: Any,
) -> None:
    """Show a figure that redraws as its controls move, wherever in a cell it is called.

    Parameters
    ----------
    draw : callable
        ``draw(ax, **values)`` draws on empty axes. Without the `ax` argument it makes its own
        figure, which is slower. Its default arguments are the starting values.
    ncols : int
        With more than one panel, `ax` is an array of axes.
    figsize : tuple, optional
        Width and height in inches.
    **controls
        For each value: a list of choices, a ``(low, high, step)`` tuple, a bool or a widget.

    Examples
    --------
    >>> def draw(ax, slope=2):
    ...     ax.plot([0, 1], [0, slope])
    >>> explore(draw, slope=[1, 2, 4])
    <Live figure: slope=2>
    """
    display(LiveFigure(draw, controls, ncols, figsize))


class LiveFigure:
    """What `explore` shows: its `controls` by name, and the `image` that they redraw."""

    def __init__(
        self,
        draw: Callable[..., Any],
        controls: dict[str, Any],
        ncols: int,
        figsize: tuple[float, float] | None,
    ) -> None:
        parameters = inspect.signature(draw).parameters
        starts = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
        first = next((p for p in parameters.values() if p.kind is not p.VAR_KEYWORD), None)
        takes_axes = (
            first
            and first.name not in controls
            and (first.name == "ax" or first.name not in starts)
        )
        self.paint = partial(Canvas(ncols, figsize).paint if takes_axes else paint_own_figure, draw)
        self.controls = {
            name: _control(name, spec, starts.get(name)) for name, spec in controls.items()
        }
        self.image = widgets.Image(value=self.paint(**self.values), format="png")
        self.image.layout = {"max_width": "100%", "align_self": "flex-start"}
        self.problem = widgets.Label()
        self.box = widgets.VBox([*self.controls.values(), self.image, self.problem])
        self.problem.layout.display = "none"
        if any(isinstance(control, widgets.Dropdown) for control in self.controls.values()):
            self.box.children += (widgets.HTML(MENU_STYLE, layout={"display": "none"}),)
            self.box.add_class("mlkit-live")
        for control in self.controls.values():
            control.observe(self._redraw, "value")

    @property
    def values(self) -> dict[str, Any]:
        """The controls' present values."""
        return {name: control.value for name, control in self.controls.items()}

    def _redraw(self, change: Any) -> None:
        try:
            self.image.value = self.paint(**self.values)
        except Exception as error:  # JupyterLab would hide it in its log, under a stale figure
            self.problem.value = f"These settings cannot be drawn. {type(error).__name__}: {error}"
            self.problem.layout.display = None
            raise
        self.problem.layout.display = "none"

    def __repr__(self) -> str:
        return f"<Live figure: {', '.join(f'{k}={label(v)}' for k, v in self.values.items())}>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        picture = b64encode(self.image.value).decode()
        return self.box._repr_mimebundle_() | {"image/png": picture, "text/plain": repr(self)}


def label(value: Any) -> str:
    """Write a control's value as its readout shows it."""
    return f"{float(value):.4g}" if isinstance(value, float) else str(value)


def _control(name: str, spec: Any, start: Any) -> widgets.ValueWidget:
    if isinstance(spec, widgets.ValueWidget):
        spec.description = spec.description or name
        return spec
    is_range = isinstance(spec, tuple) and len(spec) in (2, 3) and isinstance(spec[0], Real)
    if is_range or isinstance(spec, bool | Real):
        default = inspect.Parameter.empty if start is None else start
        control = widgets.interactive.widget_from_abbrev(spec, default)
    elif isinstance(spec, str) or not len(options := list(spec)):
        raise InputError(f"Give control {name} a list of choices, or a (low, high, step) tuple.")
    elif all(isinstance(option, Real) for option in options):
        middle = options[len(options) // 2] if start is None else start
        nearest = min(options, key=lambda option: abs(option - middle))
        control = widgets.SelectionSlider(options=[(label(o), o) for o in options], value=nearest)
    else:
        chosen = start if start in options else options[0]
        control = widgets.Dropdown(options=[(label(o), o) for o in options], value=chosen)
    control.description = name.replace("_", " ")
    control.style.description_width = "9em"
    control.layout = {"width": "32em", "max_width": "95%"}
    return control
