"""The rows and columns of a display, which are layout, to the separators between its formulas."""

from itertools import pairwise

from mplproof.syntax import notation
from mplproof.syntax.delimiters import OPERAND_ENDS, OPERAND_STARTS
from mplproof.syntax.tokens import WIDE_SPACING, Dialect, Token, make_symbol

_INFIX_KINDS = notation.RELATIONS | notation.SUM_OPERATORS | notation.PRODUCT_OPERATORS
_PUNCTUATION = (",", ".", ";")
UNCERTAIN_ROW = "uncertain-row"  # the `label` of the first token of a row that may or may not continue


def remove_layout(tokens: list[Token], dialect: Dialect) -> list[Token]:
    """Return `tokens` with `&` and `newline` only inside arrays.

    In a paper a `row` or `quad` separator stands between two formulas, and a remark at the end of a row
    is moved behind the chain that continues on the next row.
    """
    kinds = {token.kind for token in tokens}
    if "begin" in kinds:
        tokens = _classify_arrays(tokens)
    if dialect is not Dialect.PAPER:
        return [*row for row in _split_rows(tokens)] if "&" in kinds or "newline" in kinds else tokens
    result: list[Token] = []
    remarks: list[Token] = []
    for row in _split_rows(tokens):
        row = _separate_columns(row)
        if result and not _continues(result, row):
            result += [*remarks, make_symbol("row", row[0].start)]
            remarks = []
        else:
            while result and result[-1].kind in _PUNCTUATION and row[0].kind in _INFIX_KINDS:
                result.pop()
            if result and result[-1].kind == row[0].kind and row[0].kind in (*notation.RELATIONS, "+", "*"):
                result.pop()  # an operator that is repeated after the line break
        remark_start = _find_remark(row)
        result += row[:remark_start]
        remarks += row[remark_start:]
    return result + remarks


def _classify_arrays(tokens: list[Token]) -> list[Token]:
    """Rename `\\left\\{ \\begin{array}` to `cases`, and remove an `array` that only aligns formulas."""
    removed: set[int] = set()
    stack: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind == "begin":
            stack.append(index)
        elif token.kind == "endarray" and stack:
            begin = stack.pop()
            previous_kind = tokens[begin - 1].kind if begin else ""
            is_closed = index + 1 < len(tokens) and tokens[index + 1].kind == r"\}"
            if previous_kind == r"\{" and not is_closed:
                tokens[begin].value = "cases"
                removed.add(begin - 1)
            elif tokens[begin].value == "array" and previous_kind not in notation.CLOSERS:
                removed |= {begin, index}
    return [token for index, token in enumerate(tokens) if index not in removed]


def _split_rows(tokens: list[Token]) -> list[list[Token]]:
    """Return the nonempty rows. Each `&` or `newline` outside arrays becomes a wide space."""
    rows: list[list[Token]] = [[]]
    array_depth, is_aligned = 0, False
    for token in tokens:
        array_depth += (token.kind == "begin") - (token.kind == "endarray")
        if array_depth <= 0 and token.kind in ("&", "newline"):
            is_aligned = True
            if token.kind == "newline":
                rows.append([])
            continue
        if is_aligned:
            # A column boundary inside a row is wider than `\quad`.
            token.spacing = WIDE_SPACING + (bool(rows[-1]))
        is_aligned = False
        rows[-1].append(token)
    return [row for row in rows if row]


def _separate_columns(row: list[Token]) -> list[Token]:
    """Insert a `quad` separator at each wide space between two operands outside brackets."""
    if all(token.spacing < WIDE_SPACING for token in row):
        return row
    result, depth = row[:1], int(row[0].kind in notation.CLOSERS)
    for previous, token in pairwise(row):
        ends_operand = previous.kind in OPERAND_ENDS or previous.kind in ("|", "||", "*")
        starts_operand = token.kind in OPERAND_STARTS or token.kind in ("|", "||")
        if (
            token.spacing >= WIDE_SPACING
            and depth <= 0
            and ends_operand
            and starts_operand
            and previous.value != "*"
        ):
            result.append(make_symbol("quad", token.start))
        depth += (token.kind in notation.CLOSERS) - (token.kind in notation.CLOSING_KINDS)
        result.append(token)
    return result


def _find_outside_brackets(row: list[Token], kinds: frozenset[str]) -> int | None:
    depth = 0
    for index, token in enumerate(row):
        if depth <= 0 and token.kind in kinds:
            return index
        depth += (token.kind in notation.CLOSERS) - (token.kind in notation.CLOSING_KINDS)
    return None


def _find_remark(row: list[Token]) -> int:
    """Return the index at which a remark starts, after the formula of `row`; `len(row)` if there is none."""
    index = _find_outside_brackets(row[1:], frozenset(("quad", "text", "for")))
    if index is None or row[index].kind in _INFIX_KINDS:
        return len(row)
    relation_index = _find_outside_brackets(row, notation.RELATIONS)
    last_relation_follows = relation_index is not None and relation_index > index
    return len(row) if last_relation_follows and row[0].kind not in _INFIX_KINDS else index + 1


def _continues(previous: list[Token], row: list[Token]) -> bool:
    """Return whether `row` continues the formula that ends with the tokens `previous`."""
    first = row[0]
    if first.kind in notation.SEPARATORS and first.kind not in ("|", "||"):
        return False
    is_script = len(previous) > 1 and previous[-2].kind in ("^", "_")
    if previous[-1].kind in _INFIX_KINDS and not is_script:
        return True
    relation_index = _find_outside_brackets(row[: _find_remark(row)], notation.RELATIONS)
    if first.kind in ("+", "-") and relation_index is not None:
        if row[relation_index].spacing > WIDE_SPACING or previous[-1].kind in _PUNCTUATION:
            return False  # `-a &= b` has its own left side
        if first.kind == "-":
            first.label = UNCERTAIN_ROW
    if first.kind in _INFIX_KINDS:
        return True
    if previous[-1].kind in notation.SEPARATORS and previous[-1].kind not in ("|", "||"):
        return False
    depth = sum((token.kind in notation.CLOSERS) - (token.kind in notation.CLOSING_KINDS) for token in row)
    if depth < 0:
        return True
    if relation_index is None:
        first.label = UNCERTAIN_ROW  # a product with no sign at the line break, or a formula of its own
        previous.append(Token("*", "*", first.start, first.start))
        previous[-1].label = UNCERTAIN_ROW
    return relation_index is None
