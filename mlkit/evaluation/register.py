"""The models that `compare` knows by name. A new one is one entry in `MODELS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from mlkit.models.integration import LateIntegration
from mlkit.models.learners import LEARNERS, TunedLearner
from mlkit.models.linear import TunedLogistic
from mlkit.models.mkl import TunedMKL
from mlkit.models.svm import TunedSVM


class Variant(NamedTuple):
    """A model for one kind of outcome: what makes its estimator, and the Methods' words for it."""

    build: Callable[..., Any]
    description: str


@dataclass(frozen=True)
class Model:
    """All that mlkit knows of a model.

    `variants` are by kind of outcome, `colour` is a name in `plots.style.SHADES`, and `citation`
    is a key of the appendix's references. A `sparse` model selects features.
    """

    title: str
    colour: str
    variants: Mapping[str, Variant]
    citation: str = ""
    sparse: bool = False


def _penalised(l1_ratio: float, penalty: str) -> dict[str, Variant]:
    build = partial(TunedLogistic, l1_ratio=l1_ratio)
    return {"classes": Variant(build, f"logistic regression with {penalty}")}


def _svm(kernel: str, words: str) -> dict[str, Variant]:
    return {"classes": Variant(partial(TunedSVM, kernel=kernel), words)}


def _learner(name: str, words: str) -> dict[str, Variant]:
    learner = LEARNERS[name]
    described = words.format(**learner.fixed, values=learner.values)
    return {"classes": Variant(partial(TunedLearner, learner=name), described)}


def _mkl(method: str, words: str) -> dict[str, Variant]:
    return {"classes": Variant(partial(TunedMKL, method=method), words)}


def _late(rule: str, words: str) -> dict[str, Variant]:
    return {"classes": Variant(partial(LateIntegration, rule=rule), words)}


SVM = "support vector machine"
MODELS = {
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
        _learner(
            "tree", "a classification tree with at least {min_samples_leaf} samples in a leaf"
        ),
    ),
    "forest": Model(
        "Random forest",
        "green",
        _learner("forest", "a random forest of {values[0]} trees, which was not tuned"),
        "breiman2001",
    ),
    "boosting": Model(
        "Gradient boosting",
        "brown",
        _learner("boosting", "gradient-boosted trees with a learning rate of {learning_rate}"),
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
        "Early integration", "sky", _svm("rbf", f"one RBF {SVM} on all features side by side")
    ),
    "late": Model(
        "Late integration",
        "orange",
        _late("stack", f"a {SVM} per table, stacked on out-of-fold scores"),
    ),
    "late_average": Model(
        "Late average",
        "orange",
        _late("average", f"a {SVM} per table, with probabilities averaged"),
    ),
    "late_vote": Model(
        "Late vote", "orange", _late("vote", f"a {SVM} per table, each with one vote")
    ),
    "best_source": Model(
        "Best single table", "ink", _late("best", f"the {SVM} of the table with the best inner AUC")
    ),
}
DEFAULT = ["mkl", "ridge", "lasso", "linear_svm", "rbf_svm", "forest"]
INTEGRATION = ["mkl", "mean_kernel", "early", "late", "late_average", "late_vote"]
SAME_MODEL = {"early": "rbf_svm", "rbf_svm": "early"}  # two names for it, so it runs under one
