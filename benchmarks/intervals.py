"""How often intervals cover the truth, and tests or the appendix's text claim what is not there.

The truth is the AUC that the procedure gives on average, with training sets of this size. With
signal it is estimated by the mean score over all the studies, which is unbiased for it.
"""

import pandas as pd

import mlkit
from mlkit.appendix import analyse
from mlkit.appendix.text import claims
from mlkit.io.config import Plan

DESIGNS = {  # label: (studies, arguments of the simulator)
    "no signal": (200, {"n": 60, "auc": 0.5}),
    "no signal, 30 subjects x 3": (100, {"n": 30, "auc": 0.5, "repeats": 3}),
    "AUC near 0.8": (100, {"n": 60, "auc": 0.885}),
    "AUC near 0.95": (100, {"n": 60, "auc": 0.976}),
}
MODELS = ["mkl", "lasso"]


def one_study(seed, arguments):
    study = mlkit.simulate.linear(p=10, seed=seed, **arguments).study
    if arguments["auc"] > 0.5:
        return mlkit.compare(study, MODELS[0], seed=seed).summary.iloc[0].to_dict()
    results = analyse(study, Plan(models=MODELS, seed=seed, permutations=0))
    if claims.signal(results):  # the permutation test can only withdraw a claim
        results = analyse(study, Plan(models=MODELS, seed=seed))
    rates = (pd.concat([results.differences, results.baselines])["p"] < 0.05).add_prefix(
        "differs from "
    )
    rates["text claims a signal"] = claims.signal(results)
    rates["or a lead"] = claims.signal(results) or bool(claims.leads(results))
    return results.summary.iloc[0].to_dict() | rates.to_dict()


for label, (studies, arguments) in DESIGNS.items():
    found = pd.DataFrame(one_study(seed, arguments) for seed in range(studies))
    truth = 0.5 if arguments["auc"] == 0.5 else found["score"].mean()
    found["covered"] = (found["low"] <= truth) & (truth <= found["high"])
    rates = [f"{name} {rate:.1%}" for name, rate in found.select_dtypes(bool).mean().items()]
    print(
        f"{label}, {studies} studies: AUC {found['score'].mean():.3f}", *rates, sep=", ", flush=True
    )
