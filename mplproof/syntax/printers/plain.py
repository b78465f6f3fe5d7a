"""Expressions as plain text that reads back: in the written order, with every `*` written."""

import re
from collections.abc import Callable, Iterable, Sequence

from mplproof.core.expressions import INFINITY, Apply, Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.syntax.notation import INTEGER_LETTERS, REAL_LETTERS
from mplproof.syntax.printers.base import (
    ATOM,
    POWER,
    PRODUCT,
    Mark,
    Printed,
    Printer,
    fill_template,
    get_differentiated_function,
)

# The plain name of each operator whose name in certificates is another.
_FUNCTION_NAMES = {
    **{Operator.TRACE: "tr", Operator.GRADIENT: "grad", Operator.INTEGRAL_OVER: "integral"},
    **{Operator.SERIES: "sum", Operator.SUM_OVER: "sum", Operator.PRODUCT_OVER: "prod"},
    **{
        Operator.MAX_OVER: "max",
        Operator.MIN_OVER: "min",
        Operator.P_NORM: "norm",
        Operator.MATRIX_SQRT: "sqrt",
    },
}
_RANGED = (Operator.SUM, Operator.PRODUCT, Operator.INTEGRAL, Operator.SERIES)
_DERIVATIVES = (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)
_LAYOUT_COMMANDS = re.compile(r"\\(?:left|right|[bB]igg?[lrm]?|limits|displaystyle)(?![a-zA-Z])\.?|\\[,;!]")


class PlainPrinter(Printer):
    def __init__(self, marks: Iterable[Mark], emphasize: Callable[[str], str]) -> None:
        super().__init__(marks)
        self.emphasize = emphasize

    def format_name(self, name: str) -> str:
        return name

    def format_words(self, text: str) -> str:
        return text

    def highlight(self, text: str, role: str) -> str:
        return self.emphasize(text)

    def format_indexed(self, name: str, indices: list[str]) -> str:
        is_simple = "_" not in name and len(indices) == 1 and (len(indices[0]) == 1 or indices[0].isdigit())
        return (
            f"{self.format_name(name)}_{indices[0]}"
            if is_simple
            else f"{self.format_name(name)}[{', '.join(indices)}]"
        )

    def format_subscript(self, base: str, indices: list[str]) -> str:
        return f"{base}_({', '.join(indices)})"

    def format_source(self, template: str, arguments: list[str]) -> str:
        text = fill_template(_LAYOUT_COMMANDS.sub("", template).replace(r"\mid", "|"), arguments)
        return " ".join(re.sub(r"([_^])\{(\w|\(\w+\))\}", r"\1\2", text).split())

    def format_reals(self, dimensions: Sequence[Expr]) -> str:
        if len(dimensions) == 2:
            rows, columns = map(self.format, dimensions)
            return f"{self.format_number_set('R')}^({rows} {self.spellings.get('times', 'x')} {columns})"
        return self.format_number_set("R") + "".join([f"^{self.format(size, ATOM)}" for size in dimensions])

    def format_construct(self, node: Expr) -> Printed:
        operator, args = node.operator, node.args
        if isinstance(node, Binder):
            return self._format_binder(node), ATOM
        match operator:
            case Operator.MUL | Operator.MATMUL:
                first, *rest = self.format_factors(node)
                return first + "".join(
                    [self.format_sign(node, index, "*") + text for index, text in enumerate(rest)]
                ), PRODUCT
            case Operator.DIV:
                return self.format(args[0], PRODUCT) + self.format_sign(node, 0, "/") + self.format(
                    args[1], POWER
                ), PRODUCT
            case Operator.POW | Operator.MATRIX_POWER if operator is Operator.POW or args[1] not in (
                Variable("T"),
                -Number(1),
                Number(-1),
            ):
                return f"{self.format(args[0], ATOM)}^{self.format(args[1], ATOM)}", POWER
            case Operator.TRANSPOSE | Operator.INVERSE:
                return self.format(args[0], ATOM) + self.spellings.get(
                    operator, "^T" if operator is Operator.TRANSPOSE else "^(-1)"
                ), POWER
            case Operator.PI | Operator.E:
                return self.format_name(operator), ATOM
        return self._format_atom(node), ATOM

    def _format_atom(self, node: Expr) -> str:
        operator, args = node.operator, node.args
        match operator:
            case Operator.INFINITY:
                return self.spellings.get("inf", "inf")
            case Operator.REALS:
                return self.format_reals(args)
            case Operator.INTEGERS:
                return self.format_number_set("Z")
            case Operator.INTERVAL:
                return f"[{self.format_list(args)}]"
            case Operator.VECTOR if len(args) > 1 and not all(
                arg.operator is Operator.VECTOR for arg in args
            ):
                return f"[{self.format_list(args)}]"
            case Operator.MATRIX:
                rows = ", ".join([f"[{self.format_list(row.args)}]" for row in args])
                return f"[{rows}]" if len(args) > 1 or len(args[0].args) > 1 else f"matrix({rows})"
            case Operator.POLYGAMMA if isinstance(node, Apply):
                return f"{self.format_name('psi')}{"'" * (node.order or 0)}({self.format(args[0])})"
        name = (
            operator
            if operator is Operator.P_NORM and args[1] == Number(2)
            else _FUNCTION_NAMES.get(operator, operator)
        )
        return f"{name}({self.format_list(args)})"

    def _format_binder(self, binder: Binder) -> str:
        operator, variable, operands = binder.operator, binder.variable, binder.operands
        name, body = _FUNCTION_NAMES.get(operator, operator), self.format(binder.body)
        if operator in _DERIVATIVES and (call := get_differentiated_function(binder)):
            function, _, argument = self.format(call).rpartition(self.parenthesize(self.format(operands[0])))
            if function and not argument:
                return f"{name}({function})({self.format(operands[0])})"
        if operator in _DERIVATIVES:
            rest = [variable] if operands == (variable,) else [variable, *operands]
        elif operator in _RANGED:
            rest = [variable, *operands, *[INFINITY] * (operator is Operator.SERIES)]
        elif operator is Operator.LIMIT and has_default_domain(binder):
            rest = [variable, operands[1]]
        else:
            return (
                f"{name}({', '.join([body, self.format_binding(binder), *map(self.format, operands[1:])])})"
            )
        return f"{name}({body}, {self.format_list(rest)})"


def has_default_domain(limit: Binder) -> bool:
    """Return whether the variable of `limit` has the domain that its letter and its target suggest."""
    domain, target = limit.operands
    if domain.operator is Operator.INTEGERS:
        return target == INFINITY and limit.variable.name in INTEGER_LETTERS
    is_real_letter = limit.variable.name in REAL_LETTERS
    return domain.operator is Operator.REALS and (target != INFINITY or is_real_letter)


def format_plain(
    formula: Expr | Statement, marks: Iterable[Mark] = (), emphasize: Callable[[str], str] = "«{}»".format
) -> str:
    return PlainPrinter(marks, emphasize).format_formula(formula)
