"""Decides whether the author asserts or assumes a formula, so that it may serve as a premise.

The test is opt-in. A formula is committed only if the word that governs it and the word that follows it are
both known to keep its truth, and it is in the scope of no negation, modal, disjunction or non-factive verb.
So a goal, a conjecture or a denial is no premise however it is worded: an unknown verb commits to nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

from mplproof.analysis.prose.clauses import ClauseRole, MathClause, Words
from mplproof.analysis.prose.keywords import make_word_set
from mplproof.analysis.prose.shapes import DEFINING_RELATIONS, is_definable

# "We VERB F" and "this VERB that F" each entail F.
_FACTIVE_VERBS = make_word_set(
    "have has had get gets got obtain obtains obtained find finds found see sees seen know knows known",
    "note noting notice noticing observe observing recall recalling remark conclude concluding deduce",
    "infer derive derived arrive reach recover follows holds hold yields yield yielding gives give giving",
    "implies imply implying entails means meaning leads leading results shows showed shown proves proved",
    "established ensures guarantees tells states says satisfies satisfy obeys obey becomes reads reduces",
    "simplifies equals use uses used using apply applying write written rewrite rewritten expressed",
    "bound bounded compute computed calculate expand decompose decomposed given defined fact remember",
)
_CONNECTIVES = make_word_set(
    "and but so then hence thus therefore since because as while whereas which whence consequently from by",
    "where here i e is are be equivalently namely such indeed finally similarly likewise moreover also",
    "furthermore further now clearly obviously trivially particular addition definition construction",
    "most least length size probability",
)
_SUPPOSING_VERBS = make_word_set(
    "assume assumes assuming assumed suppose supposing provided require requires"
)
_USING_VERBS = make_word_set("use uses used using apply applying applied")
_FACTIVE_ADJECTIVES = make_word_set("clear obvious evident immediate true case property so such now")
# These are skipped in the search for the word that governs a formula.
_TRANSPARENT_WORDS = make_word_set(
    "( ) : the a an following follows reference again still first now also",
    "easily immediately directly simply readily necessarily automatically actually respectively similarly",
    "us to at in of above below inequality identity equation equality formula relation estimate expression",
)
_NEGATIONS = make_word_set(
    "not no never cannot t neither nor unless except excluding without or either whether iff otherwise",
    "false fails fail wrong incorrect impossible",
)
_MODALS = make_word_set("will shall would should could might must need needs want wish hope aim")
# The subject of a copula that names a proposition without asserting it: "our goal is F".
_PROPOSITION_NOUNS = make_word_set(
    "goal aim claim conjecture question statement task target objective hope guess belief desired required",
    "wanted remains remaining suffices sufficient enough equivalent amounts left open",
)
# These can follow a complete formula. Any other word makes the formula the subject of a predicate.
_FOLLOWERS = make_word_set(
    ", : ; ( ) and but so then hence thus therefore since because as while whereas which where whence with",
    "for if when whenever provided by from in on at to under over using due according after we it this that",
    "holds hold implies gives yields follows shows means almost a w i e reference such here one there",
    "valid uniformly always too also again otherwise satisfy satisfying be",
)
_SUBJECT_MODIFIERS = make_word_set(
    "can may must will also now then thus therefore hence further first finally immediately easily simply",
    "again still always already just only directly similarly next consequently",
)
_CLAUSE_BOUNDARIES = make_word_set(", ; then hence thus therefore since because")


def mark_commitments(clauses: Sequence[MathClause], is_announced: bool = False) -> list[MathClause]:
    """Return the `clauses` of one sentence with `is_committed` set.

    `is_announced` says that a neighbouring sentence presents the main clause as a claim still to be proved.
    """
    marked: list[MathClause] = []
    is_in_complement = is_announced  # within the complement of a non-factive verb
    is_question = bool(clauses) and "?" in clauses[-1].after
    for clause in clauses:
        is_in_complement = is_in_complement or opens_unasserted_complement(clause.before)
        is_coordinated = bool(marked) and set(clause.before) <= {",", "and", ";"}
        inherits_doubt = is_coordinated and marked[-1].role is clause.role and marked[-1].chain is not None
        if not DEFINING_RELATIONS.isdisjoint(clause.relation_kinds[:1]):
            is_blocked = False
        elif clause.role is ClauseRole.MAIN and not clause.is_reason:
            is_blocked = is_in_complement or is_question or not _has_factive_governor(clause)
        else:
            is_blocked = clause.role is ClauseRole.MAIN and not _has_factive_governor(clause)
        if inherits_doubt and not marked[-1].is_committed and clause.before != (",",):
            is_blocked = True
        is_committed = not (is_blocked or _is_negated_or_modal(clause) or _is_subject_of_predicate(clause))
        marked.append(replace(clause, is_committed=is_committed))
    return marked


def opens_unasserted_complement(words: Words) -> bool:
    """Return whether `words` have a verb whose complement need not be true: "we argue", "claims that"."""
    for index, word in enumerate(words):
        if word == "that" and _is_complementizer(words, index):
            head = _find_governor(words[:index])
            if head not in _FACTIVE_VERBS | _FACTIVE_ADJECTIVES | _SUPPOSING_VERBS | {"", ",", "and"}:
                if not _is_routine_verification(words[:index]):
                    return True
            elif not _MODALS.isdisjoint(_get_local_words(words[:index])) and head not in _SUPPOSING_VERBS:
                return head not in ("have", "use", "such", "so", "fact")
    local_words = _get_local_words(words[:-1]) if words[-1:] in ((",",), (":",)) else ()
    return (words[-1:] == (":",) and not _PROPOSITION_NOUNS.isdisjoint(local_words)) or (
        words[-1:] == (":",) and _has_unknown_main_verb(local_words) and "following" in local_words
    )


def announces_claim(words: Words) -> bool:
    """Return whether a sentence with no formula introduces what follows as a goal."""
    if not {"following", "next"} & set(words):
        return False
    return _has_unknown_main_verb(words) or not (_PROPOSITION_NOUNS | _MODALS).isdisjoint(words)


def _is_complementizer(words: Words, index: int) -> bool:
    """Return whether "that" at `index` opens a statement, and is no pronoun as in "that is"."""
    following = words[index + 1 : index + 2]
    openers = make_word_set(", : for if when with we it there the in as under by a an on given")
    return not following or following[0] in openers


def _is_routine_verification(words: Words) -> bool:
    """Return whether `words` end as "it is easy to check" or "one can show" do, which assert the result."""
    return (
        bool(words)
        and not {"easy", "easily", "straightforward", "can"}.isdisjoint(words[-4:])
        and (words[-1] in ("check", "checked", "verify", "verified", "show", "prove"))
    )


def _get_local_words(words: Words) -> Words:
    """Return the part of `words` after the last clause boundary."""
    boundaries = [index for index, word in enumerate(words) if word in _CLAUSE_BOUNDARIES]
    return words[boundaries[-1] + 1 :] if boundaries else words


def _find_governor(words: Words) -> str:
    """Return the last of `words` that is not transparent, or "" if there is none."""
    for word in reversed(words):
        if word == "follows" or not (word in _TRANSPARENT_WORDS or word.isdigit()):
            return word
    return ""


def _has_unknown_main_verb(words: Words) -> bool:
    """Return whether `words` have the subject "we" with a verb that is not factive."""
    if "we" not in words:
        return False
    predicate = words[len(words) - words[::-1].index("we") :]
    verb = next((word for word in predicate if word not in _SUBJECT_MODIFIERS), "")
    return verb not in _FACTIVE_VERBS | _SUPPOSING_VERBS | {"define", "set", "let", "denote", "are"}


def _has_factive_governor(clause: MathClause) -> bool:
    words = clause.before
    local_words = _get_local_words(words)
    if not _PROPOSITION_NOUNS.isdisjoint(local_words):
        return False
    governor = _find_governor(words)
    if governor == "that":
        return True  # `opens_unasserted_complement` has examined its head
    if clause.chain and clause.relation_kinds[0] == "=" and is_definable(clause.chain.sides[0]):
        return not _has_unknown_main_verb(local_words) or "by" in local_words or "as" in local_words
    if is_appositive(clause) or not _USING_VERBS.isdisjoint(local_words[-5:]):
        return True
    if words[-1:] == (":",) and not _has_unknown_main_verb(local_words):
        return True
    return governor in _FACTIVE_VERBS | _CONNECTIVES | {"", ",", ";"} and not (
        governor not in _FACTIVE_VERBS and _has_unknown_main_verb(local_words)
    )


def is_appositive(clause: MathClause, is_in_theorem: bool = False) -> bool:
    """Return whether `clause` is a range in the position of a noun: "the step size $\\eta > 0$".

    In a theorem, where a range may be the conclusion, the noun must be indefinite: "every step size".
    """
    if not clause.is_range:
        return False
    words = _get_local_words(clause.before)
    if not words:
        return clause.after[:1] in (("is",), ("are",), ("denotes",), ("denote",), ("be",))
    if is_in_theorem:
        return not {"a", "an", "any", "all", "every", "each", "some"}.isdisjoint(words[-4:])
    is_verb = words[-1].endswith("ly") or (
        words[-1] in _FACTIVE_VERBS | _CONNECTIVES | {"that", ":"} and words[-1] != "by"
    )
    is_direct_object = "we" in words and _SUBJECT_MODIFIERS.issuperset(words[words.index("we") + 1 : -1])
    return not (
        is_verb or is_direct_object or words[-2:-1] == ("to",) or words[-1] in ("inequality", "bound")
    )


def _is_negated_or_modal(clause: MathClause) -> bool:
    words = _get_local_words(clause.before)
    negations = {word for index, word in enumerate(words) if _is_negation(words, index)}
    if negations or clause.after[:1] in (("or",), ("iff",), ("unless",), ("except",)):
        return True
    if clause.after[:2] in ((",", "or"), ("only", "if"), (",", "except")) or "only" in (
        *words[-2:-1],
        *clause.after[:3],
    ):
        return True
    if not _SUPPOSING_VERBS.isdisjoint(words) or clause.role is ClauseRole.DEFINITION:
        return False
    is_purpose = words[:3] == ("in", "order", "to") or (words[:1] == ("to",) and len(words) <= 3)
    if is_purpose and words == clause.before:
        return True
    is_necessity = words[-2:] == ("must", "have")
    return not is_necessity and not (_MODALS | {"ensure", "ensuring"}).isdisjoint(words)


def _is_negation(words: Words, index: int) -> bool:
    word, previous_word = words[index], words[index - 1] if index else ""
    if word == "t":
        return previous_word.endswith("n")  # of "don't", and not of "w.r.t."
    if word == "without":
        return words[index + 1 : index + 2] != ("loss",)
    return word in _NEGATIONS and not (word == "otherwise" and index == 0)


def _is_subject_of_predicate(clause: MathClause) -> bool:
    """Return whether the words after `clause` say something of it, as in "suppose that $F$ fails"."""
    if not clause.chain or not clause.after:
        return False
    predicate = clause.after[: next((i for i, w in enumerate(clause.after) if w in ",;"), len(clause.after))]
    if clause.after[:2] in ((",", "which"), (",", "a"), (",", "but")) or predicate[:1] == ("which",):
        return not (_NEGATIONS | {"contradiction", "contradicts", "absurd"}).isdisjoint(clause.after[:6])
    if clause.after[0] in _FOLLOWERS:
        return clause.after[0] in ("holds", "hold") and not _NEGATIONS.isdisjoint(predicate)
    is_nominal = (
        clause.is_range or clause.role is ClauseRole.DEFINITION or is_definable(clause.chain.sides[0])
    )
    if not is_nominal:
        return clause.after[:2] != ("is", "true")
    if clause.after[0] in ("is", "are"):
        return predicate[1:2] in (("violated",), ("untrue",)) or not _NEGATIONS.isdisjoint(predicate[:2])
    return clause.before[-1:] in (("that",), ("if",), ("suppose",), ("assume",), ("when",), ("then",)) and (
        clause.after[0] not in ("denotes", "denote", "has", "have", "satisfies")
    )
