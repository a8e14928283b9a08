"""Accuracy of the family methods beside MMseqs2's, and memory at 250,000 sequences. Takes about half an hour.

Usage: python -m benchmarks.families_quality FOLDER [classifiers] [unknown] [clusters] [memory]
MMseqs2's hits are kept in FOLDER and used again. The defaults were chosen on splits seeded from 101 up.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import accuracy_score, adjusted_rand_score

from benchmarks import mmseqs
from benchmarks.families import answers, command
from benchmarks.harness import header, row
from benchmarks.proteins import enlarged, labelled, split, written
from foldsift import families
from foldsift.threads import thread_count

SETS = ("paper11_proteins", "paper11_domains", "pfam_seed_large")
SEEDS = (1, 2, 3)
CUTOFFS = (1e-3, 1e-5, 1e-10, 1e-15, 1e-20, 1e-30)
FIVE = {"ATP-synt_A", "beta-lactamase", "COX2", "cpn10", "DNA_pol"}


def spread(shares):
    return f"{100 * np.mean(shares):.1f} ({100 * min(shares):.1f} to {100 * max(shares):.1f})"


def hits(path, queries, targets, evalue):
    if not path.exists():
        files = (
            written(path.with_name("q.fa"), queries),
            written(path.with_name("t.fa"), targets),
        )
        mmseqs.search(*files, path, thread_count(), evalue)
    return mmseqs.read_hits(path)


def peer_calls(folder, name, seed, records, truth, evalue, without=()):
    """The family of each query's best hit. Hits to families that were left out are dropped."""
    training, queries = split(records, seed)
    calls = dict.fromkeys(dict(queries), "unknown")
    for query, target, chance in reversed(hits(folder / f"{name}-{seed}-loose.tsv", queries, training, 10)):
        if chance <= evalue and truth[target] not in without:
            calls[query] = truth[target]
    return calls


def classifiers(folder):
    header("Held-out accuracy, %: mean (range) of 3 splits", *(f"`{name}`" for name in SETS))
    table = {}
    for name in SETS:
        records, truth = labelled(name)
        for seed in SEEDS:
            training, queries = map(dict, split(records, seed))
            calls = {}
            for method in "forest", "knn", "prototype", "pst":
                named = families.classify(queries, training, truth, method=method).families
                calls[f"`{method}`"] = dict(zip(queries, named, strict=True))
            for evalue in 0.001, 10:
                calls[f"MMseqs2 `-s 5.7 -e {evalue}`"] = peer_calls(
                    folder, name, seed, records, truth, evalue
                )
            for title, own in calls.items():
                right = np.mean([own[id_] == truth[id_] for id_ in queries])
                table.setdefault(title, {}).setdefault(name, []).append(right)
    for title, by_set in table.items():
        row(title, *map(spread, by_set.values()))


def unknown(folder):
    header(
        "A tenth of the families left out", "method", "theirs called unknown, %", "known called unknown, %"
    )
    for name in SETS:
        records, truth = labelled(name)
        names, table = sorted(set(truth.values())), {}
        for seed in SEEDS:
            training, queries = map(dict, split(records, seed))
            out = set(np.random.default_rng(seed).permutation(names)[: round(len(names) / 10)])
            ours = families.classify(
                queries, {i: s for i, s in training.items() if truth[i] not in out}, truth
            )
            calls = {"`forest`": dict(zip(queries, ours.families, strict=True))}
            for evalue in 0.001, 10:
                calls[f"MMseqs2 `-e {evalue}`"] = peer_calls(folder, name, seed, records, truth, evalue, out)
            for title, own in calls.items():
                shares = [
                    np.mean([own[i] == "unknown" for i in own if (truth[i] in out) == left])
                    for left in (1, 0)
                ]
                table.setdefault(title, []).append(shares)
        for title, shares in table.items():
            row(f"`{name}`", title, *map(spread, zip(*shares, strict=True)))


def components(ids, found, evalue):
    places = {id_: place for place, id_ in enumerate(ids)}
    pairs = np.array([(places[a], places[b]) for a, b, chance in found if chance <= evalue]).T
    graph = coo_array((np.ones(pairs.shape[1]), pairs), (len(ids), len(ids)))
    return families.Clusters(ids, connected_components(graph, directed=False)[1], [])


def clusters(folder):
    header(
        "Adjusted Rand index",
        "`forest`",
        "its clusters",
        "MMseqs2's connected components, best of 6 E-values",
    )
    for name in SETS:
        records, truth = labelled(name)
        ours, found = (
            families.cluster(dict(records)),
            hits(folder / f"{name}-all.tsv", records, records, 0.001),
        )
        results = [ours, *(components(ours.ids, found, evalue) for evalue in CUTOFFS)]
        own, *peer = (families.score(result, truth).facts["adjusted_rand_index"] for result in results)
        row(f"`{name}`", f"{own:.3f}", len(ours.sizes), f"{max(peer):.3f}")
    header("The paper's k-means", "matched one to one, %: mean (range) of 3 seeds")
    for name, only in ("paper11_proteins", FIVE), ("paper11_domains", None):
        records, truth = labelled(name)
        chosen = {id_: sequence for id_, sequence in records if not only or truth[id_] in only}
        k = len({truth[id_] for id_ in chosen})
        results = [families.cluster(chosen, k, method="kmeans", seed=seed) for seed in SEEDS]
        row(
            f"{k} families of `{name}`",
            spread([families.score(result, truth).accuracy for result in results]),
        )


def memory(folder):
    quality = "accuracy or adjusted Rand index"
    header(quality, "sequences", f"seconds, threads: {thread_count()}", "peak GB", "real copy", "all copies")
    labels, out = folder / "labels.tsv", folder / "out.tsv"
    for copies in 1, 10:
        records, truth = enlarged(copies)
        labels.write_text("".join(f"{id_}\t{family}\n" for id_, family in truth.items()))
        parts = zip(("all", "train", "query"), (records, *split(records, 1)), strict=True)
        everything, train, query = (written(folder / f"{name}.fa", part) for name, part in parts)
        for words, score in (
            (("classify", query, "--train", train, "--labels", labels), accuracy_score),
            (("cluster", everything), adjusted_rand_score),
        ):
            seconds, peak = command(*words, "-o", out)
            given = answers(out)
            scores = (
                score([truth[id_] for id_ in ids], [given[id_] for id_ in ids])
                for ids in ([id_ for id_ in given if id_.endswith(".0")], given)
            )
            row(
                f"`{words[0]}`",
                f"{len(records):,}",
                f"{seconds:.0f}",
                f"{peak:.2f}",
                *map("{:.3f}".format, scores),
            )


if __name__ == "__main__":
    (cache := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    for part in classifiers, unknown, clusters, memory:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(cache)
