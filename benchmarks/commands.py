"""Elapsed time and peak memory of the commands and notebooks. Run it on an idle machine.

Name parts of labels to run only some cases.
"""

import os
import subprocess
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from mlkit import simulate
from mlkit.teaching import lab

OUTCOMES = {  # each one's simulator, and its lines of study.toml
    "classes": (partial(simulate.linear, auc=0.95), 'target = "status"\npositive = "case"'),
    "number": (simulate.regression, 'target = "trait"'),
    "survival": (simulate.survival, 'target = "months"\nevent = "event"'),
}


def written(folder, outcome, n, p):
    """Write a simulated study as a researcher's files, and return its study.toml."""
    simulator, question = OUTCOMES[outcome]
    study = simulator(n, p, informative=20, seed=2027).study
    folder.mkdir()
    study.X.round(4).to_csv(folder / "x.csv")
    study.metadata.to_csv(folder / "y.csv")
    (folder / "study.toml").write_text(
        f'metadata = "y.csv"\n{question}\ngroup = false\ntables.x.path = "x.csv"'
    )
    return folder / "study.toml"


def is_wanted(label):
    return all(word in label for word in sys.argv[1:])


def run(label, *arguments):
    if is_wanted(label):
        start, command = time.perf_counter(), [sys.executable, "-m", "mlkit", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, label
        seconds, memory = time.perf_counter() - start, usage.ru_maxrss / 1e6
        print(f"{label}: {seconds:.1f} s, {memory:.2f} GB", flush=True)


os.environ["OMP_NUM_THREADS"] = "1"
with TemporaryDirectory() as scratch:
    place = Path(scratch)
    run("help", "--help")
    for jobs in "12":
        run(f"airway appendix, -j {jobs}", "appendix", "airway", "-o", place / jobs, "-j", jobs)
    for outcome, (n, p) in product(OUTCOMES, [(200, 2000), (200, 20_000), (2000, 2000)]):
        folder = place / f"{outcome}-{n}x{p}"
        case = f"files, {outcome}, {n:,} x {p:,},"
        if not any(is_wanted(f"{case} {c}") for c in ["check", "predict", "appendix", "verify"]):
            continue
        study = written(folder, outcome, n, p)
        run(f"{case} check", "check", study)
        run(f"{case} predict", "predict", study, folder / "x.csv", "-o", folder / "predicted.csv")
        run(f"{case} appendix", "appendix", study, "-o", folder / "out")
        run(f"{case} verify", "verify", folder / "out")
    for notebook in sorted(copytree(lab.NOTEBOOKS, place / "notebooks").glob("*.ipynb")):
        run(f"lesson {notebook.stem}", "refresh", notebook)
