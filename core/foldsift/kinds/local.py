"""Runs a job on this machine, with the same steps that a server's workers take."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from foldsift.formats import MANIFEST
from foldsift.kinds.kind import PARENT, SCRATCH, STORED, Job, Kind, Shard, Stage
from foldsift.output import SCRATCH_PREFIX, files_in, publishing
from foldsift.parameters import Parameters
from foldsift.processes import each_in_processes
from foldsift.sources import Source
from foldsift.summary import SUMMARY
from foldsift.threads import each

_OWN_FILES = shutil.ignore_patterns(f"{SCRATCH_PREFIX}*")
"""An output inside an input folder must not be copied into itself."""


def run(
    kind: Kind, params: Parameters, inputs: Mapping[str, Sequence[Source]], out: Path, force: bool = False
) -> dict[str, Any]:
    """Write the job's files to `out`, and return its summary."""
    kind.check_inputs(params, {slot: len(sources) for slot, sources in inputs.items()})
    paths = [source.fetch() for sources in inputs.values() for source in sources]
    with publishing(out, force, kind.main_file, paths) as made:
        steps = made.with_name("steps")
        job = Job(kind.name, params, inputs, _inherited(inputs.get("structures", ())))
        for number, stage in enumerate(kind.stages):
            if stage.needed(job):
                job = _run_stage(stage, job, steps / str(number))
        for name, path in job.files.items():
            if kind.publishes(name):
                (made / name).parent.mkdir(parents=True, exist_ok=True)
                if path.is_relative_to(steps) and not path.is_symlink():
                    path.rename(made / name)
                elif path.is_dir():
                    shutil.copytree(path, made / name, copy_function=shutil.copyfile, ignore=_OWN_FILES)
                else:
                    shutil.copyfile(path, made / name)
        return json.loads((made / SUMMARY).read_bytes())


def _inherited(structures: Sequence[Source]) -> dict[str, Path]:
    if len(structures) != 1 or not ((folder := structures[0].fetch()) / MANIFEST).is_file():
        return {}
    stored = {prefix + name: path for prefix in STORED for name, path in files_in(folder / prefix).items()}
    return stored | ({PARENT: folder / SUMMARY} if (folder / SUMMARY).is_file() else {})


def _run_stage(stage: Stage, job: Job[Any], folder: Path) -> Job[Any]:
    shards = [(shard, folder / str(number)) for number, shard in enumerate(stage.split(job))]
    (each_in_processes if stage.holds_gil else each)(partial(_compute, stage, job), shards, stage.name)
    files = {**job.files, **{name: path for _, out in shards for name, path in files_in(out).items()}}

    (out := folder / "merged").mkdir(parents=True)
    stage.merge(replace(job, files=files), out)
    files |= files_in(out)
    return replace(job, files={name: path for name, path in files.items() if not name.startswith(SCRATCH)})


def _compute(stage: Stage, job: Job[Any], task: tuple[Shard, Path]) -> None:
    shard, out = task
    out.mkdir(parents=True)
    stage.compute(job, shard, out)
