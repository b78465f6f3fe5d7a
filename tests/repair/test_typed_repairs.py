"""Each kind of typo in a typed claim is undone in the author's own text."""

import pytest

from mplproof import check
from mplproof.core.typecheck import check_statement
from mplproof.elaboration.reader import read_statement
from mplproof.repair.mutations.base import CLAIM_PATH, make_statement_tree
from mplproof.repair.mutations.enumeration import generate_mutations
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.ranking.homogeneity import count_scaling_symmetries

MATRICES = r"for A, B \in \mathbb{R}^{n \times n}"


@pytest.mark.parametrize(
    ("template", "typo", "correction"),
    [
        (MATRICES + r": (A B)^\top = #", r"A^\top B^\top", r"B^\top A^\top"),
        (MATRICES + r": \mathrm{tr}(A^T B) = \mathrm{tr}(B #)", "A", "A^T"),
        ("for x, y in R^d: norm(x + y)^2 = norm(x)^2 + 2*inner(x, y) + #", "norm(y)", "norm(y)^2"),
        (
            r"for a \in \mathbb{R}^{\mathbb{N}}, n \in \mathbb{N}: \sum_{k=0}^n (a_{k+1} - a_k) = # - a_0",
            "a_n",
            "a_{n + 1}",
        ),
        (r"for X, Y \text{ random}#: \mathbb{E}[X Y] = \mathbb{E}[X] \mathbb{E}[Y]", "", r", X \perp Y"),
        ("for X, Y random: H(X, Y) = H(X) + #", "H(Y)", "H(Y | X)"),
        (r"for |r| < 1: \sum_{k=#}^\infty r^k = \frac{1}{1 - r}", "1", "0"),
        (r"n \ln n = #(n^2) \text{ as } n \to \infty", r"\Theta", "O"),
    ],
)
def test_the_correction_is_offered_as_an_edit(find_repairs, apply_edits, template, typo, correction):
    mistyped, expected = template.replace("#", typo), template.replace("#", correction)
    repairs = {each.text: each for each in find_repairs(mistyped)}
    assert apply_edits(mistyped, repairs[expected].edits) == expected


def test_a_link_of_a_paper_is_edited_in_its_file(tmp_path):
    link = r"\[ \|x - y\|^2 = \|x\|^2 + 2 \langle x, y \rangle + \|y\|^2 \]"
    path = tmp_path / "paper.tex"
    path.write_text(f"For all $x, y \\in \\mathbb{{R}}^d$,\n{link}\n", encoding="utf-8")
    (result,) = [each for each in check(path, quick=True, cache=False, jobs=1) if each.repairs]
    edits = [(each.edits[0].line, each.edits[0].old, each.edits[0].new) for each in result.repairs[:1]]
    assert edits == [(2, "+", "-")]


@pytest.mark.parametrize(
    "text",
    [
        "for A in R^(m x n), x in R^n, b in R^m: grad(norm(A*x - b)^2, x) = 2*A^T*(A*x - b)",
        "for n in N: sum(2*k + 1, k, 0, n) - n = n^2",
    ],
)
def test_every_mutation_is_well_typed(text):
    statement = read_statement(text)[0]
    mutations = list(generate_mutations(statement.claim, Inventory(statement), CLAIM_PATH))
    assert len(mutations) > 100
    for mutation in mutations:
        check_statement(statement._replace(claim=mutation.apply_to_claim(statement.claim)))


@pytest.mark.parametrize(("bound", "expected"), [("Var(X)/c^2", 1), ("Var(X)/c", 0)])
def test_scaling_symmetries_are_counted(bound, expected):
    statement = read_statement(f"for X random, c > 0: Pr[abs(X - E[X]) >= c] <= {bound}")[0]
    assert count_scaling_symmetries(make_statement_tree(statement), frozenset("Xc")) == expected
