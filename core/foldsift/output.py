"""Results appear whole or not at all, and replace nothing unasked."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from foldsift.errors import InputError

SCRATCH_PREFIX = ".foldsift-"
"""Starts the name of each file or folder that is foldsift's own, and never an input."""
_WRITTEN = f"{SCRATCH_PREFIX}files"
"""Lists what a run wrote into a folder, so that a forced rerun removes those files and no others."""


def side_folder(out: Path) -> Path:
    """Where the other files go when `out` names a job's main file."""
    return out.with_name(f"{out.stem}_files")


@contextmanager
def publishing(
    out: str | os.PathLike[str], force: bool, main_file: str | None = None, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield an empty folder, whose files move to `out` if no error is raised.

    With a `main_file`, that file becomes `out` and the rest go to its `side_folder`.
    """
    out = Path(out).expanduser()
    folder = side_folder(out) if main_file else out
    needed = {path.resolve() for path in inputs}
    if main_file and out.is_dir():
        raise InputError(f"{out} is a folder. Name a file, such as {out / main_file}.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the output is a folder. Choose another name.")
    if not force and any(folder.glob("*")):
        raise InputError(f"{folder} is not empty. Choose another name, or write there with --force.")
    earlier = _earlier_files(folder)
    _check_replacing([*earlier, *([out] if earlier or main_file else [])], needed, force)

    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    try:
        draft = TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=nearest)
    except OSError as error:
        raise InputError(f"Cannot write {out} in {nearest}: {error.strerror}.") from None
    with draft as scratch:
        made = Path(scratch, "out")
        made.mkdir()
        yield made
        _check_replacing([folder / name for name in files_in(made)], needed, force)
        folder.parent.mkdir(parents=True, exist_ok=True)
        if main_file:
            (made / main_file).replace(out)
        _move(made, folder, earlier)


def _check_replacing(paths: list[Path], needed: set[Path], force: bool) -> None:
    for path in filter(Path.exists, paths):
        if path.resolve() in needed:
            raise InputError(f"The output would replace the input {path}. Choose another name.")
        if not force:
            raise InputError(f"{path} already exists. Choose another name, or replace it with --force.")


def files_in(folder: Path) -> dict[str, Path]:
    """Every file below a folder, by relative name. A link to a folder counts as one file."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}


def _earlier_files(folder: Path) -> list[Path]:
    if not (folder / _WRITTEN).exists():
        return []
    written = set(json.loads((folder / _WRITTEN).read_bytes()))
    return [path for name, path in files_in(folder).items() if name in written]


def _move(made: Path, folder: Path, earlier: list[Path]) -> None:
    (made / _WRITTEN).write_text(json.dumps(list(files_in(made))))
    if not folder.exists():
        made.rename(folder)
        return
    for path in earlier:
        path.unlink(missing_ok=True)
    for parent in sorted({p for path in earlier for p in path.parents if folder in p.parents}, reverse=True):
        with suppress(OSError):  # it holds files of the user's
            parent.rmdir()
    for name, path in files_in(made).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(folder / name)
