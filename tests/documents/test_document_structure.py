"""Blocks, sentences and their attributes."""

import pytest

from mplproof.documents.files import FileLoader
from mplproof.documents.loading import LoadOptions, load_document


@pytest.fixture
def load_text(tmp_path):
    def load(text, name="main.tex"):
        return load_document(tmp_path / name, LoadOptions(loader=FileLoader({tmp_path / name: text})))

    return load


def list_formula_blocks(document):
    return [
        (formula.excerpt.text.strip(), s.block.kind) for s in document.sentences for formula in s.formulas
    ]


def test_words_keep_their_case_and_position(load_text):
    [sentence] = load_text("By Lemma~\\ref{a},\n  base 10 is $x$.").sentences
    assert sentence.words == "by lemma reference , base 10 is"
    assert [(token.text, token.line, token.column) for token in sentence.part_tokens[1:6:4]] == [
        ("Lemma", 1, 4),
        ("10", 2, 8),
    ]
    assert sentence.references_by_part == {2: ["a"]}


def test_restatable_is_a_theorem_of_its_kind(load_text):
    document = load_text(
        r"""\begin{restatable}[Key]{lemma}{key} $1$ \end{restatable} \begin{lemma} $2$ \end{lemma}
        \section{Appendix} \key* \begin{proof} $3$ \end{proof} $4$"""
    )
    assert list_formula_blocks(document) == [
        ("1", "theorem"),
        ("2", "theorem"),
        ("3", "proof"),
        ("4", "section"),
    ]
    theorem = document.sentences[0].block
    assert (theorem.name, theorem.title) == ("Lemma", "Key")
    assert document.sentences[2].block.proves is theorem


@pytest.mark.parametrize(
    "definition",
    [
        r"\newenvironment{proofof}[1]{\begin{proof}[Proof of #1]}{\end{proof}}",
        r"\newenvironment{proofof}[1]{\textbf{Proof of #1.}}{\qed}",
    ],
)
def test_custom_proof_environment_finds_its_theorem(load_text, definition):
    document = load_text(
        definition
        + r"""\begin{lemma}\label{a} $1$ \end{lemma} \begin{lemma} $2$ \end{lemma}
        \begin{proofof}{Lemma~\ref{a}} $3$ \end{proofof} $4$"""
    )
    assert list_formula_blocks(document)[2:] == [("3", "proof"), ("4", "section")]
    assert document.sentences[2].block.proves.labels == ["a"]


def test_containers_keep_their_formulas(load_text):
    document = load_text(
        r"""\begin{algorithmic} \State $1$ \State $2$ \end{algorithmic} \begin{tabular}{c} $3$ \end{tabular}
        \begin{exercise} $4$ \end{exercise} $5$"""
    )
    containers = [sentence.container for sentence in document.sentences if sentence.formulas]
    assert containers == ["algorithm", "algorithm", "table", "exercise", ""]


@pytest.mark.parametrize(
    "text",
    [
        "**Theorem:** Let\n\n$$1$$\n\nThen\n\n$$2$$\n\n**Proof:** So $3$.\n\n∎ $4$",
        "```{prf:theorem}\n:label: a\nLet $1$.\n\nSo $2$.\n```\n\n```{prf:proof}\n$3$\n```\n$4$",
        "## Theorem\n\nLet $1$.\n\nSo $2$.\n\n## Proof\n\n$3$\n\n## Next\n\n$4$",
        '!!! note "Theorem 1"\n    Let $1$.\n\n    So $2$.\n\n::: {.proof}\n$3$\n:::\n\n$4$',
    ],
)
def test_markdown_statements(load_text, text):
    document = load_text(text, "main.md")
    assert list_formula_blocks(document) == [
        ("1", "theorem"),
        ("2", "theorem"),
        ("3", "proof"),
        ("4", "section"),
    ]
    [proof] = [block for block in document.blocks if block.kind == "proof"]
    assert proof.proves.kind == "theorem"


def test_markdown_labels_and_references(load_text):
    document = load_text("$$1$$\n:eqlabel:`a`\n\n$$2$$ (b)\n\nBy :eqref:`a`, {eq}`b` and @eq-c.", "main.md")
    labels = [label for s in document.sentences for formula in s.formulas for label, _ in formula.labels]
    assert labels == ["a", "b"]
    assert document.sentences[-1].references == ["a", "b", "eq-c"]


def test_unmatched_bracket(load_text):
    [warning] = load_text("Take $x \\in [0, 1)$ and $y \\in ]0, 1[$. So\n$[2(a - b)) + 1] = c$.").warnings
    assert (warning.code, warning.token.line, warning.token.column) == ("unmatched-bracket", 2, 11)
