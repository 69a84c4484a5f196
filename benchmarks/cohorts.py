"""`gp_mkl` and `ensemble` against `forest` on real two-class studies, with the default folds.

Give folders that each hold a `study.toml`, to add them to the bundled sets and the gut cohorts.
The studies are dealt in alphabetical order into two halves. Only the first was used to choose the
recipe. With `--half 0` or `--half 1`, only that one is run.
"""

import argparse
from pathlib import Path

import pandas as pd

import mlkit

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="*", type=Path)
parser.add_argument("--half", type=int, choices=[0, 1])
args = parser.parse_args()

studies = {n: mlkit.datasets.load(n) for n in [*mlkit.datasets.names(), *mlkit.datasets.DOWNLOADED]}
studies |= {folder.name: mlkit.read_study(folder / "study.toml") for folder in args.folders}
names = sorted(name for name, study in studies.items() if len(study.classes) == 2)

for half in [0, 1] if args.half is None else [args.half]:
    rows = {}
    for name in names[half::2]:
        result = mlkit.compare(studies[name], ["gp_mkl", "forest", "ensemble"], integration=False)
        scores = result.summary["score"]
        rows[name] = {
            "forest": scores["forest"],
            **(scores[["gp_mkl", "ensemble"]] - scores["forest"]),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(
        f"Half {half}: the forest's AUC, and the others' leads",
        table.round(3),
        sep="\n",
        flush=True,
    )
