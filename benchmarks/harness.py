"""What the benchmarks share: the real data, timing, peak memory and the table that they print."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FOLDSIFT_TEST_DATA") or ROOT.parent / "shared" / "data")


def timed(work, repeats=1):
    """The least wall time of some runs in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_process(*command):
    """Wall seconds and peak resident GB of a command. One that starts with "-" is given to Python."""
    words = [sys.executable, *command] if str(command[0]).startswith("-") else command
    # A child inherits its parent's peak, so a small process in between starts it.
    measure = (
        "import resource as r, subprocess as s, sys, time; t = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        "print(time.perf_counter() - t, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, kilobytes = subprocess.check_output([sys.executable, "-c", measure, *words], cwd=ROOT).split()
    return float(seconds), int(kilobytes) * 1024 / 1e9


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))
