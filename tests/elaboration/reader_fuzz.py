"""Fuzzes the statement reader and the paper elaborator with mutations of valid formulas.

`test_fuzzing.py` runs a short, fixed sample. For a longer run:

    python tests/elaboration/reader_fuzz.py COUNT SEED
"""

import random
import re
import sys

from golden_cases import read_cases

from mplproof.core.source import Excerpt
from mplproof.core.typecheck import check_statement, infer_type
from mplproof.elaboration.papers import elaborate, get_name, read_declaration
from mplproof.elaboration.reader import Context, read_definition, read_hypotheses, read_statement
from mplproof.elaboration.usage import collect_usage
from mplproof.syntax import notation
from mplproof.syntax.clauses import parse_formula
from mplproof.syntax.errors import ReadError
from mplproof.syntax.printers.latex import format_latex
from mplproof.syntax.printers.plain import format_plain
from mplproof.syntax.printers.typst import format_typst
from mplproof.syntax.tree import Chain

PIECE = re.compile(r"\\[A-Za-z]+|\\.|[A-Za-z]{2,}|\S|\s+")
SEEDS = [PIECE.findall(text) for name in ("statements.txt", "papers.txt") for text, _ in read_cases(name)]
FRAGMENTS = [
    *"xyknXYAfge012(){}[]_^+-*/|,<=:'&",
    *[f" {word} " for word in (*notation.SYMBOLS, *notation.KEYWORDS, *notation.ACCENTS)],
    *(
        r"\\",
        r"\left",
        r"\right",
        r"\text{",
        r"\begin{cases}",
        r"\end{cases}",
        "½",
        "²",
        "₁",
        "2e-2",
        "g",
        "r",
    ),
]
CONTEXT = Context("2")
for definition in ("g(x) := x^2", "s_n := 1/n", "r := 1/2y"):
    CONTEXT = CONTEXT.define(read_definition(definition))


def generate_text(generator):
    """Return a seed formula with up to three pieces deleted, inserted, replaced or spliced from another."""
    pieces = list(generator.choice(SEEDS))
    for _ in range(generator.randint(1, 3)):
        index, other = generator.randrange(len(pieces) + 1), generator.choice(SEEDS)
        start = generator.randrange(len(other))
        replacement = generator.choice(
            [[], [generator.choice(FRAGMENTS)], other[start : start + generator.randint(1, 8)]]
        )
        pieces[index : index + generator.randint(0, 2)] = replacement
    return "".join(pieces)


def check_statement_text(text):
    """Assert that `text` gives a `ReadError` located inside it, or well-typed statements that print."""
    statements = ()
    for read in (read_definition, read_hypotheses, read_statement):
        try:
            result = read(text, CONTEXT)
        except ReadError as error:
            start, end = error.location.span
            assert 0 <= start <= end <= len(error.location.excerpt.text), text
        else:
            statements = result if read is read_statement else ()
    for statement in statements:
        check_statement(statement)
        assert all(printer(statement) for printer in (format_plain, format_latex, format_typst))


def check_paper_text(text):
    """Assert that each clause of `text` gives well-typed expressions that print, or a caveat."""
    trees = [clause.tree for clause in parse_formula(Excerpt(text))]
    table = collect_usage(trees)
    for tree in trees:
        get_name(tree, table)
        if isinstance(tree, Chain):
            table = table.declare(*read_declaration(tree, table))
        for reading in elaborate([tree], table):
            types = {name: symbol.type for name, symbol in reading.symbols.items()}
            for expression in (*reading.formulas[0].expressions, *reading.given):
                infer_type(expression, types)
                assert all(printer(expression) for printer in (format_plain, format_latex, format_typst))


if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    generator = random.Random(seed)
    for _ in range(count):
        text = generate_text(generator)
        try:
            check_statement_text(text)
            check_paper_text(text)
        except Exception as error:
            error.add_note(f"input: {text}")
            raise
