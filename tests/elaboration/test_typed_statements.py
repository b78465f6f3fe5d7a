"""Typed notation is read as it is meant, is well-typed, and reads back from each printed form."""

import pytest
from golden_cases import read_cases

from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import check_statement
from mplproof.elaboration.reader import Context, read_definition, read_hypotheses, read_statement
from mplproof.syntax.errors import LimitError, ReadError
from mplproof.syntax.printers.latex import format_latex
from mplproof.syntax.printers.plain import format_plain
from mplproof.syntax.printers.unicode import format_unicode

NATS = Context(base="e")
CASES = read_cases("statements.txt")


def describe_readings(text, context=NATS):
    try:
        return [format_plain(statement) for statement in read_statement(text, context)]
    except ReadError as error:
        return [f"error at `{text[slice(*error.location.span)]}`: {error.message}"]


def get_structure(statement):
    return dict(statement.variables), statement.given, statement.claim


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_readings(text, expected):
    assert describe_readings(text) == expected


@pytest.mark.parametrize("text", [text for text, expected in CASES if not expected[0].startswith("error")])
def test_printed_forms_read_back(text):
    for statement in read_statement(text, NATS):
        check_statement(statement)
        assert [*map(get_structure, read_statement(format_plain(statement), NATS))] == [
            get_structure(statement)
        ]
        for printer in (format_unicode, format_latex):
            assert get_structure(statement) in map(get_structure, read_statement(printer(statement), NATS))


@pytest.mark.parametrize(
    ("text", "index_range"),
    [
        ("for a in R^n, a_i > 0: a_1 > 0", "range(1, n)"),
        ("for a in R^n, a[i - 1] <= a[i + 1]: a_1 > 0", "range(2, n - 1)"),
        ("for a in R^n, b in R^m, a_i = b_i: a_1 = b_1", "range(1, min(n, m))"),
        ("for a in R^inf, a[t + 1] <= a_t: a_1 <= a_0", "range(0, inf)"),
        ("for a in R^inf, a_t <= a[t - 2]: a_2 <= a_0", "range(2, inf)"),
        ("for a sequence, a_t > 0: a_0 > 0", "Z"),
    ],
)
def test_free_index_ranges_over_the_entries_that_exist(text, index_range):
    (statement,) = read_statement(text, NATS)
    (quantifier,) = [each for each in statement.given if each.operator is Operator.FORALL]
    assert format_plain(quantifier.operands[0]) == index_range


def test_approximations_to_different_precisions_differ():
    (coarse,), (fine,) = (read_statement(f"pi approx {digits}") for digits in ("3.1", "3.10"))
    assert coarse.claim != fine.claim


def test_typed_nodes_have_locations():
    text = r"for x \in \mathbb{R}^d, A \in \mathbb{R}^{d \times d}: 2 x^\top A x \le \|A x\|_1"
    (statement,) = read_statement(text, NATS)
    sources = {node.operator: text[slice(*node.location.span)] for node in reversed([*walk(statement.claim)])}
    assert sources[Operator.MUL] == r"2 x^\top A x"
    assert sources[Operator.MATMUL] == r"x^\top A x"
    assert sources[Operator.TRANSPOSE] == r"x^\top"
    assert sources[Operator.P_NORM] == r"\|A x\|_1"


def test_definition_applies_to_every_shape():
    context = NATS.define(read_definition(r"q(x) := \|x - c\|^2"))
    assert describe_readings(r"for y, c \in \mathbb{R}^d: \nabla q(y) = 2(y - c)", context) == [
        "for y, c in R^d: grad(norm(u - c)^2, u, y) = 2*(y - c)"
    ]


def test_earlier_hypothesis_on_a_whole_distribution_is_kept():
    (context,) = read_hypotheses("A, B random, q distribution, q > 0", NATS)
    assert describe_readings("E[ln(q(A | B))] <= 0", context) == [
        "for A, B random, q distribution, q(A | B) > 0: E[ln(q(A | B))] <= 0"
    ]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("for x in R^1001: norm(x) >= 0", "dimension of more than the limit of 1,000"),
        ("norm([" + "1, " * 1001 + "1]) > 0", "dimension of more than the limit of 1,000"),
        ("integral(" * 33 + "x" + ", x, 0, 1)" * 33 + " > 0", "limit of 32"),
        ("for x in R^d: " + "norm(grad(" * 10 + "norm(x)" + ", x))" * 10 + " > 0", "10,000"),
    ],
    ids=["dimension", "literal", "binders", "gradients"],
)
def test_limits_cover_typed_notation(text, limit):
    with pytest.raises(LimitError, match=limit):
        read_statement(text)
