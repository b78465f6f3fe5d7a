"""Expectations, probabilities, variances, entropies and indicators."""

from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.elaboration.base import NO_VARIABLES, UNKNOWN_DIMENSION, Elaborator
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Accent,
    Chain,
    Group,
    Items,
    SyntaxTree,
    get_children,
    is_token,
    split_items,
    strip_braces,
)

# The operator that each name stands for before a bracket.
OPERATOR_NAMES = {
    **dict.fromkeys(("E", "E_bb", "E_bf"), "E"),
    **dict.fromkeys(("P", "P_bb", "Pr", "Prob", "Pr_bf"), "P"),
    **dict.fromkeys(("Var", "var", "V_bb", "Var_bf"), "Var"),
    **dict.fromkeys(("Cov", "cov", "Cov_bf"), "Cov"),
    **dict.fromkeys(("indicator", "I_bb"), "indicator"),
    **{name: name for name in ("TV", "H", "I", "relent")},
}


def has_relation(tree: SyntaxTree) -> bool:
    """Return whether `tree` is an event written with relations, and not a list of values."""
    if isinstance(tree, (Items, Accent)) or (
        isinstance(tree, Group) and tree.opener.kind in ("{", "(", r"\{")
    ):
        return any(map(has_relation, get_children(tree)))
    return isinstance(tree, Chain)


def read_joint(elaborator: Elaborator, tree: SyntaxTree, is_declaration: bool = False) -> Expr:
    """Read the random variables `A, B` or `(A, B)`."""
    variables: list[Expr] = []
    for item in split_items(tree, ","):
        if isinstance(item, Group) and item.opener.kind == "(":
            variables += read_joint(elaborator, item.content).args
        else:
            variable = elaborator.read_random_variable(item, is_declaration)
            variables += variable.args if variable.operator is Operator.JOINT else [variable]
    return make_call(Operator.JOINT, *variables, location=tree.location)


def split_condition(content: SyntaxTree) -> tuple[SyntaxTree, SyntaxTree | None]:
    """Return the parts of `content` before and after its conditioning bar."""
    parts = split_items(strip_braces(content), "|")
    if len(parts) > 2:
        raise ReadError("this has more than one conditioning bar", content.location)
    return parts[0], parts[1] if len(parts) == 2 else None


def read_conditions(elaborator: Elaborator, condition: SyntaxTree | None) -> list[Expr]:
    """Return the `joint` of the variables in `condition`, and then the `indicator` of its events, if any."""
    if condition is None:
        return [NO_VARIABLES]
    if not has_relation(condition):
        return [read_joint(elaborator, condition)]
    items = split_items(condition, ",")
    variables = [*read_joint(elaborator, item).args for item in items if not has_relation(item)]
    events = [*elaborator.read_proposition(item) for item in items if has_relation(item)]
    return [make_call(Operator.JOINT, *variables), make_call(Operator.INDICATOR, *events)]


def read_operator(elaborator: Elaborator, operator_name: str, content: SyntaxTree) -> Expr:
    """Return the operator `operator_name`, a value of `OPERATOR_NAMES`, on the `content` of its brackets."""
    elaborator.needs_typing = True
    if operator_name == "indicator":
        return make_call(Operator.INDICATOR, *elaborator.read_proposition(content))
    body, condition = split_condition(content)
    if operator_name == "relent":
        return make_call(
            Operator.RELATIVE_ENTROPY, *map(elaborator.elaborate, _split_pair(body, ",", "relent(a, b)"))
        )
    if operator_name in ("H", "I", "TV") or (
        operator_name == "P" and not (elaborator.is_paper or has_relation(body))
    ):
        separator = "," if elaborator.is_paper and len(split_items(body, ";")) == 1 else ";"
        parts = [body] if operator_name in "HP" else _split_pair(body, separator, f"{operator_name}(A; B)")
        joints = [read_joint(elaborator, part) for part in parts]
        if operator_name == "TV" and condition is None:
            return make_call(Operator.TOTAL_VARIATION, *joints)
        if operator_name == "TV":
            raise ReadError("`TV` takes no condition", content.location)
        operator = {"H": Operator.ENTROPY, "I": Operator.INFORMATION, "P": Operator.MASS}[operator_name]
        return make_call(operator, *joints, read_joint(elaborator, condition) if condition else NO_VARIABLES)
    if operator_name == "P":
        values = [make_call(Operator.INDICATOR, *elaborator.read_proposition(body))]
    elif operator_name == "Cov" and len(split_items(body, ",")) > 1:
        values = [elaborator.elaborate(part) for part in _split_pair(body, ",", "Cov[X, Y]")]
    else:
        values = [elaborator.elaborate(body)]
    if operator_name == "P" and elaborator.is_paper and condition is not None:
        conditions = [NO_VARIABLES, make_call(Operator.INDICATOR, *elaborator.read_proposition(condition))]
    else:
        conditions = read_conditions(elaborator, condition)
    return make_moment(operator_name, values, conditions)


def make_moment(operator_name: str, values: list[Expr], conditions: list[Expr]) -> Expr:
    """Return the expectation, variance or covariance of `values`. Given an event, the last two are
    expanded.
    """
    if operator_name in ("E", "P"):
        return make_call(Operator.EXPECTATION, *values, *conditions)
    if len(conditions) == 1:
        return make_call(Operator.VARIANCE if len(values) == 1 else Operator.COVARIANCE, *values, *conditions)
    deviations = [value - make_call(Operator.EXPECTATION, value, *conditions) for value in values]
    product = deviations[0] ** 2 if len(values) == 1 else deviations[0] * deviations[1]
    return make_call(Operator.EXPECTATION, product, *conditions)


def _split_pair(tree: SyntaxTree, separator_kind: str, usage: str) -> list[SyntaxTree]:
    parts = split_items(tree, separator_kind)
    if len(parts) != 2:
        raise ReadError(
            f"expected `{separator_kind}` between two arguments", tree.location, f"write `{usage}`"
        )
    return parts


def read_decorated_digit(elaborator: Elaborator, stream: Stream, accent: Accent) -> Expr:
    """Read the indicator `\\mathbb{1}[X = Y]`, or the vector `\\mathbf{0}` or `\\mathbf{1}`."""
    head = Token("name", accent.text, accent.start, accent.base.start)
    subscript = stream.take_script("_")
    if is_token(accent.base, "0"):
        return Number(0, stream.locate(accent.start), "0")
    elaborator.needs_typing = True
    if indicator := read_indicator(elaborator, stream, head, subscript, accent.accent == "bb"):
        return indicator
    size = elaborator.elaborate(subscript) if subscript else UNKNOWN_DIMENSION
    return stream.make_node(Operator.ONES, (size,), accent.start)


def read_indicator(
    elaborator: Elaborator, stream: Stream, head: Token, subscript: SyntaxTree | None, is_certain: bool
) -> Expr | None:
    """Read the event in `subscript` or in the next bracket. Unless `is_certain`, it must have a relation."""
    group = stream.peek_group() if subscript is None and not stream.suffixes else None
    event = subscript or (group and group.content)
    if event is None or not (
        has_relation(event) or (is_certain and elaborator.is_paper) or (group and group.opener.kind == r"\{")
    ):
        return None
    if subscript and not has_relation(subscript) and stream.peek_group("("):
        raise stream.make_error("this is the indicator function of a set", head.start)
    if group:
        stream.take()
    elaborator.needs_typing = True
    return stream.make_node(Operator.INDICATOR, elaborator.read_proposition(event), head.start, head)
