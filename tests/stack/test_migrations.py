"""What the first release stored keeps opening. Its rows are plain SQL, which does not follow the models."""

import hashlib
from contextlib import closing

import pytest
from sqlalchemy import select, text

from foldsift_service import access, decoys, files, jobs, schema, tasks, users, workers
from foldsift_service.service import Service
from foldsift_service.settings import Settings
from foldsift_service.tables import Job, Upload

TOKEN, KEY = "fs_secret", "v1/upl_1-1-1700000000-0123456789ab"
ROWS_AT_0001 = f"""
INSERT INTO users (name, admin, storage_quota, job_quota, served)
  VALUES ('owner', FALSE, 500000000000, 1000, 0), ('admin', TRUE, NULL, NULL, 0);
INSERT INTO tokens (id, owner, digest, created)
  VALUES ('tok_1', 'owner', '{hashlib.sha256(TOKEN.encode()).hexdigest()}', 1);
INSERT INTO uploads (id, owner, shared, created, filename, key, size, sha256)
  VALUES ('upl_1', 'owner', FALSE, 1, 'run.out', '{KEY}', 3, 'abc');
INSERT INTO ensembles (id, number, task, name, members, residues, score_name, higher_is_better, has_rmsd,
                       created)
  VALUES ('ens_1', 7, 'tsk_1', 'run.out', 2, 56, 'score', FALSE, FALSE, 2);
INSERT INTO decoys (ensemble, "index", name, source, score)
  VALUES (7, 0, 'S_1', 'run.out', -1.5), (7, 1, 'S_2', 'run.out', -2.5);
INSERT INTO jobs (id, owner, shared, created, name, kind, params, queue, state, bad_input, request_digest,
                  served, summary, ensemble, error) VALUES
  ('job_1', 'owner', TRUE, 1, 'a', 'import', '{{}}', 'default', 'succeeded', FALSE, '', 0,
   '{{"members": 2}}', 'ens_1', NULL),
  ('job_2', 'owner', FALSE, 2, 'b', 'reduce', '{{"keep": 1}}', 'default', 'failed', TRUE, '', 0,
   NULL, NULL, 'Empty.'),
  ('job_3', 'admin', FALSE, 3, 'c', 'reduce', '{{"keep": "5%"}}', 'default', 'queued', FALSE, '', 0,
   NULL, NULL, NULL);
INSERT INTO job_inputs (job_id, position, slot, source_id, name, bound)
  VALUES ('job_1', 0, 'structures', 'upl_1', 'run.out', TRUE);
INSERT INTO files (job_id, place, name, key, size, sha256)
  VALUES ('job_1', 0, '', '{KEY}', 3, 'abc'), ('job_1', -1, 'ensemble/inputs/0', '{KEY}', 3, 'abc');
INSERT INTO tasks (id, job_id, stage, step, number, state, attempt, failures)
  VALUES ('tsk_1', 'job_1', 0, 'split', 0, 'succeeded', 1, 0),
         ('tsk_3', 'job_3', 0, 'split', 0, 'queued', 0, 0)
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def service(request, tmp_path):
    url = (
        request.getfixturevalue("backends").new_site()["database_url"] if request.param != "sqlite" else None
    )
    with closing(Service(Settings(data=tmp_path, database_url=url))) as opened:
        schema.migrate(opened.database, "0001")
        with opened.database.transaction() as db:
            for statement in ROWS_AT_0001.split(";"):
                db.execute(text(statement))
        (tmp_path / "objects" / KEY).write_bytes(b"abc")
        yield opened


def test_a_database_of_the_first_release_migrates_whole(service, tmp_path):
    schema.migrate(service.database)
    schema.require_current(service.database)
    with service.change() as change:
        db = change.db
        owner = users.bearers(db, [TOKEN])[TOKEN, None]
        assert (owner.name, owner.admin, users.storage_left(db, owner)) == ("owner", False, 5 * 10**11 - 3)
        done, failed = db.scalars(select(Job).where(access.visible(Job, owner)).order_by(Job.created))
        assert (done.state, done.shared, done.summary) == ("succeeded", True, {"members": 2})
        assert [(given.slot, given.name) for given in done.inputs] == [("structures", "run.out")]
        assert (failed.params, failed.error, failed.bad_input) == ({"keep": 1}, "Empty.", True)

        ensemble = access.find_ensemble(db, done.ensemble, owner)[0]
        best_first = decoys.page(db, ensemble, "score", False, None, 10)
        assert [(decoy.name, decoy.score) for decoy in best_first] == [("S_2", -2.5), ("S_1", -1.5)]
        stored = files.of(db, done.id)["ensemble/inputs/0"]
        assert stored == access.find(db, Upload, "upl_1", owner).stored
        service.objects.fetch(stored, tmp_path / "fetched")
        assert (tmp_path / "fetched").read_bytes() == b"abc"

        workers.renew(db, "worker", ["default"], 1, 600)
        assert tasks.claim(change, "worker")[1].params == {"keep": "5%"}
        assert jobs.submit(change, owner, "reduce", {}, {"structures": ["job_1"]}).state == "queued"
