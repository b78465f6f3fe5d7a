"""The exact verdict and code of each link in small documents, and the effect of annotations."""

import tomllib
from pathlib import Path

import pytest

CASES = [
    pytest.param(case["text"], case["expected"], id=f"{path.stem}-{number}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for number, case in enumerate(tomllib.loads(path.read_text(encoding="utf-8"))["case"], 1)
]
LEMMA_WITH_GAP = r"\begin{equation}\label{gap} g(u) \le u^2 \quad \forall u \end{equation}" + "\n"


def format_verdicts(results):
    return [f"{result.verdict}:{result.code}" if result.code else result.verdict for result in results]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_verdicts(check_paper, text, expected):
    assert format_verdicts(check_paper(text)) == expected


def test_a_verdict_lists_only_the_hypotheses_that_it_uses(check_paper):
    [result] = check_paper("\\begin{lemma}\nLet $y > 5$.\nLet $x > 1$.\nThen $x^2 > x$.\n\\end{lemma}")
    assert [(each.text, each.line) for each in result.claim.assumed] == [("x > 1", 3)]


def test_follows_lists_the_unproved_step(check_paper):
    _, result = check_paper("We know $\\|w\\| \\le B$.\nSo $2\\|w\\|^2 \\le 2B^2$.")
    assert result.verdict == "follows"
    assert [(each.line, each.is_established) for each in result.claim.assumed] == [(1, False)]


@pytest.mark.parametrize("name", ["p.tex", "p.md"])
@pytest.mark.parametrize(
    ("context", "formula", "expected"),
    [
        ("", r"x^2 \le x", "proved"),
        ("", r"\sqrt{a^2} + b = a + b", "proved"),
        ("", r"\log 8 = 3", "proved"),
        ("", r"n^2 \ge n", "proved"),
        ("", r"\hat x_1^2 \le \hat x_1", "proved"),
        (r"Rewards are discounted by $\gamma \ge 0$.", r"\gamma^3 \le \gamma", "proved"),
        ("", r"x^2 - x = 2x - 2", "refuted"),
    ],
)
def test_a_suggested_annotation_has_the_promised_effect(check_paper, name, context, formula, expected):
    [result] = check_paper(f"{context}\n\nSo ${formula}$.", name)
    assert result.verdict == "needs"
    assert ("report it as an error" in result.message) == (expected == "refuted")
    annotation = result.message.split("`")[-2]
    [annotated] = check_paper(f"{context}\n\n{annotation}\nSo ${formula}$.", name)
    assert annotated.verdict == expected


@pytest.mark.parametrize("target", ["3", "p.tex:3-4", "eq:a", "(7)", "proof at 3", "proof of lem", "p.tex"])
def test_side_file_targets(check_paper, target):
    text = "\\begin{lemma}\\label{lem}\\end{lemma}\n\\begin{proof}\n"
    text += "\\[ x^2 > x \\label{eq:a} \\tag{7} \\]\\end{proof}"
    assert format_verdicts(check_paper(text, side_file=f"# a note\n\n{target}: for x > 1\n")) == ["proved"]


def test_by_gives_values_to_a_cited_formula(check_paper):
    step = r"So $g(2t) + g(0) \le 4t^2 + g(0)$."
    text = LEMMA_WITH_GAP + "% mplproof: by \\eqref{gap} with u = 2t\n" + step
    assert check_paper(text)[-1].verdict == "follows"


def test_ignore_silences_one_code(check_paper):
    text = "% mplproof: ignore {}\nSo $2 + 2 = 5$."
    assert format_verdicts(check_paper(text.format("counterexample"))) == ["skipped:silenced"]
    assert format_verdicts(check_paper(text.format("unused-index"))) == ["refuted:counterexample"]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ("presume x > 0", "no known keyword"),
        ("log base 3", "2, e or 10"),
        ("let x", "defines nothing"),
        ("proof: for x > 0", "not in a proof"),
        ("by \\eqref{gone}", "has the label `gone`"),
        ("for x >", "missing"),
    ],
)
def test_an_invalid_annotation_is_an_error_at_its_line(check_paper, annotation, message):
    [error] = [
        each for each in check_paper(f"\n% mplproof: {annotation}\n$x^2 > x$") if each.verdict == "error"
    ]
    assert (message in error.message, error.claim.line) == (True, 2)


def test_a_stale_side_file_is_an_error(check_paper):
    assert check_paper("$x^2 > x$", side_file="7: skip")[0].message == "there is no relation at `7`"


def test_a_markdown_lemma_gives_its_range_to_its_proof_only(check_paper):
    text = "**Lemma 1.** Let $0 < p < 1$.\n\n*Proof.* We have $p^2 < p$. ∎\n\nNow $p^3 < p$."
    assert [result.verdict for result in check_paper(text, "p.md")] == ["proved", "needs"]


def test_a_link_keeps_the_positions_at_which_it_was_typed(check_paper):
    _, result = check_paper(
        "\\def\\sq#1{#1^2}\n\\begin{align}\n 2a &= \\sq{b} \\\\\n   &\\le  c - d\n\\end{align}"
    )
    claim = result.claim
    link = claim.readings[0].claim
    assert claim.id == "p.tex:4"
    assert claim.excerpt.locate(link.location.signs[0][0]) == (4, 5)
    assert claim.excerpt.locate(link.args[1].location.signs[0][0]) == (4, 12)
    assert claim.excerpt.locate(link.args[0].args[0].location.span[0]) == (3, 12)
