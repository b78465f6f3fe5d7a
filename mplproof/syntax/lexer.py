"""Plain text, LaTeX and Unicode to tokens. Nothing here raises: invalid input becomes an `unknown` token."""

import re
import unicodedata
from collections.abc import Iterator

from mplproof.syntax import notation
from mplproof.syntax.tokens import (
    THIN_SPACING,
    WIDE_SPACING,
    Choose,
    Dialect,
    Token,
    make_symbol,
    split_characters,
)

SIZE_PATTERN = r"\\(?:m?left|m?right|middle|[bB]igg?[lrm]?)(?![A-Za-z])"
FONT_PATTERN = r"\\(?:math(?:rm|sf|it|tt)|operatorname\*?|text(?:rm|sf|it|tt|sc|up|bf|normal)?|[mh]box|emph)"
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_DELIMITER = r"\\[A-Za-z]+|\\?\S"
_IGNORED_COMMANDS = r"tag\*?|[a-z]*label|vspace\*?|[hv]?phantom|(?:text)?color|footnote"
_LENGTH = r"-?[0-9.]+\s*(?:pt|mu|em|ex|mm|cm|in)"
_ALIGNMENTS = r"split|gathered|(?:align(?:ed)?(?:at)?|flalign|equation|multlined?|gather|eqnarray)\*?"
_TOKEN = re.compile(
    rf"""[^\S\u2009]*+(?:
      (?P<word>[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)
    | (?P<symbol>[<>=:]=|\*\*|->|=>|\.\.\.|[-+*/^_()\[\]{{}},<>:|]|=(?!:))
    | (?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?P<exponent>[eE][-+−]?[0-9]+(?!\.?[0-9]))?)
    | (?P<ignored>\\(?:{_IGNORED_COMMANDS})\s*(?:\[\w+\])?{_GROUP}
        | \\begin\{{align(?:ed)?at\*?\}}\{{[0-9]+\}} | \\(?:begin|end)\{{(?:{_ALIGNMENTS})\}}(?:\[[tbc]\])?
        | \\displaybreak(?:\[[0-4]\])? | \\m?(?:kern|skip)\s*{_LENGTH})
    | (?P<space>\\hspace\*?\s*{_GROUP} | \\hskip\s*{_LENGTH})
    | (?P<environment>\\begin\{{(?:sub)?array\}}\s*(?:\[[tbc]\])?{_GROUP} | \\(?:begin|end)\{{[A-Za-z]+\*?\}})
    | (?P<upright>{FONT_PATTERN}(?:\s*(?P<inside>{_GROUP})|\s+(?P<letter>[A-Za-z]))
        | \\(?:rm|sf|tt)\s+(?P<after>[A-Za-z]+))
    | (?P<reference>\\(?:eq|[cC]|auto)?ref\s*{_GROUP})
    | (?P<sized>{SIZE_PATTERN}\s*(?:\{{\s*(?P<braced>{_DELIMITER})\s*\}}|(?P<delimiter>{_DELIMITER})))
    | (?P<raised>[{"".join(notation.SUPERSCRIPTS)}]+|[{"".join(notation.SUBSCRIPTS)}]+)
    | (?P<row>\\\\\*?(?:\[\s*{_LENGTH}\s*\])? | \\(?:cr|newline)(?![A-Za-z]))
    | (?P<other>!=|=:|\\perp(?:\s*\\!)+\s*\\perp|\\[A-Za-z]+|\\.|.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_GROUPED_DIGITS = re.compile(
    r"[1-9][0-9]{0,2}(?:(?:,(?:\\!)?|\{,\}|\\[, ;]|~)[0-9]{3})+(?![0-9])(?:\.[0-9]+)?"
)
_DECIMAL_COMMA = re.compile(r"[0-9]+\{,\}[0-9]+")
_SPACES = re.compile(r"(?:\s|~|\\[,;: !]|\\q?quad|\\xspace)+")
_TEXT_MARKUP = re.compile(r"\\(?:rm|sf|bf|it|tt|sc|normalfont|upshape|tiny|small|scriptsize)(?![a-z])|[{}]")
_SIDE = re.compile(r"\\(m?left|[bB]igg?l)|\\(m?right|[bB]igg?r)|")
KNOWN_SPELLINGS = {
    **{spelling: ("accent", accent) for spelling, accent in notation.ACCENTS.items()},
    **{spelling: ("switch", accent) for spelling, accent in notation.FONT_SWITCHES.items()},
    **{f"\\{word}": ("function", name) for word, name in notation.FUNCTION_WORDS.items()},
    **{f"\\{word}": ("function", word) for word in notation.OPERATOR_WORDS},
    **{spelling: ("name", name) for spelling, name in notation.LETTERS.items()},
    **{spelling: (kind, kind) for spelling, kind in notation.SYMBOLS.items()},
}
_UNICODE_FONTS = {
    "BOLD": "bf",
    "SCRIPT": "cal",
    "DOUBLE-STRUCK": "bb",
    "FRAKTUR": "frak",
    "BLACK-LETTER": "frak",
}


def is_latex(text: str) -> bool:
    return "\\" in text or "{" in text or "$" in text


def tokenize(text: str, dialect: Dialect, choose: Choose) -> list[Token]:
    """Return the tokens of `text`. `choose` selects the reading of `2e-2` and `n!= 1` in a statement."""
    return _Lexer(text.rstrip(), dialect, choose).read_tokens()


class _Lexer:
    def __init__(self, text: str, dialect: Dialect, choose: Choose) -> None:
        self.text, self.dialect, self.choose = text, dialect, choose
        self.is_paper = dialect is Dialect.PAPER
        self.tokens: list[Token] = []
        self.offset = 0

    def read_tokens(self) -> list[Token]:
        text, tokens, spacing, symbols = self.text, self.tokens, 0, notation.SYMBOLS
        match_token = _TOKEN.match
        while match := match_token(text, self.offset):
            group = match.lastgroup or ""
            start, self.offset = match.span(group)
            spelling = text[start : self.offset]
            if group == "word":
                tokens.append(Token("word", spelling, start, self.offset, spacing))
            elif group == "symbol" and not (self.is_paper and spelling == "**"):
                tokens.append(Token(symbols[spelling], symbols[spelling], start, self.offset, spacing))
            elif group == "number" and not (self.is_paper or match["exponent"]):
                tokens.append(Token("num", spelling, start, self.offset, spacing))
            elif spelling in KNOWN_SPELLINGS and group == "other" and spelling[0] == "\\":
                tokens.append(Token(*KNOWN_SPELLINGS[spelling], start, self.offset, spacing))
            elif spelling in notation.THIN_SPACES and not self._is_distributed_as(spelling):
                spacing = max(spacing, THIN_SPACING)
                continue
            elif spelling in notation.WIDE_SPACES or group == "space":
                spacing = max(spacing, WIDE_SPACING if spelling in notation.WIDE_SPACES else THIN_SPACING)
                continue
            elif group == "ignored" or spelling in notation.IGNORED:
                continue
            elif new_tokens := list(self._read_uncommon(match, group, start)):
                new_tokens[0].spacing = spacing
                if unicodedata.combining(spelling[0]) and tokens:  # a combining accent follows its letter
                    tokens.insert(-1, Token("accent", new_tokens[0].value, tokens[-1].start, self.offset))
                else:
                    tokens += new_tokens
            else:
                continue
            spacing = 0
        return tokens

    def _is_distributed_as(self, spelling: str) -> bool:
        """Return whether `spelling` is a `~` that is a relation, not a space."""
        if spelling != "~" or self.is_paper:
            return False
        return self.dialect is Dialect.PLAIN or self.text[self.offset :].lstrip().startswith("Ber")

    def _read_uncommon(self, match: re.Match[str], group: str, start: int) -> Iterator[Token]:
        spelling, end = match[group], match.end()
        if group == "number":
            yield from self._read_number(match)
        elif spelling == "**":
            yield from (Token("*", "*", start, start + 1), Token("*", "*", start + 1, end))
        elif spelling == "!=" and self._is_factorial(start):
            yield from (Token("!", "!", start, start + 1), Token("=", "=", start + 1, end))
        elif spelling == "~":
            yield Token("~", "~", start, end)
        elif group == "reference":
            yield Token("text", spelling, start, end)
        elif group == "row":
            yield Token("newline", "newline", start, end)
        elif group == "environment":
            name = spelling.partition("{")[2].partition("}")[0].rstrip("*")
            yield Token("begin" if spelling.startswith(r"\begin") else "endarray", name, start, end)
        elif group == "upright":
            yield from self._read_upright(match)
        elif group == "raised":
            is_superscript = spelling[0] in notation.SUPERSCRIPTS
            table = notation.SUPERSCRIPTS if is_superscript else notation.SUBSCRIPTS
            yield from (make_symbol("^" if is_superscript else "_", start), make_symbol("{", start))
            yield from split_characters("".join([table[character] for character in spelling]), start)
            yield make_symbol("}", end)
        elif group == "sized":
            yield from _read_sized_delimiter(match)
        elif known := KNOWN_SPELLINGS.get(re.sub(r"(?s)(?<=^\\perp)\W.*", "", spelling)):
            yield Token(*known, start, end)
        elif self.is_paper and spelling in notation.CUSTOMARY_COMMANDS:
            yield Token("name", notation.CUSTOMARY_COMMANDS[spelling], start, end)
        else:
            yield from _decompose_character(spelling, start, end)

    def _is_factorial(self, offset: int) -> bool:
        """Return whether the `!=` at `offset` is `!` and `=`: `n!= 1` can be, and in LaTeX so can `n!=1`."""
        if self.is_paper:
            return offset > 0 and not self.text[offset - 1].isspace()
        is_attached = offset > 0 and not self.text[offset - 1].isspace()
        is_ambiguous = self.dialect is Dialect.LATEX or self.text[offset + 2 : offset + 3].isspace()
        return is_attached and is_ambiguous and bool(self.choose(2))

    def _read_number(self, match: re.Match[str]) -> Iterator[Token]:
        """`2e-2` is 0.02 or 2*e - 2. Nobody writes `1e` for e, or `e5` for 5*e."""
        start, end = match.span("number")
        if not match["exponent"]:
            yield self._read_grouped_digits(start) or Token("num", match["number"], start, end)
            return
        exponent_start = match.start("exponent")
        mantissa, exponent = self.text[start:exponent_start], match["exponent"].replace("−", "-")
        is_ambiguous = mantissa != "1" and exponent[:2] in ("e-", "e+")
        if is_ambiguous and (exponent[2:] in ("1", "2") if self.is_paper else self.choose(2)):
            yield Token("num", mantissa, start, exponent_start)
            yield from split_characters(exponent, exponent_start)
        else:
            yield Token("num", mantissa + exponent, start, end)

    def _read_grouped_digits(self, start: int) -> Token | None:
        """Read `10,000` or `0{,}5` as one number, unless it is an item of a list such as `(1,100)`."""
        if match := _GROUPED_DIGITS.match(self.text, start):
            previous_kind = self.tokens[-1].kind if self.tokens else ""
            has_plain_comma = re.search(r"[0-9],[0-9]", match[0])
            ends_item = re.compile(r"\s*(?:[,)\]]|\\}|\\right)").match(self.text, match.end())
            if has_plain_comma and (previous_kind in ("_", "^") or (previous_kind in "([,\\{" and ends_item)):
                return None
            digits = re.sub(r"[^0-9.]", "", match[0])
        elif match := _DECIMAL_COMMA.match(self.text, start):
            digits = match[0].replace("{,}", ".")
        else:
            return None
        self.offset = match.end()
        return Token("num", digits, start, match.end())

    def _read_upright(self, match: re.Match[str]) -> Iterator[Token]:
        """Read `\\mathrm{...}` or `\\text{...}` as a keyword, a function, a name or prose."""
        start, end = match.span("upright")
        is_text = match["upright"].startswith((r"\text", r"\mbox", r"\hbox", r"\emph"))
        content = _SPACES.sub(" ", _TEXT_MARKUP.sub("", match["inside"] or match["letter"] or match["after"]))
        word = content.strip(",.: ")
        if not is_text and not re.fullmatch(r"[A-Za-z0-9,. -]*", content):
            self.offset = match.start("inside")  # mathematics in an upright font, such as `\mathrm{\mu}`
            yield Token("accent", "", start, self.offset)
            return
        previous_kinds = [token.kind for token in self.tokens[-2:]]
        is_script = previous_kinds[-1:] in (["_"], ["^"]) or previous_kinds in (["_", "{"], ["^", "{"])
        joined = word.replace(" ", "").replace("-", "")
        if joined in notation.OPERATOR_WORDS and not is_script:
            yield Token("function", joined, start, end)
        elif not is_script and (keyword := self._get_keyword(word)):
            yield Token(keyword, word, start, end)
        elif word in notation.FUNCTION_WORDS:
            yield Token("function", notation.FUNCTION_WORDS[word], start, end)
        elif word.isascii() and word.isdigit():
            yield Token("num", word, start, end)
        elif self.is_paper and not is_script and word.lower() in notation.CONNECTIVE_WORDS:
            yield Token("text", word, start, end)
        elif re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", joined if is_script or not is_text else word):
            is_prose = is_text and word not in notation.CALLABLE_NAMES
            is_spaced = self.is_paper and is_text and content != content.strip() and not is_script
            yield Token("text" if is_spaced else "prose" if is_prose else "name", joined, start, end)
        elif word:
            yield Token("text", content.strip(), start, end)
        elif punctuation := content.strip():
            yield Token(punctuation[0], punctuation[0], start, end)

    def _get_keyword(self, word: str) -> str | None:
        keyword = notation.PHRASES.get(word) or notation.KEYWORDS.get(word)
        if self.is_paper and keyword:
            is_logical = keyword in ("and", "or", "implies", "as") or word.lower().startswith("for")
            return keyword if is_logical else "text"
        return keyword


def _read_sized_delimiter(match: re.Match[str]) -> Iterator[Token]:
    """Read a delimiter after `\\left`, `\\big` or the like. The null delimiter `.` gives no token."""
    start, end = match.span("sized")
    delimiter = match["braced"] or match["delimiter"]
    if delimiter == ".":
        return
    if delimiter not in KNOWN_SPELLINGS:
        yield Token("unknown", match["sized"], start, end)
        return
    kind, value = KNOWN_SPELLINGS[{"<": "⟨", ">": "⟩"}.get(delimiter, delimiter)]
    side = _SIDE.match(match["sized"])
    if kind in ("|", "||") and side and side.lastindex:
        kind += "<" if side.lastindex == 1 else ">"
    yield Token(kind, value, start, end)


def _decompose_character(spelling: str, start: int, end: int) -> Iterator[Token]:
    """Read a character that stands for others: ½, an italic letter from a PDF, a letter with its accent."""
    characters = unicodedata.normalize("NFKD", spelling)
    if len(spelling) == 1 and characters != spelling:
        unicode_name = unicodedata.name(spelling, "")
        if "FRACTION" in unicode_name and characters[-1].isdigit():
            yield Token("frac", "frac", start, end)
            for digits in characters.split("⁄"):
                yield from (Token(kind, digits, start, end) for kind in ("{", "num", "}"))
            return
        accents = [notation.ACCENTS.get(mark) for mark in characters[1:]]
        accents += [accent for font, accent in _UNICODE_FONTS.items() if font in unicode_name]
        base = characters[0]
        letter = base if base.isascii() and base.isalpha() else notation.LETTERS.get(base)
        if letter and None not in accents and not re.search("MODIFIER|SU(PER|B)SCRIPT|ORDINAL", unicode_name):
            yield from (Token("accent", accent or "", start, end) for accent in accents)
            yield Token("name", letter, start, end)
            return
        if characters in notation.SYMBOLS and ("FULLWIDTH" in unicode_name or "MATHEMATICAL" in unicode_name):
            yield Token(*KNOWN_SPELLINGS[characters], start, end)
            return
    yield Token("unknown", spelling, start, end)
