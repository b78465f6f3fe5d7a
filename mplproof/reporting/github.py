"""Results as GitHub Actions annotations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mplproof.core.results import Result
from mplproof.reporting.notes import format_headline, format_label, list_notes
from mplproof.reporting.terminal.source_lines import find_source_mark
from mplproof.reporting.text import escape_control_characters

LEVELS = {"known": "notice", "undecided": "notice", "warning": "warning"}  # any other standing is an error
MAX_ANNOTATIONS_PER_LEVEL = 10  # GitHub drops the rest of a step's annotations


def _escape_data(text: str) -> str:
    return escape_control_characters(text).replace("%", "%25")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")


def _format_command(level: str, properties: dict[str, object], lines: Iterable[str]) -> str:
    parameters = ",".join(f"{name}={_escape_property(str(value))}" for name, value in properties.items())
    return f"::{level} {parameters}::" + "%0A".join(map(_escape_data, lines))


def _format_annotation(level: str, result: Result) -> str:
    mark = find_source_mark(result)
    title = f"{format_label(result)}: {result.claim.id}"
    notes = [f"{note.label}: {note.text}" if note.label else note.text for note in list_notes(result)]
    properties = {"file": mark.file, "line": mark.line, "col": mark.column, "title": title}
    return _format_command(level, properties, [format_headline(result), *notes])


def _format_overflow(level: str, results: list[Result]) -> str:
    marks = map(find_source_mark, results)
    lines = [
        f"{mark.file}:{mark.line}: {format_label(result)}: {format_headline(result)}"
        for mark, result in zip(marks, results, strict=True)
    ]
    return _format_command(level, {"title": f"{len(results)} more from mplproof"}, lines)


def format_annotations(results: Iterable[Result]) -> Iterator[str]:
    """Yield an annotation for each of `results`. Past the limit of a level, its last one lists the rest."""
    results_by_level = defaultdict[str, list[Result]](list)
    for result in results:
        results_by_level[LEVELS.get(result.standing, "error")].append(result)
    for level, level_results in results_by_level.items():
        overflows = len(level_results) > MAX_ANNOTATIONS_PER_LEVEL
        separate_count = MAX_ANNOTATIONS_PER_LEVEL - overflows
        yield from (_format_annotation(level, result) for result in level_results[:separate_count])
        if overflows:
            yield _format_overflow(level, level_results[separate_count:])
