"""The batch script in docs/scaling.md, with the signal that Slurm sends its shell near the time limit."""

import os
import re
import signal
import sys
from contextlib import closing
from pathlib import Path

from foldsift_service import jobs, schema, users, workers
from foldsift_service.service import Service
from foldsift_service.settings import Settings
from foldsift_service.tables import Job
from tests.stack.processes import Process, until
from tests.stack.programs import ROOT
from tests.stack.servers import DRILLS, environment


def test_the_worker_finishes_its_task_and_leaves_nothing_on_the_node(backends, gate, tmp_path):
    site = backends.new_site() | DRILLS
    (tmp_path / "foldsift.env").write_text("".join(f"FOLDSIFT_{k.upper()}={v}\n" for k, v in site.items()))
    (node := tmp_path / "node").mkdir()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment(threads=1) | {"HOME": str(tmp_path), "TMPDIR": str(node), "PATH": path}
    script = re.search(r"#!/bin/bash\n#SBATCH.*?(?=```)", (ROOT / "docs/scaling.md").read_text(), re.DOTALL)[
        0
    ]
    batch = Process(["bash", "-c", script], tmp_path / "slurm.out", env=env)

    with closing(Service(Settings(data=tmp_path / "data", **site))) as service:
        schema.migrate(service.database)
        service.objects.create()
        with service.change() as change:
            job = jobs.submit(change, users.add(change.db, "user"), "drill", {"gate": gate.path}, {})
        try:
            batch.start()
            gate.reached()
            batch.popen.send_signal(signal.SIGTERM)
            with service.database.session() as db:
                until(lambda: not workers.live(db), what="the worker to take no more tasks")
                gate.open()
                assert batch.popen.wait(120) == 0, batch.log.read_text()
                assert db.get(Job, job.id).state == "succeeded"
        finally:
            batch.kill()
    assert list(node.iterdir()) == []
