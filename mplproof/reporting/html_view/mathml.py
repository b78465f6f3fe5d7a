"""Typesets expressions as MathML, which browsers render with no script and no network."""

import html
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from mplproof.core.expressions import Expr
from mplproof.syntax.printers.latex import format_latex
from mplproof.syntax.printers.plain import format_plain

# An uninterpreted term carries a user's LaTeX, so only presentation attributes are kept.
_ALLOWED_ATTRIBUTES = frozenset(
    ("mathvariant", "stretchy", "fence", "form", "linethickness", "width", "accent", "movablelimits")
)


def _serialize_element(element: Element) -> str:
    attributes = "".join(
        f' {name}="{html.escape(value)}"' for name, value in element.items() if name in _ALLOWED_ATTRIBUTES
    )
    text = html.escape(html.unescape(element.text or ""))  # the converter writes symbols as entities
    return f"<{element.tag}{attributes}>{text}{''.join(map(_serialize_element, element))}</{element.tag}>"


def render_formula(formula: Expr) -> str:
    """Return `formula` as MathML or, if the converter rejects its LaTeX, as plain text."""
    try:
        return _serialize_element(convert_to_element(format_latex(formula)))
    except Exception:  # the converter's exceptions have no common base class
        return f"<code>{html.escape(format_plain(formula))}</code>"
