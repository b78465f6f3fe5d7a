"""Groups and environments: `\\begin`, `\\end`, and the commands that define or hide environments.

The meanings of an environment NAME are stored as the commands `\\begin NAME` and `\\end NAME`. The output
has one token `\\begin{NAME}` or `\\end{NAME}` for each environment that is not expanded away.
"""

import re

from mplproof.documents.commands.definitions import read_command_name, read_latex_parameters
from mplproof.documents.commands.registry import CommandRegistry
from mplproof.documents.expander import Expander
from mplproof.documents.macros import STAR, Alias, Macro, Meaning, Parameter, parse_signature, read_arguments
from mplproof.documents.model import MATH_ENVIRONMENT, RESTATEMENT_COMMAND
from mplproof.documents.tokens import SourceError, Token, Tokens, is_word, join_text, synthesize_tokens

COMMANDS = CommandRegistry()

HIDDEN = Alias("hidden environment")  # the meaning of `\begin NAME` if its body is not typeset as text
HIDDEN_ENVIRONMENTS = (
    *("comment", "verbatim", "verbatim*", "Verbatim", "Verbatim*", "BVerbatim", "LVerbatim", "spverbatim"),
    *("lstlisting", "minted", "alltt", "filecontents", "filecontents*", "CCSXML", "lrbox", "luacode"),
    *("pycode", "sagesilent", "sageblock", "asy", "Sinput", "Soutput", "Scode", "tcblisting"),
)
# In the opening code of an environment: its body is always hidden.
_HIDING_CODE = re.compile(
    r"\\VerbatimEnvironment|\\begin\{(comment|lrbox|[vV]erbatim|lstlisting|minted|alltt)\}"
    r"|\\setbox.{0,20}\\[hv]box ?\\bgroup|^ ?\\iffalse ?$"
)
# In the opening code of an environment: the code affects how the body is read.
_SIGNIFICANT_CODE = re.compile(r"\\(comment|verbatim|[egx]?def|let|(re)?newcommand)(?![a-z])")
_MATH_CODE = re.compile(r"\\\[|\\\(|\\left|\\begin\{(array|cases|aligned|split|\w*matrix)")
_POSITIONED_ENVIRONMENT = re.compile(r"aligned(at)?|gathered|multlined|array|\w*matrix\*")
_THEOREM_NAMES = ("proof", "theorem", "lemma", "proposition", "corollary", "definition", "restatable")


@COMMANDS.register("begingroup")
def _begin_group(expander: Expander, command: Token) -> None:
    expander.open_group(r"\endgroup")


@COMMANDS.register("endgroup")
def _end_group(expander: Expander, command: Token) -> None:
    if expander.groups[-1].closer == r"\endgroup":
        expander.close_group(r"\endgroup")


@COMMANDS.register("bgroup egroup")
def _insert_brace(expander: Expander, command: Token) -> None:
    expander.stream.push(command.derive_tokens("{" if command.text == r"\bgroup" else "}"), command)


@COMMANDS.register("( [", redefinable=True)
def _begin_math(expander: Expander, command: Token) -> None:
    expander.output.append(command)
    expander.open_group(r"\)" if command.text == r"\(" else r"\]", is_math=True)


@COMMANDS.register(") ]", redefinable=True)
def _end_math(expander: Expander, command: Token) -> None:
    expander.output.append(command)
    expander.close_group(command.text)


@COMMANDS.register("par")
def _end_paragraph(expander: Expander, command: Token) -> None:
    expander.output.append(command)
    expander.close_inline_math()


@COMMANDS.register("begin")
def _begin_environment(expander: Expander, command: Token) -> None:
    name = expander.read_expanded_name(command)
    meaning = expander.meanings.get(rf"\begin {name}") or _adopt_plain_definition(expander, name)
    marker = command._replace(text=rf"\begin{{{name}}}")
    if name == "document":
        _begin_document(expander, marker)
        return
    is_math = bool(MATH_ENVIRONMENT.fullmatch(name))
    expander.open_group(rf"\end{{{name}}}", is_math or expander.is_math)
    is_comment_alias = (
        name != "comment" and expander.meanings.get("\\" + name) is expander.builtins[r"\comment"]
    )
    if meaning is HIDDEN or is_comment_alias:
        _hide_body(expander, command, name)
    elif isinstance(meaning, Macro) and not is_math:
        _begin_user_environment(expander, marker, name, meaning)
    elif name in ("restatable", "restatable*"):
        _begin_restatable(expander, command, name)
    else:
        expander.output.append(marker)
        _remove_layout_options(expander, command, name)


def _adopt_plain_definition(expander: Expander, name: str) -> Meaning | None:
    """Define the environment `name` from the macros `\\NAME` and `\\endNAME`, and return its meaning."""
    opening, closing = expander.meanings.get("\\" + name), expander.meanings.get(rf"\end{name}")
    if isinstance(opening, Macro) and isinstance(closing, Macro) and not opening.parameters:
        _define_environment(expander, name, (), opening.body, closing.body)
    return expander.meanings.get(rf"\begin {name}")


def _remove_layout_options(expander: Expander, command: Token, name: str) -> None:
    """Consume the alignment option or the overlay specification of the environment just opened."""
    stream = expander.stream
    if _POSITIONED_ENVIRONMENT.fullmatch(name):
        if re.match(r" ?\[[tbclr]\]", join_text(stream.stack[:-5:-1])):
            stream.read_optional()
            if name == "multlined":
                stream.read_optional()  # its width
    elif name in ("dmath", "dmath*"):
        stream.read_optional()
    elif not expander.is_math and "beamer" in expander.state.packages:
        slides = join_text(stream.read_optional("<", ">") or ())
        if slides in ("0", "beamer:0", "presentation:0"):
            _hide_body(expander, command, name)


def _begin_document(expander: Expander, marker: Token) -> None:
    if not expander.state.has_begun:
        expander.state.has_begun = True
        expander.groups[1:] = []  # a group left open by preamble code that was not understood
        hook = expander.state.begin_document_hook
        expander.stream.push([*hook, marker], marker)


def _hide_body(expander: Expander, command: Token, name: str) -> None:
    """Skip the body of the open environment `name`, and its `\\end`."""
    if expander.stream.read_environment_body(name) is None:
        message = f"no `\\end{{{name}}}` closes this environment, so the rest of its file is not checked"
        expander.warnings.append(SourceError(message, command, code="unclosed-environment"))
        expander.stream.skip_to_end_of_input()
    else:
        expander.stream.stack.pop()
        expander.stream.read_argument()
    expander.close_group(rf"\end{{{name}}}")
    expander.output.append(command._replace(text=rf"\end{{{name}}}"))


@COMMANDS.register("comment verbatim", redefinable=True)
def _hide_rest_of_environment(expander: Expander, command: Token) -> None:
    closer = expander.groups[-1].closer
    if closer.startswith(r"\end{") and not command.typed and rf"\begin {closer[5:-1]}" in expander.meanings:
        _hide_body(expander, command, closer[5:-1])
    else:
        expander.output.append(command)


def _begin_user_environment(expander: Expander, marker: Token, name: str, opening: Macro) -> None:
    """Expand an environment that wraps a formula or a theorem. Any other is better known by its name."""
    code = join_text(opening.body)
    wrapped_names = re.findall(r"\\begin ?\{([^{}]*)\}", code)
    is_wrapper = name not in wrapped_names and (
        expander.is_math
        or _MATH_CODE.search(code) is not None
        or code.count("$") % 2 == 1
        or code.strip().endswith("$$")
        or any(
            MATH_ENVIRONMENT.fullmatch(inner)
            or inner in _THEOREM_NAMES
            or inner in expander.state.theorem_names
            for inner in wrapped_names
        )
    )
    arguments = read_arguments(expander.stream, opening.parameters, marker)
    takes_body = any(parameter.kind == "body" for parameter in opening.parameters)
    is_executed = (
        is_wrapper or takes_body or (_SIGNIFICANT_CODE.search(code) and expander.can_expand(opening))
    )
    tokens = opening.substitute(arguments, marker) if is_executed and name not in wrapped_names else []
    if not is_wrapper:
        titles = [
            argument
            for parameter, argument in zip(opening.parameters, arguments, strict=True)
            if parameter.kind != "body" and any(token.typed for token in argument)
        ]
        title = [*marker.derive_tokens("["), *titles[-1], *marker.derive_tokens("]")] if titles else []
        tokens = [marker, *title, *tokens]
    closing = expander.meanings.get(rf"\end {name}")
    closing_code = closing.body if is_wrapper and isinstance(closing, Macro) else ()
    _set_closing_code(
        expander, name, [*closing_code, *marker.derive_tokens(rf"\end{{{name}}}") * (not is_wrapper)]
    )
    expander.stream.push(tokens, marker)


def _set_closing_code(expander: Expander, name: str, code: Tokens) -> None:
    """Make `code` the expansion of the `\\end` of the environment `name` that has just been opened."""
    expander.define(rf"\close {name}", Macro((), code))


def _begin_restatable(expander: Expander, command: Token, name: str) -> None:
    """Read `\\begin{restatable}[TITLE]{KIND}{MACRO}` as `\\begin{KIND}[TITLE]`."""
    stream = expander.stream
    title = stream.read_optional()
    kind, macro_name = stream.read_name(), stream.read_name()
    label = command.derive_tokens("{", f"restatable:{macro_name}", "}")
    restatement = Macro((STAR,), [*command.derive_tokens(RESTATEMENT_COMMAND), *label])
    expander.define("\\" + macro_name, restatement, is_global=True)
    _set_closing_code(expander, name, synthesize_tokens(rf"\end{{{kind}}}", command))
    bracketed_title = (
        [] if title is None else [*command.derive_tokens("["), *title, *command.derive_tokens("]")]
    )
    opening = synthesize_tokens(rf"\begin{{{kind}}}", command)
    stream.push([*opening, *bracketed_title, *command.derive_tokens(r"\label"), *label], command)


@COMMANDS.register("end")
def _end_environment(expander: Expander, command: Token) -> None:
    name = expander.read_expanded_name(command)
    closing = expander.meanings.get(rf"\close {name}")
    if name == "document":
        _end_document(expander)
    elif isinstance(closing, Macro):
        finish = command.derive_tokens(r"\finish environment", "{", name, "}")
        expander.stream.push([*closing.substitute([], command), *finish], command)
    else:
        expander.close_group(rf"\end{{{name}}}")
        expander.output.append(command._replace(text=rf"\end{{{name}}}"))


def finish_environment(expander: Expander, command: Token) -> None:
    """End the group of a user's environment, after its closing code."""
    expander.close_group(rf"\end{{{expander.stream.read_name()}}}")


def _end_document(expander: Expander) -> None:
    if expander.state.subdocument_depth:
        expander.state.subdocument_depth -= 1
        expander.stream.skip_to_end_of_input()
    elif expander.is_latex:
        expander.stream.stack.clear()


# Definitions of environments


def _define_environment(
    expander: Expander, name: str, parameters: tuple[Parameter, ...], opening: Tokens, closing: Tokens
) -> None:
    if name == "document":
        return
    is_hidden = _HIDING_CODE.search(join_text(opening))
    expander.define(
        rf"\begin {name}", HIDDEN if is_hidden else Macro(parameters, _make_math_explicit(opening))
    )
    expander.define(rf"\end {name}", Macro((), _make_math_explicit(closing)))


def _make_math_explicit(code: Tokens) -> list[Token]:
    """Return `code` with commands such as `\\align` and `\\endalign` written as `\\begin` and `\\end`."""
    tokens: list[Token] = []
    for token in code:
        name = token.text.removeprefix(r"\end").removeprefix("\\")
        if token.text[0] == "\\" and (MATH_ENVIRONMENT.fullmatch(name) or name == "proof"):
            command = r"\end" if token.text.startswith(r"\end") else r"\begin"
            tokens += token.derive_tokens(command, "{", name, "}")
        else:
            tokens.append(token)
    return tokens


@COMMANDS.register("newenvironment renewenvironment provideenvironment")
def _define_latex_environment(expander: Expander, command: Token) -> None:
    stream = expander.stream
    name, parameters = read_command_name(expander), read_latex_parameters(stream)
    _define_environment(expander, name, parameters, stream.read_argument(), stream.read_argument())


@COMMANDS.register(
    "NewDocumentEnvironment RenewDocumentEnvironment DeclareDocumentEnvironment ProvideDocumentEnvironment"
)
def _define_document_environment(expander: Expander, command: Token) -> None:
    stream = expander.stream
    name = stream.read_name()
    parameters = parse_signature(stream.read_argument(), name) or ()
    opening, closing = stream.read_argument(), stream.read_argument()
    if any(parameter.kind == "body" for parameter in parameters):
        opening, closing = [*opening, *closing], []
    _define_environment(expander, name, parameters, opening, closing)


@COMMANDS.register("NewEnviron RenewEnviron")
def _define_collecting_environment(expander: Expander, command: Token) -> None:
    stream = expander.stream
    name = stream.read_name()
    parameters = (*read_latex_parameters(stream), Parameter("body", closer=name))
    code: list[Token] = []
    for token in stream.read_argument():
        code += token.derive_tokens("#", str(len(parameters))) if token.text == r"\BODY" else [token]
    _define_environment(expander, name, parameters, code, stream.read_optional() or ())


@COMMANDS.register("excludecomment excludeversion includecomment includeversion specialcomment")
def _set_environment_visibility(expander: Expander, command: Token) -> None:
    name = expander.stream.read_name()
    for _ in range(2 * (command.text == r"\specialcomment")):
        expander.stream.read_argument()
    expander.define(rf"\begin {name}", HIDDEN if "exclude" in command.text else None)


@COMMANDS.register(
    "lstnewenvironment DefineVerbatimEnvironment CustomVerbatimEnvironment newtcblisting NewTCBListing "
    "DeclareTCBListing newminted"
)
def _define_verbatim_environment(expander: Expander, command: Token) -> None:
    stream = expander.stream
    option = stream.read_optional()
    name = stream.read_name()
    if command.text == r"\newminted":
        name = join_text(option) if option else f"{name}code"
    read_latex_parameters(stream)
    for _ in range(1 if command.text in (r"\newminted", r"\newtcblisting") else 2):
        stream.read_argument()
    expander.define(rf"\begin {name}", HIDDEN)


@COMMANDS.register("newtheorem spnewtheorem newmdtheoremenv newtcbtheorem newshadetheorem newframedtheorem")
def _define_theorem(expander: Expander, command: Token) -> None:
    stream = expander.stream
    stream.read_optional()
    name = read_command_name(expander)
    stream.read_optional()
    title = expander.expand_fully(stream.read_argument(), command)
    expander.state.theorem_names[name] = " ".join(token.text for token in title if is_word(token.text))
    expander.define(rf"\begin {name}", None)


@COMMANDS.register("declaretheorem")
def _declare_theorem(expander: Expander, command: Token) -> None:
    stream = expander.stream
    options, names = stream.read_optional(), stream.read_name()
    settings = join_text(options or stream.read_optional() or ())
    title = re.search(r"\b(?:name|title|heading) ?= ?\{?([A-Za-z ]+)", settings)
    for name in map(str.strip, names.split(",")):
        expander.state.theorem_names[name] = title[1].strip() if title else name
