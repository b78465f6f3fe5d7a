"""The `mplproof` program."""

import gc
import io
import signal
import sys

from mplproof.runner.pool import WorkerPool
lazy from mplproof.cli.main import run_command


def main() -> None:
    if sys.argv[1:2] in (["prove"], ["check"], ["explain"], ["report"]):
        WorkerPool().start()  # it imports the engine while this process imports the rest
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.setrecursionlimit(10_000)
    sys.set_int_max_str_digits(0)
    gc.set_threshold(1_000_000)  # formulas are many small objects with no cycles
    sys.setswitchinterval(0.001)  # the threads that feed the workers must not wait long for the reader
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that workers are ended

    try:
        run_command(sys.argv[1:])
    except KeyboardInterrupt:  # before a command has begun, or during its clean-up
        sys.exit(130)
    finally:
        gc.freeze()  # otherwise Python traverses every formula once more at exit


if __name__ == "__main__":
    main()
