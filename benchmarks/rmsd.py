"""Speed and memory of RMSD, cover and GROMOS, beside mdtraj and GROMACS, all on one thread.

python -m benchmarks.rmsd            the table; the GROMACS row needs `gmx` on PATH
python -m benchmarks.rmsd --large    also GROMOS on 250,000 members (minutes)
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mdtraj
import numpy as np

import foldsift
from benchmarks.ensembles import decoys
from benchmarks.harness import DATA, header, in_process, row, timed
from foldsift.clustering.gromos import gromos
from foldsift.selection.atoms import compared

CUTOFF = 2.0


def real(name):
    return np.load(DATA / "ensembles" / name / "ca.npz")


def trajectory(ca):
    topology = mdtraj.Topology()
    chain = topology.add_chain()
    for _ in range(ca.shape[1]):
        topology.add_atom("CA", mdtraj.element.carbon, topology.add_residue("ALA", chain))
    return mdtraj.Trajectory(ca / 10, topology).center_coordinates()


def mdtraj_row(frames, i):
    return mdtraj.rmsd(frames, frames, i, precentered=True, parallel=False)


def pairs(name, ca):
    frames, rows = trajectory(ca), min(len(ca), 2000)
    ours = rows * len(ca) / timed(lambda: foldsift.rmsd(ca[:rows], ca), 4)[0] / 1e6
    peer = 200 * len(ca) / timed(lambda: [mdtraj_row(frames, i) for i in range(200)], 3)[0] / 1e6
    work = f"RMSD, {rows:,} × {len(ca):,} {name} of {ca.shape[1]} CA"
    row(work, f"{ours:.0f} M pairs/s", f"mdtraj {peer:.1f} M", f"{ours / peer:.0f}×", "8×")


def k_centres(frames, keep):
    distance, farthest = np.full(len(frames), np.inf, np.float32), 0
    for _ in range(keep):
        farthest = np.minimum(distance, mdtraj_row(frames, farthest), out=distance).argmax()


def cover(n, keep):
    ensemble = decoys(n)
    foldsift.reduce(ensemble[:5000], keep=500)
    ours = timed(lambda: foldsift.reduce(ensemble, keep=keep))[0]
    frames = trajectory(ensemble.ca)
    peer = timed(lambda: k_centres(frames, keep // 10))[0] * 10
    theirs = f"k-centres on mdtraj {peer:.1f} s (a tenth timed)"
    row(f"cover, {n:,} to {keep:,}", f"{ours:.2f} s", theirs, f"{peer / ours:.0f}×", "5×")


def gromacs_seconds(ca):
    with tempfile.TemporaryDirectory() as folder:
        frames = trajectory(ca)
        frames[0].save(Path(folder, "top.pdb"))
        frames.save(Path(folder, "frames.xtc"))
        command = f"gmx cluster -s top.pdb -f frames.xtc -method gromos -cutoff {CUTOFF / 10} -nopbc".split()
        return timed(
            lambda: subprocess.run(command, input=b"0\n0\n", cwd=folder, capture_output=True, check=True)
        )[0]


def gromos_beside_gromacs(n):
    ensemble = decoys(n, residues=51)
    ours = timed(lambda: gromos(compared(ensemble), CUTOFF), 2)[0]
    work = f"gromos, {n:,} members of 51 CA at {CUTOFF:g} Å"
    if not shutil.which("gmx"):
        return row(work, f"{ours:.2f} s", "gmx is not on PATH", "", "30×")
    peer = gromacs_seconds(ensemble.ca)
    return row(work, f"{ours:.2f} s", f"gmx cluster {peer:.0f} s", f"{peer / ours:.0f}×", "30×")


def memory(work, n, call, limit):
    """A whole process, which also makes the ensemble and holds it."""
    seconds, peak = in_process("-c", f"from benchmarks.rmsd import *; ensemble = decoys({n}); {call}")
    row(f"Peak memory: {work}", f"{peak:.2f} GB, in {seconds:.0f} s", "", "", f"under {limit} GB")


if __name__ == "__main__":
    os.environ.update(FOLDSIFT_THREADS="1", OMP_NUM_THREADS="1")
    header("Work", "foldsift", "Peer", "Ratio", "Target")
    pairs("decoys", decoys(10_000).ca)
    pairs("AlphaFold models", real("af2_kaib")["ca"])
    pairs("MD frames", real("md_villin_hp35")["ca"])
    pairs("MD frames", real("no_native/troponin_c_9000")["ca"])
    cover(250_000, 2_500)
    gromos_beside_gromacs(6_000)
    memory("cover, 250,000 to 2,500", 250_000, "foldsift.reduce(ensemble, keep=2500)", 2)
    if "--large" in sys.argv:
        memory("gromos, 250,000", 250_000, "gromos(compared(ensemble), CUTOFF)", 2)
