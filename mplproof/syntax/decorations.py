"""Token rewrites for commands that only decorate: labels over relations, fonts, and redundant braces."""

import re

from mplproof.syntax import notation
from mplproof.syntax.delimiters import OPERAND_ENDS
from mplproof.syntax.tokens import Dialect, Token, make_symbol

_DECORATING_KINDS = frozenset(("overset", "underset", "buildrel", "xarrow", "substack", "not", "switch"))
_UNWRAPPED_KINDS = (
    notation.RELATIONS
    | notation.PREFIX_OPERATORS
    | {"(", ")", "[", "]", r"\{", r"\}", "|", "||", ",", ":", ";"}
)
_ARGUMENT_TAKERS = frozenset(("^", "_", "accent", "frac", "binom", "root"))
_CONNECTIVES = {"wedge": "and", "cap": "and", "vee": "or", "cup": "or"}
_NEGATIONS = {"=": "!=", "in": "notin"}
_DEFINITION_LABEL = re.compile(r"(?i)(?<![a-z])(?:def\.?|df|\\triangle|\\Delta|\\vartriangle)[ {}]*$")
# Labels that change the meaning of a relation: in distribution, in probability, required, conjectured.
_QUALIFYING_LABEL = re.compile(r"(?:\\[a-z]+\s*|[{ ])*(?:[dDpP!?.]|\\cdot|law|dist|a\.?s\.?|L\^?[12p])[} ]*")
_MAX_LOOKAHEAD = 400  # tokens in one argument of a decoration


def find_group_end(tokens: list[Token], index: int) -> int:
    """Return the index after the TeX argument at `index`: a brace group, or one token."""
    if index >= len(tokens) or tokens[index].kind != "{":
        return min(index + 1, len(tokens))
    depth = 0
    for position in range(index, min(len(tokens), index + _MAX_LOOKAHEAD)):
        depth += (tokens[position].kind == "{") - (tokens[position].kind == "}")
        if depth == 0:
            return position + 1
    return index + 1


def remove_decorations(tokens: list[Token], text: str, dialect: Dialect) -> list[Token]:
    """Return `tokens`, of the source `text`, with no decorating command and no braces round one operator."""
    kinds = {token.kind for token in tokens}
    if "wrapper" in kinds:
        tokens = _remove_wrappers(tokens)
    if "{" in kinds:
        tokens = _unwrap_operators(tokens)
    if not kinds.isdisjoint(_DECORATING_KINDS):
        tokens = _unwrap_operators(_rewrite_commands(tokens, text, dialect))
    if dialect is Dialect.PAPER:
        tokens = _merge_relations(_distribute_bold(tokens) if "accent" in kinds else tokens, text)
        if "bigop" in kinds:
            _mark_infix_set_operators(tokens, text)
        if "bigop" in kinds or not kinds.isdisjoint(_CONNECTIVES):
            _mark_connectives(tokens)
    return tokens


def _remove_wrappers(tokens: list[Token]) -> list[Token]:
    """Remove each `\\ensuremath` or `\\mathop`, and its braces unless they are an argument or a base."""
    removed: set[int] = set()
    result: list[Token] = []
    for index, token in enumerate(tokens):
        if token.kind == "wrapper":
            end = find_group_end(tokens, index + 1)
            is_argument = bool(result) and result[-1].kind in _ARGUMENT_TAKERS
            is_base = end < len(tokens) and tokens[end].kind == "^" and end - index > 4
            if end > index + 2 and not is_argument and not is_base:
                removed |= {index + 1, end - 1}
        elif index not in removed:
            result.append(token)
    return result


def _unwrap_operators(tokens: list[Token]) -> list[Token]:
    """Remove the braces of `{\\le}` and `{\\max}`, and empty braces, unless they are an argument."""
    result: list[Token] = []
    for token in tokens:
        if token.kind == "}" and result:
            last_kinds = [each.kind for each in result[-3:]]
            if last_kinds[-2:] in (["_", "{"], ["^", "{"]):  # an empty script
                del result[-2:]
                continue
            if (
                last_kinds[:2] == ["accent", "{"]
                and last_kinds[-1] in ("nabla", "partial", "function")
                and result[-3].value in ("bf", "")
            ):
                del result[-3:-1]
                continue
            if len(result) > 1 and result[-2].kind == "{" and result[-1].kind in _UNWRAPPED_KINDS:
                if len(result) < 3 or result[-3].kind not in _ARGUMENT_TAKERS:
                    opener = result.pop(-2)
                    result[-1].spacing = max(result[-1].spacing, opener.spacing)
                    continue
            elif result[-1].kind == "{" and (
                len(result) < 2 or result[-2].kind not in (*_ARGUMENT_TAKERS, "}")
            ):
                result.pop()
                continue
        result.append(token)
    return result


def _rewrite_commands(tokens: list[Token], text: str, dialect: Dialect) -> list[Token]:
    tokens, index = list(tokens), 0
    while index < len(tokens) - 1:
        token = tokens[index]
        if token.kind in _DECORATING_KINDS:
            end, replacement = _rewrite_command(tokens, index, text, dialect)
            if replacement:
                replacement[0].spacing = token.spacing
            tokens[index:end] = replacement
        else:
            index += 1
    return tokens


def _rewrite_command(tokens: list[Token], index: int, text: str, dialect: Dialect) -> tuple[int, list[Token]]:
    """Return the index after the command at `index` and its arguments, and the tokens that replace them."""
    command, following = tokens[index], tokens[index + 1]
    argument_end = find_group_end(tokens, index + 1)
    argument = tokens[index + 1 : argument_end]
    match command.kind:
        case "not":
            kind = _NEGATIONS.get(following.kind, "relation")
            return index + 2, [Token(kind, kind, command.start, following.end)]
        case "switch":  # `{\bf x}` is `{\mathbf{x}}`
            is_in_group = index > 0 and tokens[index - 1].kind == "{"
            end = max(find_group_end(tokens, index - 1) - 1, index + 2) if is_in_group else index + 2
            braced = [
                make_symbol("{", command.end),
                *tokens[index + 1 : end],
                make_symbol("}", tokens[end - 1].end),
            ]
            return end, [Token("accent", command.value, command.start, command.end), *braced]
        case "substack":
            return argument_end, [
                Token(",", ",", *each.span) if each.kind == "newline" else each for each in argument
            ]
        case "xarrow":
            if following.kind == "[":
                closers = (position for position in range(index, len(tokens)) if tokens[position].kind == "]")
                argument_end = find_group_end(tokens, next(closers, index) + 1)
            return argument_end, [Token("relation", "relation", command.start, tokens[argument_end - 1].end)]
        case "buildrel":
            overs = (position for position in range(index, len(tokens)) if tokens[position].kind == "over")
            argument_end = next(overs, index) + 1
            argument = tokens[index + 1 : argument_end - 1] or [command]
    base_end = find_group_end(tokens, argument_end)
    base = tokens[argument_end:base_end]
    operators = [token for token in base if token.kind not in ("{", "}")]
    if len(operators) == 1 and operators[0].kind in notation.RELATIONS:
        _attach_label(operators[0], text[argument[0].start : argument[-1].end], dialect)
        return base_end, operators
    if operators and operators[0].kind in (*notation.PREFIX_OPERATORS, "accent", "name", "prose", "unknown"):
        if command.kind == "underset" and following.kind == "{":  # `\underset{x}{\max}` is `\max_{x}`
            inner = base[1:-1] if base[0].kind == "{" else base
            return base_end, [*inner, make_symbol("_", argument[0].start), *argument]
        if dialect is Dialect.PAPER and len(argument) <= 3:  # an improvised accent
            return index + 1, [Token("unknown", text[command.start : command.end], *command.span)]
    return base_end, base


def _attach_label(relation: Token, label: str, dialect: Dialect) -> None:
    relation.label = label[1:-1].strip() if label.startswith("{") and label.endswith("}") else label
    if dialect is not Dialect.PAPER or relation.kind == "~":
        return
    if relation.kind == "=" and _DEFINITION_LABEL.search(relation.label):
        relation.kind = ":="
    elif _QUALIFYING_LABEL.fullmatch(relation.label):
        relation.kind = "relation"


def _distribute_bold(tokens: list[Token]) -> list[Token]:
    """Rewrite `\\mathbf{Ax}` as `{\\mathbf A \\mathbf x}`, so that each letter has one name everywhere."""
    result: list[Token] = []
    bold_end = 0
    for index, token in enumerate(tokens):
        if token.kind == "accent" and token.value == "bf" and index >= bold_end:
            end = find_group_end(tokens, index + 1)
            letters = [each for each in tokens[index + 1 : end] if each.kind == "name"]
            if len(letters) > 1 and not any(each.kind == "_" for each in tokens[index + 1 : end]):
                bold_end = end
                continue
        if index < bold_end and token.kind == "name" and result[-1].kind != "^":
            result.append(Token("accent", "bf", token.start, token.start, token.spacing))
        result.append(token)
    return result


def _mark_infix_set_operators(tokens: list[Token], text: str) -> None:
    """Make `\\bigcup` or `\\bigcap` the binary operator where it follows an operand and has no script."""
    for previous, token, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_infix = previous.kind in OPERAND_ENDS and following.kind not in ("_", "^")
        if (
            token.kind == "bigop"
            and is_infix
            and (name := text[token.start : token.end].removeprefix(r"\big")) in ("cup", "cap")
        ):
            token.kind = token.value = name


def _mark_connectives(tokens: list[Token]) -> None:
    """Make `\\wedge` or `\\cup` a keyword where it joins two relations in a bracket, as in `P(X = 1 \\cap Y =
    2)`.
    """
    # For each open bracket, its relations and connectives since the last separator.
    stack: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind in ("(", "[", r"\{"):
            stack.append([])
        elif token.kind in (")", "]", r"\}") and len(stack) > 1:
            stack.pop()
        elif token.kind in (",", ";", ":"):
            stack[-1].clear()
        elif token.kind in _CONNECTIVES and stack[-1]:
            stack[-1].append(token)
        elif token.kind in notation.RELATIONS and len(stack) > 1:
            if stack[-1] and stack[-1][-1].kind in _CONNECTIVES:
                stack[-1][-1].kind = _CONNECTIVES[stack[-1][-1].kind]
            stack[-1].append(token)


def _merge_relations(tokens: list[Token], text: str) -> list[Token]:
    """Merge `: =` into `:=`, and a relation with its script, as in `\\le_p`, into one `relation` token."""
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        token, previous = tokens[index], result[-1] if result else None
        index += 1
        if previous is None or not (previous.kind in notation.RELATIONS or previous.kind == ":"):
            result.append(token)
        elif previous.kind + token.kind in (":=", "=:"):
            previous.kind = previous.value = previous.kind + token.kind
            previous.end = token.end
        elif token.kind in ("_", "^") and previous.kind != ":" and index < len(tokens):
            end = find_group_end(tokens, index)
            previous.label = text[tokens[index].start : tokens[end - 1].end].strip("{}")
            is_step_label = previous.label.startswith("(") or previous.kind == "~"
            previous.kind = previous.kind if is_step_label else "relation"
            previous.end, index = tokens[end - 1].end, end
        else:
            result.append(token)
    return result
