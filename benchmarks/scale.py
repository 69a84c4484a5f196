"""Time and peak memory of each feature on narrow, usual, tall and wide tables.

Each case runs in a process of its own, on one thread. Name parts of labels to run only some cases.
"""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from timing import timed

import mlkit
from mlkit import simulate
from mlkit.evaluation.register import DEFAULT

STUDIES = {
    "1,000 x 10": partial(simulate.linear, 1000, 10, 5, 0.7),  # overlapping: hard for an SVM
    "200 x 2,000": partial(simulate.linear, 200, 2000, 20, 0.95),
    "2,000 x 2,000": partial(simulate.linear, 2000, 2000, 20, 0.95),
    "200 x 20,000": partial(simulate.linear, 200, 20_000, 20, 0.95),
    "2,000 x 100,000 genotypes": partial(simulate.genotypes, 2000, 100_000),
}


def one_repeat(model, study):
    mlkit.compare(study, model, repeats=1)


def per_feature(study):
    mlkit.MKLClassifier(blocks="features").fit(study.X, study.y)


def measure(label, work):
    study = STUDIES[label](seed=2027).study
    seconds = timed(lambda: work(study))[1]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    cases = [(label, name, partial(one_repeat, name)) for label in STUDIES for name in DEFAULT]
    cases += [(label, "a kernel per feature", per_feature) for label in list(STUDIES)[:-1]]
    for label, name, work in cases:
        if all(word in f"{label} {name}" for word in sys.argv[1:]):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                seconds, memory = fresh.submit(measure, label, work).result()
            print(f"{label}, {name}: {seconds:.1f} s, {memory:.2f} GB", flush=True)
