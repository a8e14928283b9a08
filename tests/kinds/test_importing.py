import hashlib
import json
from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

from foldsift import InputError, read
from foldsift.formats.intake import pieces
from foldsift.formats.kept import write_kept
from foldsift.formats.parameters import ReadParameters
from foldsift.kinds import local
from foldsift.kinds.importing import KINDS
from foldsift.sources import Source, local_sources
from foldsift.threads import limited_to
from tests.formats.samples import chains, folder, pdb_files, silent, trajectory, write

CA = chains(12)


def imported(out, params=None, **slots):
    inputs = {slot: local_sources([path]) for slot, path in slots.items()}
    with limited_to(1):
        return local.run(KINDS[0], ReadParameters(**params or {}), inputs, out)


def test_the_job_stores_what_the_library_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 40_000)
    given = folder(tmp_path / "in", pdb_files(CA) | {"m4.pdb": "", "notes.txt": "hello"})
    summary = imported(tmp_path / "out", structures=given)
    stored, direct = read(tmp_path / "out"), read(given)
    for column in ("ca", "names", "sources", "skipped", "passed_over"):
        assert_array_equal(getattr(stored, column), getattr(direct, column))
    assert (summary["members"], summary["skipped"], summary["passed_over"]) == (11, 1, ["in/notes.txt"])
    assert summary["provenance"]["inputs"]["structures"][0]["sha256"] == direct.inputs[0].checksum()
    assert write_kept(stored, [0], tmp_path)["files"] == ["reduced.pdb"]


def test_a_fetched_paths_own_name_does_not_matter(tmp_path):
    top = trajectory(tmp_path / "md.dcd", CA).rename(tmp_path / "1")
    frames = (tmp_path / "md.dcd").rename(tmp_path / "2")
    sources = [Source("md.dcd", lambda: frames, lambda: "d"), Source("md.pdb", lambda: top, lambda: "p")]
    local.run(KINDS[0], ReadParameters(), {"structures": sources}, tmp_path / "out")
    assert write_kept(read(tmp_path / "out"), [3], tmp_path)["files"] == ["reduced.dcd", "reduced.pdb"]


def test_uploads_of_one_name_stay_apart(tmp_path):
    top = trajectory(tmp_path / "a.dcd", CA[:6])
    trajectory(tmp_path / "b.dcd", CA[6:])
    uploads = [replace(source, name="md.dcd") for source in local_sources(sorted(tmp_path.glob("*.dcd")))]
    local.run(
        KINDS[0], ReadParameters(), {"structures": uploads, "top": local_sources([top])}, tmp_path / "out"
    )
    files = write_kept(ensemble := read(tmp_path / "out"), [2, 9], tmp_path)["files"]
    assert_array_equal(read(tmp_path / name for name in files).ca, ensemble.ca[[2, 9]])


def test_a_stored_ensemble_takes_new_scores_but_not_another_stride_or_column(tmp_path):
    run = write(tmp_path / "a.out", silent(CA))
    imported(first := tmp_path / "first", {"stride": 2, "score_column": "rms"}, structures=run)
    run.unlink()
    table = write(tmp_path / "t.csv", "".join(f"{i}.5\n" for i in range(12)))
    imported(tmp_path / "second", structures=first, scores=table)
    assert_array_equal((second := read(tmp_path / "second")).scores, [0.5, 2.5, 4.5, 6.5, 8.5, 10.5])
    assert [path.name for path in (tmp_path / "second/ensemble/blocks").iterdir()] == ["0.npy"]
    assert_array_equal(second.ca, read(first).ca)
    assert second.inputs[0].checksum() == hashlib.sha256(silent(CA).encode()).hexdigest()
    assert json.loads((first / "summary.json").read_text())["score"]["name"] == "rms"
    for params, message in (
        ({"stride": 3}, "another stride"),
        ({"score_column": "score"}, "only the score rms"),
    ):
        with pytest.raises(InputError, match=message):
            imported(tmp_path / "third", params, structures=first)
    assert not (tmp_path / "third").exists()
