"""What is printed reads back as the same tree, and typesets."""

import json
from collections import defaultdict
from fractions import Fraction

import pytest
import typst as compiler
from hypothesis import given, settings
from hypothesis import strategies as st

from mplproof.core.expressions import PI, Apply, E, Number, Variable, make_call, make_relation
from mplproof.core.operators import FUNCTIONS, SCALAR_COMPARATORS, Category, Operator
from mplproof.core.types import REAL
from mplproof.elaboration.reader import Context, read_formula, read_statement
from mplproof.syntax.printers.base import find_marks
from mplproof.syntax.printers.latex import format_latex
from mplproof.syntax.printers.plain import format_plain
from mplproof.syntax.printers.typst import format_typst
from mplproof.syntax.printers.unicode import format_unicode

NAMES = ["x", "d", "H", "alpha", "gamma", "lam", "x_1", "L_tilde", "k_plus", "w_supt", "c_hat_tplus1_star"]
CONTEXT = Context("2", variables=dict.fromkeys(NAMES, REAL))
x, k = Variable("x"), Variable("k")


def make_flat(operator, parts):
    """A built tree prints (a + b) + c without its brackets."""
    return make_call(
        Operator(operator), *(parts[0].args if parts[0].operator == operator else parts[:1]), *parts[1:]
    )


def extend_trees(trees):
    several = st.lists(trees, min_size=2, max_size=3)
    return st.one_of(
        st.builds(make_flat, st.sampled_from(["add", "mul"]), several),
        st.builds(make_call, st.just(Operator.NEG), trees),
        st.builds(
            make_call, st.sampled_from(["div", "pow", "binomial", "KL", "min"]).map(Operator), trees, trees
        ),
        st.builds(
            make_call,
            st.sampled_from([name for name, n in FUNCTIONS.items() if n == 1 and name != "H"]),
            trees,
        ),
        st.builds(
            lambda f: make_call(Operator.DIFF, f * x if f.operator == Operator.VARIABLE else f, x), trees
        ),
        st.builds(
            lambda op, f, high: make_call(Operator(op), f, k, 1, high),
            st.sampled_from(["sum", "prod"]),
            trees,
            trees,
        ),
    )


LEAVES = st.one_of(st.sampled_from([*map(Variable, NAMES), PI, E]), st.integers(0, 120).map(Number))
TREES = st.recursive(LEAVES, extend_trees, max_leaves=8)
CHAINS = st.builds(make_relation, TREES, st.sampled_from(SCALAR_COMPARATORS), TREES)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(CHAINS)
def test_print_then_read_is_the_identity(chain):
    for printer in (format_plain, format_unicode, format_latex):
        assert chain in read_formula(printer(chain), CONTEXT)
    if not chain.free_variables & {"gamma", "d"}:  # `gamma(x)` and `d` have a second meaning
        assert len(read_formula(format_plain(chain), CONTEXT._replace(variables={"lam": REAL}))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "(a + b) + c",
        "(a*b)*c",
        "a - (b - c)",
        "a/(b*c)",
        "(-a)^2",
        "-a^2",
        "(a^b)^c",
        "a*(-b)",
        "-(-a)",
        "0.50",
    ],
)
def test_written_brackets_and_digits_stay(text):
    assert format_plain(read_formula(text)[0]) == text


def test_any_rational_prints_exactly():
    half, minus = Number(Fraction(1, 2)), Number(Fraction(-3, 4))
    assert format_plain(half**x + minus * x - x / half + minus) == "(1/2)^x + (-3/4)*x - x/(1/2) - 3/4"
    assert format_plain(Number(-2) ** Number(-2) - Number(-2)) == "(-2)^(-2) - (-2)"
    assert format_plain(Number(10**5000)) == "1" + "0" * 5000
    assert format_plain(Number(Fraction(3), None, "0.5")) == "3"
    assert format_plain(Apply(Operator.POLYGAMMA, (x,), order=2)) == "psi''(x)"


def test_deep_formulas_print():
    for text in ("x^" * 100 + "x > 0", "for X random: " + "E[" * 100 + "X" + "]" * 100 + " > 0"):
        (statement,) = read_statement(text)
        assert all(
            len(printer(statement)) > 200
            for printer in (format_plain, format_unicode, format_latex, format_typst)
        )


def test_the_derivative_of_a_product_has_brackets():
    derivative = make_call(Operator.DIFF, Variable("x") * Variable("y"), Variable("x"))
    assert format_latex(derivative) == r"\frac{\partial}{\partial x} (x y)"
    assert format_typst(derivative) == "frac(∂, ∂ x) (x y)"


def test_marks():
    (statement,) = read_statement("a + 2*b <= ln(c)")
    assert format_plain(statement, find_marks(statement, 1, 3)) == "a «+» 2*b <= ln(c)"
    assert format_plain(statement, find_marks(statement, 1, 5, 3)) == "a + «2*b» <= ln(c)"
    assert format_plain(statement, find_marks(statement, 1, 12, 2)) == "a + 2*b <= «ln(c)»"
    assert format_latex(statement, [(statement.claim, 0)]) == r"a + 2 b \mathrel{\color{red}{\le}} \ln(c)"


# The operators that the types of their operands tell apart.
SAME_NOTATION = {
    frozenset(group)
    for group in (
        (Operator.MUL, Operator.MATMUL),
        (Operator.POW, Operator.MATRIX_POWER),
        (Operator.SQRT, Operator.MATRIX_SQRT),
        (Operator.ABS, Operator.CARDINALITY),
        (Operator.GRADIENT, Operator.JACOBIAN),
    )
}
STATEMENTS = [
    r"for n in N, \tilde{L}_i^* \in (0, 1): "
    r"\sum_{k=1}^n \binom{n}{k} |L'| \lceil y \rceil! \ne \frac{d}{dy} \log_2 y",
    r"\bar{a} \hat{a} \check{a} \vec{a} \dot{a} \underline{a} \mathbf{a} "
    r"\mathcal{A} \mathfrak{a} \mathbb{A} < a^\dagger",
    "for lam > 0: erf(lam) + asinh(e) + gamma(pi) + prod(KL(p, k), k, 1, 2) > sqrt(floor(x_max))^(-1)",
    "for X -> Y -> Z, X ~ Z: sqrt(I(X; Y | Z))/H(X, Y) >= E[abs(X)*P(X | Y) | Z] + Pr[X > 0, Y < 1 | Z = 1]",
    "for X, Y random, q distribution, f function: E[q(X | Y)*f(X, 1)*indicator(X = Y)] >= Var[X]",
    "for p, q in simplex(n), a in Z^n: KL(p, q) >= sum(a[i + 1]*a_i^2, i, 1, n)",
]


@pytest.mark.parametrize("text", STATEMENTS)
@pytest.mark.parametrize("printer", [format_plain, format_latex])
def test_whole_statements_read_back(text, printer):
    (statement,) = read_statement(text, Context("2"))
    (again,) = read_statement(printer(statement), Context("2"))
    assert (dict(again.variables), *again[1:]) == (dict(statement.variables), *statement[1:])


def make_example(operator):
    """Return `operator` on arguments of the form that it requires, with 7 among them if it takes any."""
    seven, row = Number(7), make_call(Operator.LIST, 7, 1)
    special_arguments = {
        Operator.MATRIX: [row, row],
        Operator.TABLE: [make_call(Operator.LIST, row, row, row)],
        **dict.fromkeys((Operator.ENTRY, Operator.APPLY), (x, seven)),
        **dict.fromkeys((Operator.JOINT, Operator.LIST, Operator.REALS), (seven,)),
    }
    arguments = special_arguments.get(operator, [seven, k, x, x][: operator.min_arity])
    return make_call(operator, *arguments)


@pytest.mark.parametrize("printer", [format_plain, format_unicode, format_latex, format_typst])
def test_every_operator_has_a_form_of_its_own(printer):
    operators = set(Operator) - {Operator.NUMBER, Operator.VARIABLE, Operator.RELATION, Operator.STATEMENT}
    operators_by_text = defaultdict(set)
    for operator in operators:
        text = printer(make_example(operator))
        assert "7" in text or operator.max_arity == 0
        operators_by_text[text].add(operator)
    ambiguous = {frozenset(group) for group in operators_by_text.values() if len(group) > 1}
    assert ambiguous <= SAME_NOTATION


def test_latex_has_nothing_that_markdown_would_take():
    for text in STATEMENTS:
        printed = format_latex(read_statement(text)[0])
        assert not any(piece in printed for piece in ("<", ">", "|", "*", r"\,", r"\{", "operatorname"))


def test_typst_sets_every_construction():
    statements = [read_statement(text)[0] for text in STATEMENTS]
    formulas = [format_typst(each, [(each.claim, 0), (each.claim.args[0], None)]) for each in statements]
    row = make_call(
        Operator.LIST,
        make_call(Operator.LIST, 0, 1),
        make_call(Operator.LIST, 2),
        make_call(Operator.LIST, 3),
    )
    compound = [
        each for each in Operator if each.category is not Category.LEAF and each is not Operator.RELATION
    ]
    formulas += [format_typst(make_example(operator)) for operator in compound]
    formulas += [format_typst(Variable("opaque0", text='a"#panic()\\'))]
    formulas += [format_typst(make_call(Operator.TABLE, row)), format_typst(Variable('a"#panic()'))]
    source = b'#for formula in json(bytes(sys.inputs.all)) [#eval(formula, mode: "math") \\ ]'
    pdf = compiler.compile(source, sys_inputs={"all": json.dumps(formulas)}, ignore_system_fonts=True)
    assert pdf.startswith(b"%PDF")
