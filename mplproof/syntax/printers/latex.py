"""Expressions as LaTeX that GitHub renders, and that reads back."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.syntax.notation import ACCENTS, make_word_set
from mplproof.syntax.printers.base import Mark, fill_template
from mplproof.syntax.printers.typeset import Typesetter

_STANDARD_FUNCTIONS = make_word_set("ln log exp min max sin cos tan sinh cosh tanh arcsin arccos arctan det")
_TALL_COMMANDS = (r"\frac", r"\binom", r"\sum", r"\prod", r"\int", r"\begin", "^")


class LatexPrinter(Typesetter):
    # Markdown would take `<` for a tag, `|` for the end of a cell, and `\,` or `\{` for an escape.
    spellings: ClassVar = {
        **{"<": r"\lt", ">": r"\gt", "<=": r"\le", ">=": r"\ge", "!=": r"\ne", "*": r"\cdot"},
        **{name: f"\\{name}" for name in ("prec", "preceq", "succ", "succeq", "approx", "times")},
        **{"|": r" \mid ", "{": r"\lbrace ", "}": r" \rbrace", "E": r"\mathbb{E}", "Pr": r"\Pr"},
        **{"Var": r"\mathrm{Var}", "Cov": r"\mathrm{Cov}", "in": r" \in ", "subset": r" \subset "},
        **{":": r" \colon \quad ", "signature": r" \colon ", "->": r" \to ", "mapsto": r" \mapsto "},
        "implies": r" \implies ",
    }
    forms: ClassVar = {
        **{accent: f"{command}{{#0}}" for command, accent in reversed(ACCENTS.items()) if command[0] == "\\"},
        **{mark: f"\\{mark}" for mark in ("star", "prime", "dagger", "circ", "top")},
        **{"plus": "+", "minus": "-", "inverse": "-1", "half": "1/2"},
        **{"word": r"\mathrm{#0}", "function": r"\mathrm{#0}", "subscript": "#0_{#1}", "pow": "#0^{#1}"},
        **{name: f"\\{name}" for name in _STANDARD_FUNCTIONS},
        **{"pi": r"\pi", "e": r"\mathrm{e}", "H": "H", "KL": r"D_{\mathrm{KL}}", "gamma": r"\Gamma"},
        **{"log2": r"\log_{2}", "parallel": r"\parallel", "infinity": r"\infty"},
        **{"div": r"\frac{#0}{#1}", "sqrt": r"\sqrt{#0}", "binomial": r"\binom{#0}{#1}"},
        **dict.fromkeys(("abs", "card"), r"\left\lvert #0 \right\rvert"),
        "floor": r"\left\lfloor #0 \right\rfloor",
        "ceil": r"\left\lceil #0 \right\rceil",
        "norm": r"\left\lVert #0 \right\rVert",
        "pnorm": r"\left\lVert #0 \right\rVert_{#1}",
        "opnorm": r"\left\lVert #0 \right\rVert_{2}",
        "inner": r"\left\langle #0, #1 \right\rangle",
        **{"hadamard": r"#0 \odot #1", "identity": "I_{#0}", "ones": r"\mathbf{1}_{#0}"},
        **{"lambda_max": r"\lambda_{\max}", "lambda_min": r"\lambda_{\min}"},
        **{"sum": r"\sum_{#0=#1}^{#2}", "prod": r"\prod_{#0=#1}^{#2}"},
        **{f"{name}_over": f"\\{name}_{{#0}}" for name in ("sum", "prod", "max", "min")},
        **{"sup": r"\sup_{#0}", "inf": r"\inf_{#0}", "argmax": r"\arg\max_{#0}", "argmin": r"\arg\min_{#0}"},
        **{"limit": r"\lim_{#0}", "integral": r"\int_{#0}^{#1}", "integral_over": r"\int_{#0}"},
        **{"differential": r"\mathrm{d} #0", "gradient": r"\nabla", "hessian": r"\nabla^{2}"},
        "diff": r"\frac{\partial}{\partial #0} #1",
        **{"interval": "[#0, #1]", "range": r"\lbrace #0, \dots, #1 \rbrace"},
        "unbounded range": r"\lbrace #0, \dots \rbrace",
    }

    def format_greek(self, name: str) -> str:
        return f"\\{name}"

    def format_words(self, text: str) -> str:
        return rf"\text{{{text}}}"

    def format_number_set(self, letter: str) -> str:
        return rf"\mathbb{{{letter}}}"

    def parenthesize(self, text: str) -> str:
        is_tall = any(command in text for command in _TALL_COMMANDS)
        return rf"\left({text}\right)" if is_tall else f"({text})"

    def format_square_brackets(self, text: str) -> str:
        return rf"\left[{text}\right]"

    def format_array(self, rows: Sequence[Sequence[str]], is_cases: bool) -> str:
        environment, body = (
            "cases" if is_cases else "pmatrix",
            r" \cr ".join([" & ".join(row) for row in rows]),
        )
        return rf"\begin{{{environment}}} {body} \end{{{environment}}}"

    def format_source(self, template: str, arguments: list[str]) -> str:
        return fill_template(
            template, [f"{{{text}}}" if text[-1:].isalpha() and len(text) > 1 else text for text in arguments]
        )

    def highlight(self, text: str, role: str) -> str:
        spacing = {"operand": "", "operator": r"\mathbin", "relation": r"\mathrel"}[role]
        return rf"{spacing}{{\color{{red}}{{{text}}}}}"


def format_latex(formula: Expr | Statement, marks: Iterable[Mark] = ()) -> str:
    return LatexPrinter(marks).format_formula(formula)
