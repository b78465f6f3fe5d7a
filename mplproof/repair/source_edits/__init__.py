"""Writes an edited statement as changes to the source text, in the notation of its author."""
