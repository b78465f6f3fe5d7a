"""Notation to meaning: syntax trees to typed expressions, statements and symbol tables."""
