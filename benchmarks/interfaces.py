"""Every kind of job, from its input files to its output, through the library, the command line and REST.

python -m benchmarks.interfaces            start-up and the kinds; needs `gmx` on PATH
python -m benchmarks.interfaces --large    250,000 and 2,500,000 members on the full stack
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import foldsift
from benchmarks.callers import Callers, command
from benchmarks.ensembles import decoys
from benchmarks.harness import ROOT, header, in_process, row, timed
from benchmarks.proteins import labelled, split, written
from benchmarks.rmsd import gromacs_seconds
from foldsift import families, read, usr
from foldsift.threads import spans
from tests.stack.backends import Backends
from tests.stack.servers import FOLDSIFT, Full


def start_up(folder):
    header("Start-up", "Ours", "Peer", "Target")
    ours, bare = (
        min(in_process(*words)[0] for _ in range(5)) for words in ([*FOLDSIFT, "--help"], ["-c", "pass"])
    )
    row("`foldsift --help`", f"{ours:.2f} s", f"a bare Python {bare:.2f} s", "5×, or 0.3 s")
    foldsift.export(ensemble := decoys(1000), path := folder / "small.npz")
    ours = min(command("reduce", {"structures": path}, folder / "small")[0] for _ in range(3))
    gmx = gromacs_seconds(ensemble.ca)
    plotting = min(in_process("-c", "import matplotlib.pyplot")[0] for _ in range(3))
    peer = f"gmx cluster {gmx:.2f} s + importing pyplot {plotting:.2f} s"
    row("`reduce` with its report, 1,000 decoys of 70 residues", f"{ours:.2f} s", peer, "less")


def structure_jobs(n, folder):
    """Each kind, its inputs and parameters, and the library's way to the same result."""
    foldsift.export(decoys(n), path := folder / "decoys.npz")
    given, out = {"structures": path}, folder / "library"
    command("cluster", given, clusters := folder / "clusters")
    yield "import", given, {}, lambda: read(path)
    yield "featurize", given, {}, lambda: usr(read(path).ca)
    yield "cluster", given, {}, lambda: foldsift.cluster(usr(read(path).ca))
    yield "select", {"structures": clusters}, {"keep": "4%"}, None
    yield "reduce", given, {}, lambda: foldsift.reduce(read(path)).write(out, force=True)
    yield "compare", given, {"keep": "4%"}, lambda: foldsift.compare(read(path), keep="4%")


def sequence_jobs(n, folder):
    protein, out = ROOT / "examples" / "protein_g.fasta", folder / "library.tsv"
    yield "generate", {"sequence": protein}, {"n": n}, lambda: foldsift.generate(letters(protein), n=n)
    records, truth = labelled("pfam_seed_large")
    training, queries = split(sorted(records, key=lambda record: truth[record.id])[: 2 * n], 1)
    train, query = written(folder / "train.fa", training[:n]), written(folder / "query.fa", queries)
    (labels := folder / "labels.tsv").write_text("".join(f"{id_}\t{truth[id_]}\n" for id_, _ in training[:n]))
    known, given = {"train": train, "labels": labels}, {"sequences": train}
    yield "family-train", known, {}, lambda: families.train(train, labels).save(folder / "library.npz")
    yield (
        "family-classify",
        {"queries": query} | known,
        {},
        lambda: families.classify(query, train, labels).write(out),
    )
    yield "family-cluster", given, {}, lambda: families.cluster(train).write(out)
    yield "family-distances", given, {}, lambda: families.write_distances(train, out)
    yield "family-tree", given, {}, lambda: families.draw_tree(train, folder / "tree")


def letters(fasta):
    return "".join(fasta.read_text().splitlines()[1:])


def kinds(folder):
    with Callers(folder) as callers:

        def column(n):
            jobs = [*structure_jobs(n, folder), *(sequence_jobs(n, folder) if n <= 10_000 else ())]
            return {job[0]: " / ".join(callers.seconds(*job)) for job in jobs}

        column(100)  # Loads the kernels in each process.
        columns = {f"{n:,}": column(n) for n in (100, 10_000, 250_000)}
    header("Seconds: library / command line / REST", *columns)
    for kind in columns["100"]:
        row(f"`{kind}`", *(times.get(kind, "") for times in columns.values()))


def large(folder):
    header("Import and reduce on the full stack, 70 residues", "Time", "Largest process")
    with (
        Backends() as backends,
        Full(folder / "site", backends, 1, concurrency=2) as site,
        foldsift.Client(site.url, site.token) as client,
    ):
        ensemble = decoys(2_500_000)
        client.reduce(ensemble[:5000]).wait()
        ids = [
            client.upload(*foldsift.export(ensemble[part], folder / "part.npz"))
            for part in spans(len(ensemble), 250_000)
        ]
        for uploads in ids[:1], ids:
            seconds, summary = timed(lambda: client.reduce(uploads).summary)  # noqa: B023
            processes = [*site.api.family(), *site.workers[0].family()]
            states = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in processes)
            peak = max(map(int, re.findall(r"VmHWM:\s*(\d+)", states))) * 1024 / 1e9
            row(f"{summary['members']:,} members", f"{seconds:.0f} s", f"{peak:.2f} GB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for table in [large] if "--large" in sys.argv else [start_up, kinds]:
            table(Path(scratch))
