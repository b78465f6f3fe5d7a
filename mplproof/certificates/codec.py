"""Expressions, types, statements and proofs as JSON values. Decoded data is untrusted.

| Value | JSON |
|---|---|
| a variable; a small integer | `"x"`; `2` |
| any other number | `["num", "1/2"]`, or `["num", "0.50"]` if that is its source text |
| a relation | `["chain", ["<", "<="], a, b, c]` |
| polygamma | `["polygamma", order, x]` |
| any other expression | `["add", a, b]`: the operator's name and its `args` |
| a type | `"real"`, or the constructor's name and its fields: `["vector", {"formula": "n"}]` |
| a statement | `{"variables": [["x", "real"]], "given": [...], "claim": ..., "base": "e"}` |
| a step | `[rule, [argument, ...], step, ...]` |
| an argument | `{"formula": ...}`, a statement, a list of arguments, or a JSON scalar |
"""

import re
from dataclasses import fields
from fractions import Fraction
from typing import Any, NoReturn, assert_never, get_args
lazy import reprlib

from mplproof.core.evidence import Step
from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Comparator, Operator
from mplproof.core.statements import LogBase, Statement
from mplproof.core.types import (
    NAMED_TYPES,
    TYPE_CONSTRUCTORS,
    TYPE_NAMES,
    FunctionType,
    MatrixType,
    Type,
    VectorType,
)

MAX_EXPRESSION_DEPTH = 400
MAX_DIGITS = 40_000
MAX_POLYGAMMA_ORDER = 500
MAX_DECIMAL_BITS = 2000  # a longer integer is hexadecimal, since Python refuses to convert long decimals
NAME_PATTERN = re.compile(r"[^\W\d]\w*")
DECIMAL_PATTERN = re.compile(r"[0-9]{0,1000}\.[0-9]{1,1000}")
FRACTION_PATTERN = re.compile(r"(-?(?:0x[0-9a-f]+|0|[1-9][0-9]*))(?:/(0x0*[1-9a-f][0-9a-f]*|[1-9][0-9]*))?")
_CONSTRUCTOR_NAMES = {constructor: name for name, constructor in TYPE_CONSTRUCTORS.items()}


class MalformedCertificateError(ValueError):
    """JSON that does not encode the expected value."""


def encode_value(value: Any) -> Any:
    """Return the JSON value of a step, a statement or a rule argument."""
    if isinstance(value, Expr):
        return {"formula": encode_expression(value)}
    if isinstance(value, Statement):
        return {
            "variables": [(name, encode_type(declared_type)) for name, declared_type in value.variables],
            "given": [encode_expression(hypothesis) for hypothesis in value.given],
            "claim": encode_expression(value.claim),
            "base": value.base,
        }
    if isinstance(value, Step):
        return [value.rule, encode_value(value.args), *[encode_value(subproof) for subproof in value.then]]
    return [encode_value(item) for item in value] if isinstance(value, tuple) else value


def encode_expression(expression: Expr) -> Any:
    match expression:
        case Variable(name):
            return name
        case Number():
            return _encode_number(expression)
        case Relation(args, comparators):
            return [expression.operator, comparators, *map(encode_expression, args)]
        case Apply(operator, args) if expression.order is not None:
            return [operator, expression.order, *map(encode_expression, args)]
        case Apply() | Binder():
            return [expression.operator, *map(encode_expression, expression.args)]
        case _:
            assert_never(expression)


def _encode_number(number: Number) -> Any:
    numerator, denominator = number.value.as_integer_ratio()
    if denominator == 1 and abs(numerator) < 2**53:
        return numerator
    if number.text and DECIMAL_PATTERN.fullmatch(number.text) and Fraction(number.text) == number.value:
        return [Operator.NUMBER, number.text]
    return [Operator.NUMBER, f"{_format_integer(numerator)}/{_format_integer(denominator)}"]


def _format_integer(value: int) -> str:
    return str(value) if value.bit_length() < MAX_DECIMAL_BITS else hex(value)


def encode_type(value_type: Type) -> Any:
    if value_type in TYPE_NAMES:
        return TYPE_NAMES[value_type]
    field_values = [getattr(value_type, field.name) for field in fields(value_type)]  # type: ignore[arg-type]
    return [_CONSTRUCTOR_NAMES[type(value_type)], *map(_encode_type_field, field_values)]


def _encode_type_field(value: Any) -> Any:
    """Encode a dimension, a type, or the parameter types of a function (a tuple or None)."""
    if value is None or isinstance(value, Expr):
        return encode_value(value)
    return [encode_type(item) for item in value] if isinstance(value, tuple) else encode_type(value)


def _reject(data: object, expected: str) -> NoReturn:
    raise MalformedCertificateError(f"{reprlib.repr(data)} is not {expected}")


def decode_expression(data: Any, depth: int = 0) -> Expr:
    """Return the expression that `data` encodes. Argument counts are checked, and types are not."""
    if depth > MAX_EXPRESSION_DEPTH:
        _reject(data, f"within the depth limit of {MAX_EXPRESSION_DEPTH}")
    match data:
        case str(name) if NAME_PATTERN.fullmatch(name):
            return Variable(name)
        case int(value) if not isinstance(value, bool):
            return Number(value)
        case [Operator.NUMBER, str(text)]:
            return _decode_number(text)
        case [Operator.RELATION, list(comparators), *operands]:
            are_known = all(comparator in get_args(Comparator.__value__) for comparator in comparators)
            if not are_known or len(comparators) != len(operands) - 1:
                _reject(data, "a relation")
            return Relation(_decode_operands(Operator.RELATION, operands, depth), tuple(comparators))
        case [Operator.POLYGAMMA, order, *operands]:
            if type(order) is not int or not 0 <= order <= MAX_POLYGAMMA_ORDER:
                _reject(order, "an order of polygamma")
            args = _decode_operands(Operator.POLYGAMMA, operands, depth)
            return Apply(Operator.POLYGAMMA, args, order=order)
        case [Operator.NUMBER | Operator.VARIABLE | Operator.RELATION, *_]:
            pass
        case [str(name), *operands] if name in Operator:
            return make_call(Operator(name), *_decode_operands(Operator(name), operands, depth))
    _reject(data, "a formula")


def _decode_operands(operator: Operator, operands: list[Any], depth: int) -> tuple[Expr, ...]:
    if not operator.accepts_arity(len(operands)):
        _reject(len(operands), f"an argument count of {operator}")
    args = tuple([decode_expression(operand, depth + 1) for operand in operands])
    if (operator.is_binder or operator is Operator.DIFF) and not isinstance(args[1], Variable):
        _reject(operands[1], f"the variable of {operator}")
    return args


def _decode_number(text: str) -> Number:
    if DECIMAL_PATTERN.fullmatch(text):
        return Number(Fraction(text), text=text)
    if len(text) <= MAX_DIGITS and (match := FRACTION_PATTERN.fullmatch(text)):
        return Number(Fraction(int(match[1], 0), int(match[2] or "1", 0)))
    raise MalformedCertificateError(f"a number is malformed, or has more than {MAX_DIGITS} digits")


def decode_type(data: Any) -> Type:
    match data:
        case str(name) if name in NAMED_TYPES:
            return NAMED_TYPES[name]
        case [str(name), *items] if name in TYPE_CONSTRUCTORS:
            constructor = TYPE_CONSTRUCTORS[name]
            if len(items) == len(fields(constructor)):
                decoded_type: Type = constructor(*_decode_type_fields(constructor, items))
                return decoded_type
    _reject(data, "a type")


def _decode_type_fields(constructor: type, items: list[Any]) -> list[object]:
    if constructor in (VectorType, MatrixType):
        if not all(isinstance(item, dict) and "formula" in item for item in items):
            _reject(items, "a list of dimensions")
        return [decode_expression(item["formula"]) for item in items]
    if constructor is not FunctionType:
        return [decode_type(item) for item in items]
    parameters, result = items
    if not isinstance(parameters, list | None):
        _reject(parameters, "a list of parameter types")
    return [None if parameters is None else tuple(map(decode_type, parameters)), decode_type(result)]


def decode_statement(data: Any) -> Statement:
    match data:
        case {"variables": list(declarations), "given": list(given), "claim": claim, "base": base}:
            pass
        case _:
            raise MalformedCertificateError("a statement needs variables, given, claim and base")
    if base not in get_args(LogBase.__value__):
        _reject(base, "a base of logarithms")
    types = dict(map(_decode_declaration, declarations))
    if len(types) != len(declarations):
        _reject(declarations, "a list of distinct variables")
    propositions = [decode_expression(proposition) for proposition in (*given, claim)]
    for proposition in propositions:
        if not proposition.free_variables <= types.keys():
            _reject(proposition, "a proposition in the declared variables")
    return Statement(tuple(types.items()), tuple(propositions[:-1]), propositions[-1], base)


def _decode_declaration(data: Any) -> tuple[str, Type]:
    match data:
        case [str(name), declared_type] if NAME_PATTERN.fullmatch(name):
            return name, decode_type(declared_type)
    _reject(data, "a variable and its type")


def decode_step(data: Any) -> Step:
    match data:
        case [str(rule), list(arguments), *subproofs]:
            return Step(rule, _decode_argument(arguments), tuple([decode_step(item) for item in subproofs]))
    raise MalformedCertificateError("a step needs a rule and a list of arguments")


def _decode_argument(data: Any) -> Any:
    if isinstance(data, list):
        return tuple([_decode_argument(item) for item in data])
    if isinstance(data, dict):
        return decode_expression(data["formula"]) if "formula" in data else decode_statement(data)
    if isinstance(data, float):
        _reject(data, "an exact argument")
    return data
