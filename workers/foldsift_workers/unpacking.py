"""An earlier job's folder arrives as a tar archive. A job starts with its files, as it would locally."""

from pathlib import Path

from foldsift.formats import MANIFEST
from foldsift.formats.containers.files import entries, opened
from foldsift.kinds.kind import PARENT, STORED, Job
from foldsift.summary import SUMMARY


def unpack_stored(job: Job, out: Path) -> None:
    """Does nothing unless the job's one input of structures is such an archive."""
    given = job.inputs.get("structures", ())
    if len(given) != 1 or not given[0].name.endswith(".tar"):
        return
    folder = given[0].name.removesuffix(".tar") + "/"
    # Other parts bear the upload's name, which may hold "..".
    inside = (part for part in entries(given[0]) if part.name.startswith(folder))
    parts = {part.name.removeprefix(folder): part for part in inside}
    if MANIFEST not in parts:
        return
    wanted = [part for name, part in parts.items() if name.startswith(STORED) or name == SUMMARY]
    for file in opened(given[0], wanted):
        name = file.name.removeprefix(folder)
        file.place(out / (PARENT if name == SUMMARY else name))
