"""Reading structures against biotite, gemmi and mdtraj, and a silent file against plain Python.

Usage: python -m benchmarks.reading [SCALE], where 1 is 50,000 PDB files and a silent file of 1 GB.
"""

import base64
import gzip
import io
import shutil
import sys
import tarfile
import tempfile
import warnings
import zipfile
from itertools import islice
from pathlib import Path

import gemmi
import mdtraj
import numpy as np
from joblib import Parallel, delayed

import foldsift
from benchmarks.harness import DATA, header, in_process, row, timed
from foldsift.formats.structures.trajectory import hushed
from foldsift.threads import each, limited_to, thread_count

ENSEMBLES = DATA / "ensembles"


def biotite_ca(texts):
    """Its fastest route: coordinates alone, with the CA atoms looked up once for each batch."""
    from biotite.structure.io.pdb import PDBFile

    files = [PDBFile.read(io.StringIO(text.decode()) if isinstance(text, bytes) else text) for text in texts]
    ca = np.array([line[12:16] == " CA " for line in files[0].lines if line.startswith(("ATOM", "HETATM"))])
    return [file.get_coord(model=1)[ca] for file in files]


def gemmi_ca(paths):
    """As flat arrays, with no Python object for an atom."""
    found = []
    for path in paths:
        flat = gemmi.FlatStructure(structure := gemmi.read_structure(str(path)))
        flat.strings_as_numbers = False
        found.extend(flat.pos[flat.atom_names == b"CA"].reshape(len(structure), -1, 3))
    return found


def mdtraj_ca(paths):
    frames = (mdtraj.load_pdb(str(path)) for path in paths)
    return [10 * frame.xyz[0, [a.index for a in frame.topology.atoms if a.name == "CA"]] for frame in frames]


def on_all_cores(reader, items):
    def quietly(batch):
        with warnings.catch_warnings(action="ignore"):
            return reader(batch)

    items = iter(items)
    batches = iter(lambda: list(islice(items, 50)), [])
    return np.concatenate(Parallel(thread_count())(delayed(quietly)(batch) for batch in batches))


def tar_texts(path, count):
    with tarfile.open(path) as archive:
        yield from (archive.extractfile(member).read() for member in islice(archive, count))


def zip_texts(path, count):
    with zipfile.ZipFile(path) as archive:
        yield from map(archive.read, archive.namelist()[:count])


def plain_silent(path, size):
    """The first `size` bytes, a line at a time. Reversed, Rosetta's encoding is base64, which C decodes."""
    decoys, scores = [], []
    with path.open() as file:
        for line in file:
            words = line.split()
            if words[0] == "SCORE:" and words[-1] != "description":
                if size <= 0:
                    break
                scores.append(float(words[1]))
                decoys.append([])
            elif len(words) == 2 and len(words[0]) % 16 == 1:
                atoms = np.frombuffer(base64.b64decode(words[0][:0:-1])[::-1], "<f4").reshape(-1, 3)
                decoys[-1].append(atoms)
            size -= len(line)
    return np.array([[atoms[1] for atoms in decoy] for decoy in decoys])


def compare(work, path, peers, top=None):
    """`peers` are (name, work on a part, the share that the part is, target)."""
    ours, ca = timed(lambda: foldsift.read(path, top=top).ca, 2)
    for name, peer, share, target in peers:
        seconds, theirs = timed(peer)
        assert np.allclose(theirs, ca[: len(theirs)], atol=1e-3)
        part = f" (timed on {share:.0%})" * (share < 1)
        row(
            work,
            f"{ours:.3f} s",
            f"{name} {seconds / share:.3f} s{part}",
            f"{seconds / share / ours:.1f}×",
            target,
        )


def pdb_files(work, count):
    with tarfile.open(ENSEMBLES / "dru_4state_1ctf/decoys.tar.gz") as archive:
        texts = [text for member in archive if b"\0" not in (text := archive.extractfile(member).read())]
    (folder := work / "decoys").mkdir()
    paths = [folder / f"decoy_{i}.pdb" for i in range(count)]
    for i, path in enumerate(paths):
        path.write_bytes(texts[i % len(texts)])
    for reader in (biotite_ca, gemmi_ca, mdtraj_ca):
        on_all_cores(reader, paths[:100])
    foldsift.read(paths[0])

    def biotite(items, share):
        return "biotite", lambda: on_all_cores(biotite_ca, items), share, "3×"

    peers = [
        ("gemmi", lambda: on_all_cores(gemmi_ca, paths[: count // 5]), 0.2, "2×"),
        biotite(paths[: count // 10], 0.1),
        ("mdtraj", lambda: on_all_cores(mdtraj_ca, paths[: count // 100]), 0.01, "50×"),
    ]
    compare(f"{count:,} PDB files of 487 atoms, folder", folder, peers)

    with tarfile.open(work / "all.tar", "w", format=tarfile.GNU_FORMAT) as archive:
        for path in paths:
            archive.add(path, path.name)
    compare("the same, tar", work / "all.tar", [biotite(tar_texts(work / "all.tar", count // 10), 0.1)])

    def gzip_them():
        with (work / "all.tar").open("rb") as tar, gzip.open(packed, "wb", 4) as file:
            shutil.copyfileobj(tar, file, 2**20)

    def zip_them():
        with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
            for path in paths:
                archive.writestr(path.name, path.read_bytes())

    packed, zipped = work / "all.tar.gz", work / "all.zip"
    each(lambda pack: pack(), [gzip_them, zip_them])
    compare("the same, tar.gz", packed, [biotite(tar_texts(packed, count // 10), 0.1)])
    compare("the same, zip", zipped, [biotite(zip_texts(zipped, count // 10), 0.1)])

    small = ENSEMBLES / "af2_mad2/decoys.tar.gz"
    compare("115 AlphaFold models, tar.gz", small, [biotite(tar_texts(small, 115), 1)])


def mmcif_files(work, count):
    """foldsift also reads each model's score."""
    sample = DATA / "formats/predictors/alphafold3/seed-1_sample-0"
    folders = [work / f"run/seed-{i}_sample-0" for i in range(count)]
    for folder in folders:
        shutil.copytree(sample, folder, copy_function=shutil.copyfile).chmod(0o755)
    paths = [folder / "model.cif" for folder in folders]
    on_all_cores(gemmi_ca, paths[:100])
    peer = ("gemmi", lambda: on_all_cores(gemmi_ca, paths), 1, "2×")
    compare(f"{count:,} AlphaFold 3 models of 5,862 atoms, mmCIF", work / "run", [peer])

    foldsift.export(foldsift.read(paths[: count // 10]), joined := work / "all.cif")
    peer = ("gemmi", lambda: gemmi_ca([joined]), 1, "2×")
    compare(f"{count // 10:,} of them in one file", joined, [peer])


def trajectory(work, kind, count, waters):
    """An AlphaFold model of 241 residues, shaken, in a box. mdtraj keeps only its CA atoms."""
    (top := work / "top.pdb").write_bytes(next(tar_texts(ENSEMBLES / "af2_clic1/decoys.tar.gz", 1)))
    protein, rng = mdtraj.load(top), np.random.default_rng(0)
    chain = protein.topology.add_chain()
    for _ in range(waters):
        residue = protein.topology.add_residue("HOH", chain)
        for name in ("O", "H1", "H2"):
            protein.topology.add_atom(name, mdtraj.element.get_by_symbol(name[0]), residue)
    start = np.vstack([protein.xyz[0], rng.uniform(0, 8, (waters, 3)).repeat(3, axis=0)]).astype(np.float32)
    points = start + rng.random((count, *start.shape), np.float32) / 10
    box = {"unitcell_lengths": np.full((count, 3), 8), "unitcell_angles": np.full((count, 3), 90)}
    frames = mdtraj.Trajectory(points, protein.topology, **box)
    frames[0].save(top), frames.save(path := work / f"frames.{kind}")

    @hushed()
    def ca():
        topology = mdtraj.load_topology(top)
        return 10 * mdtraj.load(path, top=topology, atom_indices=topology.select("name CA")).xyz

    solvent = f"with {waters:,} waters" if waters else "without solvent"
    with limited_to(1):
        compare(
            f"{count:,} {kind.upper()} frames {solvent}, one thread", path, [("mdtraj", ca, 1, "2×")], top
        )


def silent_file(work, name, sample, size):
    text, path = gzip.decompress((ENSEMBLES / sample).read_bytes()), work / "decoys.out"
    copies = max(10, round(size / len(text) / 10) * 10)
    with path.open("wb") as file:
        file.writelines([text] * copies)
    foldsift.read(ENSEMBLES / sample)
    peer = ("plain Python", lambda: plain_silent(path, len(text) * copies // 10), 0.1, "10×")
    compare(f"{name} silent file, {len(text) * copies / 1e9:.2f} GB", path, [peer])
    _, peak = in_process("-c", "import sys, foldsift; foldsift.read(sys.argv[1]).ca", str(path))
    row("its peak memory in one process", f"{peak:.2f} GB", "", "", "streamed")


if __name__ == "__main__":
    scale = float(sys.argv[1]) if sys.argv[1:] else 1
    header(f"Work, on {thread_count()} threads", "foldsift", "Peer", "Ratio", "Target")
    with tempfile.TemporaryDirectory() as work:
        pdb_files(Path(work), int(50_000 * scale))
    with tempfile.TemporaryDirectory() as work:
        mmcif_files(Path(work), int(1000 * scale))
        for kind in ("xtc", "dcd"):
            trajectory(Path(work), kind, int(500 * scale), waters=16_000)
            trajectory(Path(work), kind, int(10_000 * scale), waters=0)
    with tempfile.TemporaryDirectory() as work:
        silent_file(Path(work), "centroid", "rosetta_1py6_membrane/BRD4A_mem_abrlx_01.out.gz", 1e9 * scale)
        silent_file(Path(work), "full-atom", "rosetta_2lzm_abrelax/AbRelax.out.gz", 1e9 * scale)
