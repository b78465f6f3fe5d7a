"""Commands that define macros."""

import re

from mplproof.documents.commands.registry import CommandRegistry
from mplproof.documents.expander import Expander
from mplproof.documents.macros import (
    OPTIONAL,
    STAR,
    Alias,
    Macro,
    Meaning,
    Parameter,
    parse_parameter_text,
    parse_signature,
)
from mplproof.documents.stream import END_OF_INPUT, TokenStream
from mplproof.documents.tokens import Token, Tokens, join_text, make_command_set, synthesize_tokens

COMMANDS = CommandRegistry()

# Defined by LaTeX or the AMS packages, and interpreted by the formula parser.
_STANDARD_COMMANDS = make_command_set(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi "
    "rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma "
    "Upsilon Phi Psi Omega ell infty partial nabla top bot perp prime forall exists emptyset "
    "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg max min sup inf lim "
    "limsup liminf det dim deg gcd ker hom arg Pr Re Im sum prod int bmod pmod mod "
    "le leq ge geq ne neq ll gg sim simeq approx equiv propto in notin subset subseteq to mapsto mid implies "
    "iff cdot times div pm mp circ ast star cup cap setminus dots ldots cdots left right sqrt "
    "langle rangle lfloor rfloor lceil rceil vert Vert lvert rvert lVert rVert overline underline quad qquad "
    "label ref eqref cite item section chapter P S H L O a b c d i j k l o r t u v"
)
_ASSIGNMENTS = (r"\def", r"\edef", r"\let")
_PREFIXES = (r"\long", r"\protected", r"\outer")


def is_defined(expander: Expander, name: str) -> bool:
    """Return whether LaTeX would know the command `name`. The fallback macros of `builtins` do not count."""
    if name in _STANDARD_COMMANDS or (not name[1:2].isalpha() and name[1:2] != "@"):
        return True
    meaning = expander.meanings.get(name)
    return expander.is_user_defined(name) or (meaning is not None and not isinstance(meaning, Macro))


def read_command_name(expander: Expander) -> str:
    """Consume the optional star of a defining command, and the name that it defines."""
    expander.stream.accept("*")
    return expander.stream.read_name()


def read_latex_parameters(stream: TokenStream) -> tuple[Parameter, ...]:
    """Consume the `[COUNT][DEFAULT]` of `\\newcommand` and similar commands."""
    count = join_text(stream.read_optional() or ()).strip()
    parameters = [Parameter()] * (int(count) if re.fullmatch("[1-9]", count) else 0)
    if (default := stream.read_optional()) is not None:
        parameters[:1] = [OPTIONAL._replace(default=tuple([token.text for token in default]))]
    return tuple(parameters)


def _define_latex_command(expander: Expander, command: Token, name: str, meaning: Meaning) -> None:
    """Define `name`, unless `command` is of a kind that leaves an existing definition in force."""
    definer = command.text.lower()
    if definer.startswith(r"\provide") and is_defined(expander, name):
        return
    if definer.startswith(r"\new") and expander.is_latex and expander.is_user_defined(name):
        return
    expander.define(name, meaning)


@COMMANDS.register(
    "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd providerobustcmd"
)
def _define_command(expander: Expander, command: Token) -> None:
    name = read_command_name(expander)
    parameters = read_latex_parameters(expander.stream)
    is_protected = "robust" in command.text.lower() or (bool(parameters) and parameters[0].kind == "optional")
    macro = Macro(parameters, expander.stream.read_argument(), is_protected)
    _define_latex_command(expander, command, name, macro)


@COMMANDS.register(
    "NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand "
    "NewExpandableDocumentCommand RenewExpandableDocumentCommand DeclareExpandableDocumentCommand"
)
def _define_document_command(expander: Expander, command: Token) -> None:
    name = read_command_name(expander)
    parameters, body = parse_signature(expander.stream.read_argument()), expander.stream.read_argument()
    meaning = Alias(name) if parameters is None else Macro(parameters, body, "Expandable" not in command.text)
    _define_latex_command(expander, command, name, meaning)


@COMMANDS.register("def gdef edef xdef protected@edef protected@xdef")
def _define_macro(expander: Expander, command: Token, is_global: bool = False) -> None:
    stream = expander.stream
    name = stream.read_name()
    parameter_text = []
    while stream.peek() not in ("{", "}", END_OF_INPUT):
        parameter_text.append(stream.stack.pop())
    body = stream.read_argument()
    if command.text.endswith(("edef", "xdef")):
        body = expander.expand_fully(body, command)
        if any(token.text == name for token in body):  # it extends a definition that is not known
            expander.define(name, Alias(name))
            return
    is_global = is_global or command.text.endswith(("gdef", "xdef"))
    expander.define(name, Macro(parse_parameter_text(parameter_text), body), is_global)


def _copy_meaning(expander: Expander, name: str, source: str, is_global: bool = False) -> None:
    meaning = expander.meanings.get(source)
    if source == r"\relax" or "undefined" in source.lower():
        meaning = None
        if source == r"\relax":
            expander.state.relaxed_commands.add(name)
    elif meaning is None:
        meaning = Alias(source)
    expander.define(name, meaning, is_global)


@COMMANDS.register("let")
def _let(expander: Expander, _: Token, is_global: bool = False) -> None:
    stream = expander.stream
    name = stream.read_name()
    stream.accept("=")
    stream.skip_spaces()
    if source := stream.read_token():
        _copy_meaning(expander, name, source.text, is_global)


@COMMANDS.register("NewCommandCopy RenewCommandCopy DeclareCommandCopy LetLtxMacro")
def _copy_command(expander: Expander, _: Token) -> None:
    _copy_meaning(expander, expander.stream.read_name(), expander.stream.read_name())


@COMMANDS.register("global")
def _assign_globally(expander: Expander, _: Token) -> None:
    while expander.peek_unexpandable() in _PREFIXES:
        expander.stream.stack.pop()
    if expander.stream.peek() in _ASSIGNMENTS:
        command = expander.stream.stack.pop()
        (_let if command.text == r"\let" else _define_macro)(expander, command, is_global=True)


@COMMANDS.register("patchcmd xpatchcmd pretocmd apptocmd")
def _forget_patched_macro(expander: Expander, command: Token) -> None:
    name = expander.stream.read_name()
    for _ in range(4 if "patch" in command.text else 3):
        expander.stream.read_argument()
    if isinstance(expander.meanings.get(name), Macro):
        expander.define(name, Alias(name))


@COMMANDS.register("appto gappto preto gpreto g@addto@macro")
def _extend_macro(expander: Expander, command: Token) -> None:
    name, addition = expander.stream.read_name(), expander.stream.read_argument()
    if isinstance(macro := expander.meanings.get(name), Macro):
        body = [*addition, *macro.body] if "pre" in command.text else [*macro.body, *addition]
        expander.define(name, Macro(macro.parameters, body), is_global=command.text.startswith(r"\g"))


@COMMANDS.register("DeclareMathOperator")
def _define_operator(expander: Expander, command: Token) -> None:
    name = read_command_name(expander)
    text = expander.stream.read_argument()
    body = [*command.derive_tokens(r"\operatorname", "{"), *text, *command.derive_tokens("}")]
    expander.define(name, Macro((), body, is_protected=True))


@COMMANDS.register("DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP")
def _define_paired_delimiter(expander: Expander, command: Token) -> None:
    stream = expander.stream
    name = read_command_name(expander)
    has_body, has_affixes = "X" in command.text, command.text.endswith("PP")
    parameters = read_latex_parameters(stream) if has_body else (Parameter(),)
    prefix = stream.read_argument() if has_affixes else []
    left = stream.read_argument() or command.derive_tokens(".")
    right = stream.read_argument() or command.derive_tokens(".")
    suffix = stream.read_argument() if has_affixes else []
    content = stream.read_argument() if has_body else synthesize_tokens("#1", command)
    if any(token.text in (r"\def", r"\renewcommand", r"\let") for token in content):
        content = [*command.derive_tokens(r"\begingroup"), *content, *command.derive_tokens(r"\endgroup")]
    body = [
        *[*prefix, *command.derive_tokens(r"\left"), *left],
        *[*content, *command.derive_tokens(r"\right"), *right, *suffix],
    ]
    expander.define(name, Macro((STAR, OPTIONAL, *parameters), _shift_parameters(body, 2), is_protected=True))


def _shift_parameters(body: Tokens, offset: int) -> list[Token]:
    """Return `body` with each `#n` replaced by `#(n + offset)`."""
    return [
        token._replace(text=str(int(token.text) + offset))
        if index and body[index - 1].text == "#" and token.text in "1234567"
        else token
        for index, token in enumerate(body)
    ]


@COMMANDS.register("expandafter", expandable=True)
def _expand_after(expander: Expander, _: Token) -> None:
    expander.stream.skip_spaces()
    if first := expander.stream.read_token():
        expander.stream.skip_spaces()
        expander.expand_next()
        expander.stream.stack.append(first)


@COMMANDS.register("csname", expandable=True)
def _construct_command(expander: Expander, command: Token) -> None:
    name = read_constructed_name(expander, command)
    if name not in expander.meanings:
        expander.state.relaxed_commands.add(name)
    expander.stream.push(command.derive_tokens(name), command)


def read_constructed_name(expander: Expander, command: Token) -> str:
    """Consume the tokens through `\\endcsname`, and return the control sequence that they spell."""
    tokens = expander.expand_fully(expander.stream.read_until(r"\endcsname", r"\csname") or (), command)
    return "\\" + (join_text(tokens).replace(" ", "") or "csname@empty")


@COMMANDS.register("AtBeginDocument AtEndPreamble AfterEndPreamble")
def _defer_to_document(expander: Expander, command: Token) -> None:
    code = expander.stream.read_argument()
    if expander.state.has_begun:
        expander.stream.push(code, command)
    else:
        expander.state.begin_document_hook += code
