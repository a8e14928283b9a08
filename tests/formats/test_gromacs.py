"""mdtraj, which wraps GROMACS's own xdrfile library, is the oracle."""

import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from mdtraj.formats import XTCTrajectoryFile
from numpy.testing import assert_array_equal

from foldsift import InputError, read
from foldsift.formats.kept import write_kept
from foldsift.formats.structures.gromacs import GromacsFrames
from tests.formats.samples import chains, trajectory, write


def decoded(path):
    with XTCTrajectoryFile(str(path)) as file:
        return file.read()[0]


def saved(path, points):
    with XTCTrajectoryFile(str(path), "w") as file:
        file.write(points.astype(np.float32))
    return path


@pytest.mark.parametrize("box", [3, 100, 5000, 40_000], ids="{} nm".format)
@pytest.mark.parametrize("size", [1, 3, 30], ids="molecules of {}".format)
def test_every_way_of_packing_decodes_to_the_same_bits(tmp_path, box, size):
    rng = np.random.default_rng(size)
    steps = (
        rng.normal(size=(40, 90 // size, size, 3)) * np.geomspace(0.001, box / 30, 40)[:, None, None, None]
    )
    points = rng.uniform(-box / 2, box / 2, (40, 90 // size, 1, 3)) + steps.cumsum(axis=2)
    points = points.reshape(40, 90, 3)
    points[:, 1] = points[:, 0] + steps[:, 0, 0] / 10  # xdrfile cannot write atoms that are all far apart
    frames = GromacsFrames(path := saved(tmp_path / "a.xtc", points), "a.xtc")
    for last in (0, 1, 43, 89):
        assert_array_equal(frames.run(range(40), np.array([last])).points, decoded(path)[:, : last + 1])


def test_a_few_atoms_are_not_compressed(tmp_path):
    frames = GromacsFrames(path := saved(tmp_path / "a.xtc", chains(3, 9)), "a.xtc")
    assert_array_equal(frames.run([2, 0], np.arange(5)).points, decoded(path)[[2, 0], :5])


def test_frames_in_the_layout_for_huge_systems_read_alike(tmp_path):
    frame = (path := saved(tmp_path / "a.xtc", chains(1))).read_bytes()
    large = write(tmp_path / "b.xtc", 2 * ((2023).to_bytes(4) + frame[4:88] + bytes(4) + frame[88:]))
    assert_array_equal(GromacsFrames(large, "b.xtc").run([1], np.arange(20)).points, decoded(path))


def test_kept_frames_are_the_same_bytes_and_a_change_is_noticed(tmp_path):
    top = trajectory(path := tmp_path / "md.xtc", chains(3))
    ensemble, data = read(path, top=top), path.read_bytes()
    records = ensemble.records.copy()
    records["crc"] = [zlib.crc32(frame) for frame in decoded(path)]
    for stored in (ensemble, replace(ensemble, records=records)):
        write_kept(stored, range(3), tmp_path)
        assert (tmp_path / "reduced.xtc").read_bytes() == data
    trajectory(path, chains(3, seed=1))
    with pytest.raises(InputError, match=r"md\.xtc has changed"):
        write_kept(ensemble, [1], tmp_path)


@pytest.mark.parametrize("real", [">f4", ">f8"])
def test_trr_frames_of_either_precision_count_only_if_they_have_coordinates(tmp_path, real):
    def frame(*vectors):
        arrays = [np.asarray(array, real).tobytes() for array in (5 * np.eye(3), *vectors)]
        sizes = struct.pack(">8xI16x4I8x", *map(len, arrays), 20)
        return (
            struct.pack(">3I", 1993, 13, 12)
            + b"GMX_trn_file"
            + sizes
            + np.zeros(2, real).tobytes()
            + b"".join(arrays)
        )

    x, v = chains(2) / 10, chains(1, seed=1)
    frames = GromacsFrames(
        write(tmp_path / "a.trr", frame(x[0], v, []) + frame([], v, v) + frame(x[1], [], v)), "a.trr"
    )
    run = frames.run(range(frames.count), np.arange(20))
    assert_array_equal(run.points, x.astype(np.float32))
    assert_array_equal(run.boxes, [5 * np.eye(3)] * 2)
