"""The meanings that a control sequence can have, and how a macro's arguments are read and substituted."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from mplproof.documents.stream import NO_VALUE, TokenStream
from mplproof.documents.tokens import Token, Tokens, find_group_end, join_text, make_token, read_argument

if TYPE_CHECKING:
    from mplproof.documents.expander import Expander

BOOLEAN_TRUE = r"\BooleanTrue"
# A macro that uses one of these depends on typesetting or on category codes, and is not expanded.
_UNSUPPORTED_COMMAND = re.compile(
    r"\\(if(cat|dim|[hv]box|void|inner)|futurelet|string|mathpalette|setbox|sbox|catcode|loop|ooalign|the"
    r"|afterassignment|aftergroup|(lower|upper)case|romannumeral|advance|numexpr|foreach|pgfmath\w*)"
)
_EXPL3_FUNCTION = re.compile(r"\\[a-z]+_[a-z_]{3,}:[A-Za-z]")  # such as `\int_eval:n`

type Handler = Callable[[Expander, Token], object]


class Primitive(NamedTuple):
    """A command that is implemented in Python."""

    handler: Handler
    is_expandable: bool = False  # it also acts inside `\edef` and after `\expandafter`
    is_conditional: bool = False  # it pairs with a `\fi`
    is_redefinable: bool = False  # a document's own definition replaces it


class Parameter(NamedTuple):
    """How one argument of a macro is read.

    - required: a brace group or one token.
    - optional: between `opener` and `closer`, or else `default`.
    - flag: whether the token `opener`, such as a star, follows.
    - script: the argument after `opener`, which is `^` or `_`, or else `default`.
    - delimited: everything up to `closer`.
    - literal: the token `opener`, which gives no argument.
    - body: everything up to the end of the environment named `closer`.
    """

    kind: Literal["required", "optional", "flag", "script", "delimited", "literal", "body"] = "required"
    opener: str = ""
    closer: str = ""
    default: tuple[str, ...] = (NO_VALUE,)
    is_nested: bool = False  # `opener` and `closer` pair up inside the argument


STAR = Parameter("flag", "*")
OPTIONAL = Parameter("optional", "[", "]")


@dataclass(frozen=True, eq=False)
class Macro:
    parameters: tuple[Parameter, ...]
    body: Tokens
    is_protected: bool = False  # `\edef` leaves it unexpanded

    @cached_property
    def template(self) -> tuple[str | int, ...]:
        """The text of each token of `body`, with the index of its argument in place of each `#n`."""
        argument_count = sum(parameter.kind != "literal" for parameter in self.parameters)
        template: list[str | int] = []
        follows_hash = False
        for token in self.body:
            text = token.text
            if follows_hash and text in "123456789" and int(text) <= argument_count:
                template.append(int(text) - 1)
            elif follows_hash or text != "#":
                template.append(text)
            follows_hash = text == "#" and not follows_hash
        return tuple(template)

    @cached_property
    def internal_commands(self) -> tuple[str, ...]:
        """The commands in `body` with `@` in their name. The macro is expandable only if all are known."""
        return tuple([token.text for token in self.body if "@" in token.text[1:] and len(token.text) > 2])

    @cached_property
    def is_supported(self) -> bool:
        has_unsupported_command = any(_UNSUPPORTED_COMMAND.fullmatch(token.text) for token in self.body)
        return not has_unsupported_command and not _EXPL3_FUNCTION.search(join_text(self.body))

    def substitute(self, arguments: list[Tokens], call: Token) -> list[Token]:
        """Return the body at the position of `call`, with `arguments` at their own positions."""
        _, file, line, column, _ = call
        tokens: list[Token] = []
        for item in self.template:
            if isinstance(item, int):
                tokens += arguments[item]
            else:
                tokens.append(make_token((item, file, line, column, False)))
        return tokens


class Alias(NamedTuple):
    """The meaning of a command that is output as the token `text`, whatever `text` means by then."""

    text: str


type Meaning = Macro | Primitive | Alias


def read_arguments(stream: TokenStream, parameters: tuple[Parameter, ...], call: Token) -> list[Tokens]:
    """Consume from `stream` one argument for each of `parameters` of the macro `call`."""
    arguments: list[Tokens] = []
    for parameter in parameters:
        argument: Tokens | None = None
        match parameter.kind:
            case "required":
                argument = stream.read_argument()
            case "optional":
                argument = stream.read_optional(parameter.opener, parameter.closer, parameter.is_nested)
            case "flag":
                argument = call.derive_tokens(BOOLEAN_TRUE) if stream.accept(parameter.opener) else None
            case "script":
                argument = stream.read_argument() if stream.accept(parameter.opener) else None
            case "delimited":
                stream.skip_spaces()
                argument = _strip_braces(stream.read_until(parameter.closer) or ())
            case "body":
                argument = stream.read_environment_body(parameter.closer, nested=True) or ()
            case "literal":
                stream.accept(parameter.opener)
                continue
        arguments.append(call.derive_tokens(*parameter.default) if argument is None else argument)
    return arguments


def _strip_braces(tokens: Tokens) -> Tokens:
    is_one_group = tokens and tokens[0].text == "{" and find_group_end(tokens, 0) == len(tokens)
    return tokens[1:-1] if is_one_group else tokens


def parse_signature(signature: Tokens, environment: str = "") -> tuple[Parameter, ...] | None:
    """Parse an xparse `signature`, such as `s O{2} m`. Return None if it has an unsupported type.

    `environment` names the environment whose body a parameter of type `b` takes.
    """
    stream = TokenStream([])
    stream.stack.extend(reversed(signature))
    parameters: list[Parameter] = []
    while (token := stream.read_token()) is not None:
        letter = token.text
        match letter:
            case " " | "+" | "!":
                continue
            case "m":
                parameters.append(Parameter())
            case "s":
                parameters.append(STAR)
            case "t":
                parameters.append(Parameter("flag", stream.read_name()))
            case "o" | "O":
                parameters.append(OPTIONAL._replace(is_nested=True))
            case "g" | "G":
                parameters.append(Parameter("optional", "{", "}"))
            case "d" | "D" | "r" | "R":
                parameters.append(
                    Parameter("optional", stream.read_name(), stream.read_name(), is_nested=True)
                )
            case "e":
                parameters += [Parameter("script", script) for script in stream.read_name()]
            case "b":
                parameters.append(Parameter("body", closer=environment))
            case _:
                return None
        if letter.isupper():
            default = tuple([token.text for token in stream.read_argument()])
            parameters[-1] = parameters[-1]._replace(default=default)
    return tuple(parameters)


def parse_parameter_text(text: Tokens) -> tuple[Parameter, ...]:
    """Parse the tokens between the name and the body of a `\\def`, such as `(#1,#2)`."""
    parameters: list[Parameter] = []
    index = 0
    while index < len(text):
        token = text[index]
        if token.text == "#":
            parameters.append(Parameter())
            index = read_argument(text, index + 1)[1]
            continue
        if token.text != " " and parameters and parameters[-1].kind == "required":
            parameters[-1] = Parameter("delimited", closer=token.text)
        elif token.text != " ":
            parameters.append(Parameter("literal", token.text))
        index += 1
    return tuple(parameters)
