"""A result as Markdown with mathematics, for a notebook."""

import re

from mplproof.core.results import Result
from mplproof.reporting.notes import Note, format_headline, list_notes
from mplproof.reporting.text import escape_control_characters
from mplproof.syntax.printers.latex import format_latex


def _escape_text(text: str) -> str:
    """Escape `text` with entities, which neither Markdown nor HTML interprets. Backticks become code."""
    escaped = re.sub(
        r"[][\\`*_<>&#|~$]", lambda match: f"&#{ord(match[0])};", escape_control_characters(text)
    )
    return re.sub("&#96;(.+?)&#96;", r"<code>\1</code>", escaped)


def _format_note(note: Note) -> str:
    text = _escape_text(note.text)
    return f"- {note.label}: {text}" if note.label else f"  <br><code>{text}</code>"


def format_notebook_cell(result: Result) -> str:
    paragraphs = [f"**{result.verdict}**: {_escape_text(format_headline(result))}"]
    if result.statement:
        paragraphs.append(f"$${format_latex(result.statement)}$$")
    paragraphs.append("\n".join(_format_note(note) for note in list_notes(result) if note.label != "read as"))
    paragraphs += [f"$${format_latex(repair.statement)}$$" for repair in result.repairs[:1]]
    return "\n\n".join(filter(None, paragraphs))
