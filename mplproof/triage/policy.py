"""The one table from a link's caveats to the verdicts that it may receive."""

from collections.abc import Iterable
from enum import IntEnum

from mplproof.core.caveats import Caveat
from mplproof.core.claims import Diagnostic
from mplproof.elaboration.caveat_codes import AMBIGUOUS_CODES, GENERALIZING_CODES, SPECIALIZING_CODES


class Severity(IntEnum):
    """What a caveat rules out. A higher level allows fewer findings."""

    NONE = 0
    # A hypothesis may have been missed: `refuted` needs a link that fails almost everywhere.
    INCOMPLETE = 1
    # It may hold for particular values only: `refuted` needs a step of a calculation that one typo explains.
    CONDITIONAL = 2
    # A term or a type is not known exactly: a counterexample gives at most `suspect`.
    APPROXIMATED = 3
    # Only a special case was read: that it holds says nothing of the link.
    SPECIALIZED = 4
    # It may not be meant as a true statement: no finding at all.
    UNASSERTED = 5
    # It may not mean what it was read as: not `proved`, `follows` or `tested` either.
    MISREAD = 6


def _map_codes(severity: Severity, *codes: str) -> dict[str, Severity]:
    return dict.fromkeys(" ".join(codes).split(), severity)


SEVERITIES = {
    **_map_codes(
        Severity.INCOMPLETE,
        "hypothesis-in-words described-symbol later-reason unused-hypothesis",
        "recalled-reason restricted-range",
    ),
    **_map_codes(
        Severity.CONDITIONAL,
        "negation one-case equation-to-solve hypothetical implication-premise particular-values",
        "negative-values unread-condition related-equation distant-definition not-english loose-wording",
    ),
    **_map_codes(Severity.APPROXIMATED, "approximation", *GENERALIZING_CODES),
    **_map_codes(Severity.SPECIALIZED, *SPECIALIZING_CODES),
    **_map_codes(
        Severity.UNASSERTED,
        "denied convention rough-statement two-valued numerals unit special-point changing-constant",
        "constraint borrowed-side proportional part-of-definition foreign-sentence possibly-modular",
        "condition exercise ambiguous-notation",
    ),
    **_map_codes(
        Severity.MISREAD,
        "not-real-numbers modular-arithmetic other-entropy integer-part dependent-variable",
        *AMBIGUOUS_CODES,
    ),
}


# For each lint that compares values, the caveats that give its symbols another meaning. `near-identity` tries
# the other readings itself, and an edit that makes a step hold for numbers is also needed for matrices.
_OTHER_ARITHMETIC_CODES = frozenset(
    ("modular-arithmetic", "possibly-modular", "integer-part", "dependent-variable", "unit", "denied")
)
_OTHER_READING_CODES = _OTHER_ARITHMETIC_CODES.union(
    ("ambiguous-notation", "ambiguous-reading", "log-base", "end-point"),
    (code for code, severity in SEVERITIES.items() if severity is Severity.MISREAD),
)
_VOIDING_CODES = {
    "near-identity": _OTHER_ARITHMETIC_CODES | {"ambiguous-row"},
    "false-arithmetic": _OTHER_READING_CODES,
    "wrong-closed-form": _OTHER_READING_CODES,
}


def select_diagnostics(diagnostics: Iterable[Diagnostic], caveats: Iterable[Caveat]) -> list[Diagnostic]:
    """Return those of `diagnostics` that none of `caveats` explains."""
    codes = {caveat.code for caveat in caveats}
    return [each for each in diagnostics if codes.isdisjoint(_VOIDING_CODES.get(each.code, ()))]


def get_severity(caveat: Caveat) -> Severity:
    """Return the severity of `caveat`. An unlisted code is taken for the worst."""
    return SEVERITIES.get(caveat.code, Severity.MISREAD)


def find_caveat(
    caveats: Iterable[Caveat], lowest: Severity, highest: Severity = Severity.MISREAD
) -> Caveat | None:
    """Return the first of the most severe `caveats` from `lowest` to `highest`, if there is one."""
    matching = (caveat for caveat in caveats if lowest <= get_severity(caveat) <= highest)
    return max(matching, key=get_severity, default=None)
