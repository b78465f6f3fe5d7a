"""The exceptions that the kernel raises."""

from mplproof.core.expressions import Expr


class KernelError(Exception):
    """An invalid proof step, unsupported input, or input that exceeds a limit. The message says which."""


class UndefinedOnCellError(KernelError):
    """An expression is undefined at every point of a cell, provided that the recorded obligations hold."""


class UndefinedValueError(Exception):
    """An expression is certainly undefined at a point, because its subexpression `culprit` is."""

    def __init__(self, culprit: Expr, reason: str) -> None:
        self.culprit, self.reason = culprit, reason


class InsufficientPrecisionError(Exception):
    """Evaluation at a point cannot decide a comparison at the current precision."""
