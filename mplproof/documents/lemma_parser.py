"""The lines of a `.lemma` file, grouped into entries and their fields. No formula is parsed here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mplproof.core.claims import listed
from mplproof.core.source import Excerpt, Location, Segment

NAMED_KEYWORDS = ("claim", "lemma", "infer", "result", "assume", "remark")  # KEYWORD ID: TEXT
UNNAMED_KEYWORDS = ("log base", "define", "given", "section", "paper")  # KEYWORD TEXT
FORMULA_FIELDS = ("have", "split", "use", "induct", "correction", "unknown")
ID_FIELDS = ("uses", "from", "first", "affects")
TEXT_FIELDS = (
    *("title", "where", "note", "erratum", "doubt", "ours", "covers"),
    *("formalizes", "severity", "consequence"),
    *("author", "cite", "numbered", "remarks", "checker", "show"),
)
FIELDS = (*FORMULA_FIELDS, *ID_FIELDS, *TEXT_FIELDS)
SYMBOLIC_KEYWORDS = ("claim", "lemma", "infer", "log base", "define", "given", *FORMULA_FIELDS, *ID_FIELDS)

_NAMED_ENTRY = re.compile(rf"({'|'.join(NAMED_KEYWORDS)})\s+(\S.*?)(?<!\s)\s*:(?:\s+|$)", re.IGNORECASE)
_UNNAMED_ENTRY = re.compile(r"(log\s+base|define|given|section|paper)(?:\s*:\s*|\s+|$)", re.IGNORECASE)
_FIELD = re.compile(rf"({'|'.join(FIELDS)})\s*:\s*", re.IGNORECASE)
_FIELD_LIKE_PREFIX = re.compile(r"[A-Za-z]{3,}:(\s|$)")
_ZERO_WIDTH_CHARACTERS = "\ufeff\u200b"  # left by joining files, or by pasting from a web page
_INDENTATION = re.compile(rf"[\s{_ZERO_WIDTH_CHARACTERS}]*")
_COMMENT = re.compile(r"(?:^|\s)#")


@dataclass
class Part:
    """An entry or a field: its keyword, and text that may span several lines."""

    keyword: str  # in lower case; empty for a line that was not understood
    file: str
    line: int
    indent: int
    id: str = ""
    lines: list[tuple[int, int, str]] = field(default_factory=list)  # line, column, text
    fields: list[Part] = field(default_factory=list)

    def add_line(self, line_number: int, line: str, start: int) -> None:
        """Append the text of `line` from the index `start`."""
        text = line[start:]
        if self.keyword in SYMBOLIC_KEYWORDS:  # in a text field, `#` starts no comment
            text = _COMMENT.split(text, maxsplit=1)[0]
        if text.strip() or not self.lines:
            self.lines.append((line_number, start + 1, text.rstrip()))

    @property
    def excerpt(self) -> Excerpt:
        lines = [line for line in self.lines if line[2]] or self.lines
        segments, offset = [], 0
        for line, column, text in lines:
            segments.append(Segment(offset, line, column))
            offset += len(text) + 1
        return Excerpt(" ".join(text for _, _, text in lines), self.file, tuple(segments))

    @property
    def text(self) -> str:
        return self.excerpt.text

    @property
    def location(self) -> Location:
        return locate_excerpt(self.excerpt)

    def get_fields(self, keyword: str) -> list[Part]:
        return [part for part in self.fields if part.keyword == keyword]

    def get_field_text(self, keyword: str) -> str:
        return " ".join(part.text for part in self.get_fields(keyword))

    def get_field_ids(self, keyword: str) -> tuple[str, ...]:
        return tuple(*listed(part.text) for part in self.get_fields(keyword))


def locate_excerpt(excerpt: Excerpt) -> Location:
    """Return the location that spans all of `excerpt`."""
    return Location(excerpt, (0, len(excerpt.text)), (0, len(excerpt.text)))


def parse_entries(text: str, file: str) -> Iterator[Part]:
    """Yield the entries of `text`, the content of `file`. An unrecognized line has an empty keyword."""
    entry: Part | None = None
    for line_number, line in enumerate(text.split("\n"), 1):
        start = len(line) - len(_INDENTATION.sub("", line, count=1))
        if start == len(line) or line[start] == "#":
            continue
        indent = len(line[:start].strip(_ZERO_WIDTH_CHARACTERS).expandtabs(4))
        line_part = _parse_line(line, start, file, line_number, indent)
        if entry is None:
            entry = line_part
        elif entry.fields and indent > entry.fields[-1].indent and line_part.keyword not in FIELDS:
            entry.fields[-1].add_line(line_number, line, start)
        elif line_part.keyword in FIELDS:
            entry.fields.append(line_part)
        elif indent <= entry.indent or not entry.keyword or _starts_entry(line_part, entry):
            yield entry
            entry = line_part
        elif entry.fields or _is_misspelled_field(line, start, entry):
            entry.fields.append(_make_unrecognized_part(line, start, file, line_number, indent))
        else:
            entry.add_line(line_number, line, start)
    if entry is not None:
        yield entry


def _starts_entry(line_part: Part, entry: Part) -> bool:
    """Return whether the indented `line_part` is a new entry, and not a continuation of `entry`.

    A continuation line of prose may begin with a keyword such as "given" or "section".
    """
    if entry.keyword == "section" or entry.keyword in SYMBOLIC_KEYWORDS:
        return bool(line_part.keyword)
    return line_part.keyword in NAMED_KEYWORDS


def _is_misspelled_field(line: str, start: int, entry: Part) -> bool:
    """Return whether `line` has the form `NAME: ...` without being the end of the hypotheses of `entry`."""
    has_open_hypotheses = entry.text.lower().startswith("for") and ":" not in entry.text
    return (
        entry.keyword in SYMBOLIC_KEYWORDS
        and not has_open_hypotheses
        and bool(_FIELD_LIKE_PREFIX.match(line, start))
    )


def _parse_line(line: str, start: int, file: str, line_number: int, indent: int) -> Part:
    """Return the entry or field that `line`, from the index `start`, would open."""
    match = _FIELD.match(line, start) or _NAMED_ENTRY.match(line, start) or _UNNAMED_ENTRY.match(line, start)
    if match is None:
        return _make_unrecognized_part(line, start, file, line_number, indent)
    part = Part(
        " ".join(match[1].lower().split()),
        file,
        line_number,
        indent,
        match[2] if match.re is _NAMED_ENTRY else "",
    )
    part.add_line(line_number, line, match.end())
    return part


def _make_unrecognized_part(line: str, start: int, file: str, line_number: int, indent: int) -> Part:
    return Part("", file, line_number, indent, lines=[(line_number, start + 1, line[start:].rstrip())])
