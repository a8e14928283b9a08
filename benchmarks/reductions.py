"""Whole reductions, from the input file to the report, on ensembles of each sort and size.

python -m benchmarks.reductions            each method; then up to 250,000 members of 50 residues
python -m benchmarks.reductions --large    250,000 members of 300 and 1,000 residues
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import mdtraj

import foldsift
from benchmarks.callers import Callers, command
from benchmarks.ensembles import decoys, dimers, frames, generated
from benchmarks.harness import header, row, timed
from benchmarks.rmsd import trajectory
from foldsift.reduction.parameters import PAPER_METHODS

SORTS = {decoys: "decoys", frames: "MD frames", dimers: "docked dimers"}


def methods(folder):
    header(
        "`reduce`, 250,000 generated decoys of 70 residues", "`--keep 2500`", "Peak memory", "Its own size"
    )
    given, out = {"structures": generated()}, folder / "out"
    for method in "cover", *PAPER_METHODS, "truncation", "random":
        seconds, peak = command("reduce", given, out, method=method, keep=2500)
        own = ""
        if method in ("cover", *PAPER_METHODS):
            own = f"{command('reduce', given, out, method=method)[0]:.1f} s for {len(foldsift.read(out)):,}"
        row(method, f"{seconds:.1f} s", f"{peak:.2f} GB", own)


def k_centres_seconds(ensemble):
    """mdtraj's time, on all cores, for just the RMSDs that k-centres needs at the default size."""
    some, orders = trajectory(ensemble[:10_000].ca), len(set(ensemble.atoms.chain))
    seconds = timed(lambda: [mdtraj.rmsd(some, some, i, precentered=True) for i in range(20)], 3)[0]
    return seconds / 20 / len(some) * len(ensemble) * min(len(ensemble) // 10, 10_000) * orders


def measure(callers, folder, sort, residues, n):
    ensemble = sort(n, residues)
    files = foldsift.export(ensemble, folder / ("in.npz" if sort is decoys else "in.dcd"))
    given, peer = dict(zip(("structures", "top"), files, strict=False)), k_centres_seconds(ensemble)
    del ensemble

    def library():
        foldsift.reduce(foldsift.read(files[0], top=given.get("top"))).write(folder / "library", force=True)

    times = callers.seconds("reduce", given, {}, library)
    rival = f"{peer:,.0f} s ({peer / callers.command_seconds:.1f}×)" if peer >= 1 else "under 1 s"
    return f"{n:,} {SORTS[sort]} of {residues:,} residues", *times, f"{callers.command_peak:.2f} GB", rival


def sizes(folder, large):
    header(
        "Default reduction",
        "Library, s",
        "Command line",
        "REST",
        "The command's peak",
        "mdtraj's RMSDs alone",
    )
    with Callers(folder) as callers:
        for sort in SORTS:  # Loads the kernels in each process.
            measure(callers, folder, sort, 100, 5000)
        for sort, residues, n in product(SORTS, (50, 300, 1000), (100, 10_000, 250_000)):
            if large == (n * residues > 50_000_000) and (sort is not dimers or residues == 300):
                row(*measure(callers, folder, sort, residues, n))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        if "--large" not in sys.argv:
            methods(Path(scratch))
        sizes(Path(scratch), "--large" in sys.argv)
