import gc
import json
import shutil
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import foldsift
from foldsift import Ensemble, InputError, read
from foldsift.formats import MANIFEST
from foldsift.formats.kept import write_kept
from foldsift.formats.store import Folder, open_ensemble, save_block, save_ensemble, stored_block
from tests.formats.samples import chains, cif, folder, pdb, pdb_files, silent, trajectory, write

CA = chains(12)


def packed(path):
    with tarfile.open(path.with_suffix(".tar"), "w", dereference=True) as archive:
        archive.add(path, path.name)
    return path.with_suffix(".tar")


def test_stored_ensembles_are_read_alone_or_pooled_and_still_give_their_records(tmp_path):
    for name, members in {"a": CA[:5], "b": CA[5:]}.items():
        save_ensemble(read(write(tmp_path / f"{name}.out", silent(members))), tmp_path / name)
    assert_array_equal(read(tmp_path / "a").scores, -np.arange(5))
    pool = read(tmp_path / "a", packed(tmp_path / "b"))
    gc.collect()
    assert_allclose(pool.ca, CA, atol=1e-4)
    write_kept(pool, [4, 5], tmp_path)
    assert_array_equal(read(tmp_path / "reduced.out").ca, pool.ca[[4, 5]])


def test_pooled_members_that_were_generated_are_told_apart_by_their_folders(tmp_path):
    for name, members in {"a": CA[:1], "b": CA[1:2]}.items():
        save_ensemble(Ensemble.from_arrays(members), tmp_path / name)
    assert list(read(tmp_path / "a", tmp_path / "b").sources) == ["a/array", "b/array"]


def test_a_shards_block_is_saved_without_being_fetched(tmp_path):
    save_block(CA, tmp_path, 0)
    save_ensemble(replace(Ensemble.from_arrays(CA), blocks=[stored_block({}, 0, 12, 20, 0)]), tmp_path)
    assert_allclose(open_ensemble(Folder(tmp_path)).ca, CA, atol=1e-4)


def test_a_newer_or_damaged_store_is_refused(tmp_path):
    save_ensemble(Ensemble.from_arrays(CA), tmp_path)
    manifest = json.loads((tmp_path / MANIFEST).read_text())
    for change, message in (
        ({"version": 2}, "Upgrade"),
        ({"blocks": 1}, "damaged"),
        ({"blocks": []}, "damaged"),
    ):
        (tmp_path / MANIFEST).write_text(json.dumps(manifest | change))
        with pytest.raises(InputError, match=message):
            read(tmp_path)


def test_temporary_coordinates_go_with_their_ensemble(tmp_path):
    ensemble = read(write(tmp_path / "a.out", silent(CA)))
    scratch = ensemble.blocks[0].load.files.path
    assert scratch.exists()
    del ensemble
    gc.collect()
    assert not scratch.exists()


@pytest.mark.parametrize("kind", ["silent", "cif", "xtc"])
def test_a_reduce_output_gives_its_kept_members_with_names_and_scores(tmp_path, kind):
    given = tmp_path / "in"
    if kind == "xtc":
        trajectory(given / "md.xtc", CA)
    else:
        folder(
            given,
            {"a.out": silent(CA)} if kind == "silent" else {f"={i}.cif": cif(pdb(CA[i])) for i in range(12)},
        )
    table = write(tmp_path / "t.csv", "q\n" + "".join(f"{i / 4}\n" for i in range(12)))
    ensemble = read(given, scores=table, direction="higher")
    result = foldsift.reduce(ensemble, keep=3, method="truncation")
    result.write(tmp_path / "out")
    for output in (tmp_path / "out", packed(tmp_path / "out")):
        kept = read(output)
        assert_allclose(kept.ca, CA[9:], atol=0.006)
        assert_array_equal(kept.names, ensemble.names[9:])
        assert_array_equal(kept.scores, ensemble.scores[9:])
        assert_allclose(kept.weights, result.weights)
    shutil.move(tmp_path / "out", given)
    assert len(read(given)) == 12


def test_the_papers_tables_are_features_without_coordinates(tmp_path):
    table = np.random.default_rng(0).normal(size=(10, 14))
    np.savetxt(tmp_path / "a.txt", table[:6]), np.savetxt(tmp_path / "b.txt", table[6:])
    ensemble = read(tmp_path)
    assert_array_equal(np.column_stack([ensemble.scores, ensemble.lrmsd, ensemble.features]), table)
    write_kept(ensemble, [2, 7], tmp_path)
    assert_array_equal(np.loadtxt(tmp_path / "reduced.txt"), table[[2, 7]])
    with pytest.raises(InputError, match=r"a\.txt, line 6"):
        read(write(tmp_path / "a.txt", (tmp_path / "a.txt").read_text()[:-60]))
    assert len(read(folder(tmp_path, pdb_files(CA)))) == 12
