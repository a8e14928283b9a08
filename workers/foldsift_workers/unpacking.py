"""An earlier job's folder arrives as a tar archive. A job starts with its files, as it would locally."""

from pathlib import Path

from foldsift.errors import InputError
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
    parts = {part.name.removeprefix(folder): part for part in entries(given[0])}
    if MANIFEST not in parts:
        return
    wanted = [part for name, part in parts.items() if name.startswith(STORED) or name == SUMMARY]
    for file in opened(given[0], wanted):
        path = out / (PARENT if (name := file.name.removeprefix(folder)) == SUMMARY else name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file.place(path)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise InputError(f"{file.name}: is both a file and a folder. Pack it again.") from None
