"""Expressions as Typst mathematics. A user's text only gets into it as letters, digits or a string, never as
code.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.syntax.notation import GREEK
from mplproof.syntax.printers.base import Mark, fill_template
from mplproof.syntax.printers.typeset import Typesetter


class TypstPrinter(Typesetter):
    spellings: ClassVar = {
        **{"*": "dot.op", ",": ", thick ", ":": " colon quad ", "signature": " colon ", "times": "times"},
        **{"E": "EE", "Var": 'op("Var")', "Cov": 'op("Cov")', "|": " mid(|) ", ";": r"\; "},
        **{"prec": "≺", "preceq": "⪯", "succ": "≻", "succeq": "⪰", "approx": "≈"},
        **{"mapsto": " ↦ ", "implies": " ⟹ "},
    }
    forms: ClassVar = {
        **{accent: f"{accent}(#0)" for accent in ("tilde", "hat", "dot", "breve", "cal", "bb", "frak")},
        **{"bar": "overline(#0)", "under": "underline(#0)", "check": "caron(#0)", "vec": "arrow(#0)"},
        **{"bf": "bold(#0)", "ddot": "dot.double(#0)", "star": "⋆", "plus": "+", "minus": "-", "prime": "′"},
        **{"dagger": "†", "circ": "∘", "top": "⊤", "inverse": "-1", "half": r"1\/2"},
        **{"word": '"#0"', "function": 'op("#0")', "subscript": "#0_(#1)", "pow": "#0^(#1)"},
        **{"pi": "π", "e": "upright(e)", "H": "H", "KL": 'D_("KL")', "gamma": "Γ", "log2": "log_(2)"},
        **{"parallel": "∥", "infinity": "∞", "div": "frac(#0, #1)", "binomial": "binom(#0, #1)"},
        **{name: f"{name}(#0)" for name in ("sqrt", "abs", "floor", "ceil", "norm")},
        **{"card": "abs(#0)", "pnorm": "norm(#0)_(#1)", "opnorm": "norm(#0)_(2)", "inner": "lr(⟨ #0, #1 ⟩)"},
        **{"hadamard": "#0 ⊙ #1", "identity": "I_(#0)", "ones": "bold(1)_(#0)"},
        **{"lambda_max": "λ_(max)", "lambda_min": "λ_(min)"},
        **{"sum": "sum_(#0=#1)^(#2)", "prod": "product_(#0=#1)^(#2)"},
        **{
            "sum_over": "sum_(#0)",
            "prod_over": "product_(#0)",
            "max_over": "max_(#0)",
            "min_over": "min_(#0)",
        },
        **{name: f'op("{name}", limits: #true)_(#0)' for name in ("sup", "inf", "argmax", "argmin")},
        **{"limit": "lim_(#0)", "integral": "integral_(#0)^(#1)", "integral_over": "integral_(#0)"},
        **{"differential": "dif #0", "gradient": "∇", "hessian": "∇^(2)", "diff": "frac(∂, ∂ #0) #1"},
        **{"interval": "[#0, #1]", "range": "{#0, ..., #1}", "unbounded range": "{#0, ...}"},
    }

    def format_greek(self, name: str) -> str:
        return GREEK[name]

    def format_words(self, text: str) -> str:
        return f' "{text}" '

    def format_number_set(self, letter: str) -> str:
        return letter * 2

    def format_array(self, rows: Sequence[Sequence[str]], is_cases: bool) -> str:
        if is_cases:
            return f"cases({', '.join([' quad & '.join(row) for row in rows])})"
        return f"mat({'; '.join([', '.join(row) for row in rows])})"

    def format_source(self, template: str, arguments: list[str]) -> str:
        pieces = re.split(r"#([0-9])", template)
        texts = [
            json.dumps(piece, ensure_ascii=False) if index % 2 == 0 else fill_template(f"#{piece}", arguments)
            for index, piece in enumerate(pieces)
            if piece
        ]
        return " ".join(texts)

    def highlight(self, text: str, role: str) -> str:
        math_class = {"operand": "normal", "operator": "binary", "relation": "relation"}[role]
        return f'class("{math_class}", #text(fill: rgb("#d1242f"))[${text}$] )'


def format_typst(formula: Expr | Statement, marks: Iterable[Mark] = ()) -> str:
    return TypstPrinter(marks).format_formula(formula)
