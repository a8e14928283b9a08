"""How close the default generation comes to known natives, from the sequence alone.

    python -m benchmarks.folding FOLDER [TARGET...] [-n DECOYS] [--search hea]

Each target takes a minute or two of CPU time. Its CA coordinates and scores are kept in the folder, and a
target that is already there is not folded again.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import gmean

import foldsift
from benchmarks.harness import DATA, header, row
from benchmarks.reproduce import PUBLISHED, SCORED_RESIDUES, TARGETS
from foldsift.formats.native import read_native
from foldsift.sources import local_sources

DECOYS = 50_000
PAPER = {
    group: {name: float(PUBLISHED[name, "all"]["lrmsd_min"]) for name in names}
    for group, names in {"benchmark": TARGETS[:7], "CASP": TARGETS[7:]}.items()
}
"""Best CA lRMSD in Å among the paper's 250,000 decoys."""


def budget(length, decoys=DECOYS):
    """CPU seconds for 300 moves a decoy, at 4.5 µs for 53 residues, 7.8 for 70 and 13 for 99."""
    return 300e-6 * decoys * np.interp(length, [53, 70, 99], [4.5, 7.8, 13]) * max(length / 99, 1) ** 1.5


def folded(folder, name, n=DECOYS, search="grow"):
    """The file of a target's decoys and native, which is made if it is missing."""
    if (path := Path(folder, f"{name}.npz")).exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    start = time.process_time()
    decoys = foldsift.generate(DATA / "targets" / name / "sequence.fasta", n=n, search=search)
    seconds = time.process_time() - start
    [source] = local_sources([DATA / "targets" / SCORED_RESIDUES.get(name, name) / "native.pdb"])
    native = read_native(source, decoys)
    np.savez(
        partial := path.with_suffix(".partial.npz"),
        ca=decoys.ca,
        scores=decoys.scores,
        seconds=seconds,
        native=native.ca,
        residues=native.residues,
    )
    return partial.rename(path)


def unclashed_share(ca):
    return np.mean([pdist(chain).min() >= 3 for chain in ca])


def main(folder, wanted, n, search):
    foldsift.generate("MKTAYIAKQRQISFVKSHFSRQ", n=1, search=search)
    for group, targets in PAPER.items():
        header(
            f"{group} target", "Residues", "Best, Å", "Paper, Å", "Ratio", "Of 100 lowest, Å", "Median, Å",
            "No CA pair under 3 Å", "CPU s", "Budget, s",
        )  # fmt: skip
        ratios = []
        for name, paper in targets.items():
            if wanted and name not in wanted:
                continue
            with np.load(folded(folder, name, n, search)) as saved:
                ca, scores, seconds = saved["ca"], saved["scores"], saved["seconds"]
                lrmsd = foldsift.rmsd(ca[:, saved["residues"]], saved["native"][None])[:, 0]
            ratios.append(lrmsd.min() / paper)
            figures = lrmsd.min(), paper, ratios[-1], lrmsd[np.argsort(scores)[:100]].min(), np.median(lrmsd)
            row(
                name, ca.shape[1], *(f"{figure:.2f}" for figure in figures),
                f"{unclashed_share(ca):.1%}",
                f"{seconds:.0f}", f"{budget(ca.shape[1], len(ca)):.0f}",
            )  # fmt: skip
        if ratios:
            row("Geometric mean (target 0.80)", "", "", "", f"{gmean(ratios):.2f}", *[""] * 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("wanted", nargs="*", metavar="TARGET")
    parser.add_argument("-n", type=int, default=DECOYS)
    parser.add_argument("--search", default="grow")
    main(**vars(parser.parse_args()))
