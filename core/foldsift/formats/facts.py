"""What every summary and table says about the ensemble that it started from."""

from dataclasses import asdict
from typing import Any

import numpy as np

from foldsift.ensemble import Ensemble


def ensemble_facts(ensemble: Ensemble) -> dict[str, Any]:
    score = {"name": ensemble.score_name or "score", "higher_is_better": ensemble.higher_is_better}
    return {
        "members": len(ensemble),
        "residues": len(ensemble.atoms.ca),
        "atoms": len(ensemble.atoms),
        "chains": len(set(ensemble.atoms.chain.tolist())),
        "skipped": len(ensemble.skipped),
        "skipped_members": [asdict(skipped) for skipped in ensemble.skipped],
        "passed_over": list(ensemble.passed_over),
        "score": None if ensemble.scores is None else score,
        "notes": list(ensemble.notes),
        "verdict": _verdict(ensemble),
    }


def member_columns(ensemble: Ensemble) -> dict[str, Any]:
    """The first columns of `members.csv`."""
    scores = ensemble.shown_scores
    return {
        "index": np.arange(len(ensemble)),
        "name": ensemble.names,
        "source": ensemble.sources,
        "score": np.full(len(ensemble), np.nan) if scores is None else scores,
    }


def _verdict(ensemble: Ensemble) -> str:
    files = 1 + np.count_nonzero(ensemble.sources[1:] != ensemble.sources[:-1])
    shape = (
        f"of {_counted(len(ensemble.atoms.ca), 'residue')}" if len(ensemble.atoms) else "without coordinates"
    )
    part = "run" if ensemble.origin else "file"
    better = "higher" if ensemble.higher_is_better else "lower"
    score = "no scores" if ensemble.scores is None else f"score: {ensemble.score_name} ({better} is better)"
    verdict = f"Read {_counted(len(ensemble), 'member')} {shape} from {_counted(int(files), part)}; {score}."
    if ensemble.skipped:
        verdict += f" Skipped {_counted(len(ensemble.skipped), 'structure')}."
    if ensemble.passed_over:
        verdict += f" Passed over {_counted(len(ensemble.passed_over), 'other file')}."
    return verdict


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
