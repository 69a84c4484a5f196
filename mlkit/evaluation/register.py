"""The models that `compare` knows by name. A new one is one entry in `MODELS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from mlkit.models.ensemble import Ensemble
from mlkit.models.gaussian_process import GaussianProcessMKL
from mlkit.models.integration import LateIntegration
from mlkit.models.learners import LEARNERS, TunedLearner
from mlkit.models.linear import TunedLinear
from mlkit.models.mkl import TunedMKL
from mlkit.models.svm import TunedSVM
from mlkit.outcomes import KINDS


class Variant(NamedTuple):
    """A model for one kind of outcome: what makes its estimator, and the Methods' words for it."""

    build: Callable[..., Any]
    description: str


@dataclass(frozen=True)
class Model:
    """All that mlkit knows of a model.

    `variants` are by kind of outcome, `colour` is a name in `plots.style.SHADES`, and `citation`
    is a key of the appendix's references. A `sparse` model selects features, and an ensemble
    averages its `members`.
    """

    title: str
    colour: str
    variants: Mapping[str, Variant]
    citation: str = ""
    sparse: bool = False
    members: tuple[str, ...] = ()


def _each(build: Callable[..., Any], words: Mapping[str, str]) -> dict[str, Variant]:
    return {kind: Variant(partial(build, outcome=kind), text) for kind, text in words.items()}


def _alike(words: str) -> dict[str, str]:
    """Describe a model that fits a time to an event as it would a number."""
    fitted = f"{words}, fitted to martingale residuals"
    return {"classes": words, "numeric": words, "survival": fitted}


def _penalised(l1_ratio: float, penalty: str) -> dict[str, Variant]:
    regressions = {"classes": "logistic", "numeric": "least-squares", "survival": "Cox"}
    words = {kind: f"{name} regression with {penalty}" for kind, name in regressions.items()}
    return _each(partial(TunedLinear, l1_ratio=l1_ratio), words)


def _svm(kernel: str, words: str) -> dict[str, Variant]:
    return _each(partial(TunedSVM, kernel=kernel), {"classes": words, "numeric": words})


def _learner(name: str, words: str, survival: bool = False) -> dict[str, Variant]:
    learner = LEARNERS[name]
    described = _alike(words.format(**learner.fixed, values=learner.values))
    kinds = [kind for kind in described if survival or kind != "survival"]
    return _each(partial(TunedLearner, learner=name), {kind: described[kind] for kind in kinds})


def _mkl(method: str, words: str) -> dict[str, Variant]:
    return {"classes": Variant(partial(TunedMKL, method=method), words)}


def _late(rule: str, words: str) -> dict[str, Variant]:
    described = {"classes": words.format(SVM)}
    if rule in ("stack", "best"):
        described |= dict.fromkeys(["numeric", "survival"], words.format("Gaussian process"))
    return _each(partial(LateIntegration, rule=rule), described)


SVM = "support vector machine"
GAUSSIAN_PROCESS = (
    "multiple kernel learning as a Gaussian process, in which each table's kernel is weighted by "
    "marginal likelihood"
)
MODELS = {
    "gp_mkl": Model(
        "Gaussian-process MKL",
        "vermilion",
        _each(GaussianProcessMKL, _alike(GAUSSIAN_PROCESS)),
        "williams1996",
    ),
    "ensemble": Model(
        "Ensemble",
        "pink",
        _each(
            Ensemble, dict.fromkeys(KINDS, "the mean of the Gaussian process and the random forest")
        ),
        members=("gp_mkl", "forest"),
    ),
    "ridge": Model("Ridge", "indigo", _penalised(0.0, "an L2 penalty")),
    "lasso": Model("Lasso", "orange", _penalised(1.0, "an L1 penalty"), "tibshirani1996", True),
    "elastic_net": Model(
        "Elastic net",
        "brown",
        _penalised(0.5, "an equal mix of L1 and L2 penalties"),
        "zou2005",
        True,
    ),
    "linear_svm": Model(
        "Linear SVM", "sky", _svm("linear", f"a {SVM} with a linear kernel"), "cortes1995"
    ),
    "rbf_svm": Model(
        "RBF SVM", "blue", _svm("rbf", f"a {SVM} with a radial basis function kernel"), "cortes1995"
    ),
    "mlp": Model(
        "Neural network",
        "pink",
        _learner(
            "mlp",
            "a neural network with one hidden layer of {hidden_layer_sizes[0]} rectified units, "
            "trained by Adam for up to {max_iter} epochs with weight decay alpha",
        ),
    ),
    "tree": Model(
        "Decision tree",
        "sky",
        _learner("tree", "a decision tree with at least {min_samples_leaf} samples in a leaf"),
    ),
    "forest": Model(
        "Random forest",
        "green",
        _learner("forest", "a random forest of {values[0]} trees, which was not tuned", True),
        "breiman2001",
    ),
    "boosting": Model(
        "Gradient boosting",
        "brown",
        _learner(
            "boosting", "gradient-boosted trees with a learning rate of {learning_rate}", True
        ),
        "friedman2001",
    ),
    "mkl": Model(
        "Sparse MKL",
        "vermilion",
        _mkl(
            "sparse",
            f"multiple kernel learning: a {SVM} on a sum of the tables' kernels, with "
            "non-negative weights that sum to one and are learned with it",
        ),
        "rakotomamonjy2008",
    ),
    "mean_kernel": Model(
        "Mean kernel", "blue", _mkl("mean", f"a {SVM} on the mean of the tables' kernels")
    ),
    "early": Model(
        "Early integration",
        "sky",
        _svm("rbf", f"one RBF {SVM} on all features side by side")
        | {"survival": _penalised(0.0, "an L2 penalty, on all features side by side")["survival"]},
    ),
    "late": Model(
        "Late integration",
        "orange",
        _late("stack", "a {} per table, stacked on out-of-fold scores"),
    ),
    "late_average": Model(
        "Late average",
        "orange",
        _late("average", "a {} per table, with probabilities averaged"),
    ),
    "late_vote": Model("Late vote", "orange", _late("vote", "a {} per table, each with one vote")),
    "best_source": Model(
        "Best single table", "ink", _late("best", "the {} of the table with the best inner score")
    ),
}
DEFAULT = ["gp_mkl", "forest", "ensemble", "lasso"]
# With several tables these are added: one model for each route. `mkl` brings its own variations.
INTEGRATION = ["gp_mkl", "early", "late"]
INTEGRATION_WITH_MKL = ["mkl", "mean_kernel", "early", "late", "late_average", "late_vote"]
