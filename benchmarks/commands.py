"""Elapsed time and peak memory of the commands and notebooks. Run it on an idle machine.

Name parts of labels to run only some cases.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from mlkit import simulate
from mlkit.teaching import lab


def written(folder, n, p):
    """Write a simulated study as a researcher's files, and return its study.toml."""
    study = simulate.linear(n, p, informative=20, auc=0.95, seed=2027).study
    folder.mkdir()
    study.X.round(4).to_csv(folder / "x.csv")
    study.y.rename("y").to_csv(folder / "y.csv")
    (folder / "study.toml").write_text(
        'metadata = "y.csv"\ntarget = "y"\npositive = "case"\ngroup = false\n'
        'tables.x.path = "x.csv"'
    )
    return folder / "study.toml"


def run(label, *arguments):
    if all(word in label for word in sys.argv[1:]):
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
    for n, p in [(200, 2000), (2000, 2000), (200, 20_000)]:
        study, size = written(place / f"{n}x{p}", n, p), f"{n:,} x {p:,}"
        run(f"files {size}, check", "check", study)
        run(f"files {size}, appendix", "appendix", study, "-o", study.parent / "out")
        run(f"files {size}, verify", "verify", study.parent / "out")
    for notebook in sorted(copytree(lab.NOTEBOOKS, place / "notebooks").glob("*.ipynb")):
        run(f"lesson {notebook.stem}", "refresh", notebook)
