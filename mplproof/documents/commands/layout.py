"""Commands that affect only layout, and standard commands whose arguments must survive expansion."""

import re

from mplproof.documents.commands.registry import CommandRegistry
from mplproof.documents.expander import Expander
from mplproof.documents.macros import Handler, parse_signature, read_arguments
from mplproof.documents.stream import END_OF_INPUT
from mplproof.documents.tokens import Token, Tokens, join_text, read_argument, tokenize

COMMANDS = CommandRegistry()

# Commands that print nothing, by xparse signature. `d<>` is a beamer overlay specification.
_INVISIBLE_COMMANDS = {
    "": "protect noexpand long outer protected xspace allowbreak nobreak unskip ignorespaces "
    "leavevmode makeatletter makeatother endcomment endverbatim mathstrut strut adjustlimits "
    "delimsize nonscript "
    "DIFaddbegin DIFaddend DIFdelbegin DIFdelend hfill hfil null newpage clearpage smallskip medskip bigskip",
    "o": "displaybreak allowdisplaybreaks linebreak nolinebreak pagebreak nopagebreak MoveEqLeft "
    "addlinespace footnotemark pause SwapAboveDisplaySkip",
    "m": "phantom hphantom vphantom raisetag noalign vadjust sout xout DIFdel DIFdelFL hypersetup tikzset "
    "vdotswithin tikzmark nocite pagestyle thispagestyle lstset mathtoolsset",
    "s m": "vspace enlargethispage",
    "o m": "deleted todo index rowcolor cellcolor",
    "d<> o m": "color",
    "d<> m": "invisible",
    "m m": "setlength addtolength settowidth fontsize sbox savebox",
    "o m m": "rule",
}
# Commands that print their last argument, by the signature of the arguments before it.
_WRAPPER_COMMANDS = {
    "": "boxed Aboxed lefteqn shoveright DIFadd DIFaddFL",
    "o": "smash mathclap mathllap mathrlap cramped crampedclap smashoperator shoveleft added",
    "o o": "mathmakebox",
    "d<> o m": "textcolor",
    "o m": "mathcolor",
    "m m": "IEEEeqnarraymulticol",
}
# The same, with the last argument in text mode.
_BOX_COMMANDS = {
    "": "fbox rlap llap clap",
    "o o": "makebox framebox",
    "m o": "scalebox",
    "m o o": "raisebox",
    "o m": "colorbox rotatebox",
    "m": "adjustbox",
    "s m m": "resizebox",
    "o m m": "fcolorbox",
    "o o o m": "parbox",
}
# Macros of LaTeX and amsmath, by argument count. `^`, `_`, `\sqrt` and `\overline` are primitives, which
# take only the first token of a macro's expansion.
_MATH_COMMANDS = {
    1: "mathbf mathrm mathit mathsf mathtt mathcal mathbb mathfrak mathscr mathds mathbbm boldsymbol bm pmb "
    "hat widehat tilde widetilde bar vec dot ddot check breve operatorname underbrace overbrace pmod",
    2: "frac dfrac tfrac nicefrac sfrac binom dbinom tbinom stackrel overset underset",
}
_TEXT_COMMANDS = "textrm textnormal textit textbf textsf texttt textup textsc intertext shortintertext"
_FORMULA_IN_TEXT = re.compile(r" ?\{ ?(\$|\\boldmath|\\ensuremath)")
_UNIT = r"(?:pt|em|ex|mm|cm|in|bp|pc|sp|mu|dd|fil+)"
_DIMENSION = re.compile(rf"[-+ ]*[\d.,]+ *{_UNIT}( *(plus|minus).*)?|[-+\d. ]*\\\w*(skip|jot|amount|sep) *")
_DIMENSION_PREFIX = re.compile(
    rf"[-+ ]*(?:[\d.,]* *\\[A-Za-z@]+|[\d.,]+ *{_UNIT})(?: *(?:plus|minus) *[-\d.]+ *{_UNIT})*"
)
_MAX_DIMENSION_TOKENS = 30


def _make_remover(signature: str, print_content: Handler | None = None) -> Handler:
    """Return a handler that discards the arguments in `signature`, and then calls `print_content`."""
    parameters = parse_signature(tokenize(signature, "")) or ()

    def remove_command(expander: Expander, command: Token) -> None:
        read_arguments(expander.stream, parameters, command)
        if print_content:
            print_content(expander, command)

    return remove_command


def print_unbraced(expander: Expander, command: Token, content: Tokens) -> None:
    """Insert `content` in a group, with braces only where it is a subscript or a superscript."""
    previous = next((token.text for token in reversed(expander.output) if token.text != " "), "")
    opening, closing = ("{", "}") if previous in ("^", "_") else (r"\begingroup", r"\endgroup")
    expander.stream.push(
        [*command.derive_tokens(opening), *content, *command.derive_tokens(closing)], command
    )


def _print_argument(expander: Expander, command: Token) -> None:
    print_unbraced(expander, command, expander.stream.read_argument())


def _extract_only_formula(text: Tokens) -> Tokens | None:
    """Return the content of the one formula that makes up `text`, or None if `text` is anything else."""
    printed = [index for index, token in enumerate(text) if token.text != " "]
    if not printed:
        return None
    first, last = printed[0], printed[-1]
    if text[first].text == r"\ensuremath":
        formula, end = read_argument(text, first + 1)
        return formula if end > last else None
    delimiters = [index for index in printed if text[index].text in ("$", r"\(", r"\)")]
    return text[first + 1 : last] if delimiters == [first, last] else None


def _print_box(expander: Expander, command: Token) -> None:
    """Inside a formula, a box that holds only a formula continues it, and any other box is `\\text`."""
    content = expander.stream.read_argument()
    if not expander.is_math:
        print_unbraced(expander, command, content)
    elif (formula := _extract_only_formula(content)) is not None:
        print_unbraced(expander, command, formula)
    else:
        opening, closing = command.derive_tokens(r"\text", "{"), command.derive_tokens("}")
        expander.stream.push([*opening, *content, *closing], command)


def _make_argument_bracer(argument_count: int, is_math: bool) -> Handler:
    def brace_arguments(expander: Expander, command: Token) -> None:
        expander.output.append(command)
        expander.brace_macro_arguments(argument_count, is_math and expander.is_math)

    return brace_arguments


for _table, _printer in (
    (_INVISIBLE_COMMANDS, None),
    (_WRAPPER_COMMANDS, _print_argument),
    (_BOX_COMMANDS, _print_box),
):
    for _signature, _names in _table.items():
        COMMANDS.register(_names, redefinable=True)(_make_remover(_signature, _printer))
for _count, _names in _MATH_COMMANDS.items():
    COMMANDS.register(_names, redefinable=True)(_make_argument_bracer(_count, is_math=True))
COMMANDS.register("relax")(_make_remover(""))
COMMANDS.register(_TEXT_COMMANDS)(_make_argument_bracer(1, is_math=False))


@COMMANDS.register("text mbox hbox")
def _print_text(expander: Expander, command: Token) -> None:
    """Inside a formula, read `\\mbox{$x$}` as `{x}`, and `\\mbox{\\boldmath$x$}` as `\\boldsymbol{x}`."""
    stream = expander.stream
    if expander.is_math and _FORMULA_IN_TEXT.match(join_text(stream.stack[:-6:-1])):
        content = stream.read_argument()
        opening, closing = command.derive_tokens("{", "}")
        is_bold = join_text(content).lstrip().startswith(r"\boldmath")
        formula = _extract_only_formula([token for token in content if token.text != r"\boldmath"])
        if formula is not None:
            stream.push(
                [*command.derive_tokens(r"\boldsymbol") * is_bold, opening, *formula, closing], command
            )
            return
        stream.push([opening, *content, closing], command)
    expander.output.append(command)
    expander.brace_macro_arguments(1, is_math=False)


@COMMANDS.register("sqrt")
def _brace_radicand(expander: Expander, command: Token) -> None:
    """With an index, `\\sqrt` is a macro, which takes a macro as one argument."""
    stream = expander.stream
    expander.output.append(command)
    if stream.peek_nonspace() == "[" and (index := stream.read_optional()) is not None:
        opening, closing = command.derive_tokens("[", "]")
        stream.skip_spaces()
        radicand: list[Token] = []
        if expander.is_user_defined(stream.peek()):
            radicand = [*command.derive_tokens("{"), stream.stack.pop(), *command.derive_tokens("}")]
        if index and index[0].typed and index[-1].typed and index[0].column > 1:
            opening = index[0]._replace(text="[", column=index[0].column - 1)
            closing = index[-1]._replace(text="]", column=index[-1].column + len(index[-1].text))
        stream.push([opening, *index, closing, *radicand], command)


@COMMANDS.register("underbracket overbracket cfrac label")
def _remove_style_options(expander: Expander, command: Token) -> None:
    """Keep the command, without the optional arguments that set its appearance."""
    expander.output.append(command)
    while expander.stream.read_optional() is not None:
        pass
    expander.brace_macro_arguments(2 if command.text == r"\cfrac" else 1, expander.is_math)


@COMMANDS.register("ensuremath")
def _ensure_math(expander: Expander, command: Token) -> None:
    content = expander.stream.read_argument()
    if expander.is_math:
        print_unbraced(expander, command, content)
    else:
        expander.stream.push([*command.derive_tokens("$"), *content, *command.derive_tokens("$")], command)


@COMMANDS.register("replaced", redefinable=True)
def _print_replacement(expander: Expander, command: Token) -> None:
    expander.stream.read_optional()
    new_text = expander.stream.read_argument()
    expander.stream.read_argument()
    print_unbraced(expander, command, new_text)


@COMMANDS.register("\\", redefinable=True)
def _break_row(expander: Expander, command: Token) -> None:
    """Drop the star and the `[SPACE]` of a row break. After a space, amsmath prints other brackets."""
    stream = expander.stream
    expander.output.append(command)
    expander.end_cell()
    if stream.peek() == "*":
        stream.stack.pop()
    if stream.peek_nonspace() != "[":
        return
    upcoming = join_text(stream.stack[:-_MAX_DIMENSION_TOKENS:-1])
    option = re.match(r"( *)\[([^]]*)\]", upcoming)
    if option and (_DIMENSION.fullmatch(option[2]) or (not option[1] and expander.is_latex)):
        stream.read_optional()


@COMMANDS.register("hspace mspace")
def _print_space(expander: Expander, command: Token) -> None:
    expander.stream.accept("*")
    _emit_space(expander, command, expander.stream.read_name())


@COMMANDS.register("kern mkern hskip mskip vskip")
def _print_primitive_space(expander: Expander, command: Token) -> None:
    stream = expander.stream
    if expander.peek_unexpandable() == "{":  # MathJax accepts braces
        _emit_space(expander, command, stream.read_name())
        return
    upcoming = join_text(stream.stack[:-_MAX_DIMENSION_TOKENS:-1]).partition(END_OF_INPUT)[0]
    dimension = _DIMENSION_PREFIX.match(upcoming)
    remaining = len(dimension[0]) if dimension else 0
    while remaining > 0 and (token := stream.read_token()):
        remaining -= len(token.text)
    _emit_space(expander, command, dimension[0] if dimension else "")


def _emit_space(expander: Expander, command: Token, dimension: str) -> None:
    """Output `\\quad`, which can separate formulas, if `dimension` is a wide horizontal space."""
    is_narrow = re.match(
        r" *(-|\d(\.\d*)? *(pt|mu)|[01](\.\d*)? *mm|0?\.[0-4]\d* *e[mx]|0?\.[01]\d* *cm)", dimension
    )
    expander.output += command.derive_tokens(" " if is_narrow or command.text == r"\vskip" else r"\quad")


@COMMANDS.register("penalty")
def _remove_penalty(expander: Expander, command: Token) -> None:
    stream = expander.stream
    stream.skip_spaces()
    stream.accept("-")
    while stream.peek().isdecimal():
        stream.stack.pop()
