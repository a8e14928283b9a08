"""`foldsift.Client`"""

import json
import logging
import os
import re
import uuid
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import httpx

from foldsift.client import transfers
from foldsift.client.connection import Connection
from foldsift.client.remote_job import RemoteJob
from foldsift.errors import FoldsiftError, InputError
from foldsift.generation.parameters import is_typed
from foldsift.kinds.catalog import KINDS
from foldsift.output import SCRATCH_PREFIX, publishing
from foldsift.sources import Source, local_sources

_ID = re.compile(r"(upl|job|ens)_[0-9a-f]{16}")


class Client:
    """Runs jobs on a server. The verbs take the library's arguments, and return a job at once.

    An input is a path, an `Ensemble`, a job, the id of an upload, job or ensemble, or a list of these.
    Requests are repeated through an outage of up to `patience` seconds.
    """

    def __init__(self, url: str, token: str | None = None, patience: float = 300) -> None:
        self._connection = Connection(url, token or os.environ.get("FOLDSIFT_TOKEN", ""), patience)
        weakref.finalize(self._connection, self._connection.http.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.http.close()

    def read(self, *structures: Any, **options: Any) -> RemoteJob:
        """Imports structures as a stored ensemble."""
        return self._verb("import", structures, options)

    def featurize(self, *structures: Any, **options: Any) -> RemoteJob:
        return self._verb("featurize", structures, options)

    def cluster(self, *structures: Any, **options: Any) -> RemoteJob:
        return self._verb("cluster", structures, options)

    def select(self, *structures: Any, **options: Any) -> RemoteJob:
        return self._verb("select", structures, options)

    def reduce(self, *structures: Any, **options: Any) -> RemoteJob:
        return self._verb("reduce", structures, options)

    def compare(self, *structures: Any, **options: Any) -> RemoteJob:
        return self._verb("compare", structures, options)

    def generate(self, sequence: Any, **options: Any) -> RemoteJob:
        """`sequence` is text, bare or FASTA, or a FASTA file."""
        if is_typed(sequence):
            return self._verb("generate", [], options | {"sequence": sequence})
        return self._verb("generate", [sequence], options)

    def family_cluster(self, *sequences: Any, **options: Any) -> RemoteJob:
        return self._verb("family-cluster", sequences, options)

    def family_classify(self, *queries: Any, **options: Any) -> RemoteJob:
        return self._verb("family-classify", queries, options)

    def upload(self, path: str | os.PathLike[str], shared: bool = False) -> str:
        """Sends a file or a folder once, for many jobs to use. Returns its id."""
        return transfers.upload(self._connection, local_sources([path])[0], shared)

    def submit(
        self,
        kind: str,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        shared: bool = False,
    ) -> RemoteJob:
        """Uploads the inputs that are local, and submits a job of any kind."""
        self._connection.kind(kind)
        params = json.loads(json.dumps(params or {}, default=_plain))
        if kind in KINDS:  # a slip should not cost an upload
            KINDS[kind].params.checked(**params)
        with ExitStack() as cleanup:
            ids = {
                slot: self._ids(given, cleanup) for slot, given in (inputs or {}).items() if given is not None
            }
            body = {"kind": kind, "params": params, "inputs": ids, "name": name, "shared": shared}
            view = self._connection.json(
                "POST", "/v1/jobs", json=body, headers={"Idempotency-Key": uuid.uuid4().hex}
            )
        return RemoteJob(self._connection, view)

    def run(
        self, kind: str, params: Mapping[str, Any], inputs: Mapping[str, Any], out: Path, force: bool = False
    ) -> dict[str, Any]:
        """Submits, waits and downloads, and returns the summary. Ctrl-C cancels the job."""
        paths = [Path(one) for given in inputs.values() for one in _listed(given) if _is_path(one)]
        with publishing(out, force, self._connection.kind(kind)["main_file"], paths) as made:
            job = self.submit(kind, params, inputs)
            logging.getLogger(__name__).info("Submitted as %s.", job.id)
            try:
                job.download_into(made)
            except KeyboardInterrupt:
                with suppress(FoldsiftError):
                    job.cancel()
                raise
        return job.view["summary"]

    def job(self, id: str) -> RemoteJob:
        return RemoteJob(self._connection, self._connection.json("GET", f"/v1/jobs/{_checked(id)}"))

    def jobs(self, state: str | None = None, kind: str | None = None) -> Iterator[RemoteJob]:
        """Newest first."""
        views = self._connection.items("/v1/jobs", state=state, kind=kind)
        return (RemoteJob(self._connection, view) for view in views)

    def ensembles(self) -> Iterator[dict[str, Any]]:
        return self._connection.items("/v1/ensembles")

    def decoys(
        self, ensemble: str, sort: str = "index", order: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Each member's `index`, `name`, `source`, `score` and `rmsd`, sorted by one of them."""
        return self._connection.items(
            f"/v1/ensembles/{_checked(ensemble)}/decoys", sort=sort, order=order, limit=10_000
        )

    def export(
        self, ensemble: str, out: str | os.PathLike[str], format: str = "pdb", force: bool = False
    ) -> Path:
        """Downloads all members as one file. A trajectory comes zipped with its topology."""
        if (out := Path(out)).exists() and not force:
            raise InputError(f"{out} already exists. Choose another name, or replace it with force=True.")
        with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=out.parent) as scratch:
            url, draft = f"/v1/ensembles/{_checked(ensemble)}/download", Path(scratch, out.name)
            transfers.download(self._connection, url, draft, format=format)
            return draft.replace(out)

    def _verb(self, kind: str, first_input: Any, options: dict[str, Any]) -> RemoteJob:
        first, *others = (slot["name"] for slot in self._connection.kind(kind)["slots"])
        inputs = {first: first_input} | {slot: options.pop(slot) for slot in others if slot in options}
        return self.submit(kind, options, inputs)

    def _ids(self, given: Any, cleanup: ExitStack) -> list[str]:
        """Uploads are deleted after the submission, so that they last only as long as the job."""
        items = [_as_path_or_id(one, cleanup) for one in _listed(given)]
        sent: list[str] = []
        cleanup.callback(transfers.for_each, self._forget, sent, "Tidying up")

        def send(source: Source) -> str:
            sent.append(id := transfers.upload(self._connection, source))
            return id

        uploads = iter(transfers.for_each(send, local_sources(filter(_is_path, items)), "Uploading"))
        return [next(uploads) if _is_path(item) else str(item) for item in items]

    def _forget(self, upload: str) -> None:
        with suppress(FoldsiftError, httpx.TransportError):
            self._connection.once("DELETE", f"/v1/uploads/{upload}")


def _listed(given: Any) -> list[Any]:
    return [one for part in given for one in _listed(part)] if isinstance(given, list | tuple) else [given]


def _is_path(item: Any) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and not _ID.fullmatch(item))


def _as_path_or_id(item: Any, cleanup: ExitStack) -> str | os.PathLike[str]:
    if isinstance(item, RemoteJob):
        return item.id
    if isinstance(item, str | os.PathLike):
        return item
    from foldsift.ensemble import Ensemble
    from foldsift.formats.store import save_ensemble

    if not isinstance(item, Ensemble):
        raise InputError(f"An input is a path, an Ensemble, a job or an id, and not a {type(item).__name__}.")
    save_ensemble(item, folder := Path(cleanup.enter_context(TemporaryDirectory()), "ensemble"))
    return folder


def _checked(id: str) -> str:
    if not _ID.fullmatch(id):
        raise InputError(f"{id!r} is not an id, such as job_0123456789abcdef.")
    return id


def _plain(number: Any) -> Any:
    """NumPy's numbers, for JSON."""
    return number.tolist()
