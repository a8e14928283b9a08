"""The true families, which only score a result."""

from pathlib import Path
from typing import Any

from foldsift.families.inputs import as_labels, as_sequences
from foldsift.families.scoring import Score
from foldsift.families.sequences import Sequences
from foldsift.kinds.kind import Job


def checked_sequences(job: Job[Any], slot: str) -> Sequences:
    """The sequences, once it is sure that any `truth` fits them: a mistake there should not cost the run."""
    sequences = as_sequences(job.inputs[slot])
    if truth := job.input("truth"):
        as_labels(truth, sequences.ids)
    return sequences


def with_score(facts: dict[str, Any], score: Score, notes: list[str], out: Path) -> dict[str, Any]:
    score.write(out)
    verdict = f"{facts['verdict']} Accuracy on {score.confusion.total():,} labelled: {score.accuracy:.1%}."
    return facts | {
        "verdict": verdict,
        "notes": facts["notes"] + notes,
        "accuracy": score.accuracy,
        **score.facts,
    }
