"""A paper's formula is read as its author means it, or with a caveat that says what is in doubt."""

import pytest
from golden_cases import read_cases

from mplproof.core.caveats import Provenance
from mplproof.core.expressions import Variable
from mplproof.core.source import Excerpt
from mplproof.core.types import INTEGER, REAL, FunctionType, MatrixType, RandomType, SequenceType, VectorType
from mplproof.elaboration import caveat_codes
from mplproof.elaboration.papers import elaborate, get_name, read_declaration, retype
from mplproof.elaboration.symbol_table import EMPTY_TABLE, Symbol
from mplproof.elaboration.usage import collect_usage
from mplproof.syntax.clauses import parse_formula
from mplproof.syntax.printers.plain import format_plain
from mplproof.syntax.tree import Chain

KNOWN_CODES = {
    *caveat_codes.UNREAD_CODES,
    *caveat_codes.GENERALIZING_CODES,
    *caveat_codes.SPECIALIZING_CODES,
    *caveat_codes.AMBIGUOUS_CODES,
}
D, M, N = map(Variable, "dmn")


def parse_trees(text):
    return [clause.tree for clause in parse_formula(Excerpt(text))]


def elaborate_last_clause(text):
    """Return the readings of the last clause of `text`, with the earlier ones as declarations."""
    *declarations, last = trees = parse_trees(text)
    table = collect_usage(trees)
    for chain in declarations:
        table = table.declare(*read_declaration(chain, table)) if isinstance(chain, Chain) else table
    return elaborate([last], table)


def describe_readings(text):
    lines = []
    for reading in elaborate_last_clause(text):
        (formula,) = reading.formulas
        codes = [f"[{caveat.code}]" for caveat in formula.caveats]
        lines.append(" ".join([*map(format_plain, formula.expressions), *codes]))
        assert {caveat.code for caveat in formula.caveats} <= KNOWN_CODES
    return lines


@pytest.mark.parametrize(("text", "expected"), read_cases("papers.txt"))
def test_readings_and_caveats(text, expected):
    assert describe_readings(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"x, y \in \mathbb{R}^d", {"d": INTEGER, "x": VectorType(D), "y": VectorType(D)}),
        (
            r"A_t \in \mathbb{R}^{m \times n}",
            {"m": INTEGER, "n": INTEGER, "A_": SequenceType(MatrixType(M, N))},
        ),
        (r"f \colon \mathbb{R}^d \to \mathbb{R}", {"d": INTEGER, "f": FunctionType((VectorType(D),), REAL)}),
        (r"X \sim \mathcal{N}(0, 1)", {"X": RandomType()}),
        (r"i = 1, \dots, n", {"i": INTEGER}),
        (r"x \in \mathcal{X}", {}),
    ],
)
def test_declarations(text, expected):
    (chain,) = parse_trees(text)
    assert {symbol.name: symbol.type for symbol in read_declaration(chain, EMPTY_TABLE)} == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (r"\hat w", "w_hat"),
        ("x_{t+1}", "x_"),
        (r"\sigma_{\max}", "sigma_max"),
        ("f(x)", "f"),
        ("x + 1", None),
    ],
)
def test_name_of_a_subject(text, name):
    assert get_name(*parse_trees(text)) == name


def test_mismatch_names_both_shapes_and_its_span():
    text = r"A \in \mathbb{R}^{m \times n}, x \in \mathbb{R}^m, 0 \le \|A x\|"
    (mismatch,) = elaborate_last_clause(text)[0].formulas[0].mismatches
    assert (mismatch.left, mismatch.right, mismatch.provenance) == (
        MatrixType(M, N),
        VectorType(M),
        Provenance.STATED,
    )
    assert text[slice(*mismatch.location.span)] == "A x"


def test_each_type_has_its_provenance():
    table = EMPTY_TABLE.declare(
        Symbol("x", VectorType(D), Provenance.ANNOTATED), Symbol("x", REAL, Provenance.STATED)
    )
    (reading,) = elaborate(parse_trees(r"\langle x, y \rangle \le c \, g(\mathbf{z})"), table)
    provenances = {name: reading.symbols[name].provenance for name in ("x", "y", "z_bf")}
    assert provenances == {"x": Provenance.ANNOTATED, "y": Provenance.INFERRED, "z_bf": Provenance.DEFAULT}
    assert reading.symbols["y"].type == VectorType(D)


def test_separately_elaborated_formulas_get_one_typing():
    trees = parse_trees(r"y = A x, \quad \|y\| \le \|x - z\|, \quad z^\top A z \ge 0")
    expressions = [elaborate([tree], EMPTY_TABLE)[0].formulas[0].expressions[0] for tree in trees]
    symbols = retype(expressions, EMPTY_TABLE).symbols
    size = symbols["x"].type.size
    assert [symbols[name].type for name in "yzA"] == [
        VectorType(size),
        VectorType(size),
        MatrixType(size, size),
    ]


def test_uninterpreted_term_has_one_name_at_every_index():
    (reading,) = elaborate(
        parse_trees(r"\lceil a \otimes b_i \rceil \le \lceil a\otimes b_j\rceil"), EMPTY_TABLE
    )
    left, right = (side.args[0] for side in reading.formulas[0].expressions[0].args)
    assert left.args[0] == right.args[0]
    assert (left.args[1:], right.args[1:]) == ((Variable("i"),), (Variable("j"),))
