"""The main program of a worker process: it reads pickled calls and writes pickled responses."""

import contextlib
import faulthandler
import gc
import importlib
import itertools
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Any
lazy import resource

from mplproof.runner import NESTING_MESSAGE, WorkerError, describe_bug

MAX_MEMORY_BYTES = 2**30
CACHE_CLEAR_INTERVAL = 100  # calls


def limit_memory() -> None:
    """Set the memory limit. Windows has none and macOS does not enforce it, so the timeout alone applies."""
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError):  # a lower limit is already set
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def has_spare_memory() -> bool:
    """Return whether this process holds at most half of the memory limit, which only Linux enforces.

    `ru_maxrss` cannot tell, since a child process inherits that peak from its parent.
    """
    if sys.platform != "linux":
        return True
    with open("/proc/self/statm", "rb") as statistics:
        resident_page_count = int(statistics.read().split()[1])
    return resident_page_count * resource.getpagesize() <= MAX_MEMORY_BYTES // 2


def clear_lru_caches() -> None:
    """Clear every bounded `lru_cache` in the package. Each is sized for one hard claim, not for a run."""
    modules = [module for name, module in sys.modules.items() if name.startswith("mplproof.")]
    for module in modules:
        for function in list(vars(module).values()):
            if hasattr(type(function), "cache_clear") and function.cache_parameters()["maxsize"]:
                function.cache_clear()
    gc.collect()


def execute_call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """Return a pickled pair: the call's value or a `WorkerError`, and whether this worker is reusable."""
    try:
        return pickle.dumps((function(*arguments), has_spare_memory()))
    except MemoryError:
        failure = WorkerError("it needed more than the memory limit of 1 GB")
    except RecursionError:
        failure = WorkerError(NESTING_MESSAGE)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)  # visible under MPLPROOF_DEBUG
        failure = WorkerError(describe_bug(error), bug=True)
    return pickle.dumps((failure, False))


def serve_calls(preloaded_modules: list[str]) -> None:
    """Import `preloaded_modules`, then execute each (function, arguments, timeout) until end of input."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests, responses = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's output must not corrupt the responses
    limit_memory()
    sys.setrecursionlimit(10_000)
    sys.set_int_max_str_digits(0)
    gc.set_threshold(200_000, 20, 100)  # a full collection traverses all the caches, and frees little
    for module in preloaded_modules:
        with contextlib.suppress(Exception):  # the call that needs the module reports the error
            importlib.import_module(module)
    gc.freeze()
    for call_count in itertools.count(1):
        if not requests.peek(1):
            os._exit(0)
        function, arguments, timeout = pickle.load(requests)
        # A C thread exits the process: that stops native code too, and needs no live parent.
        faulthandler.dump_traceback_later(timeout, exit=True)
        response = execute_call(function, arguments)
        faulthandler.cancel_dump_traceback_later()
        responses.write(response)
        responses.flush()
        if call_count % CACHE_CLEAR_INTERVAL == 0:
            clear_lru_caches()


if __name__ == "__main__":
    serve_calls(sys.argv[1:])
