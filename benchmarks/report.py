"""What the report adds to a default reduction, and its size.

The members are already in memory: with no reading in the reduction's time, the share is at its largest.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import foldsift
from benchmarks.ensembles import decoys
from benchmarks.harness import DATA, header, in_process, row, timed
from foldsift.evaluation.report import write_report

RESIDUES = 70


def measure(members, with_native):
    """Seconds for the reduction with its other files, seconds for the report, and the page's megabytes."""
    ensemble = decoys(members, RESIDUES)
    native = foldsift.read(DATA / "targets" / "1ail" / "native.pdb") if with_native else None
    with TemporaryDirectory() as scratch:
        reducing, result = timed(lambda: foldsift.reduce(ensemble, native=native))
        writing, folder = timed(lambda: result.write(Path(scratch, "out")))
        reporting, _ = timed(lambda: write_report(result, {}, folder))
        return reducing + writing - reporting, reporting, (folder / "report.html").stat().st_size / 1e6


def main():
    measure(5000, with_native=True)  # compiles and loads the kernels
    header("Work", "Ours", "Peer", "Ratio", "Target")
    for with_native in False, True:
        rest, report, size = measure(250_000, with_native)
        work = f"Report on 250,000 members of {RESIDUES} residues, {'with' if with_native else 'no'} native"
        row(
            work,
            f"{report:.2f} s",
            f"the reduction without it: {rest:.1f} s",
            f"+{report / rest:.0%}",
            "≤ 25%",
        )
        row("Its report.html", f"{size:.2f} MB", "", "", "< 5 MB")
    _, report, _ = measure(1000, with_native=True)
    peer = min(in_process("-c", "import matplotlib.pyplot")[0] for _ in range(3))
    work = "Report on 1,000 members, with ten plots as PNG and SVG"
    row(work, f"{report:.2f} s", f"importing matplotlib.pyplot: {peer:.2f} s", f"{peer / report:.1f}×", "")


if __name__ == "__main__":
    main()
