"""What all printers share: where brackets go, and which parts are marked."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import ClassVar

from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Relation, Variable
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, Category, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import instantiate_body
from mplproof.core.types import (
    INTEGER,
    REAL,
    TYPE_NAMES,
    FunctionType,
    MatrixType,
    RandomType,
    ScalarType,
    SequenceType,
    SetType,
    Type,
    VectorType,
)
from mplproof.syntax.names import OPAQUE_PREFIX, count_indices, has_source_form
from mplproof.syntax.notation import IMPLICIT, REAL_LETTERS
from mplproof.syntax.printers.declarations import get_explicit_hypotheses, group_declarations

type Mark = tuple[Expr, int | None]  # this very node: the sign at that index among its signs, or all of it
CHAIN, SUM, NEGATIVE, PRODUCT, POWER, ATOM = range(6)
type Printed = tuple[str, int]  # the text, and its precedence

_PROBABILITY_NAMES = {
    Operator.ENTROPY: "H",
    Operator.INFORMATION: "I",
    Operator.TOTAL_VARIATION: "TV",
    Operator.MASS: "P",
    Operator.INDICATOR: "indicator",
    Operator.RELATIVE_ENTROPY: "relent",
}
_MOMENT_NAMES = {Operator.EXPECTATION: "E", Operator.VARIANCE: "Var", Operator.COVARIANCE: "Cov"}


def find_marks(formula: Expr | Statement, line: int, column: int, length: int = 1) -> list[Mark]:
    """Return the signs and the largest nodes that were typed in `length` characters from `line` and
    `column`.
    """
    marks: list[Mark] = []
    stack = [formula] if isinstance(formula, Expr) else [formula.claim, *formula.given]
    while stack:
        node = stack.pop()
        are_inside = []
        if location := node.location:
            for start, end in (location.span, *location.signs):
                first, last = location.excerpt.locate(start), location.excerpt.locate(max(start, end - 1))
                are_inside.append((line, column) <= first <= last < (line, column + length))
        if are_inside and are_inside[0]:
            marks.append((node, None))
        else:
            marks += [(node, index) for index, is_inside in enumerate(are_inside[1:]) if is_inside]
            stack += node.args
    return marks


def format_integer(value: int) -> str:
    return str(value) if value.bit_length() < 10_000 else f"{Decimal(value):f}"


def fill_template(template: str, arguments: Sequence[str]) -> str:
    """Return `template` with `#0`, `#1`, ... replaced by `arguments`."""
    return re.sub(
        r"#([0-9])",
        lambda match: arguments[int(match[1])] if int(match[1]) < len(arguments) else "",
        template,
    )


class Printer(ABC):
    # The spelling of each operator or relation that differs from plain text.
    spellings: ClassVar[dict[str, str]] = {}

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self.marks = {(id(node), index) for node, index in marks}

    @abstractmethod
    def format_name(self, name: str) -> str: ...

    @abstractmethod
    def format_words(self, text: str) -> str: ...

    @abstractmethod
    def highlight(self, text: str, role: str) -> str:
        """Return `text` emphasized. `role` is `operand`, `operator` or `relation`."""

    @abstractmethod
    def format_construct(self, node: Expr) -> Printed:
        """Format a product, quotient, power, constant, function, binder, array or domain."""

    @abstractmethod
    def format_indexed(self, name: str, indices: list[str]) -> str: ...

    @abstractmethod
    def format_source(self, template: str, arguments: list[str]) -> str:
        """Format an uninterpreted term whose LaTeX source is `template`."""

    @abstractmethod
    def format_reals(self, dimensions: Sequence[Expr]) -> str: ...

    def parenthesize(self, text: str) -> str:
        return f"({text})"

    def format_square_brackets(self, text: str) -> str:
        return f"[{text}]"

    def format_number_set(self, letter: str) -> str:
        return letter

    def get_spelling(self, sign: str) -> str:
        return self.spellings.get(sign, _PLAIN_SPELLINGS.get(sign, sign))

    def format_formula(self, formula: Expr | Statement) -> str:
        return self.format(formula) if isinstance(formula, Expr) else self.format_statement(formula)

    def format_statement(self, statement: Statement) -> str:
        """Format `statement`, with only those declarations without which it would be read differently."""
        hypotheses = [self.format(each) for each in get_explicit_hypotheses(statement)]
        parts, claim = self.format_declarations(statement) + hypotheses, self.format(statement.claim)
        return (
            f"{self.format_words('for ')}{self.get_spelling(',').join(parts)}{self.get_spelling(':')}{claim}"
            if parts
            else claim
        )

    def format_declarations(self, statement: Statement) -> list[str]:
        return [
            self._format_declaration(names, declared)
            for declared, names in group_declarations(statement).items()
        ]

    def _format_declaration(self, names: list[str], declared: Type | None) -> str:
        """Format the declaration of `names`. `declared` is None for a sequence from index 0."""
        subjects = ", ".join(map(self.format_name, names))
        match declared:
            case None:
                return subjects + self.get_spelling("in") + self.format_reals([INFINITY])
            case SequenceType(element) if element is not REAL:
                entries = ", ".join([self.format_indexed(name, [self.format_name("i")]) for name in names])
                parts = subjects + self.format_words(" sequence"), entries + self._format_membership(element)
                return self.get_spelling(",").join(parts)
            case FunctionType(parameters, result) if parameters:
                sources = f" {self.get_spelling('times')} ".join(map(self._format_type, parameters))
                arrow = sources + self.get_spelling("->") + self._format_type(result)
                return subjects + self.get_spelling("signature") + arrow
            case SetType(element):
                return subjects + self.get_spelling("subset") + self._format_type(element)
        return subjects + self._format_membership(declared)

    def _format_membership(self, declared: Type) -> str:
        if isinstance(declared, RandomType):
            return (
                self._format_membership(declared.element) if declared.element is not REAL else ""
            ) + self.format_words(" random")
        if isinstance(declared, (ScalarType, VectorType, MatrixType)):
            return self.get_spelling("in") + self._format_type(declared)
        return self.format_words(f" {TYPE_NAMES.get(declared, 'function')}")

    def _format_type(self, value_type: Type) -> str:
        if isinstance(value_type, RandomType):
            return self._format_type(value_type.element)
        if isinstance(value_type, (VectorType, MatrixType)):
            return self.format_reals(
                [value_type.size]
                if isinstance(value_type, VectorType)
                else [value_type.rows, value_type.columns]
            )
        return self.format_number_set("Z" if value_type is INTEGER else "R")

    def format(self, node: Expr, precedence: int = CHAIN) -> str:
        """Format `node`, in brackets if it binds less tightly than `precedence`."""
        text, own_precedence = self.format_marked(node)
        return text if own_precedence >= precedence else self.parenthesize(text)

    def format_list(self, nodes: Iterable[Expr]) -> str:
        return ", ".join([self.format(node) for node in nodes])

    def format_marked(self, node: Expr) -> Printed:
        text, precedence = self.format_unmarked(node)
        return (self.highlight(text, "operand") if text and self.is_marked(node) else text), precedence

    def is_marked(self, node: Expr, index: int | None = None) -> bool:
        return bool(self.marks) and (id(node), index) in self.marks

    def format_sign(self, node: Expr, index: int, sign: str) -> str:
        spelling = self.spellings.get(sign, sign)
        role = "relation" if isinstance(node, Relation) else "operator"
        return self.highlight(spelling, role) if self.is_marked(node, index) else spelling

    def format_unmarked(self, node: Expr) -> Printed:
        operator = node.operator
        if isinstance(node, Variable):
            return self.format_source(node.text, []) if node.text and has_source_form(
                node.name
            ) else self.format_name(node.name), ATOM
        if isinstance(node, Number):
            return self.format_number(node)
        if isinstance(node, Relation):
            return self._format_relation(node), CHAIN
        if operator is Operator.NEG:
            return self.format_sign(node, 0, "-") + self.format(node.args[0], PRODUCT), NEGATIVE
        if operator is Operator.ADD:
            return self._format_sum(node), SUM
        if operator.category is Category.PROBABILITY:
            return self._format_probability(node), ATOM
        if operator.category is Category.CONTAINER:
            return self._format_container(node), ATOM
        if operator.category is Category.TABLE:
            return self._format_lookup(node)
        if operator.category is Category.LOGIC and operator is not Operator.CASES:
            return self._format_logic(node), CHAIN
        if operator in (Operator.ZEROS, Operator.IDENTITY) and node.text == IMPLICIT:
            return "0" if operator is Operator.ZEROS else self.format_name("I"), ATOM
        if isinstance(node, Binder) and (primed := self._format_primed(node)):
            return primed, ATOM
        text, precedence = self.format_construct(node)
        is_infix = operator in (Operator.MUL, Operator.DIV, Operator.MATMUL)
        if not is_infix and (self.is_marked(node, 0) or self.is_marked(node, 1)):
            text = self.highlight(text, "operand")
        return text, precedence

    def _format_primed(self, derivative: Binder) -> str | None:
        """Format `derivative` as `f'(x)` or `f''(x)`, if it was written so and still has that form."""
        primes, innermost = derivative.text or "", derivative
        for _ in primes[1:]:
            innermost = innermost.body if isinstance(innermost.body, Binder) else innermost
        call = get_differentiated_function(innermost) if primes.startswith("'") else None
        if call is None or len(call.args) != 2:
            return None
        return self.format(call.args[0]) + primes + self.parenthesize(self.format(derivative.operands[0]))

    def format_number(self, node: Number) -> Printed:
        value, digits = node.value, node.text or ""
        if value.denominator == 1 and value >= 0 and "." not in digits:
            return format_integer(value.numerator), ATOM
        if re.fullmatch(r"[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?", digits) and Decimal(digits) == value:
            return f"{Decimal(digits):f}", ATOM
        if value < 0:
            return self.format_unmarked(-Number(-value))
        return self.format_unmarked(
            Number(value) if value.denominator == 1 else Number(value.numerator) / value.denominator
        )

    def _format_relation(self, node: Relation) -> str:
        left, right = node.args[0], node.args[-1]
        if (
            node.comparators[0] in ASYMPTOTIC_COMPARATORS
            and isinstance(left, Binder)
            and isinstance(right, Binder)
        ):
            variable, domain = left.variable, left.operands[0]
            bound = self.format_name(node.comparators[0]) + self.parenthesize(
                self.format(instantiate_body(right, variable))
            )
            approach = self.format(variable) + self.get_spelling("->") + self.format(INFINITY)
            if (domain.operator is Operator.REALS) != (variable.name in REAL_LETTERS) or domain.args:
                approach += self.get_spelling("in") + self.format(domain)
            sides = [self.format(left.body, SUM), self.format_sign(node, 0, "="), bound]
            return " ".join(sides) + self.format_words(" as ") + approach
        if node.text == IMPLICIT:  # an event, as the random variable that is 1 on it
            return (
                self.format(left)
                if node.comparators == ("=",)
                else self.format_words("not ") + self.format(left)
            )
        has_array = any(side.operator is not Operator.ZEROS for side in node.args)
        sides = [
            "0"
            if has_array and side.operator is Operator.ZEROS and not self.is_marked(side)
            else self.format(side, SUM)
            for side in node.args
        ]
        links = [
            f" {self.format_sign(node, index, each)} {sides[index + 1]}"
            for index, each in enumerate(node.comparators)
        ]
        return sides[0] + "".join(links)

    def _format_sum(self, node: Expr) -> str:
        first = node.args[0]
        pieces = [self.format(first, NEGATIVE if first.location else SUM)]  # written brackets stay
        for index, term in enumerate(node.args[1:]):
            if isinstance(term, Number) and term.value < 0:
                sign, text = "-", self.format(Number(-term.value), PRODUCT)
            elif term.operator is Operator.NEG:
                sign, text = "-", self.format(term.args[0], PRODUCT)
            else:
                sign, text = "+", self.format(term, PRODUCT)
            spelling = self.format_sign(node, index, sign)
            if sign == "-" and (self.is_marked(term) or self.is_marked(term, 0)):
                spelling = spelling if self.is_marked(node, index) else self.highlight(spelling, "operator")
                text = self.highlight(text, "operand") if self.is_marked(term) else text
            pieces += [spelling, text]
        return " ".join(pieces)

    def format_factors(self, node: Expr) -> list[str]:
        """Format the arguments of the product `node`. Brackets that were written stay."""
        texts = []
        for index, factor in enumerate(node.args):
            location = factor.location
            if factor.operator is Operator.MATMUL and node.operator is Operator.MUL:
                is_open = (
                    location.span == location.outer
                    if location
                    else len(factor.free_variables) == len(node.free_variables)
                )
            else:
                is_nested = factor.operator in (Operator.MUL, Operator.MATMUL) and (
                    location or node.operator is Operator.MATMUL
                )
                is_open = index == 0 and not is_nested
            texts.append(self.format(factor, PRODUCT if is_open else POWER))
        return texts

    def _format_probability(self, node: Expr) -> str:
        operator, args, bar = node.operator, node.args, self.get_spelling("|")
        if operator is Operator.JOINT:
            return self.format_list(args)
        if operator in _MOMENT_NAMES:
            value_count = 2 if operator is Operator.COVARIANCE else 1
            is_probability = operator is Operator.EXPECTATION and args[0].operator is Operator.INDICATOR
            body = self.format_list(args[0].args if is_probability else args[:value_count])
            condition = self.format_list([*each.args for each in args[value_count:]])
            head = self.get_spelling("Pr" if is_probability else _MOMENT_NAMES[operator])
            return head + self.format_square_brackets(body + (bar + condition if condition else ""))
        texts = [self.format(arg) for arg in args]
        head = texts.pop(0) if operator is Operator.WEIGHT else self.format_name(_PROBABILITY_NAMES[operator])
        if operator in (Operator.INDICATOR, Operator.RELATIVE_ENTROPY):
            return head + self.parenthesize(", ".join(texts))
        condition = "" if operator is Operator.TOTAL_VARIATION else texts.pop()
        return head + self.parenthesize(
            self.get_spelling(";").join(texts) + (bar + condition if condition else "")
        )

    def _format_container(self, node: Expr) -> str:
        """Format a value of a counterexample: a list of values, or a table of arguments and values."""
        if node.operator is not Operator.TABLE:
            return self.parenthesize(self.format_list(node.args))
        rows = [[self.format_list(part.args) for part in row.args] for row in node.args]
        keys = [self.get_spelling("|").join(filter(None, row[:2])) for row in rows]
        pairs = [
            f"{key if key.isalnum() else self.parenthesize(key)}: {row[2]}"
            for key, row in zip(keys, rows, strict=True)
        ]
        return self.get_spelling("{") + ", ".join(pairs) + self.get_spelling("}")

    def _format_lookup(self, node: Expr) -> Printed:
        head = node.args[0]
        if isinstance(node, Binder):
            return self.format(node.variable) + self.get_spelling("mapsto") + self.format(node.body), CHAIN
        texts = [self.format(arg) for arg in node.args[1:]]
        if not isinstance(head, Variable):
            if node.operator is Operator.APPLY:
                return self.format(head, ATOM) + self.parenthesize(", ".join(texts)), ATOM
            return self.format_subscript(self.parenthesize(self.format(head)), texts), ATOM
        if head.text and (head.name.startswith(OPAQUE_PREFIX) or "#" in head.text):
            return self.format_source(head.text, texts), ATOM
        index_count, stem = count_indices(head.name), head.name.rstrip("_").partition("__")[0]
        if node.operator is Operator.ENTRY:
            return self.format_indexed(stem, texts), ATOM
        function = self.format_indexed(stem, texts[:index_count]) if index_count else self.format(head)
        return function + self.parenthesize(", ".join(texts[index_count:])), ATOM

    @abstractmethod
    def format_subscript(self, base: str, indices: list[str]) -> str: ...

    def _format_logic(self, node: Expr) -> str:
        if node.operator is Operator.MEMBER:
            return self.format(node.args[0], SUM) + self.get_spelling("in") + self.format(node.args[1])
        if isinstance(node, Binder):
            if node.text == IMPLICIT:
                return self.format(node.body)
            return self.parenthesize(
                self.format(node.body) + self.format_words(" for all ") + self.format_binding(node)
            )
        if node.operator is Operator.OR:
            return self.parenthesize(self.format_words(" or ").join([self.format(arg) for arg in node.args]))
        return self.parenthesize(
            self.format_list(node.args[:-1]) + self.get_spelling("implies") + self.format(node.args[-1])
        )

    def format_binding(self, binder: Binder) -> str:
        return self.format(binder.variable) + self.get_spelling("in") + self.format(binder.operands[0])


_PLAIN_SPELLINGS = {
    **{
        ",": ", ",
        ":": ": ",
        "|": " | ",
        ";": "; ",
        "in": " in ",
        "subset": " subset ",
        "implies": " implies ",
    },
    **{"->": " -> ", "mapsto": " -> ", "signature": ": ", "times": "*"},
}


def get_differentiated_function(derivative: Binder) -> Expr | None:
    """Return the call `f(point)` if `derivative` is that of an unknown function f in its last argument."""
    body, variable = derivative.body, derivative.variable
    if body.operator is not Operator.APPLY or body.args[-1] != variable:
        return None
    head = body.args[0]
    index_count = count_indices(head.name) if isinstance(head, Variable) else -1
    is_simple = (
        len(body.args) == index_count + 2
        and variable.name == "u"
        and all(variable.name not in arg.free_variables for arg in body.args[:-1])
    )
    return body.with_args(*body.args[:-1], derivative.operands[0]) if is_simple else None
