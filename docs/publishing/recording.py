"""Run in a lesson's kernel: draw each live figure at every setting of its controls."""

from hashlib import sha256
from io import BytesIO
from itertools import product
from math import prod
from pathlib import Path

import ipywidgets as widgets
import numpy as np
from IPython.display import display
from PIL import Image

from mlkit.plots import live

MOST_FRAMES = 400
MIME = "application/vnd.mlkit.frames+json"


def start(folder: str) -> None:
    """From now on, a live figure writes its frames to `folder`, and shows their description."""
    live.display = lambda figure: display({MIME: record(figure, Path(folder))}, raw=True)


def record(figure: live.LiveFigure, folder: Path) -> dict:
    """Describe the controls, and name a frame for each setting. The last control varies fastest."""
    controls = figure.controls
    stops = thinned({name: _stops(control) for name, control in controls.items()}, controls)
    settings = (dict(zip(stops, values, strict=True)) for values in product(*stops.values()))
    frames = [_saved(figure.paint(**values), folder) for values in settings]
    described = [_described(control, stops[name]) for name, control in controls.items()]
    size = Image.open(BytesIO(figure.image.value)).size
    return {"controls": described, "frames": frames, "size": size}


def thinned(stops: dict[str, list], controls: dict[str, widgets.ValueWidget]) -> dict[str, list]:
    """Halve the longest slider, keeping its start and its ends, until the frames are few enough."""
    while prod(map(len, stops.values())) > MOST_FRAMES:
        long = [n for n in stops if _kind(controls[n]) == "slider" and len(stops[n]) > 4]
        if not long:
            raise ValueError(f"{', '.join(stops)} need more than {MOST_FRAMES} frames.")
        name = max(long, key=lambda name: len(stops[name]))
        values, start = stops[name], _start(controls[name], stops[name])
        kept = {0, len(values) - 1, *range(start % 2, len(values), 2)}
        stops = stops | {name: [values[place] for place in sorted(kept)]}
    return stops


def _stops(control: widgets.ValueWidget) -> list:
    if hasattr(control, "options"):
        return [option[1] if isinstance(option, tuple) else option for option in control.options]
    if _kind(control) == "checkbox":
        return [False, True]
    steps = np.arange(control.min, control.max + control.step / 1e6, control.step)
    values = control.base**steps if hasattr(control, "base") else steps
    return sorted({round(value, 10) for value in [*values.tolist(), control.value]})


def _kind(control: widgets.ValueWidget) -> str:
    if isinstance(control.value, bool) and not hasattr(control, "options"):
        return "checkbox"
    return "slider" if "Slider" in type(control).__name__ else "menu"


def _start(control: widgets.ValueWidget, values: list) -> int:
    ranged = not hasattr(control, "options")
    return values.index(round(control.value, 10) if ranged else control.value)


def _described(control: widgets.ValueWidget, values: list) -> dict:
    named = [option for option in getattr(control, "options", []) if isinstance(option, tuple)]
    labels = [next((n for n, v in named if v is value), live.label(value)) for value in values]
    start = _start(control, values)
    return {"name": control.description, "kind": _kind(control), "labels": labels, "start": start}


def _saved(picture: bytes, folder: Path) -> str:
    path = folder / f"{sha256(picture).hexdigest()[:12]}.webp"
    if not path.exists():
        Image.open(BytesIO(picture)).save(path, lossless=True, method=1, quality=25)
    return path.name
