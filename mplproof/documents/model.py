"""The structure of a document: blocks that contain sentences of words and formulas."""

import re
from dataclasses import dataclass, field
from typing import Literal

from mplproof.core.source import Excerpt
from mplproof.documents.tokens import Token, Tokens, make_excerpt

MAX_FORMULA_TOKENS = 10_000
RESTATEMENT_COMMAND = "\\restate theorem"  # in expanded tokens, followed by a label of the theorem
MATH_ENVIRONMENT = re.compile(
    r"(?:equation|align|flalign|eqnarray|multline|gather|displaymath|dmath|math"
    r"|(?P<has_argument>x*alignat|IEEEeqnarray|empheq))\*?"
)

type BlockKind = Literal["section", "theorem", "proof", "definition", "other"]
# "overflow" marks the continuation of a sentence that exceeds the maximum length.
type Container = Literal["", "algorithm", "table", "exercise", "drawing", "bibliography", "overflow"]


@dataclass(eq=False)
class Formula:
    """One inline or displayed formula, with all its rows."""

    tokens: Tokens  # after macro expansion, without the delimiters
    start: Token  # the opening delimiter: `$`, `\[`, `\begin{align*}` ...
    display: bool
    labels: list[tuple[str, Token]] = field(default_factory=list)  # each `\label` and `\tag`
    comments: list[Token] = field(default_factory=list)  # the annotations before it and inside it

    @property
    def excerpt(self) -> Excerpt:
        """The expanded LaTeX without annotation comments, with the source position of each character."""
        tokens = [token for token in self.tokens if token.text[0] != "%"]
        return make_excerpt(tokens or self.start.derive_tokens(" "))


@dataclass(eq=False)
class Block:
    """A section, or a theorem-like environment inside one."""

    kind: BlockKind
    name: str = ""  # the printed name, such as "Lemma"; empty for a section
    parent: Block | None = None
    proves: Block | None = None  # for a proof, or a section titled as one: its theorem
    labels: list[str] = field(default_factory=list)
    title: str = ""  # the heading of a section, or the optional argument of an environment
    start: Token | None = None  # None for the text before the first heading

    @property
    def section(self) -> Block:
        return self.parent.section if self.parent else self

    @property
    def is_assumption(self) -> bool:
        return self.name.startswith(("Ass", "Hyp", "Cond"))


@dataclass(eq=False)
class Sentence:
    block: Block
    paragraph: int  # increases at each paragraph break
    start: Token
    container: Container = ""  # the enclosing environment, unless the sentence is running text
    item: int = 0  # a number that identifies its list item; 0 outside lists
    is_note: bool = False  # in a footnote or a caption
    # Formulas, lower-case words, numbers and `, : ; ( ) ?`. The word "reference" stands for a `\ref`.
    parts: list[str | Formula] = field(default_factory=list)
    part_tokens: list[Token] = field(default_factory=list)  # the original case and position of each part
    references: list[str] = field(default_factory=list)  # the labels that it cites, in formulas too
    references_by_part: dict[int, list[str]] = field(default_factory=dict)  # keyed by index in `parts`

    @property
    def words(self) -> str:
        return " ".join(part for part in self.parts if isinstance(part, str))

    @property
    def formulas(self) -> list[Formula]:
        return [part for part in self.parts if isinstance(part, Formula)]
