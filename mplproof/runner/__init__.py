"""Runs claims through worker processes, under time and memory limits, with a cache."""

DEFAULT_TIMEOUT_SECONDS = 30.0  # for a verdict, and again for a repair
MAX_TIMEOUT_SECONDS = 10**6
INTERNAL_ERROR_CODE = "internal-error"
NESTING_MESSAGE = "the formula or its proof is nested too deeply"


class UsageError(ValueError):
    """The caller passed invalid arguments."""


class WorkerError(Exception):
    """A worker call returned no value: it exceeded a limit or, if `bug`, raised an exception."""

    def __init__(self, reason: str, bug: bool = False) -> None:
        super().__init__(reason)
        self.bug = bug
        self.seconds = 0.0


def describe_bug(error: Exception) -> str:
    return f"a bug in mplproof ({type(error).__name__}: {error}); set MPLPROOF_DEBUG=1 for the traceback"


def validate_timeout(seconds: float) -> float:
    """Return `seconds`, or raise `UsageError` if it is not a valid timeout."""
    if not 0 < seconds <= MAX_TIMEOUT_SECONDS:
        raise UsageError(
            f"the timeout must be a positive number of seconds up to {MAX_TIMEOUT_SECONDS}, not {seconds}"
        )
    return seconds
