"""Calls and clusters held against known families."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from foldsift.evaluation.figure import write_figures
from foldsift.families.calls import UNKNOWN, Calls
from foldsift.families.figures import confusion_figure, neighbours_figure
from foldsift.families.labels import Labels
from foldsift.formats.tables import write_table

UNMATCHED = "other clusters"


@dataclass(frozen=True)
class Score:
    confusion: Counter[tuple[str, str]]
    """Sequences by their true family and the one they were given."""
    right: dict[str, str]
    """The right answer for each true family."""
    facts: dict[str, float] = field(default_factory=dict)
    by_neighbours: Sequence[float] = ()
    """The accuracy of a vote among the nearest 1, 2, 3 and more."""

    @property
    def accuracy(self) -> float:
        return sum(self.confusion[pair] for pair in self.right.items()) / self.confusion.total()

    def by_family(self) -> dict[str, Any]:
        """Columns, with a row for each true family."""
        sizes: Counter[str] = Counter()
        mistakes: dict[str, str] = {}
        for (family, given), count in self.confusion.most_common():
            sizes[family] += count
            if given != self.right[family]:
                mistakes.setdefault(family, given)
        families = sorted(sizes)
        counts = np.array([(sizes[f], self.confusion[f, self.right[f]]) for f in families])
        return {
            "family": families,
            "sequences": counts[:, 0],
            "right": counts[:, 1],
            "accuracy": (counts[:, 1] / counts[:, 0]).round(4),
            "commonest_mistake": [mistakes.get(family, "") for family in families],
        }

    def write(self, folder: str | os.PathLike[str]) -> None:
        """`accuracy.tsv`, and the pictures in `figures`."""
        (out := Path(folder)).mkdir(parents=True, exist_ok=True)
        write_table(out / "accuracy.tsv", self.by_family(), "\t")
        figures = [confusion_figure(self.confusion, self.right)]
        if len(self.by_neighbours) > 1:
            figures.append(neighbours_figure(self.by_neighbours))
        write_figures(figures, out / "figures")


def score_calls(calls: Calls, truth: Labels) -> Score:
    """For a family that was not trained, `unknown` is right. For any other it is an error."""
    trained = set(calls.trained)
    spellings = {family.casefold(): family for family in calls.trained}
    right = {
        family: family if family in trained else spellings.get(family.casefold(), UNKNOWN)
        for family in truth.families.values()
    }

    def confusion(given: Sequence[str]) -> Counter[tuple[str, str]]:
        pairs = zip(calls.ids, given, strict=True)
        return Counter((truth.families[id_], call) for id_, call in pairs if id_ in truth.families)

    counts, facts = confusion(calls.families), {}
    for kind, is_trained in ("trained", True), ("untrained", False):
        own = Counter(
            {pair: count for pair, count in counts.items() if (right[pair[0]] in trained) == is_trained}
        )
        if own:
            rejected = sum(count for (_, call), count in own.items() if call == UNKNOWN)
            facts[f"{kind}_called_unknown"] = rejected / own.total()
    return Score(
        counts, right, facts, [Score(confusion(votes), right).accuracy for votes in calls.by_neighbours()]
    )


def score_clusters(ids: Sequence[str], labels: Sequence[int], truth: Labels) -> Score:
    """Clusters are matched one to one with families, so that the most sequences agree."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    known = truth.known()
    pairs = [(known[id_], label) for id_, label in zip(ids, labels, strict=True) if id_ in known]
    names, families = np.unique([family for family, _ in pairs], return_inverse=True)
    clusters = [label for _, label in pairs]
    shared = csr_array((np.ones(len(pairs)), (families, clusters)))
    facts = {"adjusted_rand_index": _adjusted_rand_index(shared)}
    shared.data += 1  # each family also gets a spare cluster worth 1, so that it can stay unmatched
    rows, columns = min_weight_full_bipartite_matching(
        hstack([shared, eye_array(len(names))], "csr"), maximize=True
    )
    matched = dict(zip(columns.tolist(), names[rows].tolist(), strict=True))
    confusion = Counter((family, matched.get(label, UNMATCHED)) for family, label in pairs)
    return Score(confusion, {name: name for name in names.tolist()}, facts)


def _adjusted_rand_index(shared: Any) -> float:
    """From sparse (families, clusters) counts. Importing scikit-learn for it would triple a small job."""
    counts = shared.data, shared.sum(axis=1), shared.sum(axis=0), shared.sum()
    both, true, found, pairs = (float(np.sum(n * (n - 1))) for n in counts)
    if both == true == found:
        return 1.0
    return (both - true * found / pairs) / ((true + found) / 2 - true * found / pairs)
