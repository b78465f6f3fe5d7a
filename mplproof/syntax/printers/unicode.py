"""Expressions as Unicode for a terminal: plain text with Greek letters, signs and small exponents."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.syntax.notation import FROBENIUS, GREEK, SUPERSCRIPTS
from mplproof.syntax.printers.base import ATOM, POWER, Mark, Printed
from mplproof.syntax.printers.plain import PlainPrinter

_RAISED = str.maketrans({low: high for high, low in SUPERSCRIPTS.items()})


class UnicodePrinter(PlainPrinter):
    spellings: ClassVar = {
        **{"<=": "≤", ">=": "≥", "!=": "≠", "*": "·", "-": "−", "in": " ∈ ", "subset": " ⊂ ", "times": "×"},
        **{"prec": "≺", "preceq": "⪯", "succ": "≻", "succeq": "⪰", "approx": "≈", "inf": "∞"},
        **{"->": " → ", "mapsto": " ↦ ", "implies": " ⟹ ", "transpose": "ᵀ", "inverse": "⁻¹"},
    }

    def format_name(self, name: str) -> str:
        stem, separator, rest = name.partition("_")
        return GREEK.get(stem, stem) + separator + rest if "_" not in rest else name

    def format_number_set(self, letter: str) -> str:
        return {"R": "ℝ", "Z": "ℤ"}[letter]

    def format_construct(self, node: Expr) -> Printed:
        if node.operator is Operator.INNER:
            return f"⟨{self.format_list(node.args)}⟩", ATOM
        if node.operator is Operator.NORM and node.text != FROBENIUS:
            return f"‖{self.format(node.args[0])}‖", ATOM
        is_power = node.operator in (Operator.POW, Operator.MATRIX_POWER) and not node.args[1].args
        if is_power and (exponent := self.format(node.args[1])).isdigit():
            return self.format(node.args[0], ATOM) + exponent.translate(_RAISED), POWER
        return super().format_construct(node)


def format_unicode(
    formula: Expr | Statement, marks: Iterable[Mark] = (), emphasize: Callable[[str], str] = "«{}»".format
) -> str:
    return UnicodePrinter(marks, emphasize).format_formula(formula)
