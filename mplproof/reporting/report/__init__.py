"""The report: a summary that stands alone, then appendices, as Markdown, PDF and JSON."""
