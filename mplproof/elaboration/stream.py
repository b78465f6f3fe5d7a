"""A cursor over the factors of a sum or a product, which decides how far each prefix operator reaches."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from mplproof.core.expressions import Expr, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location, Span
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Empty,
    Group,
    Postfix,
    Product,
    Script,
    Signed,
    Sum,
    SyntaxTree,
    get_core,
    get_head_kind,
)

type Suffix = Script | Postfix

END = Token("end", "", 0, 0)
PREFIXED = Token("prefixed", "", 0, 0)  # stands before a first factor, and before the operand of a sign
_FLATTENED_TYPES = (Product, Sum, Signed)
CALL_BRACKETS = ("(", "[", r"\{")


class Stream:
    """`operator` precedes `factor`, the next one to be taken. A `Signed` factor is only its sign.

    `suffixes` are the scripts of the factor last taken that have not been consumed, innermost first.
    """

    __slots__ = ("end", "excerpt", "factor", "factors", "index", "operator", "operators", "suffixes")

    def __init__(self, tree: SyntaxTree) -> None:
        self.excerpt, self.end = tree.excerpt, tree.start
        self.operators: list[Token] = []
        self.factors: list[SyntaxTree] = []
        self.suffixes: list[Suffix] = []
        self._flatten(PREFIXED, tree)
        self.operators.append(END)
        self.factors.append(Empty(tree.excerpt, tree.end, tree.end))
        self.index, self.operator, self.factor = 0, PREFIXED, self.factors[0]

    def _flatten(self, operator: Token, tree: SyntaxTree) -> None:
        if type(tree) is Product or type(tree) is Sum:
            operands = tree.factors if isinstance(tree, Product) else tree.terms
            for preceding, operand in zip((operator, *tree.operators), operands, strict=True):
                if type(operand) in _FLATTENED_TYPES:
                    self._flatten(preceding, operand)
                else:
                    self.operators.append(preceding)
                    self.factors.append(operand)
            return
        self.operators.append(operator)
        self.factors.append(tree)
        if type(tree) is Signed:
            self._flatten(PREFIXED, tree.operand)

    def seek(self, index: int) -> None:
        self.index, self.operator, self.factor = index, self.operators[index], self.factors[index]

    def take(self) -> SyntaxTree:
        """Consume the next factor, and return it without its scripts, which become `suffixes`."""
        tree = self.factor
        if self.operator is END:
            last = self.factors[self.index - 1]
            raise ReadError(f"a formula is missing after `{last.text}`", last.location)
        self.index = index = self.index + 1
        self.operator, self.factor = self.operators[index], self.factors[index]
        suffixes: list[Suffix] = []
        self.suffixes = suffixes
        while type(tree) is Script or type(tree) is Postfix:
            suffixes.insert(0, tree)
            tree = tree.base
        self.end = tree.sign.end if type(tree) is Signed else tree.end
        return tree

    def push(self, tree: SyntaxTree) -> None:
        """Make the factors of `tree` the next ones."""
        operators, factors = self.operators[self.index :], self.factors[self.index :]
        del self.operators[self.index :], self.factors[self.index :]
        self._flatten(PREFIXED, tree)
        self.operators += operators
        self.factors += factors
        self.seek(self.index)

    @contextmanager
    def truncate(self, index: int) -> Iterator[None]:
        """Make the stream end before the factor at `index`, for the duration of the block."""
        factor, operator = self.factors[index], self.operators[index]
        self.operators[index] = END
        self.seek(self.index)
        try:
            yield
        finally:
            self.operators[self.factors.index(factor, index)] = operator
            self.seek(self.index)

    def get_previous_factor(self) -> SyntaxTree | None:
        """Return the factor before the one last taken, if the two are juxtaposed."""
        return (
            self.factors[self.index - 2]
            if self.index > 1 and not self.operators[self.index - 1].kind
            else None
        )

    def take_script(self, kind: str) -> SyntaxTree | None:
        """Consume the first of `suffixes` with the sign `kind`, and return its script."""
        for position, suffix in enumerate(self.suffixes):
            if isinstance(suffix, Script) and suffix.sign.kind == kind:
                del self.suffixes[position]
                self.end = max(self.end, suffix.end)
                return suffix.script
        return None

    def peek_group(self, openers: Container[str] = CALL_BRACKETS) -> Group | None:
        """Return the next factor, less its scripts, if it is juxtaposed and opens with one of `openers`."""
        if self.operator.kind:
            return None
        core = get_core(self.factor)
        while isinstance(core, Group) and core.opener.kind == "{":  # `\max{(a, b)}`
            if not isinstance(core.content, Group) or core.content.opener.kind not in CALL_BRACKETS:
                break
            core = core.content
        return core if isinstance(core, Group) and core.opener.kind in openers else None

    def take_group(self, openers: Container[str] = CALL_BRACKETS) -> Group | None:
        """Consume and return the group of `peek_group`, unless a script stands before it."""
        group = None if self.suffixes else self.peek_group(openers)
        if group:
            self.take()
        return group

    def get_next_kind(self) -> str:
        """Return the kind of the token that starts the next factor."""
        return get_head_kind(self.factor)

    def find_term_end(self, index: int) -> int:
        """Return the index of the first factor after the term that includes the factor at `index`."""
        while self.operators[index].kind != "end":
            index += 1
            if self.operators[index].kind in ("+", "-"):
                break
        return index

    def locate(self, start: int, *signs: Span) -> Location:
        """Return the location from the offset `start` to the end of what has been consumed."""
        span = start, self.end
        return Location(self.excerpt, span, span, signs)

    def make_node(self, operator: Operator, args: Sequence[Expr], start: int, *signs: Token) -> Expr:
        """Return `operator` on `args`, located from `start` to the end of what has been consumed."""
        return make_call(
            operator, *args, location=self.locate(start, *[(sign.start, sign.end) for sign in signs])
        )

    def make_error(self, message: str, at: Token | int, suggestion: str = "") -> ReadError:
        """Return an error at a token, or from the offset `at` to the end of what has been consumed."""
        span = at.span if isinstance(at, Token) else (at, self.end)
        return ReadError(message, Location(self.excerpt, span, span), suggestion)

    def get_text(self, token: Token) -> str:
        return self.excerpt.text[token.start : token.end]
