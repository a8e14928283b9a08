"""Reading structures into the stored ensemble."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from foldsift.ensemble import Ensemble
from foldsift.errors import InputError
from foldsift.formats import MANIFEST
from foldsift.formats.facts import ensemble_facts, member_columns
from foldsift.formats.intake.assembly import assemble
from foldsift.formats.intake.pieces import plan, read_piece
from foldsift.formats.request import Request
from foldsift.formats.scoring.scores import scored
from foldsift.formats.store import open_ensemble, save_ensemble
from foldsift.formats.tables import write_table
from foldsift.kinds.kind import PARENT, Job, Shard, Stage

_CHECKSUMS = "tmp/checksums.txt"


def job_ensemble(job: Job[Any]) -> Ensemble:
    """The job's stored ensemble, with the scores and weights that this job was given."""
    ensemble = open_ensemble(job.files, in_place=True)
    if job.params.stride not in (1, ensemble.reading.get("stride")):
        raise InputError("A stored ensemble cannot be read with another stride. Import its structures again.")
    return scored(ensemble, _request(job))


def _request(job: Job[Any]) -> Request:
    return Request(job.inputs["structures"], job.params, *map(job.input, ("top", "scores", "weights")))


def _split(job: Job[Any]) -> list[Shard]:
    """Checksums are a shard of their own, unless the input is too small for a second one to pay."""
    pieces = plan(_request(job))
    return [{"checksums": True}, *pieces] if len(pieces) > 1 else pieces


def _compute(job: Job[Any], shard: Shard, out: Path) -> None:
    if "checksums" in shard:
        (out / _CHECKSUMS).parent.mkdir(exist_ok=True)
        (out / _CHECKSUMS).write_text(" ".join(source.checksum() for source in job.inputs["structures"]))
    else:
        read_piece(_request(job), shard, out)


def _merge(job: Job[Any], out: Path) -> None:
    request = _request(job)
    if _CHECKSUMS in job.files:
        known = zip(request.structures, job.files[_CHECKSUMS].read_text().split(), strict=True)
        request = replace(
            request, structures=[replace(one, checksum=partial(str, sha)) for one, sha in known]
        )
    save_ensemble(assemble(request, job.files), out)


def rescore(job: Job[Any], out: Path) -> Ensemble:
    """The job's ensemble, stored again if its scores or weights are new, so that later jobs use them."""
    stored, ensemble = open_ensemble(job.files), job_ensemble(job)
    if (ensemble.reading, ensemble.higher_is_better) != (stored.reading, stored.higher_is_better):
        save_ensemble(ensemble, out)
    return ensemble


def _describe(job: Job[Any], out: Path) -> None:
    ensemble = rescore(job, out)
    write_table(out / "members.csv", member_columns(ensemble))
    with_known_checksums(job, ensemble).summarise(ensemble_facts(ensemble), out)


def with_known_checksums(job: Job[Any], ensemble: Ensemble) -> Job[Any]:
    """The job, with the checksums that the import has already computed."""
    given = job.inputs["structures"]
    known = ensemble.inputs[: len(given)]
    if PARENT in job.files or [source.name for source in known] != [source.name for source in given]:
        return job
    return replace(job, inputs={**job.inputs, "structures": known})


IMPORT = Stage(
    "import", _merge, _split, _compute, needed=lambda job: MANIFEST not in job.files, holds_gil=True
)
STAGES = (IMPORT, Stage("describe", _describe))
