"""Tables 1 to 4 of Zaman, Kamranfar, Domeniconi and Shehu (Molecules, 2020), with our figures beside theirs.

    python -m benchmarks.reproduce [-n DECOYS] [--targets ID ...]

Each finished step stays in `FOLDSIFT_BENCH`, so the command resumes if it is run again. `published.csv`
holds the paper's figures.
"""

import argparse
import csv
import json
from pathlib import Path
from statistics import fmean

from benchmarks.ensembles import FOLDER, PAPER_SIZE, generated, made
from benchmarks.harness import DATA, header, row

METHODS = ["kmeans", "gmm", "hierarchical", "gmx-usr", "truncation", "cover", "random"]
SCORED_RESIDUES = {"1c8cA": "1c8cA-62"}
"""The last two residues of this native have impossible bonds."""
TITLES = {"lrmsd_min": "Minimum", "lrmsd_mean": "Mean", "lrmsd_std": "Deviation of"}

with Path(__file__).with_name("published.csv").open() as file:
    PUBLISHED = {(line["target"], line["method"]): line for line in csv.DictReader(file)}
TARGETS = list(dict.fromkeys(target for target, _ in PUBLISHED))


def measure(target, n):
    """For each method and for `all`, the size and the lRMSD statistics."""
    native = DATA / "targets" / SCORED_RESIDUES.get(target, target) / "native.pdb"
    compared = made(FOLDER / f"{target}-{n}-compared", "compare", generated(target, n), "--native", native)
    rows = {line["method"]: line for line in json.loads((compared / "summary.json").read_text())["methods"]}
    return rows | {"all": {name: rows["random"][name] - rows["random"][f"{name}_diff"] for name in TITLES}}


def print_tables(results, n):
    print(f"\n## Reduction, % of {n:,} decoys: ours (the paper's, of 250,000)")
    header("Target", *METHODS[:4])
    for target, ours in results.items():
        theirs = {method: 100 - int(PUBLISHED[target, method]["kept"]) / 2500 for method in METHODS[:4]}
        row(target, *(f"{ours[method]['reduction_percent']:.0f} ({theirs[method]:.0f})" for method in theirs))
    for name, title in TITLES.items():
        print(f"\n## {title} lRMSD, Å: ours (the paper's). The last three methods keep as many as kmeans")
        header("Target", "all", *METHODS)
        for target, ours in results.items():
            theirs = {method: PUBLISHED.get((target, method), {}).get(name) for method in ["all", *METHODS]}
            row(
                target,
                *(f"{ours[m][name]:.2f}" + (f" ({value})" if value else "") for m, value in theirs.items()),
            )


def print_means(results):
    def mean(method, name, over=None):
        return fmean(ours[method][name] / (ours[over][name] if over else 1) for ours in results.values())

    header("Mean over the targets", *METHODS)
    row("Loss in best lRMSD, Å", *(f"{mean(method, 'lrmsd_min_diff'):.2f}" for method in METHODS))
    row(
        "Expected of a random subset as large, Å",
        *(f"{mean(method, 'chance_loss'):.2f}" for method in METHODS),
    )
    row(
        "Worst distance / random's",
        *(f"{mean(method, 'worst_distance', 'random'):.2f}" for method in METHODS),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-n", type=int, default=PAPER_SIZE)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    given = parser.parse_args()
    results = {target: measure(target, given.n) for target in given.targets}
    print_tables(results, given.n)
    print_means(results)
