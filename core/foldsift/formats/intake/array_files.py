"""Files that are arrays: the paper's tables of features, and npz."""

import io
import zipfile
from dataclasses import replace

import numpy as np

from foldsift.ensemble import Atoms, Ensemble
from foldsift.errors import InputError
from foldsift.formats.containers.files import File, stem
from foldsift.formats.containers.streams import check_expansion, decompressing
from foldsift.formats.scoring.scores import directed
from foldsift.formats.structures.member import number
from foldsift.formats.structures.residues import NAMES
from foldsift.sources import Source

FEATURE_COLUMNS = 14
"""Energy, lRMSD to the native, and the 12 USR features."""


def feature_table(file: File, source: Source) -> Ensemble:
    text = file.read().decode("utf-8-sig", "replace")
    try:
        table = np.loadtxt(io.StringIO(text, newline=None), ndmin=2)
    except ValueError:
        table = np.empty((0, 0))
    if table.shape[1] != FEATURE_COLUMNS or not np.isfinite(table).all():
        rows = (np.array([number(cell) for cell in line.split()]) for line in text.splitlines())
        bad = (
            i for i, row in enumerate(rows, 1) if len(row) not in (0, FEATURE_COLUMNS) or np.isnan(row).any()
        )
        raise InputError(
            f"{file.name}, line {next(bad, 1)}: not {FEATURE_COLUMNS} finite numbers. Was it cut short?"
        )
    positions = np.arange(len(table))
    return Ensemble(
        Atoms.of_chain(["UNK"])[:0],
        [],
        names=np.array([f"{stem(file.name)}_{position}" for position in positions.tolist()]),
        sources=np.full(len(table), file.name),
        positions=positions,
        scores=table[:, 0].copy(),
        score_name="energy",
        lrmsd=table[:, 1].copy(),
        features=table[:, 2:].copy(),
        inputs=[source],
    )


def npz_arrays(file: File, source: Source) -> Ensemble:
    """`ca`, and if they are there `names`, `sequence`, `weights` and `scores`, `energy` or `plddt`."""
    with file.path.open("rb") if file.path else io.BytesIO(file.read()) as data, decompressing(file.name):
        with zipfile.ZipFile(data) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_expansion(file.name, data.seek(0, io.SEEK_END), size)
        data.seek(0)
        arrays = dict(np.load(data))
    if "ca" not in arrays:
        raise InputError(f"{file.name}: no array `ca`, of shape (members, residues, 3).")
    key = next((key for key in ("scores", "energy", "plddt") if key in arrays), None)
    try:
        ensemble = Ensemble.from_arrays(
            arrays["ca"], arrays.get(key or ""), names=arrays.get("names"), weights=arrays.get("weights")
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"{file.name}: {error}") from None
    ensemble = replace(ensemble, sources=np.full(len(ensemble), file.name), inputs=[source])
    if len(sequence := str(arrays.get("sequence", ""))) == len(ensemble.atoms):
        ensemble = replace(ensemble, atoms=Atoms.of_chain([NAMES.get(code, "UNK") for code in sequence]))
    if key is None or ensemble.scores is None:
        return ensemble
    return directed(
        ensemble, ensemble.scores, str(arrays.get("score_name", key)), str(arrays.get("direction", "auto"))
    )
