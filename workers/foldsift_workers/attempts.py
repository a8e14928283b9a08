"""One attempt at a task: compute, store, commit, and what each kind of failure leads to."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from foldsift.errors import Cancelled, FoldsiftError, InputError
from foldsift_service import logs, tasks
from foldsift_service.errors import OUTAGES, StorageFull, is_storage_full, patiently
from foldsift_service.service import Change, Service
from foldsift_service.tables import Job, Task
from foldsift_service.tasks import Attempt, Outcome
from foldsift_workers.desk import Desk
from foldsift_workers.steps import Steps

T = TypeVar("T")
log = logging.getLogger(__name__)


def carry_out(service: Service, desk: Desk, task: Task, job: Job) -> None:
    attempt, outcome, start = Attempt(task.id, task.attempt), Outcome(), time.monotonic()

    def commit(action: Callable[[Change], T]) -> T:
        def once() -> T:
            with service.change() as change:
                return action(change)

        return patiently(once, service.settings.outage_seconds)

    with logs.about(job=job.id, task=task.id, attempt=task.attempt, step=task.step):
        try:
            with desk.pinned(attempt) as pin:
                Steps(service, desk, pin, task, job).run(outcome)
                accepted = commit(lambda change: tasks.finish(change, attempt, outcome))
            seconds = round(time.monotonic() - start, 3)
            log.info("Task committed" if accepted else "Late result refused", extra={"seconds": seconds})
        except Exception as error:
            failure = error
            if not isinstance(error, FoldsiftError):
                log.exception("Task failed")
            commit(lambda change: _settle(change, attempt, outcome, failure))


def _settle(change: Change, attempt: Attempt, outcome: Outcome, error: Exception) -> None:
    """Only the messages of foldsift's own errors reach the user."""
    tasks.let_go(change, outcome)
    if is_storage_full(error):
        error = StorageFull()
    if isinstance(error, Cancelled):
        tasks.release(change, attempt.current)
    elif isinstance(error, FoldsiftError):
        tasks.fail(change, attempt, str(error), bad_input=isinstance(error, InputError))
    elif isinstance(error, MemoryError):
        tasks.release(
            change, attempt.current, "It ran out of memory. Try a smaller input or a larger worker."
        )
    elif isinstance(error, (OSError, *OUTAGES)):
        tasks.release(change, attempt.current, "The server could not read or write its storage.")
    else:
        tasks.fail(
            change, attempt, "The job met an internal error. The server's log has it under the job's id."
        )
