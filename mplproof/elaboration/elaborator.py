"""Arithmetic: sums, products, quotients and scripts, and the dispatch of each factor to its reader."""

from abc import abstractmethod
from fractions import Fraction
from functools import lru_cache

from mplproof.core.expressions import Apply, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location, Span
from mplproof.elaboration import brackets, functions, propositions
from mplproof.elaboration.base import (
    ELLIPSIS,
    Elaborator,
    Predicate,
    make_token_error,
    make_tree_error,
    set_outer_span,
)
from mplproof.elaboration.names import is_name
from mplproof.elaboration.stream import Stream, Suffix
from mplproof.syntax.errors import MAX_DIGITS, LimitError, ReadError
from mplproof.syntax.notation import NAME_KINDS
from mplproof.syntax.tokens import WIDE_SPACING, Token
from mplproof.syntax.tree import (
    Accent,
    Array,
    Atom,
    Chain,
    Command,
    Group,
    Postfix,
    Product,
    Script,
    Signed,
    SyntaxTree,
    get_children,
    get_core,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
)
lazy from mplproof.elaboration import big_operators, calculus, probability
lazy from mplproof.elaboration.ellipses import expand_ellipsis

_TRANSPOSE_KINDS = (["top"], ["-", "top"], ["-", "1", "top"])


@lru_cache(maxsize=4096)
def _parse_number(digits: str) -> Fraction | None:
    """Return the value of the numeral `digits`, or None if it is past `MAX_DIGITS`."""
    mantissa, _, exponent = digits.lower().partition("e")
    is_too_long = len(digits) > MAX_DIGITS + 1 or len(mantissa) + abs(int(exponent or 0)) > MAX_DIGITS + 1
    return None if is_too_long or len(mantissa.replace(".", "")) > MAX_DIGITS else Fraction(digits)


def _read_number(atom: Atom) -> Number:
    if (value := _parse_number(atom.token.value)) is None:
        raise LimitError(f"a number with more than the limit of {MAX_DIGITS:,} digits", atom.location)
    span = atom.start, atom.end
    return Number(value, Location(atom.excerpt, span, span), atom.token.value)


class ExpressionElaborator(Elaborator):
    """All that statements and papers share. A subclass resolves names."""

    @abstractmethod
    def read_name(self, stream: Stream, core: SyntaxTree) -> Expr:
        """Read the name `core`, just taken from `stream`, with its own scripts and any arguments."""

    def read_bare_name(self, atom: Atom) -> Expr | None:
        """Return the variable `atom` if a subclass can tell without a `Stream` that it is one; else None."""
        return None

    def read_proposition(self, tree: SyntaxTree) -> list[Expr]:
        return propositions.read_proposition(self, tree)

    def elaborate(self, tree: SyntaxTree) -> Expr:
        if type(tree) is Atom and tree.token.kind == "num":
            return _read_number(tree)
        if type(tree) is Atom and (variable := self.read_bare_name(tree)):
            return variable
        stream = Stream(tree)
        expression = self.read_sum(stream) if len(stream.factors) > 2 else self.read_factor(stream)
        if stream.operator.kind != "end":
            raise make_token_error(tree, stream.operator)
        return expression

    def read_sum(
        self, stream: Stream, continues: Predicate | None = None, term_continues: Predicate | None = None
    ) -> Expr:
        start = stream.factor.start
        terms, signs = [self.read_term(stream, term_continues)], list[Span]()
        while (sign := stream.operator).kind in ("+", "-") and (continues is None or continues()):
            term = self.read_term(stream, term_continues)
            terms.append(
                term if sign.kind == "+" else stream.make_node(Operator.NEG, (term,), sign.start, sign)
            )
            signs.append(sign.span)
        if not signs:
            return terms[0]
        node = Apply(Operator.ADD, tuple(terms), stream.locate(start, *signs))
        return self._expand_ellipsis(node) if ELLIPSIS.name in node.free_variables else node

    def _expand_ellipsis(self, node: Apply) -> Expr:
        assert node.location is not None
        self.needs_typing = True
        return expand_ellipsis(node.operator, node.args, node.location)

    def _apply_sign(self, stream: Stream, sign: Token, operand: Expr) -> Expr:
        if sign.kind == "pm":
            raise stream.make_error(f"`{stream.get_text(sign)}` stands for two values", sign)
        return stream.make_node(Operator.NEG, (operand,), sign.start, sign) if sign.kind == "-" else operand

    def read_term(self, stream: Stream, continues: Predicate | None = None) -> Expr:
        first = stream.factor
        if type(first) is Signed:
            stream.take()
            return self._apply_sign(stream, first.sign, self.read_term(stream, continues))
        factors, signs = [self.read_factor(stream)], list[Span]()
        while (operator := stream.operator).kind in ("", "*", "/", "odot") and (
            continues is None or continues()
        ):
            if operator.kind in ("", "*"):
                self.check_product(stream)
                signs.append(operator.span if operator.kind else (stream.end, stream.end))
                factors.append(self.read_factor(stream))
                continue
            left = self._make_product(stream, factors, signs, first.start)
            if operator.kind == "/":
                node = stream.make_node(
                    Operator.DIV, (left, self.read_divisor(stream)), first.start, operator
                )
            else:
                self.needs_typing = True
                right = self.read_run(stream, lambda: True)
                node = stream.make_node(Operator.HADAMARD, (left, right), first.start, operator)
            factors, signs = [node], []
        return self._make_product(stream, factors, signs, first.start)

    def check_product(self, stream: Stream) -> None:
        """Raise `ReadError` if the next factor cannot be multiplied with the previous one."""
        operator, factor = stream.operator, stream.factor
        if operator.kind:
            return
        if operator.spacing >= WIDE_SPACING:
            first_token = next(iter(get_tokens(factor)), operator)
            raise stream.make_error(
                "two formulas stand side by side", first_token, r"put `\cdot` or a relation between them"
            )
        previous = stream.factors[stream.index - 1]
        if type(previous) is Atom and previous.token.kind == "num" == get_head_kind(factor):
            suggestion = "put `*` between them, or join them"
            raise stream.make_error("two numbers stand side by side", get_tokens(factor)[0], suggestion)

    def _make_product(self, stream: Stream, factors: list[Expr], signs: list[Span], start: int) -> Expr:
        if not signs:
            return factors[0]
        node = Apply(Operator.MUL, tuple(factors), stream.locate(start, *signs))
        return self._expand_ellipsis(node) if ELLIPSIS.name in node.free_variables else node

    def read_divisor(self, stream: Stream) -> Expr:
        """`1/2x` is (1/2)*x or 1/(2*x). In a paper the second is the likelier."""
        first = stream.factor
        if type(first) is Signed:
            stream.take()
            return self._apply_sign(stream, first.sign, self.read_divisor(stream))
        factor = self.read_factor(stream)
        if stream.operator.kind:
            return factor
        is_likely = (
            self.is_paper
            and not stream.operator.spacing
            and stream.get_next_kind() not in ("(", "sum", "function")
        )
        return (
            self._continue_run(stream, factor, first.start, lambda: True)
            if is_likely != bool(self.choose(2))
            else factor
        )

    def read_run(self, stream: Stream, continues: Predicate) -> Expr:
        start = stream.factor.start
        return self._continue_run(stream, self.read_factor(stream), start, continues)

    def _continue_run(self, stream: Stream, first: Expr, start: int, continues: Predicate) -> Expr:
        factors, signs = [first], list[Span]()
        while not stream.operator.kind and continues():
            self.check_product(stream)
            signs.append((stream.end, stream.end))
            factors.append(self.read_factor(stream))
        return self._make_product(stream, factors, signs, start)

    def read_factor(self, stream: Stream) -> Expr:
        factor = stream.factor
        if type(factor) is Atom and stream.operators[stream.index + 1].kind:  # no script, and no argument
            leaf = _read_number(factor) if factor.token.kind == "num" else self.read_bare_name(factor)
            if leaf:
                stream.take()
                return leaf
        start = factor.start
        operand = self.read_primary(stream)
        return self.apply_suffixes(stream, operand, start) if stream.suffixes else operand

    def read_primary(self, stream: Stream) -> Expr:
        core = stream.take()
        if type(core) is Atom:
            return (
                self.read_name(stream, core)
                if core.token.kind in NAME_KINDS
                else self._read_atom(stream, core)
            )
        match core:
            case Group() if core.opener.kind == "{" and is_name(core):
                return self.read_name(stream, core)
            case Group():
                return brackets.read_group(self, stream, core)
            case Signed():
                return self._apply_sign(stream, core.sign, self.read_factor(stream))
            case Command():
                return self._read_command(stream, core)
            case Accent():
                return self.read_accent(stream, core)
            case Array():
                return brackets.read_array(self, core)
            case Chain():
                raise make_token_error(core, core.relations[0])
        raise make_tree_error(core, "a formula")

    def read_accent(self, stream: Stream, accent: Accent) -> Expr:
        if is_name(accent):
            return self.read_name(stream, accent)
        if is_token(accent.base, "0", "1") and accent.accent in ("bf", "bb", "vec", "", "cal"):
            return probability.read_decorated_digit(self, stream, accent)
        if accent.accent:
            raise ReadError("only a single name can be decorated", accent.location)
        return self.elaborate(accent.base)

    def _read_atom(self, stream: Stream, atom: Atom) -> Expr:
        token = atom.token
        match token.kind:
            case "unknown":
                return self.read_name(stream, atom)
            case "num":
                return self.read_numeral(stream, atom)
            case "function":
                return functions.read_function(self, stream, token)
            case "sum" | "prod":
                return big_operators.read_big_operator(self, stream, token)
            case "integral":
                return calculus.read_integral(self, stream, token)
            case "nabla":
                return calculus.read_nabla(self, stream, token)
            case "partial":
                return calculus.read_partial(self, stream, token)
            case "radical":  # pasted text does not show how far the bar of the root goes
                is_bracketed = stream.get_next_kind() in ("(", "[", "{")
                radicand = (
                    self.read_primary(stream)
                    if is_bracketed
                    else self.read_run(stream, lambda: bool(self.choose(2)))
                )
                return stream.make_node(Operator.SQRT, (radicand,), token.start, token)
            case "..." if len(stream.factors) > 2 or not self.is_paper:
                return ELLIPSIS
        raise make_token_error(atom, token)

    def read_numeral(self, stream: Stream, atom: Atom) -> Expr:
        """Read a number. `3\\frac{1}{2}` is 7/2 or 3/2."""
        number, fraction = _read_number(atom), stream.factor
        if (
            type(fraction) is not Command
            or stream.operator.kind
            or stream.suffixes
            or fraction.head.kind != "frac"
        ):
            return number
        are_numerals = all(
            get_head_kind(strip_braces(part)) == "num" and isinstance(strip_braces(part), Atom)
            for part in fraction.arguments
        )
        if not (are_numerals and atom.token.value.isdigit() and self.choose(2)):
            return number
        return Apply(
            Operator.ADD, (number, self.read_primary(stream)), stream.locate(atom.start, (atom.end, atom.end))
        )

    def _read_command(self, stream: Stream, command: Command) -> Expr:
        head = command.head
        if calculus.is_leibniz_fraction(command):
            is_variable = self.is_declared("d") and "partial" not in command.text and "∂" not in command.text
            is_variable = is_variable and (
                not self.is_paper
                or (is_token(command.arguments[0], "d") and stream.operator.kind not in ("", "*"))
            )
            if not is_variable or (not self.is_paper and self.choose(2)):
                return calculus.read_leibniz_fraction(self, stream, command)
        if head.kind == "root" and len(command.arguments) == 2:
            degree_group = command.arguments[1]
            degree = set_outer_span(self.elaborate(get_children(degree_group)[0]), degree_group)
            return stream.make_node(
                Operator.POW, (self.read_argument(command.arguments[0]), 1 / degree), command.start, head
            )
        args = [self.read_argument(argument) for argument in command.arguments]
        if head.kind == "underbrace":
            return set_outer_span(args[0], command)
        operator = {"frac": Operator.DIV, "binom": Operator.BINOMIAL, "root": Operator.SQRT}[head.kind]
        return stream.make_node(operator, args, command.start, head)

    def apply_suffixes(self, stream: Stream, operand: Expr, start: int) -> Expr:
        suffixes, stream.suffixes = stream.suffixes, []
        previous_kind = ""
        for suffix in suffixes:
            sign = suffix.sign
            if sign.kind == previous_kind == "!":
                raise stream.make_error(
                    "`!!` is outside the language", sign, "write `(n!)!` if that is meant"
                )
            stream.end = max(stream.end, suffix.end)
            if isinstance(suffix, Script) and sign.kind == "^":
                if previous_kind == "^":
                    raise stream.make_error("a double superscript", sign, "write `a^{b^c}` or `(a^b)^c`")
                operand = self.apply_superscript(stream, operand, suffix, start)
            else:
                operand = self.apply_suffix(stream, operand, suffix, start)
            previous_kind = sign.kind
        return operand

    def apply_suffix(self, stream: Stream, operand: Expr, suffix: Suffix, start: int) -> Expr:
        """Apply `suffix`, which is no superscript, to `operand`."""
        sign = suffix.sign
        if sign.kind == "!":
            return stream.make_node(Operator.FACTORIAL, (operand,), start, sign)
        if sign.kind == "%":
            return stream.make_node(Operator.DIV, (operand, Number(100)), start, sign)
        if isinstance(suffix, Postfix):
            raise make_token_error(suffix, sign)
        if is_token(suffix.script, "+"):
            return stream.make_node(Operator.MAX, (operand, Number(0)), start, sign)
        if not operand.free_variables or (isinstance(suffix.base, Script) and suffix.base.sign.kind == "_"):
            raise make_token_error(suffix, sign)
        self.needs_typing = True
        return stream.make_node(Operator.ENTRY, (operand, *self.read_indices(suffix.script)), start, sign)

    def apply_superscript(self, stream: Stream, base: Expr, suffix: Script, start: int) -> Expr:
        script, sign = suffix.script, suffix.sign
        if not isinstance(script, Atom) or script.token.kind != "num":
            if transposed := self._apply_transposition(stream, base, suffix, start):
                return transposed
            if isinstance(script, Atom) and script.token.kind in ("+", "-"):
                raise stream.make_error(
                    "TeX raises only the sign here", script.token, "put the exponent in braces: `x^{-1}`"
                )
        if self.is_latex or (type(script) is Group and script.opener.kind == "{"):
            exponent = self.read_argument(script)
        else:
            stream.push(script)  # in `2^f(x)` the exponent includes the argument
            exponent = self.read_factor(stream)
            ends_in_number = not base.free_variables and get_tokens(script)[-1].kind == "num"
            touches_name = stream.factor.start == stream.end and stream.get_next_kind() in NAME_KINDS
            if ends_in_number and touches_name and not stream.operator.kind and self.choose(2):  # e^2x
                exponent = self._continue_run(stream, exponent, script.start, lambda: True)
        return stream.make_node(Operator.POW, (base, exponent), start, sign)

    def _apply_transposition(self, stream: Stream, base: Expr, suffix: Script, start: int) -> Expr | None:
        """Return `base` transposed if `suffix` is `^\\top`, `^{-\\top}` or `^\\mathrm{T}`; else None."""
        tokens = [token for token in get_tokens(suffix.script) if token.kind not in ("{", "}", "accent")]
        if not tokens or not self.is_transposition(stream, base, suffix, tokens[-1]):
            return None
        kinds = [token.value if token.kind == "num" else token.kind for token in tokens[:-1]]
        if [*kinds, "top"] not in _TRANSPOSE_KINDS:
            return None
        self.needs_typing = True
        operand = make_call(Operator.INVERSE, base) if kinds else base
        return stream.make_node(Operator.TRANSPOSE, (operand,), start, suffix.sign)

    def is_transposition(self, stream: Stream, base: Expr | None, suffix: Script, mark: Token) -> bool:
        """Return whether `mark`, the last token of `suffix`, is the sign of transposition and not a
        variable.
        """
        return (
            mark.kind == "top"
            or (mark.value == "T" and stream.get_text(mark) not in ("T", "ᵀ"))
            or stream.get_text(mark) == "ᵀ"
        )

    def read_indices(self, subscript: SyntaxTree) -> list[Expr]:
        """Return the indices in `subscript`. `ij` and `1j` are two each."""
        content = strip_braces(subscript)
        if isinstance(content, Group) and content.opener.kind == "(" and not self.is_paper:
            content = content.content
        if isinstance(content, Product) and not any(operator.kind for operator in content.operators):
            are_letters = [is_name(get_core(factor)) for factor in content.factors]
            if (
                all(are_letters)
                or (all(are_letters[1:]) and is_token(content.factors[0], "0", "1"))
                or (are_letters[0] and not are_letters[-1] and isinstance(content.factors[-1], Atom))
            ):
                return [self.elaborate(factor) for factor in content.factors]
        return [self.elaborate(item) for item in split_items(content, ",")]
