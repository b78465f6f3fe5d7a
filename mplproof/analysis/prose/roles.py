"""Splits a sentence into its main clause, its conditions and its definitions.

The words between two formulas drive a small state machine. A subordinator such as "if" or an imperative such
as "let" opens a subordinate clause, and a comma, a subject or a consequence marker returns to the main one.
Whether a formula may serve as a premise is a separate question, which `commitment` answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mplproof.analysis.prose import keywords
from mplproof.analysis.prose.clauses import ClauseRole, MathClause, Remark, Words
from mplproof.analysis.prose.shapes import (
    DEFINING_RELATIONS,
    collect_letters,
    get_call_arguments,
    is_symbol,
)

MAIN, CONDITION, DEFINITION = ClauseRole.MAIN, ClauseRole.CONDITION, ClauseRole.DEFINITION


def _make_markers(role: ClauseRole, is_persistent: bool, *groups: str) -> dict[str, tuple[ClauseRole, bool]]:
    return dict.fromkeys(" ".join(groups).split(), (role, is_persistent))


# The role that each word opens, and whether that outlasts the paragraph.
_MARKERS = {
    **_make_markers(
        DEFINITION,
        True,
        "let letting define defining defined denote denoting denotes where set setting put take taking",
        "choose choosing chose pick picking fix fixing write writing consider considering",
    ),
    **_make_markers(DEFINITION, False, "substituting substitute plugging plug replacing"),
    **_make_markers(CONDITION, True, "assume assuming assumed suppose supposing such satisfying subject"),
    **_make_markers(
        CONDITION,
        False,
        "if when whenever provided unless for with given case cases condition conditions event whether",
        "until while once long at on over under whose regime region constraint constraints require",
        f"requires requiring need needs ensure ensuring {keywords.TIGHTNESS_MARKER}",
    ),
    **_make_markers(
        MAIN,
        False,
        "then have has get gets obtain obtains hence thus therefore so since because yields yield gives",
        "give implies imply implying follows holds note notice noting observe recall know using use used",
        "uses inequality identity fact conclude see becomes find shows leads deduce derive is satisfies",
        "satisfy but moreover furthermore also clearly indeed as bound ensures guarantees show prove",
        "proving showing verify check claim suffices remains want equivalent equivalently",
    ),
}
# These do not end a condition that still lacks its formula: "if we have", "suppose it holds that".
_WEAK_MARKERS = keywords.make_word_set(
    "have has is holds also as but use using find satisfies satisfy bound inequality identity moreover "
    "furthermore"
)
_PREPOSITIONS = keywords.make_word_set("for with at on over under given case cases set long")
_SUBJECTS = keywords.make_word_set("we it this one")
_COORDINATORS = keywords.make_word_set("which and while whereas but otherwise ;")
_QUALIFIERS = keywords.make_word_set("for if when whenever otherwise")
_REASON_MARKERS = keywords.make_word_set("since because using use uses used from due thanks by as recalling")
_UNIVERSAL_DETERMINERS = keywords.make_word_set("all any every each arbitrary")
_CONSEQUENCE_MARKERS = keywords.make_word_set("then hence thus therefore so implies")
_LIST_SEPARATORS = frozenset({",", "and"})


@dataclass(slots=True)
class _State:
    role: ClauseRole
    is_persistent: bool
    is_open: bool = True  # False after a comma, which may have ended the subordinate clause
    is_existential: bool = False
    is_prepositional: bool = False  # only a preposition opened the condition

    def enter(self, role: ClauseRole) -> None:
        self.role, self.is_open, self.is_prepositional = role, True, False


def assign_roles(clauses: Sequence[MathClause], is_assumption: bool = False) -> list[MathClause]:
    """Return `clauses` with their roles. If `is_assumption`, the main clause is assumed and not asserted."""
    state = _State(MAIN, is_persistent=False)
    assigned: list[MathClause] = []
    for clause in clauses:
        previous = assigned[-1] if assigned else None
        if not (previous and _continues_list(previous, clause)):
            _consume_words(state, clause)
        is_calculation = state.role is DEFINITION and _is_calculation(clause, state)
        is_consequent = clause is clauses[-1] and _is_only_consequent(assigned, clause, state)
        if is_calculation or is_consequent or (previous and _ends_condition(previous, clause, state)):
            state.enter(MAIN)
        clause = replace(
            clause,
            role=state.role,
            is_persistent=state.is_persistent,
            is_existential=state.is_existential,
            is_universal=_is_universal(previous, clause),
        )
        if previous and _is_side_condition(assigned, clause):
            clause = replace(clause, role=CONDITION, is_persistent=False, is_universal=True)
        is_assumption = is_assumption or _opens_quantified_assumption(clause)
        if clause.role is MAIN and is_assumption and not _is_reason(previous, clause.before):
            clause = replace(clause, role=CONDITION, is_persistent=True, is_existential=False)
            is_assumption = not clause.chain or _CONSEQUENCE_MARKERS.isdisjoint(clause.after)
        elif clause.role is MAIN:
            clause = replace(clause, is_reason=_is_reason(previous, clause.before))
        else:
            clause = replace(clause, qualified_index=_find_qualified_assertion(assigned, clause.before))
        assigned.append(replace(clause, remark=_classify_remark(assigned, clause)))
    return assigned


def _opens_quantified_assumption(clause: MathClause) -> bool:
    """Return whether `clause` is the quantifier of "assume that for all $x$, $F$"."""
    words = clause.before
    start = max((i for i, word in enumerate(words) if word in ("assume", "suppose", "such")), default=None)
    if (
        start is None
        or words[start + 1 : start + 2] != ("that",)
        or (words[start] == "such" and clause.is_existential)
    ):
        return False
    return clause.is_universal and "for" in words[start + 2 : start + 4]


def _consume_words(state: _State, clause: MathClause) -> None:
    """Advance `state` over the words before `clause`."""
    words = clause.before
    # A preposition governs a formula only from this many words away.
    max_distance = 5 if clause.is_range or not clause.chain else 1 if clause.formula.display else 2
    awaits_formula = words[:1] == ("and",)
    for index, word in enumerate(words):
        previous_word = words[index - 1] if index else ""
        next_word = words[index + 1] if index + 1 < len(words) else ""
        if word in ("exists", "exist") or (previous_word == "there" and word in ("is", "are")):
            state.is_existential = state.role is MAIN or not (state.is_open and awaits_formula)
        elif word in (",", ":", ";"):
            state.is_open, awaits_formula = state.role is MAIN, False
        elif (previous_word, word) == ("so", "that"):
            state.enter(CONDITION if state.role is DEFINITION else MAIN)
            state.is_persistent = True
        elif previous_word == "as" and word in ("soon", "long"):
            state.enter(CONDITION)
            state.is_persistent, awaits_formula = False, True
        elif _opens_restriction(words, index, MAIN if state.is_prepositional else state.role):
            state.enter(CONDITION)
            awaits_formula = True
        elif (previous_word == "let" and word in ("us", "s")) or (word in _SUBJECTS and not awaits_formula):
            state.enter(MAIN)
            awaits_formula = False
        elif word == "and" and not state.is_open:
            awaits_formula = True
        elif word in _MARKERS:
            is_weak = word in _WEAK_MARKERS and state.role is not MAIN and (awaits_formula or word == "is")
            distance = len(words) - index - (next_word in _UNIVERSAL_DETERMINERS)
            is_distant = (
                distance > max_distance
                or next_word in ("most", "least", ",")
                or previous_word in ("look", "looking", "arrive", "arriving")
            )
            extends_condition = word in ("for", "with") and state.role is not MAIN and state.is_open
            if not (is_weak or (word in _PREPOSITIONS and is_distant) or extends_condition):
                role, state.is_persistent = _MARKERS[word]
                state.enter(role)
                state.is_prepositional = word == "with"
                awaits_formula = role is not MAIN and word not in _PREPOSITIONS


def _opens_restriction(words: Words, index: int, role: ClauseRole) -> bool:
    """Return whether `words[index]` restricts what was just named, as in "let x > 0 satisfy"."""
    word, before, after = words[index], words[:index], words[index + 1 :]
    if word in ("satisfy", "satisfies", "obey", "obeys"):
        is_relative_clause = before[-1:] in (("that",), ("which",)) and "," not in before
        return is_relative_clause or (role is not MAIN and set(before) <= {"to", "also", "both"})
    if word in ("have", "has"):
        return role is not MAIN and after[:2] == ("the", "property")
    return role is not MAIN and word == "so" and after[:1] in (("small",), ("large",), ("close",))


def _continues_list(previous: MathClause, clause: MathClause) -> bool:
    """Return whether the comma between them is that of "$a$, $b > 0$", which ends no condition."""
    return clause.before == (",",) and is_symbol(previous.tree) and (clause.is_range or not clause.chain)


def _is_universal(previous: MathClause | None, clause: MathClause) -> bool:
    if not _UNIVERSAL_DETERMINERS.isdisjoint(clause.before[-4:]):
        return True
    return previous is not None and previous.is_universal and _LIST_SEPARATORS.issuperset(clause.before)


def _is_calculation(clause: MathClause, state: _State) -> bool:
    """Return whether a display after "taking logarithms," or "we can write" defines no name."""
    chain, words = clause.chain, clause.before
    if not (chain and clause.formula.display and words) or get_call_arguments(chain.sides[0]) is not None:
        return False
    if not DEFINING_RELATIONS.isdisjoint(clause.relation_kinds) or any(map(is_symbol, chain.sides)):
        return False
    return (words[-1] in ",:" and not state.is_open) or words[-2:] in (("can", "write"), ("may", "write"))


def _ends_condition(previous: MathClause, clause: MathClause, state: _State) -> bool:
    """Return whether `clause`, after a condition, is the assertion although no word says so."""
    is_definition = state.role is DEFINITION and clause.relation_kinds[:1] in (("=",), (":=",))
    if not clause.chain or clause.is_range or is_definition:
        return False
    if previous.qualified_index is not None:  # "A for x < 1, and B for x > 1"
        is_qualified = not _QUALIFIERS.isdisjoint(clause.after[:2])
        return is_qualified and set(clause.before) <= {",", "and", "while", ";"}
    is_same_formula = previous.formula is clause.formula
    if is_same_formula and clause.formula.display and state.is_persistent:
        return False  # a list of constraints
    return (not clause.before and not is_same_formula) or not (
        state.is_open or clause.before[-1:] == ("and",)
    )


def _is_only_consequent(earlier: Sequence[MathClause], clause: MathClause, state: _State) -> bool:
    """Return whether the final `clause` is all that can be the main clause, as in "If $x > 0$, $y > 1$."."""
    is_final = clause.before == (",",) and not clause.after and clause.chain is not None
    if not (is_final and earlier and state.role is CONDITION) or state.is_persistent:
        return False
    opens_sentence = earlier[0].before[:1] in (("if",), ("when",), ("whenever",), ("for",))
    return opens_sentence and not any(other.is_assertion for other in earlier)


def _is_side_condition(earlier: Sequence[MathClause], clause: MathClause) -> bool:
    """Return whether `clause` is a range that only a comma separates from a claim: `A, \\qquad x > 0`."""
    qualified_index = earlier[-1].qualified_index
    assertion = earlier[-1 if qualified_index is None else qualified_index]
    if not (clause.formula is assertion.formula and clause.before == (",",) and clause.is_range):
        return False
    if not (clause.role is MAIN and assertion.is_assertion and clause.chain) or assertion.is_range:
        return False
    is_value = clause.relation_kinds[0] == "=" and "," not in clause.tree.text
    subjects = collect_letters(*filter(is_symbol, clause.chain.sides[:2]))
    return not is_value and not subjects.isdisjoint(collect_letters(assertion.tree))


def _is_reason(previous: MathClause | None, words: Words) -> bool:
    if previous and previous.is_reason and set(words) <= {",", "and", "that"}:
        return True
    markers = [
        word for word in words if word in _REASON_MARKERS or word in (",", "we", "then", "have", "get")
    ]
    return bool(markers) and markers[-1] in _REASON_MARKERS and words[-1] not in ("by", "as")


def _find_qualified_assertion(earlier: Sequence[MathClause], words: Words) -> int | None:
    """Return the index of the assertion that a condition after `words` trails: "A for all x > 0"."""
    for index, clause in reversed(list(enumerate(earlier))):
        is_coordinated = not _COORDINATORS.isdisjoint(words)
        if clause.is_assertion:
            return None if is_coordinated else index
        if clause.chain:
            opens_new_case = is_coordinated and not {"if", "when", "for"}.isdisjoint(words)
            return None if opens_new_case else clause.qualified_index
        words = clause.before + words
    return None


def _classify_remark(earlier: Sequence[MathClause], clause: MathClause) -> Remark | None:
    before = " ".join(clause.before[-6:])
    follows_assertion = any(other.is_assertion for other in earlier)
    is_parenthetical = clause.after[:1] == (")",) or (follows_assertion and not clause.after)
    is_example = is_parenthetical and clause.is_range and keywords.EXAMPLE.search(before)
    if is_example or keywords.TIGHTNESS_MARKER in clause.before:
        return Remark.EXAMPLE
    if earlier and earlier[-1].remark and clause.before in (("and",), ("or",)):
        return earlier[-1].remark
    is_value = clause.chain and clause.relation_kinds == ("=",) and is_symbol(clause.chain.sides[0])
    if not is_value or clause.role is MAIN:
        return None
    context = f"{before} $ {' '.join(clause.after[:6])}"
    if follows_assertion and keywords.TIGHT.search(context):
        return Remark.EXAMPLE
    return Remark.SPECIAL_POINT if keywords.SPECIAL_POINT.search(context) else None
