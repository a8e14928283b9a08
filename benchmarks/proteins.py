"""Protein families for the benchmarks: the labelled sets, their seeded splits, and a larger set like them."""

from collections import Counter

import numpy as np
from xopen import xopen

from benchmarks.harness import DATA
from foldsift.families.profiles import SUBSTITUTES
from foldsift.families.sequences import AMINO_ACIDS, Sequences, X
from foldsift.formats.fasta import read_fasta

_LETTERS = np.frombuffer(AMINO_ACIDS.encode(), np.uint8)
_INDEL = 3


def labelled(name):
    """The records of a data set, and each id's family."""
    folder = DATA / "families" / name
    with xopen(folder / "labels.tsv.gz") as file:
        families = dict(line.split() for line in list(file)[1:])
    return read_fasta(folder / "sequences.fasta.gz", name), families


def split(records, seed):
    """80% to train on and 20% to classify."""
    order = np.random.default_rng(seed).permutation(len(records))
    return [[records[i] for i in np.sort(part)] for part in np.split(order, [round(0.8 * len(records))])]


def written(path, records):
    path.write_text("".join(f">{id_}\n{sequence}\n" for id_, sequence in records))
    return path


def enlarged(copies):
    """`pfam_seed_large`, the same read backwards, and then made families of its sizes and compositions.

    Ids and families end in the number of their copy, and the real one is 0.
    """
    records, truth = labelled("pfam_seed_large")
    rng, sizes = np.random.default_rng(1), Counter(truth.values())
    sets = [
        [(truth[id_], sequence) for id_, sequence in records],
        [(truth[id_], sequence[::-1]) for id_, sequence in records],
    ]
    typical = Sequences.from_records(dict(sets[0]).items())
    while len(sets) < copies:
        ancestors = {name: rng.permutation(typical[f][typical[f] != X]) for f, name in enumerate(typical.ids)}
        sets.append([(f, member) for f in ancestors for member in evolved(rng, ancestors[f], sizes[f])])
    rows = [(f"p{n}.{c}", f"{f}.{c}", text) for c in range(copies) for n, (f, text) in enumerate(sets[c])]
    rows = [rows[r] for r in rng.permutation(len(rows))]
    return [(id_, text) for id_, _, text in rows], {id_: family for id_, family, _ in rows}


def evolved(rng, ancestor, size, branch=0.8):
    """A family in which each member descends from an earlier one, by BLOSUM62's substitutions and by indels.

    Sites change at rates of their own, so some are conserved. `branch` is the mean events for a site.
    """
    rates, blocks = rng.gamma(1, size=len(ancestor)), np.arange(len(ancestor)) // _INDEL
    chances = SUBSTITUTES.cumsum(axis=1)[:, :-1]
    members = [(ancestor, np.ones(blocks[-1] + 1, bool))]
    for time in rng.exponential(branch, size - 1):
        residues, present = members[rng.integers(len(members))]
        residues, events = residues.copy(), rng.poisson(time * rates)
        for event in range(min(events.max(), 3)):
            sites = np.flatnonzero(events > event)
            residues[sites] = (rng.random((len(sites), 1)) > chances[residues[sites]]).sum(axis=1)
        redrawn = rng.random(len(present)) < 0.1 * time * rates[::_INDEL]
        members.append((residues, np.where(redrawn, rng.random(len(present)) < 0.7, present)))
    return [_LETTERS[residues[present[blocks]]].tobytes().decode() for residues, present in members]
