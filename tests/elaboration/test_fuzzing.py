"""No mutation of a valid formula makes the reader or the paper elaborator crash."""

import random

import pytest
from reader_fuzz import check_paper_text, check_statement_text, generate_text


@pytest.mark.parametrize("check", [check_statement_text, check_paper_text])
def test_mutated_formulas_are_read_or_rejected(check):
    generator = random.Random(0)
    for _ in range(600):
        check(generate_text(generator))
