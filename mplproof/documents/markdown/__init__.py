"""Markdown with mathematics, converted to the tokens that the same text would give in LaTeX."""
