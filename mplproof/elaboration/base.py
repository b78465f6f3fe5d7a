"""The interface between the elaborator and the modules that each read one family of notations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from mplproof.core.expressions import Apply, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.types import Type
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tokens import Choose, Token
from mplproof.syntax.tree import Empty, Error, Group, Items, SyntaxTree

type Predicate = Callable[[], bool]

# Placeholders in an untyped expression. `shapes` replaces the first two, and `ellipses` the third.
UNKNOWN_DIMENSION = Variable("?")
IMPLICIT_DOMAIN = Variable("?domain")
ELLIPSIS = Variable("?ellipsis")

NO_VARIABLES = Apply(Operator.JOINT)
REALS, INTEGERS = Apply(Operator.REALS), Apply(Operator.INTEGERS)


class Elaborator(ABC):
    """Turns syntax trees into untyped expressions, in which `mul`, `pow` and `abs` are still overloaded."""

    is_paper: ClassVar[bool] = False

    def __init__(self, choose: Choose, is_latex: bool) -> None:
        self.choose, self.is_latex = choose, is_latex
        self.bound_names: list[str] = []
        self.given: list[Expr] = []  # the hypotheses, and what the notation implies
        self.integers: set[str] = set()  # the names that a paper's formula puts in a set of integers
        self.needs_typing = False  # whether any notation beyond that of scalars was met

    @abstractmethod
    def elaborate(self, tree: SyntaxTree) -> Expr:
        """Return the value of `tree`, which has no relation outside brackets."""

    @abstractmethod
    def read_sum(
        self, stream: Stream, continues: Predicate | None = None, term_continues: Predicate | None = None
    ) -> Expr:
        """Consume terms, each after the first only if `continues()`. See `read_term` for `term_continues`."""

    @abstractmethod
    def read_term(self, stream: Stream, continues: Predicate | None = None) -> Expr:
        """Consume a signed product or quotient, each factor after the first only if `continues()`."""

    @abstractmethod
    def read_run(self, stream: Stream, continues: Predicate) -> Expr:
        """Consume a signed factor, and the juxtaposed factors after it while `continues()`."""

    @abstractmethod
    def read_divisor(self, stream: Stream) -> Expr: ...

    @abstractmethod
    def read_factor(self, stream: Stream) -> Expr:
        """Consume one factor with its arguments and scripts."""

    @abstractmethod
    def read_primary(self, stream: Stream) -> Expr:
        """Consume one factor with its arguments, and leave its other scripts in `stream.suffixes`."""

    @abstractmethod
    def read_call(self, stream: Stream) -> Expr:
        """Consume a function of one argument with that argument, as the operand of `\\nabla`.

        A defined function is returned as a `list` of its body, its parameter and the argument.
        """

    @abstractmethod
    def apply_suffixes(self, stream: Stream, operand: Expr, start: int) -> Expr:
        """Consume `stream.suffixes`, and apply them to `operand`, which begins at the offset `start`."""

    @abstractmethod
    def read_indices(self, subscript: SyntaxTree) -> list[Expr]: ...

    @abstractmethod
    def read_proposition(self, tree: SyntaxTree) -> list[Expr]:
        """Return the conjuncts of the condition or event `tree`."""

    @abstractmethod
    def read_random_variable(self, tree: SyntaxTree, is_declaration: bool = False) -> Expr:
        """Return the random variable that `tree` names, as in `I(A; B)`."""

    @abstractmethod
    def get_type(self, name: str) -> Type | None:
        """Return the declared type of `name`, or None."""

    @abstractmethod
    def is_declared(self, name: str) -> bool:
        """Return whether `name` is known to be a variable, and so is no constant or operator."""

    def read_argument(self, tree: SyntaxTree) -> Expr:
        """Return the value of an argument of a command or of a script, whose braces are not a name's."""
        if type(tree) is Group and tree.opener.kind == "{":
            return set_outer_span(self.elaborate(tree.content), tree)
        return self.elaborate(tree)

    def is_free_index(self, name: str) -> bool:
        """Return whether `name` has a value outside every sum, so that `\\sum_{i \\ne j}` does not bind
        it.
        """
        return self.is_declared(name)

    def check_binder(self, stream: Stream, binder: Expr) -> Expr:
        """Return the sum, product or other `binder` that was just read, or what replaces it."""
        return binder

    def check_derivative(self, stream: Stream, body: Expr, variable: Variable, start: int) -> Expr | None:
        """Return what replaces the derivative of `body` in `variable`, or None to keep it."""
        return None

    def read_event(self, tree: SyntaxTree) -> list[Expr]:
        """Return the conjuncts of `tree`, a condition that is not written as a relation."""
        raise make_tree_error(tree, "a relation", "write `Pr[X = 1]`")

    def is_floor_notation(self, group: Group) -> bool:
        """Return whether `group`, such as `[x]` or `\\{x\\}`, is the integer or fractional part in this
        reading.
        """
        return False

    def make_opaque(self, trees: Sequence[SyntaxTree], error: ReadError) -> Expr:
        """Return an uninterpreted term for the consecutive `trees`, or raise `error` if there is none."""
        raise error

    def add_caveat(self, code: str, message: str, location: Location | None) -> None:
        """Record a reason to distrust the reading. A statement has readings and errors, and no caveats."""
        return

    @contextmanager
    def bind(self, *names: str) -> Iterator[None]:
        outer_count = len(self.bound_names)
        self.bound_names += names
        try:
            yield
        finally:
            del self.bound_names[outer_count:]


_SUGGESTIONS = {
    "infinity": "infinity can only end an interval, as in `x in (0, inf)`",
    "...": "write a sum as `sum(f, k, 1, n)`",
    ",": "a claim is one relation or chain, and a decimal has a point: 0.5",
    "and": "a claim is one relation or chain: state each by itself",
    ":": "a statement has the form `for HYPOTHESES: CLAIM`",
    "_": "only a name can have a subscript",
    "'": "write `diff(f, x)`, or define the function first",
}


def make_token_error(tree: SyntaxTree, token: Token) -> ReadError:
    """Return the error for `token`, a token of `tree` that is not valid in its position."""
    location = Location(tree.excerpt, token.span, token.span)
    spelling = tree.excerpt.text[token.start : token.end]
    if token.kind in ("|", "||"):
        return ReadError(f"this `{spelling}` is never closed", location, f"add the missing `{spelling}`")
    return ReadError(f"`{spelling}` cannot stand here", location, _SUGGESTIONS.get(token.kind, ""))


def make_tree_error(tree: SyntaxTree, expected: str, suggestion: str = "") -> ReadError:
    """Return the error for `tree`, which is not the `expected` kind of formula."""
    match tree:
        case Error():
            return ReadError(tree.message, tree.location, tree.suggestion)
        case Items():
            return make_token_error(tree, tree.separators[0])
        case Empty():
            return make_missing_error(tree)
    return ReadError(f"expected {expected}", tree.location, suggestion)


def make_missing_error(tree: Empty) -> ReadError:
    before, after = tree.excerpt.text[: tree.start].split(), tree.excerpt.text[tree.start :].split()
    neighbour = before[-1] if before else after[0] if after else ""
    start = tree.excerpt.text.rfind(neighbour, 0, tree.start) if before else tree.start
    span = start, start + len(neighbour)
    position = f" {'after' if before else 'before'} `{neighbour}`" if neighbour else ""
    return ReadError(f"a formula is missing{position}", Location(tree.excerpt, span, span))


def locate_tree(tree: SyntaxTree, *signs: Token) -> Location:
    span = tree.start, tree.end
    return Location(tree.excerpt, span, span, tuple([sign.span for sign in signs]))


def set_outer_span(expression: Expr, tree: SyntaxTree) -> Expr:
    """Record that `tree` is `expression` with its brackets. An expanded definition keeps its location."""
    location = expression.location
    if location and location.excerpt is tree.excerpt:
        expression.location = Location(
            location.excerpt, location.span, (tree.start, tree.end), location.signs
        )
    return expression
