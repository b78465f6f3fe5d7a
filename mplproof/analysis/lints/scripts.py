"""Scripts that TeX does not typeset as they were meant."""

import re
from collections.abc import Iterator

from mplproof.analysis.lints.splices import Splice, make_diagnostic, quote_text
from mplproof.analysis.lints.steps import ReadChain
from mplproof.core.claims import Diagnostic
from mplproof.core.source import Location

_UNBRACED_SUPERSCRIPT = re.compile(
    r"""
      (?<!\\)\^\s*(?P<bracket>\([^()]*\))
    | (?:(?<![A-Za-z\\_])e|(?<![_\d])\d+)\^(?P<negative>-(?:\d+|[a-z]\b))
    | (?<!\\)\^(?P<digits>\d{2,})(?![\d.]*\s*\^)
    """,
    re.VERBOSE,
)
_BRACES_WITHOUT_SIGN = re.compile(
    r"(?P<operator>\\(?:sum|prod|lim))(?=\{\s*[a-z]\s*(?:=|\\in\b|\\to\b))|(?<![A-Za-z\\_^])e(?=\{\s*-[^}])"
)


def find_unbraced_superscripts(chain: ReadChain) -> Iterator[Diagnostic]:
    tree, excerpt = chain.clause.tree, chain.clause.tree.excerpt
    for match in _UNBRACED_SUPERSCRIPT.finditer(excerpt.text, tree.start, tree.end):
        group = match.lastgroup or ""
        script, span = match[group], match.span(group)
        if not excerpt.run_at(span[0]).typed or (group == "digits" and not _follows_number(match)):
            continue
        message = f"TeX raises only the {quote_text(script[0])} of {quote_text(script)}"
        location = Location(excerpt, span, span)
        if group == "bracket":
            yield make_diagnostic("unbraced-superscript", message, location)
        else:
            summary = f"write {quote_text(f'{{{script}}}')} for {quote_text(script)}"
            yield make_diagnostic(
                "unbraced-superscript", message, location, summary, [Splice(excerpt, span, script)]
            )


def _follows_number(match: re.Match[str]) -> bool:
    """Return whether the base is a number: `x^22` may be `x^2` times 2, but `2^10` is not `2^1` times 0."""
    return bool(re.search(r"(?<![_\d])\d+$", match.string[max(0, match.start() - 20) : match.start()]))


def find_lost_script_signs(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report the braces of `\\sum{i=1}^n` and `e{-x}`, which lack their `_` or `^`."""
    tree, excerpt = chain.clause.tree, chain.clause.tree.excerpt
    for match in _BRACES_WITHOUT_SIGN.finditer(excerpt.text, tree.start, tree.end):
        sign, span = "_" if match["operator"] else "^", match.span()
        if excerpt.run_at(span[0]).typed and excerpt.run_at(span[0]) == excerpt.run_at(span[1]):
            message = f"the braces after {quote_text(match[0])} are not a script"
            splice = Splice(excerpt, span, match[0] + sign)
            yield make_diagnostic(
                "lost-script", message, Location(excerpt, span, span), f"insert `{sign}`", [splice]
            )
