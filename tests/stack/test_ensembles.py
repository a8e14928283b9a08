"""The real kinds, through the client and the command line."""

import csv
import gzip
import io
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest

import foldsift
from foldsift.kinds.catalog import KINDS
from foldsift.kinds.local import run
from foldsift.sources import local_sources
from tests.stack.servers import FOLDSIFT, environment
from tests.stack.structures import write_decoys


@pytest.fixture
def client(site, me):
    with foldsift.Client(site.url, me.token) as opened:
        yield opened


@pytest.fixture
def given(tmp_path):
    decoys, scores, native = write_decoys(tmp_path)
    return decoys, {"scores": scores, "native": native}


def command(*words, token="", ok=True):
    done = subprocess.run(
        [*FOLDSIFT, *map(str, words)], env=environment(token=token), capture_output=True, text=True
    )
    assert (done.returncode == 0) == ok and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(folder):
    with (folder / "members.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def kept(folder):
    return [int(row["index"]) for row in rows(folder) if row["kept"] == "1"]


def test_the_command_line_writes_the_same_files_here_and_on_a_server(site, me, given, tmp_path):
    decoys, others = given
    words = ["reduce", decoys, "--keep", 5, "--scores", others["scores"], "--native", others["native"], "-o"]
    command(*words, tmp_path / "here")
    command(*words, tmp_path / "there", "--server", site.url, token=me.token)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")

    (job,) = me.ok("GET", "/v1/jobs", params={"owner": me.name})["items"]
    assert f"{job['id']}  succeeded" in command("jobs", "--server", site.url, token=me.token)
    command("jobs", "download", job["id"], "-o", tmp_path / "again", "--server", site.url, token=me.token)
    assert contents(tmp_path / "again") == contents(tmp_path / "here")
    assert "valid token" in command("jobs", "--server", site.url, token="fs_wrong", ok=False)


def test_a_folder_and_an_ensemble_in_memory_give_the_librarys_result(client, given, tmp_path):
    ensemble = foldsift.read(tmp_path / "models")
    expected = foldsift.reduce(ensemble, keep=4).kept.tolist()
    in_memory = foldsift.Ensemble.from_arrays(ensemble.ca)
    for name, structures in ("folder", tmp_path / "models"), ("read", ensemble), ("arrays", in_memory):
        assert kept(client.reduce(structures, keep=np.int64(4)).download(tmp_path / name)) == expected
    assert [row["name"] for row in rows(tmp_path / "folder")] == ensemble.names.tolist()


def test_a_local_result_brings_its_clusters_to_the_server(client, given, tmp_path):
    def here(kind, inputs, out, **params):
        sources = {slot: local_sources([path]) for slot, path in inputs.items()}
        run(KINDS[kind], KINDS[kind].params.checked(**params), sources, out)

    clusters = tmp_path / "clusters"
    here("cluster", {"structures": tmp_path / "models", "scores": given[1]["scores"]}, clusters, k=3)
    here("select", {"structures": clusters}, tmp_path / "here", keep=6)
    job = client.select(clusters, keep=6)
    assert job.summary["clustering"]["k"] == 3
    local, remote = contents(tmp_path / "here"), contents(job.download(tmp_path / "there"))
    assert all(local[name] == remote[name] for name in ("members.csv", "reduced.pdb"))


def test_a_folders_hidden_folders_stay_here_and_a_broken_link_is_reported(client, given, tmp_path):
    (tmp_path / "models" / ".git").mkdir()
    (tmp_path / "models" / ".git" / "config").write_text("private")
    (tmp_path / "models" / "moved.pdb").symlink_to("nowhere")
    job = client.submit("drill", inputs={"data": tmp_path / "models"})
    with tarfile.open(job.download(tmp_path / "out") / "kept") as archive:
        assert len(archive.getnames()) == 41
    assert "models/moved.pdb" in str(client.read(tmp_path / "models").summary)


def test_many_files_go_up_side_by_side_and_keep_their_order(me, client, tmp_path):
    write_decoys(tmp_path, 52)
    models = sorted((tmp_path / "models").iterdir(), reverse=True)
    out = client.read(models).download(tmp_path / "out")
    assert [row["source"] for row in rows(out)] == [model.name for model in models]
    assert (out / "ensemble" / "inputs" / "51").read_bytes() == models[51].read_bytes()
    assert [upload for upload in me.ok("GET", "/v1/uploads")["items"] if upload["owner"] == me.name] == []


def test_another_selection_reuses_the_stored_ensemble_and_clusters(site, me, client, given, tmp_path):
    decoys, others = given
    imported = client.read(decoys, scores=others["scores"])
    clustered = client.cluster(imported, method="kmeans", k=3)
    selected = client.select(clustered, keep=6)
    local = foldsift.reduce(foldsift.read(decoys, scores=others["scores"]), method="kmeans", k=3, keep=6)
    assert kept(selected.download(tmp_path / "out")) == local.kept.tolist()
    ensemble = selected.view["ensemble"]
    assert [each["id"] for each in client.ensembles()] == [ensemble]

    again = client.cluster(ensemble, method="kmeans", k=3).wait()
    stored = [site.files(job.id) for job in (clustered, again)]
    work = [
        {name: file for name, file in files.items() if name.startswith(("work/", "ensemble/"))}
        for files in stored
    ]
    assert work[0] == work[1] and any(name.startswith("work/") for name in work[0])

    for job in imported, clustered, again:
        job.delete()
    assert client.reduce(selected, keep=3).summary["members"] == 40
    for job in client.jobs():
        job.delete()
    assert me.get(f"/v1/ensembles/{ensemble}").status_code == 404
    assert me.ok("GET", "/v1/me")["stored_bytes"] == 0


def test_only_another_native_lists_the_ensemble_again_and_names_do_not_pile_up(client, given, tmp_path):
    decoys, others = given
    first = client.reduce(decoys, keep=5, **others).wait()
    same = client.reduce(first, keep=3, native=others["native"]).wait()
    other = client.reduce(same.view["ensemble"], keep=3, native=min((tmp_path / "models").iterdir())).wait()
    assert first.view["ensemble"] == same.view["ensemble"] != other.view["ensemble"]
    assert next(client.decoys(other.view["ensemble"], sort="rmsd"))["rmsd"] == pytest.approx(0, abs=0.01)
    assert {job.view["name"] for job in (first, same, other)} == {f"reduce {decoys.name}"}
    assert [each["name"] for each in client.ensembles()] == [decoys.name] * 2


def test_broken_json_is_refused_with_its_place(me):
    reply = me.post("/v1/jobs", content=b'{"kind": }', headers={"Content-Type": "application/json"})
    assert reply.status_code == 422 and "line 1 column 10" in reply.json()["detail"]


def test_jobs_pool_as_folders_and_keep_their_inputs(client, given, tmp_path):
    halves = [client.read(given[0]), client.read(tmp_path / "models")]
    pooled = client.read(*halves).wait()
    for job in halves:
        job.delete()
    assert len(foldsift.read(client.reduce(pooled, keep=3).download(tmp_path / "out"))) == 3


def test_decoys_are_sorted_and_paged_as_in_the_members_table(me, client, given, tmp_path):
    decoys, others = given
    job = client.reduce(decoys, keep=5, **others)
    members, ensemble = rows(job.download(tmp_path / "out")), job.view["ensemble"]
    for sort, column, kind in ("score", "score", float), ("rmsd", "lrmsd", float), ("name", "name", str):
        ascending = [int(row["index"]) for row in sorted(members, key=lambda row: kind(row[column]))]
        for order, expected in ("asc", ascending), ("desc", ascending[::-1]):
            found, query = [], {"sort": sort, "order": order, "limit": 7}
            while query.get("after", "") is not None:
                page = me.ok("GET", f"/v1/ensembles/{ensemble}/decoys", params=query)
                found, query["after"] = found + page["items"], page["next"]
            assert [decoy["index"] for decoy in found] == expected
    assert [decoy["score"] for decoy in client.decoys(ensemble)] == [float(row["score"]) for row in members]


def test_an_ensemble_downloads_whole_or_by_member(site, me, client, given, tmp_path):
    ensemble, original = client.read(given[0]).wait().view["ensemble"], foldsift.read(given[0]).ca
    for format in "pdb", "npz":
        copy = foldsift.read(client.export(ensemble, tmp_path / f"copy.{format}", format))
        np.testing.assert_allclose(copy.ca, original, atol=1e-3)
    with zipfile.ZipFile(client.export(ensemble, tmp_path / "copy.zip", "xtc")) as archive:
        assert sorted(name.partition(".")[2] for name in archive.namelist()) == ["top.pdb", "xtc"]
    (tmp_path / "one.pdb").write_bytes(me.get(f"/v1/ensembles/{ensemble}/decoys/7").content)
    np.testing.assert_allclose(foldsift.read(tmp_path / "one.pdb").ca[0], original[7], atol=1e-3)
    assert me.get(f"/v1/ensembles/{ensemble}/decoys/40").status_code == 404
    assert me.get(f"/v1/ensembles/{ensemble}/download?format=doc").status_code == 422


def test_bad_input_raises_the_local_error_and_writes_nothing(client, tmp_path):
    (empty := tmp_path / "run.out").touch()
    with pytest.raises(foldsift.InputError) as local:
        foldsift.read(empty)
    with pytest.raises(foldsift.InputError) as remote:
        client.run("reduce", {}, {"structures": [empty]}, tmp_path / "out")
    assert str(remote.value) == str(local.value)
    assert list(tmp_path.iterdir()) == [empty]


def test_the_client_explains_a_refused_upload(client, tmp_path):
    with (tmp_path / "big.out").open("wb") as file:
        file.truncate(500_000_000)
    with pytest.raises(foldsift.FoldsiftError, match="over this server's limit"):
        client.upload(tmp_path / "big.out")
    with pytest.raises(foldsift.InputError, match="kepe"):
        client.reduce(tmp_path / "big.out", kepe=5)


def _archive(name, content=b"", **fields):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        entry = tarfile.TarInfo(name)
        for field, value in {"size": len(content), **fields}.items():
            setattr(entry, field, value)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize("harm", ["climbs", "links", "bomb"])
def test_a_harmful_archive_is_refused_and_writes_nothing_outside(site, me, given, tmp_path, harm):
    target, model = tmp_path / "escaped.pdb", given[1]["native"]
    content = {
        "climbs": _archive("../" * 20 + str(target), model.read_bytes()),
        "links": _archive("model.pdb", type=tarfile.SYMTYPE, linkname=str(model)),
        "bomb": gzip.compress(b" " * 10**7) * 2000,
    }[harm]
    name = "models.pdb.gz" if harm == "bomb" else "models.tar"
    job = me.ended(me.submit("import", {"structures": me.upload(content, name)}), "failed")
    assert job["bad_input"] and name in job["error"] and str(site.folder) not in job["error"]
    assert not target.exists()


def test_an_uploads_name_cannot_lead_a_result_folders_files_outside(me, tmp_path):
    manifest = _archive("run/ensemble/ensemble.json", b"{}")[:1024]
    name = f"work/{'../' * 20}{tmp_path}/run.tar"
    upload = me.upload(manifest + _archive("escaped", b"abc"), name)
    assert me.ended(me.submit("import", {"structures": upload}), "failed")["bad_input"]
    assert list(tmp_path.iterdir()) == []


def test_every_kind_describes_itself(me):
    kinds = {kind["name"]: kind for kind in me.ok("GET", "/v1/kinds")["items"]}
    public = "import generate featurize cluster select reduce compare family-cluster family-classify"
    assert kinds.keys() >= set(public.split())
    assert "keep" in kinds["reduce"]["params"]["properties"]
    assert kinds["reduce"]["slots"][0] | {"description": ""} == {
        "name": "structures",
        "description": "",
        "required": True,
        "many": True,
    }
