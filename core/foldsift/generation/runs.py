"""Generation, as independent runs whose decoys are pooled into an ensemble."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from foldsift import progress
from foldsift.arrays import Coordinates, Floats, Mask
from foldsift.ensemble import Atoms, Ensemble
from foldsift.errors import InputError
from foldsift.formats.store import Scratch, save_block, stored_block
from foldsift.formats.structures.residues import NAMES
from foldsift.generation.builtin import BuiltinEngine
from foldsift.generation.chain import CA, has_clash
from foldsift.generation.engine import ATOMS, Engine
from foldsift.generation.fragments import completed
from foldsift.generation.parameters import GenerateParameters, is_typed
from foldsift.generation.picker import pick, profile_of
from foldsift.generation.residues import encoded
from foldsift.generation.rosetta import RosettaEngine, require_pyrosetta
from foldsift.generation.search import grow, hea
from foldsift.generation.tables import tables
from foldsift.generation.target import Target, read_target
from foldsift.generation.traits import field_of
from foldsift.processes import each_in_processes
from foldsift.sources import Source, local_sources
from foldsift.summary import provenance
from foldsift.threads import each, thread_count

File = str | os.PathLike[str]

_MOST_RESIDUES = 250_000_000
"""In all decoys together, which is 15 GB of coordinates."""
_BARREN = 20
"""A run gives up after this many populations in a row without a new decoy."""


def generate(
    sequence: File,
    n: int = GenerateParameters.model_fields["n"].default,
    *,
    frag3: File | None = None,
    frag9: File | None = None,
    ss2: File | None = None,
    contacts: File | None = None,
    **settings: Any,
) -> Ensemble:
    """Fold `n` decoys of a sequence, which is given as text or as the path of a FASTA file.

    `frag3` and `frag9` are Rosetta fragment files, `ss2` is from PSIPRED and `contacts` is a CASP RR file.
    `settings` are the other `GenerateParameters`: `seed`, `search`, `engine`, `moves` and `runs`.

    >>> generate("MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE", n=20).ca.shape
    (20, 56, 3)
    """
    is_text = is_typed(sequence)
    paths = {
        "sequence": None if is_text else sequence,
        "frag3": frag3,
        "frag9": frag9,
        "ss2": ss2,
        "contacts": contacts,
    }
    inputs = {slot: local_sources([path]) for slot, path in paths.items() if path is not None}
    params = GenerateParameters.checked(sequence=sequence if is_text else None, n=n, **settings)
    target, files = checked_target(params, inputs), Scratch()
    announce_cost(target, params)
    side_by_side = each_in_processes if params.engine == "pyrosetta" else each
    side_by_side(partial(fold, target, params, out=files.path), range(len(params.run_sizes)), "Folding")
    return pooled(target, params, inputs, files)


def checked_target(params: GenerateParameters, inputs: Mapping[str, Sequence[Source]]) -> Target:
    target = read_target(params.sequence, {slot: sources[0] for slot, sources in inputs.items() if sources})
    if params.n > (most := _MOST_RESIDUES // len(target.sequence)):
        raise InputError(
            f"n: a job makes at most {most:,} decoys of this length. Run several, with other seeds."
        )
    if params.engine == "pyrosetta":
        require_pyrosetta()
    return target


def announce_cost(target: Target, params: GenerateParameters) -> None:
    """If the built-in engine will take long, going by its times on a recent server's core."""
    length = len(target.sequence)
    if params.search == "hea":
        seconds = 4.4e-9 * length**3 * (params.n + 150 * len(params.run_sizes))
    else:
        seconds = 1.5e-9 * length**1.7 * params.moves * params.n * (3 if len(target.contacts) else 1)
    cores = min(thread_count(), len(params.run_sizes))
    if params.engine == "builtin" and (minutes := seconds / cores / 60) >= 1:
        advice = " More runs would use more cores." if cores < thread_count() else ""
        logging.getLogger(__name__).info(
            f"Folding {length:,} residues with n = {params.n:,} will take roughly {minutes:,.0f} min "
            f"on {cores} core{'s' * (cores > 1)}.{advice}"
        )


def make_engine(name: str, target: Target, rng: np.random.Generator, pulse: Callable[[], None]) -> Engine:
    """`pulse` is called often, and may raise to stop the engine."""
    library, potential = tables()
    profile = profile_of(np.array(encoded(target.sequence)), library, target.states)
    if target.fragments:
        fragments = completed(target.fragments, rng)
    else:
        fragments = {size: pick(profile, library, size, rng) for size in (3, 9)}
    pulse()
    if name == "pyrosetta":
        return RosettaEngine(target.sequence, target.contacts, fragments, rng, pulse)
    return BuiltinEngine(field_of(profile, library, potential, target.contacts), fragments, rng, pulse)


def fold(target: Target, params: GenerateParameters, run: int, out: Path) -> None:
    """Write one run's coordinates and scores into a job's files."""
    size, made = params.run_sizes[run], 0
    rng = np.random.default_rng([params.seed, run])
    activity = f"Folding run {run + 1} of {len(params.run_sizes)}"
    engine = make_engine(params.engine, target, rng, lambda: progress.report(activity, made, size))
    present = _present(target.sequence)
    coordinates, scores = np.empty((size, present.sum(), 3), np.float32), np.empty(size)
    restrained = len(target.contacts) > 0
    search = hea(engine) if params.search == "hea" else grow(engine, size, params.moves, rng, restrained)
    for decoys, atoms in _usable(search, engine):
        new = slice(made, made := min(made + len(decoys), size))
        decoys, atoms = decoys[: new.stop - new.start], atoms[: new.stop - new.start]
        centres = atoms[:, :, CA].mean(axis=1, keepdims=True)
        coordinates[new], scores[new] = atoms[:, present] - centres, engine.score(decoys, "final")
        if made == size:
            break
    save_block(coordinates, out, run)
    (out / _scores_name(run)).parent.mkdir(exist_ok=True)
    np.save(out / _scores_name(run), scores.round(3))


def pooled(
    target: Target,
    params: GenerateParameters,
    inputs: Mapping[str, Sequence[Source]],
    files: Mapping[str, Path],
) -> Ensemble:
    """The ensemble of all runs, whose coordinates stay in their files."""
    sizes = params.run_sizes
    atoms = Atoms.of_chain([NAMES[letter] for letter in target.sequence], ATOMS)
    atoms = atoms[_present(target.sequence).ravel()]
    firsts = [0, *accumulate(sizes)]
    return Ensemble(
        atoms,
        [stored_block(files, run, size, len(atoms), firsts[run]) for run, size in enumerate(sizes)],
        names=np.array([f"decoy_{member:0{len(str(params.n - 1))}}" for member in range(params.n)]),
        sources=np.repeat([f"run_{run}" for run in range(len(sizes))], sizes),
        positions=np.concatenate([np.arange(size) for size in sizes]),
        scores=np.concatenate([np.load(files[_scores_name(run)]) for run in range(len(sizes))]),
        score_name="score4" if params.engine == "pyrosetta" else "energy",
        origin={"target": target.name, "sequence": target.sequence, **provenance("generate", params, inputs)},
    )


def _usable(populations: Iterator[Floats], engine: Engine) -> Iterator[tuple[Floats, Coordinates]]:
    """The torsions and atoms of each population, without chains that clash or were seen before."""
    seen: set[bytes] = set()
    barren = 0
    for population in populations:
        atoms, new = engine.backbone(population), []
        for number, chain in enumerate(population):
            key = blake2b(chain[1:-1].tobytes(), digest_size=12).digest()  # the ends' torsions barely matter
            if key not in seen and not has_clash(atoms[number]):
                seen.add(key)
                new.append(number)
        barren = 0 if new else barren + 1
        if new:
            yield population[new], atoms[new]
        elif barren == _BARREN:
            raise InputError(
                f"The search found only {len(seen):,} different decoys without a clash. "
                "Give it more fragments or more moves."
            )


def _present(sequence: str) -> Mask:
    """(L, 5) which of the `ATOMS` each residue has."""
    return np.array([[letter != "G" or name != "CB" for name in ATOMS] for letter in sequence])


def _scores_name(run: int) -> str:
    return f"tmp/scores-{run}.npy"
