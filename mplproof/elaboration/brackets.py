"""Delimited formulas: brackets, absolute values, norms, inner products, vectors, matrices and `cases`."""

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.elaboration.base import Elaborator, locate_tree, set_outer_span
from mplproof.elaboration.names import spell_script
from mplproof.elaboration.propositions import conjoin
from mplproof.elaboration.sets import read_limit
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import MAX_DIMENSION, LimitError, ReadError
from mplproof.syntax.notation import CLOSERS
from mplproof.syntax.tree import (
    Array,
    Chain,
    Empty,
    Group,
    Items,
    Script,
    SyntaxTree,
    get_children,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
)

# The `text` of a norm whose meaning depends on the shape of its operand.
BARE_NORM, SUBSCRIPTED_NORM = "bare", "subscripted"
_ENCLOSING_OPERATORS = {"|<": Operator.ABS, "⌊": Operator.FLOOR, "⌈": Operator.CEIL}
_NAMED_NORMS = {
    **dict.fromkeys(("F", "Fro", "fro", "HS"), Operator.NORM),
    **dict.fromkeys(("op", "spec", "sp"), Operator.SPECTRAL_NORM),
}
_DEFAULT_CASE_WORDS = ("otherwise", "else", "o.w", "o/w", "elsewhere")


def read_group(elaborator: Elaborator, stream: Stream, group: Group) -> Expr:
    """Read `group`, just taken from `stream`, with the subscript of a norm."""
    kind, content = group.opener.kind, group.content
    if group.closer.kind != CLOSERS[kind]:
        opener = stream.get_text(group.opener)
        raise stream.make_error(
            f"this `{opener}` is never closed", group.opener, f"add the missing `{CLOSERS[kind]}`"
        )
    if kind == "||<":
        return _read_norm(elaborator, stream, group, content)
    if kind == "|<" and isinstance(content, Group) and content.opener.kind == "|<":
        return _read_norm(elaborator, stream, group, content.content)
    if kind == "|<" and not is_token(_peek_subscript(stream), "+") and _peek_subscript(stream):
        return _read_norm(elaborator, stream, group, content)
    if isinstance(content, Array) and kind in ("(", "[", "|<"):
        array = read_array(elaborator, content)
        return (
            make_call(Operator.DETERMINANT, array, location=group.location)
            if kind == "|<"
            else set_outer_span(array, group)
        )
    if kind == "⟨":
        return _read_inner_product(elaborator, stream, group)
    if kind in _ENCLOSING_OPERATORS:
        operand = elaborator.elaborate(content)
        return make_call(
            _ENCLOSING_OPERATORS[kind], operand, location=locate_tree(group, group.opener, group.closer)
        )
    if kind in ("(", "[") and (isinstance(content, Items) or (kind == "[" and _is_bracketed_list(content))):
        return _read_literal(elaborator, group)
    value = elaborator.elaborate(content)
    if kind != "(" and kind != "{" and elaborator.is_floor_notation(group):
        floor = make_call(Operator.FLOOR, value, location=locate_tree(group, group.opener, group.closer))
        return floor if kind == "[" else value - floor
    return set_outer_span(value, group)


def _peek_subscript(stream: Stream) -> SyntaxTree | None:
    return next((get_children(suffix)[-1] for suffix in stream.suffixes if suffix.sign.kind == "_"), None)


def _read_norm(elaborator: Elaborator, stream: Stream, group: Group, content: SyntaxTree) -> Expr:
    elaborator.needs_typing = True
    operand, subscript = elaborator.elaborate(content), stream.take_script("_")
    words = (
        [token.value for token in get_tokens(subscript) if token.value not in ("{", "}", "")]
        if subscript
        else []
    )
    operator, args, text = Operator.NORM, [operand], None
    if subscript is None:
        text = BARE_NORM
    elif "".join(words) in _NAMED_NORMS:
        operator = _NAMED_NORMS["".join(words)]
    elif elaborator.is_paper and not _is_order_or_matrix(words):
        name = f"norm_{spell_script(subscript, is_paper=True).replace('_', '')}"
        elaborator.add_caveat(
            "uninterpreted-term", f"the norm `{subscript.text}` is read as any function", subscript.location
        )
        function = Variable(
            name, subscript.location, rf"\|#0\|_{{{strip_braces(subscript).text.replace('#', '')}}}"
        )
        return stream.make_node(Operator.APPLY, (function, operand), group.start, group.opener, group.closer)
    else:
        order = strip_braces(subscript)
        if isinstance(order, Script) and is_token(order.base, "ell"):  # \ell_1
            order = order.script
        operator, args, text = Operator.P_NORM, [operand, read_limit(elaborator, order)], SUBSCRIPTED_NORM
        if isinstance(args[1], Number) and args[1].value < 1:
            raise ReadError("the order of a norm is at least 1", subscript.location)
    node = stream.make_node(operator, args, group.start, group.opener, group.closer)
    node.text = text
    return node


def _is_order_or_matrix(words: list[str]) -> bool:
    """Return whether the token values `words`, the subscript of a norm, are a number p or a matrix."""
    letters = [word for word in words if word not in ("bf", "hat", "bar", "tilde", "(")]
    is_order = (
        letters[-1:] == ["infinity"] or letters[-1:] in (["p"], ["q"]) or letters[-1][0].isdigit()
        if letters
        else False
    )
    if is_order and letters[:-1] in ([], ["ell", "_"]):
        return True
    return bool(letters) and (
        letters[0] == "nabla"
        or (letters[0][0].isupper() and letters[0] not in ("L", "TV", "X", "P") and len(letters[0]) != 2)
    )


def _read_inner_product(elaborator: Elaborator, stream: Stream, group: Group) -> Expr:
    items = split_items(group.content, ",", "|", ";")
    if len(items) != 2:
        raise ReadError(
            "an inner product takes two arguments", group.location, r"write `\langle x, y \rangle`"
        )
    elaborator.needs_typing = True
    left, right = map(elaborator.elaborate, items)
    weight = stream.take_script("_")
    if weight is not None and not is_token(weight, "F", "2"):
        if elaborator.is_paper:
            raise stream.make_error("this inner product is not the standard one", group.start)
        right = make_call(Operator.MATMUL, elaborator.elaborate(weight), right)
    return stream.make_node(Operator.INNER, (left, right), group.start, group.opener, group.closer)


def _is_bracketed_list(tree: SyntaxTree) -> bool:
    return isinstance(tree, Group) and tree.opener.kind == "[" and isinstance(tree.content, Items)


def _read_literal(elaborator: Elaborator, group: Group) -> Expr:
    """Read the vector `[1, 2]` or `(1, 2)`, or the matrix `[[1, 2], [3, 4]]` or `[1, 2; 3, 4]`."""
    rows = split_items(group.content, ";")
    items = split_items(group.content, ",")
    if len(rows) == 1 and all(isinstance(item, Group) and item.opener.kind == "[" for item in items):
        rows = [item.content for item in items if isinstance(item, Group)]
    elif len(rows) == 1:
        if elaborator.is_paper:
            elaborator.add_caveat("tuple-as-vector", f"`{group.text}` may not be a vector", group.location)
        return _make_array(elaborator, [[item] for item in items], group, Operator.VECTOR)
    return _make_array(elaborator, [split_items(row, ",") for row in rows], group, Operator.MATRIX)


def _make_array(
    elaborator: Elaborator, rows: list[list[SyntaxTree]], tree: SyntaxTree, operator: Operator
) -> Expr:
    if not rows:
        raise ReadError("this matrix is empty", tree.location)
    if max(len(rows), *map(len, rows)) > MAX_DIMENSION:
        raise LimitError(f"a dimension of more than the limit of {MAX_DIMENSION:,}", tree.location)
    if any(token.kind == "..." for row in rows for cell in row for token in get_tokens(cell)[:1]):
        raise ReadError("the entries of a vector or a matrix must all be written", tree.location)
    elaborator.needs_typing = True
    values = [[elaborator.elaborate(cell) for cell in row] for row in rows]
    args = [row[0] if operator is Operator.VECTOR else make_call(Operator.LIST, *row) for row in values]
    return make_call(operator, *args, location=tree.location)


def read_array(elaborator: Elaborator, array: Array) -> Expr:
    if array.environment.endswith("cases"):
        return _read_cases(elaborator, array)
    if not array.environment.endswith(("matrix", "array")):
        raise ReadError(f"the environment `{array.environment}` is not part of a formula", array.location)
    rows = [list(row) for row in array.rows]
    is_column = all(len(row) == 1 for row in rows)
    matrix = _make_array(elaborator, rows, array, Operator.VECTOR if is_column else Operator.MATRIX)
    operator = {"vmatrix": Operator.DETERMINANT, "Vmatrix": Operator.NORM}.get(array.environment)
    return make_call(operator, matrix, location=array.location) if operator else matrix


def _read_cases(elaborator: Elaborator, array: Array) -> Expr:
    args: list[Expr] = []
    for position, row in enumerate(array.rows):
        parts = [item for cell in row for item in (cell.items if isinstance(cell, Items) else (cell,))]
        separators = [*(cell.separators if isinstance(cell, Items) else ()) for cell in row]
        written: list[SyntaxTree] = [part for part in parts if not isinstance(part, Empty)]
        value, *conditions = written or row
        words = " ".join(token.value for cell in row for token in get_tokens(cell)).lower()
        if position == len(array.rows) - 1 and any(word in words for word in _DEFAULT_CASE_WORDS):
            args.append(elaborator.elaborate(value))
            continue
        is_prose = any(
            len(each.value.split()) > 1 or each.value in ("is", "even", "odd")
            for each in separators
            if each.kind == "text"
        )
        if not conditions or is_prose or not all(isinstance(each, Chain) for each in conditions):
            raise ReadError(
                "each case needs a relation as its condition",
                row[-1].location,
                r"write `1 & \text{if } x > 0`",
            )
        propositions = [conjoin(elaborator.read_proposition(condition)) for condition in conditions]
        is_disjunction = any(separator.kind == "or" for separator in separators)
        if is_disjunction and any(separator.kind == "and" for separator in separators):
            raise ReadError("this condition mixes `and` with `or`", row[-1].location, "add brackets")
        args += [
            make_call(Operator.OR, *propositions)
            if is_disjunction and propositions[1:]
            else conjoin(propositions),
            elaborator.elaborate(value),
        ]
    if len(args) < 2:
        raise ReadError("`cases` needs a value with a condition", array.location)
    elaborator.needs_typing = True
    return make_call(Operator.CASES, *args, location=array.location)
