"""Conditionals. Where only a TeX run could decide a test, its first branch is read."""

import operator
import re
from collections.abc import Callable, Hashable

from mplproof.documents.commands.definitions import is_defined, read_constructed_name
from mplproof.documents.commands.registry import CommandRegistry
from mplproof.documents.expander import STYLE_SUFFIXES, Expander
from mplproof.documents.macros import BOOLEAN_TRUE, Alias, Macro, Primitive
from mplproof.documents.stream import END_OF_INPUT, NO_VALUE
from mplproof.documents.tokens import SourceError, Token, join_text, make_command_set, synthesize_tokens

COMMANDS = CommandRegistry()

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_MAX_DIGITS = 10

type Test = Callable[[Expander, Token], bool]
_TESTS: dict[str, Test] = {}

# TeX's conditionals, which end with `\fi`


def _skip_branch(expander: Expander, command: Token, *closers: str) -> str:
    """Consume the tokens through the first of `closers` or `\\fi` at this nesting level.

    Return that closer, or "" if the file has none.
    """
    stream = expander.stream
    skipped: list[Token] = []
    depth = 0
    while stream.peek() != END_OF_INPUT:
        token = stream.stack.pop()
        if token.text[0] == "\\":
            meaning = expander.meanings.get(token.text)
            is_fi = meaning is expander.builtins[r"\fi"]
            if depth == 0 and (is_fi or token.text in closers):
                return token.text
            if meaning is None:
                is_declaration = r"\newif" in [previous.text for previous in skipped[-2:]]
                depth += expander.is_foreign_conditional(token.text) and not is_declaration
            elif isinstance(meaning, Primitive):
                depth += meaning.is_conditional - is_fi
        skipped.append(token)
    if command.typed and command.text not in (r"\else", r"\or"):
        if not command.file.endswith(STYLE_SUFFIXES):
            message = "this has no `\\fi`, so the rest of its file is not checked"
            expander.warnings.append(SourceError(message, command, code="unclosed-conditional"))
    else:  # more likely a construct that is not understood than hidden text
        stream.restore(skipped, command)
    return ""


def _register_test(names: str) -> Callable[[Test], None]:
    """Return a decorator that makes conditionals called `names` from a function that evaluates a test."""

    def register_conditional(evaluate: Test) -> None:
        _TESTS.update(dict.fromkeys(make_command_set(names), evaluate))

        @COMMANDS.register(names, expandable=True, conditional=True)
        def run_conditional(expander: Expander, command: Token) -> None:
            if not evaluate(expander, command):
                _skip_branch(expander, command, r"\else")

    return register_conditional


@COMMANDS.register("else", expandable=True)
def _skip_other_branches(expander: Expander, command: Token) -> None:
    _skip_branch(expander, command)


@COMMANDS.register("or", expandable=True, redefinable=True)
def _skip_other_cases(expander: Expander, command: Token) -> None:
    """Outside `\\ifcase`, `\\or` is the logical connective of some Markdown renderers."""
    if not _skip_branch(expander, command):
        expander.stream.push(command.derive_tokens(r"\lor"), command)


@COMMANDS.register("fi", expandable=True)
def _end_conditional(expander: Expander, command: Token) -> None:
    """The branch that precedes has been read, so nothing remains to do."""


@COMMANDS.register("unless", expandable=True)
def _negate_conditional(expander: Expander, command: Token) -> None:
    meaning = expander.meanings.get(expander.stream.skip_spaces())
    name = next((name for name in _TESTS if expander.builtins[name] is meaning), None)
    if name and _TESTS[name](expander, expander.stream.stack.pop()):
        _skip_branch(expander, command, r"\else")


@_register_test(
    "iftrue ifdim ifcat ifhmode ifvmode ifinner ifhbox ifvbox ifvoid ifeof ifpdf ifpdftex ifPDFTeX"
)
def _assume_true(expander: Expander, command: Token) -> bool:
    return True


@_register_test("iffalse ifxetex ifluatex ifXeTeX ifLuaTeX")
def _assume_false(expander: Expander, command: Token) -> bool:
    return False


@_register_test("ifmmode")
def _test_math_mode(expander: Expander, command: Token) -> bool:
    return expander.is_math


@_register_test("ifdefined")
def _test_defined(expander: Expander, command: Token) -> bool:
    return is_defined(expander, expander.stream.read_name())


@_register_test("ifcsname")
def _test_name_defined(expander: Expander, command: Token) -> bool:
    return is_defined(expander, read_constructed_name(expander, command))


@_register_test("if")
def _test_equal_characters(expander: Expander, command: Token) -> bool:
    expander.peek_unexpandable()
    first = expander.stream.read_token()
    if expander.stream.peek() != " " or (first and (first.text[0] == "\\" or not first.typed)):
        expander.peek_unexpandable()
    second = expander.stream.read_token()
    if first is None or second is None:
        return True
    return first.text == second.text or first.text[0] == second.text[0] == "\\"


@_register_test("ifx")
def _test_equal_meanings(expander: Expander, command: Token) -> bool:
    keys = []
    for _ in range(2):
        expander.stream.skip_spaces()
        token = expander.stream.read_token()
        keys.append(_get_meaning_key(expander, token.text if token else ""))
    return keys[0] == keys[1]


def _get_meaning_key(expander: Expander, name: str) -> Hashable:
    """Return a value that is equal for two tokens exactly if `\\ifx` finds their meanings equal."""
    meaning = expander.meanings.get(name)
    if isinstance(meaning, Macro) and (expander.is_user_defined(name) or name.endswith("empty")):
        return meaning.parameters, meaning.template
    if isinstance(meaning, Alias):
        return meaning.text
    if not name.startswith("\\") or is_defined(expander, name):
        return meaning or name
    return expander.builtins[r"\relax"] if name in expander.state.relaxed_commands else None


def _read_integer(expander: Expander) -> int | None:
    """Consume an integer or a counter. Return None if its value is not known."""
    stream = expander.stream
    sign = 1
    while (text := expander.peek_unexpandable()) in ("+", "-"):
        sign *= -1 if stream.stack.pop().text == "-" else 1
    if text.startswith("\\") and text not in (END_OF_INPUT, r"\fi", r"\else"):
        stream.stack.pop()
        value = expander.state.counters.get(stream.read_name() if text == r"\value" else text)
        return None if value is None else sign * value
    digits = ""
    while stream.peek().isdecimal() and len(digits) < _MAX_DIGITS:
        digits += stream.stack.pop().text
    return sign * int(digits) if digits else None


@_register_test("ifnum")
def _test_integers(expander: Expander, command: Token) -> bool:
    left = _read_integer(expander)
    compare = _COMPARISONS.get(expander.peek_unexpandable())
    if compare is None:
        return True
    expander.stream.stack.pop()
    right = _read_integer(expander)
    return left is None or right is None or compare(left, right)


@_register_test("ifodd")
def _test_odd(expander: Expander, command: Token) -> bool:
    value = _read_integer(expander)
    return value is None or value % 2 == 1


@COMMANDS.register("ifcase", expandable=True, conditional=True)
def _select_case(expander: Expander, command: Token) -> None:
    remaining = _read_integer(expander) or 0
    while remaining != 0 and _skip_branch(expander, command, r"\or", r"\else") == r"\or":
        remaining -= 1


# Flags and counters


@COMMANDS.register("newif")
def _declare_flag(expander: Expander, command: Token) -> None:
    flag = expander.stream.read_name()
    expander.define(flag, expander.builtins[r"\iffalse"])
    for value in ("true", "false"):
        setter = Macro((), command.derive_tokens(r"\let", flag, rf"\if{value}"))
        expander.define(f"\\{flag[3:]}{value}", setter)


@COMMANDS.register("newcounter setcounter addtocounter stepcounter refstepcounter")
def _assign_counter(expander: Expander, command: Token) -> None:
    name = expander.stream.read_name()
    value = None
    if command.text == r"\newcounter":
        expander.stream.read_optional()
        value = 0
    elif command.text in (r"\setcounter", r"\addtocounter"):
        text = expander.read_expanded_name(command)
        value = int(text) if command.text == r"\setcounter" and re.fullmatch(r"-?\d{1,9}", text) else None
    expander.state.counters[name] = value


@COMMANDS.register("newcount")
def _declare_register(expander: Expander, command: Token) -> None:
    name = expander.stream.read_name()

    def assign_register(expander: Expander, token: Token) -> None:
        if not expander.is_math and (
            expander.stream.accept("=") or expander.stream.peek_nonspace().isdecimal()
        ):
            expander.state.counters[name] = _read_integer(expander)
        else:
            expander.state.counters[name] = None
            expander.output.append(token)

    expander.state.counters[name] = 0
    expander.define(name, Primitive(assign_register))


# LaTeX's conditionals, which take their branches as arguments


def select_branch(expander: Expander, command: Token, is_true: bool, branches: str = "TF") -> None:
    """Consume one argument for each letter of `branches`, and keep `T` if `is_true`, or else `F`."""
    arguments = {branch: expander.stream.read_argument() for branch in branches}
    expander.stream.push(arguments.get("T" if is_true else "F", []), command)


@COMMANDS.register(
    " ".join(
        f"If{test}{end}" for test in ("NoValue", "Value", "Boolean", "Blank") for end in ("TF", "T", "F")
    ),
    expandable=True,
)
def _test_argument(expander: Expander, command: Token) -> None:
    test = command.text.rstrip("TF")
    text = expander.stream.read_name()
    results = {
        r"\IfNoValue": text == NO_VALUE,
        r"\IfValue": text != NO_VALUE,
        r"\IfBoolean": text == BOOLEAN_TRUE,
        r"\IfBlank": not text,
    }
    select_branch(expander, command, results[test], command.text.removeprefix(test))


@COMMANDS.register("ifstrempty ifblank notblank ifstrequal IfEq IfStrEq", expandable=True, redefinable=True)
def _test_strings(expander: Expander, command: Token) -> None:
    if command.text.startswith(r"\If"):
        is_equal = expander.read_expanded_name(command) == expander.read_expanded_name(command)
    else:
        text = expander.stream.read_name()
        is_equal = text == (expander.stream.read_name() if command.text == r"\ifstrequal" else "")
    select_branch(expander, command, is_equal != (command.text == r"\notblank"))


@COMMANDS.register("ifdef ifundef ifcsdef ifcsundef @ifundefined", expandable=True, redefinable=True)
def _test_command_defined(expander: Expander, command: Token) -> None:
    is_command = command.text in (r"\ifdef", r"\ifundef")
    name = expander.stream.read_name() if is_command else "\\" + expander.read_expanded_name(command)
    select_branch(expander, command, is_defined(expander, name) != ("undef" in command.text))


@COMMANDS.register("iftoggle nottoggle ifbool notbool", expandable=True)
def _test_flag(expander: Expander, command: Token) -> None:
    name = expander.stream.read_name()
    is_set = _is_flag_set(expander, f"toggle@{name}" if "toggle" in command.text else name)
    select_branch(expander, command, is_set != command.text.startswith(r"\not"))


def _is_flag_set(expander: Expander, name: str) -> bool:
    if name == "mmode":
        return expander.is_math
    return expander.meanings.get(rf"\if{name}") is not expander.builtins[r"\iffalse"]


@COMMANDS.register("@ifpackageloaded @ifclassloaded IfPackageLoadedTF")
def _test_package(expander: Expander, command: Token) -> None:
    select_branch(expander, command, expander.stream.read_name() in expander.state.packages)


@COMMANDS.register("@ifnextchar @ifstar kernel@ifnextchar new@ifnextchar")
def _test_next_token(expander: Expander, command: Token) -> None:
    stream = expander.stream
    is_star_test = command.text == r"\@ifstar"
    expected = "*" if is_star_test else stream.read_name().replace(r"\bgroup", "{")
    if_present, if_absent = stream.read_argument(), stream.read_argument()
    is_present = stream.accept("*") if is_star_test else stream.peek_nonspace() == expected
    stream.push(if_present if is_present else if_absent, command)


@COMMANDS.register("ifthenelse")
def _test_ifthen(expander: Expander, command: Token) -> None:
    test = [
        token._replace(text=r"\OR") if token.text == r"\or" else token
        for token in expander.stream.read_argument()
    ]
    if not any(token.text == r"\isundefined" for token in test):
        test = expander.expand_fully(test, command)
    # The ifthen package evaluates `\and` and `\or` from left to right, with equal precedence.
    terms = re.split(r"\\(and|AND|OR)(?![a-z])", " ".join(join_text(test).split()))
    result = _evaluate_ifthen_term(expander, terms[0])
    for connective, term in zip(terms[1::2], terms[2::2], strict=True):
        value = _evaluate_ifthen_term(expander, term)
        result = (result or value) if connective == "OR" else (result and value)
    select_branch(expander, command, result)


def _evaluate_ifthen_term(expander: Expander, term: str) -> bool:
    term = re.sub(
        r"\\value ?\{(\w+)\}", lambda match: str(expander.state.counters.get(match[1])), term.strip()
    )
    if match := re.fullmatch(r"\\(?:not|NOT) ?(?:\{(.*)\}|(.*))", term):
        return not _evaluate_ifthen_term(expander, match[1] or match[2] or "")
    if match := re.fullmatch(r"\\equal ?\{(.*)\} ?\{(.*)\}", term):
        return match[1] == match[2]
    if match := re.fullmatch(r"\\isempty ?\{(.*)\}", term):
        return not match[1]
    if match := re.fullmatch(r"\\isundefined ?\{?(\\\w+)\}?", term):
        return not is_defined(expander, match[1])
    if match := re.fullmatch(r"\\boolean ?\{(.*)\}", term):
        return match[1] != "false" and _is_flag_set(expander, match[1])
    if match := re.fullmatch(r"(-?\d{1,9}) ?([<=>]) ?(-?\d{1,9})", term):
        return _COMPARISONS[match[2]](int(match[1]), int(match[3]))
    return True


@COMMANDS.register("detokenize", expandable=True)
def _detokenize(expander: Expander, command: Token) -> None:
    """Keep only what tests for an empty argument observe: characters in place of commands."""
    text = join_text(expander.stream.read_argument())
    expander.stream.push(synthesize_tokens(re.sub(r"[\\{}$%#]", "?", text), command), command)
