"""The speed of a move, of a whole generation, and of two processes over one."""

import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np

import foldsift
from benchmarks.folding import budget
from benchmarks.harness import ROOT, header, row, timed
from foldsift.generation.engine import Walk
from foldsift.generation.search import grown
from foldsift.threads import limited_to
from tests.generation import oracle
from tests.generation.samples import engine_for

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
SEQUENCE = UBIQUITIN[:70]
RUN_SHARDS = """
import sys, time
from pathlib import Path
from foldsift.generation.parameters import GenerateParameters
from foldsift.generation.runs import checked_target, fold, generate
from foldsift.threads import serial_blas
generate(sys.argv[1][:10], n=1)
start = time.perf_counter()
params = GenerateParameters(sequence=sys.argv[1], n=16_384)
for run in range(int(sys.argv[3]), len(params.run_sizes), int(sys.argv[4])):
    with serial_blas():
        fold(checked_target(params, {}), params, run, Path(sys.argv[2]))
print(time.perf_counter() - start)
"""


def moves():
    engine, rng = engine_for(SEQUENCE), np.random.default_rng(0)
    chains, fragments = grown(engine, 64, 1500, rng), engine.fragments[3]
    ours = timed(lambda: engine.walk(chains, Walk("search", 3, 1000, 1)), 3)[0] / 64_000

    def plain():
        for chain in chains:
            oracle.parts(engine.field, oracle.inserted(chain, fragments, *rng.integers(fragments.shape[:2])))

    theirs = timed(plain, 3)[0] / 64
    work = "A move with its full score, 70 residues, folded chains; numpy"
    row(work, f"{ours * 1e6:.1f} µs", f"{theirs * 1e6:.0f} µs", f"{theirs / ours:.0f}×", "200×")


def whole():
    with limited_to(1):
        seconds = timed(lambda: foldsift.generate(SEQUENCE, n=10_000))[0] * 5
    work = "50,000 decoys of 70 residues on one core (5 × the time of 10,000); 300 moves a decoy at 7.8 µs"
    row(work, f"{seconds:.0f} s", f"{budget(70):.0f} s", f"{budget(70) / seconds:.1f}×", "1×")


def processes():
    def shared_by(count):
        with TemporaryDirectory() as out:
            command = [sys.executable, "-c", RUN_SHARDS, SEQUENCE, out]
            workers = [
                subprocess.Popen([*command, str(first), str(count)], cwd=ROOT, stdout=subprocess.PIPE)
                for first in range(count)
            ]
            return max(float(worker.communicate()[0]) for worker in workers)

    alone, shared = (timed(lambda count=count: shared_by(count)) for count in (1, 2))
    for when, one, two in zip(("with start-up", "once started"), alone, shared, strict=True):
        work = f"16 runs in two processes, {when}; in one"
        row(work, f"{two:.1f} s", f"{one:.1f} s", f"{one / two:.2f}×", "1.8×")


if __name__ == "__main__":
    header("Work; peer", "Ours", "Peer", "Ratio", "Target")
    moves()
    whole()
    processes()
