"""Run in each test kernel: a cell fails if one of its live figures fails at an extreme."""


def try_extremes_on_display():
    """Keep every name in here, where a notebook's own variables cannot replace it."""
    import gc
    from itertools import product

    import IPython.display

    def extremes(control):
        from ipywidgets import SelectionSlider

        if isinstance(control, SelectionSlider):
            return [control.options[0][1], control.options[-1][1]]
        if hasattr(control, "options"):
            return [o[1] if isinstance(o, tuple) else o for o in control.options]
        if hasattr(control, "base"):
            return [control.base**control.min, control.base**control.max]
        return [control.min, control.max] if hasattr(control, "min") else [False, True]

    def display_and_try(*shown, display=IPython.display.display, **options):
        handle = display(*shown, **options)
        for figure in (item for item in shown if type(item).__name__ == "LiveFigure"):
            for values in product(*map(extremes, figure.controls.values())):
                figure.paint(**dict(zip(figure.controls, values, strict=True)))
        return handle

    IPython.display.display = display_and_try
    gc.set_threshold(50_000)  # as in conftest.py


try_extremes_on_display()
