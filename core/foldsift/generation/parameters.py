"""The parameters of generation."""

import os
from typing import Literal, Self

from pydantic import model_validator

from foldsift.parameters import Parameters, Seed, advanced, option

SHORTEST, LONGEST = 10, 1000
"""Residues."""
_USUAL_RUN = {"grow": 1024, "hea": 10_000}
_LONGEST_RUN = 50_000
_DOUBLINGS = (64, 1024, 2048)
"""From each of these numbers of decoys, a small job of `grow` has twice the runs, to fill more cores."""


def is_typed(sequence: object) -> bool:
    """Whether this is a sequence as text, and not the path of a file, be it a mistyped one."""
    if not isinstance(sequence, str) or os.path.exists(sequence):  # noqa: PTH110  (takes any length)
        return False
    return ">" in sequence or not set("./_") & set(sequence)


class GenerateParameters(Parameters):
    sequence: str | None = option(
        None, "The sequence as text, bare or FASTA, in place of a file.", max_length=100_000
    )
    n: int = option(10_000, "How many decoys to make.", ge=1, le=1_000_000)
    search: Literal["grow", "hea"] = option(
        "grow",
        "grow lengthens chains under selection; hea is the hybrid evolutionary algorithm.",
    )
    engine: Literal["builtin", "pyrosetta"] = option(
        "builtin", "What moves and scores the chain. pyrosetta must be installed separately."
    )
    moves: int = advanced(600, "Moves spent on each decoy by the grow search.", ge=20, le=100_000)
    runs: int | None = advanced(
        None,
        "Independent runs, which are computed side by side. By default this follows from n.",
        ge=1,
        le=2000,
    )
    seed: Seed

    @model_validator(mode="after")
    def _runs_fit(self) -> Self:
        if self.runs and not self.runs <= self.n <= self.runs * _LONGEST_RUN:
            raise ValueError(
                f"runs: each run makes 1 to {_LONGEST_RUN:,} decoys, so {self.runs} cannot make {self.n:,}"
            )
        return self

    @property
    def run_sizes(self) -> list[int]:
        fewest = 2 ** sum(self.n >= size for size in _DOUBLINGS) if self.search == "grow" else 1
        runs = self.runs or max(-(-self.n // _USUAL_RUN[self.search]), fewest)
        return [len(range(run, self.n, runs)) for run in range(runs)]
