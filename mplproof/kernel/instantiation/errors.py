"""The exception for an expression that has no value in a model."""

from mplproof.core.expressions import Expr


class UndefinedError(Exception):
    """`subexpression`, a part of the typed statement, certainly has no value in the model."""

    def __init__(self, subexpression: Expr, reason: str) -> None:
        super().__init__(subexpression, reason)
        self.subexpression, self.reason = subexpression, reason
