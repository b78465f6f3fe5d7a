"""Prints new subexpressions in the author's notation. Unchanged ones keep their source text."""

import re
from collections.abc import Mapping
from enum import IntEnum, auto
from itertools import pairwise

from mplproof.core.expressions import Binder, Expr, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.repair.terms import ZERO, is_equation
from mplproof.syntax.printers.base import ATOM, CHAIN, NEGATIVE, POWER, PRODUCT, SUM, Printed, Printer
from mplproof.syntax.printers.latex import LatexPrinter
from mplproof.syntax.printers.plain import PlainPrinter
from mplproof.syntax.printers.unicode import UnicodePrinter


class Style(IntEnum):
    """How explicit the text is. Each style is tried if the one before it reads back wrongly."""

    MINIMAL = auto()
    BRACKETED = auto()
    BRACED = auto()  # and with a sign between any two factors
    REPRINTED = auto()  # each edited side is printed whole


COMPARATOR_SPELLINGS = (  # of <=, >= and !=
    (r"\leqslant", r"\geqslant", r"\neq"),
    (r"\leq", r"\geq", r"\neq"),
    (r"\le", r"\ge", r"\ne"),
    ("⩽", "⩾", "≠"),
    ("≤", "≥", "≠"),
    ("<=", ">=", "!="),
)
_UNICODE_SIGNS = {"-": "−", "*": "·⋅×"}
_PRECEDENCES = {
    **{Operator.ADD: SUM, Operator.NEG: NEGATIVE, Operator.MUL: PRODUCT, Operator.MATMUL: PRODUCT},
    **dict.fromkeys((Operator.POW, Operator.FACTORIAL, Operator.TRANSPOSE, Operator.INVERSE), POWER),
    **{Operator.MATRIX_POWER: POWER, Operator.HADAMARD: NEGATIVE, Operator.ENTRY: ATOM},
}
_ENDS_IN_BRACKET = re.compile(
    r".*(?:[)\]}|⌋⌉‖⟩]|\\r(?:vert|Vert|floor|ceil|angle))(?:_.|_\\infty)?", re.DOTALL
)
_TRANSPOSE_MARK = re.compile(
    r"\^(?:\\top|T|\\intercal|\{\s*(?:\\top|T|\\intercal|\\(?:mathsf|mathrm|text)\s*\{?T\}?)\s*\})"
)


class SourcePrinter(Printer):
    """A printer for the excerpt `source`. `locations` has the position there of each quotable expression."""

    source: str
    locations: Mapping[Expr, Location]
    style: Style

    def format_comparator(self, comparator: str, replaced_text: str = "") -> str:
        """Spell `comparator` like `replaced_text`, or else like the other comparators of the excerpt."""
        for text in (replaced_text, self.source) if comparator in ("<=", ">=", "!=") else ():
            for spellings in COMPARATOR_SPELLINGS:
                patterns = (re.escape(each) + "(?![a-z])" * each.startswith("\\") for each in spellings[:2])
                if any(re.search(pattern, text) for pattern in patterns):
                    return spellings[("<=", ">=", "!=").index(comparator)]
        return comparator if comparator in "<>" else self.spellings.get(comparator, comparator)

    def format_operator(self, sign: str) -> str:
        default = r"\cdot" if sign == "*" and isinstance(self, LatexPrinter) else sign
        return next((each for each in _UNICODE_SIGNS.get(sign, "") if each in self.source), default)

    def format_multiplication(self, left: str, right: str) -> str:
        """Return the text between the factors `left` and `right`."""
        sign, starts_with_digit = self.format_operator("*"), right[0].isdigit()
        if isinstance(self, LatexPrinter):
            return f" {sign} " if self.style >= Style.BRACED or starts_with_digit else " "
        may_juxtapose = self.style is Style.MINIMAL and sign not in self.source and not starts_with_digit
        if isinstance(self, UnicodePrinter) and may_juxtapose:
            return " " * (left[-1].isalpha() and right[0].isalpha())
        return f" {sign} " if f" {sign} " in self.source else sign

    def format_hypothesis(self, hypothesis: Expr) -> str:
        """Print a hypothesis on all entries with a free index, and zero information as independence."""
        if hypothesis.operator is Operator.FORALL and hypothesis.args[2].operator in (
            Operator.RANGE,
            Operator.INTEGERS,
        ):
            return self.format_hypothesis(hypothesis.args[0])
        if not is_independence(hypothesis):
            return self.format(hypothesis)
        first, second = map(self.format, hypothesis.args[0].args[:2])
        return (
            rf"{first} \perp {second}"
            if isinstance(self, LatexPrinter)
            else f"independent({first}, {second})"
        )

    def format_sign(self, node: Expr, index: int, sign: str) -> str:
        return self.format_comparator(sign) if isinstance(node, Relation) else self.format_operator(sign)

    def format(self, node: Expr, precedence: int = CHAIN) -> str:
        text, own_precedence = self.format_marked(node)
        if own_precedence >= precedence:
            return text
        location = self.locations.get(node)
        if location and location.outer != location.span and self.source[location.outer[0]] != "{":
            return self.source[slice(*location.outer)]
        return self.parenthesize(text)

    def format_unmarked(self, node: Expr) -> Printed:
        if location := self.locations.get(node):
            text = self.source[slice(*location.span)]
            return text, self._get_quoted_precedence(node, text)
        if node.operator in (Operator.MUL, Operator.MATMUL):
            factors = self.format_factors(node)
            joined = [self.format_multiplication(left, right) + right for left, right in pairwise(factors)]
            return factors[0] + "".join(joined), PRODUCT
        if node.operator is Operator.E:
            return r"\mathrm{e}" if r"\mathrm{e}" in self.source else "e", ATOM
        if node.operator is Operator.ZEROS:
            return "0", ATOM
        if node.operator is Operator.IDENTITY and self.style is Style.MINIMAL:
            return "I", ATOM
        may_use_bars = (
            "|" in self.source and self.style is Style.MINIMAL and not isinstance(self, LatexPrinter)
        )
        if node.operator is Operator.ABS and may_use_bars:
            return f"|{self.format(node.args[0])}|", ATOM
        return super().format_unmarked(node)

    def _get_quoted_precedence(self, node: Expr, text: str) -> int:
        if not node.args:
            return ATOM
        if node.operator in _PRECEDENCES:
            return _PRECEDENCES[node.operator]
        if node.operator is Operator.DIV:
            return POWER if re.match(r"\\.?frac", text) else PRODUCT
        is_prefix_operator = (isinstance(node, Binder) or node.operator is Operator.DIFF) and not (
            text[0].isascii() and text[0].isalpha()
        )
        if _ENDS_IN_BRACKET.fullmatch(text) and not is_prefix_operator:
            return ATOM
        return POWER if self.style is Style.MINIMAL else NEGATIVE


class _PlainSourcePrinter(SourcePrinter, PlainPrinter):
    pass


class _UnicodeSourcePrinter(SourcePrinter, UnicodePrinter):
    pass


class _LatexSourcePrinter(SourcePrinter, LatexPrinter):
    def parenthesize(self, text: str) -> str:
        return super().parenthesize(text) if r"\left" in self.source else f"({text})"

    def format_square_brackets(self, text: str) -> str:
        return super().format_square_brackets(text) if r"\left[" in self.source else f"[{text}]"

    def format_subscript(self, base: str, indices: list[str]) -> str:
        return f"{base}_{_brace_script(', '.join(indices))}"

    def format_unmarked(self, node: Expr) -> Printed:
        if node in self.locations:
            return super().format_unmarked(node)
        match node.operator, node.args:
            case Operator.DIV, (numerator, denominator) if "/" in self.source and "frac" not in self.source:
                return f"{self.format(numerator, PRODUCT)}/{self.format(denominator, POWER)}", PRODUCT
            case Operator.POW | Operator.MATRIX_POWER, (base, exponent):
                return f"{self._format_base(base)}^{_brace_script(self.format(exponent))}", POWER
            case Operator.TRANSPOSE, (matrix,):
                mark = _TRANSPOSE_MARK.search(self.source)
                return self._format_base(matrix) + (mark.group() if mark else r"^\top"), POWER
            case Operator.ABS, (operand,):
                return rf"\left|{self.format(operand)}\right|", ATOM
        text, precedence = super().format_unmarked(node)
        if r"\|" in self.source and "lVert" not in self.source:
            text = re.sub(r"\\left\\lVert | \\right\\rVert", r"\\|", text)
        return text, precedence

    def _format_base(self, base: Expr) -> str:
        text = self.format(base)
        is_bare = isinstance(base, Variable) and self.style is Style.MINIMAL and "^" not in text
        return text if is_bare else self.format_base(base)


def _brace_script(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def is_independence(hypothesis: Expr) -> bool:
    """Return whether `hypothesis` says that the unconditional information of two variables is zero."""
    if not is_equation(hypothesis) or hypothesis.args[1] != ZERO:
        return False
    information = hypothesis.args[0]
    return information.operator is Operator.INFORMATION and [len(each.args) for each in information.args] == [
        1,
        1,
        0,
    ]


def make_source_printer(
    source: str, is_latex: bool, locations: Mapping[Expr, Location], style: Style
) -> SourcePrinter:
    printer: SourcePrinter
    if is_latex:
        printer = _LatexSourcePrinter()
    else:
        printer = _PlainSourcePrinter((), str) if source.isascii() else _UnicodeSourcePrinter((), str)
    printer.source, printer.locations, printer.style = source, locations, style
    return printer
