"""Drawings of networks and trees show the numbers that they were given."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

from mlkit import InputError, plots


def places(ax):
    return {text.get_text(): text.get_position() for text in ax.texts}


def test_a_weight_lies_on_the_line_from_its_sender_to_its_receiver():
    weights = [[1, 2, 3], [4, 5, 6]]
    at = places(plots.network([["a", "b"], ["x", "y", "z"]], [weights], Figure().subplots()))
    for (j, k), value in np.ndenumerate(weights):
        sender, label, receiver = np.array([at["ab"[j]], at[f"{value:.2f}"], at["xyz"[k]]])
        assert np.linalg.det([label - sender, receiver - sender]) == pytest.approx(0, abs=1e-9)


def test_a_transposed_weight_matrix_is_refused():
    with pytest.raises(InputError, match=r"\(2, 1\)"):
        plots.network([["a", "b"], ["x"]], [[[1, 2]]], Figure().subplots())


@pytest.mark.parametrize(
    ("indicators", "question", "left"),
    [([], "smoker ≤ 0.5?", "yes"), (["smoker"], "smoker?", "no")],
)
def test_each_answer_leads_to_the_samples_that_give_it(indicators, question, left):
    table = pd.DataFrame({"smoker": [0, 0, 0, 1, 1]})
    model = DecisionTreeClassifier().fit(table, ["well", "well", "ill", "ill", "ill"])
    at = places(plots.tree(model, Figure().subplots(), indicators=indicators))
    assert at["well\n1 | 2"][0] < at[left][0] < at[f"{question}\n3 | 2"][0] < at["ill\n2 | 0"][0]
