"""What a job kind is.

A job runs its kind's stages in order. Each step reads the job's files so far and writes new ones into an
empty folder. A file's name says how long it lives:

| Name | Holds |
|---|---|
| `ensemble/...` | the stored ensemble. A job whose `structures` is one stored ensemble starts with these |
| `work/...` | results that depend only on that ensemble and on their own name, so later jobs reuse them |
| `tmp/...` | what shards pass to `merge`; dropped when the stage ends |
| anything else | what the user gets. The last stage writes `summary.json` |

To keep an input without copying it, a step links to its fetched path.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from foldsift.errors import InputError
from foldsift.parameters import Parameters
from foldsift.sources import Source
from foldsift.summary import provenance, write_summary

P = TypeVar("P", bound=Parameters)

Shard = dict[str, Any]
"""JSON that says which part of a stage to compute."""

STORED = ("ensemble/", "work/")
SCRATCH = "tmp/"
PARENT = "parent/summary.json"
"""The summary of the job whose stored ensemble this one started with."""
LRMSD = "tmp/lrmsd.npy"
"""Each member's distance to the native, left by a `merge` for the server's table of decoys."""


@dataclass(frozen=True)
class Job(Generic[P]):
    """What a step can see."""

    kind: str
    params: P
    inputs: Mapping[str, Sequence[Source]]
    """By slot. A slot that was not filled is absent."""
    files: Mapping[str, Path]
    """On a worker, looking a file up downloads it; listing names and `in` are free."""

    def input(self, slot: str) -> Source | None:
        return next(iter(self.inputs.get(slot, ())), None)

    def summarise(self, facts: Mapping[str, Any], out: Path) -> None:
        write_summary(out, {**facts, "provenance": provenance(self.kind, self.params, self.inputs)})


@dataclass(frozen=True)
class Stage:
    """`split` plans shards, `compute` does one of them, and `merge` joins them, even if there were none."""

    name: str
    merge: Callable[[Job[Any], Path], None]
    split: Callable[[Job[Any]], list[Shard]] = lambda job: []
    compute: Callable[[Job[Any], Shard, Path], None] = lambda job, shard, out: None
    needed: Callable[[Job[Any]], bool] = lambda job: True
    """False when the result is already among the job's files, or these parameters have no use for it."""
    holds_gil: bool = False
    """Whether a local run needs processes, and not just threads, to compute shards side by side."""


@dataclass(frozen=True)
class Slot:
    """A named input. On the command line a kind's first slot is the argument, and the others are flags."""

    name: str
    description: str
    required: bool = False
    many: bool = False


@dataclass(frozen=True)
class Kind:
    name: str
    description: str
    params: type[Parameters]
    slots: Sequence[Slot]
    stages_at: str
    """`module:name` of its stages. They load on demand, so that the API and `--help` import no science."""
    command: str
    """The words after `foldsift`."""
    gives_ensemble: bool = False
    """Whether its output includes the `STORED` files, to be the input of another job."""
    main_file: str | None = None
    """If set, `-o` names this file, and the others go into a folder beside it."""
    queue: Callable[[Any], str] = lambda params: "default"
    check: Callable[[Any, Mapping[str, int]], None] = lambda params, counts: None
    """Refuses parameters that do not fit the number of inputs in each slot."""

    @property
    def stages(self) -> Sequence[Stage]:
        return resolve_name(self.stages_at)

    def publishes(self, name: str) -> bool:
        return not name.startswith((SCRATCH, PARENT)) and (self.gives_ensemble or not name.startswith(STORED))

    def check_inputs(self, params: Parameters, counts: Mapping[str, int]) -> None:
        slots = {slot.name: slot for slot in self.slots}
        if unknown := sorted(counts.keys() - slots.keys()):
            raise InputError(f"{self.name} takes no input {unknown[0]!r}. Its inputs: {', '.join(slots)}.")
        for name, slot in slots.items():
            if slot.required and not counts.get(name):
                raise InputError(f"{self.name} needs the input {name!r}. {slot.description}")
            if not slot.many and counts.get(name, 0) > 1:
                raise InputError(f"{self.name} takes one {name!r}, not {counts[name]}.")
        self.check(params, counts)
