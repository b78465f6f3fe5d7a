"""The text of a statement to the trees of its hypotheses and of its claim."""

import re
from collections.abc import Callable, Container, Iterable, Set
from typing import NamedTuple

from mplproof.core.operators import SCALAR_COMPARATORS, Operator
from mplproof.core.source import Excerpt, Location
from mplproof.syntax.decorations import remove_decorations
from mplproof.syntax.errors import ReadError
from mplproof.syntax.layout import remove_layout
from mplproof.syntax.lexer import is_latex, tokenize
from mplproof.syntax.notation import CALLABLE_NAMES, CLOSERS, CLOSING_KINDS, NAME_KINDS
from mplproof.syntax.parser import parse_tokens
from mplproof.syntax.suggestions import check_tokens
from mplproof.syntax.tokens import WIDE_SPACING, Choose, Dialect, Token
from mplproof.syntax.tree import SyntaxTree
from mplproof.syntax.words import mark_keywords, split_words

# The kinds of token between which a word stands alone, and so is one name.
_NAME_BOUNDARIES = frozenset(
    {*SCALAR_COMPARATORS, ",", ";", "in", "and", "for", "end", "->", "~"}
    | {"attribute", "iid", "independent", "determined"}
)
_FUNCTION_NAMES = frozenset(
    {*CALLABLE_NAMES, *[operator.value for operator in Operator if len(operator) > 3]}
    | {"tr", "det", "lim", "grad", "sup", "inv", "set", "Exp", "Bin", "Normal", "Poisson", "Uniform", "Beta"}
)


class StatementTrees(NamedTuple):
    hypotheses: tuple[SyntaxTree, ...]  # those before a colon or `implies`, and those after a late `for`
    claim: SyntaxTree


class StatementParser:
    """Parses `excerpt`, and raises `ReadError` if it cannot. `choose` selects among its readings.

    In LaTeX a run of letters is a product, unless it is in `variables` or `definitions` or a hypothesis names
    it.
    """

    def __init__(
        self,
        excerpt: Excerpt,
        is_latex_text: bool,
        is_always_latex: bool,
        variables: Set[str],
        definitions: Set[str],
    ) -> None:
        self.excerpt, self.is_always_latex = excerpt, is_always_latex
        self.dialect = Dialect.LATEX if is_latex_text else Dialect.PLAIN
        self.variables, self.definitions = variables, definitions
        self.choose: Choose = lambda _: 0

    def parse_formula(self) -> SyntaxTree:
        return self._parse(self._tokenize())

    def parse_hypotheses(self) -> SyntaxTree:
        tokens = self._tokenize()
        hypotheses = tokens[1:] if tokens and tokens[0].kind == "for" else tokens
        return self._parse(hypotheses, self._find_names([hypotheses], tokens))

    def parse_definition(self) -> SyntaxTree:
        tokens = self._tokenize()
        head = tokens[: next((index for index, token in enumerate(tokens) if token.kind in (":=", "=")), 0)]
        return self._parse(
            tokens, {token.value for token in head if token.kind == "word" and "_" not in token.value}
        )

    def parse_statement(self) -> StatementTrees:
        tokens = self._tokenize()
        hypotheses, claim = self._split_statement(tokens)
        names = self._find_names(hypotheses, tokens)
        return StatementTrees(
            tuple([self._parse(each, names) for each in hypotheses]), self._parse(claim, names)
        )

    def _tokenize(self) -> list[Token]:
        text = self.excerpt.text
        tokens = tokenize(text, self.dialect, self.choose)
        if self.dialect is Dialect.LATEX:
            tokens = remove_decorations(tokens, text, self.dialect)
        if self.dialect is Dialect.LATEX or "&" in text:
            tokens = remove_layout(tokens, self.dialect)
        check_tokens(tokens, self.excerpt)
        return _trim_punctuation(mark_keywords(tokens))

    def _parse(self, tokens: list[Token], names: Iterable[str] = ()) -> SyntaxTree:
        if self.dialect is Dialect.LATEX:
            tokens = split_words(tokens, {*names, *self.variables, *self.definitions}, _FUNCTION_NAMES)
            check_tokens(tokens, self.excerpt)
        return parse_tokens(tokens, self.excerpt, self.dialect, self.choose)

    def _make_error(self, message: str, token: Token, suggestion: str = "") -> ReadError:
        return ReadError(message, Location(self.excerpt, token.span, token.span), suggestion)

    def _split_statement(self, tokens: list[Token]) -> tuple[list[list[Token]], list[Token]]:
        """Return the lists of hypotheses (before a colon or `implies`, or after a late `for`), and the
        claim.
        """
        hypotheses = []
        while tokens and tokens[0].kind == "for":
            colon = _find_outside_brackets(tokens, (":",), _ends_hypotheses)
            colon = colon or next((index for index, token in enumerate(tokens) if token.kind == ":"), None)
            end = colon or _find_outside_brackets(tokens, {each.kind for each in tokens}, _follows_wide_space)
            if not end:
                raise self._make_error(
                    "no colon ends the hypotheses", tokens[0], "write `for HYPOTHESES: CLAIM`"
                )
            if end == 1 or end + bool(colon) == len(tokens):
                raise self._make_error(
                    f"{'hypotheses are' if end == 1 else 'the claim is'} missing", tokens[end]
                )
            hypotheses.append(tokens[1:end])
            tokens = tokens[end + bool(colon) :]
        kinds = {token.kind for token in tokens}
        if "for" in kinds and (cut := _find_outside_brackets(tokens, ("for",))):
            hypotheses.append(tokens[cut + 1 :])
            tokens = _trim_punctuation(tokens[:cut])
        if "implies" in kinds and (cut := _find_outside_brackets(tokens, ("implies",))):
            hypotheses.append(tokens[:cut])
            tokens = tokens[cut + 1 :]
        return hypotheses, tokens

    def _find_names(self, hypotheses: list[list[Token]], all_tokens: list[Token]) -> set[str]:
        """Return the runs of letters that `hypotheses` show to be names in LaTeX."""
        names: set[str] = set()
        if self.dialect is not Dialect.LATEX:
            return names
        letters = {
            token.value for token in all_tokens if len(token.value) == 1 and token.kind in NAME_KINDS
        } | self.variables
        for tokens in hypotheses:
            kinds = ["end", *[token.kind for token in tokens], "end"]
            is_plain = bool(tokens) and not is_latex(self.excerpt.text[tokens[0].start : tokens[-1].end])
            for index, token in enumerate(tokens):
                if token.kind == "word" and len(token.value) > 1:
                    is_alone = is_plain or (
                        kinds[index] in _NAME_BOUNDARIES and kinds[index + 2] in _NAME_BOUNDARIES
                    )
                    has_new_letter = not self.is_always_latex and not letters.issuperset(token.value)
                    if (is_alone and has_new_letter) or kinds[index + 2] == "in":
                        names.add(token.value)
        return {name for name in names if not re.fullmatch(r"[A-Za-z]_[A-Za-z0-9]", name)}


def _trim_punctuation(tokens: list[Token]) -> list[Token]:
    end = len(tokens)
    while end and tokens[end - 1].kind in (".", ",", ";"):
        end -= 1
    return tokens[:end]


def _find_outside_brackets(
    tokens: list[Token], kinds: Container[str], predicate: Callable[[list[Token], int], bool] | None = None
) -> int | None:
    """Return the first index outside brackets of a token of one of `kinds` that satisfies `predicate`."""
    depth = 0
    for index, token in enumerate(tokens):
        kind = token.kind
        if kind in kinds and depth <= 0 and (predicate is None or predicate(tokens, index)):
            return index
        depth += (kind in CLOSERS) - (kind in CLOSING_KINDS)
    return None


def _follows_wide_space(tokens: list[Token], index: int) -> bool:
    return index > 1 and tokens[index].spacing >= WIDE_SPACING


def _ends_hypotheses(tokens: list[Token], index: int) -> bool:
    """Return whether the token at `index` is any colon but that of a signature `f: A -> B`."""
    rest = tokens[index + 1 :]
    stop = _find_outside_brackets(rest, ("->", ":", "=", "<", "<=", ">", ">=", "as"))
    return stop is None or rest[stop].kind != "->" or all(token.kind != ":" for token in rest[stop:])
