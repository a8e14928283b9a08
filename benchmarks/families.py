"""Time to classify and to cluster proteins, against MMseqs2 on the same files and threads."""

from functools import partial
from pathlib import Path
from shutil import which
from sysconfig import get_path
from tempfile import TemporaryDirectory

from sklearn.metrics import adjusted_rand_score

from benchmarks import mmseqs
from benchmarks.harness import header, in_process, row, timed
from benchmarks.proteins import labelled, split, written
from foldsift import families
from foldsift.threads import thread_count


def command(*words):
    """Seconds from start to exit, and peak GB."""
    return in_process(which("foldsift", path=get_path("scripts")), "families", *words, "--force", "--quiet")


def fastest(*words):
    """The first of the runs may compile kernels."""
    return min(command(*words)[0] for _ in range(3))


def answers(table):
    """Each id's family or cluster, from a command's table."""
    return dict(line.split("\t")[:2] for line in table.read_text().splitlines()[1:])


def compare(work, ours, peer, target):
    row(work, f"{ours:.2f} s", f"{peer:.1f} s", f"{peer / ours:.1f}×", target)


def classify(name, folder, target):
    records, truth = labelled(name)
    training, queries = split(records, 1)
    train, query = written(folder / "train.fa", training), written(folder / "query.fa", queries)
    (labels := folder / "labels.tsv").write_text("".join(f"{id_}\t{truth[id_]}\n" for id_, _ in training))
    peer, _ = timed(lambda: mmseqs.search(query, train, folder / "hits.tsv", thread_count()))
    out = folder / "out.tsv"
    whole = fastest("classify", query, "--train", train, "--labels", labels, "-o", out)
    compare(f"Fit and predict `{name}`, command line", whole, peer, target)
    inside, _ = timed(lambda: families.classify(query, train, labels).write(out), repeats=2)
    compare(f"Fit and predict `{name}`, library", inside, peer, target)


def cluster(name, folder):
    records, truth = labelled(name)
    sequences, out = written(folder / f"{name}.fa", records), folder / "out.tsv"
    ours = fastest("cluster", sequences, "-o", out)

    def quality(found):
        return f"{adjusted_rand_score(list(truth.values()), [found[id_] for id_ in truth]):.3f}"

    for sensitivity in 5.7, 7.5:
        scratch = folder / f"{name}-{sensitivity}"
        peer, theirs = timed(partial(mmseqs.cluster, sequences, scratch, thread_count(), sensitivity))
        indices = f"adjusted Rand index {quality(answers(out))} against {quality(theirs)}"
        compare(f"Cluster `{name}`, against `easy-cluster -s {sensitivity}`: {indices}", ours, peer, "2×")


if __name__ == "__main__":
    header("work", "ours", f"peer: MMseqs2 `-s 5.7`, threads: {thread_count()}", "ratio", "target")
    with TemporaryDirectory() as scratch:
        classify("pfam_seed_large", Path(scratch), "5×")
        classify("paper11_proteins", Path(scratch), "2×")
        cluster("paper11_proteins", Path(scratch))
        cluster("pfam_seed_large", Path(scratch))
