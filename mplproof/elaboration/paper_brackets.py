"""Brackets of a paper that do not only group: invisible braces, sets, Iverson's bracket, limits of
evaluation.
"""

from mplproof.core.expressions import INFINITY, Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import CaptureError, substitute, walk
from mplproof.elaboration.base import REALS
from mplproof.elaboration.names import get_letters, is_name, read_variable
from mplproof.elaboration.occurrences import is_simple_argument
from mplproof.elaboration.paper_base import PaperState, format_source
from mplproof.elaboration.probability import has_relation
from mplproof.elaboration.sets import read_limit
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import INDEX_LETTERS
from mplproof.syntax.tree import (
    Chain,
    Group,
    Items,
    Postfix,
    Script,
    Signed,
    Sum,
    SyntaxTree,
    get_core,
    is_token,
    strip_braces,
)


def read_special_group(state: PaperState, stream: Stream, group: Group) -> Expr | None:
    """Read the next factor, which is `group` with any scripts. Return None if the brackets only group."""
    kind, content = group.opener.kind, group.content
    if kind == "{":
        _resolve_braces(state, stream, group)
    elif kind == r"\{" and (isinstance(content, (Items, Chain)) or is_simple_argument(content)):
        raise ReadError("this is a set", group.location)
    elif kind == "[" and has_relation(content):
        stream.take()
        return stream.make_node(Operator.INDICATOR, state.read_proposition(content), group.start)
    elif kind in ("[", "(") and _has_limits(stream.factor, group):
        stream.take()
        if (value := _evaluate_at_limits(state, stream, state.elaborate(content), group.start)) is None:
            raise ReadError("the variable of these limits is unclear", group.location)
        return value
    return None


def check_not_applied(stream: Stream, group: Group) -> None:
    """Raise `ReadError` if `group`, just consumed, is a function before its argument, as in `(f + g)(x)`."""
    following = stream.peek_group("(") if group.opener.kind == "(" else None
    if following is None:
        return
    if isinstance(following.content, Items) or (
        is_simple_argument(following.content) and get_letters(following)
    ):
        raise ReadError("this bracket is a function", group.location)


def _resolve_braces(state: PaperState, stream: Stream, braces: Group) -> None:
    """Merge the scripts of a next factor such as `{x_i}^2`, or add a caveat for one such as `{x + y}^2`."""
    factor, content = stream.factor, strip_braces(braces)
    if isinstance(content, (Script, Postfix)) and is_name(get_core(content)):
        is_square = isinstance(content, Script) and content.sign.kind == "^" and is_token(content.script, "2")
        if not is_square:
            stream.factor = stream.factors[stream.index] = _replace_core(factor, content)
    elif isinstance(content, (Sum, Signed)):
        is_first_factor = stream.operator.kind in ("+", "prefixed")
        is_last_factor = stream.operators[stream.index + 1].kind in ("+", "-", "end")
        if not (factor is braces and is_first_factor and is_last_factor):
            message = f"the braces of `{format_source(braces.location)}` do not print"
            state.add_caveat("ambiguous-braces", message, braces.location)


def _replace_core(factor: SyntaxTree, core: SyntaxTree) -> SyntaxTree:
    """Return `factor` with `core` in place of what its scripts are attached to."""
    if isinstance(factor, Script):
        return Script(
            factor.excerpt,
            factor.start,
            factor.end,
            _replace_core(factor.base, core),
            factor.sign,
            factor.script,
        )
    if isinstance(factor, Postfix):
        return Postfix(
            factor.excerpt, factor.start, factor.end, _replace_core(factor.base, core), factor.sign
        )
    return core


def _has_limits(factor: SyntaxTree, group: Group) -> bool:
    """Return whether `factor` is `group` with the two limits of an antiderivative, as in `[F]_a^b`."""
    if (
        not isinstance(factor, Script)
        or not isinstance(inner := factor.base, Script)
        or inner.base is not group
    ):
        return False
    scripts = [strip_braces(each.script) for each in (inner, factor)]
    has_index = any(letter in INDEX_LETTERS for script in scripts for letter in get_letters(script))
    is_entry_or_part = has_index or any(is_token(script, "+", "top", "T") for script in scripts)
    return any(isinstance(script, Chain) for script in scripts) or not is_entry_or_part


def read_evaluated_term(state: PaperState, stream: Stream, bar_index: int) -> Expr:
    """Read `F \\big|_a^b` or `F \\big|_{x = a}`, whose bar is the factor at `bar_index`."""
    first_index, start = stream.index, stream.factor.start
    with stream.truncate(bar_index):
        body = state.read_term(stream)
    stream.seek(bar_index)
    stream.take()
    value = _evaluate_at_limits(state, stream, body, start)
    if value is None or stream.operator.kind not in ("end", "+", "-"):
        return state.take_opaque(stream, first_index, stream.find_term_end(bar_index))
    if first_index > 1:
        state.add_caveat(
            "ambiguous-operator", "the evaluation bar may apply to earlier terms too", value.location
        )
    return value


def _evaluate_at_limits(state: PaperState, stream: Stream, body: Expr, start: int) -> Expr | None:
    """Consume the scripts of `[F]_a^b` or `|_{x = a}`, and return `body` at these limits; None if unclear."""
    upper, lower = stream.take_script("^"), stream.take_script("_")
    scripts = [strip_braces(script) for script in (upper, lower) if script]
    equations = [script for script in scripts if isinstance(script, Chain)]
    if lower is None or (upper is None and not equations):
        return None
    if equations:
        names = {read_variable(equations[0].sides[0], is_paper=True).name}
    else:
        names = {*body.free_variables} & state.local_usage.bound - {*state.bound_names}
    if len(names) != 1 or not names <= body.free_variables:
        return None
    variable, values = Variable(names.pop()), []
    for script in scripts:
        limit = read_limit(state, script.sides[-1] if isinstance(script, Chain) else script)
        if INFINITY in walk(limit):
            values.append(make_call(Operator.LIMIT, body, variable, REALS, limit))
            continue
        try:
            values.append(substitute(body, {variable.name: limit}))
        except CaptureError:
            return None
    return stream.make_node(Operator.ADD, (values[0], -values[1]), start) if len(values) == 2 else values[0]
