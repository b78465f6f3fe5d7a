import os
import subprocess
import sys
import threading
import time

import pytest

from mplproof.runner import WorkerError
from mplproof.runner.pool import WorkerPool


def test_a_call_runs_in_another_process_which_is_used_again():
    with WorkerPool(preload=()) as workers:
        first = workers.call(30, os.getpid)
        assert first != os.getpid()
        assert workers.call(30, os.getpid) == first


@pytest.mark.parametrize(
    ("seconds", "call", "reason"),
    [
        (0.2, (pow, 9, 9**9), "time limit"),  # one operation in C, which no Python signal handler could stop
        (30, (os.abort,), "crashed"),
        (30, (int, "x"), "a bug in mplproof .ValueError"),
        pytest.param(
            30,
            (bytearray, 2**31),
            "memory limit",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit"),
        ),
    ],
)
def test_a_failure_costs_one_call(seconds, call, reason):
    with WorkerPool(preload=()) as workers:
        with pytest.raises(WorkerError, match=reason) as error:
            workers.call(seconds, *call)
        assert error.value.bug == ("bug" in reason)
        assert workers.call(30, abs, -2) == 2


def test_what_a_call_prints_does_not_corrupt_its_response():
    with WorkerPool(preload=()) as workers:
        assert workers.call(30, os.write, 1, b"noise") == 5


def test_leaving_the_block_ends_a_call_in_progress():
    errors = []

    def call_sleep():
        with pytest.raises(WorkerError) as error:
            workers.call(600, time.sleep, 600)
        errors.append(error.value)

    with WorkerPool(preload=()) as workers:
        thread = threading.Thread(target=call_sleep)
        thread.start()
        while not workers.busy_workers:
            time.sleep(0.01)
    thread.join(30)
    assert errors


def test_nothing_is_imported_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with WorkerPool(preload=()) as workers:
        with pytest.raises(WorkerError):
            workers.call(30, os.abort)
        assert workers.call(30, abs, -2) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_worker_is_reused_when_its_parent_holds_much_memory():
    script = (
        "import os; from mplproof.runner.pool import WorkerPool; allocation = b'x' * 600 * 2**20\n"
        "with WorkerPool(preload=()) as pool: print(len({pool.call(30, os.getpid) for _ in range(3)}))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b"1\n"
