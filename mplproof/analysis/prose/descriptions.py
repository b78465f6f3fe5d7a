"""Noun phrases about symbols: "a positive integer $n$", "let $A$ and $B$ be $n \\times n$ matrices"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from mplproof.analysis.prose.clauses import ClauseRole, MathClause
from mplproof.analysis.prose.keywords import make_word_set
from mplproof.analysis.prose.shapes import get_items, is_definable, is_ellipsis, is_symbol_list
from mplproof.syntax.tree import SyntaxTree

type Phrase = tuple[str | SyntaxTree, ...]


class ObjectKind(Enum):
    REAL = auto()
    INTEGER = auto()
    VECTOR = auto()
    MATRIX = auto()
    FUNCTION = auto()
    SEQUENCE = auto()
    SET = auto()
    FOREIGN = auto()  # its sums and products are not those of real numbers or matrices
    STRUCTURE = auto()  # a group, a ring or the like: its elements are FOREIGN


_NOUNS = {
    ObjectKind.REAL: r"reals?|scalars?|probabilit(y|ies)",
    ObjectKind.INTEGER: r"integers?|naturals",
    ObjectKind.VECTOR: r"(eigen)?vectors?",
    ObjectKind.MATRIX: r"matri(x|ces)",
    ObjectKind.FUNCTION: r"functions?",
    ObjectKind.SEQUENCE: r"sequences?",
    ObjectKind.SET: r"(sub)?sets?",
    ObjectKind.FOREIGN: r"(quaternion|octonion|operator|permutation|string|ordinal|cardinal|coset)s?",
    ObjectKind.STRUCTURE: r"(sub|semi)?(group|ring|monoid|algebra)s?",
}
_UNORDERED_KINDS = (ObjectKind.MATRIX, ObjectKind.FOREIGN, ObjectKind.SET, ObjectKind.STRUCTURE)
_NOUN_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _NOUNS.items()}
_MATRIX_ADJECTIVES = make_word_set("definite semidefinite psd hermitian unitary nonsingular")
_SIGN_ADJECTIVES = {
    "positive": ">",
    "nonnegative": ">=",
    "negative": "<",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_NEUTRAL_NOUN = re.compile(r"(number|constant|parameter|value|variable)s?")
_NEUTRAL_WORDS = make_word_set(
    "a an the two three any all some every each both and",
    "strictly fixed given arbitrary real natural random valued square",
)
_COPULAS = make_word_set("be is are denote denotes")
_DETERMINERS = make_word_set("for all any every each a an the fix given let two three some")
_PREPOSITIONS = make_word_set("of in with on from for to over at by as under between")
_PHRASE_ENDS = make_word_set("such that which whose where then so satisfying satisfy we let if ; : ( ) i e")
# After a symbol, these continue the sentence and not its noun phrase.
_SENTENCE_WORDS = make_word_set(
    ", : ; ( ) and or but so then hence thus therefore since because as while where with for if when",
    "it this one there such satisfy satisfies satisfying to by from in on at a an the holds has have",
    "whenever we gives yields implies let define set suppose assume reference respectively exists",
)
_LIST_SEPARATORS = frozenset({",", "and"})
MAX_PHRASE_LENGTH = 10
MAX_PREMODIFIERS = 5


@dataclass(frozen=True, slots=True)
class Description:
    """What `phrase` says of each of `subjects`."""

    subjects: tuple[SyntaxTree, ...]
    phrase: Phrase
    is_predicate: bool  # it follows a copula, so that in a main clause it is asserted and not assumed
    kind: ObjectKind | None = None
    is_random: bool = False
    bounds: tuple[tuple[str, int], ...] = ()  # `(">", 0)` for "positive"
    interval: tuple[SyntaxTree, ...] = ()  # the ends in "between $0$ and $1$"
    shape: SyntaxTree | None = None  # the formula of "an $n \times n$ matrix"
    is_understood: bool = False  # the fields above say all that `phrase` does

    @property
    def text(self) -> str:
        return " ".join(part if isinstance(part, str) else part.text for part in self.phrase)


def get_subjects(clause: MathClause) -> tuple[SyntaxTree, ...]:
    """Return the symbols that `clause` names or locates: `x` and `y` in `x, y > 0` and in `x, y`."""
    sides = clause.chain.sides[:2] if clause.chain and clause.is_range else ()
    if clause.chain and not sides:
        sides = clause.chain.sides[:1] if clause.relation_kinds[0] in ("=", ":=") else ()
    for side in sides if clause.chain else (clause.tree,):
        if is_symbol_list(side) or is_definable(side):
            return tuple(item for item in get_items(side) if not is_ellipsis(item))
    return ()


def is_modified(clause: MathClause) -> bool:
    """Return whether the next words say more of the subjects: "$n > 2$ vertices"."""
    if not clause.after or (clause.chain and not clause.is_range):
        return False
    word, rest = clause.after[0], clause.after[1:]
    is_relative_clause = word in ("that", "which", "whose") or (word == "with" and bool(rest))
    return (
        is_relative_clause or word not in _SENTENCE_WORDS | _COPULAS or rest[:1] in (("above",), ("before",))
    )


def find_descriptions(clauses: Sequence[MathClause], index: int) -> list[Description]:
    """Return the descriptions of the subjects of `clauses[index]`: the phrase before and the one after."""
    subjects = get_subjects(clauses[index])
    if not subjects or _is_modifier(clauses, index):
        return []
    first = last = index
    while first and _are_listed(clauses[first - 1], clauses[first]):
        first -= 1
    while last + 1 < len(clauses) and _are_listed(clauses[last], clauses[last + 1]):
        last += 1
    phrases = [(_get_premodifiers(clauses, first), False), (_get_predicate(clauses, last), True)]
    return [_interpret(subjects, phrase, is_predicate) for phrase, is_predicate in phrases if phrase]


def _are_listed(first: MathClause, second: MathClause) -> bool:
    is_adjacent = bool(first.after) and _LIST_SEPARATORS.issuperset(first.after)
    has_same_form = not first.chain or first.relation_kinds == second.relation_kinds == ("in",)
    return is_adjacent and has_same_form and bool(get_subjects(first)) and bool(get_subjects(second))


def _is_modifier(clauses: Sequence[MathClause], index: int) -> bool:
    """Return whether the formula is part of an adjective, as `L` is in "an $L$-smooth function"."""
    clause = clauses[index]
    modified = (
        "smooth",
        "lipschitz",
        "strongly",
        "dimensional",
        "th",
        "subgaussian",
        "sub",
        "norm",
        "by",
        "valued",
    )
    return not clause.chain and bool(clause.after) and clause.after[0] in modified


def _get_premodifiers(clauses: Sequence[MathClause], index: int) -> Phrase:
    """Return the noun phrase that ends at `clauses[index]`, back to its determiner."""
    parts: list[str | SyntaxTree] = list(clauses[index].before)
    if index and not clauses[index - 1].chain and _DETERMINERS.isdisjoint(parts) and parts:
        parts = [*clauses[index - 1].before, clauses[index - 1].tree, *parts]
    phrase: Phrase = ()
    for part in reversed(parts[-MAX_PREMODIFIERS - 1 :]):
        if isinstance(part, str) and part in _DETERMINERS:
            return phrase
        if isinstance(part, str) and part in _PREPOSITIONS | _PHRASE_ENDS | _COPULAS | {","}:
            break
        phrase = (part, *phrase)
    has_known_noun = bool(phrase) and isinstance(phrase[-1], str) and _find_kind(phrase[-1]) is not None
    return phrase[-1:] if has_known_noun and phrase[-1] not in ("set", "probability") else ()


def _get_predicate(clauses: Sequence[MathClause], index: int) -> Phrase:
    """Return the phrase after "be", "is" or "denotes", or after the omitted verb of "and $N$ the size"."""
    clause = clauses[index]
    words = clause.after[1:] if clause.after[:2] == ("to", "be") else clause.after
    has_omitted_verb = clause.role is ClauseRole.DEFINITION and words[:1] in (("the",), ("a",), ("an",))
    if not (has_omitted_verb or (words and words[0] in _COPULAS)):
        return ()
    parts: list[str | SyntaxTree] = list(words[0 if has_omitted_verb else 1 :])
    for position in range(index + 1, len(clauses)):
        following = clauses[position]
        is_operand = "between" in parts[-3:] or following.after[:1] in (("matrix",), ("matrices",))
        if following.chain or not (is_operand or _is_modifier(clauses, position)):
            break
        parts += [following.tree, *following.after]
    phrase: list[str | SyntaxTree] = []
    for part, next_part in zip(parts, [*parts[1:], ""], strict=False):
        starts_clause = (
            next_part in ("", "and", "the", "we", "let", "then", "for") or next_part in _PHRASE_ENDS
        )
        if part in _PHRASE_ENDS or (part in _LIST_SEPARATORS and starts_clause):
            break
        phrase.append(part)
    while (
        phrase
        and phrase[-1] in _PREPOSITIONS | {"and"}
        and index + 1 < len(clauses)
        and clauses[index + 1].chain
    ):
        phrase.pop()  # "an integer with $n > 2$": the formula says the rest
    return tuple(phrase[:MAX_PHRASE_LENGTH])


def _find_kind(noun: str) -> ObjectKind | None:
    return next((kind for kind, pattern in _NOUN_PATTERNS.items() if pattern.fullmatch(noun)), None)


def _interpret(subjects: tuple[SyntaxTree, ...], phrase: Phrase, is_predicate: bool) -> Description:
    end = next((index for index, part in enumerate(phrase) if part in _PREPOSITIONS), len(phrase))
    core, complement = phrase[:end], phrase[end:]
    words = " ".join(part for part in core if isinstance(part, str)).replace("non ", "non").split()
    if not words or not {"not", "or", "no"}.isdisjoint(words):
        return Description(subjects, phrase, is_predicate)
    kind = _classify(words, complement)
    ends = tuple(part for part in complement if not isinstance(part, str))
    interval = ends if complement[:1] == ("between",) and len(ends) == 2 else ()
    has_plain_head = kind is not None or _is_plain(words[-1])
    is_random_kind = kind in (ObjectKind.VECTOR, ObjectKind.MATRIX) or words[-1].startswith("variable")
    return Description(
        subjects,
        phrase,
        is_predicate,
        kind,
        is_random="random" in words and is_random_kind,
        bounds=_find_bounds(words, complement) if has_plain_head and kind not in _UNORDERED_KINDS else (),
        interval=interval,
        shape=next((part for part in core if not isinstance(part, str) and r"\times" in part.text), None),
        is_understood=has_plain_head
        and all(map(_is_plain, words[:-1]))
        and (not complement or bool(interval)),
    )


def _is_plain(word: str) -> bool:
    """Return whether `word` says nothing beyond a type or a sign."""
    return word in _NEUTRAL_WORDS or word in _SIGN_ADJECTIVES or bool(_NEUTRAL_NOUN.fullmatch(word))


def _is_count(words: Sequence[str], complement: Phrase) -> bool:
    is_number_of = (
        words[-1] == "number" and complement[:1] == ("of",) and words[-2:-1] in ([], ["the"], ["total"])
    )
    return is_number_of or " ".join(words).endswith(("natural number", "natural numbers", "naturals"))


def _classify(words: Sequence[str], complement: Phrase) -> ObjectKind | None:
    """Return the kind of object that a noun phrase names. Its head is the last of `words`."""
    head = words[-1]
    kind, is_neutral = _find_kind(head), bool(_NEUTRAL_NOUN.fullmatch(head))
    nouns = [part for part in (*words, *complement) if isinstance(part, str)]
    if "complex" in words and (kind or is_neutral or head == "complex"):
        return ObjectKind.FOREIGN
    if head in ("element", "elements") and ObjectKind.STRUCTURE in map(_find_kind, nouns):
        return ObjectKind.FOREIGN
    if head in _MATRIX_ADJECTIVES:
        return ObjectKind.MATRIX
    if _is_count(words, complement) or (is_neutral and "integer" in words):
        return ObjectKind.INTEGER
    return ObjectKind.REAL if is_neutral and "real" in words else kind


def _find_bounds(words: Sequence[str], complement: Phrase) -> tuple[tuple[str, int], ...]:
    if words[-1] in ("probability", "probabilities") and "log" not in words:
        return (">=", 0), ("<=", 1)
    signs = [_SIGN_ADJECTIVES[word] for word in words if word in _SIGN_ADJECTIVES]
    is_sign_of_value = "log" not in words and not {"definite", "semidefinite"} & set(words)
    signs = signs if is_sign_of_value else []
    return tuple((sign, 0) for sign in signs or [">="] * _is_count(words, complement))
