"""Run in each test kernel: a cell fails if one of its live figures fails at an extreme."""


def try_extremes_on_display():
    """Keep every name in here, where a notebook's own variables cannot replace it."""
    from itertools import product

    import ipywidgets

    from mlkit.plots import live

    def extremes(control):
        if isinstance(control, ipywidgets.SelectionSlider):
            return [control.options[0][1], control.options[-1][1]]
        if hasattr(control, "options"):
            return [o[1] if isinstance(o, tuple) else o for o in control.options]
        if hasattr(control, "base"):
            return [control.base**control.min, control.base**control.max]
        return [control.min, control.max] if hasattr(control, "min") else [False, True]

    def display_and_try(figure, display=live.display):
        display(figure)
        for values in product(*map(extremes, figure.controls.values())):
            figure.paint(**dict(zip(figure.controls, values, strict=True)))

    live.display = display_and_try


try_extremes_on_display()
