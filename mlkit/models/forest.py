"""A random forest for any outcome, whose out-of-bag scores stand in for inner folds."""

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from mlkit.models.features import Features
from mlkit.models.inner_folds import Training
from mlkit.models.sources import Source

# The samples in a leaf, and the features tried at a split as a multiple of the root of their
# number. Classes have Breiman's defaults. Noisier targets do better with more of both.
TREES = {"classes": (1, 1.0), "numeric": (3, 3.0), "survival": (5, 1.0)}


class ForestFit:
    """Regression trees on the outcome's targets. For classes, that is splitting by Gini impurity.

    Each tree draws whole groups, so a sample's out-of-bag trees have not seen its subject.
    """

    def __init__(self, training: Training, trees: int, seed: int) -> None:
        sources, outcome, groups = training.sources, training.outcome, training.groups
        self.features = Features(sources, scaled=False)
        X = np.asfortranarray(self.features.learn(sources), dtype=np.float32)
        by_row, y = np.ascontiguousarray(X), np.ascontiguousarray(outcome.targets.T)
        leaf, breadth = TREES[outcome.kind]
        root = np.sqrt(X.shape[1])
        tried = max(1, int(min(breadth * root, max(root, X.shape[1] / 3))))
        units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
        rng, count = np.random.RandomState(seed), units.max() + 1  # the kind that trees take

        self.trees, self.centre = [], y.mean(axis=0, keepdims=True)
        totals, votes = np.zeros_like(y), np.zeros((len(y), 1))
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for _ in range(trees):
                draws = np.bincount(rng.randint(count, size=count), minlength=count)[units]
                tree = DecisionTreeRegressor(
                    max_features=tried, min_samples_leaf=leaf, random_state=rng
                ).fit(X, y, sample_weight=draws.astype(float), check_input=False)
                self.trees.append(tree.tree_)
                out_of_bag = (draws == 0)[:, None]
                totals += out_of_bag * (tree.tree_.predict(by_row).reshape(y.shape) - self.centre)
                votes += out_of_bag
        self.out_of_bag = totals / np.maximum(votes, 1)

    def scores(self, sources: list[Source]) -> np.ndarray:
        X = np.ascontiguousarray(self.features.apply(sources), dtype=np.float32)
        total = sum(tree.predict(X) for tree in self.trees)
        return np.reshape(total, (1, len(X), -1)) / len(self.trees)
