"""The kernels of the default methods, against Biopython's aligner and plain Python."""

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

from foldsift.families import alignment, forest
from foldsift.families.alignment import BLOSUM, LANES
from foldsift.families.groups import flattened, grouped
from foldsift.families.profiles import consensus, group_profiles
from foldsift.families.search import Library
from foldsift.families.sequences import AMINO_ACIDS, Sequences, X
from tests.families.synthetic import made_families, mutated, protein


def plain_score(query, target, band=None):
    """Gotoh's local alignment, with each query residue's scores corrected for the composition around it."""
    best, above, down = 0, [0] * (len(target) + 1), [0] * (len(target) + 1)
    for i, acid in enumerate(query):
        around = [*query[max(i - 20, 0) : i], *query[i + 1 : i + 21]]
        bias = round(
            sum(BLOSUM[acid, :X] @ alignment.BACKGROUND - BLOSUM[acid, other] for other in around) / 40
        )
        row, across = [0], 0
        for j, other in enumerate(target, 1):
            down[j], across = max(down[j] - 1, above[j] - 12), max(across - 1, row[-1] - 12)
            if band and j - 1 - i not in band:
                row.append(0)
                down[j] = across = 0
            else:
                row.append(max(0, above[j - 1] + int(BLOSUM[acid, other]) + bias, down[j], across))
        best, above = max(best, *row), row
    return best


@pytest.fixture(scope="module")
def relatives():
    rng = np.random.default_rng(3)
    texts = [first := protein(rng, 70), "W"]
    texts += [protein(rng, n) + mutated(rng, first, 0.3)[n % 9 :] for n in range(LANES - 2)]
    return texts, Sequences.from_records(enumerate(texts))


@pytest.mark.parametrize("banded", [False, True])
def test_interleaved_scores_are_those_of_one_pair_at_a_time(relatives, banded):
    targets = relatives[1]
    stretches = np.stack([targets.starts[:-1], targets.starts[1:] - 1, targets.starts[:-1] - 5], axis=1)[None]
    scores = alignment.local_scores(
        targets.residues, targets.starts, BLOSUM, targets.residues, stretches, banded
    )
    band = range(-29, 19) if banded else None
    assert scores[0].tolist() == [plain_score(targets[0], targets[t], band) for t in range(LANES)]


def test_alignments_with_a_profile_are_biopythons(relatives):
    texts, sequences = relatives
    matrix = substitution_matrices.load("BLOSUM62")
    aligner = PairwiseAligner(
        mode="local", substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1
    )
    scores, rows = alignment.aligned(
        BLOSUM[sequences[0]], sequences.residues, sequences.starts, np.arange(LANES)
    )
    for text, score, row in zip(texts, scores, rows, strict=True):
        assert score == aligner.score(texts[0], text)
        matched = {(column, AMINO_ACIDS[acid]) for column, acid in enumerate(row) if acid != X}
        optimal = (
            {(i, text[j]) for i, j in best.indices.T if min(i, j) >= 0}
            for best in aligner.align(texts[0], text)
        )
        assert not score or any(pairs <= matched for pairs in optimal)


def test_each_node_of_the_forest_holds_the_positions_with_its_context():
    sequences = Sequences.from_records(made_families(3, 6)[0].items())
    grown, letters = forest.grow_forest(sequences, trees=2, leaf=8), forest._LETTER[sequences.residues]
    for tree, root in enumerate(grown.roots):
        pending = [(0, 0, list(range(len(letters))))]
        while pending:
            node, depth, expected = pending.pop()
            start, end, child = grown.nodes[root + node]
            assert sorted(grown.positions[tree, start:end]) == expected
            assert bool(child) == (len(expected) > 8 and depth < 12)
            for letter in range(11 if child else 0):
                own = [p for p in expected if letters[max(p - forest._LOOKS_BACK[tree, depth], 0)] == letter]
                pending.append((child + letter, depth + 1, own))


def test_a_diagonal_scores_its_best_stretch_within_the_target(relatives):
    sequences = relatives[1]
    grown, query, target = forest.grow_forest(sequences, trees=1, leaf=8), sequences[0], sequences[5]
    for shift in range(1 - len(query), len(target), 3):
        scores = np.diagonal(BLOSUM[np.ix_(query, target)], shift)
        totals = np.cumsum([0, *scores], dtype=int)
        expected = (totals - np.minimum.accumulate(totals)).max()
        assert forest._ungapped(grown, query, 5, sequences.starts[5] + shift) == expected


def test_given_profiles_score_as_those_that_a_search_finds(relatives):
    sequences = relatives[1]
    library = Library.of_profiles([BLOSUM[sequences[t]] for t in (0, 2, 3)], np.array([7, 8, 9]))
    queries, targets = sequences.take(slice(4, 9)), np.tile([2, -1, 0, 1, *[-1] * (LANES - 4)], (5, 1))
    for given, found in zip(library.compare(queries, targets), library.search(queries), strict=True):
        np.testing.assert_array_equal(given, found)


def test_a_profiles_consensus_recovers_the_ancestor():
    rng = np.random.default_rng(1)
    ancestor = protein(rng, 100)
    members = Sequences.from_records((m, mutated(rng, ancestor, 0.45)) for m in range(40))
    (profiles,) = group_profiles(members, [np.arange(40)])
    found = "".join((AMINO_ACIDS + "X")[acid] for acid in consensus(profiles[0]))
    assert sum(found[i : i + 5] in ancestor for i in range(len(found))) >= 70


def test_unrelated_sequences_are_no_more_significant_than_their_evalues_say():
    rng, targets = np.random.default_rng(2), Sequences.from_records(made_families(30, 10)[0].items())
    library = Library.of_profiles(*flattened(group_profiles(targets, grouped(np.arange(300) % 30))))
    best = library.search(Sequences.from_records((q, protein(rng, 150)) for q in range(600))).log_evalues[
        :, 0
    ]
    assert 0.01 < (best < np.log(0.1)).mean() < 0.15
    assert (best < np.log(0.001)).sum() <= 2
