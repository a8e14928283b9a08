"""The life of a job, through plain HTTP."""

import hashlib
import io
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.stack.kinds import expected
from tests.stack.processes import alive, until


@pytest.mark.parametrize("shards", [0, 1, 7])
def test_a_job_goes_from_upload_to_download(me, shards):
    upload = me.post("/v1/uploads?filename=runs/../a.txt", content=b"abc")
    assert (upload.status_code, upload.json()["sha256"]) == (201, hashlib.sha256(b"abc").hexdigest())
    body = {"kind": "drill", "inputs": {"data": [upload.json()["id"]]}, "params": {"shards": shards}}
    accepted = me.post("/v1/jobs", json=body)
    id = accepted.json()["id"]
    assert (accepted.status_code, accepted.headers["location"]) == (202, f"/v1/jobs/{id}")

    assert me.file(id).decode() == expected({"shards": shards}, b"abc")
    summary = me.job(id)["summary"]
    assert summary == me.ok("GET", f"/v1/jobs/{id}/files/summary.json")
    assert summary["provenance"]["inputs"]["data"] == [
        {"name": "runs/../a.txt", "sha256": upload.json()["sha256"]}
    ]
    assert summary["files"] == ["result.txt"], "a stage's scratch files end with it"
    names = [file["name"] for file in me.ok("GET", f"/v1/jobs/{id}/files")["items"]]
    assert names == ["extra/padding.bin", "kept", "report.html", "result.txt", "summary.json"]
    rest = me.get(f"/v1/jobs/{id}/archive", params={"after": names[0]}).content
    with tarfile.open(fileobj=io.BytesIO(rest)) as archive:
        assert (archive.getnames(), archive.extractfile("kept").read()) == (names[1:], b"abc")


def test_a_small_job_is_one_task_and_a_large_one_fans_out(site, me):
    small, large = me.submit(shards=1), me.submit(shards=5)
    me.ended(small), me.ended(large)
    assert len(site.tasks(small)) == 1
    assert sorted(task.step for task in site.tasks(large)) == ["compute"] * 5 + ["merge", "split"]


def test_shards_run_side_by_side(me, gate):
    held = me.submit(shards=2, gate=gate.path)
    gate.reached()
    assert me.file(me.submit(shards=3)).decode() == expected({"shards": 3})
    progress = me.job(held)["progress"]
    assert progress == {"stage": 1, "stages": 3, "activity": "drill", "done": 1, "total": 2}


def test_a_lone_task_has_every_core_and_reports_its_progress(me, gate):
    id = me.submit(gate=gate.path)
    until(lambda: (me.job(id)["progress"] or {}).get("activity") == "Waiting at the gate")
    start = time.monotonic()
    assert me.job(id, wait=0.5)["state"] == "running"
    assert time.monotonic() - start >= 0.5
    assert me.get(f"/v1/jobs/{id}/files").status_code == 409
    gate.open()
    assert me.ended(id)["summary"]["threads"] == len(psutil.Process().cpu_affinity())


def test_a_pipeline_is_submitted_at_once(me, gate):
    first = me.submit("drill-file", gate=gate.path)
    second = me.submit(inputs={"data": first}, seed=2)
    third = me.submit(inputs={"data": [second, first]}, seed=3)
    assert [me.job(id)["state"] for id in (second, third)] == ["waiting", "waiting"]
    assert me.delete(f"/v1/jobs/{first}").status_code == 409
    gate.open()
    one = expected({}).encode()
    two = expected({"seed": 2}, one).encode()
    assert me.file(third).decode() == expected({"seed": 3}, two, one)
    assert me.file(second, "kept") == one, "a job with a main file is that file"
    assert me.file(third, "kept/result.txt") == two, "any other job is a folder"


def test_a_cancelled_pipeline_goes_on_from_its_finished_shards(site, me, gate):
    first = me.submit(shards=4, gate=gate.path)
    second = me.submit(inputs={"data": first})
    until(lambda: (me.job(first)["progress"] or {}).get("done") == 3)
    assert me.ok("POST", f"/v1/jobs/{first}/cancel")["state"] == "cancelled"
    assert f"The input {first} was cancelled" in me.ended(second, "failed")["error"]
    assert me.post(f"/v1/jobs/{second}/retry").status_code == 409

    gate.open()
    for id in first, second:
        me.ok("POST", f"/v1/jobs/{id}/retry")
    assert me.file(second).decode() == expected({}, expected({"shards": 4}).encode())
    assert [task.attempt for task in site.tasks(first) if task.step == "compute"][:3] == [1, 1, 1]
    assert [me.post(f"/v1/jobs/{first}/{action}").status_code for action in ("cancel", "retry")] == [409, 409]


@pytest.mark.parametrize("fault", ["none", "spin"])
def test_cancelling_stops_the_work_even_if_it_never_reports(site, me, gate, fault):
    id = me.submit(gate=gate.path, fault=fault)
    process = psutil.Process(gate.reached())
    me.ok("POST", f"/v1/jobs/{id}/cancel")
    until(lambda: not list(site.folder.rglob("*.pin")), 30)
    assert fault == "none" or not alive(process)
    assert me.job(id)["state"] == "cancelled"


def test_a_key_makes_a_repeated_request_the_same_job(site, me):
    def submit(user, seed=1):
        return user.post(
            "/v1/jobs", json={"kind": "drill", "params": {"seed": seed}}, headers={"Idempotency-Key": "k"}
        )

    with ThreadPoolExecutor(6) as pool:
        (id,) = {response.json()["id"] for response in pool.map(submit, [me] * 6)}
    assert submit(me, seed=2).status_code == 409
    assert submit(site.user()).json()["id"] != id


def test_deleting_takes_nothing_from_other_jobs_and_in_the_end_frees_everything(site, me):
    upload = me.upload(b"abc")
    first = me.submit(inputs={"data": upload})
    me.ok("DELETE", f"/v1/uploads/{upload}")
    me.ended(second := me.submit(inputs={"data": first}, shards=3))
    writers = [upload, *(task.id for id in (first, second) for task in site.tasks(id))]
    assert sum(upload in key for key in site.objects()) == 1

    me.ok("DELETE", f"/v1/jobs/{first}")
    assert me.get(f"/v1/jobs/{first}").status_code == 404
    assert me.file(second, "kept/kept") == b"abc"
    me.ok("DELETE", f"/v1/jobs/{second}")
    assert me.ok("GET", "/v1/me")["stored_bytes"] == 0
    until(lambda: not [key for key in site.objects() if any(writer in key for writer in writers)], 30)


def test_a_running_job_can_be_deleted(site, me, gate):
    id = me.submit(gate=gate.path)
    gate.reached()
    me.ok("DELETE", f"/v1/jobs/{id}")
    until(lambda: not list(site.folder.rglob("*.pin")), 30)


def test_lists_are_paged_newest_first(me):
    ids = [me.submit(seed=seed) for seed in range(5)]
    found, query = [], {"limit": 2, "owner": me.name}
    while (page := me.ok("GET", "/v1/jobs", params=query))["next"]:
        found += page["items"]
        query["after"] = page["next"]
        me.submit()
    assert [job["id"] for job in found + page["items"]] == ids[::-1]


def test_a_large_file_streams_both_ways_and_a_download_resumes(me):
    content = hashlib.shake_128().digest(20_000_000)
    chunks = (content[start : start + 70_000] for start in range(0, len(content), 70_000))
    id = me.submit(inputs={"data": me.upload(chunks)}, size=20_000_000)
    assert me.file(id, "kept") == content
    assert me.file(id, "extra/padding.bin") == bytes(range(251)) * (20_000_000 // 251)
    rest = me.get(f"/v1/jobs/{id}/files/kept", headers={"Range": "bytes=19999000-"})
    assert (rest.status_code, rest.content) == (206, content[19_999_000:])


def test_an_empty_upload_reaches_its_job(me):
    assert me.file(me.submit(inputs={"data": me.upload(b"")}), "kept") == b""


def test_a_thousand_shards_do_not_hold_up_a_small_job(site, me):
    large, other = me.submit(shards=1000, seconds=0.2), site.user()
    until(lambda: len(site.tasks(large)) > 1000)
    for user in other, me:
        small = user.submit()
        before = me.job(large)["progress"]["done"]
        user.ended(small)
        assert me.job(large)["progress"]["done"] - before < 100
    me.ok("DELETE", f"/v1/jobs/{large}")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("refuse", "a.txt, line 3: this is not a drill."),
        ("bug", "The job met an internal error."),
        ("full", "The server's storage is full"),
        ("no-memory", "Gave up after 3 attempts. It ran out of memory."),
        ("die", "Gave up after 3 attempts. The process that ran it died"),
    ],
)
def test_a_failure_has_a_clear_reason_and_other_jobs_go_on(site, me, fault, reason):
    doomed, healthy = me.submit(fault=fault, shards=2), me.submit(shards=3)
    job = me.ended(doomed, "failed")
    assert job["error"].startswith(reason)
    assert "secret" not in str(job)
    assert job["bad_input"] == (fault == "refuse")
    assert max(task.attempt for task in site.tasks(doomed)) == (3 if "attempts" in reason else 1)
    assert me.file(healthy).decode() == expected({"shards": 3})
    if fault == "bug":
        assert any(line.get("job") == doomed and "secret" in line.get("traceback", "") for line in site.log())


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"kind": "fold"}, "no job kind 'fold'"),
        ({"kind": "drill", "params": {"shards": -1}}, "shards:"),
        ({"kind": "drill", "params": {"shrads": 1}}, "shrads:"),
        ({"kind": "drill", "params": {"cls": 1}}, "cls:"),
        ({"kind": "drill", "inputs": {"nativ": "upl_1"}}, "no input 'nativ'"),
        ({"kind": "drill", "parms": {}}, "parms:"),
        ({"kind": "reduce"}, "needs the input 'structures'"),
        ({"kind": "drill", "params": {"queue": "pyrosetta"}}, "a worker that has pyrosetta"),
    ],
)
def test_a_bad_request_is_refused_at_once_by_name(me, body, words):
    response = me.post("/v1/jobs", json=body)
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert words in response.json()["detail"]
    assert me.ok("GET", "/v1/jobs", params={"owner": me.name})["items"] == []
