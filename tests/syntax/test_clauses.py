"""A paper's formula splits into clauses at its punctuation, prose and rows."""

import pytest

from mplproof.core.source import Excerpt
from mplproof.syntax.clauses import parse_formula, split_chain
from mplproof.syntax.tree import Chain, Error, walk_tree


def describe_clauses(text):
    """Return the connective, the prose, and the sides and relation kinds of each clause of `text`."""
    descriptions = []
    for clause in parse_formula(Excerpt(text)):
        parts = [clause.tree.text]
        if isinstance(clause.tree, Chain):
            parts = [clause.tree.sides[0].text]
            for relation, side in zip(clause.tree.relations, clause.tree.sides[1:], strict=True):
                parts += [relation.kind, side.text]
        descriptions.append((clause.connective, clause.words, *parts))
    return descriptions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"a &= b \label{x} \\ &\le c.", [("", "", "a", "=", "b", "<=", "c")]),
        (r"a &= b \\ c &= d", [("", "", "a", "=", "b"), ("row", "", "c", "=", "d")]),
        (r"a &= b \\ -c &= d", [("", "", "a", "=", "b"), ("row", "", "-c", "=", "d")]),
        (r"a &= b \\ &\quad + c", [("", "", "a", "=", r"b \\ &\quad + c")]),
        (
            r"a &= b && \text{by convexity} \\ &= c",
            [("", "", "a", "=", "b", "=", "c"), ("text", "by convexity", "")],
        ),
        (r"= b", [("", "", "", "=", "b")]),
        (r"x, y \in S \implies x := y", [("", "", "x, y", "in", "S"), ("implies", "", "x", ":=", "y")]),
        (r"a_i > 0, \quad i = 1, \dots, n", [("", "", "a_i", ">", "0"), (",", "", "i", "=", r"1, \dots, n")]),
        (r"a \ge 0 \quad \forall t \ge 1", [("", "", "a", ">=", "0"), ("for", "", "t", ">=", "1")]),
        (r"f \colon A \to B", [("", "", "f", ":", "A", "->", "B")]),
        (r"a = b \text{ where } b < 1", [("", "", "a", "=", "b"), ("text", "where", "b", "<", "1")]),
        (r"a \overset{\text{def}}{=} b \stackrel{(i)}{\le} c", [("", "", "a", ":=", "b", "<=", "c")]),
        (
            r"a \overset{d}{=} b \le_p c \not\in S",
            [("", "", "a", "relation", "b", "relation", "c", "notin", "S")],
        ),
    ],
)
def test_clauses(text, expected):
    assert describe_clauses(text) == expected


def test_unbalanced_side_spoils_only_its_own_link():
    (clause,) = parse_formula(Excerpt("a = b = (c + d"))
    has_error = [
        any(isinstance(node, Error) for node in walk_tree(link)) for link in split_chain(clause.tree)
    ]
    assert has_error == [False, True]


@pytest.mark.parametrize("text", ["(" * 200 + "x" + ")" * 200, "x + " * 6000 + "x"], ids=["depth", "length"])
def test_formula_past_a_limit_is_an_error_node(text):
    (clause,) = parse_formula(Excerpt(text))
    assert "limit" in clause.tree.message
