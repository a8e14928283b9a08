"""Damaged copies of good files give an ensemble or an InputError, and nothing else."""

import gzip
import random

import numpy as np
import pytest

from foldsift import InputError, read
from tests.formats.samples import archive, chains, cif, models, pdb_files, silent, trajectory, write

CA = chains(3, 6)
SHORT = "MKTAYI"
WORDS = [
    b"\0",
    b"\n",
    b" ",
    b"\r",
    b"\xff",
    b"-",
    b".",
    b"[",
    b'"',
    b",",
    b"9" * 30,
    b"nan",
    b"END\n",
    b"MODEL\n",
]
WORDS += [
    b"SCORE: ",
    b" description\n",
    b"\nRES_NUM A:1-999999 t\n",
    b"\nREMARK 999 SCORE \n",
    b"\nCRYST1 0 1\n",
]
SEEDS = {
    "binary.out": lambda path: silent(CA).replace("MKTAYIEKQRQLSFVDEHWN", SHORT),
    "text.out": lambda path: silent(CA, binary=False).replace("MKTAYIEKQRQLSFVDEHWN", SHORT),
    "a.pdb": lambda path: models(CA, "CRYST1   40.000   40.000   40.000  90.00  90.00  90.00 P 1\n"),
    "a.cif": lambda path: cif(models(CA)),
    "a.pdb.gz": lambda path: gzip.compress(models(CA).encode(), mtime=0),
    "a.tar": lambda path: archive(path, {"x" * 120: "", **pdb_files(CA[:1, :1])}).read_bytes()[:4608],
    "a.zip": lambda path: archive(path, pdb_files(CA[:, :1])).read_bytes(),
    "a.xtc": lambda path: trajectory(path, CA, box=40) and path.read_bytes(),
    "a.trr": lambda path: trajectory(path, CA, box=40) and path.read_bytes(),
    "features.txt": lambda path: (" 1.5" * 14 + "\n") * 3,
    "scores.csv": lambda path: "index,name,score\n0,a_0,1.5\n1,a_1,2\n2,a_2,-3e1\n",
    "scores.sc": lambda path: "SCORE: score rms description\nSCORE: 1 2 a_0\nSCORE: 3 4 a_1\n",
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 4)):
        at, other, size = rng.randint(0, len(data)), rng.randint(0, len(data)), rng.choice((0, 1, 1, 5, 80))
        patch = rng.choice((b"", rng.choice(WORDS), rng.randbytes(size), data[other : other + size]))
        data = (
            data[:at] + patch + (data[at + rng.choice((size, len(patch))) :] if rng.random() < 0.9 else b"")
        )
    return data


@pytest.mark.parametrize("name", SEEDS)
def test_damage_raises_only_input_errors(tmp_path, name, rounds=150):
    good, rng = write(path := tmp_path / name, SEEDS[name](path)).read_bytes(), random.Random(name)
    structures, refused = write(tmp_path / "in/a.pdb", models(CA)), 0
    top = path.with_suffix(".pdb") if path.suffix in (".xtc", ".trr") else None
    for _ in range(rounds):
        write(path, damaged(good, rng))
        try:
            ensemble = read(structures, scores=path) if name.startswith("scores") else read(path, top=top)
        except InputError as error:
            assert name in str(error)
            refused += 1
        else:
            assert len(ensemble) and np.isfinite(ensemble.coordinates()).all()
    assert refused
