from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import make_moons
from sklearn.svm import SVC

import mlkit
from mlkit import plots, simulate
from mlkit.plots.canvas import Canvas
from mlkit.plots.live import LiveFigure

X, y = make_moons(60, noise=0.2, random_state=0)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def pixels(png):
    return np.asarray(Image.open(BytesIO(png)), dtype=int)


def test_the_factorised_surface_is_the_decision_function():
    svm = SVC(gamma=2.0).fit(X, y)
    assert np.allclose(plots.surface(svm, X)[2], plots.surface(svm.decision_function, X)[2])


DRAWINGS = {
    "boundary": lambda ax, k: plots.boundary(SVC(gamma=k).fit(X, y), X, y, ax),
    "limits": lambda ax, k: (ax.plot([0, 10**k], [1, k]), ax.set_title(f"k = {k}")),
    "categories": lambda ax, k: ax.bar(list("abcde"[k:]), 1),
    "colour bar": lambda ax, k: ax.figure.colorbar(ax.imshow(k * np.eye(k + 1))),
    "sometimes": lambda ax, k: (
        ax.plot([1, 2]),
        k > 1 and ax.set(yscale="log", xlabel="x"),
        ax.invert_xaxis(),
    ),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_redraw_equals_a_fresh_figure(name):
    used = Canvas(1, None)
    other = pixels(used.paint(DRAWINGS[name], k=3))
    redrawn, fresh = (
        pixels(canvas.paint(DRAWINGS[name], k=1)) for canvas in (used, Canvas(1, None))
    )
    assert (np.abs(redrawn - fresh) > 40).mean() < 0.002 < (np.abs(other - fresh) > 40).mean()


@pytest.mark.parametrize(
    "draw", [lambda ax, k=2: ax.plot([0, k, 1]), lambda k=2: plt.plot([0, k, 1])]
)
@pytest.mark.parametrize("control", [[1, 2, 3], (1, 3), (1.0, 3.0, 0.5)])
def test_a_control_redraws_the_picture(draw, control):
    figure = LiveFigure(draw, {"k": control}, 1, None)
    before = figure.image.value
    assert figure.values == {"k": 2}
    figure.controls["k"].value = 3
    assert figure.image.value != before and not plt.get_fignums()
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} < set(
        figure._repr_mimebundle_()
    )


def test_a_failed_redraw_says_so():
    figure = LiveFigure(lambda ax, k=1: ax.plot([1 / k]), {"k": [0, 1]}, 1, None)
    with pytest.raises(ZeroDivisionError):
        figure.controls["k"].value = 0
    assert "ZeroDivisionError" in figure.problem.value


def test_result_figures_show_the_results_and_users_text():
    study = simulate.linear(60, 3, informative=1, auc=0.95).study
    odd = r"$\nonsense$ <b>"
    study = study.replace(
        tables={"t": study.X.rename(columns={"x1": odd})},
        metadata=study.metadata.replace("case", odd),
        positive=odd,
    )
    result = mlkit.compare(study, {"_" + odd: "lasso", "svm": "rbf_svm"}, repeats=1, inner_folds=2)
    assert "<b>" not in result._repr_html_() + study._repr_html_()
    curve = plots.roc(result).lines[0]
    area = np.trapezoid(curve.get_ydata(), curve.get_xdata())
    assert area == pytest.approx(result.summary["score"].iloc[0], abs=0.01)
    assert list(plots.scores(result).lines[0].get_xdata()) == list(
        result.summary.iloc[0][["low", "high"]]
    )
    assert sum(int(text.get_text()) for text in plots.confusion(result).texts) == 60
    for ax in [
        plots.precision_recall(result),
        plots.calibration(result),
        plots.tuning(result, "svm"),
        plots.differences(result.differences()),
        plots.importance(result.importance()),
        plots.gram(mlkit.source_kernels(study)["t"], study.y),
        plots.kernel_map(mlkit.source_kernels(study)["t"], study.y),
    ]:
        ax.figure.canvas.draw()  # raises if the text is read as mathematics
        assert ax.get_xlabel()


@pytest.mark.parametrize(("C", "remark"), [(1e-4, "no feature"), (0.15, "only one feature")])
def test_a_lasso_that_keeps_little_is_drawn_and_says_so(C, remark):
    study = simulate.linear(60, 3, informative=1, auc=0.99).study
    result = mlkit.compare(study, {"lasso": mlkit.TunedLogistic(l1_ratio=1, Cs=[C])}, repeats=1)
    assert remark in plots.importance(result.selection()).texts[0].get_text()
