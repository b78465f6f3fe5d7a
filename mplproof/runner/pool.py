"""A pool of worker processes that runs each call under a timeout and a memory limit.

A worker is a fresh interpreter. Unlike `multiprocessing`, it neither forks nor imports the caller's script
again, so it is safe in a thread, a notebook and a script with no `__main__` guard.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any, Self, cast

from mplproof.runner import NESTING_MESSAGE, WorkerError

ENGINE_MODULES = ("mplproof.runner.jobs", "mplproof.engine.decision")


class Worker:
    """One worker process, which imports `preload` at start-up."""

    def __init__(self, preload: tuple[str, ...]) -> None:
        package_parent = os.path.abspath(f"{__file__}/../../..")
        environment = {
            "PYTHONPATH": os.pathsep.join(map(str, filter(None, [*sys.path, package_parent]))),
            "PYTHONHASHSEED": "0",  # the same input gives the same result
            "OPENBLAS_NUM_THREADS": "1",  # each thread's buffers would count against the memory limit
        }
        self.process = subprocess.Popen(
            # -P: the working directory may hold untrusted files, so nothing is imported from it.
            [sys.executable, "-P", "-m", "mplproof.runner.worker", *preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("MPLPROOF_DEBUG") else subprocess.DEVNULL,
            env=os.environ | environment,
        )
        self.parent_pid = os.getpid()

    def send_call(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], timeout: float
    ) -> tuple[Any, bool]:
        """Return the call's value or a `WorkerError`, and whether this worker is reusable."""
        requests, responses = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        start_time = time.monotonic()
        try:
            requests.write(pickle.dumps((function, arguments, timeout)))
            requests.flush()
            value, is_reusable = pickle.load(responses)
        except RecursionError:
            return WorkerError(NESTING_MESSAGE), False
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            exit_status = self.stop()
        else:
            return value, is_reusable
        if exit_status == 1 and time.monotonic() - start_time >= timeout:
            return WorkerError("it ran past the time limit"), False
        reason = f"its worker crashed (status {exit_status}), perhaps at the memory limit of 1 GB"
        return WorkerError(reason), False

    def stop(self) -> int:
        """Kill the process, and return its exit status."""
        self.process.kill()
        exit_status = self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        return exit_status


_idle_workers: list[Worker] = []  # shared by all pools, so that a loop over `prove` starts one process
_lock = threading.Lock()


@atexit.register
def stop_idle_workers(keep_count: int = 0) -> None:
    """Stop all idle workers but `keep_count`."""
    with _lock:
        while len(_idle_workers) > keep_count:
            if (worker := _idle_workers.pop()).parent_pid == os.getpid():
                worker.stop()


class WorkerPool:
    """Gives each call in progress, from any thread, its own worker. `close` aborts those calls."""

    def __init__(self, initial_size: int = 1, preload: tuple[str, ...] = ENGINE_MODULES) -> None:
        self.initial_size, self.preload = initial_size, preload
        self.busy_workers: set[Worker] = set()
        self.is_closed = False

    def start(self) -> Self:
        """Start `initial_size` workers, so that they import the engine while the caller reads its input."""
        with _lock:
            missing_count = self.initial_size - len(_idle_workers)
            _idle_workers.extend([Worker(self.preload) for _ in range(missing_count)])
        return self

    def close(self) -> None:
        with _lock:
            self.is_closed = True
            for worker in self.busy_workers:
                worker.process.kill()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    def call[T](self, timeout: float, function: Callable[..., T], *arguments: Any) -> T:
        """Return `function(*arguments)` as computed by a worker, or raise `WorkerError`."""
        worker, is_reusable, start_time = self._acquire_worker(), False, time.monotonic()
        try:
            value, is_reusable = worker.send_call(function, arguments, timeout)
        finally:
            with _lock:
                self.busy_workers.remove(worker)
                if is_reusable and not self.is_closed:
                    _idle_workers.append(worker)
                else:
                    worker.stop()
        if isinstance(value, WorkerError):
            value.seconds = time.monotonic() - start_time
            raise value
        return cast(T, value)

    def _acquire_worker(self) -> Worker:
        with _lock:
            if self.is_closed:
                raise WorkerError("the run was interrupted")
            # A forked copy of the caller must not share its workers.
            _idle_workers[:] = [
                worker
                for worker in _idle_workers
                if worker.parent_pid == os.getpid() and worker.process.poll() is None
            ]
            worker = _idle_workers.pop() if _idle_workers else Worker(self.preload)
            self.busy_workers.add(worker)
            return worker
