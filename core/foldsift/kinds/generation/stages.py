"""Each independent run is a shard."""

from dataclasses import replace
from pathlib import Path

from foldsift.formats.facts import ensemble_facts, member_columns
from foldsift.formats.store import save_ensemble
from foldsift.formats.tables import write_table
from foldsift.generation.parameters import GenerateParameters
from foldsift.generation.runs import announce_cost, checked_target, fold, pooled
from foldsift.kinds.kind import Job, Shard, Stage


def _split(job: Job[GenerateParameters]) -> list[Shard]:
    announce_cost(checked_target(job.params, job.inputs), job.params)
    return [{"run": run} for run in range(len(job.params.run_sizes))]


def _compute(job: Job[GenerateParameters], shard: Shard, out: Path) -> None:
    fold(checked_target(job.params, job.inputs), job.params, shard["run"], out)


def _merge(job: Job[GenerateParameters], out: Path) -> None:
    target = checked_target(job.params, job.inputs)
    ensemble = pooled(target, job.params, job.inputs, job.files)
    save_ensemble(ensemble, out)
    columns = member_columns(ensemble)
    write_table(out / "members.csv", columns)
    lowest = columns["score"].argmin()
    facts = {
        "target": target.name,
        "sequence": target.sequence,
        "runs": len(job.params.run_sizes),
        "fragments": "given" if target.fragments else "picked",
        "contacts": len(target.contacts),
        "lowest": {key: columns[key][lowest] for key in ("index", "name", "score")},
        "verdict": f"Generated {len(ensemble):,} decoy{'s' * (len(ensemble) > 1)} "
        f"of {len(target.sequence)} residues. "
        f"The lowest {ensemble.score_name} is {columns['score'][lowest]:.1f}, in {ensemble.names[lowest]}.",
    }
    job.summarise(ensemble_facts(ensemble) | facts, out)


_ON_THREADS = Stage("Folding", _merge, _split, _compute, needed=lambda job: job.params.engine == "builtin")
STAGES = (
    _ON_THREADS,
    replace(
        _ON_THREADS,
        name="Folding with PyRosetta",
        needed=lambda job: job.params.engine == "pyrosetta",
        holds_gil=True,
    ),
)
