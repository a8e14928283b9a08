"""What cover loses and how well it covers, beside the paper's k-means, random subsets and truncation.

    python -m benchmarks.selection [FOLDER]

FOLDER holds the generated ensembles of `benchmarks.folding`. Those that it lacks are generated first.
Every figure is a mean over random halves of an ensemble, 2, 5 and 10% kept, and the rivals' seeds.
A standard error comes from redrawing a table's ensembles, and means little where only two have scores.
"""

import sys
from pathlib import Path

import numpy as np

import foldsift
from benchmarks.folding import PAPER, folded
from benchmarks.harness import DATA, header, row
from foldsift.geometry.shapes import Shapes
from foldsift.selection.baselines import random_subset, truncation
from foldsift.selection.bins import energy_bins
from foldsift.selection.cover import cover, rank

REAL = ("rosetta_1py6_membrane", "af2_kaib", "dru_4state_1ctf", "md_villin_hp35")
MORE_REAL = (
    "af2_clic1",
    "af2_mad2",
    "md_1r69_awsem",
    "md_ci2_go_model",
    "rosetta_2lzm_abrelax",
    "rosetta_dengue_protease",
)
SHARES = (0.02, 0.05, 0.1)


def measure(ca, scores, lrmsd, seed):
    """For each size: the losses of cover, random, k-means and truncation; cover's distances over random's."""
    n, shapes = len(ca), Shapes(ca)
    ranking, seeds = rank(shapes, scores), range(100 * seed, 100 * seed + 100)
    labels = None if scores is None else foldsift.cluster(foldsift.usr(ca), seed=seed).labels

    def loss(*subsets):
        return np.mean([lrmsd[kept].min() - lrmsd.min() for kept in subsets])

    for keep in (max(10, round(share * n)) for share in SHARES):
        ours, randoms = cover(shapes, ranking, keep), [random_subset(n, keep, s) for s in seeds]
        rivals = np.nan, np.nan
        if scores is not None:
            binned = (energy_bins(labels, scores, keep=keep, seed=s)[0] for s in seeds[:20])
            rivals = loss(*binned), loss(truncation(scores, keep))
        theirs = np.array([shapes.nearest(kept)[1] for kept in randoms[: 10 if n < 5000 else 2]])
        distances = ours.distance.max() / theirs.max(axis=1).mean(), ours.distance.mean() / theirs.mean()
        yield loss(ours.kept), loss(*randoms), *rivals, *distances


def over_halves(file):
    with np.load(file) as arrays:
        ca, native, residues = arrays["ca"], arrays["native"], arrays.get("residues", slice(None))
        scores = -arrays["plddt"] if "plddt" in arrays else arrays.get("energy", arrays.get("scores"))
    lrmsd, figures = foldsift.rmsd(ca[:, residues], native)[:, 0], []
    for seed in range(1, 1 + (30 if len(ca) < 4000 else 4)):
        half = random_subset(len(ca), len(ca) // 2, 10_000 + seed)
        figures += measure(ca[half], None if scores is None else scores[half], lrmsd[half], seed)
    return np.mean(figures, axis=0)


def pooled(figures):
    """Losses as a ratio of means, over the ensembles that have the rival; distances as a mean of ratios."""
    ours, *rivals, worst, mean = np.transpose(figures)
    ratios = [ours[~np.isnan(theirs)].sum() / (np.nansum(theirs) or np.nan) for theirs in rivals]
    return [*ratios, worst.mean(), mean.mean()]


def table(title, files, worst_target):
    def cells(values):
        return ["" if np.isnan(value) else f"{value:.2f}" for value in values]

    header(title, "Loss, Å: cover", "random", "k-means", "truncation", "Worst / random's", "Mean / random's")
    figures = []
    for name, file in files.items():
        figures.append(over_halves(file))
        row(name, *cells(figures[-1]))
    row("**All: cover over the rival**", "", *cells(pooled(figures)))
    redrawn = np.random.default_rng(0).choice(figures, (1000, len(figures)))
    row("Standard error", "", *cells(np.nanstd([pooled(draw) for draw in redrawn], axis=0)))
    row("Target, at most", "", 0.5, 0.5, 0.5, worst_target, 1)


if __name__ == "__main__":
    for title, names in {"Real": REAL, "More real": MORE_REAL}.items():
        table(title, {name: DATA / "ensembles" / name / "ca.npz" for name in names}, 0.65)
    for folder in map(Path, sys.argv[1:]):
        for group, targets in PAPER.items():
            table(f"Generated: {group} targets", {name: folded(folder, name) for name in targets}, 0.85)
