"""Printers from expressions to plain text, Unicode, LaTeX and Typst."""
