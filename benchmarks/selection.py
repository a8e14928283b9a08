"""What cover loses and how well it covers, beside the paper's k-means, random subsets and truncation.

    python -m benchmarks.selection [FOLDER]

FOLDER holds generated ensembles as .npz files with `ca`, `scores`, `native` and the native's `residues`.
Benchmark and CASP targets that it lacks are generated into it first. Files named corpus_* are reported apart.
Every figure is a mean over random halves of an ensemble, 2, 5 and 10% kept, and the rivals' seeds.
A standard error comes from redrawing a table's ensembles, and means little where only two have scores.
"""

import sys
from pathlib import Path

import numpy as np

import foldsift
from benchmarks.folding import PAPER
from benchmarks.harness import DATA, header, row
from foldsift.formats.fasta import read_fasta
from foldsift.formats.native import read_native
from foldsift.geometry.shapes import Shapes
from foldsift.selection.baselines import random_subset, truncation
from foldsift.selection.bins import energy_bins
from foldsift.selection.cover import cover, rank
from foldsift.sources import local_sources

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


def generated(folder, target):
    file, source = folder / f"{target}.npz", DATA / "targets" / target
    if not file.exists():
        decoys = foldsift.generate(read_fasta(source / "sequence.fasta", target)[0].sequence, n=25_000)
        native = read_native(local_sources([source / "native.pdb"])[0], decoys)
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(file, ca=decoys.ca, scores=decoys.scores, native=native.ca, residues=native.residues)
    return file


if __name__ == "__main__":
    for title, names in {"Real": REAL, "More real": MORE_REAL}.items():
        table(title, {name: DATA / "ensembles" / name / "ca.npz" for name in names}, 0.65)
    for folder in map(Path, sys.argv[1:]):
        for group, targets in PAPER.items():
            table(f"Generated: {group} targets", {name: generated(folder, name) for name in targets}, 0.85)
        if corpus := sorted(folder.glob("corpus_*.npz")):
            table("Generated: corpus chains", {file.stem: file for file in corpus}, 0.85)
