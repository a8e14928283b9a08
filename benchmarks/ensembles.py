"""The benchmarks' large inputs. Generated decoys are kept in `FOLDSIFT_BENCH`, so they are made once."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

import foldsift
from benchmarks.harness import DATA, ROOT
from foldsift.threads import spans

FOLDER = Path(os.environ.get("FOLDSIFT_BENCH") or ROOT / "build" / "benchmarks")
PAPER_SIZE = 250_000


def made(out, *words):
    """The output of a foldsift command, which is run only if that is missing."""
    if not out.exists():
        print(f"Making {out}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "foldsift_cli", *map(str, words), "-o", out, "-q"], check=True)
    return out


def generated(target="1ail", n=PAPER_SIZE):
    """The folder of a target's decoys. Those of 1ail have 70 residues, and take 5 CPU minutes."""
    return made(FOLDER / f"{target}-{n}", "generate", DATA / "targets" / target / "sequence.fasta", "-n", n)


def decoys(n, residues=70):
    """Generated decoys of 1ail, as CA traces. A longer chain joins several, and more members are jittered."""
    source, rng = foldsift.read(generated()), np.random.default_rng(0)
    ca, scores = np.empty((n, residues, 3), np.float32), np.zeros(n)
    for domain in spans(residues, 70):
        drawn = np.resize(rng.permutation(len(source)), n)
        scores += source.scores[drawn]
        for at in spans(n, 10_000):
            part = source.ca[drawn[at], : domain.stop - domain.start]
            if at.start >= len(source):
                part = part + rng.normal(0, 0.3, part.shape)
            if domain.start:
                part = _turned(part - part[:, :1], rng) + ca[at, domain.start - 1, None] + 2.2
            ca[at, domain] = part
    return foldsift.Ensemble.from_arrays(ca, scores)


def frames(n, residues):
    """Brownian dynamics of an elastic network on an experimental chain, 2 Å from it on average. No scores."""
    rest, rng = _experimental(residues), np.random.default_rng(0)
    bonds = rest[:, None] - rest
    squares = np.vecdot(bonds, bonds) + 1e-9
    hessian = -np.einsum("ijx,ijy,ij->ixjy", bonds, bonds, squares**-3)
    hessian[np.arange(residues), :, np.arange(residues)] -= hessian.sum(axis=2)
    stiffness, modes = (a[..., 6:306] for a in np.linalg.eigh(hessian.reshape(3 * residues, -1)))
    memory, variance = (
        np.exp(-stiffness / stiffness[0] / 200),
        4 * residues / stiffness / (1 / stiffness).sum(),
    )
    kicks = ((np.sqrt(v * (1 - m * m)), m) for v, m in zip(variance, memory, strict=True))
    paths = np.array([lfilter([kick], [1, -m], rng.normal(size=n)) for kick, m in kicks], np.float32)
    ca = (paths.T @ modes.T.astype(np.float32)).reshape(n, residues, 3)
    ca += rest
    return foldsift.Ensemble.from_arrays(ca)


def dimers(n, residues):
    """Docking decoys: two copies of a vibrating chain, the second scattered about one of 30 poses."""
    half, rng = residues // 2, np.random.default_rng(0)
    chain = frames(n, half).ca
    reach = 2 * np.sqrt(np.vecdot(chain[0], chain[0]).mean())
    pose, spread = rng.integers(30, size=n), rng.uniform(0.02, 0.5, (n, 1))
    turns, places = (
        Rotation.from_rotvec(rng.normal(size=(n, 3)) * spread) * Rotation.random(30, rng)[pose] for _ in "ab"
    )
    second = chain[::-1] @ turns.as_matrix().astype(np.float32)
    second += places.apply([reach, 0, 0])[:, None]
    scores = 10 * spread[:, 0] + pose / 10 + rng.normal(size=n)
    ensemble = foldsift.Ensemble.from_arrays(np.concatenate([chain, second], axis=1), scores)
    labels = {"chain": np.repeat(["A", "B"], half), "residue_number": np.tile(np.arange(half) + 1, 2)}
    return replace(ensemble, atoms=replace(ensemble.atoms, **labels))


def _turned(structures, rng):
    return structures @ Rotation.random(len(structures), rng).as_matrix()


def _experimental(residues):
    """The centred CA atoms of a corpus chain about this long. Past 500 residues, two copies in contact."""
    if residues > 500:
        half = _experimental(residues // 2)
        return np.vstack([half - half[half[:, 0].argmax()] - 2, half - half[half[:, 0].argmin()] + 2])
    with np.load(DATA / "corpus" / "chains-00.npz") as corpus:
        lengths = np.diff(corpus["offsets"])
        start = corpus["offsets"][np.where(lengths >= residues, lengths, 10_000).argmin()]
        ca = corpus["xyz"][start : start + residues, 1] / 100
    return ca - ca.mean(axis=0)
