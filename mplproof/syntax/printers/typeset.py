"""What LaTeX and Typst have in common: the layout of a formula on the page."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from mplproof.core.expressions import INFINITY, Apply, Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.syntax.names import split_name
from mplproof.syntax.notation import CALLABLE_NAMES, FROBENIUS, GREEK, INVERSES
from mplproof.syntax.printers.base import (
    ATOM,
    NEGATIVE,
    POWER,
    PRODUCT,
    SUM,
    Printed,
    Printer,
    fill_template,
    get_differentiated_function,
)
from mplproof.syntax.printers.plain import has_default_domain

_FUNCTION_NAMES: dict[str, str] = {
    **{inverse: f"arc{name}" for name, inverse in INVERSES.items()},
    Operator.TRACE: "tr",
}
# The operators that `forms` has a template for, which encloses its arguments.
_ENCLOSING = frozenset(
    {Operator.PI, Operator.E, Operator.INFINITY, Operator.SQRT, Operator.ABS, Operator.FLOOR, Operator.CEIL}
    | {
        Operator.BINOMIAL,
        Operator.INNER,
        Operator.NORM,
        Operator.P_NORM,
        Operator.SPECTRAL_NORM,
        Operator.ONES,
    }
    | {Operator.IDENTITY, Operator.INTERVAL, Operator.RANGE, Operator.CARDINALITY}
)
_BARE_BASES = _ENCLOSING - {Operator.SQRT} | {
    *(Operator.NUMBER, Operator.BINARY_ENTROPY, Operator.KL, Operator.VECTOR, Operator.MATRIX)
}
_SCRIPTED = (Operator.POW, Operator.FACTORIAL, Operator.TRANSPOSE, Operator.INVERSE, Operator.MATRIX_POWER)
_EXPONENT_FORMS = {Operator.TRANSPOSE: "top", Operator.INVERSE: "inverse", Operator.MATRIX_SQRT: "half"}


class Typesetter(Printer):
    forms: ClassVar[dict[str, str]]  # a template for each construction, accent and mark

    @abstractmethod
    def format_greek(self, name: str) -> str: ...

    @abstractmethod
    def format_array(self, rows: Sequence[Sequence[str]], is_cases: bool) -> str: ...

    def fill_form(self, key: str, *pieces: str) -> str:
        return fill_template(self.forms[key], pieces)

    def format_word(self, word: str) -> str:
        if word in GREEK:
            return self.format_greek(word)
        word = "".join([character for character in word if character.isascii() and character.isalnum()])
        return word if len(word) < 2 or word.isdigit() else self.fill_form("word", word)

    def format_name(self, name: str) -> str:
        stem, accents, subscripts, marks = split_name(name)
        text = self.format_word(stem)
        for accent in accents:
            text = self.fill_form(accent, text)
        if subscripts:
            text = self.fill_form(
                "subscript", text, ", ".join([self._format_index(word) for word in subscripts])
            )
        raised = [
            f"({self.format_word(mark[3:])})" if mark.startswith("sup") else self.fill_form(mark)
            for mark in marks
        ]
        return self.fill_form("pow", text, " ".join(raised)) if raised else text

    def format_indexed(self, name: str, indices: list[str]) -> str:
        base = self.format_name(name)
        return self.format_subscript(
            self.parenthesize(base) if split_name(name).subscripts else base, indices
        )

    def format_subscript(self, base: str, indices: list[str]) -> str:
        return self.fill_form("subscript", base, ", ".join(indices))

    def format_reals(self, dimensions: Sequence[Expr]) -> str:
        sizes = [
            self.format_number_set("N") if size == INFINITY else self.format(size) for size in dimensions
        ]
        return (
            self.fill_form("pow", self.format_number_set("R"), f" {self.get_spelling('times')} ".join(sizes))
            if sizes
            else self.format_number_set("R")
        )

    def _format_index(self, word: str) -> str:
        for spelling, sign in (("plus", "+"), ("minus", "-")):
            left, separator, right = word.partition(spelling)
            if left and separator and right:
                return f"{self._format_index(left)}{sign}{self._format_index(right)}"
        return {"pos": "+", "neg": "-"}.get(word) or self.format_word(word)

    def format_construct(self, node: Expr) -> Printed:
        operator, args = node.operator, node.args
        if isinstance(node, Binder):
            return self._format_binder(node)
        match operator:
            case Operator.MUL | Operator.MATMUL:
                return self._format_product(node), PRODUCT
            case Operator.POW | Operator.MATRIX_POWER:
                return self.fill_form("pow", self.format_base(args[0]), self.format(args[1])), POWER
            case Operator.TRANSPOSE | Operator.INVERSE | Operator.MATRIX_SQRT:
                return self.fill_form(
                    "pow", self.format_base(args[0]), self.fill_form(_EXPONENT_FORMS[operator])
                ), POWER
            case Operator.FACTORIAL:
                return self.format_base(args[0]) + "!", POWER
            case Operator.DIFF:
                return self.fill_form(operator, self.format(args[1]), self.format(args[0], POWER)), NEGATIVE
            case Operator.HADAMARD:
                return self.fill_form(operator, *[self.format(arg, POWER) for arg in args]), NEGATIVE
            case Operator.DIV:
                text = self.fill_form(operator, *[self.format(arg) for arg in args])
                return self.highlight(text, "operand") if self.is_marked(node, 0) else text, POWER
        return self._format_atom(node), ATOM

    def _format_atom(self, node: Expr) -> str:
        operator, args = node.operator, node.args
        if operator is Operator.MATRIX:
            return self.format_array([[self.format(cell) for cell in row.args] for row in args], False)
        texts = [self.format(arg) for arg in args]
        match operator:
            case Operator.REALS:
                return self.format_reals(args)
            case Operator.INTEGERS:
                return self.format_number_set("Z")
            case Operator.FINITE_SET:
                return self.get_spelling("{") + ", ".join(texts) + self.get_spelling("}")
            case Operator.RANGE if args[1] == INFINITY:
                return self.fill_form("unbounded range", texts[0])
            case Operator.VECTOR:
                return self.format_array([[text] for text in texts], False)
            case Operator.CASES:
                rows = [
                    [value, self.format_words("if ") + condition]
                    for condition, value in zip(texts[::2], texts[1::2], strict=False)
                ]
                return self.format_array(
                    rows + [[texts[-1], self.format_words("otherwise")]] * (len(texts) % 2), True
                )
            case Operator.KL:
                return self.fill_form(operator) + self.parenthesize(
                    f" {self.fill_form('parallel')} ".join(texts)
                )
            case Operator.POLYGAMMA if isinstance(node, Apply):
                return self.format_name("psi") + "'" * (node.order or 0) + self.parenthesize(texts[0])
            case Operator.NORM if node.text == FROBENIUS:
                return self.fill_form(Operator.P_NORM, texts[0], "F")
        if operator in _ENCLOSING and not (operator is Operator.ONES and len(args) == 2):
            return self.fill_form(operator, *texts)
        head = self.forms.get(operator) or self.fill_form("function", _FUNCTION_NAMES.get(operator, operator))
        return head + self.parenthesize(", ".join(texts))

    def _format_binder(self, binder: Binder) -> Printed:
        operator, variable, operands = binder.operator, self.format(binder.variable), binder.operands
        if operator in (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN):
            return self._format_derivative(binder)
        if operator is Operator.FILTER:
            return self.get_spelling("{") + self.format_binding(binder) + self.get_spelling(
                "signature"
            ) + self.format(binder.body) + self.get_spelling("}"), ATOM
        body = self.format(binder.body, PRODUCT)
        if operator in (Operator.INTEGRAL, Operator.INTEGRAL_OVER):
            return self.fill_form(operator, *map(self.format, operands)) + f" {body} " + self.fill_form(
                "differential", variable
            ), SUM
        if operator in (Operator.SUM, Operator.PRODUCT, Operator.SERIES):
            limits = [self.format(operand) for operand in (*operands, INFINITY)[:2]]
            head = self.fill_form(
                Operator.SUM if operator is Operator.SERIES else operator, variable, *limits
            )
        elif operator is Operator.LIMIT:
            head = self.fill_form(operator, variable + self.get_spelling("->") + self._format_target(binder))
        else:
            head = self.fill_form(operator, self.format_binding(binder))
        return f"{head} {body}", SUM

    def _format_target(self, limit: Binder) -> str:
        domain, target = limit.operands
        if domain.operator is Operator.INTERVAL and domain.args in ((target, INFINITY), (-INFINITY, target)):
            return self.fill_form("pow", self.format(target, ATOM), "+" if domain.args[0] == target else "-")
        return self.format(target) + (
            "" if has_default_domain(limit) else self.get_spelling("in") + self.format(domain)
        )

    def _format_derivative(self, derivative: Binder) -> Printed:
        sign = self.fill_form("hessian" if derivative.operator is Operator.HESSIAN else "gradient")
        if call := get_differentiated_function(derivative):
            return f"{sign} {self.format(call)}", POWER
        if derivative.operands[0] != derivative.variable:
            name = "grad" if derivative.operator is Operator.GRADIENT else derivative.operator
            return self.fill_form("function", name) + self.parenthesize(
                self.format_list(derivative.args)
            ), ATOM
        head = self.fill_form("subscript", sign, self.format(derivative.variable))
        return f"{head} {self.parenthesize(self.format(derivative.body))}", NEGATIVE

    def format_base(self, node: Expr) -> str:
        """Format the base of a power. `ln(x)^2` could be ln(x^2), and x* squared would have two
        superscripts.
        """
        head = node.args[0] if node.operator is Operator.ENTRY else node
        is_bare = (
            not split_name(head.name).marks if isinstance(head, Variable) else node.operator in _BARE_BASES
        )
        return self.format(node, ATOM) if is_bare else self.parenthesize(self.format(node))

    def _format_product(self, node: Expr) -> str:
        """Juxtapose the factors, unless that would look like a number, a call or a mixed number."""
        texts = self.format_factors(node)
        pieces = texts[:1]
        for index, (left, right) in enumerate(pairwise(node.args)):
            while left.operator in (Operator.MUL, Operator.MATMUL):
                left = left.args[-1]
            first = right
            while first.operator in _SCRIPTED:
                first = first.args[0]
            is_bracketed = texts[index + 1].removeprefix("\\left").startswith("(")
            is_numeral = first.operator is Operator.NUMBER or (
                first.operator is Operator.DIV and left.operator is Operator.NUMBER
            )
            could_be_call = isinstance(left, Variable) and (
                left.name in CALLABLE_NAMES or left.name not in right.free_variables
            )
            if (
                is_numeral
                or (is_bracketed and could_be_call and node.operator is Operator.MUL)
                or self.is_marked(node, index)
            ):
                pieces.append(self.format_sign(node, index, "*"))
            pieces.append(texts[index + 1])
        return " ".join(pieces)
