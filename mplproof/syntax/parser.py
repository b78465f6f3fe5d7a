"""Tokens to a `SyntaxTree`, by precedence: items, chains, sums, products, scripts and atoms."""

from mplproof.core.source import Excerpt, Location
from mplproof.syntax.delimiters import OPERAND_STARTS, pair_delimiters
from mplproof.syntax.errors import MAX_DEPTH, LimitError, ReadError
from mplproof.syntax.notation import (
    CLOSERS,
    CLOSING_KINDS,
    MARKS,
    NAME_KINDS,
    PREFIX_OPERATORS,
    PRODUCT_OPERATORS,
    RELATIONS,
    SEPARATORS,
    SUM_OPERATORS,
)
from mplproof.syntax.tokens import Choose, Dialect, Token
from mplproof.syntax.tree import (
    Accent,
    Array,
    Atom,
    Chain,
    Command,
    Empty,
    Error,
    Group,
    Items,
    Postfix,
    Product,
    Script,
    Signed,
    Sum,
    SyntaxTree,
    Text,
)

_SIGNS = frozenset(("+", "-", "pm"))
_POSTFIX_KINDS = frozenset(("^", "_", "!", "'", "%"))
_ATOM_KINDS = NAME_KINDS | PREFIX_OPERATORS | {"num", "infinity", "...", "unknown", "emptyset", "evaluation"}
_MARK_KINDS = frozenset((*MARKS, "top", "independent"))
_FACTOR_STARTS = OPERAND_STARTS | {"evaluation", "top", "star", "dagger"}
_ITEM_ENDS = SEPARATORS | CLOSING_KINDS | {"end", "&", "newline", "over", "choose"}
_OPERAND_BOUNDARIES = _ITEM_ENDS | RELATIONS
_SUGGESTIONS = {
    "_": "only a name can have a subscript",
    "'": "write `diff(f, x)`, or define the function first",
}


def parse_tokens(tokens: list[Token], excerpt: Excerpt, dialect: Dialect, choose: Choose) -> SyntaxTree:
    """Return the tree of `tokens`, with an `Error` node for each part of a paper that cannot be parsed.

    `choose` selects the reading of `|a|b|c|`, `2^10` and `{x + y}^2`. Raises `ReadError` if a statement
    cannot be parsed, and `LimitError` past `MAX_DEPTH`.
    """
    return _Parser(pair_delimiters(tokens, choose), excerpt, dialect, choose).parse_content("end")


class _Parser:
    def __init__(self, tokens: list[Token], excerpt: Excerpt, dialect: Dialect, choose: Choose) -> None:
        self.excerpt, self.dialect, self.choose = excerpt, dialect, choose
        end = tokens[-1].end if tokens else len(excerpt.text)
        self.tokens = [*tokens, *[Token("end", "", end, end)] * 3]
        self.index, self.token = 0, self.tokens[0]
        self.end = 0  # the offset after the consumed tokens
        self.depth = 0

    def advance(self) -> Token:
        token = self.token
        self.index += 1
        self.token = self.tokens[self.index]
        if token.end > self.end:
            self.end = token.end
        return token

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            span = self.token.span
            raise LimitError(
                f"nested deeper than the limit of {MAX_DEPTH}", Location(self.excerpt, span, span)
            )

    def parse_content(self, closer_kind: str) -> SyntaxTree:
        """Parse up to a closer, where `\\over` and `\\choose` have the lowest precedence."""
        start, tree = self.token.start, self.parse_items()
        if self.token.kind in ("over", "choose"):
            sign = self.advance()
            head = Token("frac" if sign.kind == "over" else "binom", sign.value, sign.start, sign.end)
            arguments = tree, self.parse_items()
            tree = Command(self.excerpt, start, self.end, head, arguments)
        if self.token.kind == closer_kind or self.token.kind in CLOSING_KINDS:
            return tree
        error, depth = self.make_unexpected_error(self.token), 0
        while self.token.kind != "end" and (depth or self.token.kind not in CLOSING_KINDS):
            kind = self.advance().kind
            depth += (kind in CLOSERS) - (kind in CLOSING_KINDS)
        return error

    def parse_items(self) -> SyntaxTree:
        start, first = self.token.start, self.parse_chain()
        if self.token.kind not in SEPARATORS:
            return first
        items, separators = [first], []
        while self.token.kind in SEPARATORS:
            separators.append(self.advance())
            items.append(self.parse_chain())
        return Items(self.excerpt, start, self.end, tuple(items), tuple(separators))

    def parse_chain(self) -> SyntaxTree:
        start, first = self.token.start, self.parse_sum()
        if self.token.kind not in RELATIONS:
            return first
        sides, relations = [first], []
        while self.token.kind in RELATIONS:
            relations.append(self.advance())
            sides.append(self.parse_sum())
        return Chain(self.excerpt, start, self.end, tuple(sides), tuple(relations))

    def parse_sum(self) -> SyntaxTree:
        token, start = self.token, self.token.start
        if token.kind in _ATOM_KINDS and self.tokens[self.index + 1].kind in _OPERAND_BOUNDARIES:
            return Atom(self.excerpt, start, token.end, self.advance())
        if self.token.kind in _OPERAND_BOUNDARIES and not self.is_prose_operand():
            return Empty(self.excerpt, start, start)
        first = self.parse_term()
        if self.token.kind not in SUM_OPERATORS:
            return first
        terms, operators = [first], []
        while self.token.kind in SUM_OPERATORS:
            operators.append(self.advance())
            terms.append(self.parse_term())
        return Sum(self.excerpt, start, self.end, tuple(terms), tuple(operators))

    def is_prose_operand(self) -> bool:
        """Return whether the current token is prose in the position of an operand, as in `P(\\text{no
        rain})`.
        """
        if self.token.kind != "text":
            return False
        previous_kind, next_kind = self.tokens[self.index - 1].kind, self.tokens[self.index + 1].kind
        is_after_operator = previous_kind in RELATIONS or previous_kind in CLOSERS or previous_kind == "|"
        return is_after_operator and (next_kind in _OPERAND_BOUNDARIES or next_kind not in _FACTOR_STARTS)

    def is_sign(self) -> bool:
        return self.token.kind in _SIGNS and not self.is_bare_operator()

    def is_bare_operator(self) -> bool:
        """Return whether the current token is an operator with no operand, as in `x^{+}` or `f(\\cdot)`."""
        next_kind = self.tokens[self.index + 1].kind
        return next_kind in _ITEM_ENDS - {"end", "text"} or (
            next_kind == self.token.kind and self.tokens[self.index + 2].kind == "}"
        )

    def parse_term(self) -> SyntaxTree:
        start = self.token.start
        if self.token.kind in _SIGNS and not self.is_bare_operator():
            sign = self.advance()
            self.descend()
            operand = self.parse_term()
            self.depth -= 1
            return Signed(self.excerpt, start, self.end, sign, operand)
        factor = self.parse_factor()
        factors, operators = [factor], []
        while True:
            token = self.token
            if token.kind in PRODUCT_OPERATORS and not self.is_bare_operator():
                operators.append(self.advance())
                factor = self.parse_signed_factor()
            elif token.kind in _FACTOR_STARTS or token.kind in PRODUCT_OPERATORS:
                operators.append(Token("", "", self.end, self.end, token.spacing))
                factor = self.parse_factor()
            elif token.kind in _SIGNS and (_is_prefix_operator(factor) or self.is_bare_operator()):
                operators.append(Token("", "", self.end, self.end, token.spacing))
                factor = self.parse_signed_factor()
            else:
                break
            factors.append(factor)
        return (
            Product(self.excerpt, start, self.end, tuple(factors), tuple(operators)) if operators else factor
        )

    def parse_signed_factor(self) -> SyntaxTree:
        if not self.is_sign():
            return self.parse_factor()
        sign = self.advance()
        self.descend()
        operand = self.parse_signed_factor()
        self.depth -= 1
        return Signed(self.excerpt, sign.start, self.end, sign, operand)

    def parse_factor(self) -> SyntaxTree:
        token = self.token
        if token.kind in _ATOM_KINDS:
            self.advance()
            tree: SyntaxTree = Atom(self.excerpt, token.start, token.end, token)
            if self.token.kind not in _POSTFIX_KINDS:
                return tree
        elif token.kind == "{" and self.remove_invisible_braces():
            return self.parse_signed_factor()
        else:
            tree = self.parse_atom()
        outer_depth = self.depth
        while self.token.kind in _POSTFIX_KINDS:
            self.descend()
            sign = self.advance()
            if sign.kind in ("^", "_"):
                script = self.parse_script(sign, tree)
                tree = Script(self.excerpt, tree.start, self.end, tree, sign, script)
            else:
                tree = Postfix(self.excerpt, tree.start, self.end, tree, sign)
        self.depth = outer_depth
        return tree

    def remove_invisible_braces(self) -> bool:
        """Remove the current `{` and its `}` if they group nothing on the page. Return whether they did."""
        depth, kinds, closer_index = 0, set(), self.index
        for closer_index in range(self.index, len(self.tokens)):
            kind = self.tokens[closer_index].kind
            depth += (kind in CLOSERS) - (kind in CLOSING_KINDS)
            if depth == 0:
                break
            if depth == 1:
                kinds.add(kind)
        previous_kind = self.tokens[self.index - 1].kind
        next_kind = self.tokens[closer_index + 1].kind
        if not kinds.isdisjoint(("over", "choose")) or previous_kind in ("function", "unknown", "in", "{"):
            return False
        if self.dialect is Dialect.PAPER:
            is_whole_item = previous_kind in _OPERAND_BOUNDARIES and next_kind in _OPERAND_BOUNDARIES
            is_invisible = is_whole_item and closer_index > self.index + 1
        else:
            is_operand = previous_kind in (*_OPERAND_BOUNDARIES, *CLOSERS, "+")
            is_operand = is_operand and next_kind in (*_OPERAND_BOUNDARIES, "+", "-")
            has_sum = not kinds.isdisjoint(_SIGNS) and "," not in kinds
            is_invisible = has_sum and not is_operand and bool(self.choose(2))
        if is_invisible:
            del self.tokens[closer_index], self.tokens[self.index]
            self.token = self.tokens[self.index]
        return is_invisible

    def parse_script(self, sign: Token, base: SyntaxTree) -> SyntaxTree:
        token = self.token
        if token.kind == "{":
            return self.parse_atom()
        if self.dialect is Dialect.PLAIN:
            is_signed = token.kind in _SIGNS and self.tokens[self.index + 1].kind in OPERAND_STARTS
            if sign.kind == "^" and (is_signed or token.kind not in _MARK_KINDS):
                return self.parse_signed_factor()
        elif token.kind == "num" and len(token.value) > 1:
            is_log_base = isinstance(base, Atom) and base.token.kind == "function" and sign.kind == "_"
            if is_log_base:
                is_one_digit = token.value != "10"
            else:  # 2^10 is 2^{10} as meant, and 2^1 0 as printed
                is_one_digit = token.value.isdigit() and bool(self.choose(2))
            if not is_one_digit:
                return self.parse_atom()
        if token.kind in _MARK_KINDS:
            self.advance()
            return Atom(self.excerpt, token.start, token.end, token)
        return self.parse_argument()

    def parse_argument(self) -> SyntaxTree:
        """Parse what TeX takes as an argument: a brace group, one token, or one digit of a number."""
        token = self.token
        if (
            token.kind == "num"
            and len(token.value) > 1
            and token.value[0].isdigit()
            and token.value[1] != "."
        ):
            first = Token("num", token.value[0], token.start, token.start + 1)
            self.tokens[self.index : self.index + 1] = (
                first,
                Token("num", token.value[1:], first.end, token.end),
            )
            self.token = first
        return self.parse_atom()

    def parse_atom(self) -> SyntaxTree:
        token = self.token
        kind = token.kind
        if kind in _ATOM_KINDS or (
            kind in _MARK_KINDS and (self.is_bare_operator() or kind in _FACTOR_STARTS)
        ):
            self.advance()
            return Atom(self.excerpt, token.start, token.end, token)
        # The `\bullet` of an index, `\cup_i`.
        if self.dialect is Dialect.PAPER and kind in ("*", "cup", "cap", "wedge", "vee"):
            self.advance()
            operator = token if kind == "*" else Token("bigop", kind, token.start, token.end)
            return Atom(self.excerpt, token.start, token.end, operator)
        if kind == "text":
            self.advance()
            return Text(self.excerpt, token.start, token.end, token.value)
        if kind in _OPERAND_BOUNDARIES:
            return self.make_unexpected_error(token)
        self.descend()
        self.advance()
        tree = self.parse_compound(token)
        self.depth -= 1
        return tree

    def parse_compound(self, head: Token) -> SyntaxTree:
        """Parse the rest of the construct that the consumed token `head` begins."""
        if head.kind == "begin":
            return self.parse_array(head)
        if head.kind in CLOSERS:
            if (
                head.kind == "{"
                and self.token.kind in _MARK_KINDS
                and self.tokens[self.index + 1].kind == "}"
            ):
                content: SyntaxTree = Atom(self.excerpt, *self.token.span, self.advance())
            else:
                content = self.parse_content(CLOSERS[head.kind])
            closer = self.advance()
            return Group(self.excerpt, head.start, self.end, head, content, closer)
        if head.kind == "accent":
            base = self.parse_argument()
            return Accent(self.excerpt, head.start, self.end, head.value, base)
        arguments: tuple[SyntaxTree, ...]
        if head.kind in ("frac", "binom"):
            arguments = self.parse_argument(), self.parse_argument()
        elif head.kind == "root":
            degree = (self.parse_atom(),) if self.token.kind == "[" else ()
            is_number = self.token.kind == "num" and len(self.token.value) > 1 and not degree
            arguments = (
                self.parse_atom() if is_number and not self.choose(2) else self.parse_argument(),
                *degree,
            )
        elif head.kind == "underbrace":
            arguments = (self.parse_argument(),)
            if self.token.kind in ("_", "^"):
                self.advance()
                self.parse_argument()
        else:
            return self.make_unexpected_error(head)
        return Command(self.excerpt, head.start, self.end, head, arguments)

    def parse_array(self, begin: Token) -> SyntaxTree:
        rows: list[list[SyntaxTree]] = [[self.parse_items()]]
        while self.token.kind != "endarray":
            if self.advance().kind == "newline":
                rows.append([])
            rows[-1].append(self.parse_items())
        self.advance()
        nonempty_rows = [tuple(row) for row in rows if not all(isinstance(cell, Empty) for cell in row)]
        return Array(self.excerpt, begin.start, self.end, begin.value, tuple(nonempty_rows))

    def make_unexpected_error(self, token: Token) -> Error:
        """Return the node for `token`, which is not valid here. In a statement, raise its error."""
        error = self.describe_unexpected(token)
        if self.dialect is not Dialect.PAPER:
            raise ReadError(error.message, error.location, error.suggestion)
        return error

    def describe_unexpected(self, token: Token) -> Error:
        if token.kind == "end":
            last = self.tokens[self.index - 1]
            message = f"a formula is missing after `{self.excerpt.text[last.start : last.end]}`"
            return Error(self.excerpt, last.start, last.end, message)
        spelling = self.excerpt.text[token.start : token.end]
        if token.kind != "unmatched":
            message, suggestion = f"`{spelling}` cannot stand here", _SUGGESTIONS.get(token.kind, "")
        elif token.value in CLOSING_KINDS or spelling.startswith(r"\end"):
            message, suggestion = f"this `{spelling}` closes nothing", "remove it, or open the bracket"
        else:
            closer = CLOSERS.get(token.value, token.value).rstrip(">")
            message, suggestion = f"this `{spelling}` is never closed", f"add the missing `{closer}`"
        return Error(self.excerpt, token.start, token.end, message, suggestion)


def _is_prefix_operator(tree: SyntaxTree) -> bool:
    """Return whether `tree` is a function name or a big operator, so that a sign after it is unary."""
    while isinstance(tree, Script):
        tree = tree.base
    return isinstance(tree, Atom) and tree.token.kind in PREFIX_OPERATORS
