"""Time and peak memory of each feature on narrow, usual, tall and wide tables.

Each case runs in a process of its own, on one thread. Give a regular expression to run only the
cases that match. Another release is timed by running this file with that release's Python.
"""

import multiprocessing
import re
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

from timing import timed

import mlkit
from mlkit import simulate

SEED = 2027
STUDIES = {
    "1,000 x 10": lambda: simulate.linear(1000, 10, 5, 0.7, seed=SEED),  # hard for an SVM
    "200 x 2,000": lambda: simulate.linear(200, 2000, 20, 0.95, seed=SEED),
    "200 x 20,000": lambda: simulate.linear(200, 20_000, 20, 0.95, seed=SEED),
    "2,000 x 2,000": lambda: simulate.linear(2000, 2000, 20, 0.95, seed=SEED),
    "2,000 x 100,000 genotypes": lambda: simulate.genotypes(2000, 100_000, seed=SEED),
    "200 x 2,000 numeric": lambda: simulate.regression(200, 2000, 20, seed=SEED),
    "2,000 x 2,000 numeric": lambda: simulate.regression(2000, 2000, 20, seed=SEED),
    "200 x 2,000 survival": lambda: simulate.survival(200, 2000, 20, seed=SEED),
    "2,000 x 2,000 survival": lambda: simulate.survival(2000, 2000, 20, seed=SEED),
}
MODELS = ["gp_mkl", "forest", "lasso", "ridge", "mkl", "linear_svm", "rbf_svm"]
QUESTIONS = {"signal": "gp_mkl", "explain": "gp_mkl", "permutation_test": "mkl"}


def measure(label, work):
    study, compare = STUDIES[label]().study, mlkit.compare
    if work in QUESTIONS:
        seconds = timed(getattr(compare(study, QUESTIONS[work], repeats=1), work))[1]
    elif work == "default compare":
        seconds = timed(lambda: compare(study))[1]
    else:
        seconds = timed(lambda: compare(study, work, repeats=1))[1]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    for label in STUDIES:
        for work in [*MODELS, *QUESTIONS, "default compare"]:
            if re.search("".join(sys.argv[1:]), f"{label}, {work}"):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    try:
                        said = "{:.2f} s, {:.2f} GB".format(
                            *fresh.submit(measure, label, work).result()
                        )
                    except mlkit.InputError as error:
                        said = str(error)
                print(f"{label}, {work}: {said}", flush=True)
