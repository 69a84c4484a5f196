"""One move of a slider: `mlkit.explore` against a plain `interact` with `contourf`."""

from io import BytesIO

import ipywidgets
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons
from sklearn.svm import SVC
from timing import report, timed

from mlkit import plots
from mlkit.plots.live import LiveFigure

matplotlib.use("agg")
X, y = make_moons(200, noise=0.25, random_state=0)
GAMMAS = np.logspace(-1, 1.5, 20).tolist()


def plain(gamma):
    """The usual recipe, on the same grid, rendered as a notebook's inline back end renders it."""
    model = SVC(gamma=gamma).fit(X, y)
    across, up = np.meshgrid(np.linspace(-2, 3, 120), np.linspace(-1.5, 2, 120))
    scores = model.decision_function(np.c_[across.ravel(), up.ravel()]).reshape(across.shape)
    figure, ax = plt.subplots(figsize=(6.8, 4.2))
    ax.contourf(across, up, scores, [-99, 0, 99], alpha=0.2)
    ax.contour(across, up, scores, [0])
    for label in (0, 1):
        ax.scatter(*X[y == label].T, label=label)
    ax.set(title=f"gamma = {gamma:.2g}", xlabel="feature 1", ylabel="feature 2")
    ax.legend(loc="upper right")
    figure.savefig(BytesIO(), format="png", bbox_inches="tight")
    plt.close(figure)


def draw(ax, gamma):
    plots.boundary(SVC(gamma=gamma).fit(X, y), X, y, ax, legend="upper right")
    ax.set_title(f"gamma = {gamma:.2g}")


def seconds_per_move(slider):
    return timed(lambda: [setattr(slider, "value", g) for g in GAMMAS], runs=3)[1] / len(GAMMAS)


theirs = ipywidgets.SelectionSlider(options=GAMMAS)
theirs.observe(lambda change: plain(change.new), "value")  # what interact does, less its Output
ours = LiveFigure(draw, {"gamma": GAMMAS}, 1, None).controls["gamma"]
report("redraw", seconds_per_move(ours), seconds_per_move(theirs), "interact with contourf")
