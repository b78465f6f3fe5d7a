"""Renders a report as Markdown, PDF and JSON, and writes the files."""

from collections.abc import Sequence
from pathlib import Path

from mplproof.core.results import Result
from mplproof.reporting import json_output
from mplproof.reporting.report.compose import compose_report
from mplproof.reporting.report.markdown import render_markdown
from mplproof.reporting.report.output_directory import (
    MAIN_FILE_NAMES,
    MANIFEST_NAME,
    compute_checksum,
    replace_report,
)
from mplproof.reporting.report.pdf import render_pdf


def write_report_files(
    results: Sequence[Result], input_files: Sequence[Path], output_directory: Path
) -> list[Path]:
    """Write the report on the `results` of `input_files`, and return its Markdown, PDF and JSON files."""
    document = compose_report(results, input_files)
    contents = {name: text.encode() for name, text in render_markdown(document).items()}
    contents["report.pdf"] = render_pdf(document)
    checksums = {name: compute_checksum(content) for name, content in contents.items()}
    contents[MANIFEST_NAME] = json_output.format_report_document(results, checksums).encode()
    replace_report(output_directory, contents)
    return [output_directory / name for name in MAIN_FILE_NAMES]
