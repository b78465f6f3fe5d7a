"""The tokens that remain to be expanded, and the ways in which commands take arguments from them."""

from mplproof.documents.tokens import SourceError, Token, Tokens, is_word, join_text

MAX_CALL_TOKENS = 200_000  # how much one macro call in the source may grow
MAX_DOCUMENT_TOKENS = 3_000_000  # from files and macros together
# Sentinels. No source text gives a control sequence whose name has a space after a letter.
END_OF_INPUT = "\\end of input"
NO_VALUE = "\\no value"

_CALL_OVERHEAD_TOKENS = 10  # so that a loop of empty expansions also reaches the limit
_GROWTH_PER_ARGUMENT_TOKEN = 20  # a long argument may contain many macro calls of its own


class RunawayExpansionError(SourceError):
    """A macro call that exceeds `MAX_CALL_TOKENS`."""


class TokenStream:
    """A stack of tokens. No argument extends past an `END_OF_INPUT` token."""

    def __init__(self, warnings: list[SourceError]) -> None:
        self.stack: list[Token] = []  # the next token is the last element
        self._warnings = warnings
        self._source_height = 0  # `stack[:_source_height]` is source text, and the rest is expansion
        self._call_budget = MAX_CALL_TOKENS
        self._document_budget = MAX_DOCUMENT_TOKENS

    def push_source(self, tokens: Tokens, origin: Token) -> None:
        """Insert the `tokens` of a file, which the command `origin` includes."""
        self._charge_document(len(tokens), origin)
        self.stack.extend(reversed(tokens))
        self._source_height = len(self.stack)

    def push(self, tokens: Tokens, origin: Token) -> None:
        """Insert `tokens`, the expansion of `origin`. Raise `SourceError` if a limit is exceeded."""
        stack, token_count = self.stack, len(tokens)
        self._charge_document(token_count + 1, origin)
        if len(stack) < self._source_height:
            self._source_height = len(stack)
            self._call_budget = MAX_CALL_TOKENS + _GROWTH_PER_ARGUMENT_TOKEN * token_count
        self._call_budget -= token_count + _CALL_OVERHEAD_TOKENS
        if self._call_budget < 0:
            self.discard_expansion()
            message = f"the macro `{origin.text}` does not stop expanding"
            raise RunawayExpansionError(message, origin, code="runaway-macro")
        stack.extend(reversed(tokens))

    def restore(self, tokens: Tokens, origin: Token) -> None:
        """Put back `tokens`, which the command `origin` has just consumed."""
        self._charge_document(len(tokens) // 4, origin)
        self.stack.extend(reversed(tokens))

    def discard_expansion(self) -> None:
        """Drop what remains of the current macro call, and resume with the source text."""
        del self.stack[self._source_height :]

    def _charge_document(self, token_count: int, origin: Token) -> None:
        self._document_budget -= token_count
        if self._document_budget < 0:
            self.stack.clear()
            message = f"the paper grows past {MAX_DOCUMENT_TOKENS:,} tokens here, so the rest is not read"
            raise SourceError(message, origin, code="document-too-large")

    def peek(self) -> str:
        """Return the text of the next token."""
        return self.stack[-1].text if self.stack else END_OF_INPUT

    def peek_nonspace(self) -> str:
        """Return the text of the next token that is not a space, and consume nothing."""
        for token in reversed(self.stack):
            if token.text != " ":
                return token.text
        return END_OF_INPUT

    def skip_spaces(self) -> str:
        """Consume spaces, and return the text of the next token."""
        stack = self.stack
        while stack and stack[-1].text == " ":
            stack.pop()
        return self.peek()

    def accept(self, text: str) -> bool:
        """Consume spaces and the next token if that token is `text`; otherwise consume nothing."""
        if self.peek_nonspace() != text:
            return False
        self.skip_spaces()
        self.stack.pop()
        return True

    def read_token(self) -> Token | None:
        """Consume one TeX token, so only the first letter of a word. Return None at the end of input."""
        if self.peek() == END_OF_INPUT:
            return None
        token = self.stack.pop()
        if len(token.text) > 1 and is_word(token.text):
            self.stack.append(token._replace(text=token.text[1:], column=token.column + token.typed))
            return token._replace(text=token.text[0])
        return token

    def _take_above(self, index: int) -> list[Token]:
        """Consume the tokens down to `stack[index]`, and return them in order without that last one."""
        tokens = self.stack[:index:-1]
        del self.stack[index:]
        return tokens

    def read_until(self, closer: str, opener: str = "") -> list[Token] | None:
        """Consume the tokens through `closer` outside braces, and return those before it.

        Each `opener` pairs with one more `closer`. If there is no `closer` in the current group and
        file, or in the current paragraph unless it is a brace, consume nothing and return None.
        """
        stack = self.stack
        brace_depth = pair_depth = 0
        index = len(stack)
        for token in reversed(stack):
            index -= 1
            text = token.text
            if text == closer and brace_depth == 0:
                if pair_depth == 0:
                    return self._take_above(index)
                pair_depth -= 1
            elif text == "{":
                brace_depth += 1
            elif text == "}":
                brace_depth -= 1
                if brace_depth < 0:
                    break
            elif text == opener and brace_depth == 0:
                pair_depth += 1
            elif text == END_OF_INPUT or (text == r"\par" and closer != "}" and brace_depth == 0):
                break
        self._charge_failed_scan(index)
        return None

    def _charge_failed_scan(self, index: int) -> None:
        """Count a scan down to `stack[index]` as work, so that many of them cannot take quadratic time."""
        if self.stack:
            self._charge_document((len(self.stack) - index) // 4, self.stack[-1])

    def read_argument(self) -> list[Token]:
        """Consume a brace group or one token, and return it without the braces."""
        if self.skip_spaces() == "}" or (token := self.read_token()) is None:
            return []
        if token.text != "{":
            return [token]
        if (content := self.read_until("}")) is None:
            self._warnings.append(SourceError("no `}` closes this argument", token, code="unclosed-argument"))
        return content or []

    def read_name(self) -> str:
        """Consume an argument, and return its text."""
        return join_text(self.read_argument()).strip()

    def read_optional(self, opener: str = "[", closer: str = "]", nested: bool = False) -> list[Token] | None:
        """Consume and return the argument between `opener` and `closer`, if one follows."""
        if self.peek_nonspace() != opener:
            return None
        self.skip_spaces()
        opening_token = self.stack.pop()
        content = self.read_until(closer, opener if nested else "")
        if content is None:
            self.stack.append(opening_token)
        return content

    def read_environment_body(self, name: str, nested: bool = False) -> list[Token] | None:
        """Consume and return the tokens before `\\end{name}`; if the file has none, return None.

        If `nested`, each `\\begin{name}` pairs with one more `\\end{name}`.
        """
        stack = self.stack
        depth, index = 0, len(stack)
        for token in reversed(stack):
            index -= 1
            if token.text == END_OF_INPUT:
                break
            if token.text == r"\end" or (nested and token.text == r"\begin"):
                following = join_text(reversed(stack[max(0, index - len(name) - 3) : index]))
                if following.lstrip().startswith(f"{{{name}}}"):
                    depth += 1 if token.text == r"\begin" else -1
                    if depth < 0:
                        body = self._take_above(index)
                        stack.append(token)
                        return body
        self._charge_failed_scan(index)
        return None

    def skip_to_end_of_input(self) -> None:
        """Consume the rest of the current file."""
        while self.peek() != END_OF_INPUT:
            self.stack.pop()
