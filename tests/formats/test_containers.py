import bz2
import gzip
import lzma
import tarfile
import threading
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from foldsift import InputError, read
from foldsift.formats import reading
from foldsift.formats.containers import files as files_module
from foldsift.formats.intake import pieces
from foldsift.formats.parameters import ReadParameters
from foldsift.formats.request import Request
from foldsift.formats.structures import records
from foldsift.sources import local_sources
from foldsift.threads import limited_to
from tests.formats.samples import archive, chains, folder, models, pdb, pdb_files, silent, trajectory, write

CA = chains(12)
FILES = pdb_files(CA)


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.zip"])
def test_archives_are_read_by_content_and_other_files_are_listed(tmp_path, name):
    extra = {
        "README": "hello",
        "__MACOSX/._m0.pdb": b"\0\5\x16\7",
        "m11.pdb": gzip.compress(FILES["m11.pdb"].encode()),
    }
    ensemble = read(archive(tmp_path / name, FILES | extra))
    assert_allclose(ensemble.ca, CA, atol=1e-5)
    assert sorted(ensemble.passed_over) == [f"{name}/README", f"{name}/__MACOSX/._m0.pdb"]
    assert len(read((tmp_path / name).rename(tmp_path / "upload"))) == 12


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_and_accented_paths_survive_in_every_kind_of_tar(tmp_path, format):
    name = f"{'d' * 90}/{'é' * 30}.pdb"
    assert list(read(archive(tmp_path / "a.tar", {name: pdb(CA[0])}, format)).sources) == [f"a.tar/{name}"]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_is_read_whole_or_refused(tmp_path, compress):
    data = compress(silent(CA).encode())
    assert len(read(write(tmp_path / "a.out.z", data))) == 12
    with pytest.raises(InputError, match=r"b\.out\.z.*truncated"):
        read(write(tmp_path / "b.out.z", data[:-200]))


def test_inflating_on_a_second_thread_gives_the_same_members_and_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(files_module, "CHUNK", 9000)
    path, threads = archive(tmp_path / "a.tar.gz", FILES), threading.active_count()
    with limited_to(2):
        assert_allclose(read(path).ca, CA, atol=1e-5)
        with pytest.raises(InputError, match="truncated"):
            read(write(path, path.read_bytes()[:-2000]))
    assert threading.active_count() == threads


def test_a_folder_and_its_tar_are_the_same_ensemble_in_natural_order(tmp_path):
    plain = read(folder(tmp_path / "run", FILES))
    packed = read(archive(tmp_path / "run.tar", {f"run/{name}": FILES[name] for name in sorted(FILES)}))
    assert list(plain.sources) == list(packed.sources) == [f"run/m{i}.pdb" for i in range(12)]
    assert_array_equal(plain.ca, packed.ca)


@pytest.mark.parametrize("inner", ["in.zip", "in.tar.gz"])
def test_an_archive_in_a_folder_is_read_and_the_native_beside_it_is_not(tmp_path, inner):
    run = folder(tmp_path / "run", {"native.pdb": pdb(CA[0])})
    packed = archive(run / inner, FILES).read_bytes()
    assert (len(ensemble := read(run)), ensemble.passed_over) == (12, ["run/native.pdb"])
    assert len(read(archive(tmp_path / "outer.tar.gz", {inner: packed}))) == 12


@pytest.mark.parametrize("packed", ["a.tar.gz", "a.zip"])
@pytest.mark.parametrize(("inside", "outside"), [("a/", "a/"), ("", "a/"), ("", ""), ("b/", "old/c/")])
def test_an_archive_beside_its_unpacked_copy_counts_once(tmp_path, packed, inside, outside):
    files = pdb_files(CA[:8]) | {"z.out": silent(CA[8:])}
    run = folder(tmp_path / "run", {outside + name: text for name, text in files.items() if name != "m7.pdb"})
    archive(run / packed, {inside + name: text for name, text in files.items()})
    ensemble = read(run)
    assert_allclose(np.sort(ensemble.ca[:, 0, 0]), np.sort(CA[:, 0, 0]), atol=1e-5)
    assert "8 of the files" in ensemble.notes[0]
    assert set(ensemble.passed_over).isdisjoint(ensemble.sources)


def test_only_packed_copies_of_the_same_contents_count_once(tmp_path):
    def count(files):
        return len(read(folder(tmp_path / str(len(list(tmp_path.iterdir()))), files)))

    text, table = models(CA[:2]), (" 1.5" * 14 + "\n") * 2
    zipped, tarred = (
        archive(tmp_path / name, {"m.pdb": text}).read_bytes() for name in ("a.zip", "a.tgz.gz")
    )
    assert count({"m.pdb": text, "m.pdb.gz": gzip.compress(text.encode())}) == 2
    assert count({"t.txt": table, "t.txt.gz": gzip.compress(table.encode())}) == 2
    assert count({"a.zip": zipped, "a.tgz": tarred}) == 2
    assert count({"a.zip": zipped, "m.pdb": models(CA[2:4])}) == 4
    assert count({"a.zip": zipped, "b.zip": zipped}) == count({"a/m.pdb": text, "b/m.pdb": text}) == 4


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.zip"])
def test_truncated_archives_and_paths_that_lead_out_are_refused(tmp_path, name):
    data = archive(tmp_path / name, FILES).read_bytes()
    with pytest.raises(InputError, match="truncated"):
        read(write(tmp_path / name, data[: len(data) // 2]))
    with pytest.raises(InputError, match="leads out"):
        read(archive(tmp_path / name, FILES | {"../up.pdb": pdb(CA[0])}))


def test_links_in_archives_are_refused(tmp_path):
    link, zipped = tarfile.TarInfo("m.pdb"), zipfile.ZipInfo("m.pdb")
    link.type, link.linkname, zipped.external_attr = tarfile.SYMTYPE, "elsewhere.pdb", 0o120777 << 16
    with tarfile.open(tmp_path / "a.tar", "w") as tar, zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        tar.addfile(link)
        packed.writestr(zipped, "elsewhere.pdb")
    for name in ("a.tar", "a.zip"):
        with pytest.raises(InputError, match=r"m\.pdb is a link"):
            read(tmp_path / name)


def test_compression_bombs_are_refused(tmp_path):
    endless = gzip.compress(silent(CA[:1]).encode()) + 2000 * gzip.compress(b"A" * 2**22)
    bombs = write(tmp_path / "a.out.gz", endless), archive(tmp_path / "a.zip", {"a.pdb": bytes(2**26 + 1)})
    for bomb in bombs:
        with pytest.raises(InputError, match="compression bomb"):
            read(bomb)


def test_a_folder_without_structures_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"holds no structures.*empty"):
        read(tmp_path)


@pytest.mark.parametrize("kind", ["silent", "pdb", "xtc", "folder", "tar", "zip"])
def test_cutting_the_input_into_pieces_changes_nothing(tmp_path, monkeypatch, kind):
    ca = chains(60)
    ca[41, 3] = ca[41, 3] if kind == "xtc" else np.nan
    paths = {
        "silent": lambda: [write(tmp_path / "a.out", "\ufeff" + silent(ca))],
        "pdb": lambda: [write(tmp_path / "a.pdb", models(ca))],
        "xtc": lambda: [tmp_path / "a.xtc", trajectory(tmp_path / "a.xtc", ca)],
        "folder": lambda: [folder(tmp_path / "a", pdb_files(ca))],
    }.get(kind, lambda: [archive(tmp_path / f"a.{kind}", pdb_files(ca))])()
    whole = read(paths)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10_000)
    monkeypatch.setattr(reading, "_MOST_PIECES_ON_THREADS", 100)
    for module in (files_module, records):
        monkeypatch.setattr(module, "CHUNK", 9000)
    assert len(pieces.plan(Request(local_sources(paths), ReadParameters()))) > 2
    with limited_to(2):
        cut = read(paths)
    for column in ("ca", "names", "positions", "scores", "records", "skipped"):
        assert_array_equal(getattr(cut, column), getattr(whole, column))
    assert_array_equal(read(paths, stride=7).ca, whole.ca[whole.records["ordinal"] % 7 == 0])


def test_processes_read_what_threads_do(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10_000)
    with limited_to(2):
        assert_allclose(read(folder(tmp_path, FILES)).ca, CA, atol=1e-5)
