"""Groups expanded tokens into blocks, sentences and formulas."""

import re

from mplproof.documents.model import (
    MATH_ENVIRONMENT,
    MAX_FORMULA_TOKENS,
    RESTATEMENT_COMMAND,
    Block,
    BlockKind,
    Container,
    Formula,
    Sentence,
)
from mplproof.documents.tokens import (
    SourceError,
    Token,
    Tokens,
    find_unclosed_braces,
    format_tokens,
    join_text,
    make_command_set,
    read_argument,
    read_optional_argument,
)

MAX_SENTENCE_PARTS = 300
MAX_ENVIRONMENT_DEPTH = 100
MAX_SENTENCES_BEFORE_PROOF = 12  # between a theorem and an untitled proof of it

_CONTAINERS: dict[Container, re.Pattern[str]] = {
    "algorithm": re.compile(r"algorithm.*"),
    "table": re.compile(r"tabular.*|longtable"),
    "drawing": re.compile(r"tikz.*|picture"),
    "bibliography": re.compile(r"thebibliography"),
    "exercise": re.compile(r"exercise|problem|question|exc"),
}
_LIST_ENVIRONMENT = re.compile(r"itemize|enumerate|description|compact(item|enum)")
_BLOCK_KINDS: dict[BlockKind, re.Pattern[str]] = {
    "proof": re.compile(r".*(proof|preuve|beweis).*|pf"),
    "theorem": re.compile(r".*(theor[eè]m|thm|lem|prop|cor|claim|clm|fact|observation).*"),
    "definition": re.compile(r".*(def|assum|hypoth|condition|conj|notation).*"),
    "other": re.compile(r".*(example|exm|remark|rem|exerci).*"),
}
_HEADING_COMMANDS = make_command_set("part chapter section subsection subsubsection")
_REFERENCE_COMMAND = re.compile(r"\\(?!href)(\w*ref|labelcref)")
_IGNORED_COMMANDS = make_command_set(  # with one argument, which is not part of the running text
    "cite citep citet citealp includegraphics bibliography bibliographystyle st tikz"
)
_NOTE_COMMANDS = make_command_set("footnote footnotetext caption marginpar")
_ITEM_COMMANDS = make_command_set("item paragraph")
# Each starts a line of pseudocode.
_ALGORITHM_COMMANDS = make_command_set(
    "; State STATE Statex For FOR ForAll FORALL While WHILE If IF ElsIf ELSIF Else ELSE Require REQUIRE "
    "Ensure ENSURE Return RETURN EndFor ENDFOR EndIf ENDIF EndWhile ENDWHILE KwIn KwOut"
) - {";"} | {r"\;"}
_ABBREVIATIONS = frozenset("e g i eq eqs eqn cf resp fig al vs thm sec s t w r".split())  # noqa: SIM905
_FORMULA_TRAILER = re.compile(r"\\(label|tag)\*?\{[^{}]*\}|\\end\{\w*\}|\\[a-z]*(qed|number|tag)\w*|\\\\|\s")
_FINAL_PERIOD = re.compile(r"(?<!\.)(?<!\\right)\.\}?$")


def _get_text(tokens: Tokens, index: int) -> str:
    """Return the text of the token at `index`, or "" past the end."""
    return tokens[index].text if index < len(tokens) else ""


def _match_math_environment(text: str) -> re.Match[str] | None:
    return MATH_ENVIRONMENT.fullmatch(text[7:-1]) if text.startswith(r"\begin{") else None


def _find_container(environment: str) -> Container:
    return next((name for name, pattern in _CONTAINERS.items() if pattern.fullmatch(environment)), "")


class StructureParser:
    """Builds `sentences` and `blocks`. `theorem_names` maps environments to their printed names."""

    def __init__(self, theorem_names: dict[str, str]) -> None:
        self._block = Block("section")
        self.blocks = [self._block]
        self.sentences: list[Sentence] = []
        self.warnings: list[SourceError] = []
        self.comments: list[tuple[Token, Block]] = []  # each annotation comment, and its enclosing block
        self._theorem_names = theorem_names
        self._theorems_by_label: dict[str, Block] = {}
        # Each open environment, the block outside it, and the container inside it.
        self._environments: list[tuple[str, Block, Container]] = []
        self._paragraph = self._item = self._item_count = 0
        self._unproved_theorem: Block | None = None  # the last theorem, until a proof or a heading follows
        self._theorem_end_index = 0  # the length of `sentences` at the end of that theorem
        self._sentence: Sentence | None = None
        self._pending_comments: list[Token] = []
        self._pending_notes: list[Tokens] = []
        self._in_note = False
        self._last_formula: Formula | None = None
        self._unclosed_braces: set[Token] = set()

    def parse_document(self, tokens: Tokens) -> None:
        """Parse `tokens`. Of the preamble, only the annotation comments are kept."""
        self._unclosed_braces = find_unclosed_braces(tokens)
        body_start = next((i for i, token in enumerate(tokens) if token.text == r"\begin{document}"), 0)
        self._parse_text([token for token in tokens[:body_start] if token.text[0] == "%"])
        self._parse_text(tokens[body_start:])
        self._end_sentence()

    @property
    def _container(self) -> Container:
        return self._environments[-1][2] if self._environments else ""

    # Sentences

    def _add_part(self, part: str | Formula, token: Token) -> Sentence:
        sentence = self._sentence
        if sentence is None or len(sentence.parts) > MAX_SENTENCE_PARTS:
            container = self._container if sentence is None else "overflow"
            sentence = Sentence(self._block, self._paragraph, token, container, self._item, self._in_note)
            self._sentence = sentence
            self.sentences.append(sentence)
        sentence.parts.append(part)
        sentence.part_tokens.append(token)
        return sentence

    def _end_sentence(self) -> None:
        self._sentence = None
        notes, self._pending_notes = self._pending_notes, []
        for note in notes:
            self._in_note = True
            self._parse_text([token for token in note if token.text not in _NOTE_COMMANDS])
            self._sentence, self._in_note = None, False

    def _end_paragraph(self) -> None:
        self._end_sentence()
        self._paragraph += 1

    def _follows_display(self) -> bool:
        last_part = self._sentence.parts[-1] if self._sentence else None
        return isinstance(last_part, Formula) and last_part.display

    def _parse_text(self, tokens: Tokens) -> None:
        index, token_count = 0, len(tokens)
        while index < token_count:
            token = tokens[index]
            text = token.text
            index += 1
            if text == " ":
                continue
            if text.isalpha():
                if text[0].isupper() and len(text) > 1 and self._follows_display():
                    self._end_sentence()
                if text.isascii() or text > "\u03ff":
                    self._add_part(text.lower(), token)
            elif text[0] == "\\":
                index = self._parse_command(tokens, index)
            elif text == "$":
                is_display = _get_text(tokens, index) == "$"
                index = self._parse_formula(tokens, index + is_display, token, "$", is_display)
                index += is_display and _get_text(tokens, index) == "$"
            elif text[0] == "%":
                self._add_comment(token)
            elif text.isdigit():
                index = self._parse_number(tokens, index)
            else:
                index = self._parse_punctuation(tokens, index)

    def _parse_number(self, tokens: Tokens, index: int) -> int:
        """Add the number, such as `10` or `3.1`, whose first digit precedes `index`."""
        start = index - 1
        while (text := _get_text(tokens, index)).isdigit() or (
            text == "." and _get_text(tokens, index + 1).isdigit()
        ):
            index += 1
        number = join_text(tokens[start:index])
        self._add_part(number, tokens[start]._replace(text=number))
        return index

    def _parse_punctuation(self, tokens: Tokens, index: int) -> int:
        token = tokens[index - 1]
        if token.text in ",:;()?":
            self._add_part(token.text, token)
        if token.text not in ".?!。" or tokens[index - 2].text.lower() in _ABBREVIATIONS:
            return index
        following = _get_text(tokens, index)
        if following.isalnum() or following in (",", "~"):
            return index
        if following == ")":
            self._add_part(")", tokens[index])
            index += 1
        self._end_sentence()
        return index

    def _add_comment(self, comment: Token) -> None:
        self.comments.append((comment, self._block))
        formula = self._last_formula
        if formula and (formula.start.file, formula.start.line) == (comment.file, comment.line):
            formula.comments.append(comment)
        else:
            self._pending_comments.append(comment)

    def _parse_command(self, tokens: Tokens, index: int) -> int:
        """Handle the control sequence that precedes `index`, and return the index past its arguments."""
        token = tokens[index - 1]
        text = token.text
        if text in (r"\(", r"\["):
            return self._parse_formula(tokens, index, token, r"\)" if text == r"\(" else r"\]", text == r"\[")
        if environment := _match_math_environment(text):
            if environment["has_argument"]:
                index = read_argument(tokens, read_optional_argument(tokens, index)[1])[1]
            return self._parse_formula(
                tokens, index, token, rf"\end{{{environment[0]}}}", environment[0] != "math"
            )
        if text.startswith(r"\begin{"):
            return self._begin_environment(token, tokens, index)
        if text.startswith(r"\end{"):
            self._end_environment(text[5:-1])
        elif text == r"\%":
            self._add_part("percent", token)
        elif text == r"\par":
            self._break_paragraph(tokens, index)
        elif text in _ITEM_COMMANDS:
            self._end_sentence()
            self._item_count += 1
            self._item = self._item_count if text == r"\item" else self._item
        elif text in _ALGORITHM_COMMANDS and self._container == "algorithm":
            self._end_sentence()
            if text != r"\;" and "state" not in text.lower():
                self._add_part(text[1:].lower(), token)
        elif (
            text in (RESTATEMENT_COMMAND, r"\label")
            or text in _HEADING_COMMANDS
            or text in _NOTE_COMMANDS
            or text in _IGNORED_COMMANDS
            or _REFERENCE_COMMAND.fullmatch(text)
        ):
            index += _get_text(tokens, index) == "*"
            index = read_optional_argument(tokens, read_optional_argument(tokens, index)[1])[1]
            if not self._unclosed_braces.isdisjoint(tokens[index : index + 2]):
                return index  # the argument would take the rest of the document
            argument, index = read_argument(tokens, index)
            self._apply_command(token, argument)
        return index

    def _apply_command(self, command: Token, argument: Tokens) -> None:
        if command.text in _HEADING_COMMANDS:
            self._begin_section(command, format_tokens(argument))
        elif command.text in _NOTE_COMMANDS:
            self._pending_notes.append(argument)
        elif command.text == RESTATEMENT_COMMAND:
            self._end_paragraph()
            self._unproved_theorem = self._theorems_by_label.get(join_text(argument))
            self._theorem_end_index = len(self.sentences)
        elif command.text == r"\label":
            self._add_label(join_text(argument))
        elif command.text not in _IGNORED_COMMANDS:
            labels = [label.strip() for label in join_text(argument).split(",")]
            sentence = self._add_part("reference", command)
            sentence.references += labels
            sentence.references_by_part[len(sentence.parts) - 1] = labels

    def _break_paragraph(self, tokens: Tokens, index: int) -> None:
        """End the paragraph at a blank line, unless the line is adjacent to a display."""
        upcoming = [token.text for token in tokens[index : index + 9] if token.text[0] not in " %"] or [""]
        precedes_display = upcoming[0] == r"\[" or upcoming[:2] == ["$", "$"]
        if precedes_display or _match_math_environment(upcoming[0]) or self._follows_display():
            return
        self._end_paragraph()
        if not any(_LIST_ENVIRONMENT.fullmatch(name) for name, _, _ in self._environments):
            self._item = 0

    # Blocks

    def _enter_block(self, block: Block) -> None:
        self._block = block
        self.blocks.append(block)

    def _add_label(self, label: str) -> None:
        self._block.labels.append(label)
        if self._block.kind == "theorem":
            self._theorems_by_label.setdefault(label, self._block)

    def _begin_section(self, command: Token, title: str) -> None:
        self._end_paragraph()
        self._item = 0
        if self._block.kind == "section":
            theorem = self._find_cited_theorem(title) if "proof" in title.lower() else None
            self._enter_block(Block("section", proves=theorem, title=title, start=command))
            if title.lower() != "proof":
                self._unproved_theorem = None

    def _begin_environment(self, command: Token, tokens: Tokens, index: int) -> int:
        if len(self._environments) > MAX_ENVIRONMENT_DEPTH:
            return index
        name = command.text[7:-1]
        container = _find_container(name)
        self._environments.append((name, self._block, container or self._container))
        printed_name = (self._theorem_names.get(name) or name).lower()
        kind = next((kind for kind, pattern in _BLOCK_KINDS.items() if pattern.fullmatch(printed_name)), None)
        if not (kind or container or name in self._theorem_names):
            return index
        self._end_paragraph()
        title, index = read_optional_argument(tokens, index + (_get_text(tokens, index) == " "))
        block = Block(kind or "other", printed_name.rstrip("*").capitalize(), self._block, start=command)
        block.title = format_tokens(title)
        self._enter_block(block)
        if kind == "theorem":
            self._unproved_theorem = block
        elif kind == "proof":
            block.proves, self._unproved_theorem = self._find_proved_theorem(block.title), None
        return index

    def _find_cited_theorem(self, title: str) -> Block | None:
        reference = re.search(r"ref\*?\{([^{}]*)\}", title)
        return self._theorems_by_label.get(reference[1]) if reference else None

    def _find_proved_theorem(self, title: str) -> Block | None:
        """Return the theorem that a proof's `title` cites, else the preceding one, else its section's."""
        if "ref{" in title:
            return self._find_cited_theorem(title)
        is_recent = len(self.sentences) - self._theorem_end_index < MAX_SENTENCES_BEFORE_PROOF
        theorem = self._unproved_theorem if is_recent else None
        named_kind = re.search("theorem|lemma|proposition|corollary|claim", title.lower())
        if theorem and (not named_kind or named_kind[0][:2] == theorem.name[:2].lower()):
            return theorem
        return self._block.section.proves

    def _end_environment(self, name: str) -> None:
        """Close the innermost environment called `name`, and any that are still open inside it."""
        if all(name != open_name for open_name, _, _ in self._environments):
            return
        if _LIST_ENVIRONMENT.fullmatch(name):
            self._item = 0
        closed_name = None
        while closed_name != name:
            closed_name, outer_block, _ = self._environments.pop()
            if outer_block is not self._block and self._block.kind != "section":
                self._end_paragraph()
                if self._block.kind == "theorem":
                    self._theorem_end_index = len(self.sentences)
                self._block = outer_block

    # Formulas

    def _parse_formula(self, tokens: Tokens, index: int, start: Token, closer: str, is_display: bool) -> int:
        """Add the formula from `index` up to the token `closer`, and return the index past that token."""
        depth, first_index = 0, index
        while index < len(tokens):
            text = tokens[index].text
            if text == closer and (depth <= 0 or closer != "$"):
                self._add_formula(tokens[first_index:index], start, is_display)
                return index + 1
            if text == "{":
                depth += 1
            elif text == "}":
                depth -= 1
            elif text == r"\par" and not closer.startswith(r"\end"):
                break
            elif text == start.text != "$" or text == r"\end{proof}":
                break  # the closer is missing, and the text from here on is still usable
            elif text in (r"\intertext", r"\shortintertext"):
                self._add_formula(tokens[first_index:index], start, is_display)
                prose, first_index = read_argument(tokens, index + 1)
                self._parse_text([token for token in prose if "intertext" not in token.text])
                index = first_index - 1
            index += 1
        message = f"no `{closer}` closes this formula, so it is not checked"
        self.warnings.append(SourceError(message, start, code="unclosed-formula"))
        return index

    def _add_formula(self, tokens: Tokens, start: Token, is_display: bool) -> None:
        if all(token.text == " " for token in tokens):  # it held only definitions
            return
        self._last_formula = formula = Formula(tokens, start, is_display, comments=self._pending_comments)
        self._pending_comments = []
        if len(tokens) > MAX_FORMULA_TOKENS:
            message = f"this formula is over {MAX_FORMULA_TOKENS:,} tokens long, and is not checked"
            self.warnings.append(SourceError(message, start, code="formula-too-long"))
        sentence = self._add_part(formula, start)
        for index, token in enumerate(tokens):
            text = token.text
            if len(text) < 4:
                continue
            if text[0] == "%":
                self.comments.append((token, self._block))
                formula.comments.append(token)
            elif text in (r"\label", r"\tag"):
                argument = read_argument(tokens, index + 1 + (_get_text(tokens, index + 1) == "*"))[0]
                formula.labels.append((join_text(argument), token))
            elif text.endswith("ref") and _REFERENCE_COMMAND.fullmatch(text):
                labels = join_text(read_argument(tokens, index + 1)[0]).split(",")
                sentence.references += [label.strip() for label in labels]
        ending = join_text(tokens[-40:])
        if "." in ending and _FINAL_PERIOD.search(_FORMULA_TRAILER.sub("", ending)):
            self._end_sentence()
