"""Maps a splice of an excerpt to edits of its file, across macro expansions and line breaks."""

import re
from functools import cached_property
from itertools import groupby
from pathlib import Path

from mplproof.core.results import Edit
from mplproof.core.source import Excerpt, Segment
from mplproof.repair.source_edits.splices import MAX_QUOTED_LENGTH, Splice, has_balanced_brackets, split_hunks

type Position = tuple[int, int]  # a line and a column of the file

_CALL_WITHOUT_ARGUMENTS = re.compile(r"\\[A-Za-z]+(?![A-Za-z]|\s*[{\[])")
_LAYOUT_COMMAND = re.compile(r"[&%$]|\\\\|\\(?:label|tag|nonumber|notag)")


class FileMapper:
    """Converts offsets in `excerpt` to positions in its file."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        ends = [*[segment.offset for segment in excerpt.runs[1:]], len(excerpt.text)]
        self.segment_texts = {
            segment: excerpt.text[segment.offset : end]
            for segment, end in zip(excerpt.runs, ends, strict=True)
        }

    @cached_property
    def lines(self) -> list[str]:
        """The lines of the file. They are needed only where a macro was expanded."""
        try:
            return Path(self.excerpt.file).read_text("utf-8-sig", "surrogateescape").split("\n")
        except OSError:
            return []

    @cached_property
    def macro_calls(self) -> dict[Segment, str]:
        """The name of each macro that takes no argument, by the segment that it expanded to."""
        positions = [_get_position(segment) for segment in self.segment_texts]
        calls: dict[Segment, str] = {}
        for segment, text in self.segment_texts.items():
            is_whole_expansion = (
                not segment.typed and text.strip() and positions.count(_get_position(segment)) == 1
            )
            if is_whole_expansion and (
                call := _CALL_WITHOUT_ARGUMENTS.match(self._get_line(segment.line), segment.column - 1)
            ):
                calls[segment] = call.group()
        return calls

    def _get_line(self, line_number: int) -> str:
        return "".join(self.lines[line_number - 1 : line_number])

    def make_edits(self, splice: Splice) -> list[Edit]:
        """Return an edit for each line that `splice` changes, or none if it changes part of an expansion."""
        is_long = len(splice.old) > 2 * MAX_QUOTED_LENGTH
        for is_fine in (True,) if is_long else (False, True):
            parts = [*self._split_by_line(hunk) for hunk in split_hunks(splice, is_fine)]
            edits = [edit for part in parts if (edit := self._make_edit(part))]
            if len(edits) == len(parts):
                return edits
        return []

    def _split_by_line(self, splice: Splice) -> list[Splice]:
        excerpt, (start, end), new = splice
        visible_offsets = [offset for offset in range(start, end) if not excerpt.text[offset].isspace()]
        lines = [
            list(offsets) for _, offsets in groupby(visible_offsets, lambda offset: excerpt.locate(offset)[0])
        ]
        if not lines or excerpt.locate(start)[0] == excerpt.locate(end - 1)[0]:
            return [splice]
        return [
            Splice(excerpt, (line[0], line[-1] + 1), "" if index else new) for index, line in enumerate(lines)
        ]

    def _make_edit(self, splice: Splice) -> Edit | None:
        (start, end), excerpt = splice.span, self.excerpt
        if start < end:
            first, last = self._locate_before(start), self._locate_after(end)
        elif excerpt.text[start - 1 : start].isspace():
            first = last = self._locate_before(start) or self._locate_after(start)
        else:
            first = last = self._locate_after(start) or self._locate_before(start)
        if first is None or last is None or first[0] != last[0] or first > last:
            return None
        old = splice.old
        is_verbatim = start == end or (
            excerpt.run_at(start).typed and excerpt.run_at(end - 1).offset <= start
        )
        if not is_verbatim:
            old = self._get_line(first[0])[first[1] - 1 : last[1] - 1]
            if not old or _LAYOUT_COMMAND.search(old) or not has_balanced_brackets(old):
                return None
            for segment, text in self.segment_texts.items():
                is_outside_splice = segment.offset >= end or segment.offset + len(text) <= start
                if is_outside_splice and first <= _get_position(segment) < last:
                    return None
        return Edit(excerpt.file, *first, old, self._restore_macros(re.sub(r"\s*\n\s*", " ", splice.new)))

    def _locate_before(self, offset: int) -> Position | None:
        """Return the position just before the character at `offset`, or None inside an expansion."""
        segment = self.excerpt.run_at(offset)
        starts_call = segment.offset == offset and (
            segment in self.macro_calls or self.segment_texts[segment].isspace()
        )
        return (
            self.excerpt.locate(offset)
            if (segment.typed or starts_call) and self._is_editable(segment)
            else None
        )

    def _locate_after(self, offset: int) -> Position | None:
        """Return the position just after the character before `offset`, or None inside an expansion."""
        segment = self.excerpt.run_at(max(0, offset - 1))
        if not self._is_editable(segment):
            return None
        if segment in self.macro_calls and offset == segment.offset + len(
            self.segment_texts[segment].rstrip()
        ):
            return segment.line, segment.column + len(self.macro_calls[segment])
        return (segment.line, segment.column + offset - segment.offset) if segment.typed else None

    def _is_editable(self, segment: Segment) -> bool:
        """Return False if a macro repeats `segment`, or takes it without braces, which an edit could need."""
        position = _get_position(segment)
        if (
            sum(
                _get_position(other) == position and other.typed == segment.typed
                for other in self.segment_texts
            )
            > 1
        ):
            return False
        is_argument = any(
            other.offset > segment.offset and _get_position(other) < position for other in self.segment_texts
        )
        preceding_text = self._get_line(segment.line)[: segment.column - 1] if is_argument else ""
        return not re.search(r"(?:\\[A-Za-z]+|\})\s*$", preceding_text)

    def _restore_macros(self, text: str) -> str:
        """Return `text` with the author's macro for each symbol that one stands for."""
        macro_names = {
            self.segment_texts[segment].strip(): name for segment, name in self.macro_calls.items()
        }
        return re.sub(r"\\[A-Za-z]+", lambda word: macro_names.get(word.group(), word.group()), text)


def _get_position(segment: Segment) -> Position:
    return segment.line, segment.column
