"""The expansion loop: groups, math mode and the scope of definitions. Commands live in `commands/`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from mplproof.documents.macros import Alias, Macro, Meaning, Primitive, read_arguments
from mplproof.documents.stream import END_OF_INPUT, RunawayExpansionError, TokenStream
from mplproof.documents.tokens import SourceError, Token, Tokens, is_word, join_text

STYLE_SUFFIXES = (".sty", ".cls")
MAX_GROUP_SEARCH_DEPTH = 50  # how many unclosed groups one closing token can end

# Style files redefine these to change their appearance, so a redefinition is ignored unless it is a bracket.
_STRUCTURAL_COMMAND = re.compile(
    r"\\([][()\\]|left|right|middle|item|par|label|(eq|c|C|auto)?ref|cite[pt]?|footnote|caption|tag"
    r"|chapter|(sub)*section|(sub)?paragraph|qed|d?frac|sqrt|text|emph|[,;:! ])"
)
_BRACKET = re.compile(r"(\s|\\(m?left|m?right|[bB]igg?[lr]?|math(open|close)|!)|[{}])*([][()]|\\[{}])[\s{}]*")
_ALIGNMENT_END = re.compile(r"\\end\{(\w*align|\w*array|gather|multline|split|tabular|\w*matrix|\w*cases)")
_MATH_CLOSERS = ("$", "$$", r"\)", r"\]")


@dataclass(slots=True)
class Group:
    """An open TeX group."""

    closer: str  # `}`, `$`, `\endgroup`, `\end{NAME}` ...
    is_math: bool
    pending_arguments: int = 0  # for the argument of a command, how many more follow it
    saved_meanings: dict[str, Meaning | None] | None = None  # to restore when the group ends


@dataclass
class DocumentState:
    """What commands record about the document, other than the meanings of control sequences."""

    theorem_names: dict[str, str] = field(default_factory=dict)  # the printed name of each environment
    counters: dict[str, int | None] = field(default_factory=dict)  # None if the value is not known
    packages: set[str] = field(default_factory=set)
    relaxed_commands: set[str] = field(default_factory=set)  # undefined, but equal to `\relax` for `\ifx`
    begin_document_hook: list[Token] = field(default_factory=list)
    has_begun: bool = False  # whether `\begin{document}` has been read
    subdocument_depth: int = 0  # the number of open included files that have a `document` of their own
    overlay_formula: Group | None = None  # the last formula with a beamer overlay
    last_slide: int = 0  # the highest slide number so far in that formula


class Expander:
    """Turns tokens into tokens with no macros, definitions, conditionals or layout commands.

    `builtins` holds the initial meanings. If `is_latex` is false, definitions follow MathJax: they are
    never local, and `\\newcommand` replaces an existing macro.
    """

    def __init__(self, builtins: Mapping[str, Meaning], is_latex: bool = True) -> None:
        self.builtins = dict(builtins)
        self.meanings = dict(builtins)
        self.is_latex = is_latex
        self.state = DocumentState()
        self.errors: list[SourceError] = []
        self.warnings: list[SourceError] = []
        self.stream = TokenStream(self.warnings)
        self.output: list[Token] = []
        self.groups = [Group("", is_math=False)]
        self.annotated_macros: dict[str, Macro] = {}  # no definition in the document replaces these
        self.on_comment: Callable[[Token], None] = lambda _: None

    @property
    def is_math(self) -> bool:
        return self.groups[-1].is_math

    def expand(self, tokens: Tokens, is_math: bool = False) -> list[Token]:
        """Return the expansion of the source text `tokens`. Failures are appended to `errors`."""
        self.output = []
        self.groups = [Group("", is_math)]
        if tokens:
            self._run_guarded(lambda: self.stream.push_source(tokens, tokens[0]))
        while self.stream.stack:
            self._run_guarded(self._run_loop)
        return self.output

    def _run_guarded(self, action: Callable[[], None]) -> None:
        try:
            action()
        except RunawayExpansionError as error:
            self.output += error.token.derive_tokens(error.token.text)
            if isinstance(self.meanings.get(error.token.text), Macro):
                self.meanings[error.token.text] = Alias(error.token.text)
            if not error.token.file.endswith(STYLE_SUFFIXES):
                self.errors.append(error)
        except SourceError as error:
            self.errors.append(error)

    def _run_loop(self) -> None:
        stack, meanings, emit = self.stream.stack, self.meanings, self.output.append
        while stack:
            token = stack.pop()
            text = token.text
            first = text[0]
            if first not in "\\{}$%&":
                emit(token)
            elif first == "\\":
                meaning = meanings.get(text)
                if meaning is not None:
                    self._execute(token, meaning)
                elif not self.is_foreign_conditional(text):
                    emit(token)
            elif first == "{":
                emit(token)
                self.groups.append(Group("}", self.groups[-1].is_math))
            elif first == "}":
                emit(token)
                self._close_brace()
            elif first == "$":
                self._toggle_math(token)
            elif first == "&":
                emit(token)
                self.end_cell()
            else:
                emit(token)
                self.on_comment(token)

    def _execute(self, token: Token, meaning: Meaning) -> None:
        if isinstance(meaning, Primitive):
            try:
                meaning.handler(self, token)
            except RecursionError:
                self.stream.discard_expansion()
                message = f"the macro `{token.text}` does not stop expanding"
                raise RunawayExpansionError(message, token, code="runaway-macro") from None
        elif isinstance(meaning, Alias):
            self.output.append(token if meaning.text == token.text else token.derive_tokens(meaning.text)[0])
        elif self.can_expand(meaning):
            self.call_macro(token, meaning)
        else:
            self.output.append(token)

    # Expansion

    def is_foreign_conditional(self, name: str) -> bool:
        """Return whether the undefined command `name`, just consumed, is a conditional of unread code.

        Its first branch is read. A test that takes braced arguments, such as `\\ifoot{..}`, has no `\\fi`.
        """
        is_named_so = name.startswith(r"\if") and name != r"\iff"
        return is_named_so and self.is_latex and self.stream.peek_nonspace() not in ("{", "[", "}")

    def can_expand(self, macro: Macro) -> bool:
        """Return whether `macro`, and each internal macro that it leads to, uses only known commands."""
        worklist, visited = [macro], set[str]()
        while worklist:
            current = worklist.pop()
            if not current.is_supported:
                return False
            for name in current.internal_commands:
                if (meaning := self.meanings.get(name)) is None:
                    return False
                if isinstance(meaning, Macro) and name not in visited:
                    visited.add(name)
                    worklist.append(meaning)
        return True

    def call_macro(self, call: Token, macro: Macro) -> None:
        arguments = read_arguments(self.stream, macro.parameters, call) if macro.parameters else []
        self.stream.push(macro.substitute(arguments, call), call)

    def expand_next(self, include_protected: bool = True) -> bool:
        """Expand the next token by one step, and return whether it was expandable."""
        meaning = self.meanings.get(self.stream.peek())
        if isinstance(meaning, Primitive) and meaning.is_expandable:
            meaning.handler(self, self.stream.stack.pop())
            return True
        if isinstance(meaning, Macro) and self.can_expand(meaning):
            if meaning.is_protected and not include_protected:
                return False
            self.call_macro(self.stream.stack.pop(), meaning)
            return True
        return False

    def peek_unexpandable(self) -> str:
        """Expand macros and skip spaces, and return the text of the next token."""
        self.stream.skip_spaces()
        while self.expand_next():
            self.stream.skip_spaces()
        return self.stream.peek()

    def expand_fully(self, tokens: Tokens, origin: Token) -> list[Token]:
        """Return `tokens`, an argument of the command `origin`, expanded as in the body of an `\\edef`."""
        stream = self.stream
        stream.push([*tokens, *origin.derive_tokens(END_OF_INPUT)], origin)
        expanded: list[Token] = []
        while (text := stream.peek()) != END_OF_INPUT:
            if text in (r"\noexpand", r"\unexpanded"):
                stream.stack.pop()
                expanded += stream.read_argument()
            elif not self.expand_next(include_protected=False):
                expanded.append(stream.stack.pop())
        del stream.stack[-1:]
        return expanded

    def read_expanded_name(self, command: Token) -> str:
        """Consume an argument of `command`, and return its text after full expansion."""
        tokens = self.stream.read_argument()
        has_command = any(token.text[0] == "\\" for token in tokens)
        return join_text(self.expand_fully(tokens, command) if has_command else tokens).strip()

    def brace_macro_arguments(self, argument_count: int, is_math: bool) -> None:
        """Among the next `argument_count` arguments, put braces round each that is a bare macro.

        The expansion then stays one argument: `\\frac1\\m` gives `\\frac1{2n}`. `is_math` is the mode
        inside the arguments.
        """
        stack = self.stream.stack
        while argument_count > 0 and stack:
            token = stack[-1]
            meaning = self.meanings.get(token.text)
            if token.text == "{":
                self.output.append(stack.pop())
                self.groups.append(Group("}", is_math, argument_count - 1))
                return
            if isinstance(meaning, Macro) and all(p.kind != "required" for p in meaning.parameters):
                opening, closing = token.derive_tokens("{", "}")
                self.stream.push([opening, stack.pop(), closing], token)
            elif meaning is not None or token.text[0] in "}$%":
                return
            else:
                self.output.append(stack.pop())
                argument_count -= len(token.text) if is_word(token.text) else token.text != " "

    # Groups

    def open_group(self, closer: str, is_math: bool | None = None) -> None:
        """Open a group that `closer` ends. By default the mode does not change."""
        self.groups.append(Group(closer, self.is_math if is_math is None else is_math))

    def close_group(self, closer: str) -> bool:
        """End the innermost group that `closer` ends, and those inside it. Return whether there was one."""
        for depth, group in enumerate(self.groups[: -MAX_GROUP_SEARCH_DEPTH - 1 : -1], 1):
            if group.closer == closer:
                for _ in range(depth):
                    self._pop_group()
                return True
        return False

    def close_inline_math(self) -> None:
        """End the formulas that are left open at the end of a paragraph or a brace group."""
        while self.groups[-1].closer in _MATH_CLOSERS:
            self._pop_group()

    def end_cell(self) -> None:
        """End the definitions made in a cell of the alignment that is the innermost group, if it is one."""
        group = self.groups[-1]
        if group.saved_meanings and _ALIGNMENT_END.match(group.closer):
            for name in [name for name in group.saved_meanings if " " not in name]:
                self._set_meaning(name, group.saved_meanings.pop(name))

    def _pop_group(self) -> Group:
        group = self.groups.pop()
        if group.saved_meanings:
            for name, meaning in group.saved_meanings.items():
                self._set_meaning(name, meaning)
        return group

    def _close_brace(self) -> None:
        self.close_inline_math()
        if self.groups[-1].closer == "}" and (group := self._pop_group()).pending_arguments:
            self.brace_macro_arguments(group.pending_arguments, group.is_math)

    def _toggle_math(self, dollar: Token) -> None:
        self.output.append(dollar)
        closer = self.groups[-1].closer
        is_double = closer != "$" and self.stream.peek() == "$"
        if is_double:
            self.output.append(self.stream.stack.pop())
        if closer == "$" or (closer == "$$" and is_double):
            self._pop_group()
        else:
            self.open_group("$$" if is_double else "$", is_math=True)

    # Definitions

    def is_user_defined(self, name: str) -> bool:
        meaning = self.meanings.get(name)
        return meaning is not None and meaning is not self.builtins.get(name)

    def define(self, name: str, meaning: Meaning | None, is_global: bool = False) -> None:
        """Give the command `name` a `meaning` until the current group ends; None makes it undefined."""
        if not name.startswith("\\") or self._is_fixed(name, meaning):
            return
        if is_global or not self.is_latex:
            for group in self.groups[-MAX_GROUP_SEARCH_DEPTH:]:
                if group.saved_meanings:
                    group.saved_meanings.pop(name, None)
        else:
            group = self.groups[-1]
            group.saved_meanings = group.saved_meanings or {}
            group.saved_meanings.setdefault(name, self.meanings.get(name))
        self._set_meaning(name, meaning)

    def _is_fixed(self, name: str, new_meaning: Meaning | None) -> bool:
        """Return whether `name` keeps its current meaning in spite of a definition as `new_meaning`."""
        if _STRUCTURAL_COMMAND.fullmatch(name):
            return not (isinstance(new_meaning, Macro) and _BRACKET.fullmatch(join_text(new_meaning.body)))
        builtin = self.builtins.get(name)
        if not isinstance(builtin, Primitive):
            return False
        return not builtin.is_redefinable or (
            isinstance(new_meaning, Macro) and not self.can_expand(new_meaning)
        )

    def _set_meaning(self, name: str, meaning: Meaning | None) -> None:
        if name in self.annotated_macros:
            return
        if meaning is None:
            self.meanings.pop(name, None)
        else:
            self.meanings[name] = meaning

    def install_builtins(self, meanings: Mapping[str, Meaning]) -> None:
        """Add the `meanings` of a package, except for commands that the document has already defined."""
        for name, meaning in meanings.items():
            if not self.is_user_defined(name):
                self.builtins[name] = self.meanings[name] = meaning

    def annotate_macro(self, name: str, macro: Macro) -> None:
        """Give `name` the meaning `macro` from here on, whatever the document defines."""
        self.meanings[name] = self.annotated_macros[name] = macro
