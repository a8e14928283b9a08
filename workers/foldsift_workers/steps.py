"""Runs a task's steps. Whatever needs no other worker is done in the same task, so small jobs are quick."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldsift import progress, threads
from foldsift.errors import Cancelled
from foldsift.formats import MANIFEST
from foldsift.kinds import kind as kinds
from foldsift.kinds.kind import LRMSD, SCRATCH, Shard, Stage
from foldsift.summary import SUMMARY
from foldsift_service import files, tasks, users
from foldsift_service.errors import OUTAGES, patiently
from foldsift_service.files import Files
from foldsift_service.service import Service
from foldsift_service.tables import FROM_SHARDS, OWN, File, Job, JobInput, Step, Task, User
from foldsift_service.tasks import Outcome
from foldsift_service.workspace import Workspace
from foldsift_workers.deposit import Deposit
from foldsift_workers.desk import Desk, Pin
from foldsift_workers.unpacking import unpack_stored

T = TypeVar("T")
_SECONDS_BETWEEN_REPORTS = 0.5


class Steps:
    def __init__(self, service: Service, desk: Desk, pin: Pin, task: Task, row: Job) -> None:
        self._service, self._desk, self._pin, self._task, self._row = service, desk, pin, task, row
        kind = service.kind(row.kind)
        self._stages, self._stage, self._reported = kind.stages, task.stage, 0.0
        places, inputs = self._read(self._load)
        self._before = places[OWN] | places[FROM_SHARDS]
        self._space = Workspace(service, pin.folder, self._before)
        sources = defaultdict(list)
        for given in inputs:
            sources[given.slot].append(self._space.source(given.name, places[given.position]))
        self._job = kinds.Job(kind.name, kind.params.checked(**row.params), dict(sources), self._space)

    def run(self, outcome: Outcome) -> None:
        """Fills in the outcome as it goes, so that what was stored is known if this fails."""
        left = self._read(lambda db: users.storage_left(db, db.get_one(User, self._row.owner)))
        entries = self._space.entries
        with (
            progress.watched_by(self._watch),
            Deposit(self._service, self._pin.attempt, left, outcome.keys) as deposit,
        ):
            if self._task.step == Step.COMPUTE:
                self._write(self._stages[self._stage].compute, self._task.shard)
                entries = {name: entry for name, entry in entries.items() if entry != self._before.get(name)}
            elif shards := self._advance(deposit):
                outcome.stage, outcome.shards = self._stage, shards
                outcome.progress = self._progress(self._stages[self._stage].name, 0, len(shards))
            else:
                self._conclude(outcome)
            outcome.files = deposit.finish(entries)

    def _advance(self, deposit: Deposit) -> list[Shard]:
        """Runs stages until one has several shards, which are returned, or the job is done."""
        if self._task.step == Step.MERGE:
            self._merge(self._stages[self._stage], deposit)
        elif MANIFEST not in self._space:
            self._write(unpack_stored)
            deposit.begin(self._space.entries)
        while self._stage < len(self._stages):
            stage = self._stages[self._stage]
            if not stage.needed(self._job):
                self._stage += 1
                continue
            progress.report(stage.name, 0, 1)
            if len(shards := self._call(stage.split)) > 1:
                return shards
            for shard in shards:
                self._write(stage.compute, shard)
            self._merge(stage, deposit)
        return []

    def _merge(self, stage: Stage, deposit: Deposit) -> None:
        self._write(stage.merge)
        for name in [name for name in self._space if name.startswith(SCRATCH) and name != LRMSD]:
            del self._space.entries[name]
        deposit.begin({name: entry for name, entry in self._space.entries.items() if name != LRMSD})
        self._stage += 1

    def _conclude(self, outcome: Outcome) -> None:
        space = self._space
        outcome.summary = json.loads(space[SUMMARY].read_bytes()) if SUMMARY in space else None
        outcome.progress = self._progress("done", 1, 1)
        if MANIFEST in space:
            outcome.ensemble = self._patiently(self._ensemble)
        space.entries.pop(LRMSD, None)

    def _ensemble(self) -> str:
        """The ensemble that the job began with, unless its members or their lRMSDs now differ."""
        from foldsift_workers import decoy_rows

        space, earlier = self._space, self._row.ensemble
        if (
            earlier
            and space.entries[MANIFEST] == self._before[MANIFEST]
            and (LRMSD not in space or decoy_rows.lists(self._service, earlier, space[LRMSD]))
        ):
            return earlier
        return decoy_rows.record(self._service, self._task, self._row.subject, space)

    def _write(self, step: Callable[..., None], *shard: Shard | None) -> None:
        out = self._space.new_folder()
        self._call(step, *shard, out)
        self._space.adopt(out)

    def _call(self, step: Callable[..., T], *arguments: Any) -> T:
        """Calls a step on its share of the cores: all of them if no other task is running or ready."""
        queues = (self._service.settings.queues or "").split(",")
        slots = self._service.settings.concurrency or threads.thread_count()
        busy = len(self._desk.pins()) + len(self._read(lambda db: tasks.queued(db, queues, slots)))
        with threads.limited_to(max(1, threads.thread_count() // max(1, min(busy, slots)))):
            return step(self._job, *arguments)

    def _watch(self, activity: str, done: float, total: float) -> None:
        if self._pin.stopped:
            raise Cancelled
        if self._task.step != Step.COMPUTE and time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            with suppress(*OUTAGES), self._service.database.session() as db:
                tasks.show_progress(db, self._pin.attempt, self._progress(activity, done, total))
            self._reported = time.monotonic()

    def _progress(self, activity: str, done: float, total: float) -> dict[str, Any]:
        stages = len(self._stages)
        place = {"stage": min(self._stage + 1, stages), "stages": stages}
        return place | {"activity": activity, "done": float(done), "total": float(total)}

    def _load(self, db: Session) -> tuple[dict[int, Files], list[JobInput]]:
        places: dict[int, Files] = defaultdict(dict)
        for file in db.scalars(select(File).where(File.job_id == self._row.id, File.place != FROM_SHARDS)):
            places[file.place][file.name] = file.stored
        if self._task.step == Step.MERGE:
            places[FROM_SHARDS] = files.of(db, self._row.id, FROM_SHARDS)
        return places, list(
            db.scalars(select(JobInput).filter_by(job_id=self._row.id).order_by(JobInput.position))
        )

    def _read(self, query: Callable[[Session], T]) -> T:
        def once() -> T:
            with self._service.database.session() as db:
                return query(db)

        return self._patiently(once)

    def _patiently(self, action: Callable[[], T]) -> T:
        return patiently(action, self._service.settings.outage_seconds)
