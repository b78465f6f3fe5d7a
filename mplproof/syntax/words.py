"""Runs of letters: which are keywords, function names, variable names and products."""

import re
from collections.abc import Container
from itertools import pairwise

from mplproof.syntax import notation
from mplproof.syntax.tokens import Token, split_characters

# Keywords that remain valid variable names: each is a keyword only directly after an operand.
_INFIX_KEYWORDS = notation.make_word_set(
    "or as subset prec preceq succ succeq approx symmetric psd invertible orthogonal convex concave"
)
_OPERAND_ENDS = notation.NAME_KINDS | notation.CLOSING_KINDS | {"num", "!", "'", "|", "attribute", "infinity"}
_PAPER_FUNCTIONS = notation.make_word_set(
    "ln log exp sin cos tan tanh min max sup det argmin argmax sqrt abs"
)
_PAPER_NAMES = notation.make_word_set(
    "Pr Var Cov KL TV tr Tr var cov diag rank sgn sign MSE OPT err std avg deg dim vol gcd lcm"
)
_LETTER_RUN = re.compile(r"[A-Za-z]+|[0-9]+|_")
_ENGLISH_WORD = re.compile(r"(?=.*[aeiou])(?!abc|.*d[a-z]d[a-z]$)[A-Za-z][a-z]{3,}")


def mark_keywords(tokens: list[Token]) -> list[Token]:
    """Give the keywords and function names of a statement their kinds. A word before `in` is a variable."""
    declared = {tokens[index - 1].value for index, token in enumerate(tokens) if token.value == "in"} - {
        "for",
        "in",
    }
    marked: list[Token] = []
    for token in tokens:
        word = token.value
        if token.kind == "word" and len(word) > 1 and word not in declared:
            phrase = f"{marked[-1].value} {word}" if marked else ""
            if phrase in notation.PHRASES:
                marked[-1].kind, marked[-1].value, marked[-1].end = (
                    notation.PHRASES[phrase],
                    phrase,
                    token.end,
                )
                continue
            if keyword := notation.KEYWORDS.get(word) or notation.PHRASES.get(word):
                if word not in _INFIX_KEYWORDS or (marked and marked[-1].kind in _OPERAND_ENDS):
                    token.kind = keyword
            elif word in notation.FUNCTION_WORDS:
                token.kind, token.value = "function", notation.FUNCTION_WORDS[word]
        elif word == "(" and marked and marked[-1].value == "inf" and marked[-1].end == token.start:
            marked[-1].kind = "function"  # the plain form `inf(f, x in S)`
        marked.append(token)
    return marked


def split_words(tokens: list[Token], names: Container[str], functions: Container[str]) -> list[Token]:
    """Split each run of letters of a LaTeX statement into factors.

    A run stays whole if it is in `names`, or is in `functions` and stands before a bracket.
    """
    result: list[Token] = []
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        word = token.value
        if (
            token.kind != "word"
            or len(word) == 1
            or word in names
            or (
                word in notation.GREEK
                or word in notation.WHOLE_WORDS
                or (word in functions and following.kind == "(")
            )
        ):
            result.append(token)
        elif suggest_brackets(word) and not any(previous.kind == "_" for previous in result[-2:]):
            result.append(Token("unknown", word, token.start, token.end))
        else:
            letters = split_characters(word, token.start)
            letters[0].spacing = token.spacing
            result += letters
    return result


def split_paper_words(tokens: list[Token]) -> list[Token]:
    """Split each run of letters of a paper into factors, except function names and English words."""
    result: list[Token] = []
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        if token.kind != "word":
            result.append(token)
            continue
        if len(token.value) == 1:
            token.kind = "name"
            result.append(token)
            continue
        first_index = len(result)
        for match in _LETTER_RUN.finditer(token.value):
            run, start, end = match[0], token.start + match.start(), token.start + match.end()
            if len(run) > 1 and run.isalpha() and result and result[-1].kind in ("_", "^"):
                result.append(Token("name", run[0], start, start + 1))  # a script takes one letter
                run, start = run[1:], start + 1
            is_called = end == token.end and following.kind in ("(", "[")
            if run in _PAPER_FUNCTIONS:
                result.append(Token("function", run, start, end))
            elif run in _PAPER_NAMES and (is_called or len(run) > 2):
                result.append(Token("name", run, start, end))
            elif _ENGLISH_WORD.fullmatch(run) or (is_called and len(run) > 2 and run.isupper()):
                result.append(Token("word", run, start, end))
            else:
                result += split_characters(run, start)
        result[first_index].spacing = token.spacing
    return result


def suggest_brackets(word: str) -> str:
    """Return a suggestion if `word` is a function name joined to its argument, such as `ln2`."""
    match = re.fullmatch(r"(ln|log|exp|sqrt|sin|cos|tan)([0-9]+|[a-z])", word)
    return f"did you mean `{match[1]}({match[2]})`?" if match else ""
