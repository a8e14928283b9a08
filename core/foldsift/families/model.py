"""A trained classifier, and the file that it is saved as."""

import json
import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from foldsift.arrays import Indices
from foldsift.errors import InputError
from foldsift.families.calls import Calls, Verdicts
from foldsift.families.groups import flattened, grouped
from foldsift.families.inputs import Given, Labelled, as_sequences
from foldsift.families.parameters import TrainParameters
from foldsift.families.sequences import Sequences, X
from foldsift.formats.containers.streams import check_expansion

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    """Holds what is slow to learn. Trees grow again from the sequences, as fast as they could be read."""

    params: TrainParameters
    training: Labelled
    profiles: Sequence[Any] = ()
    prototypes: Sequence[Sequence[str]] = ()
    owners: Indices = field(default_factory=lambda: np.arange(0))
    """The family of each profile or prototype."""

    @classmethod
    def fit(cls, training: Labelled, params: TrainParameters) -> Self:
        if params.method == "forest":
            from foldsift.families.profiles import group_profiles

            profiles, owners = flattened(group_profiles(training.sequences, grouped(training.labels)))
            return cls(params, training, profiles=profiles, owners=owners)
        if params.method == "prototype":
            from foldsift.families.neighbours import prototypes

            trees, owners = prototypes(training.sequences, training.labels, params)
            return cls(params, training, prototypes=trees, owners=owners)
        return cls(params, training)

    def classify(self, queries: Given) -> Calls:
        sequences = as_sequences(queries)
        return self.calls(sequences, self.classifier(sequences))

    def calls(self, queries: Sequences, verdicts: Verdicts) -> Calls:
        return Calls(queries, self.training.families, verdicts, self.params.method, self.params.seed)

    @cached_property
    def classifier(self) -> Callable[[Sequences], Verdicts]:
        params, sequences, labels = self.params, self.training.sequences, self.training.labels
        if params.method == "forest":
            from foldsift.families.recognition import Recogniser

            return Recogniser(sequences, labels, self.profiles, self.owners, params.evalue)
        if params.method == "pst":
            from foldsift.families.likelihood import Likelihoods

            return Likelihoods(sequences, labels, params)
        from foldsift.families.neighbours import Neighbours
        from foldsift.families.trees import Trees, grow_trees

        if params.method == "prototype":
            return Neighbours(Trees.from_contexts(self.prototypes), self.owners, params)
        return Neighbours(grow_trees(sequences, params), labels, params)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a NumPy archive of plain arrays and JSON."""
        sequences = self.training.sequences
        header = {
            "format": FORMAT,
            "params": self.params.model_dump(include=set(TrainParameters.model_fields)),
            "families": self.training.families,
            "ids": sequences.ids,
            "notes": self.training.notes,
            "prototypes": self.prototypes,
        }
        with Path(path).open("wb") as file:
            np.savez(
                file,
                header=np.frombuffer(json.dumps(header).encode(), np.uint8),
                residues=sequences.residues,
                starts=sequences.starts,
                labels=self.training.labels,
                profiles=np.concatenate([np.empty((0, X + 1), np.int8), *self.profiles]),
                profile_ends=np.cumsum([len(profile) for profile in self.profiles], dtype=np.int64),
                owners=self.owners,
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str], name: str | None = None) -> Self:
        name = name or Path(path).name
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_expansion(name, Path(path).stat().st_size, size)
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["format"] == FORMAT:
                    return cls._unpacked(header, arrays)
        except Exception as error:  # a damaged archive can fail in any of the libraries that read it
            cause = error.strerror if isinstance(error, OSError) else error  # without a server's own paths
            raise InputError(f"{name} is not a whole family model ({cause}). Train it again.") from None
        raise InputError(f"{name} has model format {header['format']}, not {FORMAT}. Train it again.")

    @classmethod
    def _unpacked(cls, header: dict[str, Any], arrays: Any) -> Self:
        """Kernels trust their arrays, so each is checked or rebuilt."""
        starts, ends, labels, owners = (
            arrays[key].astype(np.int64).ravel() for key in ("starts", "profile_ends", "labels", "owners")
        )
        residues = np.minimum(arrays["residues"].astype(np.uint8).ravel(), X)
        parts = [residues[start : end - 1] for start, end in pairwise(starts.tolist())]
        profiles = np.split(arrays["profiles"].astype(np.int8).reshape(-1, X + 1), ends)[:-1]
        params, families = TrainParameters(**header["params"]), list(map(str, header["families"]))
        learnt = {"forest": profiles, "prototype": header["prototypes"]}.get(params.method, ())
        sound = (
            (np.diff(starts) > 1).all() and (np.diff(ends, prepend=0) > 0).all(),
            all(map(len, [parts, *parts, *profiles])),
            len(parts) == len(labels) == len(header["ids"]) and len(learnt) == len(owners),
            set(labels.tolist()) == set(range(len(families))),
            params.method in ("knn", "pst") or set(owners.tolist()) == set(labels.tolist()),
        )
        if not all(sound):
            raise ValueError("its parts do not fit together")
        training = Labelled(Sequences.packed(header["ids"], parts), families, labels, header["notes"])
        return cls(params, training, profiles, header["prototypes"], owners)
