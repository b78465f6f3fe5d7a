"""Patterns for English phrases. Each is searched in the words of a sentence, with `$` for each formula."""

import re


def make_word_set(*groups: str) -> frozenset[str]:
    return frozenset(" ".join(groups).split())


def compile_phrases(*alternatives: str) -> re.Pattern[str]:
    """Return a pattern that matches any of `alternatives` as complete words."""
    return re.compile(rf"\b({'|'.join(alternatives)})(?!\w)")


# Fixed phrases, which are replaced before the roles are assigned.
FILLER = compile_phrases(
    r"not (hard|difficult) to",
    r"(according to|depending on) whether",
    r"(, )?(which|this|that) is not (tight|sharp|optimal)",
)
TIGHTNESS = compile_phrases(
    r"(with|and) equality( holding| holds| attained)?"
    r"( (if and only if|iff|(exactly |only )?(if|when|at|for)))?"
)
TIGHTNESS_MARKER = "@tight"

# A formula after these is an example or a special point, and no hypothesis.
EXAMPLE = compile_phrases(r"e g|for (example|instance)|typically|in practice")
SPECIAL_POINT = compile_phrases(r"(attain|achiev|minimi[sz]|maximi[sz])\w*")
TIGHT = compile_phrases(r"is (tight|sharp)|being (trivial|clear|obvious)")

# A sentence that starts so goes on to prove the previous one.
PROVES_PREVIOUS = re.compile(
    r"indeed\b|(\w+ ){0,3}(prove|show|see|verify|establish|check) (this|it|why)\b(?! implies| is)"
)
# A condition in a sentence with one of these holds for the rest of the document.
STANDING = compile_phrases(r"throughout|assum\w*|suppos\w*|always|from now|henceforth")
THROUGHOUT = compile_phrases(r"throughout (,|we|(the|this) (paper|article|work|thesis|book))")

# The start and the end of a case.
OPENS_CASE = compile_phrases(r"first|cases?|now|next|base|start|begin|instead|finally")
NESTED_CASE = compile_phrases(r"moreover|further(more)?|addition(ally)?|also")
OTHERWISE = compile_phrases(r"otherwise|else|if not")
NEXT_CASE = compile_phrases(
    r"(either|both|all|any|each|every|remaining|other|second|third|last|opposite|general) cases?|^case",
    r"otherwise|conversely|induct(ive|ion) (step|hypothesis)|in general|it remains|altogether|always",
    r"(now|next) (suppose|assume|consider|if)|(suppose|assume|consider) (now|next|instead)",
    r"for the (second|other|last) (claim|part|statement|direction|assertion)",
)
# A case that was opened with no word such as "first" ends only at these.
OTHER_CASE = compile_phrases(
    r"(remaining|other|second|opposite|complementary) cases?|conversely|for (larger|smaller|other|the rest)"
)
ABSURD = compile_phrases(r"impossible|contradict\w*|absurd")
CASE_DONE = compile_phrases(ABSURD.pattern, r"trivial|vacuous\w*|nothing to (prove|show)|(are|is) done")
CASE_DISMISSED = compile_phrases(CASE_DONE.pattern, r"trivially|clear|obvious|immediate|easy")
OPENS_WITH_IF = re.compile(r"(\w+ (, )?)?(if|when)\b")
PIECEWISE = compile_phrases(r"if|when|otherwise|else")
CASE_LIST = compile_phrases(r"split\w*|distinguish\w*|cases|regimes")
PART_LABEL = re.compile(r"(\( )?([a-h]|[ivx]+) \)")  # as in "(b) If ..."
