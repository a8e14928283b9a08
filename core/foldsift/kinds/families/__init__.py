"""Classify, cluster, compare and draw protein sequences."""

from collections.abc import Mapping
from dataclasses import replace

from foldsift.errors import InputError
from foldsift.families.parameters import (
    ClassifyParameters,
    ClusterParameters,
    DrawParameters,
    TrainParameters,
    TreeParameters,
)
from foldsift.kinds.kind import Kind, Slot

MODEL = "model.npz"

_SEQUENCES = Slot("sequences", "FASTA or Stockholm files, or folders of them.", required=True, many=True)
_TRAIN = Slot(
    "train", "Sequences of known families: FASTA or Stockholm files, or folders of them.", many=True
)
_LABELS = Slot("labels", "A table of ids and families. Without it, each file or alignment is one family.")
_TRUTH = Slot("truth", "A table of the true families, only to score the result and draw it.")


def _one_source_of_families(params: ClassifyParameters, counts: Mapping[str, int]) -> None:
    if bool(counts.get("train")) == bool(counts.get("model")):
        raise InputError("Give either sequences to train on (train) or a trained model (model).")
    if counts.get("model") and counts.get("labels"):
        raise InputError("A model has its labels already. To score the calls, give the table as truth.")


KINDS = [
    Kind(
        "family-classify",
        "Name the family of each protein sequence.",
        ClassifyParameters,
        [
            Slot(
                "queries", "The sequences to classify: a FASTA or Stockholm file, or a folder.", required=True
            ),
            _TRAIN,
            _LABELS,
            Slot("model", "A model from `families train`, in place of train and labels."),
            _TRUTH,
        ],
        "foldsift.kinds.families.classifying:CLASSIFY",
        "families classify",
        main_file="families.tsv",
        check=_one_source_of_families,
    ),
    Kind(
        "family-cluster",
        "Group protein sequences into families.",
        ClusterParameters,
        [_SEQUENCES, _TRUTH],
        "foldsift.kinds.families.clustering:CLUSTER",
        "families cluster",
        main_file="clusters.tsv",
    ),
    Kind(
        "family-train",
        "Train a family classifier, and save it to be used again.",
        TrainParameters,
        [replace(_TRAIN, required=True), _LABELS],
        "foldsift.kinds.families.classifying:TRAIN",
        "families train",
        main_file=MODEL,
    ),
    Kind(
        "family-distances",
        "Write the distance between the context trees of every two sequences.",
        TreeParameters,
        [_SEQUENCES],
        "foldsift.kinds.families.trees:DISTANCES",
        "families distances",
        main_file="distances.tsv",
    ),
    Kind(
        "family-tree",
        "Draw a sequence's context tree, or the centroid of several.",
        DrawParameters,
        [_SEQUENCES, _LABELS],
        "foldsift.kinds.families.trees:TREE",
        "families tree",
    ),
]
