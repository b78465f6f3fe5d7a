"""The codec round-trips everything that `mplproof.core` declares, and rejects malformed JSON."""

import json
from fractions import Fraction
from typing import get_args

import pytest

from mplproof.certificates.codec import (
    MalformedCertificateError,
    decode_expression,
    decode_statement,
    decode_step,
    decode_type,
    encode_expression,
    encode_type,
    encode_value,
)
from mplproof.certificates.files import read_certificate
from mplproof.core import types
from mplproof.core.evidence import Step
from mplproof.core.expressions import Apply, Number, Variable, make_call, make_relation
from mplproof.core.operators import Comparator, Operator
from mplproof.core.statements import Statement

X, N = Variable("x"), Variable("n")
SPECIAL_EXPRESSIONS = {
    Operator.NUMBER: Number(Fraction(-(7**9000), 3)),
    Operator.VARIABLE: X,
    Operator.RELATION: make_relation(X, "<", 2**60),
    Operator.POLYGAMMA: Apply(Operator.POLYGAMMA, (X,), order=2),
}
TYPES = [
    *types.NAMED_TYPES.values(),
    types.VectorType(N + 1),
    types.MatrixType(N, Number(2)),
    types.SequenceType(types.RandomType(types.VectorType(N))),
    types.FunctionType((types.VectorType(N), types.INTEGER), types.REAL),
    types.FunctionType(None, types.INTEGER),
    types.SetType(),
]


def copy_through_json(data):
    return json.loads(json.dumps(data))


@pytest.mark.parametrize("operator", Operator)
def test_each_operator_round_trips(operator):
    expression = SPECIAL_EXPRESSIONS.get(operator) or make_call(operator, *[X] * operator.min_arity)
    assert decode_expression(copy_through_json(encode_expression(expression))) == expression


@pytest.mark.parametrize("comparator", get_args(Comparator.__value__))
def test_each_comparator_round_trips(comparator):
    relation = make_relation(X, comparator, N)
    assert decode_expression(copy_through_json(encode_expression(relation))) == relation


def test_each_type_of_a_variable_round_trips():
    assert set(map(type, TYPES)) == set(get_args(types.Type.__value__)) - {types.BooleanType}
    assert [decode_type(copy_through_json(encode_type(declared))) for declared in TYPES] == TYPES


def test_a_decimal_keeps_its_source_text():
    assert decode_expression(encode_expression(Number(Fraction(1, 2), text="0.50"))).text == "0.50"


def test_a_proof_round_trips():
    statement = Statement((("x", types.REAL),), (make_relation(X, ">", 0),), make_relation(X, "!=", 0), "2")
    proof = Step("a", (X + 1, statement, ("x", 1, True, None, ())), (Step("b"), Step("c", (X,))))
    assert decode_statement(copy_through_json(encode_value(statement))) == statement
    assert decode_step(copy_through_json(encode_value(proof))) == proof


@pytest.mark.parametrize(
    "data",
    [
        1.5,
        True,
        [],
        ["eval", "x"],
        ["var"],
        ["num"],
        ["ln", "x", 2],
        ["add", "x"],
        ["num", "1/0"],
        ["num", "1e999999999"],
        ["sum", "k", 1, 1, 2],
        ["chain", 1, 2],
        ["chain", ["<", "<"], 1, 2],
        ["chain", ["~"], 1, 2],
        ["polygamma", -1, "x"],
        ["polygamma"],
    ],
)
def test_a_malformed_expression_is_rejected(data):
    with pytest.raises(MalformedCertificateError):
        decode_expression(data)


@pytest.mark.parametrize(
    "data", ["complex", [], ["vector"], ["vector", "real"], ["set", {"formula": 2}], ["function", 1, "real"]]
)
def test_a_malformed_type_is_rejected(data):
    with pytest.raises(MalformedCertificateError):
        decode_type(data)


@pytest.mark.parametrize(
    ("declared_type", "side"), [("real", ["neg", ["chain", ["<"], 1, 2]]), ("random", ["entropy", "X", "X"])]
)
def test_an_ill_typed_statement_is_rejected(declared_type, side, tmp_path):
    tree = {"variables": [["X", declared_type]], "given": [], "claim": ["chain", ["<"], side, 0], "base": "e"}
    path = tmp_path / "certificate.json"
    path.write_text(json.dumps({"format": "mplproof certificate", "version": 1, "tree": tree}))
    with pytest.raises(MalformedCertificateError, match="ill-formed"):
        read_certificate(path)
