"""MMseqs2, the peer of the family methods."""

import subprocess


def search(queries, targets, hits, threads, evalue=0.001):
    """Search FASTA files at `-s 5.7`."""
    options = f"-s 5.7 -e {evalue} --threads {threads} --format-output query,target,evalue,bits".split()
    command = ["mmseqs", "easy-search", queries, targets, hits, hits.parent / "scratch", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def read_hits(hits):
    """(query, target, E-value), the best first."""
    rows = sorted(map(str.split, hits.read_text().splitlines()), key=lambda row: -float(row[3]))
    return [(query, target, float(evalue)) for query, target, evalue, _ in rows]


def cluster(sequences, folder, threads, sensitivity):
    """Each id's representative, from a FASTA file. No least identity or coverage is set, to find families."""
    folder.mkdir()
    options = f"-s {sensitivity} -c 0 --cluster-mode 1 --threads {threads}".split()
    command = ["mmseqs", "easy-cluster", sequences, folder / "peer", folder / "scratch", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return dict(line.split()[::-1] for line in (folder / "peer_cluster.tsv").read_text().splitlines())
