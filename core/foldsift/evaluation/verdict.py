"""Outcomes in plain sentences. The first of each verdict is its headline."""

from collections.abc import Sequence

from foldsift.evaluation.baselines import Baseline
from foldsift.evaluation.statistics import Facts
from foldsift.selection.subset import Subset


def verdict(subset: Subset, facts: Facts, rivals: Sequence[Baseline]) -> list[str]:
    """`facts` are the subset's statistics."""
    members, kept = len(subset.ensemble), len(subset.kept)
    if members == 1:
        return ["Kept the only member."]
    if kept == members:
        return [f"Kept all {members:,} members.", "Nothing was lost."]
    theirs = {rival.phrase: rival.facts for rival in rivals}
    return [
        f"Kept {kept:,} of {members:,} members ({percent(kept / members)}).",
        *_coverage(facts["distance"], theirs),
        *_native(facts["lrmsd"], theirs),
    ]


def comparison_verdict(rows: Sequence[Facts]) -> list[str]:
    sizes, members = sorted({row["kept"] for row in rows}), rows[0]["members"]
    kept = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    who = f"{len(rows)} methods" if len(rows) > 1 else rows[0]["method"]
    sentences = [f"{who} kept {kept} of {members:,} members."]
    for column, measure in {
        "worst_distance": "worst distance",
        "lrmsd_min_diff": "loss in best lRMSD",
    }.items():
        values = {row["method"]: round(row[column], 2) for row in rows if row.get(column) is not None}
        if len(values) > 1:
            least = min(values.values())
            winners = [method for method, value in values.items() if value == least]
            named = ", ".join(winners) if len(winners) < len(values) else "every method"
            sentences.append(f"The smallest {measure} is {least:.2f} Å ({named}).")
    if len(sizes) > 1:
        sentences.append(
            "The sizes differ, which favours the larger subsets. Set --keep to compare at one size."
        )
    return sentences


def percent(share: float) -> str:
    """With two digits or more of a small share, and enough that a part never reads as all."""
    digits = next((d for d in range(1, 5) if 10 ** (1 - d) <= round(100 * share, d) < 100), 4)
    return f"{round(100 * share, digits):g}%"


def _coverage(distance: Facts | None, rivals: Facts) -> list[str]:
    if distance is None:
        return ["The input has no coordinates, so distances to representatives are unknown."]
    sentences = [f"The worst-placed member is {distance['worst']:.2f} Å from its representative."]
    worst = {name: rival["distance"]["worst"] for name, rival in rivals.items()}
    if worst:
        figures = " and ".join(f"{value:.2f} Å with {name}" for name, value in worst.items())
        sentences.append(f"At the same size that would be {figures}.")
    if better := [name for name, value in worst.items() if round(value, 2) < round(distance["worst"], 2)]:
        sentences.append(f"By this measure, {' or '.join(better)} would have done better.")
    return sentences


def _native(lrmsd: Facts | None, rivals: Facts) -> list[str]:
    if lrmsd is None:
        return []
    best = lrmsd["before"]["min"]
    if lrmsd["loss"] < 0.005:
        ours = f"The best lRMSD to the native stays at {best:.2f} Å"
    else:
        ours = f"The best lRMSD to the native goes from {best:.2f} to {lrmsd['after']['min']:.2f} Å"
    others = [
        f"{best + theirs['expected_loss']:.2f} Å on average with {name}"
        if "expected_loss" in theirs
        else f"{theirs['after']['min']:.2f} Å with {name}"
        for name, rival in rivals.items()
        if (theirs := rival["lrmsd"])
    ]
    return [f"{ours}; it would be {' and '.join(others)}." if others else f"{ours}."]
