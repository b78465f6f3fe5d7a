"""A statement in the notation of `Semantics.v`, for a reader to compare with its source."""

import re
from collections.abc import Mapping
from enum import IntEnum
from fractions import Fraction

from mplproof.certificates.rocq import ExportError
from mplproof.core.expressions import Binder, Expr, Number, Variable, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import LogBase, Statement
from mplproof.core.types import INTEGER
from mplproof.kernel.typecheck import get_comparator

GREEK_LETTERS = (
    "alpha beta delta epsilon eps zeta eta theta iota kappa lambda mu nu xi rho sigma tau phi chi psi omega "
    "Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega ell"
)
# No keyword and no name in `Formula` matches this. H, R and e are taken, and so is H_bits.
READABLE_NAME = re.compile(
    rf"(?![HRe]\Z|H_bits\Z)(?:[A-Za-z]|{'|'.join(GREEK_LETTERS.split())})[0-9]*(?:_[A-Za-z0-9]+)*"
)
COMPARATOR_SYMBOLS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "=": "==", "!=": "!="}
BASE_DEPENDENT_NAMES = {
    (Operator.LOG, "e"): "ln",
    (Operator.LOG, "2"): "log2",
    (Operator.BINARY_ENTROPY, "2"): "H_bits",
    (Operator.KL, "2"): "KL_bits",
}


class Precedence(IntEnum):
    """Rocq's notation levels. A lower level binds more tightly."""

    ATOM = 0
    APPLICATION = 10
    POWER = 30
    NEGATION = 35
    PRODUCT = 40
    SUM = 50


def escape_name(name: str) -> str:
    """Return identifier characters for `name`. Different names give different results."""
    return re.sub(r"[^A-Za-z0-9_]", lambda match: f"'{ord(match[0]):x}'", name)


def format_variable(name: str) -> str:
    """Return `name` if it cannot be a keyword or a library name, and otherwise prefix it with `v'`."""
    return name if READABLE_NAME.fullmatch(name) else f"v'{escape_name(name)}"


def format_comment(text: str) -> str:
    """Return a comment of `text`, without the characters that open or close a comment or a string in it."""
    printable_text = "".join(char if char.isprintable() or char == "\n" else " " for char in text)
    safe_text = printable_text.replace("(*", "( *").replace("*)", "* )").replace('"', "''")
    return "(* " + safe_text.replace("\n", "\n   ") + " *)"


def format_rational(value: Fraction) -> str:
    """Return `value` as a term of `R_scope`."""
    return str(value) if value >= 0 and value.denominator == 1 else f"({str(value).replace('/', ' / ')})"


def format_statement(statement: Statement) -> str:
    """Return the proposition of the scalar `statement`, with a line for each hypothesis."""
    lines = []
    if statement.variables:
        lines.append(f"forall {' '.join(format_variable(name) for name, _ in statement.variables)} : R,")
    if integer_names := [name for name, declared_type in statement.variables if declared_type == INTEGER]:
        lines.append(" ".join(f"is_integer {format_variable(name)} ->" for name in integer_names))
    for hypothesis in statement.given:
        lines.append(" ".join(f"{_format_link(link, statement.base)} ->" for link in split_links(hypothesis)))
    lines.append(" /\\\n".join(_format_link(link, statement.base) for link in split_links(statement.claim)))
    return "\n".join(lines)


def format_undefinedness(expression: Expr, point: Mapping[str, Expr], base: LogBase) -> str:
    """Return the proposition that `expression` has no value where the variables have the values `point`."""
    lines = []
    if point:
        lines.append(f"forall {' '.join(map(format_variable, point))} : R,")
    for name, value in point.items():
        lines.append(f"{format_variable(name)} == {_format_expression(value, base)} ->")
    return "\n".join([*lines, f"is_undefined {_format_expression(expression, base, Precedence.ATOM)}"])


def _format_link(link: Expr, base: LogBase) -> str:
    left, right = (_format_expression(side, base) for side in link.args)
    return f"{left} {COMPARATOR_SYMBOLS[get_comparator(link)]} {right}"


def _format_expression(expression: Expr, base: LogBase, limit: int = Precedence.SUM) -> str:
    """Return `expression`, in parentheses if its precedence is above `limit`."""
    text, precedence = _format_node(expression, base)
    return f"({text})" if precedence > limit else text


def _format_node(expression: Expr, base: LogBase) -> tuple[str, Precedence]:
    def format_operand(operand: Expr, limit: int = Precedence.ATOM) -> str:
        return _format_expression(operand, base, limit)

    operator, args = expression.operator, expression.args
    match expression:
        case Number(value):
            return format_rational(value) + ("%R" if value.denominator > 1 else ""), Precedence.ATOM
        case Variable(name):
            return format_variable(name), Precedence.ATOM
        case Binder(_, body, variable, limits):
            function = f"(fun {format_variable(variable.name)} => {format_operand(body, Precedence.SUM)})"
            return " ".join([operator, function, *map(format_operand, limits)]), Precedence.APPLICATION
    match operator:
        case Operator.PI | Operator.E:
            return operator, Precedence.ATOM
        case Operator.ADD:
            text = format_operand(args[0], Precedence.SUM)
            for term in args[1:]:
                sign, operand = ("-", term.args[0]) if term.operator is Operator.NEG else ("+", term)
                text += f" {sign} {format_operand(operand, Precedence.PRODUCT)}"
            return text, Precedence.SUM
        case Operator.MUL | Operator.DIV:
            factors = [format_operand(factor, Precedence.POWER) for factor in args[1:]]
            symbol = " * " if operator is Operator.MUL else " / "
            return symbol.join([format_operand(args[0], Precedence.PRODUCT), *factors]), Precedence.PRODUCT
        case Operator.NEG:  # Rocq reads `- 0` as the numeral 0
            operand_text = "(0)" if args[0] == Number(0) else format_operand(args[0], Precedence.POWER)
            return f"- {operand_text}", Precedence.NEGATION
        case Operator.POW:
            return f"{format_operand(args[0])} ^ {format_operand(args[1])}", Precedence.POWER
        case Operator.DIFF:
            name = format_operand(args[1])
            function = f"(fun {name} => {format_operand(args[0], Precedence.SUM)})"
            return f"diff {function} {name}", Precedence.APPLICATION
        case Operator.MIN | Operator.MAX if len(args) > 2:
            return _format_node(expression.with_args(expression.with_args(*args[:-1]), args[-1]), base)
        case Operator.POLYGAMMA:
            raise ExportError("the function polygamma has no definition in the Rocq library")
    function_name = BASE_DEPENDENT_NAMES.get((operator, base), operator)
    return " ".join([function_name, *map(format_operand, args)]), Precedence.APPLICATION
