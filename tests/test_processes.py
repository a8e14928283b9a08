import os
import signal
import time

import pytest

from foldsift.errors import InputError
from foldsift.processes import each_in_processes
from foldsift.threads import limited_to, thread_count


def test_results_keep_their_order_and_come_from_two_processes(tmp_path):
    parent = os.getpid()

    def meet(item):
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGINT)  # Ctrl-C is for the parent alone.
        return item * item, os.getpid(), thread_count()

    with limited_to(2):
        squares, processes, threads = zip(*each_in_processes(meet, range(6), "Meeting"), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25)
    assert len(set(processes)) == 2
    assert set(threads) == {1}


def test_a_failure_here_ends_the_work_of_the_other_process(tmp_path):
    parent, started = os.getpid(), tmp_path / "started"

    def work(item):
        if os.getpid() != parent:
            started.with_suffix(".tmp").write_text(str(os.getpid()))
            started.with_suffix(".tmp").rename(started)
            time.sleep(120)
        deadline = time.monotonic() + 60
        while not started.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        raise InputError("bad input")

    with limited_to(2), pytest.raises(InputError, match="bad input"):
        each_in_processes(work, range(2), "Working")
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)
